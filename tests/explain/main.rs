//! `sracert explain`. Snapshots come from the fixed certificates beside this file, so the search can't change them.

mod browser;
mod coverage;
mod page;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A folder to run commands in.
struct Desk(TempDir);

struct Said {
    code: i32,
    out: String,
    err: String,
}

fn certificates() -> PathBuf {
    support::repository().join("tests/explain/certificates")
}

fn fixed(name: &str) -> String {
    fs::read_to_string(certificates().join(format!("{name}.cert"))).unwrap()
}

fn run_in(folder: &Path, args: &[&str]) -> Said {
    let output = support::sracert().current_dir(folder).args(args).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Said { code: output.status.code().unwrap(), out, err }
}

impl Desk {
    fn with(name: &str, text: &str) -> Desk {
        let desk = Desk(TempDir::new().unwrap());
        fs::write(desk.path(name), text).unwrap();
        desk
    }

    /// With the certificate `a.cert` for this program.
    fn checked(program: &str, options: &[&str]) -> Desk {
        let desk = Desk::with("a.sra", program);
        let said = desk.run(&[&["check", "a.sra", "--cert", "a.cert"], options].concat());
        assert!(said.code < 2, "{}{}", said.out, said.err);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, args: &[&str]) -> Said {
        run_in(self.0.path(), args)
    }

    /// Explains `a.cert`, which must be accepted.
    fn explain(&self, options: &[&str]) -> String {
        let said = self.run(&[&["explain", "a.cert"], options].concat());
        assert_eq!((said.code, &*said.err), (0, ""), "{}", said.out);
        said.out
    }
}

fn explained(name: &str, options: &[&str]) -> String {
    Desk::with("a.cert", &fixed(name)).explain(options)
}

#[test]
fn witnesses_are_told_thread_by_thread() {
    for name in ["stale-read", "race", "hang", "ra-order", "pluscal-witness"] {
        insta::assert_snapshot!(name, explained(name, &[]));
    }
}

#[test]
fn bases_are_told_fact_by_fact() {
    for name in ["peterson", "symmetric", "litmus", "pluscal-basis"] {
        insta::assert_snapshot!(name, explained(name, &[]));
    }
}

#[test]
fn the_graph_has_po_rf_and_mo() {
    let desk = Desk::with("a.cert", &fixed("stale-read"));
    desk.explain(&["--dot", "a.dot"]);
    insta::assert_snapshot!("dot", desk.read("a.dot"));
}

#[test]
fn a_long_witness_is_shrunk_first() {
    let own = fixed("stale-read");
    // A whole round of P(0), alone, comes before the same run.
    let round = "(0 1) (0 1) (0 0) (0 0) (0 0) (0 2) (0 0) (0 3) (0 2) (0 0) (0 0) (1 1) (1 3) (1 0) (1 0)";
    let long = format!("{}(steps {round}) (spins)))", &own[..own.find("(steps").unwrap()]);
    let text = Desk::with("a.cert", &long).explain(&[]);
    assert!(text.contains("The certificate's own run has 10 steps"), "{text}");
    assert!(text.contains("     6 │") && !text.contains("     7 │"), "{text}");
}

#[test]
fn a_source_that_lies_is_not_used() {
    let other_program = fixed("peterson").replace("XCHG(turn, 1 - i);", "turn := 1 - i;");
    insta::assert_snapshot!("lying-source", Desk::with("a.cert", &other_program).explain(&[]));
    for (from, to, why) in [("exclusive cs;", "", "its property is not"), ("thread P", "thread", "does not compile")] {
        let desk = Desk::with("a.cert", &fixed("stale-read").replace(from, to));
        let text = desk.explain(&["--all", "--html", "a.html", "--dot", "a.dot"]);
        assert!(text.starts_with("a.cert: the core program is unsafe") && text.contains(why), "{text}");
        for output in [text, desk.read("a.html"), desk.read("a.dot")] {
            assert!(output.contains("x0 = 1") && !output.contains("flag[") && !output.contains("P(0)"), "{output}");
        }
    }
}

#[test]
fn a_rejected_certificate_is_not_explained_and_writes_no_file() {
    let desk = Desk::with("a.cert", &fixed("stale-read").replace("(claim sra", "(claim sc"));
    let said = desk.run(&["explain", "a.cert", "--html", "a.html", "--dot", "a.dot"]);
    assert_eq!(said.code, 1);
    insta::assert_snapshot!("rejected", said.out);
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 1);
}

