//! What a rewrite does at one place.

use std::collections::BTreeSet;

use serde::Serialize;

use super::SkipReason;
use crate::config::VendorMove;
use crate::extract::{Pin, Role, Setting};
use crate::image::Digest;
use crate::judge::{Evidence, Rank, Verdict};
use crate::source::{Edit, Place};

/// One reference or version that is to change, and the edits that do it.
#[derive(Clone, Debug)]
pub struct Change {
    /// Where the reference is. For an overlay or a chart, its edits may be in another file.
    pub place: Place,
    /// Where the first edit is. Until the files are read for editing, that is taken to be `place`.
    pub site: Place,
    pub subject: Subject,
    pub basis: Basis,
    pub from: String,
    pub to: String,
    /// What the registry confirmed `to` to be.
    pub digest: Option<Digest>,
    /// It names a release that the registry has not confirmed.
    pub is_pending: bool,
    /// The built-in moves that it follows.
    pub moves: Vec<&'static VendorMove>,
    /// Sorted, and at least one.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Reference,
    /// A mention of the version that moves with the references.
    Version(Setting),
}

/// What an edit rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The place followed the last releases.
    Followed,
    /// A marker, the config or a flag.
    Config,
    /// What the place is: an own image, a link into the project, its chart.
    Structure,
}

impl Basis {
    /// The word that the reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Followed => "followed",
            Self::Config => "config",
            Self::Structure => "structure",
        }
    }

    pub(super) fn of(verdict: Verdict) -> Self {
        match verdict.followed_by() {
            Some(Evidence::Followed | Evidence::Predecessor) => Self::Followed,
            Some(evidence) if evidence.rank() <= Rank::Config => Self::Config,
            _ if verdict.is_overruled_to_live() => Self::Config,
            _ => Self::Structure,
        }
    }
}

impl Change {
    pub(super) fn new(found: &Pin, edits: Vec<Edit>, digest: Option<Digest>) -> Self {
        let mut to = found.spelling.after(&edits);
        if let Some(edit) = edits
            .iter()
            .find(|edit| Some(&edit.spot) == found.spare_digest())
        {
            to = format!("{to}@{}", edit.text);
        }
        Self {
            place: found.place.clone(),
            site: found.place.clone(),
            subject: Subject::Reference,
            basis: Basis::Structure,
            from: found.text().into(),
            to,
            digest,
            is_pending: false,
            moves: Vec::new(),
            edits,
        }
    }

    /// Whether it renames a reference that is dead.
    pub fn is_repair(&self) -> bool {
        self.moves.iter().any(|row| !row.redirects)
    }
}

/// A reference or version that was passed over on purpose.
#[derive(Clone, Debug)]
pub struct Left {
    pub place: Place,
    pub text: String,
    pub reason: SkipReason,
    /// Its file is a record, such as a changelog, so nobody expects it to move.
    pub is_record: bool,
}

impl Left {
    pub(super) fn new(found: &Pin, reason: SkipReason) -> Self {
        Self {
            place: found.place.clone(),
            text: found.text().into(),
            reason,
            is_record: matches!(found.file.role, Role::Record(_)),
        }
    }
}

/// The edits of `changes`, sorted and each once.
pub fn merged_edits<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Edit> {
    let edits: BTreeSet<&Edit> = changes.flat_map(|change| &change.edits).collect();
    edits.into_iter().cloned().collect()
}

/// The built-in moves that `changes` follow, each once.
pub fn vendor_moves<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<&'static VendorMove> {
    let mut rows: Vec<&VendorMove> = Vec::new();
    for row in changes.flat_map(|change| change.moves.iter().copied()) {
        if !rows.iter().any(|known| std::ptr::eq(*known, row)) {
            rows.push(row);
        }
    }
    rows
}
