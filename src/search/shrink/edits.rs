//! Ways to change a script. Each gives the indices of the turns to play, in order.
//!
//! Invariant: each thread's turns stay in their order. Whether the result reaches the violation is found by playing it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::script::{Key, Script, Turn};
use crate::machine::Stamp;
use crate::program::{Component, Loc, Tid};

pub type Order = Vec<usize>;

/// An edit at one turn, unless it does not apply there.
pub type Edit = fn(&Script, usize) -> Option<Order>;

/// Those that gain the most come first.
pub const EDITS: [Edit; 7] = [longest_loop, cycle, shortest_loop, rest_of_thread, hoist, sink, improvise];

impl Script {
    pub fn all(&self) -> Order {
        (0..self.turns.len()).collect()
    }

    fn without(&self, dropped: impl Fn(usize, &Turn) -> bool) -> Order {
        (0..self.turns.len()).filter(|&index| !dropped(index, &self.turns[index])).collect()
    }

    /// The turn that made each write.
    fn writers(&self) -> BTreeMap<(Loc, Stamp), usize> {
        let writes = self.turns.iter().enumerate().flat_map(|(index, turn)| {
            turn.accesses().filter_map(move |access| Some(((access.loc, access.written?.0), index)))
        });
        writes.collect()
    }

    /// The turns that happen before the last states of the `mentioned` threads, and the last writes of such locations.
    pub fn causal_past(&self, mentioned: &[Component]) -> Order {
        let writers = self.writers();
        let (mut threads, mut needed) = (vec![false; self.ends.len()], vec![false; self.turns.len()]);
        for &component in mentioned {
            match component {
                Component::Thread(thread) => threads[thread.index()] = true,
                Component::Location(loc) => {
                    let last = writers.range((loc, 0)..=(loc, Stamp::MAX)).next_back();
                    last.into_iter().for_each(|(_, &index)| needed[index] = true);
                }
            }
        }
        for (index, turn) in self.turns.iter().enumerate().rev() {
            threads[turn.thread.index()] |= needed[index];
            if threads[turn.thread.index()] {
                let sources = turn.accesses().filter_map(|access| writers.get(&(access.loc, access.read?.0)));
                sources.chain([&index]).for_each(|&source| needed[source] = true);
            }
        }
        self.without(|index, _| !needed[index])
    }

    /// Without the loops in which a thread changes no value.
    pub fn without_spins(&self) -> Order {
        let quiet = |turn: &Turn| {
            turn.accesses()
                .all(|access| access.written.is_none_or(|(_, new)| access.read.is_some_and(|(_, old)| old == new)))
        };
        let mut paths: Vec<Path> = self.ends.iter().map(|_| Path::default()).collect();
        for (index, turn) in self.turns.iter().enumerate() {
            let path = &mut paths[turn.thread.index()];
            path.extend(index, turn.before);
            if quiet(turn) { path.return_to(turn.after) } else { path.visits.clear() }
        }
        let mut order: Order = paths.into_iter().flat_map(|path| path.turns).map(|(index, _)| index).collect();
        order.sort_unstable();
        order
    }

    /// Without the stretches after which all threads and latest values are as they were.
    pub fn without_cycles(&self) -> Order {
        let mut path = Path::default();
        for (index, turn) in self.turns.iter().enumerate() {
            path.return_to(turn.world);
            path.extend(index, turn.world);
        }
        path.turns.into_iter().map(|(index, _)| index).collect()
    }

