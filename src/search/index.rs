//! The index of cubes: one column of bits for each table entry, marking the cubes that leave it out.
//!
//! It finds, a word at a time, the cubes that another may stick out of in at most one place.

use rustc_hash::FxHashMap;

use super::world::Sample;
use crate::cube::{Cube, Renaming, Space, bits};
use crate::program::{Component, Loc, Tid};

/// The cubes that constrain one set, and for each entry those that leave it out.
#[derive(Debug, Default)]
struct Shelf {
    constrain: Vec<u64>,
    /// One row of `width` words for each entry. It is empty until a cube constrains the set.
    exclude: Vec<u64>,
}

pub struct Index<'a> {
    space: &'a Space,
    /// The words in a row.
    width: usize,
    /// The cube in each slot. Slots are reused, so that rows stay short.
    cubes: Vec<u32>,
    free: Vec<usize>,
    live: Vec<u64>,
    /// By component.
    sets: Vec<Shelf>,
    /// For one option, of those that a thread's lists have on a location.
    options: Vec<((Tid, Loc), Shelf)>,
    option_shelves: FxHashMap<(Tid, Loc), usize>,
    scratch: [Vec<u64>; 4],
}

impl Shelf {
    fn put(&mut self, width: usize, slot: usize, size: usize, set: &[u64]) {
        self.constrain.resize(width, 0);
        self.exclude.resize(width * size, 0);
        bits::insert(&mut self.constrain, slot);
        let rows = self.exclude.chunks_mut(width).enumerate();
        rows.filter(|&(entry, _)| !bits::contains(set, entry)).for_each(|(_, row)| bits::insert(row, slot));
    }

    fn clear(&mut self, width: usize, slot: usize) {
        if !self.constrain.is_empty() && bits::contains(&self.constrain, slot) {
            bits::remove(&mut self.constrain, slot);
            self.exclude.chunks_mut(width).for_each(|row| bits::remove(row, slot));
        }
    }

    fn widen(&mut self, from: usize, to: usize) {
        if !self.constrain.is_empty() {
            self.constrain.resize(to, 0);
            let padding = || std::iter::repeat_n(0, to - from);
            self.exclude = self.exclude.chunks(from).flat_map(|row| row.iter().copied().chain(padding())).collect();
        }
    }

    fn row(&self, entry: usize) -> &[u64] {
        let width = self.constrain.len();
        &self.exclude[entry * width..][..width]
    }

    /// Writes over `out` the cubes whose set does not contain the `entries`.
    fn sticking(&self, entries: impl Iterator<Item = usize>, out: &mut [u64]) {
        out.fill(0);
        entries.for_each(|entry| bits::unite(out, self.row(entry)));
    }
}

