//! The core program and its property. This module mirrors `coq/Spec`.
//!
//! Invariant: every index in a [`Program`] is in range, and no thread can run off its code.
//! The readers build only such programs, and a certificate with any other is unreadable.

mod expr;
mod step;

pub use expr::{Expr, Fault, Op, look_up};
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

/// The memory model under which a program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Model {
    /// Strong Release/Acquire.
    #[default]
    Sra,
    /// Release/Acquire, as in C11.
    Ra,
    /// Sequential consistency.
    Sc,
}

impl Model {
    /// Each model, with its [name](Model::name).
    pub(crate) const NAMED: [(&str, Model); 3] =
        [(Model::Sra.name(), Model::Sra), (Model::Ra.name(), Model::Ra), (Model::Sc.name(), Model::Sc)];

    /// The model's name on the command line and in certificates.
    pub const fn name(self) -> &'static str {
        match self {
            Model::Sra => "sra",
            Model::Ra => "ra",
            Model::Sc => "sc",
        }
    }
}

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
    Load(Reg, Expr<Reg>),
    Store {
        address: Expr<Reg>,
        value: Expr<Reg>,
    },
    /// Loads into `reg`, then evaluates `guard` and, if that holds, stores `value` in the same event.
    Update {
        reg: Reg,
        address: Expr<Reg>,
        guard: Expr<Reg>,
        value: Expr<Reg>,
    },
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
}

/// The bad states: those where a clause holds, or that show a fault which a flag asks for.
///
/// Each clause is proved on its own, so many small clauses are far cheaper than their disjunction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Property {
    pub clauses: Vec<Expr<Observable>>,
    /// Races on plain locations. Never set under SC.
    pub data_races: bool,
    /// Write/write races. Never set under SC.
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

    /// A jump that is always taken.
    pub fn goto(target: Place) -> Instr {
        Instr::Branch(Expr::Const(1), target)
    }
}
