//! The indices, against looking at every image of every sample and cube.

use super::{Columns, Facts, Hit, Indexed, row};
use crate::certificate::Writer;
use crate::cube::{Candidate, Cube, List, Memory, Opt, Space, bits, covered};
use crate::limits::Budget;
use crate::program::{Loc, Model, Property, Tid};
use crate::search::backward::pool::{Covering, Pool};
use crate::search::backward::tests::{MCS, TICKET, compile, with_problem};
use crate::search::sampling::{Rules, Sampler, Stepper, closure};
use crate::search::symmetry::Group;
use crate::search::symmetry::points;
use crate::search::tuning::LONG_SET;
use crate::tables::{StateId, Strides, Tables, ValueId};
use crate::testing::seeds;

/// Its group has a matched factor and a listed one.
const RING: &str = "shared x = 0, token[3] = 0;
    thread R(i in 0..3) { token[i] := 1; x := token[(i + 1) % 3]; }
    thread P(i in 0..3) { r := x; x := 1 - r; }";

fn random_cube(random: &mut fastrand::Rng, space: &Space, locations: usize, most_sets: usize) -> Cube {
    let mut cube = space.whole().clone();
    for _ in 0..random.usize(1..=most_sets) {
        let component = space.components().nth(random.usize(..space.threads() + locations)).unwrap();
        let size = space.size(component);
        let entries: Vec<usize> = (0..random.usize(1..=size)).map(|_| random.usize(..size)).collect();
        cube.set_mut(space, component).copy_from_slice(&bits::from_entries(size, entries));
    }
    for _ in 0..random.usize(..3) {
        let (thread, length) = (Tid::new(random.usize(..space.threads())), random.usize(1..4));
        let option = |_| {
            let loc = Loc::new(random.usize(..locations));
            let values = [(); 2].map(|()| ValueId::new(random.usize(..space.size(loc))));
            match random.u8(..8) {
                0 => Opt::last(space, loc),
                1 => Opt::stale(space, loc),
                2 => Opt { writer: Writer::Thread(Tid(0)), ..Opt::any_of(space, loc, values) },
                _ => Opt::any_of(space, loc, values),
            }
        };
        cube.lists.push(List::of(thread, (0..length).map(option)));
    }
    cube
}

#[test]
fn the_indices_agree_with_looking_at_every_sample_and_cube() {
    let four = |text: &str| text.replace("const N = 3", "const N = 4");
    for seed in seeds(3) {
        let (program, budget) =
            (compile(&[four(MCS), four(TICKET), RING.into()][seed as usize % 3]).program, Budget::unlimited());
        let (property, mut random) = (Property::default(), fastrand::Rng::with_seed(seed));
        let strides = Strides::new(&program, Model::Sra, &property, &budget).unwrap();
        let mut stepper = Stepper::new(&strides, Rules::Appending, &budget);
        let origins = stepper.enter_starts().unwrap();
        assert_eq!(closure::close(&mut stepper, true, &budget), Ok(true));
        let tables = Tables::new(&strides, stepper.entries.clone(), origins.clone(), &budget).unwrap();
        let space = &Space::new(&tables, Memory::Appending);
        let group = Group::find(&tables, space, &budget).unwrap();
        let mut sampler = Sampler::new(stepper, true, seed, &budget);
        sampler.begin(&origins).and_then(|()| sampler.drain(400, Some(&group))).unwrap();
        let samples = &sampler.samples[..sampler.samples.len().min(150)];
        let elements = group.orbit(usize::MAX, |element| element);
        let images =
            |cube: &Cube| Vec::from_iter(elements.keys().map(|&element| group.chain(element).cube(space, cube)));

        // The cache is small enough to be emptied now and then, and the samples arrive bit by bit.
        let (mut facts, mut columns) = (Facts::new(space), Columns::new(space, &group, 20_000));
        let (mut pool, mut covering, mut candidates) = (Pool::new(space, &group), Covering::default(), Vec::new());
        let mut counts = [0; 3];
        for sample in samples {
            facts.add(sample);
            let indexed = Indexed { samples: &samples[..facts.count], facts: &facts, phantoms: &[] };
            let mut cube = random_cube(&mut random, space, program.locations, 4);
            if let Some(member) = random.choice(&pool.members).filter(|_| random.bool()) {
                let near = random.choice(images(&member.cube)).unwrap();
                cube.narrow(&near);
                cube.lists.extend(near.lists.into_iter().filter(|_| random.u8(..4) > 0));
            }
            // A cube that asks the same of several threads has a crowd.
            for (a, b) in points::neighbours(&group.blocks).take(random.usize(..8).saturating_sub(4)) {
                cube.narrow(&group.swap(a, b).cube(space, &cube));
            }
            if cube.is_empty(space) {
                continue;
            }
            let is_hit =
                |cube: &Cube| images(cube).iter().any(|image| indexed.samples.iter().any(|s| s.lies_in(space, image)));
            let hit = columns.find(indexed, &cube);
            assert_eq!(hit.is_some(), is_hit(&cube), "seed {seed}: {cube:?}");
            if hit.is_none() {
                let (component, mut wider) = (random.choice(Vec::from_iter(space.components())).unwrap(), cube.clone());
                columns.enlarge(indexed, &mut wider, component);
                assert!(!is_hit(&wider), "seed {seed}: {cube:?}");
                let lacking = (0..space.size(component)).filter(|&at| !bits::contains(wider.set(space, component), at));
                if let Some(entry) = random.choice(Vec::from_iter(lacking)) {
                    bits::insert(wider.set_mut(space, component), entry);
                    assert!(is_hit(&wider), "seed {seed}: {cube:?}");
                }
            }
            if hit.is_none() && cube.options().next().is_some_and(|first| !first.last && !first.stale) {
                let (spare, mut wider) = (columns.spare_letters(indexed, &cube, 0, 0), cube.clone());
                bits::unite(&mut wider.lists[0].options[0].letters, &spare);
                assert!(!is_hit(&wider), "seed {seed}: {cube:?}");
            }
            if let Some(Hit::Sample { sample, renaming }) = hit {
                assert!(samples[sample as usize].lies_in(space, &group.chain(renaming).cube(space, &cube)));
            }

            let mut holding = pool.holding(sample, &mut covering);
            holding.sort_unstable();
            holding.dedup();
            let holds = |&id: &u32| images(&pool.member(id).cube).iter().any(|image| sample.lies_in(space, image));
            assert_eq!(holding, (0..pool.members.len() as u32).filter(holds).collect::<Vec<_>>());

            let contained = candidates.chunks(1).any(|one| covered(space, &mut cube.clone(), one, |_| {}));
            let found = pool.cover(&mut cube.clone(), None, &mut covering);
            let used = Vec::from_iter(covering.used.iter().map(|&need| Candidate::new(space, &pool.image(need))));
            assert!(found || !contained, "seed {seed}: {cube:?}");
            assert_eq!(found, covered(space, &mut cube.clone(), &used, |_| {}), "seed {seed}: {cube:?}");
            if hit.is_none() && !found && pool.standing < 40 {
                candidates.extend(images(&cube).iter().map(|image| Candidate::new(space, image)));
                pool.add(cube);
            }
            for (count, happened) in counts.iter_mut().zip([hit.is_some(), !holding.is_empty(), contained]) {
                *count += usize::from(happened);
            }
        }
        assert!(counts.iter().all(|&count| count > 0), "seed {seed}: {counts:?}");
    }
}

