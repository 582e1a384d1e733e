//! The execution graph of a run, and whether SC allows it.
//!
//! Invariant: nodes come in the order of the run, initial writes first. Only immediate edges are listed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;
use std::ops::Bound::{Excluded, Unbounded};

use super::Naming;
use super::fault::Account;
use super::trace::{Action, Trace};
use crate::front::Format;
use crate::machine::Stamp;
use crate::program::{Expr, Loc, Mark, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Po,
    Rf,
    Mo,
    /// From a read to the write that overwrites what it read.
    Fr,
    /// From a write to an access that is about to race with it.
    Race,
}

impl Relation {
    pub const ALL: [Relation; 5] = [Relation::Po, Relation::Rf, Relation::Mo, Relation::Fr, Relation::Race];

    pub fn name(self) -> &'static str {
        ["po", "rf", "mo", "fr", "race"][self as usize]
    }

    /// As papers on memory models have them.
    pub fn colour(self) -> &'static str {
        ["#222222", "#15803d", "#c2610a", "#8b2fc9", "#d11a2a"][self as usize]
    }
}

pub struct Node {
    /// An index into the graph's threads, or `None` for an initial write.
    pub column: Option<usize>,
    /// Its number in the trace. An initial write has none, nor has the access that is about to race.
    pub step: Option<usize>,
    /// Such as `R x = 1`.
    pub text: String,
    pub stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub relation: Relation,
}

pub struct Graph {
    /// The names of the threads that have a node.
    pub threads: Vec<String>,
    pub nodes: Vec<Node>,
    /// Sorted. Of `fr`, only the edges of stale reads and of the cycle.
    pub edges: Vec<Edge>,
    /// A cycle of `po`, `rf`, `mo` and `fr`. There is none exactly if SC allows the graph.
    pub cycle: Vec<Edge>,
}

impl Graph {
    pub fn new(trace: &Trace, account: &Account) -> Graph {
        let (naming, run) = (trace.naming, trace.run);
        let pending = account.race.as_ref().map(|(loc, [write, next])| (*loc, write, next));
        let threads: BTreeSet<_> = trace.events.iter().map(|e| e.thread).chain(pending.map(|p| p.2.thread)).collect();
        let threads = Vec::from_iter(threads);
        let column = |thread| threads.binary_search(&thread).ok();
        let accesses = || {
            let events = trace.events.iter().enumerate();
            events.filter_map(
                |(index, e)| if let Action::Access(access) = e.action { Some((index, access)) } else { None },
            )
        };

        let mut nodes = Vec::new();
        let mut initial = BTreeMap::new();
        // As is usual, an initial write is drawn only if it is read.
        let read_first = accesses().filter(|(_, access)| matches!(access.read, Some((0, _))));
        for loc in read_first.map(|(_, access)| access.loc).collect::<BTreeSet<_>>() {
            if let (Some(write), slot) = (run.writes[loc.index()].get(&0), naming.location(loc)) {
                initial.insert(loc, nodes.len());
                let text = format!("init {} = {}", slot.name, slot.show(write.value));
                nodes.push(Node { column: None, step: None, text, stale: false });
            }
        }
        let first = nodes.len();
        for (event, number) in trace.events.iter().zip(1..) {
            let text = trace.action(event, ["R", "W", "RMW"]);
            let stale = matches!(event.action, Action::Access(access) if trace.missed(&access).is_some());
            nodes.push(Node { column: column(event.thread), step: Some(number), text, stale });
        }

        let mut edges = Vec::new();
        let mut edge = |from, to, relation| edges.extend((from != to).then_some(Edge { from, to, relation }));
        if let Some((loc, write, next)) = pending {
            let letter = if next.kind == "rmw" { "RMW" } else { &next.kind[..1] }.to_uppercase();
            let text = format!("next: {letter} {}", naming.location(loc).name);
            write.step.into_iter().for_each(|step| edge(first + step - 1, nodes.len(), Relation::Race));
            nodes.push(Node { column: column(next.thread), step: None, text, stale: false });
        }
        let mut last = vec![None; threads.len()];
        for (index, column) in nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.column?))) {
            last[column].replace(index).into_iter().for_each(|before| edge(before, index, Relation::Po));
        }
        let writer = |loc: Loc, stamp: Stamp| trace.writer(loc, stamp).map_or_else(|| initial[&loc], |n| first + n - 1);
        for (index, access) in accesses() {
            let (node, loc, writes) = (first + index, access.loc, &run.writes[access.loc.index()]);
            if let Some((stamp, _)) = access.read {
                edge(writer(loc, stamp), node, Relation::Rf);
                let later = writes.range((Excluded(stamp), Unbounded)).next();
                later.into_iter().for_each(|(&later, _)| edge(node, writer(loc, later), Relation::Fr));
            }
            let earlier = access.written.and_then(|(stamp, _)| writes.range(..stamp).next_back());
            let earlier = earlier.filter(|&(&stamp, _)| stamp > 0 || initial.contains_key(&loc));
            earlier.into_iter().for_each(|(&earlier, _)| edge(writer(loc, earlier), node, Relation::Mo));
        }
        edges.sort_unstable();
        let cycle = cycle(nodes.len(), &edges);
        let shown: BTreeSet<&Edge> = cycle.iter().collect();
        edges.retain(|edge| edge.relation != Relation::Fr || nodes[edge.from].stale || shown.contains(edge));
        Graph { threads: threads.iter().map(|&thread| naming.thread(thread).to_owned()).collect(), nodes, edges, cycle }
    }

    /// Whether SC could have produced this run under `model`. The first sentence answers, and the rest qualify it.
    pub fn under_sc(&self, naming: &Naming, model: Model) -> Vec<String> {
        if model == Model::Sc {
            return vec!["SC produced this run: every read takes the latest write.".to_owned()];
        }
        if let Some(cycle) = self.cycle_text() {
            return vec![
            format!("SC could not have produced this run: no interleaving has the cycle {cycle}."),
            "Its edges are po (program order), rf (reads from), mo (modification order) and fr (read, then overwritten)."
                .to_owned(),
        ];
        }
        let program = &naming.compiled.program;
        let atomic = naming.compiled.source.format == Format::PlusCal
            || program.constraint != Expr::Const(1)
            || program.threads.iter().flat_map(|thread| &thread.code).any(|line| line.mark == Mark::Inner);
        let caveats = [
            (atomic, "That takes each access as a step of its own. `--model sc` runs a whole atomic step at once."),
            (
                self.edges.iter().any(|edge| edge.relation == Relation::Race),
                "`--model sc` does not look for races, though.",
            ),
        ];
        let backward = |edge: &Edge| edge.to < edge.from;
        let sentence = match self.edges.iter().any(backward) {
            true => "SC could have produced this run, with its steps in another order: it needs no weak memory.",
            false => "SC could have produced this run: it needs no weak memory.",
        };
        let caveats = caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat);
        [sentence].into_iter().chain(caveats).map(str::to_owned).collect()
    }

    /// Such as `1 -po-> 3 -fr-> 4 -po-> 6 -fr-> 1`, in the numbers of the steps.
    fn cycle_text(&self) -> Option<String> {
        let step = |node: usize| self.nodes[node].step.unwrap_or(0);
        let mut text = step(self.cycle.first()?.from).to_string();
        for edges in self.cycle.chunk_by(|a, b| a.relation == b.relation && a.relation != Relation::Rf) {
            _ = write!(text, " -{}-> {}", edges[0].relation.name(), step(edges[edges.len() - 1].to));
        }
        Some(text)
    }
}

