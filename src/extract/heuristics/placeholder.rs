//! Names that stand in for a reference that the reader is to supply.

use std::sync::LazyLock;

use regex::Regex;

use super::shape;
use crate::image::{ImageRef, Layout, Repository};
use crate::pattern;

/// Whether `text` is a placeholder in any kind of file: `<image>`, `app:TAG`, `app:x.y.z`.
pub fn is_anywhere(text: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"[<>{}*…]|\.\.\.|\[[A-Za-z_-]+[\]/ ]|^auto$|[-_.](ARCH|VERSION|TAG|IMG|IMAGE)([-/:]|$)|(^|[/:])your[-_]",
            r"|(?i-u:(^|[/:_.-])(replace[-_]?(me|with)|change[-_]?me|placeholder|to[-_]be[-_](replaced|set)))",
            r"|(^|[/.])([A-Z0-9]+_[A-Z0-9_]+|[A-Z-]*(IMAGE|IMG|REPO|REGISTRY|PROJECT|NAME|USER|ORG|ACCOUNT|REGION|YOUR|TODO)[A-Z-]*)([/:.@]|$)",
        ))
    });
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^v$|^v?[A-Z][A-Z_.-]*$|^v?[xXnN]+\.[xXyYnN]|^v?[0-9.]+\.[xXyYzZN]+(\.[0-9]+)?$|^(?i-u:v?xx+|todo|tbd)$",
        )
    });
    WORD.is_match(text)
        || Layout::of(text)
            .tag
            .is_some_and(|tag| TAG.is_match(&text[tag]))
}

/// Whether `text` has a character that neither a name nor a placeholder has, as a bad `sed` leaves.
pub fn is_slip(text: &str) -> bool {
    let is_unpaired =
        |open: char, close: char| text.matches(open).count() != text.matches(close).count();
    let is_templated = ["{{", "${", "$(", "<%", "{%"]
        .iter()
        .any(|opener| text.contains(opener));
    !is_templated
        && (text.contains('*')
            || text.ends_with('$')
            || is_unpaired('<', '>')
            || is_unpaired('{', '}'))
}

/// A name that a doc's author made up. In a deploy file it would be a real reference.
pub fn is_in_docs(image: &ImageRef, own: &[Repository]) -> bool {
    if let Some(tag) = &image.tag
        && is_made_up_tag(tag.as_str())
    {
        return true;
    }
    !own.contains(&image.repository) && is_made_up_repository(&image.repository)
}

fn is_made_up_tag(tag: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^((my|your|some|new|image|custom)[-_]?)?(tag|version)([-_]?(name|here))?$|^(my|your)[-_]|YYYY|^((git|short)[-_]?)?(commit|sha|branch)([-_]?(id|sha|hash|name))?$",
        )
    });
    TAG.is_match(tag)
}

fn is_made_up_repository(repository: &Repository) -> bool {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(^|\.)example(\.(com|org|net|io))?(:|$)|\.(invalid|local|test)(:|$)|^localhost(:(5000|5001|32000))?$",
            r"|(^|\.)(my|your)[-_a-z]*(registry|repo|company|domain|org|acr|host|corp)|^(123456789012|111122223333)\.|private[-.]registry",
        ))
    });
    static SEGMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(my|your|some)([-_]|(app|image|repo|org|user|name|project|registry|company|account|service|container|team|docker))",
            r"|^(foo|bar|baz|example|user|username|org|organization|owner|repo|repository|image|image-?name|project-id|xxx+)[0-9]?$",
        ))
    });
    let name = repository.familiar();
    let is_unknown_word = !name.contains('/') && !shape::is_official(name);
    is_unknown_word
        || HOST.is_match(repository.host())
        || repository
            .path()
            .split('/')
            .any(|segment| SEGMENT.is_match(segment))
}
