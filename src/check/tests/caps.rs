//! The rules for caps in `docs/certificate-erasure.md`. Each basis is right for its capped program.

use super::*;
use crate::program::erasure::Collapse::{self, Ceiling, Floor};
use crate::program::erasure::Stage;
use crate::testing::caps::{any_cap, counting};
use crate::testing::erasure::erasing;
use crate::testing::seeds;

#[test]
fn each_rule_of_caps() {
    Cases::judge(&[steps, comparisons, other_uses, writes, conditions, spinning, two_caps, false_claims, random]);
}

/// Each moves location 0 by 1, and leaves what that held in register 0.
const UP: &str = "(update 0 0 1 (add (r 0) 1))";
const DOWN: &str = "(update 0 0 1 (sub (r 0) 1))";
const TOLD: Result<(), Error> = Err(Error::Rejected { claim: 0, why: Rejection::Cap(Loc(0)) });

fn cap(how: Collapse, locs: &[u32]) -> Stage {
    Stage { how, locs: locs.iter().copied().map(Loc).collect() }
}

/// A basis for the sketch after the `stages`, if that is safe.
fn after(stages: &[Stage], sketch: Sketch, claim: &str, clauses: &str) -> Option<Certificate> {
    let Certificate { program, proof, .. } = sketch.witness(claim, clauses, "").parsed();
    erasing(&program, proof.claim.model, &proof.claim.property, stages)
}

impl Cases {
    #[track_caller]
    fn caps(&mut self, stages: &[Stage], code: &str, clauses: &str, expected: Result<(), Error>) {
        let certificate = after(stages, Sketch::of(&[&format!("{code} (stop ended)")]), "sra", clauses).expect(code);
        assert_eq!(self.add(certificate), expected, "{stages:?}: {code} {clauses}");
    }

    #[track_caller]
    fn cap(&mut self, how: Collapse, code: &str, clauses: &str, expected: Result<(), Error>) {
        self.caps(&[cap(how, &[0])], code, clauses, expected);
    }
}

fn steps(cases: &mut Cases) {
    for (how, value, expected) in [
        (Ceiling(2), "(add (r 0) 1)", Ok(())),
        (Ceiling(-2), "(sub (add 3 (r 0)) -1)", Ok(())),
        (Floor(-2), "(add (add (r 0) 0) -5)", Ok(())),
        (Floor(-2), "(if (lt (r 0) -1) (sub (r 0) 1) 7)", Ok(())),
        (Ceiling(2), "(add (r 0) -1)", TOLD),
        (Ceiling(2), "(sub (r 0) 1)", TOLD),
        (Floor(-2), "(add 1 (r 0))", TOLD),
        (Floor(-2), "(sub (r 0) -1)", TOLD),
        (Floor(-2), "(sub 0 (r 0))", TOLD),
        (Ceiling(2), "(add (r 0) (r 1))", TOLD),
        (Ceiling(2), "(and (add (r 0) 1) 255)", TOLD),
        (Ceiling(2), "(rem (add (r 0) 1) 10)", TOLD),
        (Ceiling(2), "(if (r 1) 0 (mul (r 0) 0))", TOLD),
    ] {
        // Only under a sound cap is a loop sure to have few values.
        let again = if expected.is_ok() { "(branch 1 0)" } else { "" };
        cases.cap(how, &format!("(update 0 0 1 {value}) {again}"), "", expected);
    }
}

fn comparisons(cases: &mut Cases) {
    for test in ["(eq (r 0) 0)", "(ne 0 (r 0))", "(lt (r 0) 0)", "(le 0 (r 0))", "(r 0)", "(if (r 0) 1 0)"] {
        for (how, step, expected) in
            [(Ceiling(1), UP, Ok(())), (Ceiling(0), UP, TOLD), (Floor(-1), DOWN, Ok(())), (Floor(0), DOWN, TOLD)]
        {
            cases.cap(how, &format!("{step} (branch {test} 0)"), "", expected);
        }
    }
    cases.cap(Ceiling(1), "(update 0 0 (eq (r 0) 0) 5)", "", Ok(()));
    cases.cap(Ceiling(1), "(update 0 0 (eq (r 0) 1) 5)", "", TOLD);
    cases.cap(Ceiling(0), "(update 0 0 (r 0) 5)", "", TOLD);
}

fn other_uses(cases: &mut Cases) {
    for (rest, expected) in [
        ("(assign 1 (eq (r 0) 1)) (store (r 1) (mul (r 1) 0))", TOLD),
        ("(assign 1 (eq (r 0) 1)) (store 1 (mul (r 1) 3))", Ok(())),
        ("(assign 1 (r 0)) (load 0 1) (store 1 (mul (r 0) 2))", Ok(())),
        ("(assign 1 (r 0)) (assign 0 0) (branch (eq (r 1) 2) 4)", TOLD),
        ("(load 1 0) (choose 4 3) (assign 1 0) (branch (eq (r 1) 2) 5)", TOLD),
        ("(assign 0 0) (branch (eq (r 1) 2) 5) (load 1 0) (branch 1 2)", TOLD),
        ("(assign 1 (mul (r 0) 2))", TOLD),
        ("(branch (eq (r 0) (r 1)) 2)", TOLD),
        ("(branch (lookup 0 (r 0)) 2)", TOLD),
        ("(load 1 (r 0))", TOLD),
        ("(update 0 (r 0) 0 0)", TOLD),
        ("(load 0 (r 1)) (branch (eq (r 0) 1) 3)", Ok(())),
        ("(load 0 (r 1)) (branch (eq (r 0) 2) 3)", TOLD),
    ] {
        cases.cap(Ceiling(2), &format!("{UP} {rest}"), "", expected);
    }
}

