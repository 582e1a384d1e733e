//! From a source to a verdict.
//!
//! Invariant: a [`Decision`] holds a certificate only if the built-in checker has accepted it.

mod caps;
pub mod caveats;
pub mod claims;
mod decision;
pub mod erasure;
pub mod outcomes;
mod reachability;
#[cfg(test)]
mod tests;

pub use decision::{Counterexample, Decision, Doubt, Fault, Question, Verdict};
use reachability::reachability_or_growth;
#[cfg(test)]
pub use reachability::under_ra;
pub use reachability::{Finding, reachability};

use std::time::{Duration, Instant};

use crate::certificate::{Certificate, Evidence, Proof};
use crate::check;
use crate::front::{self, CauseKind, Compiled, Diagnostic, Files, Format, Settings};
use crate::limits::{Budget, Phase, Task};
use crate::machine::{Lasso, Witness};
use crate::program::Property;
use crate::search::{self, Fate};

/// How often the range of numbered values is enlarged before the answer is `unknown`.
const MOST_ENLARGEMENTS: u32 = 8;

const NO_HANGS: &str =
    "hangs can't be checked: this model is read by exploring its states, with all processes as one thread";

/// Compiles the main file of `files`, searches, and checks what the search found.
pub fn decide(
    format: Format,
    files: &Files,
    settings: &Settings,
    question: Question,
    options: &search::Options,
    budget: &Budget,
) -> Result<Decision, front::Error> {
    let settings = settings.for_search(format, question.hangs);
    let compile = |range| {
        budget.enter(Phase::Reading);
        let settings = Settings { range, ..settings.clone() };
        match front::compile(format, files.clone(), &settings, question.model, budget)? {
            compiled if question.hangs && compiled.names.explored => Err(Diagnostic::general(NO_HANGS).into()),
            compiled => Ok(compiled),
        }
    };
    let mut attempt = Attempt { question, options, budget, goals: Vec::new(), search_time: Duration::ZERO };
    let mut compiled = compile(0)?;
    let mut answer = attempt.answer(&compiled);
    for range in 1..=MOST_ENLARGEMENTS {
        let Err(Doubt::Range(cause, stopped_by)) = &mut answer else { break };
        let larger = compile(range);
        if larger.as_ref().is_ok_and(|larger| larger.program == compiled.program) {
            continue;
        }
        *stopped_by = match larger.map(|larger| (attempt.answer(&larger), larger)) {
            Err(front::Error::Input(refusal)) => {
                answer = Err(Doubt::Rich(cause.clone(), refusal.message));
                break;
            }
            Err(front::Error::Limit(limit)) | Ok((Err(Doubt::Search(search::Unknown::Limit(limit, _))), _)) => {
                Some(limit)
            }
            Ok(next) => {
                (answer, compiled) = next;
                continue;
            }
        };
        break;
    }
    let unknown = |doubt| Answer { verdict: Verdict::Unknown(doubt), certificate: None, symmetry: None };
    let Answer { verdict, certificate, symmetry } = answer.unwrap_or_else(unknown);
    let (program, safe) = (&compiled.program, matches!(verdict, Verdict::Safe));
    let reached = safe.then(|| caveats::reached(&compiled, &[], question.model, &attempt.goals, budget).ok()).flatten();
    let racing_stores = safe.then(|| caveats::racing_stores(program, question, budget)).flatten();
    let search_time = attempt.search_time;
    Ok(Decision { compiled, question, verdict, certificate, symmetry, reached, racing_stores, search_time })
}

struct Attempt<'a> {
    question: Question,
    options: &'a search::Options,
    budget: &'a Budget,
    /// The proofs of the `reachable` lines, once all hold.
    goals: Vec<Proof>,
    search_time: Duration,
}

struct Answer {
    verdict: Verdict,
    certificate: Option<Certificate>,
    symmetry: Option<usize>,
}

