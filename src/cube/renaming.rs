//! Renamings of threads, locations, states and values, and the test that one is a symmetry.

use rustc_hash::FxHashSet;

use super::{Cube, List, Opt, Space, bits};
use crate::certificate::{self, Holder, Role, Shadow, Writer};
use crate::program::{Component, Loc, Tid};
use crate::tables::{Label, Origin, StateId, Tables, Touch, ValueId};

/// A bijection between the entries of a [`Space`], which takes each table to a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming<M = certificate::Renaming>(M);

/// Where a renaming keeps the image of a component, and of each of its entries.
pub trait Maps {
    fn thread(&self, thread: Tid) -> (Tid, &[u32]);
    fn loc(&self, loc: Loc) -> (Loc, &[u32]);
}

impl Maps for certificate::Renaming {
    fn thread(&self, thread: Tid) -> (Tid, &[u32]) {
        let (image, entries) = &self.threads[thread.index()];
        (*image, entries)
    }

    fn loc(&self, loc: Loc) -> (Loc, &[u32]) {
        let (image, entries) = &self.locations[loc.index()];
        (*image, entries)
    }
}

fn is_permutation(images: impl ExactSizeIterator<Item = usize>) -> bool {
    let mut hit = vec![false; images.len()];
    images.into_iter().all(|image| hit.get_mut(image).is_some_and(|hit| !std::mem::replace(hit, true)))
}

fn invert<K: Copy>(maps: &[(K, Vec<u32>)], index: fn(K) -> usize, key: fn(usize) -> K) -> Vec<(K, Vec<u32>)> {
    let mut inverse = maps.to_vec();
    for (from, (to, entries)) in maps.iter().enumerate() {
        let mut back = entries.clone();
        entries.iter().zip(0..).for_each(|(&image, entry)| back[image as usize] = entry);
        inverse[index(*to)] = (key(from), back);
    }
    inverse
}

impl Renaming {
    /// `maps`, if they are bijections between the tables of `space`.
    pub fn new(space: &Space, maps: certificate::Renaming) -> Option<Renaming> {
        let shaped = maps.threads.len() == space.threads()
            && maps.threads.len() + maps.locations.len() == space.sizes.len()
            && is_permutation(maps.threads.iter().map(|(thread, _)| thread.index()))
            && is_permutation(maps.locations.iter().map(|(loc, _)| loc.index()));
        let renaming = Renaming(maps);
        let bijective = |component| {
            let (image, entries) = renaming.table(component);
            entries.len() == space.size(component)
                && entries.len() == space.size(image)
                && is_permutation(entries.iter().map(|&entry| entry as usize))
        };
        (shaped && space.components().all(bijective)).then_some(renaming)
    }

    pub fn identity(space: &Space) -> Renaming {
        let fixed = |size: usize| (0..size as u32).collect();
        Renaming(certificate::Renaming {
            threads: Tid::range(space.threads()).map(|thread| (thread, fixed(space.size(thread)))).collect(),
            locations: Loc::range(space.sizes.len() - space.threads())
                .map(|loc| (loc, fixed(space.size(loc))))
                .collect(),
        })
    }

    pub fn maps(&self) -> &certificate::Renaming {
        &self.0
    }

    pub fn inverse(&self) -> Renaming {
        Renaming(certificate::Renaming {
            threads: invert(&self.0.threads, Tid::index, Tid::new),
            locations: invert(&self.0.locations, Loc::index, Loc::new),
        })
    }

    /// This renaming, and then `next`.
    pub fn then(&self, next: &Renaming) -> Renaming {
        let onward = |entries: &[u32], images: &[u32]| entries.iter().map(|&entry| images[entry as usize]).collect();
        let threads = self.0.threads.iter().map(|(t, entries)| (next.thread(*t), onward(entries, next.table(*t).1)));
        let locations = self.0.locations.iter().map(|(x, entries)| (next.loc(*x), onward(entries, next.table(*x).1)));
        Renaming(certificate::Renaming { threads: threads.collect(), locations: locations.collect() })
    }

