//! Jumps in code that is still being laid out.

use crate::program::{Instr, Place};

pub fn targets_mut(instr: &mut Instr) -> &mut [Place] {
    match instr {
        Instr::Branch(_, target) => std::slice::from_mut(target),
        Instr::Choose(targets) => targets,
        _ => &mut [],
    }
}

/// Replaces each target in `code`, which is an index into `places`, by that place.
pub fn resolve<'i>(code: impl Iterator<Item = &'i mut Instr>, places: &[Place]) {
    code.flat_map(targets_mut).for_each(|target| *target = places[target.index()]);
}
