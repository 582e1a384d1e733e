//! What a program does with the values of some locations, and so which caps they can bear.
//!
//! Invariant: under a cap that the uses [allow](Uses::allow), each register is close to what it holds in the original,
//! and is the same unless it is listed as `blurred`.

use std::collections::BTreeSet;

use super::{Collapse, Reach, Runs, Span};
use crate::limits::{Budget, Limit};
use crate::program::{Expr, Instr, Line, Observable, Op, Place, Program, Reg};

#[derive(Default)]
pub struct Uses {
    /// By thread and place, the registers that may hold such a value.
    pub blurred: Vec<Vec<BTreeSet<Reg>>>,
    /// The constants that one is compared with. A test of its truth compares it with 0.
    pub compared: BTreeSet<i64>,
    /// Whether a constant is added to one that raises it, and whether one that lowers it.
    pub rises: bool,
    pub falls: bool,
    /// Whether anything else is computed from one, or it is an address.
    pub opaque: bool,
    /// The spans of the writes that may put one elsewhere, or may go both to those locations and to others.
    pub strays: Vec<Span>,
}

impl Uses {
    /// The `conditions` are those of the claim. The program's constraint counts too, under any model.
    pub fn new(
        program: &Program,
        reach: &Reach,
        capped: &Runs,
        conditions: &[&Expr<Observable>],
        budget: &Budget,
    ) -> Result<Uses, Limit> {
        let mut uses = Uses::default();
        for (thread, spans) in program.threads.iter().zip(&reach.spans) {
            uses.thread(&thread.code, spans, capped, budget)?;
        }
        let somewhere = Vec::from_iter((0..program.threads.len()).map(|thread| uses.ever_blurred(thread)));
        let is_blurred = |observable: &Observable| match *observable {
            Observable::Reg(thread, reg) => somewhere[thread.index()].contains(&reg),
            Observable::Latest(loc) => capped.has(loc),
            Observable::Pc(_) | Observable::Written(_) => false,
        };
        for condition in conditions.iter().copied().chain([&program.constraint]) {
            budget.check()?;
            uses.test(condition, &is_blurred);
        }
        Ok(uses)
    }

    pub fn ever_blurred(&self, thread: usize) -> BTreeSet<Reg> {
        self.blurred[thread].iter().flatten().copied().collect()
    }

    /// Whether nothing can tell apart the values that `cap` collapses.
    pub fn allow(&self, cap: Collapse) -> bool {
        let is_one_way = match cap {
            Collapse::Floor(bound) => !self.rises && self.compared.iter().all(|&constant| bound < constant),
            Collapse::Ceiling(bound) => !self.falls && self.compared.iter().all(|&constant| constant < bound),
            Collapse::ToZero => self.compared.is_empty(),
        };
        is_one_way && !self.opaque && self.strays.is_empty()
    }

    /// Each line is last looked at with all the registers that are blurred there. Fewer add no use to that.
    fn thread(&mut self, code: &[Line], spans: &[Span], capped: &Runs, budget: &Budget) -> Result<(), Limit> {
        let mut blurred = vec![BTreeSet::new(); code.len()];
        let mut open = BTreeSet::from_iter(Place::range(code.len()));
        while let Some(place) = open.pop_first() {
            budget.check()?;
            let instr = &code[place.index()].instr;
            let after = self.step(instr, &spans[place.index()], capped, blurred[place.index()].clone());
            for next in instr.successors(place) {
                if !after.is_subset(&blurred[next.index()]) {
                    blurred[next.index()].extend(&after);
                    open.insert(next);
                }
            }
        }
        self.blurred.push(blurred);
        Ok(())
    }

    /// Takes the registers that are blurred before `instr` to those that are after it.
    fn step(&mut self, instr: &Instr, span: &Span, capped: &Runs, mut blurred: BTreeSet<Reg>) -> BTreeSet<Reg> {
        let touches = capped.meeting(span).is_some();
        if let Instr::Load(_, address, _) | Instr::Store { address, .. } | Instr::Update { address, .. } = instr {
            self.opaque |= self.is_blurred(address, &|reg| blurred.contains(reg));
        }
        let assigned = match instr {
            Instr::Assign(reg, value) => Some((reg, self.is_blurred(value, &|reg| blurred.contains(reg)))),
            Instr::Load(reg, ..) | Instr::Update { reg, .. } => Some((reg, touches)),
            Instr::Store { .. } | Instr::Branch(..) | Instr::Choose(_) | Instr::Fence(_) | Instr::Stop(_) => None,
        };
        if let Some((reg, blurs)) = assigned {
            blurred.remove(reg);
            blurred.extend(blurs.then_some(reg));
        }
        if let Instr::Branch(test, _) | Instr::Update { guard: test, .. } = instr {
            self.test(test, &|reg| blurred.contains(reg));
        }
        if let Instr::Store { value, .. } | Instr::Update { value, .. } = instr {
            let leaks = self.is_blurred(value, &|reg| blurred.contains(reg));
            self.strays.extend(((leaks || touches) && !capped.contain(span)).then(|| span.clone()));
        }
        blurred
    }

    fn test<V>(&mut self, test: &Expr<V>, blurred: &impl Fn(&V) -> bool) {
        if self.is_blurred(test, blurred) {
            self.compared.insert(0);
        }
    }

    /// Whether a cap may change the value of `expr`. This records how it uses the `blurred` variables.
    fn is_blurred<V>(&mut self, expr: &Expr<V>, blurred: &impl Fn(&V) -> bool) -> bool {
        match expr {
            Expr::Const(_) => false,
            Expr::Var(var) => blurred(var),
            Expr::Apply(op, a, b) => {
                (self.is_blurred(a, blurred) | self.is_blurred(b, blurred)) && self.operate(*op, a, b)
            }
            Expr::If(test, yes, no) => {
                self.test(test, blurred);
                self.is_blurred(yes, blurred) | self.is_blurred(no, blurred)
            }
            Expr::Lookup(_, index) => {
                let is_blurred = self.is_blurred(index, blurred);
                self.opaque |= is_blurred;
                is_blurred
            }
        }
    }

    /// The same for `a op b`, of which one is blurred.
    fn operate<V>(&mut self, op: Op, a: &Expr<V>, b: &Expr<V>) -> bool {
        let direction = match (op, a, b) {
            (Op::Eq | Op::Ne | Op::Lt | Op::Le, &Expr::Const(constant), _)
            | (Op::Eq | Op::Ne | Op::Lt | Op::Le, _, &Expr::Const(constant)) => {
                self.compared.insert(constant);
                return false;
            }
            (Op::Add, Expr::Const(step), _) | (Op::Add, _, Expr::Const(step)) => step.signum(),
            (Op::Sub, _, Expr::Const(step)) => -step.signum(),
            _ => {
                self.opaque = true;
                0
            }
        };
        self.rises |= direction > 0;
        self.falls |= direction < 0;
        true
    }
}
