//! Facets: the states of one thread, seen as a product.
//!
//! No walks show every combination of the facets of several threads. So samples are kept for the blocks that they show,
//! and a guess takes in a *box*, some blocks of each facet, and not each state that no sample happens to show.

use crate::cube::bits::{self, Bits};

/// For each facet, the block that each entry is in. A thread that is no product has none.
#[derive(Clone, Debug, Default)]
pub struct Facets(Vec<Vec<u32>>);

impl Facets {
    pub fn new(blocks: Vec<Vec<u32>>) -> Facets {
        Facets(blocks)
    }

    /// The facets of just these entries, numbered afresh.
    pub fn of(&self, entries: impl Iterator<Item = usize> + Clone) -> Facets {
        Facets(self.0.iter().map(|blocks| entries.clone().map(|entry| blocks[entry]).collect()).collect())
    }

    /// The block of `entry` in each facet.
    pub fn at(&self, entry: usize) -> impl Iterator<Item = u32> {
        self.0.iter().filter_map(move |blocks| blocks.get(entry).copied())
    }

    /// Enlarges `set` to the least box that contains it.
    pub fn fill(&self, set: &mut [u64]) {
        let sides = Vec::from_iter((0..self.0.len()).map(|facet| self.holding(facet, bits::iter(set))));
        let inside = (0..self.0.first().map_or(0, Vec::len)).filter(|&entry| self.lies_in(&sides, entry, None));
        inside.for_each(|entry| bits::insert(set, entry));
    }

    /// Cuts `allowed`, which contains `had`, down to `had` and boxes.
    pub fn shape(&self, had: &[u64], allowed: &mut [u64]) {
        let Some(size) = self.0.first().map(Vec::len) else { return };
        let barred: Vec<usize> = (0..size).filter(|&entry| !bits::contains(allowed, entry)).collect();
        let facets = 0..self.0.len();
        let mut sides: Vec<Bits> = facets.clone().map(|facet| self.holding(facet, bits::iter(had))).collect();
        let mut shaped = Bits::from_slice(had);
        if barred.iter().any(|&entry| self.lies_in(&sides, entry, None)) {
            // No one box will do, so it takes those that have a single side.
            for facet in facets {
                let closed = self.holding(facet, barred.iter().copied());
                let open = (0..size).filter(|&entry| !bits::contains(&closed, self.0[facet][entry] as usize));
                open.for_each(|entry| bits::insert(&mut shaped, entry));
            }
        } else {
            // As with the sets of a cube, a side is dropped if it can be, and only then are the others enlarged.
            for dropping in [true, false] {
                for facet in facets.clone() {
                    let facing = barred.iter().copied().filter(|&entry| self.lies_in(&sides, entry, Some(facet)));
                    let closed = self.holding(facet, facing);
                    if !dropping || bits::is_empty(&closed) {
                        sides[facet] = closed.iter().map(|word| !word).collect();
                    }
                }
            }
            shaped = bits::from_entries(size, (0..size).filter(|&entry| self.lies_in(&sides, entry, None)));
        }
        allowed.copy_from_slice(&shaped);
    }

    /// The blocks of `facet` that hold one of `entries`.
    fn holding(&self, facet: usize, entries: impl Iterator<Item = usize>) -> Bits {
        let blocks = &self.0[facet];
        let count = blocks.iter().max().map_or(0, |&last| last as usize + 1);
        bits::from_entries(count, entries.map(|entry| blocks[entry] as usize))
    }

    /// Whether `entry` is within all the `sides` of a box, `but` one.
    fn lies_in(&self, sides: &[Bits], entry: usize, but: Option<usize>) -> bool {
        (0..sides.len()).all(|facet| Some(facet) == but || bits::contains(&sides[facet], self.0[facet][entry] as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The shape of a set in a grid of 3 by 3, with an octal digit for each row.
    fn shaped(had: u64, barred: u64) -> u64 {
        let facets =
            Facets::new(vec![(0..9).map(|entry| entry / 3).collect(), (0..9).map(|entry| entry % 3).collect()]);
        let mut allowed = [0o777 & !barred];
        facets.shape(&[had], &mut allowed);
        allowed[0]
    }

    #[test]
    fn a_set_grows_by_whole_blocks_and_takes_in_no_stray_entry() {
        assert_eq!(shaped(0o001, 0), 0o777);
        assert_eq!(shaped(0o001, 0o020), 0o555);
        assert_eq!(shaped(0o001, 0o104), 0o033);
        // No box holds both corners.
        assert_eq!(shaped(0o401, 0o104), 0o673);
    }
}
