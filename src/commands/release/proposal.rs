//! The texts of the commit and pull request that carry one branch's edits, and what earlier ones mean.
//!
//! The trailers and markers here are stored in users' repositories, so they may never change.

use crate::config::PullRequestConfig;
use crate::forge::{PullRequest, PullState};
use crate::git::Commit;
use crate::image::{Digest, Line};
use crate::plan::Goal;
use crate::plan::rewrite::{Change, Subject, vendor_moves};
use crate::plan::successor::FROZEN;
use crate::source::TreePath;
use crate::text::{code_span, counted, masked};

const TREE_TRAILER: &str = "Tagbuoy-Tree: ";
const BASE_TRAILER: &str = "Tagbuoy-Base: ";
const RUN_TRAILER: &str = "Tagbuoy-Run: ";
const GENERATED_TRAILER: &str = "Tagbuoy-Generated: ";
const MARKER: &str = "<!-- tagbuoy:change ";
const TITLE_MARKER: &str = "<!-- tagbuoy:title ";
const MAX_BODY_BYTES: usize = 55_000;
/// How many generated files the body names.
const SHOWN_FILES: usize = 20;

/// The body of a pull request that tagbuoy closes. It has no marker, so it does not count as declined.
pub const WITHDRAWN: &str = "The base branch no longer needs this change, so tagbuoy closed it.";

pub fn head_branch(base: &str) -> String {
    format!("tagbuoy/{base}")
}

/// True if tagbuoy made `commit` and nobody changed it. Its trailers name its tree and parent, so an
/// amended or rebased commit does not match.
pub fn is_tagbuoy_commit(commit: &Commit) -> bool {
    let [parent] = &commit.parents[..] else {
        return false;
    };
    says(commit, BASE_TRAILER, parent) && says(commit, TREE_TRAILER, &commit.tree)
}

fn says(commit: &Commit, trailer: &str, value: &str) -> bool {
    commit
        .message
        .lines()
        .any(|line| line.strip_prefix(trailer) == Some(value))
}

/// What the command of `--run` did.
pub struct Generated {
    /// A hash of the command and of the tree that it ran in.
    pub input: Digest,
    /// Those that it changed, added or deleted.
    pub files: Vec<TreePath>,
}

/// Whether `commit` is ours, and holds what a generator made of `input`.
pub fn is_generated_from(commit: &Commit, input: &Digest) -> bool {
    is_tagbuoy_commit(commit) && says(commit, RUN_TRAILER, input.as_str())
}

pub fn is_generated(commit: &Commit, file: &TreePath) -> bool {
    says(
        commit,
        GENERATED_TRAILER,
        &file.as_str().escape_debug().to_string(),
    )
}

/// Whether `head` is already our commit of `tree` on top of `base`.
pub fn is_current(head: &Commit, base: &str, tree: &str) -> bool {
    is_tagbuoy_commit(head) && head.tree == tree && head.parents == [base]
}

/// Whether a proposal holds every edit that its base branch needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// Edits were left out, because a registry did not answer, a change was refused, or `--image` was given.
    Partial,
}

pub struct Proposal {
    pub title: String,
    pub body: String,
    pub coverage: Coverage,
    /// A hidden comment with a hash of the edits. Line numbers and digests are not part of the hash.
    marker: String,
    /// A hidden comment with a hash of tagbuoy's title for the line, which tells a person's title from an outdated one.
    title_marker: String,
    /// The title, with a NUL for its version.
    form: String,
    summary: String,
    /// Those of the commit, for a generator.
    trailers: String,
}

impl Proposal {
    pub fn new(
        base: &str,
        line: Option<Line>,
        release: Option<&Goal>,
        changes: &[Change],
        coverage: Coverage,
        config: &PullRequestConfig,
    ) -> Self {
        let marker = format!("{MARKER}{} -->", identity(changes));
        let only_repairs = !changes.is_empty() && changes.iter().all(Change::is_repair);
        let default = only_repairs.then_some("Repair moved images on {branch}");
        let title = |release| title(config.title.as_deref().or(default), base, line, release);
        // A new release is no reason to take a person's title away.
        let title_marker = format!("{TITLE_MARKER}{} -->", Digest::of(title(None).as_bytes()));
        let form = title(release.map(|_| "\0"));
        let title = form.replace('\0', &release.map(Goal::to_string).unwrap_or_default());
        let body = body(format!("{marker}\n{title_marker}\n"), changes);
        let versions = changes
            .iter()
            .filter(|change| change.subject != Subject::Reference)
            .count();
        let count = counted(changes.len() - versions, "image reference");
        let what = if only_repairs { "names" } else { "tags" };
        let mut summary = format!("Change {count} to {what} that the registry serves.");
        if versions > 0 {
            summary += &format!(
                "\nMove {} of the old version along.",
                counted(versions, "other mention")
            );
        }
        Self {
            title,
            form,
            body,
            coverage,
            marker,
            title_marker,
            summary,
            trailers: String::new(),
        }
    }

