//! Tables in the order that suits Coq.

use super::*;
use crate::certificate::{Cube, Entry, Evidence, Set};
use crate::check;
use crate::coq::arrange::arranged;
use crate::program::Loc;

/// A basis in which location 0 has the values below `size`, falling, and a cube for each of `sets` of those.
fn with_values(size: i64, sets: impl Iterator<Item = Set>) -> Evidence {
    let mut evidence = Certificate::parse(include_str!("../../../tests/frozen/sra-basis.cert")).unwrap().proof.evidence;
    let Evidence::Basis(basis) = &mut evidence else { unreachable!() };
    basis.values[0] = (0..size).rev().map(Some).collect();
    let entry = |set| Entry { cube: Cube { latest: vec![(Loc(0), set)], ..Cube::default() }, needs: Vec::new() };
    basis.cubes = sets.map(entry).collect();
    evidence
}

#[test]
fn the_built_in_checker_accepts_arranged_evidence() {
    for mut certificate in frozen() {
        for proof in std::iter::once(&mut certificate.proof).chain(&mut certificate.also) {
            let is_run = matches!(proof.evidence, Evidence::Witness(_) | Evidence::Lasso(_));
            if !is_run {
                proof.evidence = arranged(&proof.evidence).unwrap();
            }
        }
        check::certificate(&certificate, 1, &Budget::unlimited()).unwrap();
    }
}

#[test]
fn a_range_of_values_becomes_a_subtree_and_bits_past_the_end_stay() {
    let Some(Evidence::Basis(basis)) = arranged(&with_values(8, [Set::from_words(vec![0x1f0])].into_iter())) else {
        panic!("it was left as it is")
    };
    assert_eq!(basis.values[0], [0, 4, 2, 6, 1, 5, 3, 7].map(Some));
    assert_eq!(basis.cubes[0].cube.latest[0].1.words(), [0x155]);
}

#[test]
fn a_table_whose_sets_are_subtrees_already_stays_as_it_is() {
    let evidence = with_values(8, [Set::from_words(vec![0x55])].into_iter());
    let Some(Evidence::Basis(basis)) = arranged(&evidence) else { panic!("it has no long table") };
    assert_eq!(basis.values[0], [7, 6, 5, 4, 3, 2, 1, 0].map(Some));
    assert_eq!(basis.cubes[0].cube.latest[0].1.words(), [0x55]);
}

#[test]
fn many_short_masks_of_a_long_table_stay_short() {
    assert_eq!(arranged(&with_values(64_000, std::iter::repeat_n(Set::from_words(vec![1]), 100))), None);
}
