//! `sracert litmus`, and `sracert check` on litmus tests.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

const MP: &str = "examples/litmus/mp.litmus";
const SPINLOCK: &str = "tests/litmus/spinlock.litmus";
const BROKEN: &str = "tests/litmus/spinlock-broken.litmus";

/// The exit code, standard output and standard error.
fn sracert(args: &[&str]) -> (i32, String, String) {
    let output = cargo_bin_cmd!("sracert").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn records(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A record's states in the table's form: items and states sorted, and joined by `;` and `|`.
fn states(record: &Value) -> String {
    let sorted = |mut parts: Vec<String>, separator| (parts.sort(), parts.join(separator)).1;
    let item = |(name, value): (&String, &Value)| format!("{name}={}", value.as_str().unwrap());
    let state = |state: &Value| sorted(state.as_object().unwrap().iter().map(item).collect(), ";");
    sorted(record["states"].as_array().unwrap().iter().map(state).collect(), "|")
}

#[test]
fn generated_tests_have_the_states_that_herd7_found() {
    let table = fs::read_to_string("tests/litmus/generated/expected.tsv").unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let files: Vec<_> = rows.iter().map(|row| format!("tests/litmus/generated/{}", row[0])).collect();
    for (model, column) in [("sra", 3), ("ra", 5), ("sc", 7)] {
        let mut args = vec!["litmus", "--json", "--races", "--model", model];
        args.extend(files.iter().map(String::as_str));
        let (code, stdout, _) = sracert(&args);
        assert_eq!((code, stdout.lines().count()), (0, rows.len()));
        for (record, row) in records(&stdout).iter().zip(&rows) {
            let found = (record["ww_race"] == true, record["observation"].as_str().unwrap(), states(record));
            assert_eq!(found, (row[2] == "yes", row[column], row[column + 1].to_owned()), "{}, {model}", row[0]);
        }
    }
}

#[test]
fn the_block_is_that_of_herd7() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("t.litmus");
    let threads = "P0(int *x) { WRITE_ONCE(*x, 10); } P1(int *x) { WRITE_ONCE(*x, 2); r = READ_ONCE(*x); }";
    fs::write(&file, format!("C t\n{{}}\n{threads}\n~exists (x=2 /\\ 1:r!=10)")).unwrap();
    let (code, stdout, stderr) = sracert(&["litmus", "--races", file.to_str().unwrap()]);
    let expected = "Test t Forbidden\nStates 3\n1:r=2; [x]=2;\n1:r=2; [x]=10;\n1:r=10; [x]=10;\nNo\nWitnesses\n\
        Positive: 2 Negative: 1\nFlag ww-race\nCondition ~exists ([x]=2 /\\ not (1:r=10))\n\
        Observation t Sometimes 1 2\nTime t ";
    assert!(code == 0 && stdout.starts_with(expected), "{stdout}");
    assert!(stderr.contains("strengthened"), "{stderr}");
}

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let (code, stdout, stderr) = sracert(&["litmus", "--json", "Cargo.toml", "missing.litmus", MP]);
    let records = records(&stdout);
    assert_eq!((code, &records[0]["verdict"], &records[1]["verdict"]), (2, &json!("error"), &json!("error")));
    assert_eq!((&records[2]["observation"], &records[2]["certified"]), (&json!("Never"), &json!(false)));
    assert!(stderr.contains("Cargo.toml:1:1") && stderr.contains("missing.litmus"), "{stderr}");
}

#[test]
fn a_limit_gives_no_states() {
    let (code, stdout, _) = sracert(&["litmus", "--json", "--memory", "1", SPINLOCK]);
    let record = &records(&stdout)[0];
    assert_eq!((code, &record["cause"], &record["states"]), (3, &json!("memory"), &Value::Null));
}

#[test]
fn a_spinlock_with_loops_is_proved_and_its_broken_variant_refuted() {
    for model in ["sra", "ra", "sc"] {
        for (file, exit, verdict) in [(SPINLOCK, 0, "safe"), (BROKEN, 1, "unsafe")] {
            let (code, stdout, _) = sracert(&["check", "--json", "--model", model, file]);
            assert_eq!((code, &records(&stdout)[0]["verdict"]), (exit, &json!(verdict)), "{file}, {model}");
            assert!(model == "ra" || records(&stdout)[0]["certified"] == true);
        }
    }
    let listed = records(&sracert(&["litmus", "--json", SPINLOCK, BROKEN]).1);
    assert_eq!([states(&listed[0]), states(&listed[1])], ["count=4", "count=2|count=3|count=4"]);
}

#[test]
fn a_certificate_lists_the_states_of_its_own_source_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (code, stdout, _) = sracert(&["litmus", "--json", "--cert", folder.path().to_str().unwrap(), MP, SPINLOCK]);
    assert!(code == 0 && records(&stdout).iter().all(|record| record["certified"] == true), "{stdout}");
    let certificate = folder.path().join("mp.cert");
    let verify = |source| sracert(&["verify", "--no-coq", "--source", source, certificate.to_str().unwrap()]);
    let (code, stdout, _) = verify(MP);
    assert!(code == 0 && stdout.contains("1:r0=1; 1:r1=1;"), "{stdout}");
    assert_eq!(verify(SPINLOCK).0, 1);
}
