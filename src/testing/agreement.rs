//! The backward search against the oracle, against itself without guesses, and across the models.
