//! Commands that build, tag, push or edit the images that they name, and so do not pull them.

use crate::extract::lex::shell::{flag_values, unquoted};
use crate::words::WORDS;

/// Programs that take Docker's verbs and flags.
pub const ENGINES: [&str; 5] = ["docker", "podman", "nerdctl", "crictl", "finch"];
/// Programs that make or push images, and run none.
const BUILDERS: [&str; 4] = ["buildah", "buildx", "crane", "oras"];
/// What may stand between an engine and its verb.
const NOUNS: [&str; 4] = ["image", "buildx", "manifest", "imagetools"];
const WRITING_VERBS: [&str; 7] = ["build", "bud", "tag", "commit", "push", "rmi", "save"];

/// Docker or one of its kin, or a variable that stands for one.
pub fn is_engine(word: &str) -> bool {
    let word = program(word);
    ENGINES.contains(&word) || (word.starts_with('$') && WORDS.engine_variable.has(word))
}

/// `word` without its path, and without the marks that make puts before a command.
fn program(word: &str) -> &str {
    let word = unquoted(word.trim_start_matches(['@', '-']));
    word.rsplit('/').next().unwrap_or(word)
}

/// The verb with which an engine or a builder writes an image, and the words after it.
fn writing_verb<'c, 'a>(command: &'c [&'a str]) -> Option<(&'a str, &'c [&'a str])> {
    // In running text several commands share a sentence, and the last is the one at hand.
    let at = command.iter().rposition(|word| {
        !word.starts_with('-') && (is_engine(word) || BUILDERS.contains(&program(word)))
    })?;
    let rest = &command[at + 1..];
    let nouns = rest.iter().take_while(|word| NOUNS.contains(word)).count();
    let (verb, arguments) = rest[nouns..].split_first()?;
    let makes_index = *verb == "create" && nouns > 0;
    (makes_index || WRITING_VERBS.contains(verb)).then_some((verb, arguments))
}

pub fn is_writing(command: &[&str]) -> bool {
    let arguments_of = |name: &str| {
        let at = command.iter().position(|word| program(word) == name);
        at.map_or(&[][..], |at| &command[at + 1..])
    };
    // In "make sure that the build …" the word is no goal.
    let goals = arguments_of("make")
        .iter()
        .filter(|word| !word.starts_with('-') && !word.contains('='));
    let mut goals = goals
        .enumerate()
        .filter(|(at, goal)| *at == 0 || goal.contains(['-', '_', '.']));
    writing_verb(command).is_some()
        || !arguments_of("sed").is_empty()
        || goals.any(|(_, goal)| goal.contains("build") || goal.contains("push"))
        || arguments_of("kind").first() == Some(&"load")
        || flag_values(command, &["--destination"]).next().is_some()
}

/// The same for the command around `offset` of `text`, which need not be a shell's: it may be a
/// string in a program, or a sentence.
pub fn is_writing_at(text: &str, offset: usize) -> bool {
    let (mut before, mut after) = text.split_at_checked(offset).unwrap_or((text, ""));
    for separator in ["&&", "; ", "`"] {
        before = before.rsplit(separator).next().unwrap_or(before);
        after = after.split(separator).next().unwrap_or(after);
    }
    let is_gap = |c: char| c.is_whitespace() || "\"',[]>".contains(c);
    let words = before.split(is_gap).chain(after.split(is_gap));
    is_writing(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>())
}

/// The names that `command` builds or tags.
pub fn built<'a>(command: &[&'a str]) -> Vec<&'a str> {
    let mut names: Vec<&str> = flag_values(command, &["--destination", "--tag"]).collect();
    // Any tool's `build` takes Docker's flag, while `docker run -t` asks for a terminal.
    let verb = command
        .iter()
        .find(|word| matches!(**word, "build" | "bud" | "run"));
    if verb.is_some_and(|verb| *verb != "run") {
        names.extend(flag_values(command, &["-t"]));
    }
    if let Some((verb, arguments)) = writing_verb(command) {
        let mut plain = arguments
            .iter()
            .filter(|word| !word.starts_with('-'))
            .map(|word| unquoted(word));
        match verb {
            "tag" | "commit" => names.extend(plain.next_back()),
            // It makes an artifact of files, where an engine pushes what is there.
            "push" if command.contains(&"oras") => names.extend(plain.next()),
            _ => {}
        }
    }
    names
}

/// The names that `command` builds, tags or pushes.
pub fn targets<'a>(command: &[&'a str]) -> Vec<&'a str> {
    let mut names = built(command);
    if let Some(("push", arguments)) = writing_verb(command) {
        names.extend(
            arguments
                .iter()
                .find(|word| !word.starts_with('-'))
                .map(|word| unquoted(word)),
        );
    }
    names
}

/// The names that `command` loads into a local cluster, as kind, minikube and k3d do.
pub fn loaded<'a>(command: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let verb = command.windows(2).position(|pair| {
        matches!(
            pair,
            ["load", "docker-image"] | ["image", "load" | "import"]
        )
    });
    let arguments = verb.map_or(&[][..], |at| &command[at + 2..]);
    arguments
        .iter()
        .map(|word| unquoted(word))
        .filter(|word| word.contains(':'))
}
