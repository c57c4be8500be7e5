//! `check` as a pull request's gate: no false alarm, only what is new, and short.

mod evidence;
mod model;
mod properties;
mod reading;
mod secrets;
mod short;
mod since;

use crate::support::{Outcome, Project, Registry, Response};

/// No registry has it.
const DEAD: &str = "ghcr.io/other/dead:v1.0.0";
const NONE: [&str; 0] = [];

fn pod(image: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - name: a\n    image: {image}\n"
    )
}

/// Checks against a registry that has nothing.
fn check(project: &Project, args: &str) -> Outcome {
    project
        .tagbuoy(&format!("check {args}"))
        .against(&Registry::start())
        .json()
}

/// What becomes of the one reference in `files`: its finding's severity, or else its status.
#[track_caller]
fn verdict(files: &[(&str, &str)]) -> String {
    let outcome = check(&Project::with(files), "");
    let mut words = outcome.rows("findings", "severity");
    if words.is_empty() {
        words = outcome.statuses();
    }
    words.join(" ")
}