    pub fn add(&mut self, Generated { input, files }: Generated) {
        self.trailers = format!("{RUN_TRAILER}{input}\n");
        for file in &files {
            self.trailers += &format!("{GENERATED_TRAILER}{}\n", file.as_str().escape_debug());
        }
        if files.is_empty() {
            return;
        }
        let changed = format!("A generator then changed {}", counted(files.len(), "file"));
        let shown: Vec<String> = files
            .iter()
            .take(SHOWN_FILES)
            .map(|file| code_span(file.as_str()))
            .collect();
        self.summary += &format!("\n{changed}.");
        self.body += &format!("\n{changed}, among them {}.\n", shown.join(", "));
    }

    pub fn commit_message(&self, tree: &str, parent: &str, sign_off: Option<&str>) -> String {
        let Self {
            title,
            summary,
            trailers,
            ..
        } = self;
        let mut message = format!(
            "{title}\n\n{summary}\n\n{BASE_TRAILER}{parent}\n{TREE_TRAILER}{tree}\n{trailers}"
        );
        if let Some(person) = sign_off {
            message += &format!("Signed-off-by: {person}\n");
        }
        message
    }

    /// The pull request for this very change that a person closed, unless another is open.
    pub fn declined<'a>(&self, earlier: &'a [PullRequest]) -> Option<&'a PullRequest> {
        if earlier.iter().any(|pull| pull.state == PullState::Open) {
            return None;
        }
        let marker = match self.coverage {
            Coverage::Whole => &self.marker,
            // A partial proposal may be part of any declined change, so any marker matches.
            Coverage::Partial => MARKER,
        };
        earlier
            .iter()
            .find(|pull| pull.state == PullState::Closed && pull.body.contains(marker))
    }

    /// True if the body of `pull` contains this proposal's. People and bots may add text around it.
    pub fn is_in_body_of(&self, pull: &PullRequest) -> bool {
        pull.body.contains(self.body.trim())
    }

    /// The title to update `pull` with. A person's title is kept until tagbuoy's own changes in more than its version.
    pub fn title_for<'a>(&'a self, pull: &'a PullRequest) -> &'a str {
        let is_ours = self.form.split_once('\0').is_some_and(|(before, after)| {
            pull.title.contains(before) && pull.title.ends_with(after)
        });
        if pull.body.contains(&self.title_marker) && !is_ours {
            &pull.title
        } else {
            &self.title
        }
    }
}

fn title(template: Option<&str>, base: &str, line: Option<Line>, release: Option<&str>) -> String {
    let default = if line.is_some() || release.is_some() {
        "Point images at {version} on {branch}"
    } else {
        "Update image references on {branch}"
    };
    let line = line.map(|line| line.to_string()).unwrap_or_default();
    template
        .unwrap_or(default)
        .replace("{version}", release.unwrap_or(&line))
        .replace("{line}", &line)
        .replace("{branch}", base)
}

fn identity(changes: &[Change]) -> Digest {
    let mut parts: Vec<String> = changes
        .iter()
        .map(|change| [change.place.path.as_str(), &change.from, &change.to].join("\0"))
        .collect();
    parts.sort();
    Digest::of(parts.join("\n").as_bytes())
}

fn body(markers: String, changes: &[Change]) -> String {
    let mut body = markers;
    for row in vendor_moves(changes.iter()) {
        // As a link, the source would get a mention of each of these pull requests.
        body += &format!("\n{}. Source: {}\n", row.story(), code_span(&row.source));
        if row.is_frozen {
            body += &format!("\n**Note:** {FROZEN}.\n");
        }
        if let Some(advice) = &row.advice {
            body += &format!("\nAdvice: {advice}.\n");
        }
    }
    body += "\nThe registry serves each reference below.\n\n";
    body += "| place | from | to | digest |\n|---|---|---|---|\n";
    for (index, change) in changes.iter().enumerate() {
        let place = format!("{}:{}", change.site.path, change.site.line);
        let digest = change.digest.as_ref().map_or("", Digest::as_str);
        let cells = [&place, &masked(&change.from), &masked(&change.to), digest].map(code_span);
        let row = format!("| {} |\n", cells.join(" | "));
        if body.len() + row.len() > MAX_BODY_BYTES {
            body += &format!("\nThe diff has {} more.\n", changes.len() - index);
            break;
        }
        body += &row;
    }
    body + "\ntagbuoy keeps this pull request up to date until someone commits to it. \
            Close it to decline this change.\n"
}
