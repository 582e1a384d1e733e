//! What a program does with the values of some locations, and so which caps they can bear.
//!
//! Invariant: under a cap that the uses [allow](Uses::allow), each register is close to what it holds in the original,
//! and is the same unless it is listed as `tainted`.

use std::collections::BTreeSet;

use super::{Collapse, Reach, Runs, Span};
use crate::limits::{Budget, Limit};
use crate::program::{Expr, Instr, Line, Observable, Op, Place, Program, Reg};

#[derive(Default)]
pub struct Uses {
    /// By thread and place, the registers that may hold such a value.
    pub tainted: Vec<Vec<BTreeSet<Reg>>>,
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
        let somewhere = Vec::from_iter((0..program.threads.len()).map(|thread| uses.ever_tainted(thread)));
        let is_tainted = |observable: &Observable| match *observable {
            Observable::Reg(thread, reg) => somewhere[thread.index()].contains(&reg),
            Observable::Latest(loc) => capped.has(loc),
            Observable::Pc(_) | Observable::Written(_) => false,
        };
        for condition in conditions.iter().copied().chain([&program.constraint]) {
            budget.check()?;
            uses.test(condition, &is_tainted);
        }
        Ok(uses)
    }

    pub fn ever_tainted(&self, thread: usize) -> BTreeSet<Reg> {
        self.tainted[thread].iter().flatten().copied().collect()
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

    /// Each line is last looked at with all the registers that are tainted there. Fewer add no use to that.
    fn thread(&mut self, code: &[Line], spans: &[Span], capped: &Runs, budget: &Budget) -> Result<(), Limit> {
        let mut tainted = vec![BTreeSet::new(); code.len()];
        let mut open = BTreeSet::from_iter(Place::range(code.len()));
        while let Some(place) = open.pop_first() {
            budget.check()?;
            let instr = &code[place.index()].instr;
            let after = self.step(instr, &spans[place.index()], capped, tainted[place.index()].clone());
            for next in instr.successors(place) {
                if !after.is_subset(&tainted[next.index()]) {
                    tainted[next.index()].extend(&after);
                    open.insert(next);
                }
            }
        }
        self.tainted.push(tainted);
        Ok(())
    }

    /// Takes the registers that are tainted before `instr` to those that are after it.
    fn step(&mut self, instr: &Instr, span: &Span, capped: &Runs, mut tainted: BTreeSet<Reg>) -> BTreeSet<Reg> {
        let touches = capped.meeting(span).is_some();
        if let Instr::Load(_, address, _) | Instr::Store { address, .. } | Instr::Update { address, .. } = instr {
            self.opaque |= self.is_tainted(address, &|reg| tainted.contains(reg));
        }
        let assigned = match instr {
            Instr::Assign(reg, value) => Some((reg, self.is_tainted(value, &|reg| tainted.contains(reg)))),
            Instr::Load(reg, ..) | Instr::Update { reg, .. } => Some((reg, touches)),
            Instr::Store { .. } | Instr::Branch(..) | Instr::Choose(_) | Instr::Fence(_) | Instr::Stop(_) => None,
        };
        if let Some((reg, taints)) = assigned {
            tainted.remove(reg);
            tainted.extend(taints.then_some(reg));
        }
        if let Instr::Branch(test, _) | Instr::Update { guard: test, .. } = instr {
            self.test(test, &|reg| tainted.contains(reg));
        }
        if let Instr::Store { value, .. } | Instr::Update { value, .. } = instr {
            let leaks = self.is_tainted(value, &|reg| tainted.contains(reg));
            self.strays.extend(((leaks || touches) && !capped.contain(span)).then(|| span.clone()));
        }
        tainted
    }

    fn test<V>(&mut self, test: &Expr<V>, tainted: &impl Fn(&V) -> bool) {
        if self.is_tainted(test, tainted) {
            self.compared.insert(0);
        }
    }

    /// Whether a cap may change the value of `expr`. This records how it uses the `tainted` variables.
    fn is_tainted<V>(&mut self, expr: &Expr<V>, tainted: &impl Fn(&V) -> bool) -> bool {
        match expr {
            Expr::Const(_) => false,
            Expr::Var(var) => tainted(var),
            Expr::Apply(op, a, b) => {
                (self.is_tainted(a, tainted) | self.is_tainted(b, tainted)) && self.operate(*op, a, b)
            }
            Expr::If(test, yes, no) => {
                self.test(test, tainted);
                self.is_tainted(yes, tainted) | self.is_tainted(no, tainted)
            }
            Expr::Lookup(_, index) => {
                let is_tainted = self.is_tainted(index, tainted);
                self.opaque |= is_tainted;
                is_tainted
            }
        }
    }

    /// The same for `a op b`, of which one is tainted.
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