#[test]
fn bad_usage_is_refused_and_loses_nothing() {
    let desk = Desk::with("a.cert", &fixed("peterson"));
    for (args, message) in [
        (&["a.cert", "--dot", "a.dot"][..], "--dot draws a run"),
        (&["a.cert", "--html", "./a.cert"], "will not overwrite"),
        (&["a.cert", "--html", "out", "--dot", "./out"], "the same file"),
        (&["a.cert", "--html", "no/such/folder.html"], "cannot write"),
        (&["missing.cert"], "missing.cert"),
    ] {
        let said = desk.run(&[&["explain"], args].concat());
        assert!(said.code == 2 && said.out.is_empty() && said.err.contains(message), "{args:?}: {}", said.err);
    }
    assert_eq!((desk.read("a.cert"), fs::read_dir(desk.0.path()).unwrap().count()), (fixed("peterson"), 1));
    let said = desk.run(&["explain", "a.cert", "--timeout", "0.000001"]);
    assert!(said.code == 3 && said.out.contains("unknown: the time limit"), "{}", said.out);
}

#[test]
fn long_output_is_cut_unless_all_is_asked_for() {
    let stores = "x := 1; x := 0; ".repeat(60);
    let goals = "reachable x == 1;\n".repeat(6);
    let desk = Desk::checked(&format!("shared x = 0;\nthread A {{ {stores} }}\nnever x == 2;\n{goals}"), &[]);
    let (short, all) = (desk.explain(&[]), desk.explain(&["--all"]));
    assert!(short.contains("--all shows 2 more claims") && short.contains("more rows"), "{short}");
    assert!(!short.contains("#120") && all.contains("#120") && all.contains("The run of claim 7"), "{all}");
    assert!(!all.contains("--all") && all.contains("The text of a.sra"), "{all}");
}

#[test]
fn text_from_a_certificate_stays_text() {
    let nasty = "<img src=x>&amp;\u{1b}[2J\u{202e}";
    let certificate = fixed("pluscal-witness")
        .replace("Handoff.tla", &format!("\\\"];\\\\N\n{nasty}"))
        .replace("(* note *)", &format!("(* {nasty} *)"))
        .replace("ready", "<b>&lt;");
    let desk = Desk::with("a.cert", &certificate);
    let text = desk.explain(&["--all", "--html", "a.html", "--dot", "a.dot"]);
    assert!(text.contains("compiles to exactly") && text.contains("<img src=x>&amp;\\u{1b}[2J\\u{202e}"), "{text}");
    let (html, dot) = (desk.read("a.html"), desk.read("a.dot"));
    for output in [&text, &html, &dot] {
        assert!(!output.contains(['\u{1b}', '\u{202e}']) && !output.contains("N\n"), "{output}");
    }
    assert!(!html.contains("<img") && !html.contains("<b>&") && html.contains("&#60;b&#62;&#38;lt;"), "{html}");
    assert!(dot.contains(r#"label="\"];\\N\\n<img src=x>&amp;amp;\\u{1b}"#), "{dot}");
    assert!(dot.contains(r#"\"<b>&amp;lt;\"""#), "{dot}");
}

/// Whatever is done to a certificate, `explain` accepts it exactly if the built-in checker does.
#[test]
fn altered_certificates_never_cause_a_panic() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut codes = std::collections::BTreeSet::new();
    for name in ["stale-read", "race", "hang", "ra-order", "peterson", "symmetric", "litmus"] {
        let text = fixed(name);
        let body = text.find("(claim").unwrap();
        let digits: Vec<usize> = (body..text.len()).filter(|&at| text.as_bytes()[at].is_ascii_digit()).collect();
        for _ in 0..16 {
            let (at, mut altered) = (digits[rng.usize(..digits.len())], text.clone());
            altered.replace_range(at..=at, ["0", "1", "2", "3", "77"][rng.usize(..5)]);
            let desk = Desk::with("a.cert", &altered);
            let said = desk.run(&["explain", "a.cert", "--all", "--html", "a.html"]);
            let expected = desk.run(&["verify", "a.cert", "--no-coq"]).code;
            assert!(said.code == expected && !said.err.contains("panicked"), "{altered}\n{}", said.err);
            assert_eq!(desk.path("a.html").exists(), expected == 0);
            codes.insert(expected);
        }
    }
    assert_eq!(Vec::from_iter(codes), [0, 1, 2]);
}
