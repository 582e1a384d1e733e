//! `sracert explain`. Snapshots come from the fixed certificates beside this file, so the search can't change them.

mod browser;
mod coverage;
mod page;
#[path = "../support/mod.rs"]
mod support;

use support::desk::Desk;

fn fixed(name: &str) -> String {
    std::fs::read_to_string(support::repository().join(format!("tests/explain/certificates/{name}.cert"))).unwrap()
}

impl Desk {
    /// With this text as `a.cert`.
    fn holding(certificate: &str) -> Desk {
        Desk::with(&[("a.cert", certificate)])
    }

    /// Explains `a.cert`, which must be accepted.
    fn explain(&self, options: &str) -> String {
        let said = self.run(format!("explain a.cert {options}").trim(), 0);
        assert_eq!(said.err, "");
        said.out
    }
}

fn explained(name: &str) -> String {
    Desk::holding(&fixed(name)).explain("")
}

#[test]
fn witnesses_are_told_thread_by_thread() {
    for name in ["stale-read", "race", "hang", "ra-order", "pluscal-witness"] {
        insta::assert_snapshot!(name, explained(name));
    }
}

#[test]
fn bases_are_told_fact_by_fact() {
    for name in ["peterson", "symmetric", "litmus", "pluscal-basis"] {
        insta::assert_snapshot!(name, explained(name));
    }
}

#[test]
fn the_graph_has_po_rf_and_mo() {
    let desk = Desk::holding(&fixed("stale-read"));
    desk.explain("--dot a.dot");
    insta::assert_snapshot!("dot", desk.read("a.dot"));
}

#[test]
fn a_long_witness_is_shrunk_first() {
    let own = fixed("stale-read");
    // A whole round of P(0), alone, comes before the same run.
    let round = "(0 1) (0 1) (0 0) (0 0) (0 0) (0 2) (0 0) (0 3) (0 2) (0 0) (0 0) (1 1) (1 3) (1 0) (1 0)";
    let long = format!("{}(steps {round}) (spins)))", &own[..own.find("(steps").unwrap()]);
    let text = Desk::holding(&long).explain("");
    assert!(text.contains("The certificate's own run has 10 steps"), "{text}");
    assert!(text.contains("     6 │") && !text.contains("     7 │"), "{text}");
}

#[test]
fn a_source_that_lies_is_not_used() {
    let other_program = fixed("peterson").replace("XCHG(turn, 1 - i);", "turn := 1 - i;");
    insta::assert_snapshot!("lying-source", Desk::holding(&other_program).explain(""));
    for (from, to, why) in [("exclusive cs;", "", "its property is not"), ("thread P", "thread", "does not compile")] {
        let desk = Desk::holding(&fixed("stale-read").replace(from, to));
        let text = desk.explain("--all --html a.html --dot a.dot");
        assert!(text.starts_with("a.cert: the core program is unsafe") && text.contains(why), "{text}");
        for output in [text, desk.read("a.html"), desk.read("a.dot")] {
            assert!(output.contains("x0 = 1") && !output.contains("flag[") && !output.contains("P(0)"), "{output}");
        }
    }
}

#[test]
fn a_rejected_certificate_is_not_explained_and_writes_no_file() {
    let desk = Desk::holding(&fixed("stale-read").replace("(claim sra", "(claim sc"));
    let said = desk.run("explain a.cert --html a.html --dot a.dot", 1);
    insta::assert_snapshot!("rejected", said.out);
    assert_eq!(desk.list("."), ["a.cert"]);
}

#[test]
fn bad_usage_is_refused_and_loses_nothing() {
    let desk = Desk::holding(&fixed("peterson"));
    for (arguments, message) in [
        ("a.cert --dot a.dot", "--dot draws a run"),
        ("a.cert --html ./a.cert", "will not overwrite"),
        ("a.cert --html out --dot ./out", "the same file"),
        ("a.cert --html no/such/folder.html", "cannot write no/such/folder.html: No such file"),
        ("missing.cert", "missing.cert"),
    ] {
        assert_eq!(desk.run(&format!("explain {arguments}"), 2).err_has(message).out, "");
    }
    assert_eq!((desk.read("a.cert"), desk.list(".").len()), (fixed("peterson"), 1));
    desk.run("explain a.cert --timeout 0.000001", 3).out_has("unknown: the time limit");
}

