//! The `.sra` reader. `docs/language.md` is its specification.
//!
//! The stages are `include` and `parse`, `globals`, `scope`, `lower` and `tidy`, and `property`.
//!
//! Invariant: every division, shift and index in the result is guarded, so only a value past 64 bits can fault.

mod ast;
mod context;
mod formula;
mod globals;
mod include;
mod lower;
mod parse;
mod property;
mod scope;
mod term;
#[cfg(test)]
mod tests;
mod tidy;

use context::Context;
use globals::{Constants, Globals};
use lower::{Lowered, Totals};
use property::{Family, Properties};
use scope::Scopes;

use super::{Compiled, Error, Files, Format, Names, Settings, Slot, Source, ThreadNames, most};
use crate::limits::Budget;
use crate::program::{Expr, Line, Program, Start, Thread};

/// The limits of this reader, beside those of [`most`].
mod limit {
    /// The main file and those that it includes.
    pub const FILES: usize = 256;
    /// Of statements and expressions, through all the calls that are open.
    pub const INLINED_NESTING: usize = 6_000;
    /// Of the syntax tree and of all that it expands to. A node costs up to about 50 bytes.
    pub const NODES: usize = 5_000_000;
}

pub fn compile(files: Files, settings: &Settings, budget: &Budget) -> Result<Compiled, Error> {
    let mut cx = Context::new(files, budget);
    let declarations = include::declarations(&mut cx)?;
    let compiled = translate(&cx, Globals::new(&cx, &declarations, &settings.defines)?)?;
    let source = cx.files.into_source(Format::Sra, settings.clone());
    Ok(Compiled { source, warnings: cx.warnings.into_inner(), ..compiled })
}

/// All of the result but its source and its warnings, which `cx` holds.
fn translate<'a>(cx: &'a Context, globals: Globals<'a>) -> Result<Compiled, Error> {
    let scopes = Scopes::new(cx, &globals)?;
    let mut totals = Totals::default();
    let (families, threads) = lower_threads(cx, &globals, &scopes, &mut totals)?;
    let mut properties = Properties::new(cx, &globals, &scopes, &families, &threads);
    globals.properties.iter().try_for_each(|property| properties.add(property))?;
    let Properties { clauses, goals, .. } = properties;

    let Globals { constants, mut memory, slots: mut locations, plain, .. } = globals;
    if let Some(at) = totals.fence {
        memory.push(Some(0));
        locations.push(Slot { name: "fence".to_owned(), hidden: true, ..Slot::default() });
        cx.within(at, memory.len(), most::LOCATIONS, "locations")?;
    }
    let show =
        |value: &globals::Closed| value.constant().map_or("a value past 64 bits".to_owned(), |value| value.to_string());
    let constants = constants.iter().map(|(&name, value)| (name.to_owned(), show(value))).collect();
    let (threads, thread_names): (Vec<_>, _) = threads.into_iter().map(separate).unzip();
    let start = Start { memory, registers: threads.iter().map(|thread| vec![0; thread.registers]).collect() };
    let program = Program {
        locations: locations.len(),
        plain,
        lookups: Vec::new(),
        threads,
        starts: vec![start],
        constraint: Expr::Const(1),
    };
    let names = Names { threads: thread_names, locations, constants };
    Ok(Compiled { source: Source::default(), program, clauses, goals, names, notes: Vec::new(), warnings: Vec::new() })
}

fn lower_threads<'a>(
    cx: &'a Context,
    globals: &Globals<'a>,
    scopes: &Scopes<'a>,
    totals: &mut Totals,
) -> Result<(Vec<Family>, Vec<Lowered<'a>>), Error> {
    let (mut families, mut threads) = (Vec::new(), Vec::new());
    for (&template, scope) in globals.templates.values().zip(&scopes.templates) {
        let mut constants = Constants { cx, globals, local: &|_| None };
        let copies = match &template.range {
            Some(range) => constants.number(&range.from)?..constants.number(&range.to)?,
            None => 0..1,
        };
        let start = threads.len();
        cx.within(template.name.at, start + copies.clone().take(most::THREADS + 1).count(), most::THREADS, "threads")?;
        for copy in copies.clone() {
            let copy = template.range.is_some().then_some(copy);
            threads.push(lower::thread(cx, globals, scopes, totals, (template, scope), copy)?);
        }
        families.push(Family { threads: start..threads.len(), first: copies.start });
    }
    if threads.is_empty() {
        let at = globals.templates.first().map_or(ast::At(0), |(_, template)| template.name.at);
        return cx.fail(at, "expected at least one thread, but the program has none");
    }
    Ok((families, threads))
}

fn separate(Lowered { name, code, registers, .. }: Lowered) -> (Thread, ThreadNames) {
    let (code, places) = code.into_iter().map(|line| (Line { mark: line.mark, instr: line.instr }, line.names)).unzip();
    (Thread { registers: registers.len(), code }, ThreadNames { name, registers, places })
}
