//! Whether a state shows a triple of facts that no sample has shown.
//!
//! The facts of a state are each thread's automaton state, each latest value, and each stale value that a
//! holder can read. Over views they are also each gap in view and each shadow on which a holder is behind.
//! Triples are kept in hash tables with no check for collisions: one only loses a sample. The first has each triple
//! that was met, with its listed images. The second has their orbits under the matched factor.

use std::hash::BuildHasher;
use std::mem::discriminant;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::sample::Sample;
use super::usage::Usage;
use crate::certificate::{Holder, Role, Shadow};
use crate::cube::{Kind, bits};
use crate::program::{Component, Loc, Tid};
use crate::search::facets::Facets;
use crate::search::symmetry::{Group, Resting, mix};
use crate::search::tuning::{MOST_FOR_TRIPLES, MOST_STALE};
use crate::tables::StateId;

/// A fact's number, given when it is first met.
pub type Fact = u32;
const UNMET: Fact = Fact::MAX;

const RECORDED: usize = 1 << 16;
const ROW_WORDS: usize = 8;
const ROW_BITS: usize = ROW_WORDS * 64;

type Row = [u64; ROW_WORDS];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Meaning {
    /// An entry of a component's table.
    At(Component, u32),
    Stale(Holder, Loc, u32),
    Gap(Holder, Loc),
    Behind(Holder, Shadow),
}

impl Meaning {
    /// It is far quicker to hash and compare than the meaning itself.
    #[inline(always)]
    fn key(self) -> u128 {
        let (tag, holder, loc, detail) = match self {
            Meaning::At(..) => unreachable!("these are numbered densely"),
            Meaning::Stale(holder, loc, value) => (0, holder, loc, value),
            Meaning::Gap(holder, loc) => (1, holder, loc, 0),
            Meaning::Behind(holder, Shadow { loc, role }) => match role {
                Role::PlainWrite => (2, holder, loc, 0),
                Role::PlainRead(thread) => (3, holder, loc, thread.0),
                Role::AtomicWrite(thread) => (4, holder, loc, thread.0),
                Role::AtomicRead(thread) => (5, holder, loc, thread.0),
            },
        };
        let holder = match holder {
            Holder::Cur(thread) => 3 * thread.0,
            Holder::Acq(thread) => 3 * thread.0 + 1,
            Holder::Rel(thread) => 3 * thread.0 + 2,
            // No holder that tracks the seq_cst order has facts.
            _ => u32::MAX,
        };
        [tag, holder, loc.0, detail].into_iter().fold(0, |key, part| key << 32 | u128::from(part))
    }
}

pub struct Novelty {
    threads: usize,
    /// By thread, if any has them. Their blocks are then facts in place of its states, and no fact has an image.
    pub facets: Vec<Facets>,
    /// The locations whose latest values are facts, and whether their stale values are.
    locations: Vec<(Loc, bool)>,
    /// The facts of components and of the threads' own stale values: by component and reader, then by entry.
    numbers: Vec<Vec<Fact>>,
    /// By [`Meaning::key`].
    others: FxHashMap<u128, Fact>,
    meanings: Vec<Meaning>,
    /// By renaming and fact, as far as they have been asked for.
    images: Vec<Vec<Fact>>,
    /// For a pair of facts, the third facts seen with it.
    rows: Vec<u64>,
    row_count: usize,
    /// By fact and point, the part that the point plays in it, as far as they have been asked for.
    parts: Vec<u32>,
    /// A bit for each orbit of triples that has been met.
    orbits: Vec<u64>,
    /// The hashes of some sets of facts that have been recorded. Walks meet most sets many times.
    recorded: Vec<u32>,
    /// For each fact, the last turn at which it was noted.
    noted: Vec<u32>,
    turn: u32,
    facts: Vec<Fact>,
    changed: Vec<Fact>,
}

impl Novelty {
    pub fn new(threads: usize, all_locations: usize, locations: Vec<(Loc, bool)>, row_count: usize) -> Novelty {
        Novelty {
            threads,
            facets: Vec::new(),
            locations,
            numbers: vec![Vec::new(); threads + all_locations * (threads + 1)],
            others: FxHashMap::default(),
            meanings: Vec::new(),
            images: Vec::new(),
            rows: vec![0; row_count * ROW_WORDS],
            row_count,
            parts: Vec::new(),
            orbits: vec![0; row_count / 8],
            recorded: vec![0; RECORDED],
            noted: Vec::new(),
            turn: 1,
            facts: Vec::new(),
            changed: Vec::new(),
        }
    }

    pub fn forget_triples(&mut self) {
        (self.rows, self.orbits) = (vec![0; self.rows.len()], vec![0; self.orbits.len()]);
    }

    /// Call this when the group changes.
    pub fn forget_images(&mut self) {
        self.images.clear();
        self.parts.clear();
    }

