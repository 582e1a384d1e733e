//! Certificates as data, and their text. `docs/certificate.md` specifies both.
//!
//! Invariant: the program and properties of a [`Certificate`] are well formed. Its evidence may be anything.

mod basis;

pub use basis::{Basis, Cube, Entry, List, Need, Opt, Renaming, Set, Tree, Writer};

use crate::front::Source;
use crate::machine::Witness;
use crate::program::{Model, Program, Property};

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
    pub fn proofs(&self) -> impl Iterator<Item = &Proof> {
        std::iter::once(&self.proof).chain(&self.also)
    }
}
