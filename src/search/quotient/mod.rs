//! Large automata, searched by way of small ones that behave alike.
//!
//! Many states of a thread differ only in silent steps, or in registers that lead to the same accesses. The processes
//! of one CPU, joined, are the extreme case. So the states are put in classes, the classes become the places of a new
//! program, the ordinary search decides that, and its evidence is lifted back.
//!
//! | file | job |
//! |---|---|
//! | `closure` | All the states that each thread can reach alone. |
//! | `sight` | What the property can see of each state. |
//! | `classes` | The states that behave alike, up to silent steps. |
//! | `program` | The program of the classes, and its property. |
//! | `arms` | The facets of a thread that takes turns at several jobs. |
//! | `basis`, `witness` | Its evidence, as evidence for the given program. |
//! | `blur` | The classes of a program with more runs, whose proof gives the search its seeds. |
//!
//! Invariant: an edge between states is silent and stays in its class, or is an edge between their classes. Each edge
//! of a class can be taken from each of its states, after silent steps that stay in the class.

mod arms;
mod basis;
mod blur;
mod classes;
mod closure;
mod program;
mod sight;
#[cfg(test)]
mod tests;
mod witness;

pub use self::blur::{Blurred, Blurrer};
use self::classes::Classes;
use self::program::Reduced;
use self::sight::Sight;
use super::facets::Facets;
use super::symmetry::counters;
use super::tuning::{GAIN_OVER_TURNS, MOST_CLASSES};
use super::{Answer, Options, Unknown};
use crate::limits::{Budget, Limit, Phase};
use crate::tables::{Strides, Tables};

struct Quotient<'q> {
    strides: &'q Strides<'q>,
    /// They are closed.
    tables: Tables,
    sight: Sight,
    /// By thread.
    classes: Vec<Classes>,
    reduced: Reduced,
    /// By thread, over the places of the reduced program.
    facets: Vec<Facets>,
    budget: &'q Budget,
}

/// The answer that `solve` gives for the classes, unless there are too many for that to pay.
pub fn search(
    strides: &Strides,
    options: &Options,
    budget: &Budget,
    solve: impl Fn(&Strides, &[Facets], &Options) -> Result<Answer, Unknown>,
) -> Result<Option<Answer>, Unknown> {
    // A hang depends on silent loops, which classes drop. Under SC a stride is no single instruction.
    if strides.property.hangs || strides.model.interleaves() {
        return Ok(None);
    }
    budget.enter(Phase::Tables);
    let pays = |quotient: &Quotient| {
        let [states, classes] = quotient.sizes();
        let may_turn = options.symmetry && options.turns && !counters(&quotient.tables).is_empty();
        classes <= MOST_CLASSES.min(states / if may_turn { GAIN_OVER_TURNS } else { 2 })
    };
    Quotient::new(strides, budget)?.filter(pays).map(|quotient| quotient.decide(options, solve)).transpose()
}

impl<'q> Quotient<'q> {
    /// There is none if it is too much work, if anything faults, or if the property sees at once what a read has taken.
    fn new(strides: &'q Strides<'q>, budget: &'q Budget) -> Result<Option<Quotient<'q>>, Limit> {
        let Some(tables) = closure::whole_tables(strides, budget)? else { return Ok(None) };
        let Some(sight) = Sight::new(strides, &tables, budget)? else { return Ok(None) };
        let mut classes = Vec::new();
        for thread in tables.tids() {
            let Some(own) = Classes::of_thread(strides, &tables, thread, sight.looks(thread), budget)? else {
                return Ok(None);
            };
            classes.push(own);
        }
        let Some(reduced) = Reduced::new(strides, &tables, &sight, &classes) else { return Ok(None) };
        let quotient = Quotient { strides, tables, sight, classes, reduced, facets: Vec::new(), budget };
        let facets = strides.program.tids().map(|thread| quotient.find_facets(thread)).collect::<Result<_, _>>()?;
        Ok(Some(Quotient { facets, ..quotient }))
    }

    /// The most states, and the most classes, that a thread has.
    fn sizes(&self) -> [usize; 2] {
        self.classes
            .iter()
            .fold([0; 2], |[states, classes], own| [states.max(own.of.len()), classes.max(own.all.len())])
    }

    fn decide(
        &self,
        options: &Options,
        solve: impl Fn(&Strides, &[Facets], &Options) -> Result<Answer, Unknown>,
    ) -> Result<Answer, Unknown> {
        let Reduced { program, property, .. } = &self.reduced;
        let strides = Strides::new(program, self.strides.model, property, self.budget)?;
        // The tables are closed, so nothing is growing.
        let blameless = |unknown| if let Unknown::Limit(limit, _) = unknown { limit.into() } else { unknown };
        match solve(&strides, &self.facets, &Options { turns: false, ..*options }).map_err(blameless)? {
            Answer::Reachable(witness) => Ok(Answer::Reachable(self.lift_witness(&witness)?)),
            Answer::Unreachable { basis, symmetry } => match self.lift_basis(*basis)? {
                Some(basis) => Ok(Answer::Unreachable { basis: Box::new(basis), symmetry }),
                None => {
                    assert!(options.symmetry, "only a renaming can fail to lift");
                    self.decide(&Options { symmetry: false, ..*options }, solve)
                }
            },
        }
    }
}
