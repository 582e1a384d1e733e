//! All that `litmus` says of one test, as text and as JSON. `docs/litmus.md` lists the fields.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::doubt::Reason;
use super::{Text, diagnostic, json, note};
use crate::front::Diagnostic;
use crate::litmus::Block;
use crate::program::Model;

const NO_BASIS: &str = "the test has a write/write race, so under RA no basis can prove that these states are all. \
    The certificate only shows that each is reachable";

pub struct Report {
    /// For standard output.
    pub text: Text,
    /// For standard error.
    pub remarks: Text,
    pub record: Record,
}

#[derive(Serialize)]
pub struct Record {
    /// As for `check`. It has a verdict only if there is no answer.
    #[serde(flatten)]
    pub common: json::Record,
    #[serde(flatten)]
    computed: Option<Computed>,
}

#[derive(Serialize)]
struct Computed {
    name: String,
    condition: String,
    observation: &'static str,
    ok: bool,
    positive: usize,
    negative: usize,
    states: States,
    #[serde(skip_serializing_if = "Option::is_none")]
    ww_race: Option<bool>,
}

/// Is written as a list of objects.
struct States {
    names: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Serialize for States {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Object<'a>(&'a [String], &'a [String]);
        impl Serialize for Object<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Object(&self.names, row)))
    }
}

impl Report {
    pub fn new(file: &str, model: Model) -> Report {
        let common = json::Record { file: file.to_owned(), model: model.name(), ..json::Record::default() };
        Report { text: Text::default(), remarks: Text::default(), record: Record { common, computed: None } }
    }

    /// The states may be very many, so they go into the record or into the text, and not both.
    pub fn show(&mut self, block: &Block, json: bool, time: Duration) {
        let Block { question, answer, positive, negative, .. } = *block;
        self.record.common.certified = answer.certified();
        if answer.certificate.is_some() && !answer.certified() {
            self.note(NO_BASIS);
        }
        if !json {
            self.text = block.text(time.as_secs_f64());
            return;
        }
        self.record.computed = Some(Computed {
            name: question.name.clone(),
            condition: block.condition(),
            observation: block.observation(),
            ok: block.ok(),
            positive,
            negative,
            states: States {
                names: question.columns.iter().map(|column| column.name.clone()).collect(),
                rows: answer.states.iter().map(|row| block.values(row).collect()).collect(),
            },
            ww_race: answer.races.map(|races| races.at_all),
        });
    }

    pub fn note(&mut self, text: &str) {
        self.remarks.append(&note(&self.record.common.file, text));
        self.record.common.notes.push(text.to_owned());
    }

    pub fn warn(&mut self, warning: &Diagnostic) {
        self.remarks.append(&diagnostic::warning(warning));
        self.record.common.warnings.push(diagnostic::one_line(warning));
    }

    pub fn fail(&mut self, error: &Diagnostic) {
        self.remarks.append(&diagnostic::error(error));
        self.record.common.fail(error);
    }

    pub fn give_up(&mut self, Reason { cause, text, advice }: Reason) {
        let record = &mut self.record.common;
        self.remarks.line(format_args!("{}: unknown: {text}", record.file)).line(format_args!("  try: {advice}"));
        record.verdict = "unknown";
        (record.cause, record.reason, record.advice) = (Some(cause), Some(text), Some(advice));
    }
}
