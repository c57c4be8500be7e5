//! Which images a project publishes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Guess, Live, Released};
use crate::extract::versions::{Chart, ProjectUrls, is_named_after};
use crate::extract::{Category, FileKind, Role, Syntax};
use crate::image::{Exact, ImageRef, Repository, VersionTag};
use crate::source::{Document, TreePath, lines};
use crate::words::WORDS;

/// What is known of a project before it has a config.
pub struct Evidence<'a> {
    pub urls: &'a ProjectUrls,
    pub live: &'a [Live],
    /// What the files that are not live name, such as the manifests of earlier releases.
    pub past: &'a [&'a ImageRef],
    pub charts: &'a [Chart],
    /// The versions of all its git tags.
    pub tagged: &'a BTreeSet<Exact>,
    /// A few recent ones, the nearest first.
    pub releases: &'a [Released],
    pub build_files: &'a [Document],
    /// All its files.
    pub paths: &'a [TreePath],
}

pub struct Image {
    pub name: Guess<Repository>,
    pub staging: Option<Guess<Repository>>,
}

/// Whether a file may say where images are pushed.
pub fn is_build_file(path: &TreePath) -> bool {
    let file = FileKind::by_path(path);
    WORDS.build_file.has(path.name())
        || (path.name().ends_with(".sh") && WORDS.build_script.has(path.name()))
        || (file.category == Category::Script && file.syntax == Syntax::Yaml)
}

/// What speaks for and against one repository.
struct Signs<'a> {
    repository: &'a Repository,
    /// The recent git tags whose versions it has been named with.
    matched: BTreeSet<&'a Exact>,
    /// It is named with a floating tag of a recent release's line, or with an older git tag.
    is_near: bool,
    /// The exact versions that the files give it now.
    versions: BTreeSet<Exact>,
    /// Only samples and docs pull it.
    is_only_shown: bool,
    likeness: Likeness,
    pushed_by: Option<&'a TreePath>,
    /// A chart that is named after the project, and whose `appVersion` is its tag.
    chart: Option<&'a Chart>,
}

/// What an image's name shares with the project's. The fields count in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_name: bool,
    has_owner: bool,
}