#[test]
fn assumptions_in_the_code_are_named() {
    let program = "shared x = 0;\nthread A {\n r := x;\n assume r == 1;\n x := 2; }\nnever x == 2;";
    assert!(
        Desk::checked(program, 0).explain("").contains("- what a thread would do after a false assumption (line 4)")
    );
}

#[test]
fn a_rotation_is_told_as_a_cycle() {
    let ring =
        "shared token[3] = 0; thread P(i in 0..3) { token[i] := 1; r := token[(i + 1) % 3]; assert token[i] == 1; }";
    let text = Desk::checked(ring, 0).explain("");
    assert!(text.contains("(P(0) -> P(1) -> P(2) -> P(0))"), "{text}");
}

#[test]
fn long_values_go_by_short_names() {
    let model = r#"---- MODULE M ----
        (* --algorithm M {
          variables phase = "the first of all the phases", data = 0;
          process (A = 1) { a: data := 1; b: phase := "the last of all the phases" }
          process (B = 2) { c: await phase = "the last of all the phases"; d: assert data = 1 }
        } *)
        ===="#;
    let desk = Desk::with(&[("M.tla", model)]);
    desk.run("check M.tla --cert a.cert", 0);
    let text = desk.explain("--html a.html");
    assert!(text.contains("- phase: @1, @2") && text.contains(r#"- @1 is "the first of all the phases""#), "{text}");
    assert!(text.contains("read phase = @") && desk.read("a.html").contains("@2 is "), "{text}");
}

#[test]
fn long_output_is_cut_unless_all_is_asked_for() {
    let stores = "x := 1; x := 0; ".repeat(60);
    let goals = "reachable x == 1;\n".repeat(6);
    let desk = Desk::checked(&format!("shared x = 0;\nthread A {{ {stores} }}\nnever x == 2;\n{goals}"), 0);
    let (short, all) = (desk.explain(""), desk.explain("--all"));
    assert!(short.contains("--all shows 2 more claims") && short.contains("more rows"), "{short}");
    assert!(!short.contains("#120") && all.contains("#120") && all.contains("The run of claim_6"), "{all}");
    assert!(!all.contains("--all") && all.contains("The text of a.sra"), "{all}");
}

#[test]
fn text_from_a_certificate_stays_text() {
    let nasty = "<img src=x>&amp;\u{1b}[2J\u{202e}";
    let certificate = fixed("pluscal-witness")
        .replace("Handoff.tla", &format!("\\\"];\\\\N\n{nasty}"))
        .replace("(* note *)", &format!("(* {nasty} *)"))
        .replace("ready", "r<b>&lt;");
    let desk = Desk::holding(&certificate);
    let text = desk.explain("--all --html a.html --dot a.dot");
    assert!(text.contains("compiles to exactly") && text.contains("<img src=x>&amp;\\u{1b}[2J\\u{202e}"), "{text}");
    let (html, dot) = (desk.read("a.html"), desk.read("a.dot"));
    for output in [&text, &html, &dot] {
        assert!(!output.contains(['\u{1b}', '\u{202e}']) && !output.contains("N\n"), "{output}");
    }
    assert!(!html.contains("<img") && !html.contains("<b>&") && html.contains("&#60;b&#62;&#38;lt;"), "{html}");
    assert!(dot.contains(r#"label="\"];\\N\\n<img src=x>&amp;amp;\\u{1b}"#), "{dot}");
    assert!(dot.contains(r#"\"r<b>&amp;lt;\"""#), "{dot}");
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
            let desk = Desk::holding(&altered);
            let code = |arguments| desk.command(arguments).output().unwrap().status.code().unwrap();
            let expected = code("verify a.cert --no-coq");
            assert_eq!(code("explain a.cert --all --html a.html"), expected, "{altered}");
            assert_eq!(desk.path("a.html").exists(), expected == 0);
            codes.insert(expected);
        }
    }
    assert_eq!(Vec::from_iter(codes), [0, 1, 2]);
}
