//! From a [`Certificate`] to text. The printer of `sexp` misquotes strings, and breaks no lines.
//!
//! Invariant: equal certificates have equal text, with each instruction, state, step, cube and tree node on a line
//! of its own. No bracket that closes a longer list shares such a line, so that a line can be dropped or copied whole.

mod forms;

use std::fmt::Display;

use self::forms::{condition, entry, fair_set, form, holder, line, list, mask, promise, quote, state, value};
use super::words::{self, word};
use super::{Basis, Certificate, Claim, Evidence, Exit, Proof, Rank, Ranked, Tree};
use crate::machine::{Lasso, Move, Witness};
use crate::program::erasure::{Collapse, Stage};
use crate::program::{Component, Liveness, Program};
use crate::source::{Position, Settings, Site, Source, Terminates};

impl Certificate {
    pub fn to_text(&self) -> String {
        let mut page = Page::default();
        page.block("certificate", |page| {
            page.line(format_args!("(version {})", self.version()));
            page.source(&self.source);
            page.claim(&self.proof.claim);
            page.program(&self.program);
            page.proof(&self.proof);
            for proof in &self.also {
                page.block("also", |page| {
                    page.claim(&proof.claim);
                    page.proof(proof);
                });
            }
        });
        page.text
    }
}

/// Deeper lines are not indented further, so that the text of a tree stays linear in its size.
const MOST_INDENTS: usize = 12;

#[derive(Default)]
struct Page {
    text: String,
    depth: usize,
}

impl Page {
    fn line(&mut self, line: impl Display) {
        self.text += &format!("{:indent$}{line}\n", "", indent = 2 * self.depth.min(MOST_INDENTS));
    }

    fn block(&mut self, head: impl Display, body: impl FnOnce(&mut Page)) {
        self.line(format_args!("({head}"));
        let opened = self.text.len();
        self.depth += 1;
        body(self);
        self.depth -= 1;
        if self.text.len() == opened {
            self.text.insert(opened - 1, ')');
        } else {
            self.line(')');
        }
    }

    fn lines(&mut self, head: impl Display, lines: impl IntoIterator<Item: Display>) {
        self.block(head, |page| lines.into_iter().for_each(|line| page.line(line)));
    }

    fn source(&mut self, Source { format, settings, files }: &Source) {
        let Settings {
            defines,
            cfg,
            invariants,
            guard,
            cpu,
            range,
            terminates,
            liveness,
            properties,
            includes,
            widen,
            relaxed_volatile,
            drop_delays,
            wake_ups,
            weakened,
        } = settings;
        self.block("source", |page| {
            page.line(form("format", [word(words::FORMATS, *format)]));
            let mut pair = |head: &str, a: &str, b: &str| page.line(format_args!("({head} {} {})", quote(a), quote(b)));
            defines.iter().for_each(|(name, value)| pair("setting", &format!("define {name}"), value));
            cfg.iter().for_each(|value| pair("setting", "cfg", value));
            invariants.iter().for_each(|value| pair("setting", "invariant", value));
            guard.iter().for_each(|value| pair("setting", "guard", value));
            cpu.iter().for_each(|value| pair("setting", "cpu", value));
            includes.iter().for_each(|value| pair("setting", "include", value));
            let chosen = [
                (widen, "mixed-size", "widen"),
                (relaxed_volatile, "volatile", "relaxed"),
                (drop_delays, "delays", "dropped"),
                (wake_ups, "wake-ups", "awaited"),
            ];
            chosen.into_iter().filter(|choice| *choice.0).for_each(|(_, name, value)| pair("setting", name, value));
            if *range != 0 {
                pair("setting", "range", &range.to_string());
            }
            match terminates {
                None => {}
                Some(Terminates::All) => pair("setting", "terminates", "all"),
                Some(Terminates::Thread(name)) => pair("setting", "terminates thread", name),
            }
            liveness.then(|| pair("setting", "liveness", "yes"));
            properties.iter().for_each(|value| pair("setting", "property", value));
            for (Site { position: Position { file, line, column }, operation, order }, weaker) in weakened {
                let site = format!("order {file} {line} {column} {} {}", operation.name(), order.name());
                pair("setting", &site, weaker.name());
            }
            files.iter().for_each(|file| pair("file", &file.name, &file.text));
        });
    }

    fn claim(&mut self, Claim { model, kind, property, .. }: &Claim) {
        let flags = [(property.data_races, "data-races"), (property.write_races, "races"), (property.hangs, "hangs")];
        let flags = flags.iter().filter(|flag| flag.0).map(|flag| flag.1);
        self.line(form(format_args!("claim {} {}", model.name(), word(words::CLAIMS, *kind)), flags));
    }

    fn program(&mut self, program: &Program) {
        self.block("program", |page| {
            page.line(format_args!("(locations {})", program.locations));
            page.line(form("plain", &program.plain));
            page.lines("lookups", program.lookups.iter().map(list));
            page.block("threads", |page| {
                for thread in &program.threads {
                    page.lines(format_args!("thread (registers {})", thread.registers), thread.code.iter().map(line));
                }
            });
            page.block("starts", |page| {
                for start in &program.starts {
                    let memory = form("memory", start.memory.iter().map(value));
                    page.line(format_args!("(start {memory} {})", form("registers", start.registers.iter().map(list))));
                }
            });
            page.line(format_args!("(constraint {})", condition(&program.constraint)));
        });
    }

