//! Whether a property is reachable, under any of the models.
//!
//! Under RA there are two ways in from SRA, which give the simplest certificates: an SRA witness is an RA witness, and
//! a program with no write/write race under SRA reaches the same states under both. A racy program takes the cubes
//! over views. Reachability is undecidable there, so where they leave the answer open a forward search has a turn.

use super::Doubt;
use crate::certificate::Basis;
use crate::check;
use crate::limits::Budget;
use crate::machine::Witness;
use crate::program::{Model, Program, Property};
use crate::search::forward::{self, Effort, Outcome};
use crate::search::{self, Answer, Counter, Options, Unknown};

/// What a search found. Nothing here has been checked.
#[derive(Clone, Debug)]
pub enum Finding {
    Reachable(Witness),
    Unreachable {
        basis: Box<Basis>,
        symmetry: usize,
    },
    /// The forward search covered every state that the model reaches, and none is bad. No certificate can say so.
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
    reachability_or_growth(program, model, property, options, &|_| false, budget)
}

/// The same, but where a counter with no bound `can_be_capped`, that doubt is raised before any long forward search.
pub fn reachability_or_growth(
    program: &Program,
    model: Model,
    property: &Property,
    options: &Options,
    can_be_capped: &dyn Fn(Counter) -> bool,
    budget: &Budget,
) -> Result<Finding, Doubt> {
    let effort = if budget.time().is_some() { Effort::Unlimited } else { Effort::Moderate };
    budget.progress().ended = false;
    let finding = match model {
        Model::C11 => under_c11(program, property, options, effort, budget),
        Model::Sra | Model::Sc | Model::Ccv | Model::Psi => {
            Ok(search::backward(program, model, property, options, budget)?.into())
        }
        Model::Ra => under_ra(program, property, options, effort, can_be_capped, budget),
    };
    budget.progress().ended = finding.is_ok();
    finding
}

/// `effort` bounds the forward search.
pub fn under_ra(
    program: &Program,
    property: &Property,
    options: &Options,
    effort: Effort,
    can_be_capped: &dyn Fn(Counter) -> bool,
    budget: &Budget,
) -> Result<Finding, Doubt> {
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
    let under_sra = search::backward(program, Model::Sra, property, options, budget);
    match under_sra {
        Ok(Answer::Reachable(witness)) => return Ok(Finding::Reachable(witness)),
        Err(growth @ Unknown::Growth(counter)) if can_be_capped(counter) => return Err(growth.into()),
        _ => {}
    }
    // The backward search may use up the budget, so what a brief forward search can tell is known beforehand.
    let mut outcome = explore(program, property, effort.min(Effort::Brief), budget);
    if under_sra.is_ok() && !matches!(outcome, Ok(Outcome::Reachable(_))) {
        match search::backward(program, Model::Ra, property, options, budget) {
            Ok(answer) => return Ok(answer.into()),
            Err(growth @ Unknown::Growth(counter)) if can_be_capped(counter) => return Err(growth.into()),
            Err(_) => {}
        }
    }
    if effort > Effort::Brief && matches!(outcome, Ok(Outcome::Bounded)) {
        outcome = explore(program, property, effort, budget);
    }
    let limit = match outcome {
        Ok(Outcome::Reachable(witness)) => return Ok(Finding::Reachable(witness)),
        Ok(Outcome::Exhausted) => return Ok(Finding::Explored),
        Ok(Outcome::Bounded) => None,
        Err(Unknown::Limit(limit, _)) => Some(limit),
        Err(fault) => return Err(fault.into()),
    };
    // If SRA had no answer either, removing the race would not help.
    Err(under_sra.map_or_else(Doubt::Search, |_| Doubt::Racy(race, limit)))
}

/// Where the cubes over views leave the answer open, the graphs themselves are enumerated, with this `effort`.
fn under_c11(
    program: &Program,
    property: &Property,
    options: &Options,
    effort: Effort,
    budget: &Budget,
) -> Result<Finding, Doubt> {
    match search::backward(program, Model::C11, property, options, budget) {
        Err(open @ (Unknown::Refused | Unknown::Inexact)) => {
            match forward::search(program, Model::C11, property, effort.min(Effort::Moderate), budget) {
                Ok(Outcome::Reachable(witness)) => Ok(Finding::Reachable(witness)),
                Ok(Outcome::Exhausted) => Ok(Finding::Explored),
                Err(Unknown::Limit(limit, _)) => Err(Doubt::Unexplored(open, limit)),
                Ok(Outcome::Bounded) | Err(_) => Err(open.into()),
            }
        }
        answer => Ok(answer?.into()),
    }
}

/// Most searches end at once, and most of the others never do, so the summary has its turn between the two.
fn explore(program: &Program, property: &Property, effort: Effort, budget: &Budget) -> Result<Outcome, Unknown> {
    let search = |effort| forward::search(program, Model::Ra, property, effort, budget);
    match search(effort.min(Effort::Brief))? {
        Outcome::Bounded if forward::excludes(program, property, effort.min(Effort::Moderate), budget)? => {
            Ok(Outcome::Exhausted)
        }
        Outcome::Bounded if effort > Effort::Brief => search(effort),
        outcome => Ok(outcome),
    }
}
