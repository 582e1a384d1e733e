//! What stays the same however the points are permuted: the orbit of each component and entry, and the part that
//! each point plays in it. With no points, each is its own orbit.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::points::{self, Points};
use super::{Group, mix};
use crate::certificate::{Holder, Role, Shadow};
use crate::cube::Space;
use crate::cube::bits::{self, Bits};
use crate::program::{Component, Tid};
use crate::tables::{StateId, Tables};

/// The orbit of a holder.
pub type Reader = (Discriminant<Holder>, Option<Component>);

#[derive(Debug, Default)]
pub struct Orbits {
    threads: usize,
    points: usize,
    /// By the number of a component.
    components: Vec<Known>,
    /// By thread: where it starts.
    starts: Vec<StateId>,
}

#[derive(Debug)]
struct Known {
    /// Its orbit, in rising order.
    peers: Vec<Component>,
    /// The points that it belongs to.
    owners: Points,
    /// No permutation that fixes it moves an entry of it.
    rigid: bool,
    /// By entry, the least in its orbit, which is one of the first peer's.
    leaders: Vec<u32>,
    /// By entry, the next in its orbit that is one of its own.
    next: Vec<u32>,
    /// By entry, and last for the component itself; then by point. Pairs in one orbit have the same number.
    parts: Vec<u32>,
}

/// For each of `count` things, the least in its orbit under the `generators`.
fn leaders<G>(count: usize, generators: &[G], image: impl Fn(&G, usize) -> usize) -> Vec<u32> {
    let (mut leaders, mut open) = (vec![u32::MAX; count], Vec::new());
    for leader in 0..count {
        open.push(leader);
        while let Some(next) = open.pop() {
            if leaders[next] == u32::MAX {
                leaders[next] = leader as u32;
                open.extend(generators.iter().map(|generator| image(generator, next)));
            }
        }
    }
    leaders
}

impl Orbits {
    pub fn new(tables: &Tables, space: &Space, group: &Group) -> Orbits {
        let points = group.points();
        if points == 0 {
            return Orbits::default();
        }
        // The nodes are each component's entries and then itself.
        let (mut nodes, mut firsts) = (Vec::new(), Vec::new());
        for component in space.components() {
            firsts.push(nodes.len());
            nodes.extend((0..=space.size(component)).map(|entry| (component, entry)));
        }
        let generators: Vec<(usize, usize)> = points::neighbours(&group.blocks).collect();
        let image = |&(a, b): &(usize, usize), node: usize| {
            let (component, entry) = nodes[node];
            let (image, entries) = group.swap(a, b).table(component);
            firsts[space.number(image)] + entries.get(entry).map_or(entry, |&image| image as usize)
        };
        let least = leaders(nodes.len(), &generators, image);
        let parts = leaders(nodes.len() * points, &generators, |swap @ &(a, b), pair| {
            let point = pair % points;
            image(swap, pair / points) * points + if point == a || point == b { a + b - point } else { point }
        });
        let kind = |component| nodes[least[firsts[space.number(component)] + space.size(component)] as usize].0;
        let known = |(component, &first): (Component, &usize)| {
            let (size, classes) =
                (space.size(component), group.classes(|a, b| group.swap(a, b).table(component).0 == component));
            let (owners, fixed) = (group.support(&classes), |(a, b)| group.swap(a, b).table(component).1.is_sorted());
            let (alone, mut next, mut later) = (owners == 0, vec![0; size], FxHashMap::default());
            for entry in (0..size).rev() {
                next[entry] = later.insert(least[first + entry], entry as u32).unwrap_or(entry as u32);
            }
            Known {
                peers: if alone {
                    vec![component]
                } else {
                    space.components().filter(|&c| kind(c) == kind(component)).collect()
                },
                owners,
                next,
                rigid: points::neighbours(&classes).all(fixed),
                leaders: least[first..first + size].iter().map(|&node| nodes[node as usize].1 as u32).collect(),
                parts: parts[first * points..][..(size + 1) * points]
                    .iter()
                    .map(|&n| mix(n.into(), 1) as u32)
                    .collect(),
            }
        };
        let components = space.components().zip(&firsts).map(known).collect();
        Orbits { threads: space.threads(), points, components, starts: tables.origins[0].states.clone() }
    }

