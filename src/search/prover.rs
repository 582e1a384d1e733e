//! The backward search: cover each predecessor of each needed cube, with a guess if nothing else does.
//!
//! Invariant: whenever a cube dies, all that needed it is reopened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use super::columns::{Columns, Hit};
use super::guess::Widener;
use super::pool::{Hints, Need, Pool, User};
use super::roots::Root;
use super::sampler::Sampler;
use super::{Problem, Stop, tune};
use crate::cube::{Cube, covered, each_predecessor};
use crate::program::Tid;

pub struct Prover<'p, 'a> {
    pub problem: &'p Problem<'p>,
    pub sampler: &'p mut Sampler<'a>,
    pub pool: Pool<'p>,
    pub roots: Vec<Root>,
    columns: Columns<'p>,
    open_roots: Vec<usize>,
    /// Open cubes, fewest options first. It may hold some that have since closed or died.
    queue: BinaryHeap<Reverse<(usize, u32)>>,
    /// How far the tables had grown when the problem was built.
    growth: usize,
    deaths: usize,
    pub refutations: usize,
    pub vetoes: usize,
    pub expansions: usize,
}

/// Why the predecessors of a cube were not all visited.
enum Halt {
    Stop(Stop),
    /// A step of the thread takes the sample into the cube.
    Refuted(Hit, Tid),
    Died,
}

impl<E: Into<Stop>> From<E> for Halt {
    fn from(stop: E) -> Halt {
        Halt::Stop(stop.into())
    }
}

impl<'p, 'a> Prover<'p, 'a> {
    pub fn new(problem: &'p Problem<'p>, sampler: &'p mut Sampler<'a>) -> Prover<'p, 'a> {
        let cache_bytes = problem.budget.memory_bytes().map_or(usize::MAX, |bytes| bytes / 8).min(256 << 20);
        let roots = Root::all(problem);
        Prover {
            problem,
            growth: problem.growth,
            sampler,
            pool: Pool::new(problem.space, &problem.group),
            columns: Columns::new(problem.space, &problem.group, cache_bytes),
            open_roots: (0..roots.len()).rev().collect(),
            roots,
            queue: BinaryHeap::new(),
            deaths: 0,
            refutations: 0,
            vetoes: 0,
            expansions: 0,
        }
    }

    /// Goes on until the roots, and every cube that they need, are covered.
    pub fn prove(&mut self) -> Result<(), Stop> {
        self.absorb()?;
        let mut swept = (0, 0);
        loop {
            self.problem.budget.cubes.store(self.pool.alive, Relaxed);
            if let Some(root) = self.open_roots.pop() {
                self.repair(root)?;
                continue;
            }
            // A death may leave cubes that nobody needs. Finding them takes a pass over all, so it is rationed.
            let due = self.deaths > swept.0 && self.expansions > swept.1 + self.pool.alive / tune("SWEEP", 64);
            if due || self.queue.is_empty() {
                swept = (self.deaths, self.expansions);
                self.queue.clear();
                self.needed().into_iter().for_each(|cube| self.enqueue(cube));
            }
            let Some(Reverse((_, cube))) = self.queue.pop() else { return Ok(()) };
            if self.pool.lives(cube) && !self.pool.members[cube as usize].closed {
                self.expand(cube)?;
            }
        }
    }

    /// The live cubes that the roots need, directly or not.
    pub fn needed(&self) -> Vec<u32> {
        let mut met = vec![false; self.pool.members.len()];
        let mut needed = Vec::new();
        let mut meet = |needs: &[Need], needed: &mut Vec<u32>| {
            let cubes = needs.iter().map(|need| need.cube);
            needed.extend(
                cubes.filter(|&cube| !std::mem::replace(&mut met[cube as usize], true) && self.pool.lives(cube)),
            );
        };
        self.roots.iter().for_each(|root| root.branch.each_cover(&mut |needs| meet(needs, &mut needed)));
        let mut done = 0;
        while let Some(&cube) = needed.get(done) {
            meet(&self.pool.members[cube as usize].needs, &mut needed);
            done += 1;
        }
        needed
    }

    fn enqueue(&mut self, cube: u32) {
        let member = &self.pool.members[cube as usize];
        if !member.closed {
            self.queue.push(Reverse((member.cube.options().count(), cube)));
        }
    }

    pub fn reopen(&mut self, user: User) {
        match user {
            User::Root(root) if !self.open_roots.contains(&root) => self.open_roots.push(root),
            User::Root(_) => {}
            User::Cube(cube) => {
                let member = &self.pool.members[cube as usize];
                if member.closed && member.needs.iter().any(|need| !self.pool.lives(need.cube)) {
                    self.pool.members[cube as usize].closed = false;
                    self.enqueue(cube);
                }
            }
        }
    }

