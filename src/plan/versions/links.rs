//! A version as a git ref of the project's own repository: in a URL, or in a git command.

use std::sync::LazyLock;

use regex::Regex;

use super::mention::{Mention, first_word};
use crate::config::{Component, Policy};
use crate::image::VersionTag;
use crate::pattern;

pub const ARCHIVE_ENDINGS: [&str; 2] = [".tar.gz", ".zip"];

/// How the project's repository and its git tags are named.
#[derive(Clone, Debug, Default)]
pub struct Homes {
    /// Its `OWNER/NAME`s, in lower case: a fork has two.
    paths: Vec<String>,
    /// What its git tags have before the version.
    tag_prefixes: Vec<String>,
}

impl Homes {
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
        self.paths.iter().find_map(|home| {
            let (start, rest) = path.split_at_checked(home.len())?;
            let rest = rest.strip_prefix(".git").unwrap_or(rest);
            let is_whole = rest.is_empty() || rest.starts_with(['/', '?']);
            if is_whole && start.eq_ignore_ascii_case(home) {
                Some(rest)
            } else {
                None
            }
        })
    }

    /// Whether `mention` is the ref of a URL into this repository, or in the name of a file there.
    pub fn is_in_link(&self, mention: &Mention) -> bool {
        let (before, after) = (mention.word_before(), mention.word_after());
        // A link to a line holds only for that version.
        if after.contains("#L") {
            return false;
        }
        if self.ends_at_ref(before) {
            return is_end_of_ref(after);
        }
        self.is_pinned_to(before, mention)
            || self.is_manifest_on_branch(mention)
            || self.labels_link(mention)
    }

    /// `…/release-1.2/releases/app-1.2.1.yaml`: a raw manifest, of which each release adds one.
    fn is_manifest_on_branch(&self, mention: &Mention) -> bool {
        let url = mention.word_before();
        let Some(path) = self.below(url) else {
            return false;
        };
        let is_raw = url.contains("raw.githubusercontent.com/") || path.contains("/raw/");
        // The branch of an older line will never hold the new file.
        let line = mention.bump.new.version.line();
        let is_on_other_line = path
            .split(['/', '-', '_'])
            .filter_map(VersionTag::parse)
            .any(|named| named.line != line || named.patch.is_some());
        is_raw && !is_on_other_line && matches!(mention.word_after(), ".yaml" | ".yml")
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

    /// Whether `url` has the old version of `mention` for its ref.
    fn is_pinned_to(&self, url: &str, mention: &Mention) -> bool {
        super::mention::whole(url, &mention.bump.old).any(|span| {
            self.ends_at_ref(url[..span.start].trim_end_matches('v'))
                && is_end_of_ref(&url[span.end..])
        })
    }

    /// `[v1.2.1](URL)`, where the URL moves.
    fn labels_link(&self, mention: &Mention) -> bool {
        let Some((label, rest)) = mention.after().split_once("](") else {
            return false;
        };
        let url = first_word(rest);
        let is_in_label = mention.before().rfind('[') > mention.before().rfind(']');
        is_in_label
            && !label.contains('[')
            && !url.contains("#L")
            && self.is_pinned_to(url, mention)
    }

    /// Whether `mention` lies in a URL into another repository on a forge.
    pub fn is_in_foreign_link(&self, mention: &Mention) -> bool {
        let url = mention.word_before();
        let forges = [
            "github.com",
            "githubusercontent.com",
            "gitlab.com",
            "codeberg.org",
        ];
        let is_on_forge = forges.iter().any(|host| url.contains(&format!("{host}/")));
        let has_variable = url.contains(['$', '{'])
            || mention.before()[..mention.before().len() - url.len()].ends_with(')');
        is_on_forge && !self.paths.is_empty() && !has_variable && self.below(url).is_none()
    }

    /// `git clone --branch VERSION`, of this repository.
    pub fn is_cloned_ref(&self, mention: &Mention) -> bool {
        let (before, after) = mention.command();
        let flag = self
            .before_tag(before)
            .unwrap_or_default()
            .trim_end_matches([' ', '=', '"', '\'']);
        let is_branch = flag.ends_with(" --branch") || flag.ends_with(" -b");
        is_branch
            && before.contains("git clone")
            && (self.names_own(before) || self.names_own(after))
    }

    /// Which repository the last `git clone` before `mention` fetched.
    pub fn last_clone(&self, mention: &Mention) -> Option<Cloned> {
        let before = &mention.text[..mention.start];
        let command = &before[memchr::memmem::rfind(before.as_bytes(), b"git clone")?..];
        let url = command
            .split_whitespace()
            .find(|word| word.contains("://") || word.contains('@'))?;
        if self.paths.is_empty() || url.contains(['$', '{', '<']) {
            return None;
        }
        Some(if self.names_own(url) {
            Cloned::Own
        } else {
            Cloned::Other
        })
    }

    fn names_own(&self, command: &str) -> bool {
        command
            .split([' ', '"', '\'', '`', '\n', '\r', ';'])
            .any(|word| {
                self.below(word)
                    .is_some_and(|rest| rest.is_empty() || rest == "/")
            })
    }

    /// Whether `url` is this repository's.
    pub fn is_own(&self, url: &str) -> bool {
        self.names_own(url)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cloned {
    Own,
    Other,
}

fn is_end_of_ref(after: &str) -> bool {
    let after = after.trim_end_matches(['.', ':', '*']);
    after.is_empty() || after.starts_with(['/', '&', '#', '?']) || ARCHIVE_ENDINGS.contains(&after)
}

/// `git checkout VERSION`.
pub fn is_checked_out(mention: &Mention) -> bool {
    static CHECKOUT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"git +(?:checkout|switch) +(?:\S+ +)*["']?(?:(?:refs/)?tags/)?$"#)
    });
    CHECKOUT.is_match(mention.command().0) && is_end_of_ref(mention.word_after())
}

/// Whether `mention` is in a URL whose download is verified by a checksum near it.
pub fn has_checksum(mention: &Mention) -> bool {
    static CHECKSUM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)(^|[^@])(sha256|SHA256|checksum)["':= ]+[0-9a-f]{64}"#));
    if !mention.word_before().contains("://") {
        return false;
    }
    // A setting's block may open first. A blank line or another URL starts something else.
    let is_related = |line: &&str| !line.trim().is_empty() && !line.contains("://");
    let beside = mention
        .lines_above()
        .take(1)
        .chain(mention.lines_below().take(1));
    let further = mention.lines_below().take(3).take_while(is_related);
    beside
        .chain([mention.line()])
        .chain(further)
        .any(|line| CHECKSUM.is_match(line))
}
