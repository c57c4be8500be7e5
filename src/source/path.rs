//! Paths inside the tree that is being read.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use relative_path::RelativePath;

const STDIN: &str = "-";

/// A file or folder, from the project's root and with `/`, as git spells it.
///
/// It holds no `.`, and `..` only at the start, for what lies outside the project. So paths compare
/// as their text, which is quick and is the order that git lists them in.
#[derive(Clone)]
pub struct TreePath(Arc<RelativePath>);

impl TreePath {
    pub fn root() -> Self {
        Self::from("")
    }

    /// The name under which standard input is reported.
    pub fn stdin() -> Self {
        Self::from(STDIN)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn is_root(&self) -> bool {
        self.as_str().is_empty()
    }

    pub fn is_stdin(&self) -> bool {
        self.as_str() == STDIN
    }

    pub fn is_outside(&self) -> bool {
        self.segments().next() == Some("..")
    }

    /// The last segment; empty for the root.
    pub fn name(&self) -> &str {
        self.0.file_name().unwrap_or_default()
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter()
    }

    /// The names of the folders that hold this, outermost first.
    pub fn folder_names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.parent().iter()
    }

    /// The folder that holds this. The root is its own.
    pub fn folder(&self) -> Self {
        Self(self.parent().into())
    }

    /// The folders that hold this, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.folder()), |folder| {
            folder.0.file_name()?;
            Some(folder.folder())
        })
    }

    /// The outermost archive that holds this.
    pub fn archive(&self) -> Option<Self> {
        if !self.folder_names().any(is_archive) {
            return None;
        }
        self.ancestors()
            .filter(|folder| is_archive(folder.name()))
            .last()
    }

    /// Resolves `.` and `..` without asking the file system.
    pub fn join(&self, relative: &str) -> Self {
        Self(self.0.join_normalized(relative).into())
    }

    /// Those of the `sorted` paths that lie in this folder, at any depth.
    pub fn files_among<'a>(&self, sorted: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        let first = sorted.partition_point(|file| file <= self);
        sorted[first..]
            .iter()
            .take_while(|file| file.as_str().starts_with(self.as_str()))
            .filter(|file| file.is_within(self))
    }

    /// Whether this is `folder` or lies under it.
    pub fn is_within(&self, folder: &Self) -> bool {
        if folder.is_root() {
            return !self.is_outside();
        }
        self.0.starts_with(&folder.0)
    }

    /// The way to this from `folder`.
    pub fn seen_from(&self, folder: &Self) -> String {
        if folder.is_root() || self.is_stdin() {
            return self.to_string();
        }
        match self.0.strip_prefix(&folder.0) {
            Ok(below) => below.to_string(),
            Err(_) => folder.0.relative(&self.0).into_string(),
        }
    }

    /// Where this lies on disk, for a project at `root`.
    pub fn on_disk(&self, root: &Path) -> PathBuf {
        self.0.to_path(root)
    }

    fn parent(&self) -> &RelativePath {
        self.0.parent().unwrap_or(RelativePath::new(""))
    }
}

impl Default for TreePath {
    fn default() -> Self {
        Self::root()
    }
}

impl From<&str> for TreePath {
    fn from(path: &str) -> Self {
        Self(RelativePath::new(path).normalize().into())
    }
}

impl Borrow<str> for TreePath {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for TreePath {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for TreePath {}

impl Ord for TreePath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for TreePath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for TreePath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

pub fn is_archive(name: &str) -> bool {
    name.ends_with(".tgz") || name.ends_with(".tar.gz")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_outside_the_project_stay_outside() {
        let outside = TreePath::from("a/../../b/c.yaml");
        assert!(!outside.is_within(&TreePath::root()));
        let ancestors: Vec<_> = outside.ancestors().map(|path| path.to_string()).collect();
        assert_eq!(ancestors, ["../b", ".."]);
        assert_eq!(outside.seen_from(&"a".into()), "../../b/c.yaml");
        assert_eq!(outside.seen_from(&"../b".into()), "c.yaml");
    }

    #[test]
    fn a_folder_holds_whole_segments() {
        let file = TreePath::from("./deploy-old//a.yaml");
        assert!(file.is_within(&"deploy-old".into()) && !file.is_within(&"deploy".into()));
        let ancestors: Vec<_> = file.ancestors().map(|path| path.to_string()).collect();
        assert_eq!(ancestors, ["deploy-old", ""]);
    }
}
