//! The cubes of a proof in progress, and what each needs.
//!
//! Invariant: no live cube holds a sample that has been absorbed, under any renaming.

use super::index::Index;
use super::symmetry::Group;
use super::world::Sample;
use crate::cube::{Candidate, Cube, Fit, Space, covered};

/// The states whose image under a renaming of the group lies in a cube.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Need {
    pub cube: u32,
    pub renaming: u32,
}

/// What must be covered again when a cube dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    Cube(u32),
    Root(usize),
}

#[derive(Debug)]
pub struct Member {
    pub cube: Cube,
    candidate: Candidate,
    /// Its place in the index, while it lives.
    slot: Option<usize>,
    pub needs: Vec<Need>,
    /// Its needs are all alive, and cover its predecessors.
    pub closed: bool,
    pub users: Vec<User>,
}

/// Needs, each with its cube laid out for comparing.
#[derive(Debug, Default)]
pub struct Hints {
    pub needs: Vec<Need>,
    pub candidates: Vec<Candidate>,
}

pub struct Pool<'a> {
    space: &'a Space,
    group: &'a Group,
    pub members: Vec<Member>,
    pub alive: usize,
    index: Index<'a>,
    found: Vec<u32>,
}

impl Hints {
    pub fn remove(&mut self, index: usize) -> (Need, Candidate) {
        (self.needs.remove(index), self.candidates.remove(index))
    }

    pub fn insert(&mut self, index: usize, (need, candidate): (Need, Candidate)) {
        self.needs.insert(index, need);
        self.candidates.insert(index, candidate);
    }
}

impl<'a> Pool<'a> {
    pub fn new(space: &'a Space, group: &'a Group) -> Pool<'a> {
        Pool { space, group, members: Vec::new(), alive: 0, index: Index::new(space), found: Vec::new() }
    }

    pub fn add(&mut self, cube: Cube) -> Need {
        let id = self.members.len() as u32;
        let (slot, candidate) = (Some(self.index.insert(id, &cube)), Candidate::new(self.space, &cube));
        self.members.push(Member { cube, candidate, slot, needs: Vec::new(), closed: false, users: Vec::new() });
        self.alive += 1;
        Need { cube: id, renaming: 0 }
    }

    pub fn lives(&self, cube: u32) -> bool {
        self.members[cube as usize].slot.is_some()
    }

    /// Removes a cube, and returns those that may have needed it.
    pub fn kill(&mut self, cube: u32) -> Vec<User> {
        let member = &mut self.members[cube as usize];
        if let Some(slot) = member.slot.take() {
            self.index.remove(slot);
            self.alive -= 1;
        }
        member.needs = Vec::new();
        std::mem::take(&mut member.users)
    }

    /// The live cubes that hold an image of `sample`.
    pub fn holding(&mut self, sample: &Sample) -> Vec<u32> {
        let mut holding = Vec::new();
        for (renaming, back) in self.group.forward.iter().zip(&self.group.backward) {
            self.index.holding(sample, renaming, back, &mut self.found);
            let lists =
                |&cube: &u32| self.members[cube as usize].cube.lists.iter().all(|l| sample.can_read(&back.list(l)));
            holding.extend(self.found.iter().copied().filter(lists));
        }
        holding
    }

    pub fn hint(&self, need: Need) -> (Need, Candidate) {
        let member = &self.members[need.cube as usize];
        if need.renaming == 0 {
            return (need, member.candidate.clone());
        }
        let image = self.group.backward[need.renaming as usize].cube(self.space, &member.cube);
        (need, Candidate::new(self.space, &image))
    }

    pub fn hints(&self, needs: impl IntoIterator<Item = Need>) -> Hints {
        let (needs, candidates) = needs.into_iter().map(|need| self.hint(need)).unzip();
        Hints { needs, candidates }
    }

    /// Whether the live cubes cover `cube`, which is left as the part that they could not cut away.
    /// `used` gets those that cut it, and last the one that contains it.
    pub fn cover(&mut self, cube: &mut Cube, used: &mut Vec<Need>) -> bool {
        let (space, order) = (self.space, self.group.order());
        let mut image = Cube::default();
        let mut untried = order;
        for index in (0..order).cycle() {
            let (renaming, back) = (&self.group.forward[index], &self.group.backward[index]);
            self.index.near(cube, renaming, back, &mut self.found);
            untried -= 1;
            if !self.found.is_empty() {
                renaming.cube_into(space, cube, &mut image);
            }
            for &id in &self.found {
                let fit = self.members[id as usize].candidate.apply(space, &mut image);
                if matches!(fit, Fit::Contains | Fit::Cut) {
                    used.push(Need { cube: id, renaming: index as u32 });
                    untried = order;
                }
                if fit == Fit::Contains {
                    return true;
                }
            }
            if untried == order {
                back.cube_into(space, &image, cube);
            } else if untried == 0 {
                break;
            }
        }
        false
    }

    /// Adds to `hints` as few of `used` as it takes to cover `cube`. All of them together must cover it.
    pub fn extend(&self, hints: &mut Hints, cube: &Cube, used: &[Need]) {
        let first = hints.needs.len();
        for &need in used {
            if !hints.needs.contains(&need) {
                hints.insert(hints.needs.len(), self.hint(need));
            }
        }
        let mut scratch = Cube::default();
        let mut covers = |candidates: &[Candidate]| {
            scratch.clone_from(cube);
            covered(self.space, &mut scratch, candidates, |_| {})
        };
        // Most cuts are of no use, so drop them by halves before trying one at a time.
        let mut step = (hints.needs.len() - first).next_power_of_two();
        while step > 1 {
            step /= 2;
            let mut end = hints.needs.len();
            while end > first {
                let from = end.saturating_sub(step).max(first);
                hints.candidates[from..].rotate_left(end - from);
                hints.needs[from..].rotate_left(end - from);
                let kept = hints.needs.len() - (end - from);
                if covers(&hints.candidates[..kept]) {
                    hints.candidates.truncate(kept);
                    hints.needs.truncate(kept);
                } else {
                    hints.candidates[from..].rotate_right(end - from);
                    hints.needs[from..].rotate_right(end - from);
                }
                end = from;
            }
        }
    }
}
