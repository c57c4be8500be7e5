//! What the commands in a doc do with the images that they name: docker, kubectl, helm and others.

use std::sync::LazyLock;

use regex::Regex;

use super::local;
use super::mention::{self, Hint};
use super::shape;
use crate::extract::candidate::Candidate;
use crate::extract::schema::{chart, helm_settings};
use crate::extract::sink::Sink;
use crate::extract::syntax::shell::{self, unquoted};
use crate::pattern;
use crate::source::Traced;

/// Programs that take Docker's verbs and flags.
const ENGINES: [&str; 5] = ["docker", "podman", "nerdctl", "crictl", "finch"];

/// Programs whose plain arguments are images, and not URLs, refspecs or packages that look alike.
const IMAGE_TOOLS: [&str; 9] = [
    "cosign", "crane", "skopeo", "ctr", "regctl", "trivy", "grype", "syft", "dive",
];

/// The flags of `run`, `create` and `pull` that take no value.
const SWITCHES: [&str; 24] = [
    "--rm",
    "--detach",
    "--interactive",
    "--tty",
    "--privileged",
    "--init",
    "--read-only",
    "--publish-all",
    "--quiet",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--sig-proxy",
    "--all-tags",
    "--disable-content-trust",
    "--replace",
    "--rmi",
    "--tls-verify",
    "--http-proxy",
    "--no-hosts",
    "--env-host",
    "--use-api-socket",
    "--read-only-tmpfs",
    "--unsetenv-all",
    "--",
];

/// The flags of `run` whose values have a `:` and are never images.
const LOOK_ALIKE_FLAGS: [&str; 8] = [
    "-v",
    "--volume",
    "-p",
    "--publish",
    "--link",
    "--add-host",
    "-u",
    "--user",
];

pub fn scan(text: &Traced, sink: &mut Sink) {
    let commands = shell::commands(text.as_str());
    let pushes_by_make = commands
        .iter()
        .any(|command| command.contains(&"make") && is_writing(command));
    for command in &commands {
        // `export IMG=…` above `make docker-push`.
        if pushes_by_make && let Some(target) = exported_image(command) {
            sink.note_built(text.part(target));
        }
        if is_writing(command) {
            scan_writing(text, command, sink);
            continue;
        }
        if let Some(arguments) = arguments_of(&ENGINES, command) {
            scan_engine(text, arguments, sink);
        } else if let Some(arguments) = arguments_of(&["kubectl", "oc", "k"], command) {
            scan_kubectl(text, arguments, sink);
        } else if let Some(arguments) = arguments_of(&["helm"], command) {
            sink.extend(chart::in_command(text, arguments));
            scan_helm(text, arguments, sink);
        }
        scan_other_words(text, command, sink);
    }
}

/// Only what the commands surely pull, for a script, in which any word may be a push target.
pub fn scan_pulls(text: &Traced, sink: &mut Sink) {
    for command in shell::commands(text.as_str()) {
        if is_writing(&command)
            || command
                .first()
                .is_some_and(|word| matches!(word.trim_start_matches('@'), "echo" | "printf"))
        {
            continue;
        }
        if let Some(at) = command.iter().position(|word| is_engine(word)) {
            scan_engine(text, &command[at + 1..], sink);
        } else if let Some(arguments) = arguments_of(&["kubectl", "oc", "kind", "k3d"], &command) {
            scan_kubectl(text, arguments, sink);
        } else if let Some(arguments) = arguments_of(&["helm"], &command) {
            sink.extend(chart::in_command(text, arguments));
        }
    }
}

/// Docker or one of its kin, or a variable that stands for one.
fn is_engine(word: &str) -> bool {
    let word = unquoted(word.trim_start_matches(['@', '-'])).to_ascii_lowercase();
    let program = word.rsplit('/').next().unwrap_or_default();
    let is_variable = word.starts_with('$')
        && ["docker", "podman", "container", "ctr"]
            .iter()
            .any(|name| word.contains(name));
    ENGINES.contains(&program) || is_variable
}

