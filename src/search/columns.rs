//! The index of samples: one column of bits for each fact, so that a query is a few ANDs.
//!
//! Only one image of each sample is stored. A query asks for each image of its cube instead.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::symmetry::Group;
use super::world::Sample;
use crate::certificate::Writer;
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, List, Opt, Space};
use crate::program::{Component, Loc, Tid};

/// One condition of a cube.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Conjunct {
    Set(Component, Bits),
    List(List),
}

/// The samples that satisfy a conjunct, among the first `samples`.
#[derive(Debug)]
struct Cached {
    conjunct: Conjunct,
    /// For a long list, these are the samples not yet known to fail it.
    column: Vec<u64>,
    /// For a long list, the samples known to satisfy it. Otherwise `None`: the column is exact.
    confirmed: Option<Vec<u64>>,
    samples: usize,
    /// By renaming, the conjunct that a sample satisfies when its image satisfies this one.
    images: Vec<u32>,
}

/// A sample whose image under a renaming lies in a cube.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub sample: u32,
    pub renaming: usize,
}

/// The columns of facts. A column may be shorter than the samples, and is 0 from there on.
#[derive(Debug)]
struct Facts {
    /// By component and entry.
    entries: Vec<Vec<Vec<u64>>>,
    /// By location and thread, then by value: it can read a stale message of that value. The last column is for any value.
    stale: Vec<Vec<Vec<u64>>>,
}

pub struct Columns<'a> {
    space: &'a Space,
    group: &'a Group,
    count: usize,
    facts: Facts,
    numbers: FxHashMap<Conjunct, u32>,
    cache: Vec<Cached>,
    cached_bytes: usize,
    most_bytes: usize,
    survivors: Vec<u64>,
}

fn set_bit(column: &mut Vec<u64>, sample: usize) {
    if column.len() <= sample / 64 {
        column.resize(sample / 64 + 1, 0);
    }
    bits::insert(column, sample);
}

fn unite_from(words: &mut [u64], column: &[u64], from: usize) {
    bits::unite(words, column.get(from..).unwrap_or(&[]));
}

impl Facts {
    fn stale(&self, space: &Space, thread: Tid, loc: Loc) -> &[Vec<u64>] {
        &self.stale[loc.index() * space.threads() + thread.index()]
    }

    /// Adds to `words`, which start at word `from`, the samples in which `component` is in `set`.
    fn in_set(&self, space: &Space, component: Component, set: &[u64], words: &mut [u64], from: usize) {
        let columns = &self.entries[space.number(component)];
        bits::iter(set).for_each(|entry| unite_from(words, &columns[entry], from));
    }

    /// Likewise, those in which `thread` can read `option`, whoever the writer.
    fn readable(&self, space: &Space, thread: Tid, option: &Opt, words: &mut [u64], from: usize) {
        self.in_set(space, option.loc.into(), &option.values, words, from);
        if let [by_value @ .., any] = self.stale(space, thread, option.loc) {
            match option.stale {
                true => unite_from(words, any, from),
                false => bits::iter(&option.values).for_each(|value| unite_from(words, &by_value[value], from)),
            }
        }
    }
}

impl<'a> Columns<'a> {
    pub fn new(space: &'a Space, group: &'a Group, most_bytes: usize) -> Columns<'a> {
        let entries = space.components().map(|component| vec![Vec::new(); space.size(component)]).collect();
        let stale = vec![Vec::new(); (space.components().count() - space.threads()) * space.threads()];
        let (numbers, cache, survivors) = Default::default();
        Columns {
            space,
            group,
            count: 0,
            facts: Facts { entries, stale },
            numbers,
            cache,
            cached_bytes: 0,
            most_bytes,
            survivors,
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, sample: &Sample) {
        let (space, memory) = (self.space, &sample.memory);
        for component in space.components() {
            set_bit(&mut self.facts.entries[space.number(component)][sample.entry(component)], self.count);
            let Component::Location(loc) = component else { continue };
            for thread in Tid::range(if memory.has_old(loc) { space.threads() } else { 0 }) {
                let columns = &mut self.facts.stale[loc.index() * space.threads() + thread.index()];
                for age in 1..=memory.oldest(memory.clock(thread), loc) {
                    columns.resize(space.size(loc) + 1, Vec::new());
                    set_bit(&mut columns[memory.message(loc, age).value().index()], self.count);
                    set_bit(&mut columns[space.size(loc)], self.count);
                }
            }
        }
        self.count += 1;
    }

