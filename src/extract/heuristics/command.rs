//! Commands, as docs and embedded scripts show them.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::heuristics::{mention, shape};
use crate::extract::schema::split;
use crate::extract::sink::Sink;
use crate::extract::syntax::shell::{commands, unquoted};
use crate::image::Layout;
use crate::pattern;
use crate::source::Traced;

const ENGINES: [&str; 5] = ["docker", "podman", "nerdctl", "crictl", "finch"];

/// Programs whose plain arguments are images, and not URLs, refspecs or packages of the same grammar.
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

/// Whether the command around `offset` in `line` builds, tags, pushes or edits what it names.
pub fn is_writing_at(line: &str, offset: usize) -> bool {
    static WRITES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u:docker|podman|buildah|nerdctl|crane|oras|container_?(tool|engine|cli))[)}]?[ \t]+((image|buildx|manifest)[ \t]+)?",
            r"(push|tag|build|bud|commit|create[ \t]+--amend|imagetools[ \t]+create|rmi|save)[ \t]",
            r"|(^|[ \t@(|])sed[ \t]+[-'\x22s]|--destination[= ]|make[ \t].*(push|build)|kind[ \t]+load",
        ))
    });
    let separators = || {
        line.match_indices("&&")
            .chain(line.match_indices("; "))
            .chain(line.match_indices('`'))
            .map(|(at, _)| at)
    };
    let start = separators().filter(|at| *at < offset).max().unwrap_or(0);
    let end = separators()
        .filter(|at| *at > offset)
        .min()
        .unwrap_or(line.len());
    WRITES.is_match(line[start..end].trim_start_matches('`'))
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    let commands = commands(text.as_str());
    let is_make_push = |command: &Vec<&str>| {
        command.contains(&"make") && is_writing_at(&(command.join(" ") + " "), 0)
    };
    let pushes_by_make = commands.iter().any(is_make_push);
    for command in commands {
        // `export IMG=…` above `make docker-push`.
        let exported = command
            .last()
            .and_then(|word| word.split_once('='))
            .filter(|(name, _)| shape::names_an_image(name));
        if let Some((_, target)) = exported
            .filter(|_| pushes_by_make && (command.len() == 1 || command.contains(&"export")))
        {
            sink.note_built(&text.part(unquoted(target)));
        }
        let joined = command.join(" ") + " ";
        if is_writing_at(&joined, 0) {
            note_targets(text, &command, sink);
            continue;
        }
        let program = |names: &[&str]| {
            command
                .iter()
                .position(|word| names.contains(&word.rsplit('/').next().unwrap_or(word)))
        };
        if let Some(at) = program(&ENGINES) {
            engine(text, &command[at + 1..], sink);
        } else if let Some(at) = program(&["kubectl", "oc", "k"]) {
            kubectl(text, &command[at + 1..], sink);
        } else if let Some(at) = program(&["helm"]) {
            helm(text, &command[at + 1..], sink);
        }
        let takes_images =
            command.len() == 1 || program(&ENGINES).or(program(&IMAGE_TOOLS)).is_some();
        if takes_images && command.iter().any(|word| matches!(*word, "copy" | "cp")) {
            command
                .last()
                .into_iter()
                .for_each(|target| sink.claim(&text.part(target)));
        }
        for (at, word) in command
            .iter()
            .enumerate()
            .filter(|(_, word)| word.contains([':', '@']))
        {
            let is_named = command[..at]
                .last()
                .is_some_and(|flag| flag.starts_with('-') && shape::names_an_image(flag));
            let is_likely =
                takes_images || is_named || word.contains(['"', '\'']) || shape::has_registry(word);
            // `redis:7.2` among a command's words is as likely a host, a package or a label.
            if word.contains('=') || (word.contains('/') && is_likely) {
                mention::scan_shapes(text, word, false, sink);
            }
        }
    }
}

fn note_targets(text: &Traced, command: &[&str], sink: &mut Sink) {
    let mut built: Vec<&str> = flag_values(command, &["-t", "--tag"]).collect();
    if command.contains(&"tag") || command.contains(&"commit") {
        built.extend(command.last().map(|word| unquoted(word)));
    }
    // What is tagged anew or saved was pulled, and has to move with that pull.
    let source = match command {
        [.., "tag", source, _] => Some(source),
        _ if command.contains(&"save") => command
            .iter()
            .rfind(|word| shape::is_unmistakable(unquoted(word))),
        _ => None,
    };
    if let Some(source) = source
        .map(|word| unquoted(word))
        .filter(|word| shape::is_unmistakable(word))
    {
        sink.add_unclaimed(Candidate::possible(&text.part(source)));
    }
    for name in built {
        sink.note_built(&text.part(name));
    }
    for word in command {
        sink.claim(&text.part(word));
    }
}

