//! Text, JSON, HTML and DOT.
