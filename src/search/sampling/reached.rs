//! Which places some run is seen to reach. It only feeds warnings, so it gives up early.

use super::memory::Rules;
use super::sample::Sample;
use super::sampler::Sampler;
use super::stepper::{Stepper, Stride};
use crate::limits::{Budget, Limit};
use crate::program::{Model, Place, Program, Property, State, Tid};
use crate::search::tuning::{FIRST_REACHING, MOST_REACHING, SURE_REACHING};
use crate::search::{Stop, Unknown};
use crate::tables::Strides;

/// By thread and place: whether some sampled run stood there. Under RA the runs are those of SRA.
/// The runs end once they have stood at all the places that are `wanted`.
pub fn reached(
    program: &Program,
    model: Model,
    wanted: &[(Tid, Place)],
    budget: &Budget,
) -> Result<Vec<Vec<bool>>, Limit> {
    let property = Property::default();
    let strides = Strides::new(program, model, &property, budget)?;
    let mut stepper =
        Stepper::new(&strides, Rules::closest(program, model.without_write_races().unwrap_or(model)), budget);
    stepper.firsts = Some(Vec::new());
    let origins = stepper.enter_starts().unwrap_or_default();
    let mut sampler = Sampler::new(stepper, false, 0, budget);
    let mut seen: Vec<Vec<bool>> = program.threads.iter().map(|thread| vec![false; thread.code.len()]).collect();
    let mut count = 0;
    for start in &program.starts {
        budget.check()?;
        program.tids().for_each(|thread| settle(&strides, thread, State::start(start, thread), &mut seen));
    }
    let mut walked = sampler.begin(&origins);
    // Walk for twice as long each round, until two rounds in a row meet no new stride or three no new place.
    let (mut steps, mut idle) = (FIRST_REACHING, 0);
    while walked.is_ok()
        && !origins.is_empty()
        && steps <= MOST_REACHING
        && idle < 6
        && wanted.iter().any(|(thread, place)| !seen[thread.index()][place.index()])
    {
        sampler.reach = steps;
        walked = sampler.roam(steps, None);
        let firsts = sampler.stepper.firsts.replace(Vec::new()).unwrap_or_default();
        firsts.iter().try_for_each(|(sample, stride)| follow(&sampler.stepper, sample, *stride, &mut seen, budget))?;
        let before = std::mem::replace(&mut count, seen.iter().flatten().filter(|&&seen| seen).count());
        idle = if count > before || steps < SURE_REACHING { 0 } else { idle + if firsts.is_empty() { 3 } else { 2 } };
        steps *= 2;
    }
    match walked {
        Err(Stop::Unknown(Unknown::Limit(limit, _))) => Err(limit),
        _ => Ok(seen),
    }
}

/// Marks the places of the hidden strides from `state`.
fn settle(strides: &Strides, thread: Tid, mut state: State, seen: &mut [Vec<bool>]) {
    seen[thread.index()][state.place.index()] = true;
    for _ in 0..strides.fold(thread, &mut state.clone()) {
        state.advance(strides.program, thread).expect("a hidden stride does not fault");
        seen[thread.index()][state.place.index()] = true;
    }
}

/// Marks the places that a stride passes.
fn follow(
    stepper: &Stepper,
    sample: &Sample,
    stride: Stride,
    seen: &mut [Vec<bool>],
    budget: &Budget,
) -> Result<(), Limit> {
    let (strides, thread) = (stepper.strides, stride.thread);
    let state = strides.restore(thread, stepper.entries.state(thread, sample.states[thread.index()]));
    let found = |loc| stepper.entries.value(loc, sample.memory.value(loc, stride.age as usize));
    if let Some(path) =
        strides.nth_path(thread, &state, stride.path as usize, budget, found)?.filter(|path| !path.faults)
    {
        path.trail.iter().flatten().for_each(|place| seen[thread.index()][place.index()] = true);
        settle(strides, thread, path.state, seen);
    }
    Ok(())
}
