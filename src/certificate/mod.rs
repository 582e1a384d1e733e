//! Certificates as data, and their text. `docs/certificate.md` specifies both.
//!
//! Invariant: the program and properties of a [`Certificate`] are well formed. Its evidence may be anything.

mod basis;
mod ranked;
mod read;
mod syntax;
#[cfg(test)]
mod tests;
mod views;
mod words;
mod write;

pub use basis::{Basis, Cube, Entry, List, Need, Opt, Origin, Renaming, Set, Tree, Writer};
pub use ranked::{Exit, Rank, Ranked};
pub use syntax::Unreadable;
pub use views::{Holder, Role, Shadow, ViewList, ViewOpt, Views};

use std::time::Duration;

use crate::machine::{Lasso, Witness};
use crate::program::erasure::Stage;
use crate::program::{Liveness, Model, Program, Property};
use crate::source::{Format, Source};

/// The latest version of the format. Every version up to it is read.
pub const VERSION: i64 = 3;

/// Limits on a certificate's text. Its program is also held to [`crate::program::most`].
pub mod most {
    pub const BYTES: usize = 64 << 20;
    /// Atoms and lists together, as each takes far more memory than its text.
    pub const ITEMS: usize = 16_000_000;
    /// Of brackets.
    pub const NESTING: usize = 10_000;
    /// Of a thread, location, register, place, start, table entry, cube or renaming.
    pub const INDEX: usize = 1_000_000;
    /// Of the number in a witness's step. The stamp after it still fits in 32 bits.
    pub const STAMP: usize = i32::MAX as usize;
    /// In one basis. Each costs a pass over the program.
    pub const CAPS: usize = 64;

    pub fn too_large() -> String {
        format!("the file is over the limit on a certificate's size, {} MB", BYTES >> 20)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub source: Source,
    pub program: Program,
    /// The main claim.
    pub proof: Proof,
    /// Further claims about the same program: `reachable` lines, or a litmus test's final states.
    pub also: Vec<Proof>,
}

/// A claim, with evidence for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub claim: Claim,
    pub evidence: Evidence,
}

/// With the program, this is all that a theorem says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub model: Model,
    pub kind: ClaimKind,
    /// Empty in a claim of liveness.
    pub property: Property,
    /// Empty in any other.
    pub liveness: Liveness,
}

/// What is claimed of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    Reachable,
    Unreachable,
    /// No fair run breaks every promise.
    Holds,
    Fails,
}

/// Only a checker looks at this, or whoever shows it. What is claimed does not depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    Witness(Witness),
    Basis(Box<Basis>),
    Lasso(Lasso),
    Ranked(Box<Ranked>),
}

impl ClaimKind {
    pub fn is_liveness(self) -> bool {
        matches!(self, ClaimKind::Holds | ClaimKind::Fails)
    }
}

impl Proof {
    pub fn reachable(model: Model, property: Property, witness: Witness) -> Proof {
        let claim = Claim { model, kind: ClaimKind::Reachable, property, liveness: Liveness::default() };
        Proof { claim, evidence: Evidence::Witness(witness) }
    }

    pub fn unreachable(model: Model, property: Property, basis: Box<Basis>) -> Proof {
        let claim = Claim { model, kind: ClaimKind::Unreachable, property, liveness: Liveness::default() };
        Proof { claim, evidence: Evidence::Basis(basis) }
    }

    pub fn holds(model: Model, liveness: Liveness, ranked: Box<Ranked>) -> Proof {
        let claim = Claim { model, kind: ClaimKind::Holds, property: Property::default(), liveness };
        Proof { claim, evidence: Evidence::Ranked(ranked) }
    }

    pub fn fails(model: Model, liveness: Liveness, lasso: Lasso) -> Proof {
        let claim = Claim { model, kind: ClaimKind::Fails, property: Property::default(), liveness };
        Proof { claim, evidence: Evidence::Lasso(lasso) }
    }

    /// The values that its evidence leaves out.
    pub fn erased(&self) -> &[Stage] {
        match &self.evidence {
            Evidence::Basis(basis) => &basis.erased,
            Evidence::Ranked(ranked) => &ranked.basis.erased,
            Evidence::Witness(_) | Evidence::Lasso(_) => &[],
        }
    }

    /// The earliest version of the format that can say it.
    fn version(&self) -> i64 {
        let Claim { model, kind, .. } = self.claim;
        let claimed = if model.has_orders() || model.is_database() || kind.is_liveness() { 2 } else { 1 };
        claimed.max(match &self.evidence {
            Evidence::Witness(_) | Evidence::Lasso(_) => 1,
            Evidence::Basis(basis) => basis.version(),
            Evidence::Ranked(ranked) => ranked.basis.version(),
        })
    }
}

impl Certificate {
    /// The earliest version of the format that can say it, which is the one that is written.
    pub fn version(&self) -> i64 {
        let asked = if self.source.settings.drop_delays
            || self.source.settings.wake_ups
            || !self.source.settings.weakened.is_empty()
        {
            3
        } else if self.source.settings.asks_liveness()
            || self.source.settings.cpu.is_some()
            || self.source.format == Format::Llvm
        {
            2
        } else {
            1
        };
        self.proofs().map(Proof::version).fold(asked, i64::max)
    }

    /// How long a stranger's file of this size may take to read and check, unless the user sets a limit.
    ///
    /// A few lines can ask for exponential work, in more ways than limits on size could rule out. What a search
    /// writes is checked hundreds of times as fast as this.
    pub fn patience(file_bytes: u64) -> Duration {
        Duration::from_secs(20 + file_bytes / 10_000)
    }

    pub fn proofs(&self) -> impl Iterator<Item = &Proof> {
        std::iter::once(&self.proof).chain(&self.also)
    }
}
