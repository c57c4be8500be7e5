//! Fetching charts from their repositories, into memory. Each index and each archive is fetched once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use reqwest::Url;
use tokio::sync::OnceCell;

use super::fetcher::blocking;
use crate::config::Policy;
use crate::extract::{
    self, ChartAnswer, ChartMiss, ChartRequest, ChartSource, FetchedChart, Index, Install,
};
use crate::image::{ImageRef, Repository};
use crate::plan::Failure;
use crate::registry::{Client, Repositories, Settings};
use crate::source::{TreePath, archive};
use crate::{judge, locked};

/// For all the archives of one run.
const MAX_HELD_BYTES: usize = 512 << 20;

/// An answer that is worked out by whoever first asks for it, while the others wait.
struct Once<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Once<K, V> {
    async fn get(&self, key: K, work: impl Future<Output = V>) -> V {
        let cell = locked(&self.0).entry(key).or_default().clone();
        cell.get_or_init(|| work).await.clone()
    }
}

/// All that one run has fetched.
pub struct Charts {
    settings: Settings,
    added: Repositories,
    indexes: Once<Url, Result<Arc<Index>, ChartMiss>>,
    tags: Once<Repository, Result<Arc<BTreeSet<String>>, Failure>>,
    /// The folder of each chart, by its URL or its reference.
    folders: Once<String, Result<TreePath, Failure>>,
    archives: Mutex<HashMap<TreePath, Arc<[u8]>>>,
    held_bytes: AtomicUsize,
}

