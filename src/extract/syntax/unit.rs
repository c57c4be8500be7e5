//! Quadlet and systemd units.

use std::collections::HashMap;

use crate::extract::candidate::Candidate;
use crate::extract::lex::{shell, variables};
use crate::extract::pin::PullPolicy;
use crate::extract::sink::Sink;
use crate::extract::text::command;
use crate::source::Traced;

struct Setting<'a> {
    section: &'a str,
    key: &'a str,
    value: Traced,
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    let settings = settings(text);
    let environment = environment(&settings);
    let expand =
        |value: &Traced| variables::expand(value.clone(), &|name| environment.get(name).cloned());
    // Of two settings, Quadlet takes the later.
    let last = |key: &str| settings.iter().rfind(|setting| setting.key == key);
    for setting in &settings {
        let value = &setting.value;
        if setting.key == "Image" {
            sink.claim(value);
        } else if setting.key == "ImageTag" {
            sink.note_built(value.part(shell::unquoted(value.as_str())));
        } else if setting.key.starts_with("Exec") && setting.section != "[Container]" {
            let command = value.as_str().trim_start_matches(['-', '@', '+', '!', ':']);
            scan_command(&expand(&value.part(command)), sink);
        }
    }
    let Some(Setting { value, .. }) = last("Image") else {
        return;
    };
    // `app.image` and `app.build` are other units, which name the image themselves.
    let is_unit = |name: &&str| name.ends_with(".image") || name.ends_with(".build");
    let name = command::in_registry(shell::unquoted(value.as_str()));
    if let Some(name) = name.filter(|name| !is_unit(name)) {
        let mut candidate = Candidate::certain(&expand(&value.part(name)));
        let policy = last("Pull").or(last("Policy"));
        if policy.is_some_and(|policy| shell::unquoted(policy.value.as_str()) == "never") {
            candidate.pull_policy = PullPolicy::Never;
        }
        sink.add(candidate);
    }
}

fn scan_command(line: &Traced, sink: &mut Sink) {
    for words in shell::commands(line.as_str()) {
        if let [_, "-c" | "-ec" | "-lc", script, ..] = words[..] {
            for words in shell::commands(shell::unquoted(script)) {
                command::scan_pulls(line, &words, sink);
            }
        }
        command::scan_pulls(line, &words, sink);
    }
}

/// What systemd fills in. The `Environment=` of `[Container]` is for the container alone.
fn environment<'a>(settings: &'a [Setting]) -> HashMap<&'a str, Traced> {
    let of_service = || settings.iter().filter(|one| one.section != "[Container]");
    let mut environment = HashMap::new();
    // Such a file overrides every setting. With a `-` it need not exist, so they are the defaults.
    let is_required = |file: &Traced| !file.is_empty() && !file.as_str().starts_with('-');
    if of_service().any(|one| one.key == "EnvironmentFile" && is_required(&one.value)) {
        return environment;
    }
    for Setting { value, .. } in of_service().filter(|one| one.key == "Environment") {
        if value.is_empty() {
            environment.clear();
        }
        for word in shell::commands(value.as_str()).concat() {
            if let Some((name, text)) = shell::unquoted(word).split_once('=') {
                environment.insert(name, value.part(shell::unquoted(text)));
            }
        }
    }
    environment
}

/// A `\` at the end of a line stands for a space. Unlike a shell, systemd goes on after a comment.
fn settings(text: &Traced) -> Vec<Setting<'_>> {
    let mut lines = text
        .as_str()
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', ';']));
    let (mut settings, mut section) = (Vec::new(), "");
    while let Some(line) = lines.next() {
        if line.starts_with('[') {
            section = line;
        } else if let Some((key, mut rest)) = line.split_once('=') {
            let mut value = Traced::default();
            while let Some(part) = rest.strip_suffix('\\') {
                value = value.joined(" ", &text.part(part));
                rest = lines.next().unwrap_or_default();
            }
            settings.push(Setting {
                section,
                key: key.trim_end(),
                value: value.joined(" ", &text.part(rest)).trimmed(),
            });
        }
    }
    settings
}
