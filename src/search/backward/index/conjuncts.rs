//! The conditions that cubes are made of, each with a number, and their images as far as they have been asked for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, List, Renaming, Space};
use crate::program::Component;
use crate::search::symmetry::points::{self, Permutation, Points};
use crate::search::symmetry::{Chain, Element, Group};
use crate::tables::Table;

const UNKNOWN: u32 = u32::MAX;

/// One condition of a cube.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Conjunct {
    Set(Component, Bits),
    List(List),
}

/// A conjunct, with the points whose images settle its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub number: u32,
    pub support: Points,
    /// Its own number or, if it is a hint, that of the conjunct that implies it.
    pub of: u32,
    /// Where its trie starts among the links.
    trie: u32,
}

#[derive(Debug, Default)]
pub struct Conjuncts {
    all: Table<Conjunct>,
    /// By conjunct, if it is a short set: a copy in half a cache line. Matching mostly waits for memory.
    short: Vec<Option<(Component, [u64; 3])>>,
    /// By conjunct: its support, and where its trie starts among the `links`.
    known: Vec<(Points, u32)>,
    /// A trie branches on the image of each point of the support, at first with the listed renaming, and ends in a number.
    links: Vec<u32>,
    /// By conjunct and generator of the turns, its image.
    turned: FxHashMap<(u32, u32), u32>,
}

impl Conjunct {
    /// Those of `cube`, the ones that are likely to hold least first.
    pub fn of(space: &Space, cube: &Cube) -> impl Iterator<Item = Conjunct> {
        let mut sets: SmallVec<[Component; 8]> = space.components().filter(|&c| !cube.is_free(space, c)).collect();
        sets.sort_by_key(|&c| 256 * bits::count(cube.set(space, c)) / space.size(c));
        let sets = sets.into_iter().map(|c| Conjunct::Set(c, Bits::from_slice(cube.set(space, c))));
        sets.chain(cube.lists.iter().cloned().map(Conjunct::List))
    }

    fn image(&self, chain: &Chain) -> Conjunct {
        match self {
            Conjunct::List(list) => Conjunct::List(chain.list(list)),
            Conjunct::Set(component, set) => {
                let (component, set) = chain.set(*component, set);
                Conjunct::Set(component, set)
            }
        }
    }

    fn is_fixed_by(&self, swap: &Renaming) -> bool {
        match self {
            Conjunct::List(list) => swap.holder(list.holder) == list.holder && swap.list(list) == *list,
            Conjunct::Set(component, set) => {
                let (image, entries) = swap.table(*component);
                image == *component && bits::iter(set).all(|entry| bits::contains(set, entries[entry] as usize))
            }
        }
    }
}

impl Conjuncts {
    #[inline]
    pub fn get(&self, number: u32) -> &Conjunct {
        &self.all[number as usize]
    }

    /// Its component and its set, which may end in spare words, or else its list.
    #[inline(always)]
    pub fn set_or_list(&self, number: u32) -> Result<(Component, &[u64]), &List> {
        match &self.short[number as usize] {
            Some((component, set)) => Ok((*component, set)),
            None => match self.get(number) {
                Conjunct::Set(component, set) => Ok((*component, set)),
                Conjunct::List(list) => Err(list),
            },
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn bytes(&self) -> usize {
        2 * size_of::<Conjunct>() * self.all.len() + 4 * self.links.len() + 16 * self.turned.len()
    }

    fn number(&mut self, conjunct: Conjunct) -> u32 {
        let (number, new) = self.all.insert_full(conjunct);
        if new {
            self.known.push((0, UNKNOWN));
            self.short.push(match &self.all[number] {
                Conjunct::Set(component, set) if set.len() <= 3 => {
                    Some((*component, std::array::from_fn(|at| set.get(at).copied().unwrap_or(0))))
                }
                _ => None,
            });
        }
        number as u32
    }

    pub fn term(&mut self, group: &Group, conjunct: Conjunct) -> Term {
        let number = self.number(conjunct);
        if self.known[number as usize].1 == UNKNOWN {
            let classes = group.classes(|a, b| self.get(number).is_fixed_by(group.swap(a, b)));
            let support = group.support(&classes);
            let width = group.forward.len() * if support == 0 { 1 } else { group.points() };
            self.known[number as usize] = (support, self.branch(width));
        }
        let (support, trie) = self.known[number as usize];
        Term { number, support, of: number, trie }
    }

    /// A *hint* for `term`: its set without regard to which other points the entries name. Fewer slots settle that.
    pub fn hint(&mut self, space: &Space, group: &Group, term: Term) -> Option<Term> {
        let Conjunct::Set(component, set) = self.get(term.number) else { return None };
        if term.support == group.orbits.owners(*component) {
            return None;
        }
        let (size, kinds) = (space.size(*component), group.orbits.set(*component, set));
        let alike = (0..size).filter(|&entry| bits::contains(&kinds, group.orbits.letter(*component, entry)));
        let wider = Conjunct::Set(*component, bits::from_entries(size, alike));
        let hint = Term { of: term.number, ..self.term(group, wider) };
        (hint.support & !term.support == 0 && hint.support != term.support).then_some(hint)
    }

    fn branch(&mut self, width: usize) -> u32 {
        self.links.resize(self.links.len() + width, UNKNOWN);
        (self.links.len() - width) as u32
    }

    /// The number of the image of `term`. Of the images of points, only those of its support are looked at.
    #[inline(always)]
    pub fn image(&mut self, group: &Group, term: Term, element: &Element) -> u32 {
        let mut support = points::each(term.support);
        let first = support.next().map_or(0, |point| element.points.of(point));
        let mut at = (term.trie + element.listed) as usize + first * group.forward.len();
        for point in support {
            if self.links[at] == UNKNOWN {
                self.links[at] = self.branch(group.points());
            }
            at = self.links[at] as usize + element.points.of(point);
        }
        if self.links[at] == UNKNOWN {
            self.links[at] = self.new_image(group, term, element.listed, &element.points);
        }
        self.links[at]
    }

    #[cold]
    fn new_image(&mut self, group: &Group, term: Term, listed: u32, points: &Permutation) -> u32 {
        let element = Element { listed, points: points.spell(term.support, |_, _| {}) };
        if element == Element::IDENTITY {
            return term.number;
        }
        let Some(&turn) = group.turns.iter().rfind(|&&turn| turn <= listed as usize) else {
            return self.number(self.get(term.number).image(&group.chain(element)));
        };
        // Many turns give one image, so each is made from the one before, and no step is taken twice.
        let step = (self.image(group, term, &Element { listed: listed - turn as u32, ..element }), turn as u32);
        self.turned.get(&step).copied().unwrap_or_else(|| {
            let image = self.get(step.0).image(&group.chain(Element { listed: step.1, ..Element::IDENTITY }));
            let number = self.number(image);
            self.turned.insert(step, number);
            number
        })
    }
}
