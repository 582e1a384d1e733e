//! The outer loop: settle on tables, sample, and prove; and start again whenever the tables grow.

use super::prover::Prover;
use super::roots::Branch;
use super::sampler::Sampler;
use super::symmetry::Group;
use super::world::{Dead, World};
use super::{Answer, Options, Stop, Unknown, closure, emit, tune, witness};
use crate::cube::{Cube, Formulas, Space, Spins, Verdict};
use crate::limits::{Budget, Limit, Phase};
use crate::program::{Model, Program, Property};
use crate::tables::{Entries, Origin, Strides, Tables};

/// The steps of the first round of walks that look for table entries. Each further round has twice as many.
const FIRST_ROUND: usize = 4_000;
/// A location or register with this many values may be to blame for a limit.
const SUSPECT_VALUES: usize = 100;

/// All that is fixed while the tables are.
pub struct Problem<'p> {
    pub strides: &'p Strides<'p>,
    pub tables: &'p Tables,
    pub space: &'p Space,
    pub formulas: Formulas<'p>,
    pub spins: Spins<'p>,
    pub constraint: Branch,
    pub boxes: Vec<Cube>,
    pub group: Group,
    /// How far the tables had grown when these were taken.
    pub growth: usize,
    pub options: &'p Options,
    pub budget: &'p Budget,
}

struct Search<'a> {
    sampler: Sampler<'a>,
    origins: Vec<Origin>,
    closed: bool,
    options: &'a Options,
    budget: &'a Budget,
}

/// Decides whether `property` is reachable, under SRA or SC.
pub fn backward(
    program: &Program,
    model: Model,
    property: &Property,
    options: &Options,
    budget: &Budget,
) -> Result<Answer, Unknown> {
    budget.enter(Phase::Tables);
    let strides = Strides::new(program, model, property, budget)?;
    let mut search = Search::new(&strides, options, budget)?;
    search.decide().map_err(|unknown| match unknown {
        Unknown::Limit(limit, None) if !search.closed => {
            let widest = search.sampler.world.widest().filter(|&(_, values)| values >= SUSPECT_VALUES);
            Unknown::Limit(limit, widest.map(|(counter, _)| counter))
        }
        other => other,
    })
}

