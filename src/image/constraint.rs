//! Chart versions and ranges of them, as Helm reads them.
//!
//! The `semver` crate orders the versions. Its ranges are Cargo's, which differ from Helm's in
//! their syntax, in what a bare version means, and in when a prerelease fits.

use semver::{BuildMetadata, Prerelease, Version};

/// A version that may have a `v`, and may lack its minor and patch numbers.
pub fn chart_version(text: &str) -> Option<Version> {
    let bound = Bound::parse(text)?;
    (!bound.has_wildcard).then_some(bound.version)
}

/// A range such as `^1.2`, `1.x.x-0` or `>=1.0.0 <2.0.0 || 3.1.4`.
#[derive(Debug)]
pub struct Constraint {
    /// A version must fit every comparison of one of these.
    alternatives: Vec<Vec<(Operator, Bound)>>,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    Less,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// The longer spellings come first.
const OPERATORS: [(&str, Operator); 12] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

/// A version of which only the first numbers may be given.
#[derive(Debug)]
struct Bound {
    /// With 0 for each number that is left open.
    version: Version,
    /// How many numbers are given.
    given: usize,
    has_wildcard: bool,
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        let alternatives = text.split("||").map(comparisons).collect::<Option<_>>()?;
        Some(Self { alternatives })
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|comparisons| {
            let names_prerelease = comparisons
                .iter()
                .any(|(_, bound)| !bound.version.pre.is_empty());
            (version.pre.is_empty() || names_prerelease)
                && comparisons
                    .iter()
                    .all(|(operator, bound)| bound.admits(*operator, version))
        })
    }
}

fn comparisons(text: &str) -> Option<Vec<(Operator, Bound)>> {
    let mut all: Vec<(Operator, Bound)> = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (mut operator, after) = OPERATORS
            .iter()
            .find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?)))?;
        rest = after.trim_start();
        // `1.2 - 1.4` includes both ends.
        if let Some(upper) = rest.strip_prefix("- ") {
            all.last_mut()?.0 = Operator::AtLeast;
            (operator, rest) = (Operator::AtMost, upper.trim_start());
        }
        let (bound, after) = rest.split_at(rest.find([' ', ',']).unwrap_or(rest.len()));
        all.push((operator, Bound::parse(bound)?));
        rest = after.trim_start_matches([' ', ',']);
    }
    (!all.is_empty()).then_some(all)
}

impl Bound {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let (numbers, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let (mut values, mut given, mut has_wildcard) = ([0; 3], 0, false);
        for (index, number) in numbers.split('.').enumerate() {
            let value = values.get_mut(index)?;
            if matches!(number, "x" | "X" | "*") {
                has_wildcard = true;
            } else if !has_wildcard {
                *value = number.parse().ok()?;
                given += 1;
            }
        }
        let [major, minor, patch] = values;
        let version = Version {
            pre: Prerelease::new(prerelease).ok()?,
            build: BuildMetadata::new(build).ok()?,
            ..Version::new(major, minor, patch)
        };
        Some(Self {
            version,
            given,
            has_wildcard,
        })
    }

    fn admits(&self, operator: Operator, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let (theirs, ours) = (numbers(version), numbers(&self.version));
        let order = version.cmp_precedence(&self.version);
        let order_of_given = match self.given {
            3 => order,
            given => theirs[..given].cmp(&ours[..given]),
        };
        let shares = |count: usize| order.is_ge() && theirs[..count] == ours[..count];
        match (operator, self.given) {
            (Operator::Less, _) => order.is_lt(),
            (Operator::AtLeast, _) => order.is_ge(),
            // Helm compares with 0.0.0 here, though `*` is any version elsewhere.
            (Operator::Greater, 0) => order.is_gt(),
            (Operator::AtMost, 0) => theirs[..2] == [0, 0],
            (Operator::NotEqual, 0) => order.is_ne(),
            (Operator::Caret, 0) => shares(3),
            (Operator::Greater, _) => order_of_given.is_gt(),
            (Operator::AtMost, _) => order_of_given.is_le(),
            (Operator::NotEqual, 2) => order_of_given.is_ne() || version.pre != self.version.pre,
            (Operator::NotEqual, _) => order_of_given.is_ne(),
            (Operator::Equal, 3) => order.is_eq(),
            (Operator::Tilde, 3) if ours == [0; 3] => shares(0),
            (Operator::Equal | Operator::Tilde, given) => shares(given.min(2)),
            (Operator::Caret, given) => {
                let zeros = ours.iter().take_while(|number| **number == 0).count();
                shares(given.min(zeros + 1))
            }
        }
    }
}