impl Evidence<'_> {
    pub fn own_images(&self) -> Vec<Image> {
        let mut now: BTreeMap<&Repository, Vec<&Live>> = BTreeMap::new();
        for live in self
            .live
            .iter()
            .filter(|live| live.image.repository.familiar().contains('/'))
        {
            now.entry(&live.image.repository).or_default().push(live);
        }
        let staged: Vec<&Repository> = now
            .keys()
            .copied()
            .filter(|name| is_staging(name))
            .collect();
        // A default branch may name staging alone, and then only releases show the promoted name.
        for live in self.releases.iter().flat_map(|release| &release.live) {
            let name = &live.image.repository;
            if staged.iter().any(|staging| is_twin(staging, name)) {
                now.entry(name).or_default();
            }
        }
        // Some projects keep a manifest for each release, and no current one.
        let past: BTreeSet<&Repository> = self.past.iter().map(|image| &image.repository).collect();
        for name in past {
            if self.likeness(name).has_name && self.past_matches(name).len() > 1 {
                now.entry(name).or_default();
            }
        }
        // A name that looks like staging is the real one if the files know of no other.
        let has_twin = |staging: &Repository| now.keys().any(|name| is_twin(staging, name));
        let unwanted: Vec<&Repository> = now
            .keys()
            .copied()
            .filter(|name| is_staging(name) && has_twin(name))
            .collect();
        now.retain(|name, _| !unwanted.contains(name));
        let signs: Vec<Signs> = now
            .iter()
            .map(|(name, uses)| self.signs(name, uses))
            .collect();

        let has_its_own = signs
            .iter()
            .any(|signs| !self.is_companion(signs) && self.proven(signs).is_some());
        let mut names: Vec<Guess<Repository>> = signs
            .iter()
            .filter(|signs| !(has_its_own && self.is_companion(signs)))
            .filter_map(|signs| self.proven(signs))
            .collect();
        if names.is_empty() {
            names = self.named_alike(&signs);
        }
        let with_staging = |name: Guess<Repository>| Image {
            staging: self.staging(&name.value, &staged),
            name,
        };
        names.into_iter().map(with_staging).collect()
    }

    fn signs<'a>(&'a self, repository: &'a Repository, uses: &[&Live]) -> Signs<'a> {
        let versions: BTreeSet<Exact> = uses
            .iter()
            .filter_map(|live| Exact::parse(live.tag()))
            .collect();
        let mut matched = BTreeSet::new();
        if uses.is_empty() {
            matched = self.past_matches(repository);
        }
        for release in self.releases {
            let then = release
                .live
                .iter()
                .filter(|live| live.image.repository == *repository);
            let named: BTreeSet<Exact> = then.filter_map(|live| Exact::parse(live.tag())).collect();
            let recent = [Some(&release.version), release.previous.as_ref()];
            matched.extend(
                recent
                    .into_iter()
                    .flatten()
                    .filter(|version| named.contains(version) || versions.contains(version)),
            );
        }
        let names_recent_line = |live: &&Live| {
            let named = VersionTag::parse(live.tag()).filter(|named| named.patch.is_none());
            named.is_some_and(|named| {
                self.releases
                    .iter()
                    .any(|release| release.version.line() == named.line)
            })
        };
        let supplies_tag = |chart: &&Chart| {
            let is_ours = self
                .urls
                .names()
                .any(|own| is_named_after(&chart.name, own));
            is_ours
                && uses
                    .iter()
                    .any(|live| live.chart == Some(chart.file.folder()))
        };
        Signs {
            repository,
            matched,
            is_near: uses.iter().any(names_recent_line) || !versions.is_disjoint(self.tagged),
            versions,
            is_only_shown: uses.iter().all(|live| live.role != Role::Deploy),
            likeness: self.likeness(repository),
            pushed_by: self
                .build_files
                .iter()
                .find(|file| self.pushes(file, repository))
                .map(|file| &file.path),
            chart: self.charts.iter().find(supplies_tag),
        }
    }

    /// The recent releases that the files which are not live name `repository` with.
    fn past_matches(&self, repository: &Repository) -> BTreeSet<&Exact> {
        let named: BTreeSet<Exact> = self
            .past
            .iter()
            .filter(|image| image.repository == *repository)
            .filter_map(|image| Exact::parse(image.tag.as_ref()?.as_str()))
            .collect();
        let recent = self.releases.iter().map(|release| &release.version);
        recent.filter(|version| named.contains(version)).collect()
    }

    fn likeness(&self, repository: &Repository) -> Likeness {
        let segments = || repository.path().split('/');
        // Where the owner is named as the project is, all that it publishes would be alike.
        let is_named = |name: &str| {
            let is_shared = self.urls.owners().any(|owner| owner == name);
            let mut counted = segments()
                .rev()
                .take(if is_shared { 1 } else { usize::MAX });
            name.len() > 2 && counted.any(|segment| is_named_after(segment, name))
        };
        let is_owner = |owner: &str| segments().rev().skip(1).any(|segment| segment == owner);
        Likeness {
            has_name: self.urls.names().any(is_named),
            has_owner: self.urls.owners().any(is_owner),
        }
    }

    /// Whether `file` names `repository` with no fixed tag, as only something that is built has.
    fn pushes(&self, file: &Document, repository: &Repository) -> bool {
        let text = file.text.as_str();
        let name = repository.familiar();
        let is_repository_itself =
            repository.host() == "ghcr.io" && self.urls.is_own(&format!("https://{repository}"));
        if is_repository_itself && text.contains("ghcr.io") && text.contains("github.repository }}")
        {
            return true;
        }
        let builds = ["push", "build", "image_templates"]
            .iter()
            .any(|word| text.contains(word));
        builds
            && text.contains(name)
            && lines(text).any(|(_, line)| {
                let Some((before, after)) = line.split_once(name) else {
                    return false;
                };
                let is_pulled = WORDS.pulling_context.has(before);
                let has_open_tag = match after.strip_prefix(':') {
                    Some(tag) => {
                        tag.trim_start_matches('v').starts_with(['$', '{'])
                            || line.contains("push")
                            || before.contains(" -t ")
                    }
                    None => after.trim_matches(['"', '\'', ' ', '\\']).is_empty(),
                };
                let is_on_other_host = before.ends_with('/') && !before.ends_with("docker.io/");
                has_open_tag && !is_pulled && !is_on_other_host
            })
    }

    /// A sample may show the image of a sister project that is released in step with this one.
    fn is_companion(&self, signs: &Signs) -> bool {
        let name = signs.repository.last_segment();
        let builds_it = |path: &TreePath| {
            Syntax::of(path) == Syntax::Dockerfile && path.as_str().contains(name)
        };
        signs.is_only_shown
            && !signs.likeness.has_name
            && signs.pushed_by.is_none()
            && signs.chart.is_none()
            && !self.paths.iter().any(builds_it)
    }

    /// An image that more than its name speaks for.
    fn proven(&self, signs: &Signs) -> Option<Guess<Repository>> {
        let is_alike = signs.likeness != Likeness::default();
        let matched: Vec<&str> = signs
            .matched
            .iter()
            .rev()
            .take(2)
            .map(|version| version.as_str())
            .collect();
        let reason = match (&matched[..], signs.pushed_by, signs.chart) {
            ([newer, older], _, _) => format!("its tag followed the git tags {older} and {newer}"),
            ([version], Some(file), _) => {
                format!("its tag is the git tag {version}, and {file} builds it")
            }
            ([version], _, chart) if is_alike || chart.is_some() => {
                format!("its tag is the git tag {version}")
            }
            _ if self.has_own_numbers(signs) || is_staging(signs.repository) => return None,
            (_, Some(file), _) if is_alike => format!("{file} builds it"),
            (_, _, Some(chart)) if is_alike || !self.tagged.is_empty() => {
                format!("`appVersion` in {} is its tag", chart.file)
            }
            _ if signs.is_near && signs.likeness.has_name => {
                "it has the project's name, and its tag fits the git tags".to_owned()
            }
            _ => return None,
        };
        Some(Guess::new(signs.repository.clone(), reason))
    }

    /// Its versions are not the project's, whoever builds it.
    fn has_own_numbers(&self, signs: &Signs) -> bool {
        // A release's own commit names the version that is about to be tagged.
        let is_recent = |version: &Exact| {
            self.releases.iter().any(|release| {
                let (line, last) = (version.line(), release.version.line());
                *version > release.version
                    && line.major == last.major
                    && line.minor <= last.minor + 1
            })
        };
        !self.tagged.is_empty()
            && !signs.versions.is_empty()
            && !signs.is_near
            && !signs.versions.iter().any(is_recent)
    }

    /// Failing all else, the images whose names are most like the project's.
    fn named_alike(&self, all: &[Signs]) -> Vec<Guess<Repository>> {
        let mut likely: Vec<&Signs> = all
            .iter()
            .filter(|signs| !self.has_own_numbers(signs) && !is_staging(signs.repository))
            .collect();
        let best = likely
            .iter()
            .map(|signs| signs.likeness)
            .max()
            .unwrap_or_default();
        if best == Likeness::default() {
            likely.retain(|signs| signs.pushed_by.is_some() || signs.chart.is_some());
        } else {
            likely.retain(|signs| signs.likeness == best);
        }
        // Images that are released together share a version.
        let is_namesake = |signs: &&&Signs| {
            self.urls
                .names()
                .any(|name| name == signs.repository.last_segment())
        };
        if let Some(main) = likely
            .iter()
            .find(is_namesake)
            .map(|signs| signs.versions.clone())
            && !main.is_empty()
        {
            likely.retain(|signs| signs.versions.is_empty() || !signs.versions.is_disjoint(&main));
        }
        let guess = |signs: &Signs| {
            let reason = match (signs.pushed_by, signs.chart) {
                (Some(file), _) => format!("{file} seems to build it"),
                (_, Some(chart)) => format!("`appVersion` in {} is its tag", chart.file),
                _ => "only its name speaks for it".to_owned(),
            };
            Guess::new(signs.repository.clone(), reason)
        };
        likely.into_iter().map(guess).collect()
    }

    fn staging(&self, name: &Repository, staged: &[&Repository]) -> Option<Guess<Repository>> {
        let deploys = |live: &[Live], staging: &Repository| {
            live.iter()
                .any(|live| live.category == Category::Deploy && live.image.repository == *staging)
        };
        let staging = staged
            .iter()
            .find(|staging| is_twin(staging, name) && deploys(self.live, staging))?;
        let newest = self.releases.iter().max_by_key(|release| &release.version);
        let reason = match newest {
            // Then its releases do not replace that name, and nor should a rewrite.
            Some(release) if deploys(&release.live, staging) => return None,
            Some(release) => format!("the files name it now, and did not in {}", release.tag),
            None => "its name looks like a staging one".to_owned(),
        };
        Some(Guess::new((*staging).clone(), reason))
    }
}

fn is_staging(repository: &Repository) -> bool {
    let mut words = repository.as_str().split(['/', '.', '-', '_']);
    words.any(|word| word == "staging") || repository.as_str().ends_with("-dev")
}

fn is_twin(staging: &Repository, promoted: &Repository) -> bool {
    let name = staging.last_segment();
    let name = name
        .strip_suffix("-dev")
        .or(name.strip_suffix("-staging"))
        .unwrap_or(name);
    name == promoted.last_segment() && !is_staging(promoted)
}
