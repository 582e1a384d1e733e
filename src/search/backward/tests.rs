//! The backward search on small sources: symmetry, repeatability, and each way of giving up.

mod counters;
mod places;
mod seeds;

use super::*;
use crate::certificate::Evidence;
use crate::check;
use crate::decide::{Question, claims};
use crate::front::{self, Compiled, Files, Format, Settings};
use crate::limits::Budget;
use crate::program::{Loc, Model, Tid};
use crate::search::Counter;
use crate::testing::certificate;

pub const MCS: &str = include_str!("../../../examples/locks/mcs.sra");
pub const TICKET: &str = include_str!("../../../examples/locks/ticket.sra");
const TREIBER: &str = include_str!("../../../examples/structures/treiber.sra");

pub fn compile(text: &str) -> Compiled {
    let files = Files::in_memory(("test.sra", text), &[]);
    front::compile(Format::Sra, files, &Settings::default(), Model::Sra, &Budget::unlimited()).unwrap()
}

fn search(text: &str, options: Options) -> Result<Answer, Unknown> {
    let compiled = compile(text);
    let property = claims::safety(&compiled, Question::default());
    backward(&compiled.program, Model::Sra, &property, &options, &Budget::unlimited())
}

/// Runs `test` on the tables that the search settles on, with no samples but those that found them.
pub fn with_problem<T>(text: &str, mut test: impl FnMut(&Problem, &mut Sampler) -> T) -> T {
    let mut tested = None;
    with_seeded_problem(text, 0, &mut |problem, sampler| tested = Some(test(problem, sampler)));
    tested.unwrap()
}

fn with_seeded_problem(text: &str, seed: u64, test: &mut dyn FnMut(&Problem, &mut Sampler)) {
    let (compiled, budget, options) = (compile(text), &Budget::unlimited(), &Options { seed, ..Options::default() });
    let property = claims::safety(&compiled, Question::default());
    let strides = &Strides::new(&compiled.program, Model::Sra, &property, budget).unwrap();
    let aids = Aids { scout: Some(Scout::new(strides, Rules::Appending, seed, budget)), ..Aids::default() };
    let tested = with_aids(strides, Rules::Appending, &Options { widen: false, ..*options }, budget, aids, |prover| {
        let Problem { tables, space, growth, .. } = *prover.problem;
        test(&Problem::new(strides, tables, space, growth, options, budget)?, prover.sampler);
        Ok(())
    });
    tested.unwrap().unwrap();
}

/// The text of a certificate that the checker accepts, and the order of its group.
fn prove(text: &str, options: Options) -> (String, usize) {
    let Ok(Answer::Unreachable { basis, symmetry }) = search(text, options) else { panic!("it is safe") };
    let compiled = compile(text);
    let property = claims::safety(&compiled, Question::default());
    let certificate = certificate(&compiled.program, Model::Sra, &property, Evidence::Basis(basis));
    assert_eq!(check::certificate(&certificate, 1, &Budget::unlimited()), Ok(()));
    (certificate.to_text(), symmetry)
}

#[test]
fn symmetry_is_found_where_values_name_threads_and_only_among_equals() {
    let (symmetric, order) = prove(MCS, Options::default());
    let (plain, trivial) = prove(MCS, Options { symmetry: false, ..Options::default() });
    assert_eq!((order, trivial), (6, 1));
    assert!(symmetric.len() < plain.len());
    let one_differs = "shared x = 0; thread P(i in 0..3) { x := 1 + (i == 0); r := x; assert r > 0; }";
    assert_eq!(prove(one_differs, Options::default()).1, 2);
}

#[test]
fn many_equal_threads_are_matched_and_only_a_large_group_needs_products() {
    let sum = |threads| {
        format!(
            "shared held = 0; plain sum = 0;
            thread P(i in 0..{threads}) {{ await CAS(held, 0, 1) == 0; sum := sum + 1; held := 0; }}
            never final sum != {threads};"
        )
    };
    for (threads, order, products) in [(4, 24, false), (6, 720, true)] {
        let (text, found) = prove(&sum(threads), Options::default());
        assert_eq!((found, text.contains("(product ")), (order, products));
    }
}

