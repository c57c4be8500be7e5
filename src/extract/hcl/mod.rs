//! Terraform and OpenTofu modules, and Nomad and Bake files, evaluated far enough to know their images.
//!
//! Strings keep their origin through variables, locals and functions. Whatever is not known is a
//! value of its own, so a reference is either what the tool would give or `unresolved`.

mod evaluate;
mod functions;
mod module;
mod pulls;
mod value;

use std::collections::BTreeSet;

use super::changes::Changes;
use super::classify::Syntax;
use super::files::Loader;
use crate::source::TreePath;
pub use module::Unit;

/// What any of `paths` is evaluated as a part of.
pub fn modules_of(paths: &[TreePath]) -> BTreeSet<Unit> {
    let is_hcl =
        |file: &&TreePath| Syntax::of(file) == Syntax::Hcl || file.name().ends_with(".tfvars.json");
    paths.iter().filter(is_hcl).map(Unit::of).collect()
}

/// `paths` are the scanned files, sorted.
pub(super) fn resolve(unit: &Unit, paths: &[TreePath], loader: &Loader) -> Changes {
    pulls::Reader::new(paths, loader).read(unit)
}
