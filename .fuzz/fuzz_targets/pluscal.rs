//! The PlusCal reader, under SRA and SC. What follows a form feed is the `.cfg`.

#![no_main]

use sracert::{Format, Model, Source};
use sracert_fuzz::options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (module, cfg) = text.split_once('\x0c').unwrap_or((text, ""));
    let source = Source::new(Format::PlusCal, "Main.tla", module).with_file("Main.cfg", cfg);
    for model in [Model::Sra, Model::Sc] {
        let mut options = options();
        options.model = model;
        let _ = source.validate(&options);
    }
});
