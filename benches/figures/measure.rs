//! One measurement, and its cells in a table.

use std::path::Path;
use std::sync::Once;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{brief, record};

pub struct Bench {
    scratch: TempDir,
    /// The first replay builds the proofs, which is no part of any figure.
    warmed: Once,
}

/// What `check` said.
pub struct Measured(Value);

impl Bench {
    pub fn new() -> Bench {
        Bench { scratch: tempfile::tempdir().expect("a scratch folder"), warmed: Once::new() }
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn check(&self, file: &Path, options: &str, limit: u32) -> Measured {
        self.check_with(file, options, &[], limit)
    }

    pub fn check_with(&self, file: &Path, options: &str, paths: &[(&str, &Path)], limit: u32) -> Measured {
        let certificate = self.scratch().join("last.cert");
        let paths = [paths, &[("--cert", &certificate)]].concat();
        Measured(record("check", file, &format!("{options} --timeout {limit}"), &paths))
    }

    /// The time that Coq takes, on all cores, for the certificate of the last check.
    pub fn replay(&self, measured: &Measured, limit: u32) -> String {
        let Some(certificate) = measured.0["certificate"].as_str().map(Path::new) else { return "-".to_owned() };
        self.warmed.call_once(|| {
            let small = crate::repository().join("certificates");
            let [basis, witness] = ["mp.cert", "sb.cert"].map(|name| small.join(name));
            crate::records("verify", &[basis, witness], "", &[]);
        });
        let verified = record("verify", certificate, &format!("--timeout {limit}"), &[]);
        verified["replay_seconds"].as_f64().map_or_else(|| brief(&verified), seconds)
    }
}

impl Measured {
    /// The total has reading and the built-in checker as well as the search.
    pub const HEADER: &str = "verdict | search | total | peak memory | cubes | symmetry";

    pub fn decided(&self) -> bool {
        self.0["certified"] == true
    }

    pub fn seconds(&self) -> f64 {
        self.0["seconds"].as_f64().unwrap_or(f64::NAN)
    }

    pub fn cells(&self) -> String {
        let Measured(record) = self;
        let number = |field: &str, show: fn(f64) -> String| record[field].as_f64().map_or("-".to_owned(), show);
        let verdict = match (record["verdict"].as_str(), record["cause"].as_str()) {
            (Some(verdict), _) if self.decided() => verdict.to_owned(),
            (_, Some(cause)) => format!("unknown ({cause})"),
            _ => brief(record),
        };
        let cells = [
            verdict,
            number("search_seconds", seconds),
            number("seconds", seconds),
            number("peak_memory_mb", |megabytes| format!("{megabytes:.0} MB")),
            number("cubes", |count| count.to_string()),
            number("symmetry", |order| order.to_string()),
        ];
        cells.join(" | ")
    }
}

pub fn seconds(time: f64) -> String {
    let digits = if time < 1.0 { 3 } else { 1 };
    format!("{time:.digits$} s")
}

pub fn header(names: &[&str]) {
    row(names);
    println!("|{}", "---|".repeat(names.join("|").split('|').count()));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.iter().map(|cell| cell.trim()).collect::<Vec<_>>().join(" | "));
}
