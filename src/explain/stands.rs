//! Sets of one thread's states, in words.
//!
//! Invariant: a phrase describes exactly its set. It names a line or a label only if every state there is in the set,
//! and otherwise adds the core place and the registers that tell the states apart.

use std::collections::{BTreeMap, BTreeSet};

use super::values::{Legend, membership};
use crate::certificate::Set;
use crate::front::Slot;
use crate::program::{Ending, Instr, Place, Reg, Snapshot, Tid};
use crate::report::Naming;

/// One thread's table, in the order of the source.
pub struct Stands<'a> {
    naming: &'a Naming<'a>,
    legend: &'a Legend,
    thread: Tid,
    states: &'a [Snapshot],
    lines: Vec<SourceLine>,
    /// How many places of the table have each label.
    labelled: BTreeMap<&'a str, usize>,
}

/// The places on one line, each with its entries of the table. A place where the thread stops counts as a line apart.
type SourceLine = Vec<(Place, Vec<usize>)>;

impl<'a> Stands<'a> {
    pub fn new(naming: &'a Naming, legend: &'a Legend, thread: Tid, states: &'a [Snapshot]) -> Self {
        let mut lines: BTreeMap<_, BTreeMap<Place, Vec<usize>>> = BTreeMap::new();
        for (entry, &Snapshot { place, .. }) in states.iter().enumerate() {
            let position = naming.place(thread, place).position;
            let stop = match naming.compiled.program.line(thread, place).instr {
                Instr::Stop(why) => Some(why as u8),
                _ => None,
            };
            lines.entry((stop, position.file, position.line)).or_default().entry(place).or_default().push(entry);
        }
        let mut labelled = BTreeMap::new();
        for label in lines.values().flat_map(BTreeMap::keys).flat_map(|&place| &naming.place(thread, place).labels) {
            *labelled.entry(&**label).or_default() += 1;
        }
        Stands { naming, legend, thread, states, lines: lines.into_values().map(Vec::from_iter).collect(), labelled }
    }

    /// Such as `is at cs`, for the set or, if that is shorter, `is not at line 7` for the rest.
    pub fn phrase(&self, set: &Set, inside: bool) -> String {
        let [own, rest] = [inside, !inside].map(|inside| self.spots(&|entry| set.contains(entry) == inside));
        if own.len() <= rest.len() || rest.is_empty() { format!("is at {own}") } else { format!("is not at {rest}") }
    }

    fn spots(&self, has: &dyn Fn(usize) -> bool) -> String {
        let whole = |line: &SourceLine| line.iter().flat_map(|(_, entries)| entries).all(|&entry| has(entry));
        let position = |line: &SourceLine| self.naming.place(self.thread, line[0].0).position;
        let joins = |line: &SourceLine| whole(line) && self.stop(line[0].0).is_none();
        let mut spots = Vec::new();
        for lines in self.lines.chunk_by(|a, b| joins(a) && joins(b) && position(a).file == position(b).file) {
            match lines {
                [first, _, .., last] => {
                    spots.push(format!("lines {}-{}", self.naming.line_number(position(first)), position(last).line));
                }
                [line] if !whole(line) => spots.extend(line.iter().filter_map(|(place, entries)| {
                    let (inside, outside): (Vec<usize>, _) = entries.iter().partition(|&&entry| has(entry));
                    let name = self.name(*place, line.len() == 1);
                    (!inside.is_empty()).then(|| name + &self.registers(&inside, &outside))
                })),
                _ => spots.extend(lines.iter().map(|line| match line[..] {
                    [(place, _)] => self.name(place, true),
                    _ => self.line_name(line[0].0),
                })),
            }
        }
        if spots.len() > 1 { format!("{{{}}}", spots.join(", ")) } else { spots.concat() }
    }

    fn stop(&self, place: Place) -> Option<Ending> {
        match self.naming.compiled.program.line(self.thread, place).instr {
            Instr::Stop(why) => Some(why),
            _ => None,
        }
    }

    fn line_name(&self, place: Place) -> String {
        let line = format!("line {}", self.naming.line_number(self.naming.place(self.thread, place).position));
        match self.stop(place) {
            None => line,
            Some(Ending::Ended) => "its end".to_owned(),
            Some(Ending::Assumed) => format!("the false assumption on {line}"),
            Some(Ending::Failed) => format!("the failure on {line}"),
        }
    }

    /// `alone` says that no other place of the table is on its line.
    fn name(&self, place: Place, alone: bool) -> String {
        match self.naming.place(self.thread, place).labels.first() {
            Some(label) if self.labelled[&**label] == 1 => label.to_string(),
            _ if alone => self.line_name(place),
            _ => format!("{} #{place}", self.line_name(place)),
        }
    }

    /// What tells the entries `inside` from those `outside`, all of one place.
    fn registers(&self, inside: &[usize], outside: &[usize]) -> String {
        if outside.is_empty() {
            return String::new();
        }
        let rows = |entries: &[usize], regs: &[Reg]| -> BTreeSet<Vec<i64>> {
            entries.iter().map(|&entry| regs.iter().map(|&reg| self.states[entry].register(reg)).collect()).collect()
        };
        let all = inside.iter().chain(outside).flat_map(|&entry| &self.states[entry].registers);
        let mut regs = Vec::from_iter(all.map(|&(reg, _)| reg).collect::<BTreeSet<_>>());
        for index in (0..regs.len()).rev() {
            let reg = regs.remove(index);
            if !rows(inside, &regs).is_disjoint(&rows(outside, &regs)) {
                regs.insert(index, reg);
            }
        }
        let slots: Vec<&Slot> = regs
            .iter()
            .map(|reg| &self.naming.compiled.names.threads[self.thread.index()].registers[reg.index()])
            .collect();
        let tuple =
            |parts: Vec<String>| if parts.len() == 1 { parts.concat() } else { format!("({})", parts.join(", ")) };
        let shown = |entries| {
            let show = |row: Vec<i64>| {
                tuple(slots.iter().zip(row).map(|(slot, value)| self.legend.show(slot, value)).collect())
            };
            rows(entries, &regs).into_iter().map(show).collect()
        };
        let name = tuple(slots.iter().map(|slot| slot.name.clone()).collect());
        format!(" with {}", membership(&name, shown(inside), shown(outside)))
    }
}