#[test]
fn blocks_and_a_ring_multiply_and_threads_past_the_last_point_are_listed() {
    let ring = "shared x = 0, token[3] = 0;
        thread R(i in 0..3) { token[i] := 1; r := token[(i + 1) % 3]; assert r < 2; }
        thread P(i in 0..4) { x := 1; r := x; assert r > 0; }
        thread Q(i in 0..3) { x := 2; x := 1; r := x; assert r > 0; }";
    assert_eq!(prove(ring, Options::default()).1, 3 * 24 * 6);
    let crowd = "shared x = 0; thread P(i in 0..22) { x := 1; r := x; assert r == 1; }";
    assert_eq!(prove(crowd, Options::default()).1, 2 * (1..=20).product::<usize>());
}

#[test]
fn a_bug_that_takes_every_thread_is_found_although_few_move_at_first() {
    let short = TICKET.replace("const N = 3", "const N = 5").replace("TICKETS = N + 1", "TICKETS = N - 1");
    assert!(matches!(search(&short, Options::default()), Ok(Answer::Reachable(_))));
}

#[test]
fn a_seed_gives_one_certificate_however_many_threads_share_the_work() {
    let [one, three] = [1, 3].map(|jobs| prove(TREIBER, Options { jobs, seed: 7, ..Options::default() }));
    assert!(one == three);
}

#[test]
fn a_counter_without_a_bound_is_named() {
    let ticket = "shared next = 0, owner = 0;
        thread P(i in 0..2) { loop { t := FADD(next, 1); await owner == t; cs: skip; owner := t + 1; } }
        exclusive cs;";
    assert_eq!(search(ticket, Options::default()).unwrap_err(), Unknown::Growth(Counter::Location(Loc(0))));
    let register = "shared x = 0; thread A { loop { r := x; n := n + 1; assert n > 0; } }";
    assert!(matches!(search(register, Options::default()), Err(Unknown::Growth(Counter::Register(Tid(0), _)))));
}

#[test]
fn an_overflow_is_no_verdict_unless_it_is_unreachable() {
    let squares =
        |guard| format!("shared x = 0, go = 0; thread A {{ await {guard}; x := 4000000000; r := x; x := r * r; }}");
    assert!(matches!(search(&squares("go == 0"), Options::default()), Err(Unknown::Fault(Tid(0), _))));
    prove(&squares("go == 1"), Options::default());
    let in_property = "shared x = 0; thread A { x := 4000000000; } never x * x < 0;";
    assert_eq!(search(in_property, Options::default()).unwrap_err(), Unknown::PropertyFault);
}

#[test]
fn a_sample_is_found_in_a_cube_although_a_dead_need_cuts_it_out() {
    with_problem("shared x = 0; thread A { x := 1; x := 2; }", |problem, sampler| {
        let (space, mut prover) = (problem.space, Prover::new(problem, sampler));
        let (start, _) = space.whole().split(space, Tid(0).into(), &[1]);
        let need = prover.pool.add(start);
        let mut needs = Needs::new(&prover.pool, [need]);
        prover.absorb().unwrap();
        assert!(!prover.pool.stands(need.cube));
        assert!(matches!(prover.cover(space.whole(), &mut needs), Ok(Some(Hit::Sample { sample: 0, .. }))));
    });
}

#[test]
fn tables_that_walks_discover_are_as_symmetric_as_the_program() {
    // A late round finds the values that make the doomed states too many.
    let word_lock = include_str!("tests/word-lock.sra");
    for seed in 0..4 {
        with_seeded_problem(word_lock, seed, &mut |problem, _| assert_eq!(problem.group.order(), 6, "seed {seed}"));
    }
    // Walks miss some of the thirty ways to link two threads, and the scout's runs do not.
    let counted = MCS.replace("const N = 3", "const N = 6").replace("loop {", "for _ in 0..1 { FADD(total, 1);");
    let counted = format!("shared total = 0; {counted} never total > 6;");
    assert_eq!(with_problem(&counted, |problem, _| problem.group.order()), 720);
}
