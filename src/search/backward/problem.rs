//! What one attempt at a proof is about.

use std::collections::BTreeSet;

use super::places::Places;
use super::roots::Branch;
use crate::certificate::{Holder, Views};
use crate::cube::{Cube, Formulas, Memory, Merger, Space, Spins, Verdict, each_range, some_predecessors};
use crate::limits::{Budget, Limit};
use crate::program::{Loc, Order, Tid};
use crate::search::Options;
use crate::search::facets::Facets;
use crate::search::sampling::{Rules, SeqCst};
use crate::search::symmetry::Group;
use crate::search::symmetry::points::Points;
use crate::search::tuning::WIDE;
use crate::tables::{Label, Strides, Tables};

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
    /// The identity alone, for cubes that no renaming may stand for.
    pub alone: Group,
    /// How far the tables had grown when these were taken.
    pub growth: usize,
    /// Some location has so many values that predecessors are merged.
    pub wide: bool,
    /// By thread, over its states, as far as there are any.
    pub facets: Vec<Facets>,
    pub places: Places,
    pub options: &'p Options,
    pub budget: &'p Budget,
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

impl<'p> Problem<'p> {
    pub fn new(
        strides: &'p Strides<'p>,
        tables: &'p Tables,
        space: &'p Space,
        growth: usize,
        options: &'p Options,
        budget: &'p Budget,
    ) -> Result<Problem<'p>, Limit> {
        let formulas = Formulas::new(strides, &tables.entries, budget)?;
        let mut boxes = Vec::new();
        let constraint = match space.memory == Memory::Sequential {
            true => cut_constraint(&formulas, space, space.whole().clone(), &mut boxes, budget)?,
            false => {
                boxes.push(space.whole().clone());
                Branch::Clear
            }
        };
        let symmetric = options.symmetry && boxes == [space.whole().clone()];
        let group = if symmetric { Group::find(tables, space, budget)? } else { Group::trivial(space) };
        let spins = Spins::new(strides, tables, space);
        let alone = Group::trivial(space);
        Ok(Problem {
            strides,
            tables,
            space,
            formulas,
            spins,
            constraint,
            boxes,
            group,
            alone,
            growth,
            wide: tables.locs().any(|loc| space.size(loc) >= WIDE),
            facets: Vec::new(),
            places: Places::new(strides, tables),
            options,
            budget,
        })
    }

    /// Takes in the facets that the threads' places have.
    pub fn with_facets(self, by_place: &[Facets]) -> Problem<'p> {
        let facets = by_place.iter().zip(&self.tables.entries.states);
        let facets = facets.map(|(facets, states)| facets.of(states.iter().map(|state| state.place.index())));
        Problem { facets: facets.collect(), ..self }
    }

    /// Visits the predecessors of `cube` for as long as `visit` returns true, and says whether that was all.
    /// Of those that the `classes` of the cube take to each other, it may visit only one.
    /// Where tables are wide, those that differ in one set come as one, so that a guess is made for a range of values.
    pub fn all_predecessors(
        &self,
        cube: &Cube,
        classes: &[Points],
        mut visit: impl FnMut(Tid, &mut Cube) -> bool,
    ) -> Result<bool, Limit> {
        if !self.wide {
            return self.by_label(cube, classes, visit);
        }
        let (mut merger, mut last) = (Merger::default(), Tid(0));
        let mut flush = |merger: &mut Merger, thread| merger.drain().all(|mut merged| visit(thread, &mut merged));
        let all = self.by_label(cube, classes, |thread, before| {
            let go_on = thread == last || flush(&mut merger, std::mem::replace(&mut last, thread));
            if !before.is_empty(self.space) && !cube.contains(self.space, before) {
                merger.add(self.space, before);
            }
            go_on
        })?;
        Ok(all && flush(&mut merger, last))
    }

    fn by_label(
        &self,
        cube: &Cube,
        classes: &[Points],
        mut visit: impl FnMut(Tid, &mut Cube) -> bool,
    ) -> Result<bool, Limit> {
        let leads = |thread, label: &Label| self.group.leads(classes, thread, label);
        let visit = |thread, before: &mut Cube| {
            self.budget.check()?;
            if visit(thread, before) { Ok(()) } else { Err(Halt::Enough) }
        };
        let visited = match self.wide {
            true => each_range(self.tables, self.space, &self.boxes, cube, leads, visit),
            false => some_predecessors(self.tables, self.space, &self.boxes, cube, leads, visit),
        };
        match visited {
            Err(Halt::Limit(limit)) => Err(limit),
            all => Ok(all.is_ok()),
        }
    }
}

/// The memory that cubes speak of, if samples follow `rules`.
pub fn memory(rules: Rules, tables: &Tables) -> Memory {
    match rules {
        Rules::Sequential => Memory::Sequential,
        Rules::Appending => Memory::Appending,
        Rules::Views(seq_cst) => {
            Memory::Views(Views { holders: holders(tables, seq_cst), interleaved: seq_cst == SeqCst::Interleaved })
        }
    }
}

/// The holders whose views can make a difference to a step.
fn holders(tables: &Tables, seq_cst: SeqCst) -> Vec<Holder> {
    let mut holders = BTreeSet::new();
    let mut fencing = Vec::new();
    for (thread, automaton) in tables.tids().zip(&tables.automata) {
        let labels = || automaton.labels.keys();
        let fences = || labels().filter(|label| label.touches.is_empty()).filter_map(|label| label.order);
        let mut writes = labels().filter_map(Label::access).filter(|(touch, _)| touch.written.is_some());
        holders.extend(fences().any(Order::acquires).then_some(Holder::Acq(thread)));
        if fences().any(Order::releases) && writes.any(|(_, order)| order.is_atomic() && !order.releases()) {
            holders.insert(Holder::Rel(thread));
        }
        fencing.extend(fences().any(|order| order == Order::SeqCst).then_some(thread));
    }
    holders.extend((fencing.len() > 1 && seq_cst != SeqCst::Interleaved).then_some(Holder::Global));
    if seq_cst == SeqCst::Tracked {
        let (mut loaded, mut written): (BTreeSet<Loc>, BTreeSet<Loc>) = Default::default();
        for (thread, label) in tables.labels() {
            let Some((touch, Order::SeqCst)) = label.access() else { continue };
            holders.extend([Holder::Seq(thread), Holder::Later(touch.loc)]);
            if touch.written.is_some() { &mut written } else { &mut loaded }.insert(touch.loc);
        }
        holders.extend(loaded.intersection(&written).map(|&loc| Holder::Newest(loc)));
        holders.extend(fencing.iter().flat_map(|&thread| [Holder::Pending(thread), Holder::Passed(thread)]));
    }
    holders.into_iter().collect()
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
