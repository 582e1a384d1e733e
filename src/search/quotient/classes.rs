//! The states of one thread that behave alike: branching bisimilarity, found by refining signatures.
//!
//! A silent edge within a class is *inert*. The *signature* of a state is its class, and each other edge that it can
//! take after inert ones, with the class that this leads to. Classes are split by signature until none is.

use crate::limits::{Budget, Limit};
use crate::program::{Ending, Instr, Loc, Order, Tid};
use crate::search::digraph::Groups;
use crate::search::tuning::REFINING_WORK;
use crate::tables::{StateId, Strides, Table, Tables};

/// What a state is about to do. A race depends on that even where there is no edge, so it is part of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// It takes a silent step, if it has one.
    Silent,
    Load(Loc, Order),
    Store(Loc, Order),
    /// With the order that it has if its guard fails.
    Update(Loc, Order, Order),
    Fence(Order),
    Stop(Ending),
}

impl Shape {
    pub fn loc(self) -> Option<Loc> {
        match self {
            Shape::Load(loc, _) | Shape::Store(loc, _) | Shape::Update(loc, ..) => Some(loc),
            Shape::Silent | Shape::Fence(_) | Shape::Stop(_) => None,
        }
    }
}

#[derive(Debug)]
pub struct Class {
    /// Any of its states that has another shape is silent.
    pub shape: Shape,
    pub look: u32,
    /// Each with its label, or 0 if it is silent, and the class that it leads to. None is inert.
    pub edges: Vec<(u32, u32)>,
}

#[derive(Debug)]
pub struct Classes {
    /// By state.
    pub of: Vec<u32>,
    pub all: Vec<Class>,
}

/// Signatures are sorted, so the class comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Trait {
    Class(u32),
    /// An index into the shapes that were met.
    Shape(u32),
    Edge(u32, u32),
}

pub fn shape(strides: &Strides, tables: &Tables, thread: Tid, state: StateId) -> Shape {
    let state = tables.entries.state(thread, state);
    let at = |shape: &dyn Fn(Loc) -> Shape| {
        strides.restore(thread, state).location(strides.program, thread).ok().flatten().map_or(Shape::Silent, shape)
    };
    match strides.program.line(thread, state.place).instr {
        Instr::Assign(..) | Instr::Branch(..) | Instr::Choose(_) => Shape::Silent,
        Instr::Load(_, _, order) => at(&|loc| Shape::Load(loc, order)),
        Instr::Store { order, .. } => at(&|loc| Shape::Store(loc, order)),
        Instr::Update { order, failure, .. } => at(&|loc| Shape::Update(loc, order, failure)),
        Instr::Fence(order) => Shape::Fence(order),
        Instr::Stop(ending) => Shape::Stop(ending),
    }
}

impl Classes {
    pub fn of_thread(
        strides: &Strides,
        tables: &Tables,
        thread: Tid,
        looks: &[u32],
        budget: &Budget,
    ) -> Result<Option<Classes>, Limit> {
        let shapes = Vec::from_iter(StateId::range(looks.len()).map(|state| shape(strides, tables, thread, state)));
        let edges = (0..).zip(&tables.automata[thread.index()].edges);
        let edges = edges.flat_map(|(state, own)| own.iter().map(move |edge| (state, (edge.label, edge.target.0))));
        Classes::new(&shapes, looks, &Groups::new(looks.len(), edges), budget)
    }

    /// Each state has a shape, a look, and `edges` as labels with targets. A silent state's labels make no difference.
    /// There are no classes if they take too long to find.
    pub fn new(
        shapes: &[Shape],
        looks: &[u32],
        edges: &Groups<(u32, u32)>,
        budget: &Budget,
    ) -> Result<Option<Classes>, Limit> {
        let (mut met, states) = (Table::from_iter([Shape::Silent]), 0..looks.len() as u32);
        let shaped: Vec<u32> = shapes.iter().map(|&shape| met.insert_full(shape).0 as u32).collect();
        let from = |state: u32| edges.of(state).iter().map(move |&(label, target)| (state, label, target));
        let is_silent = |state: u32| shaped[state as usize] == 0;

        // The states of a silent loop are alike, so they become one node. Inert edges then lead to earlier nodes.
        let unseen = states.clone().filter(|&state| is_silent(state)).flat_map(from).map(|(state, _, to)| (state, to));
        let unseen = unseen.filter(|&(state, target)| looks[state as usize] == looks[target as usize]);
        let (nodes, count) = Groups::new(looks.len(), unseen).components();
        let members = Groups::new(count, states.map(|state| (nodes[state as usize], state)));

        let mut classes: Vec<u32> = (0..count as u32).map(|node| looks[members.of(node)[0] as usize]).collect();
        let (mut before, mut work, mut signature) = (0, 0, Vec::new());
        loop {
            let (mut signatures, mut finer) = (Table::<Vec<Trait>>::default(), Vec::with_capacity(count));
            for (node, &class) in classes.iter().enumerate() {
                let own = members.of(node as u32);
                signature.clear();
                signature.push(Trait::Class(class));
                signature.extend((!is_silent(own[0])).then(|| Trait::Shape(shaped[own[0] as usize])));
                for (state, label, target) in own.iter().copied().flat_map(from) {
                    let target = nodes[target as usize] as usize;
                    if !is_silent(state) || classes[target] != class {
                        signature.push(Trait::Edge(if is_silent(state) { 0 } else { label }, classes[target]));
                    } else if target != node {
                        signature.extend_from_slice(&signatures[finer[target] as usize]);
                    }
                }
                work += signature.len();
                if work > REFINING_WORK {
                    return Ok(None);
                }
                if node % 256 == 0 {
                    budget.check()?;
                }
                signature.sort_unstable();
                signature.dedup();
                let known = signatures.get_index_of(&signature);
                finer.push(known.unwrap_or_else(|| signatures.insert_full(signature.clone()).0) as u32);
            }
            // Both numberings follow the order of the nodes, so with no split they are the same.
            if signatures.len() == before {
                let of: Vec<u32> = nodes.iter().map(|&node| classes[node as usize]).collect();
                let mut all: Vec<Class> = signatures.iter().map(|signature| Class::new(signature, &met)).collect();
                of.iter().zip(looks).for_each(|(&class, &look)| all[class as usize].look = look);
                return Ok(Some(Classes { of, all }));
            }
            (classes, before) = (finer, signatures.len());
        }
    }
}

impl Class {
    fn new(signature: &[Trait], shapes: &Table<Shape>) -> Class {
        let mut class = Class { shape: Shape::Silent, look: 0, edges: Vec::new() };
        for &part in signature {
            match part {
                Trait::Class(_) => {}
                Trait::Shape(index) => class.shape = shapes[index as usize],
                Trait::Edge(label, target) => class.edges.push((label, target)),
            }
        }
        class
    }
}
