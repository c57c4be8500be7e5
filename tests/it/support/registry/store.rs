//! What a registry holds, and how a test seeds and reads it without making a request.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use super::image::{Image, digest_of};
use super::remote::Remote;

/// A repository may be named with or without its host: `--endpoint '*=…'` sends only the path.
pub struct Store {
    files: Files,
    /// If there is one, it gets all that is seeded, and answers for manifests.
    remote: Option<Remote>,
    /// Each repository's tags in order of creation. On disk the folders say which exist.
    created: Mutex<HashMap<String, Vec<String>>>,
}

/// Both kinds use distribution's storage layout.
enum Files {
    Memory(Mutex<HashMap<String, Vec<u8>>>),
    Disk(PathBuf),
}

impl Store {
    pub(super) fn in_memory() -> Self {
        Self {
            files: Files::Memory(Mutex::default()),
            remote: None,
            created: Mutex::default(),
        }
    }

    pub(super) fn at(url: &str) -> Self {
        Self {
            remote: Some(Remote::new(url)),
            ..Self::in_memory()
        }
    }

    pub(super) fn on_disk(root: PathBuf) -> Self {
        Self {
            files: Files::Disk(root.join("docker/registry/v2")),
            remote: None,
            created: Mutex::default(),
        }
    }

    /// Gives each tag an image of its own.
    pub fn seed<T: AsRef<str>>(&self, repository: &str, tags: impl IntoIterator<Item = T>) {
        for tag in tags {
            self.push(
                repository,
                tag.as_ref(),
                &Image::new(&format!("{}:{}", path(repository), tag.as_ref())),
            );
        }
    }

    /// Makes `name[:tag][@digest]` exist under its tag; a bare `nginx` is Docker Hub's. A digest is ignored.
    pub fn seed_reference(&self, reference: &str) {
        let reference = reference.split('@').next().unwrap();
        let (name, tag) = reference
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((reference, "latest"));
        self.seed(
            &if name.contains('/') {
                name.to_owned()
            } else {
                format!("library/{name}")
            },
            [tag],
        );
    }

    /// Returns the digest.
    pub fn push(&self, repository: &str, tag: &str, image: &Image) -> String {
        let digest = self.push_untagged(repository, image);
        self.tag(repository, tag, &digest);
        digest
    }

    pub fn push_untagged(&self, repository: &str, image: &Image) -> String {
        for blob in &image.blobs {
            let digest = self.link(repository, "_layers", blob);
            if let Some(remote) = &self.remote {
                remote.put_blob(&path(repository), &digest, blob);
            }
        }
        for (_, child) in &image.children {
            self.push_untagged(repository, child);
        }
        self.put_manifest(repository, &image.bytes)
    }

    pub fn put_manifest(&self, repository: &str, bytes: &[u8]) -> String {
        if let Some(remote) = &self.remote {
            remote.put_manifest(&path(repository), &digest_of(bytes), bytes);
        }
        self.link(repository, "_manifests/revisions", bytes)
    }

    /// Points `tag` at `target`, which is another tag or a digest.
    pub fn tag(&self, repository: &str, tag: &str, target: &str) {
        if let Some(remote) = &self.remote {
            return remote.put_manifest(
                &path(repository),
                tag,
                &self.manifest(repository, target).unwrap(),
            );
        }
        let digest = self
            .digest(repository, target)
            .unwrap_or_else(|| panic!("no {target} in {repository}"));
        let new = self.digest(repository, tag).is_none();
        self.write(
            format!(
                "repositories/{}/_manifests/tags/{tag}/current/link",
                path(repository)
            ),
            digest.as_bytes(),
        );
        if new {
            self.created
                .lock()
                .unwrap()
                .entry(path(repository))
                .or_default()
                .push(tag.into());
        }
    }

    pub fn delete(&self, repository: &str, tag: &str) {
        let folder = format!("repositories/{}/_manifests/tags/{tag}", path(repository));
        match &self.files {
            Files::Memory(files) => drop(
                files
                    .lock()
                    .unwrap()
                    .remove(&format!("{folder}/current/link")),
            ),
            Files::Disk(root) => fs::remove_dir_all(root.join(folder)).unwrap(),
        }
        if let Some(tags) = self.created.lock().unwrap().get_mut(&path(repository)) {
            tags.retain(|other| other != tag);
        }
    }

    pub fn digest(&self, repository: &str, tag_or_digest: &str) -> Option<String> {
        if self.remote.is_some() {
            return Some(digest_of(&self.manifest(repository, tag_or_digest)?));
        }
        let entry = match tag_or_digest.split_once(':') {
            Some((algorithm, hex)) => format!("revisions/{algorithm}/{hex}"),
            None => format!("tags/{tag_or_digest}/current"),
        };
        String::from_utf8(self.read(&format!(
            "repositories/{}/_manifests/{entry}/link",
            path(repository)
        ))?)
        .ok()
    }

    pub fn manifest(&self, repository: &str, tag_or_digest: &str) -> Option<Vec<u8>> {
        match &self.remote {
            Some(remote) => remote.manifest(&path(repository), tag_or_digest),
            None => self.blob(&self.digest(repository, tag_or_digest)?),
        }
    }

    pub fn blob(&self, digest: &str) -> Option<Vec<u8>> {
        self.read(&blob_file(digest)?)
    }

    /// Sorted as text.
    pub fn tags(&self, repository: &str) -> Vec<String> {
        let mut tags = match &self.files {
            Files::Memory(_) => self.tags_as_created(repository),
            Files::Disk(root) => {
                let folders = fs::read_dir(
                    root.join(format!("repositories/{}/_manifests/tags", path(repository))),
                );
                folders
                    .into_iter()
                    .flatten()
                    .map(|entry| entry.unwrap().file_name().into_string().unwrap())
                    .collect()
            }
        };
        tags.sort();
        tags
    }

    pub(super) fn tags_as_created(&self, repository: &str) -> Vec<String> {
        self.created
            .lock()
            .unwrap()
            .get(&path(repository))
            .cloned()
            .unwrap_or_default()
    }

    pub(super) fn has_repository(&self, repository: &str) -> bool {
        self.created.lock().unwrap().contains_key(repository)
    }

    fn link(&self, repository: &str, folder: &str, bytes: &[u8]) -> String {
        let digest = digest_of(bytes);
        self.write(blob_file(&digest).unwrap(), bytes);
        let link = format!(
            "repositories/{}/{folder}/{}/link",
            path(repository),
            digest.replace(':', "/")
        );
        self.write(link, digest.as_bytes());
        digest
    }

    fn write(&self, name: String, bytes: &[u8]) {
        match &self.files {
            Files::Memory(files) => drop(files.lock().unwrap().insert(name, bytes.to_vec())),
            Files::Disk(root) => {
                let file = root.join(name);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, bytes).unwrap();
            }
        }
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        match &self.files {
            Files::Memory(files) => files.lock().unwrap().get(name).cloned(),
            Files::Disk(root) => fs::read(root.join(name)).ok(),
        }
    }
}

fn blob_file(digest: &str) -> Option<String> {
    let hex = digest.strip_prefix("sha256:")?;
    Some(format!("blobs/sha256/{}/{hex}/data", hex.get(..2)?))
}

fn path(repository: &str) -> String {
    match repository.split_once('/') {
        Some(("docker.io", name)) if !name.contains('/') => format!("library/{name}"),
        Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => path.to_owned(),
        _ => repository.to_owned(),
    }
}
