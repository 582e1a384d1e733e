//! The index of cubes: one row of bits for each table entry, marking the cubes that leave it out.
//!
//! It finds, a block of cubes at a time, those that may contain or cut another. It errs by finding too many.
//! Of a long set it looks at only some entries, so it may also miss a cut that would take little of that set.
//! It sees only orbits under the matched factor, so one query serves for every permutation of the points.

use std::mem::Discriminant;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::row::{self, Row, and, or, without};
use crate::certificate::{Holder, Role};
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, Opt, Space};
use crate::program::Component;
use crate::search::sampling::Sample;
use crate::search::symmetry::{Group, Reader};
use crate::search::tuning::LONG_SET;

/// The rows of a shelf, from its first: the cubes on it, those that accept a stale message, then one for each entry or letter.
const STALE: usize = 1;
const ENTRIES: usize = 2;
/// How many conjuncts of one cube with the same topic are indexed. Each has a shelf of its own.
const MOST_SHELVES: usize = 4;

/// What a conjunct is about, up to the matched factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Topic {
    Set(Component),
    Option(Reader, Component),
    /// It has no entries.
    Behind(Reader, (Component, Discriminant<Role>, Option<Component>)),
}

pub struct Index<'a> {
    space: &'a Space,
    group: &'a Group,
    /// The first row of each shelf, by its topic and by whether its conjuncts can be cut.
    shelves: IndexMap<(Topic, bool), SmallVec<[usize; MOST_SHELVES]>, FxBuildHasher>,
    /// Each row has a part for each block of slots, and they lie side by side. Row 0 has the slots in use.
    parts: Vec<Row>,
    row_count: usize,
    /// How many blocks there is room for.
    width: usize,
    /// The cube in each slot. Slots are reused, so that blocks stay few.
    cubes: Vec<u32>,
    free: Vec<usize>,
}

/// What a query looks at on one shelf.
#[derive(Debug)]
struct Term {
    shelf: usize,
    cuttable: bool,
    /// One of the query's sets is everything. That one is not among its `sets`.
    whole: bool,
    is_long: bool,
    /// A range of [`Query::chosen`]. A cube on the shelf must contain one of them.
    sets: Range<usize>,
}

/// What is known of the cubes of one block, part of the way through a query.
#[derive(Debug)]
struct Block {
    number: usize,
    /// Those that may contain or cut it, and those that it sticks out of in one place.
    useful: Row,
    once: Row,
}

/// The memory that a query works in.
#[derive(Debug, Default)]
pub struct Query {
    /// What the query says of each topic, as a range of `entries`.
    sets: Vec<(Topic, Range<usize>)>,
    entries: Vec<usize>,
    /// Its sets, for each term in turn.
    chosen: Vec<Range<usize>>,
    terms: Vec<Term>,
    blocks: Vec<Block>,
    /// The cubes that may contain it, or hold it.
    pub found: Vec<u32>,
    /// The others that may cut it.
    pub cutting: Vec<u32>,
}

impl Query {
    fn clear(&mut self) {
        self.sets.clear();
        self.entries.clear();
        self.chosen.clear();
        self.terms.clear();
        self.found.clear();
        self.cutting.clear();
    }

    fn add_set(&mut self, topic: Topic, set: &[u64]) {
        let from = self.entries.len();
        if set.len() >= LONG_SET && set.iter().filter(|&&word| word != 0).count() >= LONG_SET {
            // One entry of each word, from a different part of each.
            let one = |(at, word): (usize, &u64)| {
                let turn = 23 * at as u32 % 64;
                bits::ones(word.rotate_right(turn)).next().map(|bit| ENTRIES + 64 * at + (bit + turn as usize) % 64)
            };
            self.entries.extend(set.iter().enumerate().filter_map(one));
        } else {
            bits::iter(set).for_each(|entry| self.entries.push(ENTRIES + entry));
        }
        self.sets.push((topic, from..self.entries.len()));
    }
}

/// The holders whose views are at most that of `holder`.
fn at_or_below(holder: Holder) -> impl Iterator<Item = Holder> {
    let lower = match holder.owner() {
        Some(Component::Thread(thread)) => [Holder::Cur(thread), Holder::Rel(thread)],
        _ => [holder; 2],
    };
    [holder].into_iter().chain(lower.into_iter().filter(move |&other| other != holder && holder.above(other)))
}