    #[inline(always)]
    fn fact(&mut self, meaning: Meaning) -> Fact {
        let location = |loc: Loc| self.threads + loc.index() * (self.threads + 1);
        let dense = match meaning {
            Meaning::At(Component::Thread(thread), entry) => Some((thread.index(), entry as usize)),
            Meaning::At(Component::Location(loc), entry) => Some((location(loc), entry as usize)),
            Meaning::Stale(Holder::Cur(thread), loc, entry) => {
                Some((location(loc) + 1 + thread.index(), entry as usize))
            }
            _ => None,
        };
        let number = match dense {
            Some((slot, entry)) => {
                let numbers = &mut self.numbers[slot];
                if numbers.len() <= entry {
                    numbers.resize(entry + 1, UNMET);
                }
                &mut numbers[entry]
            }
            None => self.others.entry(meaning.key()).or_insert(UNMET),
        };
        if *number == UNMET {
            *number = self.meanings.len() as Fact;
            self.meanings.push(meaning);
            self.noted.push(0);
        }
        *number
    }

    #[inline(always)]
    fn note(&mut self, meaning: Meaning) {
        let fact = self.fact(meaning);
        let last = std::mem::replace(&mut self.noted[fact as usize], self.turn);
        if last != self.turn {
            self.facts.push(fact);
            if last + 1 != self.turn {
                self.changed.push(fact);
            }
        }
    }

    #[inline(always)]
    fn note_state(&mut self, thread: Tid, state: StateId) {
        let facets = self.facets.get(thread.index());
        let blocks: SmallVec<[u32; 4]> = facets.map(|facets| facets.at(state.index()).collect()).unwrap_or_default();
        if blocks.is_empty() {
            return self.note(Meaning::At(thread.into(), state.0));
        }
        for (facet, block) in (0..).zip(&blocks) {
            self.note(Meaning::At(thread.into(), block * blocks.len() as u32 + facet));
        }
    }

    /// Takes `sample` as the current state. Only triples with a fact that the one before lacked can be new.
    /// What is `resting` gives no facts.
    pub fn move_to(&mut self, sample: &Sample, usage: &Usage, resting: Resting) {
        self.turn += 1;
        self.facts.clear();
        self.changed.clear();
        for (thread, state) in Tid::range(self.threads).zip(&sample.states).filter(|&(thread, _)| !resting.has(thread))
        {
            self.note_state(thread, *state);
        }
        let memory = &sample.memory;
        let awake = |holder: &Holder| holder.owner().is_none_or(|owner| !resting.has(owner));
        let holders: SmallVec<[Holder; 16]> = usage.holders.iter().copied().filter(awake).collect();
        for index in 0..self.locations.len() {
            let (loc, stale) = self.locations[index];
            if resting.has(loc) {
                continue;
            }
            self.note(Meaning::At(loc.into(), memory.latest(loc).0));
            if !stale || !memory.has_old(loc) {
                continue;
            }
            for &holder in &holders {
                // Most values come again and again, so the first 64 are gathered in a set.
                let (mut values, mut gap) = (0u64, false);
                memory.each_stale(holder, loc, MOST_STALE, |value, kind| {
                    gap |= kind == Kind::Gap;
                    match 1u64.checked_shl(value.0) {
                        Some(bit) => values |= bit,
                        None => self.note(Meaning::Stale(holder, loc, value.0)),
                    }
                });
                for value in bits::ones(values) {
                    self.note(Meaning::Stale(holder, loc, value as u32));
                }
                if gap && usage.of(loc).has_both_kinds() {
                    self.note(Meaning::Gap(holder, loc));
                }
            }
        }
        for &holder in holders.iter().filter(|&&holder| holder != Holder::Global) {
            memory.lags(holder).for_each(|shadow| self.note(Meaning::Behind(holder, shadow)));
        }
    }

    fn row(&self, a: Fact, b: Fact) -> usize {
        let (low, high) = (a.min(b) as usize, a.max(b) as usize);
        // The pairs of the first few hundred facts each have a row to themselves.
        (high * (high + 1) / 2 + low) & (self.row_count - 1)
    }

    fn mark(&mut self, [a, b, c]: [Fact; 3]) {
        for (row, third) in [(self.row(a, b), c), (self.row(a, c), b), (self.row(b, c), a)] {
            let bit = third as usize % ROW_BITS;
            self.rows[row * ROW_WORDS + bit / 64] |= 1 << (bit % 64);
        }
    }

