//! Paths inside the tree that is being read.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use relative_path::RelativePath;

const STDIN: &str = "-";

/// A file or folder, from the project's root and with `/`, as git spells it.
///
/// It holds no `.`, and `..` only at the start, for what lies outside the project. So paths compare
/// and split as their text, which is quick and is the order that git lists them in.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreePath(Arc<str>);

impl TreePath {
    pub fn root() -> Self {
        Self::from("")
    }

    /// The name under which standard input is reported.
    pub fn stdin() -> Self {
        Self::from(STDIN)
    }

    pub fn as_str(&self) -> &str {
        &self.0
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

    /// The last segment; empty for the root and for `..`.
    pub fn name(&self) -> &str {
        match self.parent_and_last() {
            (_, "..") => "",
            (_, name) => name,
        }
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.as_str().split_terminator('/')
    }

    /// The names of the folders that hold this, outermost first.
    pub fn folder_names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.parent_and_last().0.split_terminator('/')
    }

    /// The folder that holds this. The root is its own.
    pub fn folder(&self) -> Self {
        Self(self.parent_and_last().0.into())
    }

    /// The folders that hold this, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.folder()), |folder| {
            (!folder.name().is_empty()).then(|| folder.folder())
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

    /// The file that git and the disk know: this one, or the archive that holds it.
    pub fn stored_as(&self) -> Self {
        self.archive().unwrap_or_else(|| self.clone())
    }

    /// Resolves `.` and `..` without asking the file system.
    pub fn join(&self, relative: &str) -> Self {
        Self(self.path().join_normalized(relative).as_str().into())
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
        self.path().starts_with(folder.path())
    }

    /// The way to this from `folder`.
    pub fn seen_from(&self, folder: &Self) -> String {
        if folder.is_root() || self.is_stdin() {
            return self.to_string();
        }
        match self.path().strip_prefix(folder.path()) {
            Ok(below) => below.to_string(),
            Err(_) => folder.path().relative(self.path()).into_string(),
        }
    }

    /// Where this lies on disk, for a project at `root`.
    pub fn on_disk(&self, root: &Path) -> PathBuf {
        self.path().to_path(root)
    }

    fn path(&self) -> &RelativePath {
        RelativePath::new(self.as_str())
    }

    fn parent_and_last(&self) -> (&str, &str) {
        let text = self.as_str();
        match text.bytes().rposition(|byte| byte == b'/') {
            Some(slash) => (&text[..slash], &text[slash + 1..]),
            None => ("", text),
        }
    }
}

impl From<&str> for TreePath {
    fn from(path: &str) -> Self {
        Self(RelativePath::new(path).normalize().as_str().into())
    }
}

impl Borrow<str> for TreePath {
    fn borrow(&self) -> &str {
        self.as_str()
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
    fn splitting_the_text_agrees_with_parsing_it() {
        let parts = ["", ".", "..", "a", "..é"];
        for n in 0..parts.len().pow(4) {
            let typed = [1, 5, 25, 125].map(|place| parts[n / place % 5]).join("/");
            let path = TreePath::from(typed.as_str());
            let parsed = path.path();
            let parent = parsed.parent().unwrap_or(RelativePath::new(""));
            assert_eq!(path.name(), parsed.file_name().unwrap_or(""), "{typed}");
            assert_eq!(path.folder().as_str(), parent.as_str(), "{typed}");
            assert!(path.segments().eq(parsed.iter()), "{typed}");
            assert!(path.folder_names().eq(parent.iter()), "{typed}");
        }
    }

    #[test]
    fn a_folder_holds_whole_segments() {
        let file = TreePath::from("./deploy-old//a.yaml");
        assert!(file.is_within(&"deploy-old".into()) && !file.is_within(&"deploy".into()));
        let ancestors: Vec<_> = file.ancestors().map(|path| path.to_string()).collect();
        assert_eq!(ancestors, ["deploy-old", ""]);
    }
}
