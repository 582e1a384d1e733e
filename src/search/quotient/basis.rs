//! From a basis over classes to one over states: each set of classes becomes the set of their states.
//!
//! A predecessor of such a cube lies within the cube, or within what a predecessor over classes becomes. So the same
//! needs cover it.

use super::Quotient;
use crate::certificate::{Basis, Renaming, Set, Tree};
use crate::cube::bits;
use crate::limits::Limit;
use crate::program::{Component, Loc, Tid};
use crate::tables::{Edge, Label, Origin, StateId, Table, Touch, ValueId};

/// The part of the closed tables that a basis over classes lists.
struct Listed<'l> {
    quotient: &'l Quotient<'l>,
    /// By location and value, its entry in the basis.
    values: Vec<Vec<Option<u32>>>,
    /// By thread and class, likewise.
    classes: Vec<Vec<Option<u32>>>,
    barred: Vec<(Loc, u32, u32)>,
    /// By thread: the states that listed values and classes lead to.
    states: Vec<Table<StateId>>,
}

impl Quotient<'_> {
    /// There is none if a symmetry of the classes is not seen to be one of the states.
    pub(super) fn lift_basis(&self, mut basis: Basis) -> Result<Option<Basis>, Limit> {
        if !basis.origins.is_empty() {
            return Ok(None);
        }
        let listed = Listed::new(self, &basis)?;
        for renaming in &mut basis.renamings {
            self.budget.check()?;
            let Some(threads) = listed.images(renaming) else { return Ok(None) };
            renaming.threads = threads;
        }
        for (thread, set) in basis.cubes.iter_mut().flat_map(|entry| &mut entry.cube.at) {
            self.budget.check()?;
            listed.lift_set(*thread, set);
        }
        for (tree, harmless) in basis.clauses.iter_mut().zip(&self.sight.harmless) {
            listed.lift_tree(tree)?;
            // A class may have states with other atoms than its own, but only such as these.
            for (thread, states) in harmless.iter().flatten() {
                let set = listed.set(*thread, |state| bits::contains(states, state.index()));
                let outside = Box::new(std::mem::replace(tree, Tree::Clear));
                *tree = Tree::Split { component: (*thread).into(), set, inside: Box::new(Tree::Clear), outside };
            }
        }
        let snapshots = |(thread, states): (Tid, &Table<StateId>)| {
            states.iter().map(|&state| self.tables.entries.state(thread, state).clone()).collect()
        };
        basis.states = self.tables.tids().zip(&listed.states).map(snapshots).collect();
        Ok(Some(basis))
    }

    /// Makes the states of a class, and the classes of a block, neighbouring leaves. Most of each set then folds away in Coq.
    fn arrange(&self, thread: Tid, states: Table<StateId>) -> Table<StateId> {
        let (of, facets) = (&self.classes[thread.index()].of, &self.facets[thread.index()]);
        let mut alike = Vec::from_iter(states);
        alike.sort_by_cached_key(|state| {
            let place = self.reduced.place(thread, of[state.index()]);
            (Vec::from_iter(facets.at(place.index())), place)
        });
        let mut arranged = alike.clone();
        Set::leaves(alike.len()).into_iter().zip(alike).for_each(|(entry, state)| arranged[entry as usize] = state);
        arranged.into_iter().collect()
    }
}

