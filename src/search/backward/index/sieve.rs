//! Finds, for all samples at once, the images of a cube that hold them. Each conjunct has a cached column of bits,
//! so filling a slot is an AND over the samples that are left.

use std::ops::Range;

use smallvec::SmallVec;

use super::columns::Indexed;
use super::conjuncts::{Conjunct, Conjuncts, Term};
use super::facts::Facts;
use super::pattern::Pattern;
use super::row::{self, Row};
use super::twins::Twins;
use crate::certificate::Writer;
use crate::cube::Space;
use crate::cube::bits::{self, Bits};
use crate::program::Component;
use crate::search::sampling::Sample;
use crate::search::symmetry::points::{self, Points};
use crate::search::symmetry::{Element, Group};
use crate::search::tuning::MOST_MATCHING;

/// Some of the samples of the row with this number.
pub type Part = (usize, Row);

/// The samples that satisfy a conjunct, among the first `samples`.
#[derive(Debug, Default)]
struct Column {
    /// For a long list, these are the samples not yet known to fail it.
    rows: Vec<Row>,
    /// For a long list, the samples known to satisfy it.
    confirmed: Vec<Row>,
    long: bool,
    samples: usize,
    /// How many samples were tested one by one, for want of the column.
    tested: usize,
    /// Of a set: [`entries_to_unite`], once it has been asked for.
    entries: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Cache {
    pub conjuncts: Conjuncts,
    columns: Vec<Column>,
    column_bytes: usize,
}

/// An image of the pattern, and the samples that pass its columns.
pub struct Found<'f> {
    pub element: Element,
    pub parts: &'f [Part],
    pub lists: LongLists<'f>,
}

/// The lists that the columns do not settle.
pub struct LongLists<'f> {
    cache: &'f mut Cache,
    numbers: &'f [u32],
    samples: &'f [Sample],
}

pub struct Sieve<'s> {
    pub space: &'s Space,
    pub group: &'s Group,
    pub indexed: Indexed<'s>,
    pub cache: &'s mut Cache,
    pub twins: &'s Twins,
    pub pattern: &'s Pattern,
    /// From this depth on, it is enough to find each sample once.
    pub once_from: usize,
    /// The samples that are left at each depth, end to end. The first have a part for each row, with all that count.
    pub parts: &'s mut [Part],
}

/// How far a sieve has got.
struct Path {
    element: Element,
    long: SmallVec<[u32; 4]>,
    /// By row, the samples that need not be found again.
    found: Vec<Row>,
    fuel: usize,
}

impl Cache {
    pub fn bytes(&self) -> usize {
        self.conjuncts.bytes() + self.column_bytes + size_of::<Column>() * self.columns.len()
    }

    #[inline]
    fn make_room(&mut self) {
        if self.columns.len() < self.conjuncts.len() {
            self.columns.resize_with(self.conjuncts.len(), Column::default);
        }
    }

    /// The column of a conjunct, brought up to date with the samples.
    fn column(&mut self, space: &Space, facts: &Facts, number: u32) -> &Column {
        self.make_room();
        let column = &mut self.columns[number as usize];
        if column.samples < facts.count {
            self.column_bytes += column.refresh(space, facts, self.conjuncts.get(number));
        }
        column
    }
}

impl Column {
    /// Returns by how many bytes it has grown.
    fn refresh(&mut self, space: &Space, facts: &Facts, conjunct: &Conjunct) -> usize {
        let (from, width, rows) = (self.samples / 64, bits::width(facts.count), facts.count.div_ceil(row::BITS));
        let more = rows - self.rows.len();
        self.rows.reserve_exact(more);
        self.rows.resize(rows, Row::default());
        self.samples = facts.count;
        let words = &mut self.rows.as_flattened_mut()[from..width];
        words.fill(0);
        match conjunct {
            Conjunct::Set(component, set) if entries_to_unite(space, *component, set) > row::BITS => {
                let inside = |&(_, &entry): &(usize, &u32)| bits::contains(set, entry as usize);
                let later = facts.entries(*component)[64 * from..].iter().enumerate();
                later.filter(inside).for_each(|(sample, _)| bits::insert(words, sample));
            }
            Conjunct::Set(component, set) if 2 * bits::count(set) > space.size(*component) => {
                let mut rest = Bits::from_slice(space.full(*component));
                bits::subtract(&mut rest, set);
                facts.in_set(*component, &rest, words, from);
                words.iter_mut().for_each(|word| *word = !*word);
            }
            Conjunct::Set(component, set) => facts.in_set(*component, set, words, from),
            Conjunct::List(list) => {
                facts.may_read(list, words, from);
                self.long = match &list.options[..] {
                    [] => list.holder.tracks_seq_cst(),
                    [option] => option.writer != Writer::Any || list.behind.is_some(),
                    _ => true,
                };
            }
        }
        self.confirmed.resize(if self.long { rows } else { 0 }, Row::default());
        (more * size_of::<Row>()) << u8::from(self.long)
    }
}

