//! What programs mean: each is compiled, and then explored in full on the machine.

use std::collections::HashSet;

use super::compile;
use crate::front::CauseKind::{self, *};
use crate::machine::{Machine, Move};
use crate::program::{Mark, Model};

/// The kinds of the clauses and goals that hold in some state that is reachable under SC.
fn found(text: &str) -> HashSet<CauseKind> {
    let compiled = compile(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let program = &compiled.program;
    let (mut seen, mut kinds) = (HashSet::new(), HashSet::new());
    let mut open = vec![Machine::new(program, Model::Sc, 0).unwrap()];
    while let Some(machine) = open.pop() {
        let run = machine.run();
        if !seen.insert((run.states.clone(), program.locs().map(|loc| run.latest(loc)).collect::<Vec<_>>())) {
            continue;
        }
        let clauses = compiled.clauses.iter().chain(&compiled.goals);
        kinds
            .extend(clauses.filter(|clause| run.holds(program, &clause.expr).unwrap()).map(|clause| clause.cause.kind));
        for thread in program.tids() {
            let state = &run.states[thread.index()];
            let last = state.location(program, thread).unwrap().map_or(0, |loc| run.last_stamp(loc));
            for choice in last..last + 3 {
                let mut next = machine.clone();
                open.extend(next.step(Move { thread, choice }).is_ok().then_some(next));
            }
        }
    }
    kinds
}

const PRELUDE: &str = "shared x = 0, y = 0, a[3] = {5, 6, 7}, u, v[2];
    proc next() { return FADD(y, 1); }
    proc pair(p, q) { return 10 * p + q; }
    proc count() { n := n + 1; return n; }
    proc bump(p) { p := p + 1; return p; }
    proc nothing() { }
    proc stay() { here: x := x + 1; }";

/// `body` ends, fails no check, and leaves `condition` true.
fn ends_with(body: &str, condition: &str) {
    let text = format!("{PRELUDE} thread T {{ {body} }} reachable T@end; never final !({condition});");
    assert_eq!(found(&text), [Goal].into(), "{body}");
}

fn shows(body: &str, property: &str, kinds: &[CauseKind]) {
    let text = format!("{PRELUDE} thread T {{ {body} }} {property}");
    assert_eq!(found(&text), kinds.iter().copied().collect(), "{body} {property}");
}

#[test]
fn operators_bind_and_compute_as_in_rust() {
    for (expr, value) in [
        ("k + 2 * 3 << 1", 26),
        ("k & 3 == 3", 1),
        ("k ^ 1 | 8 & 12", 14),
        ("-k / 2 * 10 + -k % 2", -31),
        ("-k >> 1", -4),
        ("~k - !k - !!k", -9),
        ("(k > 6) + (k >= 8) + (k < 7) + (k <= 7) + (k != 7)", 2),
        ("(k && 5) + (0 || k) + (k && 0 || false)", 2),
        ("0x1f - 0b11 - k - true", 20),
        ("-9223372036854775808 + k < 0", 1),
    ] {
        // As a constant, a register and a location; and in an update and a property.
        for k in ["7", "s", "a[2]"] {
            ends_with(&format!("s := 7; r := {};", expr.replace('k', k)), &format!("T.r == {value}"));
        }
        ends_with(&format!("RMW(a[2], {});", expr.replace('k', "old")), &format!("a[2] == {value}"));
        ends_with("", &format!("({}) == {value}", expr.replace('k', "a[2]")));
    }
}

#[test]
fn evaluation_goes_from_left_to_right_and_stops_early() {
    ends_with("r := pair(next(), next()) + 100 * next();", "T.r == 201");
    ends_with("r := next() > next();", "T.r == 0");
    ends_with("a[next()] := next(); r := CAS(a[next()], next() + 4, next());", "a[0] == 1 && a[2] == 4 && T.r == 7");
    ends_with("r := x && next(); s := !x || next(); if x && next() { skip; }", "y == 0 && T.r == 0 && T.s == 1");
    ends_with("r := r != 0 && 1 / r; s := r == 0 && next() == 0 && next();", "T.r == 0 && T.s == 1");
    shows("r := 3; a[r] := next();", "never y == 1;", &[Index]);
    shows("r := -1; FADD(a[r], next());", "never y == 1;", &[Index]);
}

#[test]
fn updates_use_the_earlier_value_of_their_register() {
    ends_with("r := 9; r := CAS(x, r, 1);", "x == 0 && T.r == 0");
    ends_with("r := 9; r := FADD(a[0], r);", "a[0] == 14 && T.r == 5");
    ends_with("r := 1; r := RMW(a[r], old * 10 + r); old := XCHG(x, r);", "a[1] == 61 && x == 6");
    shows("r := CAS_WEAK(x, 0, 4);", "never final x != 4 * T.r; reachable T@end && !T.r;", &[Goal]);
    shows("r := CAS_WEAK(x, 0, 4); assert !CAS_WEAK(x, 1, 2);", "reachable T.r == 1;", &[Goal]);
}

#[test]
fn procedures_start_afresh_and_copy_their_arguments() {
    ends_with("for k in 0..3 { r := r + count() + nothing(); }", "T.r == 3");
    ends_with("r := 1; s := bump(r) + bump(bump(r)); if !nothing() { t := 1; }", "T.r == 1 && T.s == 5 && T.t");
    shows("stay(); stay();", "reachable T@here && x == 1; never T@here && x == 2;", &[Goal]);
}

#[test]
fn control_flows() {
    ends_with("n := 4; for k in 0..n { n := 0; if k == 1 { continue; } r := r + k; }", "T.r == 5");
    ends_with("loop { r := r + 1; if r < 2 { } else if r < 3 { s := r; } else { break; } }", "T.r == 3 && T.s == 2");
    ends_with("L: r := r + 1; if r < 3 goto L; goto M; if 0 { M: s := 1; return; } s := 2;", "T.r == 3 && T.s == 1");
    ends_with("local b[3]; for k in 0..3 { b[k] := a[k]; } k := 1; r := b[k + 1];", "T.r == 7 && T.b[T.k] == 6");
    shows("either { r := 1; } or { r := 2; } or { assume x; }", "never final !T.r; reachable T.r == 2;", &[Goal]);
    shows("r := u;", "never T@end;", &[]);
}

#[test]
fn checks_fail_with_their_causes() {
    shows("assert x;", "", &[Assertion]);
    shows("r := 1 % x;", "", &[Division]);
    shows("r := 1 / 0;", "", &[Division]);
    shows("r := 1 << x - 1;", "", &[Shift]);
    shows("local b[2]; b[2] := 1;", "", &[Index]);
    shows("RMW(x, 1 / old);", "", &[Division]);
    shows("RMW(x, old && 1 / old);", "", &[]);
}

#[test]
fn properties_see_each_step() {
    shows("r := FADD(a[0], 1);", "never a[0] == 6 && T.r != 5;", &[]);
    shows("r := next() + 1;", "never y == 1 && T.r == 0;", &[Never]);
    shows("r := x || 1; r := 0;", "never T.r == 1;", &[Never]);
    shows("A: x := 1; B: skip; C: D: x := 2;", "never T@A && x || T@B && T@C || T@C != T@D;", &[]);
    shows("A: if 0 { } B: nothing(); C: skip;", "never T@A + T@B + T@C > 1;", &[]);
    shows("A: loop { x := 1; }", "never T@A && x == 1; reachable T@A;", &[Goal]);
    assert_eq!(found("thread P(i in 0..3) { assume i != 1; cs: skip; } exclusive cs;"), [Exclusive].into());
    assert_eq!(found("thread P(i in 0..3) { assume i == 1; cs: skip; } exclusive cs;"), [].into());
}

#[test]
fn properties_without_a_value() {
    shows("", "never u == 0; never x == 0 || u == 0; never v[x] == 0;", &[]);
    shows("v[0] := 0;", "never v[x] == 0;", &[Never]);
    shows("", "never 1 / x == 1;", &[Division]);
    shows("", "never x != 0 && 1 / x == 1; never exists i in 0..3: i < 2 && a[i + 1] == 0;", &[]);
    shows("x := 3;", "never a[x] == 0;", &[Index]);
    shows("", "never forall i in 0..3: a[i] > 5; reachable forall i in 0..3: a[i] > 4;", &[Goal]);
    let text = "shared w = 1; thread P(i in 1..3) { r := i; } never final P(w).r != 1 || P(w + 1).r != 2;";
    assert_eq!(found(text), [].into());
}

#[test]
fn marks_clauses_and_wide_values() {
    let text = "shared x; thread T { idle: await x; x := 1 << 64; } never x == 1 || exists i in 2..4: x == i;";
    let compiled = compile(text).unwrap();
    assert_eq!(compiled.clauses.len(), 3);
    assert_eq!(compiled.program.threads[0].code[1].mark, Mark::Idle);
    for value in ["1 << 63", "BIG", "9223372036854775808"] {
        let program = compile(&format!("const BIG = 4 << 62; thread T {{ r := {value}; }}")).unwrap().program;
        let step = Machine::new(&program, Model::Sc, 0).unwrap().step(Move { thread: Default::default(), choice: 0 });
        assert_eq!(step, Err(crate::machine::StepError::Fault));
    }
}