    /// Whether it takes every edge to an edge and every start to a start, and so every run to a run.
    pub fn preserves(&self, tables: &Tables) -> bool {
        let state = |thread: Tid, state: StateId| StateId(self.table(thread).1[state.index()]);
        let value = |loc: Loc, value: ValueId| ValueId(self.table(loc).1[value.index()]);
        let origins: FxHashSet<&Origin> = tables.origins.iter().collect();
        let starts = tables.origins.iter().all(|origin| {
            let mut image = origin.clone();
            tables.tids().for_each(|t| image.states[self.thread(t).index()] = state(t, origin.states[t.index()]));
            tables.locs().for_each(|x| image.values[self.loc(x).index()] = value(x, origin.values[x.index()]));
            origins.contains(&image)
        });
        let touch = |&Touch { loc, read, written }: &Touch<ValueId>| Touch {
            loc: self.loc(loc),
            read: read.map(|read| value(loc, read)),
            written: written.map(|written| value(loc, written)),
        };
        let edges = |thread: Tid| {
            tables.automata[thread.index()].labels.iter().all(|(label, edges)| {
                let mut label = Label { touches: label.touches.iter().map(touch).collect(), ..*label };
                label.touches.sort_unstable();
                let images = tables.automata[self.thread(thread).index()].labels.get(&label).map_or(&[][..], |e| e);
                edges.iter().all(|&(source, target)| {
                    let image = (state(thread, source), state(thread, target));
                    // The edges of a label are in order of source.
                    let from = images.partition_point(|edge| edge.0 < image.0);
                    images[from..].iter().take_while(|edge| edge.0 == image.0).any(|edge| *edge == image)
                })
            })
        };
        starts && tables.tids().all(edges)
    }
}

impl<M: Maps> Renaming<M> {
    /// `maps` must be bijections, and have every component that the renaming is asked about.
    pub fn of(maps: M) -> Renaming<M> {
        Renaming(maps)
    }

    pub fn thread(&self, thread: Tid) -> Tid {
        self.0.thread(thread).0
    }

    pub fn loc(&self, loc: Loc) -> Loc {
        self.0.loc(loc).0
    }

    /// The image of `component`, and of each of its entries.
    pub fn table(&self, component: impl Into<Component>) -> (Component, &[u32]) {
        match component.into() {
            Component::Thread(thread) => (self.thread(thread).into(), self.0.thread(thread).1),
            Component::Location(loc) => (self.loc(loc).into(), self.0.loc(loc).1),
        }
    }

    /// The image of an entry of `component`, or of one of its letters.
    pub fn letter(&self, component: impl Into<Component>, letter: usize) -> usize {
        let entries = self.table(component).1;
        entries.get(letter).map_or_else(
            || {
                let value = letter % (64 * bits::width(entries.len()));
                letter - value + entries[value] as usize
            },
            |&image| image as usize,
        )
    }

    /// Writes the image of `set`, a set of entries or letters of `component`, over `image`.
    pub fn set(&self, component: impl Into<Component>, set: &[u64], image: &mut [u64]) {
        let entries = self.table(component).1;
        image.fill(0);
        bits::map_into(entries.len(), set, image, |entry| entries[entry] as usize);
    }

    pub fn holder(&self, holder: Holder) -> Holder {
        match holder {
            Holder::Cur(thread) => Holder::Cur(self.thread(thread)),
            Holder::Acq(thread) => Holder::Acq(self.thread(thread)),
            Holder::Rel(thread) => Holder::Rel(self.thread(thread)),
            Holder::Global => Holder::Global,
            Holder::Seq(thread) => Holder::Seq(self.thread(thread)),
            Holder::Pending(thread) => Holder::Pending(self.thread(thread)),
            Holder::Passed(thread) => Holder::Passed(self.thread(thread)),
            Holder::Later(loc) => Holder::Later(self.loc(loc)),
            Holder::Newest(loc) => Holder::Newest(self.loc(loc)),
        }
    }

    pub fn shadow(&self, Shadow { loc, role }: Shadow) -> Shadow {
        let role = match role {
            Role::PlainWrite => Role::PlainWrite,
            Role::PlainRead(thread) => Role::PlainRead(self.thread(thread)),
            Role::AtomicWrite(thread) => Role::AtomicWrite(self.thread(thread)),
            Role::AtomicRead(thread) => Role::AtomicRead(self.thread(thread)),
        };
        Shadow { loc: self.loc(loc), role }
    }

    pub fn list(&self, list: &List) -> List {
        let option = |option: &Opt| {
            let writer = match option.writer {
                Writer::Thread(thread) => Writer::Thread(self.thread(thread)),
                other => other,
            };
            let mut image = Opt { loc: self.loc(option.loc), writer, ..option.clone() };
            self.set(option.loc, &option.letters, &mut image.letters);
            image
        };
        let behind = list.behind.map(|shadow| self.shadow(shadow));
        List { holder: self.holder(list.holder), options: list.options.iter().map(option).collect(), behind }
    }

    /// Writes the image of `cube` over `image`.
    pub fn cube_into(&self, space: &Space, cube: &Cube, image: &mut Cube) {
        image.clone_from(space.whole());
        for component in space.components().filter(|&component| !cube.is_free(space, component)) {
            self.set(component, cube.set(space, component), image.set_mut(space, self.table(component).0));
        }
        image.lists.extend(cube.lists.iter().map(|list| self.list(list)));
    }

    pub fn cube(&self, space: &Space, cube: &Cube) -> Cube {
        let mut image = Cube::default();
        self.cube_into(space, cube, &mut image);
        image
    }
}
