//! Charts and other artifacts in an OCI registry, as Helm, Flux and Argo CD name them.

use super::split::filled;
use crate::extract::candidate::{Candidate, RANGE};
use crate::extract::pin::ReferenceKind;
use crate::extract::sink::Sink;
use crate::extract::text::helm;
use crate::image::Repository;
use crate::source::Traced;
use crate::yaml::Node;

const SCHEME: &str = "oci://";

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
            Some(Candidate::versioned(
                &name,
                &filled(node, &["version"])?,
                ReferenceKind::Chart,
            ))
        }
        _ => None,
    }
}

/// The chart `name` in the repository at `url`, if that is a registry.
pub fn in_repository(url: &Traced, name: &Traced, version: &Traced) -> Option<Candidate> {
    Some(Candidate::versioned(
        &without_scheme(url)?.joined("/", name),
        version,
        ReferenceKind::Chart,
    ))
}

/// A digest beats a range, which beats a tag.
fn of_flux(spec: Node) -> Option<Candidate> {
    let name = without_scheme(&filled(spec, &["url"])?)?;
    let given = |key: &str| filled(spec.get("ref")?, &[key]);
    let mut candidate = match (given("digest"), given("semver")) {
        (Some(digest), _) => Candidate::joined(&name, None, Some(&digest)),
        (None, Some(_)) => Candidate {
            unresolved: Some(RANGE),
            ..Candidate::possible(&name)
        },
        (None, None) => Candidate::joined(&name, given("tag").as_ref(), None),
    };
    candidate.kind = ReferenceKind::Artifact;
    Some(candidate)
}

fn of_argo(source: Node) -> Option<Candidate> {
    let (url, revision) = (
        filled(source, &["repoURL"])?,
        filled(source, &["targetRevision"])?,
    );
    if let Some(name) = without_scheme(&url) {
        return Some(Candidate::versioned(
            &name,
            &revision,
            ReferenceKind::Artifact,
        ));
    }
    let name = trimmed(&url).joined("/", &filled(source, &["chart"])?);
    let is_registry =
        !url.as_str().contains("://") && Repository::written_host(name.as_str()).is_some();
    is_registry.then(|| Candidate::versioned(&name, &revision, ReferenceKind::Chart))
}

fn without_scheme(url: &Traced) -> Option<Traced> {
    Some(trimmed(&url.part(url.as_str().strip_prefix(SCHEME)?)))
}

fn trimmed(url: &Traced) -> Traced {
    url.part(url.as_str().trim_end_matches('/'))
}

/// The `helm` mapping of an Argo CD source.
pub fn scan_parameters(source: Node, sink: &mut Sink) {
    let setting = |parameter| {
        Some((
            Node::text(parameter, "name")?,
            filled(parameter, &["value"])?,
        ))
    };
    helm::scan_settings(
        &source
            .list("parameters")
            .filter_map(setting)
            .collect::<Vec<_>>(),
        sink,
    );
}
