//! Samples: reachable states, found by short random walks from the samples before them.
//!
//! Invariant: each sample's strides lead to it from its parent, so each has a run from a start.

mod quota;
mod walk;
mod wide;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;

use self::quota::Quota;
use super::memory::Rules;
use super::novelty::Novelty;
use super::sample::Sample;
use super::stepper::{Dead, Stepper, Stride};
use super::usage::Usage;
use crate::cube::{Renaming, Space};
use crate::limits::{Budget, Limit};
use crate::program::{Expr, Instr, Loc, Tid};
use crate::search::Stop;
use crate::search::facets::Facets;
use crate::search::scout::Scout;
use crate::search::symmetry::Group;
use crate::search::tuning::{
    COUNTED_MOVERS, EARLY_SAMPLING, FEW_ENTRIES, FEW_SAMPLES, FIRST_LENGTH, FIRST_MOVERS, MOST_LENGTH, WALK_STEP_WORK,
};
use crate::tables::{Origin, Strides, Tables};

type Successor = (Stride, Result<Sample, Dead>);

#[derive(Clone, Copy, Debug)]
enum Parent {
    Start(usize),
    /// A sample, a range of [`Sampler::strides`], and how many messages of a location those kept.
    Sample(u32, u32, u32, usize),
}

pub struct Sampler<'a> {
    pub stepper: Stepper<'a>,
    pub samples: Vec<Sample>,
    pub scout: Option<Scout<'a>>,
    /// The steps that the scout has had its share of.
    scouted: usize,
    put_off: usize,
    /// How many steps a walk takes.
    length: usize,
    /// How many more a walk may take, for as long as it keeps meeting new table entries.
    pub reach: usize,
    /// How many threads of each block a walk moves, besides those that have moved before.
    movers: usize,
    /// How many steps all walks have taken.
    steps: usize,
    parents: Vec<Parent>,
    strides: Vec<Stride>,
    /// The samples that no walk has started from.
    waiting: VecDeque<u32>,
    novelty: Novelty,
    quota: Quota,
    /// No turn of a sample has been seen to be bad.
    pub may_turn: bool,
    /// The samples stand for their turns too.
    turned: bool,
    /// The usage for which all samples were made.
    adopted: Option<Usage>,
    random: fastrand::Rng,
    budget: &'a Budget,
}

/// The locations that can change, and whether a stale value of each can matter.
fn changing(stepper: &Stepper) -> Vec<(Loc, bool)> {
    let program = stepper.strides.program;
    let racy = stepper.strides.property.write_races || stepper.strides.property.data_races;
    let (mut written, mut loaded) = (vec![false; program.locations], vec![racy; program.locations]);
    let note = |flags: &mut Vec<bool>, address: &Expr<_>| match address {
        Expr::Const(loc) => flags.get_mut(*loc as usize).into_iter().for_each(|flag| *flag = true),
        _ if flags.contains(&false) => flags.fill(true),
        _ => {}
    };
    for line in program.threads.iter().flat_map(|thread| &thread.code) {
        match &line.instr {
            Instr::Load(_, address, _) => note(&mut loaded, address),
            Instr::Store { address, .. } => note(&mut written, address),
            Instr::Update { address, guard, .. } => {
                note(&mut written, address);
                if !matches!(guard, Expr::Const(1)) || matches!(stepper.rules, Rules::Views(_)) {
                    note(&mut loaded, address);
                }
            }
            _ => {}
        }
    }
    let varies = |loc: &Loc| written[loc.index()] || program.starts.len() > 1;
    program.locs().filter(varies).map(|loc| (loc, loaded[loc.index()])).collect()
}

