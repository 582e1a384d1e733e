//! Write/write races in the executions of a litmus test that finish.

use super::{Failure, Solver};
use crate::decide::claims;
use crate::program::{Model, Property};
use crate::search;
use crate::search::forward::{Effort, Finals, Query};

/// Whether an SRA execution in which all threads finish has a write/write race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Races {
    pub at_all: bool,
    /// Such an execution was found that also passes the filter.
    pub past_filter: bool,
}

impl Solver<'_> {
    /// `finals` is what exploration found under SRA, with races tracked.
    pub(super) fn races(&self, query: &Query<'_>, finals: &Finals<'_>) -> Result<Races, Failure> {
        let summarise = |finals: &Finals<'_>| {
            let mut raced = finals.states.iter().filter(|(_, state)| state.raced).peekable();
            let races = Races { at_all: raced.peek().is_some(), past_filter: raced.any(|(row, _)| self.passes(row)) };
            (races.at_all || finals.complete).then_some(races)
        };
        if let Some(races) = summarise(finals) {
            return Ok(races);
        }
        let any_end = Property { clauses: vec![self.question.ended().clone()], ..Property::default() };
        for property in [any_end, claims::write_race()] {
            let answer = search::backward(self.program, Model::Sra, &property, &self.request.options, self.budget)?;
            if let search::Answer::Unreachable { basis, .. } = answer {
                self.confirm(Model::Sra, property, basis)?;
                return Ok(Races { at_all: false, past_filter: false });
            }
        }
        // Some run has a race, but it takes exploration to tell whether such a run can finish.
        summarise(&query.explore(Model::Sra, true, Effort::Moderate, self.budget)?).ok_or(Failure::RaceMayNotFinish)
    }
}
