//! The backward search, which proves a property unreachable or steps a sample into it.
//!
//! This is its outer loop: settle on tables, sample, and prove; and start again whenever the tables grow.
//! Under C11 the loop runs on the cheapest machine that is sound, and on a closer one if that leaves the answer open.

pub mod emit;
mod guess;
mod hang;
mod index;
mod phantom;
mod places;
mod pool;
mod problem;
mod prover;
mod refute;
mod roots;
mod seeds;
#[cfg(test)]
pub(super) mod tests;
mod widen;
mod worker;

pub use index::{Columns, Facts, Hit, Indexed};
use pool::needs;
pub use pool::{Covering, Need, Pool, User, needs::Needs};
pub use problem::Problem;
pub use prover::Prover;
pub use roots::Branch;
pub use widen::Widener;

use super::facets::Facets;
use super::sampling::witness::{self, Judgement};
use super::sampling::{Dead, Rules, Sampler, SeqCst, Stepper, blame, closure};
use super::scout::Scout;
use super::symmetry::find_turns;
use super::tuning::{
    ENTRY_WORK, FACET_SAMPLING, FIRST_IMAGES, FIRST_ROUND, FIRST_SAMPLING, LAST_LOOK, MANY_CLOSED_STATES, MANY_STATES,
    WIDE,
};
use super::{Answer, Options, Stop, Unknown, quotient};
use crate::cube::Space;
use crate::limits::{Budget, Phase};
use crate::machine::Witness;
use crate::program::{Model, Program, Property};
use crate::tables::{Origin, Strides, Table, Tables};

struct Search<'a> {
    sampler: Sampler<'a>,
    origins: Vec<Origin>,
    closed: bool,
    /// The tables are being discovered, or have grown since they first seemed complete.
    growing: bool,
    /// Large tables are to be reported, once, by ending an attempt as if they had grown.
    minds_size: bool,
    /// Seeds have yet to be looked for.
    blurs: bool,
    /// By thread, over its places, as far as there are any.
    facets: &'a [Facets],
    options: &'a Options,
    budget: &'a Budget,
}

/// Another way to the answer, for when the tables are large. It may decline.
type Shortcut<'s, T> = &'s dyn Fn() -> Result<Option<T>, Unknown>;

/// What a search for an answer has, and the search for liveness does without.
struct Aids<'a, T> {
    scout: Option<Scout<'a>>,
    facets: &'a [Facets],
    shortcut: Option<Shortcut<'a, T>>,
    /// It may take seeds from a blurred program.
    blurs: bool,
}

impl<T> Default for Aids<'_, T> {
    fn default() -> Self {
        Aids { scout: None, facets: &[], shortcut: None, blurs: false }
    }
}

/// Decides whether `property` is reachable. Under SRA and SC only a limit or a fault leaves that open.
pub fn backward(
    program: &Program,
    model: Model,
    property: &Property,
    options: &Options,
    budget: &Budget,
) -> Result<Answer, Unknown> {
    budget.enter(Phase::Tables);
    let strides = Strides::new(program, model, property, budget)?;
    let closest = Rules::closest(program, model);
    let mixed = closest == Rules::Views(SeqCst::Tracked);
    // Any doubt here may come from a run that only the weaker machine has.
    if mixed
        && let done @ (Ok(_) | Err(Unknown::Limit(..))) =
            search(&strides, Rules::Views(SeqCst::Weakened), options, budget)
    {
        return done;
    }
    let doubt = match search(&strides, closest, options, budget) {
        Err(doubt @ (Unknown::Refused | Unknown::Inexact | Unknown::Growth(_))) => doubt,
        done => return done,
    };
    // There will be no proof, but there may be a bug.
    match (Scout::new(&strides, closest, !options.seed, budget).look(LAST_LOOK), doubt) {
        (Ok(Some(witness)), _) => return Ok(Answer::Reachable(witness)),
        (_, Unknown::Growth(_)) => return Err(doubt),
        (none, _) => none?,
    };
    // No interleaving is refused, and their search is exact.
    match mixed.then(|| search(&strides, Rules::Views(SeqCst::Interleaved), options, budget)) {
        Some(done @ (Ok(Answer::Reachable(_)) | Err(Unknown::Limit(..)))) => done,
        _ => Err(doubt),
    }
}