    fn known(&self, component: Component) -> Option<&Known> {
        self.components.get(match component {
            Component::Thread(thread) => thread.index(),
            Component::Location(loc) => self.threads + loc.index(),
        })
    }

    /// The orbit of `component`, in rising order.
    pub fn peers<'o>(&'o self, component: &'o Component) -> &'o [Component] {
        self.known(*component).map_or(std::slice::from_ref(component), |known| &known.peers)
    }

    /// The first of its peers, which stands for them all.
    pub fn kind(&self, component: impl Into<Component>) -> Component {
        self.peers(&component.into())[0]
    }

    pub fn reader(&self, holder: Holder) -> Reader {
        (discriminant(&holder), holder.owner().map(|owner| self.kind(owner)))
    }

    /// What `shadow` shares with its images.
    pub fn shadow(&self, Shadow { loc, role }: Shadow) -> (Component, Discriminant<Role>, Option<Component>) {
        (self.kind(loc), discriminant(&role), role.thread().map(|thread| self.kind(thread)))
    }

    /// The entry of its kind that stands for an entry of `component`, or likewise the letter.
    pub fn letter(&self, component: Component, letter: usize) -> usize {
        let Some(Known { leaders, .. }) = self.known(component) else { return letter };
        let value = if letter < leaders.len() { letter } else { letter % (64 * bits::width(leaders.len())) };
        letter - value + leaders[value] as usize
    }

    /// The same for `set`. Where it has several members in one orbit, as many of its kind stand for them, from the least on.
    /// So if an image of one set lies within another, that also holds of what stands for the two.
    pub fn set(&self, component: Component, set: &[u64]) -> Bits {
        let Some(Known { leaders, rigid, peers, .. }) = self.known(component) else { return Bits::from_slice(set) };
        let (mut image, width) = (Bits::from_elem(0, set.len()), bits::width(leaders.len()));
        if *rigid {
            bits::map_into(leaders.len(), set, &mut image, |entry| leaders[entry] as usize);
            return image;
        }
        let next = &self.known(peers[0]).expect("its peers are known too").next;
        for (set, image) in set.chunks(width).zip(image.chunks_mut(width)).filter(|(set, _)| !bits::is_empty(set)) {
            let mut unused: SmallVec<[u32; 64]> = (0..leaders.len() as u32).collect();
            for leader in bits::iter(set).map(|entry| leaders[entry] as usize) {
                bits::insert(image, unused[leader] as usize);
                unused[leader] = next[unused[leader] as usize];
            }
        }
        image
    }

    pub fn owners(&self, component: impl Into<Component>) -> Points {
        self.known(component.into()).map_or(0, |known| known.owners)
    }

    /// Whether no permutation that fixes `component` moves an entry of it.
    pub fn is_rigid(&self, component: Component) -> bool {
        self.known(component).is_none_or(|known| known.rigid)
    }

    /// By point, the part that it plays in an `entry` of `component`, or in the component itself.
    /// An entry that is newer than the group has none.
    pub fn parts(&self, component: impl Into<Component>, entry: Option<usize>) -> &[u32] {
        let Some(Known { leaders, parts, .. }) = self.known(component.into()) else { return &[] };
        match entry {
            Some(entry) if entry >= leaders.len() => &[],
            entry => &parts[entry.unwrap_or(leaders.len()) * self.points..][..self.points],
        }
    }
}

/// The points that a walk leaves where they start.
#[derive(Clone, Copy, Default)]
pub struct Resting<'g> {
    orbits: Option<&'g Orbits>,
    points: Points,
}

impl<'g> Resting<'g> {
    /// All but the first `movers` of each block, and those whose threads have moved in `states`.
    pub fn new(group: &'g Group, movers: usize, states: &[StateId]) -> Resting<'g> {
        let Orbits { starts, .. } = &group.orbits;
        let moved = Tid::range(starts.len()).filter(|thread| states[thread.index()] != starts[thread.index()]);
        let later: Points = group.blocks.iter().map(|block| block & (block << movers)).sum();
        let points = moved.fold(later, |points, thread| points & !group.orbits.owners(thread));
        Resting { orbits: (points != 0).then_some(&group.orbits), points }
    }

    /// Whether `component` belongs to one of them.
    #[inline]
    pub fn has(self, component: impl Into<Component>) -> bool {
        self.orbits.is_some_and(|orbits| orbits.owners(component) & self.points != 0)
    }
}
