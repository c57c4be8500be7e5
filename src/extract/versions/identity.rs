//! What the project is known by: its repository, its images and its charts.

use std::collections::HashSet;

use super::links::ProjectUrls;
use crate::config::Policy;
use crate::extract::pin::Pin;
use crate::image::{Repository, is_local_host};
use crate::source::{Document, TreePath};
use crate::words::{self, WORDS};
use crate::yaml::Tree;

/// What a `Chart.yaml` says.
#[derive(Clone, Debug)]
pub struct Chart {
    pub file: TreePath,
    pub name: String,
    pub version: String,
    pub app_version: String,
    /// A `Chart.lock` lies beside it.
    pub is_locked: bool,
}

impl Chart {
    pub fn read(document: &Document, is_locked: bool) -> Option<Self> {
        let tree = Tree::parse_first(&document.text)?;
        let root = tree.root()?;
        let field = |key: &str| root.text(key).unwrap_or_default().to_owned();
        Some(Self {
            file: document.path.clone(),
            name: field("name"),
            version: field("version"),
            app_version: field("appVersion"),
            is_locked,
        })
    }
}

pub struct Identity {
    pub urls: ProjectUrls,
    /// Its own charts.
    pub charts: Vec<Chart>,
    /// The names of the other charts in its tree.
    other_charts: Vec<String>,
    images: Vec<Repository>,
}

impl Identity {
    /// `charts` are all those in the tree, and `pins` its references.
    pub fn new(urls: ProjectUrls, charts: Vec<Chart>, pins: &[Pin], policy: &Policy) -> Self {
        let mut other_charts: Vec<String> = charts.iter().map(|chart| chart.name.clone()).collect();
        let charts = own_charts(charts, pins, &urls, policy);
        other_charts.retain(|name| charts.iter().all(|chart| chart.name != *name));
        Self {
            urls,
            charts,
            other_charts,
            images: policy
                .images()
                .map(|image| image.repository.clone())
                .collect(),
        }
    }

    pub(super) fn chart_in(&self, folder: &TreePath) -> Option<&Chart> {
        self.charts
            .iter()
            .find(|chart| chart.file.folder() == *folder)
    }

    /// Whether `name` is that of an own chart, of an own image or of the repository.
    pub fn is_own_name(&self, name: &str) -> bool {
        let mut names = self
            .urls
            .names()
            .chain(self.images.iter().map(Repository::last_segment));
        self.charts.iter().any(|chart| chart.name == name)
            || (names.any(|own| own == name) && self.other_charts.iter().all(|other| other != name))
    }

    /// Whether the chart repository at `url` may be the project's. Such a one has a name of
    /// the project, its owner or its images in it, as `acme.github.io/charts` does.
    pub(super) fn is_own_source(&self, url: &str) -> bool {
        let host = url.split('/').nth(2).unwrap_or_default();
        let of_images = self.images.iter().flat_map(|image| image.path().split('/'));
        let mut names = self.urls.names().chain(self.urls.owners()).chain(of_images);
        is_local_host(host)
            || WORDS.private_source.has(url)
            || names.any(|name| words::contains(url, name))
    }
}

/// Those of `charts` that the project releases, and not a copy of somebody else's.
fn own_charts(charts: Vec<Chart>, pins: &[Pin], urls: &ProjectUrls, policy: &Policy) -> Vec<Chart> {
    let mut with_own_image = HashSet::new();
    let mut with_other_image = HashSet::new();
    let mut of_other_app = HashSet::new();
    for found in pins {
        let Some(image) = found.image() else { continue };
        if policy.is_ours(&image.repository) {
            with_own_image.extend(found.place.path.ancestors());
        } else {
            with_other_image.extend(found.place.path.ancestors());
            of_other_app.extend(found.app_version().map(|place| &place.path));
        }
    }
    let (mut own, others): (Vec<Chart>, Vec<Chart>) = charts
        .into_iter()
        .partition(|chart| with_own_image.contains(&chart.file.folder()));
    let mut companions = Vec::new();
    for chart in others {
        let mut names = urls.names().chain(own.iter().map(|own| own.name.as_str()));
        let is_named_alike = names.any(|name| is_named_after(&chart.name, name));
        let holds_own_crds = chart.name.contains("crd")
            && !with_other_image.contains(&chart.file.folder())
            && own
                .iter()
                .any(|parent| chart.file.is_within(&parent.file.folder()));
        if (is_named_alike || holds_own_crds) && !of_other_app.contains(&chart.file) {
            companions.push(chart);
        }
    }
    own.extend(companions);
    own
}

/// `app`, `app-crds` or `kube-app`, for `app`.
pub fn is_named_after(name: &str, project: &str) -> bool {
    !project.is_empty() && format!("-{name}-").contains(&format!("-{project}-"))
}
