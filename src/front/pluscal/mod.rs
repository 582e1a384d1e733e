//! The PlusCal reader. `docs/pluscal.md` says what it reads, and what that means under each model.
//!
//! | stage | modules |
//! |---|---|
//! | text to a graph of statements | `syntax`, `spec`, `expand`, `control` |
//! | variables to slots | `starts`, `uses`, `layout` |
//! | each step to a tree, and each slot to its values and its home | `eval`, `analysis`, `store` |
//! | trees to code, and invariants to clauses | `live`, `order`, `emit`, `clauses` |
//!
//! Invariant: whatever the algorithm, its invariants or its configuration use is compiled, refused
//! by name and position, or named in a note.

mod analysis;
mod clauses;
mod control;
mod domain;
mod emit;
mod eval;
mod expand;
mod halt;
mod layout;
mod listing;
mod live;
mod lower;
mod order;
mod spec;
mod starts;
mod store;
mod syntax;
mod term;
#[cfg(test)]
mod tests;
mod tree;
mod uses;
mod value;

use std::rc::Rc;

pub use listing::{Listing, accesses};
use rustc_hash::FxHashSet;

use self::analysis::{FEW_VALUES, Steps};
use self::clauses::Conditions;
use self::control::{Control, Op};
use self::domain::Window;
use self::emit::{Code, Register};
use self::eval::{Evaluator, Process, Scope};
use self::halt::{Halt, Meter, Reading};
use self::layout::{Class, Layout, Rules, SlotId};
use self::lower::Shared;
use self::store::Store;
use self::term::Var;
use self::tree::{Act, Tree};
use self::uses::Uses;
use self::value::Value;
use super::{CauseKind, Compiled, Diagnostic, Error, Files, Format, Names, Position, Settings, Source, most};
use crate::limits::Budget;
use crate::program::{Model, Program, Start};

pub fn compile(mut files: Files, settings: &Settings, model: Model, budget: &Budget) -> Result<Compiled, Error> {
    match read(&mut files, settings, model, budget) {
        Ok(compiled) => Ok(Compiled { source: files.into_source(Format::PlusCal, settings.clone()), ..compiled }),
        Err(halt) => Err(halt.into_error(&files)),
    }
}

fn read(files: &mut Files, settings: &Settings, model: Model, budget: &Budget) -> Reading<Compiled> {
    let (spec, mut algorithm) = spec::load(files, settings)?;
    expand::expand(&mut algorithm)?;
    let (control, mut meter, atomic) = (Control::new(&algorithm)?, Meter::new(budget), model == Model::Sc);
    if let Some(constraint) = spec.constraints.first().filter(|_| !atomic) {
        return Err(Halt::helped(
            constraint.at,
            "a CONSTRAINT is supported only under SC: it stops all processes at once on the latest values, which a \
             process under a weak memory model can't see",
            "use `--model sc`, or bound the algorithm itself, with an `await`",
        ));
    }
    if let Some(guard) = spec.guard.as_ref().filter(|_| algorithm.processes[0].head.value.is_none()) {
        return Err(Halt::helped(guard.at, "a uniprocess algorithm has no `self` to guard", "use `--guard none`"));
    }
    let uses = uses::of_algorithm(&spec, &control, &mut meter)?;
    let checked = uses::of_predicates(&spec, &control, spec.invariants.iter().chain(&spec.constraints), &mut meter)?;
    let mut evaluator = Evaluator::new(&spec, &control, meter);
    let mut warnings = renamed_labels(&control, &checked, files);
    warnings.extend(assumptions(&mut evaluator, files)?);
    let constants = constants(&mut evaluator)?;
    let processes = starts::processes(&mut evaluator, atomic, uses.reads_pc())?;
    let (steps, unsplit) = steps(&mut evaluator, &processes, &uses, settings.range)?;
    let mut compiled = assemble(&mut evaluator, &processes, steps)?;
    compiled.notes = notes(&evaluator, &compiled, &unsplit, atomic);
    compiled.names.constants = constants;
    Ok(Compiled { warnings, ..compiled })
}

/// Refuses constants that break an ASSUME, and warns of each that can't be evaluated.
fn assumptions(evaluator: &mut Evaluator<'_>, files: &Files) -> Reading<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for assumption in &evaluator.spec.assumptions {
        match evaluator.value(assumption, &Scope::default()) {
            Ok(Value::Bool(true)) => {}
            Ok(_) => return Err(Halt::at(assumption.at, "this assumption is false for the constants given")),
            Err(Halt::Refused(_, reason)) if !evaluator.meter.is_spent() => {
                warnings.push(Diagnostic::at(
                    files,
                    assumption.at,
                    format!("this assumption is not checked: {reason}"),
                ));
            }
            Err(halt) => return Err(halt),
        }
    }
    Ok(warnings)
}

/// Each constant that has a value which can be written out.
fn constants(evaluator: &mut Evaluator<'_>) -> Reading<Vec<(String, String)>> {
    let mut constants = Vec::new();
    for name in &evaluator.spec.constants {
        match evaluator.value(&evaluator.spec.definitions[name].body, &Scope::default()) {
            Ok(value) => constants.push((name.to_string(), value.to_string())),
            Err(Halt::Refused(..)) if !evaluator.meter.is_spent() => {}
            Err(halt) => return Err(halt),
        }
    }
    Ok(constants)
}

