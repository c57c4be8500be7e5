//! Which tag suffixes float on their own.

use std::str::FromStr;
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};
use regex::Regex;

use crate::image::{Variant, is_one_off_build};
use crate::pattern;

/// One entry of `variants`.
#[derive(Clone, Debug)]
pub enum VariantPattern {
    Literal(Variant),
    Wild(GlobMatcher),
}

impl VariantPattern {
    pub fn matches(&self, suffix: &str) -> bool {
        static UNSTABLE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i-u)[-_.](rc|alpha|beta|pre|preview|dev|devel|develop|snapshot|canary|nightly|head|next",
                r"|main|master|trunk|unstable|milestone|ea|cr|(pr|mr)[-_.]?[0-9]|[abm][0-9])[0-9]*([-_.]|$)",
                r"|^[-_]r?[0-9.]+$",
            ))
        });
        static ARCHITECTURE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"[-_](amd64|x86_64|i?386|arm(32|64)?(v[5-8])?|armhf|aarch64|ppc64le|s390x|riscv64|mips64le|loong64)([-_]|$)",
            )
        });
        match self {
            Self::Literal(variant) => variant.as_str() == suffix,
            Self::Wild(glob) => {
                // The parts of a multi-platform image count only if the pattern asks for them.
                let is_bare = !glob.glob().glob().contains(char::is_alphanumeric);
                let is_part = is_bare && ARCHITECTURE.is_match(suffix);
                glob.is_match(suffix)
                    && !is_part
                    && !UNSTABLE.is_match(suffix)
                    && !is_one_off_build(suffix)
            }
        }
    }
}

impl FromStr for VariantPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('*') {
            return text.parse().map(Self::Literal);
        }
        match (text.replace('*', "-a").parse::<Variant>(), Glob::new(text)) {
            (Ok(_), Ok(glob)) => Ok(Self::Wild(glob.compile_matcher())),
            _ => Err(format!(
                "`{text}` is not a variant: write a tag suffix such as \"-alpine*\", or \"*\""
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_takes_flavours_and_no_build_of_a_branch_or_for_one_platform() {
        let star: VariantPattern = "*".parse().unwrap();
        for suffix in ["-alpine", "-alpine3.22", "-slim-bookworm", "-fips", "-prod"] {
            assert!(star.matches(suffix), "{suffix}");
        }
        for suffix in [
            "-rc1",
            "-pr-12",
            "-main",
            "-devel",
            "-unstable",
            "-amd64",
            "-amd64-fips",
        ] {
            assert!(!star.matches(suffix), "{suffix}");
        }
    }
}
