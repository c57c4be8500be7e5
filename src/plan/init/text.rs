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
                "Chosen because {reason}. With any but \"floating\", `publish` needs the key `floating`."
            ),
        );
        text + &format!("style = {}\n", quoted(value.as_str()))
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
