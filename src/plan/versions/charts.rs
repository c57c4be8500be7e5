//! The project's own charts, and the places that pin their version.

use std::collections::HashSet;

use super::links::Homes;
use super::mapping;
use super::mention::Mention;
use crate::config::Policy;
use crate::extract::Occurrence;
use crate::source::{Document, TreePath};
use crate::yaml::Tree;

/// The flags of `helm` that take no value.
const SWITCHES: [&str; 16] = [
    "--install",
    "--create-namespace",
    "--wait",
    "--wait-for-jobs",
    "--atomic",
    "--devel",
    "--debug",
    "--dry-run",
    "--force",
    "--untar",
    "--verify",
    "--generate-name",
    "--reuse-values",
    "--reset-values",
    "--include-crds",
    "--skip-crds",
];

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

/// Those of `charts` that the project releases, and not a copy of somebody else's.
pub fn own(
    charts: Vec<Chart>,
    occurrences: &[Occurrence],
    homes: &Homes,
    policy: &Policy,
) -> Vec<Chart> {
    let mut with_own_image = HashSet::new();
    let mut with_other_image = HashSet::new();
    let mut of_other_app = HashSet::new();
    for found in occurrences {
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
        let mut names = homes.names().chain(own.iter().map(|own| own.name.as_str()));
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

/// `version` or `appVersion` at the top of a `Chart.yaml`.
pub fn is_own_field(mention: &Mention) -> bool {
    matches!(mention.key(), Some("version" | "appVersion"))
        && !mention.line().starts_with([' ', '-', '#'])
}

/// A badge of the chart's versions, as helm-docs writes into its README.
pub fn is_in_badge(mention: &Mention) -> bool {
    let starts = [
        "![Version: ",
        "![AppVersion: ",
        "/badge/Version-",
        "/badge/AppVersion-",
    ];
    starts.iter().any(|start| mention.before().ends_with(start))
}

/// A chart whose version is named.
pub struct Pin<'a> {
    pub name: &'a str,
    /// The URL that it is fetched from, where the file tells.
    pub source: Option<&'a str>,
}

impl<'a> Pin<'a> {
    /// `chart` is a name, `ALIAS/NAME` or a URL. `text` may say what the alias stands for.
    fn new(chart: &'a str, source: Option<&'a str>, text: &'a str) -> Self {
        let (start, name) = chart.rsplit_once('/').unwrap_or(("", chart));
        let source = source
            .or_else(|| added_repository(start, text))
            .unwrap_or(start);
        let is_remote = source.contains("://") && !source.starts_with("file:");
        let is_literal = !source.contains(['$', '{', '<']);
        Self {
            name,
            source: (is_remote && is_literal).then_some(source),
        }
    }
}

/// The URL in `helm repo add ALIAS URL`.
fn added_repository<'a>(alias: &str, text: &'a str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("repo add {alias} "))?;
    rest.split_whitespace().next()
}

/// The chart whose version `mention` pins: in a dependency, a Flux, Argo CD, kustomize or
/// helmfile source, an OCI reference, or a `helm` command.
pub fn pinned<'a>(mention: &Mention<'a>) -> Option<Pin<'a>> {
    in_command(mention).or_else(|| in_mapping(mention))
}

fn in_mapping<'a>(mention: &Mention<'a>) -> Option<Pin<'a>> {
    if !matches!(mention.key()?, "version" | "targetRevision") {
        return None;
    }
    let siblings = mapping::siblings(mention);
    let value = |key: &str| {
        siblings
            .iter()
            .find(|entry| entry.key == key)
            .map(|entry| entry.value)
    };
    let is_in_chart_file = mention.text.contains("dependencies:");
    let source = value("repository").or(value("repo"));
    let chart = match value("chart") {
        Some(chart) => chart,
        None if source.is_some() || is_in_chart_file => value("name")?,
        None => return None,
    };
    Some(Pin::new(chart, source.or(value("repoURL")), mention.text))
}

fn in_command<'a>(mention: &Mention<'a>) -> Option<Pin<'a>> {
    if mention.word_before().starts_with("oci://") {
        let chart = mention.word_before().strip_suffix(':')?;
        return Some(Pin::new(chart, None, mention.text));
    }
    let (before, after) = mention.command();
    let before = before
        .trim_end_matches([' ', '=', '"', '\''])
        .strip_suffix("--version")?;
    let (_, arguments) = before.rsplit_once("helm ")?;
    let rest = after.trim_start_matches(['"', '\'']);
    let mut words = arguments
        .split_whitespace()
        .chain(rest.split_whitespace())
        .filter(|word| *word != "\\");
    let (mut positional, mut source) = (Vec::new(), None);
    while let Some(word) = words.next() {
        if word.starts_with('#') {
            break;
        } else if !word.starts_with('-') {
            positional.push(word.trim_matches(['"', '\'']));
        } else if word == "--repo" {
            source = words.next();
        } else if let Some(url) = word.strip_prefix("--repo=") {
            source = Some(url);
        } else if !word.contains('=') && !SWITCHES.contains(&word) && !matches!(word, "-i" | "-g") {
            words.next();
        }
    }
    // The verb and the release's name come before the chart.
    let with_repository = positional.iter().find(|word| word.contains('/'));
    let chart = with_repository
        .or(positional.get(2))
        .or(positional.last())?;
    Some(Pin::new(chart, source, mention.text))
}

/// The repository that `mention` is the revision of, in an Argo CD source.
pub fn revision_of<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    if mention.key()? != "targetRevision" {
        return None;
    }
    let siblings = mapping::siblings(mention);
    siblings
        .iter()
        .find(|entry| entry.key == "repoURL")
        .map(|entry| entry.value)
}
