//! The three parts of a reference, each valid by construction.

use std::fmt::Write;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use sha2::Digest as _;

const DOCKER_HUB: &str = "docker.io";
const MAX_PATH_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;
/// `sha256:` and twelve hex digits.
const SHORT_DIGEST_LENGTH: usize = 19;

/// The text is not a valid repository, tag, digest or image reference.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// This first segment stands where a host does, but is no valid `host[:port]`.
    #[error("`{0}` is not a registry host")]
    Host(String),
    /// The repository's path has an upper-case letter.
    #[error("a repository name must be lower case")]
    UpperCase,
    /// The repository's path has an empty segment, a misplaced separator or a character that is not allowed.
    #[error("a repository name is letters and digits, joined by `.`, `_`, `-` or `/`")]
    Path,
    /// The repository's path is longer than 255 characters.
    #[error("a repository name holds at most 255 characters")]
    TooLong,
    /// A [`Repository`] was wanted, and the text has a tag or a digest too.
    #[error("this must be a repository alone, with no tag or digest")]
    NotARepository,
    /// The tag is not a valid [`Tag`].
    #[error(
        "a tag is 1 to 128 letters, digits, `_`, `.` and `-`, and starts with neither `.` nor `-`"
    )]
    Tag,
    /// The digest is not a valid [`Digest`].
    #[error("a digest is `sha256:` and 64 lower-case hex digits (or `sha512:` and 128)")]
    Digest,
}

/// A fully spelled repository, such as `docker.io/library/nginx`.
///
/// Parsing fills in what Docker implies, lower-cases the host and folds Docker Hub's aliases, so
/// these spellings of one repository compare equal.
///
/// ```
/// let repository: tagbuoy::Repository = "nginx".parse()?;
/// assert_eq!(repository.host(), "docker.io");
/// assert_eq!(repository.path(), "library/nginx");
/// # Ok::<(), tagbuoy::NameError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repository(Box<str>);
spelled!(Repository);

impl Repository {
    /// The registry's host, with its port if it has one.
    pub fn host(&self) -> &str {
        self.0.split_once('/').map_or("", |(host, _)| host)
    }

    /// What follows the host, such as `library/nginx`.
    pub fn path(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, path)| path)
    }

    pub(crate) fn last_segment(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The shortest spelling that still names this repository.
    pub(crate) fn familiar(&self) -> &str {
        match self.0.strip_prefix("docker.io/") {
            Some(path) => path.strip_prefix("library/").unwrap_or(path),
            None => &self.0,
        }
    }

    /// The spelling to put in the place of `written`. A name with no host stays so if it can,
    /// since a template may put one before it.
    pub(crate) fn spelled_like(&self, written: &str) -> &str {
        match self.0.strip_prefix("docker.io/") {
            Some(path)
                if Self::written_host(written).is_none() && Self::written_host(path).is_none() =>
            {
                path
            }
            _ => &self.0,
        }
    }

    /// The host that `name` spells out, by Docker's rule for the first segment.
    pub(crate) fn written_host(name: &str) -> Option<&str> {
        let (first, _) = name.split_once('/')?;
        if first.contains(['.', ':']) || first == "localhost" {
            Some(first)
        } else {
            None
        }
    }
}

impl FromStr for Repository {
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {
        let (host, path) = match Self::written_host(name) {
            Some(host) if is_host(host) => (canonical_host(host), &name[host.len() + 1..]),
            Some(host) => return Err(NameError::Host(host.to_owned())),
            None => (DOCKER_HUB.to_owned(), name),
        };
        if path.contains([':', '@']) {
            return Err(NameError::NotARepository);
        }
        if path.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return Err(NameError::UpperCase);
        }
        if !path.split('/').all(is_path_segment) {
            return Err(NameError::Path);
        }
        if path.len() > MAX_PATH_LENGTH {
            return Err(NameError::TooLong);
        }
        let is_official = host == DOCKER_HUB && !path.contains('/');
        let separator = if is_official { "/library/" } else { "/" };
        Ok(Self([&host, separator, path].concat().into()))
    }
}

/// Lower-cases a host and folds Docker Hub's aliases into one.
pub fn canonical_host(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    match host.as_str() {
        "index.docker.io" | "registry-1.docker.io" | "registry.hub.docker.com" => DOCKER_HUB.into(),
        _ => host,
    }
}

