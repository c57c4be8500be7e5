//! Ranges of versions, for `lines` and `[aliases]`.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use semver::{Op, VersionReq};

use crate::image::{Line, Version};
use crate::pattern;

#[derive(Clone, Debug)]
pub struct VersionRange {
    requirement: VersionReq,
    /// It was written with no operator.
    is_bare: bool,
}

impl VersionRange {
    pub fn holds(&self, version: Version) -> bool {
        self.holds_patch(version.line, version.patch.into())
    }

    /// Whether any patch of `line` is in the range.
    pub fn holds_line(&self, line: Line) -> bool {
        let named = self
            .requirement
            .comparators
            .iter()
            .filter_map(|comparator| comparator.patch);
        let mut patches = [0, u64::from(u32::MAX)].into_iter().chain(named);
        patches.any(|patch| self.holds_patch(line, patch))
    }

    /// The same, under any major that the range names.
    pub fn holds_minor(&self, minor: u32) -> bool {
        let mut majors = self
            .requirement
            .comparators
            .iter()
            .flat_map(|comparator| u32::try_from(comparator.major));
        self.requirement.comparators.is_empty()
            || majors.any(|major| self.holds_line(Line::new(major, minor)))
    }

    /// For an alias, in which a bare `1.2.3` names that release, and not every later 1.x too.
    pub fn with_bare_release_exact(mut self) -> Self {
        if let [only] = &mut self.requirement.comparators[..]
            && self.is_bare
            && only.patch.is_some()
        {
            only.op = Op::Exact;
        }
        self
    }

    fn holds_patch(&self, line: Line, patch: u64) -> bool {
        self.requirement.matches(&semver::Version::new(
            line.major.into(),
            line.minor.into(),
            patch,
        ))
    }
}

impl FromStr for VersionRange {
    type Err = String;

    fn from_str(range: &str) -> Result<Self, String> {
        static PADDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[^0-9])0+([0-9])"));
        // Cargo's dialect would read a bare 1.34 as "1.34 and every later 1.x".
        let exact = if range.parse::<Line>().is_ok() {
            "="
        } else {
            ""
        };
        let plain = range.replace('v', "");
        let unpadded = format!("{exact}{}", PADDING.replace_all(&plain, "${1}${2}"));
        match unpadded.parse() {
            Ok(requirement) => Ok(Self {
                requirement,
                is_bare: plain.trim_start().starts_with(|c: char| c.is_ascii_digit()),
            }),
            Err(error) => Err(format!(
                "`{range}` is not a semver range ({error}); write \">=1.34\" or \">=1.32, <1.36\""
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_a_line_when_it_holds_any_patch() {
        let holds = |range: &str, line: &str| {
            range
                .parse::<VersionRange>()
                .unwrap()
                .holds_line(line.parse().unwrap())
        };
        assert!(holds(">=1.34.2", "1.34") && holds(">=v1.34", "2.0") && holds("1.34", "1.34"));
        assert!(!holds(">=1.34", "1.4") && !holds("1.34", "1.35") && !holds(">1.34", "1.34"));
        assert!(
            holds(">=2026.07", "2026.10")
                && !holds(">=2026.07", "2026.02")
                && holds("<1.100", "1.99")
        );
    }
}
