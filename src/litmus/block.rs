//! A test's result, in the lines that herd7 prints.

use std::fmt::Write;

use super::{Answer, Row, holds};
use crate::front::litmus::{Quantifier, Question};
use crate::front::{Compiled, Slot};
use crate::program::Observable;
use crate::report::Text;

fn slot(compiled: &Compiled, observable: Observable) -> &Slot {
    match observable {
        Observable::Reg(thread, reg) => &compiled.names.threads[thread.index()].registers[reg.index()],
        Observable::Latest(loc) => &compiled.names.locations[loc.index()],
        Observable::Pc(_) | Observable::Written(_) => unreachable!("a column is a register or a location"),
    }
}

/// Such as `1:r0=0; [y]=1;`.
pub fn state_line(compiled: &Compiled, question: &Question, row: &[i64]) -> String {
    let mut line = String::new();
    for (column, &value) in question.columns.iter().zip(row) {
        let (name, value) = (&column.name, slot(compiled, column.observable).show(value));
        let _ = match column.observable {
            Observable::Latest(_) => write!(line, "[{name}]={value}; "),
            _ => write!(line, "{name}={value}; "),
        };
    }
    line.pop();
    line
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    compiled: &'a Compiled,
    pub question: &'a Question,
    pub answer: &'a Answer,
    /// The number of states in which the proposition holds, and in which it fails.
    pub positive: usize,
    pub negative: usize,
}

impl<'a> Block<'a> {
    pub fn new(compiled: &'a Compiled, question: &'a Question, answer: &'a Answer) -> Self {
        let columns = question.columns.iter().map(|column| column.observable).collect();
        let positive = answer.states.iter().filter(|row| holds(&question.proposition, &columns, row)).count();
        Block { compiled, question, answer, positive, negative: answer.states.len() - positive }
    }

    pub fn observation(&self) -> &'static str {
        match (self.positive, self.negative) {
            (0, _) => "Never",
            (_, 0) => "Always",
            _ => "Sometimes",
        }
    }

    /// Whether the condition holds, quantifier and all.
    pub fn ok(&self) -> bool {
        match self.question.quantifier {
            Quantifier::Exists => self.positive > 0,
            Quantifier::NotExists => self.positive == 0,
            Quantifier::Forall => self.negative == 0,
        }
    }

    pub fn condition(&self) -> String {
        let quantifier = match self.question.quantifier {
            Quantifier::Exists => "exists",
            Quantifier::NotExists => "~exists",
            Quantifier::Forall => "forall",
        };
        format!("{quantifier} ({})", self.question.text)
    }

    /// The values of `row`, with addresses by name.
    pub fn values(&self, row: &'a Row) -> impl Iterator<Item = String> {
        self.question.columns.iter().zip(row).map(|(column, &value)| slot(self.compiled, column.observable).show(value))
    }

    pub fn text(&self, seconds: f64) -> Text {
        let Block { positive, negative, question: Question { name, quantifier, .. }, .. } = *self;
        let (kind, agreeing, disagreeing) = match quantifier {
            Quantifier::Exists => ("Allowed", positive, negative),
            Quantifier::NotExists => ("Forbidden", negative, positive),
            Quantifier::Forall => ("Required", positive, negative),
        };
        let mut text = Text::default();
        text.line(format_args!("Test {name} {kind}")).line(format_args!("States {}", self.answer.states.len()));
        for row in &self.answer.states {
            text.line(state_line(self.compiled, self.question, row));
        }
        text.line(if self.ok() { "Ok" } else { "No" }).line("Witnesses");
        text.line(format_args!("Positive: {agreeing} Negative: {disagreeing}"));
        if self.answer.races.is_some_and(|races| races.past_filter) {
            text.line("Flag ww-race");
        }
        text.line(format_args!("Condition {}", self.condition()));
        text.line(format_args!("Observation {name} {} {positive} {negative}", self.observation()));
        text.line(format_args!("Time {name} {seconds:.2}")).line("");
        text
    }
}