    fn number(&mut self, conjunct: Conjunct) -> u32 {
        *self.numbers.entry(conjunct).or_insert_with_key(|conjunct| {
            let exact = match conjunct {
                Conjunct::Set(..) => true,
                Conjunct::List(list) => list.options.len() == 1 && list.options[0].writer == Writer::Any,
            };
            let confirmed = (!exact).then(Vec::new);
            self.cache.push(Cached {
                conjunct: conjunct.clone(),
                column: Vec::new(),
                confirmed,
                samples: 0,
                images: Vec::new(),
            });
            self.cached_bytes += 2 * size_of::<Cached>();
            self.cache.len() as u32 - 1
        })
    }

    fn image(&mut self, number: u32, renaming: usize) -> u32 {
        if renaming == 0 {
            return number;
        }
        if let Some(&image) = self.cache[number as usize].images.get(renaming).filter(|&&image| image != u32::MAX) {
            return image;
        }
        let back = &self.group.backward[renaming];
        let image = self.number(match &self.cache[number as usize].conjunct {
            Conjunct::List(list) => Conjunct::List(back.list(list)),
            Conjunct::Set(component, set) => {
                let mut image = set.clone();
                back.set(*component, set, &mut image);
                Conjunct::Set(back.table(*component).0, image)
            }
        });
        let images = &mut self.cache[number as usize].images;
        if images.is_empty() {
            images.resize(self.group.order(), u32::MAX);
            self.cached_bytes += 4 * images.len();
        }
        images[renaming] = image;
        image
    }

    /// Brings a column up to date with the samples.
    fn refresh(&mut self, number: u32) {
        let (space, cached) = (self.space, &mut self.cache[number as usize]);
        if cached.samples == self.count {
            return;
        }
        let (from, width) = (cached.samples / 64, bits::width(self.count));
        self.cached_bytes += 8 * (width - cached.column.len()) * if cached.confirmed.is_some() { 2 } else { 1 };
        cached.column.reserve_exact(width - cached.column.len());
        cached.column.resize(width, 0);
        cached.confirmed.iter_mut().for_each(|confirmed| confirmed.resize(width, 0));
        cached.samples = self.count;
        let words = &mut cached.column[from..];
        words.fill(0);
        match &cached.conjunct {
            Conjunct::Set(component, set) if 2 * bits::count(set) > space.size(*component) => {
                let mut rest = Bits::from_slice(space.full(*component));
                bits::subtract(&mut rest, set);
                self.facts.in_set(space, *component, &rest, words, from);
                words.iter_mut().for_each(|word| *word = !*word);
            }
            Conjunct::Set(component, set) => self.facts.in_set(space, *component, set, words, from),
            Conjunct::List(list) => {
                words.fill(!0);
                let mut readable = vec![0; words.len()];
                for option in list.options.iter().filter(|option| !option.last) {
                    readable.fill(0);
                    self.facts.readable(space, list.thread, option, &mut readable, from);
                    bits::intersect(words, &readable);
                }
            }
        }
    }

    /// The conjuncts of `cube`, those likely to leave the fewest samples first.
    fn conjuncts(&mut self, cube: &Cube) -> SmallVec<[u32; 8]> {
        if self.cached_bytes > self.most_bytes {
            (self.numbers, self.cache, self.cached_bytes) = Default::default();
        }
        let space = self.space;
        let mut sets: SmallVec<[Component; 8]> = space.components().filter(|&c| !cube.is_free(space, c)).collect();
        sets.sort_by_key(|&component| 256 * bits::count(cube.set(space, component)) / space.size(component));
        let sets =
            sets.into_iter().map(|component| Conjunct::Set(component, Bits::from_slice(cube.set(space, component))));
        sets.chain(cube.lists.iter().cloned().map(Conjunct::List)).map(|conjunct| self.number(conjunct)).collect()
    }

