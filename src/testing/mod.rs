//! What the tests share: seeded random programs, and an oracle written straight from the axioms.
//!
//! Invariant: the oracle shares no code with the machines, the tables or the searches.

mod agreement;
pub mod generate;
mod graph;
pub mod oracle;

/// The seeds of a test. `SRACERT_SEEDS=a..b` in the environment picks others, for a long run or to repeat a failure.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SRACERT_SEEDS") else { return 0..count };
    let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("SRACERT_SEEDS is a range such as 0..1000")
}
