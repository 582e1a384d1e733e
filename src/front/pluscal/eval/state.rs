//! Reading and assigning variables.
//!
//! Invariant: a path reads a location at most once, unless an `await` spins on it, and sees its own
//! assignments. A computed index into locations forks the path, so each access has one address.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::primitives::{self, OUTSIDE_DOMAIN};
use super::scope::Closure;
use super::sym::{Sym, one_base};
use super::{Evaluator, Scope, bits};
use crate::front::pluscal::control::VarId;
use crate::front::pluscal::domain::Domain;
use crate::front::pluscal::halt::{Halt, Reading, most};
use crate::front::pluscal::layout::{Shape, SlotId};
use crate::front::pluscal::store::{Coding, Home};
use crate::front::pluscal::syntax::{Expr, Kind};
use crate::front::pluscal::term::{Term, Var};
use crate::front::pluscal::tree::Act;
use crate::front::pluscal::value::{List, Value};
use crate::front::{CauseKind, Position};

/// The values that a thread's registers can have at one point. One that is missing has its initial ones.
pub type Flow = BTreeMap<SlotId, Domain>;

/// Which state variables are read in.
pub enum View {
    /// One start, as far as it has been initialised.
    Start(Vec<Option<Value>>),
    /// A step of the process with this identifier.
    Step(Option<Value>, Rc<Flow>),
    /// Any state between steps.
    Between,
}

/// A variable, and the keys of a part of it.
pub type Target = (VarId, Vec<Sym>);

