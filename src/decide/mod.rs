//! From a compiled source to a certified verdict.
