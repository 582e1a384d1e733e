//! What all threads of a test share while they are compiled: its locations, and the numbers that stand for pointers.
//!
//! Invariant: addresses are far from each other and from the numbers that tests count with.

use indexmap::IndexSet;

use super::ast::{Name, Value};
use super::notes::Notes;
use super::{Problem, Result};
use crate::front::most;
use crate::program::{Expr, Loc, Op, Reg};

const ADDRESS_TAG: i64 = 0x2add << 48;
const ADDRESS_SHIFT: i64 = 32;

#[derive(Debug, Default)]
pub struct Shared<'s> {
    pub locations: IndexSet<&'s str>,
    /// Some thread has a fence. Their location comes after all the named ones.
    pub fenced: bool,
    pub instructions: usize,
    pub notes: Notes,
    pub warnings: Vec<Problem>,
}

pub fn address(loc: Loc) -> i64 {
    ADDRESS_TAG | i64::from(loc.0) << ADDRESS_SHIFT
}

impl<'s> Shared<'s> {
    pub fn location(&mut self, name: Name<'s>) -> Result<Loc> {
        let (index, _) = self.locations.insert_full(name.text);
        // The fences may need the last one.
        if index + 1 >= most::LOCATIONS {
            return Err(Problem::over(name.position, "locations", most::LOCATIONS));
        }
        Ok(Loc::new(index))
    }

    pub fn value(&mut self, value: Value<'s>) -> Result<i64> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Address(name) => self.location(name).map(address),
        }
    }

    /// Whether `pointer` is the address of no location, and otherwise which location it is.
    pub fn follow(&self, pointer: &Expr<Reg>) -> (Expr<Reg>, Expr<Reg>) {
        let with = |op, left, right| Expr::apply(op, left, Expr::Const(right));
        let index_bits = 0xffff << ADDRESS_SHIFT;
        let index = with(Op::Shr, with(Op::And, pointer.clone(), index_bits), ADDRESS_SHIFT);
        let untagged = with(Op::Ne, with(Op::And, pointer.clone(), !index_bits), ADDRESS_TAG);
        let past_the_last = Expr::apply(Op::Le, Expr::Const(self.locations.len() as i64), index.clone());
        (untagged.or(past_the_last), index)
    }

    pub fn is_address(&self, value: &Expr<Reg>) -> bool {
        matches!(value, Expr::Const(_)) && self.follow(value).0 == Expr::Const(0)
    }

    pub fn warn(&mut self, problem: Problem) {
        if self.warnings.len() < most::WARNINGS {
            self.warnings.push(problem);
        }
    }
}
