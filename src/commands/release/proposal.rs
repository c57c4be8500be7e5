//! The commit and pull request that carry one branch's edits, and what to do with earlier ones.
//!
//! The trailers and markers here are stored in users' repositories, so they may never change.

use crate::config::PullRequestConfig;
use crate::image::{Digest, Line};
use crate::report::EditRow;
use crate::text::{code_span, counted};

const TREE_TRAILER: &str = "Tagbuoy-Tree: ";
const BASE_TRAILER: &str = "Tagbuoy-Base: ";
const MARKER: &str = "<!-- tagbuoy:change ";
const TITLE_MARKER: &str = "<!-- tagbuoy:title ";
const MAX_BODY_BYTES: usize = 60_000;

pub fn head_of(base: &str) -> String {
    format!("tagbuoy/{base}")
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    pub message: String,
}

impl Commit {
    /// The trailers name the tree and the parent, so a commit on top, an amend or a rebase all show.
    pub fn is_ours(&self) -> bool {
        let says = |trailer: &str, value: &str| {
            self.message
                .lines()
                .any(|line| line.strip_prefix(trailer) == Some(value))
        };
        matches!(&self.parents[..], [parent] if says(BASE_TRAILER, parent) && says(TREE_TRAILER, &self.tree))
    }
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub head_commit: String,
    pub is_open: bool,
    pub is_merged: bool,
}

pub struct Proposal {
    pub title: String,
    pub body: String,
    /// Stands for the change itself: line numbers and the digests behind floating tags do not count.
    marker: String,
    /// Stands for the title that tagbuoy gave, so that a person's can be told from an outdated one.
    title_marker: String,
    summary: String,
}

impl Proposal {
    pub fn new(
        base: &str,
        line: Option<Line>,
        edits: &[EditRow],
        config: &PullRequestConfig,
    ) -> Self {
        let default = if line.is_some() {
            "Point images at {line} on {branch}"
        } else {
            "Update image references on {branch}"
        };
        let line = line.map(|line| line.to_string()).unwrap_or_default();
        let title = config
            .title
            .as_deref()
            .unwrap_or(default)
            .replace("{line}", &line)
            .replace("{branch}", base);
        let mut change: Vec<String> = edits
            .iter()
            .map(|edit| [&edit.place.path, edit.from.as_str(), &edit.to].join("\0"))
            .collect();
        change.sort();
        let marker = format!("{MARKER}{} -->", Digest::of(change.join("\n").as_bytes()));
        let title_marker = format!("{TITLE_MARKER}{} -->", Digest::of(title.as_bytes()));
        let mut body =
            format!("{marker}\n{title_marker}\n\nThe registry serves each reference below.\n\n");
        body += "| place | from | to | digest |\n|---|---|---|---|\n";
        for (index, edit) in edits.iter().enumerate() {
            let place = format!("{}:{}", edit.place.path, edit.place.line);
            let cells = [
                place.as_str(),
                &edit.from,
                &edit.to,
                edit.digest.as_ref().map_or("", Digest::as_str),
            ]
            .map(code_span);
            let row = format!("| {} |\n", cells.join(" | "));
            if body.len() + row.len() > MAX_BODY_BYTES {
                body += &format!("\nThe diff has {} more.\n", edits.len() - index);
                break;
            }
            body += &row;
        }
        body += "\ntagbuoy keeps this pull request up to date until someone commits to it. Close it to decline this change.\n";
        let summary = format!(
            "Change {} to tags that the registry serves.",
            counted(edits.len(), "image reference")
        );
        Self {
            title,
            body,
            marker,
            title_marker,
            summary,
        }
    }

    pub fn commit_message(&self, tree: &str, parent: &str, sign_off: Option<&str>) -> String {
        let sign_off = sign_off
            .map(|person| format!("Signed-off-by: {person}\n"))
            .unwrap_or_default();
        format!(
            "{}\n\n{}\n\n{BASE_TRAILER}{parent}\n{TREE_TRAILER}{tree}\n{sign_off}",
            self.title, self.summary
        )
    }

    /// The pull request for this very change that a person closed, unless another is open.
    ///
    /// A change that is not whole may be part of any declined one, so they all count against it.
    pub fn declined<'a>(
        &self,
        earlier: &'a [PullRequest],
        is_whole: bool,
    ) -> Option<&'a PullRequest> {
        let marker = if is_whole { &self.marker } else { MARKER };
        let is_declined = |pull: &&PullRequest| !pull.is_merged && pull.body.contains(marker);
        earlier
            .iter()
            .find(is_declined)
            .filter(|_| !earlier.iter().any(|pull| pull.is_open))
    }

    /// Whether `pull` says all that it should. What people and bots have added around that is theirs.
    pub fn is_shown_by(&self, pull: &PullRequest) -> bool {
        pull.body.contains(self.body.trim())
    }

    /// The title that an update leaves `pull` with. A person's stays until tagbuoy's own changes.
    pub fn title_for<'a>(&'a self, pull: &'a PullRequest) -> &'a str {
        if pull.body.contains(&self.title_marker) {
            &pull.title
        } else {
            &self.title
        }
    }
}

/// The body of a pull request that tagbuoy closes. With no marker, it declines nothing.
pub const WITHDRAWN: &str = "The base branch no longer needs this change, so tagbuoy closed it.";

#[derive(Debug, PartialEq, Eq)]
pub enum HeadState {
    Absent,
    Current,
    Replaceable,
    /// It holds a person's work that is nowhere else.
    Foreign,
}

/// `is_merged`: all of the head's commits have reached the base.
pub fn head_state(head: Option<&Commit>, base: &str, tree: &str, is_merged: bool) -> HeadState {
    match head {
        None => HeadState::Absent,
        Some(head) if head.is_ours() && head.tree == tree && head.parents == [base] => {
            HeadState::Current
        }
        Some(head) if head.is_ours() || is_merged => HeadState::Replaceable,
        Some(_) => HeadState::Foreign,
    }
}
