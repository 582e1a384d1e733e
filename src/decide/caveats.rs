//! What a `safe` verdict should be read with. None of it is part of a claim.
//!
//! Invariant: each search here is brief, and where it gives up the answer says so.

use crate::certificate::{Evidence, Proof};
use crate::check::{self, Violation};
use crate::front::Compiled;
use crate::limits::{Budget, Limit};
use crate::machine::Machine;
use crate::program::{Ending, Expr, Instr, Loc, Model, Place, Program, Tid};
use crate::search::{self, forward};

use super::erasure::Erased;
use super::{Question, claims};

/// By thread and place, whether some run stood there: a sample, or a witness among `proofs`.
/// Only the places that are [`watched`] are looked for, and any that are also `wanted`.
pub fn reached<'p>(
    compiled: &Compiled,
    wanted: &[(Tid, Place)],
    model: Model,
    proofs: impl IntoIterator<Item = &'p Proof>,
    budget: &Budget,
) -> Result<Vec<Vec<bool>>, Limit> {
    let (program, wanted) = (&compiled.program, [wanted, &watched(compiled)].concat());
    let mut seen = search::reached(&Erased::new(program, &[], &[], budget)?.program, model, &wanted, budget)?;
    for proof in proofs {
        budget.check()?;
        let Evidence::Witness(witness) = &proof.evidence else { continue };
        let Ok(run) = Machine::replay(program, proof.claim.model, witness).map(Machine::into_run) else { continue };
        let ends = program.tids().zip(&run.states).map(|(thread, state)| (thread, state.place));
        for (thread, place) in run.steps.iter().map(|step| (step.thread, step.place)).chain(ends) {
            seen[thread.index()][place.index()] = true;
        }
    }
    Ok(seen)
}

/// The places that a report speaks of if no run gets there: labels, assertions and ends.
fn watched(compiled: &Compiled) -> Vec<(Tid, Place)> {
    let mut watched = Vec::new();
    for (thread, code) in compiled.program.tids().zip(&compiled.program.threads) {
        let (possible, names) = (code.possible(), &compiled.names.threads[thread.index()].places);
        let is_watched = |&place: &usize| {
            let ends = code.code[place].instr == Instr::Stop(Ending::Ended);
            possible[place] && (ends || names[place].assertion || !names[place].labels.is_empty())
        };
        watched.extend((0..code.code.len()).filter(is_watched).map(|place| (thread, Place::new(place))));
    }
    watched
}

/// Racing stores, which the model that was asked about puts in order and a `weaker` one does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RacingStores {
    pub weaker: Model,
    /// Where a run has such a race. Without one, the program may have none.
    pub seen_at: Option<Loc>,
}

/// `None` if the verdict plainly carries over to the weaker model, or there is none.
pub fn racing_stores(program: &Program, question: Question, budget: &Budget) -> Option<RacingStores> {
    let model = question.model;
    let (_, weaker) = Model::NAMED.into_iter().find(|(_, other)| other.without_write_races() == Some(model))?;
    if question.write_races || !threads_share_a_store(program) {
        return None;
    }
    let (race, erased) = (claims::write_race(), Erased::new(program, &[], &[], budget));
    let program = erased.as_ref().map_or(program, |erased| &erased.program);
    let seen_at = match forward::search(program, model, &race, forward::Effort::Glance, budget) {
        Ok(forward::Outcome::Exhausted) => return None,
        Ok(forward::Outcome::Reachable(witness)) => match check::witness(program, model, &race, &witness, budget) {
            Ok((_, Violation::WriteRace(_, loc))) => Some(loc),
            _ => None,
        },
        Ok(forward::Outcome::Bounded) | Err(_) => None,
    };
    Some(RacingStores { weaker, seen_at })
}

/// Whether, going by the code, one thread may store where another writes.
fn threads_share_a_store(program: &Program) -> bool {
    // For each address, or `None` for a computed one: the first and the last thread that writes it.
    let mut writers = rustc_hash::FxHashMap::default();
    let mut stores = Vec::new();
    for (thread, code) in program.tids().zip(&program.threads) {
        for line in &code.code {
            let (Instr::Store { address, .. } | Instr::Update { address, .. }) = &line.instr else { continue };
            let address = if let Expr::Const(address) = *address { Some(address) } else { None };
            writers.entry(address).or_insert([thread; 2])[1] = thread;
            stores.extend(matches!(line.instr, Instr::Store { .. }).then_some((thread, address)));
        }
    }
    let all: std::collections::BTreeSet<_> = writers.values().flatten().collect();
    stores.into_iter().any(|(thread, address)| match address {
        None => all.len() > 1,
        Some(_) => [address, None].iter().filter_map(|at| writers.get(at)).any(|both| *both != [thread; 2]),
    })
}
