//! Steps, and the ways in which a last state is bad.

use super::*;
use crate::machine::StepError::*;

#[test]
fn each_rule_for_witnesses() {
    Cases::judge(&[starts, threads, choices, reads, writes, updates, stretches, faults, races, hangs]);
}

fn step(step: usize, why: StepError) -> Rejection {
    Rejection::Step { step, why }
}

fn starts(cases: &mut Cases) {
    let run = Sketch { starts: &["0 0", "1 0"], ..Sketch::of(&["(stop ended)"]) }.witness("sra", "(latest 0)", "");
    cases.accept(&run.set("start", "1"));
    cases.reject(&run, Rejection::NotBad);
    cases.reject(&run.set("start", "2"), step(0, NoStart));
}

fn threads(cases: &mut Cases) {
    let run = Sketch::of(&["(store 0 1) (stop ended)"]).witness("sra", "(pc 0)", "(0 1)");
    cases.accept(&run);
    cases.reject(&run.set("steps", "(1 1)"), step(0, NoThread));
    cases.reject(&run.set("steps", "(0 1) (0 0)"), step(1, Stopped));
    cases.reject(&run.set("store", "2 1"), step(0, Stopped));
    cases.reject(&run.set("store", "-1 1"), step(0, Stopped));
}

fn choices(cases: &mut Cases) {
    let run = Sketch::of(&["(assign 0 1) (choose 0 2) (stop ended)"]).witness("sra", "(pc 0)", "(0 0) (0 1)");
    cases.accept(&run);
    cases.reject(&run.set("steps", "(0 0) (0 0)"), Rejection::NotBad);
    cases.reject(&run.set("steps", "(0 0) (0 2)"), step(1, NoChoice));
    cases.reject(&run.set("steps", "(0 1) (0 1)"), step(0, NoChoice));
}

fn reads(cases: &mut Cases) {
    let passing = Sketch::of(&["(store 0 1) (store 1 1) (stop ended)", "(load 0 1) (load 1 0) (stop ended)"]);
    let reading = |flag, data| passing.witness("sra", "(pc 1)", &format!("(0 1) (0 1) (1 {flag}) (1 {data})"));
    cases.accept(&reading(1, 1));
    cases.accept(&reading(0, 0));
    cases.reject(&reading(1, 0), step(3, Overwritten));
    cases.reject(&reading(1, 0).under("ra"), step(3, Overwritten));
    cases.reject(&reading(2, 1), step(2, NoWrite));
    cases.reject(&reading(0, 0).set("memory", "0 none"), step(2, NoWrite));
    cases.accept(&reading(1, 1).under("sc"));
    cases.reject(&reading(0, 1).under("sc"), step(2, ReadNotLast));
}

fn writes(cases: &mut Cases) {
    let writers = Sketch::of(&["(store 0 1) (store 0 2) (stop ended)"; 2]);
    let run = |model, steps| writers.witness(model, "(eq (latest 0) 1)", steps);
    cases.accept(&run("sra", "(0 5) (1 7)"));
    cases.reject(&run("ra", "(0 5) (1 5)"), step(1, StampTaken));
    cases.accept(&run("ra", "(0 5) (1 3) (1 4)"));
    cases.reject(&run("ra", "(0 5) (1 3) (1 6)"), Rejection::NotBad);
    cases.reject(&run("sra", "(0 5) (1 3)"), step(1, WriteNotLast));
    cases.reject(&run("sc", "(0 5) (1 3)"), step(1, WriteNotLast));
    cases.reject(&run("ra", "(0 5) (0 4)"), step(1, Overwritten));
    cases.accept(&run("ra", "(0 1)").set("memory", "none 0"));
    cases.reject(&run("ra", "(0 0)").set("memory", "none 0"), step(0, Overwritten));
}

fn updates(cases: &mut Cases) {
    let sketch = Sketch::of(&["(store 0 1) (stop ended)", "(update 0 0 1 2) (stop ended)"]);
    let run = |model, steps| sketch.witness(model, "(pc 1)", steps);
    cases.accept(&run("sra", "(0 5) (1 5)"));
    cases.accept(&run("ra", "(0 5) (1 0)"));
    cases.reject(&run("sra", "(0 5) (1 0)"), step(1, WriteNotLast));
    cases.reject(&run("ra", "(0 1) (1 0)"), step(1, StampTaken));
    cases.reject(&run("ra", "(1 0) (0 1)"), step(1, StampTaken));
    // With its guard false it is a plain read, which may be stale.
    cases.accept(&run("sra", "(0 1) (1 0)").set("update", "0 0 (r 0) 2"));
}

