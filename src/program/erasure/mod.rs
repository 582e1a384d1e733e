//! Erasure: locations whose values nothing tests hold 0 instead, and a capped counter stops at its bound.
//! `docs/certificate-erasure.md` has the rules.
//!
//! Invariant: the erased program has the same places, accesses and orders. If nothing is [tested](Erasure::tested),
//! or the cap is [allowed](Uses::allow), the same moves make a run of either, and each bad state of the original is
//! one of the erased program.

mod drift;
mod reach;
mod stage;
mod uses;

use std::ops::Range;

pub use reach::{Reach, Span};
pub use stage::{Collapse, Stage};
pub use uses::Uses;

use super::{Expr, Instr, Line, Loc, Mark, Observable, Program, Reg, live_registers};
use crate::limits::{Budget, Limit};

/// The locations that are erased or capped, as runs of neighbours in rising order.
#[derive(Clone, Debug)]
pub struct Runs(pub Vec<Span>);

impl Runs {
    /// `locs` must rise.
    pub fn new(locs: &[Loc]) -> Runs {
        let run = |run: &[Loc]| i128::from(run[0].0)..i128::from(run[run.len() - 1].0) + 1;
        Runs(locs.chunk_by(|a, b| a.0 + 1 == b.0).map(run).collect())
    }

    /// The first run that has some of `span`.
    fn meeting(&self, span: &Span) -> Option<&Span> {
        self.0.get(self.0.partition_point(|run| run.end <= span.start)).filter(|run| run.start < span.end)
    }

    fn has(&self, loc: Loc) -> bool {
        self.contain(&(loc.0.into()..i128::from(loc.0) + 1))
    }

    fn contain(&self, span: &Span) -> bool {
        self.meeting(span).is_some_and(|run| run.start <= span.start && span.end <= run.end)
    }
}

/// A program with some locations erased, and what shows whether that is sound.
pub struct Erasure {
    pub program: Program,
    /// For each thread, the registers that a condition looks at.
    pub watched: Vec<Vec<Reg>>,
    /// By thread and place, the live registers of the erased program.
    pub live: Vec<Vec<Vec<Reg>>>,
    /// Where the accesses and conditions may lie that forbid the erasure. Each starts at an erased location.
    pub tested: Vec<Range<usize>>,
}

/// Whether an update with these parts writes something other than it read, whatever that is.
pub fn always_changes(reg: Reg, guard: &Expr<Reg>, value: &Expr<Reg>) -> bool {
    matches!(guard, Expr::Const(guard) if *guard != 0) && drift::differs(reg, value)
}

/// `program` with the first values of the `erased` locations collapsed, and what is written to them. That may be unsound.
pub fn erase(program: &Program, reach: &Reach, erased: &Runs, how: Collapse) -> Program {
    let mut program = program.clone();
    for (thread, spans) in program.threads.iter_mut().zip(&reach.spans) {
        for (Line { mark, instr }, _) in thread.code.iter_mut().zip(spans).filter(|(_, span)| erased.contain(span)) {
            // A collapsed update may be quiet. No thread is stuck at an update that is not, nor at a progress point.
            if let Instr::Update { reg, guard, value, .. } = instr
                && *mark != Mark::Inner
                && always_changes(*reg, guard, value)
            {
                *mark = Mark::Progress;
            }
            if let Instr::Store { value, .. } | Instr::Update { value, .. } = instr {
                *value = how.expr(value);
            }
        }
    }
    for start in &mut program.starts {
        let values = start.memory.iter_mut().zip(0..).filter(|&(_, loc)| erased.has(Loc(loc)));
        values.for_each(|(value, _)| *value = value.map(|value| how.value(value)));
    }
    program
}

impl Erasure {
    /// The `conditions` are those of the claim. The program's constraint counts too, under any model.
    pub fn new<'c>(
        original: &'c Program,
        reach: &Reach,
        erased: &Runs,
        conditions: impl IntoIterator<Item = &'c Expr<Observable>>,
        budget: &Budget,
    ) -> Result<Erasure, Limit> {
        let program = erase(original, reach, erased, Collapse::ToZero);
        let (mut watched, mut live, mut tested) = (vec![Vec::new(); program.threads.len()], Vec::new(), Vec::new());
        let mut test = |span: &Span| {
            let within =
                |run: &Span| run.start.max(span.start) as usize..span.end.min(program.locations as i128) as usize;
            tested.extend(erased.meeting(span).map(within));
        };
        for condition in conditions.into_iter().chain([&original.constraint]) {
            budget.check()?;
            condition.each_var(&mut |observable| match *observable {
                Observable::Reg(thread, reg) => watched[thread.index()].push(reg),
                Observable::Latest(loc) => test(&(loc.0.into()..i128::from(loc.0) + 1)),
                Observable::Pc(_) | Observable::Written(_) => {}
            });
        }
        for ((thread, watched), spans) in program.threads.iter().zip(&watched).zip(&reach.spans) {
            let code = Vec::from_iter(thread.code.iter().map(|line| &line.instr));
            let live = &*live.push_mut(live_registers(&code, watched, budget)?);
            for (place, (instr, span)) in code.iter().zip(spans).enumerate() {
                let is_used = |reg| live[place + 1].binary_search(reg).is_ok();
                let forbids = match instr {
                    Instr::Load(reg, ..) => is_used(reg),
                    Instr::Store { .. } => !erased.contain(span),
                    Instr::Update { reg, guard, .. } => is_used(reg) || mentions(guard, *reg) || !erased.contain(span),
                    Instr::Assign(..) | Instr::Branch(..) | Instr::Choose(_) | Instr::Fence(_) | Instr::Stop(_) => {
                        false
                    }
                };
                if forbids {
                    test(span);
                }
            }
        }
        Ok(Erasure { program, watched, live, tested })
    }
}

fn mentions(expr: &Expr<Reg>, reg: Reg) -> bool {
    let mut found = false;
    expr.each_var(&mut |&var| found |= var == reg);
    found
}
