//! Tables by closure: each thread on its own, reading any value that some thread could write.
//!
//! Closed tables have no escapes, and are as symmetric as the program. But closing can diverge on a
//! finite program, since a thread alone could read any count, so it is given up when it grows large.
//!
//! A *doomed* state is about to fail an assertion. One that compares two of n values has up to n² of those, and no run of
//! a safe program meets any. So they are left out unless they are few and the values are closed, and the steps into them are escapes.

use super::stepper::Stepper;
use crate::limits::{Budget, Limit};
use crate::program::{Ending, Instr, Loc, Program, State, Tid};
use crate::search::tuning::{
    CLOSED_FOLDS, CLOSED_GROWTH, CLOSED_PATHS, CLOSED_STATES, CLOSED_VALUES, MOST_DOOMED, VALUES_TO_CLOSE_AGAIN,
};
use crate::tables::{Path, StateId, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Values,
    States,
    Completion,
}

enum Stop {
    Large,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Limit(limit)
    }
}

/// Closes the tables of `stepper` and returns true, or leaves them as they were.
/// Without `new_values` only the threads' states are closed, over the values already listed.
pub fn close(stepper: &mut Stepper, new_values: bool, budget: &Budget) -> Result<bool, Limit> {
    attempt(stepper, if new_values { Aim::Values } else { Aim::States }, budget)
}

/// Closes the states over values that walks no longer add to. The paths from the states that are listed will have to be
/// followed in any case, so the limits give way to those.
pub fn complete(stepper: &mut Stepper, budget: &Budget) -> Result<bool, Limit> {
    attempt(stepper, Aim::Completion, budget)
}

/// Tries again to close the values too, if walks have shown that some location does have many.
pub fn close_again(stepper: &mut Stepper, budget: &Budget) -> Result<bool, Limit> {
    let widest = stepper.entries.values.iter().map(Table::len).max().unwrap_or(0);
    Ok(VALUES_TO_CLOSE_AGAIN.contains(&widest) && attempt(stepper, Aim::Values, budget)?)
}

fn attempt(stepper: &mut Stepper, aim: Aim, budget: &Budget) -> Result<bool, Limit> {
    let before = (stepper.entries.clone(), stepper.growth, stepper.full);
    match grow(stepper, aim, budget) {
        Ok(()) => Ok(true),
        Err(Stop::Limit(limit)) => Err(limit),
        Err(Stop::Large) => {
            (stepper.entries, stepper.growth, stepper.full) = before;
            Ok(false)
        }
    }
}

fn grow(stepper: &mut Stepper, aim: Aim, budget: &Budget) -> Result<(), Stop> {
    let strides = stepper.strides;
    // By thread and state: the locations that it reads, with the sizes of their tables at the time.
    let mut explored: Vec<Vec<Vec<(Loc, usize)>>> = vec![Vec::new(); strides.program.threads.len()];
    let mut doomed = vec![Table::default(); explored.len()];
    let listed_states: Vec<usize> = stepper.entries.states.iter().map(Table::len).collect();
    let most_values: Vec<usize> =
        stepper.entries.values.iter().map(|table| CLOSED_VALUES.max(CLOSED_GROWTH * table.len())).collect();
    let (mut work, mut most_work, mut most_folded) = (0, CLOSED_PATHS, stepper.folded + CLOSED_FOLDS);
    loop {
        let growth = stepper.growth;
        for (thread, explored) in strides.program.tids().zip(&mut explored) {
            for state in (0..).map(StateId) {
                let entries = &stepper.entries;
                if state.index() == entries.len(thread.into()) {
                    break;
                }
                let known = explored.get(state.index());
                if known.is_some_and(|reads| reads.iter().all(|&(loc, size)| entries.len(loc.into()) == size)) {
                    continue;
                }
                // Under SRA a stride reads once, so the values tried before need no second look.
                let tried = known.filter(|_| !stepper.sequential()).map_or(0, |reads| reads[0].1);
                let (mut reads, mut paths) = (Vec::new(), Vec::new());
                let earns =
                    aim == Aim::Completion && state.index() < listed_states[thread.index()] && !stepper.sequential();
                let values = |loc: Loc| {
                    if reads.iter().all(|&(other, _)| other != loc) {
                        reads.push((loc, entries.len(loc.into())));
                    }
                    entries.values[loc.index()].iter().skip(tried).flatten().copied()
                };
                strides.each_path(
                    thread,
                    strides.restore(thread, entries.state(thread, state)),
                    budget,
                    values,
                    |path| {
                        work += 1;
                        if earns {
                            most_work += CLOSED_GROWTH;
                            most_folded += CLOSED_GROWTH * CLOSED_FOLDS / CLOSED_PATHS;
                        }
                        paths.push(path);
                        if work > most_work { Err(Stop::Large) } else { Ok(()) }
                    },
                )?;
                explored.resize(explored.len().max(state.index() + 1), Vec::new());
                explored[state.index()] = reads;
                for path in paths {
                    budget.check()?;
                    if !(aim == Aim::Values || listed(stepper, &path)) {
                        continue;
                    }
                    let mut writes = Vec::new();
                    match stepper.follow(thread, path, &mut writes) {
                        Ok(state) if is_doomed(strides.program, thread, &state) => {
                            if doomed[thread.index()].len() <= MOST_DOOMED {
                                doomed[thread.index()].insert(strides.registers.clean(thread, &state));
                            }
                        }
                        Ok(state) => _ = stepper.enter(thread, &state),
                        Err(_) => {}
                    }
                    let wide = writes.iter().any(|(loc, value)| value.index() >= most_values[loc.index()]);
                    let states = stepper.entries.len(thread.into());
                    let long =
                        states > CLOSED_STATES.max(listed_states[thread.index()]) || stepper.folded > most_folded;
                    if wide || long || stepper.full.is_some() {
                        return Err(Stop::Large);
                    }
                }
            }
        }
        // While walks may still find values, the few that are doomed so far could be an uneven part of many.
        if stepper.growth == growth && aim == Aim::Values {
            for (thread, doomed) in strides.program.tids().zip(&doomed).filter(|(_, all)| all.len() <= MOST_DOOMED) {
                doomed.iter().for_each(|state| _ = stepper.enter(thread, &strides.restore(thread, state)));
            }
        }
        if stepper.growth == growth {
            return Ok(());
        }
    }
}

fn listed(stepper: &Stepper, path: &Path) -> bool {
    stepper.entries.touches(&path.touches).is_some()
}

/// Whether the next instruction is a branch to a failure.
fn is_doomed(program: &Program, thread: Tid, state: &State) -> bool {
    matches!(program.line(thread, state.place).instr, Instr::Branch(..)) && {
        let mut next = state.clone();
        next.advance(program, thread).is_ok() && program.line(thread, next.place).instr == Instr::Stop(Ending::Failed)
    }
}