impl<'a> Evaluator<'a> {
    /// The part of a variable that `expr` is, through any definitions, if it is one.
    pub(super) fn target(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Reading<Option<Target>> {
        let mut written: Vec<Closure<'a>> = Vec::new();
        let mut root = self.resolve(expr, scope)?;
        while root.0.kind == Kind::Index {
            if written.len() > most::RECURSION {
                return Err(Halt::over(expr.at, "the depth of an evaluation", most::RECURSION));
            }
            written.push((&root.0.args[1], root.1.clone()));
            root = self.resolve(&root.0.args[0], &root.1)?;
        }
        let Some((variable, own)) = self.variable(root.0, &root.1) else { return Ok(None) };
        let mut target = if own { self.own(variable) } else { (variable, Vec::new()) };
        for (key, scope) in written.iter().rev() {
            target.1.push(self.eval(key, scope)?);
        }
        Ok(Some(target))
    }

    /// The running process's own part of `variable`.
    pub(super) fn own(&self, variable: VarId) -> Target {
        match &self.view {
            View::Step(Some(id), _) if self.control.variable(variable).per_process => {
                (variable, vec![Sym::Const(id.clone())])
            }
            _ => (variable, Vec::new()),
        }
    }

    /// The value of a variable, or of an application.
    pub(super) fn select(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Reading<Sym> {
        match self.target(expr, scope)? {
            Some(target) => self.read(&target, false, expr.at),
            None => self.index(expr, scope),
        }
    }

    /// A function with the keys of `expr`. Finding the keys of an array reads none of its elements.
    pub(super) fn outline(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Reading<Sym> {
        let sym = match self.target(expr, scope)? {
            Some(target) => self.read(&target, true, expr.at)?,
            None => self.eval(expr, scope)?,
        };
        Ok(if let Sym::Function(_, keys, _) = &sym { identity(keys) } else { sym })
    }

    fn read(&mut self, (variable, keys): &Target, outline: bool, at: Position) -> Reading<Sym> {
        self.reads += 1;
        let View::Start(values) = &self.view else {
            return self.read_part(&self.layout.clone().shapes[variable.index()], keys, outline, at);
        };
        let value = values.get(variable.index()).cloned().flatten().ok_or_else(|| {
            let message = format!("the variable {} has no value yet", self.control.variable(*variable).name);
            Halt::helped(at, message, "an initialiser may use earlier variables, and a process's identifier none")
        })?;
        keys.iter().try_fold(Sym::Const(value), |part, key| self.apply(&part, key, at))
    }

    fn read_part(&mut self, shape: &Shape, path: &[Sym], outline: bool, at: Position) -> Reading<Sym> {
        self.spend(2, at)?;
        match (shape, path) {
            (Shape::Slot(slot), _) => {
                let whole = self.read_slot(*slot, at)?;
                path.iter().try_fold(whole, |part, key| self.apply(&part, key, at))
            }
            (Shape::Parts { keys, .. }, []) if outline => Ok(identity(keys)),
            (Shape::Parts { form, keys, parts, .. }, []) => {
                let items = parts.iter().map(|part| self.read_part(part, &[], false, at)).collect::<Reading<_>>()?;
                Ok(Sym::function(*form, keys.clone(), items))
            }
            (Shape::Parts { keys, parts, .. }, [key, rest @ ..]) => {
                let key = self.narrow(key, at)?;
                let forks = key.as_const().is_none()
                    && matches!(self.view, View::Step(..))
                    && shape.any_slot(&|slot| self.store.is_shared(slot));
                if !forks {
                    return self
                        .item_at(keys, &key, at, |this, index| this.read_part(&parts[index], rest, outline, at));
                }
                self.decide_guards()?;
                match self.pick(keys, &key, at)? {
                    Some(index) => self.read_part(&parts[index], rest, outline, at),
                    None => self.undefined(at, OUTSIDE_DOMAIN),
                }
            }
        }
    }

    /// Forks on which of `keys` is `key`, if any.
    fn pick(&mut self, keys: &List, key: &Sym, at: Position) -> Reading<Option<usize>> {
        let key = self.narrow(key, at)?;
        if let Sym::Const(key) = &key {
            return Ok(keys.find(key));
        }
        let indices = Self::candidates(keys, &key);
        let may_miss = !one_base([&key]) || key.values().any(|value| keys.find(value).is_none());
        let option = self.run.fork(indices.len() + usize::from(may_miss));
        let is_key = |this: &mut Self, index: usize| this.equal(&key, &Sym::Const(keys[index].clone()), at);
        let condition = match indices.get(option) {
            Some(&index) => is_key(self, index)?,
            None => {
                let found = self.junction(true, indices.len(), at, |this, index| is_key(this, indices[index]))?;
                self.negate(&found, at)?
            }
        };
        let test = self.test(&condition);
        self.run.assume(test, option)?;
        if condition.is(false) { Err(Halt::Dead) } else { Ok(indices.get(option).copied()) }
    }

    fn read_slot(&mut self, slot: SlotId, at: Position) -> Reading<Sym> {
        let is_load = matches!(self.view, View::Step(..)) && self.store.is_shared(slot);
        let earlier = self.run.earlier.contains(&slot);
        if let Some(sym) = self.run.values.get(&slot).filter(|_| !(earlier && self.run.reads_afresh)).cloned() {
            self.run.used_earlier |= earlier;
            return self.narrow(&sym, at);
        }
        let mut var = Var::Held(slot);
        if is_load {
            self.decide_guards()?;
            let load = (slot, self.run.loads.get(&slot).map_or(0, |load| load.1 + 1));
            self.run.loads.insert(slot, load);
            self.run.earlier.remove(&slot);
            self.run.record(Act::Read(load), 0)?;
            var = Var::Loaded(load);
        }
        let (mut sym, base) = (self.held(slot, at)?, self.terms.var(var));
        match &mut sym {
            Sym::Cases(cases) if is_load => cases.base = base,
            Sym::Set(_) if is_load => sym = self.unpack(slot, base, &self.store.known(slot).domain.clone()),
            _ => {}
        }
        self.run.values.insert(slot, sym.clone());
        self.narrow(&sym, at)
    }

    fn held(&mut self, slot: SlotId, at: Position) -> Reading<Sym> {
        if let Some(sym) = self.held.get(&slot) {
            return Ok(sym.clone());
        }
        let known = self.store.known(slot);
        let domain = match &self.view {
            View::Step(_, flow) if !self.store.is_shared(slot) => flow.get(&slot).unwrap_or(&known.initial),
            _ => &known.domain,
        };
        let base = self.terms.var(Var::Held(slot));
        let sym = match &known.first {
            Some(value) if self.store.home(slot) == Home::Constant => Sym::Const(value.clone()),
            _ if self.store.coding(slot) == Coding::Bits => self.unpack(slot, base, &domain.clone()),
            _ => Sym::numbered(base, domain, self.store.numbering(slot))?,
        };
        self.spend(4 * sym.values().map(Value::weight).sum::<usize>(), at)?;
        self.held.insert(slot, sym.clone());
        Ok(sym)
    }

    /// Makes all of `assignments`. Several to parts of one slot are one write.
    pub(super) fn assign(&mut self, assignments: &[(Target, Sym)], at: Position) -> Reading<()> {
        let (layout, mut changes) = (self.layout.clone(), Changes::default());
        for ((variable, keys), value) in assignments {
            self.change(&layout.shapes[variable.index()], keys, value, &mut changes, at)?;
        }
        for (slot, value) in changes {
            let value = self.fit(slot, &value, at)?;
            let domain = self.domain_of(slot, &value);
            self.run.written.entry(slot).and_modify(|old| _ = old.join(&domain)).or_insert(domain);
            if self.store.is_shared(slot) {
                let (value, read) = (self.number(slot, &value), self.run.loads.get(&slot).copied());
                self.run.record(Act::Write { slot, value, read }, 0)?;
            }
            self.run.values.insert(slot, value);
        }
        Ok(())
    }

    fn change(&mut self, shape: &Shape, path: &[Sym], value: &Sym, changes: &mut Changes, at: Position) -> Reading<()> {
        self.spend(4, at)?;
        match (shape, path) {
            (Shape::Slot(slot), []) => drop(changes.insert(*slot, value.clone())),
            (Shape::Slot(slot), _) => {
                let old = changes.get(slot).cloned().map_or_else(|| self.read_slot(*slot, at), Ok)?;
                changes.insert(*slot, self.replace(&old, path, value, at)?);
            }
            (Shape::Parts { class, keys, parts, .. }, []) => {
                let value = self.narrow(value, at)?;
                let has_keys = |value: &Value| primitives::function(value).is_ok_and(|f| f.keys == *keys);
                let fits = match &value {
                    Sym::Function(_, own, _) => own == keys,
                    other => one_base([other]) && other.values().all(has_keys),
                };
                if !fits {
                    return Err(Halt::Reshape(Box::new(class.clone())));
                }
                for (key, part) in keys.iter().zip(parts) {
                    let item = self.apply(&value, &Sym::Const(key.clone()), at)?;
                    self.change(part, &[], &item, changes, at)?;
                }
            }
            // As in TLC, an assignment to an element that does not exist changes nothing.
            (Shape::Parts { keys, parts, .. }, [key, rest @ ..]) => {
                if let Some(index) = self.pick(keys, key, at)? {
                    self.change(&parts[index], rest, value, changes, at)?;
                }
            }
        }
        Ok(())
    }

    /// `value` flat, and without the structured values that lie outside the window: those are out of range.
    fn fit(&mut self, slot: SlotId, value: &Sym, at: Position) -> Reading<Sym> {
        if self.store.coding(slot) == Coding::Bits {
            return self.fit_members(slot, value, at);
        }
        self.consider_bits(slot, value)?;
        let flat = self.flatten(value, at)?;
        let flat = self.narrow(&flat, at)?;
        let outside = flat.values().filter(|value| value.as_int().is_none() && !self.store.window.holds(value));
        let outside = List::sorted(outside.cloned());
        if outside.is_empty() {
            return Ok(flat);
        }
        let is_outside = self.satisfies(&flat, at, |value| outside.find(value).is_some())?;
        self.check_range(slot, &is_outside, at)?;
        let Sym::Cases(cases) = flat else { return Err(Halt::Dead) };
        Sym::cases(
            cases.base,
            cases.list.iter().filter(|case| outside.find(&case.1).is_none()).cloned().collect(),
            cases.open,
        )
    }

    /// Fails where the Boolean `is_outside` says that the new value of `slot` has no number.
    pub(super) fn check_range(&mut self, slot: SlotId, is_outside: &Sym, at: Position) -> Reading<()> {
        let (test, name) = (self.test(is_outside), &self.layout.slot(slot).name);
        self.check(test, CauseKind::Range, at, &format!("{name} left the range that was numbered"))
    }

    /// The domain of a `sym` that fits `slot`. An integer outside the window opens it.
    pub(super) fn domain_of(&mut self, slot: SlotId, sym: &Sym) -> Domain {
        if self.store.coding(slot) == Coding::Bits {
            return Domain::closed(bits::members(sym).into_iter().map(|(_, element)| element));
        }
        let listed = |value: &&Value| value.as_int().is_none() || self.store.window.holds(value);
        let open = sym.is_open() || !sym.values().all(|value| listed(&value));
        self.terms.work += sym.values().map(Value::weight).sum::<usize>();
        Domain { open, ..Domain::closed(sym.values().filter(listed).cloned()) }
    }

    /// The number that `slot` gives to a `sym` that fits it.
    pub(super) fn number(&mut self, slot: SlotId, sym: &Sym) -> Term {
        if self.store.coding(slot) == Coding::Bits {
            return self.pack(slot, sym);
        }
        self.encode(sym, &self.store.numbering(slot).clone())
    }

    /// Names the integer that `term` computes, for a message.
    pub(super) fn describe(&self, term: Term) -> String {
        let counter = self.terms.vars(term).iter().find_map(|var| match var {
            Var::Held(slot) | Var::Loaded((slot, _)) => self.store.known(*slot).domain.open.then_some(*slot),
            Var::Step(_) | Var::Place(_) => None,
        });
        counter.map_or("an integer".to_owned(), |slot| self.layout.slot(slot).name.clone())
    }
}

/// The new value of each slot that an assignment changes, in the order of the text.
type Changes = indexmap::IndexMap<SlotId, Sym, rustc_hash::FxBuildHasher>;

fn identity(keys: &List) -> Sym {
    Sym::Const(Value::function(crate::front::pluscal::value::Form::Array, keys.clone(), keys.iter().cloned()))
}