fn search(strides: &Strides, rules: Rules, options: &Options, budget: &Budget) -> Result<Answer, Unknown> {
    let solve = |strides: &Strides, facets: &[Facets], options: &Options, shortcut: Option<Shortcut<Answer>>| {
        let scout = Some(Scout::new(strides, rules, options.seed, budget));
        let aids = Aids { scout, facets, shortcut, blurs: facets.is_empty() };
        let proved = with_aids(strides, rules, options, budget, aids, |prover| {
            prover.prove()?;
            Ok(Answer::Unreachable { basis: Box::new(emit::basis(prover)), symmetry: prover.problem.group.order() })
        });
        Ok(proved?.unwrap_or_else(Answer::Reachable))
    };
    let by_classes =
        || quotient::search(strides, options, budget, |small, facets, options| solve(small, facets, options, None));
    solve(strides, &[], options, Some(&by_classes))
}

/// Runs `work` on a prover, and again on a new one whenever the tables grow. A run to a bad state ends that.
pub(super) fn with_prover<T>(
    strides: &Strides,
    rules: Rules,
    options: &Options,
    budget: &Budget,
    work: impl FnMut(&mut Prover) -> Result<T, Stop>,
) -> Result<Result<T, Witness>, Unknown> {
    with_aids(strides, rules, options, budget, Aids::default(), work)
}

fn with_aids<'a, T>(
    strides: &'a Strides,
    rules: Rules,
    options: &'a Options,
    budget: &'a Budget,
    Aids { scout, facets, shortcut, blurs }: Aids<'a, T>,
    mut work: impl FnMut(&mut Prover) -> Result<T, Stop>,
) -> Result<Result<T, Witness>, Unknown> {
    let mut search = Search::new(strides, rules, options, budget)?;
    (search.sampler.scout, search.facets, search.blurs) = (scout, facets, blurs);
    search.decide(shortcut, &mut work).map_err(|unknown| match unknown {
        Unknown::Limit(limit, None) if !search.closed => {
            let in_tables = blame::in_tables(&search.sampler.stepper).filter(|_| search.growing);
            drop(search);
            Unknown::Limit(limit, blame::in_a_long_run(strides, rules).or(in_tables))
        }
        other => other,
    })
}