    /// The same execution graph, in an order with few stale reads and few switches of thread.
    /// If SC allows the graph, no read is stale.
    pub fn tidied(&self) -> Order {
        let writers = self.writers();
        // For each turn: those that it must precede, and those that it should, as it reads what they overwrite.
        let mut before = vec![[Vec::new(), Vec::new()]; self.turns.len()];
        let mut waits = vec![[0usize; 2]; self.turns.len()];
        let mut edge = |from: usize, to: usize, soft: bool| {
            if from != to {
                before[from][usize::from(soft)].push(to);
                waits[to][usize::from(soft)] += 1;
            }
        };
        let next = |loc, stamp: Stamp| writers.range((loc, stamp.saturating_add(1))..=(loc, Stamp::MAX)).next();
        let mut queues = vec![Vec::new(); self.ends.len()];
        for (index, turn) in self.turns.iter().enumerate().rev() {
            queues[turn.thread.index()].push(index);
            for access in turn.accesses() {
                if let Some((stamp, _)) = access.read {
                    writers.get(&(access.loc, stamp)).into_iter().for_each(|&source| edge(source, index, false));
                    next(access.loc, stamp).into_iter().for_each(|(_, &later)| edge(index, later, true));
                }
                let later = access.written.and_then(|(stamp, _)| next(access.loc, stamp));
                later.into_iter().for_each(|(_, &later)| edge(index, later, later < index));
            }
        }
        let mut order = Order::new();
        let mut running = Tid(0);
        loop {
            let ready = queues.iter().filter_map(|queue| queue.last().copied()).filter(|&index| waits[index][0] == 0);
            let best = ready.min_by_key(|&index| (waits[index][1] > 0, self.turns[index].thread != running, index));
            let Some(index) = best else { return order };
            running = self.turns[index].thread;
            queues[running.index()].pop();
            order.push(index);
            for (kind, later) in before[index].iter().enumerate() {
                later.iter().for_each(|&later| waits[later][kind] -= 1);
            }
        }
    }
}

/// Turns with the states that they start from, out of which loops can be erased.
#[derive(Default)]
struct Path {
    turns: Vec<(usize, Key)>,
    /// Where in `turns` each state is.
    visits: FxHashMap<Key, usize>,
}

impl Path {
    fn extend(&mut self, index: usize, from: Key) {
        self.visits.insert(from, self.turns.len());
        self.turns.push((index, from));
    }

    fn return_to(&mut self, state: Key) {
        if let Some(&length) = self.visits.get(&state) {
            self.turns.drain(length..).for_each(|(_, key)| _ = self.visits.remove(&key));
        }
    }
}

fn loop_until(script: &Script, first: usize, last: usize) -> Order {
    script.without(|index, turn| (first..=last).contains(&index) && turn.thread == script.turns[first].thread)
}

fn longest_loop(script: &Script, at: usize) -> Option<Order> {
    let last = script.turns[at..].iter().rposition(|turn| turn.after == script.turns[at].before)?;
    Some(loop_until(script, at, at + last))
}

fn shortest_loop(script: &Script, at: usize) -> Option<Order> {
    let mut returns = (at..script.turns.len()).filter(|&index| script.turns[index].after == script.turns[at].before);
    // With only one way back, this is the longest loop.
    returns.next().filter(|_| returns.next().is_some()).map(|last| loop_until(script, at, last))
}

fn cycle(script: &Script, at: usize) -> Option<Order> {
    let length = script.turns[at..].iter().rposition(|turn| turn.world == script.turns[at].world)?;
    (length > 0).then(|| script.without(|index, _| (at..at + length).contains(&index)))
}

fn rest_of_thread(script: &Script, at: usize) -> Option<Order> {
    Some(loop_until(script, at, usize::MAX))
}

/// The thread must find its own way on, later and on the latest values.
fn improvise(script: &Script, at: usize) -> Option<Order> {
    Some(loop_until(script, at, at))
}

/// If the thread takes over at `at`: the end of its previous block of turns, and the end of this one.
fn gap(script: &Script, at: usize) -> Option<(usize, usize)> {
    let own = |turn: &Turn| turn.thread == script.turns[at].thread;
    let left = script.turns[..at].iter().rposition(own).map_or(0, |index| index + 1);
    (left < at).then(|| (left, at + script.turns[at..].iter().take_while(|turn| own(turn)).count()))
}

/// Moves a block of one thread's turns up to its previous one.
fn hoist(script: &Script, at: usize) -> Option<Order> {
    let (left, end) = gap(script, at)?;
    let mut order = script.all();
    order[left..end].rotate_right(end - at);
    Some(order)
}

/// Moves the thread's previous block of turns down to this one.
fn sink(script: &Script, at: usize) -> Option<Order> {
    let (left, _) = gap(script, at)?;
    let length = script.turns[..left].iter().rev().take_while(|turn| turn.thread == script.turns[at].thread).count();
    let mut order = script.all();
    order[left - length..at].rotate_left(length);
    (length > 0).then_some(order)
}
