//! `sracert verify`. It never searches.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::args::{Jobs, Limits, format_of, name_beside};
use super::watch::{Stopped, watch};
use super::{Status, output};
use crate::certificate::Certificate;
use crate::decide::claims::{self, Sourced, Unsourced};
use crate::front::{self, Diagnostic, Files};
use crate::limits::{Budget, Limit, Phase};
use crate::report::audit::Audit;
use crate::report::diagnostic;
use crate::{check, coq};

const GET_COQ: &str = "install Coq 8.16 or later (`apt install coq`, `brew install coq` or `opam install coq`), \
                       or give --no-coq to trust the built-in checker alone";

#[derive(clap::Args, Clone)]
pub struct Args {
    #[arg(required = true, value_name = "CERT")]
    certificates: Vec<PathBuf>,
    #[command(flatten)]
    method: Method,
    /// Print one line of JSON for each certificate
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: Limits,
}

#[derive(clap::Args, Clone)]
struct Method {
    /// Compile this file with the certificate's settings, and require the same program and properties
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// PlusCal: the configuration of --source, if it is not where the certificate says
    #[arg(long, value_name = "FILE", requires = "source")]
    cfg: Option<PathBuf>,
    /// Run the built-in checker only
    #[arg(long)]
    no_coq: bool,
    #[command(flatten)]
    jobs: Jobs,
}

/// Why a certificate is not accepted.
enum Failure {
    Unreadable(Diagnostic),
    Rejected(String),
    Stopped(Stopped),
    Coq(coq::Error),
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Failure::Unreadable(error)
    }
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Self {
        Failure::Stopped(limit.into())
    }
}

impl From<check::Error> for Failure {
    fn from(error: check::Error) -> Self {
        match error {
            check::Error::Limit(limit) => limit.into(),
            rejected => Failure::Rejected(rejected.to_string()),
        }
    }
}

impl From<coq::Error> for Failure {
    fn from(error: coq::Error) -> Self {
        match error {
            coq::Error::Limit(limit) => limit.into(),
            coq::Error::Rejected { .. } => Failure::Rejected(error.to_string()),
            no_answer => Failure::Coq(no_answer),
        }
    }
}

pub fn run(args: Args) -> Status {
    args.certificates.iter().map(|path| verify(&args, path)).max().unwrap_or_default()
}

fn verify(args: &Args, path: &Path) -> Status {
    let file = path.display().to_string();
    let (method, path) = (args.method.clone(), path.to_owned());
    let watched = watch(&file, &args.limits, move |budget| method.audit(&path, budget));
    let (status, mut audit) = match watched.result.unwrap_or_else(|stopped| Err(Failure::Stopped(stopped))) {
        Ok(accepted) => (Status::Success, accepted),
        Err(Failure::Unreadable(error)) => (Status::Error, Audit::unreadable(&file, &error)),
        Err(Failure::Rejected(reason)) => (Status::Refuted, Audit::rejected(&file, reason)),
        Err(Failure::Stopped(stopped)) => {
            let advice = match stopped {
                Stopped::Limit(Limit::Memory) => "raise --memory",
                Stopped::Limit(_) => "raise --timeout; the first replay on a machine also builds the proofs",
                Stopped::Panicked => "please report it, with this certificate",
            };
            (Status::Unknown, Audit::unknown(&file, stopped.to_string(), advice))
        }
        Err(Failure::Coq(error)) => {
            let advice = if let coq::Error::Missing = error { GET_COQ } else { "`sracert export`, and `make` there" };
            (Status::Unknown, Audit::unknown(&file, error.to_string(), advice))
        }
    };
    output::err(&audit.remarks);
    if args.json {
        audit.record.seconds = watched.seconds;
        output::json(&audit.record);
    } else {
        output::out(&audit.text);
    }
    status
}

impl Method {
    fn audit(&self, path: &Path, budget: &Budget) -> Result<Audit, Failure> {
        let certificate = Certificate::load(path)?;
        let given = self.source.as_deref().map(|source| self.given(&certificate, source, budget)).transpose()?;
        budget.enter(Phase::Checking);
        check::certificate(&certificate, self.jobs.count(), budget)?;
        let source = match given {
            Some(sourced) => Ok(sourced),
            None => claims::carried(&certificate, budget)?,
        };
        budget.enter(Phase::Replaying);
        let started = Instant::now();
        let replayed = (!self.no_coq).then(|| coq::replay(&certificate, self.jobs.count(), budget)).transpose()?;
        let replay_seconds = replayed.as_ref().map(|_| started.elapsed().as_micros() as f64 / 1e6);
        let given = self.source.as_ref().map(|path| path.display().to_string());
        let mut audit = Audit::accepted(&path.display().to_string(), &certificate, &source, given.as_deref(), replayed);
        audit.record.replay_seconds = replay_seconds;
        Ok(audit)
    }

    /// Compiles the user's own file, and requires that the certificate speaks of it.
    fn given(&self, certificate: &Certificate, path: &Path, budget: &Budget) -> Result<Sourced, Failure> {
        let mut settings = certificate.source.settings.clone();
        if let Some(cfg) = &self.cfg {
            settings.cfg = Some(name_beside(path, cfg)?);
        }
        let format = format_of(path).unwrap_or(certificate.source.format);
        let compiled = front::compile(format, Files::on_disk(path)?, &settings, certificate.proof.model, budget);
        claims::compare(certificate, compiled)?.map_err(|why| {
            let why = match why {
                Unsourced::Input(error) => {
                    format!("with its settings, that does not compile: {}", diagnostic::one_line(&error))
                }
                Unsourced::Mismatch(mismatch) => mismatch.to_string(),
            };
            Failure::Rejected(format!("it is not about {}: {why}", path.display()))
        })
    }
}
