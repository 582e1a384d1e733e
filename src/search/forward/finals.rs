//! The states in which every thread has ended: what a litmus test asks for.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::explorer::Explorer;
use super::steps::{Gap, Stepper};
use super::{Effort, witness};
use crate::limits::Budget;
use crate::machine::Witness;
use crate::program::{Ending, Expr, Instr, Model, Observable, Program, Property};
use crate::search::Unknown;
use crate::tables::Strides;

/// What to find out about the final states of a program.
#[derive(Debug)]
pub struct Query<'p> {
    program: &'p Program,
    observed: Vec<Observable>,
    /// Names all that is observed, so that none of it is forgotten or folded away.
    watch: Property,
}

#[derive(Clone, Copy, Debug)]
pub struct Final {
    world: usize,
    /// Some run to it has a write/write race, if races were asked for.
    pub raced: bool,
}

#[derive(Debug)]
pub struct Finals<'q> {
    explorer: Explorer<'q>,
    /// By the values of what is observed.
    pub states: IndexMap<Box<[i64]>, Final, FxBuildHasher>,
    /// No bound was hit, so there are no others.
    pub complete: bool,
}

impl<'p> Query<'p> {
    pub fn new(program: &'p Program, observed: Vec<Observable>) -> Self {
        let ends = program.tids().zip(&program.threads).flat_map(|(thread, source)| {
            let places = source.code.iter().zip(0..).filter(|(line, _)| line.instr == Instr::Stop(Ending::Ended));
            places.map(move |(_, place)| Expr::Var(Observable::Pc(thread)).equals(place))
        });
        let clauses = observed.iter().copied().map(Expr::Var).chain(ends).collect();
        Query { program, observed, watch: Property { clauses, ..Property::default() } }
    }

    /// `races` needs SRA.
    pub fn explore(&self, model: Model, races: bool, effort: Effort, budget: &Budget) -> Result<Finals<'_>, Unknown> {
        let stepper = Stepper::new(Strides::new(self.program, model, &self.watch, budget)?, races);
        let mut explorer = Explorer::new(stepper, true, budget)?;
        let (mut world, mut states) = (explorer.blank(), IndexMap::default());
        while let Some(index) = explorer.next(&mut world, effort, budget)? {
            if explorer.stepper.ended(&world) {
                let values = self.observed.iter().map(|&observable| explorer.stepper.observe(&world, observable));
                states.entry(values.collect()).or_insert(Final { world: index, raced: false }).raced |= world.raced;
            }
        }
        match explorer.stepper.gap {
            Some(Gap::Fault(fault)) => Err(fault),
            gap => Ok(Finals { explorer, states, complete: gap.is_none() }),
        }
    }
}

impl Finals<'_> {
    pub fn witness(&mut self, state: Final) -> Result<Witness, Unknown> {
        witness::build(&mut self.explorer, state.world)
    }
}