impl<'a> Search<'a> {
    fn new(strides: &'a Strides<'a>, options: &'a Options, budget: &'a Budget) -> Result<Search<'a>, Unknown> {
        let mut world = World::new(strides, Entries::empty(strides.program), budget);
        let origins = world.enter_starts()?;
        let closed = tune("CLOSE", 1) == 1 && closure::close(&mut world, true, budget)?;
        Ok(Search { sampler: Sampler::new(world, closed, options.seed, budget), origins, closed, options, budget })
    }

    fn decide(&mut self) -> Result<Answer, Unknown> {
        let mut outcome = self.sampler.begin(&self.origins).and_then(|()| self.attempt());
        loop {
            outcome = match outcome {
                Ok(answer) => return Ok(answer),
                Err(Stop::Unknown(unknown)) => return Err(unknown),
                Err(Stop::Grown) => self.attempt(),
                Err(Stop::Bad(sample)) => {
                    let (start, history) = self.sampler.history(sample);
                    let witness = witness::unfold(self.sampler.world.strides, start, &history, self.budget)?;
                    // A thread that looked stuck may only have been about to leave the tables.
                    witness.map(Answer::Reachable).ok_or(Stop::Escapes(sample))
                }
                Err(Stop::Escapes(sample)) => self.sampler.escape(sample).and_then(|dead| {
                    Err(Stop::Unknown(match dead {
                        Some(Dead::Fault(thread, place)) => Unknown::Fault(thread, place),
                        Some(Dead::Full(counter)) => Unknown::Growth(counter),
                        None => Unknown::PropertyFault,
                    }))
                }),
            };
        }
    }

    /// Walks, for longer each round, until a round meets no new table entry.
    fn discover(&mut self) -> Result<(), Stop> {
        self.budget.enter(Phase::Sampling);
        let mut steps = FIRST_ROUND;
        loop {
            let growth = self.sampler.world.growth;
            self.sampler.reach = steps;
            self.sampler.roam(steps, None)?;
            if let Some(counter) = self.sampler.world.full {
                return Err(Stop::Unknown(Unknown::Growth(counter)));
            }
            if self.sampler.world.growth == growth {
                break;
            }
            steps *= 2;
        }
        // Fewer escapes leave less to prove.
        if tune("CLOSESTATES", 1) == 1 {
            closure::close(&mut self.sampler.world, false, self.budget)?;
        }
        Ok(())
    }

    fn attempt(&mut self) -> Result<Answer, Stop> {
        if !self.closed {
            self.discover()?;
        }
        let (budget, options, world) = (self.budget, self.options, &self.sampler.world);
        budget.enter(Phase::Tables);
        let strides = world.strides;
        let tables = &Tables::new(strides, world.entries.clone(), self.origins.clone(), budget)?;
        let space = &Space::new(&tables.entries);
        let formulas = Formulas::new(strides, &tables.entries, budget)?;
        let mut boxes = Vec::new();
        let constraint = match tables.sequential {
            true => cut_constraint(&formulas, space, space.whole().clone(), &mut boxes, budget)?,
            false => {
                boxes.push(space.whole().clone());
                Branch::Clear
            }
        };
        let symmetric = options.symmetry && boxes == [space.whole().clone()];
        let group = if symmetric { Group::find(tables, space, budget)? } else { Group::trivial(space) };
        let spins = Spins::new(strides, tables, space);
        let growth = world.growth;
        let problem =
            Problem { strides, tables, space, formulas, spins, constraint, boxes, group, growth, options, budget };
        let t0 = budget.elapsed();

        self.sampler.regroup();
        if options.widen {
            budget.enter(Phase::Sampling);
            self.sampler.drain(tune("FIRST", 1_000_000), Some(&problem.group))?;
            self.sampler.roam(self.sampler.steps * tune("ROAM", 0) / 100, Some(&problem.group))?;
        }
        let (t1, s1) = (budget.elapsed(), self.sampler.samples.len());
        if tune("LOG", 0) == 1 {
            eprintln!(
                "closed {} sizes {:?} labels {:?} group {} tables {t0:.2?} sampled {t1:.2?} samples {s1} steps {}",
                self.closed,
                space.components().map(|c| space.size(c)).collect::<Vec<_>>(),
                tables.automata.iter().map(|a| a.labels.len()).collect::<Vec<_>>(),
                problem.group.order(),
                self.sampler.steps
            );
        }
        budget.enter(Phase::Searching);
        let mut prover = Prover::new(&problem, &mut self.sampler);
        let result = prover.prove();
        if tune("LOG", 0) == 1 {
            let needed = prover.needed();
            eprintln!(
                "  proved {:.2?} samples {} steps {} guesses {} alive {} needed {} needs {} expansions {} refutations {} vetoes {}",
                budget.elapsed(),
                prover.sampler.samples.len(),
                prover.sampler.steps,
                prover.pool.members.len(),
                prover.pool.alive,
                needed.len(),
                needed.iter().map(|&c| prover.pool.members[c as usize].needs.len()).sum::<usize>(),
                prover.expansions,
                prover.refutations,
                prover.vetoes
            );
        }
        result?;
        Ok(Answer::Unreachable { basis: Box::new(emit::basis(&prover)), symmetry: problem.group.order() })
    }
}

/// Splits `piece` until the constraint is known on each part, and collects the parts where it may hold.
fn cut_constraint(
    formulas: &Formulas,
    space: &Space,
    piece: Cube,
    boxes: &mut Vec<Cube>,
    budget: &Budget,
) -> Result<Branch, Limit> {
    budget.check()?;
    match formulas.constraint(space, &piece) {
        Verdict::Nowhere => {}
        Verdict::Everywhere | Verdict::Faults => boxes.push(piece),
        Verdict::Depends(split) => {
            let (inside, outside) = piece.split(space, split.component, &split.set);
            let inside = cut_constraint(formulas, space, inside, boxes, budget)?;
            let outside = cut_constraint(formulas, space, outside, boxes, budget)?;
            return Ok(Branch::Split(split, Box::new([inside, outside])));
        }
    }
    Ok(Branch::Clear)
}
