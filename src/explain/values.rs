//! Sets of values, in words.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use crate::certificate::Basis;
use crate::front::Slot;
use crate::program::Loc;
use crate::program::erasure::{Collapse, Stage};
use crate::report::{Naming, abridged};

/// A value that takes more characters than this, such as a record, would drown the facts that name it.
const LONGEST_VALUE: usize = 20;

/// Short names for the long values in the tables of a basis.
pub struct Legend(IndexSet<String>);

impl Legend {
    pub fn new(naming: &Naming, basis: &Basis) -> Legend {
        let names = &naming.compiled.names;
        let in_memory = names.locations.iter().zip(&basis.values).flat_map(|(slot, table)| {
            BTreeSet::from_iter(table.iter().flatten()).into_iter().filter_map(|value| slot.values.get(value))
        });
        let in_registers = names.threads.iter().zip(&basis.states).flat_map(|(thread, table)| {
            let registers = table.iter().flat_map(|state| &state.registers);
            registers.filter_map(|(reg, value)| thread.registers[reg.index()].values.get(value))
        });
        Legend(in_memory.chain(in_registers).filter(|text| text.len() > LONGEST_VALUE).cloned().collect())
    }

    pub fn show(&self, slot: &Slot, value: i64) -> String {
        let text = slot.show(value);
        self.0.get_index_of(&text).map_or(text, |index| format!("@{}", index + 1))
    }

    /// The values of the table of `loc` whose entries are in some set, and the others.
    pub fn sides(
        &self,
        naming: &Naming,
        basis: &Basis,
        loc: Loc,
        contains: impl Fn(usize) -> bool,
    ) -> (Vec<String>, Vec<String>) {
        let mut values: Vec<_> = basis.values[loc.index()].iter().zip(0..).collect();
        values.sort_unstable();
        let how = Collapse::of(&basis.erased, loc);
        let side = |inside: bool| {
            let values = values.iter().filter(|&&(_, entry)| contains(entry) == inside);
            let show = |(value, _): &(&Option<i64>, _)| match value {
                None => "unwritten".to_owned(),
                Some(value) => stood_for(how, *value).unwrap_or_else(|| self.show(naming.location(loc), *value)),
            };
            values.map(show).collect()
        };
        (side(true), side(false))
    }

    /// Such as `@1 is [locked |-> TRUE, tail |-> 0]`.
    pub fn lines(&self) -> Vec<String> {
        self.0.iter().zip(1..).map(|(text, number)| format!("@{number} is {text}")).collect()
    }

    /// Such as `x and y: 0 to 3`, for each set of values that some locations are confined to.
    pub fn ranges(&self, naming: &Naming, basis: &Basis) -> Vec<String> {
        let mut ranges: IndexMap<String, Vec<String>> = IndexMap::new();
        for (loc, table) in naming.compiled.program.locs().zip(&basis.values) {
            let (slot, how) = (naming.location(loc), Collapse::of(&basis.erased, loc));
            if slot.hidden || how == Some(Collapse::ToZero) {
                continue;
            }
            let values = Vec::from_iter(BTreeSet::from_iter(table.iter().flatten().copied()));
            let is_plain = |value| slot.values.is_empty() && stood_for(how, value).is_none();
            let follows = |a: &i64, b: &i64| a.checked_add(1) == Some(*b) && is_plain(*a) && is_plain(*b);
            let runs = values.chunk_by(follows).flat_map(|run| match run {
                [first, _, .., last] => vec![format!("{first} to {last}")],
                _ => run.iter().map(|&value| stood_for(how, value).unwrap_or_else(|| self.show(slot, value))).collect(),
            });
            let shown: Vec<String> =
                table.contains(&None).then(|| "unwritten".to_owned()).into_iter().chain(runs).collect();
            ranges.entry(shown.join(", ")).or_default().push(slot.name.clone());
        }
        ranges.into_iter().map(|(values, names)| format!("{}: {values}", abridged(names, "and"))).collect()
    }
}

/// The values of the original that an entry of a location's table stands for, if they are more than one.
fn stood_for(how: Option<Collapse>, value: i64) -> Option<String> {
    match how? {
        Collapse::ToZero => Some("any value".to_owned()),
        Collapse::Floor(bound) => (value == bound).then(|| format!("({bound} or less)")),
        Collapse::Ceiling(bound) => (value == bound).then(|| format!("({bound} or more)")),
    }
}

/// What the proof leaves out, if anything.
pub fn erased(naming: &Naming, basis: &Basis) -> Vec<String> {
    let sentence = |Stage { how, locs }: &Stage| {
        let names = abridged(locs.iter().map(|&loc| naming.location(loc).name.clone()).collect(), "or");
        let capped = |bound, further| {
            format!(
                "Nothing tells apart the values of {names} that are {bound} or {further}, so the proof stops counting \
                 there. In a register that holds one, it stands for them all."
            )
        };
        match *how {
            Collapse::ToZero => format!(
                "Nothing tests {names}, so the proof counts those accesses but leaves out the values, which may be anything."
            ),
            Collapse::Floor(bound) => capped(bound, "less"),
            Collapse::Ceiling(bound) => capped(bound, "more"),
        }
    };
    basis.erased.iter().map(sentence).collect()
}

/// Such as `x = 1`, `x != 0` or `x in {1, 2}`, for a variable that is `inside` and has no other values but `outside`.
pub fn membership(name: &str, inside: Vec<String>, outside: Vec<String>) -> String {
    match (&inside[..], &outside[..]) {
        ([one], _) => format!("{name} = {one}"),
        (_, [one]) => format!("{name} != {one}"),
        _ if outside.len() < inside.len() => format!("{name} not in {{{}}}", outside.join(", ")),
        _ => format!("{name} in {{{}}}", inside.join(", ")),
    }
}
