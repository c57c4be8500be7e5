//! Reading the files that a scanned one depends on.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::extract::candidate::Candidate;
use crate::extract::{Occurrence, Role};
use crate::image::Repository;
use crate::source::{Document, TreePath};

/// The files around the scanned ones, by their path from the project's root.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn exists(&self, path: &str) -> bool;
    /// Every file under `folder`, sorted.
    fn list(&self, folder: &str) -> Vec<TreePath>;
}

/// Reads each file once for one chart or kustomization.
pub struct Library<'a> {
    pub files: &'a dyn Files,
    pub own: &'a [Repository],
    documents: RefCell<HashMap<String, Option<Rc<Document>>>>,
}

impl<'a> Library<'a> {
    pub fn new(files: &'a dyn Files, own: &'a [Repository]) -> Self {
        Self {
            files,
            own,
            documents: RefCell::default(),
        }
    }

    pub fn document(&self, path: &str) -> Option<Rc<Document>> {
        let load = || Document::new(&path.into(), &self.files.read(path)?).map(Rc::new);
        self.documents
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(load)
            .clone()
    }

    pub fn finish(&self, candidate: Candidate) -> Option<Occurrence> {
        let documents = self.documents.borrow();
        candidate.finish(Role::Deploy, self.own, &|path| {
            documents.get(path.as_str())?.as_deref()
        })
    }
}
