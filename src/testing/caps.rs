//! Caps against the oracle, and from a source to its verdict.

use fastrand::Rng;

use super::erasure::{decided, erasing};
use super::oracle::Oracle;
use super::seeds;
use super::sketch::Sketch;
use crate::certificate::Certificate;
use crate::check;
use crate::decide::erasure::Erased;
use crate::decide::{Decision, Doubt, Question, Verdict};
use crate::explain::Explanation;
use crate::front::{self, Files, Format, Settings};
use crate::limits::Budget;
use crate::program::erasure::{Collapse, Stage};
use crate::program::{Loc, Model, Program, Property};
use crate::search::forward::{self, Effort, Outcome};
use crate::search::{Counter, Unknown};

/// Two threads that mostly move location 0 one way and compare it, and now and then misuse it. None counts in a loop.
pub fn counting(rng: &mut Rng, model: Model) -> (Program, Property) {
    let way = if rng.bool() { 1 } else { -1 };
    let test = |rng: &mut Rng, what: &str| {
        let (op, constant) = (["eq", "ne", "lt", "le"][rng.usize(..4)], way * rng.i64(-1..3));
        if rng.bool() { format!("({op} {what} {constant})") } else { format!("({op} {constant} {what})") }
    };
    let piece = |rng: &mut Rng, next: usize| match rng.u32(..24) {
        0..10 => format!("(update 0 0 1 (add (r 0) {})) (assign 1 (r 0))", way * rng.i64(1..4)),
        10..12 => format!("(load 0 0) (store 0 (sub (r 0) {}))", -way),
        12..14 => format!("(store 0 {}) (load 0 0)", way * rng.i64(-1..6)),
        14..17 => format!("(branch {} {next}) (store 1 1)", test(rng, "(r 0)")),
        17..19 => format!("(load 0 0) (branch {} {})", test(rng, "(r 0)"), next - 2),
        19..21 => format!("(update 0 0 {} 0) (load 1 1)", test(rng, "(r 0)")),
        21 => "(load 0 0) (store 1 (r 0))".to_owned(),
        22 => format!("(load 1 1) (update 0 0 1 (sub (r 0) {way}))"),
        _ => "(load 0 0) (store 1 (and (r 0) 1))".to_owned(),
    };
    let thread = |rng: &mut Rng| [2, 4, 6].map(|next| piece(rng, next)).join(" ") + " (stop ended)";
    let threads = [thread(rng), thread(rng)];
    let watched = ["(latest 0)", "(latest 1)", "(reg 0 0)", "(reg 1 1)"];
    let [first, second] = [(); 2].map(|()| rng.choice(watched).map(|what| test(rng, what)).unwrap());
    let clause = format!("(if (eq (pc 0) 6) (if {first} {second} 0) 0)");
    let claim = format!("{}{}", model.name().to_lowercase(), if rng.u32(..4) == 0 { " hangs" } else { "" });
    let Certificate { program, proof, .. } =
        Sketch::of(&[&threads[0], &threads[1]]).witness(&claim, &clause, "").parsed();
    (program, proof.claim.property)
}

/// For such a program, sound or not.
pub fn any_cap(rng: &mut Rng) -> Stage {
    let how = [Collapse::Floor(rng.i64(-3..2)), Collapse::Ceiling(rng.i64(-1..4))][rng.usize(..2)];
    Stage { how, locs: Loc::range(rng.usize(1..3)).collect() }
}

/// By a judge that knows nothing of caps.
fn reaches(program: &Program, model: Model, property: &Property) -> bool {
    if model.interleaves() {
        return Oracle::by_interleaving(program).reaches(property);
    }
    match forward::search(program, model, property, Effort::Moderate, &Budget::unlimited()).unwrap() {
        Outcome::Reachable(_) => true,
        Outcome::Exhausted => false,
        Outcome::Bounded => panic!("the program is finite"),
    }
}

#[test]
fn a_chosen_cap_changes_no_verdict_and_no_other_proves_too_much() {
    let (mut safe, mut bad, mut refused, budget) = (0, 0, 0, &Budget::unlimited());
    for seed in seeds(160) {
        let (rng, model) =
            (&mut Rng::with_seed(seed), [Model::Sc, Model::Sra, Model::Ra, Model::C11][seed as usize % 4]);
        let (program, property) = counting(rng, model);
        let is_bad = reaches(&program, model, &property);
        let proves = |stages: &[Stage]| {
            erasing(&program, model, &property, stages).map(|proof| check::certificate(&proof, 1, budget).is_ok())
        };
        let conditions = Vec::from_iter(&property.clauses);
        let erased = Erased::new(&program, &conditions, &[], budget).unwrap();
        if let Some(capped) = erased.capped(Counter::Location(Loc(0)), &conditions, &[], budget).unwrap() {
            assert_eq!(proves(&capped.stages), (!is_bad).then_some(true), "seed {seed}");
            *if is_bad { &mut bad } else { &mut safe } += 1;
        }
        if is_bad {
            let verdict = proves(&[any_cap(rng)]);
            assert_ne!(verdict, Some(true), "seed {seed}");
            refused += usize::from(verdict.is_some());
        }
    }
    assert!(safe > 10 && bad > 10 && refused > 3, "{safe} are safe with a cap, {bad} are not, and {refused} lie");
}

