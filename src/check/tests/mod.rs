//! For each rule of `docs/certificate.md`, what is accepted beside what is rejected.
//!
//! Coq's checkers judge every case too. They are proved sound, but so is a checker that rejects everything, and
//! some rules are not needed for soundness.

mod basis;
mod caps;
mod erasure;
mod forgeries;
mod imports;
mod tables;
mod third;
mod views;
mod witness;

use std::panic::Location;
use std::path::Path;
use std::time::Duration;

use super::*;
use crate::coq;
use crate::testing::sketch::{Draft, Sketch};

/// The cases so far, each with where it was written and whether it is to be accepted.
#[derive(Default)]
struct Cases(Vec<(Certificate, &'static Location<'static>, bool)>);

impl Cases {
    fn judge(rules: &[fn(&mut Cases)]) {
        let mut cases = Cases::default();
        rules.iter().for_each(|rule| rule(&mut cases));
        let in_coq = coq::tests::accepts(cases.0.iter().map(|case| &case.0));
        let wrong = cases.0.iter().zip(in_coq).filter(|(case, accepted)| case.2 != *accepted);
        assert_eq!(Vec::from_iter(wrong.map(|(case, _)| case.1.to_string())), [""; 0], "Coq disagrees");
    }

    #[track_caller]
    fn accept(&mut self, draft: &Draft) {
        self.expect(draft, Ok(()));
    }

    #[track_caller]
    fn reject(&mut self, draft: &Draft, why: Rejection) {
        self.expect(draft, Err(Error::Rejected { claim: 0, why }));
    }

    #[track_caller]
    fn expect(&mut self, draft: &Draft, expected: Result<(), Error>) {
        assert_eq!(self.add(draft.parsed()), expected, "{}", draft.0);
    }

    /// Returns what the built-in checker says, which Coq is to say too.
    #[track_caller]
    fn add(&mut self, case: Certificate) -> Result<(), Error> {
        let verdict = certificate(&case, 1, &Budget::unlimited());
        self.0.push((case, Location::caller(), verdict.is_ok()));
        verdict
    }
}

/// A thread that is one atomic stretch, which runs 9,999 instructions and then `padding` more.
fn long_stretch(padding: usize) -> String {
    let counting = "(choose 1) (inner (assign 0 (add (r 0) 1))) (inner (branch (lt (r 0) 4999) 1))";
    format!("{counting} {} (stop ended)", "(inner (assign 1 0))".repeat(padding))
}

#[test]
fn every_further_claim_is_checked_and_named() {
    let sketch = Sketch::of(&["(store 0 1) (stop ended)"]);
    let [right, wrong] = ["(0 1)", ""].map(|steps| sketch.witness("sra", "(latest 0)", steps).parsed());
    let checked = |also| certificate(&Certificate { also, ..right.clone() }, 1, &Budget::unlimited());
    assert_eq!(checked(vec![right.proof.clone(); 2]), Ok(()));
    let rejected = Error::Rejected { claim: 2, why: Rejection::NotBad };
    assert_eq!(checked(vec![right.proof.clone(), wrong.proof]), Err(rejected));
}

#[test]
fn exponential_work_ends_at_the_time_limit() {
    for name in ["paths", "spins", "splits"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/hostile/{name}.cert"));
        let budget = Budget::new(Some(Duration::from_millis(50)), None);
        assert_eq!(
            certificate(&Certificate::parse(&std::fs::read_to_string(&path).unwrap()).unwrap(), 2, &budget),
            Err(Limit::Time.into()),
            "{name}"
        );
    }
}

#[test]
fn the_example_in_the_manual_is_accepted() {
    let example = include_str!("../../../docs/certificate.md").split("## An example").nth(1).unwrap();
    let example = Certificate::parse(example.split("```").nth(1).unwrap()).unwrap();
    assert_eq!(certificate(&example, 1, &Budget::unlimited()), Ok(()));
}
