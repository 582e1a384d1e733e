use super::*;
use crate::program::{self, Expr};
use crate::source::File;
use crate::testing::on_deep_stack;

/// Every form of the grammar, laid out as the writer does. Its evidence is faulty, and names much that does not exist.
const EVERY_FORM: &str = include_str!("every-form.cert");

fn every_form() -> Certificate {
    Certificate::parse(EVERY_FORM).unwrap()
}

/// Replaces `old` by `new`, in which `^` marks where the error must point.
#[track_caller]
fn refused(old: &str, new: &str, message: &str) {
    assert!(EVERY_FORM.contains(old), "{old}");
    let marked = EVERY_FORM.replacen(old, new, 1);
    let error = Certificate::parse(&marked.replace('^', "")).unwrap_err();
    assert!(error.message.contains(message), "{error}");
    assert_eq!(error, Unreadable::at(&marked, marked.find('^').unwrap(), &error.message));
}

#[test]
fn every_form_is_written_as_it_was_read() {
    assert_eq!(every_form().to_text(), EVERY_FORM);
}

#[test]
fn awkward_strings_come_back() {
    let awkward =
        ["", " ", "(", ")", ";", "a;b", "\"", "\\", "\\\"", "\\n", "a\\", "12", "1e3", "inf", "é\u{2028}\0\t\r"];
    for text in awkward.map(str::to_owned) {
        let mut certificate = every_form();
        certificate.source.files.push(File { name: text.clone(), text: text.clone() });
        certificate.source.settings.defines.push((text.clone(), text.clone()));
        certificate.source.settings.guard = Some(text);
        assert_eq!(Certificate::parse(&certificate.to_text()).unwrap(), certificate);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let variants = [
        EVERY_FORM.replace('\n', "\r\n"),
        format!("\u{feff}{EVERY_FORM}"),
        EVERY_FORM.replace("  ", "\t"),
        EVERY_FORM.trim_end().to_owned(),
        format!("; a title (é \"\n{}; the end )", EVERY_FORM.replace("(version 1)", "(version 1;(\n)")),
    ];
    for text in variants {
        assert_eq!(Certificate::parse(&text).unwrap(), every_form());
    }
}

#[test]
fn columns_count_characters() {
    let error =
        Certificate::parse("(certificate (version 1)\n(source (format sra) (file \"éé\" \"\") 7))").unwrap_err();
    assert_eq!((error.line, error.column), (2, 37));
}

#[test]
fn a_later_version_is_refused_by_name() {
    refused("(version 1)", "(version ^4) (novelty)", "of version 4");
    refused("(version 1)", "(version ^0)", "no version 0");
}

#[test]
fn an_erasure_needs_version_3_and_rising_locations() {
    refused("(basis", "(basis (erased 1 ^0)", "rising order");
    refused("(basis", "(basis (erased ^2)", "location");
    let text = EVERY_FORM.replacen("(basis", "(basis (erased 0)", 1);
    assert!(Certificate::parse(&text).unwrap_err().message.contains("needs version 3"));
}

#[test]
fn a_cap_needs_version_3_and_locations_of_its_own() {
    refused("(basis", "(basis (capped ^wall 3 0)", "floor");
    refused("(basis", "(basis (capped floor 3 1 ^0)", "rising order");
    refused("(basis", "(basis (capped floor 3 ^2)", "location");
    refused("(basis", "(basis (erased 0) (capped floor 3 ^0)", "already");
    refused("(basis", "(basis (capped ceiling 3 1) (capped floor 3 0 ^1)", "already");
    refused("(basis", &format!("^(basis {}", "(capped floor 3)".repeat(most::CAPS + 1)), "limit on caps");
    let text = EVERY_FORM.replacen("(basis", "(basis (capped ceiling -3 0)", 1);
    assert!(Certificate::parse(&text).unwrap_err().message.contains("needs version 3"));
}

#[test]
fn only_the_settings_of_its_format_are_read() {
    refused("(setting", "(setting ^\"colour\" \"red\") (setting", "no setting");
    refused("(setting \"cfg\"", "(setting \"cfg\" \"a\") (setting ^\"cfg\"", "twice");
    refused("(format pluscal)", "(format sra) (setting ^\"cfg\" \"/etc/passwd\")", "no setting");
    refused("(format pluscal)", "(format sra) (setting ^\"guard\" \"audited\")", "no setting");
    refused("(format pluscal)", "(format litmus) (setting ^\"define N\" \"1\")", "no setting");
}

#[test]
fn orders_need_version_2_and_a_model_that_has_them() {
    let text = |version: u8, model: &str, code: &str| {
        format!(
            "(certificate (version {version}) (source (format sra)) (claim {model}) (program (locations 1) (plain) (lookups)
             (threads (thread (registers 1) {code} (stop ended))) (starts (start (memory 0) (registers (0))))
             (constraint 1)) (property) (witness (start 0) (steps) (spins)))"
        )
    };
    let code = ["(load 0 0 plain)", "(store 0 1 relaxed)", "(update 0 0 1 1 acq_rel relaxed)", "(fence seq_cst)"];
    let refusal = |version, model, code| Certificate::parse(&text(version, model, code)).unwrap_err().message;
    for instr in code {
        let written = Certificate::parse(&text(2, "c11 reachable", instr)).unwrap().to_text();
        assert!(written.contains(instr) && written.contains("(version 2)"), "{written}");
        assert!(refusal(1, "c11 reachable", instr).contains("needs version 2"));
        assert!(refusal(2, "ra reachable", instr).contains("only `c11` claims"));
    }
    assert!(refusal(2, "c11 reachable", "(update 0 0 1 1 plain relaxed)").contains("one of `relaxed`"));
    assert!(refusal(2, "c11 reachable races", "").contains("cannot count write/write races"));
}