/// Such as `Floor(-1) x y`.
fn words(stages: &[Stage], name: impl Fn(Loc) -> String) -> String {
    let stage =
        |Stage { how, locs }: &Stage| locs.iter().fold(format!("{how:?}"), |text, &loc| text + " " + &name(loc));
    Vec::from_iter(stages.iter().map(stage)).join(", ")
}

#[test]
fn just_the_one_way_counters_are_capped() {
    let budget = &Budget::unlimited();
    for (body, expected) in [
        ("FADD(n, -1); if n == -1 { n := 0; }", "Floor(-2) n"),
        ("n := n + 2; await n > 4; FADD(m, -1); await m;", "Ceiling(5) n, Floor(-1) m"),
        ("FADD(n, 1); await n; FADD(m, 1); await m;", "Ceiling(1) n m"),
        ("m := FADD(n, 1); await m < 7; await n < 3;", "Ceiling(8) n m"),
        ("flag := FADD(n, 1); flag := FADD(m, 1); await m < 7; await flag;", "Ceiling(8) n m flag"),
        ("a[flag] := FADD(n, 1); await a[0] < 2;", "Ceiling(3) n a[0] a[1]"),
        ("m := 2 * FADD(n, 1); await n;", "ToZero m, Ceiling(1) n"),
        ("FADD(n, 1); FADD(n, -1); await n;", ""),
        ("RMW(n, (old + 1) % 256); await n;", ""),
        ("FADD(n, 1); await n == flag;", ""),
        ("FADD(n, 1); await n < 9223372036854775807;", ""),
    ] {
        let text = format!("shared n = 0, m = 0, flag = 0, a[2] = 0; thread T {{ loop {{ {body} }} }}");
        let files = Files::in_memory(("a.sra", &text), &[]);
        let compiled = front::compile(Format::Sra, files, &Settings::default(), Model::Sra, budget).unwrap();
        let erased = Erased::new(&compiled.program, &[], &[], budget).unwrap();
        let stages = erased.capped(Counter::Location(Loc(0)), &[], &[], budget).unwrap().map(|capped| capped.stages);
        let name = |loc: Loc| compiled.names.locations[loc.index()].name.clone();
        assert_eq!(words(&stages.unwrap_or_default(), name), expected, "{body}");
    }
}

/// `None` unless it is certified safe.
fn stages_of(Decision { compiled, verdict, certificate, .. }: &Decision) -> Option<String> {
    let name = |loc: Loc| compiled.names.locations[loc.index()].name.clone();
    certificate.as_ref().filter(|_| matches!(verdict, Verdict::Safe)).map(|safe| words(safe.proof.erased(), name))
}

#[test]
fn a_counter_with_a_bound_of_its_own_is_not_capped() {
    let text = "shared n = 0; thread T { for k in 0..9 { FADD(n, 1); } assert n > 1; }";
    assert_eq!(stages_of(&decided(text, Question::default())).as_deref(), Some(""));
}

/// `B` fails just if it reads the last value before the bound, and then the first one past it.
#[test]
fn a_bug_next_to_the_bound_is_found() {
    for (step, is_bad) in [(1, true), (2, false)] {
        let text = format!(
            "shared n = 0; thread A {{ loop {{ FADD(n, {step}); }} }} thread B {{ await n == 5; assert n <= 5; }}"
        );
        let decision = decided(&text, Question::default());
        assert_eq!(matches!(decision.verdict, Verdict::Unsafe(_)), is_bad);
        assert_eq!(stages_of(&decision).as_deref(), (!is_bad).then_some("Ceiling(6) n"));
    }
}

#[test]
fn a_spin_at_the_bound_is_no_hang() {
    let spin = |round| {
        let text = format!("shared n = 0; thread T {{ while n != -1 {{ {round} }} }}");
        decided(&text, Question { hangs: true, ..Question::default() })
    };
    assert_eq!(stages_of(&spin("FADD(n, 1);")).as_deref(), Some("Ceiling(0) n"));
    // This shape is not known to change the value. So the capped program hangs, and that run does not carry over.
    let verdict = spin("RMW(n, 1 + old);").verdict;
    assert!(matches!(verdict, Verdict::Unknown(Doubt::Search(Unknown::Growth(_)))), "{verdict:?}");
}

#[test]
fn an_explanation_says_what_a_bound_stands_for() {
    let text = "shared n = 0, x = 0; thread A { x := 1; loop { FADD(n, -1); } } thread B { await n < -2; assert x; }";
    let certificate = decided(text, Question::default()).certificate.unwrap();
    let text = Explanation::new(&certificate, true, 1, &Budget::unlimited()).unwrap().text("a.cert").to_string();
    assert!(
        text.contains("the values of n that are -3 or less") && text.contains("n: (-3 or less), -2 to 0"),
        "{text}"
    );
    assert!(!text.contains("= -3"), "{text}");
}
