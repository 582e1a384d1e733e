//! Widening: from a cube that holds no sample to a guess, as large as the samples allow.

use super::columns::{Columns, Indexed};
use crate::certificate::Writer;
use crate::cube::bits::{self, Bits};
use crate::cube::{Candidate, Cube, Fit, List, Opt, Space};
use crate::program::{Component, Tid};

/// Guesses have at most this many options, so there are finitely many, and the search ends.
pub const MOST_OPTIONS: usize = 32;

pub struct Widener<'w, 'a> {
    pub space: &'a Space,
    pub columns: &'w mut Columns<'a>,
    pub samples: Indexed<'w>,
    pub cube: Cube,
}

enum Part {
    Set(Component),
    List(List),
}

impl Widener<'_, '_> {
    /// The guess, unless it is too long to count as one or is not worth finishing beside those `known`.
    /// With `random`, conjuncts are dropped in a random order.
    pub fn widen(mut self, random: Option<&mut fastrand::Rng>, known: &[Cube]) -> Option<Cube> {
        let space = self.space;
        let locations = || space.components().skip(space.threads());
        if let Some(random) = random {
            self.drop_at_random(random);
        }
        for thread in Tid::range(space.threads()) {
            self.attempt(|cube| {
                cube.free(space, thread);
                cube.lists.retain(|list| list.thread != thread);
            });
        }
        self.shorten_lists();
        locations().for_each(|location| _ = self.attempt(|cube| cube.free(space, location)));
        // What lies within an earlier guess would most likely grow into that one again.
        if known.iter().any(|guess| Candidate::new(space, guess).apply(space, &mut self.cube.clone()) == Fit::Contains)
        {
            return None;
        }
        self.enlarge_options();
        for component in space.components() {
            if !self.cube.is_free(space, component) {
                self.columns.enlarge(self.samples, &mut self.cube, component);
            }
        }
        self.cube.normalise(space);
        (self.cube.options().count() <= MOST_OPTIONS).then_some(self.cube)
    }

    fn drop_at_random(&mut self, random: &mut fastrand::Rng) {
        let space = self.space;
        let sets = space.components().filter(|&component| !self.cube.is_free(space, component));
        let mut parts: Vec<Part> = sets.map(Part::Set).chain(self.cube.lists.iter().cloned().map(Part::List)).collect();
        random.shuffle(&mut parts);
        for part in parts {
            self.attempt(|cube| match part {
                Part::Set(component) => cube.free(space, component),
                Part::List(list) => cube.lists.retain(|other| *other != list),
            });
        }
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
                    if last && !bits::subset(space.full(loc), &latest) {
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
