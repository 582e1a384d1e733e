//! Erasure against the oracle, and from a source to its verdict.

use super::agreement::checked;
use super::generate::{Generator, Shape};
use super::oracle::Oracle;
use super::seeds;
use crate::certificate::{Certificate, Evidence};
use crate::decide::erasure::{Erased, reachability};
use crate::decide::{Decision, Doubt, Finding, Question, Verdict, decide};
use crate::explain::Explanation;
use crate::front::{Files, Format, Settings};
use crate::limits::Budget;
use crate::program::erasure::{Reach, Runs, Stage, erase};
use crate::program::{Model, Program, Property};
use crate::search::{Options, Unknown};

/// A program and a property under `model`, from which something is erased.
pub fn erasable(seed: u64, model: Model) -> (Program, Property) {
    let shape = if model.interleaves() { Shape::LOOPING.with_stretches() } else { Shape::STRAIGHT };
    let candidate = |attempt: u64| {
        let mut generator = Generator::new(seed << 20 | attempt, shape);
        let program = generator.program();
        let program = if model.has_orders() { generator.ordered(program) } else { program };
        let property = generator.property(&program, model);
        let erased = Erased::new(&program, &Vec::from_iter(&property.clauses), &[], &Budget::unlimited());
        (!erased.unwrap().stages.is_empty()).then_some((program, property))
    };
    (0..).find_map(candidate).unwrap()
}

#[test]
fn erasing_changes_no_verdict() {
    let (mut safe, mut hangs) = (0, 0);
    for seed in seeds(24) {
        for model in [Model::Sc, Model::Sra, Model::Ra, Model::C11] {
            let (program, property) = erasable(seed, model);
            let oracle = match model.interleaves() {
                true => Oracle::by_interleaving(&program),
                false => Oracle::by_graphs(&program, model, 3),
            };
            for property in [Property { hangs: true, ..Property::default() }, property] {
                let options = Options { seed, ..Options::default() };
                let finding = match reachability(&program, model, &property, &options, &Budget::unlimited()) {
                    Err(Doubt::Search(Unknown::Refused | Unknown::Inexact)) => continue,
                    finding => finding.unwrap(),
                };
                safe += usize::from(matches!(&finding, Finding::Unreachable { basis, .. } if !basis.erased.is_empty()));
                hangs += usize::from(matches!(&finding, Finding::Reachable(witness) if !witness.spins.is_empty()));
                let found = checked(&program, model, &property, finding, seed);
                assert_eq!(found, oracle.reaches(&property), "seed {seed}, {model:?}, {property:?}");
            }
        }
    }
    assert!(safe > 30 && hangs > 2, "{safe} are safe with an erasure, and {hangs} hang");
}

/// A certificate whose basis is right for the program after the `stages`, whether or not those are sound.
pub fn erasing(original: &Program, model: Model, property: &Property, stages: &[Stage]) -> Option<Certificate> {
    let budget = &Budget::unlimited();
    let reach = Reach::new(original, budget).unwrap();
    let after = |program, stage: &Stage| erase(&program, &reach, &Runs::new(&stage.locs), stage.how);
    let program = stages.iter().fold(original.clone(), after);
    let mut certificate = super::certify(&program, model, property, budget)?;
    let Evidence::Basis(basis) = &mut certificate.proof.evidence else { return None };
    basis.erased = stages.to_vec();
    Some(Certificate { program: original.clone(), ..certificate })
}

pub fn decided(text: &str, question: Question) -> Decision {
    let files = Files::in_memory(("a.sra", text), &[]);
    decide(Format::Sra, &files, &Settings::default(), question, &Options::default(), &Budget::unlimited()).unwrap()
}

/// `None` unless it is certified safe.
fn erased_names(Decision { compiled, verdict, certificate, .. }: &Decision) -> Option<String> {
    let erased = certificate.as_ref().expect("each answer has one").proof.erased().iter().flat_map(|stage| &stage.locs);
    let names = Vec::from_iter(erased.map(|loc| &*compiled.names.locations[loc.index()].name));
    matches!(verdict, Verdict::Safe).then(|| names.join(" "))
}

#[test]
fn just_the_computed_and_untested_values_are_erased() {
    let head = "shared n = 0, m = 0, flag = 0, a[2] = 0, b[2] = 0; proc spin(&p) { while flag { FADD(p, 1); } }";
    for (body, erased) in [
        ("loop { n := n * 2 + 1; m := n; flag := 1; }", "n m"),
        ("n := 1; m := flag; assert n;", "m"),
        ("loop { n := 1 - n; FADD(m, 0); a[0] := !flag; }", ""),
        ("loop { r := r + 1; n := 1 - r; m := m ^ 1; }", "n m"),
        ("loop { i := flag; a[i] := a[i] + b[i]; b[i] := 1 - b[i]; assert b[1 - i] < 2; }", "a[0] a[1]"),
        ("flag := 1; spin(&a[flag]);", "a[0] a[1]"),
        ("n := flag; m := n; a[0] := m; assert !a[flag];", ""),
    ] {
        let decision = decided(&format!("{head} thread T {{ {body} }}"), Question::default());
        assert_eq!(erased_names(&decision).as_deref(), Some(erased), "{body}");
    }
}

#[test]
fn a_spin_that_counts_hangs_just_if_it_changes_nothing() {
    for (round, erased) in [
        ("FADD(n, 1);", Some("n sum")),
        ("n := n + 1;", Some("n sum")),
        ("RMW(n, 1 - old);", Some("sum")),
        ("FADD(n, flag);", None),
        ("RMW(n, old | 1);", None),
        ("tries := tries + 1;", None),
    ] {
        let text = format!("shared flag = 0, n = 0, sum = 0; thread T {{ FADD(sum, 2); while !flag {{ {round} }} }}");
        let decision = decided(&text, Question { hangs: true, ..Question::default() });
        assert_eq!(erased_names(&decision).as_deref(), erased, "{round}");
    }
}

#[test]
fn a_witness_must_fit_in_64_bits() {
    let text = "shared n = 1; thread T { for k in 0..70 { n := n * 2; } assert false; }";
    let verdict = decided(text, Question::default()).verdict;
    assert!(matches!(verdict, Verdict::Unknown(Doubt::Search(Unknown::Fault(..)))), "{verdict:?}");
}

#[test]
fn an_explanation_gives_no_erased_value() {
    let text = "shared n, x = 0; thread A { x := 1; n := x + 4; } thread B { FADD(n, 1); assert x; }";
    let certificate = decided(text, Question::default()).certificate.unwrap();
    let text = Explanation::new(&certificate, true, 1, &Budget::unlimited()).unwrap().text("a.cert").to_string();
    assert!(text.contains("Nothing tests n,") && text.contains("n = any value"), "{text}");
    assert!(!text.contains("n = 0") && !text.contains("n: unwritten"), "{text}");
}
