//! The `.sra` reader. What follows a form feed is the file `lib.sra`.

#![no_main]

use sracert::{Format, Source};
use sracert_fuzz::options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (main, library) = text.split_once('\x0c').unwrap_or((text, ""));
    let _ = Source::new(Format::Sra, "main.sra", main).with_file("lib.sra", library).validate(&options());
});
