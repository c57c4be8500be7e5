//! How much a word looks like an image, where its context does not settle that.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::config::Effect;
use crate::extract::syntax::variables;
use crate::image::{ImageRef, Layout, Repository};
use crate::pattern;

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

pub fn names_an_image(key: &str) -> bool {
    let has = |word: &[u8]| {
        key.as_bytes()
            .windows(word.len())
            .any(|part| part.eq_ignore_ascii_case(word))
    };
    (has(b"image") || has(b"img")) && !has(b"secret")
}

/// Hosts of source code and of label keys, which serve no images.
fn is_not_a_registry(host: &str) -> bool {
    static HOSTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(www\..*|(github|gitlab)\.com|raw\.githubusercontent\.com|bitbucket\.org|(.*\.)?golang\.org|gopkg\.in|go\.uber\.org",
            r"|(.*\.)?kubernetes\.io|(.*\.)?x-k8s\.io|(sigs\.)?k8s\.io|(nvidia|amd|intel)\.com|hf\.co|huggingface\.co|.*\.(d|go|py|sh|js|yaml|yml|json))$",
        ))
    });
    HOSTS.is_match(host)
}

fn is_named_like_a_registry(host: &str) -> bool {
    ["registry", "cr.", "docker", "quay.", "harbor", ":5000"]
        .iter()
        .any(|word| host.contains(word))
}

/// Whether `text` starts with a host that is plainly a registry.
pub fn has_registry(text: &str) -> bool {
    Repository::written_host(text).is_some_and(is_named_like_a_registry)
}

fn is_file(name: &str) -> bool {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\.(png|jpe?g|gif|svg|webp|avif|ico|img|iso|qcow2|raw|vhdx?|vmdk|ova|tar|t?gz|xz|go|py|rs|ts|java|ya?ml|json|md|sh|txt|log|conf|sock)$",
        )
    });
    FILE.is_match(name)
}

fn is_version(tag: &str) -> bool {
    let number = tag.strip_prefix('v').unwrap_or(tag);
    number.starts_with(|c: char| c.is_ascii_digit())
        && (number.contains('.') || number.len() < tag.len())
}

/// A reference by its shape alone: a host, a path and a tag, or a Docker Hub name with a version.
pub fn is_unmistakable(text: &str) -> bool {
    let Some(image) = tagged(text) else {
        return false;
    };
    let tag = image.tag.as_ref().map_or("", |tag| tag.as_str());
    let name = image.repository.familiar();
    match Repository::written_host(text) {
        _ if image.digest.is_some() => true,
        _ if is_file(tag) => false,
        Some(host) => {
            let is_flag = Effect::parse(tag).is_some()
                || matches!(tag, "true" | "false" | "ro" | "rw" | "z" | "Z");
            // Labels and resource names are `domain/name:word` or `domain/name:count`.
            let may_be_label =
                !image.repository.path().contains('/') && !is_version(tag) && tag != "latest";
            let has_domain = host.contains(':')
                || host == "localhost"
                || !host.ends_with(|c: char| c.is_ascii_digit());
            !is_flag && has_domain && (!may_be_label || is_named_like_a_registry(host))
        }
        None if name.contains('/') => {
            image.repository.path().split('/').count() == 2 && (is_version(tag) || tag == "latest")
        }
        None => {
            let is_major = tag.len() <= 2 && tag != "80" && tag.parse::<u8>().is_ok();
            let is_flavour = tag
                .split('-')
                .any(|part| matches!(part, "latest" | "stable" | "alpine" | "slim" | "lts"));
            is_official(name) && ((is_version(tag) && tag.contains('.')) || is_major || is_flavour)
        }
    }
}

/// A reference whatever holds it: a host, a path, and a version or digest.
pub fn is_beyond_doubt(text: &str) -> bool {
    let is_exact = |layout: Layout| {
        layout.digest.is_some() || layout.tag.is_some_and(|tag| is_version(&text[tag]))
    };
    Repository::written_host(text).is_some() && is_exact(Layout::of(text)) && is_unmistakable(text)
}

/// Rules out `icons/mug` and `mdi:home`, where nothing but a key's name speaks for an image.
pub fn stands_alone(text: &str) -> bool {
    let layout = Layout::of(text);
    let is_tagged_well = |tag: &str| {
        text.contains('/')
            || tag == "latest"
            || tag.contains(|c: char| c.is_ascii_digit())
            || is_official(&text[layout.name.clone()])
    };
    Repository::written_host(text).is_some()
        || layout.digest.is_some()
        || variables::is_present(text)
        || layout
            .tag
            .clone()
            .is_some_and(|tag| is_tagged_well(&text[tag]))
}

/// A reference, given that its key, flag or variable is called an image.
pub fn is_plausible_with_tag(text: &str) -> bool {
    let Some(image) = tagged(text) else {
        return is_templated_name(text);
    };
    let name = image.repository.familiar();
    let tag = image.tag.as_ref().map_or("", |tag| tag.as_str());
    let is_port = !name.contains('/')
        && (tag.len() > 2 || tag == "80" || name.contains('.'))
        && tag.parse::<u16>().is_ok();
    let is_taint = Effect::parse(tag).is_some();
    !is_port
        && !is_taint
        && !is_machine_image(name)
        && name.contains(|c: char| c.is_ascii_alphabetic())
}

/// A reference, given that it is the value of `image:` in a file of unknown schema.
pub fn is_plausible(text: &str) -> bool {
    if variables::is_present(text) || !Layout::of(text).is_bare() {
        return variables::is_present(text) || is_plausible_with_tag(text);
    }
    let Ok(repository) = text.parse::<Repository>() else {
        return false;
    };
    let is_named_well = match Repository::written_host(text) {
        Some(host) => !is_not_a_registry(host),
        None if text.contains('/') => repository.path().split('/').count() == 2,
        None => is_official(text),
    };
    is_named_well && !is_file(text) && !is_machine_image(text)
}

/// `ubuntu-24.04`, `ami-0abc`, `debian-cloud/debian-12` and the like.
pub fn is_machine_image(name: &str) -> bool {
    static MACHINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(ami-|projects/|global/|images(/|$)|family/|[a-z]+-(os-)?cloud/|[0-9a-f]{8}-[0-9a-f]{4}-)",
            r"|^(ubuntu|debian|centos|rhel|rocky|fedora|flatcar|coreos|cos|sles|opensuse|talos|cirros|windows|macos|freebsd)[-_]?([a-z]+-)*v?[0-9]",
        ))
    });
    MACHINE.is_match(name)
}

/// `host/path:${TAG}`: the name is plain, and only what follows is left open.
pub fn is_templated_name(text: &str) -> bool {
    let name = text.split(['$', '{']).next().unwrap_or_default();
    let layout = Layout::of(name);
    variables::is_present(text)
        && !layout.is_bare()
        && name.contains('/')
        && name[layout.name].parse::<Repository>().is_ok()
}

fn tagged(text: &str) -> Option<ImageRef> {
    if !text.contains([':', '@']) || text.len() > 600 {
        return None;
    }
    let image = text
        .parse::<ImageRef>()
        .ok()
        .filter(|image| !image.implies_latest())?;
    (!is_not_a_registry(image.repository.host()) && !is_file(image.repository.path()))
        .then_some(image)
}
