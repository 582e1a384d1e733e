//! What is released: certificates of each version, one of each kind, and the definitions that their theorems use.
//!
//! The files of `tests/frozen` are never regenerated or edited. The tests of `src/coq` have Coq judge them too.

use sha2::{Digest, Sha256};
use sracert::{Certificate, Options};

use crate::Desk;
use crate::support::repository;

/// A file, with its main claim and a form that makes it the kind that it is.
type Frozen = (&'static str, &'static str, &'static str);

/// The files of each version, with a hash of them all.
const VERSIONS: [(&[Frozen], &str); 3] =
    [(FIRST, "0485b313b3e4aaa6"), (SECOND, "85c5a87bd7013ed6"), (THIRD, "e866a6a7a82ae7d7")];

const FIRST: &[Frozen] = &[
    ("sra-basis", "sra unreachable", "(list "),
    ("sra-witness", "sra reachable", "(steps"),
    ("ra-basis", "ra unreachable data-races", " stale)"),
    ("ra-witness", "ra reachable", "(steps"),
    ("sc-basis", "sc unreachable", "(constraint (lt "),
    ("sc-witness", "sc reachable", "(inner "),
    ("symmetric-races-hangs", "sra unreachable data-races races hangs", "(renaming\n"),
    ("data-race", "sra reachable data-races", "(plain 1)"),
    ("write-race", "sra reachable races", "(steps"),
    ("hang", "sra reachable hangs", "(spins\n"),
    ("reachable-line", "sra unreachable hangs", "(also\n"),
    ("unreachable-line", "sra unreachable", "reachable x == 2"),
    ("final-states", "sra unreachable", "(format litmus)"),
    ("fence", "sra unreachable", " fence; "),
    ("litmus-fence", "sra unreachable", " smp_mb(); "),
    ("progress", "sra unreachable hangs", "(progress "),
    ("include", "sra unreachable", "(file \"lib/lock.sra\""),
];

const SECOND: &[Frozen] = &[
    ("c11-basis", "c11 unreachable data-races", "(behind "),
    ("c11-witness", "c11 reachable data-races", "(fence release)"),
    ("ra-view-basis", "ra unreachable", "(view-basis"),
    ("ranked", "sra unreachable", "(claim sra holds)"),
    ("view-ranked", "c11 unreachable", "(claim c11 holds)"),
    ("lasso", "sra fails", "(lasso"),
    ("ccv-basis", "ccv unreachable", "(basis"),
    ("ccv-witness", "ccv reachable", "(steps"),
    ("psi-basis", "psi unreachable", "(renaming\n"),
    ("c-source", "c11 unreachable data-races", "(format llvm)"),
];

const THIRD: &[Frozen] = &[
    ("products", "sra unreachable", "(product "),
    ("origins", "sra unreachable", "(origin "),
    ("barred", "sra unreachable", "(barred "),
    ("erased", "sra unreachable", "(erased "),
    ("capped", "sra unreachable", "(capped ceiling "),
    ("weakened", "c11 unreachable data-races", " store seq_cst"),
];

fn text_of(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

fn digest(text: &str) -> String {
    format!("{:.16x}", Sha256::digest(text))
}

/// A desk with this frozen certificate as `a.cert`.
fn desk_with(name: &str) -> Desk {
    Desk::with(&[("a.cert", &text_of(&format!("tests/frozen/{name}.cert")))])
}

#[test]
fn every_frozen_certificate_is_unchanged_and_accepted() {
    for ((files, released), version) in VERSIONS.into_iter().zip(1..) {
        let mut hash = Sha256::new();
        for (name, claim, form) in files {
            let text = text_of(&format!("tests/frozen/{name}.cert"));
            let parts = [&format!("(version {version})"), &format!("\n  (claim {claim})"), *form];
            assert!(parts.iter().all(|part| text.contains(part)), "{name}");
            assert_eq!(
                Certificate::parse(&text).and_then(|frozen| frozen.check(&Options::default())),
                Ok(()),
                "{name}"
            );
            hash.update(text);
        }
        assert_eq!(format!("{:.16x}", hash.finalize()), released);
    }
}

#[test]
fn every_frozen_source_still_compiles_to_its_program() {
    for (name, ..) in VERSIONS.iter().flat_map(|version| version.0) {
        assert_eq!(desk_with(name).run("verify a.cert --no-coq --json", 0).record()["source"], "carried", "{name}");
    }
}

#[test]
fn a_frozen_certificate_is_still_about_its_c_file() {
    let [certificate, source] = ["c-source.cert", "publish.c"].map(|file| text_of(&format!("tests/frozen/{file}")));
    Desk::with(&[("a.cert", &certificate), ("publish.c", &source)]).run("verify a.cert --source publish.c --no-coq", 0);
}

#[test]
fn the_released_definitions_are_unchanged() {
    let released = [
        ("C11", "2c7dd521d8024772"),
        ("Database", "d19d3af94702eaf7"),
        ("Fair", "eff2376057928139"),
        ("Graph", "ec321591c461bf70"),
        ("Program", "6fe4b814d46c1a72"),
        ("Reachable", "9441b186c1f3d8cc"),
        ("System", "156fc2e8c4d0fe4d"),
    ];
    for (name, hash) in released {
        assert_eq!(digest(&text_of(&format!("coq/Spec/{name}.v"))), hash, "{name}");
    }
}

#[test]
fn a_frozen_certificate_is_stated_in_coq_as_it_was() {
    let released = [
        ("symmetric-races-hangs", "9134a014a45a479e"),
        ("sc-basis", "658d37bdc1ea7ed4"),
        ("include", "64f218bcee3106f1"),
        ("c11-basis", "e5b401fff2d99863"),
        ("ranked", "2540bd2f1405fa76"),
    ];
    for (name, hash) in released {
        let desk = desk_with(name);
        desk.run("export a.cert -o out", 0);
        assert_eq!(digest(&desk.read("out/proof/Statement.v")), hash, "{name}");
    }
}
