//! The standard streams, and files.
//!
//! Invariant: a file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::{Status, signals};
use crate::front::Diagnostic;
use crate::report::{self, Text, diagnostic};

/// What a shell reports for a program that a closed pipe has killed.
const BROKEN_PIPE: i32 = 141;

/// Prints a result, in colour if that suits the terminal and `NO_COLOR`.
pub fn out(text: &Text) {
    // Without styles the text goes out in one write.
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => raw(text.to_string().as_bytes()),
        _ => raw(text.ansi().as_bytes()),
    }
}

pub fn json(value: &impl Serialize) {
    raw(report::json::line(value).as_bytes());
}

/// Ends the process if standard output can't be written: nobody would see the rest.
pub fn raw(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(BROKEN_PIPE),
        Err(error) => {
            let status = refuse(&Diagnostic::general(format!("cannot write to standard output: {error}")));
            std::process::exit(status.code().into());
        }
    }
}

/// A failure to write a remark must not cost the result.
pub fn err(text: &Text) {
    let _ = anstream::stderr().write_all(text.ansi().as_bytes());
}

/// Reports bad input or usage.
pub fn refuse(error: &Diagnostic) -> Status {
    err(&diagnostic::error(error));
    Status::Error
}

pub fn save(path: &Path, contents: &str) -> Result<(), Diagnostic> {
    let saved = match target(path) {
        None => fs::write(path, contents),
        Some(target) => signals::deferred(|| {
            let mut draft = draft(&target)?;
            draft.as_file_mut().write_all(contents.as_bytes())?;
            draft.as_file().sync_data()?;
            draft.persist(&target).map(drop).map_err(|failed| failed.error)
        }),
    };
    saved.map_err(|error| unwritable(path, &error))
}

/// Fails if [`save`] plainly would, so that no long search is wasted.
pub fn probe(path: &Path) -> Result<(), Diagnostic> {
    let probed = match target(path) {
        None if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        None => Ok(()),
        Some(target) => signals::deferred(|| draft(&target).map(drop)),
    };
    probed.map_err(|error| unwritable(path, &error))
}

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::general(format!("cannot write {}: {error}", path.display()))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The regular file that `path` leads to. A device or a pipe has none, and must be written in place.
fn target(path: &Path) -> Option<PathBuf> {
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => None,
        _ => Some(path.canonicalize().unwrap_or_else(|_| path.to_owned())),
    }
}

fn draft(target: &Path) -> io::Result<NamedTempFile> {
    // The crate's own way to open a file would make it private, and would name the draft in its errors.
    let draft =
        tempfile::Builder::new().prefix(".sracert").make_in(folder_of(target), |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}
