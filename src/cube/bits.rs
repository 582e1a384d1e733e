//! Sets of table entries, as slices of words. Two sets in one operation have the same width.

use smallvec::SmallVec;

/// There is room for the three sets of a small option over views.
pub type Bits = SmallVec<[u64; 3]>;

pub fn width(entries: usize) -> usize {
    entries.div_ceil(64)
}

pub fn none(entries: usize) -> Bits {
    SmallVec::from_elem(0, width(entries))
}

pub fn from_entries(entries: usize, members: impl IntoIterator<Item = usize>) -> Bits {
    let mut set = none(entries);
    members.into_iter().for_each(|entry| insert(&mut set, entry));
    set
}

pub fn contains(set: &[u64], entry: usize) -> bool {
    set[entry / 64] >> (entry % 64) & 1 == 1
}

pub fn insert(set: &mut [u64], entry: usize) {
    set[entry / 64] |= 1 << (entry % 64);
}

pub fn remove(set: &mut [u64], entry: usize) {
    set[entry / 64] &= !(1 << (entry % 64));
}

/// Makes `set` hold `entry` alone.
pub fn only(set: &mut [u64], entry: usize) {
    set.fill(0);
    insert(set, entry);
}

pub fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|&word| word == 0)
}

pub fn count(set: &[u64]) -> usize {
    set.iter().map(|word| word.count_ones() as usize).sum()
}

/// One more than the greatest member.
pub fn end(set: &[u64]) -> usize {
    set.iter().rposition(|&word| word != 0).map_or(0, |at| 64 * (at + 1) - set[at].leading_zeros() as usize)
}

pub fn subset(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a & !b == 0)
}

pub fn overlap(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

/// Adds to `image` what `map` makes of each member of `set`. Both are sets of so many `entries`, or several end to end.
#[inline]
pub fn map_into(entries: usize, set: &[u64], image: &mut [u64], map: impl Fn(usize) -> usize) {
    for (set, image) in set.chunks(width(entries)).zip(image.chunks_mut(width(entries))) {
        iter(set).for_each(|entry| insert(image, map(entry)));
    }
}

pub fn intersect(a: &mut [u64], b: &[u64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a &= b);
}

pub fn unite(a: &mut [u64], b: &[u64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a |= b);
}

pub fn subtract(a: &mut [u64], b: &[u64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a &= !b);
}

/// The members of `set`, in rising order.
pub fn iter(set: &[u64]) -> impl Iterator<Item = usize> + '_ {
    // A `flat_map` is slower in a `for` loop, and much more to compile at each use.
    let (mut word, mut next) = (0u64, 0);
    std::iter::from_fn(move || {
        while word == 0 {
            word = *set.get(next)?;
            next += 1;
        }
        let bit = word.trailing_zeros() as usize;
        word &= word - 1;
        Some(64 * (next - 1) + bit)
    })
}

pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