impl<'a> Search<'a> {
    fn new(
        strides: &'a Strides,
        rules: Rules,
        options: &'a Options,
        budget: &'a Budget,
    ) -> Result<Search<'a>, Unknown> {
        budget.enter(Phase::Tables);
        let mut stepper = Stepper::new(strides, rules, budget);
        let origins = stepper.enter_starts()?;
        let closed = closure::close(&mut stepper, true, budget);
        let closed = closed.map_err(|limit| Unknown::Limit(limit, blame::in_tables(&stepper)))?;
        let sampler = Sampler::new(stepper, closed, options.seed, budget);
        Ok(Search {
            sampler,
            origins,
            closed,
            growing: !closed,
            minds_size: false,
            blurs: false,
            facets: &[],
            options,
            budget,
        })
    }

    fn decide<T>(
        &mut self,
        shortcut: Option<Shortcut<T>>,
        work: &mut impl FnMut(&mut Prover) -> Result<T, Stop>,
    ) -> Result<Result<T, Witness>, Unknown> {
        self.minds_size = shortcut.is_some();
        let mut outcome = self.sampler.begin(&self.origins).and_then(|()| self.attempt(true, work));
        loop {
            outcome = match outcome {
                Ok(answer) => return Ok(Ok(answer)),
                Err(Stop::Found(witness)) => return Ok(Err(witness)),
                Err(Stop::Unknown(unknown)) => return Err(unknown),
                Err(Stop::Grown) if self.mind_size().is_err() => {
                    if let Some(answer) = shortcut.map_or(Ok(None), |shortcut| shortcut())? {
                        return Ok(Ok(answer));
                    }
                    self.minds_size = false;
                    self.attempt(true, work)
                }
                Err(Stop::Grown) => self.attempt(false, work),
                Err(Stop::Bad(sample)) => match witness::judge(&mut self.sampler, sample, self.budget)? {
                    Judgement::Bad(witness) => return Ok(Err(witness)),
                    Judgement::Refused => return Err(Unknown::Refused),
                    // A thread that looked stuck may only have been about to leave the tables.
                    Judgement::NotBad => Err(Stop::Escapes(sample)),
                },
                Err(Stop::Escapes(sample)) => self.sampler.escape(sample).and_then(|dead| {
                    Err(Stop::Unknown(match dead {
                        Some(Dead::Fault(thread, place)) => Unknown::Fault(thread, place),
                        Some(Dead::Full(counter)) => Unknown::Growth(counter),
                        // The thread has the message in view, but the seq_cst order keeps it from reading it.
                        None if matches!(self.sampler.stepper.rules, Rules::Views(_)) => Unknown::Refused,
                        None => Unknown::PropertyFault,
                    }))
                }),
            };
        }
    }

    fn mind_size(&self) -> Result<(), Stop> {
        let many = if self.closed { MANY_CLOSED_STATES } else { MANY_STATES };
        let is_large = self.sampler.stepper.entries.states.iter().any(|table| table.len() > many);
        if self.minds_size && is_large { Err(Stop::Grown) } else { Ok(()) }
    }

    /// Walks, for longer each round, until a round meets no new value and the states are all known.
    fn discover(&mut self) -> Result<(), Stop> {
        self.budget.enter(Phase::Sampling);
        // A state has many facts, and walks need long to show them all. Closing finds the states sooner.
        let (mut steps, mut closing) = (FIRST_ROUND, true);
        let values = |stepper: &Stepper| stepper.entries.values.iter().map(Table::len).sum::<usize>();
        loop {
            let (growth, listed) = (self.sampler.stepper.growth, values(&self.sampler.stepper));
            self.sampler.reach = steps;
            self.sampler.roam(steps, None)?;
            let widest = self.sampler.stepper.entries.values.iter().map(Table::len).max().unwrap_or(0);
            // Closing follows n² paths. The scout has its share of that first, as it may show that a counter has no bound.
            if values(&self.sampler.stepper) == listed {
                self.sampler.spend(widest * widest * ENTRY_WORK)?;
            }
            let stepper = &mut self.sampler.stepper;
            if let Some(counter) = stepper.full {
                return Err(Stop::Unknown(Unknown::Growth(counter)));
            }
            // Fewer escapes leave less to prove.
            if (values(stepper) == listed && closure::complete(stepper, self.budget)?) || stepper.growth == growth {
                return Ok(());
            }
            self.mind_size()?;
            self.closed = closure::close_again(&mut self.sampler.stepper, self.budget)?;
            if self.closed {
                return Ok(());
            }
            // Over a wide location that is still growing, closing would follow n² paths in every round.
            let stepper = &mut self.sampler.stepper;
            closing = closing
                && stepper.entries.values.iter().all(|table| table.len() < WIDE)
                && closure::close(stepper, false, self.budget)?;
            steps *= 2;
        }
    }

    fn attempt<T>(&mut self, first: bool, work: &mut impl FnMut(&mut Prover) -> Result<T, Stop>) -> Result<T, Stop> {
        if !self.closed {
            self.growing = true;
            self.discover()?;
            self.growing = !first && !self.closed;
        }
        self.mind_size()?;
        let (budget, options, stepper) = (self.budget, self.options, &self.sampler.stepper);
        budget.enter(Phase::Tables);
        budget.progress().tables(stepper.growth, !first);
        budget.progress().restart();
        let strides = stepper.strides;
        let mut tables = Tables::new(strides, stepper.entries.clone(), self.origins.clone(), budget)?;
        let space = &Space::new(&tables, problem::memory(stepper.rules, &tables));
        let turning = options.symmetry && options.turns && self.sampler.may_turn;
        let turns = if turning { find_turns(&mut tables, space, budget)? } else { Vec::new() };
        let tables = &tables;
        let mut problem =
            Problem::new(strides, tables, space, stepper.growth, options, budget)?.with_facets(self.facets);
        if problem.boxes == [space.whole().clone()] {
            problem.group.add_turns(space, &turns);
        }
        if let Some(scout) = self.sampler.scout.as_mut().filter(|_| !self.closed && turns.is_empty())
            && let Some(barred) = scout.barring(&problem, &mut self.sampler.stepper)?
        {
            self.sampler.stepper.entries.barred = barred;
            return self.attempt(first, work);
        }
        let blurs = std::mem::take(&mut self.blurs) && turns.is_empty();
        let seeds = if blurs { seeds::seeds(&problem, self.sampler.stepper.rules)? } else { Vec::new() };
        self.sampler.turn(!problem.group.turns.is_empty(), &self.origins)?;
        self.sampler.adopt(tables, space)?;
        if !seeds.is_empty() {
            budget.enter(Phase::Searching);
            // They nearly always make a proof by themselves, which then needs no samples.
            let mut prover = Prover::new(&problem, &mut self.sampler);
            prover.sow(&seeds);
            if prover.prove_within(seeds.len())? {
                return work(&mut prover);
            }
        }
        let steps = if self.sampler.heed(&problem.facets) { FACET_SAMPLING } else { FIRST_SAMPLING };
        if options.widen {
            budget.enter(Phase::Sampling);
            let steps = steps.min(FIRST_IMAGES / problem.group.turned_images());
            self.sampler.drain_early(steps, &problem.group)?;
            self.sampler.lag(&problem.group)?;
        }
        budget.enter(Phase::Searching);
        let mut prover = Prover::new(&problem, &mut self.sampler);
        prover.sow(&seeds);
        work(&mut prover)
    }
}
