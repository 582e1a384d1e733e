//! Says where the core program means something else than C11 or the kernel would.

use std::collections::BTreeMap;

use super::functions::{Action, Order};
use crate::front::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Departure {
    Relaxed,
    Plain,
    SeqCst,
    FullBarrier,
    PointerArithmetic,
    Undefined,
}

impl Departure {
    /// How treating `action` as release/acquire departs from its `order`.
    pub fn of(action: Action, order: Order) -> Option<Departure> {
        match (action, order) {
            (_, Order::Full) => Some(Departure::FullBarrier),
            (Action::Fence | Action::Nothing, _) | (_, Order::AcquireRelease) => None,
            (Action::Load | Action::LoadUntil, Order::Acquire) | (Action::Store, Order::Release) => None,
            (_, Order::SeqCst) => Some(Departure::SeqCst),
            _ => Some(Departure::Relaxed),
        }
    }

    fn sentence(self, first: &str) -> String {
        match self {
            Departure::Relaxed => format!(
                "relaxed accesses, and updates that are only acquire or only release, are strengthened to \
                 release/acquire ({first}), so C11 or the kernel may allow states that are forbidden here"
            ),
            Departure::Plain => format!(
                "plain accesses are strengthened to release/acquire ({first}) and their data races are not reported, \
                 so C11 or the kernel may allow states that are forbidden here"
            ),
            Departure::SeqCst => format!(
                "under SRA and RA, seq_cst accesses are weakened to release/acquire ({first}), so C11 may forbid \
                 states that are allowed here"
            ),
            Departure::FullBarrier => format!(
                "under SRA and RA, the kernel's full barriers are weakened ({first}): smp_mb() is an update of one \
                 spare location, and fully ordered updates and smp_mb__*() carry no fence, so the kernel may forbid \
                 states that are allowed here"
            ),
            Departure::PointerArithmetic => format!(
                "a pointer is computed ({first}): adding anything but 0 to an address gives no location, and a \
                 thread that follows such a pointer never ends"
            ),
            Departure::Undefined => format!(
                "a divisor may be 0, or a shift negative ({first}): `check` reports that as a violation, and such a \
                 run has no final state"
            ),
        }
    }
}

/// The first instance of each kind of departure.
#[derive(Debug, Default)]
pub struct Notes(BTreeMap<Departure, String>);

impl Notes {
    pub fn add(&mut self, departure: Departure, what: &str, position: Position) {
        self.0.entry(departure).or_insert_with(|| format!("first `{what}` on line {}", position.line));
    }

    pub fn sentences(&self) -> Vec<String> {
        self.0.iter().map(|(departure, first)| departure.sentence(first)).collect()
    }
}
