//! The backward search against the oracle, against itself without guesses, and across the models.

use std::time::Duration;

use super::generate::{Generator, Shape};
use super::oracle::Oracle;
use super::{certificate, seeds};
use crate::certificate::Evidence;
use crate::check;
use crate::decide::{self, Doubt, Finding};
use crate::limits::Budget;
use crate::program::{Line, Model, Place, Program, Property};
use crate::search::forward::{self, Effort, Outcome};
use crate::search::{self, Options, Unknown};

/// Whether `finding` says reachable. Its certificate must pass the checker.
fn checked(program: &Program, model: Model, property: &Property, finding: Finding, seed: u64) -> bool {
    let evidence = match finding {
        Finding::Reachable(witness) => Evidence::Witness(witness),
        Finding::Unreachable { basis, .. } => Evidence::Basis(basis),
        Finding::Explored => return false,
    };
    let reachable = matches!(evidence, Evidence::Witness(_));
    let certificate = certificate(program, model, property, evidence);
    assert_eq!(check::certificate(&certificate, 1, &Budget::unlimited()), Ok(()), "seed {seed}, {model:?}");
    reachable
}

fn backward(program: &Program, model: Model, property: &Property, options: Options) -> bool {
    let answer = search::backward(program, model, property, &options, &Budget::unlimited());
    let answer = answer.unwrap_or_else(|why| panic!("seed {}, {model:?}: {why:?}", options.seed));
    checked(program, model, property, answer.into(), options.seed)
}

#[test]
fn backward_agrees_with_the_axioms() {
    for seed in seeds(100) {
        let mut generator = Generator::new(seed, Shape::STRAIGHT);
        let program = generator.program();
        for model in [Model::Sra, Model::Sc] {
            let oracle = Oracle::by_graphs(&program, model, 3);
            for round in 0..4 {
                let property = generator.property(&program, model);
                let found =
                    backward(&program, model, &property, Options { seed, widen: round > 0, ..Options::default() });
                assert_eq!(found, oracle.reaches(&property), "seed {seed}, {model:?}, {property:?}");
            }
        }
    }
}

#[test]
fn backward_agrees_with_interleaving_on_stretches() {
    for seed in seeds(150) {
        let mut generator = Generator::new(seed, Shape::LOOPING.with_stretches());
        let program = generator.program();
        let oracle = Oracle::by_interleaving(&program);
        for _ in 0..2 {
            let property = generator.property(&program, Model::Sc);
            let found = backward(&program, Model::Sc, &property, Options { seed, ..Options::default() });
            assert_eq!(found, oracle.reaches(&property), "seed {seed}, {property:?}");
        }
    }
}

#[test]
fn guesses_change_no_answer_on_loops() {
    for seed in seeds(100) {
        let mut generator = Generator::new(seed, Shape { accesses: 5, ..Shape::LOOPING });
        let program = generator.program();
        let property = generator.property(&program, Model::Sra);
        let options = Options { seed, ..Options::default() };
        let guessed = backward(&program, Model::Sra, &property, options);
        let plain = backward(&program, Model::Sra, &property, Options { widen: false, symmetry: false, ..options });
        assert_eq!(guessed, plain, "seed {seed}");
        match forward::search(&program, Model::Sra, &property, Effort::Brief, &Budget::unlimited()).unwrap() {
            Outcome::Reachable(_) => assert!(guessed, "seed {seed}"),
            Outcome::Exhausted => assert!(!guessed, "seed {seed}"),
            Outcome::Bounded => {}
        }
    }
}

fn loops(program: &Program) -> bool {
    let jumps_back = |(place, line): (Place, &Line)| line.instr.successors(place).any(|next| next <= place);
    program.threads.iter().any(|thread| Place::range(thread.code.len()).zip(&thread.code).any(jumps_back))
}

/// How many programs were safe, unsafe and undecided.
type Tally = [u64; 3];

/// Decides `count` looping programs under SC, SRA and RA. Each model must find the bugs of the one before.
fn decide_under_every_model(count: u64, time: Duration) -> [Tally; 3] {
    let mut tallies = [Tally::default(); 3];
    for seed in seeds(count) {
        let mut generator = Generator::new(seed, Shape::LOOPING);
        let program = std::iter::repeat_with(|| generator.program()).find(loops).unwrap();
        let asked = generator.property(&program, Model::Sra);
        let mut stronger_fails = false;
        for (model, tally) in [Model::Sc, Model::Sra, Model::Ra].into_iter().zip(&mut tallies) {
            let unraced = Property { data_races: false, write_races: false, ..asked.clone() };
            let property = if model == Model::Sc { &unraced } else { &asked };
            let options = Options { seed, jobs: 1 + seed as usize % 2, ..Options::default() };
            match decide::reachability(&program, model, property, &options, &Budget::new(Some(time), None)) {
                Ok(finding) => {
                    let fails = checked(&program, model, property, finding, seed);
                    assert!(fails || !stronger_fails, "seed {seed}: a bug is lost under {model:?}");
                    stronger_fails = fails;
                    tally[usize::from(fails)] += 1;
                }
                Err(Doubt::Racy(..) | Doubt::Search(Unknown::Limit(..))) => {
                    println!("seed {seed} is undecided under {model:?}");
                    tally[2] += 1;
                }
                Err(doubt) => panic!("seed {seed}, {model:?}: {doubt:?}"),
            }
        }
    }
    tallies
}

#[test]
fn a_bug_under_one_model_is_a_bug_under_a_weaker() {
    let tallies = decide_under_every_model(40, Duration::from_secs(1));
    assert!(tallies.iter().all(|[safe, fails, _]| *safe > 0 && *fails > 0), "{tallies:?}");
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_looping_programs() {
    let tallies = decide_under_every_model(10_000, Duration::from_secs(2));
    println!("safe, unsafe and undecided, under SC, SRA and RA: {tallies:?}");
    let mostly_decided = |[safe, fails, undecided]: &Tally| 20 * undecided <= safe + fails + undecided;
    assert!(tallies.iter().all(mostly_decided), "under some model fewer than 95% were decided");
}
