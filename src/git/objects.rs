//! Files of a commit, read through one `git cat-file` process with no checkout.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::{Git, GitError, output_bytes};
use crate::extract::Files;
use crate::locked;
use crate::source::{MAX_FILE_BYTES, ReadError, SKIPPED_FOLDERS, Store, TreePath};

const LINK_MODE: &str = "120000";
/// How many symbolic links in a row are followed. Linux has the same limit.
const MAX_LINK_HOPS: usize = 40;
const MAX_LINK_BYTES: u64 = 4096;

/// Reads blobs by id. Many trees and threads can share one reader.
pub struct ObjectReader(Mutex<CatFile>);

struct CatFile {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl ObjectReader {
    pub fn open(git: &Git) -> Result<Self, GitError> {
        let mut command = git.command(&["cat-file", "--batch"]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command
            .spawn()
            .map_err(|error| GitError::failed("cat-file", &error.to_string()))?;
        let output = child
            .stdout
            .take()
            .ok_or_else(|| GitError::failed("cat-file", "it has no output"))?;
        Ok(Self(Mutex::new(CatFile {
            child,
            output: BufReader::new(output),
        })))
    }

    fn read(&self, id: &str) -> io::Result<Vec<u8>> {
        let CatFile { child, output } = &mut *locked(&self.0);
        let input = child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{id}\n").as_bytes())?;

        // `ID TYPE SIZE`, or `ID missing`.
        let mut header = String::new();
        output.read_line(&mut header)?;
        let last_word = header.trim_end().rsplit(' ').next().unwrap_or_default();
        let Ok(size) = last_word.parse::<usize>() else {
            return Err(io::Error::other("git does not have its content"));
        };
        let mut bytes = vec![0; size + 1];
        output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        // `wait` closes the stdin of `git cat-file`, which then exits.
        let _ = locked(&self.0).child.wait();
    }
}

/// A file in a commit's tree.
pub(super) struct TreeEntry {
    pub mode: String,
    /// The path's raw bytes, which need not be UTF-8.
    pub path: Vec<u8>,
    id: String,
    size: u64,
}

impl TreeEntry {
    /// Reads a record of `git ls-tree -l`. `None` for a submodule.
    fn parse(record: &[u8]) -> Option<Self> {
        let tab = memchr::memchr(b'\t', record)?;
        let details: Vec<&str> = str::from_utf8(&record[..tab])
            .ok()?
            .split_whitespace()
            .collect();
        let [mode, "blob", id, size] = details[..] else {
            return None;
        };
        Some(Self {
            mode: mode.into(),
            path: record[tab + 1..].into(),
            id: id.into(),
            size: size.parse().unwrap_or(0),
        })
    }
}

/// The files of one commit.
pub struct CommitTree<'a> {
    objects: &'a ObjectReader,
    commit: String,
    /// The regular files.
    entries: BTreeMap<TreePath, TreeEntry>,
    links: BTreeMap<TreePath, TreeEntry>,
}

impl<'a> CommitTree<'a> {
    pub fn open(git: &Git, objects: &'a ObjectReader, commit: &str) -> Result<Self, GitError> {
        let listing = output_bytes(
            git.command(&["ls-tree", "-r", "-z", "-l", "--full-tree", commit]),
            b"",
        )?;
        let (mut entries, mut links) = (BTreeMap::new(), BTreeMap::new());
        for entry in listing
            .split(|byte| *byte == 0)
            .filter_map(TreeEntry::parse)
        {
            let path = TreePath::from(&*String::from_utf8_lossy(&entry.path));
            if entry.mode == LINK_MODE {
                links.insert(path, entry);
            } else {
                entries.insert(path, entry);
            }
        }
        Ok(Self {
            objects,
            commit: commit.to_owned(),
            entries,
            links,
        })
    }

    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The files under `starts`, sorted, without the folders that a walk skips.
    pub fn files(&self, starts: &[TreePath]) -> Vec<TreePath> {
        let files = self.entries.keys().filter(|file| is_walked(file, starts));
        files.cloned().collect()
    }

    /// The symbolic links under `starts`.
    pub fn links(&self, starts: &[TreePath]) -> impl Iterator<Item = &TreePath> {
        self.links.keys().filter(|link| is_walked(link, starts))
    }

    /// The regular file that `link` leads to, if this commit has it.
    pub fn target_of(&self, link: &TreePath) -> Option<TreePath> {
        let mut path = link.clone();
        for _ in 0..MAX_LINK_HOPS {
            let entry = self
                .links
                .get(&path)
                .filter(|entry| entry.size <= MAX_LINK_BYTES)?;
            let target = String::from_utf8(self.objects.read(&entry.id).ok()?).ok()?;
            if target.starts_with('/') {
                return None;
            }
            path = path.folder().join(&target);
            if self.entries.contains_key(&path) {
                return Some(path);
            }
        }
        None
    }

    /// The files that both trees have, with different contents.
    pub fn changed_in(&self, other: &Self) -> Vec<TreePath> {
        let is_changed = |(file, entry): &(&TreePath, &TreeEntry)| {
            other.entry(file).is_some_and(|new| new.id != entry.id)
        };
        self.entries
            .iter()
            .filter(is_changed)
            .map(|(file, _)| file.clone())
            .collect()
    }

    pub(super) fn entry(&self, file: &TreePath) -> Option<&TreeEntry> {
        self.entries.get(file)
    }
}

fn is_walked(file: &TreePath, starts: &[TreePath]) -> bool {
    starts.iter().any(|start| {
        let mut below = file.folder_names().skip(start.segments().count());
        file.is_within(start) && !below.any(|folder| SKIPPED_FOLDERS.contains(&folder))
    })
}

impl Store for CommitTree<'_> {
    fn load(&self, file: &TreePath) -> Result<Vec<u8>, ReadError> {
        let entry = self
            .entry(file)
            .ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        if entry.size > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(self.objects.read(&entry.id)?)
    }

    fn content_id(&self, file: &TreePath) -> Option<&str> {
        Some(&self.entry(file)?.id)
    }
}

impl Files for CommitTree<'_> {
    fn read(&self, file: &TreePath) -> Option<Vec<u8>> {
        self.load(file).ok()
    }

    fn exists(&self, file: &TreePath) -> bool {
        self.entries.contains_key(file)
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        self.entries
            .range(folder.clone()..)
            .map(|(file, _)| file)
            .take_while(|file| file.as_str().starts_with(folder.as_str()))
            .filter(|file| file.is_within(folder))
            .cloned()
            .collect()
    }
}
