//! Statements, and the inlining of calls.

use super::{Binding, Frame, Lowering, Outcome, Target, Value};
use crate::front::CauseKind;
use crate::front::sra::ast::{Action, At, Block, Call, Expr, Form, Range, Statement};
use crate::front::sra::context::Result;
use crate::front::sra::scope::restore;
use crate::front::sra::tidy::Role;
use crate::program::{Expr as Core, Instr, Op, Reg};

impl<'a> Lowering<'a, '_> {
    pub(super) fn block(&mut self, block: &'a Block) -> Result<()> {
        self.cx.spend(block.end, 1)?;
        for statement in &block.statements {
            self.nested(statement.at, |this| this.releasing(|this| this.labelled(statement)))?;
        }
        Ok(())
    }

    fn labelled(&mut self, statement: &'a Statement) -> Result<()> {
        if statement.labels.is_empty() {
            return self.action(statement.at, &statement.action);
        }
        self.label(&statement.labels)?;
        let start = self.code.len();
        self.action(statement.at, &statement.action)?;
        if self.code[start..].iter().all(|line| line.role == Role::Reset) {
            self.pass(statement.at, Role::Ordinary)?;
        }
        Ok(())
    }

    fn action(&mut self, at: At, action: &'a Action) -> Result<()> {
        match action {
            Action::Assign(target, value) => self.assignment(target, value),
            Action::Evaluate(expr) => self.deliver(expr, Outcome::Dropped),
            Action::If(arms, otherwise) => self.conditional(arms, otherwise.as_ref()),
            Action::Goto(label) => self.jump(at, self.frame.labels[self.cx.text(*label)]),
            Action::While(test, body) => {
                let (head, exit) = (self.here(), self.target());
                test.iter().try_for_each(|test| self.branch(test, false, exit))?;
                self.loop_body(body, head, exit)?;
                self.jump(body.end, head)?;
                self.bind(exit);
                Ok(())
            }
            Action::For(range, body) => self.count(at, range, body),
            Action::Either(arms) => {
                let (starts, done): (Vec<_>, _) = (arms.iter().map(|_| self.target()).collect(), self.target());
                self.emit(at, Instr::Choose(starts.iter().map(|start| start.0).collect()))?;
                for (start, arm) in starts.into_iter().zip(arms) {
                    self.bind(start);
                    self.block(arm)?;
                    self.jump(arm.end, done)?;
                }
                self.bind(done);
                Ok(())
            }
            Action::Await(test) => {
                let head = self.here();
                self.branch(test, false, head)
            }
            Action::Assume(test) => {
                let stop = self.stop(at, None)?;
                self.branch(test, false, stop)
            }
            Action::Assert(test, text) => {
                let predicate = format!("fails the assertion `{}`", self.cx.quote(*text));
                let stop = self.stop(at, Some((CauseKind::Assertion, &predicate)))?;
                self.pass(at, Role::Entry)?.names.assertion = true;
                self.branch(test, false, stop)
            }
            Action::Return(value) => {
                match value {
                    Some(value) => self.deliver(value, self.frame.outcome)?,
                    None => self.deliver_zero(at)?,
                }
                self.jump(at, self.frame.exit)
            }
            Action::Break | Action::Continue => {
                let &(again, exit) = self.frame.loops.last().expect("the scope was checked");
                self.jump(at, if matches!(action, Action::Break) { exit } else { again })
            }
            Action::Fence => self.fence(at),
            Action::Skip => self.pass(at, Role::Kept).map(drop),
            Action::Local(_) => Ok(()),
        }
    }

    fn conditional(&mut self, arms: &'a [(Expr, Block)], otherwise: Option<&'a Block>) -> Result<()> {
        let done = self.target();
        for (index, (test, body)) in arms.iter().enumerate() {
            let next = self.target();
            self.branch(test, false, next)?;
            self.block(body)?;
            if index + 1 < arms.len() || otherwise.is_some() {
                self.jump(body.end, done)?;
            }
            self.bind(next);
        }
        otherwise.into_iter().try_for_each(|body| self.block(body))?;
        self.bind(done);
        Ok(())
    }

    fn loop_body(&mut self, body: &'a Block, again: Target, exit: Target) -> Result<()> {
        self.frame.loops.push((again, exit));
        self.block(body)?;
        self.frame.loops.pop();
        Ok(())
    }

    /// A `for` loop.
    fn count(&mut self, at: At, range: &'a Range, body: &'a Block) -> Result<()> {
        let counter = Reg::new(self.allocate(range.variable, None)?.base);
        self.releasing(|this| this.deliver(&range.from, Outcome::Assigned(counter)))?;
        let held = self.held;
        let mut bound = self.value(&range.to)?;
        if bound.constant().is_none() {
            // The body may assign the registers that it was computed from.
            bound = self.spill(range.to.at, held, bound)?;
        }
        let (head, again, exit) = (self.here(), self.target(), self.target());
        self.jump_if(at, bound.apply(Op::Le, Value::var(counter)), exit)?;
        let name = self.cx.text(range.variable);
        let hidden = self.frame.bindings.insert(name, Binding::register(counter));
        self.loop_body(body, again, exit)?;
        restore(&mut self.frame.bindings, name, hidden);
        self.bind(again);
        self.assign(at, counter, Value::var(counter).apply(Op::Add, 1))?;
        self.jump(at, head)?;
        self.bind(exit);
        Ok(())
    }

    /// Evaluates `expr` for `outcome`. A register is assigned by a step of its own, after every access.
    pub(super) fn deliver(&mut self, expr: &'a Expr, outcome: Outcome) -> Result<()> {
        match (&expr.form, outcome) {
            (Form::Call(call), _) => self.call(call, outcome),
            (_, Outcome::Tested(wanted, target)) => self.branch(expr, wanted, target),
            (_, Outcome::Assigned(reg)) => self.value(expr).and_then(|value| self.assign(expr.at, reg, value)),
            (_, Outcome::Dropped) => self.value(expr).map(drop),
        }
    }

    fn deliver_zero(&mut self, at: At) -> Result<()> {
        match self.frame.outcome {
            Outcome::Dropped => Ok(()),
            Outcome::Assigned(reg) => self.assign(at, reg, 0.into()),
            Outcome::Tested(wanted, target) => self.jump_if(at, (!wanted).into(), target),
        }
    }

    pub(super) fn call(&mut self, call: &'a Call, outcome: Outcome) -> Result<()> {
        let at = call.name.at;
        let (index, name, &procedure) =
            self.globals.procedures.get_full(self.cx.text(call.name)).expect("the scope was checked");
        let scope = &self.scopes.procedures[index];
        let held = self.held;
        let arguments = call.arguments.iter().map(|argument| self.operand(argument)).collect::<Result<Vec<_>>>()?;
        let frame = Frame::new(format!("{name}."), outcome, self.target());
        let caller = std::mem::replace(&mut self.frame, frame);
        for (&parameter, argument) in procedure.parameters.iter().zip(arguments) {
            let text = self.cx.text(parameter);
            // A procedure can't change its caller's registers, so a parameter that it only reads needs no copy.
            let binding = match (scope.registers.contains_key(text), &argument.expr) {
                (false, Core::Const(value)) => Binding::Constant(*value),
                (false, Core::Var(reg)) => Binding::register(*reg),
                _ => {
                    let reg = Reg::new(self.allocate(parameter, None)?.base);
                    self.assign(at, reg, argument)?;
                    Binding::register(reg)
                }
            };
            self.frame.bindings.insert(text, binding);
        }
        for reg in self.declare(scope, at)?.into_iter().flat_map(|cells| cells.range()) {
            self.emit(at, Instr::Assign(Reg::new(reg), Core::Const(0)))?.role = Role::Reset;
        }
        self.block(&procedure.body)?;
        self.deliver_zero(procedure.body.end)?;
        self.bind(self.frame.exit);
        self.frame = caller;
        self.held = held;
        Ok(())
    }
}
