//! What a proof does not exercise.

use super::Desk;

fn gaps(program: &str) -> Vec<String> {
    let text = Desk::checked(&format!("shared x = 0;\n{program}"), 0).explain("");
    assert!(text.contains("does not exercise"), "{text}");
    text.lines().filter(|line| line.contains("no run was seen")).map(|line| line[4..].to_owned()).collect()
}

#[test]
fn a_proof_that_reaches_nothing_says_so_once_for_each_spot() {
    let program = "proc f() { inner: assert x == 0; }\nthread P(i in 0..6) { await x == 1; f(); f();\n}";
    assert_eq!(
        gaps(program),
        [
            "line 2: no run was seen to reach the label `inner`",
            "line 2: no run was seen to reach this assertion",
            "line 4: no run was seen in which P(0), P(1), P(2) or 3 more ends",
        ]
    );
}

#[test]
fn one_copy_is_enough_unless_a_property_asks_where_each_thread_stands() {
    let program = "thread P(i in 0..2) { loop { await x == i; cs: assert x == 0; } }\n";
    assert_eq!(gaps(program), [""; 0]);
    assert_eq!(
        gaps(&format!("{program}exclusive cs;")),
        ["line 2: no run was seen in which P(1) reaches the label `cs`"]
    );
}

#[test]
fn what_is_meant_to_be_unreachable_is_no_gap() {
    assert_eq!(gaps("thread A { loop { if x == 1 { assert false; } } }"), [""; 0]);
    assert_eq!(gaps("thread A { while true { if x == 1 { bad: skip; } } }\nnever A@bad;"), [""; 0]);
    assert_eq!(gaps("thread A { await x == 1; }\nnever A@end;"), [""; 0]);
}

#[test]
fn dead_code_is_a_gap() {
    assert_eq!(
        gaps("thread A { loop { x := 1; }\nassert x == 0; }"),
        ["line 3: no run was seen to reach this assertion"]
    );
}
