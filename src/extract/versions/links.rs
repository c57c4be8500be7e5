//! A version as a git ref of the project's own repository: in a URL, or in a git command.

use std::sync::LazyLock;

use regex::Regex;

use super::occurrence::{Command, Occurrence, first_word, whole};
use crate::config::{Component, Policy};
use crate::image::{Line, VersionTag};
use crate::pattern;
use crate::words::WORDS;

pub const ARCHIVE_ENDINGS: [&str; 2] = [".tar.gz", ".zip"];

/// How the project's repository and its git tags are named.
#[derive(Clone, Debug, Default)]
pub struct ProjectUrls {
    /// Its `OWNER/NAME`s, in lower case: a fork has two.
    paths: Vec<String>,
    /// What its git tags have before the version.
    tag_prefixes: Vec<String>,
}

impl ProjectUrls {
    pub fn new(paths: impl IntoIterator<Item = String>, policy: &Policy) -> Self {
        let prefix = |component: &Component| component.git_tags.prefix().to_owned();
        Self {
            paths: paths
                .into_iter()
                .map(|path| path.to_ascii_lowercase())
                .collect(),
            tag_prefixes: policy.components().iter().map(prefix).collect(),
        }
    }

    /// What stands before the git tag whose version follows `text`.
    fn before_tag<'a>(&self, text: &'a str) -> Option<&'a str> {
        let stripped = self
            .tag_prefixes
            .iter()
            .filter_map(|prefix| text.strip_suffix(prefix));
        stripped.min_by_key(|rest| rest.len())
    }

    /// The last segment of each.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().filter_map(|path| path.rsplit('/').next())
    }

    pub fn owners(&self) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .filter_map(|path| Some(path.split_once('/')?.0))
    }

    /// What follows the repository in `url`, if that leads into this one.
    fn below<'a>(&self, url: &'a str) -> Option<&'a str> {
        static HOST: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+|localhost)(?::[0-9]+/|[/:])")
        });
        let path = &url[HOST.find(url)?.end()..];
        self.paths.iter().find_map(|own| {
            let (start, rest) = path.split_at_checked(own.len())?;
            let rest = rest.strip_prefix(".git").unwrap_or(rest);
            let is_whole = rest.is_empty() || rest.starts_with(['/', '?']);
            if is_whole && start.eq_ignore_ascii_case(own) {
                Some(rest)
            } else {
                None
            }
        })
    }

    /// Whether `at` is the ref of a URL into this repository, or in the name of a file there.
    /// `next_line` is that of the release that will take its place.
    pub(super) fn is_in_link(&self, at: &Occurrence, next_line: Option<Line>) -> bool {
        let (before, after) = (at.word_before(), at.word_after());
        // A link to a line holds only for that version.
        if after.contains("#L") {
            return false;
        }
        if self.ends_at_ref(before) {
            return is_end_of_ref(after);
        }
        self.is_pinned_to(before, at)
            || self.is_manifest_on_branch(at, next_line)
            || self.labels_link(at)
    }

    /// `…/release-1.2/releases/app-1.2.1.yaml`: a raw manifest, of which each release adds one.
    fn is_manifest_on_branch(&self, at: &Occurrence, next_line: Option<Line>) -> bool {
        let url = at.word_before();
        let Some(path) = self.below(url) else {
            return false;
        };
        let is_raw = url.contains("raw.githubusercontent.com/") || path.contains("/raw/");
        // The branch of an older line will never hold the new file.
        let is_on_other_line = path
            .split(['/', '-', '_'])
            .filter_map(VersionTag::parse)
            .any(|named| Some(named.line) != next_line || named.patch.is_some());
        is_raw && !is_on_other_line && matches!(at.word_after(), ".yaml" | ".yml")
    }

    /// Whether a ref comes next in `url`.
    fn ends_at_ref(&self, url: &str) -> bool {
        static BEFORE_REF: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^(?:/-)?/(?:releases/download|raw|blob|tree|archive|tarball|zipball|tar\.gz|src)",
                r"(?:/refs/tags|/tag)?/$|^/-/releases/$|[?&](?:ref|version)=(?:refs/tags/)?$",
                // The workflow that signed a release, as cosign is told it.
                r"|\.ya?ml@refs/tags/$",
            ))
        });
        let Some(path) = self.before_tag(url).and_then(|url| self.below(url)) else {
            return false;
        };
        let is_raw_host = url.contains("raw.githubusercontent.com/");
        BEFORE_REF.is_match(path) || (is_raw_host && matches!(path, "/" | "/refs/tags/"))
    }

    /// Whether `url` has the old version of `at` for its ref.
    fn is_pinned_to(&self, url: &str, at: &Occurrence) -> bool {
        whole(url, at.version()).any(|span| {
            self.ends_at_ref(url[..span.start].trim_end_matches('v'))
                && is_end_of_ref(&url[span.end..])
        })
    }

    /// `[v1.2.1](URL)`, where the URL moves.
    fn labels_link(&self, at: &Occurrence) -> bool {
        let Some((label, rest)) = at.after().split_once("](") else {
            return false;
        };
        let url = first_word(rest);
        let is_in_label = at.before().rfind('[') > at.before().rfind(']');
        is_in_label && !label.contains('[') && !url.contains("#L") && self.is_pinned_to(url, at)
    }

    /// Whether `at` lies in a URL into another repository on a forge.
    pub(super) fn is_in_foreign_link(&self, at: &Occurrence) -> bool {
        let url = at.word_before();
        let has_variable =
            url.contains(['$', '{']) || at.before()[..at.before().len() - url.len()].ends_with(')');
        WORDS.forge_host.has(url)
            && !self.paths.is_empty()
            && !has_variable
            && self.below(url).is_none()
    }

    /// `git clone --branch VERSION`, of this repository.
    pub(super) fn is_cloned_ref(&self, at: &Occurrence, command: &Command) -> bool {
        let prefix = at.word_before().rsplit('=').next().unwrap_or_default();
        self.before_tag(prefix) == Some("")
            && command.is_value_of(&["--branch", "-b"])
            && command.arguments_of("git").is_some_and(|(_, arguments)| {
                arguments.contains(&"clone") && arguments.iter().any(|word| self.is_own(word))
            })
    }

    /// Whether the last `git clone` before `at` fetched this repository, if that can be told.
    pub(super) fn was_cloned_last(&self, at: &Occurrence) -> Option<bool> {
        let before = &at.text[..at.start];
        let command = &before[memchr::memmem::rfind(before.as_bytes(), b"git clone")?..];
        let mut words = command.split(|c: char| c.is_whitespace() || "\"'`;".contains(c));
        let url = words.find(|word| word.contains("://") || word.contains('@'))?;
        (!self.paths.is_empty() && !url.contains(['$', '{', '<'])).then(|| self.is_own(url))
    }

    /// Whether `url` is this repository's.
    pub fn is_own(&self, url: &str) -> bool {
        self.below(url)
            .is_some_and(|rest| rest.is_empty() || rest == "/")
    }
}

