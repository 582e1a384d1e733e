//! Limits and Ctrl-C. How closely a limit holds is for the benchmarks: here it must only end the work.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{Desk, SAFE};

/// Far too hard to finish.
const ENDLESS: &str = "check lock.sra -D N=8 --hangs --cert old.cert";

fn desk() -> Desk {
    Desk::with(&[
        ("lock.sra", include_str!("../../examples/locks/qspinlock.sra")),
        ("safe.sra", SAFE),
        ("old.cert", "old"),
    ])
}

#[test]
fn a_limit_ends_in_unknown_and_spares_the_old_certificate() {
    let desk = desk();
    for (limit, cause) in [("--timeout 0.2", "time"), ("--memory 1", "memory")] {
        let record = desk.run(&format!("{ENDLESS} {limit} --json"), 3).record();
        assert_eq!(json!([record["verdict"], record["cause"], record["certified"]]), json!(["unknown", cause, false]));
        desk.run(&format!("{ENDLESS} {limit}"), 3).out_has(&format!("the {cause} limit was reached")).out_has("try: ");
    }
    assert_eq!(desk.read("old.cert"), "old");
    assert_eq!(desk.list("."), ["lock.sra", "old.cert", "safe.sra"]);
}

#[test]
fn a_limit_says_how_far_the_search_got() {
    let record = desk().run("check lock.sra -D N=40 --memory 40 --json", 3).record();
    assert_eq!(record["progress"]["task"], "safety");
    assert!(record["progress"]["outlook"].is_string());
    desk().run("check lock.sra -D N=40 --memory 40", 3).out_has("the search got this far in ").out_has("outlook: ");
    assert!(desk().run("check safe.sra --json", 0).record().get("progress").is_none());
}

#[test]
fn memory_that_one_file_took_does_not_count_against_the_next() {
    let desk = desk();
    desk.write("large.sra", &desk.read("lock.sra").replace("const N = 2", "const N = 40"));
    let records = desk.run("check large.sra safe.sra --memory 30 --json", 3).records();
    assert_eq!(json!([records[0]["cause"], records[1]["verdict"]]), json!(["memory", "safe"]));
}

#[test]
fn an_unbounded_counter_is_named() {
    let desk =
        Desk::with(&[("a.sra", "shared tickets = 0; thread A { loop { FADD(tickets, 1); } } never tickets % 2 < 0;")]);
    desk.run("check a.sra --memory 100", 3).out_has("`tickets`");
}

#[test]
fn a_counter_that_many_threads_take_turns_at_is_named() {
    let text = "const N = 2; shared next = 0, serving = 0;
        thread P(i in 0..N) { loop { t := FADD(next, 1); await serving == t; cs: serving := t + 1; } }
        exclusive cs;";
    for threads in [8, 30] {
        Desk::with(&[("a.sra", text)]).run(&format!("check a.sra -D N={threads} --memory 50"), 3).out_has("`next`");
    }
}

#[test]
fn a_word_that_is_wide_only_because_the_threads_are_many_is_not_blamed() {
    let record = desk().run("check lock.sra -D N=40 --memory 100 --json", 3).record();
    assert_eq!(record["reason"], "the memory limit was reached");
}

/// The result fits, but such a shift is a fault to every checker, and the user has to be told that it is the cause.
#[test]
fn a_left_shift_by_64_is_named() {
    let desk = Desk::with(&[("a.sra", "const N = 64; shared x = 0; thread A { x := x << N; } never x != 0;")]);
    desk.run("check a.sra", 3).out_has("shifts left by 64 or more");
    desk.run("check a.sra -D N=63", 0);
}

#[test]
fn the_time_limit_holds_while_waiting_for_input() {
    let desk = desk();
    let mut child = desk
        .command("check /dev/stdin --format sra --timeout 0.1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_gigabyte_of_address_space_is_enough() {
    desk().run_limited("-v 1000000", "check lock.sra safe.sra --jobs 4", 0);
}

#[test]
fn ctrl_c_ends_the_process_and_leaves_no_file() {
    let desk = desk();
    let mut child = desk.command(ENDLESS).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_eq!(desk.read("old.cert"), "old");
    assert_eq!(desk.list("."), ["lock.sra", "old.cert", "safe.sra"]);
}

/// `script` gives the command a terminal.
#[test]
#[cfg(target_os = "linux")]
fn progress_shows_on_a_terminal_and_nowhere_else() {
    let desk = desk();
    let arguments = format!("{ENDLESS} --timeout 1 --jobs 1");
    let mut script = std::process::Command::new("script");
    script.args(["-qec", &format!("exec \"$SRACERT\" {arguments}"), "/dev/null"]).current_dir(desk.path(""));
    let shown = script.env("SRACERT", crate::support::binary()).env("TERM", "xterm").output().unwrap().stdout;
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.contains(" MB, 0 s: lock.sra"), "{shown}");
    assert!(!desk.run(&arguments, 3).err.contains(" MB"));
}
