//! Every kind of evidence, with its rank and what it may decide.

/// On any one question, a later rank never overrules an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Marker,
    Config,
    Fact,
    Role,
    Wording,
    Default,
}

impl Rank {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Marker => "marker",
            Self::Config => "config",
            Self::Fact => "fact",
            Self::Role => "role",
            Self::Wording => "wording",
            Self::Default => "default",
        }
    }
}

/// Which findings are lowered to a warning. Each covers those before it, but for `Everything`,
/// which leaves an outage as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    Nothing,
    /// `denied`.
    Refusal,
    /// `missing` and `broken`.
    Miss,
    /// `unverified`, since a host that does not exist gives no answer.
    Silence,
    /// Every finding at the place, such as `invalid-reference`.
    Everything,
}

/// What a piece of evidence says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    LookUp,
    Spare,
    Lower(Leniency),
    /// It is current, so it belongs on its branch's line.
    Move,
    Hold,
    /// Even if it is held, it moves when it names the version that a release leaves.
    Follow,
    /// `live` and `version-files` name a whole file, and do not mean this pin in it.
    Except,
    /// It is meant to stay, so advice to change it is of no use.
    Past,
}

/// One thing that is known of a pin. [`Evidence::text`] says each in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Pulled,
    IgnoreMarker,
    LiveMarker,
    VersionMarker,
    IgnoreImagesKey,
    StrictKey,
    LenientKey,
    HistoryKey,
    LiveKey,
    VersionFilesKey,
    ThisRelease,
    Followed,
    Predecessor,
    Strayed,
    SatOut,
    OtherNumber,
    VersionFile,
    NeverPulled,
    Built,
    BuiltIfMissing,
    Replaced,
    Overridden,
    ReservedHost,
    Managed,
    Unpublishable,
    ClosedRegistry,
    Packed,
    Inherited,
    ChartDefault,
    SwitchedOff,
    StrangersNumber,
    Test,
    Script,
    Source,
    StrangerInSource,
    Notes,
    Design,
    UpgradeGuide,
    Migration,
    Archive,
    VersionedPath,
    LockFile,
    Record,
    Blank,
    MadeUp,
    Placeholder,
    PlaceholderHost,
    MadeUpSample,
    Unstamped,
    Dated,
    ThrowawayBuild,
    OneOffBuild,
    Catalogue,
    SeveralInDoc,
    PrivateInDoc,
    UnknownNumber,
}

impl Evidence {
    pub fn rank(self) -> Rank {
        self.row().0
    }

