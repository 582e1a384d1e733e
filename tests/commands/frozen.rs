//! Certificates of version 1, one of each kind, which every later release must accept.
//!
//! The files of `tests/frozen` are never regenerated or edited. The tests of `src/coq` have Coq judge them too.

use sha2::{Digest, Sha256};
use sracert::{Certificate, Options};

use crate::support::repository;

/// Each file, with its main claim and a form that makes it the kind that it is.
const FROZEN: [(&str, &str, &str); 13] = [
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
];

#[test]
fn every_frozen_certificate_is_unchanged_and_accepted() {
    let mut hash = Sha256::new();
    for (name, claim, form) in FROZEN {
        let path = repository().join(format!("tests/frozen/{name}.cert"));
        let text = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(
            ["(version 1)", &format!("\n  (claim {claim})"), form].iter().all(|part| text.contains(part)),
            "{name}"
        );
        assert_eq!(Certificate::parse(&text).and_then(|frozen| frozen.check(&Options::default())), Ok(()), "{name}");
        hash.update(text);
    }
    assert_eq!(format!("{:.16x}", hash.finalize()), "b0d331e5feb208ad");
}
