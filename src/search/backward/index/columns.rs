//! The questions that the search asks of the samples: whether one lies in a cube, and how far a cube can grow.

use super::conjuncts::Conjunct;
use super::facts::Facts;
use super::pattern::Pattern;
use super::row::{self, Row};
use super::sieve::{self, Cache, Found, Part, Sieve};
use super::twins::Twins;
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, Space};
use crate::program::Component;
use crate::search::sampling::Sample;
use crate::search::symmetry::points::Points;
use crate::search::symmetry::{Element, Group, through};

/// What keeps a cube from being a guess.
#[derive(Clone, Copy, Debug)]
pub enum Hit {
    /// A sample that lies in an image of the cube.
    Sample {
        sample: u32,
        renaming: Element,
    },
    Phantom(usize),
}

/// The samples, with their index.
#[derive(Clone, Copy)]
pub struct Indexed<'k> {
    pub samples: &'k [Sample],
    pub facts: &'k Facts<'k>,
    /// Each with its nearest images.
    pub phantoms: &'k [Cube],
}

impl Indexed<'_> {
    pub fn phantom_in(&self, space: &Space, cube: &Cube) -> Option<usize> {
        self.phantoms.iter().position(|phantom| cube.contains(space, phantom))
    }
}

pub struct Columns<'a> {
    space: &'a Space,
    pub group: &'a Group,
    cache: Cache,
    twins: Twins,
    most_bytes: usize,
    parts: Vec<Part>,
    /// If set, only these samples count. It has a bit for each.
    pub among: Option<Vec<u64>>,
}