impl<'a> Sampler<'a> {
    /// With `closed` tables, a location that has one value is known never to change.
    pub fn new(stepper: Stepper<'a>, closed: bool, seed: u64, budget: &'a Budget) -> Sampler<'a> {
        let program = stepper.strides.program;
        let mut locations = changing(&stepper);
        locations.retain(|&(loc, _)| !closed || stepper.entries.len(loc.into()) > 1);
        // The rows take 64 bytes each, and only those that are touched take memory at all.
        let rows =
            budget.memory_bytes().map_or(1 << 20, |bytes| (bytes >> 10).next_power_of_two().clamp(1 << 12, 1 << 20));
        Sampler {
            quota: Quota::new(locations.iter().map(|&(loc, _)| loc).collect()),
            may_turn: true,
            turned: false,
            novelty: Novelty::new(program.threads.len(), program.locations, locations, rows),
            stepper,
            adopted: None,
            samples: Vec::new(),
            scout: None,
            scouted: 0,
            put_off: 0,
            length: FIRST_LENGTH,
            reach: 0,
            movers: if closed { FIRST_MOVERS } else { COUNTED_MOVERS },
            steps: 0,
            parents: Vec::new(),
            strides: Vec::new(),
            waiting: VecDeque::new(),
            random: fastrand::Rng::with_seed(seed),
            budget,
        }
    }

    pub fn begin(&mut self, origins: &[Origin]) -> Result<(), Stop> {
        for (start, origin) in origins.iter().enumerate() {
            self.keep(self.stepper.start(origin), Parent::Start(start))?;
        }
        Ok(())
    }

    /// Call this when there are new tables. Samples over views are made again if they lack what cubes can speak of.
    pub fn adopt(&mut self, tables: &Tables, space: &Space) -> Result<(), Limit> {
        self.novelty.forget_images();
        if space.views().is_none() {
            return Ok(());
        }
        self.stepper.usage.complete(tables, space);
        if self.adopted.replace(self.stepper.usage.clone()).as_ref() == Some(&self.stepper.usage) {
            return Ok(());
        }
        for index in 0..self.samples.len() {
            self.budget.check()?;
            let Parent::Sample(parent, from, to, most) = self.parents[index] else { continue };
            let mut sample = self.samples[parent as usize].clone();
            for &stride in &self.strides[from as usize..to as usize] {
                self.stepper.take(&mut sample, stride, most)?.expect("the stride was taken before");
            }
            self.samples[index] = sample;
        }
        self.waiting = (0..self.samples.len() as u32).collect();
        Ok(())
    }

    /// From now on, samples are kept for the `facets` that they show. A step moves only one, so walks are long.
    /// It says whether there are any.
    pub fn heed(&mut self, facets: &[Facets]) -> bool {
        let any = facets.iter().any(|facets| facets.at(0).next().is_some());
        if any {
            (self.novelty.facets, self.length) = (facets.to_vec(), MOST_LENGTH);
        }
        any
    }

    pub fn lengthen(&mut self) {
        self.length = MOST_LENGTH.min(self.length + 1);
    }

    /// Adds a sample, and stops the search if a clause holds in it or a race that counts is next.
    fn keep(&mut self, sample: Sample, parent: Parent) -> Result<u32, Stop> {
        self.budget.check()?;
        let index = self.samples.len() as u32;
        let (stepper, Strides { program, property, .. }) = (&self.stepper, self.stepper.strides);
        let bad = property.clauses.iter().any(|clause| stepper.holds(&sample, clause) == Ok(true))
            || (property.data_races && program.tids().any(|thread| stepper.races(&sample, thread)));
        self.samples.push(sample);
        self.parents.push(parent);
        // When the first location turns out to be wide, all earlier samples wait again, to be probed.
        self.waiting
            .extend(self.quota.file(&self.samples, &stepper.entries).map_or(index, |first| first as u32)..=index);
        self.budget.samples.store(self.samples.len(), Relaxed);
        if bad { Err(Stop::Bad(index)) } else { Ok(index) }
    }

    fn keep_after(&mut self, parent: u32, strides: &[Stride], most: usize, sample: Sample) -> Result<u32, Stop> {
        let from = self.strides.len() as u32;
        self.strides.extend(strides);
        self.keep(sample, Parent::Sample(parent, from, self.strides.len() as u32, most))
    }

    /// Each stride of `thread` from `sample`, with where it leads. It stops the search if the tables grow.
    fn successors(&mut self, sample: &Sample, thread: Tid) -> Result<Vec<Successor>, Stop> {
        let (growth, mut strides) = (self.stepper.growth, Vec::new());
        self.stepper.each_stride(sample, thread, |stride, _| strides.push(stride))?;
        if self.stepper.growth > growth {
            return Err(Stop::Grown);
        }
        let take = |stride| {
            let mut next = sample.clone();
            Ok((stride, self.stepper.take(&mut next, stride, usize::MAX)?.map(|()| next)))
        };
        strides.into_iter().map(take).collect()
    }

    /// Adds a successor of sample `from`, by `thread`, that is `wanted`, whether or not it shows a new triple.
    pub fn force(&mut self, from: u32, thread: Tid, wanted: impl Fn(&Sample) -> bool) -> Result<Option<u32>, Stop> {
        let mut successors = self.successors(&self.samples[from as usize].clone(), thread)?.into_iter();
        let found = successors.find_map(|(stride, next)| Some((stride, next.ok().filter(&wanted)?)));
        found.map(|(stride, next)| self.keep_after(from, &[stride], usize::MAX, next)).transpose()
    }

    /// Finds where a thread leaves the tables when it runs alone from a sample, without changing a value.
    pub fn escape(&mut self, from: u32) -> Result<Option<Dead>, Stop> {
        let (first, program) = (self.samples[from as usize].clone(), self.stepper.strides.program);
        for thread in program.tids() {
            let mut met = FxHashSet::default();
            let mut open = vec![first.clone()];
            while let Some(sample) = open.pop() {
                for (_, next) in self.successors(&sample, thread)? {
                    let next = match next {
                        Ok(next) => next,
                        Err(dead) => return Ok(Some(dead)),
                    };
                    let quiet = program.locs().all(|loc| next.memory.latest(loc) == first.memory.latest(loc));
                    if quiet && met.insert(next.states[thread.index()]) {
                        open.push(next);
                    }
                }
            }
        }
        Ok(None)
    }

    /// Adds the image of a sample, by running its history under `renaming`.
    pub fn mirror(&mut self, sample: u32, renaming: &Renaming, space: &Space) -> Result<u32, Stop> {
        let is_image = |image: &Sample, of: &Sample| {
            space.components().all(|component| {
                let (to, entries) = renaming.table(component);
                image.entry(to) == entries[of.entry(component)] as usize
            })
        };
        let (start, history) = self.history(sample);
        let mut original = self.samples[start].clone();
        let first = self.samples.iter().position(|other| is_image(other, &original)).expect("starts map to starts");
        let (mut image, mut strides) = (self.samples[first].clone(), Vec::new());
        for stride in history {
            self.budget.check()?;
            self.stepper.take(&mut original, stride, usize::MAX)?.expect("the stride was taken before");
            let mut successors = self.successors(&image, renaming.thread(stride.thread))?.into_iter();
            let matching = |(other, next): (Stride, Result<Sample, Dead>)| {
                Some((other, next.ok().filter(|next| other.age == stride.age && is_image(next, &original))?))
            };
            let (stride, next) = successors.find_map(matching).expect("edges map to edges");
            strides.push(stride);
            image = next;
        }
        self.keep_after(first as u32, &strides, usize::MAX, image)
    }

    /// As [`Sampler::drain`], but on small tables it puts off the later steps, which a small proof does without.
    pub fn drain_early(&mut self, steps: usize, group: &Group) -> Result<(), Stop> {
        // A search for liveness has no scout, and never starts over.
        let is_small = self.scout.is_some() && self.stepper.growth < FEW_ENTRIES && group.turns.is_empty();
        self.put_off = if is_small { steps.saturating_sub(EARLY_SAMPLING) } else { 0 };
        self.drain(steps - self.put_off, Some(group))
    }

    /// Takes the steps that were put off.
    pub fn catch_up(&mut self, group: &Group) -> Result<(), Stop> {
        let steps = std::mem::take(&mut self.put_off);
        self.drain(steps, Some(group))
    }

    /// Gives the scout its share of `work`, and of the steps that walks have taken since its last turn.
    pub fn spend(&mut self, work: usize) -> Result<(), Stop> {
        let steps = self.steps - std::mem::replace(&mut self.scouted, self.steps);
        self.scout.as_mut().map_or(Ok(()), |scout| scout.turn(work + WALK_STEP_WORK * steps))
    }

    /// Walks from waiting samples, oldest first, until none is left or `steps` steps are spent.
    pub fn drain(&mut self, steps: usize, group: Option<&Group>) -> Result<(), Stop> {
        let end = self.steps.saturating_add(steps);
        while self.steps < end
            && self.stepper.full.is_none()
            && let Some(from) = self.waiting.pop_front().or_else(|| self.wake(group?))
        {
            if !self.is_chasing(group) && self.quota.take_pioneer(from) {
                self.probe(from, group)?;
            }
            self.walk(from, group)?;
        }
        Ok(())
    }

    /// While samples are few, it lets one more thread of each block move, and starts on them all again.
    fn wake(&mut self, group: &Group) -> Option<u32> {
        if self.samples.len() < FEW_SAMPLES
            && group.blocks.iter().any(|block| block.count_ones() as usize > self.movers)
        {
            self.movers += 1;
            self.waiting.extend(0..self.samples.len() as u32);
        }
        self.waiting.pop_front()
    }

    /// Walks from samples picked at random, until `steps` steps are spent.
    pub fn roam(&mut self, steps: usize, group: Option<&Group>) -> Result<(), Stop> {
        let end = self.steps + steps;
        while self.steps < end {
            self.drain(end - self.steps, group)?;
            let from = self.random.u32(..self.samples.len() as u32);
            self.walk(from, group)?;
        }
        Ok(())
    }

    /// The start and the strides that lead to a sample.
    pub fn history(&self, mut sample: u32) -> (usize, Vec<Stride>) {
        let mut strides = Vec::new();
        loop {
            match self.parents[sample as usize] {
                Parent::Sample(parent, from, to, _) => {
                    strides.extend(self.strides[from as usize..to as usize].iter().rev());
                    sample = parent;
                }
                Parent::Start(start) => {
                    strides.reverse();
                    return (start, strides);
                }
            }
        }
    }
}
