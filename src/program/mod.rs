//! The core program and its property. This module mirrors `coq/Spec`.
//!
//! Invariant: every index in a [`Program`] is in range, and no thread can run off its code.
//! The readers build only such programs, and a certificate with any other is unreadable.

pub mod erasure;
mod expr;
mod live;
mod liveness;
mod model;
pub mod most;
mod order;
mod step;

pub use expr::{Expr, Fault, Op, look_up};
pub use live::live_registers;
pub use liveness::{FairSet, Liveness, Member, Promise, stands_at};
pub use model::Model;
pub use order::{Operation, Order};
pub use step::{Effect, Snapshot, State};

/// Declares an index type, so that one kind of index can't be passed for another.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        #[allow(dead_code, reason = "not every index type needs every conversion")]
        impl $name {
            pub fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("the input limits keep indices small"))
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The first `count` indices.
            pub fn range(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
                (0..Self::new(count).0).map(Self)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}
pub(crate) use index_type;

index_type!(
    /// A thread.
    Tid
);
index_type!(
    /// A shared location.
    Loc
);
index_type!(
    /// A register of one thread.
    Reg
);
index_type!(
    /// An index into one thread's code.
    Place
);

/// Why a thread takes no more steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Ended,
    /// It failed an assumption: it has not ended, and is not stuck.
    Assumed,
    /// It failed an assertion. That is a violation only through a clause that names this place.
    Failed,
}

/// An address is an expression whose value is a [`Loc`]. An access to any other value blocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    Assign(Reg, Expr<Reg>),
    /// Jumps if the test is not 0.
    Branch(Expr<Reg>, Place),
    /// Jumps to any of the targets, and so blocks if there are none.
    Choose(Vec<Place>),
    Load(Reg, Expr<Reg>, Order),
    Store {
        address: Expr<Reg>,
        value: Expr<Reg>,
        order: Order,
    },
    /// Loads into `reg`, then evaluates `guard` and, if that holds, stores `value` in the same event.
    Update {
        reg: Reg,
        address: Expr<Reg>,
        guard: Expr<Reg>,
        value: Expr<Reg>,
        /// Neither order is plain.
        order: Order,
        /// The order of the read, if `guard` does not hold.
        failure: Order,
    },
    /// In Coq, a choice of the next place alone, at a `Fenced` place.
    Fence(Order),
    Stop(Ending),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    #[default]
    Unmarked,
    /// Inside an atomic stretch: under SC no thread ever rests here. Other models ignore it.
    Inner,
    /// A step from here is useful work, not a spin.
    Progress,
    /// A thread that spins through here counts as ended.
    Idle,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub mark: Mark,
    pub instr: Instr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub registers: usize,
    pub code: Vec<Line>,
}

impl Thread {
    /// Where a branch at `place` goes, if its test is a constant.
    pub fn jump(&self, place: Place) -> Option<Place> {
        match self.code[place.index()].instr {
            Instr::Branch(Expr::Const(0), _) => Some(Place(place.0 + 1)),
            Instr::Branch(Expr::Const(_), target) => Some(target),
            _ => None,
        }
    }

    /// For each place, whether any path of the code leads there.
    pub fn possible(&self) -> Vec<bool> {
        let mut possible = vec![false; self.code.len()];
        let mut open = vec![Place(0)];
        while let Some(place) = open.pop() {
            if !std::mem::replace(&mut possible[place.index()], true) {
                match self.jump(place) {
                    Some(target) => open.push(target),
                    None => open.extend(self.code[place.index()].instr.successors(place)),
                }
            }
        }
        possible
    }
}

/// A way to start: a value for each location, and for each register of each thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    pub memory: Vec<Option<i64>>,
    pub registers: Vec<Vec<i64>>,
}

/// What a property can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Observable {
    Pc(Tid),
    Reg(Tid, Reg),
    /// 0 while the location is unwritten.
    Latest(Loc),
    Written(Loc),
}

/// A thread's state or a location's latest value: what one observable belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Component {
    Thread(Tid),
    Location(Loc),
}

impl From<Tid> for Component {
    fn from(thread: Tid) -> Component {
        Component::Thread(thread)
    }
}

impl From<Loc> for Component {
    fn from(loc: Loc) -> Component {
        Component::Location(loc)
    }
}

