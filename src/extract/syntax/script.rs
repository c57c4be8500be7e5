//! What a script, a Makefile or a CI step pulls.
//!
//! A script is a program, so only a reference that it spells out in full counts. What it builds or
//! pushes never does.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{shell, variables};
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::{command, local, shape};
use crate::extract::sink::Sink;
use crate::image::{ImageRef, Layout};
use crate::pattern;
use crate::source::Traced;

pub fn scan(text: &Traced, sink: &mut Sink) {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?m)^[ \t]*(?:(?:export|readonly|local|override|declare(?: -[a-zA-Z]+)?)[ \t]+)*",
            r"([A-Za-z_][A-Za-z0-9_.-]*)[ \t]*[:?]{0,2}=[ \t]*([^\s#;]*)",
        ))
    });
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:\\\r?\n|[^\n])+"));
    let mut values: HashMap<&str, Traced> = HashMap::new();
    let mut assigned = Vec::new();
    for parts in ASSIGNMENT.captures_iter(text.as_str()) {
        let (_, [name, written]) = parts.extract();
        let value = expand(text.part(shell::unquoted(written)), &values);
        // Which of two settings holds depends on how the script runs.
        let is_settled = values
            .get(name)
            .is_none_or(|known| known.as_str() == value.as_str());
        values.insert(
            name,
            if is_settled {
                value.clone()
            } else {
                "$".into()
            },
        );
        assigned.push((name, value));
    }
    let commands: Vec<&str> = COMMAND
        .find_iter(text.as_str())
        .map(|line| line.as_str())
        .collect();
    let targets = targets(text, &commands, &values);

    let mut found = Sink::new(sink.own, sink.role);
    for (name, value) in &assigned {
        if is_image_variable(name, value.as_str()) {
            found.add(Candidate::possible(value));
        }
    }
    for line in commands.iter().filter(|line| {
        ["run ", "pull ", "create ", "--image"]
            .iter()
            .any(|word| line.contains(word))
    }) {
        command::scan_pulls(&expand(text.part(line), &values), &mut found);
    }
    for candidate in found.into_candidates() {
        let spelling = candidate.spelling.as_str();
        if is_spelled_out(spelling) && !targets.contains(&spelling[Layout::of(spelling).name]) {
            sink.add(Candidate::possible(&candidate.spelling));
        }
    }
}

/// Whether a variable of a script or a pipeline holds an image that is pulled, going by its name and value.
pub fn is_image_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_target = ["push", "target", "dest", "output", "cache", "tags"]
        .iter()
        .any(|word| name.contains(word));
    let is_usual_target = matches!(name.as_str(), "img" | "tag") || name.ends_with("_tag");
    let has_shape = (shape::names_an_image(&name) && shape::is_unmistakable(value))
        || (shape::has_registry(value) && shape::is_fully_qualified(value));
    has_shape
        && !shape::names_a_credential(&name)
        && !is_target
        && !is_usual_target
        && !local::has_scratch_tag(value)
        && is_spelled_out(value)
}

fn is_spelled_out(spelling: &str) -> bool {
    let Ok(image) = spelling.parse::<ImageRef>() else {
        return false;
    };
    let host = image.repository.host();
    let is_public = !local::is_unknown_word(&image.repository)
        && !local::is_local_host(host)
        && !local::is_example_host(host);
    is_public && shape::is_plausible(spelling)
}

/// The repositories that the script builds, tags or pushes.
fn targets(text: &Traced, commands: &[&str], values: &HashMap<&str, Traced>) -> HashSet<String> {
    static PUSH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:\bpush|[ \t]-t|--tag|--destination)[ \t=]+(?:--?[a-z-]+(?:=\S+)?[ \t]+)*["']?([^\s"']+)"#,
        )
    });
    let mut names = Vec::new();
    for line in commands.iter().filter(|line| {
        ["build", "push", "tag ", "--destination"]
            .iter()
            .any(|word| line.contains(word))
    }) {
        let expanded = expand(text.part(line), values);
        // `docker run -t` asks for a terminal.
        if !expanded.as_str().contains(" run ") {
            names.extend(
                PUSH.captures_iter(expanded.as_str())
                    .map(|parts| parts[1].to_owned()),
            );
            if line.contains(" tag ") {
                names.extend(
                    expanded
                        .as_str()
                        .split_whitespace()
                        .last()
                        .map(|name| shell::unquoted(name).to_owned()),
                );
            }
        }
    }
    names
        .iter()
        .map(|name| name[Layout::of(name).name].to_owned())
        .collect()
}

/// Fills in the shell's `${NAME}` and make's `$(NAME)`.
fn expand(text: Traced, values: &HashMap<&str, Traced>) -> Traced {
    static OF_MAKE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\(([A-Za-z0-9_.-]+)\)"));
    let lookup = |name: &str| {
        // A value that is computed, or is several words, is no part of a reference.
        values
            .get(name)
            .filter(|value| {
                !value.as_str().contains(['$', ' ', '"', '\'', '`']) && !value.is_empty()
            })
            .cloned()
    };
    variables::expand(variables::substitute(&text, &OF_MAKE, &lookup), &lookup)
}
