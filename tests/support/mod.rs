//! Running the binary and reading tables, for the tests of the command line, the conformance run and the benchmarks.

#![allow(dead_code, reason = "each of those uses a part")]

pub mod desk;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of third-party models and their expected results, where there is one.
pub fn shared() -> Option<PathBuf> {
    std::env::var_os("SRACERT_SHARED").map(PathBuf::from).filter(|folder| folder.join("programs").is_dir())
}

/// The binary just built, or the one that `SRACERT_BINARY` names.
pub fn binary() -> PathBuf {
    std::env::var_os("SRACERT_BINARY").map_or(env!("CARGO_BIN_EXE_sracert").into(), PathBuf::from)
}

/// Its proof cache is in the build folder, unless one is named, and its output has no colour.
pub fn sracert() -> Command {
    let mut command = Command::new(binary());
    let own_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("coq-cache");
    command.env("SRACERT_CACHE", std::env::var_os("SRACERT_CACHE").map_or(own_cache, PathBuf::from));
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

/// Runs a command with `--json` on `files`, and returns the line for each. `options` is split at spaces.
pub fn records(command: &str, files: &[impl AsRef<OsStr>], options: &str, paths: &[(&str, &Path)]) -> Vec<Value> {
    let mut process = sracert();
    process.args([command, "--json"]).args(files).args(options.split_whitespace());
    for (flag, path) in paths {
        process.arg(flag).arg(path);
    }
    let output = process.output().expect("the binary runs");
    let lines = String::from_utf8(output.stdout).expect("the output is UTF-8");
    let mut records: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).expect("JSON")).collect();
    let crashed = format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    records.resize(files.len(), serde_json::json!({"verdict": "crashed", "reason": crashed}));
    records
}

/// As [`records`], for one file.
pub fn record(command: &str, file: &Path, options: &str, paths: &[(&str, &Path)]) -> Value {
    records(command, &[file], options, paths).remove(0)
}

/// A row of a table, indexed by the names in its header.
pub type Row = HashMap<String, String>;

pub fn table(path: &Path) -> Vec<Row> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header: Vec<String> = lines.next().expect("a table has a header").collect();
    lines.map(|cells| header.iter().cloned().zip(cells.chain(std::iter::repeat(String::new()))).collect()).collect()
}

/// The `defines` column as options.
pub fn defines(row: &Row) -> String {
    let options = row["defines"].split(' ').filter(|define| *define != "-").map(|define| format!("-D {define}"));
    options.collect::<Vec<_>>().join(" ")
}

/// What a row of `expected.tsv` says `check` must answer, for each set of options.
pub fn expectations(row: &Row) -> Vec<Expectation> {
    let expect = |options: &str, verdict: &str, kind| Expectation {
        options: format!("{} {options}", defines(row)).trim().to_owned(),
        verdict: verdict.to_owned(),
        kind,
    };
    let mut all = vec![expect("--model sra", &row["sra"], None), expect("--model sc", &row["sc"], None)];
    for (column, flag, kind) in [("ww_race", "--races", "ww-race"), ("hang", "--hangs", "hang")] {
        match row[column].as_str() {
            "yes" => all.push(expect(flag, "unsafe", Some(kind))),
            "no" => all.push(expect(flag, "safe", None)),
            _ => {}
        }
    }
    if row["ww_race"] != "yes" {
        all.push(expect("--model ra", &row["sra"], None));
    }
    all
}

pub struct Expectation {
    pub options: String,
    pub verdict: String,
    /// Of the violation.
    pub kind: Option<&'static str>,
}

impl Expectation {
    pub fn new(options: &str, verdict: &str) -> Expectation {
        Expectation { options: options.to_owned(), verdict: verdict.to_owned(), kind: None }
    }

    /// Requires this verdict, certified.
    pub fn judge(&self, record: &Value) -> Result<(), String> {
        let kind = self.kind.is_none_or(|kind| record["violation"]["kind"] == kind);
        if record["verdict"] == *self.verdict && record["certified"] == true && kind {
            return Ok(());
        }
        Err(format!("expected {} {}, certified, but got {}", self.verdict, self.kind.unwrap_or(""), brief(record)))
    }
}

/// A record without its long fields.
pub fn brief(record: &Value) -> String {
    let parts = [&record["verdict"], &record["certified"], &record["violation"]["kind"], &record["reason"]];
    parts.iter().filter(|part| !part.is_null()).map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// A named part of a program that can be run by itself.
pub type Section<T> = (&'static str, fn(&mut T));

/// Runs the sections that the arguments name, or all of them if they name none.
pub fn run_sections<T>(sections: &[Section<T>], state: &mut T) {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names: Vec<&str> = sections.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no section {unknown}. The sections are: {}.", names.join(", "));
        std::process::exit(2);
    }
    for (name, section) in sections.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name)) {
        println!("\n## {name}\n");
        section(state);
    }
}
