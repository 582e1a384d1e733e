//! What a certificate proves and why, for a person: in the terminal, as a page, and as a graph.
//!
//! Invariant: an [`Explanation`] exists only for a certificate that the built-in checker accepts, and it uses the
//! source's names only if that source compiles to the certificate's program and properties.

mod dot;
mod drawing;
mod facts;
mod listing;
mod overrides;
mod page;
mod printer;
mod ranks;
mod stands;
mod story;
mod terminal;
mod values;
mod views;

use crate::certificate::{Certificate, ClaimKind, Evidence};
use crate::check;
use crate::decide::caveats;
use crate::decide::claims::{self, Meaning, Sourced, Unsourced};
use crate::front::File;
use crate::limits::{Budget, Phase};
use crate::report::theorem::Statement;
use crate::report::{Naming, count, coverage};
use facts::Invariant;
use listing::Section;
use story::Story;

/// How many claims have their evidence explained, unless all is asked for.
const MOST_CLAIMS: usize = 5;

pub struct Explanation {
    /// Leave nothing out, however long.
    all: bool,
    /// Such as `lock.sra is safe under SRA`.
    headline: String,
    statement: Statement,
    /// Why the source that the certificate carries says nothing about its program.
    unsourced: Option<Unsourced>,
    /// The source or, if that is of no use, the core program.
    files: Vec<File>,
    /// Those that the source was read with, as they are typed, and the lines that they override.
    options: Vec<String>,
    overrides: overrides::Overrides,
    /// One for each of the first claims.
    reasons: Vec<Reason>,
    /// What the proof does not exercise, if the main claim has a basis and a source.
    gaps: Option<Vec<String>>,
    listing: Vec<Section>,
}

/// Why one claim holds.
struct Reason {
    title: String,
    evidence: Why,
}

enum Why {
    Run(Box<Story>),
    Invariant(Invariant),
}

impl Explanation {
    pub fn new(certificate: &Certificate, all: bool, jobs: usize, budget: &Budget) -> Result<Self, check::Error> {
        check::certificate(certificate, jobs, budget)?;
        budget.enter(Phase::Reading);
        let sourced = claims::carried(certificate, budget)?;
        let statement = Statement::new(certificate, sourced.as_ref().ok());
        let (compiled, outcomes, unsourced) = match sourced {
            Ok(Sourced { compiled, meaning: Meaning::Outcomes(sentences) }) => (compiled, sentences, None),
            Ok(Sourced { compiled, .. }) => (compiled, Vec::new(), None),
            Err(why) => {
                (listing::without_source(&certificate.program, certificate.proof.claim.model), Vec::new(), Some(why))
            }
        };
        let naming = &Naming::new(&compiled);
        let (subject, model) = (&compiled.source.files[0].name, certificate.proof.claim.model);
        let headline = statement.headline(subject, model);

        let mut reasons = Vec::new();
        for (proof, number) in certificate.proofs().zip(0..).take(if all { usize::MAX } else { MOST_CLAIMS }) {
            let claim = of_claim(certificate, number);
            reasons.push(match &proof.evidence {
                Evidence::Witness(witness) => {
                    let mut story = Story::new(naming, proof, witness, budget)?;
                    if let Some(sentence) = outcomes.get(number) {
                        (story.summary, story.position) = (sentence.clone(), None);
                    }
                    let line = story.position.map_or(String::new(), |position| format!(" ({})", naming.line(position)));
                    Reason {
                        title: format!("The run{claim}: {}{line}", story.summary),
                        evidence: Why::Run(story.into()),
                    }
                }
                Evidence::Lasso(lasso) => {
                    let story = Story::of_lasso(naming, &proof.claim, lasso, budget)?;
                    Reason {
                        title: format!("The endless run{claim}: {}", story.summary),
                        evidence: Why::Run(story.into()),
                    }
                }
                Evidence::Ranked(ranked) => {
                    let ranks = ranks::describe(naming, &proof.claim, ranked, budget)?;
                    Reason { title: format!("The ranks{claim}"), evidence: Why::Invariant(ranks) }
                }
                Evidence::Basis(basis) => {
                    let invariant = Invariant::new(naming, proof.claim.model, basis, budget)?;
                    Reason { title: format!("The invariant{claim}"), evidence: Why::Invariant(invariant) }
                }
            });
        }
        let mut gaps = None;
        if unsourced.is_none() && certificate.proof.claim.kind == ClaimKind::Unreachable {
            let found =
                coverage::gaps(&compiled, &caveats::reached(&compiled, &[], model, certificate.proofs(), budget)?);
            gaps = Some(found.iter().map(|gap| format!("{}: {}", naming.line(gap.position), gap.text)).collect());
        }
        let listing = listing::sections(certificate, naming, unsourced.is_none());
        let (options, overrides) = (compiled.source.settings.options(), overrides::find(&compiled));
        let files = compiled.source.files;
        Ok(Explanation { all, headline, statement, unsourced, files, options, overrides, reasons, gaps, listing })
    }

