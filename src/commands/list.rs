//! `list`: every reference with its place.

use super::scanner::Purpose;
use super::{Cause, Context, TreeOptions};
use crate::report::{Diagnostics, Outcome};

pub fn run(
    context: Context,
    options: &TreeOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let mut trees = options.scan(context, Purpose::References, diagnostics)?;
    if context.policy.depends_on_line() {
        options.find_revision(context, &mut trees)?;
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
