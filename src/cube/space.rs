//! The tables as cubes see them, and the memory that cubes speak of.

use std::ops::Range;

use super::Cube;
use super::bits::{self, Bits};
use super::ranges::Arrivals;
use crate::certificate::{Holder, Shadow, Views};
use crate::program::{Component, Loc, Tid};
use crate::tables::{Table, Tables, Touch, ValueId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Each location has one value, and cubes have no lists.
    Sequential,
    /// The machine of SRA: each thread has one view, and a write goes last.
    Appending,
    /// The machine of C11: views belong to holders, and a write goes after any anchor.
    Views(Views),
}

/// What follows a message in the modification order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    Latest,
    /// A store, so that another write may go in between.
    Gap,
    /// An update that has read it.
    Closed,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Latest, Kind::Gap, Kind::Closed];

    /// The values that a set of letters over views has with this kind.
    pub fn of(self, letters: &[u64]) -> &[u64] {
        &letters[self as usize * (letters.len() / 3)..][..letters.len() / 3]
    }

    pub fn of_mut(self, letters: &mut [u64]) -> &mut [u64] {
        let width = letters.len() / 3;
        &mut letters[self as usize * width..][..width]
    }
}

/// Where each component's set lies among the words of a cube. Threads come first.
///
/// An option accepts a set of *letters*. Over views a letter is a kind with a value, and the set is one of values
/// for each kind, end to end. Otherwise a letter is a value.
#[derive(Clone, Debug)]
pub struct Space {
    pub memory: Memory,
    pub(super) sizes: Vec<usize>,
    pub(super) offsets: Vec<usize>,
    threads: usize,
    whole: Cube,
    /// By location: the letters that its messages can have.
    letters: Vec<Bits>,
    holders: Table<Holder>,
    /// Those that some edge ticks, in rising order.
    shadows: Vec<Shadow>,
    /// By thread and label.
    pub(super) arrivals: Vec<Vec<Arrivals>>,
}

impl Space {
    pub fn new(tables: &Tables, memory: Memory) -> Space {
        let (states, values) = (&tables.entries.states, &tables.entries.values);
        let sizes: Vec<usize> = states.iter().map(Table::len).chain(values.iter().map(Table::len)).collect();
        let mut offsets = vec![0];
        let mut whole = Cube::default();
        for &size in &sizes {
            whole.words.extend(bits::from_entries(size, 0..size));
            offsets.push(whole.words.len());
        }
        let letters = values.iter().map(|table| bits::from_entries(table.len(), 0..table.len())).collect();
        let holders = tables.tids().map(Holder::Cur).collect();
        let arrivals = (tables.automata.iter())
            .map(|automaton| {
                automaton.labels.values().map(|edges| Arrivals::new(automaton.edges.len(), edges)).collect()
            })
            .collect();
        let mut space = Space {
            memory,
            sizes,
            offsets,
            threads: states.len(),
            whole,
            letters,
            holders,
            shadows: Vec::new(),
            arrivals,
        };
        if let Some(views) = space.views() {
            space.holders.extend(views.holders.clone());
            space.add_accesses(tables);
        }
        space
    }

    fn add_accesses(&mut self, tables: &Tables) {
        self.letters.iter_mut().for_each(|letters| letters.resize(3 * letters.len(), 0));
        for (thread, label) in tables.labels() {
            self.shadows.extend(label.shadow(thread));
            let Some((Touch { loc, read, written: Some(_) }, _)) = label.access() else { continue };
            let letters = &mut self.letters[loc.index()];
            match read {
                Some(value) => bits::insert(Kind::Closed.of_mut(letters), value.index()),
                None => {
                    let width = letters.len() / 3;
                    letters.copy_within(..width, width);
                }
            }
        }
        self.shadows.sort_unstable();
        self.shadows.dedup();
    }

    pub fn views(&self) -> Option<&Views> {
        match &self.memory {
            Memory::Views(views) => Some(views),
            Memory::Sequential | Memory::Appending => None,
        }
    }

    /// Whether each access takes the latest message.
    pub fn interleaved(&self) -> bool {
        match &self.memory {
            Memory::Sequential => true,
            Memory::Appending => false,
            Memory::Views(views) => views.interleaved,
        }
    }

    /// Those whose lists are kept.
    pub fn holders(&self) -> impl Iterator<Item = Holder> + '_ {
        self.holders.iter().copied()
    }

    pub fn keeps(&self, holder: Holder) -> bool {
        matches!(holder, Holder::Cur(_)) || self.holders.contains(&holder)
    }

    /// The shadows of `loc` that some edge ticks.
    pub fn shadows(&self, loc: Loc) -> &[Shadow] {
        let later = &self.shadows[self.shadows.partition_point(|shadow| shadow.loc < loc)..];
        &later[..later.partition_point(|shadow| shadow.loc == loc)]
    }

    /// The letters that a message of `loc` can have.
    pub fn letters(&self, loc: Loc) -> &[u64] {
        &self.letters[loc.index()]
    }

    pub fn letter(&self, loc: Loc, kind: Kind, value: ValueId) -> usize {
        value.index() + self.views().map_or(0, |_| 64 * kind as usize * self.range(loc).len())
    }

    /// The letters of `loc` that have one of `values` and one of `kinds`. This is only for views.
    pub fn spell(&self, loc: Loc, kinds: &[Kind], values: &[u64]) -> Bits {
        let mut letters = Bits::from_elem(0, 3 * values.len());
        kinds.iter().for_each(|kind| kind.of_mut(&mut letters).copy_from_slice(values));
        bits::intersect(&mut letters, self.letters(loc));
        letters
    }

    pub fn whole(&self) -> &Cube {
        &self.whole
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = Component> + Clone + use<> {
        let threads = self.threads as u32;
        (0..self.sizes.len() as u32)
            .map(move |at| at.checked_sub(threads).map_or(Tid(at).into(), |loc| Loc(loc).into()))
    }

    pub fn has(&self, component: Component) -> bool {
        match component {
            Component::Thread(thread) => thread.index() < self.threads,
            Component::Location(_) => self.number(component) < self.sizes.len(),
        }
    }

    /// The position of `component` in [`Space::components`].
    pub fn number(&self, component: impl Into<Component>) -> usize {
        match component.into() {
            Component::Thread(thread) => thread.index(),
            Component::Location(loc) => self.threads + loc.index(),
        }
    }

    /// How many entries the table of `component` has.
    pub fn size(&self, component: impl Into<Component>) -> usize {
        self.sizes[self.number(component)]
    }

    pub(super) fn range(&self, component: impl Into<Component>) -> Range<usize> {
        let number = self.number(component);
        self.offsets[number]..self.offsets[number + 1]
    }

    pub fn full(&self, component: impl Into<Component>) -> &[u64] {
        self.whole.set(self, component)
    }
}
