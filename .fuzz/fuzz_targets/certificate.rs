//! The certificate reader, its printer and the built-in checker.

#![no_main]

use sracert::Certificate;
use sracert_fuzz::options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(certificate) = Certificate::parse(text) {
        assert_eq!(Certificate::parse(&certificate.to_string()).as_ref(), Ok(&certificate));
        let _ = certificate.check(&options());
    }
});
