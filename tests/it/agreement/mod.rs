//! Generated projects, read by tagbuoy and by the tool that deploys them.
//!
//! tagbuoy may leave a reference unresolved. It may never give another than the tool does.
//! `AGREEMENT_SEED` tries other projects.

mod compose;
mod dependencies;
mod helm;
mod kustomize;
mod terraform;

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

fn rng() -> Rng {
    let seed = std::env::var("AGREEMENT_SEED").map_or(1, |seed| seed.parse().unwrap());
    Rng::with_seed(seed)
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

const VERSIONS: &[&str] = &[
    "0.0.0",
    "0.0.3",
    "0.2.0",
    "0.2.4",
    "1.1.0",
    "1.2.0",
    "1.2.3+a",
    "1.2.5",
    "v1.3.0",
    "1.2.3-rc.1",
    "1.4.0-rc.1",
    "2.0.0-rc.1",
    "2.0.0",
    "2.1.3",
];

/// A range of versions, in Helm's syntax.
fn range(rng: &mut Rng) -> String {
    let operators = ["", "", "=", "!=", ">", ">= ", "<", "<=", "~", "^", "~>"];
    let bounds = [
        "*", "0", "0.0", "0.0.0", "0.0.3", "0.2", "0.2.1", "1", "1.x", "1.2", "1.2.x", "v1.2.0",
        "1.2.3", "1.2.3-0", "1.x.x-0", "1.2-0", "2.0.0", "2.0.0-0",
    ];
    let mut one = || format!("{}{}", pick(rng, &operators), pick(rng, &bounds));
    let (first, second) = (one(), one());
    match rng.u8(..8) {
        0 => format!("{first} {second}"),
        1 => format!("{first}, {second}"),
        2 => format!("{first} || {second}"),
        3 => format!("{} - {}", pick(rng, &bounds), pick(rng, &bounds)),
        _ => first,
    }
}

/// The values of the `image` keys in a tool's YAML.
fn images_in(yaml: &[u8]) -> BTreeSet<String> {
    String::from_utf8_lossy(yaml)
        .lines()
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("image:"))
        .map(|value| {
            let value = value.trim();
            let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
            unquoted('"').or(unquoted('\'')).unwrap_or(value).to_owned()
        })
        .collect()
}

/// What tagbuoy makes of some rows of `references`.
#[derive(Debug, Default)]
struct Reading {
    resolved: BTreeSet<String>,
    has_invalid: bool,
    has_unresolved: bool,
}

impl Reading {
    fn under(folder: &str, rows: &[Value]) -> Self {
        Self::of(
            rows.iter()
                .filter(|row| row["path"].as_str().unwrap().starts_with(folder)),
        )
    }

    fn of<'a>(rows: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut reading = Self::default();
        for row in rows {
            if row["status"] == "unresolved" {
                reading.has_unresolved = true;
            } else if row["image"].is_null() {
                reading.has_invalid = true;
            } else {
                reading
                    .resolved
                    .insert(row["text"].as_str().unwrap().into());
            }
        }
        reading
    }
}

fn is_valid(image: &str) -> bool {
    image.parse::<oci_client::Reference>().is_ok()
}

/// Counts the cases, so that leaving everything unresolved is no way to pass.
#[derive(Default)]
struct Tally {
    agreed: usize,
    unresolved: usize,
    faults: Vec<String>,
}

impl Tally {
    /// For a case with one image.
    fn judge(&mut self, source: &str, theirs: &str, ours: &Reading) {
        let agrees = match is_valid(theirs) {
            true => !ours.has_invalid && ours.resolved.iter().eq([theirs]),
            false => ours.has_invalid && ours.resolved.is_empty(),
        };
        if agrees {
            self.agreed += 1;
        } else if ours.has_unresolved && !ours.has_invalid && ours.resolved.is_empty() {
            self.unresolved += 1;
        } else {
            self.faults.push(format!(
                "{source}\n  the tool: {theirs}\n  tagbuoy: {ours:?}"
            ));
        }
    }

    #[track_caller]
    fn assert_agreed(&self, at_least: usize) {
        let Self {
            agreed,
            unresolved,
            faults,
        } = self;
        eprintln!(
            "{agreed} agree, {unresolved} are unresolved, {} differ",
            faults.len()
        );
        assert!(faults.is_empty(), "\n{}", faults.join("\n"));
        assert!(*agreed >= at_least && *agreed >= 4 * unresolved);
    }
}
