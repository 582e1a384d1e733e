//! A scratch folder to run commands in, and what they print.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

/// A scratch folder, in which commands run.
pub struct Desk(tempfile::TempDir);

/// What a command printed.
pub struct Said {
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    /// With this program as `a.sra`, whose verdict has this exit code, and its certificate as `a.cert`.
    pub fn checked(program: &str, code: i32) -> Desk {
        let desk = Desk::with(&[("a.sra", program)]);
        desk.run("check a.sra --cert a.cert", code);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, hidden ones included.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` is split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = super::sracert();
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    /// Runs a command, and requires its exit code.
    pub fn run(&self, arguments: &str, code: i32) -> Said {
        self.command(arguments).assert().code(code).into()
    }

    /// Runs a command under a shell's `ulimit`.
    pub fn run_limited(&self, ulimit: &str, arguments: &str, code: i32) -> Said {
        let script = format!("ulimit {ulimit}; exec \"$0\" {arguments}");
        Command::new("sh").current_dir(&self.0).args(["-c", &script]).arg(super::binary()).assert().code(code).into()
    }
}

impl From<Output> for Said {
    fn from(output: Output) -> Said {
        Said { out: String::from_utf8(output.stdout).unwrap(), err: String::from_utf8(output.stderr).unwrap() }
    }
}

impl From<Assert> for Said {
    fn from(assert: Assert) -> Said {
        assert.get_output().clone().into()
    }
}

impl Said {
    pub fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn record(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn out_has(&self, part: &str) -> &Said {
        assert!(self.out.contains(part), "no {part:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn err_has(&self, part: &str) -> &Said {
        assert!(self.err.contains(part), "no {part:?} in:\n{}", self.err);
        self
    }
}
