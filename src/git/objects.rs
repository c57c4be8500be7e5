//! Files of a commit, read through one `git cat-file` process with no checkout.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::{Git, GitError, output_of};
use crate::extract::Files;
use crate::locked;
use crate::source::TreePath;
use crate::source::path;
use crate::worktree::{MAX_FILE_BYTES, ReadError, SKIPPED_FOLDERS, Source};

pub struct Objects(Mutex<(Child, BufReader<ChildStdout>)>);

impl Objects {
    pub fn open(git: &Git) -> Result<Self, GitError> {
        let failed = |said: String| GitError {
            verb: "cat-file".into(),
            said,
        };
        let spawned = git
            .command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut child = spawned.map_err(|error| failed(error.to_string()))?;
        let output = child
            .stdout
            .take()
            .ok_or_else(|| failed("it has no output".into()))?;
        Ok(Self(Mutex::new((child, BufReader::new(output)))))
    }

    fn read(&self, id: &str) -> io::Result<Vec<u8>> {
        let (child, output) = &mut *locked(&self.0);
        child
            .stdin
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header
            .trim_end()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse::<usize>().ok());
        let mut bytes =
            vec![0; size.ok_or_else(|| io::Error::other("git does not have its content"))? + 1];
        output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = locked(&self.0).0.wait();
    }
}

/// A file in a commit's tree.
pub struct Entry {
    pub(super) mode: String,
    /// As git has it, which need not be UTF-8.
    pub(super) path: Vec<u8>,
    id: String,
    size: u64,
}

/// The regular files of one commit. Links and submodules are left out.
pub struct GitTree<'a> {
    objects: &'a Objects,
    blobs: BTreeMap<TreePath, Entry>,
}

impl<'a> GitTree<'a> {
    pub fn open(git: &Git, objects: &'a Objects, commit: &str) -> Result<Self, GitError> {
        let listing = output_of(
            git.command(&["ls-tree", "-r", "-z", "-l", "--full-tree", commit]),
            b"",
        )?;
        let blobs = listing.split(|byte| *byte == 0).filter_map(|record| {
            let tab = memchr::memchr(b'\t', record)?;
            let (details, path) = (str::from_utf8(&record[..tab]).ok()?, &record[tab + 1..]);
            let [mode, "blob", id, size] = details.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let entry = Entry {
                mode: mode.into(),
                path: path.into(),
                id: id.into(),
                size: size.parse().unwrap_or(0),
            };
            mode.starts_with("100")
                .then(|| (TreePath::from(&*String::from_utf8_lossy(path)), entry))
        });
        Ok(Self {
            objects,
            blobs: blobs.collect(),
        })
    }

    /// The files under `starts`, sorted, without the folders that a walk skips.
    pub fn files(&self, starts: &[String]) -> Vec<TreePath> {
        let is_under = |file: &str, start: &String| {
            path::is_within(file, start)
                && !path::parent(&file[start.len()..])
                    .split('/')
                    .any(|folder| SKIPPED_FOLDERS.contains(&folder))
        };
        self.blobs
            .keys()
            .filter(|file| starts.iter().any(|start| is_under(file, start)))
            .cloned()
            .collect()
    }

    pub fn entry(&self, file: &str) -> Option<&Entry> {
        self.blobs.get(file)
    }
}

impl Source for GitTree<'_> {
    fn load(&self, file: &str) -> Result<Vec<u8>, ReadError> {
        match self
            .blobs
            .get(file)
            .ok_or(io::Error::from(io::ErrorKind::NotFound))?
        {
            blob if blob.size > MAX_FILE_BYTES => Err(ReadError::TooLarge),
            blob => Ok(self.objects.read(&blob.id)?),
        }
    }

    fn content_id(&self, file: &str) -> Option<&str> {
        self.blobs.get(file).map(|blob| blob.id.as_str())
    }
}

impl Files for GitTree<'_> {
    fn read(&self, file: &TreePath) -> Option<Vec<u8>> {
        self.load(file).ok()
    }

    fn exists(&self, file: &TreePath) -> bool {
        self.blobs.contains_key(file)
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let from = self.blobs.range(folder.clone()..).map(|(file, _)| file);
        from.take_while(|file| file.starts_with(folder.as_str()))
            .filter(|file| path::is_within(file, folder))
            .cloned()
            .collect()
    }
}
