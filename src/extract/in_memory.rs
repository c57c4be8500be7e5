//! A tree that is held in memory.

use std::io::ErrorKind;

use super::files::Files;
use crate::source::archive::Members;
use crate::source::{ReadError, Store, TreePath};

/// Files that were downloaded or unpacked.
#[derive(Default)]
pub struct InMemory(pub Members);

impl Store for InMemory {
    fn load(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        Ok(self
            .read(path)
            .ok_or(std::io::Error::from(ErrorKind::NotFound))?)
    }
}

impl Files for InMemory {
    fn read(&self, path: &TreePath) -> Option<Vec<u8>> {
        self.0.get(path).cloned()
    }

    fn exists(&self, path: &TreePath) -> bool {
        self.0.contains_key(path)
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let from_folder = self.0.range(folder.clone()..).map(|(file, _)| file);
        from_folder
            .take_while(|file| file.as_str().starts_with(folder.as_str()))
            .filter(|file| file.is_within(folder))
            .cloned()
            .collect()
    }
}
