//! The PlusCal reader.

use super::{Compiled, Diagnostic, Error, Files, Settings};
use crate::limits::Budget;
use crate::program::Model;

pub fn compile(_: Files, _: &Settings, _: Model, _: &Budget) -> Result<Compiled, Error> {
    Err(Diagnostic::general("this format cannot be read yet").into())
}
