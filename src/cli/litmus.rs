//! `sracert litmus`.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::args::{Limits, ModelArg, Search};
use super::watch::{Watched, watch};
use super::{Status, destinations, output};
use crate::certificate::Certificate;
use crate::front::{self, Compiled, Diagnostic, Files};
use crate::limits::Budget;
use crate::litmus::{self, Answer, Block, Request};
use crate::report::doubt::Reason;
use crate::report::{self, Naming, Text, diagnostic};

const NO_BASIS: &str = "the test has a write/write race, so under RA no basis can prove that these states are all. \
    The certificate only shows that each is reachable";

#[derive(clap::Args)]
pub struct Args {
    /// C litmus tests, in the C11 or the Linux kernel dialect
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelArg,
    /// Also say whether an SRA execution in which all threads finish has a write/write race
    #[arg(long)]
    races: bool,
    /// Write a certificate for each test into this folder: a witness for each state, and a proof that there is no other
    #[arg(long, value_name = "DIR")]
    cert: Option<PathBuf>,
    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    search: Search,
}

/// One line of JSON.
#[derive(Default, Serialize)]
struct Record {
    file: String,
    model: &'static str,
    #[serde(flatten)]
    result: Option<Computed>,
    #[serde(flatten)]
    failure: Option<Failure>,
    certified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<String>,
    seconds: f64,
    notes: Vec<String>,
    warnings: Vec<String>,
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

#[derive(Serialize)]
struct Failure {
    /// `error` or `unknown`, as for `check`.
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    reason: String,
}

#[derive(Default)]
struct Outcome {
    status: Status,
    record: Record,
    block: Text,
    /// For standard error.
    remarks: Text,
    /// Its text, if one is wanted and there is one.
    certificate: Option<String>,
}

pub fn run(args: Args) -> Status {
    let request = Request {
        model: args.model.model,
        races: args.races,
        certificate: args.cert.is_some(),
        options: args.search.options(),
    };
    let destinations = match args.cert.as_ref().map(|folder| destinations::in_folder(folder, &args.files)).transpose() {
        Ok(destinations) => destinations.unwrap_or_default(),
        Err(error) => return output::refuse(&error),
    };
    let answer = |(index, path): (usize, &PathBuf)| answer(&args, path, request, destinations.get(index));
    args.files.iter().enumerate().map(answer).max().unwrap_or_default()
}

fn answer(args: &Args, path: &Path, request: Request, destination: Option<&PathBuf>) -> Status {
    let (file, path, json) = (path.display().to_string(), path.to_owned(), args.json);
    let Watched { result, seconds, .. } = watch(&file, &args.limits, move |budget| {
        let mut outcome = Outcome::of(&path.display().to_string());
        outcome.compute(&path, request, json, budget);
        outcome
    });
    let mut outcome = result.unwrap_or_else(|stopped| {
        let mut outcome = Outcome::of(&file);
        outcome.give_up(stopped.reason());
        outcome
    });
    if let Some(destination) = destination {
        outcome.save(destination);
    }
    output::err(&outcome.remarks);
    if json {
        output::json(&Record { model: request.model.name(), seconds, ..outcome.record });
    } else {
        output::out(&outcome.block);
    }
    outcome.status
}

impl Outcome {
    fn of(file: &str) -> Outcome {
        Outcome { record: Record { file: file.to_owned(), ..Record::default() }, ..Outcome::default() }
    }

    fn compute(&mut self, path: &Path, request: Request, json: bool, budget: &Budget) {
        let read =
            Files::on_disk(path).map_err(front::Error::from).and_then(|files| front::litmus::read(files, budget));
        let (compiled, question) = match read {
            Ok(test) => test,
            Err(front::Error::Input(error)) => return self.fail(&error),
            Err(front::Error::Limit(limit)) => return self.give_up(Reason::of_limit(limit)),
        };
        compiled.warnings.iter().for_each(|warning| self.warn(warning));
        compiled.notes.iter().for_each(|note| self.note(note));
        match litmus::solve(&compiled, &question, request, budget) {
            Ok(answer) => self.show(&compiled, &question, &answer, json, budget),
            Err(litmus::Failure::Doubt(doubt)) => self.give_up(Reason::of_doubt(&Naming::new(&compiled), &doubt)),
            Err(litmus::Failure::RaceMayNotFinish) => self.give_up(Reason {
                cause: "race",
                text: "some run has a write/write race, but whether such a run can finish is not known".to_owned(),
                advice: "leave out --races, or see the race with `sracert check --races`".to_owned(),
            }),
        }
    }

    fn show(
        &mut self,
        compiled: &Compiled,
        question: &front::litmus::Question,
        answer: &Answer,
        json: bool,
        budget: &Budget,
    ) {
        let block = Block::new(compiled, question, answer);
        self.certificate = answer.certificate.as_ref().map(Certificate::to_text);
        self.record.certified = answer.certified();
        if self.certificate.is_some() && !answer.certified() {
            self.note(NO_BASIS);
        }
        if !json {
            self.block = block.text(budget.elapsed().as_secs_f64());
            return;
        }
        self.record.result = Some(Computed {
            name: question.name.clone(),
            condition: block.condition(),
            observation: block.observation(),
            ok: block.ok(),
            positive: block.positive,
            negative: block.negative,
            states: States {
                names: question.columns.iter().map(|column| column.name.clone()).collect(),
                rows: answer.states.iter().map(|row| block.values(row).collect()).collect(),
            },
            ww_race: answer.races.map(|races| races.at_all),
        });
    }

    fn note(&mut self, note: &str) {
        self.remarks.append(&report::note(&self.record.file, note));
        self.record.notes.push(note.to_owned());
    }

    fn warn(&mut self, warning: &Diagnostic) {
        self.remarks.append(&diagnostic::warning(warning));
        self.record.warnings.push(diagnostic::one_line(warning));
    }

    fn fail(&mut self, error: &Diagnostic) {
        self.status = Status::Error;
        self.remarks.append(&diagnostic::error(error));
        self.record.failure = Some(Failure { verdict: "error", cause: None, reason: diagnostic::one_line(error) });
    }

    fn give_up(&mut self, Reason { cause, text, advice }: Reason) {
        self.status = Status::Unknown;
        self.remarks.line(format_args!("{}: unknown: {text}", self.record.file)).line(format_args!("  try: {advice}"));
        self.record.failure = Some(Failure { verdict: "unknown", cause: Some(cause), reason: text });
    }

    fn save(&mut self, destination: &Path) {
        let shown = destination.display();
        match self.certificate.take().map(|text| output::save(destination, &text)) {
            Some(Ok(())) => self.record.certificate = Some(shown.to_string()),
            Some(Err(error)) => self.fail(&error),
            None if self.status == Status::Error => {}
            None => self.warn(&Diagnostic::general(format!("there is no certificate, so {shown} was not written"))),
        }
    }
}
