//! What a command found and did, and the renderers of that one value.

mod rows;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

pub use crate::output::github::{error_annotation, step_outputs, step_summary};
pub use rows::*;

use crate::config::Level;
use crate::finding::{Finding, Rule, Severity};
use crate::output::{github, json, markdown, sarif, text};
use crate::preflight::Placement;
use crate::source::path;

/// An output format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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

/// Everything that one command found and did.
#[derive(Debug)]
pub struct Report {
    pub(crate) command: CommandName,
    pub(crate) dry_run: bool,
    /// Where the command ran, from the project's root.
    pub(crate) folder: String,
    pub(crate) references: Vec<ReferenceRow>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) tags: Vec<TagRow>,
    pub(crate) edits: Vec<EditRow>,
    pub(crate) left: Vec<LeftRow>,
    pub(crate) diffs: Vec<Diff>,
    pub(crate) branches: Vec<BranchRow>,
    pub(crate) pull_requests: Vec<PullRequestRow>,
    pub(crate) placements: Vec<Placement>,
    pub(crate) notes: Vec<String>,
    exit_code: u8,
}

impl Report {
    /// The problems found, in a stable order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// 0 for success, 1 for a definite error or a refused change, 3 for something unverified.
    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }

    /// Whether a tag, file, branch or pull request was written.
    pub fn changed(&self) -> bool {
        let mut actions = self
            .branches
            .iter()
            .map(|row| row.action)
            .chain(self.pull_requests.iter().map(|row| row.action));
        self.tags.iter().any(|tag| tag.applied)
            || (self.command == CommandName::Rewrite && self.edits.iter().any(|edit| edit.applied))
            || actions
                .any(|action| matches!(action, Action::Created | Action::Updated | Action::Closed))
    }

    /// Writes the report without colour. The JSON holds every row.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.write_for(format, text::Screen::default(), out)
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
            Format::Github => github::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Markdown => out.write_all(markdown::render(self).as_bytes()),
        }
    }

    pub(crate) fn new(command: CommandName, folder: &str, dry_run: bool) -> Self {
        Self {
            command,
            dry_run,
            folder: folder.to_owned(),
            references: Vec::new(),
            findings: Vec::new(),
            tags: Vec::new(),
            edits: Vec::new(),
            left: Vec::new(),
            diffs: Vec::new(),
            branches: Vec::new(),
            pull_requests: Vec::new(),
            placements: Vec::new(),
            notes: Vec::new(),
            exit_code: 0,
        }
    }

    /// Applies `[rules]`, orders the findings and settles the exit code.
    pub(crate) fn conclude(mut self, levels: &BTreeMap<Rule, Level>, strict: bool) -> Self {
        let refused = self.findings.iter().any(|finding| finding.refuses);
        let incomplete = self.findings.iter().any(Finding::is_incomplete);
        let mut seen = HashSet::new();
        self.findings.retain_mut(|finding| {
            finding.severity = match levels.get(&finding.rule) {
                Some(Level::Off) if !finding.refuses => return false,
                Some(Level::Note) => Severity::Note,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Error) => Severity::Error,
                _ => finding.severity,
            };
            seen.insert(finding.clone())
        });
        self.findings
            .sort_by(|a, b| (&a.branch, &a.place).cmp(&(&b.branch, &b.place)));
        let fails = |finding: &Finding| {
            finding.severity == Severity::Error
                || (strict && finding.severity == Severity::Warning && !finding.is_incomplete())
        };
        self.exit_code = match (refused || self.findings.iter().any(fails), incomplete) {
            (true, _) => 1,
            (false, true) => 3,
            (false, false) => 0,
        };
        self
    }

    /// `path` as seen from where the command ran.
    pub(crate) fn shown(&self, path: &str) -> String {
        if self.folder.is_empty() || path == crate::STDIN {
            path.to_owned()
        } else {
            path::relative(path, &self.folder)
        }
    }

    /// `path:line`, after `branch:` for a file that was read from git.
    pub(crate) fn located(&self, branch: Option<&str>, path: &str, line: usize) -> String {
        let branch = branch
            .map(|branch| format!("{branch}:"))
            .unwrap_or_default();
        format!("{branch}{}:{line}", self.shown(path))
    }

    /// The help, and the second place for formats that cannot draw it.
    pub(crate) fn full_help(&self, finding: &Finding) -> Option<String> {
        let related = finding.related.as_ref().map(|(place, role)| {
            format!("{}: {role}", self.located(None, &place.path, place.line))
        });
        let lines: Vec<String> = finding.help.clone().into_iter().chain(related).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

pub use crate::output::text::Screen;