#[test]
fn a_view_basis_comes_back_and_needs_version_2() {
    let holders = "(holders (acq 0) (rel 1) global (seq 2) (pending 3) (passed 4) (later 5) (newest 6))";
    let cube = "(cube (at 0 x1) (list (cur 0) (0 x1 x2 x0 acquire past 3) (1 x0 x0 x4 initial) (behind 2 plain-write)) \
        (list global (behind 0 (plain-read 1))) (list (acq 1) (behind 0 (atomic-write 2))) \
        (list (rel 0) (0 x1 x1 x1) (behind 0 (atomic-read 3))) (needs 0))";
    let text = format!(
        "(certificate (version 2) (source (format sra)) (claim ra unreachable) (program (locations 0) (plain) (lookups)
         (threads) (starts (start (memory) (registers))) (constraint 1)) (property)
         (view-basis (values) (states) (renamings) {holders} interleaved (cubes {cube}) (clauses) (hangs clear) (edges)))"
    );
    let certificate = Certificate::parse(&text).unwrap();
    let written = certificate.to_text();
    assert!([holders, cube, "interleaved", "(version 2)"].iter().all(|part| written.contains(part)), "{written}");
    assert_eq!(Certificate::parse(&written).unwrap(), certificate);
    for (old, new, message) in [
        ("(version 2)", "(version 1)", "needs version 2"),
        ("(seq 2)", "(sequence 2)", "a holder"),
        ("plain-write", "write", "a role"),
        ("global (behind 0 (plain-read 1))", "global", "needs an option"),
        ("plain-write)", "plain-write) (0 x1 x1 x1)", "does not belong"),
    ] {
        assert!(Certificate::parse(&text.replace(old, new)).unwrap_err().message.contains(message), "{new}");
    }
}

#[test]
fn broken_syntax_is_refused() {
    refused("(certificate", "^certificate", "expected `(certificate");
    refused("(certificate", "^((certificate", "never closed");
    refused("(version 1)", "(version 1)) ^(", "after the end");
    refused("(start 9)", "(start ^\"9)", "string is never closed");
    refused("(start 9)", "^(start)", "ends too soon");
    refused("(list 9 (last 0))", "^(list 9)", "needs an option");
    refused("(start 9)", "(start 9 ^9)", "does not belong");
    refused("(start 9)", "(start ^-1)", "not negative");
    refused("(stop failed)", "(stop ^dead)", "one of `ended`");
    refused("(stop failed)", "^(halt)", "an instruction");
    refused("(stop failed)", "(inner ^(idle (stop failed)))", "an instruction");
    refused("(cover 1 (0 0))", "^(hide)", "`clear`");
    for number in ["9223372036854775808", "1e3", "inf", "1.0"] {
        refused("9223372036854775807", &format!("^{number}"), "64-bit integer");
    }
    for set in ["x", "5", "xg", "x+5", "xé"] {
        refused("(at 0 x5)", &format!("(at 0 ^{set})"), "a set");
    }
    assert!(Certificate::parse(" ; nothing").unwrap_err().message.contains("empty"));
    for (cut, _) in EVERY_FORM.trim_end().char_indices() {
        assert!(Certificate::parse(&EVERY_FORM[..cut]).is_err());
    }
}

