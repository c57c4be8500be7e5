//! Quadlet and systemd units.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::lex::{shell, variables};
use crate::extract::sink::Sink;
use crate::extract::text::command;
use crate::pattern;
use crate::source::Traced;

pub fn scan(text: &Traced, sink: &mut Sink) {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^[ \t]*(Image|ImageTag|Environment|ExecStart|ExecStartPre)[ \t]*=[ \t]*[-@+!]*((?:\\\r?\n(?:[ \t]*[#;][^\n]*\n)*|[^\r\n])*)",
        )
    });
    let settings = SETTING
        .captures_iter(text.as_str())
        .map(|parts| parts.extract().1);
    let settings: Vec<[&str; 2]> = settings.collect();
    let mut environment = HashMap::new();
    for [_, assignments] in settings.iter().filter(|[key, _]| *key == "Environment") {
        let words = shell::commands(assignments).concat();
        environment.extend(
            words
                .into_iter()
                .filter_map(|word| shell::unquoted(word).split_once('=')),
        );
    }
    for [key, value] in settings {
        let value = value.trim_end();
        // `app.image` and `app.build` are other units, which name the image themselves.
        if key == "Image" && !value.ends_with(".image") && !value.ends_with(".build") {
            let reference = value.strip_prefix("docker://").unwrap_or(value);
            sink.add(Candidate::certain(&text.part(reference)));
        } else if key == "ImageTag" {
            sink.note_built(text.part(value));
        } else if key.starts_with("Exec") {
            let lookup = |name: &str| Some(text.part(environment.get(name)?));
            let line = variables::expand(without_comments(&text.part(value)), &lookup);
            for words in shell::commands(line.as_str()) {
                command::scan_pulls(&line, &words, sink);
                if let [_, "-c" | "-ec" | "-lc", script, ..] = words[..] {
                    for words in shell::commands(shell::unquoted(script)) {
                        command::scan_pulls(&line, &words, sink);
                    }
                }
            }
        }
    }
}

/// Unlike a shell, systemd goes on with a continued line after a comment.
fn without_comments(value: &Traced) -> Traced {
    let mut kept = Traced::default();
    for line in value.as_str().split_inclusive('\n') {
        if !line.trim_start().starts_with(['#', ';']) {
            kept.push(&value.part(line));
        }
    }
    kept
}
