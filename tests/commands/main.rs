//! The command line, as a user or a script meets it.

mod check;
mod examples;
mod limits;
mod outputs;
mod readers;
#[path = "../support/mod.rs"]
mod support;
mod verify;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

const SAFE: &str = "shared x = 0, y = 0;
thread A { x := 1; y := 1; }
thread B { a := y; b := x; }
never final B.a == 1 && B.b == 0;
";

const UNSAFE: &str = "shared x = 0, y = 0;
thread A { x := 1; a := y; }
thread B { y := 1; b := x; }
never final A.a == 0 && B.b == 0;
";

/// Its value leaves 64 bits, so the answer is `unknown`.
const UNKNOWN: &str = "shared x = 0x4000000000000000;\nthread A {\n  x := x * 2;\n}\nnever x == 0;\n";

const BROKEN: &str = "shared flag = 0;\nthread A {\n\tawait flog == 1;\n}\n";

/// A scratch folder, in which commands run.
struct Desk(tempfile::TempDir);

/// What a command printed.
struct Said {
    out: String,
    err: String,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, hidden ones included.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` is split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = support::sracert();
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    /// Runs a command, and requires its exit code.
    fn run(&self, arguments: &str, code: i32) -> Said {
        self.command(arguments).assert().code(code).into()
    }

    /// Runs a command under a shell's `ulimit`.
    fn run_limited(&self, ulimit: &str, arguments: &str, code: i32) -> Said {
        let script = format!("ulimit {ulimit}; exec \"$0\" {arguments}");
        Command::new("sh").current_dir(&self.0).args(["-c", &script]).arg(support::binary()).assert().code(code).into()
    }
}

impl From<Assert> for Said {
    fn from(assert: Assert) -> Said {
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Said { out: text(&assert.get_output().stdout), err: text(&assert.get_output().stderr) }
    }
}

impl Said {
    fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn record(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn out_has(&self, part: &str) -> &Said {
        assert!(self.out.contains(part), "no {part:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    fn err_has(&self, part: &str) -> &Said {
        assert!(self.err.contains(part), "no {part:?} in:\n{}", self.err);
        self
    }
}