fn writes(cases: &mut Cases) {
    for write in ["(store 1 (r 0))", "(update 1 1 1 (add (r 0) 1))", "(store (r 1) 9)"] {
        cases.cap(Ceiling(2), &format!("{UP} {write}"), "", TOLD);
        cases.caps(&[cap(Ceiling(2), &[0, 1])], &format!("{UP} {write}"), "", Ok(()));
    }
    cases.cap(Ceiling(2), "(load 1 1) (store 0 (sub 9 (r 1))) (store 0 7)", "", Ok(()));
    cases.caps(&[cap(Ceiling(2), &[0, 1])], &format!("{UP} (store (r 0) 1)"), "", TOLD);
}

fn conditions(cases: &mut Cases) {
    for (clause, expected) in [
        ("(lt (latest 0) 0) (eq (reg 0 0) 1) (eq (written 0) 0) (mul (reg 0 1) (latest 1))", Ok(())),
        ("(eq (latest 0) 2)", TOLD),
        ("(eq (reg 0 0) 2)", TOLD),
        ("(lt (latest 0) (latest 1))", TOLD),
    ] {
        cases.cap(Ceiling(2), UP, clause, expected);
    }
    cases.cap(Ceiling(0), UP, "(latest 0)", TOLD);
    let threads: &[&str] = &[&format!("{UP} (branch 1 0)")];
    for (constraint, expected) in [("(lt (latest 0) 1)", Ok(())), ("(lt (latest 0) 2)", TOLD)] {
        let sketch = Sketch { constraint, ..Sketch::of(threads) };
        assert_eq!(cases.add(after(&[cap(Ceiling(2), &[0])], sketch, "sc", "").unwrap()), expected);
    }
}

/// An update at the bound is quiet, and is no hang only if it is known to change the value.
fn spinning(cases: &mut Cases) {
    let sketch = |update: &str| {
        after(&[cap(Ceiling(0), &[0])], Sketch::of(&[&format!("{update} (branch 1 0)")]), "sra hangs", "")
    };
    let safe = sketch(UP).unwrap();
    assert_eq!(cases.add(safe.clone()), Ok(()));
    for update in ["(update 0 0 1 (add (r 0) 0))", "(update 0 0 1 (if (r 1) (add (r 0) 1) (r 0)))"] {
        assert_eq!(sketch(update), None, "{update}");
        let program = Sketch::of(&[&format!("{update} (branch 1 0)")]).witness("sra", "", "").parsed().program;
        assert!(cases.add(Certificate { program, ..safe.clone() }).is_err());
    }
}

/// Each stage is checked, and against the program that the last one left.
fn two_caps(cases: &mut Cases) {
    let code = format!("{UP} (update 1 1 1 (sub (r 1) 1)) (branch (eq (r 1) -1) 0)");
    let second = Err(Error::Rejected { claim: 0, why: Rejection::Cap(Loc(1)) });
    for (ceiling, floor, expected) in [(1, -2, Ok(())), (0, -2, TOLD), (1, -1, second)] {
        let stages = [cap(Ceiling(ceiling), &[0]), cap(Floor(floor), &[1])];
        cases.caps(&stages, &code, "(lt (latest 0) 0)", expected);
    }
    let stages = [cap(Collapse::ToZero, &[1]), cap(Ceiling(2), &[0])];
    cases.caps(&stages, &format!("{UP} (store 1 (mul (r 0) 2)) (branch 1 0)"), "", Ok(()));
}

/// These programs do reach their clauses, and their capped programs do not.
fn false_claims(cases: &mut Cases) {
    cases.cap(Ceiling(2), &format!("{UP} (branch 1 0)"), "(eq (latest 0) 3)", TOLD);
    let there_and_back = format!("{UP} {UP} {UP} {DOWN} {DOWN} (store 1 1)");
    cases.cap(Ceiling(2), &there_and_back, "(if (latest 1) (eq (latest 0) 1) 0)", TOLD);
}

fn random(cases: &mut Cases) {
    let certificates = seeds(60).filter_map(|seed| {
        let (rng, model) =
            (&mut fastrand::Rng::with_seed(seed), [Model::Sc, Model::Sra, Model::C11][seed as usize % 3]);
        let (program, property) = counting(rng, model);
        erasing(&program, model, &property, &[any_cap(rng)])
    });
    let accepted = Vec::from_iter(certificates.map(|certificate| cases.add(certificate).is_ok()));
    assert!(accepted.contains(&true) && accepted.contains(&false));
}
