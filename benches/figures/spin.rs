//! The Spin baseline: an exhaustive search of `qspinlock.pml`, under SC.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::measure::{header, row, seconds};

const MODEL: &str = include_str!("qspinlock.pml");
const MOST_DEPTH: u64 = 100_000_000;

pub fn table(folder: &Path, threads: RangeInclusive<u32>, limit: u64) {
    if Command::new("spin").arg("-V").output().is_err() {
        println!("Skipped: Spin is not installed (Debian's package is spin).");
        return;
    }
    fs::write(folder.join("qspinlock.pml"), MODEL).expect("the scratch folder is writable");
    header(&["Spin, under SC", "verdict", "compile", "search", "memory", "states"]);
    // The broken lock shows that the model can fail.
    for (threads, careful) in threads.map(|threads| (threads, 1)).chain([(3, 0)]) {
        let defines = [format!("-DN={threads}"), format!("-DCAREFUL_UNDO={careful}")];
        // The search's stack counts as memory, so its depth grows with the model. One too short is "unfinished".
        let depth = 10u64.pow(2 * threads - 1).min(MOST_DEPTH);
        row(&[&defines.join(" ").replace("-D", ""), &cells(folder, &defines, depth, Duration::from_secs(limit))]);
    }
}

fn cells(folder: &Path, defines: &[String], depth: u64, limit: Duration) -> String {
    let run = |command: &mut Command| {
        let status = command.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).status();
        assert!(status.is_ok_and(|status| status.success()), "{command:?} failed");
    };
    let started = Instant::now();
    run(Command::new("spin").args(defines).args(["-a", "qspinlock.pml"]));
    run(Command::new("cc").args(["-O2", "-DSAFETY", "-DMEMLIM=12000", "-o", "pan", "pan.c"]));
    let compile = seconds(started.elapsed().as_secs_f64());

    let log = folder.join("pan.txt");
    let started = Instant::now();
    let mut pan = Command::new(folder.join("pan"));
    let mut pan = pan
        .arg(format!("-m{depth}"))
        .current_dir(folder)
        .stdout(File::create(&log).expect("a log"))
        .spawn()
        .expect("pan runs");
    while pan.try_wait().expect("pan is ours").is_none() {
        if started.elapsed() > limit {
            pan.kill().expect("pan is ours");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let search = seconds(started.elapsed().as_secs_f64());

    let log = fs::read_to_string(log).expect("the log");
    let figure = |name| log.lines().find(|line| line.contains(name)).and_then(|line| line.split_whitespace().next());
    let verdict = match log.contains("errors: 0") && !log.contains("not completed") && !log.contains("too small") {
        true => "safe",
        false if log.contains("pan:1: assertion violated") => "unsafe",
        false => "unfinished",
    };
    let memory = figure("total actual memory usage").and_then(|megabytes| megabytes.parse::<f64>().ok());
    let memory = memory.map_or("-".to_owned(), |megabytes| format!("{megabytes:.0} MB"));
    format!("{verdict} | {compile} | {search} | {memory} | {}", figure("states, stored").unwrap_or("-"))
}
