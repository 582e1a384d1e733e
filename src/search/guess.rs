//! Widening: from a cube that holds no sample to a guess, as large as the samples allow.

use smallvec::smallvec;

use super::columns::Columns;
use super::tune;
use super::world::Sample;
use crate::certificate::Writer;
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, Opt, Space};
use crate::program::{Component, Tid};

/// Guesses have at most this many options, so there are finitely many, and the search ends.
const MOST_OPTIONS: usize = 32;

pub struct Widener<'w, 'a> {
    pub space: &'a Space,
    pub columns: &'w mut Columns<'a>,
    pub samples: &'w [Sample],
    pub cube: Cube,
    /// The thread whose step gave the cube, if it is a predecessor.
    pub mover: Option<Tid>,
}

impl Widener<'_, '_> {
    /// The guess, or `None` if it would be too long to count as one.
    pub fn widen(mut self) -> Option<Cube> {
        let space = self.space;
        let mut threads: Vec<Tid> = Tid::range(space.threads()).collect();
        match tune("ORDER", 0) {
            1 => threads.sort_by_key(|&thread| Some(thread) == self.mover),
            2 => threads.sort_by_key(|&thread| Some(thread) != self.mover),
            3 => threads.sort_by_key(|&thread| bits::count(self.cube.set(space, thread))),
            4 => threads.sort_by_key(|&thread| !bits::count(self.cube.set(space, thread))),
            _ => {}
        }
        let locations = || space.components().skip(space.threads());
        for &thread in &threads {
            self.attempt(|cube| {
                cube.free(space, thread);
                cube.lists.retain(|list| list.thread != thread);
            });
        }
        self.shorten_lists();
        locations().for_each(|location| _ = self.attempt(|cube| cube.free(space, location)));
        threads.iter().for_each(|&thread| self.enlarge(thread.into()));
        self.enlarge_options();
        locations().for_each(|location| self.enlarge(location));
        self.cube.normalise(space);
        (self.cube.options().count() <= MOST_OPTIONS).then_some(self.cube)
    }

    /// Makes `change` if it lets no sample in.
    fn attempt(&mut self, change: impl FnOnce(&mut Cube)) -> bool {
        let mut wider = self.cube.clone();
        change(&mut wider);
        let fits = wider != self.cube && self.columns.find(self.samples, &wider).is_none();
        if fits {
            self.cube = wider;
        }
        fits
    }

    fn enlarge(&mut self, component: Component) {
        if !self.cube.is_free(self.space, component) {
            self.columns.enlarge(self.samples, &mut self.cube, component);
        }
    }

    fn shorten_lists(&mut self) {
        for list in (0..self.cube.lists.len()).rev() {
            self.attempt(|cube| _ = cube.lists.remove(list));
        }
        for list in 0..self.cube.lists.len() {
            for option in (0..self.cube.lists[list].options.len()).rev() {
                if self.cube.lists[list].options.len() > 1
                    && self.attempt(|cube| _ = cube.lists[list].options.remove(option))
                {
                    continue;
                }
                let space = self.space;
                self.attempt(|cube| {
                    let Opt { loc, last, .. } = cube.lists[list].options[option];
                    let latest = Bits::from_slice(cube.set(space, loc));
                    let option = &mut cube.lists[list].options[option];
                    option.writer = Writer::Any;
                    if last && !bits::subset(space.full(loc), &latest) && tune("UNLAST", 1) == 1 {
                        (option.last, option.values) = (false, latest);
                    }
                });
            }
        }
    }

    fn enlarge_options(&mut self) {
        for list in 0..self.cube.lists.len() {
            for index in 0..self.cube.lists[list].options.len() {
                let option = self.cube.lists[list].options[index].clone();
                if option.last {
                    continue;
                }
                let mut values = option.values.clone();
                let missing: Vec<usize> =
                    (0..self.space.size(option.loc)).filter(|&v| !bits::contains(&values, v)).collect();
                // A sample gets in through one message, so each value can be tried without the others.
                let mut probe = self.cube.clone();
                probe.lists[list].options[index].stale = false;
                for value in missing {
                    bits::only(&mut probe.lists[list].options[index].values, value);
                    if self.columns.find(self.samples, &probe).is_none() {
                        bits::insert(&mut values, value);
                    }
                }
                self.cube.lists[list].options[index].values = values;
            }
        }
    }
}