/// Whether the command around `offset` in `line` builds, tags, pushes or edits what it names.
pub fn is_writing_at(line: &str, offset: usize) -> bool {
    static WRITES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u:docker|podman|buildah|nerdctl|crane|oras|container_?(tool|engine|cli))[)}]?[ \t]+((image|buildx|manifest)[ \t]+)?",
            r"(push|tag|build|bud|commit|create[ \t]+--amend|imagetools[ \t]+create|rmi|save)[ \t]",
            r"|(^|[ \t@(|])sed[ \t]+[-'\x22s]|--destination[= ]|make[ \t].*(push|build)|kind[ \t]+load",
        ))
    });
    WRITES.is_match(command_at(line, offset))
}

/// The part of `line` between the separators on each side of `offset`.
fn command_at(line: &str, offset: usize) -> &str {
    let mut start = 0;
    let mut end = line.len();
    for separator in ["&&", "; ", "`"] {
        for (at, _) in line.match_indices(separator) {
            if at < offset {
                start = start.max(at);
            } else if at > offset {
                end = end.min(at);
                break;
            }
        }
    }
    line[start..end].trim_start_matches('`')
}

fn is_writing(command: &[&str]) -> bool {
    is_writing_at(&(command.join(" ") + " "), 0)
}

/// The value in `IMG=…` or `export IMG=…`.
fn exported_image<'a>(command: &[&'a str]) -> Option<&'a str> {
    let (name, value) = command.last()?.split_once('=')?;
    let is_assignment = command.len() == 1 || command.contains(&"export");
    if is_assignment && shape::names_an_image(name) {
        return Some(unquoted(value));
    }
    None
}

/// The words after one of `programs`, which may follow `sudo` or a prompt, and have a path.
fn arguments_of<'c, 'a>(programs: &[&str], command: &'c [&'a str]) -> Option<&'c [&'a str]> {
    let at = command.iter().position(|word| {
        let program = word.rsplit('/').next().unwrap_or(word);
        programs.contains(&program)
    })?;
    Some(&command[at + 1..])
}

/// The words of any command that are references by their shape.
fn scan_other_words(text: &Traced, command: &[&str], sink: &mut Sink) {
    let takes_images = command.len() == 1
        || arguments_of(&ENGINES, command).is_some()
        || arguments_of(&IMAGE_TOOLS, command).is_some();
    let copies = command.contains(&"copy") || command.contains(&"cp");
    if takes_images
        && copies
        && let Some(target) = command.last()
    {
        sink.claim(&text.part(target));
    }
    for (at, word) in command.iter().enumerate() {
        if !word.contains([':', '@']) {
            continue;
        }
        let follows_image_flag = command[..at]
            .last()
            .is_some_and(|flag| flag.starts_with('-') && shape::names_an_image(flag));
        let is_likely = takes_images
            || follows_image_flag
            || word.contains(['"', '\''])
            || shape::has_registry(word);
        // `redis:7.2` among a command's words is as likely a host, a package or a label.
        if word.contains('=') || (word.contains('/') && is_likely) {
            mention::scan_shapes(text, word, Hint::None, sink);
        }
    }
}

/// A command that builds, tags or pushes. Its targets are not pulled.
fn scan_writing(text: &Traced, command: &[&str], sink: &mut Sink) {
    if let Some(source) = pulled_source(command) {
        sink.add_unclaimed(Candidate::possible(&text.part(source)));
    }
    for target in flag_values(command, &["-t", "--tag"]) {
        sink.note_built(text.part(target));
    }
    let names_target_last = command.contains(&"tag") || command.contains(&"commit");
    if names_target_last && let Some(target) = command.last() {
        sink.note_built(text.part(unquoted(target)));
    }
    claim_words(text, command, sink);
}

/// What is tagged anew or saved was pulled, and has to move with that pull.
fn pulled_source<'a>(command: &[&'a str]) -> Option<&'a str> {
    let sources = if let [.., "tag", source, _] = command {
        std::slice::from_ref(source)
    } else if command.contains(&"save") {
        command
    } else {
        return None;
    };
    sources
        .iter()
        .map(|word| unquoted(word))
        .rfind(|word| shape::is_unmistakable(word) && !local::has_scratch_tag(word))
}

