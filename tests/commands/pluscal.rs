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
Natural == count >= 0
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
    desk.run("verify a.cert --source model/Counter.tla --no-coq", 0).out_has("--cfg ../runs/small.cfg");

    std::fs::rename(desk.path("runs/small.cfg"), desk.path("moved.cfg")).unwrap();
    desk.run("verify a.cert --source model/Counter.tla --no-coq", 1).out_has("small.cfg");
    desk.run("verify a.cert --source model/Counter.tla --cfg moved.cfg --no-coq", 0);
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
