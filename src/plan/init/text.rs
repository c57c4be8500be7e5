//! The text of a first config.

use std::fmt::Display;

use super::Guess;
use super::branches::{BranchScheme, MAX_UNRANGED_BRANCHES, oldest_suggested};
use super::components::Component;
use super::images::Image;
use crate::config::Style;
use crate::text::{counted, printable};

/// All that was worked out.
#[derive(Default)]
pub struct Draft {
    pub images: Vec<Image>,
    /// What their git tags have before the version.
    pub tag_prefix: String,
    pub components: Vec<Component>,
    pub branches: Option<BranchScheme>,
    pub style: Option<Guess<Style>>,
    pub kept_tags: Option<Guess<Vec<String>>>,
    pub left_behind: Vec<Guess<String>>,
    pub version_files: Vec<Guess<String>>,
    /// What could not be learned, and why.
    pub gap: Option<String>,
}

impl Draft {
    pub fn text(&self) -> String {
        let mut sections = Vec::from_iter(
            self.gap
                .as_deref()
                .map(|gap| comment("", &format!("Note: {gap}."))),
        );
        if !self.images.is_empty() || self.components.is_empty() {
            let heading = "The repositories that this project publishes. Only these are ever tagged or rewritten, so check the list.";
            sections.extend([
                comment("", heading) + &images(&self.images),
                self.branches(),
            ]);
            if !self.tag_prefix.is_empty() {
                sections.push(format!(
                    "# How the git tags of most releases are named.\n{}",
                    git_tags(&self.tag_prefix)
                ));
            }
        }
        sections.push(self.style());
        if let Some(Guess { value, reason }) = &self.kept_tags {
            let tags: Vec<String> = value.iter().map(quoted).collect();
            let heading = comment("", &format!("Tags that are never rewritten: {reason}."));
            sections.push(format!("{heading}keep-tags = [{}]\n", tags.join(", ")));
        }
        if !self.left_behind.is_empty() {
            let heading = "Files that releases have stopped updating. They are checked and never rewritten; take one out to have it follow again.";
            sections.push(comment("", heading) + &list("history", &self.left_behind));
        }
        sections.push(self.version_files());
        sections.extend(self.components.iter().map(component));
        sections.join("\n")
    }

    fn branches(&self) -> String {
        let lines = self
            .branches
            .as_ref()
            .map_or(&[][..], |scheme| &scheme.lines);
        let mut text = match &self.branches {
            Some(scheme) => format!(
                "# How release branches are named: this fits {}.\nbranches = {}\n",
                counted(lines.len(), "branch"),
                quoted(&scheme.pattern)
            ),
            None => "# How release branches are named, if there are any.\n# branches = \"release-v{major}.{minor}\"\n".to_owned(),
        };
        let oldest = oldest_suggested(lines).map_or("1.0".to_owned(), |line| line.to_string());
        text += "\n# The supported lines; older branches are left alone.\n";
        if lines.len() <= MAX_UNRANGED_BRANCHES {
            text += "# ";
        }
        text + &format!("lines = \">={oldest}\"\n")
    }

    fn style(&self) -> String {
        let mut text =
            "# What a rewrite writes: \"floating\" (v1.34), \"patch\" (v1.34.11) or \"digest\".\n"
                .to_owned();
        let Some(Guess { value, reason }) = &self.style else {
            return text + "# style = \"floating\"\n";
        };
        text += &comment(
            "",
            &format!(
                "Only \"floating\" has `publish` write floating tags. Chosen because {reason}."
            ),
        );
        text + &format!("style = {}\n", quoted(value.as_str()))
    }

    fn version_files(&self) -> String {
        let text =
            "# Files in which every mention of the old version moves with a release.\n".to_owned();
        if self.version_files.is_empty() {
            return text + "# version-files = [\"/Makefile\"]\n";
        }
        text + &list("version-files", &self.version_files)
    }
}

fn images(images: &[Image]) -> String {
    let mut text = "images = [\n".to_owned();
    for Image { name, staging } in images {
        text += &comment("  ", &name.reason);
        match staging {
            Some(staging) => {
                text += &comment("  ", &format!("staging: {}", staging.reason));
                text += &format!(
                    "  {{ name = {}, staging = {} }},\n",
                    quoted(&name.value),
                    quoted(&staging.value)
                );
            }
            None => text += &format!("  {},\n", quoted(&name.value)),
        }
    }
    if images.is_empty() {
        text += "  # \"ghcr.io/owner/name\",\n";
    }
    text + "]\n"
}

fn git_tags(prefix: &str) -> String {
    format!("git-tags = {}\n", quoted(format!("{prefix}{{version}}")))
}

fn component(
    Component {
        family,
        images: own,
        branches,
    }: &Component,
) -> String {
    let heading = format!(
        "Released by itself: {} start with {}",
        counted(family.versions.len(), "git tag"),
        family.prefix
    );
    let mut text =
        comment("", &heading) + &format!("[[components]]\nname = {}\n", quoted(family.name()));
    text += &(git_tags(&family.prefix) + &images(own));
    if let Some(BranchScheme { pattern, lines }) = branches {
        text += &format!(
            "branches = {} # fits {}\n",
            quoted(pattern),
            counted(lines.len(), "branch")
        );
        if lines.len() > MAX_UNRANGED_BRANCHES
            && let Some(oldest) = oldest_suggested(lines)
        {
            text += &format!("lines = \">={oldest}\" # older branches are left alone\n");
        }
    }
    text
}

fn list(key: &str, paths: &[Guess<String>]) -> String {
    let mut text = format!("{key} = [\n");
    for Guess { value, reason } in paths {
        text += &format!("  {}, # {reason}\n", quoted(value));
    }
    text + "]\n"
}

/// JSON's escapes are TOML's too.
fn quoted(value: impl Display) -> String {
    serde_json::Value::from(printable(&value.to_string())).to_string()
}

fn comment(indent: &str, words: &str) -> String {
    let start = format!("{indent}# ");
    let options = textwrap::Options::new(80)
        .initial_indent(&start)
        .subsequent_indent(&start)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&printable(words), options) + "\n"
}
