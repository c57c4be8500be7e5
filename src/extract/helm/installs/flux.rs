//! Flux's `HelmRelease`s, joined to the sources that they name in any file.

use std::collections::HashMap;
use std::rc::Rc;

use super::install::{Install, Manner, Spelled, Values};
use crate::extract::charts::{ChartRequest, ChartSource, Picker};
use crate::source::{Document, Traced, TreePath};
use crate::yaml::Node;

/// Gathers the objects of many files.
#[derive(Default)]
pub struct Flux {
    /// By kind and name.
    sources: HashMap<(String, String), Vec<Source>>,
    releases: Vec<Release>,
}

struct Source {
    file: TreePath,
    namespace: Option<String>,
    url: String,
    /// That of an `OCIRepository`.
    version: Option<String>,
}

struct Release {
    document: Rc<Document>,
    /// The kind and name of its source.
    source: (String, String),
    namespace: Option<String>,
    /// The chart's name, or that of its `OCIRepository`.
    name: Traced,
    version: Option<Traced>,
    values: Values,
}

impl Flux {
    pub fn read(&mut self, root: Node, document: &Rc<Document>) {
        match root.text("kind") {
            Some("HelmRelease") => self.releases.extend(Release::read(root, document)),
            Some(kind @ ("HelmRepository" | "OCIRepository")) => {
                let text = |path: &[&str]| Some(root.at(path)?.str()?.to_owned());
                if let (Some(name), Some(url)) =
                    (text(&["metadata", "name"]), text(&["spec", "url"]))
                {
                    self.sources
                        .entry((kind.to_owned(), name))
                        .or_default()
                        .push(Source {
                            file: document.path.clone(),
                            namespace: text(&["metadata", "namespace"]),
                            url,
                            // A digest beats a range, which beats a tag.
                            version: ["digest", "semver", "tag"]
                                .iter()
                                .find_map(|key| text(&["spec", "ref", key])),
                        });
                }
            }
            _ => {}
        }
    }

    pub fn into_installs(mut self) -> Vec<Install> {
        let releases = std::mem::take(&mut self.releases);
        releases
            .into_iter()
            .filter_map(|release| self.install(release))
            .collect()
    }

    fn install(&self, release: Release) -> Option<Install> {
        let source = self.source_of(&release);
        let request = source.and_then(|source| request(&release, source));
        let spelled = Spelled {
            document: &release.document,
            name: &release.name,
            version: release.version.as_ref(),
        };
        let request = request.ok_or("these files do not tell which source it names");
        let install = Install::new(&spelled, request, Manner::Release(release.values))?;
        Some(match source {
            Some(source) => install.with_part_in(&source.file),
            None => install,
        })
    }

    /// Kustomize often sets the namespaces, so of several that differ the one beside the release counts.
    fn source_of(&self, release: &Release) -> Option<&Source> {
        let may_be_it = |source: &&Source| {
            source.namespace.is_none()
                || release.namespace.is_none()
                || source.namespace == release.namespace
        };
        let named: Vec<&Source> = self
            .sources
            .get(&release.source)?
            .iter()
            .filter(may_be_it)
            .collect();
        let folder = release.document.path.folder();
        let beside: Vec<&Source> = named
            .iter()
            .copied()
            .filter(|source| source.file.folder() == folder)
            .collect();
        let (first, others) = if beside.is_empty() { &named } else { &beside }.split_first()?;
        let is_alike = |other: &&Source| other.url == first.url && other.version == first.version;
        others.iter().all(is_alike).then_some(first)
    }
}

fn request(release: &Release, source: &Source) -> Option<ChartRequest> {
    let (url, name, version) = if release.source.0 == "OCIRepository" {
        let (url, name) = source.url.trim_end_matches('/').rsplit_once('/')?;
        (url, name, source.version.as_deref().unwrap_or("latest"))
    } else {
        (
            &*source.url,
            release.name.as_str(),
            release.version.as_ref().map_or("*", Traced::as_str),
        )
    };
    Some(ChartRequest {
        source: ChartSource::parse(url).filter(|_| !version.contains('$'))?,
        name: name.to_owned(),
        version: version.to_owned(),
        picker: Picker::Flux,
        needs_archive: true,
    })
}

impl Release {
    /// `None` for a chart in git, and for a patch that names no source.
    fn read(root: Node, document: &Rc<Document>) -> Option<Self> {
        let spec = root.get("spec")?;
        let chart = spec.at(&["chart", "spec"]);
        let source = spec.get("chartRef").or_else(|| chart?.get("sourceRef"))?;
        let kind = source
            .text("kind")
            .filter(|kind| matches!(*kind, "HelmRepository" | "OCIRepository"))?;
        let name = chart
            .and_then(|chart| chart.get("chart"))
            .or(source.get("name"))?;
        let namespace = source
            .text("namespace")
            .or_else(|| root.at(&["metadata", "namespace"])?.str());
        let mut values = Values {
            has_others: ["valuesFrom", "postRenderers"]
                .iter()
                .any(|key| spec.list(key).next().is_some())
                || chart.is_some_and(|chart| chart.has_any(&["valuesFiles", "valuesFile"])),
            ..Values::default()
        };
        values.add(spec.get("values"));
        Some(Self {
            document: document.clone(),
            source: (kind.to_owned(), source.text("name")?.to_owned()),
            namespace: namespace.map(str::to_owned),
            name: name.traced()?,
            version: chart.and_then(|chart| chart.get("version")?.traced()),
            values,
        })
    }
}
