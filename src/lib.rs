//! A model checker for release/acquire programs, whose answers Coq replays.
//!
//! `docs/architecture.md` is the map of these modules.

#![warn(missing_docs)]

mod api;
mod certificate;
mod check;
#[doc(hidden)]
pub mod cli;
mod coq;
mod cube;
mod decide;
mod explain;
mod front;
mod limits;
mod litmus;
mod machine;
mod parallel;
mod program;
mod report;
mod search;
mod tables;
#[cfg(test)]
mod testing;

pub use api::*;
