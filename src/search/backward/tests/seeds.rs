//! Seeds from blurred programs: what they save, and that they change no verdict.

use super::*;
use crate::cube::Cube;
use crate::search::quotient::Blurrer;
use crate::search::sampling::closure;
use crate::testing::agreement::checked;
use crate::testing::generate::{Generator, Shape};

const QSPINLOCK: &str = include_str!("../../../../examples/locks/qspinlock.sra");

/// The seeds for `text`, and whether they are a proof by themselves.
fn sown(text: &str) -> (Vec<Cube>, bool) {
    with_problem(text, |problem, sampler| {
        let seeds = super::super::seeds::seeds(problem, Rules::Appending).unwrap();
        let mut prover = Prover::new(problem, sampler);
        prover.sow(&seeds);
        let proved = prover.prove_within(seeds.len()).unwrap();
        (seeds, proved)
    })
}

#[test]
fn the_queued_spinlock_is_proved_without_a_word_about_its_links() {
    let text = QSPINLOCK.replace("const N = 2", "const N = 6");
    let (seeds, proved) = sown(&text);
    assert!(proved && (1..60).contains(&seeds.len()), "{}", seeds.len());
    let links = |loc: Loc| (1..=7).contains(&loc.0);
    assert!(seeds.iter().flat_map(Cube::options).all(|option| !links(option.loc)));
    assert_eq!(prove(&text, Options::default()).1, 720);
}

#[test]
fn a_proof_that_takes_too_many_cubes_is_given_up_and_can_be_taken_up_again() {
    with_problem(TICKET, |problem, sampler| {
        let mut prover = Prover::new(problem, sampler);
        assert_eq!([2, usize::MAX].map(|most| prover.prove_within(most).unwrap()), [false, true]);
    });
}

/// A thread that has taken the lock 60 times in a row goes without it if it reads `open`, which Q sets if it reads `wanted`.
fn late(wanted: u32) -> String {
    format!(
        "shared l = 0, open = 0, own = 0;
        thread P(i in 0..2) {{ loop {{
            if n < 60 || open == 0 {{ await XCHG(l, 1) == 0; }}
            cs: l := 0;
            either {{ n := 0; }} or {{ n := n + (n < 60); }} or {{ n := 0; }} }} }}
        thread Q {{ own := 1; if own == {wanted} {{ open := 1; }} }}
        exclusive cs;"
    )
}

#[test]
fn a_location_that_matters_only_late_changes_no_verdict() {
    assert!(matches!(search(&late(1), Options::default()), Ok(Answer::Reachable(_))));
    assert!(sown(&late(0)).0.is_empty());
    prove(&late(0), Options::default());
}

#[test]
fn a_blurred_program_has_every_bug_of_the_given_one() {
    let (budget, options) = (&Budget::unlimited(), &Options::default());
    let (mut bugs, mut added) = (0, 0);
    for seed in crate::testing::seeds(120) {
        let model = [Model::Sra, Model::C11][seed as usize % 2];
        let mut generator = Generator::new(seed, if model == Model::Sra { Shape::LOOPING } else { Shape::STRAIGHT });
        let program = generator.program();
        let program = if model.has_orders() { generator.ordered(program) } else { program };
        let property = Property { hangs: false, write_races: false, ..generator.property(&program, model) };
        let strides = Strides::new(&program, model, &property, budget).unwrap();
        let mut stepper = Stepper::new(&strides, Rules::closest(&program, model), budget);
        let origins = stepper.enter_starts().unwrap();
        closure::close(&mut stepper, true, budget).unwrap();
        let tables = Tables::new(&strides, stepper.entries.clone(), origins, budget).unwrap();
        let Some(blurrer) = Blurrer::new(&strides, &tables, budget).unwrap() else { continue };
        let Some(&loc) = super::super::seeds::blurrable(&strides, &tables).first() else { continue };
        let Some(blurred) = blurrer.blur(&[loc]).unwrap() else { continue };
        let is_unsafe = |program, property| {
            let answer = backward(program, model, property, options, budget).ok()?;
            Some(checked(program, model, property, answer.into(), seed))
        };
        let (given, wider) =
            (is_unsafe(&program, &property), is_unsafe(&blurred.reduced.program, &blurred.reduced.property));
        assert_ne!((given, wider), (Some(true), Some(false)), "seed {seed}");
        bugs += usize::from(given == Some(true));
        added += usize::from((given, wider) == (Some(false), Some(true)));
    }
    assert!(bugs > 3 && added > 0, "{bugs} {added}");
}
