//! Renumbers the entries of a basis's tables, so that its sets are small in Coq.
//!
//! The tries of `coq/Check/Data/Sets.v` branch on the lowest bit of an index first, so a range of n indices takes n
//! nodes. With each table sorted along the leaves of its trie, a range of values or states takes about log n.
//! A table that the search has already laid out better than that stays as it is.
//!
//! Invariant: only entries within a table move, and they move wherever they are named. So the result is valid exactly if
//! the basis is. No theorem rests on that, as Coq checks whatever it is given.

use std::collections::BTreeMap;

use crate::certificate::{Basis, Cube, Evidence, Exit, Opt, Rank, Set, Tree};
use crate::program::Component;

/// Renumbering can make a short mask as long as its table. It may make all masks together this many times as long...
const MOST_GROWTH: usize = 4;
/// ...and this many words longer.
const SPARE_WORDS: usize = 1 << 16;

/// The same evidence, with its tables in the order that suits Coq, or `None` if it is best left as it is.
pub fn arranged(evidence: &Evidence) -> Option<Evidence> {
    let mut order = match evidence {
        Evidence::Basis(basis) => Order::of(basis),
        Evidence::Ranked(ranked) => Order::of(&ranked.basis),
        Evidence::Witness(_) | Evidence::Lasso(_) => return None,
    };
    let mut evidence = evidence.clone();
    let (mut words, mut most_words) = (0, 0);
    each_set(&mut evidence, &mut |owner, set| {
        words += set.words().len();
        most_words += set.words().len().max(order.of_table(owner).len().div_ceil(64));
    });
    if most_words > MOST_GROWTH * words + SPARE_WORDS {
        return None;
    }
    order.keep_better(&mut evidence);
    each_set(&mut evidence, &mut |owner, set| *set = moved_set(order.of_table(owner), set));
    match &mut evidence {
        Evidence::Basis(basis) => order.move_entries(basis),
        Evidence::Ranked(ranked) => order.move_entries(&mut ranked.basis),
        Evidence::Witness(_) | Evidence::Lasso(_) => {}
    }
    Some(evidence)
}

/// For each table, the new index of each entry.
struct Order {
    states: Vec<Vec<u32>>,
    values: Vec<Vec<u32>>,
}

impl Order {
    fn of(basis: &Basis) -> Order {
        Order {
            states: basis.states.iter().map(|table| along_leaves(table)).collect(),
            values: basis.values.iter().map(|table| along_leaves(table)).collect(),
        }
    }

    fn of_table(&self, owner: Component) -> &[u32] {
        match owner {
            Component::Thread(thread) => row(&self.states, thread.index()),
            Component::Location(loc) => row(&self.values, loc.index()),
        }
    }

    /// Leaves each table as it is whose sets would be broken into more runs of leaves.
    fn keep_better(&mut self, evidence: &mut Evidence) {
        let mut tables = BTreeMap::new();
        each_set(evidence, &mut |owner, set| {
            let (sequences, runs) = tables.entry(owner).or_insert_with(|| {
                let to = self.of_table(owner);
                let mut sorted = Vec::from_iter(0..to.len() as u32);
                permute(to, &mut sorted);
                let given = Set::leaves(to.len());
                ([Vec::from_iter(given.iter().map(|&leaf| sorted[leaf as usize])), given], [0, 0])
            });
            for (entries, runs) in sequences.iter().zip(runs) {
                *runs += entries.chunk_by(|&a, &b| set.contains(a as usize) == set.contains(b as usize)).count();
            }
        });
        for (owner, _) in tables.into_iter().filter(|(_, (_, [sorted, given]))| given < sorted) {
            match owner {
                Component::Thread(thread) => self.states[thread.index()].sort_unstable(),
                Component::Location(loc) => self.values[loc.index()].sort_unstable(),
            }
        }
    }