impl Attempt<'_> {
    fn answer(&mut self, compiled: &Compiled) -> Result<Answer, Doubt> {
        let property = claims::safety(compiled, self.question);
        self.budget.progress().begin(Task::Safety);
        let safety = match self.search(compiled, &property)? {
            Finding::Reachable(witness) => return self.refutation(compiled, &property, witness),
            unreachable => unreachable,
        };
        let mut also = Vec::new();
        for index in 0..compiled.goals.len() {
            let goal = claims::goal(compiled, index);
            self.budget.progress().begin(Task::Goal);
            match self.search(compiled, &goal)? {
                Finding::Reachable(witness) => also.push(Proof::reachable(self.question.model, goal, witness)),
                unreachable => return self.certify(compiled, Verdict::Unreachable(index), goal, unreachable, vec![]),
            }
        }
        for batch in compiled.live.chunk_by(|a, b| a.liveness.fair_sets == b.liveness.fair_sets) {
            let (model, first) = (self.question.model, also.len() - compiled.goals.len());
            let claims: Vec<_> = batch.iter().map(|live| &live.liveness).collect();
            self.budget.progress().begin(Task::Liveness);
            let started = Instant::now();
            let fate = erasure::liveness(&compiled.program, model, &claims, self.options, self.budget);
            self.search_time += started.elapsed();
            self.budget.progress().ended = fate.is_ok();
            match fate? {
                Fate::Hold(bases) => {
                    also.extend(
                        claims
                            .into_iter()
                            .zip(bases)
                            .map(|(claim, ranked)| Proof::holds(model, claim.clone(), ranked.into())),
                    );
                }
                Fate::Fails(claim, lasso) => return self.starvation(compiled, first + claim, lasso),
                Fate::Open(claim) => return Err(Doubt::Unranked(batch[claim].cause.clone())),
            }
        }
        self.goals = also[..compiled.goals.len()].to_vec();
        self.certify(compiled, Verdict::Safe, property, safety, also)
    }

    fn refutation(&self, compiled: &Compiled, searched: &Property, witness: Witness) -> Result<Answer, Doubt> {
        let (program, model) = (&compiled.program, self.question.model);
        let (run, _) = check::witness(program, model, searched, &witness, self.budget)?;
        let mut ranges = compiled.clauses.iter().filter(|clause| clause.cause.kind == CauseKind::Range);
        if let Some(left) = ranges.find(|clause| run.holds(program, &clause.expr) == Ok(true)) {
            return Err(Doubt::Range(left.cause.clone(), None));
        }
        let property = claims::violation(compiled, self.question);
        let verdict = Verdict::Unsafe(Counterexample::new(compiled, model, &property, &witness, self.budget)?);
        self.certify(compiled, verdict, property, Finding::Reachable(witness), Vec::new())
    }

    fn starvation(&self, compiled: &Compiled, claim: usize, lasso: Lasso) -> Result<Answer, Doubt> {
        let (model, liveness) = (self.question.model, &compiled.live[claim].liveness);
        check::lasso(&compiled.program, model, liveness, &lasso, self.budget)?;
        let (source, program) = (compiled.source.clone(), compiled.program.clone());
        let proof = Proof::fails(model, liveness.clone(), lasso);
        let certificate = Some(Certificate { source, program, proof, also: Vec::new() });
        Ok(Answer { verdict: Verdict::Starves(claim), certificate, symmetry: None })
    }

    fn search(&mut self, compiled: &Compiled, property: &Property) -> Result<Finding, Doubt> {
        let (program, started) = (&compiled.program, Instant::now());
        let finding = match compiled.names.explored {
            true => search::sequential(program, property, self.budget).map(Finding::from).map_err(Doubt::Search),
            false => erasure::reachability(program, self.question.model, property, self.options, self.budget),
        };
        self.search_time += started.elapsed();
        finding
    }

    fn certify(
        &self,
        compiled: &Compiled,
        verdict: Verdict,
        property: Property,
        finding: Finding,
        also: Vec<Proof>,
    ) -> Result<Answer, Doubt> {
        let model = self.question.model;
        let (proof, symmetry) = match finding {
            Finding::Reachable(witness) => (Proof::reachable(model, property, witness), None),
            Finding::Unreachable { basis, symmetry } => (Proof::unreachable(model, property, basis), Some(symmetry)),
            Finding::Explored => {
                for Proof { claim, evidence } in &also {
                    let Evidence::Ranked(ranked) = evidence else { continue };
                    check::ranked(&compiled.program, model, &claim.liveness, ranked, self.options.jobs, self.budget)?;
                }
                return Ok(Answer { verdict, certificate: None, symmetry: None });
            }
        };
        let (source, program) = (compiled.source.clone(), compiled.program.clone());
        let certificate = Certificate { source, program, proof, also };
        self.budget.enter(Phase::Checking);
        check::certificate(&certificate, self.options.jobs, self.budget)?;
        Ok(Answer { verdict, certificate: Some(certificate), symmetry })
    }
}
