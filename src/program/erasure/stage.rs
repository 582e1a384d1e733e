//! What a basis may leave out of a location's values: all of them, or those past a bound.

use crate::program::{Expr, Loc, Op, Reg};

/// What becomes of a value. Two values are *close* if the same becomes of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collapse {
    ToZero,
    /// A cap for a counter that falls.
    Floor(i64),
    /// A cap for one that rises.
    Ceiling(i64),
}

/// Some locations, in rising order, whose values collapse alike. Each stage starts from the program that the last made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    pub how: Collapse,
    pub locs: Vec<Loc>,
}

impl Collapse {
    /// That of `loc`, if one of the `stages` has it.
    pub fn of(stages: &[Stage], loc: Loc) -> Option<Collapse> {
        stages.iter().find(|stage| stage.locs.binary_search(&loc).is_ok()).map(|stage| stage.how)
    }

    pub fn value(self, value: i64) -> i64 {
        match self {
            Collapse::ToZero => 0,
            Collapse::Floor(bound) => value.max(bound),
            Collapse::Ceiling(bound) => value.min(bound),
        }
    }

    /// Computes what becomes of `value`.
    pub fn expr(self, value: &Expr<Reg>) -> Expr<Reg> {
        let (past, bound) = match self {
            Collapse::ToZero => return Expr::Const(0),
            Collapse::Floor(bound) => (Expr::apply(Op::Lt, value.clone(), Expr::Const(bound)), bound),
            Collapse::Ceiling(bound) => (Expr::apply(Op::Lt, Expr::Const(bound), value.clone()), bound),
        };
        Expr::choose(past, Expr::Const(bound), value.clone())
    }
}