/// Whether `host[:port]` names this machine.
pub fn is_loopback(host: &str) -> bool {
    let (name, _) = split_port(host);
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    name == "localhost" || address.is_ok_and(|ip| ip.is_loopback())
}

/// Whether `host[:port]` is on the reader's own machine or cluster.
pub fn is_local_host(host: &str) -> bool {
    let (name, _) = split_port(host);
    is_loopback(host)
        || matches!(
            name.rsplit_once('.'),
            Some((_, "local" | "localhost" | "svc"))
        )
}

/// Whether RFC 2606 reserves `host[:port]` for examples and tests.
pub fn is_example_host(host: &str) -> bool {
    let mut labels = split_port(host).0.rsplit('.');
    matches!(
        (labels.next(), labels.next()),
        (Some("example" | "invalid" | "test"), _) | (Some("com" | "net" | "org"), Some("example"))
    )
}

fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port)) if !port.ends_with(']') => (name, Some(port)),
        _ => (host, None),
    }
}

fn is_host(host: &str) -> bool {
    let (name, port) = split_port(host);
    is_host_name(name) && port.is_none_or(is_port)
}

fn is_host_name(name: &str) -> bool {
    let in_brackets = name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    match in_brackets {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => name.split('.').all(is_dns_label),
    }
}

fn is_dns_label(label: &str) -> bool {
    !label.is_empty()
        && !label.starts_with('-')
        && !label.ends_with('-')
        && label
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'-')
}

fn is_port(port: &str) -> bool {
    // `parse` would take a sign.
    !port.starts_with('+') && port.parse::<u16>().is_ok()
}

fn is_path_segment(segment: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    segment.starts_with(is_alphanumeric)
        && segment.ends_with(is_alphanumeric)
        && segment.split(is_alphanumeric).all(is_path_separator)
}

/// What may stand between two letters or digits: nothing, `.`, `_`, `__`, or any number of `-`.
fn is_path_separator(text: &str) -> bool {
    matches!(text, "." | "_" | "__") || text.bytes().all(|b| b == b'-')
}

/// A tag, such as `v1.34.2`: 1 to 128 ASCII letters, digits, `_`, `.` and `-`, of which the first is
/// neither `.` nor `-`.
///
/// Tags are ordered as text, not as versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(Box<str>);
spelled!(Tag);

impl Tag {
    pub(crate) fn latest() -> Self {
        Self("latest".into())
    }
}

impl FromStr for Tag {
    type Err = NameError;

    fn from_str(tag: &str) -> Result<Self, NameError> {
        let is_valid = (1..=MAX_TAG_LENGTH).contains(&tag.len())
            && !tag.starts_with(['.', '-'])
            && tag
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b));
        if !is_valid {
            return Err(NameError::Tag);
        }
        Ok(Self(tag.into()))
    }
}

/// A content digest: `sha256:` and 64 lower-case hex digits, or `sha512:` and 128.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(Box<str>);
spelled!(Digest);

impl Digest {
    /// The SHA-256 digest, which is the one that registries give a manifest.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self::from_hash("sha256:", &sha2::Sha256::digest(bytes))
    }

    /// Whether `bytes` hash to this, by its own algorithm.
    pub(crate) fn matches(&self, bytes: &[u8]) -> bool {
        if self.0.starts_with("sha512:") {
            return *self == Self::from_hash("sha512:", &sha2::Sha512::digest(bytes));
        }
        *self == Self::of(bytes)
    }

    /// The algorithm and twelve hex digits, for tables.
    pub(crate) fn short(&self) -> &str {
        self.0.get(..SHORT_DIGEST_LENGTH).unwrap_or(&self.0)
    }

    fn from_hash(prefix: &str, hash: &[u8]) -> Self {
        let mut text = prefix.to_owned();
        for byte in hash {
            let _ = write!(text, "{byte:02x}");
        }
        Self(text.into())
    }
}

impl FromStr for Digest {
    type Err = NameError;

    fn from_str(digest: &str) -> Result<Self, NameError> {
        let (algorithm, hex) = digest.split_once(':').ok_or(NameError::Digest)?;
        let length = match algorithm {
            "sha256" => 64,
            "sha512" => 128,
            _ => return Err(NameError::Digest),
        };
        if hex.len() != length || !hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(NameError::Digest);
        }
        Ok(Self(digest.into()))
    }
}
