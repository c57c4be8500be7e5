//! A first config, drawn from the files, the git tags and what earlier releases held.

mod branches;
pub mod components;
pub mod images;
mod style;
mod text;

pub use branches::{MAX_UNRANGED_BRANCHES, branch_scheme, oldest_suggested};
pub use style::style;
pub use text::Draft;

use crate::config::Policy;
use crate::extract::{Category, Pin, ReferenceKind, Role};
use crate::image::{Exact, ImageRef};
use crate::judge::{self};
use crate::source::TreePath;

/// A value for the config, with the reason for it.
#[derive(Clone, Debug)]
pub struct Guess<T> {
    pub value: T,
    pub reason: String,
}

impl<T> Guess<T> {
    pub fn new(value: T, reason: impl Into<String>) -> Self {
        Self {
            value,
            reason: reason.into(),
        }
    }
}

/// A reference that is meant to be current.
pub struct Live {
    pub image: ImageRef,
    pub path: TreePath,
    pub category: Category,
    pub role: Role,
    /// The folder of the chart whose `appVersion` supplies its tag.
    pub chart: Option<TreePath>,
}

impl Live {
    pub fn among(pins: &[Pin], policy: &Policy) -> Vec<Self> {
        let mut live = Vec::new();
        for (found, verdict) in pins.iter().zip(judge::all(pins, policy)) {
            if let Some(image) = found.image()
                && verdict.is_live()
                && found.kind == ReferenceKind::Image
            {
                live.push(Self {
                    image: image.clone(),
                    path: found.place.path.clone(),
                    category: found.file.category,
                    role: found.file.role,
                    chart: found.app_version().map(|place| place.path.folder()),
                });
            }
        }
        live
    }

    pub fn tag(&self) -> &str {
        self.image.tag.as_ref().map_or("latest", |tag| tag.as_str())
    }
}

/// An earlier release, as its git tag holds it.
pub struct Released {
    pub tag: String,
    pub version: Exact,
    /// The release before it. Some projects update their files only after they tag.
    pub previous: Option<Exact>,
    pub live: Vec<Live>,
}
