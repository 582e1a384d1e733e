//! The built-in checker. It accepts what `docs/certificate.md` describes, as `coq/Check` does.
//!
//! Invariant: nothing here imports `search`.

mod basis;
mod erasure;
mod lasso;
mod ranked;
mod renamings;
mod spin;
#[cfg(test)]
mod tests;
mod witness;

pub use spin::{find_hang, find_hang_at};
pub use witness::violation;

use crate::certificate::{Certificate, Claim, ClaimKind, Evidence, Proof, Ranked};
use crate::limits::{Budget, Limit, Phase};
use crate::machine::{Axiom, Lasso, Run, StepError, Witness};
use crate::program::{Liveness, Loc, Model, Program, Property, Tid};

/// Why the final state of a witness is bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// An index into the property's clauses.
    Clause(usize),
    /// The thread's next instruction races with the last write of the location. Under a model with orders, the thread
    /// has already made the later of two racing accesses, and the run's graph has the pair.
    DataRace(Tid, Loc),
    WriteRace(Tid, Loc),
    Hang,
}

/// A kind of state that a basis must rule out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Root {
    #[error("an escape of thread {0} from the tables")]
    Escape(Tid),
    #[error("a race of thread {0}")]
    Race(Tid),
    #[error("clause {0} of the property")]
    Clause(usize),
    #[error("a hang")]
    Hang,
    #[error("every state")]
    Whole,
}

/// Steps, cubes and renamings count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("its evidence is of a kind that cannot show it")]
    Evidence,
    #[error("step {step} cannot be taken: {why}")]
    Step { step: usize, why: StepError },
    #[error("the last step ends inside an atomic stretch")]
    MidStride,
    #[error("the steps are no execution: {0}")]
    Inconsistent(Axiom),
    #[error("the state after the last step is not bad")]
    NotBad,
    #[error("location {0} is erased, but its value may be tested, or a write may go to it and to one that is not")]
    Tested(Loc),
    #[error("location {0} is capped, but the values past its bound may not behave alike")]
    Cap(Loc),
    #[error("a claim of liveness under SC can erase or cap nothing in a program with an atomic stretch")]
    ErasedStretch,
    #[error("the tables do not fit the program, or one is empty or repeats an entry")]
    Tables,
    #[error("the basis must have a tree for each clause, and needs for each thread's edges")]
    Roots,
    #[error("a start of the program is not in the tables")]
    StartOutside,
    #[error("origin {0} does not have an entry of each table")]
    Origin(usize),
    #[error("the basis is interleaved, but the program has an atomic access that is not seq_cst")]
    Interleaved,
    #[error("a basis under CCv cannot be about a program with an update")]
    Update,
    #[error("the basis keeps a holder of a thread or location that does not exist")]
    Holder,
    #[error("cube {0} names what does not exist or is not kept, has a list under SC, or has too many options")]
    Cube(usize),
    #[error("cube {0} holds a start of the program, or an origin")]
    HoldsStart(usize),
    #[error("renaming {0} is no symmetry of the tables")]
    Renaming(usize),
    #[error("renaming {0} is a product, but not of two earlier ones")]
    Product(usize),
    #[error("a program with a constraint can have no renamings")]
    ConstrainedRenaming,
    #[error("cube {0} is needed, but there is no such cube")]
    NoCube(u32),
    #[error("renaming {0} is needed, but there is no such renaming")]
    NoRenaming(u32),
    #[error("a tree splits on a thread or location that does not exist")]
    Split,
    #[error("cube {cube} has a predecessor, by a step of thread {thread}, that its needs do not cover")]
    Predecessor { cube: usize, thread: Tid },
    #[error("the cubes do not cover {0}")]
    Uncovered(Root),
    #[error("a piece said to be clear may hold {0}")]
    NotClear(Root),
    #[error("the seq_cst fences are not taken in their own order")]
    FenceOrder,
    #[error("the loop does not end where it starts")]
    OpenLoop,
    #[error("the loop is unfair to set {0}")]
    Unfair(usize),
    #[error("the run is not shown to break promise {0}")]
    Kept(usize),
    #[error("fair set {0} has strides between two places, the first of which holds no choice")]
    Between(usize),
    #[error("the promises, ranks and trees do not fit the claim and the cubes, or a weak level has inner cubes")]
    Ranks,
    #[error("cube {0} is needed under a renaming, but is not in level 0")]
    RenamedRank(u32),
    #[error("cube {0} is not known to be met, or dormant, as its promise says")]
    Promise(usize),
    #[error("cube {0} has states where its helpful set may be impossible, which its needs do not cover")]
    Blocked(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `claim` is 0 for the main claim, and counts on through the `also` claims.
    #[error("claim {claim}: {why}")]
    Rejected { claim: usize, why: Rejection },
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// An [`Error`] that does not yet say which claim it is about.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error(transparent)]
    Limit(#[from] Limit),
}

impl Failure {
    fn of_claim(self, claim: usize) -> Error {
        match self {
            Failure::Rejected(why) => Error::Rejected { claim, why },
            Failure::Limit(limit) => Error::Limit(limit),
        }
    }
}

/// Checks every claim, on up to `jobs` threads.
pub fn certificate(certificate: &Certificate, jobs: usize, budget: &Budget) -> Result<(), Error> {
    budget.enter(Phase::Checking);
    let program = &certificate.program;
    certificate.proofs().enumerate().try_for_each(
        |(claim, Proof { claim: Claim { model, kind, property, liveness }, evidence })| {
            match (kind, evidence) {
                (ClaimKind::Reachable, Evidence::Witness(witness)) => {
                    witness::check(program, *model, property, witness, budget).map(drop)
                }
                (ClaimKind::Unreachable, Evidence::Basis(basis)) => {
                    basis::check(program, *model, property, basis, jobs, budget)
                }
                (ClaimKind::Holds, Evidence::Ranked(ranked)) => {
                    ranked::check(program, *model, liveness, ranked, jobs, budget)
                }
                (ClaimKind::Fails, Evidence::Lasso(lasso)) => {
                    lasso::check(program, *model, liveness, lasso, budget).map(drop)
                }
                _ => Err(Rejection::Evidence.into()),
            }
            .map_err(|failure| failure.of_claim(claim))
        },
    )
}

/// Checks one witness, and returns its run and why that ends in a bad state.
pub fn witness(
    program: &Program,
    model: Model,
    property: &Property,
    witness: &Witness,
    budget: &Budget,
) -> Result<(Run, Violation), Error> {
    witness::check(program, model, property, witness, budget).map_err(|failure| failure.of_claim(0))
}

/// Checks one lasso, and returns the runs of its stem and of its loop.
pub fn lasso(
    program: &Program,
    model: Model,
    liveness: &Liveness,
    lasso: &Lasso,
    budget: &Budget,
) -> Result<[Run; 2], Error> {
    lasso::check(program, model, liveness, lasso, budget).map_err(|failure| failure.of_claim(0))
}

/// Checks one ranked basis, on up to `jobs` threads.
pub fn ranked(
    program: &Program,
    model: Model,
    liveness: &Liveness,
    ranked: &Ranked,
    jobs: usize,
    budget: &Budget,
) -> Result<(), Error> {
    ranked::check(program, model, liveness, ranked, jobs, budget).map_err(|failure| failure.of_claim(0))
}
