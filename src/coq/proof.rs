//! The Coq files that prove a certificate's claims.
//!
//! Invariant: each claim's theorem follows, by a soundness theorem, from *checks*: lemmas that a checker computes
//! `true`. Checks use nothing but the statement and the shared evidence, so they can be dealt out to files at will.

use std::collections::BTreeSet;

use super::arrange::arranged;
use super::audit::{self, Audit};
use super::bytes::Bytes;
use super::checkers::{self, Checker};
use super::erasure::{self, Wrapping};
use super::modules::{Module, PROOF_ROOT};
use super::statement::{self, Definitions};
use crate::certificate::{Basis, Certificate, ClaimKind, Entry, Evidence};

/// The least work that is worth a file of its own, in the units of [`Check::weight`].
const PART_WEIGHT: usize = 4_000;

pub struct Check {
    pub claim: usize,
    /// What it looks at, for a person.
    pub subject: String,
    /// Roughly, in tenths of a millisecond.
    weight: usize,
    /// Evidence that no other check needs.
    evidence: Definitions,
    /// One line.
    lemma: String,
}

pub struct Proof {
    /// The last holds the theorems, and prints their assumptions.
    pub modules: Vec<Module>,
    pub theorems: Vec<String>,
    /// These answer for the lemmas whose assumptions it does not print.
    pub audits: Vec<Audit>,
    checks: Vec<Check>,
}

impl Proof {
    /// For a replay. The checks are shared out among at most `most_parts` files.
    pub fn of(certificate: &Certificate, most_parts: usize) -> Proof {
        Proof::new(certificate, Plan { most_parts, ..Plan::default() }, Audit::all().collect())
    }

    /// For a person: the statement has a file of its own, and Coq looks for assumptions throughout.
    pub fn exported(certificate: &Certificate, most_parts: usize) -> Proof {
        Proof::new(certificate, Plan { most_parts, exported: true, ..Plan::default() }, Vec::new())
    }

    fn new(certificate: &Certificate, mut plan: Plan, mut audits: Vec<Audit>) -> Proof {
        let (mut theorems, mut questioned) = (Vec::new(), Vec::new());
        let mut conclusion = String::new();
        for (claim, proof) in certificate.proofs().enumerate() {
            let model = proof.claim.model;
            let program = statement::program_name(certificate, model);
            let property = format!("Certified.Statement.property_{claim}");
            let negation = match proof.claim.kind {
                ClaimKind::Reachable | ClaimKind::Fails => "",
                ClaimKind::Unreachable | ClaimKind::Holds => "~ ",
            };
            let names = [&format!("erasure_{claim}"), program, &property];
            let wrappings = Wrapping::all(&certificate.program, proof, names);
            let subject = wrappings.last().map_or(program, |wrapping| &wrapping.program).to_owned();
            let wrappers = Vec::from_iter(wrappings.into_iter().map(|wrapping| plan.erasure(claim, wrapping)));
            let argument = match checkers::of(&proof.evidence, model, &subject) {
                Some((checker, subject)) => {
                    plan.evidence(claim, checker, &format!("{subject} {property}"), &proof.evidence)
                }
                None => plan.check(
                    claim,
                    "a basis of this kind under this model".to_owned(),
                    1,
                    Definitions::default(),
                    "false",
                ),
            };
            let argument = wrappers.iter().rfold(argument, |inner, wrapper| format!("{wrapper}\n  ({inner})"));
            let said = if proof.claim.kind.is_liveness() { checkers::starves } else { checkers::reachable };
            let theorem = format!("Theorem claim_{claim} : {negation}{} {property}.", said(model, program));
            let (name, argument) = match plan.exported {
                true => (format!("claim_{claim}"), argument),
                false => {
                    let name = format!("argument_{claim}");
                    let (definition, applied) = audit::given(&audits, &name, &argument);
                    conclusion += &definition;
                    (name, applied)
                }
            };
            conclusion += &format!("\n{theorem}\nProof. exact ({argument}). Qed.\n");
            theorems.push(theorem);
            questioned.push(name);
        }
        conclusion += &audit::question(questioned.into_iter());
        audits.retain(|audit| plan.soundness.contains(audit.name));
        Proof {
            modules: plan.modules(statement::text(certificate), &conclusion),
            theorems,
            audits,
            checks: plan.checks,
        }
    }

    /// In the units of [`Check::weight`].
    pub fn weight(&self) -> usize {
        self.checks.iter().map(|check| check.weight).sum()
    }