#[test]
fn a_cube_that_contains_a_long_set_is_found_among_several_blocks() {
    with_problem(
        "shared x = 0; thread A { loop { r := x; n := (n + 1) % 4000; assert r + n >= 0; } }",
        |problem, _| {
            let (space, mut random) = (problem.space, fastrand::Rng::with_seed(0));
            let (mut pool, mut covering) = (Pool::new(space, &problem.group), Covering::default());
            let mut half = |cube: &Cube| {
                let set = Vec::from_iter(cube.set(space, Tid(0)).iter().map(|_| random.u64(..)));
                cube.split(space, Tid(0).into(), &set).0
            };
            assert!(space.full(Tid(0)).len() > LONG_SET);
            let needs = Vec::from_iter((0..3 * row::BITS).map(|_| pool.add(half(space.whole()))));
            for need in needs.into_iter().step_by(29) {
                let part = half(&pool.member(need.cube).cube);
                assert!(pool.cover_by(&mut part.clone(), |cube| cube == need.cube, &mut covering));
                assert_eq!(covering.used, [need]);
                pool.kill(need.cube);
                assert!(!pool.cover_by(&mut part.clone(), |cube| cube == need.cube, &mut covering));
            }
        },
    );
}

#[test]
fn matching_gives_up_where_it_would_try_every_permutation() {
    for (threads, is_found) in [(5, true), (13, false)] {
        let text = format!("shared x = 0; thread P(i in 0..{threads}) {{ {} }}", "x := 0; ".repeat(16));
        with_problem(&text, |problem, sampler| {
            let (space, mut sample) = (problem.space, sampler.samples[0].clone());
            sample.states[0] = StateId(1);
            // The first slot takes the one thread that the last can use, and those between fit the others in any order.
            let mut cube = space.whole().clone();
            for thread in Tid::range(threads) {
                let states = match thread.index() {
                    0 => vec![0, 1],
                    1 => vec![1, 2, 3, 4],
                    other => vec![0, other, other + 1],
                };
                cube.set_mut(space, thread).copy_from_slice(&bits::from_entries(space.size(thread), states));
            }
            let mut pool = Pool::new(space, &problem.group);
            pool.add(cube);
            assert_eq!(!pool.holding(&sample, &mut Covering::default()).is_empty(), is_found);
        });
    }
}