    /// Everything but the sets.
    fn move_entries(&self, basis: &mut Basis) {
        basis.states.iter_mut().zip(&self.states).for_each(|(table, to)| permute(to, table));
        basis.values.iter_mut().zip(&self.values).for_each(|(table, to)| permute(to, table));
        for (loc, read, written) in &mut basis.barred {
            let to = row(&self.values, loc.index());
            (*read, *written) = (moved(to, *read), moved(to, *written));
        }
        let rename = |tables: &[Vec<u32>], owner: usize, image: usize, entries: &mut Vec<u32>| {
            entries.iter_mut().for_each(|entry| *entry = moved(row(tables, image), *entry));
            permute(row(tables, owner), entries);
        };
        for renaming in &mut basis.renamings {
            for (owner, (image, entries)) in renaming.threads.iter_mut().enumerate() {
                rename(&self.states, owner, image.index(), entries);
            }
            for (owner, (image, entries)) in renaming.locations.iter_mut().enumerate() {
                rename(&self.values, owner, image.index(), entries);
            }
        }
        for origin in &mut basis.origins {
            for (entries, tables) in [(&mut origin.states, &self.states), (&mut origin.values, &self.values)] {
                entries.iter_mut().zip(tables).for_each(|(entry, to)| *entry = moved(to, *entry));
            }
        }
    }
}

/// The indices that put the least entry of `table` in the first leaf, the next in the second, and so on.
fn along_leaves<T: Ord>(table: &[T]) -> Vec<u32> {
    let (mut sorted, mut to) = (Vec::from_iter(0..table.len() as u32), vec![0; table.len()]);
    sorted.sort_by_key(|&entry| &table[entry as usize]);
    sorted.into_iter().zip(Set::leaves(table.len())).for_each(|(entry, leaf)| to[entry as usize] = leaf);
    to
}

fn row(tables: &[Vec<u32>], owner: usize) -> &[u32] {
    tables.get(owner).map_or(&[], Vec::as_slice)
}

fn moved(to: &[u32], entry: u32) -> u32 {
    to.get(entry as usize).copied().unwrap_or(entry)
}

fn moved_set(to: &[u32], set: &Set) -> Set {
    let mut words = vec![0; set.words().len().max(to.len().div_ceil(64))];
    for entry in (0..64 * set.words().len()).filter(|&entry| set.contains(entry)) {
        let entry = moved(to, entry as u32);
        words[entry as usize / 64] |= 1 << (entry % 64);
    }
    Set::from_words(words)
}

/// Items that are not one for each entry are wrong in any order.
fn permute<T>(to: &[u32], items: &mut Vec<T>) {
    if to.len() == items.len() {
        let mut placed = Vec::from_iter(to.iter().zip(items.drain(..)));
        placed.sort_unstable_by_key(|&(index, _)| index);
        items.extend(placed.into_iter().map(|(_, item)| item));
    }
}

/// Is given a set, and whose table it is of.
type Visit<'a> = &'a mut dyn FnMut(Component, &mut Set);

fn each_set(evidence: &mut Evidence, visit: Visit) {
    let basis = match evidence {
        Evidence::Basis(basis) => &mut **basis,
        Evidence::Ranked(ranked) => {
            ranked.cubes.iter_mut().for_each(|entry| in_cube(&mut entry.cube, visit));
            ranked.blocked.iter_mut().chain([&mut ranked.whole]).for_each(|tree| in_tree(tree, visit));
            in_ranks(&mut ranked.ranks, visit);
            &mut ranked.basis
        }
        Evidence::Witness(_) | Evidence::Lasso(_) => return,
    };
    basis.cubes.iter_mut().for_each(|entry| in_cube(&mut entry.cube, visit));
    basis.clauses.iter_mut().chain([&mut basis.constraint, &mut basis.hangs]).for_each(|tree| in_tree(tree, visit));
}

fn in_cube(cube: &mut Cube, visit: Visit) {
    cube.at.iter_mut().for_each(|(thread, set)| visit(Component::Thread(*thread), set));
    cube.latest.iter_mut().for_each(|(loc, set)| visit(Component::Location(*loc), set));
    for option in cube.lists.iter_mut().flat_map(|list| &mut list.options) {
        match option {
            Opt::Read { loc, values, .. } => visit(Component::Location(*loc), values),
            Opt::Last(_) => {}
        }
    }
    for option in cube.view_lists.iter_mut().flat_map(|list| &mut list.options) {
        option.values.iter_mut().for_each(|values| visit(Component::Location(option.loc), values));
    }
}

fn in_tree(tree: &mut Tree, visit: Visit) {
    if let Tree::Split { component, set, inside, outside } = tree {
        visit(*component, set);
        in_tree(inside, visit);
        in_tree(outside, visit);
    }
}

fn in_ranks(ranks: &mut [Rank], visit: Visit) {
    for rank in ranks {
        match &mut rank.exit {
            Exit::Bracket { loc, values } => visit(Component::Location(*loc), values),
            Exit::Level { .. } => {}
        }
        in_ranks(&mut rank.inner, visit);
    }
}
