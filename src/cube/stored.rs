//! Cubes to and from the form in which a certificate holds them.

use super::bits::Bits;
use super::{Cube, List, Opt, Space};
use crate::certificate::{self, Set, Writer};
use crate::program::Component;

impl Space {
    /// `set` without the bits past the end of its table, if there is such a component.
    pub fn load_set(&self, component: impl Into<Component> + Copy, set: &Set) -> Option<Bits> {
        let words = set.words().iter().chain(std::iter::repeat(&0));
        self.has(component.into()).then(|| self.full(component).iter().zip(words).map(|(a, b)| a & b).collect())
    }
}

impl Cube {
    /// `stored`, if it names only threads and locations that exist.
    pub fn load(space: &Space, stored: &certificate::Cube) -> Option<Cube> {
        let mut cube = space.whole().clone();
        let at = stored.at.iter().map(|(thread, set)| (Component::from(*thread), set));
        for (component, set) in at.chain(stored.latest.iter().map(|(loc, set)| (Component::from(*loc), set))) {
            let set = space.load_set(component, set)?;
            cube.set_mut(space, component).copy_from_slice(&set);
        }
        let option = |option: &certificate::Opt| match *option {
            certificate::Opt::Last(loc) => space.has(loc.into()).then(|| Opt::last(space, loc)),
            certificate::Opt::Read { writer: Writer::Thread(thread), .. } if !space.has(thread.into()) => None,
            certificate::Opt::Read { loc, ref values, stale, writer } => {
                Some(Opt { loc, last: false, values: space.load_set(loc, values)?, stale, writer })
            }
        };
        for list in &stored.lists {
            if !space.has(list.thread.into()) || list.options.is_empty() {
                return None;
            }
            cube.lists
                .push(List { thread: list.thread, options: list.options.iter().map(option).collect::<Option<_>>()? });
        }
        Some(cube)
    }

    pub fn store(&self, space: &Space) -> certificate::Cube {
        let mut stored = certificate::Cube::default();
        for component in space.components().filter(|&component| !self.is_free(space, component)) {
            let set = Set::from_words(self.set(space, component).to_vec());
            match component {
                Component::Thread(thread) => stored.at.push((thread, set)),
                Component::Location(loc) => stored.latest.push((loc, set)),
            }
        }
        let option = |&Opt { loc, last, ref values, stale, writer }: &Opt| match last {
            true => certificate::Opt::Last(loc),
            false => certificate::Opt::Read { loc, values: Set::from_words(values.to_vec()), stale, writer },
        };
        let list =
            |list: &List| certificate::List { thread: list.thread, options: list.options.iter().map(option).collect() };
        stored.lists = self.lists.iter().map(list).collect();
        stored
    }
}
