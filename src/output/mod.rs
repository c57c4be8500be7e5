//! The renderers of a report: one file for each format.

mod audit;
mod edits;
mod findings;
pub mod github;
mod groups;
mod inert_json;
mod json;
mod markdown;
mod sarif;
mod screen;
mod summary;
mod table;
mod text;

use std::borrow::Cow;
use std::io::{self, Write};

pub use screen::{Detail, Screen};

use crate::finding::Finding;
use crate::report::Report;
use crate::source::TreePath;

/// An output format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One object, for programs
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Tables, for a comment or a wiki
    Markdown,
}

impl Report {
    /// Writes the report without colour. The JSON holds every row.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.write_for(format, Screen::default(), out)
    }

    pub(crate) fn write_for(
        &self,
        format: Format,
        screen: Screen,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, screen, out),
            Format::Json => json::write(self, out),
            Format::Github => github::write(self, screen.detail, out),
            Format::Sarif => sarif::write(self, out),
            Format::Markdown => out.write_all(markdown::render(self).as_bytes()),
        }
    }

    /// `path` as seen from where the command ran.
    fn shown<'a>(&self, path: &'a str) -> Cow<'a, str> {
        if self.folder.is_root() {
            return path.into();
        }
        TreePath::from(path).seen_from(&self.folder).into()
    }

    /// `path:line`, after `branch:` for a file that was read from git.
    fn located(&self, branch: Option<&str>, path: &str, line: usize) -> String {
        match branch {
            Some(branch) => format!("{branch}:{}:{line}", self.shown(path)),
            None => format!("{}:{line}", self.shown(path)),
        }
    }

    /// Where a finding is, as far as it has a place or a branch.
    fn whereabouts(&self, finding: &Finding) -> Option<String> {
        match finding.location() {
            Some((path, line)) => Some(self.located(finding.branch(), path, line)),
            None => finding.branch().map(str::to_owned),
        }
    }

    /// The help, and the second place for formats that cannot draw it.
    fn full_help(&self, finding: &Finding) -> Option<String> {
        let Some(related) = &finding.related else {
            return finding.help.clone();
        };
        let place = self.located(None, related.place.path.as_str(), related.place.line);
        let line = format!("{place}: {}", related.label);
        match &finding.help {
            Some(help) => Some(format!("{help}\n{line}")),
            None => Some(line),
        }
    }

    /// The message, with the help on the lines below.
    fn message_and_help(&self, finding: &Finding) -> String {
        match self.full_help(finding) {
            Some(help) => format!("{}\n{help}", finding.message),
            None => finding.message.clone(),
        }
    }
}
