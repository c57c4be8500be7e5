//! How much a word looks like an image, where its context does not settle that.
//!
//! The less the context says, the more the shape has to. From the strictest test to the most
//! lenient: [`is_fully_qualified`], [`is_unmistakable`], [`is_plausible_with_tag`] and
//! [`is_plausible`].

use std::collections::HashSet;
use std::sync::LazyLock;

use super::variables;
use crate::config::Effect;
use crate::image::{ImageRef, Layout, Repository, is_local_host};
use crate::words::WORDS;

/// Whether `name` is one of Docker Hub's official images, such as `nginx`.
pub fn is_official(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lines = include_str!("../../../config/official-images.txt").lines();
        lines
            .filter(|line| !line.starts_with('#'))
            .flat_map(str::split_whitespace)
            .collect()
    });
    NAMES.contains(name)
}

/// Whether a key, a flag or a variable is called an image. `imagePullSecret` is not.
pub fn names_an_image(name: &str) -> bool {
    (contains_ignoring_case(name, "image") || contains_ignoring_case(name, "img"))
        && !WORDS.credential_name.has(name)
}

fn contains_ignoring_case(text: &str, word: &str) -> bool {
    text.as_bytes()
        .windows(word.len())
        .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` has `image` or `Image` in it, as in `image:` and `initImage:`.
pub fn mentions_image(text: &str) -> bool {
    // One search that leaves out the first letter finds both.
    text.contains("mage")
}

/// One word that is no Docker Official Image. Nobody else can publish such a name.
pub fn is_unknown_word(name: &str) -> bool {
    !name.contains('/') && !is_official(name)
}

/// Whether `reference` has a tag that people give to what they build for themselves.
pub fn has_scratch_tag(reference: &str) -> bool {
    let tag = Layout::of(reference).tag.map_or("", |tag| &reference[tag]);
    // Some vendors publish `latest-dev`, and a version before the word is a prerelease.
    WORDS.scratch_tag.has(tag) && !tag.starts_with("latest") && !tag.contains('.')
}

/// Whether no public registry can have `repository`: one unknown word, `local/…`, or a local host.
pub fn is_unpublishable(repository: &Repository) -> bool {
    let name = repository.familiar();
    is_unknown_word(name) || name.starts_with("local/") || is_local_host(repository.host())
}

/// Whether `reference` is named as a build that is never published.
pub fn is_private_build(reference: &str) -> bool {
    reference[Layout::of(reference).name]
        .parse()
        .is_ok_and(|name: Repository| {
            is_unpublishable(&name) || (name.host() == "docker.io" && has_scratch_tag(reference))
        })
}

/// In `main.go/x:1` the "host" is a file.
fn may_be_a_registry(host: &str) -> bool {
    !WORDS.not_a_registry.has(host) && !is_file(host)
}

/// Whether `text` starts with a host that is plainly a registry.
pub fn has_registry(text: &str) -> bool {
    Repository::written_host(text).is_some_and(|host| WORDS.registry_host.has(host))
}

fn is_file(name: &str) -> bool {
    name.contains('.') && WORDS.file_name.has(name)
}

/// `1.2` or `v1`. A number alone may be a port or a count.
fn is_version(tag: &str) -> bool {
    let number = tag.strip_prefix('v').unwrap_or(tag);
    number.starts_with(|c: char| c.is_ascii_digit())
        && (number.contains('.') || tag.starts_with('v'))
}

/// A reference whatever holds it: a host, a path, and a version or digest.
pub fn is_fully_qualified(text: &str) -> bool {
    if Repository::written_host(text).is_none() {
        return false;
    }
    let layout = Layout::of(text);
    let is_exact = layout.digest.is_some() || layout.tag.is_some_and(|tag| is_version(&text[tag]));
    is_exact && is_unmistakable(text)
}

/// A reference by its shape alone: a host, a path and a tag, or a Docker Hub name with a version.
pub fn is_unmistakable(text: &str) -> bool {
    let Some(image) = parse_tagged(text) else {
        return false;
    };
    if image.digest.is_some() {
        return true;
    }
    let tag = tag_of(&image);
    if is_file(tag) {
        return false;
    }
    let path = image.repository.path();
    if let Some(host) = Repository::written_host(text) {
        return is_unmistakable_on_host(host, path, tag);
    }
    let name = image.repository.familiar();
    if name.contains('/') {
        return path.split('/').count() == 2 && is_version_or_latest(tag);
    }
    is_official(name) && is_usual_official_tag(tag)
}

fn is_unmistakable_on_host(host: &str, path: &str, tag: &str) -> bool {
    // A taint, a label's value, or the mode of a mount.
    if Effect::parse(tag).is_some() || WORDS.label_value.has(tag) {
        return false;
    }
    // An address range or a version, as in `10.0.0.0/8:80`.
    if !host.contains(':') && host.ends_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    // Labels and resource names are `domain/name:word` or `domain/name:count`.
    path.contains('/') || is_version_or_latest(tag) || WORDS.registry_host.has(host)
}

/// `7.2`, `16` or `stable-alpine`, and not the port in `redis:6379`.
fn is_usual_official_tag(tag: &str) -> bool {
    let is_major = tag.len() <= 2 && tag != "80" && tag.parse::<u8>().is_ok();
    (is_version(tag) && tag.contains('.')) || is_major || WORDS.official_flavour.has(tag)
}

fn is_version_or_latest(tag: &str) -> bool {
    is_version(tag) || tag == "latest"
}

/// Rules out `icons/mug` and `mdi:home`, where nothing but a key's name speaks for an image.
pub fn stands_alone(text: &str) -> bool {
    let layout = Layout::of(text);
    if Repository::written_host(text).is_some()
        || layout.digest.is_some()
        || variables::is_present(text)
    {
        return true;
    }
    let Some(tag) = layout.tag else {
        return false;
    };
    let tag = &text[tag];
    text.contains('/')
        || tag == "latest"
        || tag.contains(|c: char| c.is_ascii_digit())
        || is_official(&text[layout.name])
}

/// A reference, given that its key, flag or variable is called an image.
pub fn is_plausible_with_tag(text: &str) -> bool {
    let Some(image) = parse_tagged(text) else {
        return is_templated_name(text);
    };
    let name = image.repository.familiar();
    let tag = tag_of(&image);
    !is_host_and_port(name, tag)
        && !is_machine_image(name)
        && name.contains(|c: char| c.is_ascii_alphabetic())
}

/// `redis:6379` and `db.local:22`, but not `postgres:16`.
fn is_host_and_port(name: &str, tag: &str) -> bool {
    if name.contains('/') || tag.parse::<u16>().is_err() {
        return false;
    }
    tag.len() > 2 || tag == "80" || name.contains('.')
}

/// A reference, given that it is the value of `image:` in a file of unknown schema.
pub fn is_plausible(text: &str) -> bool {
    if variables::is_present(text) {
        return true;
    }
    if !Layout::of(text).is_bare() {
        return is_plausible_with_tag(text);
    }
    let Ok(repository) = text.parse::<Repository>() else {
        return false;
    };
    let is_named_well = match Repository::written_host(text) {
        Some(host) => may_be_a_registry(host),
        None if text.contains('/') => repository.path().split('/').count() == 2,
        None => is_official(text),
    };
    is_named_well && !is_file(text) && !is_machine_image(text)
}

/// `ubuntu-24.04`, `ami-0abc`, `debian-cloud/debian-12` and the like.
pub fn is_machine_image(name: &str) -> bool {
    let is_numbered = !name.contains('/') && name.contains(|c: char| c.is_ascii_digit());
    let is_uuid = name.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    is_uuid || WORDS.machine_image.has(name) || (is_numbered && WORDS.operating_system.has(name))
}

/// `host/path:${TAG}`: the name is plain, and only what follows is left open.
fn is_templated_name(text: &str) -> bool {
    let name = text.split(['$', '{']).next().unwrap_or_default();
    let layout = Layout::of(name);
    variables::is_present(text)
        && !layout.is_bare()
        && name.contains('/')
        && name[layout.name].parse::<Repository>().is_ok()
}

/// `text` as a reference that has a tag or digest, unless it is a file or a URL of source code.
fn parse_tagged(text: &str) -> Option<ImageRef> {
    if !text.contains([':', '@']) {
        return None;
    }
    let image: ImageRef = text.parse().ok()?;
    if image.implies_latest()
        || !may_be_a_registry(image.repository.host())
        || is_file(image.repository.path())
    {
        return None;
    }
    Some(image)
}

/// Empty if there is only a digest.
fn tag_of(image: &ImageRef) -> &str {
    image.tag.as_ref().map_or("", |tag| tag.as_str())
}