impl<'a> Index<'a> {
    pub fn new(space: &'a Space) -> Index<'a> {
        let sets = space.components().map(|_| Shelf::default()).collect();
        let (cubes, free, live, options, option_shelves, scratch) = Default::default();
        Index { space, width: 0, cubes, free, live, sets, options, option_shelves, scratch }
    }

    fn shelves(&mut self) -> impl Iterator<Item = &mut Shelf> {
        self.sets.iter_mut().chain(self.options.iter_mut().map(|(_, shelf)| shelf))
    }

    /// Adds `cube` under the number `id`, and returns its slot.
    pub fn insert(&mut self, id: u32, cube: &Cube) -> usize {
        let slot = self.free.pop().unwrap_or(self.cubes.len());
        if slot == self.width * 64 {
            let (from, to) = (self.width, self.width + self.width / 4 + 2);
            self.shelves().for_each(|shelf| shelf.widen(from, to));
            self.scratch.iter_mut().chain([&mut self.live]).for_each(|row| row.resize(to, 0));
            self.width = to;
        }
        self.cubes.resize(self.cubes.len().max(slot + 1), 0);
        self.cubes[slot] = id;
        bits::insert(&mut self.live, slot);
        let space = self.space;
        for component in space.components().filter(|&component| !cube.is_free(space, component)) {
            self.sets[space.number(component)].put(self.width, slot, space.size(component), cube.set(space, component));
        }
        // One option a list, so that no list counts as sticking out twice.
        for list in &cube.lists {
            let Some(option) = list.options.iter().find(|option| !option.last && !option.stale) else { continue };
            let number = *self.option_shelves.entry((list.thread, option.loc)).or_insert_with_key(|&key| {
                self.options.push((key, Shelf::default()));
                self.options.len() - 1
            });
            let shelf = &mut self.options[number].1;
            if shelf.constrain.is_empty() || !bits::contains(&shelf.constrain, slot) {
                shelf.put(self.width, slot, space.size(option.loc), &option.values);
            }
        }
        slot
    }

    pub fn remove(&mut self, slot: usize) {
        let width = self.width;
        self.shelves().for_each(|shelf| shelf.clear(width, slot));
        bits::remove(&mut self.live, slot);
        self.free.push(slot);
    }

    /// Lists in `found` the cubes that the image of `cube` may stick out of in at most one place, first
    /// those where it may in none. `back` is the inverse of `renaming`.
    pub fn near(&mut self, cube: &Cube, renaming: &Renaming, back: &Renaming, found: &mut Vec<u32>) {
        let space = self.space;
        let [once, twice, out, other] = &mut self.scratch;
        once.fill(0);
        twice.fill(0);
        let mut count = |out: &[u64]| {
            for ((once, twice), out) in once.iter_mut().zip(twice.iter_mut()).zip(out) {
                *twice |= *once & out;
                *once |= out;
            }
        };
        let sticking = |shelf: &Shelf, component: Component, set: &[u64], out: &mut [u64]| {
            let entries = renaming.table(component).1;
            shelf.sticking(bits::iter(set).map(|entry| entries[entry] as usize), out);
        };
        for component in space.components() {
            let shelf = &self.sets[space.number(renaming.table(component).0)];
            if cube.is_free(space, component) {
                count(&shelf.constrain);
            } else if !shelf.constrain.is_empty() {
                sticking(shelf, component, cube.set(space, component), out);
                count(out);
            }
        }
        for ((thread, loc), shelf) in &self.options {
            let (thread, loc) = (back.thread(*thread), back.loc(*loc));
            sticking(shelf, loc.into(), cube.set(space, loc), out);
            let own = cube.lists.iter().filter(|list| list.thread == thread).flat_map(|list| &list.options);
            for option in own.filter(|option| option.loc == loc && !option.last) {
                sticking(shelf, loc.into(), &option.values, other);
                bits::intersect(out, other);
            }
            count(out);
        }
        for ((once, twice), live) in once.iter_mut().zip(twice.iter_mut()).zip(&self.live) {
            (*once, *twice) = (live & !*once, live & *once & !*twice);
        }
        found.clear();
        found.extend(bits::iter(once).chain(bits::iter(twice)).map(|slot| self.cubes[slot]));
    }

    /// Lists in `found` the cubes that may hold the image of `sample`. `back` is the inverse of `renaming`.
    pub fn holding(&mut self, sample: &Sample, renaming: &Renaming, back: &Renaming, found: &mut Vec<u32>) {
        let [inside, unreadable, ..] = &mut self.scratch;
        inside.copy_from_slice(&self.live);
        for component in self.space.components() {
            let (image, entries) = renaming.table(component);
            let shelf = &self.sets[self.space.number(image)];
            if !shelf.constrain.is_empty() {
                bits::subtract(inside, shelf.row(entries[sample.entry(component)] as usize));
            }
        }
        let memory = &sample.memory;
        for ((thread, loc), shelf) in self.options.iter().filter(|(_, shelf)| !shelf.constrain.is_empty()) {
            let (thread, loc) = (back.thread(*thread), back.loc(*loc));
            if bits::meet(inside, &shelf.constrain) {
                unreadable.fill(!0);
                for age in 0..=memory.oldest(memory.clock(thread), loc) {
                    let value = renaming.table(loc).1[memory.message(loc, age).value().index()];
                    bits::intersect(unreadable, shelf.row(value as usize));
                }
                bits::subtract(inside, unreadable);
            }
        }
        found.clear();
        found.extend(bits::iter(inside).map(|slot| self.cubes[slot]));
    }
}
