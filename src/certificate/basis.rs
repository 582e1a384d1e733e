//! A basis as a certificate holds it. Nothing here has been checked.

use super::{ViewList, Views};
use crate::program::erasure::Stage;
use crate::program::{Component, Loc, Snapshot, Tid};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Basis {
    /// The erasure, if there is one, and then the caps. All the rest speaks of the program that they leave.
    pub erased: Vec<Stage>,
    /// For each location, its table. `None` is the value of a location not yet written.
    pub values: Vec<Vec<Option<i64>>>,
    /// For each thread, its table.
    pub states: Vec<Vec<Snapshot>>,
    /// A path that reads the first entry of the location's table, and writes the second, is an escape.
    pub barred: Vec<(Loc, u32, u32)>,
    pub renamings: Vec<Renaming>,
    /// Further renamings, numbered on from those. Each is the first of two earlier ones, and then the second.
    pub products: Vec<(u32, u32)>,
    /// These count as starts, besides those of the program.
    pub origins: Vec<Origin>,
    /// A view basis has this. Its constraint is then [`Tree::Clear`].
    pub views: Option<Views>,
    pub cubes: Vec<Entry>,
    /// Cuts the constraint into boxes.
    pub constraint: Tree,
    /// For each clause of the property, why no reachable state satisfies it.
    pub clauses: Vec<Tree>,
    pub hangs: Tree,
    /// For each thread, the cubes that cover its escapes and its races.
    pub edges: Vec<Vec<Need>>,
}

impl Basis {
    /// The earliest version of the format that can say it.
    pub(super) fn version(&self) -> i64 {
        match self.erased.is_empty() && self.barred.is_empty() && self.products.is_empty() && self.origins.is_empty() {
            true => 1 + i64::from(self.views.is_some()),
            false => 3,
        }
    }
}

/// A set of table entries, as a bit mask: least word first, and no zero word last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(Vec<u64>);

impl Set {
    pub fn from_words(mut words: Vec<u64>) -> Set {
        while words.last() == Some(&0) {
            words.pop();
        }
        Set(words)
    }

    /// Coq holds a set as a trie on the lowest bit of an entry first. These are a table's entries, from leaf to leaf.
    pub fn leaves(entries: usize) -> Vec<u32> {
        let mut leaves = Vec::from_iter(0..entries as u32);
        leaves.sort_unstable_by_key(|entry| entry.reverse_bits());
        leaves
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn contains(&self, entry: usize) -> bool {
        self.0.get(entry / 64).is_some_and(|word| word >> (entry % 64) & 1 == 1)
    }
}

/// A cube, with the others that help to cover its predecessors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub cube: Cube,
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cube {
    /// In rising order of thread.
    pub at: Vec<(Tid, Set)>,
    /// In rising order of location.
    pub latest: Vec<(Loc, Set)>,
    /// A view basis has none of these.
    pub lists: Vec<List>,
    /// Only a view basis has these.
    pub view_lists: Vec<ViewList>,
}

/// `thread` could now do these reads, in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    pub thread: Tid,
    pub options: Vec<Opt>,
}

/// An option: one read of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opt {
    /// The last write.
    Last(Loc),
    /// A write by `writer` whose value is in `values` or, if `stale`, that is not the last.
    Read { loc: Loc, values: Set, stale: bool, writer: Writer },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Writer {
    Any,
    Initial,
    Thread(Tid),
}

/// A cube of the basis or, with a renaming, the states whose image under it lies in that cube.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Need {
    pub cube: u32,
    pub renaming: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming {
    /// For each thread, its image and the images of its states.
    pub threads: Vec<(Tid, Vec<u32>)>,
    /// For each location, its image and the images of its values.
    pub locations: Vec<(Loc, Vec<u32>)>,
}

/// A state in which each location has only its initial write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// For each thread, an entry of its table.
    pub states: Vec<u32>,
    /// For each location, an entry of its table.
    pub values: Vec<u32>,
}

/// Cuts the whole space into pieces, and says of each why it holds no reachable bad state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    Clear,
    Cover(Vec<Need>),
    Split { component: Component, set: Set, inside: Box<Tree>, outside: Box<Tree> },
}
