//! What is known of each slot: its values, and which threads touch it.
//!
//! Invariant: knowledge only grows. A slot counts as one thread's until a second touches it.

use super::domain::{Domain, Window};
use super::layout::{Layout, SlotId};
use crate::program::Tid;

/// Which threads do something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    Nobody,
    Only(Tid),
    Several,
}

impl Who {
    fn add(&mut self, thread: Tid) -> bool {
        let more = if *self == Who::Nobody || *self == Who::Only(thread) { Who::Only(thread) } else { Who::Several };
        std::mem::replace(self, more) != more
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Constant,
    Register(Tid),
    Location,
}

#[derive(Debug)]
pub struct Known {
    pub initial: Domain,
    /// Every value that it ever holds.
    pub domain: Domain,
    pub touchers: Who,
    pub writers: Who,
}

#[derive(Debug, Default)]
pub struct Store {
    pub window: Window,
    slots: Vec<Known>,
    /// For each slot, its class.
    classes: Vec<usize>,
    /// For each class, the values of all its slots.
    numberings: Vec<Domain>,
}

impl Store {
    pub fn new(layout: &Layout, window: Window) -> Store {
        let mut values = vec![Vec::new(); layout.classes.len()];
        let slots = layout.slots.iter().map(|slot| {
            let initial = Domain::closed(slot.starts.iter().cloned());
            values[slot.class].extend(initial.values.iter().cloned());
            Known { domain: initial.clone(), initial, touchers: Who::Nobody, writers: Who::Nobody }
        });
        let (slots, classes) = (slots.collect(), layout.slots.iter().map(|slot| slot.class).collect());
        Store { window, slots, classes, numberings: values.into_iter().map(Domain::closed).collect() }
    }

    pub fn known(&self, slot: SlotId) -> &Known {
        &self.slots[slot.index()]
    }

    /// The domain by which the values of `slot` are numbered.
    pub fn numbering(&self, slot: SlotId) -> &Domain {
        &self.numberings[self.classes[slot.index()]]
    }

    pub fn home(&self, slot: SlotId) -> Home {
        let known = self.known(slot);
        match known.touchers {
            _ if known.writers == Who::Nobody && known.initial.is_single() => Home::Constant,
            Who::Only(thread) => Home::Register(thread),
            Who::Nobody | Who::Several => Home::Location,
        }
    }

    /// Whether it is already known that threads communicate through `slot`.
    pub fn is_shared(&self, slot: SlotId) -> bool {
        self.known(slot).touchers == Who::Several && self.home(slot) == Home::Location
    }

    /// Records that `thread` touches `slot`, and perhaps writes these values. Says whether that is news.
    pub fn touch(&mut self, slot: SlotId, thread: Tid, written: Option<&Domain>) -> bool {
        let known = &mut self.slots[slot.index()];
        let mut news = known.touchers.add(thread);
        if let Some(written) = written {
            news |= known.writers.add(thread);
            if known.domain.join(written) {
                self.numberings[self.classes[slot.index()]].join(written);
                news = true;
            }
        }
        news
    }
}
