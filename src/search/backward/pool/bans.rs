//! Keeps a proof to cubes that speak of few threads, if there is such a proof.
//!
//! Some facts are true only by induction along a queue of threads, such as that nobody waits while the tail is null.
//! Their proofs take cubes with every number of threads, and most are not needed. So at first a guess may speak of
//! only a few points. A cube with a predecessor that no such guess covers is *banned*, and its users look for
//! narrower guesses, or are banned in turn. If that reaches the bad states, more points are allowed.

use rustc_hash::FxHashSet;

use crate::cube::{Cube, List, Space, bits};
use crate::search::symmetry::Group;
use crate::search::tuning::{FIRST_WIDTH, LAST_WIDTH, MOST_BANS, SPARE_POINTS};

#[derive(Debug, Default)]
pub struct Bans {
    /// How many points a guess may speak of, if that is bounded.
    width: Option<usize>,
    /// Each by the hash of its orbit.
    banned: FxHashSet<u64>,
    /// How many cubes were banned at this width.
    count: usize,
}

impl Bans {
    /// With turns there is no bound: a counter that wraps is safe only by a count of all the threads.
    pub fn new(group: &Group) -> Bans {
        if group.turns.is_empty() { Bans::of_width(group, FIRST_WIDTH) } else { Bans::default() }
    }

    /// A group with hardly more points than that gets no bound.
    fn of_width(group: &Group, width: usize) -> Bans {
        let largest = group.blocks.iter().map(|block| block.count_ones() as usize).max().unwrap_or(0);
        Bans {
            width: Some(width).filter(|&width| width <= LAST_WIDTH && width + SPARE_POINTS <= largest),
            ..Bans::default()
        }
    }

    /// Whether `cube` may be a guess.
    pub fn allow(&self, space: &Space, group: &Group, cube: &Cube) -> bool {
        self.fit(space, group, cube) && (self.banned.is_empty() || !self.banned.contains(&group.hash(space, cube)))
    }

    /// Whether `cube` speaks of few enough points.
    pub fn fit(&self, space: &Space, group: &Group, cube: &Cube) -> bool {
        self.width.is_none_or(|width| group.width(space, cube) <= width)
    }

    pub fn are_lifted(&self) -> bool {
        self.width.is_none()
    }

    pub fn add(&mut self, space: &Space, group: &Group, cube: &Cube) {
        self.banned.extend(self.width.map(|_| group.hash(space, cube)));
        self.count += 1;
        if self.count > MOST_BANS {
            self.relax(group);
        }
    }

    /// Allows one more point, and all that was banned.
    pub fn relax(&mut self, group: &Group) {
        *self = self.width.map_or_else(Bans::default, |width| Bans::of_width(group, width + 1));
    }
}

/// The parts of `guess` that have one more condition of `purpose`, which it was widened from.
pub fn narrowings(space: &Space, guess: &Cube, purpose: &Cube) -> Vec<Cube> {
    let sets = space.components().filter(|&c| !bits::subset(guess.set(space, c), purpose.set(space, c)));
    let mut narrowings = Vec::from_iter(sets.map(|c| guess.split(space, c, purpose.set(space, c)).0));
    for list in &purpose.lists {
        let single = |option| List { holder: list.holder, options: [option].into_iter().collect(), behind: None };
        for list in list.options.iter().cloned().map(single).chain([list.clone()]) {
            let mut narrower = guess.clone();
            narrower.lists.push(list);
            narrower.normalise(space);
            if narrower != *guess && !narrowings.contains(&narrower) {
                narrowings.push(narrower);
            }
        }
    }
    narrowings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Tid;
    use crate::search::symmetry::tests::with_group;

    #[test]
    fn a_ban_takes_in_every_image_and_bans_that_do_not_end_lift_the_bound() {
        with_group("shared x = 0; thread P(i in 0..7) { x := 1; x := 2; }", |_, space, group| {
            let at = |threads: &[usize], state| {
                let mut cube = space.whole().clone();
                threads.iter().for_each(|&thread| bits::only(cube.set_mut(space, Tid::new(thread)), state));
                cube
            };
            let (mut bans, wide) = (Bans::new(group), at(&[0, 1, 2, 3], 1));
            bans.add(space, group, &at(&[0, 1], 1));
            let allowed = [&at(&[2, 5], 1), &at(&[2, 5], 2), &at(&[0, 2, 5], 1), &wide];
            assert_eq!(allowed.map(|cube| bans.allow(space, group, cube)), [false, true, true, false]);
            (0..MOST_BANS).for_each(|_| bans.add(space, group, &wide));
            assert!(bans.are_lifted() && bans.allow(space, group, &wide));
        });
    }
}