/// `run`, `create` and `pull`, whose first plain argument is the image.
fn scan_engine(text: &Traced, arguments: &[&str], sink: &mut Sink) {
    let Some((verb, rest)) = pulling_verb(arguments) else {
        return;
    };
    let mut words = rest.iter().copied().peekable();
    while let Some(word) = words.next() {
        if stands_for_flags(word) {
            continue;
        }
        if !word.starts_with('-') {
            sink.add_unclaimed(Candidate::certain(&text.part(unquoted(word))));
            return;
        }
        if !takes_value(word, verb) {
            continue;
        }
        let value = words.next_if(|next| !next.starts_with("--"));
        if let Some(value) = value
            && LOOK_ALIKE_FLAGS.contains(&word)
        {
            sink.claim(&text.part(value));
        }
    }
}

/// An engine's verb and the words after it, if it is a verb that pulls.
fn pulling_verb<'c, 'a>(arguments: &'c [&'a str]) -> Option<(&'a str, &'c [&'a str])> {
    let mut may_be_flag_value = false;
    for (at, word) in arguments.iter().copied().enumerate() {
        if matches!(word, "run" | "create" | "pull") {
            return Some((word, &arguments[at + 1..]));
        }
        let is_flag = word.starts_with('-');
        let is_noun = matches!(word, "container" | "image" | "service");
        if !is_flag && !is_noun && !may_be_flag_value {
            return None;
        }
        may_be_flag_value = is_flag && !word.contains('=');
    }
    None
}

/// `$DOCKER_OPTS` and the like.
fn stands_for_flags(word: &str) -> bool {
    word.starts_with('$')
        && ["ARGS", "OPTS", "FLAGS", "OPTIONS"]
            .iter()
            .any(|name| word.contains(name))
}

/// Whether the next word is the value of `flag`.
fn takes_value(flag: &str, verb: &str) -> bool {
    if flag.starts_with("--") {
        return !flag.contains('=') && !SWITCHES.contains(&flag);
    }
    // In `-itv`, one letter is left after the switches. In `-p80:80`, the value is attached.
    let switches = if verb == "pull" { "aq" } else { "ditPq" };
    let rest = flag[1..].trim_start_matches(|letter| switches.contains(letter));
    rest.len() == 1
}

fn scan_kubectl(text: &Traced, arguments: &[&str], sink: &mut Sink) {
    for image in flag_values(arguments, &["--image"]) {
        sink.add_unclaimed(Candidate::certain(&text.part(image)));
    }
    if arguments.windows(2).any(|pair| pair == ["set", "image"]) {
        for word in arguments.iter().filter(|word| !word.starts_with('-')) {
            let Some((_container, image)) = unquoted(word).split_once('=') else {
                continue;
            };
            let image = unquoted(image);
            if shape::is_plausible(image) {
                sink.add_unclaimed(Candidate::certain(&text.part(image)));
            }
        }
    }
    // `example.com/gpu=yes:NoSchedule` has the shape of a reference.
    if arguments.contains(&"taint") || arguments.contains(&"label") {
        claim_words(text, arguments, sink);
    }
}

/// `--set image.tag=…`, with the repository and the registry if those are set too.
fn scan_helm(text: &Traced, arguments: &[&str], sink: &mut Sink) {
    let settings: Vec<(&str, Traced)> = flag_values(arguments, &["--set", "--set-string"])
        .flat_map(|list| list.split(','))
        .filter_map(|setting| setting.split_once('='))
        .map(|(key, value)| (key, text.part(unquoted(value))))
        .collect();
    helm_settings::scan(&settings, sink);
}

fn claim_words(text: &Traced, words: &[&str], sink: &mut Sink) {
    for word in words {
        sink.claim(&text.part(word));
    }
}

/// The values of `--flag value` and `--flag=value`.
pub fn flag_values<'a>(words: &[&'a str], flags: &[&str]) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .enumerate()
        .filter_map(move |(at, word)| match word.split_once('=') {
            Some((flag, value)) if flags.contains(&flag) => Some(value),
            None if flags.contains(word) => words.get(at + 1).copied(),
            _ => None,
        })
        .map(unquoted)
}