impl<'l> Listed<'l> {
    fn new(quotient: &'l Quotient<'l>, basis: &Basis) -> Result<Listed<'l>, Limit> {
        let tables = &quotient.tables;
        let values = tables.entries.values.iter().zip(&basis.values).map(|(all, listed)| {
            all.iter().map(|value| listed.iter().position(|other| other == value).map(|entry| entry as u32)).collect()
        });
        let classes = tables.tids().zip(&basis.states).map(|(thread, states)| {
            let mut entries = vec![None; quotient.classes[thread.index()].all.len()];
            for (state, entry) in states.iter().zip(0..) {
                entries[quotient.reduced.class_at(thread, state.place).expect("branches are hidden")] = Some(entry);
            }
            entries
        });
        let mut listed = Listed {
            quotient,
            values: values.collect(),
            classes: classes.collect(),
            barred: basis.barred.clone(),
            states: Vec::new(),
        };
        for thread in tables.tids() {
            let mut states: Table<StateId> =
                tables.origins.iter().map(|origin| origin.states[thread.index()]).collect();
            let mut done = 0;
            while let Some(&state) = states.get_index(done) {
                quotient.budget.check()?;
                states.extend(listed.edges(thread, state).map(|(_, target)| target));
                done += 1;
            }
            listed.states.push(quotient.arrange(thread, states));
        }
        Ok(listed)
    }

    /// The entry that the class of `state` has in the basis.
    fn entry(&self, thread: Tid, state: StateId) -> Option<u32> {
        self.classes[thread.index()][self.quotient.classes[thread.index()].of[state.index()] as usize]
    }

    /// The edges from `state` that stay within the listed part, labelled with the values' entries in the basis.
    fn edges(&self, thread: Tid, state: StateId) -> impl Iterator<Item = (Label, StateId)> {
        let automaton = &self.quotient.tables.automata[thread.index()];
        automaton.edges[state.index()].iter().filter_map(move |edge: &Edge| {
            self.entry(thread, edge.target)?;
            let entry = |loc: Loc, value: ValueId| self.values[loc.index()][value.index()].map(ValueId);
            let label = relabel(automaton.label(edge), |loc| loc, entry)?;
            let mut updates =
                label.touches.iter().filter_map(|touch| Some((touch.loc, touch.read?.0, touch.written?.0)));
            (!updates.any(|update| self.barred.contains(&update))).then_some((label, edge.target))
        })
    }

    fn set(&self, thread: Tid, has: impl Fn(StateId) -> bool) -> Set {
        let states = &self.states[thread.index()];
        let members = states.iter().enumerate().filter(|&(_, &state)| has(state));
        Set::from_words(bits::from_entries(states.len(), members.map(|(entry, _)| entry)).to_vec())
    }

    fn lift_set(&self, thread: Tid, set: &mut Set) {
        *set = self.set(thread, |state| self.entry(thread, state).is_some_and(|entry| set.contains(entry as usize)));
    }

    fn lift_tree(&self, tree: &mut Tree) -> Result<(), Limit> {
        let Tree::Split { component, set, inside, outside } = tree else { return Ok(()) };
        self.quotient.budget.check()?;
        if let Component::Thread(thread) = *component {
            self.lift_set(thread, set);
        }
        self.lift_tree(inside)?;
        self.lift_tree(outside)
    }

    /// The images of the threads and their states, under a renaming that does to classes and values what this does.
    fn images(&self, renaming: &Renaming) -> Option<Vec<(Tid, Vec<u32>)>> {
        let (tables, mut images) = (&self.quotient.tables, Vec::new());
        let start = |origin| Some((origin, tables.origins.iter().find(|other| self.maps(renaming, origin, other))?));
        let starts: Vec<_> = tables.origins.iter().map(start).collect::<Option<_>>()?;
        for (thread, (to, _)) in tables.tids().zip(&renaming.threads) {
            let firsts = starts.iter().map(|(from, image)| (from.states[thread.index()], image.states[to.index()]));
            images.push((*to, self.follow(renaming, thread, firsts)?));
        }
        Some(images)
    }

    /// Whether `renaming` takes the classes and values of one start to those of another.
    fn maps(&self, renaming: &Renaming, from: &Origin, image: &Origin) -> bool {
        let value = |origin: &Origin, loc: Loc| self.values[loc.index()][origin.values[loc.index()].index()];
        let class = |origin: &Origin, thread: Tid| self.entry(thread, origin.states[thread.index()]);
        let tables = &self.quotient.tables;
        let onto = |entries: &[u32], entry: Option<u32>| entry.map(|entry| entries[entry as usize]);
        tables.locs().zip(&renaming.locations).all(|(loc, (to, map))| onto(map, value(from, loc)) == value(image, *to))
            && tables.tids().zip(&renaming.threads).all(|(t, (to, map))| onto(map, class(from, t)) == class(image, *to))
    }

    /// Walks `thread` and its image in lockstep from the `firsts`, and pairs their states off.
    fn follow(
        &self,
        renaming: &Renaming,
        thread: Tid,
        firsts: impl Iterator<Item = (StateId, StateId)>,
    ) -> Option<Vec<u32>> {
        let (to, classes) = (renaming.threads[thread.index()].0, &renaming.threads[thread.index()].1);
        let (own, other) = (&self.states[thread.index()], &self.states[to.index()]);
        let (mut images, mut open) = (vec![None; own.len()], Vec::from_iter(firsts));
        while let Some((state, image)) = open.pop() {
            match images[own.get_index_of(&state)?].replace(image) {
                Some(earlier) if earlier == image => continue,
                Some(_) => return None,
                None => {}
            }
            let mut unpaired: Vec<_> = self.edges(to, image).collect();
            for (label, target) in self.edges(thread, state) {
                let value = |loc: Loc, value: ValueId| Some(ValueId(renaming.locations[loc.index()].1[value.index()]));
                let label = relabel(&label, |loc| renaming.locations[loc.index()].0, value)?;
                let class = Some(classes[self.entry(thread, target)? as usize]);
                let like = unpaired.iter().position(|(other, end)| *other == label && self.entry(to, *end) == class)?;
                open.push((target, unpaired.remove(like).1));
            }
        }
        let images: Table<u32> =
            images.into_iter().map(|image| Some(other.get_index_of(&image?)? as u32)).collect::<Option<_>>()?;
        (images.len() == own.len() && images.len() == other.len()).then(|| images.into_iter().collect())
    }
}

/// `label` with other locations and values, if each of its values has one.
fn relabel(label: &Label, loc: impl Fn(Loc) -> Loc, value: impl Fn(Loc, ValueId) -> Option<ValueId>) -> Option<Label> {
    let touch = |touch: &Touch<ValueId>| {
        let other = |own: Option<ValueId>| own.map_or(Some(None), |own| value(touch.loc, own).map(Some));
        Some(Touch { loc: loc(touch.loc), read: other(touch.read)?, written: other(touch.written)? })
    };
    Some(Label { touches: label.touches.iter().map(touch).collect::<Option<_>>()?, order: label.order })
}
