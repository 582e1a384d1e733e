//! Widening: from a cube that holds no sample to a guess, as large as the samples allow.

use std::cmp::Reverse;

use super::index::{Columns, Indexed};
use crate::certificate::{Holder, Writer};
use crate::cube::bits::{self, Bits};
use crate::cube::{Cube, Kind, List, Opt, Space};
use crate::program::{Component, Tid};
use crate::search::facets::Facets;
use crate::search::tuning::{FEWEST_TOGETHER, MOST_OPTIONS};

pub struct Widener<'w, 'a> {
    pub space: &'a Space,
    pub columns: &'w mut Columns<'a>,
    pub samples: Indexed<'w>,
    /// By thread, as far as there are any.
    pub facets: &'w [Facets],
    pub cube: Cube,
}

enum Part {
    Set(Component),
    List(List),
}

impl<'w> Widener<'w, '_> {
    /// The guess, unless it is too long to count as one or is not worth finishing beside those `known`.
    /// With `random`, conjuncts are dropped in a random order.
    pub fn widen(mut self, random: Option<&mut fastrand::Rng>, known: &[Cube]) -> Option<Cube> {
        let space = self.space;
        if let Some(random) = random {
            let mut parts = self.sets(0);
            parts.extend(self.cube.lists.iter().cloned().map(Part::List));
            random.shuffle(&mut parts);
            self.drop_parts(&parts);
        }
        self.drop_threads();
        self.shorten_lists();
        self.drop_parts(&self.sets(space.threads()));
        // What lies within an earlier guess would most likely grow into that one again.
        if known.iter().any(|guess| guess.contains(space, &self.cube)) {
            return None;
        }
        // Over views, options that grow first come to fit the samples by accident.
        if space.views().is_none() {
            self.enlarge_options();
        }
        self.enlarge_sets();
        if space.views().is_some() {
            self.enlarge_options();
        }
        self.cube.normalise(space);
        (self.cube.options().count() <= MOST_OPTIONS).then_some(self.cube)
    }

    /// Lets the threads grow together, by one of the `shared` places at a time. It says whether enough have sets to do so.
    ///
    /// That finds facts such as "some thread holds the lock", where growing one by one gives the first all the room.
    pub fn grow_together(&mut self, shared: &[Vec<(Tid, usize)>]) -> bool {
        let (space, had) = (self.space, self.cube.clone());
        let has_set = |thread: Tid| !had.is_free(space, thread);
        if Tid::range(space.threads()).filter(|&thread| has_set(thread)).count() < FEWEST_TOGETHER {
            return false;
        }
        // What one thread can't take alone needs no attempt.
        let mut alone = had.clone();
        for thread in Tid::range(space.threads()).filter(|&thread| has_set(thread)) {
            let mut wider = had.clone();
            self.columns.enlarge(self.samples, &mut wider, thread.into());
            alone.set_mut(space, thread).copy_from_slice(wider.set(space, thread));
        }
        let has = |cube: &Cube, &(thread, state): &(Tid, usize)| bits::contains(cube.set(space, thread), state);
        let all_in = |cube: &Cube, states: &[(Tid, usize)]| states.iter().all(|state| has(cube, state));
        let mut open = Vec::from_iter(shared.iter().filter(|states| all_in(&alone, states) && !all_in(&had, states)));
        // A place where other threads stand already is least likely to be an accident.
        open.sort_by_cached_key(|states| {
            let stands = |own: &&[(Tid, usize)]| has_set(own[0].0) && own.iter().any(|state| has(&had, state));
            Reverse(states.chunk_by(|a, b| a.0 == b.0).filter(stands).count())
        });
        self.attempt_each(&open, &|cube, states| {
            states.iter().for_each(|&(thread, state)| bits::insert(cube.set_mut(space, thread), state));
        });
        self.drop_parts(&self.sets(space.threads()));
        true
    }

    /// If it can, it takes in the whole of each of the `blocks` that it has a state of, and grows only by blocks from then on.
    pub fn take_whole(&mut self, blocks: &'w [Facets]) {
        let (space, mut wider) = (self.space, self.cube.clone());
        Tid::range(space.threads()).zip(blocks).for_each(|(thread, own)| own.fill(wider.set_mut(space, thread)));
        if wider == self.cube || self.columns.find(self.samples, &wider).is_none() {
            (self.cube, self.facets) = (wider, blocks);
        }
    }

    /// Frees each thread that it can. Where one has to stay, so do its mates.
    fn drop_threads(&mut self) {
        let (space, mut staying) = (self.space, Vec::new());
        for thread in Tid::range(space.threads()) {
            let free = |cube: &mut Cube| {
                cube.free(space, thread);
                cube.lists.retain(|list| list.holder.owner() != Some(thread.into()));
            };
            if self.cube.speaks_of(space, thread) && !staying.contains(&thread) && !self.attempt(free) {
                staying
                    .extend(self.columns.group.mates(space, &self.cube, thread.into()).map(|swap| swap.thread(thread)));
            }
        }
    }

    /// Enlarges each set as far as it goes. Its mates can grow by no more, and mostly can all grow by as much.
    fn enlarge_sets(&mut self) {
        let (space, group, mut done) = (self.space, self.columns.group, Vec::new());
        for component in space.components() {
            if self.cube.is_free(space, component) || done.contains(&component) {
                continue;
            }
            let mates = Vec::from_iter(group.mates(space, &self.cube, component));
            let had = Bits::from_slice(self.cube.set(space, component));
            self.columns.enlarge(self.samples, &mut self.cube, component);
            if let Some(facets) = self.facets.get(space.number(component)) {
                facets.shape(&had, self.cube.set_mut(space, component));
            }
            let set = Bits::from_slice(self.cube.set(space, component));
            let follow = |cube: &mut Cube| {
                mates.iter().for_each(|swap| swap.set(component, &set, cube.set_mut(space, swap.table(component).0)));
            };
            if !mates.is_empty() && (set == had || self.attempt(follow)) {
                done.extend(mates.iter().map(|swap| swap.table(component).0));
            }
        }
    }

    /// The sets that say something, from component number `first` on.
    fn sets(&self, first: usize) -> Vec<Part> {
        let components = self.space.components().skip(first);
        components.filter(|&component| !self.cube.is_free(self.space, component)).map(Part::Set).collect()
    }

    /// Drops each part in turn, if it can.
    fn drop_parts(&mut self, parts: &[Part]) {
        let space = self.space;
        self.attempt_each(parts, &|cube, part| match part {
            Part::Set(component) => cube.free(space, *component),
            Part::List(list) => cube.lists.retain(|other| other != list),
        });
    }

    /// Makes the `change` for each item in turn, if it can. Few of many can't be made, so those are found by halving.
    fn attempt_each<T>(&mut self, items: &[T], change: &dyn Fn(&mut Cube, &T)) {
        for some in items.chunks(if items.len() > 8 { items.len().div_ceil(2) } else { 1 }) {
            if !self.attempt(|cube| some.iter().for_each(|item| change(cube, item))) && some.len() > 1 {
                self.attempt_each(some, change);
            }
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
            if self.cube.lists[list].behind.is_some() && !self.cube.lists[list].options.is_empty() {
                self.attempt(|cube| cube.lists[list].behind = None);
            }
            for option in (0..self.cube.lists[list].options.len()).rev() {
                let own = &self.cube.lists[list];
                if (own.options.len() > 1 || own.behind.is_some())
                    && own.can_lose(option)
                    && self.attempt(|cube| _ = cube.lists[list].options.remove(option))
                {
                    continue;
                }
                match self.space.views() {
                    Some(_) => self.weaken_over_views(list, option),
                    None => self.weaken(list, option),
                }
            }
            if let Holder::Acq(thread) = self.cube.lists[list].holder {
                self.attempt(|cube| cube.lists[list].holder = Holder::Cur(thread));
            }
        }
    }

    /// Lets an option take any writer, and any message with a value that the last one may have.
    fn weaken(&mut self, list: usize, option: usize) {
        let space = self.space;
        self.attempt(|cube| {
            let Opt { loc, last, .. } = cube.lists[list].options[option];
            let latest = Bits::from_slice(cube.set(space, loc));
            let option = &mut cube.lists[list].options[option];
            option.writer = Writer::Any;
            if last && !bits::subset(space.full(loc), &latest) {
                (option.last, option.letters) = (false, latest);
            }
        });
    }

    /// Lets an option take any writer, lose its marks, and take the values that it has in messages of every kind.
    fn weaken_over_views(&mut self, list: usize, option: usize) {
        let space = self.space;
        self.attempt(|cube| cube.lists[list].options[option].writer = Writer::Any);
        self.attempt(|cube| cube.lists[list].options[option].past = false);
        self.attempt(|cube| cube.lists[list].options[option].acquire = false);
        let Opt { loc, ref letters, .. } = self.cube.lists[list].options[option];
        let mut values = Bits::from_slice(self.cube.set(space, loc));
        bits::intersect(&mut values, letters);
        [Kind::Gap, Kind::Closed].iter().for_each(|kind| bits::unite(&mut values, kind.of(letters)));
        if !space.interleaved() {
            self.attempt(|cube| cube.lists[list].options[option].letters = space.spell(loc, &Kind::ALL, &values));
        }
    }

    fn enlarge_options(&mut self) {
        for list in 0..self.cube.lists.len() {
            for place in 0..self.cube.lists[list].options.len() {
                if self.space.views().is_some() {
                    self.enlarge_by_values(list, place);
                } else if !self.cube.lists[list].options[place].last {
                    let spare = self.columns.spare_letters(self.samples, &self.cube, list, place);
                    bits::unite(&mut self.cube.lists[list].options[place].letters, &spare);
                }
            }
        }
    }

    /// Enlarges an option by whole values, each in all the kinds that the option has. One that accepts only the
    /// latest message grows with the set of its location.
    fn enlarge_by_values(&mut self, list: usize, place: usize) {
        let (space, Opt { loc, letters, .. }) = (self.space, self.cube.lists[list].options[place].clone());
        let has = |kind: &Kind| !bits::is_empty(kind.of(&letters));
        if !Kind::ALL[1..].iter().any(has) {
            return;
        }
        let mut values = bits::none(space.size(loc));
        Kind::ALL.iter().for_each(|kind| bits::unite(&mut values, kind.of(&letters)));
        let whole = bits::subset(&space.spell(loc, &Kind::ALL, &values), &letters);
        let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(|kind| whole || has(kind)).collect();
        let mut allowed = self.columns.spare_letters(self.samples, &self.cube, list, place);
        bits::unite(&mut allowed, &letters);
        for value in 0..space.size(loc) {
            let mut more = space.spell(loc, &kinds, &bits::from_entries(space.size(loc), [value]));
            let letters = &mut self.cube.lists[list].options[place].letters;
            if !bits::subset(&more, &allowed) || bits::subset(&more, letters) {
                continue;
            }
            bits::subtract(&mut more, letters);
            bits::unite(letters, &more);
            if self.samples.phantom_in(space, &self.cube).is_some() {
                bits::subtract(&mut self.cube.lists[list].options[place].letters, &more);
            }
        }
    }
}