    /// Leaves in `survivors` the samples that pass the columns, and returns the long lists that they have yet to pass.
    fn sift(&mut self, conjuncts: &[u32], renaming: usize) -> Option<SmallVec<[u32; 4]>> {
        self.survivors.clear();
        self.survivors.resize(self.count / 64, !0);
        self.survivors.extend((!self.count.is_multiple_of(64)).then(|| (1 << (self.count % 64)) - 1));
        let mut long = SmallVec::new();
        for &conjunct in conjuncts {
            let number = self.image(conjunct, renaming);
            self.refresh(number);
            let cached = &self.cache[number as usize];
            let mut any = 0;
            for (word, column) in self.survivors.iter_mut().zip(&cached.column) {
                *word &= column;
                any |= *word;
            }
            if any == 0 {
                return None;
            }
            long.extend(cached.confirmed.is_some().then_some(number));
        }
        Some(long)
    }

    fn passes(&mut self, long: &[u32], samples: &[Sample], sample: usize) -> bool {
        long.iter().all(|&number| {
            let Cached { conjunct: Conjunct::List(list), column, confirmed: Some(confirmed), .. } =
                &mut self.cache[number as usize]
            else {
                unreachable!("only a list can be long");
            };
            let passes = bits::contains(confirmed, sample) || samples[sample].can_read(list);
            if passes {
                bits::insert(confirmed, sample)
            } else {
                bits::remove(column, sample)
            }
            passes
        })
    }

    /// A sample with an image in `cube`.
    pub fn find(&mut self, samples: &[Sample], cube: &Cube) -> Option<Hit> {
        self.find_under(samples, cube, self.group.order())
    }

    /// The same, under the first `renamings` renamings only.
    pub fn find_under(&mut self, samples: &[Sample], cube: &Cube, renamings: usize) -> Option<Hit> {
        let conjuncts = self.conjuncts(cube);
        (0..renamings).find_map(|renaming| {
            let long = self.sift(&conjuncts, renaming)?;
            let survivors = std::mem::take(&mut self.survivors);
            let found = bits::iter(&survivors).find(|&sample| self.passes(&long, samples, sample));
            self.survivors = survivors;
            found.map(|sample| Hit { sample: sample as u32, renaming })
        })
    }

    /// Enlarges the set of `component` in `cube` by every entry that lets no sample in.
    pub fn enlarge(&mut self, samples: &[Sample], cube: &mut Cube, component: Component) {
        let space = self.space;
        let mut wanted = Bits::from_slice(space.full(component));
        let had = Bits::from_slice(cube.set(space, component));
        bits::subtract(&mut wanted, &had);
        cube.free(space, component);
        let conjuncts = self.conjuncts(cube);
        for renaming in 0..self.group.order() {
            if bits::is_empty(&wanted) {
                break;
            }
            let Some(long) = self.sift(&conjuncts, renaming) else { continue };
            let (source, entries) = self.group.backward[renaming].table(component);
            let words: Vec<(usize, u64)> =
                self.survivors.iter().copied().enumerate().filter(|&(_, word)| word != 0).collect();
            for entry in bits::iter(&wanted.clone()) {
                let column = std::mem::take(&mut self.facts.entries[space.number(source)][entries[entry] as usize]);
                let mut inside = words.iter().take_while(|&&(at, _)| at < column.len());
                let lets_in = |&(at, word): &(usize, u64)| {
                    bits::ones(word & column[at]).any(|bit| self.passes(&long, samples, at * 64 + bit))
                };
                if inside.any(lets_in) {
                    bits::remove(&mut wanted, entry);
                }
                self.facts.entries[space.number(source)][entries[entry] as usize] = column;
            }
        }
        bits::unite(&mut wanted, &had);
        cube.set_mut(space, component).copy_from_slice(&wanted);
    }
}
