//! Choosing a guess. The widest that the samples allow may be true only by accident, and then its proof is long.
//! So the search looks one step ahead, and takes the guess with the fewest predecessors left to cover.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Problem;
use super::needs::Needs;
use super::pool::bans::narrowings;
use super::widen::Widener;
use super::worker::{Known, Worker};
use crate::cube::{Candidate, Cube, Fit, Space, bits};
use crate::limits::Limit;
use crate::program::{Component, Tid};
use crate::search::tuning::{NARROW_GUESSES, TRIMS, WIDENINGS};

#[derive(Clone)]
pub struct Guess {
    pub cube: Cube,
    /// The parts of its predecessors that may be uncovered, each with the thread that steps.
    pub exposed: Vec<(Tid, Cube)>,
}

impl Worker<'_> {
    /// A guess that contains `rest`, which is what the pool leaves uncovered of `cube`.
    pub fn guess(&mut self, known: Known, cube: &Cube, rest: &Cube, needs: &Needs) -> Result<Option<Guess>, Limit> {
        let (space, group) = (self.problem.space, &self.problem.group);
        self.recent = Needs::default();
        let allowed = |cube: &Cube| known.pool.bans.allow(space, group, cube);
        let (wide, banned): (Vec<_>, Vec<_>) = self.widenings(known, cube, rest).into_iter().partition(allowed);
        let mut best: Option<Guess> = None;
        for wide in wide {
            let most = best.as_ref().map_or(usize::MAX, |best| best.exposed.len());
            best = self.look_ahead(known, wide, needs, most)?.or(best);
        }
        let Some(best) = best else { return self.narrow_guess(known, (cube, rest), banned, needs) };
        let trims = self.trims(known, best, rest, needs)?;
        Ok(trims.into_iter().filter(|guess| allowed(&guess.cube)).min_by_key(|guess| guess.exposed.len()))
    }

    /// `guess`, and what each further trim leaves of it.
    fn trims(&mut self, known: Known, guess: Guess, rest: &Cube, needs: &Needs) -> Result<Vec<Guess>, Limit> {
        let mut trims = vec![guess];
        // A trim may expose the steps out of what it removed, which the next trim then removes too.
        for last in 0..TRIMS {
            let trimmed = trim(self.problem, &trims[last], rest);
            if trimmed == trims[last].cube {
                break;
            }
            trims.extend(self.look_ahead(known, trimmed, needs, usize::MAX)?);
        }
        Ok(trims)
    }

    /// A guess for `rest` within one of those that are `banned`, if there is one that does not lead back to those.
    fn narrow_guess(
        &mut self,
        known: Known,
        (cube, rest): (&Cube, &Cube),
        banned: Vec<Cube>,
        needs: &Needs,
    ) -> Result<Option<Guess>, Limit> {
        let (space, group, bans) = (self.problem.space, &self.problem.group, &known.pool.bans);
        let mut guesses = Vec::new();
        for wide in banned.into_iter().filter(|wide| bans.fit(space, group, wide)) {
            let narrower = narrowings(space, &wide, cube);
            for part in [wide]
                .into_iter()
                .chain(narrower)
                .filter(|part| part.contains(space, rest) && bans.fit(space, group, part))
            {
                let guess = self.look_ahead(known, part, needs, usize::MAX)?.expect("there is no bound to pass");
                guesses.extend(self.trims(known, guess, rest, needs)?);
            }
        }
        // It is the steps of further threads that make a proof wide.
        let further = |guess: &Guess| {
            Vec::from_iter(guess.exposed.iter().filter(|(thread, _)| !guess.cube.speaks_of(space, *thread)).cloned())
        };
        guesses.retain(|guess| bans.allow(space, group, &guess.cube));
        guesses.sort_by_cached_key(|guess| (further(guess).len(), guess.exposed.len()));
        // A sample in such a step vetoes the guess, which is progress too.
        let mut may_follow = |before: &Cube| {
            self.columns.find(known.samples, before).is_some()
                || self.widenings(known, before, before).iter().any(|wide| bans.allow(space, group, wide))
        };
        guesses.truncate(NARROW_GUESSES);
        Ok(guesses.into_iter().find(|guess| further(guess).iter().all(|(_, before)| may_follow(before))))
    }

    fn widenings(&mut self, known: Known, cube: &Cube, rest: &Cube) -> Vec<Cube> {
        let Problem { strides, space, options, facets, places, wide, .. } = self.problem;
        if !options.widen {
            return Vec::new();
        }
        let (columns, samples) = (&mut self.columns, known.samples);
        // Seeded by the work, so that it does not matter which worker does it.
        let seed = FxBuildHasher.hash_one((options.seed, samples.facts.count, rest));
        let (mut random, mut widenings) = (fastrand::Rng::with_seed(seed), Vec::new());
        let mut finish = |widener: Widener, shuffles: bool| {
            let wide = widener.widen(shuffles.then_some(&mut random), &widenings);
            // Over views comparisons miss more, and what the pool cut from the cube may have held a phantom.
            let fits = |wide: &Cube| wide.contains(space, rest) && samples.phantom_in(space, wide).is_none();
            widenings.extend(wide.filter(|wide| space.views().is_none() || fits(wide)));
        };
        // The cuts add conjuncts. That allows shorter guesses, but also more that hold by accident.
        let mut starts = [(cube.clone(), 1), (rest.clone(), WIDENINGS - 1)];
        starts.iter_mut().for_each(|(start, _)| start.normalise(space));
        // A hang speaks of every thread, and so does much of its proof. So that gets one more widening.
        if strides.property.hangs && !places.shared.is_empty() {
            let mut widener = Widener { space, columns, samples, facets, cube: starts[0].0.clone() };
            if widener.grow_together(&places.shared) {
                finish(widener, false);
            }
        }
        // A proof about a wide location is about registers.
        let by_places = !strides.property.hangs && !wide && facets.is_empty() && !places.blocks.is_empty();
        for (cube, count) in starts {
            let mut start = Widener { space, columns, samples, facets, cube };
            if by_places {
                start.take_whole(&places.blocks);
            }
            let Widener { facets, cube, .. } = start;
            for attempt in 0..count {
                finish(Widener { space, columns: start.columns, samples, facets, cube: cube.clone() }, attempt > 0);
            }
        }
        widenings
    }

    /// `cube` as a guess, if fewer than `most` of its predecessors are exposed.
    fn look_ahead(&mut self, known: Known, cube: Cube, needs: &Needs, most: usize) -> Result<Option<Guess>, Limit> {
        let (space, mut exposed) = (self.problem.space, Vec::new());
        let (own, recalls) = (Candidate::new(space, &cube), self.problem.group.order() > 1);
        let within = |before: &mut Cube| own.apply(space, before) == Fit::Contains;
        self.problem.all_predecessors(&cube, &self.problem.group.classes_of(space, &cube), |thread, before| {
            let mut pooled = |before: &mut Cube| {
                (recalls && self.recent.cover(space, before)) || {
                    let covered = known.pool.cover(before, None, &mut self.covering);
                    self.recent.note(known.pool, self.covering.used.last().filter(|_| covered && recalls).copied());
                    covered || within(before)
                }
            };
            if !(within(before) || needs.cover(space, before) || pooled(before)) {
                exposed.push((thread, before.clone()));
            }
            exposed.len() < most
        })?;
        Ok((exposed.len() < most).then_some(Guess { cube, exposed }))
    }
}