    /// The check that computed `false`, if that is what `coqc` said of `file`.
    pub fn refuted(&self, file: &str, message: &str) -> Option<&Check> {
        let (place, error) = message.rsplit_once("Error:")?;
        let line: usize = place.rsplit_once(", line ")?.1.split(',').next()?.parse().ok()?;
        let module = self.modules.iter().find(|module| module.file("v") == file)?;
        let lemma = module.text.lines().nth(line.checked_sub(1)?)?;
        let mismatch = error.split_whitespace().collect::<String>().contains("true=true");
        self.checks.iter().find(|check| mismatch && check.lemma == lemma)
    }
}

fn module(name: &str, text: String) -> Module {
    Module { root: PROOF_ROOT, name: name.to_owned(), text: text.into() }
}

#[derive(Default)]
struct Plan {
    most_parts: usize,
    exported: bool,
    /// Under `Sracert.Check`, the modules that the checks need, and those that only the theorems do.
    checkers: BTreeSet<&'static str>,
    soundness: BTreeSet<&'static str>,
    /// Evidence that several checks need.
    shared: String,
    checks: Vec<Check>,
}

impl Plan {
    /// Adds a check that `test` is true, and returns its name.
    fn check(&mut self, claim: usize, subject: String, weight: usize, evidence: Definitions, test: &str) -> String {
        let name = format!("check_{}", self.checks.len());
        let lemma = format!("Lemma {name} : {test} = true. Proof. vm_cast_no_check (@eq_refl bool true). Qed.");
        self.checks.push(Check { claim, subject, weight, evidence, lemma });
        name
    }

    /// Returns what takes the theorem about the erased program to that about the program before it.
    fn erasure(&mut self, claim: usize, wrapping: Wrapping) -> String {
        self.checkers.extend(erasure::MODULES);
        self.soundness.insert(wrapping.soundness);
        self.shared += &wrapping.definitions;
        let (subject, weight) = (wrapping.subject.to_owned(), 10 + wrapping.definitions.len() / 20);
        format!("{} {}", wrapping.theorem, self.check(claim, subject, weight, Definitions::default(), &wrapping.test))
    }

    /// Returns the proof of the claim's theorem, as the next two do.
    fn evidence(&mut self, claim: usize, checker: &Checker, about: &str, evidence: &Evidence) -> String {
        self.checkers.extend(checker.modules);
        self.soundness.insert(checker.soundness);
        match arranged(evidence).as_ref().unwrap_or(evidence) {
            Evidence::Witness(witness) => {
                self.run(claim, checker, about, ("witness", witness.moves.len()), |bytes| bytes.witness(witness))
            }
            Evidence::Lasso(lasso) => {
                let steps = lasso.stem.len() + lasso.cycle.len();
                self.run(claim, checker, about, ("lasso", steps), |bytes| bytes.lasso(lasso))
            }
            Evidence::Basis(basis) => self.basis(claim, checker, about, (basis, None), |bytes| bytes.basis(basis)),
            Evidence::Ranked(ranked) => {
                self.basis(claim, checker, about, (&ranked.basis, Some(&ranked.cubes)), |bytes| bytes.ranked(ranked))
            }
        }
    }

    /// For a witness or a lasso, as `kind` says.
    fn run(
        &mut self,
        claim: usize,
        checker: &Checker,
        about: &str,
        (kind, steps): (&str, usize),
        write: impl FnOnce(&mut Bytes),
    ) -> String {
        let name = format!("{kind}_{claim}");
        let evidence = Bytes::define(&name, checker.reader, write);
        let test = format!("{} {about} {name}", checker.check);
        let check = self.check(claim, format!("the {kind}"), 30 + steps / 2, evidence, &test);
        format!("{}_sound {about} {name} {check}", checker.check)
    }

