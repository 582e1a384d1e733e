//! Adding entries to the tables, as far as their limits allow.

use super::{Dead, Stepper};
use crate::program::{Loc, Reg, Snapshot, State, Tid};
use crate::search::tuning::{MOST_STATES, MOST_VALUES};
use crate::search::{Counter, Unknown};
use crate::tables::{Entries, Origin, Path, StateId, ValueId};

impl Stepper<'_> {
    /// Lists what `path` writes, and returns the state that it settles in.
    pub fn follow(
        &mut self,
        thread: Tid,
        mut path: Path,
        writes: &mut impl Extend<(Loc, ValueId)>,
    ) -> Result<State, Dead> {
        if path.faults {
            return Err(Dead::Fault(thread, path.state.place));
        }
        for touch in path.touches.iter().filter(|touch| touch.written.is_some()) {
            writes.extend([(touch.loc, self.add_value(touch.loc, touch.written).map_err(Dead::Full)?)]);
        }
        self.folded += self.strides.fold(thread, &mut path.state);
        Ok(path.state)
    }

    /// Lists a settled state.
    pub fn enter(&mut self, thread: Tid, state: &State) -> Result<StateId, Dead> {
        self.add_state(thread, self.strides.registers.clean(thread, state)).map_err(Dead::Full)
    }

    /// Lists the program's starts.
    pub fn enter_starts(&mut self) -> Result<Vec<Origin>, Unknown> {
        let (strides, mut origins) = (self.strides, Vec::new());
        for start in &strides.program.starts {
            self.budget.check()?;
            let states = strides.program.tids().map(|t| self.add_state(t, strides.settle(t, State::start(start, t))));
            let states = states.collect::<Result<_, _>>().map_err(Unknown::Growth)?;
            let values = strides.program.locs().map(|loc| self.add_value(loc, start.memory[loc.index()]));
            origins.push(Origin { states, values: values.collect::<Result<_, _>>().map_err(Unknown::Growth)? });
        }
        Ok(origins)
    }

    /// Lists the values of `other` too, and says whether any was new.
    pub fn take_values(&mut self, other: &Entries) -> bool {
        let growth = self.growth;
        for (loc, values) in self.strides.program.locs().zip(&other.values) {
            // A table that is full says so itself.
            values.iter().for_each(|&value| _ = self.add_value(loc, value));
        }
        self.growth > growth
    }

    fn add_value(&mut self, loc: Loc, value: Option<i64>) -> Result<ValueId, Counter> {
        if let Some(known) = self.entries.find_value(loc, value) {
            return Ok(known);
        }
        if self.entries.len(loc.into()) >= MOST_VALUES {
            return Err(*self.full.get_or_insert(Counter::Location(loc)));
        }
        self.growth += 1;
        Ok(ValueId::new(self.entries.values[loc.index()].insert_full(value).0))
    }

    fn add_state(&mut self, thread: Tid, state: Snapshot) -> Result<StateId, Counter> {
        if let Some(known) = self.entries.find_state(thread, &state) {
            return Ok(known);
        }
        if self.entries.len(thread.into()) >= MOST_STATES {
            let full = self.full.or_else(|| self.widest().map(|(counter, _)| counter));
            return Err(*self.full.insert(full.unwrap_or(Counter::Register(thread, Reg(0)))));
        }
        self.growth += 1;
        Ok(StateId::new(self.entries.states[thread.index()].insert_full(state).0))
    }

    /// The location or register with the most values, and how many it has.
    pub fn widest(&self) -> Option<(Counter, usize)> {
        let program = self.strides.program;
        let registers = program.tids().flat_map(|thread| {
            let states = &self.entries.states[thread.index()];
            let mut held: Vec<(Reg, i64)> = states.iter().flat_map(|state| state.registers.iter().copied()).collect();
            held.sort_unstable();
            held.dedup();
            let runs = held.chunk_by(|a, b| a.0 == b.0);
            runs.map(|run| (Counter::Register(thread, run[0].0), run.len())).collect::<Vec<_>>()
        });
        // A register that copies a location may run a value or two ahead of it. The location is to blame.
        let locations = program.locs().map(|loc| (Counter::Location(loc), self.entries.len(loc.into()) + 2));
        registers.chain(locations).max_by_key(|&(_, values)| values)
    }
}
