//! From invariants to clauses, each as small as it can be, since each is proved by a case split on all that it mentions.
//!
//! Invariant: a clause holds only in a state between steps, or in one from which the threads that it
//! does not mention can reach such a state without changing what it sees.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::analysis::Steps;
use super::control::PC;
use super::emit::{Code, Register, Standing};
use super::eval::{Evaluator, Process, Run, Scope, Sym, View};
use super::halt::{Halt, Reading};
use super::layout::{Shape, SlotId};
use super::lower::{Lowered, Shared};
use super::store::{Home, Store};
use super::syntax::{self, Binder, Kind};
use super::term::{FALSE, Node, TRUE, Term, Terms, Var};
use super::tree::Event;
use super::value::Value;
use crate::front::{Cause, CauseKind, Clause, Position};
use crate::program::{Component, Expr, Loc, Observable, Tid};

/// The violations and the constraint, before the threads have code.
pub struct Conditions {
    violations: IndexMap<Term, Cause, FxBuildHasher>,
    constraint: Term,
}

impl Conditions {
    pub fn new(evaluator: &mut Evaluator<'_>, processes: &[Process], steps: &[Steps]) -> Reading<Conditions> {
        evaluator.view = View::Between;
        evaluator.held.clear();
        for ((thread, process), steps) in Tid::range(processes.len()).zip(processes).zip(steps) {
            let labels = steps.keys().map(|point| Value::Str(evaluator.control.label(point.label).translated.clone()));
            let label = Sym::cases(evaluator.terms.var(Var::Step(thread)), (0..).zip(labels).collect(), false)?;
            evaluator.held.insert(pc_slot(&evaluator.layout.shapes[PC.index()], process), label);
        }
        let mut conditions = Conditions { violations: IndexMap::default(), constraint: TRUE };
        for invariant in &evaluator.spec.invariants {
            let name = invariant.as_name().expect("an invariant is named");
            conditions.split(evaluator, name, invariant, &Scope::default())?;
        }
        for constraint in &evaluator.spec.constraints {
            let holds = conditions.test(evaluator, constraint, &Scope::default())?;
            conditions.constraint = evaluator.terms.all([conditions.constraint, holds]);
        }
        Ok(conditions)
    }