impl<'a> Columns<'a> {
    /// The cache is emptied whenever it passes `most_bytes`.
    pub fn new(space: &'a Space, group: &'a Group, most_bytes: usize) -> Columns<'a> {
        Columns {
            space,
            group,
            cache: Cache::default(),
            twins: Twins::default(),
            most_bytes,
            parts: Vec::new(),
            among: None,
        }
    }

    /// Visits the images of `cube` that may hold samples, with the classes of the points that it can swap.
    /// A `pivot` is a conjunct that those must fix, and the component whose entries the visitor is after.
    fn sift(
        &mut self,
        indexed: Indexed,
        cube: &Cube,
        pivot: Option<(Conjunct, Component)>,
        mut visit: impl FnMut(Found, &[Points]) -> bool,
    ) {
        if self.cache.bytes() > self.most_bytes {
            self.cache = Cache::default();
        }
        let (space, group, conjuncts) = (self.space, self.group, &mut self.cache.conjuncts);
        let terms = Conjunct::of(space, cube).map(|conjunct| conjuncts.term(group, conjunct)).collect();
        let pivot = pivot.map(|(conjunct, component)| (conjuncts.term(group, conjunct), component));
        let pattern = &Pattern::new(space, group, conjuncts, terms, pivot.map(|(term, _)| term));
        // A crowd can be filled in many ways, and they all give a sample the same entry.
        let alike = pivot.filter(|&(_, component)| !pattern.crowds.is_empty() && group.orbits.is_rigid(component));
        let once_from = alike.map_or(usize::MAX, |(term, _)| pattern.depth(term));

        let count = indexed.facts.count;
        self.twins.update(space, group, &indexed.samples[..count]);
        let word = |at: usize| match &self.among {
            _ if 64 * at >= count => 0,
            Some(among) => among[at],
            None => !0 >> (64 * (at + 1)).saturating_sub(count),
        };
        let rows = count.div_ceil(row::BITS);
        self.parts.resize(self.parts.len().max(rows * (pattern.slots.len() + 2)), Part::default());
        for (at, part) in self.parts[..rows].iter_mut().enumerate() {
            let whole = self.among.is_none() && at + 1 < rows;
            *part = (at, if whole { [!0; 4] } else { std::array::from_fn(|offset| word(4 * at + offset)) });
        }
        let sieve = Sieve {
            space,
            group,
            indexed,
            cache: &mut self.cache,
            twins: &self.twins,
            pattern,
            once_from,
            parts: &mut self.parts,
        };
        sieve.run(&mut |found| visit(found, &pattern.classes));
    }

    /// A sample in an image of `cube`, or else a phantom that lies in it.
    pub fn find(&mut self, indexed: Indexed, cube: &Cube) -> Option<Hit> {
        let sample = self.find_sample(indexed, cube, |_| true);
        sample.or_else(|| indexed.phantom_in(self.space, cube).map(Hit::Phantom))
    }

    /// The first sample in an image of `cube` that is `wanted`.
    pub fn find_sample(&mut self, indexed: Indexed, cube: &Cube, mut wanted: impl FnMut(Hit) -> bool) -> Option<Hit> {
        let mut first = None;
        self.sift(indexed, cube, None, |Found { element, parts, mut lists }, _| {
            let inside = sieve::samples(parts).filter(|&sample| lists.hold_in(sample));
            first =
                inside.map(|sample| Hit::Sample { sample: sample as u32, renaming: element }).find(|&hit| wanted(hit));
            first.is_some()
        });
        first
    }

    /// Enlarges the set of `component` in `cube` by every entry that lets no sample or phantom in.
    pub fn enlarge(&mut self, indexed: Indexed, cube: &mut Cube, component: Component) {
        let (space, group) = (self.space, self.group);
        let had = Bits::from_slice(cube.set(space, component));
        let mut wanted = Bits::from_slice(space.full(component));
        cube.free(space, component);
        let pivot = (Conjunct::Set(component, wanted.clone()), component);
        self.sift(indexed, cube, Some(pivot), |Found { element, parts, mut lists }, classes| {
            let source = group.chain(element).tables(component).0;
            let (entries, bound) = (indexed.facts.entries(source), bits::count(&wanted) * parts.len());
            let add = |all: usize, (_, row): &Part| Some(all + bits::count(row)).filter(|&all| all < bound);
            if !entries.is_empty() && parts.iter().try_fold(0, add).is_some() {
                // With few samples, it is quicker to take their entries back than the whole set there and back.
                let (back, mut struck) = (group.chain_back(element), false);
                let tables = back.tables(source).1;
                for sample in sieve::samples(parts) {
                    let entry = through(&tables, entries[sample] as usize);
                    if bits::contains(&wanted, entry) && lists.hold_in(sample) {
                        bits::remove(&mut wanted, entry);
                        struck = true;
                    }
                }
                if struck {
                    group.shrink(classes, component, &mut wanted);
                }
                return bits::subset(&wanted, &had);
            }
            strike(group, (element, classes), component, &mut wanted, |source, left| {
                for entry in bits::iter(&left.clone()) {
                    let column = indexed.facts.at(source, entry);
                    let mut within = parts.iter().map_while(|&(at, row)| Some((at, row::and(row, *column.get(at)?))));
                    if within.any(|part| !row::is_empty(part.1) && sieve::samples(&[part]).any(|s| lists.hold_in(s))) {
                        bits::remove(left, entry);
                    }
                }
            });
            bits::subset(&wanted, &had)
        });
        for phantom in indexed.phantoms.iter().filter(|phantom| cube.contains(space, phantom)) {
            bits::subtract(&mut wanted, phantom.set(space, component));
        }
        bits::unite(&mut wanted, &had);
        cube.set_mut(space, component).copy_from_slice(&wanted);
    }

    /// The letters that option `place` of list `at` in `cube` lacks, and could take without letting a sample in.
    pub fn spare_letters(&mut self, indexed: Indexed, cube: &Cube, at: usize, place: usize) -> Bits {
        let (group, had) = (self.group, &cube.lists[at].options[place]);
        let mut wanted = Bits::from_slice(self.space.letters(had.loc));
        let (mut wider, mut open) = (cube.clone(), cube.lists[at].clone());
        open.options[place].letters.clone_from(&wanted);
        wider.lists[at].options.remove(place);
        if wider.lists[at].is_empty() || !cube.lists[at].can_lose(place) {
            wider.lists.remove(at);
        }
        let pivot = (Conjunct::List(open.clone()), had.loc.into());
        self.sift(indexed, &wider, Some(pivot), |Found { element, parts, mut lists }, classes| {
            let (list, mut parts) = (group.chain(element).list(&open), parts.to_vec());
            let loc = list.options[place].loc;
            strike(group, (element, classes), had.loc.into(), &mut wanted, |_, left| {
                // A sample is looked at once, for all letters, and only if it can read one that is left.
                for letter in bits::iter(&left.clone()) {
                    let (columns, unknown) = (indexed.facts.with_letter(list.holder, loc, letter), !list.bears(loc));
                    for (at, row) in &mut parts {
                        let able =
                            columns.iter().filter_map(|column| column.get(*at).copied()).fold(Row::default(), row::or);
                        let readers = if unknown { *row } else { row::and(*row, able) };
                        if row::is_empty(readers) {
                            continue;
                        }
                        for bit in bits::iter(&readers) {
                            if !bits::contains(left, letter) {
                                break;
                            }
                            bits::remove(row, bit);
                            if lists.hold_in(*at * row::BITS + bit) {
                                indexed.samples[*at * row::BITS + bit].strike_readable(&list, place, left);
                            }
                        }
                        if !bits::contains(left, letter) {
                            break;
                        }
                    }
                }
            });
            bits::subset(&wanted, &had.letters)
        });
        bits::subtract(&mut wanted, &had.letters);
        wanted
    }
}

/// Lets `remove` take entries or letters out of the image of `wanted`, a set of `component`. What the `classes` make
/// of those goes too, as the images that differ only by them are not visited.
fn strike(
    group: &Group,
    (element, classes): (Element, &[Points]),
    component: Component,
    wanted: &mut Bits,
    remove: impl FnOnce(Component, &mut Bits),
) {
    let (source, mut left) = group.chain(element).set(component, wanted);
    let before = bits::count(&left);
    remove(source, &mut left);
    if bits::count(&left) < before {
        *wanted = group.chain_back(element).set(source, &left).1;
        group.shrink(classes, component, wanted);
    }
}