    /// Records the new triples of the current state, with their images, and says whether it has any.
    /// With `pairs`, only those in which a fact is repeated count.
    pub fn record(&mut self, group: Option<&Group>, pairs: bool) -> bool {
        let hash = self.facts.iter().map(|&fact| mix(fact.into(), 1)).fold(mix(pairs.into(), 2), u64::wrapping_add);
        let tag = (hash >> 32) as u32;
        if self.changed.is_empty() || std::mem::replace(&mut self.recorded[hash as usize % RECORDED], tag) == tag {
            return false;
        }
        let (facts, changed) = (std::mem::take(&mut self.facts), std::mem::take(&mut self.changed));
        let mut thirds: Row = [0; ROW_WORDS];
        facts.iter().for_each(|&fact| thirds[fact as usize % ROW_BITS / 64] |= 1 << (fact % 64));
        let mut new = false;
        for &a in &changed {
            for &b in if pairs || facts.len() > MOST_FOR_TRIPLES { std::slice::from_ref(&a) } else { &facts } {
                let at = self.row(a, b) * ROW_WORDS;
                if self.rows[at..at + ROW_WORDS].iter().zip(&thirds).fold(0, |new, (seen, now)| new | now & !seen) == 0
                {
                    continue;
                }
                for &c in &facts {
                    if self.rows[at + c as usize % ROW_BITS / 64] >> (c % 64) & 1 == 0 {
                        new |= self.mark_orbit([a, b, c], group);
                    }
                }
            }
        }
        (self.facts, self.changed) = (facts, changed);
        new
    }

    /// Marks a triple that has not been met, and says whether no image of it has.
    fn mark_orbit(&mut self, triple: [Fact; 3], group: Option<&Group>) -> bool {
        self.mark(triple);
        let Some(group) = group.filter(|_| self.facets.is_empty()) else { return true };
        if group.points() > 0 && !self.mark_matched(triple, group) {
            return false;
        }
        self.images.resize(group.forward.len(), Vec::new());
        for renaming in 1..group.forward.len() {
            let image = triple.map(|fact| match self.images[renaming].get(fact as usize) {
                Some(&image) if image != UNMET => image,
                _ => self.image(group, renaming, fact),
            });
            self.mark(image);
            if group.points() > 0 {
                self.mark_matched(image, group);
            }
        }
        true
    }

    /// Marks its orbit under the matched factor, and says whether that is new. An orbit is known by the parts that
    /// its points play, in no order.
    fn mark_matched(&mut self, triple: [Fact; 3], group: &Group) -> bool {
        let points = group.points();
        while self.parts.len() < self.meanings.len() * points {
            self.add_parts(group, self.meanings[self.parts.len() / points]);
        }
        let [a, b, c] = triple.map(|fact| &self.parts[fact as usize * points..][..points]);
        let played = |point: usize| mix(a[point].wrapping_add(b[point]).wrapping_add(c[point]).into(), 1);
        let bit = (0..points).map(played).fold(0, u64::wrapping_add) as usize & (64 * self.orbits.len() - 1);
        let new = !bits::contains(&self.orbits, bit);
        bits::insert(&mut self.orbits, bit);
        new
    }

    #[cold]
    fn add_parts(&mut self, group: &Group, meaning: Meaning) {
        let (component, entry, holder, role) = match meaning {
            Meaning::At(component, entry) => (component, Some(entry as usize), None, None),
            Meaning::Stale(holder, loc, value) => (loc.into(), Some(value as usize), Some(holder), None),
            Meaning::Gap(holder, loc) => (loc.into(), None, Some(holder), None),
            Meaning::Behind(holder, Shadow { loc, role }) => (loc.into(), None, Some(holder), Some(role)),
        };
        let shape = (holder.as_ref().map(discriminant), role.as_ref().map(discriminant));
        let others = [holder.and_then(Holder::owner), role.and_then(|role| role.thread()).map(Component::Thread)];
        for point in 0..group.points() {
            let others = others.map(|other| other.map(|other| group.orbits.parts(other, None)[point]));
            // An entry that is newer than the group has no images yet.
            let own = group.orbits.parts(component, entry).get(point).ok_or((meaning, point));
            self.parts.push(mix(FxBuildHasher.hash_one((shape, own, others)), 1) as u32);
        }
    }

    #[cold]
    fn image(&mut self, group: &Group, index: usize, fact: Fact) -> Fact {
        let (renaming, meaning) = (&group.forward[index], self.meanings[fact as usize]);
        // An entry that is newer than the group has no image yet.
        let entry = |component: Component, entry: u32| renaming.table(component).1.get(entry as usize).copied();
        let image = match meaning {
            Meaning::At(component, at) => entry(component, at).map(|at| Meaning::At(renaming.table(component).0, at)),
            Meaning::Stale(holder, loc, value) => {
                entry(loc.into(), value).map(|value| Meaning::Stale(renaming.holder(holder), renaming.loc(loc), value))
            }
            Meaning::Gap(holder, loc) => Some(Meaning::Gap(renaming.holder(holder), renaming.loc(loc))),
            Meaning::Behind(holder, shadow) => Some(Meaning::Behind(renaming.holder(holder), renaming.shadow(shadow))),
        };
        let image = image.map_or(fact, |image| self.fact(image));
        self.images[index].resize(self.meanings.len(), UNMET);
        self.images[index][fact as usize] = image;
        image
    }
}