/// An invariant that names a label which the translator renames may hold for the wrong reason.
fn renamed_labels(control: &Control<'_>, checked: &Uses<'_>, files: &Files) -> Vec<Diagnostic> {
    let warning = |node: &control::Node<'_>| match &node.op {
        Op::Label(label) if label.name != label.translated && checked.strings.contains(&label.name) => {
            let message =
                format!("as in the translation, `pc` is \"{}\" here, and not \"{}\"", label.translated, label.name);
            Some(Diagnostic::at(files, node.at, message).with_help("the label's name is used twice: rename one use"))
        }
        _ => None,
    };
    control.nodes.iter().filter_map(warning).take(20).collect()
}

/// The steps of each process, and the parts of variables that could not be split.
fn steps(
    evaluator: &mut Evaluator<'_>,
    processes: &[Process],
    uses: &Uses<'_>,
    range: u32,
) -> Reading<(Vec<Steps>, FxHashSet<Class>)> {
    let starts = starts::starts(evaluator, processes)?;
    let (mut unsplit, mut whole_records) = (FxHashSet::default(), true);
    let mut integers = uses.integers.clone();
    for id in processes.iter().filter_map(|process| process.id.as_ref()) {
        id.each_part(&mut |part| integers.extend(part.as_int()));
    }
    loop {
        let layout = Layout::new(
            evaluator.control,
            &starts,
            &Rules { uses, unsplit: &unsplit, whole_records },
            &mut evaluator.meter,
        )?;
        let window =
            Window::new(layout.slots.iter().flat_map(|slot| &slot.starts), integers.clone(), processes.len(), range);
        (evaluator.store, evaluator.layout) = (Store::new(&layout, window), Rc::new(layout));
        let may_split = processes[0].atomic && whole_records;
        match analysis::analyse(evaluator, processes, if may_split { FEW_VALUES } else { halt::most::VALUES }) {
            Err(Halt::Reshape(class)) => _ = unsplit.insert(*class),
            Err(Halt::Refused(..)) if may_split && !evaluator.meter.is_spent() => whole_records = false,
            steps => return Ok((steps?, unsplit)),
        }
    }
}

fn assemble(evaluator: &mut Evaluator<'_>, processes: &[Process], mut steps: Vec<Steps>) -> Reading<Compiled> {
    let conditions = Conditions::new(evaluator, processes, &steps)?;
    let (observed, mut shared) = (conditions.observed(&evaluator.terms), Shared::new(evaluator)?);
    let (mut codes, mut instructions) = (Vec::new(), 0);
    for (process, steps) in processes.iter().zip(&mut steps) {
        live::prune(evaluator, steps, &observed)?;
        for tree in steps.values_mut().filter(|_| !process.atomic) {
            *tree = evaluator.order(std::mem::replace(tree, Tree::leaf(Act::Dead, tree.at)), Vec::new())?;
        }
        codes.push(emit::emit(evaluator, &mut shared, process, steps)?);
        instructions += codes[codes.len() - 1].standings.len();
        if instructions > most::INSTRUCTIONS {
            return Err(Halt::over(steps[0].at, "instructions", most::INSTRUCTIONS));
        }
    }
    let (clauses, constraint) = conditions.lower(evaluator, &mut shared, &mut codes, processes)?;
    let count = evaluator.layout.slots[0].starts.len();
    let width = shared.locations.len() + codes.iter().map(|code| code.registers.len()).sum::<usize>();
    shared.grow(count * width, Position::default())?;
    let starts: indexmap::IndexSet<_> = (0..count).map(|index| start(evaluator, &shared, &codes, index)).collect();
    let locations: Vec<_> = shared.locations.clone().into_iter().map(|slot| shared.names(evaluator, slot)).collect();
    let (threads, thread_names) = codes
        .into_iter()
        .zip(processes)
        .map(|(code, process)| code.finish(&process.name, evaluator, &mut shared))
        .unzip();
    let (lookups, starts) = (shared.lookups.iter().map(|table| table.to_vec()).collect(), starts.into_iter().collect());
    Ok(Compiled {
        source: Source::default(),
        program: Program { locations: locations.len(), plain: Vec::new(), lookups, threads, starts, constraint },
        clauses,
        goals: Vec::new(),
        names: Names { threads: thread_names, locations, constants: Vec::new() },
        notes: Vec::new(),
        warnings: Vec::new(),
    })
}

fn start(evaluator: &Evaluator<'_>, shared: &Shared, codes: &[Code], index: usize) -> Start {
    let number = |slot: SlotId| evaluator.store.numbering(slot).number(&evaluator.layout.slot(slot).starts[index]);
    let register = |register: &Register| if let Register::Var(Var::Held(slot)) = register { number(*slot) } else { 0 };
    Start {
        memory: shared.locations.iter().map(|&slot| Some(number(slot))).collect(),
        registers: codes.iter().map(|code| code.registers.iter().map(register).collect()).collect(),
    }
}

fn notes(evaluator: &Evaluator<'_>, compiled: &Compiled, unsplit: &FxHashSet<Class>, atomic: bool) -> Vec<String> {
    let mut notes = evaluator.spec.notes.clone();
    let asserts = compiled.clauses.iter().any(|clause| clause.cause.kind == CauseKind::Assertion);
    if evaluator.spec.invariants.is_empty() && !asserts {
        notes.push("No invariant is checked: name one in the .cfg, or with `--invariant`.".to_owned());
    }
    let mut joined = std::collections::BTreeSet::new();
    for (slot, info) in SlotId::range(evaluator.layout.slots.len()).zip(&evaluator.layout.slots) {
        let class = &evaluator.layout.classes[info.class];
        if !atomic && unsplit.contains(class) && evaluator.store.is_shared(slot) && joined.insert(info.class) {
            notes.push(format!("{} is one location, since its elements or fields come and go.", info.name));
        }
    }
    notes
}
