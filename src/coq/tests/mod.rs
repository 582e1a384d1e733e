//! These tests run Coq. They share one compiled theory, under `target`.

mod arranging;
mod audits;
mod batch;
mod caching;
mod databases;
mod erasure;
mod exports;
mod liveness;
mod mutants;
mod processes;
mod replays;
mod specimens;
mod views;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::LazyLock;

pub use batch::accepts;

use super::*;
use crate::program::Model;
use crate::testing::sketch::Sketch;

static COQ: LazyLock<Compiler> = LazyLock::new(|| Compiler::find(&Budget::unlimited()).unwrap());

fn shared_cache() -> PathBuf {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tmp/coq-cache");
    std::env::var_os("SRACERT_CACHE").map_or_else(usual, PathBuf::from)
}

fn replayed(proof: Proof) -> Result<Replayed, Error> {
    run(proof, &COQ, Some(&shared_cache()), 2, &Budget::unlimited())
}

/// One thread counts in location 0, and the witness takes it to `count`.
fn counter(count: u32) -> Certificate {
    let steps: String = (0..count).map(|stamp| format!("(0 {stamp}) (0 0)")).collect();
    let sketch = Sketch::of(&["(update 0 0 1 (add (r 0) 1)) (branch 1 0)"]);
    sketch.witness("sra", &format!("(eq (latest 0) {count})"), &steps).parsed()
}

fn edited(mut proof: Proof, old: &str, new: &str) -> Proof {
    let theorems = proof.modules.last_mut().unwrap();
    assert!(theorems.text.contains(old));
    theorems.text = theorems.text.replace(old, new).into();
    proof
}

fn admitted(proof: Proof) -> Proof {
    edited(proof, "vm_cast_no_check (@eq_refl bool true). Qed.", "Admitted.")
}

/// A program named `coqc` in the folder `at`, which runs these shell commands.
fn script(at: &Path, commands: &str) -> PathBuf {
    let path = at.join("coqc");
    fs::write(at.join("script"), format!("#!/bin/sh\n{commands}\n")).unwrap();
    // A file that this process wrote cannot be run while a child of another test still holds it open.
    assert!(Command::new("cp").arg(at.join("script")).arg(&path).status().unwrap().success());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// A `coqc` that first runs the shell command `before` in the folder `at`, whenever it is asked to compile.
fn wrapped_coq(at: &Path, before: &str) -> Compiler {
    let commands = format!("if [ $# -gt 1 ]; then at='{}'; {before}; fi\nexec coqc \"$@\"", at.display());
    Compiler::at(&script(at, &commands), &[], &Budget::unlimited()).unwrap()
}

/// A home folder whose `.coqrc` is an error.
fn home_with_coqrc() -> TempDir {
    let home = scratch_folder().unwrap();
    fs::write(home.path().join(".coqrc"), "Check nonsense.").unwrap();
    home
}

/// The certificates in a folder of the repository, in order of name.
fn certificates_in(folder: &str) -> Vec<Certificate> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = std::collections::BTreeSet::from_iter(files.map(|file| file.unwrap().path()));
    let is_certificate = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "cert");
    paths
        .iter()
        .filter(is_certificate)
        .map(|path| Certificate::parse(&std::fs::read_to_string(path).unwrap()).unwrap())
        .collect()
}

fn frozen() -> Vec<Certificate> {
    certificates_in("tests/frozen")
}