impl Charts {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            added: Repositories::read(),
            indexes: Once::default(),
            tags: Once::default(),
            folders: Once::default(),
            archives: Mutex::default(),
            held_bytes: AtomicUsize::new(0),
        }
    }

    /// The packed chart that is held at `path`.
    pub fn archive(&self, path: &TreePath) -> Option<Arc<[u8]>> {
        locked(&self.archives).get(path).cloned()
    }

    /// Gives its answer to each of `installs` that the judge has looked up.
    pub fn answer(&self, installs: &mut [Install], policy: &Policy) {
        let is_wanted = |install: &Install| judge::one(&install.pin, policy).spared_by().is_none();
        let mut wanted: Vec<&mut Install> =
            installs.iter_mut().filter(|one| is_wanted(one)).collect();
        let answers = self.fetch(
            wanted
                .iter()
                .filter_map(|one| one.request().cloned())
                .collect(),
        );
        for install in &mut wanted {
            if let Some(answer) = install.request().and_then(|request| answers.get(request)) {
                install.set_answer(answer.clone());
            }
        }
    }

    /// All at once.
    pub fn fetch(&self, requests: BTreeSet<ChartRequest>) -> BTreeMap<ChartRequest, ChartAnswer> {
        if requests.is_empty() {
            return BTreeMap::new();
        }
        let answers = blocking(async || {
            let client = Client::new(self.settings.clone());
            join_all(requests.iter().map(|request| self.chart(request, &client))).await
        });
        let answers = answers.unwrap_or_else(|error| {
            vec![Err(ChartMiss::Unanswered(error.to_string())); requests.len()]
        });
        requests.into_iter().zip(answers).collect()
    }

    /// The names of the charts in the repository at `url`.
    pub fn names(&self, url: &str) -> Result<Vec<String>, ChartMiss> {
        let index = blocking(async || {
            self.index(&folder_url(url)?, &Client::new(self.settings.clone()))
                .await
        });
        let index = index.map_err(|error| ChartMiss::Unanswered(error.to_string()))??;
        Ok(index.0.keys().cloned().collect())
    }

    async fn chart(&self, request: &ChartRequest, client: &Client) -> ChartAnswer {
        match &request.source {
            ChartSource::Index(url) => self.listed(request, url, client).await,
            ChartSource::Registry(path) => self.tagged(request, path, client).await,
            ChartSource::Alias(name) => {
                self.listed(
                    request,
                    self.added.url_of(name).ok_or(ChartMiss::UnknownAlias)?,
                    client,
                )
                .await
            }
        }
    }

    async fn index(&self, repository: &Url, client: &Client) -> Result<Arc<Index>, ChartMiss> {
        let fetch = async {
            let url = resolved(repository, "index.yaml")?;
            let bytes = match client.chart_file(repository, &url, &self.added).await {
                Err(Failure::Missing) => {
                    return Err(ChartMiss::Unanswered("it has no index.yaml".into()));
                }
                answer => answer?,
            };
            Index::parse(&bytes)
                .map(Arc::new)
                .map_err(ChartMiss::Unanswered)
        };
        self.indexes.get(repository.clone(), fetch).await
    }

    async fn listed(
        &self,
        request: &ChartRequest,
        repository: &str,
        client: &Client,
    ) -> ChartAnswer {
        let repository = folder_url(repository)?;
        let index = self.index(&repository, client).await?;
        let entries = index
            .0
            .get(&request.name)
            .ok_or(ChartMiss::NoVersion(None))?;
        let version = request.pick_listed(entries.iter().map(|entry| entry.version.as_str()))?;
        let mut folder = None;
        if let Some(entry) = entries
            .iter()
            .find(|entry| entry.version == version && request.needs_archive)
        {
            let fetched = match entry.url.strip_prefix("oci://") {
                Some(name) => {
                    let mut chart: ImageRef = parsed(&name.replace('+', "_"))?;
                    if chart.implies_latest() {
                        chart.tag = Some(parsed(&version.replace('+', "_"))?);
                    }
                    self.hold(chart.to_string(), client.chart(&chart)).await
                }
                None => {
                    let url = resolved(&repository, &entry.url)?;
                    self.hold(
                        url.to_string(),
                        client.chart_file(&repository, &url, &self.added),
                    )
                    .await
                }
            };
            folder = Some(fetched.map_err(|failure| match failure {
                Failure::Missing => ChartMiss::NoArchive(entry.url.clone()),
                failure => failure.into(),
            })?);
        }
        Ok(FetchedChart {
            version: version.to_owned(),
            folder,
        })
    }

    async fn tagged(&self, request: &ChartRequest, path: &str, client: &Client) -> ChartAnswer {
        let repository: Repository = parsed(&format!("{path}/{}", request.name))?;
        let tag = match request.literal() {
            Some(tag) => tag,
            None => {
                let list = async { client.tags(&repository, usize::MAX).await.map(Arc::new) };
                let tags = self.tags.get(repository.clone(), list).await?;
                request
                    .pick_tag(tags.iter().map(String::as_str))?
                    .to_owned()
            }
        };
        let separator = if tag.contains(':') { '@' } else { ':' };
        let chart: ImageRef = parsed(&format!("{repository}{separator}{tag}"))?;
        Ok(FetchedChart {
            version: tag.replace('_', "+"),
            folder: Some(self.hold(chart.to_string(), client.chart(&chart)).await?),
        })
    }

    /// Keeps the archive that `download` gives, and returns the folder of its chart.
    async fn hold(
        &self,
        address: String,
        download: impl Future<Output = Result<Vec<u8>, Failure>>,
    ) -> Result<TreePath, Failure> {
        let fetch = async {
            let bytes = Box::pin(download).await?;
            if self.held_bytes.fetch_add(bytes.len(), Ordering::Relaxed) > MAX_HELD_BYTES {
                return Err(Failure::Unknown(
                    "this run's charts pass the limit of 512 MiB".into(),
                ));
            }
            let mut archives = locked(&self.archives);
            let path = extract::archive_path(archives.len());
            let members = archive::unpack(&path, &bytes)
                .map_err(|error| Failure::Unknown(error.to_string()))?;
            let is_top =
                |file: &TreePath| file.name() == "Chart.yaml" && file.folder().folder() == path;
            let metadata = members.into_keys().find(is_top);
            let folder = metadata
                .ok_or_else(|| Failure::Unknown("its archive holds no chart".into()))?
                .folder();
            archives.insert(path, bytes.into());
            Ok(folder)
        };
        self.folders.get(address, fetch).await
    }
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T, ChartMiss> {
    text.parse()
        .map_err(|error| ChartMiss::Unanswered(format!("`{text}` is no address: {error}")))
}

/// A repository's URL with a `/` at the end of its path, so that others resolve against it.
fn folder_url(text: &str) -> Result<Url, ChartMiss> {
    let mut url: Url = parsed(text)?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

/// As in Helm, a relative URL takes the repository's query.
fn resolved(repository: &Url, url: &str) -> Result<Url, ChartMiss> {
    let joined = repository
        .join(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut joined =
        joined.ok_or_else(|| ChartMiss::Unanswered(format!("`{url}` is no HTTP address")))?;
    if !url.contains("://") {
        joined.set_query(repository.query());
    }
    Ok(joined)
}
