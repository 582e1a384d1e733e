//! The samples' machines, against plainer ones.

use std::collections::BTreeSet;

use super::clocks::Clocks;
use super::{Rules, SeqCst, Stepper};
use crate::cube::tests::over_views::Stage;
use crate::cube::tests::views::Viewed;
use crate::cube::{List, bits};
use crate::limits::Budget;
use crate::program::{Loc, Model, Property, Tid};
use crate::tables::{Strides, ValueId};
use crate::testing::seeds;

#[test]
fn samples_take_the_steps_and_have_the_lists_of_the_machine() {
    let mut counts = [0, 0];
    for seed in seeds(150).filter(|seed| seed % 4 != 1) {
        let (mut stage, property, budget) = (Stage::new(seed), Property::default(), Budget::unlimited());
        stage.mode.tracked = !stage.mode.interleaved && seed % 3 > 0;
        let seq_cst = match (stage.mode.interleaved, stage.mode.tracked) {
            (true, _) => SeqCst::Interleaved,
            (false, true) => SeqCst::Tracked,
            (false, false) => SeqCst::Weakened,
        };
        let program = stage.program.clone();
        let strides = Strides::new(&program, Model::C11, &property, &budget).unwrap();
        let mut stepper = Stepper::new(&strides, Rules::Views(seq_cst), &budget);
        stepper.entries = stage.tables.entries.clone();
        stepper.usage.complete(&stage.tables, &stage.space);
        let (mut sample, mut state) = (stepper.start(&stage.tables.origins[0]), Viewed::new(&stage.tables.origins[0]));
        let mut thread = Tid(0);
        for _ in 0..40 {
            thread = stage.turn(thread);
            let (mut offered, expected) = (Vec::new(), state.successors(&stage.tables, stage.mode, thread));
            stepper.each_stride(&sample, thread, |stride, _| offered.push(stride)).unwrap();
            let take = |stride| {
                let mut next = sample.clone();
                stepper.take(&mut next, stride, usize::MAX).unwrap().unwrap();
                ((stride.age as usize, next.states[thread.index()]), next)
            };
            let taken = Vec::from_iter(offered.into_iter().map(take));
            let step = |(age, next): &(usize, Viewed)| (*age, next.states[thread.index()]);
            let steps = BTreeSet::from_iter(expected.iter().map(step));
            assert_eq!(BTreeSet::from_iter(taken.iter().map(|taken| taken.0)), steps, "seed {seed}\n{state:?}");
            let Some((chosen, next)) = stage.rng.choice(taken) else { continue };
            (sample, state) = (next, expected.into_iter().find(|next| step(next) == chosen).unwrap().1);

            for _ in 0..6 {
                let list = stage.list(&state, thread);
                // Of a location that is only ever plain, a sample keeps only the value.
                let plain = list.options.iter().any(|option| !stepper.usage.of(option.loc).atomic);
                if plain || (list.holder.tracks_seq_cst() && !stage.mode.tracked) {
                    continue;
                }
                let kept = !stage.mode.interleaved && list.behind.is_none_or(|s| stepper.usage.of(s.loc).may_race());
                let exact = kept && !list.holder.tracks_seq_cst();
                let (found, right) = (sample.can_read(&list), state.has(&list));
                assert!(found == right || (right && !exact), "seed {seed}: {found}\n{list:?}\n{state:?}");
                counts[usize::from(found)] += 1;
                for place in 0..list.options.len() {
                    let mut left = bits::Bits::from_slice(stage.space.letters(list.options[place].loc));
                    sample.strike_readable(&list, place, &mut left);
                    for letter in bits::iter(stage.space.letters(list.options[place].loc)).step_by(2) {
                        let mut single: List = list.clone();
                        bits::only(&mut single.options[place].letters, letter);
                        assert_eq!(bits::contains(&left, letter), !sample.can_read(&single), "seed {seed}: {single:?}");
                    }
                }
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
}

#[test]
fn forgetting_keeps_just_the_messages_that_someone_can_read() {
    let (mut random, mut clocks) = (fastrand::Rng::with_seed(0), Clocks::new(3, &[ValueId(0); 2], false));
    for value in (1..2_000).map(ValueId) {
        let (thread, loc, most) = (Tid(random.u32(..3)), Loc(random.u32(..2)), random.usize(1..20));
        let oldest = |clocks: &Clocks| Vec::from_iter(Tid::range(3).map(|t| clocks.oldest(clocks.clock(t), loc)));
        if random.bool() {
            clocks.read(thread, loc, random.usize(..=oldest(&clocks)[thread.index()]));
            continue;
        }
        clocks.write(thread, loc, value);
        let expected = Vec::from_iter(oldest(&clocks).into_iter().map(|age| age.min(most - 1)));
        clocks.forget(loc, most);
        assert_eq!(oldest(&clocks), expected);
        assert_eq!(expected.into_iter().max(), Some(clocks.oldest(&[0; 3], loc)));
    }
}
