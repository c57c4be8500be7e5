//! Packed charts and other `.tgz` files, read in memory.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::bufread::GzDecoder;

pub use super::path::is_archive;
use super::{MAX_FILE_BYTES, TreePath};

/// How deep archives may lie in each other, as subcharts do.
const MAX_DEPTH: usize = 5;

/// Bounds on the members, since the work on each grows with the square of its depth.
const MAX_MEMBERS: usize = 20_000;
const MAX_NAME_BYTES: usize = 512;
const MAX_FOLDERS: usize = 24;

/// Why an archive of another kind is not read.
pub const OTHER_ARCHIVE: &str =
    "of archives, only gzipped tar files named .tgz or .tar.gz are opened";

/// Files by their paths. One in an archive is `ARCHIVE/MEMBER`.
pub type Members = BTreeMap<TreePath, Vec<u8>>;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("it unpacks to more than the limit of 64 MiB, or nests more than {MAX_DEPTH} archives")]
    TooLarge,
    #[error("it holds more than the limit of {MAX_MEMBERS} files")]
    TooMany,
    #[error(
        "the name of a file in it passes the limit of {MAX_NAME_BYTES} bytes or {MAX_FOLDERS} folders"
    )]
    LongName,
    #[error("`{0}` in it is a sparse file, or lies outside it")]
    Irregular(String),
    #[error("it is no gzipped tar archive: {0}")]
    Damaged(#[from] std::io::Error),
}

/// Whether a file is an archive of a kind, or with a name, that is not opened.
pub fn is_other_archive(name: &str, bytes: &[u8]) -> bool {
    let endings = [".zip", ".tar", ".xz", ".txz", ".bz2", ".zst", ".7z"];
    !is_archive(name) && (is_gzip(bytes) || endings.iter().any(|ending| name.ends_with(ending)))
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The regular files of the archive at `path`, with the archives in it unpacked too.
pub fn unpack(path: &TreePath, bytes: &[u8]) -> Result<Members, ArchiveError> {
    let mut members = Members::new();
    let mut bytes_left = MAX_FILE_BYTES;
    let mut pending = vec![(path.clone(), bytes.to_vec(), 0)];
    while let Some((path, packed, depth)) = pending.pop() {
        let tar = decompress(&packed, bytes_left)?;
        bytes_left = bytes_left
            .checked_sub(tar.len() as u64)
            .ok_or(ArchiveError::TooLarge)?;
        if depth == MAX_DEPTH {
            return Err(ArchiveError::TooLarge);
        }
        let mut archive = tar::Archive::new(&tar[..]);
        // Archives that were joined with `cat` have an end mark between them.
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if !kind.is_file() && !kind.is_contiguous() && !kind.is_gnu_sparse() {
                continue;
            }
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if name.len() > MAX_NAME_BYTES || name.matches('/').count() > MAX_FOLDERS {
                return Err(ArchiveError::LongName);
            }
            if members.len() + pending.len() == MAX_MEMBERS {
                return Err(ArchiveError::TooMany);
            }
            let member = path.join(&name);
            if kind.is_gnu_sparse() || !member.folder().is_within(&path) {
                return Err(ArchiveError::Irregular(name));
            }
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            if is_archive(member.name()) && is_gzip(&content) {
                pending.push((member, content, depth + 1));
            } else {
                members.insert(member, content);
            }
        }
    }
    Ok(members)
}

/// Every member of a gzip file, up to one byte past `limit`. BSD tar pads the last with zeros.
fn decompress(mut packed: &[u8], limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let room = limit + 1 - bytes.len() as u64;
        GzDecoder::new(&mut packed)
            .take(room)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit || packed.iter().all(|byte| *byte == 0) {
            return Ok(bytes);
        }
    }
}