impl<'a> Index<'a> {
    pub fn new(space: &'a Space, group: &'a Group) -> Index<'a> {
        let (shelves, cubes, free) = Default::default();
        Index { space, group, shelves, parts: vec![Row::default()], row_count: 1, width: 1, cubes, free }
    }

    #[inline]
    fn part(&self, row: usize, block: usize) -> Row {
        self.parts[row * self.width + block]
    }

    /// The slots in use, for each block that has had any.
    fn used(&self) -> &[Row] {
        &self.parts[..self.cubes.len().div_ceil(row::BITS)]
    }

    fn make_room(&mut self, slot: usize) {
        if slot / row::BITS == self.width {
            let more = self.width.div_ceil(2);
            let padded = |row| <[Row]>::iter(row).copied().chain(std::iter::repeat_n(Row::default(), more));
            self.parts = self.parts.chunks(self.width).flat_map(padded).collect();
            self.width += more;
        }
        self.parts.resize(self.row_count * self.width, Row::default());
    }

    /// Visits each row that has a bit for `cube`.
    fn each_row(&mut self, cube: &Cube, slot: usize, mut visit: impl FnMut(&mut [u64], usize)) {
        let (space, orbits) = (self.space, &self.group.orbits);
        let set = |c| ((Topic::Set(orbits.kind(c)), true), space.full(c), orbits.set(c, cube.set(space, c)), false);
        let mut sets: Vec<_> = space.components().filter(|&c| !cube.is_free(space, c)).map(set).collect();
        for list in &cube.lists {
            let reader = orbits.reader(list.holder);
            let telling = |o: &Opt| !o.last && list.bears(o.loc) && !bits::subset(space.full(o.loc), &o.letters);
            for (place, option) in list.options.iter().enumerate().filter(|(_, option)| telling(option)) {
                // Only the option that leads its list can be cut.
                let key = (Topic::Option(reader, orbits.kind(option.loc)), place == 0 && list.behind.is_none());
                let Component::Location(kind) = orbits.kind(option.loc) else { unreachable!("peers are alike") };
                sets.push((key, space.letters(kind), orbits.set(option.loc.into(), &option.letters), option.stale));
            }
            let behind = list.behind.filter(|_| !list.holder.tracks_seq_cst()).map(|shadow| orbits.shadow(shadow));
            sets.extend(behind.map(|shadow| ((Topic::Behind(reader, shadow), false), &[][..], Bits::new(), false)));
        }
        let mut rows = vec![0];
        for (at, (key, all, set, stale)) in sets.iter().enumerate() {
            let rank = sets[..at].iter().filter(|earlier| earlier.0 == *key).count();
            let shelves = self.shelves.entry(*key).or_default();
            if rank == shelves.len() && rank < MOST_SHELVES {
                shelves.push(self.row_count);
                self.row_count += ENTRIES + bits::end(all);
            }
            let Some(first) = shelves.get(rank) else { continue };
            let left_out = bits::iter(all).filter(|&entry| !bits::contains(set, entry)).map(|entry| ENTRIES + entry);
            rows.extend(left_out.chain([0]).chain(stale.then_some(STALE)).map(|row| first + row));
        }
        self.make_room(slot);
        rows.into_iter().for_each(|row| visit(&mut self.parts[row * self.width + slot / row::BITS], slot % row::BITS));
    }

    /// Adds `cube` under the number `id`, and returns its slot.
    pub fn insert(&mut self, id: u32, cube: &Cube) -> usize {
        let slot = self.free.pop().unwrap_or(self.cubes.len());
        self.cubes.resize(self.cubes.len().max(slot + 1), 0);
        self.cubes[slot] = id;
        self.each_row(cube, slot, bits::insert);
        slot
    }

    pub fn remove(&mut self, slot: usize, cube: &Cube) {
        self.each_row(cube, slot, bits::remove);
        self.free.push(slot);
    }

    fn list(&self, block: usize, row: Row, cubes: &mut Vec<u32>) {
        bits::iter(&row).for_each(|slot| cubes.push(self.cubes[block * row::BITS + slot]));
    }

    /// The kind of the image of `component` under a `listed` renaming, and what stands there for the image of `set`.
    fn project(&self, listed: usize, component: Component, set: &[u64]) -> (Component, Bits) {
        let (orbits, renaming) = (&self.group.orbits, &self.group.forward[listed]);
        if listed == 0 {
            return (orbits.kind(component), orbits.set(component, set));
        }
        let (image, mut entries) = (renaming.table(component).0, Bits::from_slice(set));
        renaming.set(component, set, &mut entries);
        (orbits.kind(image), orbits.set(image, &entries))
    }

    /// Says in `query` what the image of `cube` under a `listed` renaming has to offer for each topic.
    fn describe(&self, cube: &Cube, listed: usize, query: &mut Query) {
        let (space, orbits, renaming) = (self.space, &self.group.orbits, &self.group.forward[listed]);
        for component in space.components().filter(|&component| !cube.is_free(space, component)) {
            let (kind, set) = self.project(listed, component, cube.set(space, component));
            query.add_set(Topic::Set(kind), &set);
        }
        for list in &cube.lists {
            for reader in at_or_below(renaming.holder(list.holder)).map(|holder| orbits.reader(holder)) {
                for option in list.options.iter().filter(|option| !option.last) {
                    // Over views an option accepts the latest message only with a value that it can have.
                    let mut letters = Bits::from_slice(&option.letters);
                    if space.views().is_some() {
                        bits::intersect(&mut letters, cube.set(space, option.loc));
                    }
                    let (kind, set) = self.project(listed, option.loc.into(), &letters);
                    query.add_set(Topic::Option(reader, kind), &set);
                }
                if let Some(shadow) = list.behind {
                    query.add_set(Topic::Behind(reader, orbits.shadow(renaming.shadow(shadow))), &[]);
                }
            }
        }
    }

    /// Finds the cubes that may contain or cut an image of `cube` under a `listed` renaming.
    pub fn near(&self, cube: &Cube, listed: usize, query: &mut Query) {
        query.clear();
        self.describe(cube, listed, query);
        let Query { sets, entries, chosen, terms, blocks, found, cutting } = query;
        for (&(topic, cuttable), shelves) in &self.shelves {
            let (from, mut narrowed) = (chosen.len(), 0);
            let kind = match topic {
                Topic::Set(kind) | Topic::Option(_, kind) => Some(kind),
                Topic::Behind(..) => None,
            };
            // The latest message can always be read, so the set of a location serves for its options too.
            for (other, set) in sets.iter() {
                let latest = matches!(*other, Topic::Set(other) if Some(other) == kind);
                narrowed += usize::from(latest);
                let same = |other: &Range<usize>| entries[other.clone()] == entries[set.clone()];
                if (latest || *other == topic) && !chosen[from..].iter().any(same) {
                    chosen.push(set.clone());
                }
            }
            let whole = kind.is_some_and(|kind| narrowed < self.group.orbits.peers(&kind).len());
            let is_long = chosen[from..].iter().map(Range::len).sum::<usize>() > 16;
            terms.extend(shelves.iter().map(|&shelf| Term {
                shelf,
                cuttable,
                whole,
                is_long,
                sets: from..chosen.len(),
            }));
        }
        blocks.clear();
        blocks.extend(self.used().iter().zip(0..).map(|(&useful, number)| Block {
            number,
            useful,
            once: Row::default(),
        }));
        // One term at a time, so that its rows stay in the cache. Short ones come first, as they rule out most at least cost.
        for term in terms.iter().filter(|term| !term.is_long).chain(terms.iter().filter(|term| term.is_long)) {
            for Block { number, useful, once } in blocks.iter_mut() {
                let mut sticking = and(*useful, self.part(term.shelf, *number));
                if row::is_empty(sticking) {
                    continue;
                }
                let rows = &self.parts[term.shelf * self.width + *number..];
                let mut apart = if term.whole { Row::default() } else { without(sticking, rows[STALE * self.width]) };
                for set in &chosen[term.sets.clone()] {
                    let mut outside = Row::default();
                    for some in entries[set.clone()].chunks(16) {
                        for row in some.iter().map(|row| rows[row * self.width]) {
                            (outside, apart) = (or(outside, row), and(apart, row));
                        }
                        if row::is_empty(or(without(sticking, outside), apart)) {
                            break;
                        }
                    }
                    sticking = and(sticking, outside);
                }
                *useful = without(*useful, if term.cuttable { and(sticking, or(*once, apart)) } else { sticking });
                *once = or(*once, sticking);
            }
        }
        for &Block { number, useful, once } in blocks.iter() {
            self.list(number, without(useful, once), found);
            self.list(number, and(useful, once), cutting);
        }
    }

    /// Finds the cubes that may hold an image of `sample` under a `listed` renaming.
    pub fn holding(&self, sample: &Sample, listed: usize, query: &mut Query) {
        let (space, orbits) = (self.space, &self.group.orbits);
        let (renaming, back) = (&self.group.forward[listed], &self.group.backward[listed]);
        let holders = |reader| space.holders().filter(move |&holder| orbits.reader(renaming.holder(holder)) == reader);
        query.clear();
        let Query { entries, found, .. } = query;
        let mut insides: SmallVec<[Row; 8]> = SmallVec::from_slice(self.used());
        for (&(topic, _), shelves) in &self.shelves {
            let mut stale = false;
            entries.clear();
            let mut add = |source, image, letter| {
                let row = ENTRIES + orbits.letter(image, renaming.letter(source, letter));
                if !entries.contains(&row) {
                    entries.push(row);
                }
            };
            match topic {
                Topic::Set(kind) | Topic::Option(_, kind) => {
                    for &image in orbits.peers(&kind) {
                        let source = back.table(image).0;
                        add(source, image, sample.entry(source));
                        let (Topic::Option(reader, _), Component::Location(loc)) = (topic, source) else { continue };
                        for holder in holders(reader).take_while(|_| sample.memory.has_old(loc)) {
                            for letter in sample.readable(space, holder, loc).skip(1) {
                                stale = true;
                                add(source, image, letter);
                            }
                        }
                    }
                }
                Topic::Behind(reader, shadow) => {
                    let lags =
                        |holder| sample.memory.lags(holder).any(|lag| orbits.shadow(renaming.shadow(lag)) == shadow);
                    if holders(reader).any(lags) {
                        continue;
                    }
                }
            }
            for &shelf in shelves {
                for (block, inside) in insides.iter_mut().enumerate() {
                    let part = |row| self.part(shelf + row, block);
                    let strict = if stale { without(part(0), part(STALE)) } else { part(0) };
                    *inside = without(*inside, entries.iter().fold(strict, |all, &row| and(all, part(row))));
                }
            }
        }
        insides.into_iter().enumerate().for_each(|(block, inside)| self.list(block, inside, found));
    }
}
