//! A cube's own symmetry: the classes of the points that can be swapped without changing it.
//!
//! Its predecessors come in orbits under those, so the search covers one of each, and the rest by images.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::points::{self, Classes, Permutation, Points};
use super::{Group, mix};
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, List, Renaming, Space};
use crate::program::{Component, Tid};
use crate::search::tuning::{MATED_POINTS, MOST_POINTS};
use crate::tables::{Label, ValueId};

impl Group {
    /// The classes of the points that can be swapped without changing `cube`.
    pub fn classes_of(&self, space: &Space, cube: &Cube) -> Classes {
        if self.blocks.is_empty() {
            return Classes::new();
        }
        // A set is followed through its entries or through those that it leaves out, whichever are fewer.
        let fewer = |component| {
            let (set, mut rest) = (cube.set(space, component), Bits::from_slice(space.full(component)));
            bits::subtract(&mut rest, set);
            let count = bits::count(set);
            let inside = 2 * count < space.size(component);
            (component, count, inside, if inside { Bits::from_slice(set) } else { rest })
        };
        let sets: SmallVec<[_; 8]> = space.components().filter(|&c| !cube.is_free(space, c)).map(fewer).collect();
        self.classes(|a, b| {
            let swap = self.swap(a, b);
            let keeps = |(component, count, inside, entries): &(Component, usize, bool, Bits)| {
                let (image, table) = swap.table(*component);
                let set = cube.set(space, image);
                (image == *component || sets.iter().any(|other| (other.0, other.1) == (image, *count)))
                    && bits::iter(entries).all(|entry| bits::contains(set, table[entry] as usize) == *inside)
            };
            sets.iter().all(keeps) && cube.lists.iter().all(|list| cube.lists.contains(&swap.list(list)))
        })
    }

    /// The transpositions that leave `cube` as it is, and take `component` to a later one: its *mates* there.
    /// With few points there is little to gain by them, and none are given.
    pub fn mates<'g>(
        &'g self,
        space: &Space,
        cube: &Cube,
        component: Component,
    ) -> impl Iterator<Item = &'g Renaming> + use<'g> {
        let owners = self.orbits.owners(component);
        let sought = self.points() >= MATED_POINTS && owners.is_power_of_two();
        let class =
            sought.then(|| self.classes_of(space, cube).into_iter().find(|class| class & owners != 0)).flatten();
        let later = class.map_or(0, |class| class & !(2 * owners - 1));
        points::each(later).map(move |point| self.swap(owners.ilog2() as usize, point))
    }

    /// Leaves in `set`, of entries or letters of `component`, only what the `classes` keep in it. They must fix `component`.
    pub fn shrink(&self, classes: &[Points], component: Component, set: &mut [u64]) {
        let (mut image, mut stable) = (Bits::from_slice(set), self.orbits.is_rigid(component));
        while !std::mem::replace(&mut stable, true) {
            for (a, b) in points::neighbours(classes) {
                self.swap(a, b).set(component, set, &mut image);
                stable &= *image == *set;
                bits::intersect(set, &image);
            }
        }
    }

    /// The largest part of `narrowed` that the `classes` of `cube` keep. It is `cube` with smaller sets and options.
    pub fn core(&self, space: &Space, classes: &[Points], cube: &Cube, mut narrowed: Cube) -> Cube {
        loop {
            let before = narrowed.clone();
            for swap in points::neighbours(classes).map(|(a, b)| self.swap(a, b)) {
                let image = swap.cube(space, &narrowed);
                narrowed.narrow(&image);
                for (list, image) in cube.lists.iter().map(|list| swap.list(list)).zip(&image.lists) {
                    for (own, _) in narrowed.lists.iter_mut().zip(&cube.lists).filter(|(_, own)| **own == list) {
                        let options = own.options.iter_mut().zip(&image.options);
                        options.for_each(|(own, image)| bits::intersect(&mut own.letters, &image.letters));
                    }
                }
            }
            if narrowed == before {
                return narrowed;
            }
        }
    }

    /// How many points `cube` speaks of: it tells them from the others, or says something of their threads.
    pub fn width(&self, space: &Space, cube: &Cube) -> usize {
        let threads = Tid::range(space.threads()).filter(|&thread| cube.speaks_of(space, thread));
        let support = self.support(&self.classes_of(space, cube));
        threads.fold(support, |points, thread| points | self.orbits.owners(thread)).count_ones() as usize
    }

    /// A hash that `cube` shares with its images under the matched factor.
    pub fn hash(&self, space: &Space, cube: &Cube) -> u64 {
        let of_point = |point: usize| {
            let of_set = |component: Component, set: &[u64]| {
                let width = 64 * bits::width(space.size(component));
                let letter =
                    |at| mix(self.orbits.parts(component, Some(at % width))[point].into(), (at / width) as u64);
                mix(
                    bits::iter(set).map(letter).fold(0, u64::wrapping_add),
                    self.orbits.parts(component, None)[point].into(),
                )
            };
            let of_list = |list: &List| {
                let holder = list.holder.owner().map_or(0, |owner| self.orbits.parts(owner, None)[point].into());
                let first = mix(
                    holder,
                    FxBuildHasher.hash_one((
                        self.orbits.reader(list.holder),
                        list.behind.map(|shadow| self.orbits.shadow(shadow)),
                    )),
                );
                list.options
                    .iter()
                    .fold(first, |all, o| mix(all ^ u64::from(o.stale), of_set(o.loc.into(), &o.letters)))
            };
            let sets = space.components().filter(|&c| !cube.is_free(space, c)).map(|c| of_set(c, cube.set(space, c)));
            mix(sets.chain(cube.lists.iter().map(of_list)).fold(0, u64::wrapping_add), 1)
        };
        (0..self.points()).map(of_point).fold(0, u64::wrapping_add)
    }

    /// By point, the part that it plays in a step of `thread` by `label`.
    fn parts_in_step(&self, thread: Tid, label: &Label) -> [u64; MOST_POINTS] {
        let mut parts = [0u64; MOST_POINTS];
        let mut add = |own: &[u32], way| {
            parts.iter_mut().zip(own).for_each(|(part, &own)| *part = part.wrapping_add(mix(own.into(), way)));
        };
        add(self.orbits.parts(thread, None), 0);
        for touch in &label.touches {
            add(self.orbits.parts(touch.loc, touch.read.map(ValueId::index)), 1);
            add(self.orbits.parts(touch.loc, touch.written.map(ValueId::index)), 2);
        }
        parts
    }

    /// Whether a step *leads* its orbit under the `classes`: within each, the parts that the points play are in order.
    pub fn leads(&self, classes: &[Points], thread: Tid, label: &Label) -> bool {
        classes.len() >= self.points() || classes.is_empty() || {
            let parts = self.parts_in_step(thread, label);
            points::neighbours(classes).all(|(a, b)| parts[a] <= parts[b])
        }
    }

    /// A permutation within the `classes` that takes some step that leads to this one.
    pub fn way_from_leader(&self, classes: &[Points], thread: Tid, label: &Label) -> Permutation {
        let (parts, mut way) = (self.parts_in_step(thread, label), Permutation::IDENTITY);
        for &class in classes {
            let mut sorted: SmallVec<[usize; MOST_POINTS]> = points::each(class).collect();
            sorted.sort_by_key(|&point| parts[point]);
            points::each(class).zip(sorted).for_each(|(point, image)| way.0[point] = image as u8);
        }
        way
    }
}
