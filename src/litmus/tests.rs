//! Final states with loops, races and certificates.
