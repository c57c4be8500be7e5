//! `list`: every reference with its place.

use super::scanner::Purpose;
use super::{Cause, Context, TreeOptions};
use crate::report::{Diagnostics, Outcome};

pub fn run(
    context: Context,
    options: &TreeOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let trees = options.scan(context, Purpose::References, diagnostics)?;
    let inventories = trees
        .into_iter()
        .map(|tree| tree.into_inventory(diagnostics));
    Ok(Outcome::Listed(inventories.collect()))
}