impl Observable {
    pub fn component(self) -> Component {
        match self {
            Observable::Pc(thread) | Observable::Reg(thread, _) => Component::Thread(thread),
            Observable::Latest(loc) | Observable::Written(loc) => Component::Location(loc),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub locations: usize,
    /// Where a race is a data race. A model with orders ignores this: there, plain is an order.
    pub plain: Vec<Loc>,
    /// The tables of [`Expr::Lookup`].
    pub lookups: Vec<Vec<i64>>,
    pub threads: Vec<Thread>,
    pub starts: Vec<Start>,
    /// Under SC, a state where this is 0 is checked but takes no step. Other models ignore it.
    pub constraint: Expr<Observable>,
}

impl Program {
    pub fn tids(&self) -> impl DoubleEndedIterator<Item = Tid> + Clone + use<> {
        Tid::range(self.threads.len())
    }

    pub fn locs(&self) -> impl DoubleEndedIterator<Item = Loc> + Clone + use<> {
        Loc::range(self.locations)
    }

    pub fn line(&self, thread: Tid, place: Place) -> &Line {
        &self.threads[thread.index()].code[place.index()]
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.threads.iter().flat_map(|thread| &thread.code)
    }

    /// The thread and place of its first update, if it has one.
    pub fn first_update(&self) -> Option<(Tid, Place)> {
        self.tids().zip(&self.threads).find_map(|(thread, Thread { code, .. })| {
            Some((thread, Place::new(code.iter().position(|line| matches!(line.instr, Instr::Update { .. }))?)))
        })
    }

    /// Whether a stride under `model` may take more than one step.
    pub fn has_stretches(&self, model: Model) -> bool {
        model.interleaves() && self.lines().any(|line| line.mark == Mark::Inner)
    }

    /// Whether a data race is possible at all under `model`, going by the text of the program.
    pub fn has_plain_accesses(&self, model: Model) -> bool {
        let plain = |line: &Line| {
            matches!(line.instr, Instr::Load(_, _, Order::Plain) | Instr::Store { order: Order::Plain, .. })
        };
        if model.has_orders() { self.lines().any(plain) } else { model.has_data_races() && !self.plain.is_empty() }
    }
}

/// The bad states: those where a clause holds, or that show a fault which a flag asks for.
///
/// Each clause is proved on its own, so many small clauses are far cheaper than their disjunction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Property {
    pub clauses: Vec<Expr<Observable>>,
    /// Races with a plain access. Set only under a model that [has them](Model::has_data_races).
    pub data_races: bool,
    /// Write/write races. Set only under a model that [has them](Model::has_write_races).
    pub write_races: bool,
    pub hangs: bool,
}

impl Instr {
    /// The places that can follow this instruction, which stands at `place`.
    pub fn successors(&self, place: Place) -> impl Iterator<Item = Place> + '_ {
        let (falls, targets): (bool, &[Place]) = match self {
            Instr::Branch(test, target) => {
                (!matches!(test, Expr::Const(value) if *value != 0), std::slice::from_ref(target))
            }
            Instr::Choose(targets) => (false, targets),
            Instr::Stop(_) => (false, &[]),
            _ => (true, &[]),
        };
        falls.then_some(Place(place.0 + 1)).into_iter().chain(targets.iter().copied())
    }

    /// A load with the default order.
    pub fn load(reg: Reg, address: Expr<Reg>) -> Instr {
        Instr::Load(reg, address, Order::LOAD)
    }

    /// A store with the default order.
    pub fn store(address: Expr<Reg>, value: Expr<Reg>) -> Instr {
        Instr::Store { address, value, order: Order::STORE }
    }

    /// An update with the default orders.
    pub fn update(reg: Reg, address: Expr<Reg>, guard: Expr<Reg>, value: Expr<Reg>) -> Instr {
        Instr::Update { reg, address, guard, value, order: Order::UPDATE, failure: Order::LOAD }
    }

    /// Whether it is a fence or has an order other than the default, so that only a model with orders can run it.
    pub fn is_ordered(&self) -> bool {
        match *self {
            Instr::Load(_, _, order) => order != Order::LOAD,
            Instr::Store { order, .. } => order != Order::STORE,
            Instr::Update { order, failure, .. } => (order, failure) != (Order::UPDATE, Order::LOAD),
            Instr::Fence(_) => true,
            Instr::Assign(..) | Instr::Branch(..) | Instr::Choose(_) | Instr::Stop(_) => false,
        }
    }

    /// The order of its access or fence. That of an update depends on whether it `writes`.
    pub fn order(&self, writes: bool) -> Option<Order> {
        match *self {
            Instr::Load(_, _, order) | Instr::Store { order, .. } | Instr::Fence(order) => Some(order),
            Instr::Update { order, failure, .. } => Some(if writes { order } else { failure }),
            Instr::Assign(..) | Instr::Branch(..) | Instr::Choose(_) | Instr::Stop(_) => None,
        }
    }

    /// A jump that is always taken.
    pub fn goto(target: Place) -> Instr {
        Instr::Branch(Expr::Const(1), target)
    }
}
