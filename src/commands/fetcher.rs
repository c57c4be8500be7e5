//! Fetching the facts that a plan asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::stream::{self, StreamExt};

use super::{Event, Events};
use crate::plan::{Fact, Failure, Snapshot, Want};
use crate::registry::{Client, LookupError, Settings};

/// Lookups started for each request in flight, so that waits for tokens leave no connection idle.
const LOOKAHEAD: usize = 16;
const HINT_PAGES: usize = 3;

/// The link between plans, which only ask, and the registries.
pub struct Fetcher {
    pub client: Client,
    window: usize,
    events: Events,
}

impl Fetcher {
    pub fn new(settings: Settings, events: Events) -> Self {
        Self {
            window: settings.concurrency.saturating_mul(LOOKAHEAD),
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
            let answers = join_all(queues.into_values().map(|queue| self.fetch_all(queue))).await;
            for fact in answers.into_iter().flatten() {
                snapshot.learn(fact);
            }
        }
    }

    async fn fetch_all(&self, wants: Vec<Want>) -> Vec<Fact> {
        stream::iter(wants)
            .map(|want| self.fetch(want))
            .buffer_unordered(self.window)
            .collect()
            .await
    }

    async fn fetch(&self, want: Want) -> Fact {
        let client = &self.client;
        let fact = match want {
            Want::Digest(image) => {
                let answer = client.digest(&image).await;
                Fact::Digest(image, answer.map_err(Failure::from))
            }
            Want::Manifest(image) => {
                let answer = client.manifest(&image).await;
                Fact::Manifest(image, answer.map_err(Failure::from))
            }
            Want::Platform(repository, config) => {
                let answer = client.platform(&repository, &config).await;
                Fact::Platform((repository, config), answer.map_err(Failure::from))
            }
            // Boxed, since every lookup in flight would otherwise be as large as these rare ones.
            Want::Tags(repository) => {
                let answer = Box::pin(client.tags(&repository, usize::MAX)).await;
                Fact::Tags(repository, answer.map(Arc::new).map_err(Failure::from))
            }
            Want::SomeTags(repository) => {
                let answer = Box::pin(client.tags(&repository, HINT_PAGES)).await;
                Fact::SomeTags(repository, answer.map(Arc::new).map_err(Failure::from))
            }
        };
        self.events.send(Event::LookupDone);
        fact
    }
}

impl From<LookupError> for Failure {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::NotFound => Self::Missing,
            LookupError::Denied(said) => Self::Denied(said),
            LookupError::Unavailable(why) => Self::Unknown(why),
        }
    }
}