/// A shortest cycle through some node that lies on one, from its earliest node. `edges` are sorted.
fn cycle(nodes: usize, edges: &[Edge]) -> Vec<Edge> {
    let from = |node: usize| {
        let edges = edges[edges.partition_point(|edge| edge.from < node)..].iter();
        edges.take_while(move |edge| edge.from == node).filter(|edge| edge.relation != Relation::Race)
    };
    let mut waits = vec![0usize; nodes];
    (0..nodes).flat_map(from).for_each(|edge| waits[edge.to] += 1);
    let mut free: Vec<usize> = (0..nodes).filter(|&node| waits[node] == 0).collect();
    while let Some(node) = free.pop() {
        for edge in from(node) {
            waits[edge.to] -= 1;
            free.extend((waits[edge.to] == 0).then_some(edge.to));
        }
    }
    // Each node that is left has another before it, so going back long enough ends on a cycle.
    let mut before = vec![0; nodes];
    (0..nodes).filter(|&node| waits[node] > 0).flat_map(from).for_each(|edge| before[edge.to] = edge.from);
    let Some(left) = waits.iter().position(|&waits| waits > 0) else { return Vec::new() };
    let start = (0..nodes).fold(left, |node, _| before[node]);

    let mut reached: Vec<Option<Edge>> = vec![None; nodes];
    let mut open = VecDeque::from([start]);
    while let Some(node) = open.pop_front() {
        for &edge in from(node) {
            if reached[edge.to].is_none() {
                reached[edge.to] = Some(edge);
                open.push_back(edge.to);
            }
        }
    }
    let back = |edge: &Edge| reached[edge.from].filter(|_| edge.from != start);
    let mut cycle: Vec<Edge> = std::iter::successors(reached[start], back).collect();
    cycle.reverse();
    let earliest = (0..cycle.len()).min_by_key(|&index| cycle[index].from);
    cycle.rotate_left(earliest.unwrap_or(0));
    cycle
}
