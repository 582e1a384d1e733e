//! The states of the threads, by their place in the code.
//!
//! Samples tell the states at one place apart by accident, and a guess that follows them there takes a long proof.
//! So guesses grow by whole places where they can.

use std::collections::BTreeMap;

use crate::program::Tid;
use crate::search::facets::Facets;
use crate::tables::{Strides, Tables};

#[derive(Debug)]
pub struct Places {
    /// For each place that several threads have, their states there, by rising thread. Their code is of one length.
    pub shared: Vec<Vec<(Tid, usize)>>,
    /// By thread: one facet, whose blocks are its places. There are none if no place has two states of a thread.
    pub blocks: Vec<Facets>,
}

impl Places {
    pub fn new(strides: &Strides, tables: &Tables) -> Places {
        let (mut shared, mut blocks) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (thread, states) in tables.tids().zip(&tables.entries.states) {
            let length = strides.program.threads[thread.index()].code.len();
            for (entry, state) in states.iter().enumerate() {
                shared.entry((length, state.place)).or_default().push((thread, entry));
            }
            blocks.push(Facets::new(vec![states.iter().map(|state| state.place.0).collect()]));
        }
        if shared.values().all(|states| states.is_sorted_by(|a, b| a.0 < b.0)) {
            blocks.clear();
        }
        let several = |states: &Vec<(Tid, usize)>| states[0].0 != states[states.len() - 1].0;
        Places { shared: shared.into_values().filter(several).collect(), blocks }
    }
}
