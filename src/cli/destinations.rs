//! Where certificates go.
//!
//! Invariant: no two files of one run share a destination, and none is an input.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::output;
use super::reading::format_of;
use crate::front::Diagnostic;

/// The destinations that `--cert PATH` stands for. `path` is a folder if there are several files, or it is one.
pub fn of_option(path: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let [file] = files else { return in_folder(path, files) };
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return in_folder(path, files);
    }
    spare(path, file)?;
    output::probe(path)?;
    Ok(vec![path.to_owned()])
}

/// Refuses an output that would replace an input, or that is named like a source: most likely a slip of the hand.
pub fn spare(output: &Path, input: &Path) -> Result<(), Diagnostic> {
    let same = output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    if same || (output.exists() && format_of(output).is_some()) {
        return Err(Diagnostic::general(format!(
            "will not overwrite {}, which is an input or a source",
            output.display()
        )));
    }
    Ok(())
}

/// Makes `folder`, and gives each file a certificate in it.
pub fn in_folder(folder: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    std::fs::create_dir_all(folder).map_err(|error| output::unwritable(folder, &error))?;
    let paths: Vec<PathBuf> = names(files).into_iter().map(|name| folder.join(name)).collect();
    paths.first().map_or(Ok(()), |first| output::probe(first))?;
    Ok(paths)
}

/// Each file's stem with `.cert`. A stem that is taken gets the first free suffix of `-2`, `-3` and so on.
fn names(files: &[PathBuf]) -> Vec<OsString> {
    // Some file systems ignore case.
    let key = |stem: &OsString| stem.to_string_lossy().to_lowercase();
    let stems: Vec<OsString> = files.iter().map(|file| file.file_stem().unwrap_or_default().to_owned()).collect();
    let mut reserved: HashSet<String> = stems.iter().map(key).collect();
    let mut given = HashSet::new();
    let name = |stem: &OsString| {
        let mut name = stem.clone();
        if !given.insert(key(stem)) {
            let free = (2..).find(|n| reserved.insert(format!("{}-{n}", key(stem))));
            name.push(format!("-{}", free.expect("there are more numbers than files")));
        }
        name.push(".cert");
        name
    };
    stems.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_never_collide() {
        let files = ["a/mp.sra", "b/MP.sra", "mp.litmus", "mp-2.sra", "v1.2.sra"].map(PathBuf::from);
        assert_eq!(names(&files), ["mp.cert", "MP-3.cert", "mp-4.cert", "mp-2.cert", "v1.2.cert"]);
    }
}