    /// Adds the violations of each conjunct of `expr`, which is part of the invariant `name`.
    fn split<'a>(
        &mut self,
        evaluator: &mut Evaluator<'a>,
        name: &str,
        expr: &'a syntax::Expr,
        scope: &Scope<'a>,
    ) -> Reading<()> {
        let (expr, scope) = evaluator.resolve(expr, scope)?;
        let mut conjuncts = Vec::new();
        match &expr.kind {
            Kind::And => conjuncts.extend(expr.args.iter().map(|arg| (arg, scope.clone()))),
            Kind::Bind(Binder::All, patterns) => {
                evaluator.run = Run::default();
                let bindings = evaluator.guarded(TRUE, |e| e.bindings(patterns, &expr.args, &scope)).or_else(alive)?;
                // Over a set that depends on the state, a quantifier is one conjunct.
                if let Some(bindings) = bindings.filter(|_| evaluator.run.values.is_empty()) {
                    conjuncts.extend(bindings.into_iter().map(|(_, scope)| (&expr.args[patterns.len()], scope)));
                }
            }
            _ => {}
        }
        if !conjuncts.is_empty() {
            return evaluator
                .deeper(expr.at, |e| conjuncts.iter().try_for_each(|(expr, scope)| self.split(e, name, expr, scope)));
        }
        let holds = self.test(evaluator, expr, &scope)?;
        let bound: Vec<_> = scope.constants().iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let text = format!("{name} is false{}{}", if bound.is_empty() { "" } else { " for " }, bound.join(", "));
        let fails = evaluator.terms.not(holds);
        let disjuncts = if let Node::Any(tests) = evaluator.terms.node(fails) { tests.clone() } else { vec![fails] };
        for disjunct in disjuncts {
            let defined = evaluator.run.events.iter().filter_map(|event| match event {
                Event::Check(fails, failure) if failure.kind == CauseKind::Range => Some(*fails),
                _ => None,
            });
            let defined: Vec<_> = defined.map(|fails| evaluator.terms.not(fails)).collect();
            let violation = evaluator.terms.all(defined.into_iter().chain([disjunct]));
            evaluator.spend(text.len(), expr.at)?;
            self.add(violation, Cause { kind: CauseKind::Invariant, position: expr.at, text: text.clone() });
        }
        Ok(())
    }

    /// The test that `expr` holds. The ways in which it can lack a value become violations.
    fn test<'a>(&mut self, evaluator: &mut Evaluator<'a>, expr: &'a syntax::Expr, scope: &Scope<'a>) -> Reading<Term> {
        evaluator.run = Run::default();
        let holds = evaluator.condition(expr, scope).map(Some).or_else(alive)?;
        let mut in_range = TRUE;
        for event in &evaluator.run.events {
            if let Event::Check(fails, failure) = event {
                let cause = Cause { kind: failure.kind, position: failure.at, text: failure.text.to_string() };
                self.add(evaluator.terms.all([in_range, *fails]), cause);
                if failure.kind == CauseKind::Range {
                    let inside = evaluator.terms.not(*fails);
                    in_range = evaluator.terms.all([in_range, inside]);
                }
            }
        }
        Ok(holds.map_or(TRUE, |holds| evaluator.test(&holds)))
    }

    fn add(&mut self, violation: Term, cause: Cause) {
        if violation != FALSE {
            self.violations.entry(violation).or_insert(cause);
        }
    }

    pub fn observed(&self, terms: &Terms) -> BTreeSet<SlotId> {
        let vars = self.violations.keys().chain([&self.constraint]).flat_map(|&term| terms.vars(term));
        vars.filter_map(|var| if let Var::Held(slot) = var { Some(*slot) } else { None }).collect()
    }

    /// The clauses, the threads' own failures among them, and the constraint.
    pub fn lower(
        self,
        evaluator: &mut Evaluator<'_>,
        shared: &mut Shared,
        codes: &mut [Code],
        processes: &[Process],
    ) -> Reading<(Vec<Clause>, Expr<Observable>)> {
        let mut clauses = Vec::new();
        for ((thread, code), process) in Tid::range(codes.len()).zip(&*codes).zip(processes) {
            for (failure, places) in &code.failures {
                let expr =
                    Expr::any(places.iter().map(|place| Expr::Var(Observable::Pc(thread)).equals(place.0.into())));
                let text = format!("in {}, {}", process.name, failure.text);
                clauses.push(Clause { expr, cause: Cause { kind: failure.kind, position: failure.at, text } });
            }
        }
        let mut observer = Observer { store: &evaluator.store, locations: shared.locations.clone(), codes };
        let mut lower = |term: Term, at: Position, between: bool| {
            let term = if between { observer.between_steps(&mut evaluator.terms, term) } else { term };
            let expr = shared.lower(&mut evaluator.terms, term, at, &mut |terms, term| observer.special(terms, term));
            evaluator.meter.spend(std::mem::take(&mut evaluator.terms.work), at).and(expr)
        };
        for (violation, cause) in self.violations {
            let expr = lower(violation, cause.position, !processes[0].atomic)?;
            clauses.extend((expr != Expr::Const(0)).then_some(Clause { expr, cause }));
        }
        Ok((clauses, lower(self.constraint, Position::default(), false)?))
    }
}

fn alive<T>(halt: Halt) -> Reading<Option<T>> {
    if let Halt::Dead = halt { Ok(None) } else { Err(halt) }
}

fn pc_slot(shape: &Shape, process: &Process) -> SlotId {
    match (shape, &process.id) {
        (Shape::Slot(slot), _) => *slot,
        (Shape::Parts { keys, parts, .. }, id) => pc_slot(
            &parts[id.as_ref().and_then(|id| keys.find(id)).expect("pc has an element for each process")],
            process,
        ),
    }
}

/// Turns terms over slots and steps into expressions over what a property can see.
struct Observer<'o> {
    store: &'o Store,
    locations: indexmap::IndexSet<SlotId, FxBuildHasher>,
    codes: &'o mut [Code],
}

