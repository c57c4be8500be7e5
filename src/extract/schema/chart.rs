//! Charts and other artifacts in an OCI registry, as Helm, Flux and Argo CD name them.

use super::split::{self, filled};
use crate::extract::Artifact;
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::heuristics::command::flag_values;
use crate::extract::syntax::shell::unquoted;
use crate::image::{Layout, Repository};
use crate::source::{Form, Traced};
use crate::yaml::Node;

const SCHEME: &str = "oci://";
const RANGE: &str = "a range of versions picks the newest that fits";

/// The chart that `helm ARGUMENTS` pulls. With no version it takes the newest, whatever that is.
pub fn in_command(text: &Traced, arguments: &[&str]) -> Option<Candidate> {
    if arguments.contains(&"push") {
        return None;
    }
    let name = arguments
        .iter()
        .find_map(|word| unquoted(word).strip_prefix(SCHEME))?;
    if !Layout::of(name).is_bare() {
        return Some(Candidate {
            artifact: Artifact::Chart,
            ..Candidate::possible(&text.part(name))
        });
    }
    let version = flag_values(arguments, &["--version"]).last()?;
    Some(versioned(
        &text.part(name),
        &text.part(version),
        Artifact::Chart,
    ))
}

/// What the mapping `node` names, which lies under `key` in an object of `kind`.
pub fn in_mapping(node: Node, key: &str, kind: &str) -> Option<Candidate> {
    match key {
        "spec" if kind == "OCIRepository" => of_flux(node),
        "source" | "sources" => of_argo(node),
        "dependencies" | "helmCharts" => in_repository(
            &filled(node, &["repository", "repo"])?,
            &filled(node, &["name"])?,
            &filled(node, &["version"])?,
        ),
        // helmfile.
        "releases" => {
            let name = without_scheme(&filled(node, &["chart"])?)?;
            Some(versioned(
                &name,
                &filled(node, &["version"])?,
                Artifact::Chart,
            ))
        }
        _ => None,
    }
}

/// The chart `name` in the repository at `url`, if that is a registry.
pub fn in_repository(url: &Traced, name: &Traced, version: &Traced) -> Option<Candidate> {
    Some(versioned(
        &without_scheme(url)?.joined("/", name),
        version,
        Artifact::Chart,
    ))
}

/// A digest beats a range, which beats a tag.
fn of_flux(spec: Node) -> Option<Candidate> {
    let name = without_scheme(&filled(spec, &["url"])?)?;
    let given = |key: &str| filled(spec.get("ref")?, &[key]);
    let mut candidate = match (given("digest"), given("semver")) {
        (Some(digest), _) => split::joined(&name, None, Some(&digest)),
        (None, Some(_)) => Candidate {
            unresolved: Some(RANGE),
            ..Candidate::possible(&name)
        },
        (None, None) => split::joined(&name, given("tag").as_ref(), None),
    };
    candidate.artifact = Artifact::Any;
    Some(candidate)
}

fn of_argo(source: Node) -> Option<Candidate> {
    let (url, revision) = (
        filled(source, &["repoURL"])?,
        filled(source, &["targetRevision"])?,
    );
    if let Some(name) = without_scheme(&url) {
        return Some(versioned(&name, &revision, Artifact::Any));
    }
    let name = trimmed(&url).joined("/", &filled(source, &["chart"])?);
    let is_registry =
        !url.as_str().contains("://") && Repository::written_host(name.as_str()).is_some();
    is_registry.then(|| versioned(&name, &revision, Artifact::Chart))
}

fn versioned(name: &Traced, version: &Traced, artifact: Artifact) -> Candidate {
    let text = version.as_str();
    // To Helm, `1.2` is every 1.2.x.
    let is_partial = artifact == Artifact::Chart && text.matches('.').count() < 2;
    let is_range =
        is_partial || text.contains(['~', '^', '*', '>', '=', ' ']) || text.ends_with(".x");
    let mut candidate = if text.starts_with("sha256:") {
        split::joined(name, None, Some(version))
    } else if text.starts_with(['$', '{', '<']) {
        Candidate {
            unresolved: Some("a variable or template decides its version"),
            ..Candidate::possible(name)
        }
    } else if is_range {
        Candidate {
            unresolved: Some(RANGE),
            ..Candidate::possible(name)
        }
    } else if let Some((release, build)) = text.split_once('+') {
        // No tag may hold a `+`, so Helm stores it as `_`.
        let tag = version.part(release).joined("_", &version.part(build));
        split::joined(name, Some(&tag.with_form(Form::Fixed)), None)
    } else {
        split::joined(name, Some(version), None)
    };
    candidate.artifact = artifact;
    candidate.confidence = Confidence::Possible;
    candidate
}

fn without_scheme(url: &Traced) -> Option<Traced> {
    Some(trimmed(&url.part(url.as_str().strip_prefix(SCHEME)?)))
}

fn trimmed(url: &Traced) -> Traced {
    url.part(url.as_str().trim_end_matches('/'))
}