    /// Notes that `user` leans on `needs`.
    pub fn lean(&mut self, user: User, needs: &[Need]) {
        for need in needs {
            if !self.pool.lives(need.cube) {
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

    /// Indexes the new samples, and kills the cubes that hold one.
    fn absorb(&mut self) -> Result<(), Stop> {
        if self.sampler.world.growth != self.growth {
            return Err(Stop::Grown);
        }
        while let Some(sample) = self.sampler.samples.get(self.columns.len()) {
            self.problem.budget.check()?;
            self.columns.add(sample);
            if self.pool.alive > 0 {
                self.pool.holding(sample).into_iter().for_each(|cube| self.kill(cube));
            }
        }
        Ok(())
    }

    fn expand(&mut self, id: u32) -> Result<(), Stop> {
        self.expansions += 1;
        let Problem { tables, space, boxes, budget, .. } = self.problem;
        let member = &self.pool.members[id as usize];
        let cube = member.cube.clone();
        let own = Need { cube: id, renaming: 0 };
        let mut hints =
            self.pool.hints([own].into_iter().chain(member.needs.iter().copied().filter(|n| self.pool.lives(n.cube))));
        let outcome = each_predecessor(tables, space, boxes, &cube, |thread, before| {
            budget.check()?;
            if covered(space, before, &hints.candidates, |_| {}) {
                return Ok(());
            }
            match self.cover(before, Some(thread), &mut hints)? {
                _ if !self.pool.lives(id) => Err(Halt::Died),
                Some(hit) => Err(Halt::Refuted(hit, thread)),
                None => Ok(()),
            }
        });
        match outcome {
            Ok(()) => {
                let member = &mut self.pool.members[id as usize];
                (member.needs, member.closed) = (hints.needs[1..].to_vec(), true);
                self.lean(User::Cube(id), &hints.needs[1..]);
                Ok(())
            }
            Err(Halt::Refuted(hit, thread)) => self.refute(&cube, hit, thread),
            Err(Halt::Died) => Ok(()),
            Err(Halt::Stop(stop)) => Err(stop),
        }
    }

    /// Extends `hints` to cover `cube`, with a new guess if need be, or else finds a sample in it.
    pub fn cover(&mut self, cube: &Cube, mover: Option<Tid>, hints: &mut Hints) -> Result<Option<Hit>, Stop> {
        let (mut rest, mut used) = (cube.clone(), Vec::new());
        if !self.pool.cover(&mut rest, &mut used) {
            if tune("RESIDUAL", 1) == 0 {
                rest = cube.clone();
            }
            rest.normalise(self.problem.space);
            match self.guess(rest, mover)? {
                Ok(guess) => used.push(self.pool.add(guess)),
                Err(hit) => return Ok(Some(hit)),
            }
        }
        self.pool.extend(hints, cube, &used);
        Ok(None)
    }

    /// A cube around `exact` that no sample is in or can step into; or a sample in `exact`.
    fn guess(&mut self, exact: Cube, mover: Option<Tid>) -> Result<Result<Cube, Hit>, Stop> {
        let Problem { tables, space, boxes, budget, options, .. } = self.problem;
        loop {
            let samples = &self.sampler.samples;
            if let Some(hit) = self.columns.find(samples, &exact) {
                return Ok(Err(hit));
            }
            let widener = Widener { space, columns: &mut self.columns, samples, cube: exact.clone(), mover };
            let Some(guess) = options.widen.then(|| widener.widen()).flatten() else { return Ok(Ok(exact)) };
            let vetted = each_predecessor(tables, space, boxes, &guess, |thread, before| {
                budget.check()?;
                self.columns.find(samples, before).map_or(Ok(()), |hit| Err(Halt::Refuted(hit, thread)))
            });
            match vetted {
                Err(Halt::Refuted(hit, thread)) => {
                    self.vetoes += 1;
                    self.step_into(&guess, hit, thread, tune("VETSTEPS", 0))?
                }
                Err(Halt::Stop(stop)) => return Err(stop),
                Ok(()) | Err(Halt::Died) => return Ok(Ok(guess)),
            }
        }
    }

    fn refute(&mut self, cube: &Cube, hit: Hit, thread: Tid) -> Result<(), Stop> {
        self.refutations += 1;
        if self.refutations.is_multiple_of(tune("LENGTHEN", 4)) {
            self.sampler.length = (self.sampler.length + 1).min(tune("LONGEST", 60));
        }
        self.step_into(cube, hit, thread, tune("REFSTEPS", 2000))
    }

    /// Steps a sample into `cube`, and walks on for about `steps` steps.
    fn step_into(&mut self, cube: &Cube, hit: Hit, thread: Tid, steps: usize) -> Result<(), Stop> {
        let Problem { space, group, options, .. } = self.problem;
        let back = &group.backward[hit.renaming];
        let target = back.cube(space, cube);
        let sample = self.sampler.force(hit.sample, back.thread(thread), |next| next.lies_in(space, &target))?;
        if options.widen && steps > 0 {
            self.sampler.walk(sample, Some(group))?;
            self.sampler.drain(steps, Some(group))?;
        }
        self.absorb()
    }

    /// The sample that `hit` stands for.
    pub fn realise(&mut self, hit: Hit) -> Result<u32, Stop> {
        match hit.renaming {
            0 => Ok(hit.sample),
            renaming => self.sampler.mirror(hit.sample, &self.problem.group.forward[renaming], self.problem.space),
        }
    }
}
