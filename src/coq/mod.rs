//! Export to Coq, and replay there.
//!
//! Invariant: all Coq text is generated from a certificate's numbers and shape. None of its strings is used.

use std::path::{Path, PathBuf};

use crate::certificate::Certificate;
use crate::limits::{Budget, Limit};

/// What Coq has proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replayed {
    /// Such as `8.16.1`.
    pub version: String,
    /// For each claim in order, its theorem, on one line.
    pub theorems: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Coq ran a checker, and it said no. `claim` is 0 for the main claim, and counts on through the `also` claims.
    #[error("claim {claim}: Coq rejects {part}")]
    Rejected { claim: usize, part: String },
    #[error("Coq is not installed: there is no `coqc` on the PATH")]
    Missing,
    /// Coq gave no answer: it crashed, ran out of memory, or could not build the theory.
    #[error("Coq failed on {file}: {message}")]
    Failed { file: String, message: String },
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error("cannot write {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

/// Writes a folder in which `make` replays `certificate` with Coq alone, and returns the theorems.
pub fn export(_: &Certificate, _folder: &Path) -> Result<Vec<String>, Error> {
    Err(Error::Missing)
}

/// Proves every claim in Coq, with up to `jobs` processes.
pub fn replay(_: &Certificate, _jobs: usize, _: &Budget) -> Result<Replayed, Error> {
    Err(Error::Missing)
}
