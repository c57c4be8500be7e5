//! `os/architecture[/variant]`.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Platform(Box<str>);
spelled!(Platform);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a platform: write OS/ARCH, such as linux/arm64")]
pub struct PlatformError(String);

impl Platform {
    /// `None` for the `unknown/unknown` that marks an attestation.
    pub fn new(os: &str, architecture: &str, variant: Option<&str>) -> Option<Self> {
        if [os, architecture]
            .iter()
            .any(|part| part.is_empty() || *part == "unknown")
        {
            return None;
        }
        let variant = variant.filter(|variant| !variant.is_empty());
        let parts: Vec<&str> = [os, architecture].into_iter().chain(variant).collect();
        Some(Self(parts.join("/").into()))
    }

    /// Whether this meets a user's requirement; one with no variant takes any.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        self.same_as(wanted)
            || self
                .0
                .strip_prefix(wanted.as_str())
                .is_some_and(|rest| rest.starts_with('/'))
    }

    /// Equality, with an architecture's default variant written or not.
    pub fn same_as(&self, other: &Self) -> bool {
        self.without_default_variant() == other.without_default_variant()
    }

    fn without_default_variant(&self) -> &str {
        let defaulted = ["/arm64/v8", "/amd64/v1", "/arm/v7"]
            .iter()
            .any(|end| self.0.ends_with(end));
        self.0
            .rsplit_once('/')
            .filter(|_| defaulted)
            .map_or(&self.0, |(rest, _)| rest)
    }
}

impl FromStr for Platform {
    type Err = PlatformError;

    fn from_str(text: &str) -> Result<Self, PlatformError> {
        let platform = match text.to_ascii_lowercase().split('/').collect::<Vec<_>>()[..] {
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
