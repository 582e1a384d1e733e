//! Finds the group: first the blocks of threads that can be permuted in every way, then what fixes all of those.

use rustc_hash::FxHashSet;

use super::colours::{Colours, Graph};
use super::{Group, Orbits};
use crate::cube::{Renaming, Space};
use crate::limits::{Budget, Limit};
use crate::search::tuning::{FEWEST_POINTS, MOST_POINTS, MOST_RENAMINGS, MOST_SWAP_WORDS};
use crate::tables::Tables;

impl Group {
    pub fn find(tables: &Tables, space: &Space, budget: &Budget) -> Result<Group, Limit> {
        Group::find_within(MOST_SWAP_WORDS, tables, space, budget)
    }

    /// The same, with so many words for the transpositions.
    pub(super) fn find_within(most: usize, tables: &Tables, space: &Space, budget: &Budget) -> Result<Group, Limit> {
        let mut group = Group::trivial(space);
        let shapes: FxHashSet<_> = tables.automata.iter().map(|a| (a.edges.len(), a.labels.len())).collect();
        if shapes.len() == tables.automata.len() {
            return Ok(group);
        }
        let graph = Graph::new(tables, space, budget);
        let mut colours = graph.colours()?;
        let words: usize = space.components().map(|component| 12 + space.size(component)).sum();
        let room = MOST_POINTS.min((2 * most / words).isqrt());
        // A transposition and a cycle of each block.
        let mut generators: Vec<Renaming> = Vec::new();
        for thread in 0..space.threads() {
            let mut equal: Vec<usize> = (0..space.threads()).filter(|&t| colours[t] == colours[thread]).collect();
            let size = equal.len().min(room - group.points());
            if equal[0] != thread || size < FEWEST_POINTS {
                continue;
            }
            let Some(neighbours) = swaps_of_neighbours(&graph, &colours, &equal, size)? else { continue };
            let cycle = neighbours.iter().rev().fold(Renaming::identity(space), |cycle, swap| cycle.then(swap));
            let own = [neighbours[0].clone(), cycle];
            if is_symmetric_group(&neighbours, &group.forward[0]) && own.iter().all(|r| commutes(r, &generators)) {
                generators.extend(own);
                group.add_block(neighbours, budget)?;
                equal.truncate(size);
                colours = graph.single_out(&colours, &equal)?;
            }
        }
        let listed = list(&graph, space, colours)?;
        if listed.iter().all(|renaming| commutes(renaming, &generators)) {
            (group.backward, group.forward) = (listed.iter().map(Renaming::inverse).collect(), listed);
        }
        group.orbits = Orbits::new(tables, space, &group);
        Ok(group)
    }

    /// `neighbours` swap each point of the new block with the next.
    fn add_block(&mut self, neighbours: Vec<Renaming>, budget: &Budget) -> Result<(), Limit> {
        self.blocks.push(((2 << neighbours.len()) - 1) << self.points());
        self.swaps.push(Vec::new());
        for swap in neighbours {
            budget.check()?;
            let further = self.swaps[self.points() - 1].iter().map(|other| swap.then(other).then(&swap));
            self.swaps.push([swap.clone()].into_iter().chain(further).collect());
        }
        Ok(())
    }
}

/// For each of the first `size` of `threads` but the last, a symmetry that swaps it with the next and fixes the others.
/// Two are searched for, and the rest are their conjugates.
fn swaps_of_neighbours(
    graph: &Graph,
    colours: &Colours,
    threads: &[usize],
    size: usize,
) -> Result<Option<Vec<Renaming>>, Limit> {
    let from = graph.single_out(colours, threads)?;
    let turn = |length: usize| {
        let mut turned = threads.to_vec();
        turned[..length].rotate_left(1);
        graph.align(from.clone(), graph.single_out(colours, &turned)?)
    };
    let Some(swap) = turn(2)? else { return Ok(None) };
    Ok(turn(size)?.map(|cycle| {
        let back = cycle.inverse();
        std::iter::successors(Some(swap), |swap| Some(back.then(swap).then(&cycle))).take(size - 1).collect()
    }))
}

/// Whether they obey the laws of transpositions, so that a permutation is one renaming however it is spelt.
/// They need not, where the tables have symmetries that move no thread. Being conjugates, the first speaks for all.
pub(super) fn is_symmetric_group(neighbours: &[Renaming], identity: &Renaming) -> bool {
    let [first, second, rest @ ..] = neighbours else { return false };
    first.then(first) == *identity
        && first.then(second).then(first) == second.then(first).then(second)
        && commutes(first, rest)
}

fn commutes(renaming: &Renaming, others: &[Renaming]) -> bool {
    others.iter().all(|other| renaming.then(other) == other.then(renaming))
}

/// The symmetries that keep `colours`, the identity first, or a subgroup if they are too many.
fn list(graph: &Graph, space: &Space, colours: Colours) -> Result<Vec<Renaming>, Limit> {
    let peers = |colours: &Colours, thread: usize| -> Vec<usize> {
        (thread + 1..space.threads()).filter(|&peer| colours[peer] == colours[thread]).collect()
    };
    // Each stage singles out one more thread. Later stages give the smaller subgroups.
    let (mut stages, mut threads) = (vec![colours], Vec::new());
    for thread in 0..space.threads() {
        if !peers(&stages[threads.len()], thread).is_empty() {
            stages.push(graph.single_out(&stages[threads.len()], &[thread])?);
            threads.push(thread);
        }
    }
    let mut listed = vec![Renaming::identity(space)];
    for (&thread, stages) in threads.iter().zip(stages.windows(2)).rev() {
        let (peers, fixing) = (peers(&stages[0], thread), listed.len());
        if fixing * (peers.len() + 1) > MOST_RENAMINGS {
            break;
        }
        for peer in peers {
            if let Some(moving) = graph.align(stages[1].clone(), graph.single_out(&stages[0], &[peer])?)? {
                listed.extend((0..fixing).map(|index| listed[index].then(&moving)).collect::<Vec<_>>());
            }
        }
    }
    Ok(listed)
}