fn stretches(cases: &mut Cases) {
    let sketch = Sketch::of(&["(store 0 1) (inner (store 0 2)) (stop ended)", "(store 1 1) (stop ended)"]);
    let run = |model, steps| sketch.witness(model, "(latest 0)", steps);
    cases.accept(&run("sc", "(0 1) (0 2) (1 1)"));
    cases.reject(&run("sc", "(0 1) (1 1) (0 2)"), step(1, Interrupts));
    cases.reject(&run("sc", "(0 1)"), Rejection::MidStride);
    cases.accept(&run("sra", "(0 1) (1 1)"));

    let constrained = |model, steps| run(model, steps).set("constraint", "(eq (latest 0) 0)");
    cases.accept(&constrained("sc", "(1 1) (0 1) (0 2)"));
    cases.reject(&constrained("sc", "(0 1) (0 2) (1 1)"), step(2, Constrained));
    cases.accept(&constrained("sra", "(0 1) (0 2) (1 1)"));
}

fn faults(cases: &mut Cases) {
    let computing = |value: &str, clause: &str| {
        Sketch::of(&[&format!("(assign 0 {value}) (stop ended)")]).witness("sra", clause, "(0 0)")
    };
    let (least, next) = (i64::MIN, i64::MIN + 1);
    for (value, result) in [
        (format!("(sub {next} 1)"), least),
        (format!("(rem {least} -1)"), 0),
        ("(shl -1 63)".to_owned(), least),
        ("(shr -5 4611686018427387904)".to_owned(), -1),
        ("(add (div -7 2) (mul 10 (rem -7 2)))".to_owned(), -13),
        ("(if 0 (div 1 0) (add (lookup 0 1) (add (lookup 0 -1) (lookup 0 2))))".to_owned(), 3),
    ] {
        cases.accept(&computing(&value, &format!("(eq (reg 0 0) {result})")));
    }
    let overflows = [format!("(sub {least} 1)"), format!("(div {least} -1)")];
    let others = ["(div 1 0)", "(rem 1 0)", "(shl 1 63)", "(shl 0 64)", "(shl 0 -1)", "(shr 0 -1)"];
    for value in overflows.iter().map(String::as_str).chain(others) {
        cases.reject(&computing(value, "1"), step(0, Fault));
    }
    cases.reject(&computing("0", "(or 1 (div 1 (reg 0 0)))"), Rejection::NotBad);
    cases.accept(&computing("0", "(div 1 (reg 0 0)) 1"));

    let run = |padding| Sketch::of(&[&long_stretch(padding)]).witness("sc", "(pc 0)", &"(0 0)".repeat(9_999 + padding));
    cases.accept(&run(1));
    cases.reject(&run(2), step(9_999, Fault));
}

fn races(cases: &mut Cases) {
    let racing = |flag: &str, loc: u32, access: &str, steps: &str| {
        let threads = [format!("(store {loc} 1) (stop ended)"), format!("{access} {access} (stop ended)")];
        Sketch::of(&[&threads[0], &threads[1]]).witness(&format!("sra {flag}"), "", steps)
    };
    cases.accept(&racing("races", 0, "(store 0 2)", "(0 1)"));
    cases.reject(&racing("", 0, "(store 0 2)", "(0 1)"), Rejection::NotBad);
    cases.reject(&racing("races", 0, "(store 0 2)", ""), Rejection::NotBad);
    cases.reject(&racing("races", 0, "(store 0 2)", "(0 1) (1 2)"), Rejection::NotBad);
    cases.reject(&racing("races", 0, "(update 0 0 1 2)", "(0 1)"), Rejection::NotBad);
    cases.reject(&racing("races", 1, "(load 0 1)", "(0 1)"), Rejection::NotBad);
    cases.accept(&racing("data-races", 1, "(load 0 1)", "(0 1)"));
    cases.reject(&racing("data-races", 1, "(load 0 1)", "(0 1) (1 1)"), Rejection::NotBad);
    cases.reject(&racing("data-races", 0, "(store 0 2)", "(0 1)"), Rejection::NotBad);
}

fn hangs(cases: &mut Cases) {
    let sketch = Sketch::of(&["(load 0 0) (branch (eq (r 0) 1) 0) (stop ended)", "(store 0 1) (stop ended)"]);
    let run = sketch.witness("sra hangs", "", "(1 1)").set("spins", "(0 (0) (1 (0 1)))");
    cases.accept(&run);
    cases.accept(&run.with("(load 0 0)", "(update 0 0 1 (r 0))"));
    cases.accept(&run.set("spins", "(0 (0) (1 (0 1))) (0)"));
    cases.accept(&run.set("load", "0 1").set("memory", "0 none").set("spins", "(0 (0))"));
    for no_hang in [
        run.with(" hangs", ""),
        run.set("steps", ""),
        run.set("spins", ""),
        run.set("spins", "(0 (0))"),
        run.set("spins", "(0 (1 (0 1)))"),
        run.set("spins", "(0) (0 (0) (1 (0 1)))"),
        run.set("spins", "(0 (0) (1 (0 1)) (2))"),
        run.set("stop", "assumed"),
        run.with("(load 0 0)", "(update 0 0 1 2)"),
        run.with("(load 0 0)", "(progress (load 0 0))"),
        run.with("(load 0 0)", "(idle (load 0 0))"),
        run.with("(eq (r 0) 1)", "(div (r 0) 0)"),
    ] {
        cases.reject(&no_hang, Rejection::NotBad);
    }
}
