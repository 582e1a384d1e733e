//! The renamings that map the tables to themselves.
//!
//! The group is a direct product. Its *matched* factor permutes the *points* of each *block* in every way, where a
//! point is one of several equal threads, with whatever moves along with it. Only its transpositions are stored, and
//! a query matches the few points that a cube speaks of. The rest, such as the turns of a ring, is *listed*.

mod colours;
mod find;
mod orbits;
pub mod points;
mod spelling;
mod stabiliser;
#[cfg(test)]
pub mod tests;
mod turns;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub use orbits::{Orbits, Reader, Resting};
use points::{Classes, Permutation, Points};
pub use spelling::Spelling;
pub use turns::{counters, find_turns};

use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, List, Renaming, Space};
use crate::program::{Component, Tid};

#[derive(Debug)]
pub struct Group {
    /// The listed factor, the identity first, and the inverse of each.
    pub forward: Vec<Renaming>,
    pub backward: Vec<Renaming>,
    /// Where in the listed factor each generator of the turns stands. From one at `n` on, each is that times the `n`th before.
    pub turns: Vec<usize>,
    /// Each is a run of points, and together they are the first so many.
    pub blocks: Vec<Points>,
    /// By point, its transposition with each earlier point of its block, the nearest first.
    swaps: Vec<Vec<Renaming>>,
    pub orbits: Orbits,
}

/// A member of the group. It takes a cube to its image under `points`, and that under `backward[listed]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Element {
    pub listed: u32,
    pub points: Permutation,
}

impl Element {
    pub const IDENTITY: Element = Element { listed: 0, points: Permutation::IDENTITY };

    pub fn of(points: Permutation) -> Element {
        Element { listed: 0, points }
    }
}

/// Renamings, to be applied one after another: transpositions, and then one that is listed.
pub struct Chain<'g> {
    swaps: SmallVec<[&'g Renaming; 8]>,
    listed: Option<&'g Renaming>,
    orbits: &'g Orbits,
}

pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    (product >> 64) as u64 ^ product as u64
}

/// What `tables` make of `entry`, one after another.
#[inline]
pub fn through(tables: &[&[u32]], entry: usize) -> usize {
    tables.iter().fold(entry, |entry, table| table[entry] as usize)
}

impl Group {
    pub fn trivial(space: &Space) -> Group {
        let forward = vec![Renaming::identity(space)];
        Group {
            backward: forward.clone(),
            forward,
            turns: Vec::new(),
            blocks: Vec::new(),
            swaps: Vec::new(),
            orbits: Orbits::default(),
        }
    }

    pub fn order(&self) -> usize {
        let factorial = |block: &Points| (1..=block.count_ones() as usize).product();
        self.blocks.iter().map(factorial).fold(self.forward.len(), usize::saturating_mul)
    }

    /// How many points there are.
    pub fn points(&self) -> usize {
        self.swaps.len()
    }

    /// The transposition of two points of one block.
    pub fn swap(&self, a: usize, b: usize) -> &Renaming {
        &self.swaps[a.max(b)][a.abs_diff(b) - 1]
    }

