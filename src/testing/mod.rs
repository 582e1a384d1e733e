//! Random programs, and oracles that share no code with the search.
