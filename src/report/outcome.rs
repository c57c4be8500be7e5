//! What each command hands back, and the rows that it becomes.

use std::sync::Arc;

use similar::TextDiff;

use super::{
    Action, BranchRow, CommandName, Diff, EditRow, LeftRow, PullRequestRow, ReferenceRow, Rows,
    TagRow,
};
use crate::finding::Finding;
use crate::image::ImageRef;
use crate::judge::Verdict;
use crate::plan::Inventory;
use crate::plan::check::Answer;
use crate::plan::rewrite::{Change, Left, OldVersion};
use crate::plan::tags::FloatingTag;
use crate::preflight::Placement;
use crate::source::{TreePath, decode};

/// What a command has to say on the way.
#[derive(Default)]
pub struct Diagnostics {
    pub(super) findings: Vec<Finding>,
    pub(super) notes: Vec<String>,
}

impl Diagnostics {
    /// For comparing with those of a merge base.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn findings_mut(&mut self) -> &mut [Finding] {
        &mut self.findings
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Adds findings that were made of `branch`, or of the working tree.
    pub fn extend_on(
        &mut self,
        branch: Option<&Arc<str>>,
        findings: impl IntoIterator<Item = Finding>,
    ) {
        self.extend(findings.into_iter().map(|finding| finding.on(branch)));
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

pub enum Outcome {
    Listed {
        inventories: Vec<Inventory>,
        /// One for each pin.
        verdicts: Vec<Verdict>,
    },
    Checked {
        inventories: Vec<Inventory>,
        /// One for each pin.
        verdicts: Vec<Verdict>,
        answers: Vec<Answer>,
        placements: Vec<Placement>,
    },
    Resolved {
        texts: Vec<String>,
        images: Vec<ImageRef>,
        answers: Vec<Answer>,
    },
    Audited(Vec<FloatingTag>),
    Published {
        tags: Vec<FloatingTag>,
        dry_run: bool,
    },
    Rewritten {
        rewritten: Rewritten,
        dry_run: bool,
    },
    Released {
        tags: Vec<FloatingTag>,
        branches: Vec<Delivered>,
        dry_run: bool,
    },
    Judged(Vec<Placement>),
    Initialised {
        config: NewFile,
        dry_run: bool,
    },
}

/// The rewrite of one tree.
pub struct Rewritten {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    /// With `--to`.
    pub old_version: Option<OldVersion>,
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    /// Sorted by path.
    pub files: Vec<NewFile>,
}

pub struct NewFile {
    pub path: TreePath,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub is_written: bool,
}

/// What `release` did for one base branch.
pub struct Delivered {
    pub rewritten: Rewritten,
    pub branch: Option<BranchRow>,
    pub pull_request: Option<PullRequestRow>,
}

impl Outcome {
    pub(super) fn command(&self) -> CommandName {
        match self {
            Self::Listed { .. } => CommandName::List,
            Self::Checked { .. } => CommandName::Check,
            Self::Resolved { .. } => CommandName::Resolve,
            Self::Audited(_) => CommandName::Audit,
            Self::Published { .. } => CommandName::Publish,
            Self::Rewritten { .. } => CommandName::Rewrite,
            Self::Released { .. } => CommandName::Release,
            Self::Judged(_) => CommandName::Preflight,
            Self::Initialised { .. } => CommandName::Init,
        }
    }

    pub(super) fn is_dry_run(&self) -> bool {
        match self {
            Self::Published { dry_run, .. }
            | Self::Rewritten { dry_run, .. }
            | Self::Released { dry_run, .. }
            | Self::Initialised { dry_run, .. } => *dry_run,
            _ => false,
        }
    }

    pub(super) fn into_rows(self) -> Rows {
        let mut rows = Rows::default();
        match self {
            Self::Listed {
                inventories,
                verdicts,
            } => rows.add_references(inventories, verdicts, Vec::new()),
            Self::Checked {
                inventories,
                verdicts,
                answers,
                placements,
            } => {
                rows.add_references(inventories, verdicts, answers);
                rows.placements = placements;
            }
            Self::Resolved {
                texts,
                images,
                answers,
            } => {
                for ((text, image), answer) in texts.into_iter().zip(images).zip(answers) {
                    rows.references
                        .push(ReferenceRow::new(text, Some(image), answer));
                }
            }
            Self::Audited(tags) | Self::Published { tags, .. } => rows.add_tags(tags),
            Self::Rewritten { rewritten, dry_run } => rows.add_rewrite(rewritten, dry_run),
            Self::Released {
                tags,
                branches,
                dry_run,
            } => {
                rows.add_tags(tags);
                for delivered in branches {
                    rows.add_delivery(delivered, dry_run);
                }
            }
            Self::Judged(placements) => rows.placements = placements,
            Self::Initialised { config, .. } => rows.diffs.push(diff(&config, None)),
        }
        rows
    }
}

impl Rows {
    /// It takes the inventories apart, so that a large scan is not held twice.
    fn add_references(
        &mut self,
        inventories: Vec<Inventory>,
        verdicts: Vec<Verdict>,
        answers: Vec<Answer>,
    ) {
        let (mut verdicts, mut answers) = (verdicts.into_iter(), answers.into_iter());
        for inventory in inventories {
            self.references.reserve_exact(inventory.pins.len());
            for (pin, verdict) in inventory.pins.into_iter().zip(&mut verdicts) {
                self.references.push(ReferenceRow {
                    branch: inventory.branch.as_deref().map(str::to_owned),
                    ..ReferenceRow::of_pin(&pin, verdict, answers.next().unwrap_or_default())
                });
            }
        }
    }

    fn add_tags(&mut self, tags: Vec<FloatingTag>) {
        self.tags.extend(tags.into_iter().map(TagRow::new));
    }

    fn add_delivery(&mut self, mut delivered: Delivered, dry_run: bool) {
        // An earlier run made these edits, and reported them.
        if delivered
            .branch
            .as_ref()
            .is_some_and(|branch| branch.action == Action::Unchanged)
        {
            delivered.rewritten.changes.clear();
        }
        self.add_rewrite(delivered.rewritten, dry_run);
        self.branches.extend(delivered.branch);
        self.pull_requests.extend(delivered.pull_request);
    }

    fn add_rewrite(&mut self, rewritten: Rewritten, dry_run: bool) {
        let Rewritten {
            branch,
            old_version,
            changes,
            mut left,
            files,
        } = rewritten;
        self.old_version = old_version;
        left.sort_by_key(|left| left.is_record);
        let branch = branch.as_deref().map(str::to_owned);
        for change in changes {
            let file = files.binary_search_by(|file| file.path.cmp(&change.site.path));
            self.edits.push(EditRow {
                path: change.site.path.to_string(),
                line: change.site.line,
                branch: branch.clone(),
                from: change.from,
                to: change.to,
                digest: change.digest,
                evidence: change.basis,
                pending: change.is_pending,
                applied: file.is_ok_and(|at| files[at].is_written),
            });
        }
        self.left.extend(left.into_iter().map(|left| LeftRow {
            path: left.place.path.to_string(),
            line: left.place.line,
            branch: branch.clone(),
            text: left.text,
            reason: left.reason.text(),
            is_record: left.is_record,
        }));
        if dry_run {
            self.diffs
                .extend(files.iter().map(|file| diff(file, branch.clone())));
        }
    }
}

/// The diff has no context lines, since any file may hold a secret beside a version.
fn diff(file: &NewFile, branch: Option<String>) -> Diff {
    let before = decode(&file.before).unwrap_or_default();
    let after = decode(&file.after).unwrap_or_default();
    let hunks = TextDiff::from_lines(&before, &after)
        .unified_diff()
        .context_radius(0)
        .to_string();
    Diff {
        path: file.path.to_string(),
        branch,
        hunks: crate::text::masked(&hunks),
    }
}
