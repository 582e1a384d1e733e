//! The rules of `docs/certificate-erasure.md`.

use super::*;
use crate::decide::erasure;
use crate::program::erasure::{Collapse, Stage};
use crate::program::{FairSet, Mark, Member, Promise};
use crate::search::Fate;
use crate::testing::erasure::{erasable, erasing};
use crate::testing::seeds;

#[test]
fn each_rule_of_erasure() {
    Cases::judge(&[tests, conditions, addresses, spinning, liveness, random]);
}

/// Adds 1 to location 0, and leaves what that held in register 0.
const COUNT: &str = "(update 0 0 1 (add (r 0) 1))";
const TESTED: Result<(), Error> = Err(Error::Rejected { claim: 0, why: Rejection::Tested(Loc(0)) });

fn zeroed(loc: Loc) -> [Stage; 1] {
    [Stage { how: Collapse::ToZero, locs: vec![loc] }]
}

/// A basis for the sketch with location 0 erased, if that is safe.
fn without_first(sketch: Sketch, claim: &str, clauses: &str) -> Option<Certificate> {
    let Certificate { program, proof, .. } = sketch.witness(claim, clauses, "").parsed();
    erasing(&program, proof.claim.model, &proof.claim.property, &zeroed(Loc(0)))
}

impl Cases {
    #[track_caller]
    fn erase(&mut self, code: &str, clauses: &str, expected: Result<(), Error>) {
        let certificate = without_first(Sketch::of(&[&format!("{code} (stop ended)")]), "sra", clauses).unwrap();
        assert_eq!(self.add(certificate), expected, "{code}");
    }
}

fn tests(cases: &mut Cases) {
    for (after, expected) in [
        ("(branch 1 0)", Ok(())),
        ("(assign 1 (mul (r 0) 2)) (store 0 (r 1)) (load 0 1) (branch (r 0) 0)", Ok(())),
        ("(branch (r 0) 2)", TESTED),
        ("(assign 1 (r 0)) (assign 0 0) (branch (r 1) 4)", TESTED),
        ("(load 1 (r 0))", TESTED),
        ("(store 1 (r 0))", TESTED),
        ("(update 1 1 1 (r 0))", TESTED),
        ("(update 1 1 (r 0) 1)", TESTED),
        ("(update 1 0 (eq (r 1) 1) 2)", TESTED),
        ("(load 1 0) (choose 4 3) (assign 1 0) (branch (r 1) 5)", TESTED),
    ] {
        cases.erase(&format!("{COUNT} {after}"), "", expected);
    }
}

fn conditions(cases: &mut Cases) {
    cases.erase(COUNT, "(eq (written 0) 0) (latest 1) (reg 0 1)", Ok(()));
    cases.erase(COUNT, "(latest 0)", TESTED);
    cases.erase(&COUNT.repeat(2), "(reg 0 0)", TESTED);
    let threads: &[&str] = &[&format!("{COUNT} (stop ended)")];
    let constrained = Sketch { constraint: "(lt (latest 0) 1)", ..Sketch::of(threads) };
    assert_eq!(cases.add(without_first(constrained, "sc", "").unwrap()), TESTED);
}

/// Register 1 is an index, of which a check may allow only 0. Each thread fails it at place 6.
fn addresses(cases: &mut Cases) {
    let check = |size| format!("(branch (if (lt (r 1) 0) 1 (le {size} (r 1))) 6)");
    let (skip, test) = ("(assign 0 0)", "(load 0 (add (r 1) 1)) (branch (r 0) 6)");
    for (first, second, third, rest, expected) in [
        (skip, check(1), skip, test, Ok(())),
        (skip, check(1), "(choose 4 3)", test, Ok(())),
        (skip, check(1), skip, "(load 0 (add (r 1) 1)) (branch (r 0) 3)", Ok(())),
        (skip, check(1), &check(2), "(store (r 1) (r 0)) (branch 1 0)", Ok(())),
        (skip, check(2), skip, "(store (r 1) 1) (branch 1 0)", TESTED),
        (skip, skip.to_owned(), skip, test, TESTED),
        (skip, check(1), "(assign 1 -1)", test, TESTED),
        ("(choose 2 3)", check(1), skip, test, TESTED),
        (skip, check(1).replace(" 6)", " 4)"), skip, test, TESTED),
        (skip, check(1), skip, "(load 1 (add (r 1) 1)) (branch (r 1) 4)", TESTED),
    ] {
        cases.erase(&format!("{COUNT} {first} {second} {third} {rest}"), "", expected);
    }
}

