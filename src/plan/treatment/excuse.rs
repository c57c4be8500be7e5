//! Why an image that cannot be pulled may hurt nobody.

use std::sync::LazyLock;

use regex::Regex;

use super::Reason;
use crate::extract::{self, Local, Occurrence, Role};
use crate::image::{ImageRef, without_v};
use crate::pattern;
use crate::source::TreePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excuse {
    Listed,
    Script,
    TestTree,
    History,
    Built,
    Buildable,
    Replaced,
    LocalHost,
    UnknownWord,
    ScratchName,
    MadeUp,
    Unstamped,
    ClosedRegistry,
    /// It holds for `denied` alone.
    PrivateInDoc,
}

impl Excuse {
    /// Completes "only a warning, since".
    pub fn text(self) -> &'static str {
        match self {
            Self::Listed => "`lenient` names this file",
            Self::Script => {
                "it is in a script, its settings or a CI file, where it may be built first"
            }
            Self::TestTree => "it is in a test or fixture",
            Self::History => "it is in a record of the past, such as notes or a design",
            Self::Built => "the project builds it locally",
            Self::Buildable => "Compose builds it if the pull fails",
            Self::Replaced => "a kustomization or a parent chart replaces it",
            Self::LocalHost => "a test, doc or sample names a local or example host",
            Self::UnknownWord => "one word that is no Official Image is usually built locally",
            Self::ScratchName => "it is named like a local build",
            Self::MadeUp => "it looks made up for a sample",
            Self::Unstamped => "an `appVersion` of 0.0.1 is usually set when the chart is packaged",
            Self::ClosedRegistry => "this registry serves no strangers",
            Self::PrivateInDoc => "a doc may show somebody's private image",
        }
    }

    /// Whether no registry could have the image.
    pub fn rules_out_lookup(self) -> bool {
        matches!(self, Self::Built | Self::Replaced | Self::LocalHost)
    }

    /// Whether it speaks for the place, and not only for an image's absence.
    pub fn covers_any_rule(self) -> bool {
        matches!(
            self,
            Self::Listed | Self::Script | Self::TestTree | Self::History
        )
    }

    /// An old release's manifests are still applied, so they have no excuse.
    pub fn of_place(reason: Option<Reason>, role: Role) -> Option<Self> {
        match reason? {
            Reason::Script => Some(Self::Script),
            Reason::TestTree => Some(Self::TestTree),
            Reason::DesignDocument => Some(Self::History),
            _ if role != Role::Deploy => Some(Self::History),
            _ => None,
        }
    }

    /// For an image that is not an own one. `place` is the excuse of its file.
    pub fn of_image(found: &Occurrence, image: &ImageRef, place: Option<Self>) -> Option<Self> {
        let host = image.repository.host();
        let is_shown = || {
            let path = &found.place.path;
            found.role == Role::Doc || super::is_test_tree(path) || is_sample(path)
        };
        match found.local {
            Some(Local::Built) => return Some(Self::Built),
            Some(Local::Replaced) => return Some(Self::Replaced),
            Some(Local::Buildable) | None => {}
        }
        if (extract::is_local_host(host) || extract::is_example_host(host)) && is_shown() {
            Some(Self::LocalHost)
        } else if place.is_some() {
            place
        } else if found.local == Some(Local::Buildable) {
            Some(Self::Buildable)
        } else if extract::is_unknown_word(&image.repository) {
            Some(Self::UnknownWord)
        } else if is_scratch_name(found, image) {
            Some(Self::ScratchName)
        } else if serves_no_strangers(host) {
            Some(Self::ClosedRegistry)
        } else if is_made_up(found, image) {
            Some(Self::MadeUp)
        } else if found.app_version().is_some() && has_version(image, "0.0.1") {
            Some(Self::Unstamped)
        } else if found.role == Role::Doc {
            Some(Self::PrivateInDoc)
        } else {
            None
        }
    }
}

fn is_made_up(found: &Occurrence, image: &ImageRef) -> bool {
    if !is_sample(&found.place.path) {
        return found.role == Role::Doc && has_version(image, "1.2.3");
    }
    extract::is_made_up(image, &[])
        || has_version(image, "1.2.3")
        || is_development_host(image.repository.host())
}

fn has_version(image: &ImageRef, version: &str) -> bool {
    image
        .tag
        .as_ref()
        .is_some_and(|tag| without_v(tag.as_str()) == version)
}

/// A name with no host costs nothing to make up.
fn is_scratch_name(found: &Occurrence, image: &ImageRef) -> bool {
    let name = image.repository.familiar();
    let has_no_host =
        image.repository.host() == "docker.io" && !found.text().starts_with("docker.io");
    has_no_host
        && (name.starts_with("local/")
            || (name.contains('/') && extract::has_scratch_tag(found.text())))
}

/// The port that `docker run registry` listens on.
fn is_development_host(host: &str) -> bool {
    (host.ends_with(":5000") || host.ends_with(":5001")) && !host.contains(".internal")
}

fn is_sample(path: &TreePath) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i-u)(^|[-_./])(examples?|samples?|demos?|tutorials?|docs?|documentation)[-_./]")
    });
    !path.is_outside() && WORD.is_match(path.as_str())
}

fn serves_no_strangers(host: &str) -> bool {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(registry\.(connect\.)?redhat\.(io|com)|cp\.icr\.io|dhi\.io|registry1\.dso\.mil",
            r"|[0-9]{12}\.dkr\.ecr(-fips)?\.[a-z0-9-]+\.amazonaws\.com(\.cn)?)$",
        ))
    });
    HOST.is_match(host)
}
