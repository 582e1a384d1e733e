//! The exported folder, in which `make` replays a proof.
//!
//! Invariant: the folder appears whole or not at all, and replaces nothing but an earlier export.

use std::fs;
use std::path::Path;

use super::modules::{Module, PROOF_ROOT, THEORY_ROOT};
use super::{CLOSED, Error};

const TITLE: &str = "# A proof exported by sracert. `make`, or `make -j`, replays it with Coq alone.\n";

/// The last of `modules` holds the theorems.
fn makefile(modules: &[Module]) -> String {
    let roots = [THEORY_ROOT, PROOF_ROOT].map(|root| format!("-Q {} {}", root.folder, root.name)).join(" ");
    let last = modules.last().expect("a proof has its theorems");
    let (source, compiled, report) = (last.file("v"), last.file("vo"), last.file("out"));
    let mut text = format!(
        "{TITLE}\
# The theorems are in {source}. To see what they say, read proof/Statement.v and theory/Spec.

COQC ?= coqc

.DELETE_ON_ERROR:
.PHONY: all

all: {compiled}
\t@grep '^Theorem' {source}
\t@grep -x '{CLOSED}' {report}

%.vo: %.v
\t$(COQC) -noglob {roots} $< > $*.out

"
    );
    for module in modules {
        let imports = module.imports(modules).into_iter().map(|import| format!(" {}", modules[import].file("vo")));
        text += &format!("{}:{}\n", module.file("vo"), imports.collect::<String>());
    }
    text
}

/// Whether `folder` holds only what [`write`], and then `make`, put there.
fn is_export(folder: &Path) -> bool {
    let ours = ["Makefile", THEORY_ROOT.folder, PROOF_ROOT.folder, ".lia.cache", ".nia.cache"];
    let is_ours = |entry: fs::DirEntry| ours.iter().any(|name| entry.file_name() == *name);
    fs::read_to_string(folder.join("Makefile")).is_ok_and(|text| text.starts_with(TITLE))
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_ours)))
}

pub fn write(modules: &[Module], folder: &Path) -> Result<(), Error> {
    let whole = folder.canonicalize().or_else(|_| std::path::absolute(folder)).map_err(Error::io(folder))?;
    let parent = whole.parent().unwrap_or(&whole);
    let staging = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).map_err(Error::io(folder))?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    modules.iter().try_for_each(|module| module.write(&new))?;
    let install = || {
        fs::write(new.join("Makefile"), makefile(modules))?;
        if !is_export(&whole) {
            return fs::rename(&new, &whole);
        }
        fs::rename(&whole, &old)?;
        fs::rename(&new, &whole).inspect_err(|_| _ = fs::rename(&old, &whole))
    };
    install().map_err(Error::io(folder))
}
