//! Packed charts and other `.tgz` files, read in memory.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::GzDecoder;

pub use super::path::is_archive;
use super::{MAX_FILE_BYTES, TreePath};

/// How deep archives may lie in each other, as subcharts do.
const MAX_DEPTH: usize = 5;

/// Files by their paths. One in an archive is `ARCHIVE/MEMBER`.
pub type Members = BTreeMap<TreePath, Vec<u8>>;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("it unpacks to more than the limit of 64 MiB, or nests more than {MAX_DEPTH} archives")]
    TooLarge,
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

/// The regular files of the archive at `path`, with the packed subcharts in it unpacked too.
pub fn unpack(path: &TreePath, bytes: &[u8]) -> Result<Members, ArchiveError> {
    let mut members = Members::new();
    let mut bytes_left = MAX_FILE_BYTES;
    let mut pending = vec![(path.clone(), bytes.to_vec(), 0)];
    while let Some((path, packed, depth)) = pending.pop() {
        let mut tar = Vec::new();
        GzDecoder::new(&packed[..])
            .take(bytes_left + 1)
            .read_to_end(&mut tar)?;
        bytes_left = bytes_left
            .checked_sub(tar.len() as u64)
            .ok_or(ArchiveError::TooLarge)?;
        if depth == MAX_DEPTH {
            return Err(ArchiveError::TooLarge);
        }
        for entry in tar::Archive::new(&tar[..]).entries()? {
            let mut entry = entry?;
            let member = path.join(&String::from_utf8_lossy(&entry.path_bytes()));
            if !entry.header().entry_type().is_file() || !member.folder().is_within(&path) {
                continue;
            }
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            if is_archive(member.name()) && member.folder().name() == "charts" {
                pending.push((member, content, depth + 1));
            } else {
                members.insert(member, content);
            }
        }
    }
    Ok(members)
}
