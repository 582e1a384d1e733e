//! The stale messages of many RA memories at once, in bounded space.
//!
//! Messages that agree in location, value and openness are one kind. Each holder of a view has a row: the kinds of
//! the stale messages that the view leaves visible. The holders are the threads, the latest messages and the kinds.
//!
//! Invariant: in each memory that a summary stands for, if a holder can see a stale message other than itself, and
//! some thread can still use that message, its kind is in the holder's row. So a kind that is not in its own row has
//! at most one member: of two, the earlier would see the later.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::program::{Loc, Program, Tid};
use crate::search::forward::future::{Locs, only};
use crate::search::forward::memory::{Full, Message, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub loc: Loc,
    pub value: Option<i64>,
    /// If not, no write can go directly after any member.
    pub open: bool,
}

/// A set of indices into [`Kinds`].
pub type Row = u128;

fn members(mut row: Row) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (row != 0).then(|| row.trailing_zeros() as usize);
        row &= row.wrapping_sub(1);
        first
    })
}

/// The kinds met so far. Here a [`Slot::Stale`] is an index of one of them.
#[derive(Debug)]
pub struct Kinds {
    kinds: IndexSet<Kind, FxBuildHasher>,
    /// By location.
    at: Vec<Row>,
}

impl Kinds {
    pub fn new(program: &Program) -> Kinds {
        Kinds { kinds: IndexSet::default(), at: vec![0; program.locations] }
    }

    fn index(&mut self, kind: Kind) -> Result<usize, Full> {
        let (index, _) = self.kinds.insert_full(kind);
        self.at[kind.loc.index()] |= Row::checked_shl(1, index as u32).ok_or(Full)?;
        Ok(index)
    }
}

#[derive(Clone, Debug)]
pub struct Summary {
    /// The threads' rows, then those of the latest messages, then those of the kinds as far as any is present.
    rows: Vec<Row>,
    threads: usize,
    first_kind: usize,
}

impl Summary {
    /// No message is stale.
    pub fn new(program: &Program) -> Summary {
        let (threads, first_kind) = (program.threads.len(), program.threads.len() + program.locations);
        Summary { rows: vec![0; first_kind], threads, first_kind }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }

    /// The kinds of stale message that `thread` may see at `loc`.
    pub fn visible<'a>(&self, kinds: &'a Kinds, thread: Tid, loc: Loc) -> impl Iterator<Item = (Slot, Kind)> + use<'a> {
        members(self.rows[thread.index()] & kinds.at[loc.index()]).map(|index| (Slot::Stale(index), kinds.kinds[index]))
    }

    pub fn read(&mut self, thread: Tid, loc: Loc, slot: Slot) {
        self.rows[thread.index()] &= match slot {
            Slot::Stale(kind) => self.rows[self.first_kind + kind] | 1 << kind,
            Slot::Latest => self.rows[self.threads + loc.index()],
        };
    }

    /// Adds to the row of `kind`.
    fn extend(&mut self, kind: usize, row: Row) {
        self.rows.resize(self.rows.len().max(self.first_kind + kind + 1), 0);
        self.rows[self.first_kind + kind] |= row;
    }

    /// `thread` writes after the latest message, which was `old`. An `update` must have read it first.
    pub fn append(&mut self, kinds: &mut Kinds, thread: Tid, old: Message, update: bool) -> Result<(), Full> {
        let kind = kinds.index(Kind { loc: old.loc, value: old.value, open: !update })?;
        let (latest, present) = (self.threads + old.loc.index(), self.present());
        let own = self.rows[latest];
        let holders = (0..self.first_kind).chain(members(present).map(|kind| self.first_kind + kind));
        holders.for_each(|holder| self.rows[holder] |= 1 << kind);
        self.extend(kind, own);
        self.rows[thread.index()] &= !kinds.at[old.loc.index()];
        self.rows[latest] = self.rows[thread.index()];
        Ok(())
    }

    /// `thread` writes `value` directly after a member of the kind `after`. An `update` must have read it first.
    pub fn insert(
        &mut self,
        kinds: &mut Kinds,
        thread: Tid,
        after: usize,
        value: i64,
        update: bool,
    ) -> Result<(), Full> {
        let (old, later) = (kinds.kinds[after], self.rows[self.first_kind + after]);
        let new = kinds.index(Kind { value: Some(value), ..old })?;
        let view = self.rows[thread.index()] & (later | !kinds.at[old.loc.index()]);
        let closed = if update && later & 1 << after == 0 { kinds.index(Kind { open: false, ..old })? } else { after };
        // Whoever sees the old message sees the new one, and so does the old one itself.
        self.rows[self.first_kind + after] = 0;
        self.extend(closed, later);
        for row in self.rows.iter_mut().filter(|row| **row & 1 << after != 0) {
            *row = *row & !(1 << after) | 1 << closed | 1 << new;
        }
        self.extend(closed, 1 << new);
        self.extend(new, view);
        self.rows[thread.index()] = view | 1 << new;
        Ok(())
    }

    /// The kinds that some thread may see.
    pub fn present(&self) -> Row {
        self.rows[..self.threads].iter().fold(0, |present, row| present | row)
    }

    /// Forgets each kind that no thread both sees and, by its `futures`, may yet access.
    pub fn reduce(&mut self, kinds: &Kinds, futures: impl Iterator<Item = Locs>) {
        let usable =
            |(&row, locs): (&Row, Locs)| members(row).filter(move |&kind| locs & only(kinds.kinds[kind].loc) != 0);
        let present = self.rows.iter().zip(futures).flat_map(usable).fold(0, |set: Row, kind| set | 1 << kind);
        self.rows.truncate(self.first_kind + (Row::BITS - present.leading_zeros()) as usize);
        for (holder, row) in self.rows.iter_mut().enumerate() {
            let gone = holder.checked_sub(self.first_kind).is_some_and(|kind| present & 1 << kind == 0);
            *row &= if gone { 0 } else { present };
        }
    }

    /// Makes this stand for the memories of `other` too. Returns whether that changed it.
    pub fn join(&mut self, other: &Summary) -> bool {
        self.rows.resize(self.rows.len().max(other.rows.len()), 0);
        let grows = self.rows.iter().zip(&other.rows).any(|(row, more)| more & !row != 0);
        self.rows.iter_mut().zip(&other.rows).for_each(|(row, more)| *row |= more);
        grows
    }
}
