//! Leaving out of the tables the updates that no run makes, where they spoil a symmetry.
//!
//! A thread that unlocks a packed word by subtracting 1 has an edge for each listed value, also for one with no lock bit.
//! That edge borrows from the field above, which names a thread. Once it is *barred* it is an escape, which the proof
//! shows to be out of reach, and the renamings need not keep it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scout;
use crate::cube::Space;
use crate::program::Loc;
use crate::search::Stop;
use crate::search::backward::Problem;
use crate::search::sampling::Stepper;
use crate::search::symmetry::Group;
use crate::search::tuning::{BARRING_GAIN, FIRST_SURVEY};
use crate::tables::{Entries, Table, Tables, ValueId};

/// Each is a location, with the value that is read there and the one that is written.
type Updates = FxHashSet<(Loc, ValueId, ValueId)>;

/// The order that the group would have, if all threads of one size were alike.
fn greatest_order(sizes: impl Iterator<Item = usize>) -> usize {
    let mut alike = FxHashMap::<usize, usize>::default();
    sizes.fold(1, |order: usize, size| {
        order.saturating_mul(*alike.entry(size).and_modify(|count| *count += 1).or_insert(1))
    })
}

impl Scout<'_> {
    /// The updates to bar, if that gives a larger group than `problem` has. None has been met by `stepper`.
    /// If runs meet values that its tables lack, those may be what spoils the group, and the tables grow by them.
    pub fn barring(&mut self, problem: &Problem, stepper: &mut Stepper) -> Result<Option<Updates>, Stop> {
        let Problem { strides, tables, space, group, boxes, options, budget, .. } = problem;
        let may_rename = options.symmetry && *boxes == [space.whole().clone()] && !strides.model.stores_exchange();
        let by_code = greatest_order(strides.program.threads.iter().map(|thread| thread.code.len()));
        let by_states = greatest_order(tables.entries.states.iter().map(Table::len));
        if !may_rename || by_code.max(by_states) / group.order() < BARRING_GAIN {
            return Ok(None);
        }
        let touches = tables.labels().flat_map(|(_, label)| &label.touches);
        let updates = touches.filter_map(|touch| Some((touch.loc, touch.read?, touch.written?)));
        let mut barred = tables.entries.barred.clone();
        barred.extend(updates.filter(|update| !stepper.updates.contains(update)));
        self.strike_made(&mut barred, &tables.entries)?;
        if self.runner.as_ref().is_some_and(|runner| stepper.take_values(&runner.stepper.entries)) {
            return Err(Stop::Grown);
        }
        if barred == tables.entries.barred {
            return Ok(None);
        }
        let tables =
            Tables::new(strides, Entries { barred, ..tables.entries.clone() }, tables.origins.clone(), budget)?;
        let order = Group::find(&tables, &Space::new(&tables, space.memory.clone()), budget)?.order();
        Ok((order > group.order()).then_some(tables.entries.barred))
    }

    /// Removes the `updates` that runs make. The runs go on until their later half has removed none.
    fn strike_made(&mut self, updates: &mut Updates, entries: &Entries) -> Result<(), Stop> {
        let (first, mut work) = (self.spent, FIRST_SURVEY);
        while self.spent - first < work {
            let found = self.run().map_err(Stop::Unknown)?;
            self.stop_at(found)?;
            let own = &self.runner.as_ref().expect("it has made a run").stepper;
            let before = updates.len();
            updates.retain(|&(loc, read, written)| {
                let find = |value| own.entries.find_value(loc, entries.value(loc, value));
                find(read).zip(find(written)).is_none_or(|(read, written)| !own.updates.contains(&(loc, read, written)))
            });
            self.spent += 4 * before;
            if updates.len() < before {
                work = work.max(2 * (self.spent - first));
            }
        }
        Ok(())
    }
}
