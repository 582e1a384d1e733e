//! The strides that a sample can take, and where they lead. Table entries are numbered as they are first met.

mod listing;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::clocks::Clocks;
use super::memory::{Memory, Rules};
use super::sample::Sample;
use super::usage::Usage;
use super::views::{Access, Views};
use crate::certificate::Holder;
use crate::limits::{Budget, Limit};
use crate::program::{Ending, Expr, Fault, Instr, Loc, Observable, Order, Place, Tid};
use crate::search::Counter;
use crate::search::tuning::MOST_MESSAGES;
use crate::tables::{Entries, Origin, Path, StateId, Strides, Touch, ValueId};

/// One stride. It means the same however the tables grow.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub thread: Tid,
    /// How many places before the last is the message that it reads or is put after. Under SC that is 0.
    pub age: u32,
    /// Which of the paths on those values it takes.
    pub path: u32,
}

/// A stride that is open to a thread.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub stride: Stride,
    pub target: Option<StateId>,
    /// It fails an assumption or leads nowhere.
    pub shunned: bool,
    /// It writes another value than the one that it comes after.
    pub changes: bool,
}

/// Why a path leads to no state.
#[derive(Clone, Copy, Debug)]
pub enum Dead {
    Fault(Tid, Place),
    Full(Counter),
}

type Writes = SmallVec<[(Loc, ValueId); 2]>;

#[derive(Debug)]
struct Outcome {
    target: Result<StateId, Dead>,
    writes: Writes,
    updates: bool,
    order: Option<Order>,
    /// It fails an assumption, which wastes the thread for the rest of a walk.
    gives_up: bool,
    taken: bool,
}

/// The strides from one state, as a decision tree on the values that they read.
#[derive(Clone, Copy, Debug)]
enum Node {
    Unknown,
    Ask(Loc),
    /// A range of [`Stepper::outcomes`].
    Paths(u32, u32),
}

pub struct Stepper<'a> {
    pub strides: &'a Strides<'a>,
    pub rules: Rules,
    pub entries: Entries,
    pub usage: Usage,
    /// What the strides so far have both read and written: a location, and the two values.
    pub updates: FxHashSet<(Loc, ValueId, ValueId)>,
    /// How many entries have been added, and how many updates are no longer barred.
    pub growth: usize,
    /// How many instructions have been folded into edges.
    pub folded: usize,
    /// Over views no location keeps more messages than this, so that a history can be run again with the same ages.
    pub most_messages: usize,
    /// The first table that refused an entry.
    pub full: Option<Counter>,
    /// If set, it gets each distinct stride the first time that it is taken, with the state before it.
    pub firsts: Option<Vec<(Sample, Stride)>>,
    budget: &'a Budget,
    /// By thread and state.
    roots: Vec<Vec<Option<u32>>>,
    nodes: Vec<Node>,
    children: FxHashMap<(u32, ValueId), u32>,
    outcomes: Vec<Outcome>,
}

