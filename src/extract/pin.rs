//! A place that names a version of something, and the facts that the readers found about it.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Serialize;

use super::charts::{ChartAnswer, ChartRequest};
use super::classify::FileKind;
use crate::finding::Finding;
use crate::image::{Exact, ImageRef, NameError};
use crate::source::{Form, Mark, Place, Spot, Traced, TreePath};

/// What the text of a pin amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    Image(ImageRef),
    /// Something outside the text decides it, for this reason.
    Unresolved(&'static str),
    /// It is surely meant as a reference, and is malformed.
    Invalid(NameError),
    /// A version outside any reference: a chart's, a link's, a label's, or a bare one.
    Version(Box<Mention>),
    /// A chart that `check` asks its repository for.
    Chart(Box<Listing>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub request: ChartRequest,
    /// `None` if it was not asked for.
    pub answer: Option<ChartAnswer>,
}

/// What is known of an image that a fetched or packed chart pulls.
#[derive(Clone, Debug)]
pub struct Supplied {
    /// The chart's name and version.
    pub chart: String,
    /// The keys of the values that spell it, each with its part of the reference.
    pub keys: Vec<(String, Range<usize>)>,
    /// The chart supplies its version, and the project's files do not.
    pub is_default: bool,
    /// A default installation leaves it out.
    pub is_off: bool,
}

/// What is known of a version outside any reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// Where it is written, without its `v`.
    pub number: Spot,
    pub setting: Setting,
    pub owner: Owner,
    /// The chart whose version it is.
    pub chart: Option<String>,
    pub labels: Option<Labels>,
    /// It means the same release as this other pin, as the name of a download means its URL's.
    pub goes_with: Option<Spot>,
    /// A digest or a checksum beside it holds for this version alone.
    pub has_checksum: bool,
    /// The quote to put around it, if YAML would read its successor as a number.
    pub quote: Option<char>,
}

/// What a version sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// `version` in a `Chart.yaml`.
    ChartVersion,
    /// `appVersion` there.
    AppVersion,
    /// The version of a chart that is installed or depended on.
    ChartPin,
    /// What `git clone` or `git checkout` gets.
    Checkout,
    /// The name of a file that an earlier command fetched.
    Download,
    Link,
    /// A Kubernetes label, or a badge.
    Label,
    /// A tool or a package, going by the words around it.
    Dependency,
    /// All that a `VERSION` file holds.
    VersionFile,
    /// Nothing that a reader knows.
    Bare,
}

/// What a place named at the last releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Course {
    /// Each release's own version.
    Followed { spelling: Spelling, habit: Habit },
    /// Each release's own version, and something else since.
    Strayed,
    /// The release before each, as OLM's `replaces` does.
    Lagged(Spelling),
    /// The same thing each time, while the releases edited other places.
    SatOut,
    /// What it names now, but not for as long as is known, or only at one release.
    Forgotten,
    /// Numbers that were not the releases'.
    Unrelated,
}

impl Course {
    /// Whether releases edit the place, so that it matters whatever it names now.
    pub fn moves(&self) -> bool {
        matches!(
            self,
            Self::Followed { .. } | Self::Strayed | Self::Lagged(_)
        )
    }
}

/// At which of the last releases a place followed, from the weakest evidence to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// Not at the last one of the goal's kind: a minor, a patch or a candidate.
    Mostly,
    /// At that one, but not at all.
    LastTime,
    Always,
}

/// How a place writes a release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub prefix: String,
    pub suffix: String,
    /// It names only the release's line.
    pub is_line: bool,
}

impl Spelling {
    pub fn of(&self, release: &Exact) -> String {
        let Self { prefix, suffix, .. } = self;
        if self.is_line {
            format!("{prefix}{}{suffix}", release.line())
        } else {
            format!("{prefix}{release}{suffix}")
        }
    }
}

/// The Kubernetes labels among which a version is one, or the selector for such.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Labels {
    pub is_selector: bool,
    /// With the version's own.
    pub pairs: BTreeSet<(String, String)>,
}

/// Whose version it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Project,
    Stranger,
    Unknown,
}

/// Whether a node that already has the tag asks the registry again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PullPolicy {
    /// `Always`, or not known.
    #[default]
    Other,
    /// `IfNotPresent`, written.
    Cached,
    /// A Kubernetes container with no policy, which caches any tag but `latest`.
    Defaulted,
    Never,
}

impl PullPolicy {
    pub(super) fn written(policy: &str) -> Self {
        match policy {
            "IfNotPresent" => Self::Cached,
            "Never" => Self::Never,
            _ => Self::Other,
        }
    }
}

