//! Dockerfiles and Containerfiles.

use std::collections::{BTreeSet, HashMap};

use super::{shell, variables};
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::source::{Traced, lines};

#[derive(Default)]
struct Build {
    /// Only the arguments before the first `FROM` reach a `FROM`.
    arguments: HashMap<String, Traced>,
    stages: BTreeSet<String>,
    has_started: bool,
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    let mut escape = '\\';
    for (name, value) in
        lines(text.as_str()).map_while(|(_, line)| line.strip_prefix('#')?.split_once('='))
    {
        match name.trim().to_ascii_lowercase().as_str() {
            "syntax" => sink.add(Candidate::certain(&text.part(value))),
            "escape" if value.trim() == "`" => escape = '`',
            _ => {}
        }
    }
    let instructions = instructions(text.as_str(), escape);
    let mut build = Build::default();
    // `COPY --from` may name a stage that is defined further down.
    let all_stages: BTreeSet<String> = instructions
        .iter()
        .filter_map(|words| stage_name(words))
        .collect();
    for words in &instructions {
        let Some((keyword, rest)) = words.split_first() else {
            continue;
        };
        match keyword.to_ascii_uppercase().as_str() {
            "ARG" if !build.has_started => build.define(text, rest),
            "FROM" => {
                build.has_started = true;
                if let Some(image) = rest.iter().find(|word| !word.starts_with("--")) {
                    build.add(text, image, &build.stages, sink);
                }
                build.stages.extend(stage_name(words));
            }
            "COPY" | "RUN" | "ONBUILD" => {
                let flags = rest
                    .iter()
                    .skip(usize::from(keyword.len() > 4))
                    .take_while(|word| word.starts_with("--"));
                let options = flags.flat_map(|flag| {
                    flag.trim_start_matches("--mount=")
                        .trim_start_matches('-')
                        .split(',')
                });
                for source in options.filter_map(|option| option.strip_prefix("from=")) {
                    // A bare word here can also be a named build context.
                    if source.contains([':', '/', '@', '$'])
                        || crate::extract::heuristics::shape::is_official(source)
                    {
                        build.add(text, source, &all_stages, sink);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Build {
    fn define(&mut self, text: &Traced, words: &[&str]) {
        for (name, value) in words.iter().filter_map(|word| word.split_once('=')) {
            let value = self.expand(&text.part(shell::unquoted(value)));
            self.arguments.insert(name.to_owned(), value);
        }
    }

    fn expand(&self, text: &Traced) -> Traced {
        variables::expand(text, &|name| self.arguments.get(name).cloned())
    }

    fn add(&self, text: &Traced, word: &str, stages: &BTreeSet<String>, sink: &mut Sink) {
        let written = text.part(shell::unquoted(word));
        let spelling = self.expand(&written);
        let name = spelling.as_str().to_ascii_lowercase();
        let stem = name.split('$').next().unwrap_or_default();
        let picks_stage = stem.len() < name.len()
            && !stem.is_empty()
            && !stem.contains([':', '/'])
            && stages
                .range(stem.to_owned()..)
                .next()
                .is_some_and(|stage| stage.starts_with(stem));
        if name == "scratch" || stages.contains(&name) || picks_stage {
            return;
        }
        // An empty default is one that the build is expected to fill in.
        let is_incomplete = spelling != written
            && name.parse::<crate::image::ImageRef>().is_err()
            && !variables::is_present(&name);
        let mut candidate = Candidate::certain(if is_incomplete { &written } else { &spelling });
        candidate.user = written.spots().next().cloned();
        sink.add(candidate);
    }
}

fn stage_name(words: &[&str]) -> Option<String> {
    match words {
        [from, .., as_, name]
            if from.eq_ignore_ascii_case("from") && as_.eq_ignore_ascii_case("as") =>
        {
            Some(name.to_ascii_lowercase())
        }
        _ => None,
    }
}

/// The words of each instruction, across continuations, without comments and heredoc bodies.
fn instructions(text: &str, escape: char) -> Vec<Vec<&str>> {
    let mut instructions = Vec::new();
    let mut words: Vec<&str> = Vec::new();
    let mut rest = lines(text)
        .map(|(_, line)| line.trim())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let Some(line) = rest.next() {
        let content = line.strip_suffix(escape);
        words.extend(split_words(content.unwrap_or(line)).take_while(|word| *word != "#"));
        if content.is_some() {
            continue;
        }
        let mut is_quoted = false;
        for (at, word) in words.iter().enumerate() {
            if let Some(attached) = word
                .strip_prefix("<<")
                .filter(|_| !is_quoted)
                .map(|rest| rest.trim_start_matches('-'))
            {
                let delimiter = shell::unquoted(
                    words
                        .get(at + 1)
                        .filter(|_| attached.is_empty())
                        .unwrap_or(&attached),
                );
                if delimiter.starts_with(|c: char| c.is_ascii_alphabetic()) {
                    rest.find(|line| *line == delimiter);
                }
            }
            is_quoted ^= word.matches(['"', '\'']).count() % 2 == 1;
        }
        instructions.push(std::mem::take(&mut words));
    }
    instructions.push(words);
    instructions
}

/// Splits at white space, but not inside a template's `{{ … }}`.
fn split_words(line: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let is_gap = move |c: char| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        depth == 0 && c.is_whitespace()
    };
    line.split(is_gap).filter(|word| !word.is_empty())
}
