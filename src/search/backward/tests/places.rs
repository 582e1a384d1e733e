//! Guesses that grow by places.

use super::*;
use crate::cube::{Cube, bits};
use crate::program::Component;

/// Runs `test` with a widener for each cube that `cubes` makes, once there are samples.
fn widening(text: &str, cubes: impl Fn(&Problem) -> Vec<Cube>, test: impl Fn(&Problem, usize, Widener)) {
    with_problem(text, |problem, sampler| {
        sampler.roam(5_000, Some(&problem.group)).unwrap();
        let (space, mut facts) = (problem.space, Facts::new(problem.space));
        sampler.samples.iter().for_each(|sample| facts.add(sample));
        let samples = Indexed { samples: &sampler.samples, facts: &facts, phantoms: &[] };
        let columns = &mut Columns::new(space, &problem.group, usize::MAX);
        for (at, cube) in cubes(problem).into_iter().enumerate() {
            test(problem, at, Widener { space, columns, samples, facets: &[], cube });
        }
    });
}

fn only(space: &Space, entries: impl IntoIterator<Item = (Component, usize)>) -> Cube {
    let mut cube = space.whole().clone();
    entries.into_iter().for_each(|(component, entry)| bits::only(cube.set_mut(space, component), entry));
    cube
}

#[test]
fn threads_that_grow_together_say_that_someone_holds_the_lock() {
    let lock = "shared l = 0, x = 0;
        thread P(i in 0..3) { x := 1; x := 0; await CAS(l, 0, 1) == 0; x := 1; l := 0; }";
    let held_with_so_many_at_the_start = |problem: &Problem| {
        let starting = |threads| Tid::range(threads).map(|thread| (thread.into(), 0));
        Vec::from([3, 2].map(|threads| only(problem.space, starting(threads).chain([(Loc(0).into(), 1)]))))
    };
    widening(lock, held_with_so_many_at_the_start, |Problem { space, places, .. }, at, mut widener| {
        assert_eq!(widener.grow_together(&places.shared), at == 0);
        let left_out = |thread| space.size(thread) - bits::count(widener.cube.set(space, thread));
        assert!(at > 0 || Tid::range(3).all(|thread| left_out(thread) == 2), "{:?}", widener.cube);
    });
}

#[test]
fn a_guess_takes_a_whole_place_unless_a_register_matters() {
    let text = "shared x = 0, y = 0; thread A { either { r := 1; } or { r := 2; } x := r; y := r; }";
    let about_to_write_y = |problem: &Problem| {
        let has_one = |state: &&crate::program::Snapshot| state.registers.iter().any(|&(_, value)| value == 1);
        let states = &problem.tables.entries.states[0];
        let state = states.get_index_of(states.iter().filter(has_one).max().unwrap()).unwrap();
        let value = |x| problem.tables.entries.find_value(Loc(0), Some(x)).unwrap().index();
        Vec::from([0, 2].map(|x| only(problem.space, [(Tid(0).into(), state), (Loc(0).into(), value(x))])))
    };
    widening(text, about_to_write_y, |Problem { space, places, .. }, at, widener| {
        let mut widener = widener;
        widener.take_whole(&places.blocks);
        assert_eq!((bits::count(widener.cube.set(space, Tid(0))), widener.facets.len()), [(2, 1), (1, 0)][at]);
    });
}