/// What a reference must lead to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReferenceKind {
    /// A container image.
    #[default]
    Image,
    /// A Helm chart.
    Chart,
    /// Anything else that a registry holds, such as a Flux source or a Tekton bundle.
    Artifact,
}

/// How an image gets to a place without a registry, or why it never has to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// The project builds it. `link::builds` alone decides that.
    Built,
    /// Compose pulls it, and builds it if that fails.
    BuiltIfMissing,
    /// An overlay, a parent chart or a file of variables elsewhere replaces it.
    Replaced,
    /// The kustomization in its own folder replaces it, so it is never deployed as it is written.
    Overridden,
}

/// What a chart, or a variable before it, would make of another name. A later one allows less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Renaming {
    /// No chart has a say, or it was read and pulls whatever is written.
    #[default]
    Free,
    /// It takes another name, but may put a host before one that has none.
    WithinHost,
    /// It was not read.
    Unknown,
    /// It checks the names of its images.
    Refused,
}

impl Renaming {
    /// The value that makes Bitnami's charts take names that they do not know.
    pub const WAIVER: [&str; 3] = ["global", "security", "allowInsecureImages"];

    /// For the values of a chart that was not read.
    pub(super) fn unread(is_waived: bool) -> Self {
        if is_waived {
            Self::WithinHost
        } else {
            Self::Unknown
        }
    }
}

/// An image that the project builds.
#[derive(Clone, Debug)]
pub struct Build {
    pub image: ImageRef,
    /// The file that says so.
    pub file: TreePath,
}

/// The references in some files, and what kept any of them from being read in full.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub pins: Vec<Pin>,
    pub findings: Vec<Finding>,
    pub builds: Vec<Build>,
    /// The files that may install a chart from a repository, or name such a repository.
    pub installers: Vec<TreePath>,
}

/// What else is made from the variable that holds a tag. A later one allows fewer edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OtherUse {
    /// A name or a label, which cannot hold a digest.
    Name,
    /// It needs an exact release too.
    Url,
    /// Another project's image, which was not resolved and so cannot be verified.
    Image,
}

/// One place that pulls a reference. Several may share one spelling, as the users of a variable do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Use {
    pub file: TreePath,
    /// The line, or else 0.
    pub line: usize,
    /// It tells apart the uses that a template or an overlay makes on no line of its own.
    pub number: usize,
}

/// An unquoted tag that YAML reads as a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub written: String,
    /// `None` where the reader refuses a number, as kustomize does.
    pub read_back: Option<String>,
}

/// One place that names a version of something: an image, a chart, an artifact, a link, a label.
///
/// `place` is only where it is reported. Its parts may be written on other lines and in other
/// files, and be shared with other pins, so an edit goes through `spelling`, and can change
/// more pins than this one.
#[derive(Clone, Debug)]
pub struct Pin {
    /// The whole reference, put together from wherever its parts are written.
    pub spelling: Traced,
    pub resolution: Resolution,
    pub place: Place,
    /// What the file that holds it is.
    pub file: FileKind,
    /// What a marker comment on any of its lines says.
    pub mark: Option<Mark>,
    pub pull_policy: PullPolicy,
    /// The parts lie under separate keys, so a tag cannot be appended to the name.
    pub is_split: bool,
    /// An override or a template picks this by name, so renaming it would undo that.
    pub is_selected: bool,
    pub renaming: Renaming,
    pub supply: Option<Supply>,
    pub kind: ReferenceKind,
    /// Where the name is written. A chart or an overlay that replaces this finds it by that.
    pub subject: Option<Spot>,
    pub details: Option<Box<Details>>,
}

/// What few pins have, kept apart so that large scans stay small.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub number: Option<Number>,
    /// The inside of an empty `digest: ""`.
    pub spare_digest: Option<Spot>,
    /// A digest beside the tag that the chart is not using now, and that must not be left behind.
    pub idle_digest: Option<Traced>,
    /// The `appVersion` that supplies the tag.
    pub app_version: Option<Place>,
    /// How that may be replaced. `None` unless all of it goes into the tag.
    pub app_version_form: Option<Form>,
    /// Known for own images alone.
    pub other_use: Option<OtherUse>,
    /// Its file shows it as one of several releases.
    pub is_in_catalogue: bool,
    /// Its sentence, or its row of a table, is true of that version alone.
    pub is_dated: bool,
    /// Known only to the commands that edit or judge versions.
    pub course: Option<Course>,
    /// Its path names the release that is being prepared or expected.
    pub is_of_this_release: bool,
    /// It is a key of a map.
    pub is_key: bool,
    /// It lies outside the files that are read, and one of those deploys it.
    pub is_inherited: bool,
    pub supplied: Option<Supplied>,
    /// Empty if it is pulled only where it is reported.
    pub uses: BTreeSet<Use>,
}

