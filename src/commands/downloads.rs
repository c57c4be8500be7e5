//! Downloads the published files that arguments name: a chart in a registry, a URL, or a release's files.

use std::path::Path;

use reqwest::Url;

use super::{Cause, Context, usage};
use crate::extract::{FileKind, InMemory, Syntax, unreadable, why_stand_in};
use crate::finding::{Finding, Rule};
use crate::forge::{GitHubReleases, Location};
use crate::image::ImageRef;
use crate::net;
use crate::plan::Failure;
use crate::registry::Client;
use crate::source::archive::{OTHER_ARCHIVE, is_archive, is_gzip, is_other_archive};
use crate::source::{TreePath, decode};
use crate::words::WORDS;

pub enum Source {
    Chart(ImageRef),
    Url(Url),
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
        let url = net::secure_url(&format!("{scheme}://{rest}"));
        Ok(Some(Self::Url(url.ok_or_else(|| {
            usage("a URL must start with https:// or oci://, and hold no login")
        })?)))
    }
}

#[derive(Default)]
pub struct Downloads {
    pub files: InMemory,
    /// One finding for each download that failed.
    pub findings: Vec<Finding>,
    /// The tag of the release that was asked for.
    pub release: Option<String>,
    /// The names of that release's archives that were not downloaded.
    pub passed_over: Vec<String>,
}

/// Downloads `sources` and the files of `release`. Its callers are not async, so it runs on a thread
/// with its own runtime.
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
        let client = Client::new(settings);
        let mut downloads = Downloads::default();
        for source in sources {
            match source {
                Source::Chart(chart) => {
                    let name = format!("{}-{}.tgz", chart.repository, chart.selector());
                    downloads.add(&name, client.chart(chart).await);
                }
                Source::Url(url) => downloads.add(
                    &format!("{}{}", url.authority(), url.path()),
                    client.download(url, None).await,
                ),
            }
        }
        if let (Some(location), Some(tag)) = (location, release) {
            let github = GitHubReleases::new(location, client.settings().timeout)?;
            downloads.add_release(&github, tag, &client).await?;
        }
        Ok(downloads)
    };
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime.map_err(Cause::Runtime)?.block_on(work())
    };
    std::thread::scope(|scope| {
        scope
            .spawn(run)
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Downloads {
    async fn add_release(
        &mut self,
        github: &GitHubReleases,
        tag: &str,
        client: &Client,
    ) -> Result<(), Cause> {
        let mut release = github.release(tag).await?;
        let others = release
            .assets
            .extract_if(.., |asset| !is_deployed(&asset.name));
        self.passed_over = others
            .map(|asset| asset.name)
            .filter(|name| is_archive(name) || is_other_archive(name, &[]))
            .collect();
        if release.assets.is_empty() {
            return Err(usage(format!(
                "the release {} has no manifest or chart attached; run this once they are uploaded",
                release.tag
            )));
        }
        for asset in &release.assets {
            self.add(
                &asset.name,
                client.download(&asset.url, asset.token.as_deref()).await,
            );
        }
        self.release = Some(release.tag);
        Ok(())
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
