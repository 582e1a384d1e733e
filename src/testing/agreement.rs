//! The backward search against the oracle, and against itself without guesses.

use super::generate::{Generator, Shape};
use super::oracle::Oracle;
use super::{certificate, seeds};
use crate::certificate::Evidence;
use crate::check;
use crate::decide::Finding;
use crate::limits::Budget;
use crate::program::{Model, Program, Property};
use crate::search::forward::{self, Effort, Outcome};
use crate::search::{self, Options};

/// Whether `finding` says reachable. Its certificate must pass the checker.
pub fn checked(program: &Program, model: Model, property: &Property, finding: Finding, seed: u64) -> bool {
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
