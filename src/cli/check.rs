//! `sracert check`.

use std::path::{Path, PathBuf};

use super::args::{Limits, ModelArg, Search};
use super::reading::Reading;
use super::watch::{Watched, watch};
use super::{Status, destinations, output};
use crate::certificate::Certificate;
use crate::decide::{self, Question, Verdict};
use crate::front::{self, Diagnostic};
use crate::limits::Budget;
use crate::program::Model;
use crate::report::doubt::Reason;
use crate::report::verdict::Report;
use crate::search;

#[derive(clap::Args)]
pub struct Args {
    /// Programs: .sra, C litmus tests (.litmus) or PlusCal (.tla)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelArg,
    /// A write/write race is a violation too
    #[arg(long)]
    races: bool,
    /// A hang is a violation too: every thread has ended or spins for good, and one spins
    #[arg(long)]
    hangs: bool,
    /// Write the certificate here. With several files, this is a folder
    #[arg(long, value_name = "PATH")]
    cert: Option<PathBuf>,
    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    search: Search,
}

/// All that the work on one file needs.
struct Job {
    path: PathBuf,
    reading: Reading,
    question: Question,
    options: search::Options,
    wants_certificate: bool,
}

struct Outcome {
    status: Status,
    report: Report,
    /// Its text, if one is wanted and there is one.
    certificate: Option<String>,
}

pub fn run(args: Args) -> Status {
    let model = args.model.model;
    let prepared = Question::new(model, args.races, args.hangs).and_then(|question| {
        let destinations = args.cert.as_ref().map(|path| destinations::of_option(path, &args.files)).transpose()?;
        Ok((question, destinations.unwrap_or_default()))
    });
    let (question, destinations) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => {
            for file in args.files.iter().filter(|_| args.json) {
                output::json(&Report::of_error(&file.display().to_string(), model, &error).record);
            }
            return output::refuse(&error);
        }
    };
    let options = args.search.options();
    let statuses = args.files.iter().enumerate().map(|(index, path)| {
        let (path, reading) = (path.clone(), args.reading.clone());
        let job = Job { path, reading, question, options, wants_certificate: args.cert.is_some() };
        check(&args, job, destinations.get(index).map(PathBuf::as_path))
    });
    statuses.max().unwrap_or_default()
}

fn check(args: &Args, job: Job, destination: Option<&Path>) -> Status {
    let (file, model) = (job.path.display().to_string(), job.question.model);
    let Watched { result, seconds, peak_bytes } = watch(&file, &args.limits, move |budget| job.run(budget));
    let mut outcome = result.unwrap_or_else(|stopped| Outcome::unknown(&file, model, stopped.reason()));
    if let Some(destination) = destination {
        outcome.save(destination);
    }
    let Outcome { status, report: Report { text, remarks, mut record, .. }, .. } = outcome;
    output::err(&remarks);
    if args.json {
        record.seconds = seconds;
        record.peak_memory_mb = Some((peak_bytes as f64 / f64::from(1 << 20) * 10.0).round() / 10.0);
        output::json(&record);
    } else {
        output::out(&text);
    }
    status
}

impl Job {
    fn run(&self, budget: &Budget) -> Outcome {
        let (file, model) = (self.path.display().to_string(), self.question.model);
        let decided =
            self.reading.open(&self.path).map_err(front::Error::from).and_then(|(format, files, settings)| {
                decide::decide(format, &files, &settings, self.question, &self.options, budget)
            });
        let decision = match decided {
            Ok(decision) => decision,
            Err(front::Error::Limit(limit)) => return Outcome::unknown(&file, model, Reason::of_limit(limit)),
            Err(front::Error::Input(error)) => {
                let report = Report::of_error(&file, model, &error);
                return Outcome { status: Status::Error, report, certificate: None };
            }
        };
        let status = match decision.verdict {
            Verdict::Safe => Status::Success,
            Verdict::Unsafe(_) | Verdict::Unreachable(_) => Status::Refuted,
            Verdict::Unknown(_) => Status::Unknown,
        };
        let certificate = decision.certificate.as_ref().filter(|_| self.wants_certificate);
        let certificate = certificate.map(Certificate::to_text);
        Outcome { status, report: Report::of_decision(&file, &decision), certificate }
    }
}

impl Outcome {
    fn unknown(file: &str, model: Model, reason: Reason) -> Outcome {
        Outcome { status: Status::Unknown, report: Report::of_reason(file, model, reason), certificate: None }
    }

    fn save(&mut self, destination: &Path) {
        let shown = destination.display();
        match self.certificate.as_ref().map(|text| output::save(destination, text)) {
            Some(Ok(())) => {
                self.report.text.line(format_args!("  certificate: {shown}"));
                self.report.record.certificate = Some(shown.to_string());
            }
            Some(Err(error)) => {
                self.status = Status::Error;
                self.report.fail(&error);
            }
            None if self.status == Status::Error => {}
            None => {
                self.report.warn(&Diagnostic::general(format!("there is no certificate, so {shown} was not written")))
            }
        }
    }
}
