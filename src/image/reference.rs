//! `[host/]repository[:tag][@digest]`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::{Digest, NameError, Repository, Tag};

/// Where the parts of a reference lie in its spelling, valid or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub name: Range<usize>,
    pub tag: Option<Range<usize>>,
    pub digest: Option<Range<usize>>,
}

impl Layout {
    pub fn of(text: &str) -> Self {
        let at_sign = text.find('@');
        let tag_end = at_sign.unwrap_or(text.len());
        // A colon before the last segment belongs to the host's port.
        let last_segment = text[..tag_end].rfind('/').map_or(0, |slash| slash + 1);
        let colon = text[last_segment..tag_end]
            .find(':')
            .map(|offset| last_segment + offset);
        Self {
            name: 0..colon.unwrap_or(tag_end),
            tag: colon.map(|colon| colon + 1..tag_end),
            digest: at_sign.map(|at_sign| at_sign + 1..text.len()),
        }
    }

    pub fn is_bare(&self) -> bool {
        self.tag.is_none() && self.digest.is_none()
    }
}

/// A reference to an image: `[host/]repository[:tag][@digest]`.
///
/// Where it has both a tag and a digest, the digest decides what is pulled. It is displayed and
/// serialized in full, with an implied `latest` spelled out. Equality is that of the fields, so
/// `nginx` and `nginx:latest` differ.
///
/// ```
/// let image: tagbuoy::ImageRef = "nginx".parse()?;
/// assert_eq!(image.tag, None);
/// assert_eq!(image.to_string(), "docker.io/library/nginx:latest");
/// # Ok::<(), tagbuoy::NameError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct ImageRef {
    /// The repository, fully spelled.
    pub repository: Repository,
    /// `None` when no tag was written; `latest` is then implied unless there is a digest.
    pub tag: Option<Tag>,
    /// The digest that the reference is pinned to, if any.
    pub digest: Option<Digest>,
}

impl ImageRef {
    pub(crate) fn tagged(repository: &Repository, tag: &Tag) -> Self {
        Self {
            repository: repository.clone(),
            tag: Some(tag.clone()),
            digest: None,
        }
    }

    pub(crate) fn pinned(repository: &Repository, digest: &Digest) -> Self {
        Self {
            repository: repository.clone(),
            tag: None,
            digest: Some(digest.clone()),
        }
    }

    /// The same tag and digest in `repository`.
    pub(crate) fn renamed(&self, repository: Repository) -> Self {
        Self {
            repository,
            ..self.clone()
        }
    }

    pub(crate) fn implies_latest(&self) -> bool {
        self.tag.is_none() && self.digest.is_none()
    }

    /// What a runtime asks the registry for: the digest decides over the tag.
    pub(crate) fn pulled(&self) -> Self {
        if let Some(digest) = &self.digest {
            Self::pinned(&self.repository, digest)
        } else if let Some(tag) = &self.tag {
            Self::tagged(&self.repository, tag)
        } else {
            Self::tagged(&self.repository, &Tag::latest())
        }
    }

    /// The last segment of the manifest's URL.
    pub(crate) fn selector(&self) -> &str {
        if let Some(digest) = &self.digest {
            digest.as_str()
        } else if let Some(tag) = &self.tag {
            tag.as_str()
        } else {
            "latest"
        }
    }
}

impl FromStr for ImageRef {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let layout = Layout::of(text);
        let repository = match text[layout.name].parse() {
            Ok(repository) => repository,
            // The tag and digest are cut off, so a colon that is left is a stray one in the path.
            Err(NameError::NotARepository) => return Err(NameError::Path),
            Err(error) => return Err(error),
        };
        Ok(Self {
            repository,
            tag: layout.tag.map(|range| text[range].parse()).transpose()?,
            digest: layout.digest.map(|range| text[range].parse()).transpose()?,
        })
    }
}

impl fmt::Display for ImageRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.repository.as_str())?;
        match (&self.tag, &self.digest) {
            (None, None) => f.write_str(":latest"),
            (Some(tag), None) => write!(f, ":{tag}"),
            (None, Some(digest)) => write!(f, "@{digest}"),
            (Some(tag), Some(digest)) => write!(f, ":{tag}@{digest}"),
        }
    }
}

impl serde::Serialize for ImageRef {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn references_are_spelled_out() {
        for (text, full) in [
            ("nginx", "docker.io/library/nginx:latest"),
            ("index.docker.io/acme/a__b:1", "docker.io/acme/a__b:1"),
            (
                "Registry.Example.com:8443/acme/api",
                "registry.example.com:8443/acme/api:latest",
            ),
            ("[::1]:5000/a:b", "[::1]:5000/a:b"),
            ("localhost/a", "localhost/a:latest"),
        ] {
            assert_eq!(text.parse::<ImageRef>().unwrap().to_string(), full);
        }
    }

    #[test]
    fn malformed_references_are_refused() {
        for text in [
            "",
            "Foo/bar",
            "a:é",
            "a:",
            "a::b",
            "a//b",
            "a@sha256:0",
            "./a:ro",
            "a b",
            "a_.b",
        ] {
            assert!(text.parse::<ImageRef>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_grammar_agrees_with_oci_client(text in "(r\\.io(:50)?/)?[ab_-]{1,4}(/[ab._-]{1,4})?(:[a1._-]{0,3})?") {
            let ours = text.parse::<ImageRef>().ok().map(|image| image.to_string());
            let theirs = text.parse::<oci_client::Reference>().ok().map(|image| image.whole());
            prop_assert_eq!(ours, theirs);
        }
    }
}
