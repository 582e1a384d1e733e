//! Running the binary, and reading its JSON.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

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

/// A record without its long fields.
pub fn brief(record: &Value) -> String {
    let parts = [&record["verdict"], &record["certified"], &record["violation"]["kind"], &record["reason"]];
    parts.iter().filter(|part| !part.is_null()).map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