impl Observer<'_> {
    fn component(&self, var: Var) -> Component {
        match var {
            Var::Step(thread) | Var::Place(thread) => Component::Thread(thread),
            Var::Held(slot) | Var::Loaded((slot, _)) => match self.store.home(slot) {
                Home::Register(thread) => Component::Thread(thread),
                _ => Component::Location(Loc::new(self.locations.get_index_of(&slot).expect("constants are folded"))),
            },
        }
    }

    /// The term over the place of `thread` that has these values.
    fn by_place(&self, terms: &mut Terms, thread: Tid, value: impl Fn(&Terms, i64, &Standing) -> i64) -> Term {
        let places = (0..).zip(&self.codes[thread.index()].standings).filter(|(_, standing)| !standing.inner);
        let pairs: Vec<_> = places.map(|(place, standing)| (place, value(terms, place, standing))).collect();
        let place = terms.var(Var::Place(thread));
        terms.tabulate(place, &pairs)
    }

    /// `violation`, in a state where no thread is in the middle of a step that bears on it.
    fn between_steps(&self, terms: &mut Terms, violation: Term) -> Term {
        let vars = terms.vars(violation).to_vec();
        let mentioned: BTreeSet<_> = vars.iter().map(|&var| self.component(var)).collect();
        let mut tests = vec![violation];
        for thread in Tid::range(self.codes.len()) {
            let is_mentioned = mentioned.contains(&Component::Thread(thread));
            let bears = |standing: &Standing| {
                is_mentioned || standing.ahead.iter().any(|slot| vars.contains(&Var::Held(*slot)))
            };
            tests.push(self.by_place(terms, thread, |_, _, standing| (standing.resting || !bears(standing)).into()));
        }
        terms.all(tests)
    }

    fn special(&mut self, terms: &mut Terms, term: Term) -> Option<Lowered<Observable>> {
        match (terms.node(term).clone(), terms.vars(term)) {
            (Node::Var(Var::Place(thread)), _) => Some(Lowered::Var(Observable::Pc(thread))),
            (Node::Var(var @ Var::Held(_)), _) => Some(Lowered::Var(match self.component(var) {
                Component::Thread(thread) => {
                    Observable::Reg(thread, self.codes[thread.index()].register(Register::Var(var)))
                }
                Component::Location(location) => Observable::Latest(location),
            })),
            (_, &[Var::Step(thread)]) => Some(self.placed(terms, term, thread)),
            (_, &[Var::Step(thread), Var::Place(other)]) if thread == other => Some(self.placed(terms, term, thread)),
            (Node::All(tests), _) => self.grouped(terms, &tests, |terms, tests| terms.all(tests)),
            (Node::Any(tests), _) => self.grouped(terms, &tests, |terms, tests| terms.any(tests)),
            _ => None,
        }
    }

    /// `term`, which speaks only of where `thread` stands, as a term over its place.
    fn placed(&mut self, terms: &mut Terms, term: Term, thread: Tid) -> Lowered<Observable> {
        let (step, place) = (terms.var(Var::Step(thread)), terms.var(Var::Place(thread)));
        terms.work =
            terms.work.saturating_add(terms.size(term).saturating_mul(self.codes[thread.index()].standings.len()) / 4);
        Lowered::Instead(self.by_place(terms, thread, |terms, number, standing| {
            let given =
                |term| if term == step { Some(standing.step as i64) } else { (term == place).then_some(number) };
            terms.settle(term, &given).unwrap_or(0)
        }))
    }

    /// The operands of a junction, with those of one component joined. A checker evaluates each such part as one.
    fn grouped(
        &self,
        terms: &mut Terms,
        tests: &[Term],
        join: fn(&mut Terms, Vec<Term>) -> Term,
    ) -> Option<Lowered<Observable>> {
        let mut groups: IndexMap<Result<Component, Term>, Vec<Term>, FxBuildHasher> = IndexMap::default();
        for &test in tests {
            let components: BTreeSet<_> = terms.vars(test).iter().map(|&var| self.component(var)).collect();
            groups
                .entry(components.first().copied().filter(|_| components.len() == 1).ok_or(test))
                .or_default()
                .push(test);
        }
        (groups.len() > 1).then(|| Lowered::Operands(groups.into_values().map(|group| join(terms, group)).collect()))
    }
}
