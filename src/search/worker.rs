//! The part of the backward search that only reads the samples and the pool, so that several threads can do it at once.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Problem;
use super::columns::{Columns, Hit, Indexed};
use super::hints::Hints;
use super::pool::{Covering, Need, Pool, User};
use super::widen::Widener;
use crate::cube::{Candidate, Cube, Fit, each_predecessor};
use crate::limits::Limit;
use crate::program::Tid;

/// How many guesses a careful search chooses among.
const GUESSES: usize = 6;
/// How many samples that veto a guess are added at once.
const MOST_VETOES: usize = 4;

/// All that a worker reads.
#[derive(Clone, Copy)]
pub struct Known<'k> {
    pub pool: &'k Pool<'k>,
    pub samples: Indexed<'k>,
    pub careful: bool,
}

pub struct Worker<'p> {
    problem: &'p Problem<'p>,
    pub columns: Columns<'p>,
    covering: Covering,
}

/// Covering the predecessors of one cube.
#[derive(Debug)]
pub struct Job {
    pub cube: u32,
    /// The first is the cube itself. There are none until the job starts.
    pub hints: Hints,
    /// What the hints may not cover, each with the thread that steps. The last is next.
    pub open: Vec<(Tid, Cube)>,
}

/// What keeps a cube from being covered by the pool as it is.
#[derive(Debug)]
pub enum Obstacle {
    /// It holds this sample.
    Sample(Hit),
    /// The pool lacks `guess`, which covers it together with the `cuts`.
    Lacks { guess: Cube, cuts: Vec<Need> },
    /// The samples are too poor: these can step into the guess that they allow.
    Vetoes(Cube, Vec<(Tid, Hit)>),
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

struct Guess {
    cube: Cube,
    /// Its predecessors that may be uncovered, each with the thread that steps.
    exposed: Vec<(Tid, Cube)>,
}

/// Why a visit of predecessors ends early.
enum Halt {
    Limit(Limit),
    Enough,
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Halt {
        Halt::Limit(limit)
    }
}

impl<'p> Worker<'p> {
    pub fn new(problem: &'p Problem<'p>, cache_bytes: usize) -> Worker<'p> {
        let columns = Columns::new(problem.space, &problem.group, cache_bytes);
        Worker { problem, columns, covering: Covering::default() }
    }

    /// Works at `job` until it is done, or the samples or the pool have to change.
    pub fn advance(&mut self, known: Known, job: &mut Job) -> Result<Progress, Limit> {
        let (space, pool) = (self.problem.space, known.pool);
        if job.hints.needs.is_empty() {
            if let Some(replacements) = self.spare(pool, job.cube)? {
                return Ok(Progress::Spare(replacements));
            }
            job.hints = own_hints(pool, job.cube, |need| pool.lives(need.cube));
            let mut rest = Cube::default();
            all_predecessors(self.problem, &pool.member(job.cube).cube, |thread, before| {
                rest.clone_from(before);
                if !job.hints.cover(space, &mut rest) {
                    job.open.push((thread, before.clone()));
                }
                true
            })?;
            // A guess for the heaviest has the most to choose from, and often covers the rest.
            job.open.sort_by_cached_key(|(_, before)| before.weight(space));
        }
        while let Some((_, before)) = job.open.last() {
            self.problem.budget.check()?;
            if let Some(obstacle) = self.cover(known, before, &mut job.hints)? {
                return Ok(Progress::Stuck(obstacle));
            }
            job.open.pop();
        }
        Ok(Progress::Closed)
    }

