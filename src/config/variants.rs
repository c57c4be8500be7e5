//! Which tag suffixes float on their own.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use crate::image::{Variant, is_one_off_build};
use crate::words::WORDS;

/// One entry of `variants`.
#[derive(Clone, Debug)]
pub enum VariantPattern {
    Literal(Variant),
    Wild(GlobMatcher),
}

impl VariantPattern {
    pub fn matches(&self, suffix: &str) -> bool {
        match self {
            Self::Literal(variant) => variant.as_str() == suffix,
            Self::Wild(glob) => {
                // The parts of a multi-platform image count only if the pattern asks for them.
                let is_bare = !glob.glob().glob().contains(char::is_alphanumeric);
                let is_part = is_bare && WORDS.architecture.has(suffix);
                glob.is_match(suffix)
                    && !is_part
                    && !is_unstable(suffix)
                    && !is_one_off_build(suffix)
            }
        }
    }
}

/// Whether `suffix` marks a prerelease, a development build or a rebuild, such as `-rc.1`, `-b2` or `-r1`.
fn is_unstable(suffix: &str) -> bool {
    let is_numbered = |part: &str, prefixes: &[&str]| {
        let mut rests = prefixes
            .iter()
            .filter_map(|prefix| part.strip_prefix(prefix));
        rests.any(|rest| {
            !rest.is_empty()
                && rest
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'.')
        })
    };
    let bare = suffix.trim_start_matches(['-', '_']);
    WORDS.unstable_suffix.has(suffix)
        || is_numbered(bare, &["", "r"])
        || bare
            .split(['-', '_', '.'])
            .any(|part| is_numbered(part, &["a", "b", "m", "M"]))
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