/// How many columns of facts make that of `set`. With more than a row has bits, going through the samples is quicker.
fn entries_to_unite(space: &Space, component: Component, set: &[u64]) -> usize {
    let inside = bits::count(set);
    inside.min(space.size(component) - inside)
}

impl LongLists<'_> {
    pub fn hold_in(&mut self, sample: usize) -> bool {
        self.numbers.iter().all(|&number| {
            let Conjunct::List(list) = self.cache.conjuncts.get(number) else { unreachable!("only a list is long") };
            let Column { rows, confirmed, .. } = &mut self.cache.columns[number as usize];
            let (column, confirmed) = (rows.as_flattened_mut(), confirmed.as_flattened_mut());
            let holds = bits::contains(confirmed, sample)
                || (bits::contains(column, sample) && self.samples[sample].can_read(list));
            if holds {
                bits::insert(confirmed, sample)
            } else {
                bits::remove(column, sample)
            }
            holds
        })
    }
}

/// The samples of `parts`, in rising order.
pub fn samples(parts: &[Part]) -> impl Iterator<Item = usize> + '_ {
    parts.iter().flat_map(|(at, row)| bits::iter(row).map(move |bit| at * row::BITS + bit))
}

impl Sieve<'_> {
    /// Visits images of the pattern until `visit` returns true. Every sample in an image is found in one of them,
    /// if not in that image, then in one that differs from it by a symmetry of the pattern or of the sample.
    pub fn run(mut self, visit: &mut dyn FnMut(Found) -> bool) {
        let all = self.indexed.facts.count.div_ceil(row::BITS);
        let found = vec![Row::default(); if self.once_from < self.pattern.slots.len() { all } else { 0 }];
        let mut path = Path { element: Element::IDENTITY, long: SmallVec::new(), found, fuel: MOST_MATCHING };
        _ = (0..self.group.forward.len() as u32).any(|listed| {
            path.element.listed = listed;
            path.long.clear();
            all > 0 && self.descend(&mut path, (0, 0), (0, all), visit)
        });
    }

    /// Goes on from `depth` slots that have taken the points `taken`, and left the `parts` from `start` to `own`.
    fn descend(
        &mut self,
        path: &mut Path,
        (depth, taken): (usize, Points),
        (start, own): (usize, usize),
        visit: &mut dyn FnMut(Found) -> bool,
    ) -> bool {
        let (pattern, mut from) = (self.pattern, start..own);
        let last = depth.checked_sub(1).map(|last| path.element.points.of(pattern.slots[last].point));
        if let Some(twins) = last.and_then(|point| self.twins.of(point, taken)) {
            from = own..keep(self.parts, from, own, |at, row| row::without(row, twins[at]));
            if from.is_empty() {
                return false;
            }
        }
        for &term in pattern.terms(depth) {
            from = own..self.narrow(path, term, from, own);
            if from.is_empty() {
                return false;
            }
        }
        let mut end = if from.start == own { from.end } else { keep(self.parts, from, own, |_, row| row) };
        if depth == self.once_from && !path.found.is_empty() {
            self.parts[own..end].iter().for_each(|&(at, _)| path.found[at] = Row::default());
        }
        let Some(slot) = pattern.slots.get(depth) else {
            let parts = &self.parts[own..end];
            let mut lists = LongLists { cache: self.cache, numbers: &path.long, samples: self.indexed.samples };
            if !path.found.is_empty() {
                let found = path.found.as_flattened_mut();
                samples(parts).filter(|&sample| lists.hold_in(sample)).for_each(|sample| bits::insert(found, sample));
            }
            return visit(Found { element: pattern.complete(&path.element), parts, lists });
        };
        if depth == pattern.singles {
            end = self.count(path, taken, own, end);
        }
        let long = path.long.len();
        for point in points::each(slot.choices(&path.element.points, taken)) {
            if end == own || path.fuel == 0 {
                break;
            }
            path.fuel -= 1;
            path.element.points.0[slot.point] = point as u8;
            if self.descend(path, (depth + 1, taken | 1 << point), (own, end), visit) {
                return true;
            }
            path.long.truncate(long);
            if depth >= self.once_from {
                end = keep(self.parts, own..end, own, |at, row| row::without(row, path.found[at]));
            }
        }
        false
    }

    /// Copies the samples of `from` that may satisfy the image of `term` to the parts from `to` on, and returns their end.
    fn narrow(&mut self, path: &mut Path, term: Term, from: Range<usize>, to: usize) -> usize {
        let (cache, facts) = (&mut *self.cache, self.indexed.facts);
        let number = cache.conjuncts.image(self.group, term, &path.element);
        cache.make_room();
        let column = &mut cache.columns[number as usize];
        // Most images meet only a few samples. A column is made once going without has cost as much as making it.
        if column.samples < facts.count
            && let Conjunct::Set(component, set) = cache.conjuncts.get(number)
            && !facts.entries(*component).is_empty()
        {
            let entries =
                row::BITS.min(*column.entries.get_or_insert_with(|| entries_to_unite(self.space, *component, set)));
            let price = (entries + 4) * (facts.count - column.samples) / row::BITS;
            let cheap = self.parts[from.clone()].iter().all(|(_, row)| {
                column.tested += bits::count(row);
                column.tested < price
            });
            if cheap {
                return keep(self.parts, from, to, |at, mut row| {
                    let entries = &facts.entries(*component)[at * row::BITS..];
                    for bit in bits::iter(&{ row }) {
                        row[bit / 64] ^= u64::from(!bits::contains(set, entries[bit] as usize)) << (bit % 64);
                    }
                    row
                });
            }
            column.tested = 0;
        }
        let column = cache.column(self.space, facts, number);
        path.long.extend(column.long.then_some(number));
        keep(self.parts, from, to, |at, row| row::and(row, column.rows[at]))
    }

    /// Keeps, of the parts from `own` to `end`, the samples with enough points for each crowd, and for all together.
    fn count(&mut self, path: &mut Path, taken: Points, own: usize, end: usize) -> usize {
        let (crowds, points) = (&self.pattern.crowds, self.group.points());
        if matches!(&crowds[..], [crowd] if crowd.size == (crowd.block & !taken).count_ones()) {
            return end;
        }
        let mut numbers = Vec::new();
        for crowd in crowds {
            for point in points::each(crowd.block & !taken) {
                path.element.points.0[crowd.point] = point as u8;
                for &term in &crowd.terms {
                    numbers.push(self.cache.conjuncts.image(self.group, term, &path.element));
                    self.cache.column(self.space, self.indexed.facts, numbers[numbers.len() - 1]);
                }
            }
        }
        let mut suited = vec![Row::default(); points];
        keep(self.parts, own..end, own, |at, mut row| {
            let mut columns = numbers.iter().map(|&number| self.cache.columns[number as usize].rows[at]);
            suited.fill(Row::default());
            for crowd in crowds {
                let suits = points::each(crowd.block & !taken).map(|point| {
                    let suits = columns.by_ref().take(crowd.terms.len()).fold(row, row::and);
                    suited[point] = row::or(suited[point], suits);
                    suits
                });
                row = row::at_least(crowd.size, suits);
            }
            match crowds.len() {
                1 => row,
                _ => row::and(row, row::at_least(crowds.iter().map(|crowd| crowd.size).sum(), suited.iter().copied())),
            }
        })
    }
}

/// Copies what `narrow` leaves of the parts in `from` to those from `to` on, and returns their end.
#[inline(always)]
fn keep(parts: &mut [Part], from: Range<usize>, mut to: usize, mut narrow: impl FnMut(usize, Row) -> Row) -> usize {
    for index in from {
        let (at, row) = parts[index];
        let row = narrow(at, row);
        parts[to] = (at, row);
        to += usize::from(!row::is_empty(row));
    }
    to
}
