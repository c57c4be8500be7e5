//! Names that stand in for a reference that the reader is to supply.

use std::sync::LazyLock;

use regex::Regex;

use super::shape;
use crate::image::{ImageRef, Layout};
use crate::pattern;

/// A placeholder in any kind of file.
pub fn is_anywhere(text: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"[<>{}*…]|\.\.\.|\[[A-Za-z_-]+[\]/ ]|^auto$|[-_.](ARCH|VERSION|TAG)([-/:]|$)|(^|[/:])your[-_]",
            r"|(?i-u:(^|[/:_.-])(replace[-_]?(me|with)|change[-_]?me|placeholder|to[-_]be[-_](replaced|set)))",
            r"|(^|[/.])([A-Z0-9]+_[A-Z0-9_]+|[A-Z-]*(IMAGE|IMG|REPO|REGISTRY|PROJECT|NAME|USER|ORG|ACCOUNT|REGION|YOUR|TODO)[A-Z-]*)([/:.@]|$)",
        ))
    });
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^v$|^v?[A-Z][A-Z_.-]*$|^v?[xXnN]+\.[xXyYnN]|^v?[0-9.]+\.[xXyYzZN]+$|^(?i-u:v?xx+|todo|tbd)$",
        )
    });
    WORD.is_match(text)
        || Layout::of(text)
            .tag
            .is_some_and(|tag| TAG.is_match(&text[tag]))
}

/// A name that a doc's author made up. In a deploy file it would be a real reference.
pub fn is_in_docs(image: &ImageRef, is_own: bool) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^((my|your|some|new|image|custom)[-_]?)?(tag|version)([-_]?(name|here))?$|^(my|your)[-_]|YYYY|^((git|short)[-_]?)?(commit|sha|branch)([-_]?(id|sha|hash|name))?$",
        )
    });
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(^|\.)example(\.(com|org|net|io))?(:|$)|\.(invalid|local|test)(:|$)|^localhost(:(5000|5001|32000))?$",
            r"|(^|\.)(my|your)[-_a-z]*(registry|repo|company|domain|org|acr|host|corp)|^(123456789012|111122223333)\.|private[-.]registry",
        ))
    });
    static SEGMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(my|your|some)([-_]|(app|image|repo|org|user|name|project|registry|company|account|service|container|team|docker))",
            r"|^(foo|bar|baz|example|user|username|org|organization|owner|repo|repository|image|image-?name|project-id|xxx+)$",
        ))
    });
    if image
        .tag
        .as_ref()
        .is_some_and(|tag| TAG.is_match(tag.as_str()))
    {
        return true;
    }
    let name = image.repository.familiar();
    let is_unknown_word = !name.contains('/') && !shape::is_official(name);
    let has_made_up_part = HOST.is_match(image.repository.host())
        || image
            .repository
            .path()
            .split('/')
            .any(|part| SEGMENT.is_match(part));
    !is_own && (is_unknown_word || has_made_up_part)
}
