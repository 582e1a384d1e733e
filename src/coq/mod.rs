//! Export to Coq, and replay there.
//!
//! Invariant: all Coq text is generated from a certificate's numbers and shape. None of its strings is used.

mod arrange;
mod audit;
mod bytes;
mod cache;
mod checkers;
mod compiler;
mod erasure;
mod folder;
mod modules;
mod proof;
mod statement;
#[cfg(test)]
pub mod tests;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::certificate::Certificate;
use crate::limits::{Budget, Limit, Phase};
use audit::Audit;
use compiler::Compiler;
use proof::Proof;

/// An exported proof does not know its machine, so it is cut for this many cores.
const EXPORTED_PARTS: usize = 16;

/// A lighter proof stays in one file: starting Coq for each part would cost more than the parts save.
const WORTH_SHARING: usize = 30_000;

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
    #[error("Coq is not installed: there is no `coqc` or `rocq` on the PATH")]
    Missing,
    #[error("there is no cache folder: name one in SRACERT_CACHE")]
    NoCache,
    /// Coq gave no answer: it crashed, ran out of memory, or could not build the theory.
    #[error("Coq failed on {file}: {message}")]
    Failed { file: String, message: String },
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error("will not export into {}: it holds {}, which is no part of an earlier export", folder.display(), file.display())]
    Occupied { folder: PathBuf, file: PathBuf },
    #[error("cannot write {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

impl Error {
    fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Error + use<> {
        let path = path.to_owned();
        |source| Error::Io { path, source }
    }
}

/// Writes a folder in which `make` replays `certificate` with Coq alone, and returns the theorems.
pub fn export(certificate: &Certificate, folder: &Path) -> Result<Vec<String>, Error> {
    let proof = Proof::exported(certificate, EXPORTED_PARTS);
    folder::write(&[modules::theory_for(&proof.modules), proof.modules].concat(), folder)?;
    Ok(proof.theorems)
}

/// Compiles all of `coq/` into the cache, and returns the folder of its root, `Sracert`.
pub fn compile_theory(jobs: usize, budget: &Budget) -> Result<PathBuf, Error> {
    budget.enter(Phase::Building);
    let coq = Compiler::find(budget)?;
    let cache = cache::usual_folder().ok_or(Error::NoCache)?;
    let theory = Vec::from_iter(modules::whole_theory().into_iter().chain(Audit::all().map(|audit| audit.module())));
    Ok(cache::fill(&theory, &cache, &coq, jobs, budget)?.join(modules::THEORY_ROOT.folder))
}

/// Proves every claim in Coq, with up to `jobs` processes.
pub fn replay(certificate: &Certificate, jobs: usize, budget: &Budget) -> Result<Replayed, Error> {
    budget.enter(Phase::Building);
    let mut proof = Proof::of(certificate, 1);
    if jobs > 1 && proof.weight() >= WORTH_SHARING {
        // A part has to work the tables out again, so cut only as finely as keeps every job busy to the end.
        proof = Proof::of(certificate, jobs.saturating_mul(2));
    }
    run(proof, &Compiler::find(budget)?, cache::usual_folder().as_deref(), jobs, budget)
}

fn run(proof: Proof, coq: &Compiler, cache: Option<&Path>, jobs: usize, budget: &Budget) -> Result<Replayed, Error> {
    let mut theory = modules::theory_for(&proof.modules);
    theory.extend(proof.audits.iter().map(Audit::module));
    let theory = cache::provide(&theory, cache, coq, jobs, budget)?;
    budget.enter(Phase::Replaying);
    let scratch = scratch_folder()?;
    // The theorems import all else, so they print last.
    let mut printed = String::new();
    let built = coq.build(&proof.modules, (scratch.path(), theory.base()), jobs, budget, |_, output| {
        printed = output;
        Ok(())
    });
    if let Err(Error::Failed { file, message }) = &built
        && let Some(check) = proof.refuted(file, message)
    {
        return Err(Error::Rejected { claim: check.claim, part: check.subject.clone() });
    }
    built?;
    audit::require_none(proof.modules.last().expect("a proof has its theorems"), &printed)?;
    Ok(Replayed { version: coq.version.clone(), theorems: proof.theorems })
}

fn scratch_folder() -> Result<TempDir, Error> {
    TempDir::with_prefix("sracert-").map_err(Error::io(&std::env::temp_dir()))
}
