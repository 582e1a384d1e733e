//! Values and automata.
