//! From the body of a thread to its code, with procedures inlined.
//!
//! Invariant: while code is being emitted, the `Place` in a jump is an index into `targets`. Temporaries form a stack,
//! and no expression assigns a register of its own body, so a term keeps its value while later operands are evaluated.

mod access;
mod statement;
mod value;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ast::{At, Block, Name, Template};
use super::context::{Context, Result};
use super::globals::{Cells, Constants, Globals, Map};
use super::limit;
use super::scope::{Scope, Scopes};
use super::term::Term;
use super::tidy::{Draft, Role, tidy};
use crate::front::{Cause, CauseKind, PlaceNames, Slot, jumps, most};
use crate::program::{Ending, Instr, Mark, Place, Reg};

type Value = Term<Reg>;

/// A thread, lowered.
pub struct Lowered<'a> {
    pub name: String,
    pub code: Vec<Draft>,
    pub registers: Vec<Slot>,
    /// The names of its body.
    pub bindings: Map<'a, Binding>,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Constant(i64),
    Registers(Cells),
}

impl Binding {
    fn register(reg: Reg) -> Self {
        Binding::Registers(Cells { base: reg.index(), len: None })
    }
}

/// What the threads of a program have used so far.
#[derive(Default)]
pub struct Totals {
    instructions: usize,
    /// The first fence.
    pub fence: Option<At>,
}

/// A place to jump to, which may not be known yet.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Target(Place);

/// What becomes of the value that a procedure returns.
#[derive(Clone, Copy)]
enum Outcome {
    Dropped,
    Assigned(Reg),
    /// Jump to the target if its truth is this.
    Tested(bool, Target),
}

/// The body being lowered: a thread's, or one inlined copy of a procedure's.
struct Frame<'a> {
    /// Put before the names of its registers.
    prefix: String,
    bindings: Map<'a, Binding>,
    labels: Map<'a, Target>,
    /// Where `continue` and `break` go in each open loop.
    loops: Vec<(Target, Target)>,
    outcome: Outcome,
    exit: Target,
}

struct Lowering<'a, 'g> {
    cx: &'a Context<'a>,
    globals: &'g Globals<'a>,
    scopes: &'g Scopes<'a>,
    totals: &'g mut Totals,
    name: String,
    code: Vec<Draft>,
    targets: Vec<Place>,
    /// The failed checks and assumptions, which go after the thread's end.
    stops: Vec<(Target, At, Option<Box<Cause>>)>,
    registers: Vec<Slot>,
    /// Keyed by declaration and size. All copies of a procedure share its registers, as no two run at once.
    allocated: FxHashMap<(At, Option<usize>), Cells>,
    temporaries: Vec<Reg>,
    /// How many of the temporaries are in use.
    held: usize,
    depth: usize,
    frame: Frame<'a>,
}

/// Lowers the thread that `template` has for the value `copy` of its variable.
pub fn thread<'a>(
    cx: &'a Context,
    globals: &Globals<'a>,
    scopes: &Scopes<'a>,
    totals: &mut Totals,
    (template, scope): (&'a Template, &Scope<'a>),
    copy: Option<i64>,
) -> Result<Lowered<'a>> {
    let name = cx.text(template.name);
    let name = copy.map_or_else(|| name.to_owned(), |copy| format!("{name}({copy})"));
    let exit = Target(Place(0));
    let mut lowering = Lowering {
        cx,
        globals,
        scopes,
        totals,
        name,
        code: Vec::new(),
        targets: vec![Place(0)],
        stops: Vec::new(),
        registers: Vec::new(),
        allocated: FxHashMap::default(),
        temporaries: Vec::new(),
        held: 0,
        depth: 0,
        frame: Frame::new(String::new(), Outcome::Dropped, exit),
    };
    if let Some((range, copy)) = template.range.as_ref().zip(copy) {
        lowering.frame.bindings.insert(cx.text(range.variable), Binding::Constant(copy));
    }
    lowering.declare(scope, template.name.at)?;
    lowering.block(&template.body)?;
    lowering.finish(&template.body)
}

impl Frame<'_> {
    fn new(prefix: String, outcome: Outcome, exit: Target) -> Self {
        Frame { prefix, bindings: Map::default(), labels: Map::default(), loops: Vec::new(), outcome, exit }
    }
}

