//! The needs of one cube or root, while they are gathered. Each is taken on only if a cover can't do without it.

use super::{Need, Pool};
use crate::cube::{Candidate, Cube, Fit, Opt, Space, bits, covered};

#[derive(Debug, Default)]
pub struct Needs {
    pub taken: Vec<Need>,
    /// For each need, the states that it stands for, in two forms.
    cubes: Vec<Cube>,
    candidates: Vec<Candidate>,
}

impl Needs {
    pub fn new(pool: &Pool, needs: impl IntoIterator<Item = Need>) -> Needs {
        let mut gathered = Needs::default();
        needs.into_iter().for_each(|need| gathered.push(pool, need));
        gathered
    }

    fn push(&mut self, pool: &Pool, need: Need) {
        let cube = pool.image(need);
        self.taken.push(need);
        self.candidates.push(Candidate::new(pool.space, &cube));
        self.cubes.push(cube);
    }

    /// Takes on `need`, whether or not any cover calls for it.
    pub fn note(&mut self, pool: &Pool, need: Option<Need>) {
        if let Some(need) = need.filter(|need| !self.taken.contains(need)) {
            self.push(pool, need);
        }
    }

    /// Whether they cover `cube`, which is left as the part that they could not cut away.
    pub fn cover(&self, space: &Space, cube: &mut Cube) -> bool {
        covered(space, cube, &self.candidates, |_| {})
    }

    /// Takes on as few of `used` as it takes to cover `cube`. All of them together must cover it.
    pub fn extend(&mut self, pool: &Pool, cube: &Cube, used: &[Need]) {
        let (space, first) = (pool.space, self.taken.len());
        let mut used = used.to_vec();
        // Earlier cubes get to cut first, and a cube that is still open may have a long proof ahead of it.
        used.sort_by_key(|need| (!pool.member(need.cube).closed, *need));
        used.dedup();
        used.retain(|need| !self.taken.contains(need));
        used.into_iter().for_each(|need| self.push(pool, need));
        if self.taken.len() <= first + 1 {
            return;
        }
        let all: Vec<usize> = (0..self.taken.len()).collect();
        let blamed = self.blame(space, cube);
        let mut kept = if self.suffice(space, cube, &blamed) { blamed } else { all };
        for at in (0..kept.len()).rev() {
            let index = kept.remove(at);
            if index < first || !self.suffice(space, cube, &kept) {
                kept.insert(at, index);
            }
        }
        let mut end = first;
        for index in kept.into_iter().filter(|&index| index >= first) {
            self.taken.swap(end, index);
            self.cubes.swap(end, index);
            self.candidates.swap(end, index);
            end += 1;
        }
        self.taken.truncate(end);
        self.cubes.truncate(end);
        self.candidates.truncate(end);
    }

    fn suffice(&self, space: &Space, cube: &Cube, chosen: &[usize]) -> bool {
        let mut cube = cube.clone();
        loop {
            let mut cut = false;
            for &index in chosen {
                match self.candidates[index].apply(space, &mut cube) {
                    Fit::Contains => return true,
                    fit => cut |= fit == Fit::Cut,
                }
            }
            if !cut {
                return false;
            }
        }
    }

    /// In rising order, the need that contains what is left of `cube`, and those whose cuts it rests on.
    fn blame(&self, space: &Space, cube: &Cube) -> Vec<usize> {
        let mut order = Vec::new();
        covered(space, &mut cube.clone(), &self.candidates, |index| order.push(index));
        let mut stages = vec![cube.clone()];
        for &index in &order {
            let mut next = stages[stages.len() - 1].clone();
            self.candidates[index].apply(space, &mut next);
            stages.push(next);
        }
        // The part of `cube` that the needs blamed so far can put up with. A cut is to blame if it removes any more.
        let mut tolerated = cube.clone();
        let mut blamed = Vec::new();
        for (&index, stages) in order.iter().zip(stages.windows(2)).rev() {
            if blamed.is_empty() || removes_more(space, &stages[0], &stages[1], &tolerated) {
                blamed.push(index);
                tolerate(space, &mut tolerated, &stages[0], &self.cubes[index]);
            }
        }
        blamed.sort_unstable();
        blamed.dedup();
        blamed
    }
}

/// Whether something in `before` is in neither `after` nor `tolerated`. All three have lists of one shape.
fn removes_more(space: &Space, before: &Cube, after: &Cube, tolerated: &Cube) -> bool {
    let lost = |sets: [&[u64]; 3]| (0..sets[0].len()).any(|at| sets[0][at] & !sets[1][at] & !sets[2][at] != 0);
    let mut options = before.options().zip(after.options()).zip(tolerated.options());
    space.components().any(|component| lost([before, after, tolerated].map(|cube| cube.set(space, component))))
        || options.any(|((a, b), c)| lost([&a.letters, &b.letters, &c.letters]) || (a.stale && !b.stale && !c.stale))
}

/// Narrows `tolerated` to each set of `need` that `stage` fits in.
fn tolerate(space: &Space, tolerated: &mut Cube, stage: &Cube, need: &Cube) {
    let sets = space.components().map(|component| (component, need.set(space, component)));
    for (component, set) in sets.chain(need.options().map(|option| (option.loc.into(), &option.letters[..]))) {
        if bits::subset(stage.set(space, component), set) {
            bits::intersect(tolerated.set_mut(space, component), set);
        }
    }
    for (list, staged) in tolerated.lists.iter_mut().zip(&stage.lists) {
        let wanted = || need.lists.iter().filter(|other| other.holder == staged.holder).flat_map(|list| &list.options);
        for (option, staged) in list.options.iter_mut().zip(&staged.options) {
            let fits = |other: &&Opt| other.loc == staged.loc && bits::subset(&staged.letters, &other.letters);
            for other in wanted().filter(fits) {
                bits::intersect(&mut option.letters, &other.letters);
                option.stale &= other.stale || staged.stale;
            }
        }
    }
}
