//! These tests run Coq. They share one compiled theory, under `target`.

mod forgeries;
mod machinery;
mod mutants;
mod specimens;

use std::sync::LazyLock;

use super::*;
use crate::decide::{Question, decide};
use crate::front::{Files, Format, Settings};
use crate::limits::STACK_BYTES;
use crate::program::Model;

static COQ: LazyLock<Compiler> = LazyLock::new(|| Compiler::find(Path::new("coqc"), &Budget::unlimited()).unwrap());

fn shared_cache() -> PathBuf {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tmp/coq-cache");
    std::env::var_os("SRACERT_CACHE").map_or_else(usual, PathBuf::from)
}

fn replayed(proof: Proof) -> Result<Replayed, Error> {
    run(proof, &COQ, Some(&shared_cache()), 2, &Budget::unlimited())
}

fn on_deep_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

/// A certificate with no source text.
fn certificate(claim: &str, program: &str, property: &str, evidence: &str) -> Certificate {
    let text = format!(
        "(certificate (version 1) (source (format sra)) (claim {claim}) (program {program}) (property {property}) {evidence})"
    );
    Certificate::parse(&text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// The certificate of a file in `examples`.
fn example(name: &str, defines: &[(&str, &str)], model: Model) -> Certificate {
    let files = Files::on_disk(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)).unwrap();
    let defines = defines.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    let (settings, question) = (Settings { defines, ..Settings::default() }, Question { model, ..Question::default() });
    let decision = decide(Format::Sra, &files, &settings, question, &Default::default(), &Budget::unlimited());
    decision.unwrap().certificate.unwrap()
}
