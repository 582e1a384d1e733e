//! What carries a theorem about an erased or capped program over to the original.
//!
//! Invariant: Coq erases the program itself. The notes that it is given only help it to see that this is sound.

use std::borrow::Cow;

use super::bytes::Bytes;
use super::checkers::{Family, family};
use crate::certificate::{Claim, Proof};
use crate::limits::Budget;
use crate::program::erasure::{Collapse, Erasure, Reach, Runs, Stage, Uses, erase};
use crate::program::{Program, Reg, Thread};

/// The modules, under `Sracert.Check`, that the check and the erased program need.
pub const MODULES: [&str; 2] = ["Erasure.Checker", "Erasure.DecodeErasure"];

/// The modules of the theorems, for safety and for liveness.
pub const SOUNDNESS: &str = "Erasure.Sound";
pub const LIVE_SOUNDNESS: &str = "Erasure.LiveSound";

const UNLIMITED: &str = "the budget has no limit";

/// Coq text about one stage of the erasure of a claim.
pub struct Wrapping {
    /// What it is, for a person.
    pub subject: &'static str,
    /// Defines the erasure.
    pub definitions: String,
    /// What the next stage, or the basis, is about.
    pub program: String,
    /// Computes `true` if nothing tests what is erased.
    pub test: String,
    /// Takes a proof of that, and then the theorem about the erased program.
    pub theorem: String,
    pub soundness: &'static str,
}

impl Wrapping {
    /// One for each stage. The names are those of the erasure, the program and the property in Coq.
    pub fn all(original: &Program, proof: &Proof, [name, program, property]: [&str; 3]) -> Vec<Wrapping> {
        let (mut wrappings, mut current) = (Vec::<Wrapping>::new(), Cow::Borrowed(original));
        for (index, stage) in proof.erased().iter().enumerate() {
            let name = format!("{name}_{index}");
            let reach = Reach::new(&current, &Budget::unlimited()).expect(UNLIMITED);
            let write = |bytes: &mut Bytes| notes(bytes, &current, &reach, &proof.claim, stage);
            let definitions = Bytes::define(&name, "an_erasure", write).text;
            let program = wrappings.last().map_or(program, |last| &last.program);
            wrappings.push(Wrapping::new(&proof.claim, stage.how, definitions, [&name, program, property]));
            if index + 1 < proof.erased().len() {
                current = Cow::Owned(erase(&current, &reach, &Runs::new(&stage.locs), stage.how));
            }
        }
        wrappings
    }

    fn new(claim: &Claim, how: Collapse, definitions: String, [name, program, property]: [&str; 3]) -> Wrapping {
        let subject = if how == Collapse::ToZero { "the erasure" } else { "a cap" };
        let (erase, core) = match claim.model.has_orders() {
            true => ("erase_ordered", format!("(Sracert.Spec.C11.core {program})")),
            false => ("erase", program.to_owned()),
        };
        let safe = |kind, under| {
            let test = format!("check_erasure {name} {core} (Sracert.Spec.Reachable.clauses {property})");
            (
                test,
                format!("(fun checked => {kind}erasure_sound {name} {program} {property} checked {under})"),
                SOUNDNESS,
            )
        };
        let live = |kind, strides, under| {
            let test = format!("check_live_erasure {name} {core} {strides} {property}");
            (test, format!("{kind}live_erasure_sound {name} {program} {under} {property}"), LIVE_SOUNDNESS)
        };
        let (test, theorem, soundness) = match (family(claim.model), claim.kind.is_liveness()) {
            (Family::Core(model), false) => safe("", model),
            (Family::C11, false) => safe("c11_", ""),
            (Family::Database(level), _) => safe("database_", level),
            (Family::Core(model), true) => live("", model, model),
            (Family::C11, true) => live("c11_", "Sracert.Spec.Reachable.RA", ""),
        };
        Wrapping { subject, definitions, program: format!("({erase} {name} {program})"), test, theorem, soundness }
    }
}

/// Writes what `an_erasure` reads.
fn notes(bytes: &mut Bytes, program: &Program, reach: &Reach, claim: &Claim, stage: &Stage) {
    let runs = Runs::new(&stage.locs);
    let (kind, bound) = match stage.how {
        Collapse::ToZero => (0, None),
        Collapse::Floor(bound) => (1, Some(bound)),
        Collapse::Ceiling(bound) => (2, Some(bound)),
    };
    bytes.number(kind);
    bound.into_iter().for_each(|bound| bytes.integer(bound));
    bytes.many(&runs.0, |bytes, run| [run.start, run.end].into_iter().for_each(|end| bytes.integer(end as i64)));
    let threads = Vec::from_iter(intact(program, reach, claim, &runs, stage.how).into_iter().zip(&reach.passed));
    bytes.many(&threads, |bytes, (intact, passed)| {
        bytes.wide(&mask(&intact.always));
        bytes.many(&Vec::from_iter(intact.at.iter().zip(*passed)), |bytes, (registers, passed)| {
            bytes.wide(&mask(registers));
            bytes.many(passed, |bytes, check| bytes.number(check.0));
        });
    });
}

/// Registers of one thread that hold what they would without the stage: everywhere, and besides those at each place.
struct Intact {
    always: Vec<Reg>,
    at: Vec<Vec<Reg>>,
}

fn intact(program: &Program, reach: &Reach, claim: &Claim, runs: &Runs, how: Collapse) -> Vec<Intact> {
    let budget = &Budget::unlimited();
    let conditions = claim.property.clauses.iter().chain(claim.liveness.conditions());
    if how == Collapse::ToZero {
        let Erasure { watched, live, .. } = Erasure::new(program, reach, runs, conditions, budget).expect(UNLIMITED);
        return watched.into_iter().zip(live).map(|(always, at)| Intact { always, at }).collect();
    }
    let uses = Uses::new(program, reach, runs, &Vec::from_iter(conditions), budget).expect(UNLIMITED);
    let of_thread = |(thread, code): (usize, &Thread)| {
        let ever = uses.ever_tainted(thread);
        Intact {
            always: Reg::range(code.registers).filter(|reg| !ever.contains(reg)).collect(),
            at: uses.tainted[thread].iter().map(|here| ever.difference(here).copied().collect()).collect(),
        }
    };
    program.threads.iter().enumerate().map(of_thread).collect()
}

fn mask(registers: &[Reg]) -> Vec<u64> {
    let mut words = vec![0; registers.iter().max().map_or(0, |last| last.index() / 64 + 1)];
    registers.iter().for_each(|reg| words[reg.index() / 64] |= 1 << (reg.0 % 64));
    words
}
