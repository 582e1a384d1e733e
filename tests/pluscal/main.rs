//! The PlusCal reader, through the command line.

mod cases;
mod differential;
mod files;
mod long;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

/// What the binary did.
struct Run {
    code: i32,
    /// Standard output, and then standard error.
    said: String,
}

/// A folder that holds some files.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Folder(folder)
    }

    /// `arguments` is split at spaces.
    fn run(&self, arguments: &str) -> Run {
        let output = support::sracert().current_dir(&self.0).args(arguments.split_whitespace()).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Run { code: output.status.code().unwrap_or(-1), said }
    }
}

impl Run {
    /// Requires this exit code, and this text somewhere in the output.
    #[track_caller]
    fn expect(&self, code: i32, text: &str) -> &Run {
        assert!(self.code == code && self.said.contains(text), "expected {code}, {text}: {}\n{}", self.code, self.said);
        self
    }
}
