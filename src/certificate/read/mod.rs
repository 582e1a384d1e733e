//! From text to a [`Certificate`].
//!
//! Invariant: only what `docs/certificate.md` calls unreadable is refused. Faulty evidence is left to the checkers.

mod evidence;
mod program;

use std::io::Read as _;
use std::path::Path;

use super::syntax::{self, Items, Node, Read, Unreadable};
use super::{Certificate, Evidence, Proof, VERSION, most, words};
use crate::front::{Diagnostic, File, Files, Position, Settings, Source};
use crate::program::{Model, Program, Property};

impl Certificate {
    /// Text nested near the limit needs a stack of [`crate::limits::STACK_BYTES`].
    pub fn parse(text: &str) -> Result<Certificate, Unreadable> {
        if text.len() > most::BYTES {
            return Err(Unreadable::at(text, 0, too_large()));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        let root = syntax::parse(&text)?;
        Node(&root).form("certificate", certificate).map_err(|complaint| complaint.locate(&text, &root))
    }

    /// Reads a file, but never more of it than the limit on size.
    pub fn load(path: &Path) -> Result<Certificate, Diagnostic> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(most::BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::general(format!("cannot read {}: {error}", path.display())))?;
        if bytes.len() > most::BYTES {
            return Err(Diagnostic::general(format!("{}: {}", path.display(), too_large())));
        }
        let text = String::from_utf8_lossy(&bytes);
        Certificate::parse(&text).map_err(|Unreadable { line, column, message }| {
            let files = Files::in_memory((&path.display().to_string(), &text), &[]);
            Diagnostic::at(&files, Position { file: 0, line, column }, message)
        })
    }
}

fn too_large() -> String {
    format!("the file is over the limit on a certificate's size, {} MB", most::BYTES >> 20)
}

fn certificate<'s>(items: &mut Items<'s>) -> Read<'s, Certificate> {
    items.form("version", |items| {
        let node = items.next()?;
        match node.int()? {
            VERSION => Ok(()),
            other if other > VERSION => node.refuse(format!(
                "this certificate is of version {other}, and this sracert reads only version {VERSION}: use a newer one"
            )),
            other => node.refuse(format!("there is no version {other} of the format")),
        }
    })?;
    let source = items.form("source", source)?;
    let main = items.form("claim", claim)?;
    let program = items.form("program", program::program)?;
    let proof = proof(items, main, &program)?;
    let also = items.forms("also", |items| {
        let claim = items.form("claim", claim)?;
        self::proof(items, claim, &program)
    })?;
    Ok(Certificate { source, program, proof, also })
}

fn source<'s>(items: &mut Items<'s>) -> Read<'s, Source> {
    let format = items.form("format", |items| items.next()?.one_of(words::FORMATS))?;
    let mut settings = Settings::default();
    items.forms("setting", |items| {
        let (name, node) = (items.next()?.string()?, items.next()?);
        let value = node.string()?;
        match name.as_str() {
            "cfg" => settings.cfg = Some(value),
            "invariant" => settings.invariants.push(value),
            "guard" => settings.guard = Some(value),
            "range" => settings.range = value.parse().or_else(|_| node.expected("a count, in quotes"))?,
            // No theorem depends on a setting, so one that another producer added is passed over.
            other => settings.defines.extend(other.strip_prefix("define ").map(|name| (name.to_owned(), value))),
        }
        Ok(())
    })?;
    let files =
        items.forms("file", |items| Ok(File { name: items.next()?.string()?, text: items.next()?.string()? }))?;
    Ok(Source { format, settings, files })
}

struct Claim {
    model: Model,
    reachable: bool,
    /// The flags, with no clauses yet.
    property: Property,
}

fn claim<'s>(items: &mut Items<'s>) -> Read<'s, Claim> {
    let model = items.next()?.one_of(&Model::NAMED)?;
    let reachable = items.next()?.one_of(&[("reachable", true), ("unreachable", false)])?;
    let (data_races, write_races, hangs) = (items.flag("data-races"), items.flag("races"), items.flag("hangs"));
    if model == Model::Sc && (data_races || write_races) {
        return items.whole.refuse("an `sc` claim cannot count races");
    }
    Ok(Claim { model, reachable, property: Property { clauses: Vec::new(), data_races, write_races, hangs } })
}

fn proof<'s>(items: &mut Items<'s>, claim: Claim, program: &Program) -> Read<'s, Proof> {
    let clauses = items.each("property", |node| program::condition(node, program))?;
    let evidence = if claim.reachable {
        Evidence::Witness(items.form("witness", |items| evidence::witness(items, program))?)
    } else {
        Evidence::Basis(Box::new(items.form("basis", |items| evidence::basis(items, program))?))
    };
    Ok(Proof { model: claim.model, property: Property { clauses, ..claim.property }, evidence })
}
