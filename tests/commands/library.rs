//! The library's API, beyond the path that its doctest takes.

use std::time::Duration;

use sracert::{Certificate, Error, Format, Model, Options, Source, Verdict};

use crate::{BROKEN, UNKNOWN, UNSAFE};

fn source(text: &str) -> Source {
    Source::new(Format::Sra, "a.sra", text)
}

#[test]
fn constants_and_further_files_reach_the_reader() {
    let source = source("include \"n.sra\"; shared x = 0; thread A { x := N; } never x == 2;");
    let (source, options) = (source.with_file("n.sra", "const N = 1;"), Options::default());
    assert_eq!(source.check(&options).unwrap().verdict, Verdict::Safe);
    let outcome = source.define("N", "2").check(&options).unwrap();
    assert!(outcome.verdict == Verdict::Unsafe && outcome.report.contains("write x = 2"), "{}", outcome.report);
}

#[test]
fn each_failure_has_its_kind() {
    let mut options = Options::default();
    assert!(matches!(source(BROKEN).validate(&options), Err(Error::Input(why)) if why.starts_with("a.sra:3:8: ")));
    assert!(matches!(Certificate::parse("(certificate"), Err(Error::Input(_))));
    let unknown = source(UNKNOWN).check(&options).unwrap();
    assert_eq!((unknown.verdict, unknown.certificate), (Verdict::Unknown, None));

    let text = source(UNSAFE).check(&options).unwrap().certificate.unwrap().to_string();
    let forged = Certificate::parse(&text.replace("(claim sra", "(claim sc")).unwrap();
    assert!(matches!(forged.check(&options), Err(Error::Rejected(_))));

    options.timeout = Some(Duration::ZERO);
    assert_eq!(source(UNSAFE).check(&options).unwrap().verdict, Verdict::Unknown);
    assert!(matches!(Certificate::parse(&text).unwrap().replay(&options), Err(Error::Unknown(_))));
    (options.model, options.races) = (Model::Sc, true);
    assert!(matches!(source(UNSAFE).check(&options), Err(Error::Input(_))));
}
