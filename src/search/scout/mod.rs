//! The scout, which looks for a bad state beside the backward search, by turns.
//!
//! Samples stay near the start, and a proof reaches a deep bug only cube by cube. So the scout makes whole runs, each to
//! a plan of its own, and now and then gives the exhaustive forward search a try.
//!
//! Invariant: it goes by counted work, and has its own tables and random numbers. So its turns change no proof.

mod barring;
mod faults;
mod plan;
mod runner;
#[cfg(test)]
mod tests;

use super::forward::{self, Effort, Outcome};
use super::sampling::Rules;
use super::tuning::{SCOUT_FROM, SCOUT_SHARE};
use super::{Stop, Unknown};
use crate::limits::{Budget, Limit};
use crate::machine::Witness;
use crate::tables::Strides;
use plan::Lengths;
use runner::Runner;

pub struct Scout<'a> {
    strides: &'a Strides<'a>,
    rules: Rules,
    seed: u64,
    budget: &'a Budget,
    /// A quick proof ends before there is one.
    runner: Option<Runner<'a>>,
    lengths: Lengths,
    /// The tries that the exhaustive search has left, the next one last.
    efforts: Vec<Effort>,
    /// That search has covered every state, so there is nothing to find.
    retired: bool,
    /// The work of the backward search, and its own.
    theirs: usize,
    spent: usize,
}

impl<'a> Scout<'a> {
    pub fn new(strides: &'a Strides<'a>, rules: Rules, seed: u64, budget: &'a Budget) -> Scout<'a> {
        let (lengths, efforts) = (Lengths::default(), vec![Effort::Moderate, Effort::Brief, Effort::Glance]);
        Scout { strides, rules, seed, budget, runner: None, lengths, efforts, retired: false, theirs: 0, spent: 0 }
    }

    /// Takes its share of the `work` that the backward search has just done.
    pub fn turn(&mut self, work: usize) -> Result<(), Stop> {
        self.theirs += work;
        let allowed = self.theirs.saturating_sub(SCOUT_FROM) / SCOUT_SHARE;
        while self.spent < allowed && !self.retired {
            let found = match self.efforts.pop_if(|effort| 4 * effort.work() <= allowed) {
                Some(effort) => self.explore(effort)?,
                None => self.run().map_err(Stop::Unknown)?,
            };
            self.stop_at(found)?;
        }
        Ok(())
    }

    /// Stops the backward search at a witness, and once a run has filled a table, since no proof can then be had.
    fn stop_at(&self, found: Option<Witness>) -> Result<(), Stop> {
        let full = self.runner.as_ref().and_then(|runner| runner.stepper.full);
        found.map(Stop::Found).or(full.map(|counter| Stop::Unknown(Unknown::Growth(counter)))).map_or(Ok(()), Err)
    }

    /// Makes runs for this much `work`, unless one finds a bug.
    pub fn look(&mut self, work: usize) -> Result<Option<Witness>, Unknown> {
        let end = self.spent + work;
        while self.spent < end && !self.retired {
            if let Some(witness) = self.run()? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn run(&mut self) -> Result<Option<Witness>, Unknown> {
        let runner = match &mut self.runner {
            Some(runner) => runner,
            none => none.insert(Runner::new(self.strides, self.rules, self.seed, self.budget)?),
        };
        // No one run may hold up the proof for much of the time that it has had.
        let plan = self.lengths.plan(self.theirs.max(self.spent) / 4, &mut runner.random);
        let run = runner.run(&plan)?;
        self.lengths.note(&plan, run.steps, run.work);
        self.spent += run.work;
        self.budget.progress().runs.add(run.steps);
        Ok(run.witness)
    }

    fn explore(&mut self, effort: Effort) -> Result<Option<Witness>, Limit> {
        let (Strides { program, model, property, .. }, phase) = (self.strides, self.budget.phase());
        let outcome = forward::search(program, *model, property, effort, self.budget);
        self.budget.enter(phase);
        self.spent += effort.work();
        match outcome {
            Ok(Outcome::Reachable(witness)) => return Ok(Some(witness)),
            Ok(Outcome::Exhausted) => self.retired = true,
            Ok(Outcome::Bounded) => {}
            // A fault is for the backward search to report, and the memory that was lacking is free again.
            Err(_) => self.efforts.clear(),
        }
        self.budget.check().map(|()| None)
    }
}
