//! The PlusCal reader, through the command line.

mod cases;
mod differential;
mod files;
mod long;
#[path = "../support/mod.rs"]
mod support;

use support::desk::{Desk, Said};

/// What the binary did.
struct Run {
    code: i32,
    /// Standard output, and then standard error.
    said: String,
}

/// A desk whose runs may end in any way, so that a table of cases can report all of its failures.
struct Folder(Desk);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        Folder(Desk::with(files))
    }

    fn run(&self, arguments: &str) -> Run {
        let output = self.0.command(arguments).output().unwrap();
        let (code, Said { out, err }) = (output.status.code().unwrap_or(-1), output.into());
        Run { code, said: out + &err }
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
