//! `os/architecture[/variant]`.

use std::str::FromStr;

/// The variants that a runtime assumes where none is written, each after its architecture.
const DEFAULT_VARIANTS: [&str; 3] = ["/arm64/v8", "/amd64/v1", "/arm/v7"];

/// What an image runs on: `os/architecture[/variant]`, such as `linux/arm64`.
///
/// Parsing lower-cases the text. Equality is that of the spelling, so `linux/arm64` and
/// `linux/arm64/v8` differ, though runtimes take them for the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Platform(Box<str>);
spelled!(Platform);

/// The text is not a [`Platform`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a platform: write OS/ARCH, such as linux/arm64")]
pub struct PlatformError(String);

impl Platform {
    /// `None` for the `unknown/unknown` that marks an attestation.
    pub(crate) fn new(os: &str, architecture: &str, variant: Option<&str>) -> Option<Self> {
        if matches!(os, "" | "unknown") || matches!(architecture, "" | "unknown") {
            return None;
        }
        let text = match variant {
            None | Some("") => format!("{os}/{architecture}"),
            Some(variant) => format!("{os}/{architecture}/{variant}"),
        };
        Some(Self(text.into()))
    }

    /// Whether this meets a user's requirement; one with no variant takes any.
    pub(crate) fn satisfies(&self, wanted: &Self) -> bool {
        let is_variant_of_wanted = self
            .0
            .strip_prefix(wanted.as_str())
            .is_some_and(|rest| rest.starts_with('/'));
        is_variant_of_wanted || self.same_as(wanted)
    }

    /// Equality, with an architecture's default variant written or not.
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        self.without_default_variant() == other.without_default_variant()
    }

    fn without_default_variant(&self) -> &str {
        if DEFAULT_VARIANTS.iter().any(|end| self.0.ends_with(end))
            && let Some((rest, _variant)) = self.0.rsplit_once('/')
        {
            return rest;
        }
        &self.0
    }
}

impl FromStr for Platform {
    type Err = PlatformError;

    fn from_str(text: &str) -> Result<Self, PlatformError> {
        let lower_case = text.to_ascii_lowercase();
        let parts: Vec<&str> = lower_case.split('/').collect();
        let platform = match parts[..] {
            [os, architecture] => Self::new(os, architecture, None),
            [os, architecture, variant] => Self::new(os, architecture, Some(variant)),
            _ => None,
        };
        platform.ok_or_else(|| PlatformError(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_match_as_runtimes_match_them() {
        let platform = |text: &str| text.parse::<Platform>().unwrap();
        assert!(platform("linux/arm64").same_as(&platform("linux/arm64/v8")));
        assert!(platform("linux/arm/v6").satisfies(&platform("linux/arm")));
        assert!(!platform("linux/arm/v6").same_as(&platform("linux/arm/v7")));
        assert!(!platform("linux/arm64").satisfies(&platform("linux/arm")));
    }
}
