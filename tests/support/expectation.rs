//! The answers that a table of programs asks of `check`.

use serde_json::Value;

use super::{Row, brief, defines};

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