    /// The execution graph of the main claim, if that has a witness.
    pub fn dot(&self) -> Option<String> {
        let Why::Run(story) = &self.reasons[0].evidence else { return None };
        Some(dot::text(&story.graph, &format!("{}: {}", self.headline, story.summary)))
    }

    /// Whether the source compiles to the program, in sentences.
    fn provenance(&self) -> [String; 2] {
        match &self.unsourced {
            None => [
                "The source that the certificate carries compiles to exactly its program and properties.".to_owned(),
                "To hold it against a file of your own, run `sracert verify CERT --source FILE`.".to_owned(),
            ],
            Some(why) => [
                format!("The certificate proves nothing about the source that it carries: {why}."),
                "That text is ignored here. Threads are T0, T1, …, locations x0, x1, …, and lines count instructions."
                    .to_owned(),
            ],
        }
    }

    /// The first `most` of `items`, and what to say of the rest.
    fn first<'a, T>(&self, items: &'a [T], most: usize, noun: &str) -> (&'a [T], Option<String>) {
        let shown = if self.all { items.len() } else { most.min(items.len()) };
        (&items[..shown], more(items.len() - shown, noun))
    }

    /// Whether the main claim has a witness.
    fn has_run(&self) -> bool {
        matches!(self.reasons[0].evidence, Why::Run(_))
    }

    fn more_claims(&self) -> Option<String> {
        more(self.statement.theorems.len() - self.reasons.len(), "claim")
    }

    /// The listing as far as `most` rows, and what to say of the rest.
    fn first_rows(&self, most: usize) -> (Vec<(&str, &[listing::Row])>, Option<String>) {
        // So that one long part does not crowd out the others.
        let (mut left, mut hidden, share) = (most, 0, most / 2);
        let mut sections = Vec::new();
        for section in &self.listing {
            let (rows, _) = self.first(&section.rows, left.min(share), "");
            (left, hidden) = (left.saturating_sub(rows.len()), hidden + section.rows.len() - rows.len());
            if !rows.is_empty() {
                sections.push((&*section.title, rows));
            }
        }
        (sections, more(hidden, "row"))
    }
}

const CHECKED: &str = "The built-in checker accepts this certificate. Coq was not run: `sracert verify` does that.";
const NO_GAPS: &str = "Nothing: sample runs reached every label, assertion and thread end that they should.";

/// Tells the heading of one claim from those of the others, if there are any.
fn of_claim(certificate: &Certificate, number: usize) -> String {
    if certificate.also.is_empty() { String::new() } else { format!(" of claim_{number}") }
}

fn more(hidden: usize, noun: &str) -> Option<String> {
    (hidden > 0).then(|| format!("… --all shows {}.", count(hidden, &format!("more {noun}"))))
}