fn engine(text: &Traced, words: &[&str], sink: &mut Sink) {
    let is_global = |at: usize| words[at].starts_with('-') && !words[at].contains('=');
    let is_before_verb = |at: &usize| {
        matches!(words[*at], "container" | "image" | "service")
            || words[*at].starts_with('-')
            || (*at > 0 && is_global(at - 1) && !matches!(words[*at], "run" | "create" | "pull"))
    };
    let mut words = words[(0..words.len()).take_while(is_before_verb).count()..]
        .iter()
        .copied()
        .peekable();
    let Some(verb @ ("run" | "create" | "pull")) = words.next() else {
        return;
    };
    while let Some(word) = words.next() {
        if word.starts_with('$')
            && ["ARGS", "OPTS", "FLAGS", "OPTIONS"]
                .iter()
                .any(|name| word.contains(name))
        {
            continue;
        } else if !word.starts_with('-') {
            return sink.add_unclaimed(Candidate::certain(&text.part(unquoted(word))));
        }
        let letters = if verb == "pull" { "aq" } else { "ditPq" };
        let takes_value = match word.strip_prefix("--") {
            Some(_) => !word.contains('=') && !SWITCHES.contains(&word),
            None => word[1..].trim_start_matches(|c| letters.contains(c)).len() == 1,
        };
        if let Some(value) = words.next_if(|next| takes_value && !next.starts_with("--"))
            && matches!(
                word,
                "-v" | "--volume" | "-p" | "--publish" | "--link" | "--add-host" | "-u" | "--user"
            )
        {
            sink.claim(&text.part(value));
        }
    }
}

fn kubectl(text: &Traced, words: &[&str], sink: &mut Sink) {
    let mut images: Vec<&str> = flag_values(words, &["--image"]).collect();
    if words.windows(2).any(|pair| pair == ["set", "image"]) {
        let assignments = words
            .iter()
            .filter(|word| !word.starts_with('-'))
            .filter_map(|word| unquoted(word).split_once('='));
        images.extend(
            assignments
                .map(|(_, image)| unquoted(image))
                .filter(|image| shape::is_plausible(image)),
        );
    }
    for image in images {
        sink.add_unclaimed(Candidate::certain(&text.part(image)));
    }
    if words.iter().any(|word| matches!(*word, "taint" | "label")) {
        words.iter().for_each(|word| sink.claim(&text.part(word)));
    }
}

fn helm(text: &Traced, words: &[&str], sink: &mut Sink) {
    let settings: Vec<(&str, &str)> = flag_values(words, &["--set", "--set-string"])
        .flat_map(|list| list.split(','))
        .filter_map(|pair| pair.split_once('='))
        .take(256)
        .collect();
    let value = |key: String| {
        settings
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| text.part(unquoted(value)))
    };
    for (key, tag) in &settings {
        let Some(block) = key
            .strip_suffix(".tag")
            .filter(|block| shape::names_an_image(block))
        else {
            continue;
        };
        let tag = text.part(unquoted(tag));
        let name =
            value(format!("{block}.repository")).filter(|name| Layout::of(name.as_str()).is_bare());
        sink.add(match (value(format!("{block}.registry")), name) {
            (Some(registry), Some(name)) => {
                split::joined(&registry.joined("/", &name), Some(&tag), None)
            }
            (None, Some(name)) => split::joined(&name, Some(&tag), None),
            (_, None) => split::lone_tag(&tag),
        });
    }
}

/// The values of `--flag value` and `--flag=value`.
fn flag_values<'a>(words: &[&'a str], flags: &[&str]) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .enumerate()
        .filter_map(move |(at, word)| match word.split_once('=') {
            Some((flag, value)) if flags.contains(&flag) => Some(unquoted(value)),
            None if flags.contains(word) => words.get(at + 1).map(|value| unquoted(value)),
            _ => None,
        })
}
