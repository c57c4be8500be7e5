//! The rules: their stable ids, default severities and summaries.

use std::str::FromStr;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// For information.
    Note,
    /// Fails a run only under `--strict`.
    Warning,
    /// Fails a run.
    Error,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($name,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$name => Severity::$severity,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$name => $summary,)* }
            }
        }
    };
}

rules! {
    Missing "missing" Error "The registry has no such image",
    Denied "denied" Error "The image is private or gone",
    Broken "broken" Error "The tag resolves, but a child manifest or a required platform is absent",
    LoginRequired "login-required" Error "Only those who log in can pull this image",
    InvalidReference "invalid-reference" Error "No runtime accepts this reference",
    WrongLine "wrong-line" Error "An own image names another line than its branch",
    WrongVersion "wrong-version" Error "An own image is not at the expected release",
    Withdrawn "withdrawn" Error "A live file pulls a release that is withdrawn",
    NumericTag "numeric-tag" Error "YAML reads this tag as a number",
    FloatingAbsent "floating-absent" Error "A line has releases but no floating tag",
    FloatingStale "floating-stale" Error "A floating tag is not on its newest release",
    FloatingDiverged "floating-diverged" Error "A floating tag equals no release that it may be moved from",
    PlatformLost "platform-lost" Error "A release lacks a platform that came before it, or that is required",
    MirrorDiffers "mirror-differs" Error "A mirror lacks a release, or has another digest for it",
    ImmutableTag "immutable-tag" Error "The registry does not let this tag move",
    PendingEdit "pending-edit" Error "A rewrite would change this reference",
    RefusedChange "refused-change" Error "A change was unsafe, or its destination refused it",
    Unschedulable "unschedulable" Error "No node of a fresh cluster accepts this workload",
    InvalidWorkload "invalid-workload" Error "The API server refuses this workload",
    RemovedApi "removed-api" Error "The cluster no longer serves this API version",
    DigestDrift "digest-drift" Warning "The tag no longer equals the digest beside it",
    UnusedOverride "unused-override" Warning "A kustomization's image entry matches nothing",
    MovedRegistry "moved-registry" Warning "The registry has moved",
    StalePullPolicy "stale-pull-policy" Warning "Nodes keep a cached copy of this floating tag",
    UnreferencedImage "unreferenced-image" Warning "No file names this own image",
    UnbuiltRelease "unbuilt-release" Warning "A release's git tag has no image",
    UnreleasedLine "unreleased-line" Warning "The line has no release yet",
    LockstepAhead "lockstep-ahead" Warning "A floating tag is ahead of the release that all images have",
    NoReleaseBranch "no-release-branch" Warning "The config's branch pattern matches no supported branch",
    BranchModified "branch-modified" Warning "A person has committed to a tagbuoy branch",
    InvalidYaml "invalid-yaml" Warning "The file does not parse, and was scanned line by line",
    Unverified "unverified" Warning "Something could not be verified or finished",
    Unreadable "unreadable" Warning "A file could not be read",
    Pending "pending" Note "An own image names a release that is not pushed yet",
    NeedsBootstrap "needs-bootstrap" Note "Workloads wait for a cloud controller manager or a CNI",
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        Self::ALL
            .iter()
            .copied()
            .find(|rule| rule.id() == id)
            .ok_or_else(|| {
                let nearest = crate::text::nearest(id, Self::ALL.iter().map(|rule| rule.id()));
                format!(
                    "unknown rule `{id}`; the nearest known rule is `{}`",
                    nearest.unwrap_or_default()
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_documented_with_both_examples() {
        let docs =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md")).unwrap();
        for rule in Rule::ALL {
            let heading = format!("{}\n", rule.id());
            let entry = docs
                .split("\n### ")
                .find(|entry| entry.starts_with(&heading))
                .unwrap_or_else(|| panic!("{rule:?}"));
            assert!(
                entry.contains("# bad") && entry.contains("# good"),
                "{}",
                rule.id()
            );
            assert!(
                entry
                    .to_lowercase()
                    .contains(&format!("\n{}.", rule.severity().name())),
                "{}",
                rule.id()
            );
        }
    }
}
