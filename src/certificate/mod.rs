//! Certificates as data, and their text. `docs/certificate.md` specifies both.
//!
//! Invariant: the program and properties of a [`Certificate`] are well formed. Its evidence may be anything.

mod basis;
mod read;
mod syntax;
#[cfg(test)]
mod tests;
mod words;
mod write;

pub use basis::{Basis, Cube, Entry, List, Need, Opt, Renaming, Set, Tree, Writer};
pub use syntax::Unreadable;

use std::time::Duration;

use crate::front::Source;
use crate::machine::Witness;
use crate::program::{Model, Program, Property};

/// The version of the format that is written, and the only one that is read.
pub const VERSION: i64 = 1;

/// Limits on a certificate's text. Its program is also held to [`crate::front::most`].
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

/// A claim with its evidence. A witness claims that the property is reachable, and a basis that it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub model: Model,
    pub property: Property,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    Witness(Witness),
    Basis(Box<Basis>),
}

impl Certificate {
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
