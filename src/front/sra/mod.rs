//! The `.sra` reader.

use super::{Compiled, Diagnostic, Error, Files, Settings};
use crate::limits::Budget;

pub fn compile(_: Files, _: &Settings, _: &Budget) -> Result<Compiled, Error> {
    Err(Diagnostic::general("this format cannot be read yet").into())
}
