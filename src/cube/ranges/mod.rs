//! Predecessors by many labels at once, for locations with many values.
//!
//! Invariant: each predecessor of `pre` is one of these with its sets narrowed, and these hold no other state.

mod arrivals;
mod merge;

pub use arrivals::Arrivals;
pub use merge::Merger;

use super::bits::{self, Bits};
use super::pre::{Mentions, each_label, undo_label};
use super::{Cube, Memory, Space};
use crate::certificate::Holder;
use crate::program::{Loc, Tid};
use crate::tables::{Label, Tables, Touch, ValueId};

/// How many batches a label is held against. Those that it could join are nearly always the last.
const RECENT: usize = 8;

/// Labels that differ only in their values.
struct Batch<'t> {
    first: &'t Label,
    sources: Bits,
    alike: Alike,
}

enum Alike {
    /// Stores of values that the cube can't tell apart, as [`profile`] sees them.
    Stores(u128),
    /// Loads of these values, all from the same sources.
    Loads(Bits),
}

/// Which of the letters of `value` each option of `cube` on `loc` accepts, unless it has too many of those.
fn profile(cube: &Cube, space: &Space, loc: Loc, value: ValueId) -> Option<u128> {
    let width = space.full(loc).len();
    let mut sets = cube.options().filter(|option| option.loc == loc).flat_map(|option| option.letters.chunks(width));
    let latest = 2 + u128::from(bits::contains(cube.set(space, loc), value.index()));
    sets.try_fold(latest, |so_far, set| Some(so_far.checked_mul(2)? + u128::from(bits::contains(set, value.index()))))
}

/// Visits the predecessors of `cube` by the steps that are `wanted`, narrowed to each of `boxes`, with the thread that steps.
pub fn each_range<E>(
    tables: &Tables,
    space: &Space,
    boxes: &[Cube],
    cube: &Cube,
    wanted: impl Fn(Tid, &Label) -> bool,
    mut visit: impl FnMut(Tid, &mut Cube) -> Result<(), E>,
) -> Result<(), E> {
    let (mentions, mut before) = (Mentions::new(tables, space, cube), Cube::default());
    for thread in tables.tids() {
        let mut undo = |label: &Label, sources: &[u64], loaded: Option<&Bits>| {
            before.clone_from(cube);
            before.set_mut(space, thread).copy_from_slice(sources);
            undo_label(tables, space, boxes, thread, label, &mut before, &mut |before| {
                let own = before.lists.iter_mut().find(|list| list.holder == Holder::Cur(thread));
                if let (Some(values), Some(list)) = (loaded, own) {
                    list.options[0].letters.clone_from(values);
                }
                visit(thread, before)
            })
        };
        // With two lists, a load of any of several values would let each of them start with a different one.
        let one_list = space.memory == Memory::Appending
            && cube.lists.iter().filter(|list| list.holder == Holder::Cur(thread)).count() <= 1;
        let mut batches = Vec::<Batch>::new();
        each_label(tables, space, (cube, &mentions), thread, &wanted, |label, sources| {
            let place = |label: &Label| (label.touches[0].loc, label.order);
            let mut recent = batches.iter_mut().rev().take(RECENT).filter(|batch| place(batch.first) == place(label));
            let stored = match label.touches[..] {
                [Touch { loc, read: None, written: Some(value) }] => profile(cube, space, loc, value),
                _ => None,
            };
            let alike = match (&label.touches[..], stored) {
                (_, Some(profile)) => {
                    let batch = recent.find(|batch| matches!(batch.alike, Alike::Stores(other) if other == profile));
                    batch
                        .map(|batch| bits::unite(&mut batch.sources, sources))
                        .is_none()
                        .then_some(Alike::Stores(profile))
                }
                (&[Touch { loc, read: Some(value), written: None }], _) if one_list => {
                    let values = recent.find_map(|batch| match &mut batch.alike {
                        Alike::Loads(values) if *batch.sources == *sources => Some(values),
                        _ => None,
                    });
                    let joined = values.map(|values| bits::insert(values, value.index())).is_some();
                    (!joined).then(|| Alike::Loads(bits::from_entries(space.size(loc), [value.index()])))
                }
                _ => {
                    undo(label, sources, None)?;
                    None
                }
            };
            batches.extend(alike.map(|alike| Batch { first: label, sources: Bits::from_slice(sources), alike }));
            Ok(())
        })?;
        for Batch { first, sources, alike } in &batches {
            undo(first, sources, if let Alike::Loads(values) = alike { Some(values) } else { None })?;
        }
    }
    Ok(())
}