#[test]
fn a_program_names_only_what_exists() {
    refused("(plain 1)", "(plain ^2)", "no location 2");
    refused("(7 (0 -1)", "(^8 (0 -1)", "no place 8");
    refused("(0 -1) (1 2)", "(0 -1) (^2 2)", "no register 2");
    refused("(spins", "(spins (1 (^2))", "no place 2");
    refused("(assign 0", "(assign ^2", "no register 2");
    refused("(r 1)", "(r ^2)", "no register 2");
    refused("(r 1)", "^(pc 0)", "over `(r");
    refused("(choose 0 1)", "(choose 0 ^9)", "no place 9");
    refused("(branch 1 0)", "(branch 1 ^9)", "no place 9");
    refused("(lookup 1", "(lookup ^2", "no lookup table 2");
    refused("(pc 1)", "(pc ^2)", "no thread 2");
    refused("(pc 1)", "^(r 0)", "over `pc`");
    refused("(reg 0 1)", "(reg 1 ^0)", "no register 0");
    refused("(written 1)", "(written ^2)", "no location 2");
    refused("(branch 1 0)", "^(branch 0 0)", "fall through");
    refused("(threads", "(threads ^(thread (registers 0))", "needs an instruction");
}

#[test]
fn starts_and_claims_fit_the_program() {
    refused("(starts", "^(starts) (starts", "needs a start");
    refused("(memory 0 none)", "^(memory 0)", "each location");
    refused("(registers (0 0) ())", "^(registers (0 0))", "each thread");
    refused("(registers (0 0) ())", "(registers ^(0) ())", "each register");
    refused("(claim sc reachable)", "^(claim sc reachable races)", "cannot count races");
    refused("(claim sc reachable)", "^(claim sc reachable data-races)", "cannot count races");
    for (old, new, evidence) in
        [("ra unreachable", "ra reachable", "witness"), ("sc reachable", "sc unreachable", "basis")]
    {
        assert!(Certificate::parse(&EVERY_FORM.replace(old, new)).unwrap_err().message.contains(evidence));
    }
    refused("\"range\" \"2\"", "\"range\" ^\"two\"", "a count");
}

#[test]
fn sets_and_registers_come_in_order() {
    refused("(at 0 x5)", "(at 0 x5) (at ^0 x5)", "rising order");
    refused("(latest 1 x0)", "(latest 1 x0) (latest ^0 x1)", "rising order");
    refused("(0 -1) (1 2)", "(1 2) (^0 -1)", "rising order");
    refused("(0 -1) (1 2)", "^(0 0)", "not 0");
}

#[test]
fn each_limit_is_named() {
    refused("(locations 2)", "(locations ^10001)", "limit on locations");
    refused("(registers 2)", "(registers ^20001)", "limit on registers");
    refused("(start 9)", "(start ^1000001)", "limit on indices");
    refused("(8 2147483647)", "(8 ^2147483648)", "limit on stamps");
    refused("(at 0 x5)", &format!("(at 0 ^x{})", "f".repeat(most::INDEX / 4 + 1)), "limit on indices");
    refused("(threads", &format!("^(threads{}", " 0".repeat(program::most::THREADS)), "limit on threads");
    refused("(starts", &format!("^(starts{}", " 0".repeat(program::most::STARTS)), "limit on starts");
    let long = format!("^(thread (registers 0){}", " 0".repeat(program::most::INSTRUCTIONS - 1));
    refused("(thread (registers 0)", &long, "limit on instructions");
    refused("(certificate", &format!("{}^(", "(".repeat(most::NESTING)), "limit on nesting");
    let message = |text: String| Certificate::parse(&text).unwrap_err().message;
    assert!(message(format!("({})", "()".repeat(most::ITEMS))).contains("limit on atoms and lists"));
    assert!(message(" ".repeat(most::BYTES + 1)).contains("limit on a certificate's size"));
}

#[test]
fn the_deepest_expression_and_tree_come_back() {
    on_deep_stack(|| {
        let mut certificate = every_form();
        let nest = |depth| (0..depth).fold(Expr::Const(0), |inner, _| Expr::Lookup(0, Box::new(inner)));
        certificate.program.constraint = nest(program::most::DEPTH);
        let Evidence::Basis(basis) = &mut certificate.proof.evidence else { unreachable!() };
        basis.hangs = (3..most::NESTING).fold(Tree::Clear, |outside, _| Tree::Split {
            component: crate::program::Component::Thread(Default::default()),
            set: Set::default(),
            inside: Box::new(Tree::Clear),
            outside: Box::new(outside),
        });
        assert!(Certificate::parse(&certificate.to_text()).unwrap() == certificate);
        certificate.program.constraint = nest(program::most::DEPTH + 1);
        assert!(Certificate::parse(&certificate.to_text()).unwrap_err().message.contains("depth of an expression"));
    });
}
