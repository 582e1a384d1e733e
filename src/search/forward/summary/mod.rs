//! Shows that no bad state is reachable under RA, where the states are too many to visit.
//!
//! Thread states and latest values are kept exactly. All the memories that occur with them share one [`Summary`],
//! which grows until no step adds to it. That ends if the values are finitely many.
//!
//! Invariant: every state that RA reaches is covered, and perhaps others. So a bad state here shows nothing.

mod memory;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::memory::{Full, Slot};
use super::steps::{Action, Step, Stepper};
use super::world::World;
use super::{Effort, bad};
use crate::limits::{Budget, Limit, Phase};
use crate::program::{Effect, Model, Program, Property, Tid};
use crate::tables::Strides;
use memory::{Kinds, Row, Summary};

/// True only if no state that RA reaches has `property`, and nothing faults.
pub fn excludes(program: &Program, property: &Property, effort: Effort, budget: &Budget) -> Result<bool, Limit> {
    let mut stepper = Stepper::new(Strides::new(program, Model::Ra, property, budget)?, false);
    budget.enter(Phase::Exploring);
    for splits in [false, true] {
        stepper.gap = None;
        let (kinds, (entries, open)) = (Kinds::new(program), Default::default());
        if (Cover { stepper: &mut stepper, splits, kinds, entries, open }).excludes(effort, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Cover<'s, 'p> {
    stepper: &'s mut Stepper<'p>,
    /// Memories share a summary only if the same kinds are present in them. That is sharper, and slower.
    splits: bool,
    kinds: Kinds,
    /// By packed world, which holds no stale message, and by the kinds present if those count.
    entries: IndexMap<(Vec<u8>, Row), Entry, FxBuildHasher>,
    /// The entries that have grown since their last visit.
    open: VecDeque<usize>,
}

struct Entry {
    summary: Summary,
    is_open: bool,
    is_new: bool,
}

impl Cover<'_, '_> {
    fn excludes(&mut self, effort: Effort, budget: &Budget) -> Result<bool, Limit> {
        let (program, mut world) = (self.stepper.strides.program, World::default());
        for start in 0..program.starts.len() {
            budget.check()?;
            world = self.stepper.start(start).0;
            self.add(&world, Summary::new(program));
        }
        while let Some(index) = self.open.pop_front() {
            let (summary, is_new) = self.visit(index, &mut world);
            let behind = |thread, loc| summary.visible(&self.kinds, thread, loc).next().is_some();
            if bad::races(self.stepper, &world, behind)
                || is_new && (bad::violates(self.stepper, &world) || bad::hang(self.stepper, &world, budget)?.is_some())
            {
                return Ok(false);
            }
            for thread in program.tids() {
                for step in self.steps(&world, &summary, thread) {
                    budget.check()?;
                    if let Err(Full) = self.take(world.clone(), summary.clone(), step) {
                        return Ok(false);
                    }
                }
            }
            if self.stepper.gap.is_some() || self.stepper.work > effort.work() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn add(&mut self, world: &World, summary: Summary) {
        let mut packed = Vec::new();
        world.pack(&mut packed);
        self.stepper.work += summary.bytes() / 8;
        let entry = self.entries.entry((packed, if self.splits { summary.present() } else { 0 }));
        let index = entry.index();
        let entry = entry.or_insert_with(|| {
            // One unit for each byte, so that the effort bounds the memory too.
            self.stepper.work += 100 + summary.bytes();
            self.open.push_back(index);
            Entry { summary: summary.clone(), is_open: true, is_new: true }
        });
        if entry.summary.join(&summary) && !std::mem::replace(&mut entry.is_open, true) {
            self.open.push_back(index);
        }
    }

    /// Unpacks an entry into `world`. Returns its summary, and whether this is the first visit.
    fn visit(&mut self, index: usize, world: &mut World) -> (Summary, bool) {
        let ((packed, _), entry) = self.entries.get_index_mut(index).expect("entries are never removed");
        world.unpack(packed);
        entry.is_open = false;
        (entry.summary.clone(), std::mem::take(&mut entry.is_new))
    }

    /// The steps of `world`, which use only latest messages, and those that use a stale one.
    fn steps(&mut self, world: &World, summary: &Summary, thread: Tid) -> Vec<Step> {
        let (source, mut steps) = (world.threads[thread.index()], Vec::new());
        self.stepper.steps(world, thread, &mut steps);
        let Ok(effect @ (Effect::Read(loc) | Effect::Store(loc, _))) = self.stepper.node(thread, source).effect else {
            return steps;
        };
        for (slot, kind) in summary.visible(&self.kinds, thread, loc) {
            let (action, input) = match effect {
                Effect::Store(_, value) => (Action::Store(loc, slot, value), kind.open.then_some(0)),
                _ => (Action::Read(loc, slot), kind.value),
            };
            let edge = input.and_then(|input| self.stepper.follow(thread, source, input));
            let edge = edge.filter(|edge| kind.open || edge.written.is_none());
            steps.extend(edge.map(|edge| Step { thread, action, edge }));
        }
        steps
    }

    fn take(&mut self, mut world: World, mut summary: Summary, step: Step) -> Result<(), Full> {
        let (thread, update) = (step.thread, step.edge.written.is_some());
        if let Action::Read(loc, slot) = step.action {
            summary.read(thread, loc, slot);
        }
        match step.write() {
            Some((loc, Slot::Latest, value)) => {
                let latest = &mut world.memory.latest[loc.index()];
                summary.append(&mut self.kinds, thread, *latest, update)?;
                latest.value = Some(value);
            }
            Some((_, Slot::Stale(after), value)) => summary.insert(&mut self.kinds, thread, after, value, update)?,
            None => {}
        }
        world.threads[thread.index()] = step.edge.target;
        self.stepper.reduce(&mut world);
        summary.reduce(&self.kinds, self.stepper.nodes(&world).map(|node| node.future.reads() | node.future.stores));
        self.add(&world, summary);
        Ok(())
    }
}
