//! The built-in checker. It accepts what `docs/certificate.md` describes, as `coq/Check` does.
//!
//! Invariant: nothing here imports `search`.

use crate::certificate::Certificate;
use crate::limits::{Budget, Limit};
use crate::machine::{Run, Witness};
use crate::program::{Loc, Model, Program, Property, Tid};

/// Why the final state of a witness is bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// An index into the property's clauses.
    Clause(usize),
    /// The thread's next instruction races with the last write of the location.
    DataRace(Tid, Loc),
    WriteRace(Tid, Loc),
    Hang,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("this checker is not built yet")]
    Unchecked,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `claim` is 0 for the main claim, and counts on through the `also` claims.
    #[error("claim {claim}: {why}")]
    Rejected { claim: usize, why: Rejection },
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// Checks every claim, on up to `jobs` threads.
pub fn certificate(_: &Certificate, _jobs: usize, _: &Budget) -> Result<(), Error> {
    Err(Error::Rejected { claim: 0, why: Rejection::Unchecked })
}

/// Checks one witness, and returns its run and why that ends in a bad state.
pub fn witness(_: &Program, _: Model, _: &Property, _: &Witness, _: &Budget) -> Result<(Run, Violation), Error> {
    Err(Error::Rejected { claim: 0, why: Rejection::Unchecked })
}
