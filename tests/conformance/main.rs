//! Holds the binary against the tables of expected results in the folder that `SRACERT_SHARED` names.
//!
//! `make conformance` runs it. Every certificate is read back and verified against its source by the built-in
//! checker. Coq replays a sample, or all of them if `SRACERT_REPLAY` is `all`.

mod faults;
mod litmus;
mod liveness;
mod pluscal;
mod programs;
mod source;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use serde_json::Value;
use support::{Expectation, brief, record};

/// Far above what any row should need: speed is for the benchmarks to judge.
const LIMIT: &str = "--timeout 300";
/// For the rows that nothing has decided before.
const HARD_LIMIT: &str = "--timeout 120";
/// Coq replays one certificate in this many.
const SAMPLE: usize = 20;

struct Tally {
    shared: PathBuf,
    scratch: tempfile::TempDir,
    replay_all: bool,
    certificates: usize,
    replayed: usize,
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn new(shared: PathBuf) -> Tally {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let replay_all = std::env::var("SRACERT_REPLAY").is_ok_and(|replay| replay == "all");
        Tally { shared, scratch, replay_all, certificates: 0, replayed: 0, passed: 0, failed: 0, skipped: 0 }
    }

    fn note(&mut self, case: &str, result: Result<(), String>) {
        match result {
            Ok(()) => self.passed += 1,
            Err(why) => {
                self.failed += 1;
                println!("FAILED {case}: {why}");
            }
        }
    }

    fn skip(&mut self, case: &str, why: &str) {
        self.skipped += 1;
        println!("skipped {case}: {why}");
    }

    /// Runs `check`, leaving its certificate for [`Tally::judge`].
    fn check(&self, file: &Path, options: &str, cfg: Option<&Path>) -> Value {
        let certificate = self.scratch.path().join("last.cert");
        let paths: Vec<_> = cfg.map(|cfg| ("--cfg", cfg)).into_iter().chain([("--cert", &*certificate)]).collect();
        record("check", file, options, &paths)
    }

    /// Requires the expected verdict, and that `verify` finds the same one in its certificate.
    fn judge(&mut self, case: &str, source: &Path, expected: &Expectation, answer: &Value) {
        self.judge_with(case, &[("--source", source)], expected, answer);
    }

    fn judge_with(&mut self, case: &str, paths: &[(&str, &Path)], expected: &Expectation, answer: &Value) {
        let result = expected.judge(answer).and_then(|()| {
            let replay = self.replay_all || self.certificates.is_multiple_of(SAMPLE);
            self.certificates += 1;
            self.replayed += usize::from(replay);
            let certificate = Path::new(answer["certificate"].as_str().ok_or("no certificate was written")?);
            let verified = record("verify", certificate, if replay { "" } else { "--no-coq" }, paths);
            expected_only(&verified, &expected.verdict)
        });
        self.note(&format!("{case} {}", expected.options), result);
    }

    fn expect(&mut self, case: &str, file: &Path, cfg: Option<&Path>, expected: &Expectation) -> Value {
        let answer = self.check(file, &format!("{} {LIMIT}", expected.options), cfg);
        // A certificate may not choose a file, so `verify` is told of a configuration in another folder.
        let elsewhere = cfg.filter(|cfg| cfg.parent() != file.parent()).map(|cfg| ("--cfg", cfg));
        self.judge_with(case, &Vec::from_iter(elsewhere.into_iter().chain([("--source", file)])), expected, &answer);
        answer
    }

    /// For a row that is believed safe, and may be out of reach.
    fn attempt(&mut self, case: &str, file: &Path, cfg: Option<&Path>, options: &str) {
        let answer = self.check(file, &format!("{options} {HARD_LIMIT}"), cfg);
        if matches!(answer["cause"].as_str(), Some("time" | "memory" | "growth")) {
            self.skip(&format!("{case} {options}"), &brief(&answer));
        } else {
            self.judge(case, file, &Expectation::new(options, "safe"), &answer);
        }
    }
}

fn expected_only(verified: &Value, verdict: &str) -> Result<(), String> {
    let accepted = verified["result"] == "accepted" && verified["verdict"] == verdict;
    accepted.then_some(()).ok_or_else(|| format!("verify says {}", brief(verified)))
}

fn main() -> ExitCode {
    let Some(shared) = support::shared() else {
        println!("The conformance tables are not part of this run: `make conformance` checks them.");
        return ExitCode::SUCCESS;
    };
    let sections: &[support::Section<Tally>] = &[
        ("source", source::expected),
        ("scale", programs::scale),
        ("programs", programs::expected),
        ("c11", programs::c11),
        ("faults", faults::mended),
        ("liveness", liveness::programs),
        ("litmus", litmus::states),
        ("litmus-c11", litmus::c11),
        ("litmus-verdicts", litmus::verdicts),
        ("pluscal", pluscal::expected),
        ("pluscal-liveness", pluscal::liveness),
        ("pluscal-weak", pluscal::weak),
        ("hard", |tally| {
            programs::hard(tally);
            pluscal::hard(tally);
        }),
    ];
    // Most rows keep one core busy, so two sections run at a time.
    let waiting = Mutex::new(support::chosen(sections).into_iter());
    let next = || waiting.lock().expect("no section has panicked").next();
    let work = || {
        let mut tally = Tally::new(shared.clone());
        while let Some((name, section)) = next() {
            section(&mut tally);
            println!("finished {name}");
        }
        [tally.certificates, tally.replayed, tally.passed, tally.failed, tally.skipped]
    };
    let (own, other) = std::thread::scope(|scope| {
        let other = scope.spawn(work);
        (work(), other.join().expect("no section has panicked"))
    });
    let [certificates, replayed, passed, failed, skipped] = std::array::from_fn(|index| own[index] + other[index]);
    println!("\n{certificates} certificates were verified, {replayed} of them in Coq.");
    println!("conformance: {passed} passed, {failed} failed, {skipped} skipped");
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