/// `guess` without entries that its exposed predecessors lead to, as far as it can lose them and still contain `rest`.
fn trim(problem: &Problem, guess: &Guess, rest: &Cube) -> Cube {
    let (space, mut trimmed) = (problem.space, guess.cube.clone());
    let classes = problem.group.classes_of(space, &guess.cube);
    for (thread, before) in &guess.exposed {
        let stepping = Component::from(*thread);
        let edges = &problem.tables.automata[thread.index()].edges;
        let targets = bits::iter(before.set(space, stepping)).flat_map(|state| &edges[state]);
        let mut targets = bits::from_entries(space.size(stepping), targets.map(|edge| edge.target.index()));
        bits::intersect(&mut targets, guess.cube.set(space, stepping));
        // Any other set that lies within the guess's is taken to be untouched by the step.
        let others = space.components().filter(|&other| other != stepping);
        let mut sets = others.map(|other| (other, before.set(space, other))).chain([(stepping, &targets[..])]);
        let needless = sets.find(|&(component, entries)| {
            !guess.cube.is_free(space, component)
                && bits::subset(entries, guess.cube.set(space, component))
                && !bits::overlap(entries, rest.set(space, component))
        });
        let narrower = needless.map(|(component, entries)| trimmed.split(space, component, entries).1);
        let Some(narrower) = narrower.or_else(|| trim_option(space, &trimmed, before, rest)) else { continue };
        // The predecessor stands for its orbit, and the guess is to stay as symmetric as it is.
        let core = problem.group.core(space, &classes, &guess.cube, narrower.clone());
        if core == narrower || core.contains(space, rest) {
            trimmed = core;
        }
    }
    trimmed
}

/// `cube` without the values that one of its options has left in `before`, if it then still contains `rest`.
fn trim_option(space: &Space, cube: &Cube, before: &Cube, rest: &Cube) -> Option<Cube> {
    for (at, list) in cube.lists.iter().enumerate() {
        let lefts = before.lists.iter().filter(|other| other.holder == list.holder).flat_map(|other| &other.options);
        for (place, option) in list.options.iter().enumerate() {
            for left in lefts.clone().filter(|left| left.loc == option.loc && !left.stale && !left.last) {
                if left.letters != option.letters && bits::subset(&left.letters, &option.letters) {
                    let mut narrower = cube.clone();
                    bits::subtract(&mut narrower.lists[at].options[place].letters, &left.letters);
                    if narrower.contains(space, rest) {
                        return Some(narrower);
                    }
                }
            }
        }
    }
    None
}
