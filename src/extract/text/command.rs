//! What the commands in a doc do with the images that they name: docker, kubectl, helm and others.

use super::helm;
use super::mention::{self, Hint};
use super::writes::{self, ENGINES, is_engine, is_writing};
use crate::extract::candidate::Candidate;
use crate::extract::lex::shape;
use crate::extract::lex::shell::{self, arguments_of, flag_values, unquoted};
use crate::extract::pin::PullPolicy;
use crate::extract::sink::Sink;
use crate::source::Traced;
use crate::words::WORDS;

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

const LOCAL_TRANSPORTS: [&str; 7] = [
    "oci",
    "oci-archive",
    "docker-archive",
    "docker-daemon",
    "dir",
    "containers-storage",
    "sif",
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
        note_builds(text, command, sink);
        if let Some(arguments) = arguments_of(&ENGINES, command) {
            scan_engine(text, arguments, sink);
        } else if let Some(arguments) = arguments_of(&["kubectl", "oc", "k"], command) {
            scan_kubectl(text, arguments, sink);
        } else if let Some(arguments) = arguments_of(&["helm"], command) {
            sink.extend(helm::chart_in_registry(text, arguments));
            helm::scan_set_flags(text, arguments, sink);
        }
        scan_other_words(text, command, sink);
    }
}

/// Only what a command surely pulls, for a script, in which any other word may be a push target.
pub fn scan_pulls(text: &Traced, command: &[&str], sink: &mut Sink) {
    let only_prints = command
        .first()
        .is_some_and(|word| matches!(word.trim_start_matches('@'), "echo" | "printf"));
    if only_prints || is_writing(command) {
        return;
    }
    if let Some(at) = command.iter().position(|word| is_engine(word)) {
        scan_engine(text, &command[at + 1..], sink);
    } else if let Some(arguments) = arguments_of(&["kubectl", "oc", "kind", "k3d"], command) {
        scan_kubectl(text, arguments, sink);
    } else if let Some(arguments) = arguments_of(&["helm"], command) {
        sink.extend(helm::chart_in_registry(text, arguments));
    }
}

/// Records what a command builds or loads.
pub fn note_builds(text: &Traced, command: &[&str], sink: &mut Sink) {
    for target in writes::built(command) {
        sink.note_built(text.part(target));
    }
    // What is loaded was pulled first, unless no registry could have it.
    for name in writes::loaded(command).filter(|name| shape::is_private_build(name)) {
        sink.note_built(text.part(name));
    }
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
    note_builds(text, command, sink);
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
        .rfind(|word| shape::is_unmistakable(word) && !shape::has_scratch_tag(word))
}

/// `run`, `create` and `pull`, whose first plain argument is the image.
fn scan_engine(text: &Traced, arguments: &[&str], sink: &mut Sink) {
    let Some((verb, rest)) = pulling_verb(arguments) else {
        return;
    };
    let mut words = rest.iter().copied().peekable();
    while let Some(word) = words.next() {
        // `>` is the prompt of a continued line.
        if word == ">" || (word.starts_with('$') && WORDS.flags_variable.has(word)) {
            continue;
        }
        if !word.starts_with('-') {
            if let Some(image) = in_registry(unquoted(word)) {
                let mut candidate = Candidate::certain(&text.part(image));
                if flag_values(rest, &["--pull"]).any(|policy| policy == "never") {
                    candidate.pull_policy = PullPolicy::Never;
                }
                sink.add_unclaimed(candidate);
            } else {
                sink.claim(&text.part(word));
            }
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

/// `name` without Podman's transport, unless that is one for files or for local storage.
pub fn in_registry(name: &str) -> Option<&str> {
    match name.split_once(':') {
        Some((transport, _)) if LOCAL_TRANSPORTS.contains(&transport) => None,
        _ => Some(name.strip_prefix("docker://").unwrap_or(name)),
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

fn claim_words(text: &Traced, words: &[&str], sink: &mut Sink) {
    for word in words {
        sink.claim(&text.part(word));
    }
}
