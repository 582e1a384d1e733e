//! Export to Coq, and replay.
