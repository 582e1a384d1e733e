//! Predecessors.
//!
//! Invariant: a state with a step into a cube lies in one of the cube's predecessors, or in the cube itself.
//! Except over views, each state of a predecessor has such a step.

use smallvec::{SmallVec, smallvec};

use super::{Cube, List, Memory, Opt, Options, Space, bits, views};
use crate::certificate::{Holder, Shadow, Writer};
use crate::program::{Loc, Tid};
use crate::tables::{Label, Tables, Touch, ValueId};

/// Visits each predecessor of `cube`, narrowed to each of `boxes`, with the thread that steps.
pub fn each_predecessor<E>(
    tables: &Tables,
    space: &Space,
    boxes: &[Cube],
    cube: &Cube,
    visit: impl FnMut(Tid, &mut Cube) -> Result<(), E>,
) -> Result<(), E> {
    some_predecessors(tables, space, boxes, cube, |_, _| true, visit)
}

/// The same, for the steps that are `wanted`. Each is asked about just before its predecessors are visited.
pub fn some_predecessors<E>(
    tables: &Tables,
    space: &Space,
    boxes: &[Cube],
    cube: &Cube,
    wanted: impl Fn(Tid, &Label) -> bool,
    mut visit: impl FnMut(Tid, &mut Cube) -> Result<(), E>,
) -> Result<(), E> {
    let (mentions, mut before) = (Mentions::new(tables, space, cube), Cube::default());
    tables.tids().try_for_each(|thread| {
        each_label(tables, space, (cube, &mentions), thread, &wanted, |label, sources| {
            before.clone_from(cube);
            before.set_mut(space, thread).copy_from_slice(sources);
            undo_label(tables, space, boxes, thread, label, &mut before, &mut |before| visit(thread, before))
        })
    })
}

/// Visits each `wanted` label by which `thread` may step into `cube` from outside it, with the sources of those steps.
#[inline]
pub(super) fn each_label<'t, E>(
    tables: &'t Tables,
    space: &Space,
    (cube, mentions): (&Cube, &Mentions),
    thread: Tid,
    wanted: &impl Fn(Tid, &Label) -> bool,
    mut visit: impl FnMut(&'t Label, &[u64]) -> Result<(), E>,
) -> Result<(), E> {
    let (own, free) = (cube.set(space, thread), cube.is_free(space, thread));
    let mut sources = bits::none(space.size(thread));
    for (label, arrivals) in tables.automata[thread.index()].labels.keys().zip(&space.arrivals[thread.index()]) {
        let interferes = mentions.disturbed_by(thread, label);
        if (interferes || !free)
            && label.touches.iter().all(|touch| can_lead_into(space, cube, touch))
            && wanted(thread, label)
            && arrivals.sources(own, !interferes, &mut sources)
        {
            visit(label, &sources)?;
            sources.fill(0);
        }
    }
    Ok(())
}

/// The locations and shadows that a cube speaks of.
pub(super) struct Mentions {
    locations: Vec<bool>,
    shadows: SmallVec<[Shadow; 4]>,
}

impl Mentions {
    pub fn new(tables: &Tables, space: &Space, cube: &Cube) -> Mentions {
        let mut locations: Vec<bool> = tables.locs().map(|loc| !cube.is_free(space, loc)).collect();
        cube.options().for_each(|option| locations[option.loc.index()] = true);
        for list in &cube.lists {
            if let Holder::Newest(loc) = list.holder {
                locations[loc.index()] = true;
            }
        }
        Mentions { locations, shadows: cube.lists.iter().filter_map(|list| list.behind).collect() }
    }

    /// Any other step only moves views on, so it brings no memory into the cube.
    pub fn disturbed_by(&self, thread: Tid, label: &Label) -> bool {
        label.touches.iter().any(|touch| touch.written.is_some() && self.locations[touch.loc.index()])
            || self.shadows.iter().any(|&shadow| label.shadow(thread) == Some(shadow))
    }
}

/// Takes the memory of `cube` back over `label`, which must be able to lead into it, and visits that in each box.
pub(super) fn undo_label<E>(
    tables: &Tables,
    space: &Space,
    boxes: &[Cube],
    thread: Tid,
    label: &Label,
    cube: &mut Cube,
    visit: &mut impl FnMut(&mut Cube) -> Result<(), E>,
) -> Result<(), E> {
    if space.views().is_some() {
        return views::undo(tables, space, thread, label, cube, visit);
    }
    let mut narrowed = Cube::default();
    undo(tables, space, thread, &label.touches, cube, &mut |before: &Cube| {
        boxes.iter().try_for_each(|inside| {
            narrowed.clone_from(before);
            narrowed.narrow(inside);
            visit(&mut narrowed)
        })
    })
}

/// Whether the latest value that `touch` leaves behind is one that `cube` allows.
pub(super) fn can_lead_into(space: &Space, cube: &Cube, touch: &Touch<ValueId>) -> bool {
    let left = match space.memory {
        _ if space.interleaved() => touch.written.or(touch.read),
        Memory::Sequential | Memory::Appending => touch.written,
        Memory::Views(_) => None,
    };
    left.is_none_or(|value| bits::contains(cube.set(space, touch.loc), value.index()))
}

