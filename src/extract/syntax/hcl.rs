//! Terraform, Nomad and Bake files, read line by line.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::classify::Category;
use crate::extract::lex::{shape, variables};
use crate::extract::schema::chart;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};
use crate::words::WORDS;

/// `name = "text"` or `name = var.other`.
struct Attribute<'a> {
    /// The words that open the top-level block around it, such as `variable "tag"`.
    block: Vec<&'a str>,
    name: &'a str,
    value: &'a str,
    is_text: bool,
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    let attributes = attributes(text, sink);
    let mut known: HashMap<String, Traced> = HashMap::new();
    for kind in ["variable", "locals"] {
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.block.first() == Some(&kind))
        {
            let name = match attribute.block[..] {
                [_, name] if attribute.name == "default" => format!("var.{name}"),
                ["locals"] => format!("local.{}", attribute.name),
                _ => continue,
            };
            if let Some(value) = attribute.evaluate(text, &known) {
                known.insert(name, value);
            }
        }
    }
    let is_bake = sink.category == Category::Script;
    let mut built = HashSet::new();
    for block in attributes.chunk_by(|a, b| a.block == b.block) {
        let value = |name: &str| {
            block
                .iter()
                .find(|attribute| attribute.name == name)?
                .evaluate(text, &known)
        };
        let builds = block
            .iter()
            .any(|attribute| matches!(attribute.name, "context" | "dockerfile"));
        match block[0].block[..] {
            ["resource", "docker_image", name] if builds => {
                built.insert(name);
                if let Some(image) = value("name") {
                    sink.note_built(image);
                }
            }
            ["resource", "helm_release", _] => {
                if let (Some(url), Some(name), Some(version)) =
                    (value("repository"), value("chart"), value("version"))
                {
                    sink.extend(chart::in_repository(&url, &name, &version));
                }
            }
            _ => {}
        }
    }
    for attribute in &attributes {
        let Some(value) = attribute.evaluate(text, &known) else {
            continue;
        };
        let context = value.as_str().strip_prefix("docker-image://");
        let bare = context.or(value.as_str().strip_prefix("docker://"));
        let reference = bare.map_or(value.clone(), |reference| value.part(reference));
        let is_pulled = context.is_some()
            || if is_bake {
                attribute.names_a_base()
            } else {
                attribute.names_an_image(&built)
            };
        // A machine's image has no tag, and is no Official Image.
        let spelling = reference.as_str();
        let is_image = matches!(
            attribute.block[..],
            ["resource", "docker_container" | "docker_image", _]
        ) || shape::is_plausible_with_tag(spelling)
            || shape::has_registry(spelling)
            || (attribute.name == "image"
                && attribute.block.first() == Some(&"job")
                && shape::is_plausible(spelling));
        let is_bare_variable = attribute.name != "image" && !spelling.contains([':', '@']);
        if is_pulled && is_image && !is_bare_variable {
            let used_at = text.part(attribute.name).first_spot().cloned();
            sink.add(Candidate {
                used_at,
                ..Candidate::possible(&reference)
            });
        }
    }
}

impl Attribute<'_> {
    /// What the attribute is called, or for a default, its variable.
    fn label(&self) -> &str {
        match self.block[..] {
            ["variable", name] if self.name == "default" => name,
            _ => self.name,
        }
    }

    /// `built` are the names of the `docker_image` resources that build theirs.
    fn names_an_image(&self, built: &HashSet<&str>) -> bool {
        match self.block[..] {
            ["resource", "docker_image", name] => self.name == "name" && !built.contains(name),
            ["resource", "docker_registry_image" | "docker_tag", _]
            | ["output" | "post-processor" | "build", ..] => false,
            _ => shape::names_an_image(self.label()),
        }
    }

    /// In a Bake file, most names are those of what it builds.
    fn names_a_base(&self) -> bool {
        let label = self.label().to_ascii_lowercase();
        (WORDS.bake_input.has(&label)
            || (self.name != "default" && shape::names_an_image(&label))
            || self.value.contains("@sha256:"))
            && !label.contains("cache")
    }

    fn evaluate(&self, text: &Traced, known: &HashMap<String, Traced>) -> Option<Traced> {
        static INTERPOLATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\$\{ *([A-Za-z0-9_.-]+) *\}"));
        // Bake's variables need no prefix.
        let lookup = |name: &str| {
            known
                .get(name)
                .or_else(|| known.get(&format!("var.{name}")))
        };
        if !self.is_text {
            return lookup(self.value).cloned();
        }
        Some(variables::substitute(
            &text.part(self.value),
            &INTERPOLATION,
            &|name| lookup(name).cloned(),
        ))
    }
}

fn attributes<'a>(text: &'a Traced, sink: &mut Sink) -> Vec<Attribute<'a>> {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:^|[ \t{,])"?([A-Za-z_][A-Za-z0-9_-]*)"?[ \t]*[=:][ \t]*(?:"([^"]*)"|((?:var|local)\.[A-Za-z0-9_-]+)[ \t,}]*$)"#,
        )
    });
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^[ \t]*/\*.*?\*/"));
    for comment in COMMENT.find_iter(text.as_str()) {
        sink.claim(&text.slice(comment.range()));
    }
    let mut attributes = Vec::new();
    let mut block = Vec::new();
    for (_, line) in lines(text.as_str()) {
        let code = line
            .split(" #")
            .flat_map(|code| code.split(" //"))
            .next()
            .unwrap_or_default();
        if code.trim_start().starts_with(['#', '/'])
            || text.part(code).spots().any(|spot| sink.is_claimed(spot))
        {
            continue;
        }
        if !code.starts_with([' ', '\t'])
            && let Some((header, _)) = code.split_once('{')
        {
            block = header
                .split([' ', '"'])
                .filter(|word| !word.is_empty())
                .take(4)
                .collect();
        }
        for parts in ATTRIBUTE.captures_iter(code) {
            let (_, [name, value]) = parts.extract();
            attributes.push(Attribute {
                block: block.clone(),
                name,
                value,
                is_text: parts.get(2).is_some(),
            });
        }
    }
    attributes
}
