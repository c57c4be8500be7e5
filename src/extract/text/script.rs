//! What a script, a Makefile or a CI step pulls.
//!
//! A script is a program, so a variable counts only if it spells out an image that the script does
//! not push.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::assignments::Assignments;
use super::{command, writes};
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::lex::{shape, shell};
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::pattern;
use crate::source::Traced;
use crate::words::WORDS;

/// A line with none of these neither pulls nor builds, so it is not cut into words.
const VERBS: [&str; 11] = [
    "run ",
    "pull ",
    "create ",
    "--image",
    "oci://",
    "build",
    "bud ",
    "push",
    "tag ",
    "--destination",
    "image ",
];

pub fn scan(text: &Traced, sink: &mut Sink) {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:\\\r?\n|[^\n])+"));
    let assignments = Assignments::read(text);
    let mut pushed = HashSet::new();
    let mut found = Sink::new(sink.own, sink.category);
    let lines = COMMAND.find_iter(text.as_str());
    for line in lines.filter(|line| VERBS.iter().any(|verb| line.as_str().contains(verb))) {
        let line = assignments.expand(text.slice(line.range()), line.start());
        for words in shell::commands(line.as_str()) {
            pushed.extend(writes::targets(&words).into_iter().map(name_of));
            command::note_builds(&line, &words, &mut found);
            command::scan_pulls(&line, &words, &mut found);
        }
    }
    sink.built.append(&mut found.built);
    // The words of a program are read less surely than a doc's, so one that is no name was misread.
    sink.extend(
        found
            .into_candidates()
            .into_iter()
            .map(|candidate| Candidate {
                confidence: Confidence::Possible,
                ..candidate
            }),
    );
    for (name, value) in &assignments.all {
        if is_image_variable(name, value.as_str()) && !pushed.contains(&name_of(value.as_str())) {
            sink.add_unclaimed(Candidate::possible(value));
        }
    }
}

fn name_of(reference: &str) -> String {
    reference[Layout::of(reference).name].to_owned()
}

/// Whether a variable of a script or a pipeline holds an image that is pulled, going by its name and value.
pub fn is_image_variable(name: &str, value: &str) -> bool {
    let has_shape = (shape::names_an_image(name) && shape::is_unmistakable(value))
        || (shape::has_registry(value) && shape::is_fully_qualified(value));
    // Kubebuilder's Makefiles push to `IMG`.
    let is_target = || {
        WORDS.target_name.has(name)
            || name.eq_ignore_ascii_case("img")
            || shape::has_scratch_tag(value)
    };
    has_shape && !is_target() && !WORDS.credential_name.has(name)
}
