//! What the tests share: small and random programs, mutants, and an oracle written straight from the axioms.
//!
//! Invariant: the oracle shares no code with the machines, the tables or the searches.

pub mod agreement;
pub mod caps;
pub mod databases;
pub mod erasure;
pub mod generate;
pub mod graph;
mod models;
pub mod mutate;
pub mod oracle;
mod orders;
pub mod runs;
pub mod sketch;

use crate::certificate::{Certificate, Evidence, Proof};
use crate::decide::{self, Finding};
use crate::limits::{Budget, STACK_BYTES};
use crate::program::{Model, Program, Property};
use crate::search::Options;
use crate::search::forward::Effort;

/// The seeds of a test. `SRACERT_SEEDS=a..b` in the environment picks others, for a long run or to repeat a failure.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SRACERT_SEEDS") else { return 0..count };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("SRACERT_SEEDS is a range such as 0..1000")
}

/// Runs `work` on a stack that suits the deepest input.
pub fn on_deep_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

/// A certificate of one claim, with no source.
pub fn certificate(program: &Program, model: Model, property: &Property, evidence: Evidence) -> Certificate {
    let proof = match evidence {
        Evidence::Witness(witness) => Proof::reachable(model, property.clone(), witness),
        Evidence::Basis(basis) => Proof::unreachable(model, property.clone(), basis),
        Evidence::Lasso(_) | Evidence::Ranked(_) => unreachable!("these are no evidence for a property"),
    };
    Certificate { source: Default::default(), program: program.clone(), proof, also: Vec::new() }
}

pub fn evidence(finding: Finding) -> Option<Evidence> {
    match finding {
        Finding::Reachable(witness) => Some(Evidence::Witness(witness)),
        Finding::Unreachable { basis, .. } => Some(Evidence::Basis(basis)),
        Finding::Explored => None,
    }
}

/// An unchecked certificate that `property` is or is not reachable, if a search finds one with little effort.
pub fn certify(program: &Program, model: Model, property: &Property, budget: &Budget) -> Option<Certificate> {
    let finding = match model {
        Model::Ra => decide::under_ra(program, property, &Options::default(), Effort::Brief, &|_| false, budget),
        _ => decide::reachability(program, model, property, &Options::default(), budget),
    };
    let evidence = evidence(finding.ok()?)?;
    Some(certificate(program, model, property, evidence))
}