/// A loop of updates is no hang if they are known to change the value. Coq must agree on which are.
fn spinning(cases: &mut Cases) {
    let wide = "(if (lt (r 0) 0) (add (r 0) 1) (xor (add (xor (r 0) -9223372036854775808) 1) -9223372036854775808))";
    let sketch = |guard: &str, value: &str| {
        let code = format!("(update 0 0 {guard} {value}) (branch 1 0)");
        without_first(Sketch::of(&[&code]), "sra hangs", "")
    };
    let counters = ["(sub (r 0) 3)", "(rem (add (r 0) 1) 10)", "(add (xor (and (add (r 0) 1) 255) 128) -128)", wide];
    let safe = counters.map(|value| sketch("1", value).expect(value));
    safe.iter().for_each(|certificate| assert_eq!(cases.add(certificate.clone()), Ok(())));
    for (guard, value) in [
        ("0", "(add (r 0) 1)"),
        ("1", "(add (r 0) 0)"),
        ("1", "(add (r 1) 1)"),
        ("1", "(rem (add (r 0) 10) 10)"),
        ("1", "(and (add (r 0) 256) 255)"),
        ("1", "(and (add (r 0) 1) 254)"),
        ("1", "(xor (add (r 0) 3) 3)"),
        ("1", "(if (r 0) (add (r 0) 1) (r 0))"),
    ] {
        assert_eq!(sketch(guard, value), None, "{value}");
        let code = format!("(update 0 0 {guard} {value}) (branch 1 0)");
        let program = Sketch::of(&[&code]).witness("sra", "", "").parsed().program;
        assert!(cases.add(Certificate { program, ..safe[0].clone() }).is_err());
    }
}

fn liveness(cases: &mut Cases) {
    let code = format!("{COUNT} (store 1 1) (branch 1 0)");
    let sketch = Sketch::of(&[&code]).witness("sc", "(latest 1) (latest 0)", "").parsed();
    let [kept, erased] = [0, 1].map(|clause| sketch.proof.claim.property.clauses[clause].clone());
    let claim = |outcome| Liveness {
        promises: vec![Promise { trigger: None, outcome }],
        fair_sets: vec![FairSet { strong: false, members: vec![Member::Any(Tid(0))] }],
    };
    let (live, budget) = (claim(kept.clone()), &Budget::unlimited());
    let fate = erasure::liveness(&sketch.program, Model::Sc, &[&live], &Default::default(), budget);
    let Ok(Fate::Hold(mut ranked)) = fate else { panic!("the promise is kept") };
    let holds = Certificate { proof: Proof::holds(Model::Sc, live, ranked.remove(0).into()), ..sketch };
    assert_eq!(cases.add(holds.clone()), Ok(()));

    let mut forged = holds.clone();
    forged.proof.claim.liveness = claim(kept.and(erased.equals(0)));
    assert_eq!(cases.add(forged), TESTED);
    let mut stretched = holds;
    stretched.program.threads[0].code[2].mark = Mark::Inner;
    assert_eq!(cases.add(stretched), Err(Error::Rejected { claim: 0, why: Rejection::ErasedStretch }));
}

/// Any one location of a random program, tested or not.
fn random(cases: &mut Cases) {
    let certificates = seeds(24).filter_map(|seed| {
        let model = [Model::Sc, Model::Sra][seed as usize % 2];
        let (program, property) = erasable(seed, model);
        erasing(&program, model, &property, &zeroed(Loc::new(seed as usize / 2 % program.locations)))
    });
    let accepted = Vec::from_iter(certificates.map(|certificate| cases.add(certificate).is_ok()));
    assert!(accepted.contains(&true) && accepted.contains(&false));
}