    pub fn chain(&self, element: Element) -> Chain<'_> {
        let mut swaps = SmallVec::new();
        if element.points != Permutation::IDENTITY {
            element.points.spell((1 << self.points()) - 1, |a, b| swaps.push(self.swap(a, b)));
        }
        let listed = (element.listed != 0).then(|| &self.backward[element.listed as usize]);
        Chain { swaps, listed, orbits: &self.orbits }
    }

    /// The chain that undoes `element`.
    pub fn chain_back(&self, element: Element) -> Chain<'_> {
        let mut chain = self.chain(element);
        chain.swaps.reverse();
        Chain { listed: chain.listed.map(|_| &self.forward[element.listed as usize]), ..chain }
    }

    /// What takes an element to its product with `next`, which comes second.
    pub fn followed_by(&self, next: Element) -> impl Fn(Element) -> Element + use<> {
        let position = |first: &Renaming| {
            let both = first.then(&self.backward[next.listed as usize]);
            self.backward.iter().position(|other| *other == both).unwrap_or(0) as u32
        };
        let listed: Vec<u32> = self.backward.iter().map(position).collect();
        move |first| Element { listed: listed[first.listed as usize], points: first.points.then(&next.points) }
    }

    /// The classes of the points that can be swapped, if `fixes` says which transpositions leave something as it is.
    pub fn classes(&self, mut fixes: impl FnMut(usize, usize) -> bool) -> Classes {
        let mut classes = Classes::new();
        for &block in &self.blocks {
            let first = classes.len();
            for point in points::each(block) {
                match classes[first..].iter_mut().rfind(|class| fixes(class.ilog2() as usize, point)) {
                    Some(class) => *class |= 1 << point,
                    None => classes.push(1 << point),
                }
            }
        }
        classes
    }

    /// The points outside the largest class of each block. Their images settle the image of what has these `classes`.
    pub fn support(&self, classes: &[Points]) -> Points {
        let outside = |&block: &Points| {
            let within = classes.iter().filter(|&&class| class & block != 0);
            block & !within.max_by_key(|class| class.count_ones()).unwrap_or(&0)
        };
        self.blocks.iter().map(outside).sum()
    }

    /// At most `most` images of something, each with an element that leads to it, those of fewest transpositions first.
    pub fn orbit<T: Eq + std::hash::Hash>(
        &self,
        most: usize,
        image: impl Fn(Element) -> T,
    ) -> IndexMap<T, Element, FxBuildHasher> {
        let mut orbit = IndexMap::default();
        let meet = |orbit: &mut IndexMap<_, _, _>, element| {
            if orbit.len() < most {
                orbit.entry(image(element)).or_insert(element);
            }
        };
        (0..self.forward.len() as u32).for_each(|listed| meet(&mut orbit, Element { listed, ..Element::IDENTITY }));
        let mut done = 0;
        while let Some((_, &from)) = orbit.get_index(done) {
            for (a, b) in (0..self.points()).flat_map(|b| (b - self.swaps[b].len()..b).map(move |a| (a, b))) {
                meet(&mut orbit, Element { points: from.points.then(&Permutation::swap(a, b)), ..from });
            }
            done += 1;
        }
        orbit
    }
}

impl Chain<'_> {
    fn links(&self) -> impl Iterator<Item = &Renaming> {
        self.swaps.iter().copied().chain(self.listed)
    }

    pub fn thread(&self, thread: Tid) -> Tid {
        self.links().fold(thread, |thread, renaming| renaming.thread(thread))
    }

    /// The image of `component`, and the tables that take its entries there, one after another.
    pub fn tables(&self, mut component: Component) -> (Component, SmallVec<[&[u32]; 8]>) {
        let (rigid, mut tables) = (self.orbits.is_rigid(component), SmallVec::new());
        for (at, renaming) in self.links().enumerate() {
            let (image, entries) = renaming.table(component);
            if !rigid || image != component || at == self.swaps.len() {
                tables.push(entries);
            }
            component = image;
        }
        (component, tables)
    }

    /// The image of `component`, and of a set of its entries or letters.
    pub fn set(&self, component: Component, set: &[u64]) -> (Component, Bits) {
        let (component, tables) = self.tables(component);
        let Some(first) = tables.first() else { return (component, Bits::from_slice(set)) };
        let mut image = Bits::from_elem(0, set.len());
        bits::map_into(first.len(), set, &mut image, |entry| through(&tables, entry));
        (component, image)
    }

    pub fn list(&self, list: &List) -> List {
        let mut links = self.links();
        let Some(first) = links.next() else { return list.clone() };
        links.fold(first.list(list), |list, renaming| renaming.list(&list))
    }

    pub fn cube(&self, space: &Space, cube: &Cube) -> Cube {
        let mut image = space.whole().clone();
        for component in space.components().filter(|&component| !cube.is_free(space, component)) {
            let (component, set) = self.set(component, cube.set(space, component));
            image.set_mut(space, component).copy_from_slice(&set);
        }
        image.lists.extend(cube.lists.iter().map(|list| self.list(list)));
        image
    }

    pub fn renaming(&self, space: &Space) -> Renaming {
        self.links().fold(Renaming::identity(space), |so_far, renaming| so_far.then(renaming))
    }
}