    pub fn effects(self) -> &'static [Effect] {
        self.row().1
    }

    /// Completes "since" and "left alone:".
    pub fn text(self) -> &'static str {
        self.row().2
    }

    pub fn is_exception(self) -> bool {
        self.effects().contains(&Effect::Except)
    }

    #[rustfmt::skip]
    fn row(self) -> (Rank, &'static [Effect], &'static str) {
        use Effect::{Except, Follow, Hold, LookUp, Lower, Move, Past, Spare};
        use Leniency::{Everything, Miss, Nothing, Refusal, Silence};
        use Rank::{Config, Default, Fact, Marker, Role, Wording};
        match self {
            Self::Pulled => (Default, &[], "its file pulls it, and nothing speaks against that"),
            Self::IgnoreMarker => (Marker, &[Spare, Hold], "a `tagbuoy: ignore` comment covers it"),
            Self::LiveMarker => (Marker, &[LookUp, Lower(Nothing), Move], "a `tagbuoy: live` comment covers it"),
            Self::VersionMarker => (Marker, &[Follow], "a `tagbuoy: version` comment covers it"),
            Self::IgnoreImagesKey => (Config, &[Spare, Hold, Except], "`ignore-images` names it"),
            Self::StrictKey => (Config, &[Lower(Nothing)], "`strict` names this file"),
            Self::LenientKey => (Config, &[Lower(Everything)], "`lenient` names this file"),
            Self::HistoryKey => (Config, &[Hold, Except, Past], "`history` names this file"),
            Self::LiveKey => (Config, &[Lower(Nothing), Move], "`live` names this file"),
            Self::VersionFilesKey => (Config, &[Follow], "`version-files` names this file"),
            Self::ThisRelease => (Fact, &[Move], "its path names this very release"),
            Self::Followed => (Fact, &[Follow], "it followed the last releases"),
            Self::Predecessor => (Fact, &[Follow], "at each of the last releases it named the one before"),
            Self::Strayed => (Fact, &[Follow, Hold], "it followed the last releases, and has another number now; --from VERSION moves that"),
            Self::SatOut => (Fact, &[Hold, Past], "it sat out the last releases; if it should move, mark the line `tagbuoy: version` or `live`"),
            Self::OtherNumber => (Fact, &[Hold, Past], "at the last releases it held another number; if it should move, mark the line `tagbuoy: version`"),
            Self::VersionFile => (Fact, &[Follow], "it is the project's `VERSION` file"),
            Self::NeverPulled => (Fact, &[Spare, Hold, Except], "its pull policy is Never"),
            Self::Built => (Fact, &[Spare, Hold, Except], "the project builds it"),
            Self::BuiltIfMissing => (Fact, &[Lower(Miss)], "Compose builds it if the pull fails"),
            Self::Replaced => (Fact, &[Spare], "an overlay, a parent chart or a file of variables replaces it"),
            Self::Overridden => (Fact, &[Spare, Hold, Except], "the kustomization beside it replaces it"),
            Self::ReservedHost => (Fact, &[Spare], "a test, script, doc or sample names a local or example host"),
            Self::Managed => (Fact, &[Spare, Hold, Except], "a build service supplies it, and no registry does"),
            Self::Unpublishable => (Fact, &[Lower(Miss)], "nobody can publish this name, so it is usually built locally"),
            Self::ClosedRegistry => (Fact, &[Lower(Miss)], "this registry serves no strangers"),
            Self::Packed => (Fact, &[Hold, Except], "it is in an archive"),
            Self::Inherited => (Fact, &[Hold, Except], "it lies in `vendor/`, or outside the paths given"),
            Self::ChartDefault => (Fact, &[Hold, Except], "it is the default of a chart that is fetched"),
            Self::SwitchedOff => (Fact, &[Lower(Everything)], "its dependency is off by default, or only the chart's tests pull it"),
            Self::StrangersNumber => (Fact, &[Hold, Except], "it is another project's equal number"),
            Self::Test => (Role, &[Lower(Everything), Hold], "it is in a test or fixture"),
            Self::Script => (Role, &[Lower(Everything), Hold], "it is in a script, its settings or a CI file, where it may be built first"),
            Self::Source => (Role, &[Hold], "it is in source code, where it may be a push target"),
            Self::StrangerInSource => (Role, &[Lower(Everything)], "it is another project's image in source code, which may never pull it"),
            Self::Notes => (Role, &[Hold, Past], "it is in a changelog, release notes or a news post"),
            Self::Design => (Role, &[Lower(Everything), Hold, Past], "it is in a design document"),
            Self::UpgradeGuide => (Role, &[Hold, Past], "it is in an upgrade guide"),
            Self::Migration => (Role, &[Hold], "it is in a doc about a migration"),
            Self::Archive => (Role, &[Lower(Everything), Hold, Past], "it is in a folder of retired files"),
            Self::VersionedPath => (Role, &[Hold, Past], "its path names a version"),
            Self::LockFile => (Fact, &[Hold, Except, Past], "a package manager writes this file"),
            Self::Record => (Role, &[Lower(Everything)], "it is in a record of the past"),
            Self::Blank => (Wording, &[Spare, Hold, Except], "it is a placeholder, to be filled in before use"),
            Self::MadeUp => (Wording, &[Spare, Hold, Except], "it looks made up, to show the form of a name"),
            Self::Placeholder => (Wording, &[Lower(Miss), Hold, Except], "it looks like a placeholder"),
            Self::PlaceholderHost => (Wording, &[Lower(Silence), Hold, Except], "its host looks like a placeholder"),
            Self::MadeUpSample => (Wording, &[Lower(Miss)], "it looks made up for a sample"),
            Self::Unstamped => (Wording, &[Lower(Miss)], "an `appVersion` of 0.0.1 is usually set when the chart is packaged"),
            Self::Dated => (Wording, &[Lower(Everything), Hold, Past], "its sentence or its row is about that very version"),
            Self::ThrowawayBuild => (Wording, &[Lower(Everything), Hold, Past], "a doc names the build of a pull request or of a working tree"),
            Self::OneOffBuild => (Wording, &[Hold], "a doc names the build of one commit"),
            Self::Catalogue => (Wording, &[Hold, Past], "this file offers several releases of one image"),
            Self::SeveralInDoc => (Wording, &[Lower(Everything), Hold, Past], "this doc shows several releases"),
            Self::PrivateInDoc => (Wording, &[Lower(Refusal)], "a doc may show somebody's private image"),
            Self::UnknownNumber => (Wording, &[Hold], "it is the old version; if it should move, list the file in `version-files` or mark the line `tagbuoy: version`"),
        }
    }
}
