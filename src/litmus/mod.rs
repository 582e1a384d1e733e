//! The final states of a litmus test.
