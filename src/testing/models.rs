//! Random looping programs under every model. Each certificate is checked, and no model may lose a stronger one's bug.

use std::time::Duration;

use super::agreement::checked;
use super::generate::{Generator, Shape};
use super::seeds;
use crate::decide::{self, Doubt, Finding};
use crate::limits::Budget;
use crate::program::{Expr, Instr, Line, Model, Place, Program, Property, Reg};
use crate::search::forward::Effort;
use crate::search::{Options, Unknown};

#[derive(Debug, Default)]
struct Tally {
    safe: u64,
    fails: u64,
    /// Safe by a forward search, and so with no certificate.
    explored: u64,
    /// Racy, and left open by the forward search.
    racy: u64,
    /// Left open by the cubes over views, under C11.
    inexact: u64,
    out_of_time: u64,
}

#[derive(Debug, Default)]
struct Tallies {
    sc: Tally,
    sra: Tally,
    ra: Tally,
    /// After taking the advice that comes with `unknown` for a racy program.
    ra_with_exchanges: Tally,
}

impl Tally {
    /// Whether the property is reachable, if that is decided.
    fn decide(&mut self, program: &Program, model: Model, property: &Property, seed: u64) -> Option<bool> {
        let options = &Options { seed, jobs: 1 + seed as usize % 2, ..Options::default() };
        let budget = &Budget::new(Some(Duration::from_secs(60)), None);
        let finding = match model {
            Model::Ra => decide::under_ra(program, property, options, Effort::Glance, &|_| false, budget),
            _ => decide::reachability(program, model, property, options, budget),
        };
        let (count, verdict) = match finding {
            Ok(Finding::Explored) => (&mut self.explored, Some(false)),
            Ok(finding) => match checked(program, model, property, finding, seed) {
                true => (&mut self.fails, Some(true)),
                false => (&mut self.safe, Some(false)),
            },
            Err(Doubt::Racy(..)) => (&mut self.racy, None),
            Err(Doubt::Unexplored(..) | Doubt::Search(Unknown::Refused | Unknown::Inexact)) => {
                (&mut self.inexact, None)
            }
            Err(Doubt::Search(Unknown::Limit(..))) => (&mut self.out_of_time, None),
            Err(doubt) => panic!("seed {seed}, {model:?}: {doubt:?}"),
        };
        *count += 1;
        if verdict.is_none() {
            println!("seed {seed} is left open under {model:?}");
        }
        verdict
    }

    fn assert_nearly_all_certified(&self) {
        let (certified, others) = (self.safe + self.fails, self.explored + self.racy + self.inexact + self.out_of_time);
        assert!(self.safe > 0 && self.fails > 0);
        assert!(49 * others <= certified, "less than 98% is certified");
    }
}

fn loops(program: &Program) -> bool {
    let jumps_back = |(place, line): (Place, &Line)| line.instr.successors(place).any(|next| next <= place);
    program.threads.iter().any(|thread| Place::range(thread.code.len()).zip(&thread.code).any(jumps_back))
}

fn looping(seed: u64) -> (Generator, Program) {
    let mut generator = Generator::new(seed, Shape::LOOPING);
    let program = std::iter::repeat_with(|| generator.program()).find(loops).unwrap();
    (generator, program)
}

/// `program` with an exchange, into a new register, in place of each store.
fn with_exchanges(mut program: Program) -> Program {
    for thread in &mut program.threads {
        let reg = Reg::new(thread.registers);
        thread.registers += 1;
        for line in &mut thread.code {
            if let Instr::Store { address, value, .. } = line.instr.clone() {
                line.instr = Instr::update(reg, address, Expr::Const(1), value);
            }
        }
    }
    program.starts.iter_mut().flat_map(|start| &mut start.registers).for_each(|registers| registers.push(0));
    program
}

fn decide_under_every_model(count: u64) {
    let mut tallies = Tallies::default();
    for seed in seeds(count) {
        let (mut generator, program) = looping(seed);
        let property = generator.property(&program, Model::Sra);
        let unraced = Property { data_races: false, write_races: false, ..property.clone() };
        let verdicts = [
            tallies.sc.decide(&program, Model::Sc, &unraced, seed),
            tallies.sra.decide(&program, Model::Sra, &property, seed),
            tallies.ra.decide(&program, Model::Ra, &property, seed),
        ];
        let mut from_the_first_bug = verdicts.iter().skip_while(|&&verdict| verdict != Some(true));
        assert!(from_the_first_bug.all(|&verdict| verdict == Some(true)), "seed {seed} loses a bug: {verdicts:?}");
        tallies.ra_with_exchanges.decide(&with_exchanges(program), Model::Ra, &property, seed);
    }
    println!("{tallies:#?}");
    let Tallies { sc, sra, ra, ra_with_exchanges } = &tallies;
    assert_eq!(ra_with_exchanges.racy + ra_with_exchanges.explored, 0);
    [sc, sra, ra, ra_with_exchanges].into_iter().for_each(Tally::assert_nearly_all_certified);
}

/// Each program has random orders. If it has a bug, it is decided again with one order weaker.
fn decide_with_orders(count: u64) {
    let (mut first, mut weakened) = (Tally::default(), Tally::default());
    for seed in seeds(count) {
        let (mut generator, program) = looping(seed);
        let program = generator.ordered(program);
        let property = generator.property(&program, Model::C11);
        if first.decide(&program, Model::C11, &property, seed) == Some(true)
            && let Some(weaker) = generator.weakened(&program)
        {
            assert_eq!(weakened.decide(&weaker, Model::C11, &property, seed), Some(true), "seed {seed} loses a bug");
        }
    }
    println!("{first:#?}\n{} bugs were found again with an order weakened", weakened.fails);
    first.assert_nearly_all_certified();
}

#[test]
fn a_bug_survives_a_weaker_order() {
    decide_with_orders(100);
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_with_orders() {
    decide_with_orders(10_000);
}

/// The same programs and properties as under every model.
#[test]
#[ignore = "takes minutes"]
fn ten_thousand_under_ra() {
    let mut tally = Tally::default();
    for seed in seeds(10_000) {
        let (mut generator, program) = looping(seed);
        tally.decide(&program, Model::Ra, &generator.property(&program, Model::Sra), seed);
    }
    println!("{tally:#?}");
    tally.assert_nearly_all_certified();
}

#[test]
fn a_bug_under_one_model_is_a_bug_under_a_weaker() {
    decide_under_every_model(40);
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_looping_programs() {
    decide_under_every_model(10_000);
}
