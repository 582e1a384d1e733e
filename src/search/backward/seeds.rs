//! Seeds: the cubes of a proof for a program with more runs, in which the locations that do not matter are blurred.
//!
//! Samples allow many guesses that are true but beside the point, such as that a queue is well linked, and each takes a
//! long proof. A blurred program has samples that refute those. Its cubes hold for the given program too, and mostly
//! cover each other's predecessors there. They are only guesses, like any others.

use std::collections::BTreeMap;

use super::{Aids, Problem, Prover, with_aids};
use crate::cube::{Cube, Kind, Space, bits};
use crate::limits::{Limit, Progress};
use crate::program::{Component, Loc, Observable};
use crate::search::quotient::{Blurred, Blurrer};
use crate::search::sampling::{Rules, SeqCst};
use crate::search::scout::Scout;
use crate::search::tuning::{BLUR_EDGES, BLUR_POINTS, BLUR_WORK, MOST_BLURS, MOST_IMAGES, MOST_SEEDS};
use crate::search::{Options, Unknown};
use crate::tables::{Strides, Tables, ValueId};

/// Cubes that are out of reach and prove the property, or else none.
pub fn seeds(problem: &Problem, rules: Rules) -> Result<Vec<Cube>, Limit> {
    // The report at a limit speaks of runs of the given program.
    let Progress { runs, explored, .. } = *problem.budget.progress();
    let seeds = find(problem, rules);
    let mut progress = problem.budget.progress();
    (progress.runs, progress.explored) = (runs, explored);
    seeds
}

fn find(problem: &Problem, rules: Rules) -> Result<Vec<Cube>, Limit> {
    let Some(blurred) = blurred(problem, rules)? else { return Ok(Vec::new()) };
    let Problem { strides, options, budget, .. } = problem;
    let strides = Strides::new(&blurred.reduced.program, strides.model, &blurred.reduced.property, budget)?;
    let aids = Aids { scout: Some(Scout::new(&strides, rules, options.seed, budget)), ..Aids::default() };
    let proved = with_aids(&strides, rules, &Options { turns: false, ..**options }, budget, aids, |prover| {
        Ok(if prover.prove_within(MOST_SEEDS)? { lift_all(prover, &blurred, problem) } else { Vec::new() })
    });
    match proved {
        Ok(Ok(seeds)) => Ok(seeds),
        Err(Unknown::Limit(limit, _)) => Err(limit),
        Ok(Err(_)) | Err(_) => Ok(Vec::new()),
    }
}

/// The program with each orbit of locations blurred in turn, unless a few runs then reach a bad state.
fn blurred(problem: &Problem, rules: Rules) -> Result<Option<Blurred>, Limit> {
    let Problem { strides, tables, options, budget, .. } = problem;
    let edges: usize = tables.automata.iter().flat_map(|automaton| &automaton.edges).map(Vec::len).sum();
    // These depend on every access.
    let exacting = strides.property.hangs || strides.property.write_races || rules == Rules::Views(SeqCst::Tracked);
    let is_quick = edges < BLUR_EDGES.start && problem.group.points() < BLUR_POINTS;
    if exacting || strides.model.interleaves() || !options.widen || is_quick || edges >= BLUR_EDGES.end {
        return Ok(None);
    }
    let Some(blurrer) = Blurrer::new(strides, tables, budget)? else { return Ok(None) };
    let (mut locs, mut best) = (Vec::new(), None);
    for orbit in candidates(problem).into_iter().take(MOST_BLURS.min(BLUR_EDGES.end / edges.max(1))) {
        let more = [&locs[..], &orbit].concat();
        let Some(blurred) = blurrer.blur(&more)? else { continue };
        let strides = Strides::new(&blurred.reduced.program, strides.model, &blurred.reduced.property, budget)?;
        let look = Scout::new(&strides, rules, options.seed, budget).look(BLUR_WORK);
        match look {
            Ok(None) => (locs, best) = (more, Some(blurred)),
            Err(Unknown::Limit(limit, _)) => return Err(limit),
            Ok(Some(_)) | Err(_) => {}
        }
    }
    Ok(best)
}

