//! Dockerfiles and Containerfiles.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::lex::{shape, shell, variables};
use crate::extract::sink::Sink;
use crate::image::ImageRef;
use crate::pattern;
use crate::source::{Traced, lines};

pub fn scan(text: &Traced, sink: &mut Sink) {
    let mut escape = '\\';
    for (name, value) in parser_directives(text.as_str()) {
        if name.eq_ignore_ascii_case("syntax") {
            sink.add(Candidate::certain(&text.part(value)));
        } else if name.eq_ignore_ascii_case("escape") && value.trim() == "`" {
            escape = '`';
        }
    }
    let instructions = instructions(text.as_str(), escape);

    // `COPY --from` may name a stage that is defined further down, and `FROM` may not.
    let all_stages: Stages = instructions
        .iter()
        .flat_map(|words| stage_name(words))
        .collect();
    let mut earlier_stages = Stages::default();
    let mut arguments = Arguments::default();
    let mut is_before_from = true;
    for words in &instructions {
        let Some((keyword, rest)) = words.split_first() else {
            continue;
        };
        match keyword.to_ascii_uppercase().as_str() {
            "ARG" if is_before_from => define(text, rest, &mut arguments),
            "FROM" => {
                is_before_from = false;
                if let Some(image) = rest.iter().find(|word| !word.starts_with("--")) {
                    add_image(text, image, &arguments, &earlier_stages, sink);
                }
                earlier_stages.extend(stage_name(words));
            }
            keyword @ ("COPY" | "RUN" | "ONBUILD") => {
                let flags = if keyword == "ONBUILD" {
                    rest.get(1..).unwrap_or_default()
                } else {
                    rest
                };
                for source in from_options(flags) {
                    add_image(text, source, &arguments, &all_stages, sink);
                }
            }
            _ => {}
        }
    }
}

/// The values of the `ARG`s before the first `FROM`, which are the only ones to reach a `FROM`.
type Arguments = HashMap<String, Traced>;
/// The names of build stages, in lower case.
type Stages = BTreeSet<String>;

fn define(text: &Traced, words: &[&str], arguments: &mut Arguments) {
    for (name, written) in words.iter().filter_map(|word| word.split_once('=')) {
        let mut value = text.part(shell::unquoted(written));
        if !written.starts_with('\'') {
            value = variables::expand(value, &|name| arguments.get(name).cloned());
        }
        arguments.insert(name.to_owned(), value);
    }
}

/// Whether `name` is a stage, or picks one with a variable, as `build-$TARGETARCH` does.
fn is_stage(name: &str, stages: &Stages) -> bool {
    let picks = |(stem, _): (&str, &str)| {
        let nearest = stages.range(stem.to_owned()..).next();
        !stem.is_empty()
            && !stem.contains([':', '/'])
            && nearest.is_some_and(|stage| stage.starts_with(stem))
    };
    stages.contains(name) || name.split_once('$').is_some_and(picks)
}

/// Adds the image that `word` of `text` names, unless it names a stage.
fn add_image(text: &Traced, word: &str, arguments: &Arguments, stages: &Stages, sink: &mut Sink) {
    let written = text.part(shell::unquoted(word));
    let expanded = variables::expand(written.clone(), &|name| arguments.get(name).cloned());
    let name = expanded.as_str().to_ascii_lowercase();
    if name == "scratch" || is_stage(&name, stages) {
        return;
    }
    // An empty default is one that the build is expected to fill in.
    let is_incomplete =
        expanded != written && name.parse::<ImageRef>().is_err() && !variables::is_present(&name);
    let spelling = if is_incomplete { &written } else { &expanded };
    sink.add(Candidate {
        used_at: written.first_spot().cloned(),
        ..Candidate::certain(spelling)
    });
}

/// The names and values of the `# name=value` lines that open the file.
fn parser_directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    lines(text)
        .map_while(|(_, line)| line.strip_prefix('#')?.split_once('='))
        .map(|(name, value)| (name.trim(), value))
}

/// The images in the `--from=` and `--mount=…,from=` flags that open `words`.
fn from_options<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .take_while(|word| word.starts_with("--"))
        .map(|flag| flag.trim_start_matches("--mount=").trim_start_matches('-'))
        .flat_map(|options| options.split(','))
        .filter_map(|option| option.strip_prefix("from="))
        // A bare word here can also be a named build context.
        .filter(|source| source.contains([':', '/', '@', '$']) || shape::is_official(source))
}

fn stage_name(words: &[&str]) -> Option<String> {
    let [first, .., before_last, name] = words else {
        return None;
    };
    if first.eq_ignore_ascii_case("from") && before_last.eq_ignore_ascii_case("as") {
        return Some(name.to_ascii_lowercase());
    }
    None
}

/// The words of each instruction, across continuations, without comments and heredoc bodies.
fn instructions(text: &str, escape: char) -> Vec<Vec<&str>> {
    let mut instructions = Vec::new();
    let mut words: Vec<&str> = Vec::new();
    let mut rest = lines(text)
        .map(|(_, line)| line.trim())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let Some(line) = rest.next() {
        if let Some(continued) = line.strip_suffix(escape) {
            words.extend(words_before_comment(continued));
            continue;
        }
        words.extend(words_before_comment(line));
        for delimiter in heredoc_delimiters(&words) {
            rest.find(|body_line| *body_line == delimiter);
        }
        instructions.push(std::mem::take(&mut words));
    }
    instructions.push(words);
    instructions
}

/// The delimiter of each heredoc that an instruction opens.
fn heredoc_delimiters(words: &[&str]) -> Vec<String> {
    static OPENER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)^(ONBUILD )?(RUN|COPY|ADD) "));
    let line = words.join(" ");
    if !line.contains("<<") || !OPENER.is_match(&line) {
        return Vec::new();
    }
    let words = shell::commands(&line).concat();
    let delimiters = words.iter().enumerate().filter_map(|(at, word)| {
        let redirection = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let delimiter = match redirection.strip_prefix("<<")?.trim_start_matches('-') {
            "" => shell::unquoted(words.get(at + 1)?),
            attached => shell::unquoted(attached),
        };
        let is_word = delimiter.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        is_word.then(|| delimiter.to_owned())
    });
    delimiters.collect()
}

/// Splits at white space, but not inside a template's `{{ … }}`.
fn words_before_comment(line: &str) -> impl Iterator<Item = &str> {
    let mut open_braces = 0usize;
    let is_gap = move |character: char| {
        match character {
            '{' => open_braces += 1,
            '}' => open_braces = open_braces.saturating_sub(1),
            _ => {}
        }
        open_braces == 0 && character.is_whitespace()
    };
    line.split(is_gap)
        .filter(|word| !word.is_empty())
        .take_while(|word| *word != "#")
}
