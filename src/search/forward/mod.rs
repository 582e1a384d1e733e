//! Exhaustive forward exploration.
