//! The backward search: cover each predecessor of each needed cube, with a guess if nothing else does.
//!
//! It goes in rounds. Workers advance their jobs while nothing changes, and then what they found is applied in order.
//!
//! Invariant: whenever a cube dies, all that needed it is reopened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Problem;
use super::index::{Facts, Hit, Indexed};
use super::needs::Needs;
use super::pool::{Covering, Need, Pool, User};
use super::roots::{Branch, Root};
use super::worker::{Job, Known, Obstacle, Progress, Replacements, Worker};
use crate::cube::{Cube, views};
use crate::parallel;
use crate::search::sampling::Sampler;
use crate::search::tally::tally;
use crate::search::tuning::{
    CUBE_WORK, GUESS_WORK, JOBS_PER_ROUND, MOST_CACHE_BYTES, MOST_WORKERS, RESTART, SHARED_FROM,
};
use crate::search::{Stop, Unknown};
use crate::tables::Table;

pub struct Prover<'p, 'a> {
    pub problem: &'p Problem<'p>,
    pub sampler: &'p mut Sampler<'a>,
    pub pool: Pool<'p>,
    pub covering: Covering,
    pub roots: Vec<Root>,
    pub facts: Facts<'p>,
    /// Each with its nearest images.
    pub phantoms: Vec<Cube>,
    pub workers: Vec<Worker<'p>>,
    pub goal: Option<Cube>,
    /// The cubes that [`Prover::exclude`] has proved, with all that they need. They stand for good.
    pub proved: Table<u32>,
    jobs: Vec<Job>,
    open_roots: Vec<usize>,
    /// Open cubes, lightest first. It may hold some that have since closed or died.
    queue: BinaryHeap<Reverse<(usize, u32)>>,
    deaths: usize,
    pub refutations: usize,
    expansions: usize,
}

impl<'p, 'a> Prover<'p, 'a> {
    pub fn new(problem: &'p Problem<'p>, sampler: &'p mut Sampler<'a>) -> Prover<'p, 'a> {
        let (options, roots) = (problem.options, Root::all(problem));
        let workers = options.jobs.clamp(1, MOST_WORKERS);
        let share = problem.budget.memory_bytes().map_or(usize::MAX, |bytes| bytes / 8 / workers);
        Prover {
            problem,
            sampler,
            pool: Pool::new(problem.space, &problem.group),
            covering: Covering::default(),
            open_roots: (0..roots.len()).rev().collect(),
            roots,
            facts: Facts::new(problem.space),
            phantoms: Vec::new(),
            workers: (0..workers).map(|_| Worker::new(problem, share.min(MOST_CACHE_BYTES))).collect(),
            goal: None,
            proved: Table::default(),
            jobs: Vec::new(),
            queue: BinaryHeap::new(),
            deaths: 0,
            refutations: 0,
            expansions: 0,
        }
    }

    /// Adds those of `seeds` that no cube contains, as guesses.
    pub fn sow(&mut self, seeds: &[Cube]) {
        for seed in seeds.iter().filter(|seed| !seed.is_empty(self.problem.space)) {
            // One that others cover only together may be the step that a cover needs.
            if !self.pool.cover(&mut seed.clone(), None, &mut self.covering) || self.covering.used.len() > 1 {
                // Nor is one dropped because its first users can do without it, as it might not be guessed again.
                self.pool.retired.insert(seed.clone());
                self.pool.add(seed.clone());
            }
        }
    }

    /// Goes on until the roots, and every cube that they need, are covered.
    pub fn prove(&mut self) -> Result<(), Stop> {
        self.prove_within(usize::MAX).map(drop)
    }

    /// The same, unless it has had more than `most` cubes by then. It says whether it is done.
    pub fn prove_within(&mut self, most: usize) -> Result<bool, Stop> {
        self.absorb()?;
        // With a wide location, that many cubes are no sign of poor guesses.
        let mut may_restart = self.problem.options.widen && self.proved.is_empty() && !self.problem.wide;
        let mut swept = (0, 0);
        loop {
            if self.pool.standing >= RESTART && std::mem::take(&mut may_restart) {
                (0..self.pool.members.len() as u32).for_each(|cube| self.kill(cube));
                self.pool.retired.clear();
                self.problem.budget.progress().restart();
                self.open_roots.sort_unstable_by_key(|&root| Reverse(root));
                self.sampler.catch_up(&self.problem.group)?;
                self.absorb()?;
            }
            if self.pool.members.len() > most {
                return Ok(false);
            }
            if let Some(root) = self.open_roots.pop() {
                self.repair(root)?;
                continue;
            }
            self.jobs.retain(|job| self.pool.stands(job.cube));
            // A death may leave cubes that nobody needs. Finding them takes a pass over all, so it is rationed.
            let due = self.deaths > swept.0 && self.expansions > swept.1 + self.pool.standing / 64;
            if due || (self.queue.is_empty() && self.jobs.is_empty()) {
                swept = (self.deaths, self.expansions);
                self.queue.clear();
                self.needed().into_iter().for_each(|cube| self.enqueue(cube));
                if self.queue.is_empty() {
                    self.complete()?;
                    return Ok(true);
                }
            }
            let wanted = if self.pool.standing >= SHARED_FROM { JOBS_PER_ROUND } else { 1 };
            while self.jobs.len() < wanted
                && let Some(Reverse((_, cube))) = self.queue.pop()
            {
                if self.pool.stands(cube)
                    && !self.pool.member(cube).closed
                    && self.jobs.iter().all(|job| job.cube != cube)
                {
                    self.expansions += 1;
                    self.jobs.push(Job { cube, needs: Needs::default(), open: Vec::new() });
                }
            }
            self.round()?;
        }
    }