impl Pin {
    /// A pin of which nothing more is known.
    pub fn new(spelling: Traced, resolution: Resolution, place: Place, file: FileKind) -> Self {
        Self {
            spelling,
            resolution,
            place,
            file,
            mark: None,
            pull_policy: PullPolicy::Other,
            is_split: false,
            is_selected: false,
            renaming: Renaming::Free,
            supply: None,
            kind: ReferenceKind::Image,
            subject: None,
            details: None,
        }
    }

    pub fn text(&self) -> &str {
        self.spelling.as_str()
    }

    pub fn image(&self) -> Option<&ImageRef> {
        match &self.resolution {
            Resolution::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn mention(&self) -> Option<&Mention> {
        match &self.resolution {
            Resolution::Version(mention) => Some(mention),
            _ => None,
        }
    }

    /// Its tag, if it names an image and has one.
    pub fn tag(&self) -> Option<&str> {
        Some(self.image()?.tag.as_ref()?.as_str())
    }

    /// How the last releases spelled their exact version here, if they did.
    pub fn followed_as(&self) -> Option<&Spelling> {
        match &self.details().course {
            Some(Course::Followed { spelling, .. }) if !spelling.is_line => Some(spelling),
            _ => None,
        }
    }

    pub fn details(&self) -> &Details {
        static NONE: LazyLock<Details> = LazyLock::new(Details::default);
        self.details.as_deref().unwrap_or(&NONE)
    }

    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// Every place that pulls it.
    pub fn uses(&self) -> BTreeSet<Use> {
        let mut uses = self.details().uses.clone();
        if uses.is_empty() {
            uses.insert(Use {
                file: self.place.path.clone(),
                line: self.place.line,
                number: 0,
            });
        }
        uses
    }

    pub fn add_uses(&mut self, more: impl IntoIterator<Item = Use>) {
        if self.details().uses.is_empty() {
            self.details_mut().uses = self.uses();
        }
        self.details_mut().uses.extend(more);
    }

    /// Whether a default installation leaves out the fetched chart that pulls it.
    pub fn is_off(&self) -> bool {
        self.details()
            .supplied
            .as_ref()
            .is_some_and(|supplied| supplied.is_off)
    }

    pub fn number(&self) -> Option<&Number> {
        self.details.as_ref()?.number.as_ref()
    }

    pub fn spare_digest(&self) -> Option<&Spot> {
        self.details.as_ref()?.spare_digest.as_ref()
    }

    pub fn idle_digest(&self) -> Option<&Traced> {
        self.details.as_ref()?.idle_digest.as_ref()
    }

    pub fn app_version(&self) -> Option<&Place> {
        self.details.as_ref()?.app_version.as_ref()
    }

    pub fn other_use(&self) -> Option<OtherUse> {
        self.details.as_ref()?.other_use
    }

    /// Whether its tag must name an exact release, as `appVersion` and a part of a URL must.
    pub fn needs_release(&self) -> bool {
        self.app_version().is_some() || self.other_use() >= Some(OtherUse::Url)
    }

    /// A reference that only a renderer's output shows, reported at `place` in its source.
    pub fn rendered_at(self, place: &Place) -> Self {
        Self {
            spelling: self.text().into(),
            place: place.clone(),
            file: FileKind::deployed(&place.path),
            subject: None,
            details: None,
            ..self
        }
    }
}

/// Orders by place, and keeps one of those that say the same in the same place.
pub fn sort_and_merge(pins: &mut Vec<Pin>) {
    pins.sort_by(by_place_and_text);
    pins.dedup_by(|later, kept| {
        let is_same = by_place_and_text(later, kept).is_eq();
        if is_same && !(later.details().uses.is_empty() && kept.details().uses.is_empty()) {
            kept.add_uses(later.uses());
        }
        if is_same {
            kept.renaming = kept.renaming.max(later.renaming);
        }
        // What one values file leaves off, another may switch on.
        if is_same && kept.is_off() && !later.is_off() {
            kept.details_mut()
                .supplied
                .clone_from(&later.details().supplied);
        }
        is_same
    });
}

fn by_place_and_text(a: &Pin, b: &Pin) -> Ordering {
    Ord::cmp(&a.place.path, &b.place.path)
        .then(a.place.line.cmp(&b.place.line))
        .then(a.place.column.cmp(&b.place.column))
        .then_with(|| a.text().cmp(b.text()))
}