    fn proof(&mut self, proof: &Proof) {
        match proof.claim.kind.is_liveness() {
            true => self.block("liveness", |page| page.liveness(&proof.claim.liveness)),
            false => self.lines("property", proof.claim.property.clauses.iter().map(condition)),
        }
        match &proof.evidence {
            Evidence::Witness(witness) => self.block("witness", |page| page.witness(witness)),
            Evidence::Basis(basis) => self.any_basis(basis),
            Evidence::Lasso(lasso) => self.block("lasso", |page| page.lasso(lasso)),
            Evidence::Ranked(ranked) => self.block("ranked", |page| page.ranked(ranked)),
        }
    }

    fn liveness(&mut self, liveness: &Liveness) {
        self.lines("promises", liveness.promises.iter().map(promise));
        self.lines("fair", liveness.fair_sets.iter().map(fair_set));
    }

    fn lasso(&mut self, lasso: &Lasso) {
        self.line(format_args!("(start {})", lasso.start));
        self.moves("stem", &lasso.stem);
        self.moves("loop", &lasso.cycle);
    }

    fn ranked(&mut self, ranked: &Ranked) {
        self.lines("watch", ranked.watch.iter().map(condition));
        self.any_basis(&ranked.basis);
        self.lines("cubes", ranked.cubes.iter().map(entry));
        self.lines("promises", ranked.promises.iter().map(list));
        self.block("ranks", |page| ranked.ranks.iter().for_each(|rank| page.rank(rank)));
        self.block("blocked", |page| ranked.blocked.iter().for_each(|tree| page.tree(tree)));
        self.block("whole", |page| page.tree(&ranked.whole));
    }

    fn rank(&mut self, Rank { exit, inner }: &Rank) {
        let head = match exit {
            Exit::Level { helpful, cubes } => format!("level {helpful} {cubes}"),
            Exit::Bracket { loc, values } => format!("bracket {loc} {}", mask(values)),
        };
        self.block(head, |page| inner.iter().for_each(|rank| page.rank(rank)));
    }

    fn moves(&mut self, head: &str, moves: &[Move]) {
        self.lines(head, moves.iter().map(|step| form(step.thread, [step.choice])));
    }

    fn any_basis(&mut self, basis: &Basis) {
        self.block(if basis.views.is_some() { "view-basis" } else { "basis" }, |page| page.basis(basis));
    }

    fn witness(&mut self, witness: &Witness) {
        self.line(format_args!("(start {})", witness.start));
        self.moves("steps", &witness.moves);
        self.block("spins", |page| {
            witness.spins.iter().for_each(|(thread, states)| page.lines(thread, states.iter().map(state)));
        });
    }

    fn basis(&mut self, basis: &Basis) {
        for Stage { how, locs } in &basis.erased {
            let head = match how {
                Collapse::ToZero => "erased".to_owned(),
                Collapse::Floor(bound) => format!("capped floor {bound}"),
                Collapse::Ceiling(bound) => format!("capped ceiling {bound}"),
            };
            self.line(form(head, locs));
        }
        self.lines("values", basis.values.iter().map(|table| list(table.iter().map(value))));
        self.block("states", |page| basis.states.iter().for_each(|table| page.lines("", table.iter().map(state))));
        basis.barred.iter().for_each(|&(loc, read, written)| self.line(form("barred", [loc.0, read, written])));
        self.block("renamings", |page| {
            for renaming in &basis.renamings {
                page.block("renaming", |page| {
                    page.lines("threads", renaming.threads.iter().map(|(image, states)| form(image, states)));
                    page.lines("locations", renaming.locations.iter().map(|(image, values)| form(image, values)));
                });
            }
        });
        basis.products.iter().for_each(|&(first, second)| self.line(form("product", [first, second])));
        basis.origins.iter().for_each(|origin| self.line(form("origin", [list(&origin.states), list(&origin.values)])));
        if let Some(views) = &basis.views {
            self.line(form("holders", views.holders.iter().map(holder)));
            views.interleaved.then(|| self.line("interleaved"));
        }
        self.lines("cubes", basis.cubes.iter().map(entry));
        if basis.views.is_none() {
            self.block("constraint", |page| page.tree(&basis.constraint));
        }
        self.block("clauses", |page| basis.clauses.iter().for_each(|tree| page.tree(tree)));
        self.block("hangs", |page| page.tree(&basis.hangs));
        self.lines("edges", basis.edges.iter().map(list));
    }

    fn tree(&mut self, tree: &Tree) {
        match tree {
            Tree::Clear => self.line("clear"),
            Tree::Cover(needs) => self.line(form("cover", needs)),
            Tree::Split { component, set, inside, outside } => {
                let head = match component {
                    Component::Thread(thread) => format!("split at {thread} {}", mask(set)),
                    Component::Location(loc) => format!("split latest {loc} {}", mask(set)),
                };
                self.block(head, |page| [inside, outside].into_iter().for_each(|tree| page.tree(tree)));
            }
        }
    }
}
