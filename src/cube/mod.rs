//! Cubes, their predecessors, and cover.
