//! The compiled theory, kept between runs.
//!
//! Invariant: a compiled file is used only if its seal, written once it was complete, matches both it and the seals
//! of its imports. Only the holder of the folder's lock writes there.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::Error;
use super::compiler::{Compiler, POLL};
use super::modules::{self, Module};
use crate::limits::Budget;

/// The folder that `SRACERT_CACHE` names, or else one in the user's cache folder.
pub fn usual_folder() -> Option<PathBuf> {
    let named = std::env::var_os("SRACERT_CACHE").filter(|name| !name.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("sracert")))
}

/// A folder under which some of the theory is compiled.
pub enum Compiled {
    Cached(PathBuf),
    Temporary(TempDir),
}

impl Compiled {
    pub fn base(&self) -> &Path {
        match self {
            Compiled::Cached(base) => base,
            Compiled::Temporary(base) => base.path(),
        }
    }
}

/// Compiles those of `theory` that `cache` lacks, or all of them in a temporary folder if it cannot be written.
pub fn provide(
    theory: &[Module],
    cache: Option<&Path>,
    compiler: &Compiler,
    jobs: usize,
    budget: &Budget,
) -> Result<Compiled, Error> {
    match cache.map(|cache| fill(theory, cache, compiler, jobs, budget)) {
        // Coq itself fails where it cannot write, as on a full disk.
        None | Some(Err(Error::Io { .. } | Error::Failed { .. })) => {}
        Some(filled) => return filled.map(Compiled::Cached),
    }
    let base = super::scratch_folder()?;
    complete(theory, base.path(), compiler, jobs, budget)?;
    Ok(Compiled::Temporary(base))
}

/// Compiles those of `theory` that `cache` lacks, and returns the folder under which they all are.
pub fn fill(
    theory: &[Module],
    cache: &Path,
    compiler: &Compiler,
    jobs: usize,
    budget: &Budget,
) -> Result<PathBuf, Error> {
    let base = std::path::absolute(cache.join(key(compiler))).map_err(Error::io(cache))?;
    if !unsealed(theory, &base).is_empty() {
        let _held = lock(&base, budget)?;
        complete(theory, &base, compiler, jobs, budget)?;
    }
    Ok(base)
}

fn complete(theory: &[Module], base: &Path, compiler: &Compiler, jobs: usize, budget: &Budget) -> Result<(), Error> {
    let seal = |module: &Module, _| {
        let path = base.join(module.file("seal"));
        seal(module, theory, base).and_then(|seal| fs::write(&path, seal)).map_err(Error::io(&path))
    };
    compiler.build(&unsealed(theory, base), (base, base), jobs, budget, seal)
}

fn key(compiler: &Compiler) -> String {
    let mut hash = Sha256::new_with_prefix(&compiler.identity);
    for module in modules::whole_theory() {
        hash.update(format!("{}\0{}\0", module.name, module.text));
    }
    format!("{:.24x}", hash.finalize())
}

fn lock(base: &Path, budget: &Budget) -> Result<File, Error> {
    let file = fs::create_dir_all(base).and_then(|()| File::create(base.join("lock"))).map_err(Error::io(base))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::io(base)(error)),
            Err(TryLockError::WouldBlock) => budget.check()?,
        }
        std::thread::sleep(POLL);
    }
}

fn seal(module: &Module, theory: &[Module], base: &Path) -> std::io::Result<Vec<u8>> {
    let mut hash = Sha256::new_with_prefix(module.file("vo"));
    hash.update(fs::read(base.join(module.file("vo")))?);
    for import in module.imports(theory) {
        hash.update(fs::read(base.join(theory[import].file("seal")))?);
    }
    Ok(hash.finalize().to_vec())
}

/// The modules that are missing or damaged, and all that import them.
fn unsealed(theory: &[Module], base: &Path) -> Vec<Module> {
    let mut unsealed = Vec::new();
    for module in theory {
        let matches = |written| seal(module, theory, base).is_ok_and(|seal| seal == written);
        if !(module.imports(&unsealed).is_empty() && fs::read(base.join(module.file("seal"))).is_ok_and(matches)) {
            unsealed.push(module.clone());
        }
    }
    unsealed
}