impl<'a> Stepper<'a> {
    pub fn new(strides: &'a Strides<'a>, rules: Rules, budget: &'a Budget) -> Stepper<'a> {
        let entries = Entries::empty(strides.program);
        let roots = vec![Vec::new(); entries.states.len()];
        let (nodes, children, outcomes) = Default::default();
        Stepper {
            strides,
            rules,
            entries,
            usage: Usage::new(strides.program),
            updates: FxHashSet::default(),
            growth: 0,
            folded: 0,
            most_messages: MOST_MESSAGES,
            full: None,
            firsts: None,
            budget,
            roots,
            nodes,
            children,
            outcomes,
        }
    }

    pub fn sequential(&self) -> bool {
        self.rules == Rules::Sequential
    }

    pub fn start(&self, Origin { states, values }: &Origin) -> Sample {
        let memory = match self.rules {
            Rules::Sequential | Rules::Appending => {
                Memory::Clocks(Clocks::new(states.len(), values, self.sequential()))
            }
            Rules::Views(seq_cst) => Memory::Views(Views::new(states.len(), values, seq_cst, self.usage.halves)),
        };
        Sample { states: SmallVec::from_slice(states), memory }
    }

    /// Under C11: whether the next access of `thread` conflicts with one that it has not seen.
    pub fn races(&self, sample: &Sample, thread: Tid) -> bool {
        let mut lags = sample.memory.lags(Holder::Cur(thread)).peekable();
        let own = lags
            .peek()
            .and_then(|_| self.strides.shadow(thread, self.entries.state(thread, sample.states[thread.index()])));
        own.is_some_and(|own| lags.any(|other| other.loc == own.loc && own.role.conflicts(other.role)))
    }

    pub fn holds(&self, sample: &Sample, condition: &Expr<Observable>) -> Result<bool, Fault> {
        Ok(self.entries.eval(self.strides.program, condition, |component| sample.entry(component))? != 0)
    }

    pub fn may_step(&self, sample: &Sample) -> bool {
        !self.sequential() || self.holds(sample, &self.strides.program.constraint) == Ok(true)
    }

    fn node(&mut self) -> u32 {
        self.nodes.push(Node::Unknown);
        self.nodes.len() as u32 - 1
    }

    fn child(&mut self, node: u32, value: ValueId) -> u32 {
        self.children.get(&(node, value)).copied().unwrap_or_else(|| {
            let child = self.node();
            self.children.insert((node, value), child);
            child
        })
    }

    fn root(&mut self, thread: Tid, state: StateId) -> u32 {
        self.roots[thread.index()].get(state.index()).copied().flatten().unwrap_or_else(|| {
            let root = self.node();
            let roots = &mut self.roots[thread.index()];
            roots.resize(roots.len().max(state.index() + 1), None);
            roots[state.index()] = Some(root);
            root
        })
    }

    /// The outcomes of `thread`'s stride when it reads at `age`, and the last location that it asks for.
    fn paths(&mut self, sample: &Sample, thread: Tid, age: usize) -> Result<(Range<usize>, Option<Loc>), Limit> {
        let root = self.root(thread, sample.states[thread.index()]);
        let (mut node, mut asked) = (root, None);
        loop {
            match self.nodes[node as usize] {
                Node::Paths(from, to) => return Ok((from as usize..to as usize, asked)),
                Node::Ask(loc) => (node, asked) = (self.child(node, sample.memory.value(loc, age)), Some(loc)),
                Node::Unknown => {
                    self.learn(sample, thread, age, root)?;
                    node = root;
                }
            }
        }
    }

    /// Runs the stride on the core program, and adds what it does to the decision tree at `root`.
    fn learn(&mut self, sample: &Sample, thread: Tid, age: usize, root: u32) -> Result<(), Limit> {
        let from = self.strides.restore(thread, self.entries.state(thread, sample.states[thread.index()]));
        let place = from.place;
        let (mut asked, mut paths) = (Vec::new(), Vec::new());
        let value = |loc| {
            if !asked.contains(&loc) {
                asked.push(loc);
            }
            self.entries.value(loc, sample.memory.value(loc, age))
        };
        self.strides.each_path(thread, from, self.budget, value, |path| {
            paths.push(path);
            Ok::<(), Limit>(())
        })?;
        let mut node = root;
        for loc in asked {
            self.nodes[node as usize] = Node::Ask(loc);
            node = self.child(node, sample.memory.value(loc, age));
        }
        let first = self.outcomes.len() as u32;
        for path in paths {
            self.budget.check()?;
            let outcome = self.outcome(thread, place, path);
            self.outcomes.push(outcome);
        }
        self.nodes[node as usize] = Node::Paths(first, self.outcomes.len() as u32);
        Ok(())
    }

    fn outcome(&mut self, thread: Tid, from: Place, path: Path) -> Outcome {
        let (mut writes, touches) = (SmallVec::new(), path.touches.clone());
        let (updates, order) = (path.updates, self.strides.order(thread, from, path.updates));
        if let (Some(touch), Some(order)) = (path.touches.first(), order) {
            self.usage.note(thread, touch, order);
        }
        let target = self.follow(thread, path, &mut writes).and_then(|state| self.enter(thread, &state));
        for Touch { loc, read, written } in touches {
            let find = |value: Option<i64>| value.and(self.entries.find_value(loc, value));
            if let Some((read, written)) = find(read).zip(find(written)) {
                self.updates.insert((loc, read, written));
                self.growth += usize::from(self.entries.barred.remove(&(loc, read, written)));
            }
        }
        let gives_up = target.is_ok_and(|target| {
            let place = self.entries.state(thread, target).place;
            self.strides.program.line(thread, place).instr == Instr::Stop(Ending::Assumed)
        });
        Outcome { target, writes, updates, order, gives_up, taken: false }
    }

    /// Visits each stride that `thread` can take in `sample`, with whether a walk should shun it.
    pub fn each_stride(
        &mut self,
        sample: &Sample,
        thread: Tid,
        mut visit: impl FnMut(Stride, bool),
    ) -> Result<(), Limit> {
        self.each_offer(sample, thread, |offer| visit(offer.stride, offer.shunned))
    }

    /// The same, with what each stride would do.
    pub fn each_offer(&mut self, sample: &Sample, thread: Tid, mut visit: impl FnMut(Offer)) -> Result<(), Limit> {
        let (newest, asked) = self.paths(sample, thread, 0)?;
        let views = sample.memory.views();
        let stored = || views.and(self.outcomes[newest.clone()].first()?.writes.first().map(|&(loc, _)| loc));
        let loc = asked.or_else(stored);
        // Stale messages mostly repeat a few values, and the value settles the outcomes.
        let mut known: [_; 8] = std::array::from_fn(|_| (None, 0..0));
        for age in 0..=loc.map_or(0, |loc| sample.memory.oldest(Holder::Cur(thread), loc)) {
            let outcomes = match asked.filter(|_| age > 0).map(|loc| sample.memory.value(loc, age)) {
                None => newest.clone(),
                Some(value) => {
                    let (met, outcomes) = &mut known[value.index() % 8];
                    if met.replace(value) != Some(value) {
                        *outcomes = self.paths(sample, thread, age)?.0;
                    }
                    outcomes.clone()
                }
            };
            for (outcome, path) in self.outcomes[outcomes].iter().zip(0..) {
                let stale = || match views {
                    Some(views) => outcome.access(thread, asked, age).is_some_and(|access| views.allows_stale(access)),
                    None => !outcome.updates,
                };
                if age == 0 || stale() {
                    visit(Offer {
                        stride: Stride { thread, age: age as u32, path },
                        target: outcome.target.ok(),
                        shunned: outcome.gives_up || outcome.target.is_err(),
                        changes: outcome.writes.iter().any(|&(loc, value)| sample.memory.value(loc, age) != value),
                    });
                }
            }
        }
        Ok(())
    }

    /// A stride of `thread` that is not shunned, and leads to none of its first `known` states.
    pub fn stride_past(&mut self, sample: &Sample, thread: Tid, known: usize) -> Result<Option<Stride>, Limit> {
        let mut strides = Vec::new();
        self.each_stride(sample, thread, |stride, shun| strides.extend((!shun).then_some(stride)))?;
        for stride in strides {
            let first = self.paths(sample, thread, stride.age as usize)?.0.start;
            if self.outcomes[first + stride.path as usize].target.is_ok_and(|target| target.index() >= known) {
                return Ok(Some(stride));
            }
        }
        Ok(None)
    }

    /// Takes `stride`, and keeps at most `most` messages of a location that it writes.
    pub fn take(&mut self, sample: &mut Sample, stride: Stride, most: usize) -> Result<Result<(), Dead>, Limit> {
        let (outcomes, asked) = self.paths(sample, stride.thread, stride.age as usize)?;
        let outcome = &mut self.outcomes[outcomes.start + stride.path as usize];
        if let Some(firsts) = &mut self.firsts
            && !std::mem::replace(&mut outcome.taken, true)
        {
            firsts.push((sample.clone(), stride));
        }
        let (thread, age) = (stride.thread, stride.age as usize);
        Ok(outcome.target.map(|target| {
            sample.states[thread.index()] = target;
            match &mut sample.memory {
                Memory::Clocks(clocks) => {
                    asked.into_iter().for_each(|loc| clocks.read(thread, loc, age));
                    for &(loc, value) in &outcome.writes {
                        if self.strides.model.stores_exchange() {
                            clocks.read(thread, loc, 0);
                        }
                        clocks.write(thread, loc, value);
                        clocks.forget(loc, most);
                    }
                }
                Memory::Views(views) => match outcome.access(thread, asked, age) {
                    Some(access) => {
                        let used = self.usage.of(access.loc);
                        views.access(access, used.may_race(), used.atomic);
                        if access.written.is_some() {
                            views.forget(access.loc, &self.usage.holders, most.min(self.most_messages));
                        }
                    }
                    None => outcome.order.into_iter().for_each(|order| views.fence(thread, order)),
                },
            }
        }))
    }

    /// The one access of `stride`, unless it has none or is a stride under SC.
    pub fn touch(&mut self, sample: &Sample, stride: Stride) -> Result<Option<Touch<ValueId>>, Limit> {
        let (outcomes, asked) = self.paths(sample, stride.thread, stride.age as usize)?;
        let access =
            self.outcomes[outcomes.start + stride.path as usize].access(stride.thread, asked, stride.age as usize);
        Ok(access.map(|Access { loc, age, reads, written, .. }| Touch {
            loc,
            read: reads.then(|| sample.memory.value(loc, age)),
            written,
        }))
    }

    /// The state that `stride` leads to, if any, and what it writes.
    pub fn foresee(&mut self, sample: &Sample, stride: Stride) -> Result<(Option<StateId>, &Writes), Limit> {
        let first = self.paths(sample, stride.thread, stride.age as usize)?.0.start;
        let outcome = &self.outcomes[first + stride.path as usize];
        Ok((outcome.target.ok(), &outcome.writes))
    }

    /// Over views, the location that `stride` writes.
    pub fn written(&mut self, sample: &Sample, stride: Stride) -> Result<Option<Loc>, Limit> {
        let first = self.paths(sample, stride.thread, stride.age as usize)?.0.start;
        Ok(sample.memory.views().and(self.outcomes[first + stride.path as usize].writes.first().map(|&(loc, _)| loc)))
    }
}

impl Outcome {
    /// Its one access, if it has read `asked`.
    fn access(&self, thread: Tid, asked: Option<Loc>, age: usize) -> Option<Access> {
        let (loc, written) = self.writes.first().copied().unzip();
        Some(Access { thread, loc: asked.or(loc)?, age, reads: asked.is_some(), written, order: self.order? })
    }
}
