//! `check --published`: what users get today. That is the newest release of each supported line:
//! the tree at its git tag, its attached files, and its own charts where its docs say they are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use futures_util::future::join_all;

use super::downloads::Downloads;
use super::fetcher::blocking;
use super::git_tags::{GitTags, Unlearned};
use super::scanner::{Scanned, Scanner};
use super::trees::{Origin, ScannedTree, scan_downloads, starts_in_git};
use super::{Cause, Context, usage};
use crate::extract::{self, ChartMiss, ChartRequest, FileKind, Files, Picker, Role};
use crate::finding::{Finding, Rule};
use crate::forge::{GitHubReleases, Location};
use crate::git::{CommitTree, ObjectReader};
use crate::image::{Exact, without_v};
use crate::plan::Revision;
use crate::registry::Client;
use crate::report::Diagnostics;
use crate::source::Document;
use crate::yaml::Tree;

/// With more lines than this and no range, some are likely retired.
const MANY_LINES: usize = 5;

/// Each tree has its release's tag in the place of a branch.
pub(super) fn scan(
    paths: &[PathBuf],
    context: Context,
    scanner: &Scanner,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<ScannedTree>, Cause> {
    let Context {
        checkout,
        policy,
        options,
        ..
    } = context;
    let others = [
        &options.since,
        &options.expect,
        &options.pending,
        &options.release,
    ];
    if options.all_branches || options.render || others.iter().any(|flag| flag.is_some()) {
        return Err(usage(
            "--published reads the newest releases, so it takes none of --all-branches, --render, --since, --expect, --pending and --release",
        ));
    }
    let git = checkout.require_git("--published")?;
    let tags = GitTags::all(checkout);
    if let Some(gap) = &tags.gap {
        let message = format!("the release tags could not all be listed: {}", gap.cause());
        diagnostics.add(Finding::new(Rule::Unverified, message).with_help(Unlearned::REMEDY));
    }
    let mut releases = BTreeMap::new();
    for component in policy.components() {
        let lines = tags.newest_of_lines(component);
        if lines.len() > MANY_LINES && !component.has_line_range() {
            diagnostics.note(format!(
                "{} lines were read; `lines` in the config retires the old ones",
                lines.len()
            ));
        }
        releases.extend(
            lines
                .into_values()
                .map(|(version, tag, commit)| (tag, (version, commit))),
        );
    }
    if releases.is_empty() && tags.gap.is_none() {
        return Err(usage(
            "no git tag names a release of a supported line; check `git-tags` and `lines` in the config",
        ));
    }
    checkout.fetch(
        git,
        &Vec::from_iter(releases.values().map(|(_, commit)| *commit)),
    )?;
    let (objects, starts) = (ObjectReader::open(git)?, starts_in_git(paths, checkout));
    let scanner = scanner.on(context.kubernetes(&Revision::Unknown));
    let attached = attached_files(
        &Vec::from_iter(releases.keys().copied()),
        context,
        diagnostics,
    )?;

    let mut trees = Vec::new();
    let mut has_files = false;
    for ((tag, (version, commit)), mut downloads) in releases.into_iter().zip(attached) {
        let tree = CommitTree::open(git, &objects, commit)?;
        let scanned = scanner.commit(
            &tree,
            &starts,
            &policy.on_line(Some(version.line())).exclude,
        );
        has_files |= !scanned.paths.is_empty();
        add_own_charts(&scanned, &tree, &version, &scanner, &mut downloads);
        trees.push(ScannedTree {
            branch: Some(tag.into()),
            commit: Some(commit.to_owned()),
            revision: Revision::Unknown,
            starts: starts.clone(),
            scanned,
            origin: Origin::Tag,
        });
        trees.push(ScannedTree {
            branch: Some(tag.into()),
            ..scan_downloads(downloads, &scanner, diagnostics)
        });
    }
    if !has_files && !trees.is_empty() {
        return Err(usage("no release has a file under these paths; check them"));
    }
    Ok(trees)
}

/// The files of the GitHub release of each of `tags`.
fn attached_files(
    tags: &[&str],
    context: Context,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Downloads>, Cause> {
    let Ok(location) =
        Location::on_github(context.checkout.remote_url().as_deref(), &crate::variable)
    else {
        diagnostics.note("the project is not on GitHub, so no release's attached files were read");
        return Ok(tags.iter().map(|_| Downloads::default()).collect());
    };
    let settings = context.fetcher.client.settings().clone();
    let work = async move || {
        let github = GitHubReleases::new(location, settings.timeout)?;
        let client = Client::new(settings);
        let files = async |tag: &&str| {
            let mut downloads = Downloads::default();
            match github.published(tag).await {
                Ok(Some(release)) => downloads.add_release(release, &client).await,
                Ok(None) => {}
                Err(error) => downloads.findings.push(
                    Finding::new(
                        Rule::Unverified,
                        format!("the files attached to {tag} could not be listed: {error}"),
                    )
                    .with_help("try again, with a GITHUB_TOKEN if the repository is private"),
                ),
            }
            downloads
        };
        Ok(join_all(tags.iter().map(files)).await)
    };
    blocking(work).map_err(Cause::Runtime)?
}

/// Adds each chart of `tree` from the repository that the tree's docs install it from.
fn add_own_charts(
    scanned: &Scanned,
    tree: &CommitTree,
    release: &Exact,
    scanner: &Scanner,
    downloads: &mut Downloads,
) {
    let Some(charts) = scanner.charts() else {
        return;
    };
    let read = |file| Document::new(&file, &tree.read(&file)?);
    let own = scanned
        .linked
        .charts
        .iter()
        .filter_map(|folder| OwnChart::read(&read(folder.join("Chart.yaml"))?, release));
    let own: Vec<OwnChart> = own.collect();
    let docs = scanned
        .paths
        .iter()
        .filter(|file| !own.is_empty() && FileKind::by_path(file).role == Role::Doc);
    let mut requests = BTreeSet::new();
    for doc in docs.filter_map(|file| read(file.clone())) {
        for (source, name, _) in extract::documented_charts(doc.text.as_str()) {
            requests.extend(own.iter().filter(|chart| chart.name == name).map(|chart| {
                ChartRequest {
                    source: source.clone(),
                    name: chart.name.clone(),
                    version: chart.version.clone(),
                    picker: Picker::Helm,
                    needs_archive: true,
                }
            }));
        }
    }
    for (request, answer) in charts.fetch(requests) {
        let is_promised = own
            .iter()
            .any(|chart| chart.name == request.name && chart.is_of_release);
        match answer {
            Err(ChartMiss::NoVersion(_)) if !is_promised => downloads.notes.push(format!(
                "{} has no `{}` at {}, so that chart was read from git alone",
                request.source, request.name, request.version
            )),
            answer => downloads.add_chart(&request, &answer, charts),
        }
    }
}

struct OwnChart {
    name: String,
    /// The one that it was published under, as far as its `Chart.yaml` tells.
    version: String,
    /// That file names the release, so it was not changed for packaging.
    is_of_release: bool,
}

impl OwnChart {
    fn read(metadata: &Document, release: &Exact) -> Option<Self> {
        let tree = Tree::parse_first(&metadata.text)?;
        let (root, release) = (tree.root()?, without_v(release.as_str()));
        let version = root.text("version")?;
        let is_of_release = [Some(version), root.text("appVersion")]
            .iter()
            .flatten()
            .any(|text| without_v(text) == release);
        let is_stand_in = !is_of_release && without_v(version).starts_with("0.0.");
        Some(Self {
            name: root.text("name")?.to_owned(),
            version: if is_stand_in { release } else { version }.to_owned(),
            is_of_release,
        })
    }
}
