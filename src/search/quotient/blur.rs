//! A program with some locations *blurred*: a load there gives any value, and a store does nothing.
//!
//! It has more runs than the given one, so what it can't reach is out of reach. States that differ only in what such a
//! load gave are merged for as long as they take the same steps. The choice is then made where it first matters.

use rustc_hash::FxHashSet;

use super::classes::{Classes, Shape, shape};
use super::program::Reduced;
use super::sight::Sight;
use crate::limits::{Budget, Limit};
use crate::program::{Loc, Snapshot, Tid};
use crate::search::digraph::Groups;
use crate::tables::{StateId, Strides, Tables};

/// Closed tables, from which blurred programs are made.
pub struct Blurrer<'b> {
    strides: &'b Strides<'b>,
    tables: &'b Tables,
    sight: Sight,
    /// By thread and state.
    shapes: Vec<Vec<Shape>>,
    budget: &'b Budget,
}

pub struct Blurred {
    pub reduced: Reduced,
    /// By thread.
    classes: Vec<Classes>,
}

/// The steps of a state, each as a label and a target, in rising order. Those of a silent state have the label 0.
type Steps = Vec<(u32, u32)>;

impl<'b> Blurrer<'b> {
    /// There is none if the tables have an escape, or an atom of a thread faults. A stride must be one instruction.
    pub fn new(strides: &'b Strides<'b>, tables: &'b Tables, budget: &'b Budget) -> Result<Option<Self>, Limit> {
        if tables.automata.iter().any(|automaton| !automaton.escapes.is_empty()) {
            return Ok(None);
        }
        let shapes = |thread: Tid| {
            StateId::range(tables.entries.len(thread.into()))
                .map(|state| shape(strides, tables, thread, state))
                .collect()
        };
        let shapes = tables.tids().map(shapes).collect();
        Ok(Sight::new(strides, tables, budget)?.map(|sight| Blurrer { strides, tables, sight, shapes, budget }))
    }

    /// There is none if it is too much work, or if the property sees at once what a read has taken.
    pub fn blur(&self, locs: &[Loc]) -> Result<Option<Blurred>, Limit> {
        let classes = self.tables.tids().map(|thread| self.classes(thread, locs));
        let Some(classes) = classes.collect::<Result<Option<Vec<_>>, _>>()? else { return Ok(None) };
        let reduced = Reduced::new(self.strides, self.tables, &self.sight, &classes);
        Ok(reduced.map(|reduced| Blurred { reduced, classes }))
    }

    fn classes(&self, thread: Tid, locs: &[Loc]) -> Result<Option<Classes>, Limit> {
        let is_blurred = |shape: &Shape| shape.loc().is_some_and(|loc| locs.contains(&loc));
        let (given, states) = (&self.shapes[thread.index()], &self.tables.entries.states[thread.index()]);
        let mut shapes = Vec::from_iter(given.iter().map(|&own| if is_blurred(&own) { Shape::Silent } else { own }));
        let mut looks = self.sight.looks(thread).to_vec();
        let steps = self.tables.automata[thread.index()].edges.iter().zip(&shapes).map(|(edges, &shape)| {
            let label = |label| if shape == Shape::Silent { 0 } else { label };
            let mut steps = Steps::from_iter(edges.iter().map(|edge| (label(edge.label), edge.target.0)));
            steps.sort_unstable();
            steps
        });
        let steps = Vec::from_iter(steps);
        let guessing = (0..steps.len()).filter(|&state| is_blurred(&given[state]));
        let leaders = merge(&steps, guessing, |a, b| {
            let labels = |state: usize| steps[state].chunk_by(|a, b| a.0 == b.0).map(|alike| alike[0].0);
            (states[a].place, shapes[a], looks[a]) == (states[b].place, shapes[b], looks[b]) && labels(a).eq(labels(b))
        });
        let lead = |state: u32| leaders[state as usize];
        let merged = (0..).zip(&steps).flat_map(|(state, own)| own.iter().map(move |&step| (state, step)));
        let mut merged = Vec::from_iter(merged.map(|(state, (label, target))| (lead(state), label, lead(target))));
        merged.sort_unstable();
        merged.dedup();
        // An access leads to one state, so where it now has several a new state chooses among them.
        let mut edges = Vec::new();
        for alike in merged.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (mut source, label, first) = alike[0];
            if alike.len() > 1 && shapes[source as usize] != Shape::Silent {
                edges.push((std::mem::replace(&mut source, shapes.len() as u32), (label, shapes.len() as u32)));
                shapes.push(Shape::Silent);
                looks.push(looks[first as usize]);
            }
            edges.extend(alike.iter().map(|&(_, _, target)| (source, (label, target))));
        }
        // A state that another leads has no edges and nothing leads to it, so its own class is never met.
        let classes = Classes::new(&shapes, &looks, &Groups::new(shapes.len(), edges.into_iter()), self.budget)?;
        Ok(classes.map(|Classes { of, all }| Classes { of: leaders.iter().map(|&s| of[s as usize]).collect(), all }))
    }
}

/// For each state, the one that leads those it is merged with. Two that `may_merge` are merged if one of the `guessing`
/// states leads to both, or if two that are merged lead to them by one label.
fn merge(steps: &[Steps], guessing: impl Iterator<Item = usize>, may_merge: impl Fn(usize, usize) -> bool) -> Vec<u32> {
    let mut leaders = Vec::from_iter(0..steps.len() as u32);
    let (mut open, mut met) = (Vec::from_iter(guessing.map(|state| (state, state))), FxHashSet::default());
    while let Some((a, b)) = open.pop() {
        for &(label, first) in &steps[a] {
            let later = &steps[b][steps[b].partition_point(|step| step.0 < label)..];
            for &(_, second) in later.iter().take_while(|step| step.0 == label) {
                let (kept, gone) = (leader(&mut leaders, first), leader(&mut leaders, second));
                if kept != gone && met.insert((first, second)) && may_merge(first as usize, second as usize) {
                    leaders[gone as usize] = kept;
                    open.push((first as usize, second as usize));
                }
            }
        }
    }
    (0..steps.len() as u32).map(|state| leader(&mut leaders, state)).collect()
}

/// Follows `leaders` from `state` to one that leads itself, and halves the way for next time.
fn leader(leaders: &mut [u32], mut state: u32) -> u32 {
    while leaders[state as usize] != state {
        leaders[state as usize] = leaders[leaders[state as usize] as usize];
        state = leaders[state as usize];
    }
    state
}

impl Blurred {
    /// What stands for a state of the given tables, in those of the blurred program.
    pub fn entry(&self, tables: &Tables, thread: Tid, state: usize) -> Option<StateId> {
        let place = self.reduced.place(thread, self.classes[thread.index()].of[state]);
        tables.entries.find_state(thread, &Snapshot { place, registers: Default::default() })
    }
}