    /// Proves the roots, and that `goal` is unreachable. Or else it returns a sample in `goal`.
    pub fn exclude(&mut self, goal: Option<Cube>) -> Result<Option<u32>, Stop> {
        let root = self.roots.len() - 1;
        self.goal = goal;
        self.reopen(User::Root(root));
        let proof = self.prove();
        let goal = self.goal.take();
        let in_goal = |sample: u32| {
            goal.is_some_and(|goal| self.sampler.samples[sample as usize].lies_in(self.problem.space, &goal))
        };
        match proof {
            Err(Stop::Bad(sample)) if in_goal(sample) => return Ok(Some(sample)),
            proof => proof?,
        }
        self.proved.extend(self.needed());
        self.roots[root].branch = Branch::Clear;
        Ok(None)
    }

    /// Notes how far the proof has got, and gives the scout its share of the work of so many guesses.
    fn spend(&mut self, guesses: usize) -> Result<(), Stop> {
        let (pool, budget) = (&self.pool, self.problem.budget);
        match (&self.goal, &self.jobs[..]) {
            (Some(_), _) => {}
            // The guesses for a root are queued only once it is covered.
            (None, []) => tally(pool, 0..pool.members.len() as u32, budget),
            (None, jobs) => {
                tally(pool, jobs.iter().map(|job| job.cube).chain(self.queue.iter().map(|next| next.0.1)), budget)
            }
        }
        self.sampler.spend(guesses * (GUESS_WORK + CUBE_WORK * self.pool.standing))
    }

    fn round(&mut self) -> Result<(), Stop> {
        self.spend(self.jobs.len())?;
        let known = Known {
            pool: &self.pool,
            samples: Indexed { samples: &self.sampler.samples, facts: &self.facts, phantoms: &self.phantoms },
        };
        let jobs = std::mem::take(&mut self.jobs).into_iter();
        let advanced = parallel::map(&mut self.workers, jobs, |worker, mut job| (worker.advance(known, &mut job), job));
        let before = (self.facts.count + self.phantoms.len(), self.pool.members.len());
        for (progress, mut job) in advanced {
            match progress? {
                _ if !self.pool.stands(job.cube) => {}
                Progress::Closed => self.close(job.cube, job.needs.taken.split_off(1)),
                Progress::Spare(replacements) => self.retire(job.cube, replacements),
                Progress::Stuck(Obstacle::Banned) => {
                    self.pool.ban(job.cube);
                    self.kill(job.cube);
                }
                Progress::Stuck(obstacle) => {
                    let (thread, cube) = job.open.last().expect("a job is stuck at a predecessor");
                    // What went before in this round may have refuted the guess, or made it needless.
                    let outdated =
                        matches!(&obstacle, Obstacle::Lacks { guess, .. } if self.outdated(guess, cube, before));
                    let adds = !outdated && matches!(obstacle, Obstacle::Lacks { .. });
                    if !outdated && let Some(hit) = self.overcome(obstacle, cube, &mut job.needs)? {
                        self.refute(job.cube, *thread, hit)?;
                    }
                    job.open.pop_if(|_| adds);
                    self.jobs.push(job);
                }
            }
        }
        Ok(())
    }

    fn outdated(&mut self, guess: &Cube, purpose: &Cube, (samples, members): (usize, usize)) -> bool {
        let indexed = Indexed { samples: &self.sampler.samples, facts: &self.facts, phantoms: &self.phantoms };
        (self.facts.count + self.phantoms.len() > samples && self.workers[0].columns.find(indexed, guess).is_some())
            || (self.pool.members.len() > members && self.pool.cover(&mut purpose.clone(), None, &mut self.covering))
    }

