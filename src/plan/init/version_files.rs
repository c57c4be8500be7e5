//! Which files follow the version, going by what earlier releases changed in them.

use std::collections::{BTreeMap, HashSet};

use super::{Guess, path_pattern};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::versions::{shape, whole};
use crate::image::Exact;
use crate::source::{TreePath, lines};

/// Of the lines that name the version, this many in four must have followed it before.
const FOLLOWING_IN_FOUR: usize = 3;

/// The lines of one file that name the current version, and that no rewrite would change.
pub struct Unmoved {
    pub path: TreePath,
    pub text: String,
    /// The version, without its `v`, and the numbers of its lines, from 1.
    pub lines: BTreeMap<String, Vec<usize>>,
}

impl Unmoved {
    /// Where it was at `release`, which differs if its path names the current line.
    pub fn path_for(&self, release: &Exact) -> TreePath {
        let mut path = self.path.as_str().to_owned();
        for current in self
            .lines
            .keys()
            .filter_map(|version| Exact::parse(version))
        {
            if let Some(span) = whole(self.path.as_str(), &current.line().to_string()).next() {
                path.replace_range(span, &release.line().to_string());
                break;
            }
        }
        TreePath::root().join(&path)
    }
}

/// That file at an earlier time.
pub struct Earlier {
    pub text: String,
    pub change: Change,
}

pub enum Change {
    /// At a release, when a line that follows would have named one of these.
    Released(Vec<Exact>),
    /// Just before the commit that was tagged with this version.
    Before(Exact),
}

/// A pattern for the file, if its lines have followed earlier releases.
pub fn guess(file: &Unmoved, earlier: &[Earlier]) -> Option<Guess<String>> {
    let now: Vec<&str> = lines(&file.text).map(|(_, line)| line.trim()).collect();
    let standing: HashSet<&str> = now.iter().copied().collect();
    for (version, numbers) in &file.lines {
        let mut followed = BTreeMap::new();
        for then in earlier {
            // A line that is still there was added to, as in a list of releases.
            for (_, line) in lines(&then.text).filter(|(_, line)| !standing.contains(line.trim())) {
                if let Some(reason) = then.change.shown_by(line, version) {
                    followed.entry(shape(line)).or_insert(reason);
                }
            }
        }
        let reasons: Vec<&String> = numbers
            .iter()
            .filter_map(|number| now.get(number.checked_sub(1)?))
            .filter(|line| !names_kubernetes(line))
            .filter_map(|line| followed.get(&shape_naming(line, version)))
            .collect();
        if let Some(reason) = reasons.first()
            && reasons.len() * 4 >= numbers.len() * FOLLOWING_IN_FOUR
        {
            return Some(Guess::new(pattern(&file.path, version), *reason));
        }
    }
    None
}

impl Change {
    fn shown_by(&self, line: &str, current: &str) -> Option<String> {
        let names = |version: &Exact| whole(line, version.as_str()).next().is_some();
        match self {
            Self::Released(versions) => {
                let version = versions
                    .iter()
                    .find(|version| version.as_str() != current && names(version))?;
                Some(format!("it said {version} before"))
            }
            Self::Before(version) if version.as_str() == current => {
                Some(format!("the release commit of {version} changed it"))
            }
            Self::Before(_) => None,
        }
    }
}

/// Many projects number their releases as Kubernetes does, so its version changes with theirs.
fn names_kubernetes(line: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| crate::pattern(r"(?i-u)(kubernetes|k8s|kube)[-_ ]?(version|v[0-9])"));
    NAME.is_match(line)
}

/// A development tag stands where a version did.
fn shape_naming(line: &str, version: &str) -> String {
    shape(&line.replace(version, "0.0.0"))
}

/// The path from the root, with the numbers of the current line left open.
fn pattern(path: &TreePath, version: &str) -> String {
    let mut pattern = path_pattern(path);
    if let Some(line) = Exact::parse(version).map(|version| version.line().to_string())
        && let Some(span) = whole(&pattern.clone(), &line).next()
    {
        pattern.replace_range(span, "{major}.{minor}");
    }
    pattern
}
