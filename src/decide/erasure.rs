//! Searches a program without the values that nothing tests and, once a counter is seen to have no bound, with caps.
//!
//! Invariant: a basis names what was erased or capped, and a witness or a lasso is one of the original. Where a run
//! does not carry over, less is erased and the search starts again. So erasing settles more, and changes no verdict.

use std::borrow::Cow;

use super::{Doubt, Finding, caps, claims};
use crate::check;
use crate::limits::{Budget, Limit};
use crate::machine::{Machine, Witness};
use crate::program::erasure::{Collapse, Erasure, Reach, Runs, Span, Stage, Uses, always_changes, erase};
use crate::program::{Expr, Instr, Liveness, Loc, Model, Observable, Op, Program, Property};
use crate::search::{self, Counter, Fate, Options, Unknown};
use crate::tables::Strides;

/// Each round follows a tested value one location further back, at the cost of a pass over the program.
const MOST_ROUNDS: usize = 100;

/// A program, and what was erased or capped to get it.
pub struct Erased<'p> {
    pub program: Cow<'p, Program>,
    pub stages: Vec<Stage>,
}

impl<'p> Erased<'p> {
    /// Erases each location that is given a computed value and that nothing tests, unless it is to be `kept`. If they
    /// all take few values anyway, it erases none, and so the certificate needs no later version of the format.
    pub fn new(
        original: &'p Program,
        conditions: &[&Expr<Observable>],
        kept: &[Span],
        budget: &Budget,
    ) -> Result<Erased<'p>, Limit> {
        let reach = Reach::new(original, budget)?;
        let indices = |span: &Span| {
            let index = |address: i128| address.clamp(0, original.locations as i128) as usize;
            index(span.start)..index(span.end)
        };
        let (mut chosen, mut varied) = (vec![false; original.locations], vec![false; original.locations]);
        let previous = std::iter::once(None).chain(original.lines().map(|line| Some(&line.instr)));
        for ((line, previous), span) in original.lines().zip(previous).zip(reach.spans.iter().flatten()) {
            if let Instr::Store { value, .. } | Instr::Update { value, .. } = &line.instr
                && !matches!(value, Expr::Const(_))
            {
                budget.check()?;
                chosen[indices(span)].fill(true);
                if !toggles(previous, &line.instr) {
                    varied[indices(span)].fill(true);
                }
            }
        }
        // An array is erased whole or not at all, if some write may go anywhere in it.
        for (line, span) in original.lines().zip(reach.spans.iter().flatten()) {
            if !matches!(line.instr, Instr::Load(..)) && chosen[indices(span)].contains(&true) {
                budget.check()?;
                chosen[indices(span)].fill(true);
            }
        }
        kept.iter().for_each(|span| chosen[indices(span)].fill(false));
        for _ in 0..MOST_ROUNDS {
            let locs = Vec::from_iter(original.locs().filter(|loc| chosen[loc.index()]));
            if !locs.iter().any(|loc| varied[loc.index()]) {
                break;
            }
            let erasure = Erasure::new(original, &reach, &Runs::new(&locs), conditions.iter().copied(), budget)?;
            if erasure.tested.is_empty() {
                let stages = vec![Stage { how: Collapse::ToZero, locs }];
                return Ok(Erased { program: Cow::Owned(erasure.program), stages });
            }
            erasure.tested.into_iter().for_each(|tested| chosen[tested].fill(false));
        }
        Ok(Erased::nothing(original))
    }

    fn nothing(original: &'p Program) -> Erased<'p> {
        Erased { program: Cow::Borrowed(original), stages: Vec::new() }
    }

    /// With a cap on each one-way counter that is not to be `kept`, unless that can't help with the one that is `growing`.
    pub fn capped(
        &self,
        growing: Counter,
        conditions: &[&Expr<Observable>],
        kept: &[Span],
        budget: &Budget,
    ) -> Result<Option<Erased<'p>>, Limit> {
        if self.stages.iter().any(|stage| stage.how != Collapse::ToZero) {
            return Ok(None);
        }
        let reach = Reach::new(&self.program, budget)?;
        let barred = |loc: Loc| {
            Collapse::of(&self.stages, loc).is_some() || kept.iter().any(|span| span.contains(&loc.0.into()))
        };
        let caps = caps::choose(&self.program, &reach, conditions, &barred, budget)?;
        let helps = match growing {
            Counter::Location(loc) => Collapse::of(&caps, loc).is_some(),
            Counter::Register(..) => !caps.is_empty(),
        };
        if !helps {
            return Ok(None);
        }
        // The forward search's word is not checked later, so each stage is held against the program that it starts from.
        let mut program = self.program.clone();
        for Stage { how, locs } in &caps {
            let runs = Runs::new(locs);
            if !Uses::new(&program, &reach, &runs, conditions, budget)?.allow(*how) {
                return Ok(None);
            }
            program = Cow::Owned(erase(&program, &reach, &runs, *how));
        }
        Ok(Some(Erased { program, stages: [&self.stages[..], &caps].concat() }))
    }
}

/// Whether `write` gives a truth value, or what its location just held, or that flipped.
fn toggles(previous: Option<&Instr>, write: &Instr) -> bool {
    let (Instr::Store { address, value: Expr::Apply(op, a, b), .. }
    | Instr::Update { address, value: Expr::Apply(op, a, b), .. }) = write
    else {
        return false;
    };
    let old = match (previous, write) {
        (_, Instr::Update { reg, .. }) => Some(*reg),
        (Some(Instr::Load(reg, loaded, _)), _) => (loaded == address).then_some(*reg),
        _ => None,
    };
    match (op, &**a, &**b) {
        (Op::Eq | Op::Ne | Op::Lt | Op::Le, ..) | (Op::Xor, Expr::Apply(Op::Eq | Op::Ne, ..), Expr::Const(1)) => true,
        (Op::Add, Expr::Var(reg), Expr::Const(0))
        | (Op::Sub, Expr::Const(1), Expr::Var(reg))
        | (Op::Xor, Expr::Var(reg), Expr::Const(1)) => old == Some(*reg),
        _ => false,
    }
}

