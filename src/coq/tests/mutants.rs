//! Certificates changed at random. The two checkers must agree on each, and accept no false claim.

use std::time::Duration;

use fastrand::Rng;
use sexp::{Atom, Sexp};

use super::modules::{Module, PROOF_ROOT};
use super::*;
use crate::certificate::Evidence;
use crate::testing::generate::{Generator, Shape};
use crate::{certificate, check, testing};

/// Words that can stand in each other's place.
const KIN: &[&[&str]] = &[
    &["sra", "ra", "sc"],
    &["data-races", "races", "hangs"],
    &["inner", "progress", "idle"],
    &["ended", "assumed", "failed"],
    &["add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "eq", "ne", "lt", "le"],
    &["load", "assign", "store"],
    &["at", "latest", "written", "pc"],
    &["stale", "initial"],
];

/// What may be put into a list.
const NEWCOMERS: &[&str] = &[
    "0",
    "1",
    "none",
    "stale",
    "initial",
    "data-races",
    "races",
    "hangs",
    "clear",
    "(0 0)",
    "(1 1)",
    "(cover)",
    "(last 0)",
    "(1 x3 stale)",
    "(at 0 x3)",
    "(latest 1 x2)",
    "(list 1 (0 x1))",
    "(cube (needs))",
    "(cube (at 0 x0) (needs))",
];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn change_atom(rng: &mut Rng, atom: &mut Atom) {
    match atom {
        Atom::I(number) if rng.u8(..8) == 0 => *number = pick(rng, &[-1, 63, 64, 1000, i64::MIN, i64::MAX]),
        Atom::I(number) => *number = pick(rng, &[number.wrapping_add(1), number.wrapping_sub(1), 0, 1, 2]),
        Atom::S(word) => {
            if let Some(kin) = KIN.iter().find(|kin| kin.contains(&word.as_str())) {
                *word = pick(rng, kin).to_owned();
            } else if let Some(Ok(mask)) = word.strip_prefix('x').map(|digits| u128::from_str_radix(digits, 16)) {
                let bit = 1 << rng.u32(..(130 - mask.leading_zeros()).min(128));
                *word = format!("x{:x}", pick(rng, &[mask ^ bit, mask ^ bit, mask ^ bit, 0, u128::MAX]));
            } else {
                *atom = Atom::I(0);
            }
        }
        Atom::F(_) => unreachable!("a certificate has no floats"),
    }
}

/// Walks down at random, so that a small section is changed as often as a large one.
fn change(rng: &mut Rng, node: &mut Sexp) {
    let items = match node {
        Sexp::Atom(atom) => return change_atom(rng, atom),
        Sexp::List(items) => items,
    };
    let (one, other) = (rng.usize(..items.len().max(1)), rng.usize(..=items.len()));
    match rng.u8(..20) {
        choice if choice == 0 || items.is_empty() => items.insert(other, sexp::parse(pick(rng, NEWCOMERS)).unwrap()),
        1 | 2 => _ = items.remove(one),
        3 => items.insert(other, items[one].clone()),
        4 if other < items.len() => items.swap(one, other),
        5 => *node = items[one].clone(),
        6 => *node = Sexp::List(vec![sexp::atom_s(pick(rng, KIN[2])), node.clone()]),
        _ => change(rng, &mut items[one]),
    }
}

/// A readable certificate that differs from `original` by a few changes.
fn mutant(rng: &mut Rng, original: &Certificate) -> Certificate {
    let original = Certificate { source: Default::default(), ..original.clone() };
    let Ok(Sexp::List(sections)) = sexp::parse(&original.to_text()) else { unreachable!() };
    let (claim, program, property, evidence) = (3, 4, 5, 6);
    let mut current = (sections, original.clone());
    let mut changes = pick(rng, &[1, 1, 1, 2, 3]);
    while changes > 0 || current.1 == original {
        let mut sections = current.0.clone();
        let section = pick(rng, &[claim, program, program, program, property, evidence, evidence, evidence, evidence]);
        change(rng, &mut sections[section]);
        match Certificate::parse(&Sexp::List(sections.clone()).to_string()) {
            Ok(changed) if changed != current.1 => (current, changes) = ((sections, changed), changes - 1),
            _ => {}
        }
    }
    current.1
}

/// Whether Coq's checkers accept each certificate. One process computes all of their checks, and proves nothing.
fn coq_accepts(certificates: &[&Certificate]) -> Vec<bool> {
    let (mut text, mut users) = (String::new(), Vec::new());
    for (index, certificate) in certificates.iter().enumerate() {
        let modules = Proof::of(certificate, 1).modules;
        let [statement, theorems] = [0, 1].map(|module| &modules[module].text);
        let checks = (theorems.split("\nTheorem ").next().unwrap())
            .replace("From Certified Require Import Statement", "Import Certified.Statement")
            .replace("Lemma ", "Definition ")
            .replace(" : check_", " := Eval vm_compute in check_");
        let show = |line: &str| match line.split_once(" = true. Proof.") {
            Some((computed, _)) => format!("{computed}. Print {}.\n", computed.split(' ').nth(1).unwrap()),
            None => format!("{line}\n"),
        };
        let checks: String = checks.lines().map(show).collect();
        text +=
            &format!("Module M{index}. Module Certified. Module Statement. {statement} End Statement. End Certified.");
        text += &format!("\n{checks} Check tt. End M{index}.\n");
        users.extend(modules);
    }
    let theory = modules::theory_for(&users);
    let loaded: String = theory.iter().map(|module| format!("Require Sracert.{}.\n", module.name)).collect();
    let batch = Module { root: PROOF_ROOT, name: "Batch".to_owned(), text: (loaded + &text).into() };
    let (scratch, budget, mut verdicts) = (scratch_folder().unwrap(), Budget::unlimited(), Vec::new());
    let theory = cache::provide(&theory, Some(&shared_cache()), &COQ, 2, &budget).unwrap();
    let read = |_: &Module, printed: String| {
        let mut answers: Vec<_> = printed.split(": unit").collect();
        answers.pop();
        assert!(answers.iter().all(|answer| answer.contains(": bool")));
        verdicts = answers.iter().map(|answer| !answer.contains("false")).collect();
        Ok(())
    };
    COQ.build(&[batch], (scratch.path(), theory.base()), 1, &budget, read).unwrap();
    assert_eq!(verdicts.len(), certificates.len());
    verdicts
}

#[derive(Debug, Default)]
struct Counts {
    accepted: usize,
    rejected: usize,
    /// Accepted with a new claim, program or property, on which a fresh search reached a verdict.
    searched: usize,
    judged_by_coq: usize,
    accepted_by_coq: usize,
}

/// Checks `count` mutants, and has Coq judge one in `sample`.
fn trial(originals: &[Certificate], seed: u64, count: usize, sample: usize) -> Counts {
    let (mut rng, mut counts, mut sampled) = (Rng::with_seed(seed), Counts::default(), Vec::new());
    for (index, original) in originals.iter().cycle().take(count).enumerate() {
        let mutant = mutant(&mut rng, original);
        let verdict = check::certificate(&mutant, 1, &Budget::new(Some(Duration::from_secs(60)), None));
        assert!(!matches!(verdict, Err(check::Error::Limit(_))), "no end to checking\n{}", mutant.to_text());
        *if verdict.is_ok() { &mut counts.accepted } else { &mut counts.rejected } += 1;
        let (program, proof) = (&mutant.program, &mutant.proof);
        let claim = (program, proof.model, &proof.property);
        if verdict.is_ok()
            && claim != (&original.program, original.proof.model, &original.proof.property)
            && let Some(found) = specimens::search(
                program,
                proof.model,
                &proof.property,
                &Budget::new(Some(Duration::from_millis(200)), None),
            )
        {
            let reachable = |evidence| matches!(evidence, &Evidence::Witness(_));
            assert_eq!(reachable(&found), reachable(&proof.evidence), "a search refutes\n{}", mutant.to_text());
            counts.searched += 1;
        }
        if (index + index / originals.len()).is_multiple_of(sample) {
            sampled.push((mutant, verdict));
        }
    }
    let mut disagreements = String::new();
    for batch in sampled.chunks(100) {
        for ((mutant, verdict), accepted) in batch.iter().zip(coq_accepts(&Vec::from_iter(batch.iter().map(|m| &m.0))))
        {
            counts.judged_by_coq += 1;
            counts.accepted_by_coq += usize::from(accepted);
            if accepted != verdict.is_ok() {
                disagreements += &format!("Coq says {accepted}, against {verdict:?}, of\n{}", mutant.to_text());
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements}");
    counts
}

/// The certificate of a random program, if a search finds one.
fn random_certificate(seed: u64) -> Option<Certificate> {
    let model = [Model::Sra, Model::Ra, Model::Sc][seed as usize % 3];
    let shape = if model == Model::Sc { Shape::LOOPING.with_stretches() } else { Shape::LOOPING };
    let mut generator = Generator::new(seed, shape);
    let program = generator.program();
    let property = generator.property(&program, model);
    let evidence = specimens::search(&program, model, &property, &Budget::new(Some(Duration::from_secs(2)), None))?;
    let proof = certificate::Proof { model, property, evidence };
    Some(Certificate { source: Default::default(), program, proof, also: Vec::new() })
}

/// For a long run: `SRACERT_SEEDS=1..50 cargo test --lib mutants -- --nocapture`.
#[test]
fn the_checkers_agree_on_mutants_and_accept_no_false_claim() {
    let specimens = specimens::all();
    for seed in testing::seeds(1) {
        let random = (30 * seed..30 * (seed + 1)).filter_map(random_certificate);
        let counts = trial(&Vec::from_iter(specimens.iter().cloned().chain(random)), seed, 1_000, 10);
        println!("seed {seed}: {counts:?}");
        assert!(counts.rejected > 200 && counts.accepted > 100 && counts.searched > 50);
        assert!((5..counts.judged_by_coq - 5).contains(&counts.accepted_by_coq));
    }
}