/// The locations that are read and that change. No clause may name them, and no access to them may race.
pub fn blurrable(strides: &Strides, tables: &Tables) -> Vec<Loc> {
    let (mut read, mut kept) = (vec![false; strides.program.locations], vec![false; strides.program.locations]);
    for (touch, order) in tables.labels().filter_map(|(_, label)| label.access()) {
        read[touch.loc.index()] |= touch.read.is_some();
        kept[touch.loc.index()] |= !order.is_atomic();
    }
    strides.program.plain.iter().for_each(|loc| kept[loc.index()] = true);
    for clause in &strides.property.clauses {
        clause.each_var(&mut |var| {
            if let Observable::Latest(loc) | Observable::Written(loc) = var {
                kept[loc.index()] = true;
            }
        });
    }
    tables.locs().filter(|&loc| read[loc.index()] && !kept[loc.index()] && tables.entries.len(loc.into()) > 1).collect()
}

/// The orbits of those.
fn candidates(Problem { strides, tables, space, group, .. }: &Problem) -> Vec<Vec<Loc>> {
    let mut orbits: BTreeMap<usize, Vec<Loc>> = BTreeMap::new();
    for loc in blurrable(strides, tables) {
        let kinds = group.forward.iter().map(|listed| space.number(group.orbits.kind(listed.loc(loc))));
        orbits.entry(kinds.min().expect("the identity is listed")).or_default().push(loc);
    }
    // Those with the most values have the most to give.
    let mut orbits = Vec::from_iter(orbits.into_values());
    orbits.sort_by_key(|orbit| std::cmp::Reverse(orbit.len() * space.size(orbit[0])));
    orbits
}

/// The cubes of a finished proof for `blurred`, as cubes of `problem`. If they lose symmetry, their images come too.
fn lift_all(prover: &Prover, blurred: &Blurred, problem: &Problem) -> Vec<Cube> {
    let (small, space) = (prover.problem, problem.space);
    // By component and entry, what stands for it in the blurred program.
    let entries = space.components().map(|component| {
        let entry = |entry| match component {
            Component::Thread(thread) => blurred.entry(small.tables, thread, entry).map(|state| state.index()),
            Component::Location(loc) => {
                let value = problem.tables.entries.value(loc, ValueId::new(entry));
                small.tables.entries.find_value(loc, value).map(ValueId::index)
            }
        };
        Vec::from_iter((0..space.size(component)).map(entry))
    });
    let entries = Vec::from_iter(entries);
    let most = if small.group.order() == problem.group.order() { 1 } else { MOST_IMAGES };
    let images = prover.needed().into_iter().flat_map(|cube| {
        let cube = &prover.pool.member(cube).cube;
        small.group.orbit(most, |element| small.group.chain(element).cube(small.space, cube)).into_keys()
    });
    images.map(|cube| lift(&cube, small.space, space, &entries)).collect()
}

fn lift(cube: &Cube, from: &Space, to: &Space, entries: &[Vec<Option<usize>>]) -> Cube {
    let pairs = |component: Component| {
        entries[to.number(component)].iter().enumerate().filter_map(|(own, &other)| Some((own, other?)))
    };
    let mut lifted = to.whole().clone();
    for component in from.components().filter(|&component| !cube.is_free(from, component)) {
        let inside = pairs(component).filter(|&(_, other)| bits::contains(cube.set(from, component), other));
        lifted
            .set_mut(to, component)
            .copy_from_slice(&bits::from_entries(to.size(component), inside.map(|pair| pair.0)));
    }
    lifted.lists = cube.lists.clone();
    for option in lifted.lists.iter_mut().flat_map(|list| &mut list.options) {
        let (loc, mut letters) = (option.loc, bits::Bits::from_elem(0, to.letters(option.loc).len()));
        for ((own, other), kind) in pairs(loc.into()).flat_map(|pair| Kind::ALL.map(|kind| (pair, kind))) {
            if bits::contains(&option.letters, from.letter(loc, kind, ValueId::new(other))) {
                bits::insert(&mut letters, to.letter(loc, kind, ValueId::new(own)));
            }
        }
        option.letters = letters;
    }
    lifted
}