    /// Extends `needs` to cover `cube`, with a new guess if need be, or else finds a sample in it.
    pub fn cover(&mut self, cube: &Cube, needs: &mut Needs) -> Result<Option<Hit>, Stop> {
        loop {
            let samples = Indexed { samples: &self.sampler.samples, facts: &self.facts, phantoms: &self.phantoms };
            let Some(obstacle) = self.workers[0].cover(Known { pool: &self.pool, samples }, cube, needs)? else {
                return Ok(None);
            };
            self.spend(1)?;
            let settled = !matches!(obstacle, Obstacle::Vetoes(..) | Obstacle::Banned);
            let hit = self.overcome(obstacle, cube, needs)?;
            if settled {
                return Ok(hit);
            }
        }
    }

    /// Adds the guess or the samples that were lacking. A sample in `cube` itself is handed back.
    fn overcome(&mut self, obstacle: Obstacle, cube: &Cube, needs: &mut Needs) -> Result<Option<Hit>, Stop> {
        match obstacle {
            Obstacle::Sample(hit) => return Ok(Some(hit)),
            Obstacle::Banned => self.pool.bans.relax(&self.problem.group),
            Obstacle::Lacks { guess, .. }
                if self.problem.space.views().is_some() && guess.length() > views::MOST_LENGTH =>
            {
                return Err(Stop::Unknown(Unknown::Inexact));
            }
            Obstacle::Lacks { guess, mut cuts } => {
                cuts.push(self.pool.add(guess));
                needs.extend(&self.pool, cube, &cuts);
            }
            Obstacle::Vetoes(guess, vetoes) => {
                for (thread, hit) in vetoes {
                    self.step_into(&guess, thread, hit)?;
                }
                self.absorb()?;
            }
        }
        Ok(None)
    }

    fn close(&mut self, cube: u32, needs: Vec<Need>) {
        let member = &mut self.pool.members[cube as usize];
        (member.needs, member.closed, member.complete) = (needs.clone(), true, false);
        self.lean(User::Cube(cube), &needs);
    }

    /// Drops a cube that its users can do without, unless what they would use instead has died meanwhile.
    fn retire(&mut self, cube: u32, replacements: Replacements) {
        if !replacements.iter().flat_map(|(_, needs)| needs).all(|need| self.pool.stands(need.cube)) {
            return self.enqueue(cube);
        }
        for (user, needs) in replacements {
            if self.pool.stands(user) {
                self.close(user, needs);
            }
        }
        self.pool.retired.insert(self.pool.member(cube).cube.clone());
        self.kill(cube);
    }

    /// The standing cubes that the roots need, directly or not.
    pub fn needed(&self) -> Vec<u32> {
        self.needed_with(&[])
    }

    /// The same, if `more` are needed too.
    pub fn needed_with(&self, more: &[Need]) -> Vec<u32> {
        let mut met = vec![false; self.pool.members.len()];
        let mut needed = Vec::new();
        let mut note = |needs: &[Need], needed: &mut Vec<u32>| {
            let cubes = needs.iter().map(|need| need.cube);
            needed.extend(
                cubes.filter(|&cube| !std::mem::replace(&mut met[cube as usize], true) && self.pool.stands(cube)),
            );
        };
        self.roots.iter().for_each(|root| root.branch.each_cover(&mut |needs| note(needs, &mut needed)));
        note(more, &mut needed);
        let mut done = 0;
        while let Some(&cube) = needed.get(done) {
            note(&self.pool.member(cube).needs, &mut needed);
            done += 1;
        }
        needed
    }

    fn enqueue(&mut self, cube: u32) {
        let member = self.pool.member(cube);
        if !member.closed {
            self.queue.push(Reverse((member.cube.weight(self.problem.space), cube)));
        }
    }

    fn reopen(&mut self, user: User) {
        match user {
            User::Root(root) if !self.open_roots.contains(&root) => self.open_roots.push(root),
            User::Root(_) => {}
            User::Cube(cube) => {
                let member = self.pool.member(cube);
                if member.closed && member.needs.iter().any(|need| !self.pool.stands(need.cube)) {
                    self.pool.members[cube as usize].closed = false;
                    self.enqueue(cube);
                }
            }
        }
    }

    /// Notes that `user` leans on `needs`.
    pub fn lean(&mut self, user: User, needs: &[Need]) {
        for need in needs {
            if !self.pool.stands(need.cube) {
                self.reopen(user);
                continue;
            }
            let users = &mut self.pool.members[need.cube as usize].users;
            if users.last() != Some(&user) {
                users.push(user);
                self.enqueue(need.cube);
            }
        }
    }

    pub fn kill(&mut self, cube: u32) {
        self.deaths += 1;
        self.pool.kill(cube).into_iter().for_each(|user| self.reopen(user));
    }
}