/// As [`super::reachability`], but any witness has been shrunk.
pub fn reachability(
    original: &Program,
    model: Model,
    property: &Property,
    options: &Options,
    budget: &Budget,
) -> Result<Finding, Doubt> {
    let (conditions, mut kept) = (Vec::from_iter(&property.clauses), Vec::new());
    let mut erased = Erased::new(original, &conditions, &kept, budget).map_err(Unknown::from)?;
    loop {
        let Erased { program, stages } = &erased;
        let capped = |growing| erased.capped(growing, &conditions, &kept, budget);
        let can_be_capped = |growing| matches!(capped(growing), Ok(Some(_)));
        let shrunk = |model, property: &Property, witness| {
            let witness = search::shrink(program, model, property, witness, budget);
            if stages.is_empty() { Ok(Ok(witness)) } else { carry_over(original, model, property, witness, budget) }
        };
        let answer = match super::reachability_or_growth(program, model, property, options, &can_be_capped, budget) {
            Err(Doubt::Search(Unknown::Growth(growing)))
                if let Some(capped) = capped(growing).map_err(Unknown::from)? =>
            {
                erased = capped;
                continue;
            }
            Ok(Finding::Reachable(witness)) => shrunk(model, property, witness)?.map(Finding::Reachable).map(Ok),
            Err(Doubt::Racy(witness, limit)) => {
                shrunk(Model::Sra, &claims::write_race(), witness)?.map(|witness| Err(Doubt::Racy(witness, limit)))
            }
            Ok(Finding::Unreachable { mut basis, symmetry }) => {
                basis.erased.clone_from(stages);
                Ok(Ok(Finding::Unreachable { basis, symmetry }))
            }
            no_evidence => Ok(no_evidence),
        };
        let doubtful = match answer {
            Ok(answer) => return answer,
            Err(false_witness) => doubtful_updates(original, stages, &false_witness, budget).map_err(Unknown::from)?,
        };
        erased = if doubtful.is_empty() {
            kept.push(0..original.locations as i128);
            Erased::nothing(original)
        } else {
            kept.extend(doubtful);
            Erased::new(original, &conditions, &kept, budget).map_err(Unknown::from)?
        };
    }
}

/// The witness with these moves in the `original`. There is none if an erased value leaves 64 bits, or if a thread
/// that seemed stuck changes such a value.
fn carry_over(
    original: &Program,
    model: Model,
    property: &Property,
    witness: Witness,
    budget: &Budget,
) -> Result<Result<Witness, Witness>, Unknown> {
    let Ok(run) = Machine::replay(original, model, &witness).map(Machine::into_run) else { return Ok(Err(witness)) };
    if witness.spins.is_empty() {
        return Ok(Ok(witness));
    }
    Ok(match check::find_hang(&Strides::new(original, model, property, budget)?, &run, budget)? {
        Some(spins) => Ok(Witness { spins, ..witness }),
        None => Err(witness),
    })
}

/// Where the spins of `witness` update an `erased` or capped location in a way that may or may not change it.
fn doubtful_updates(
    original: &Program,
    erased: &[Stage],
    witness: &Witness,
    budget: &Budget,
) -> Result<Vec<Span>, Limit> {
    let reach = Reach::new(original, budget)?;
    let places = witness.spins.iter().flat_map(|(thread, states)| states.iter().map(|state| (*thread, state.place)));
    let spans = places.filter_map(|(thread, place)| {
        let Instr::Update { reg, guard, value, .. } = &original.line(thread, place).instr else { return None };
        let span = &reach.spans[thread.index()][place.index()];
        let is_erased = Collapse::of(erased, Loc(span.start.try_into().ok()?)).is_some();
        (is_erased && !always_changes(*reg, guard, value)).then(|| span.clone())
    });
    Ok(spans.collect())
}

/// As [`search::liveness`].
pub fn liveness(
    original: &Program,
    model: Model,
    claims: &[&Liveness],
    options: &Options,
    budget: &Budget,
) -> Result<Fate, Unknown> {
    if original.has_stretches(model) {
        return search::liveness(original, model, claims, options, budget);
    }
    let conditions = Vec::from_iter(claims.iter().flat_map(|claim| claim.conditions()));
    let mut erased = Erased::new(original, &conditions, &[], budget)?;
    let mut fate = search::liveness(&erased.program, model, claims, options, budget);
    if let Err(Unknown::Growth(growing)) = fate
        && let Some(capped) = erased.capped(growing, &conditions, &[], budget)?
    {
        erased = capped;
        fate = search::liveness(&erased.program, model, claims, options, budget);
    }
    match fate? {
        Fate::Hold(mut bases) => {
            bases.iter_mut().for_each(|ranked| ranked.basis.erased.clone_from(&erased.stages));
            Ok(Fate::Hold(bases))
        }
        // A loop that moves a counter on does not end where it starts.
        Fate::Fails(claim, lasso)
            if !erased.stages.is_empty() && check::lasso(original, model, claims[claim], &lasso, budget).is_err() =>
        {
            search::liveness(original, model, claims, options, budget)
        }
        fate => Ok(fate),
    }
}
