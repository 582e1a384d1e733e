//! What the commands do that is particular to PlusCal.

use serde_json::json;

use crate::{Desk, SAFE};

const COUNTER: &str = r"---- MODULE Counter ----
EXTENDS Naturals
CONSTANT Most
(* --algorithm Counter {
  variables count = 0;
  process (P \in {1, 2}) {
    again: while (TRUE) { if (Most = 0 \/ count < Most) { count := count + 1 } }
  }
} *)
Small == count <= 50
Natural == count <= 2 * count
====
";

fn desk() -> Desk {
    Desk::with(&[("model/Counter.tla", COUNTER), ("runs/small.cfg", "CONSTANT Most = 50\nINVARIANT Small\n")])
}

#[test]
fn a_configuration_is_recorded_relative_to_its_module() {
    let desk = desk();
    let mut command = desk.command("check model/Counter.tla --model sc --cert a.cert --cfg");
    assert!(command.arg(desk.path("runs/small.cfg")).output().unwrap().status.success());
    assert!(!desk.read("a.cert").contains(desk.path("").to_str().unwrap()));
    let advice = "sracert verify a.cert --source model/Counter.tla --cfg model/../runs/small.cfg";
    desk.run("verify a.cert --source model/Counter.tla --no-coq", 1).out_has(advice);
    desk.run(&format!("{} --no-coq", &advice["sracert ".len()..]), 0).out_has("--cfg ../runs/small.cfg");
}

#[test]
fn a_configuration_beside_the_source_is_found_by_its_text() {
    let desk = desk();
    desk.write("model/other.cfg", "CONSTANT Most = 2\nINVARIANT Small\n");
    desk.run("check model/Counter.tla --model sc --cert a.cert --cfg model/other.cfg", 0);
    let verify = |code| desk.run("verify a.cert --source model/Counter.tla --no-coq", code);
    verify(0).out_has("--cfg other.cfg");

    desk.write("model/saved.cfg", "\u{feff}CONSTANT Most = 2\r\nINVARIANT Small\r\n");
    desk.write("model/other.cfg", "CONSTANT Most = 3\nINVARIANT Small\n");
    verify(0).out_has("--cfg saved.cfg");
    std::fs::remove_file(desk.path("model/saved.cfg")).unwrap();
    verify(1).out_has("no .cfg beside model/Counter.tla has the text");
}

#[test]
fn no_name_in_a_certificate_is_opened() {
    let desk = desk();
    desk.write("model/other.cfg", "CONSTANT Most = 2\nINVARIANT Small\n");
    desk.write("model/MC.tla", "---- MODULE MC ----\nEXTENDS Counter\n====\n");
    desk.run("check model/MC.tla --model sc --cert a.cert --cfg model/other.cfg", 0);
    // Its first word would show in a syntax error, if it were read.
    desk.write("my notes", "Private words");
    let certificate = desk.read("a.cert");
    let verify = |name: &str, code| {
        desk.write("b.cert", &certificate.replace(name, "\"../my notes\""));
        let said = desk.run("verify b.cert --source model/MC.tla --no-coq", code);
        assert!(certificate.contains(name) && !said.out.contains("Private") && !said.err.contains("Private"));
    };
    verify("\"Counter.tla\"", 0);
    verify("\"MC.tla\"", 0);
    verify("\"other.cfg\"", 0);
    std::fs::remove_file(desk.path("model/other.cfg")).unwrap();
    verify("\"other.cfg\"", 1);
    desk.run("verify b.cert --source model/MC.tla --no-coq", 1).out_has("--cfg 'model/../my notes'");
}

#[test]
fn a_missing_configuration_is_named_as_it_was_typed() {
    desk().run("check model/Counter.tla --cfg lost.cfg", 2).err_has("cannot read lost.cfg: ");
}

#[test]
fn the_numbered_range_grows_until_it_suffices_or_plainly_never_will() {
    let desk = desk();
    let record = desk.run("check model/Counter.tla -D Most=51 --invariant Small --json --cert a.cert", 1).record();
    assert_eq!(record["violation"]["kind"], "invariant");
    desk.run("verify a.cert --source model/Counter.tla --no-coq", 0).out_has("is unsafe");
    desk.run("check model/Counter.tla -D Most=0 --invariant Natural --model sc --memory 60", 3).out_has("count");
}

#[test]
fn accesses_lists_each_label() {
    let desk = desk();
    desk.run("accesses model/Counter.tla --cfg runs/small.cfg", 0).out_has("again:").out_has("count");
    assert_eq!(desk.run("accesses model/Counter.tla -D Most=1 --json", 0).record()["locations"], json!(["count"]));
    desk.write("a.sra", SAFE);
    desk.run("accesses a.sra", 2).err_has("is for PlusCal");
}
