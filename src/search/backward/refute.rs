//! Refuting guesses: a sample that lies in a predecessor of one is stepped into it.

use super::Problem;
use super::index::Hit;
use super::prover::Prover;
use crate::cube::Cube;
use crate::program::Tid;
use crate::search::symmetry::Element;
use crate::search::tuning::{REFUTATIONS_PER_LENGTH, STEPS_PER_REFUTATION};
use crate::search::{Stop, Unknown};

impl Prover<'_, '_> {
    /// Indexes the new samples, and kills the cubes that hold one.
    pub fn absorb(&mut self) -> Result<(), Stop> {
        if self.sampler.stepper.growth != self.problem.growth {
            return Err(Stop::Grown);
        }
        while let Some(sample) = self.sampler.samples.get(self.facts.count) {
            self.problem.budget.check()?;
            self.facts.add(sample);
            if self.pool.standing > 0 {
                self.pool.holding(sample, &mut self.covering).into_iter().for_each(|cube| self.kill(cube));
            }
        }
        Ok(())
    }

    /// Steps a sample into a cube of the pool, and walks on from there.
    pub fn refute(&mut self, cube: u32, thread: Tid, hit: Hit) -> Result<(), Stop> {
        let Problem { group, options, .. } = self.problem;
        self.refutations += 1;
        if self.refutations.is_multiple_of(REFUTATIONS_PER_LENGTH) {
            self.sampler.lengthen();
        }
        let sample = self.step_into(&self.pool.member(cube).cube.clone(), thread, hit)?;
        if let Some(sample) = sample.filter(|_| options.widen) {
            self.sampler.walk(sample, Some(group))?;
            self.sampler.drain(STEPS_PER_REFUTATION, Some(group))?;
        }
        self.absorb()
    }

    /// Adds the sample in `cube` that a step of `thread` leads to from `hit`, or else a phantom.
    pub fn step_into(&mut self, cube: &Cube, thread: Tid, hit: Hit) -> Result<Option<u32>, Stop> {
        match self.force(cube, thread, hit)? {
            Some(sample) => Ok(Some(sample)),
            None => self.step_inexactly(cube, thread, hit),
        }
    }

    /// Adds the sample in `cube` that a step of `thread` leads to from `hit`, if there is one.
    pub fn force(&mut self, cube: &Cube, thread: Tid, hit: Hit) -> Result<Option<u32>, Stop> {
        let Problem { space, group, .. } = self.problem;
        let Hit::Sample { sample, renaming } = hit else { return Ok(None) };
        let back = group.chain(renaming);
        let target = back.cube(space, cube);
        self.sampler.force(sample, back.thread(thread), |next| next.lies_in(space, &target))
    }

    /// The sample that `hit` stands for. A phantom among the bad states leaves the answer open.
    pub fn realise(&mut self, hit: Hit) -> Result<u32, Stop> {
        let Problem { space, group, .. } = self.problem;
        match hit {
            Hit::Sample { sample, renaming: Element::IDENTITY } => Ok(sample),
            // No run from a start need reach that image, so the search starts again without turns.
            Hit::Sample { renaming, .. } if group.is_turned(renaming) => {
                self.sampler.may_turn = false;
                Err(Stop::Grown)
            }
            Hit::Sample { sample, renaming } => {
                self.sampler.mirror(sample, &group.chain_back(renaming).renaming(space), space)
            }
            Hit::Phantom(_) => Err(Stop::Unknown(Unknown::Inexact)),
        }
    }
}