fn is_end_of_ref(after: &str) -> bool {
    let after = after.trim_end_matches(['.', ':', '*']);
    after.is_empty() || after.starts_with(['/', '&', '#', '?']) || ARCHIVE_ENDINGS.contains(&after)
}

/// `git checkout VERSION`.
pub fn is_checked_out(at: &Occurrence, command: &Command) -> bool {
    let verb = command
        .arguments_of("git")
        .and_then(|(before, _)| before.first());
    matches!(verb, Some(&"checkout" | &"switch"))
        && matches!(at.word_before(), "" | "tags/" | "refs/tags/")
        && is_end_of_ref(at.word_after())
}

/// Whether `at` is in a URL whose download is verified by a checksum near it.
pub fn has_checksum(at: &Occurrence) -> bool {
    static CHECKSUM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)(^|[^@])(sha256|SHA256|checksum)["':= ]+[0-9a-f]{64}"#));
    if !at.word_before().contains("://") {
        return false;
    }
    // A setting's block may open first. A blank line or another URL starts something else.
    let is_related = |line: &&str| !line.trim().is_empty() && !line.contains("://");
    let beside = at.lines_above().take(1).chain(at.lines_below().take(1));
    let further = at.lines_below().take(3).take_while(is_related);
    beside
        .chain([at.line()])
        .chain(further)
        .any(|line| CHECKSUM.is_match(line))
}
