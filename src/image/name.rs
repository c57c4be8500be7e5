//! The three parts of a reference, each valid by construction.

use std::fmt::Write;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use sha2::Digest as _;

const DOCKER_HUB: &str = "docker.io";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("`{0}` is not a registry host")]
    Host(String),
    #[error("a repository name must be lower case")]
    UpperCase,
    #[error("a repository name is letters and digits, joined by `.`, `_`, `-` or `/`")]
    Path,
    #[error("a repository name holds at most 255 characters")]
    TooLong,
    #[error("this must be a repository alone, with no tag or digest")]
    NotARepository,
    #[error(
        "a tag is 1 to 128 letters, digits, `_`, `.` and `-`, and starts with neither `.` nor `-`"
    )]
    Tag,
    #[error("a digest is `sha256:` and 64 lower-case hex digits (or `sha512:` and 128)")]
    Digest,
}

/// A fully spelled repository, such as `docker.io/library/nginx`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repository(Box<str>);
spelled!(Repository);

impl Repository {
    pub fn host(&self) -> &str {
        self.0.split_once('/').map_or("", |(host, _)| host)
    }

    pub fn path(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, path)| path)
    }

    pub fn last_segment(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The shortest spelling that still names this repository.
    pub fn familiar(&self) -> &str {
        match self.0.strip_prefix("docker.io/") {
            Some(path) => path.strip_prefix("library/").unwrap_or(path),
            None => &self.0,
        }
    }

    /// The host that `name` spells out, by Docker's rule for the first segment.
    pub fn written_host(name: &str) -> Option<&str> {
        let (first, _) = name.split_once('/')?;
        (first.contains(['.', ':']) || first == "localhost").then_some(first)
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
        if path.len() > 255 {
            return Err(NameError::TooLong);
        }
        let official = host == DOCKER_HUB && !path.contains('/');
        let separator = if official { "/library/" } else { "/" };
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

fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port)) if !port.ends_with(']') => (name, Some(port)),
        _ => (host, None),
    }
}

fn is_host(host: &str) -> bool {
    let (name, port) = split_port(host);
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    let name_fits = match name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => name.split('.').all(is_label),
    };
    name_fits && port.is_none_or(|port| !port.starts_with('+') && port.parse::<u16>().is_ok())
}

fn is_path_segment(segment: &str) -> bool {
    let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    segment.starts_with(is_word)
        && segment.ends_with(is_word)
        && segment
            .split(is_word)
            .all(|joint| matches!(joint, "." | "_" | "__") || joint.bytes().all(|b| b == b'-'))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(Box<str>);
spelled!(Tag);

impl Tag {
    pub fn latest() -> Self {
        Self("latest".into())
    }
}

impl FromStr for Tag {
    type Err = NameError;

    fn from_str(tag: &str) -> Result<Self, NameError> {
        let fits = (1..=128).contains(&tag.len())
            && !tag.starts_with(['.', '-'])
            && tag
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b));
        fits.then(|| Self(tag.into())).ok_or(NameError::Tag)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(Box<str>);
spelled!(Digest);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hash("sha256:", &sha2::Sha256::digest(bytes))
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        if self.0.starts_with("sha512:") {
            return *self == Self::from_hash("sha512:", &sha2::Sha512::digest(bytes));
        }
        *self == Self::of(bytes)
    }

    /// The algorithm and twelve hex digits, for tables.
    pub fn short(&self) -> &str {
        self.0.get(..19).unwrap_or(&self.0)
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
        let fits = matches!((algorithm, hex.len()), ("sha256", 64) | ("sha512", 128))
            && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        fits.then(|| Self(digest.into())).ok_or(NameError::Digest)
    }
}