impl<'a> Lowering<'a, '_> {
    fn finish(mut self, body: &Block) -> Result<Lowered<'a>> {
        self.bind(self.frame.exit);
        self.emit(body.end, Instr::Stop(Ending::Ended))?;
        for (target, at, cause) in std::mem::take(&mut self.stops) {
            self.bind(target);
            let ending = if cause.is_some() { Ending::Failed } else { Ending::Assumed };
            self.emit(at, Instr::Stop(ending))?.cause = cause;
        }
        jumps::resolve(self.code.iter_mut().map(|line| &mut line.instr), &self.targets);
        tidy(&mut self.code);
        Ok(Lowered { name: self.name, code: self.code, registers: self.registers, bindings: self.frame.bindings })
    }

    /// Gives the frame its labels, and the registers of `scope` that are not yet bound. Returns those.
    fn declare(&mut self, scope: &Scope<'a>, at: At) -> Result<Vec<Cells>> {
        self.cx.spend(at, scope.labels.len() + scope.registers.len())?;
        self.frame.labels = scope.labels.keys().map(|&label| (label, self.target())).collect();
        let mut fresh = Vec::new();
        for (&text, &(name, size)) in &scope.registers {
            if self.frame.bindings.contains_key(text) {
                continue;
            }
            let local = |name: &str| match self.frame.bindings.get(name) {
                Some(Binding::Constant(value)) => Some(Some(*value)),
                binding => (binding.is_some() || scope.registers.contains_key(name)).then_some(None),
            };
            let mut constants = Constants { cx: self.cx, globals: self.globals, local: &local };
            let len = size.map(|size| constants.size(size)).transpose()?;
            let cells = self.allocate(name, len)?;
            self.frame.bindings.insert(text, Binding::Registers(cells));
            fresh.push(cells);
        }
        Ok(fresh)
    }

    fn allocate(&mut self, name: Name, len: Option<usize>) -> Result<Cells> {
        if let Some(cells) = self.allocated.get(&(name.at, len)) {
            return Ok(*cells);
        }
        let cells = Cells { base: self.registers.len(), len };
        self.make_room(name.at, cells.range().len(), self.frame.prefix.len() + name.len as usize)?;
        self.registers.extend(cells.slots(&format!("{}{}", self.frame.prefix, self.cx.text(name))));
        self.allocated.insert((name.at, len), cells);
        Ok(cells)
    }

    /// Pays for `count` more registers, whose names have `bytes` bytes.
    fn make_room(&self, at: At, count: usize, bytes: usize) -> Result<()> {
        self.cx.within(at, self.registers.len().saturating_add(count), most::REGISTERS, "registers in a thread")?;
        self.cx.spend(at, count * (4 + bytes / 32))
    }

    fn temporary(&mut self, at: At) -> Result<Reg> {
        if self.held == self.temporaries.len() {
            self.make_room(at, 1, 0)?;
            self.temporaries.push(Reg::new(self.registers.len()));
            self.registers.push(Slot { name: format!("${}", self.held), hidden: true, ..Slot::default() });
        }
        self.held += 1;
        Ok(self.temporaries[self.held - 1])
    }

    /// Runs `lower` one level deeper.
    fn nested<T>(&mut self, at: At, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cx.spend(at, 1)?;
        self.depth += 1;
        self.cx.within(at, self.depth, limit::INLINED_NESTING, "nesting after inlining")?;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    /// Runs `lower`, and frees the temporaries that it took.
    fn releasing<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let held = self.held;
        let lowered = lower(self);
        self.held = held;
        lowered
    }

    fn emit(&mut self, at: At, instr: Instr) -> Result<&mut Draft> {
        self.totals.instructions += 1;
        self.cx.within(at, self.totals.instructions, most::INSTRUCTIONS, "instructions after inlining")?;
        let names = PlaceNames { position: self.cx.position(at), ..PlaceNames::default() };
        self.code.push(Draft { instr, role: Role::Ordinary, mark: Mark::Unmarked, names, cause: None });
        Ok(self.code.last_mut().expect("a line was just added"))
    }

    fn assign(&mut self, at: At, reg: Reg, value: Value) -> Result<()> {
        self.emit(at, Instr::Assign(reg, value.expr)).map(drop)
    }

    fn target(&mut self) -> Target {
        self.targets.push(Place(0));
        Target(Place::new(self.targets.len() - 1))
    }

    /// Makes `target` the next line to be emitted.
    fn bind(&mut self, target: Target) {
        self.targets[target.0.index()] = Place::new(self.code.len());
    }

    fn here(&mut self) -> Target {
        let target = self.target();
        self.bind(target);
        target
    }

    fn jump(&mut self, at: At, target: Target) -> Result<()> {
        self.emit(at, Instr::goto(target.0)).map(drop)
    }

    /// A step that does nothing.
    fn pass(&mut self, at: At, role: Role) -> Result<&mut Draft> {
        let next = self.target();
        self.targets[next.0.index()] = Place::new(self.code.len() + 1);
        let line = self.emit(at, Instr::goto(next.0))?;
        line.role = role;
        Ok(line)
    }

    fn jump_if(&mut self, at: At, test: Value, target: Target) -> Result<()> {
        match test.known() {
            Some(true) => self.jump(at, target),
            // The test is a step even so, and a label before it must not slide past.
            Some(false) => self.pass(at, Role::Ordinary).map(drop),
            None => self.emit(at, Instr::Branch(test.expr, target.0)).map(drop),
        }
    }

    /// A place where the thread stops: for a violation, if there is one to complete "the thread …".
    fn stop(&mut self, at: At, violation: Option<(CauseKind, &str)>) -> Result<Target> {
        let target = self.target();
        let cause = violation.map(|(kind, predicate)| {
            Box::new(Cause { kind, position: self.cx.position(at), text: format!("{} {predicate}", self.name) })
        });
        self.cx.spend(at, cause.as_ref().map_or(0, |cause| 8 + cause.text.len() / 32))?;
        self.stops.push((target, at, cause));
        Ok(target)
    }

    /// Emits the entry of a statement with these labels.
    fn label(&mut self, labels: &[Name]) -> Result<()> {
        let texts: Vec<Arc<str>> = labels.iter().map(|&label| self.cx.text(label).into()).collect();
        self.cx.spend(labels[0].at, texts.iter().map(|text| 1 + text.len() / 32).sum())?;
        texts.iter().for_each(|label| self.bind(self.frame.labels[&**label]));
        let any = |prefix| texts.iter().any(|label| label.starts_with(prefix));
        let line = self.pass(labels[0].at, Role::Entry)?;
        line.mark = match (any("progress"), any("idle")) {
            (true, _) => Mark::Progress,
            (_, true) => Mark::Idle,
            _ => Mark::Unmarked,
        };
        line.names.labels = texts;
        Ok(())
    }
}
