//! Whether a property is reachable, under any of the three models.
//!
//! Reachability under RA is undecidable, but there are two ways in from SRA: an SRA witness is an RA witness, and
//! a program with no write/write race under SRA reaches the same states under both.

use super::Doubt;
use crate::certificate::Basis;
use crate::check;
use crate::limits::Budget;
use crate::machine::Witness;
use crate::program::{Model, Program, Property};
use crate::search::{self, Answer, Options};

/// What a search found. Nothing here has been checked.
#[derive(Clone, Debug)]
pub enum Finding {
    Reachable(Witness),
    Unreachable {
        basis: Box<Basis>,
        symmetry: usize,
    },
    /// The forward search saw every state that RA reaches, and none is bad. No certificate can say so.
    Explored,
}

impl From<Answer> for Finding {
    fn from(answer: Answer) -> Finding {
        match answer {
            Answer::Reachable(witness) => Finding::Reachable(witness),
            Answer::Unreachable { basis, symmetry } => Finding::Unreachable { basis, symmetry },
        }
    }
}

pub fn reachability(
    program: &Program,
    model: Model,
    property: &Property,
    options: &Options,
    budget: &Budget,
) -> Result<Finding, Doubt> {
    if model != Model::Ra {
        return Ok(search::backward(program, model, property, options, budget)?.into());
    }
    let with_races = Property { write_races: true, ..property.clone() };
    let race = match search::backward(program, Model::Sra, &with_races, options, budget)? {
        Answer::Reachable(witness) => witness,
        race_free => return Ok(race_free.into()),
    };
    match check::witness(program, Model::Ra, property, &race, budget) {
        Ok(_) => return Ok(Finding::Reachable(race)),
        Err(check::Error::Limit(limit)) => return Err(Doubt::Search(limit.into())),
        // The run ends in a write/write race and nothing worse.
        Err(check::Error::Rejected { .. }) => {}
    }
    if let Ok(Answer::Reachable(witness)) = search::backward(program, Model::Sra, property, options, budget) {
        return Ok(Finding::Reachable(witness));
    }
    Err(Doubt::Racy(race, budget.check().err()))
}