/// Takes `cube` back over `label`.
fn undo<E>(
    tables: &Tables,
    space: &Space,
    thread: Tid,
    label: &[Touch<ValueId>],
    cube: &mut Cube,
    emit: &mut impl FnMut(&Cube) -> Result<(), E>,
) -> Result<(), E> {
    for touch in label.iter().filter(|touch| space.interleaved() || touch.written.is_some()) {
        match touch.read {
            Some(value) => bits::only(cube.set_mut(space, touch.loc), value.index()),
            None => cube.free(space, touch.loc),
        }
    }
    match *label {
        _ if space.interleaved() => emit(cube),
        [Touch { loc, read: Some(value), written: None }] => undo_read(tables, space, thread, loc, value, cube, emit),
        [Touch { loc, read, written: Some(value) }] => undo_write(space, thread, loc, value, cube, &mut |cube| {
            if read.is_some() {
                prefix(cube, thread, &Opt::last(space, loc));
            }
            emit(cube)
        }),
        _ => emit(cube),
    }
}

fn prefix(cube: &mut Cube, thread: Tid, option: &Opt) {
    cube.lists
        .iter_mut()
        .filter(|list| list.holder == Holder::Cur(thread))
        .for_each(|list| list.options.insert(0, option.clone()));
}

fn undo_read<E>(
    tables: &Tables,
    space: &Space,
    thread: Tid,
    loc: Loc,
    value: ValueId,
    cube: &mut Cube,
    emit: &mut impl FnMut(&Cube) -> Result<(), E>,
) -> Result<(), E> {
    let option = Opt::any_of(space, loc, [value]);
    let lists = cube.lists.iter().filter(|list| list.holder == Holder::Cur(thread)).count();
    if lists == 0 {
        cube.lists.push(List::of(thread, [option]));
        return emit(cube);
    }
    prefix(cube, thread, &option);
    if lists == 1 {
        return emit(cube);
    }
    // Two lists may each be readable after some message of this value, yet after no single one.
    // One writer's messages are ordered by their views, so there the earliest serves both.
    tables.writers[loc.index()][value.index()].iter().try_for_each(|&writer| {
        cube.lists
            .iter_mut()
            .filter(|list| list.holder == Holder::Cur(thread))
            .for_each(|list| list.options[0].writer = writer);
        emit(cube)
    })
}

fn undo_write<E>(
    space: &Space,
    thread: Tid,
    loc: Loc,
    value: ValueId,
    cube: &mut Cube,
    emit: &mut impl FnMut(&mut Cube) -> Result<(), E>,
) -> Result<(), E> {
    if cube.options().all(|option| option.loc != loc) {
        return emit(cube);
    }
    let lists = std::mem::take(&mut cube.lists);
    let splits: SmallVec<[_; 4]> = lists.iter().map(|list| splits(list, thread, loc, value)).collect();
    if splits.iter().any(SmallVec::is_empty) {
        return Ok(());
    }
    let mut chosen: SmallVec<[usize; 4]> = smallvec![0; lists.len()];
    loop {
        cube.lists.clear();
        for ((list, splits), &choice) in lists.iter().zip(&splits).zip(&chosen) {
            let (old, new) = list.options.split_at(splits[choice]);
            let rest: Options = new.iter().filter(|option| option.loc != loc).cloned().collect();
            let mut options: Options = old.iter().chain(&rest).cloned().collect();
            for option in options.iter_mut().filter(|option| option.loc == loc && option.stale) {
                option.stale = false;
                option.letters.copy_from_slice(space.full(loc));
            }
            cube.lists.push(List { options, ..*list });
            cube.lists.push(List { holder: Holder::Cur(thread), options: rest, behind: None });
        }
        cube.lists.retain(|list| !list.options.is_empty());
        emit(cube)?;
        if !advance(&mut chosen, |list| splits[list].len()) {
            return Ok(());
        }
    }
}

/// Each position at which `list` can first read the message that `writer` has just written.
fn splits(list: &List, writer: Tid, loc: Loc, value: ValueId) -> SmallVec<[usize; 4]> {
    let options = &list.options;
    let takes_new = |option: &Opt| option.loc != loc || option.accepts(value, Writer::Thread(writer), true);
    let takes_old = |option: &Opt| option.loc != loc || !(option.last || list.holder == Holder::Cur(writer));
    let earliest = options.iter().rposition(|option| !takes_new(option)).map_or(0, |index| index + 1);
    let latest = options.iter().position(|option| !takes_old(option)).unwrap_or(options.len());
    (earliest..=latest).filter(|&at| options.get(at).is_none_or(|option| option.loc == loc)).collect()
}

/// Counts on in `digits`, each below its `base`, and says whether there was a next number.
pub fn advance(digits: &mut [usize], base: impl Fn(usize) -> usize) -> bool {
    let Some(next) = (0..digits.len()).find(|&at| digits[at] + 1 < base(at)) else { return false };
    digits[..next].fill(0);
    digits[next] += 1;
    true
}
