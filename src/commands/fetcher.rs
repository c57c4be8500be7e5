//! Fetching the facts that a plan asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::stream::{self, StreamExt};
use tokio::sync::Semaphore;

use super::{Event, Events};
use crate::plan::{Fact, Snapshot, Want};
use crate::registry::{Client, DEFAULT_CONCURRENCY, Settings};

/// Lookups under way for each host: well over its window, so that waits for tokens leave none of that idle.
const LOOKAHEAD: usize = 2048;
/// Over all hosts. Some systems allow a process 256 open files.
const MAX_CONNECTIONS: u32 = 192;
const HINT_PAGES: usize = 3;

/// The link between plans, which only ask, and the registries.
pub struct Fetcher {
    pub client: Client,
    events: Events,
}

/// Runs `work` for a caller that is not async, on a thread with a runtime of its own.
pub fn blocking<T: Send>(work: impl AsyncFnOnce() -> T + Send) -> std::io::Result<T> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(runtime.block_on(work()))
    };
    std::thread::scope(|scope| {
        scope
            .spawn(run)
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Fetcher {
    pub fn new(settings: Settings, events: Events) -> Self {
        Self {
            client: Client::new(settings),
            events,
        }
    }

    /// Runs `plan` against what the registries say now.
    pub async fn run<T>(&self, plan: impl Fn(&Snapshot) -> T) -> T {
        self.settle(&mut Snapshot::default(), plan).await
    }

    /// Plans and fetches in turn, until a plan has all that it asks for.
    pub async fn settle<T>(&self, snapshot: &mut Snapshot, plan: impl Fn(&Snapshot) -> T) -> T {
        loop {
            self.client.revive();
            let outcome = plan(snapshot);
            let wants = snapshot.take_wants();
            if wants.is_empty() {
                return outcome;
            }
            drop(outcome);
            self.events.send(Event::LookupsStarted(wants.len()));

            // One queue for each host, so that a dead one holds up no other.
            let mut queues: BTreeMap<String, Vec<Want>> = BTreeMap::new();
            for want in wants {
                let host = want.repository().host().to_owned();
                queues.entry(host).or_default().push(want);
            }
            let connections = Semaphore::new(MAX_CONNECTIONS as usize);
            let is_crowded = queues
                .values()
                .map(|queue| self.connections_for(queue))
                .sum::<u32>()
                > MAX_CONNECTIONS;
            let answers = join_all(queues.into_values().map(async |queue| {
                let _share = connections.acquire_many(self.connections_for(&queue)).await;
                let repository = queue.first().map(|want| want.repository().clone());
                let facts = self.fetch_all(queue).await;
                if is_crowded && let Some(repository) = repository {
                    self.client.close_connections(&repository);
                }
                facts
            }))
            .await;
            for fact in answers.into_iter().flatten() {
                snapshot.learn(fact);
            }
        }
    }

    fn connections_for(&self, wants: &[Want]) -> u32 {
        let window = self
            .client
            .settings()
            .concurrency
            .unwrap_or(DEFAULT_CONCURRENCY);
        wants.len().min(window).min(MAX_CONNECTIONS as usize) as u32
    }

    async fn fetch_all(&self, wants: Vec<Want>) -> Vec<Fact> {
        stream::iter(wants)
            .map(|want| self.fetch(want))
            .buffer_unordered(LOOKAHEAD)
            .collect()
            .await
    }

    async fn fetch(&self, want: Want) -> Fact {
        let client = &self.client;
        let fact = match want {
            Want::Digest(image) => match client.resolve(&image).await {
                Ok(resolved) => Fact::Resolved(image, resolved),
                Err(failure) => Fact::Digest(image, Err(failure)),
            },
            Want::Anonymous(image) => {
                let answer = Box::pin(client.resolve_anonymously(&image)).await;
                Fact::Anonymous(image.repository, answer)
            }
            Want::Blob((repository, digest)) => {
                let answer = Box::pin(client.blob_exists(&repository, &digest)).await;
                Fact::Blob((repository, digest), answer)
            }
            Want::Manifest(image) => {
                let answer = client.manifest(&image).await;
                Fact::Manifest(image, answer)
            }
            Want::Platform((repository, config)) => {
                let answer = client.platform(&repository, &config).await;
                Fact::Platform((repository, config), answer)
            }
            // Boxed, since every lookup in flight would otherwise be as large as these rare ones.
            Want::Tags(repository) => {
                let answer = Box::pin(client.tags(&repository, usize::MAX)).await;
                Fact::Tags(repository, answer.map(Arc::new))
            }
            Want::SomeTags(repository) => {
                let answer = Box::pin(client.tags(&repository, HINT_PAGES)).await;
                Fact::SomeTags(repository, answer.map(Arc::new))
            }
        };
        self.events.send(Event::LookupDone);
        fact
    }
}
