//! The options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::certificate::Certificate;
use crate::front::{Diagnostic, Files, Format, Settings};
use crate::program::Model;
use crate::search;

/// More threads than this only cost stacks.
const MOST_JOBS: u64 = 1024;

const MODELS: [(&str, Model); 3] = [("sra", Model::Sra), ("ra", Model::Ra), ("sc", Model::Sc)];
const FORMATS: [(&str, Format); 4] =
    [("sra", Format::Sra), ("litmus", Format::Litmus), ("tla", Format::PlusCal), ("pluscal", Format::PlusCal)];

#[derive(clap::Args, Clone, Copy)]
pub struct ModelArg {
    /// The memory model
    #[arg(long, default_value = "sra", ignore_case = true, value_parser = one_of(MODELS))]
    pub model: Model,
}

#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Give up on a file after this long [default: never for a source; for a certificate, by its size]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Give up on a file at this much memory [default: half of what the machine or container has]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Jobs {
    /// How many threads or Coq processes to run [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_JOBS))]
    jobs: Option<u64>,
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Search")]
pub struct Search {
    /// Seeds the sample runs. With one job, the same seed gives the same certificate
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    /// Search backward with no guesses, as the paper does. This is a baseline, and far slower
    #[arg(long)]
    no_widen: bool,
    /// Don't look for symmetry between threads
    #[arg(long)]
    no_symmetry: bool,
}

/// How to read a source.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Set a constant
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = define)]
    defines: Vec<(String, String)>,
    /// The reader to use [default: by the extension, .sra, .litmus or .tla]
    #[arg(long, ignore_case = true, value_parser = one_of(FORMATS))]
    format: Option<Format>,
    /// PlusCal: the TLC configuration [default: the .cfg named like the module]
    #[arg(long, value_name = "FILE")]
    cfg: Option<PathBuf>,
    /// PlusCal: check this invariant, in place of those in the configuration. May be repeated
    #[arg(long = "invariant", value_name = "NAME")]
    invariants: Vec<String>,
    /// PlusCal: the operator that guards every step, or `none` [default: ProcessEnabled, if defined]
    #[arg(long, value_name = "NAME")]
    guard: Option<String>,
}

impl Limits {
    /// With `time` as the limit, unless the user gave one.
    pub fn or_within(self, time: Duration) -> Limits {
        Limits { timeout: self.timeout.or(Some(time)), ..self }
    }
}

/// How long the certificate at `path` may take to check, as it may come from a stranger.
pub fn patience(path: &Path) -> Duration {
    Certificate::patience(path.metadata().map_or(0, |file| file.len()))
}

impl Jobs {
    pub fn count(self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), |n| n as usize)
    }
}

impl Search {
    pub fn options(self) -> search::Options {
        let Search { seed, jobs, no_widen, no_symmetry } = self;
        search::Options { seed, jobs: jobs.count(), widen: !no_widen, symmetry: !no_symmetry }
    }
}

impl Reading {
    /// Reads the main file, and works out how to compile it.
    pub fn open(&self, path: &Path) -> Result<(Format, Files, Settings), Diagnostic> {
        let files = Files::on_disk(path)?;
        let format = self.format.or_else(|| format_of(path)).ok_or_else(|| {
            let help = match path.extension().is_some_and(|extension| extension == "cert") {
                true => "a certificate is for `sracert verify`",
                false => "name it .sra, .litmus or .tla, or give --format",
            };
            Diagnostic::general(format!("the extension of {} names no format", path.display())).with_help(help)
        })?;
        if format != Format::PlusCal && (self.cfg.is_some() || self.guard.is_some() || !self.invariants.is_empty()) {
            let path = path.display();
            return Err(Diagnostic::general(format!(
                "--cfg, --invariant and --guard are for PlusCal, which {path} is not"
            )));
        }
        let settings = Settings {
            defines: self.defines.clone(),
            cfg: self.cfg.as_deref().map(|cfg| name_beside(path, cfg)).transpose()?,
            invariants: self.invariants.clone(),
            guard: self.guard.clone(),
            range: 0,
        };
        Ok((format, files, settings))
    }
}

pub fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "sra" => Some(Format::Sra),
        "litmus" => Some(Format::Litmus),
        "tla" => Some(Format::PlusCal),
        _ => None,
    }
}

/// The name of `other` from the folder of `main`. A certificate records that, so it holds no path of this machine.
pub fn name_beside(main: &Path, other: &Path) -> Result<String, Diagnostic> {
    let folder = |path: &Path| {
        let unreadable = |error| Diagnostic::general(format!("cannot read {}: {error}", path.display()));
        folder_of(path).canonicalize().map_err(unreadable)
    };
    let (from, to) = (folder(main)?, folder(other)?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let name: PathBuf = up.chain(to.components().skip(shared)).chain(other.components().next_back()).collect();
    Ok(name.to_string_lossy().into_owned())
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    table: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.map(|(name, _)| name)).map(move |word| {
        table.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word)).expect("clap checked the word").1
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("expected NAME=VALUE"),
    }
}
