//! Downloads the published files that arguments name: a chart in a registry, a URL, or a release's files.

use std::path::Path;

use futures_util::future::join_all;
use reqwest::Url;

use super::charts::Charts;
use super::fetcher::blocking;
use super::{Cause, Context, usage};
use crate::extract::{
    ChartAnswer, ChartMiss, ChartRequest, ChartSource, FileKind, InMemory, Picker, Syntax,
    unreadable, why_stand_in,
};
use crate::finding::{Finding, Rule};
use crate::forge::{Asset, GitHubReleases, Location, Release};
use crate::image::ImageRef;
use crate::net;
use crate::plan::Failure;
use crate::plan::check::charts::of_miss;
use crate::registry::Client;
use crate::source::archive::{OTHER_ARCHIVE, is_archive, is_gzip, is_other_archive};
use crate::source::{TreePath, decode};
use crate::text::counted;
use crate::words::WORDS;

pub enum Source {
    Chart(ImageRef),
    Url(Url),
    /// The URL of a chart repository, whose index was named.
    Repository(String),
}

impl Source {
    /// Parses an argument that is a URL. Returns `None` for a local path.
    pub fn of(argument: &Path) -> Result<Option<Self>, Cause> {
        let Some((scheme, rest)) = argument.to_str().and_then(|text| text.split_once("://")) else {
            return Ok(None);
        };
        if scheme == "oci" {
            let chart = rest
                .replace('+', "_")
                .parse()
                .ok()
                .filter(|chart: &ImageRef| !chart.implies_latest());
            return Ok(Some(Self::Chart(chart.ok_or_else(|| {
                usage("write a chart as oci://HOST/CHART:VERSION")
            })?)));
        }
        let mut url = net::secure_url(&format!("{scheme}://{rest}"))
            .ok_or_else(|| usage("a URL must start with https:// or oci://, and hold no login"))?;
        let Some(folder) = url.path().strip_suffix("/index.yaml").map(str::to_owned) else {
            return Ok(Some(Self::Url(url)));
        };
        url.set_path(&folder);
        Ok(Some(Self::Repository(
            url.as_str().trim_end_matches('/').to_owned(),
        )))
    }
}

#[derive(Default)]
pub struct Downloads {
    pub files: InMemory,
    /// One finding for each download that failed.
    pub findings: Vec<Finding>,
    /// The tag of the release that was asked for.
    pub release: Option<String>,
    /// What was passed over.
    pub notes: Vec<String>,
}

/// Downloads `sources` and the files of `release`.
pub fn fetch(
    context: Context,
    sources: &[Source],
    release: Option<&str>,
) -> Result<Downloads, Cause> {
    let settings = context.fetcher.client.settings().clone();
    let location = match release {
        Some(_) => Some(Location::on_github(
            context.checkout.remote_url().as_deref(),
            &crate::variable,
        )?),
        None => None,
    };
    let work = async move || {
        let client = Client::new(settings.clone());
        let mut downloads = Downloads::default();
        for source in sources {
            match source {
                Source::Chart(chart) => {
                    let name = format!("{}-{}.tgz", chart.repository, chart.selector());
                    downloads.add(&name, client.chart(chart).await);
                }
                Source::Repository(_) => {}
                Source::Url(url) => downloads.add(
                    &format!("{}{}", url.authority(), url.path()),
                    client.download(url, None).await,
                ),
            }
        }
        if let (Some(location), Some(tag)) = (location, release) {
            let github = GitHubReleases::new(location, client.settings().timeout)?;
            let release = github.release(tag).await?;
            if !release.assets.iter().any(|asset| is_deployed(&asset.name)) {
                return Err(usage(format!(
                    "the release {} has no manifest or chart attached; run this once they are uploaded",
                    release.tag
                )));
            }
            downloads.add_release(release, &client).await;
        }
        Ok(downloads)
    };
    let mut downloads: Downloads = blocking(work).map_err(Cause::Runtime)??;
    for source in sources {
        if let Source::Repository(url) = source {
            downloads.add_repository(url, &Charts::new(context.fetcher.client.settings().clone()));
        }
    }
    Ok(downloads)
}

