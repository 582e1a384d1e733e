//! `sracert litmus`.

use super::Status;
use crate::front::Diagnostic;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Status {
    super::output::refuse(&Diagnostic::general("this command is not built yet"))
}
