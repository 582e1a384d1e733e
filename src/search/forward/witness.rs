//! Turns the path to a world into a run of the machine.
//!
//! A stamp depends on the writes that come later, so the path is walked first with each write tagged by its step.

use rustc_hash::FxHashMap;

use super::explorer::{Explorer, Origin};
use super::steps::{Action, Step};
use crate::machine::{Machine, Move, Stamp, Witness};
use crate::program::{Loc, Tid};
use crate::search::Unknown;

/// A write: its location, and 0 for the initial one or else the number of its step, from 1.
type Write = (Loc, u32);

/// The steps to a world, each with the message that it reads or writes after.
struct Walk {
    start: usize,
    /// For each thread, the hidden instructions that it runs first.
    folded: Vec<usize>,
    steps: Vec<(Step, Option<Write>)>,
}

fn walk(explorer: &mut Explorer<'_>, mut index: usize) -> Walk {
    let mut numbers = Vec::new();
    let start = loop {
        match explorer.origin(index) {
            Origin::Start(start) => break start as usize,
            Origin::Step(parent, number) => {
                numbers.push(number as usize);
                index = parent as usize;
            }
        }
    };
    let ((mut world, folded), mut offered, mut steps) = (explorer.stepper.start(start), Vec::new(), Vec::new());
    for (number, tag) in numbers.into_iter().rev().zip(1..) {
        explorer.steps(&world, &mut offered);
        let step = offered[number];
        let message = match step.action {
            Action::Silent(_) => None,
            Action::Read(loc, slot) | Action::Store(loc, slot, _) => Some((loc, world.memory.message(loc, slot).tag)),
        };
        steps.push((step, message));
        explorer.stepper.take(&mut world, step, tag);
    }
    Walk { start, folded, steps }
}

/// Numbers each location's writes in modification order. The initial ones are left out.
fn stamps(steps: &[(Step, Option<Write>)]) -> FxHashMap<Write, Stamp> {
    let mut next = FxHashMap::<Write, Write>::default();
    for (&(step, message), tag) in steps.iter().zip(1..) {
        if let Some(before) = message.filter(|_| step.write().is_some())
            && let Some(after) = next.insert(before, (before.0, tag))
        {
            next.insert((before.0, tag), after);
        }
    }
    let order = |initial| std::iter::successors(next.get(initial), |write| next.get(write)).copied().zip(1..);
    next.keys().filter(|(_, tag)| *tag == 0).flat_map(order).collect()
}

/// A witness for the world numbered `index`.
pub fn build(explorer: &mut Explorer<'_>, index: usize) -> Result<Witness, Unknown> {
    let (program, model) = (explorer.stepper.strides.program, explorer.stepper.strides.model);
    let Walk { start, folded, steps } = walk(explorer, index);
    let stamps = stamps(&steps);
    let mut machine = Machine::new(program, model, start).expect("the start exists");
    let mut moves = Vec::new();
    // The machine also computes dead registers, and limits the length of a stretch, so it alone can fault.
    let mut take = |machine: &mut Machine<'_>, thread: Tid, choice| {
        let place = machine.run().states[thread.index()].place;
        moves.push(Move { thread, choice });
        machine.step(Move { thread, choice }).map_err(|_| Unknown::Fault(thread, place))
    };
    for (thread, hidden) in program.tids().zip(folded) {
        (0..hidden).try_for_each(|_| take(&mut machine, thread, 0))?;
    }
    for (&(Step { thread, action, edge }, message), tag) in steps.iter().zip(1..) {
        let choice = match action {
            Action::Silent(choice) => choice,
            Action::Store(loc, ..) => stamps[&(loc, tag)],
            Action::Read(loc, _) => {
                // A message may stand for several of one value, and the thread may be past the first.
                let first = message.and_then(|write| stamps.get(&write)).copied().unwrap_or(0);
                first.max(machine.run().view(thread, loc))
            }
        };
        take(&mut machine, thread, choice)?;
        (0..edge.folded).try_for_each(|_| take(&mut machine, thread, 0))?;
    }
    Ok(Witness { start, moves, spins: Vec::new() })
}
