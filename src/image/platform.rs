//! `os/architecture[/variant]`.

use std::str::FromStr;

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

    /// For Windows, with the build in `os_version` as containerd spells it: `windows(10.0.17763)/amd64`.
    /// The revision after it changes every month, and decides nothing.
    pub(crate) fn with_build(self, os_version: Option<&str>) -> Self {
        let build: Vec<&str> = os_version
            .unwrap_or_default()
            .split_terminator('.')
            .take(3)
            .collect();
        match self.0.strip_prefix("windows/") {
            Some(rest) if !build.is_empty() => {
                Self(format!("windows({})/{rest}", build.join(".")).into())
            }
            _ => self,
        }
    }

    pub(crate) fn without_build(&self) -> Self {
        match (self.0.split_once('('), self.0.split_once(')')) {
            (Some((os, _)), Some((_, rest))) => Self(format!("{os}{rest}").into()),
            _ => self.clone(),
        }
    }

    /// Whether containerd on a `wanted` machine takes this. It would also take a 32-bit image, which
    /// is not what anyone who names the 64-bit platform asks for.
    pub(crate) fn satisfies(&self, wanted: &Self) -> bool {
        let (image, machine) = (self.normalized(), wanted.normalized());
        let level = |variant: &str| variant.parse::<f32>().ok();
        let fits = match (level(image.variant), level(machine.variant)) {
            (Some(needed), Some(present)) => needed <= present,
            _ => image.variant == machine.variant,
        };
        fits && image.is_for_system_of(&machine)
    }

    /// Equality, whatever the spelling.
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        let (this, other) = (self.normalized(), other.normalized());
        this.variant == other.variant && this.is_for_system_of(&other)
    }

    /// Whether the two agree but for the variant, which a config often leaves out.
    pub(crate) fn has_system_of(&self, other: &Self) -> bool {
        self.normalized().is_for_system_of(&other.normalized())
    }

    fn normalized(&self) -> Parts<'_> {
        let mut parts = self.0.splitn(3, '/');
        let [system, architecture, variant] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let (os, build) = system
            .trim_end_matches(')')
            .split_once('(')
            .unwrap_or((system, ""));
        let (architecture, usual) = match architecture {
            "amd64" | "x86_64" | "x86-64" => ("amd64", "1"),
            "arm64" | "aarch64" => ("arm64", "8"),
            "arm" | "armhf" => ("arm", "7"),
            "armel" => ("arm", "6"),
            "i386" => ("386", ""),
            other => (other, ""),
        };
        let variant = variant.trim_start_matches('v').trim_end_matches(".0");
        Parts {
            os: if os == "macos" { "darwin" } else { os },
            build,
            architecture,
            variant: if variant.is_empty() { usual } else { variant },
        }
    }
}

struct Parts<'a> {
    os: &'a str,
    /// Empty for any.
    build: &'a str,
    architecture: &'a str,
    /// Without its `v`.
    variant: &'a str,
}

impl Parts<'_> {
    fn is_for_system_of(&self, other: &Self) -> bool {
        let builds_agree =
            self.build == other.build || self.build.is_empty() || other.build.is_empty();
        builds_agree && (self.os, self.architecture) == (other.os, other.architecture)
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
        for (image, machine, is_taken) in [
            ("linux/arm64", "linux/arm", false),
            ("linux/amd64/v3", "linux/amd64", false),
            ("linux/amd64", "linux/amd64/v3", true),
            ("linux/arm/v6", "linux/arm/v7", true),
            ("linux/arm/v7", "linux/arm/v6", false),
            ("linux/aarch64", "linux/arm64/v8", true),
            ("linux/arm64/v9", "linux/arm64", false),
            ("linux/386", "linux/amd64", false),
            ("windows(10.0.17763)/amd64", "windows/amd64", true),
            (
                "windows(10.0.17763)/amd64",
                "windows(10.0.20348)/amd64",
                false,
            ),
        ] {
            assert_eq!(
                platform(image).satisfies(&platform(machine)),
                is_taken,
                "{image} on {machine}"
            );
        }
    }
}
