//! Reading the files that a scanned one depends on.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::candidate::Candidate;
use super::classify::FileKind;
use super::pin::Pin;
use crate::image::{Line, Repository};
use crate::source::{Document, Spot, TreePath};

/// All the files of a working tree or a commit, including those that are not being scanned.
pub trait Files: Sync {
    /// `None` if there is no such file, or it cannot be read.
    fn read(&self, path: &TreePath) -> Option<Vec<u8>>;

    /// Whether `path` is a file, and not a folder.
    fn exists(&self, path: &TreePath) -> bool;

    /// Every file under `folder`, sorted.
    fn list(&self, folder: &TreePath) -> Vec<TreePath>;

    /// Those of them that lie directly in it.
    fn children(&self, folder: &TreePath) -> Vec<TreePath> {
        let mut files = self.list(folder);
        files.retain(|file| file.folder() == *folder);
        files
    }
}

pub fn read_document(files: &dyn Files, path: &TreePath) -> Option<Document> {
    Document::new(path, &files.read(path)?)
}

/// Reads each file once for one chart or kustomization, and keeps it to place references in.
pub struct Loader<'a> {
    pub files: &'a dyn Files,
    pub own: &'a [Repository],
    /// The version that charts are rendered for.
    pub kubernetes: Option<Line>,
    documents: RefCell<HashMap<TreePath, Option<Rc<Document>>>>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files, own: &'a [Repository], kubernetes: Option<Line>) -> Self {
        Self {
            files,
            own,
            kubernetes,
            documents: RefCell::default(),
        }
    }

    pub fn document(&self, path: &TreePath) -> Option<Rc<Document>> {
        self.documents
            .borrow_mut()
            .entry(path.clone())
            .or_insert_with(|| read_document(self.files, path).map(Rc::new))
            .clone()
    }

    /// The same as [`finish`](Self::finish), but reported in one of the `scanned` files, which are
    /// sorted, if any has a part in it.
    pub fn finish_among(&self, mut candidate: Candidate, scanned: &[TreePath]) -> Option<Pin> {
        let is_scanned = |spot: &&Spot| scanned.binary_search(&spot.path).is_ok();
        if !candidate.spelling.spots().all(|spot| is_scanned(&spot)) {
            let mut spots = candidate.spelling.spots().chain(&candidate.used_at);
            candidate.site = spots.find(is_scanned).cloned();
        }
        self.finish(candidate)
    }

    /// Finishes a candidate whose pieces come from documents that this has read.
    pub fn finish(&self, candidate: Candidate) -> Option<Pin> {
        let documents = self.documents.borrow();
        candidate.finish(&FileKind::deployed, &|path| documents.get(path)?.as_deref())
    }
}
