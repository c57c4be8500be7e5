//! `list`: every reference with its place.

use std::path::PathBuf;

use super::scanner::{Purpose, Scanner};
use super::{Cause, Context, trees};
use crate::report::{Diagnostics, Outcome};

pub fn run(
    context: Context,
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let mut trees = trees::scan(
        paths,
        context,
        &Scanner::new(context.policy, Purpose::References)?,
        diagnostics,
    )?;
    if context.policy.depends_on_line() {
        trees::find_revision(context, &mut trees)?;
    }
    let inventories: Vec<_> = trees
        .into_iter()
        .map(|tree| tree.into_inventory(diagnostics))
        .collect();
    let verdicts = inventories
        .iter()
        .flat_map(|inventory| inventory.verdicts(context.policy, None))
        .collect();
    Ok(Outcome::Listed {
        inventories,
        verdicts,
    })
}
