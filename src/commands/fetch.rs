//! Fetching the facts that a plan asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::stream::{self, StreamExt};

use super::{Event, Project};
use crate::plan::{Fact, Snapshot, Want};

/// Lookups started for each request in flight, so that waits for tokens leave no connection idle.
const LOOKAHEAD: usize = 16;
const HINT_PAGES: usize = 3;

impl Project {
    /// Plans and fetches in turn, until a plan has all that it asks for.
    pub(super) async fn settle<T>(
        &self,
        snapshot: &mut Snapshot,
        plan: impl Fn(&Snapshot) -> T,
    ) -> T {
        loop {
            self.client.revive();
            let outcome = plan(snapshot);
            let wants = snapshot.take_wants();
            if wants.is_empty() {
                return outcome;
            }
            drop(outcome);
            self.tell(Event::LookupsStarted(wants.len()));
            // One queue for each host, so that a dead one holds up no other.
            let mut queues: BTreeMap<String, Vec<Want>> = BTreeMap::new();
            for want in wants {
                queues
                    .entry(want.repository().host().to_owned())
                    .or_default()
                    .push(want);
            }
            let window = self.options.concurrency.saturating_mul(LOOKAHEAD);
            let drain = |queue| {
                stream::iter(queue)
                    .map(|want| self.fetch(want))
                    .buffer_unordered(window)
                    .collect::<Vec<Fact>>()
            };
            join_all(queues.into_values().map(drain))
                .await
                .into_iter()
                .flatten()
                .for_each(|fact| snapshot.learn(fact));
        }
    }

    async fn fetch(&self, want: Want) -> Fact {
        let client = &self.client;
        let fact = match want {
            Want::Digest(image) => Fact::Digest(
                image.clone(),
                client.digest(&image).await.map_err(Into::into),
            ),
            Want::Manifest(image) => Fact::Manifest(
                image.clone(),
                client.manifest(&image).await.map_err(Into::into),
            ),
            Want::Platform(repository, config) => Fact::Platform(
                (repository.clone(), config.clone()),
                client
                    .platform(&repository, &config)
                    .await
                    .map_err(Into::into),
            ),
            Want::Tags(repository) => Fact::Tags(
                repository.clone(),
                Box::pin(client.tags(&repository, usize::MAX))
                    .await
                    .map_err(Into::into)
                    .map(Arc::new),
            ),
            Want::SomeTags(repository) => Fact::SomeTags(
                repository.clone(),
                Box::pin(client.tags(&repository, HINT_PAGES))
                    .await
                    .map_err(Into::into)
                    .map(Arc::new),
            ),
        };
        self.tell(Event::LookupDone);
        fact
    }
}

impl From<crate::registry::LookupError> for crate::plan::Failure {
    fn from(error: crate::registry::LookupError) -> Self {
        match error {
            crate::registry::LookupError::NotFound => Self::Missing,
            crate::registry::LookupError::Denied(said) => Self::Denied(said),
            crate::registry::LookupError::Unavailable(why) => Self::Unknown(why),
        }
    }
}
