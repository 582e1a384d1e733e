//! What the fuzz targets share. Each looks for an input that ends in a panic, a hang or too much memory.

use std::time::Duration;

/// With a time limit, so that only a loop which ignores it counts as a hang.
pub fn options() -> sracert::Options {
    let mut options = sracert::Options::default();
    options.timeout = Some(Duration::from_secs(2));
    options
}
