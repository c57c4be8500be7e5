//! Images that exist only where they were built.

use std::sync::LazyLock;

use regex::Regex;

use super::shape;
use crate::image::{ImageRef, Layout, Repository, is_loopback};
use crate::pattern;

/// The names that the commands in `text` build, or load into a local cluster.
pub fn built_names(text: &str) -> Vec<String> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:build|bud|kind load docker-image|image (?:load|import)|docker tag)[ \t](?:\\\r?\n|[^\n;&|])+",
            r"|(?:docker|custom)_build[a-z_]*\([^,\n]+|ImageTag=[^\n]+",
        ))
    });
    let mut names = Vec::new();
    for command in COMMAND.find_iter(text).map(|command| command.as_str()) {
        let words: Vec<&str> = command
            .split([' ', '\t', '\n', '\r', '=', '"', '\'', '`'])
            .filter(|word| word.len() > 1)
            .collect();
        if command.starts_with("bu") {
            let targets = words
                .windows(2)
                .filter(|pair| matches!(pair[0], "-t" | "--tag"));
            names.extend(targets.map(|pair| pair[1].to_owned()));
        } else if command.starts_with("docker tag")
            || command.starts_with("ImageTag")
            || command.contains("_build")
        {
            names.extend(words.last().map(|word| (*word).to_owned()));
        } else {
            names.extend(
                words
                    .iter()
                    .filter(|word| word.contains(':'))
                    .map(|word| (*word).to_owned()),
            );
        }
    }
    names
}

/// Whether building `built` gives `image`. A name on a real registry does not count, since projects
/// build what they publish.
pub fn is_built_by(image: &ImageRef, built: &str) -> bool {
    if is_unpublishable(&image.repository) {
        return built[Layout::of(built).name].parse().as_ref() == Ok(&image.repository);
    }
    image.repository.host() == "docker.io"
        && has_scratch_tag(built)
        && built.parse().as_ref() == Ok(image)
}

/// Whether `image` can be one that was only built, which most cannot.
pub fn may_be_built(image: &ImageRef) -> bool {
    is_unpublishable(&image.repository) || has_scratch_tag(&image.to_string())
}

fn is_unpublishable(repository: &Repository) -> bool {
    is_unknown_word(repository)
        || is_local_host(repository.host())
        || repository.familiar().starts_with("local/")
}

/// One word that is no Docker Official Image. Nobody else can publish such a name.
pub fn is_unknown_word(repository: &Repository) -> bool {
    let name = repository.familiar();
    !name.contains('/') && !shape::is_official(name)
}

/// A tag that people give to what they build for themselves.
pub fn has_scratch_tag(reference: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r":(?:[a-z]+-)?(?:local|dev|devel|e2e|test|testing|ci|tilt|tmp)$")
    });
    TAG.is_match(reference) && !reference.ends_with(":latest-dev")
}

/// A host on the reader's own machine or cluster.
pub fn is_local_host(host: &str) -> bool {
    let name = host.split(':').next().unwrap_or(host);
    is_loopback(host)
        || [".local", ".svc", ".localhost"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// A host that is reserved for examples.
pub fn is_example_host(host: &str) -> bool {
    static HOST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(^|\.)(example(\.(com|org|net))?|invalid|test)(:[0-9]+)?$"));
    HOST.is_match(host)
}
