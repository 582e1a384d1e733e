//! One short random walk, which keeps the states that show something new.

use super::Sampler;
use crate::limits::Limit;
use crate::program::Tid;
use crate::search::Stop;
use crate::search::sampling::stepper::Offer;
use crate::search::sampling::{Sample, Stride};
use crate::search::symmetry::{Group, Resting, mix};
use crate::search::tuning::{MANY_IMAGES, MOST_MESSAGES};

impl Sampler<'_> {
    pub fn walk(&mut self, mut from: u32, group: Option<&Group>) -> Result<(), Stop> {
        self.budget.check()?;
        self.spend(0)?;
        self.steps += 1;
        let mut sample = self.samples[from as usize].clone();
        let threads = sample.states.len() as u32;
        if threads == 0 {
            return Ok(());
        }
        let resting = group.map_or_else(Resting::default, |group| Resting::new(group, self.movers, &sample.states));
        let movers: Vec<Tid> = (0..threads).map(Tid).filter(|&thread| !resting.has(thread)).collect();
        self.novelty.move_to(&sample, &self.stepper.usage, resting);
        let patience = self.random.u32(1..=6);
        let mut thread = movers[self.random.u32(..movers.len() as u32) as usize];
        let (mut strides, mut left, mut reach) = (Vec::new(), self.length, self.reach);
        while left > 0 && self.stepper.may_step(&sample) {
            if self.random.u32(..patience) == 0 {
                thread = movers[self.random.u32(..movers.len() as u32) as usize];
            }
            let growth = self.stepper.growth;
            let Some(stride) = self.pick(&sample, thread, resting)? else { break };
            if self.stepper.take(&mut sample, stride, MOST_MESSAGES)?.is_err() {
                break;
            }
            thread = stride.thread;
            strides.push(stride);
            self.steps += 1;
            left -= 1;
            if self.stepper.growth > growth {
                self.budget.progress().tables(self.stepper.growth, true);
                let more = (self.length - left).min(reach);
                (left, reach) = (left + more, reach - more);
            }
            if self.is_wanted(&sample, group, resting) {
                from = self.keep_after(from, &strides, MOST_MESSAGES, sample.clone())?;
                strides.clear();
                // Going depth first where the tables grow, a counter soon shows its bound, or that it has none.
                if self.stepper.growth > growth {
                    self.waiting.rotate_right(1);
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_wanted(&mut self, sample: &Sample, group: Option<&Group>, resting: Resting) -> bool {
        (self.is_chasing(group) || self.quota.has_room_for(sample, &self.stepper.entries)) && {
            self.novelty.move_to(sample, &self.stepper.usage, resting);
            // Until the group is known each image of a state is new, and over views triples would keep too many.
            let pairs = group.map_or(sample.memory.views().is_some(), |group| group.turned_images() >= MANY_IMAGES);
            self.novelty.record(group, pairs)
        }
    }

    /// A random stride of `first`, or of the next thread that has one. Strides that give up come last.
    ///
    /// A spin only moves views on, and so does the newer of two messages with one outcome. Those teach nothing.
    fn pick(&mut self, sample: &Sample, first: Tid, resting: Resting) -> Result<Option<Stride>, Limit> {
        // Now and then any stride will do, as a property may watch for it.
        let (threads, salt, choosy) = (sample.states.len() as u32, self.random.u64(..), self.random.u8(..32) != 0);
        let mut shunned = None;
        for thread in (first.0..threads).chain(0..first.0).map(Tid).filter(|&thread| !resting.has(thread)) {
            let (source, known) = (sample.states[thread.index()], self.stepper.entries.len(thread.into()));
            let mut best: Option<((u64, u32), Stride)> = None;
            self.stepper.each_offer(sample, thread, |Offer { stride, target, shunned: shun, changes }| {
                if choosy && shun {
                    shunned = Some(stride);
                } else if !choosy || changes || target != Some(source) {
                    let outcome = target.map_or(0, |target| u64::from(target.0) << 32 | u64::from(stride.path));
                    let rank = (mix(salt, outcome), if choosy && !changes { stride.age } else { self.random.u32(..) });
                    best = best.filter(|best| best.0 >= rank).or(Some((rank, stride)));
                }
            })?;
            let mut chosen = best.map(|best| best.1);
            // A state that has just been listed is worth a visit, above all if an assertion fails there.
            if self.stepper.entries.len(thread.into()) > known {
                chosen = self.stepper.stride_past(sample, thread, known)?.or(chosen);
            }
            if chosen.is_some() {
                return Ok(chosen);
            }
        }
        Ok(shunned)
    }
}