    /// Extends `hints` from the pool until they cover `cube`, or says why it can't.
    pub fn cover(&mut self, known: Known, cube: &Cube, hints: &mut Hints) -> Result<Option<Obstacle>, Limit> {
        let mut rest = cube.clone();
        if hints.cover(self.problem.space, &mut rest) {
            return Ok(None);
        }
        if known.pool.cover(&mut rest, None, &mut self.covering) {
            hints.extend(known.pool, cube, &self.covering.used);
            return Ok(None);
        }
        let cuts = self.covering.used.clone();
        rest.normalise(self.problem.space);
        if let Some(hit) = self.columns.find(known.samples, &rest) {
            return Ok(Some(Obstacle::Sample(hit)));
        }
        let Some(Guess { cube: guess, exposed }) = self.guess(known, cube, &rest, hints)? else {
            return Ok(Some(Obstacle::Lacks { guess: rest, cuts }));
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

    /// Of a few guesses around `cube` or its uncovered `rest`, the one that leaves least to prove.
    fn guess(&mut self, known: Known, cube: &Cube, rest: &Cube, hints: &Hints) -> Result<Option<Guess>, Limit> {
        let Problem { space, options, .. } = self.problem;
        let mut guesses: Vec<Cube> = Vec::new();
        // Seeded by the work, so that it does not matter which worker does it.
        let mut random =
            fastrand::Rng::with_seed(FxBuildHasher.hash_one((options.seed, known.samples.facts.count, rest)));
        let count = if known.careful { GUESSES } else { 1 };
        for attempt in 0..if options.widen { count } else { 0 } {
            // The cuts add conjuncts. That allows shorter guesses, but also ones that hold only by accident.
            let mut cube = if attempt == 0 { cube.clone() } else { rest.clone() };
            cube.normalise(space);
            let widener = Widener { space, columns: &mut self.columns, samples: known.samples, cube };
            guesses.extend(widener.widen((attempt > 1).then_some(&mut random), &guesses));
        }
        let compare = guesses.len() > 1;
        let mut best: Option<Guess> = None;
        for guess in guesses {
            let own = Candidate::new(space, &guess);
            let mut exposed = Vec::new();
            let better = all_predecessors(self.problem, &guess, |thread, before| {
                let within = |before: &mut Cube| own.apply(space, before) == Fit::Contains;
                if !(within(before)
                    || hints.cover(space, before)
                    || (compare && (known.pool.cover(before, None, &mut self.covering) || within(before))))
                {
                    exposed.push((thread, before.clone()));
                }
                best.as_ref().is_none_or(|best| exposed.len() < best.exposed.len())
            })?;
            if better {
                best = Some(Guess { cube: guess, exposed });
            }
        }
        Ok(best)
    }

    /// New needs for each user of a cube, if the other cubes can stand in for it everywhere.
    fn spare(&mut self, pool: &Pool, id: u32) -> Result<Option<Replacements>, Limit> {
        let (space, member) = (self.problem.space, pool.member(id));
        if pool.retired.contains(&member.cube) {
            return Ok(None);
        }
        let mut replacements = Replacements::new();
        for &user in &member.users {
            let User::Cube(user) = user else { return Ok(None) };
            let needs = pool.member(user).needs.iter().any(|need| need.cube == id);
            if user == id || !needs || replacements.iter().any(|&(other, _)| other == user) {
                continue;
            }
            if !pool.member(user).closed {
                return Ok(None);
            }
            let mut hints = own_hints(pool, user, |need| need.cube != id);
            let replaced = all_predecessors(self.problem, &pool.member(user).cube, |_, before| {
                hints.cover(space, before) || {
                    let covered = pool.cover(&mut before.clone(), Some(id), &mut self.covering);
                    covered.then(|| hints.extend(pool, before, &self.covering.used)).is_some()
                }
            })?;
            if !replaced {
                return Ok(None);
            }
            replacements.push((user, hints.needs.split_off(1)));
        }
        Ok(Some(replacements))
    }
}

/// A cube, and then those of its needs that are to be kept.
fn own_hints(pool: &Pool, cube: u32, keep: impl Fn(&Need) -> bool) -> Hints {
    let needs = pool.member(cube).needs.iter().copied().filter(keep);
    Hints::new(pool, [Need { cube, renaming: 0 }].into_iter().chain(needs))
}

/// Visits the predecessors of `cube` for as long as `visit` returns true, and says whether that was all.
fn all_predecessors(
    problem: &Problem,
    cube: &Cube,
    mut visit: impl FnMut(Tid, &mut Cube) -> bool,
) -> Result<bool, Limit> {
    let Problem { tables, space, boxes, budget, .. } = problem;
    let visited = each_predecessor(tables, space, boxes, cube, |thread, before| {
        budget.check()?;
        if visit(thread, before) { Ok(()) } else { Err(Halt::Enough) }
    });
    match visited {
        Err(Halt::Limit(limit)) => Err(limit),
        all => Ok(all.is_ok()),
    }
}
