//! The checker of erasures and caps.

use std::borrow::Cow;

use super::{Failure, Rejection};
use crate::limits::Budget;
use crate::program::erasure::{Collapse, Erasure, Reach, Runs, Stage, Uses, erase};
use crate::program::{Expr, Loc, Observable, Program};

/// The program that a basis speaks of, if neither `program` nor one of the `conditions` tests what its `stages` erase.
pub fn check<'p>(
    program: &'p Program,
    stages: &[Stage],
    conditions: impl IntoIterator<Item = &'p Expr<Observable>>,
    budget: &Budget,
) -> Result<Cow<'p, Program>, Failure> {
    let mut program = Cow::Borrowed(program);
    if stages.is_empty() {
        return Ok(program);
    }
    // No stage changes an address or a branch.
    let (reach, conditions) = (Reach::new(&program, budget)?, Vec::from_iter(conditions));
    for Stage { how, locs } in stages {
        let runs = Runs::new(locs);
        program = Cow::Owned(match how {
            Collapse::ToZero => {
                let erasure = Erasure::new(&program, &reach, &runs, conditions.iter().copied(), budget)?;
                if let Some(tested) = erasure.tested.first() {
                    return Err(Rejection::Tested(Loc::new(tested.start)).into());
                }
                erasure.program
            }
            Collapse::Floor(_) | Collapse::Ceiling(_) => {
                if !Uses::new(&program, &reach, &runs, &conditions, budget)?.allow(*how) {
                    return Err(Rejection::Cap(locs.first().copied().unwrap_or_default()).into());
                }
                erase(&program, &reach, &runs, *how)
            }
        });
    }
    Ok(program)
}