    /// A ranked basis has `further` cubes, after those of its level 0.
    fn basis(
        &mut self,
        claim: usize,
        checker: &Checker,
        about: &str,
        (basis, further): (&Basis, Option<&[Entry]>),
        write: impl FnOnce(&mut Bytes),
    ) -> String {
        let Checker { check: check_basis, reader, infix, .. } = checker;
        let name = format!("basis_{claim}");
        self.shared += &Bytes::define(&name, reader, write).text;
        let cubes = Vec::from_iter(basis.cubes.iter().chain(further.unwrap_or_default()));
        let (about, count) = (format!("{about} {name}"), cubes.len());
        let tables = 100 + basis.states.iter().map(Vec::len).sum::<usize>();
        let weight = |entry: &&Entry| 5 * (2 + entry.needs.len());
        let needs_of = |name: &str, entries: &[&Entry]| {
            Bytes::define(name, "many some_needs", |bytes| {
                bytes.many(entries, |bytes, entry| bytes.needs(&entry.needs))
            })
        };
        if let Some(whole) = checker.whole.filter(|_| self.most_parts == 1) {
            let (needs, weight) = (format!("needs_{claim}"), tables + cubes.iter().map(weight).sum::<usize>());
            let (about, evidence) = (format!("{about} {count}%N {needs}"), needs_of(&needs, &cubes));
            let check = self.check(claim, "the basis".to_owned(), weight, evidence, &format!("{whole} {about}"));
            return format!("{whole}_sound {about} {check}");
        }
        let covers = if further.is_some() {
            "its ranks, or how it covers every state"
        } else {
            "or how it covers the bad states"
        };
        let subject = format!("the basis: its tables, its renamings, {covers}");
        let whole =
            self.check(claim, subject, tables, Definitions::default(), &format!("{check_basis} {about} {count}%N"));
        let (mut first, mut parts) = (0, format!("{infix}checked_none {about}"));
        for entries in deal(&cubes, weight, self.most_parts) {
            let (next, needs) = (first + entries.len(), format!("needs_{claim}_{first}"));
            let part = format!("{about} {first}%N {next}%N {needs}");
            let check = self.check(
                claim,
                format!("the cover of the predecessors of one of cubes {first} to {}", next - 1),
                tables + entries.iter().map(weight).sum::<usize>(),
                needs_of(&needs, entries),
                &format!("check_{infix}part {part}"),
            );
            (first, parts) = (next, format!("{infix}checked_more {part}\n  ({parts}) {check}"));
        }
        format!("{check_basis}_sound {about} {count}%N {whole}\n  ({parts})")
    }

    fn header(&self, comment: &str, with_soundness: bool, earlier: &[Module]) -> String {
        let imports = self.checkers.iter().chain(self.soundness.iter().filter(|_| with_soundness));
        let imports: String = imports.map(|import| format!(" {import}")).collect();
        let own: String = earlier.iter().map(|module| format!(" {}", module.name)).collect();
        let own = if own.is_empty() { own } else { format!("From Certified Require Import{own}.\n") };
        format!(
            "(** {comment} *)\n\n\
             From Coq Require Import List BinNat.\n\
             From Sracert.Check Require Import Decode{imports}.\n\
             {own}Import ListNotations.\n"
        )
    }

    fn modules(&self, statement: String, conclusion: &str) -> Vec<Module> {
        const THEOREMS: &str = "A theorem for each claim of the certificate.";
        let text = |checks: &[Check]| -> String {
            checks.iter().map(|check| format!("{}{}\n", check.evidence.text, check.lemma)).collect()
        };
        // Each file starts Coq again. So in a replay the second goes on from the statement, which is complete by then.
        let first = |name, comment, with_soundness, body: &str| match self.exported {
            true => {
                let statement = module("Statement", statement.clone());
                let header = self.header(comment, with_soundness, std::slice::from_ref(&statement));
                vec![statement, module(name, header + body)]
            }
            false => {
                vec![module("Statement", format!("{statement}\n{}{body}", self.header(comment, with_soundness, &[])))]
            }
        };
        let parts = deal(&self.checks, |check| check.weight, self.most_parts);
        if let [all] = parts[..] {
            return first("Theorems", THEOREMS, true, &format!("{}{}{conclusion}", self.shared, text(all)));
        }
        let mut modules = first("Evidence", "What the parts share.", false, &self.shared);
        let header = self.header("Some of the checks. No part depends on another.", false, &modules);
        for (index, part) in parts.iter().enumerate() {
            modules.push(module(&format!("Part{index}"), header.clone() + &text(part)));
        }
        modules.push(module("Theorems", self.header(THEOREMS, true, &modules) + conclusion));
        modules
    }
}

/// Cuts `items` into at most `most` runs of about equal weight, and into fewer if they would be light.
fn deal<T>(items: &[T], weight: impl Fn(&T) -> usize, most: usize) -> Vec<&[T]> {
    let total: usize = items.iter().map(&weight).sum();
    let count = (total / PART_WEIGHT).clamp(1, most.max(1));
    let mut before = 0;
    let run_of = |item: &T| {
        let middle = before + weight(item) / 2;
        before += weight(item);
        middle * count / total
    };
    let runs: Vec<_> = items.iter().map(run_of).collect();
    let mut rest = items;
    runs.chunk_by(|a, b| a == b).filter_map(|run| rest.split_off(..run.len())).collect()
}