impl Downloads {
    pub async fn add_release(&mut self, mut release: Release, client: &Client) {
        let others = release
            .assets
            .extract_if(.., |asset| !is_deployed(&asset.name));
        let names = others.map(|asset| asset.name);
        let archives: Vec<String> = names
            .filter(|name| is_archive(name) || is_other_archive(name, &[]))
            .collect();
        if let Some(first) = archives.first() {
            let archives = counted(archives.len(), "attached archive");
            self.notes.push(format!("took {archives} for programs or source code, such as {first}; give one's URL to have it read"));
        }
        let fetch = async |asset: &Asset| client.download(&asset.url, asset.token.as_deref()).await;
        for (asset, answer) in release
            .assets
            .iter()
            .zip(join_all(release.assets.iter().map(fetch)).await)
        {
            self.add(&asset.name, answer);
        }
        self.release = Some(release.tag);
    }

    /// The newest stable version of each chart in the repository at `url`.
    fn add_repository(&mut self, url: &str, charts: &Charts) {
        let newest = |name: String| ChartRequest {
            source: ChartSource::Index(url.to_owned()),
            name,
            version: "*".into(),
            picker: Picker::Helm,
            needs_archive: true,
        };
        let names = charts.names(url).unwrap_or_else(|miss| {
            self.findings.push(of_miss(&newest("*".into()), &miss));
            Vec::new()
        });
        for (request, answer) in charts.fetch(names.into_iter().map(newest).collect()) {
            match answer {
                Err(ChartMiss::NoVersion(_)) => self
                    .notes
                    .push(format!("{url} has no stable version of `{}`", request.name)),
                answer => self.add_chart(&request, &answer, charts),
            }
        }
    }

    pub fn add_chart(&mut self, request: &ChartRequest, answer: &ChartAnswer, charts: &Charts) {
        match answer {
            Ok(chart) => {
                let bytes = chart
                    .folder
                    .as_ref()
                    .and_then(|folder| charts.archive(&folder.folder()));
                let source = request.source.to_string();
                let place = source
                    .split("://")
                    .last()
                    .and_then(|place| place.split('?').next())
                    .unwrap_or_default();
                self.add(
                    &format!("{place}/{}-{}.tgz", request.name, chart.version),
                    Ok(bytes.unwrap_or_default().to_vec()),
                );
            }
            Err(miss) => self.findings.push(of_miss(request, miss)),
        }
    }

    fn add(&mut self, name: &str, answer: Result<Vec<u8>, Failure>) {
        let why = match answer {
            Ok(bytes) if bytes.is_empty() => "it is empty".to_owned(),
            Ok(bytes) if !is_gzip(&bytes) && is_other_archive(name, &bytes) => {
                self.findings.push(unreadable(&name.into(), &OTHER_ARCHIVE));
                return;
            }
            Ok(bytes) => {
                self.files.0.insert(self.free_path(name, &bytes), bytes);
                return;
            }
            Err(Failure::Missing) => "it does not exist".to_owned(),
            Err(Failure::Denied(why) | Failure::Unknown(why)) => why,
        };
        let finding = Finding::new(
            Rule::Unverified,
            format!("`{name}` could not be downloaded: {why}"),
        );
        self.findings
            .push(finding.with_help("nothing in it was checked; check its name, and try again"));
    }

    /// A unique path for a download, with an extension that fits its content.
    fn free_path(&self, name: &str, bytes: &[u8]) -> TreePath {
        let has_reader = || {
            let text = decode(bytes).unwrap_or_default();
            let kind = FileKind::of(&name.into(), &text);
            // What must be read is reported if it cannot be.
            kind.syntax.must_be_read()
                || (kind.syntax != Syntax::Text
                    && why_stand_in(&text).is_none()
                    && !text.is_empty())
        };
        let ending = match is_gzip(bytes) {
            true if is_archive(name) => "",
            true => ".tgz",
            false if is_archive(name) || has_reader() => "",
            false => ".yaml",
        };
        let mut path = TreePath::from(&*format!("{name}{ending}"));
        if self.files.0.contains_key(&path) {
            path = path
                .folder()
                .join(&format!("{}/{}", self.files.0.len(), path.name()));
        }
        path
    }
}

/// True if a release's file is a manifest or a chart, and not a packed program.
fn is_deployed(name: &str) -> bool {
    let is_program = WORDS.program_platform.has(name) && WORDS.architecture.has(name);
    let is_packed = is_archive(name) || is_other_archive(name, &[]);
    let is_manifest = [".yaml", ".yml"]
        .iter()
        .any(|ending| name.trim_end_matches(".gz").ends_with(ending));
    let says_so = WORDS.chart_archive.has(name) && (is_packed || name.ends_with(".json"));
    is_manifest || (!is_program && (says_so || name.ends_with(".tgz")))
}
