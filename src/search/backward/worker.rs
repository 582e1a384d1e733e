//! The part of the backward search that only reads the samples and the pool, so that several threads can do it at once.

use super::Problem;
use super::guess::Guess;
use super::index::{Columns, Hit, Indexed};
use super::needs::Needs;
use super::pool::{Covering, Need, Pool, User};
use crate::cube::Cube;
use crate::limits::Limit;
use crate::program::Tid;
use crate::search::tuning::{MOST_OPTIONS, MOST_VETOES};

/// All that a worker reads.
#[derive(Clone, Copy)]
pub struct Known<'k> {
    pub pool: &'k Pool<'k>,
    pub samples: Indexed<'k>,
}

pub struct Worker<'p> {
    pub problem: &'p Problem<'p>,
    pub columns: Columns<'p>,
    pub covering: Covering,
    /// The images that have covered predecessors of the guesses in hand. Trying those saves matching.
    pub recent: Needs,
}

/// Covering the predecessors of one cube.
#[derive(Debug)]
pub struct Job {
    pub cube: u32,
    /// The first is the cube itself. There are none until the job starts.
    pub needs: Needs,
    /// What the needs may not cover, each with the thread that steps. The last is next.
    pub open: Vec<(Tid, Cube)>,
}

/// What keeps a cube from being covered by the pool as it is.
#[derive(Debug)]
pub enum Obstacle {
    /// It holds this sample or phantom.
    Sample(Hit),
    /// The pool lacks `guess`, which covers it together with the `cuts`.
    Lacks { guess: Cube, cuts: Vec<Need> },
    /// The samples are too poor: these can step into the guess that they allow.
    Vetoes(Cube, Vec<(Tid, Hit)>),
    /// The bans allow no guess for it.
    Banned,
}

/// Cubes, each with its new needs.
pub type Replacements = Vec<(u32, Vec<Need>)>;

#[derive(Debug)]
pub enum Progress {
    Closed,
    /// The cube is not needed, if these users take these needs.
    Spare(Replacements),
    /// At the job's next predecessor.
    Stuck(Obstacle),
}

impl<'p> Worker<'p> {
    pub fn new(problem: &'p Problem<'p>, cache_bytes: usize) -> Worker<'p> {
        let columns = Columns::new(problem.space, &problem.group, cache_bytes);
        Worker { problem, columns, covering: Covering::default(), recent: Needs::default() }
    }

    /// Works at `job` until it is done, or the samples or the pool have to change.
    pub fn advance(&mut self, known: Known, job: &mut Job) -> Result<Progress, Limit> {
        let (space, pool) = (self.problem.space, known.pool);
        if job.needs.taken.is_empty() {
            if let Some(replacements) = self.spare(pool, job.cube)? {
                return Ok(Progress::Spare(replacements));
            }
            job.needs = own_needs(pool, job.cube, |need| pool.stands(need.cube));
            let mut rest = Cube::default();
            let member = pool.member(job.cube);
            self.problem.all_predecessors(&member.cube, &member.classes, |thread, before| {
                rest.clone_from(before);
                if !job.needs.cover(space, &mut rest) {
                    job.open.push((thread, before.clone()));
                }
                true
            })?;
            // A guess for the heaviest has the most to choose from, and often covers the rest.
            job.open.sort_by_cached_key(|(_, before)| before.weight(space));
        }
        while let Some((_, before)) = job.open.last() {
            self.problem.budget.check()?;
            if let Some(obstacle) = self.cover(known, before, &mut job.needs)? {
                return Ok(Progress::Stuck(obstacle));
            }
            job.open.pop();
        }
        Ok(Progress::Closed)
    }

    /// Extends `needs` from the pool until they cover `cube`, or says why it can't.
    pub fn cover(&mut self, known: Known, cube: &Cube, needs: &mut Needs) -> Result<Option<Obstacle>, Limit> {
        let mut rest = cube.clone();
        if needs.cover(self.problem.space, &mut rest) {
            return Ok(None);
        }
        if known.pool.cover(&mut rest, None, &mut self.covering) {
            needs.extend(known.pool, cube, &self.covering.used);
            return Ok(None);
        }
        let cuts = self.covering.used.clone();
        rest.normalise(self.problem.space);
        // A need that has died meanwhile may have cut a sample out of `cube`, and then no widening of that is a guess.
        let all_stand = needs.taken.iter().all(|need| known.pool.stands(need.cube));
        if let Some(hit) = self.columns.find(known.samples, if all_stand { &rest } else { cube }) {
            return Ok(Some(Obstacle::Sample(hit)));
        }
        let Some(Guess { cube: guess, exposed }) = self.guess(known, cube, &rest, needs)? else {
            let exact = known.pool.bans.are_lifted() || !self.problem.options.widen;
            return Ok(Some(if exact { Obstacle::Lacks { guess: rest, cuts } } else { Obstacle::Banned }));
        };
        let mut vetoes = Vec::new();
        for (thread, before) in exposed {
            self.problem.budget.check()?;
            vetoes.extend(self.columns.find(known.samples, &before).map(|hit| (thread, hit)));
            if vetoes.len() >= MOST_VETOES {
                break;
            }
        }
        Ok(Some(if vetoes.is_empty() { Obstacle::Lacks { guess, cuts } } else { Obstacle::Vetoes(guess, vetoes) }))
    }

    /// New needs for each user of a cube, if the other cubes can stand in for it everywhere.
    fn spare(&mut self, pool: &Pool, id: u32) -> Result<Option<Replacements>, Limit> {
        let (space, member) = (self.problem.space, pool.member(id));
        // Only guesses are dropped, and each once, so there is an end to it.
        if member.cube.options().count() > MOST_OPTIONS || pool.retired.contains(&member.cube) {
            return Ok(None);
        }
        let mut replacements = Replacements::new();
        for &user in &member.users {
            let User::Cube(user) = user else { return Ok(None) };
            let leans = pool.member(user).needs.iter().any(|need| need.cube == id);
            if user == id || !leans || replacements.iter().any(|&(other, _)| other == user) {
                continue;
            }
            if !pool.member(user).closed {
                return Ok(None);
            }
            let mut needs = own_needs(pool, user, |need| need.cube != id);
            let replaced =
                self.problem.all_predecessors(&pool.member(user).cube, &pool.member(user).classes, |_, before| {
                    needs.cover(space, before) || {
                        let covered = pool.cover(&mut before.clone(), Some(id), &mut self.covering);
                        covered.then(|| needs.extend(pool, before, &self.covering.used)).is_some()
                    }
                })?;
            if !replaced {
                return Ok(None);
            }
            replacements.push((user, needs.taken.split_off(1)));
        }
        Ok(Some(replacements))
    }
}

/// A cube, and then those of its needs that are to be kept.
fn own_needs(pool: &Pool, cube: u32, keep: impl Fn(&Need) -> bool) -> Needs {
    let kept = pool.member(cube).needs.iter().copied().filter(keep);
    Needs::new(pool, [Need::plain(cube)].into_iter().chain(kept))
}
