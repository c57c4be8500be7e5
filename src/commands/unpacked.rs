//! A tree whose archives read as folders.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::charts::Charts;
use crate::extract::{self, Category, FileKind, Files, InMemory};
use crate::finding::Finding;
use crate::locked;
use crate::source::archive::{self, OTHER_ARCHIVE, is_archive};
use crate::source::{ReadError, Store, TreePath};

/// Unpacked bytes that are kept. A repository of charts may hold thousands of archives.
const MAX_KEPT_BYTES: usize = 64 << 20;

pub struct Unpacked<'a, T> {
    tree: &'a T,
    /// Their archives read as folders too.
    charts: Option<&'a Charts>,
    opened: Mutex<HashMap<TreePath, Arc<InMemory>>>,
}

impl<'a, T: Store + Files> Unpacked<'a, T> {
    pub fn new(tree: &'a T, charts: Option<&'a Charts>) -> Self {
        Self {
            tree,
            charts,
            opened: Mutex::default(),
        }
    }

    /// `paths`, sorted, with each packed chart's files in its place. Any archive that is `named` counts.
    pub fn expand(
        &self,
        paths: &[TreePath],
        named: &[TreePath],
        findings: &mut Vec<Finding>,
    ) -> Vec<TreePath> {
        let mut expanded = Vec::with_capacity(paths.len());
        for path in paths {
            let is_named = is_archive(path.name()) && named.contains(path);
            if !is_named && !is_packed_chart(path) {
                expanded.push(path.clone());
                continue;
            }
            match self.open(path) {
                Ok(members) => {
                    if is_named || members.0.keys().any(|file| file.name() == "Chart.yaml") {
                        expanded.extend(installed(&members, findings));
                    }
                }
                Err(cause) if is_named || !extract::is_in_test_tree(path) => {
                    findings.push(extract::unreadable(path, &cause))
                }
                Err(_) => {}
            }
        }
        expanded.sort();
        expanded
    }

    fn open(&self, path: &TreePath) -> Result<Arc<InMemory>, String> {
        if let Some(members) = locked(&self.opened).get(path) {
            return Ok(members.clone());
        }
        let bytes = match self.charts.and_then(|charts| charts.archive(path)) {
            Some(bytes) => bytes,
            None => self
                .tree
                .load(path)
                .map_err(|error| error.to_string())?
                .into(),
        };
        let members = Arc::new(InMemory(
            archive::unpack(path, &bytes).map_err(|error| error.to_string())?,
        ));
        let mut opened = locked(&self.opened);
        if opened
            .values()
            .flat_map(|members| members.0.values())
            .map(Vec::len)
            .sum::<usize>()
            > MAX_KEPT_BYTES
        {
            opened.clear();
        }
        opened.insert(path.clone(), members.clone());
        Ok(members)
    }

    /// The archive that holds `path`. A real folder may have an archive's name.
    fn holder(&self, path: &TreePath) -> Option<Arc<InMemory>> {
        self.open(&path.archive()?).ok()
    }
}

impl<T: Store + Files> Store for Unpacked<'_, T> {
    fn load(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        self.holder(path)
            .map_or_else(|| self.tree.load(path), |members| members.load(path))
    }

    fn content_id(&self, path: &TreePath) -> Option<&str> {
        self.tree.content_id(path)
    }
}

impl<T: Store + Files> Files for Unpacked<'_, T> {
    fn read(&self, path: &TreePath) -> Option<Vec<u8>> {
        self.holder(path)
            .map_or_else(|| self.tree.read(path), |members| members.read(path))
    }

    fn exists(&self, path: &TreePath) -> bool {
        self.holder(path)
            .map_or_else(|| self.tree.exists(path), |members| members.exists(path))
    }

    fn children(&self, folder: &TreePath) -> Vec<TreePath> {
        self.holder(&folder.join("file")).map_or_else(
            || self.tree.children(folder),
            |members| members.children(folder),
        )
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        if let Some(members) = self.holder(&folder.join("file")) {
            return members.list(folder);
        }
        let mut files = self.tree.list(folder);
        for path in files.clone().iter().filter(|path| is_packed_chart(path)) {
            files.extend(
                self.open(path)
                    .iter()
                    .flat_map(|members| members.0.keys().cloned()),
            );
        }
        files.sort();
        files
    }
}

pub fn is_packed_chart(path: &TreePath) -> bool {
    path.name().ends_with(".tgz") && path.folder_names().next_back() == Some("charts")
}

/// The members to scan. A packed chart's docs, and the values of its own tests, reach no cluster.
fn installed(members: &InMemory, findings: &mut Vec<Finding>) -> Vec<TreePath> {
    let metadata = members.0.keys().filter(|file| file.name() == "Chart.yaml");
    let charts: HashSet<TreePath> = metadata.map(TreePath::folder).collect();
    let mut files = Vec::new();
    for (file, bytes) in &members.0 {
        let is_in_chart = || file.ancestors().any(|folder| charts.contains(&folder));
        let is_deployed = FileKind::by_path(file).category == Category::Deploy;
        if (!is_deployed || file.folder().name() == "ci") && is_in_chart() {
            continue;
        }
        if is_archive(file.name()) || archive::is_other_archive(file.name(), bytes) {
            findings.push(extract::unreadable(file, &OTHER_ARCHIVE));
        } else {
            files.push(file.clone());
        }
    }
    files
}
