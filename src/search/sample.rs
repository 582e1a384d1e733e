//! A state of the view machine, and whether a cube holds it.

use smallvec::SmallVec;

use crate::cube::{Cube, List, Opt, Space, bits};
use crate::machine::views::{Clock, Memory};
use crate::program::Component;
use crate::tables::{Origin, StateId};

#[derive(Debug, Default)]
pub struct Sample {
    pub states: SmallVec<[StateId; 6]>,
    pub memory: Memory,
}

impl Clone for Sample {
    fn clone(&self) -> Sample {
        Sample { states: SmallVec::from_slice(&self.states), memory: self.memory.clone() }
    }

    fn clone_from(&mut self, source: &Sample) {
        self.states.clone_from(&source.states);
        self.memory.clone_from(&source.memory);
    }
}

impl Sample {
    pub fn start(origin: &Origin, sequential: bool) -> Sample {
        let memory = Memory::new(origin.states.len(), &origin.values, sequential);
        Sample { states: SmallVec::from_slice(&origin.states), memory }
    }

    pub fn entry(&self, component: Component) -> usize {
        match component {
            Component::Thread(thread) => self.states[thread.index()].index(),
            Component::Location(loc) => self.memory.latest(loc).index(),
        }
    }

    pub fn lies_in(&self, space: &Space, cube: &Cube) -> bool {
        space.components().all(|component| bits::contains(cube.set(space, component), self.entry(component)))
            && cube.lists.iter().all(|list| self.can_read(list))
    }

    pub fn can_read(&self, list: &List) -> bool {
        self.reads_from(self.memory.clock(list.thread), &list.options)
    }

    fn reads_from(&self, clock: &[u32], options: &[Opt]) -> bool {
        let Some((option, rest)) = options.split_first() else { return true };
        let oldest = if option.last { 0 } else { self.memory.oldest(clock, option.loc) };
        let mut tried: SmallVec<[_; 8]> = SmallVec::new();
        (0..=oldest).rev().any(|age| {
            let message = self.memory.message(option.loc, age);
            // Of one writer's messages the earliest has the smallest view, so no later one can do better.
            if !option.accepts(message.value(), message.writer(), age == 0) || tried.contains(&message.writer()) {
                return false;
            }
            tried.push(message.writer());
            rest.is_empty() || {
                let mut joined = Clock::from_slice(clock);
                message.join_into(&mut joined);
                self.reads_from(&joined, rest)
            }
        })
    }
}
