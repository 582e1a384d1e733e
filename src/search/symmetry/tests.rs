//! The laws that the group rests on.

use super::find::is_symmetric_group;
use super::points::Permutation;
use super::{Element, Group, Spelling};
use crate::cube::{Memory, Renaming, Space, bits};
use crate::limits::Budget;
use crate::program::{Loc, Model, Property};
use crate::search::backward::tests::{MCS, compile};
use crate::search::sampling::{Rules, Stepper, closure};
use crate::tables::{Strides, Tables};

pub fn with_group(text: &str, test: impl FnOnce(&Tables, &Space, &Group)) {
    let (program, property, budget) = (compile(text).program, Property::default(), Budget::unlimited());
    let strides = Strides::new(&program, Model::Sra, &property, &budget).unwrap();
    let mut stepper = Stepper::new(&strides, Rules::Appending, &budget);
    let origins = stepper.enter_starts().unwrap();
    assert_eq!(closure::close(&mut stepper, true, &budget), Ok(true));
    let tables = Tables::new(&strides, stepper.entries.clone(), origins, &budget).unwrap();
    let space = Space::new(&tables, Memory::Appending);
    test(&tables, &space, &Group::find(&tables, &space, &budget).unwrap());
}

#[test]
fn each_element_is_a_symmetry_and_its_product_in_a_certificate_undoes_it() {
    with_group(&MCS.replace("const N = 3", "const N = 5"), |tables, space, group| {
        let (elements, mut spelling) = (group.orbit(usize::MAX, |element| element), Spelling::new(group));
        assert_eq!(elements.len(), 120);
        let numbers = Vec::from_iter(elements.keys().map(|&element| spelling.number(element)));
        let (whole, products) = spelling.finish(space);
        let mut all = Vec::from_iter(whole.into_iter().map(|maps| Renaming::new(space, maps).unwrap()));
        assert!(all.len() == 2 && all.iter().all(|renaming| renaming.preserves(tables)));
        products.into_iter().for_each(|(first, second)| all.push(all[first as usize].then(&all[second as usize])));
        for (&element, number) in elements.keys().zip(numbers) {
            let back = number.map_or(&group.forward[0], |number| &all[number as usize]);
            assert_eq!(group.chain(element).renaming(space).then(back), group.forward[0]);
        }
    });
}

#[test]
fn renamings_that_break_a_law_of_transpositions_make_no_block() {
    with_group("shared x = 0; thread P(i in 0..4) { x := 1; }", |_, space, group| {
        let obey = |swaps: &[Renaming]| is_symmetric_group(swaps, &group.forward[0]);
        let swaps = |pairs: [(usize, usize); 3]| pairs.map(|(a, b)| group.swap(a, b).clone());
        assert!(obey(&swaps([(0, 1), (1, 2), (2, 3)])));
        assert!(!obey(&swaps([(0, 1), (2, 3), (0, 1)])));
        assert!(!obey(&swaps([(0, 1), (1, 2), (0, 3)])));
        let turn = group.chain(Element::of(Permutation::swap(0, 1).then(&Permutation::swap(1, 2)))).renaming(space);
        assert!(!obey(&[turn.clone(), turn]));
    });
}

#[test]
fn threads_that_move_in_pairs_are_one_point() {
    let pairs = "shared x[3] = 0; thread W(i in 0..3) { x[i] := 1; } thread R(i in 0..3) { await x[i] == 1; }";
    with_group(pairs, |_, _, group| assert_eq!((group.points(), group.order()), (3, 6)));
}

#[test]
fn threads_whose_transpositions_would_take_too_much_room_are_listed() {
    with_group("shared x = 0; thread P(i in 0..5) { x := 1; }", |tables, space, whole| {
        let cramped = Group::find_within(500, tables, space, &Budget::unlimited()).unwrap();
        assert_eq!([whole, &cramped].map(|group| (group.points(), group.order())), [(5, 120), (3, 12)]);
    });
}

#[test]
fn what_stands_for_a_set_counts_its_members_in_each_orbit() {
    with_group("shared x = 0; thread P(i in 1..5) { x := i; }", |_, space, group| {
        let stand = |values: &[usize]| {
            let set = bits::from_entries(space.size(Loc(0)), values.iter().copied());
            Vec::from_iter(bits::iter(&group.orbits.set(Loc(0).into(), &set)))
        };
        assert_eq!([stand(&[4]), stand(&[0, 2, 4]), stand(&[1, 3, 4])], [&[1][..], &[0, 1, 2], &[1, 2, 3]]);
    });
}
