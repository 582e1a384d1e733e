//! An algorithm with many steps is read in a way of its own, which must give the same verdicts.

use crate::Folder;

/// Between its two stores a process is inside a step, where an invariant must not see it.
const MODULE: &str = r#"---- MODULE M ----
EXTENDS Naturals
(* --algorithm A {
  variables x = 0, y = 0, owner \in 1..2;
  procedure f() { inside: return }
  process (P = 1) variables r = 0; { a: x := 1; y := 1; b: call f(); c: r := 1; PADDING d: call f(); e: x := 2 }
  process (Q = 2) variables s = 0; { g: await y = 1; h: s := x }
} *)
Inv == INVARIANT
===="#;

#[test]
fn padding_a_process_changes_no_verdict() {
    let many = (0..40).map(|n| format!(r#"pc[1] = "none{n}" \/ x = {}"#, n + 3)).collect::<Vec<_>>().join(r" \/ ");
    let cases = [
        (r"x = 0 <=> y = 0", 0),
        (r#"pc[1] = "a" <=> x = 0"#, 0),
        (r#"pc[1] \in {"b", "c", "h", 3} => r = 0"#, 0),
        (r#"pc[1] = "inside" => r = 0"#, 1),
        (r#"pc[1] = "inside" => r = 1"#, 1),
        (r#"pc[owner] = "h" => owner = 2 /\ y = 1"#, 0),
        (r#"pc[owner] # "e""#, 1),
        (r#"pc[1] = pc[2] => x = 2 /\ pc[2] = "Done""#, 0),
        (r"pc[1] # pc[2]", 1),
        (r#"[l \in {"g", "h", "Done"} |-> l # "g"][pc[2]] => y = 1"#, 0),
        (r#"[l \in {"g", "h"} |-> TRUE][pc[2]]"#, 1),
        (&format!(r"{many} \/ x = 0 \/ {many} \/ 2 \div x > 0"), 0),
        (&format!(r"{many} \/ x = 0 \/ {many} \/ 2 \div x > 1"), 1),
    ];
    for steps in [0, 130] {
        let padding: String = (0..steps).map(|n| format!("p{n}: skip; ")).collect();
        for (invariant, code) in cases {
            let folder =
                Folder::with(&[("M.tla", &MODULE.replace("PADDING", &padding).replace("INVARIANT", invariant))]);
            for model in ["sc", "sra"] {
                let run = folder.run(&format!("check M.tla --invariant Inv --jobs 1 --model {model}"));
                assert_eq!(run.code, code, "{invariant}, with {steps} more steps, under {model}\n{}", run.said);
            }
        }
    }
}
