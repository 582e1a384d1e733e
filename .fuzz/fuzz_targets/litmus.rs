//! The litmus reader.

#![no_main]

use sracert::{Format, Source};
use sracert_fuzz::options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Source::new(Format::Litmus, "main.litmus", text).validate(&options());
});
