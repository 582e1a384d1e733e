//! The invariant of a basis, in words: one fact for each cube, which says that no state lies in it.
//!
//! Invariant: the basis has passed the built-in checker, so every index in it is in range.

use std::collections::BTreeSet;

use super::stands::{Stands, membership};
use crate::certificate::{Basis, Cube, List, Opt, Set, Writer};
use crate::limits::{Budget, Limit};
use crate::program::{Loc, Tid};
use crate::report::{Naming, list};

pub struct Invariant {
    /// Shortest first.
    pub facts: Vec<String>,
    /// What each renaming does to the threads, such as `P(0) <-> P(1)`.
    pub renamings: Vec<String>,
}

struct Wording<'a> {
    naming: &'a Naming<'a>,
    basis: &'a Basis,
    threads: Vec<Stands<'a>>,
}

impl Invariant {
    pub fn new(naming: &Naming, basis: &Basis, budget: &Budget) -> Result<Invariant, Limit> {
        let tids = || naming.compiled.program.tids();
        let threads = tids().zip(&basis.states).map(|(thread, states)| Stands::new(naming, thread, states)).collect();
        let wording = Wording { naming, basis, threads };
        let mut facts = BTreeSet::new();
        for entry in &basis.cubes {
            budget.check()?;
            facts.extend(wording.fact(&entry.cube).map(|fact| (fact.len(), fact)));
        }
        let renamings = basis.renamings.iter().map(|renaming| {
            let image = |thread: Tid| renaming.threads[thread.index()].0;
            let moves = tids().filter_map(|thread| {
                let (from, to) = (naming.thread(thread), naming.thread(image(thread)));
                match image(image(thread)) == thread {
                    true => (thread < image(thread)).then(|| format!("{from} <-> {to}")),
                    false => Some(format!("{from} -> {to}")),
                }
            });
            moves.collect::<Vec<_>>().join(", ")
        });
        let renamings: BTreeSet<_> =
            renamings.filter(|moves| !moves.is_empty()).map(|moves| (moves.len(), moves)).collect();
        let sorted = |texts: BTreeSet<(usize, String)>| texts.into_iter().map(|(_, text)| text).collect();
        Ok(Invariant { facts: sorted(facts), renamings: sorted(renamings) })
    }
}

/// How many of the first `size` entries are in `set`.
fn count(set: &Set, size: usize) -> usize {
    (0..size).filter(|&entry| set.contains(entry)).count()
}

impl Wording<'_> {
    /// `None` for an empty cube, which rules out nothing.
    fn fact(&self, cube: &Cube) -> Option<String> {
        // Each part of the cube, as it reads when it holds and when it is denied.
        let mut parts: Vec<[String; 2]> = Vec::new();
        for (thread, set) in &cube.at {
            let size = self.basis.states[thread.index()].len();
            if Some(count(set, size)).filter(|&inside| inside > 0)? < size {
                let (name, stands) = (self.naming.thread(*thread), &self.threads[thread.index()]);
                parts.push([true, false].map(|inside| format!("{name} {}", stands.phrase(set, inside))));
            }
        }
        for (loc, set) in &cube.latest {
            let (inside, outside) = self.values(*loc, set);
            inside.first()?;
            if !outside.is_empty() {
                let name = format!("the latest {}", self.naming.location(*loc).name);
                parts.push([membership(&name, inside.clone(), outside.clone()), membership(&name, outside, inside)]);
            }
        }
        for List { thread, options } in &cube.lists {
            let reads: Vec<String> = options.iter().map(|option| self.option(option)).collect::<Option<_>>()?;
            let (name, reads) = (self.naming.thread(*thread), reads.join(" and then "));
            parts.push(["can", "cannot"].map(|verb| format!("{name} {verb} read {reads}")));
        }
        let [_, denied] = parts.pop()?;
        let given: Vec<String> = parts.into_iter().map(|[holds, _]| holds).collect();
        Some(if given.is_empty() {
            format!("at all times, {denied}")
        } else {
            format!("while {}, {denied}", list(&given, "and"))
        })
    }

    /// The values of the table of `loc` that are in `set`, and the others.
    fn values(&self, loc: Loc, set: &Set) -> (Vec<String>, Vec<String>) {
        let mut values: Vec<_> = self.basis.values[loc.index()].iter().zip(0..).collect();
        values.sort_unstable();
        let side = |inside: bool| {
            let values = values.iter().filter(|&&(_, entry)| set.contains(entry) == inside);
            values
                .map(|(value, _)| value.map_or("unwritten".to_owned(), |v| self.naming.location(loc).show(v)))
                .collect()
        };
        (side(true), side(false))
    }

    /// `None` if no write fits the option.
    fn option(&self, option: &Opt) -> Option<String> {
        let (loc, values, stale, writer) = match option {
            Opt::Last(loc) => return Some(format!("the latest {}", self.naming.location(*loc).name)),
            Opt::Read { loc, values, stale, writer } => (*loc, values, *stale, *writer),
        };
        let name = &self.naming.location(loc).name;
        let (inside, outside) = self.values(loc, values);
        let read = match (inside.is_empty(), stale) {
            _ if outside.is_empty() => format!("any {name}"),
            (true, false) => return None,
            (true, true) => format!("a stale {name}"),
            (false, false) => membership(name, inside, outside),
            (false, true) => format!("(a stale {name}, or {})", membership(name, inside, outside)),
        };
        Some(match writer {
            Writer::Any => read,
            Writer::Initial => format!("{read} from the initial write"),
            Writer::Thread(thread) => format!("{read} from {}", self.naming.thread(thread)),
        })
    }
}
