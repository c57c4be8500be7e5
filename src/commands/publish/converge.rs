//! One image's floating tags: write, confirm, and look again until they are right.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::commands::{Context, Event};
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Repository, Tag};
use crate::plan::tags::publish::{self, Force, Plan, Request, Write};
use crate::plan::tags::{FloatingTag, Progress, TagState};
use crate::plan::{Failure, Snapshot};
use crate::registry::{Client, PutError};

/// Rounds of writing for one image, after which another publisher is taken to be fighting us.
const MAX_ROUNDS: usize = 6;
/// The pause before each look at a tag just written, which a replica or a cache may show late.
const CONFIRM_PAUSES_MS: [u64; 5] = [0, 100, 200, 400, 800];

/// How publishing ended.
#[derive(Default)]
pub struct Published {
    /// Each tag in the state that it was first found in.
    pub tags: Vec<FloatingTag>,
    /// The tags that the last look did not find right.
    pub unsettled: Vec<FloatingTag>,
    /// The images whose tags could not be listed.
    pub unlisted: Vec<Repository>,
}

enum WriteOutcome {
    Written,
    /// Nothing was sent, because someone else had moved the tag since the plan.
    LostRace,
}

/// What has been done to each floating tag so far.
#[derive(Default)]
struct Journal {
    /// In the state that it was first found in, with its latest target.
    written: BTreeMap<Tag, FloatingTag>,
    failed: BTreeMap<Tag, Finding>,
}

impl Journal {
    fn record_write(&mut self, mut tag: FloatingTag) {
        if let Some(first) = self.written.remove(&tag.tag) {
            tag.state = first.state;
            tag.digest = first.digest;
            tag.equals = first.equals;
        }
        tag.progress = Progress::Written;
        self.written.insert(tag.tag.clone(), tag);
    }

    /// Lays the writes over the last look at the registry.
    fn finish(self, last_look: Plan) -> (Published, Vec<Finding>) {
        let (mut tags, mut findings) = (last_look.tags, last_look.findings);
        let unsettled = tags.iter().filter(|tag| !tag.is_right()).cloned().collect();
        findings.extend(self.failed.into_values());
        tags.retain(|tag| !self.written.contains_key(&tag.tag));
        tags.extend(self.written.into_values());
        tags.sort_by(|a, b| a.channel.cmp(&b.channel));
        let published = Published {
            tags,
            unsettled,
            unlisted: Vec::new(),
        };
        (published, findings)
    }
}

/// Registries have no conditional PUT, so each round of writes is followed by a fresh look.
pub async fn converge(context: Context<'_>, mut request: Request<'_>) -> (Published, Vec<Finding>) {
    let image = request.image;
    let mut snapshot = Snapshot::default();
    let mut journal = Journal::default();
    let mut round = 0;
    let mut diverged = BTreeSet::new();
    loop {
        let look = context
            .fetcher
            .settle(&mut snapshot, |snapshot| publish::plan(&request, snapshot));
        let mut plan = match look.await {
            Ok(plan) => plan,
            Err(failure) => {
                let (mut published, mut findings) = journal.finish(Plan::default());
                findings.push(failure.finding(image.repository).refusing());
                published.unlisted.push(image.repository.clone());
                return (published, findings);
            }
        };
        // Another publisher may have pushed a release, and moved the tag, just after the listing.
        let known = diverged.len();
        let unexplained = plan
            .tags
            .iter()
            .filter(|tag| tag.state == TagState::Diverged);
        diverged.extend(unexplained.map(|tag| tag.digest.clone()));
        if diverged.len() > known && known < MAX_ROUNDS {
            snapshot.forget_tag_lists();
            continue;
        }
        plan.writes
            .retain(|write| !journal.failed.contains_key(&write.tag.tag));
        if context.options.dry_run || plan.writes.is_empty() {
            return journal.finish(plan);
        }

        for write in plan.writes {
            let outcome = if round < MAX_ROUNDS {
                send(context, &write).await
            } else {
                Err(unverified(
                    &write.tag.image(),
                    "another publisher keeps moving it",
                ))
            };
            match outcome {
                Ok(WriteOutcome::Written) => journal.record_write(write.tag),
                Ok(WriteOutcome::LostRace) => {}
                Err(finding) => {
                    let finding = write.tag.not_moved(*finding);
                    journal.failed.insert(write.tag.tag, finding);
                }
            }
        }
        snapshot.forget_tags_of(image.repository);
        for peer in image.component.lockstep_peers() {
            snapshot.forget_tags_of(peer);
        }
        // `--force` covers the tag as the user saw it, not one that changed since.
        request.force = &Force::None;
        round += 1;
    }
}

async fn send(context: Context<'_>, write: &Write) -> Result<WriteOutcome, Box<Finding>> {
    let (client, tag, release) = (&context.fetcher.client, &write.tag, &write.release);
    let image = tag.image();
    if digest_now(client, &image).await? != tag.digest {
        return Ok(WriteOutcome::LostRace);
    }
    let sent = client.put(&tag.repository, &tag.tag, &write.manifest).await;
    sent.map_err(|error| not_written(&image, error))?;
    let step = match &tag.digest {
        Some(old) => format!("put {image} on {release}; it was {old}"),
        None => format!("put {image} on {release}"),
    };
    context.options.events.send(Event::Step(&step));

    for pause in CONFIRM_PAUSES_MS {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        // If it is neither the old image nor ours, another publisher came after us; the next round judges that.
        if digest_now(client, &image).await? != tag.digest {
            return Ok(WriteOutcome::Written);
        }
    }
    Err(unverified(
        &image,
        "the registry accepted the write, but does not show it",
    ))
}

async fn digest_now(client: &Client, image: &ImageRef) -> Result<Option<Digest>, Box<Finding>> {
    match client.resolve(image).await {
        Ok(resolved) => Ok(Some(resolved.digest)),
        Err(Failure::Missing) => Ok(None),
        Err(failure) => Err(failure.finding(image).into()),
    }
}

fn unverified(image: &ImageRef, why: &str) -> Box<Finding> {
    Failure::Unknown(why.into()).finding(image).into()
}

fn not_written(image: &ImageRef, error: PutError) -> Finding {
    let finding = |rule: Rule, said: String| {
        Finding::new(rule, format!("`{image}` was not written: {said}")).about(image)
    };
    match error {
        PutError::Immutable(said) => finding(Rule::ImmutableTag, said)
            .with_help("this registry keeps tags immutable; give the image `style = \"patch\"`"),
        PutError::Refused(said) => finding(Rule::RefusedChange, said).with_help(
            "if this registry takes no new or moved tags, give the image `style = \"patch\"`",
        ),
        PutError::Failed(Failure::Denied(said)) => finding(Rule::Denied, said).with_help(
            "log in with push rights; on GHCR that is `packages: write`, granted by the package",
        ),
        PutError::Failed(error) => error.finding(image),
    }
}
