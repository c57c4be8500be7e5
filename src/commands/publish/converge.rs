//! One image's floating tags: write, confirm, and look again until they are right.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::commands::{Context, Event};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Platform, Repository, Tag};
use crate::plan::tags::publish::{self, Force, Plan, Request, Write};
use crate::plan::tags::{FloatingTag, Lines, Progress};
use crate::plan::{Failure, Snapshot};
use crate::registry::PutError;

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

pub struct Publisher<'a> {
    pub context: Context<'a>,
    pub lines: &'a Lines,
    pub force: &'a Force,
    /// Platforms that a release must have.
    pub platforms: &'a [Platform],
}

pub struct Converged {
    pub published: Published,
    pub findings: Vec<Finding>,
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
    fn finish(self, last_look: Plan) -> Converged {
        let Plan {
            mut tags,
            mut findings,
            ..
        } = last_look;
        let unsettled = tags.iter().filter(|tag| !tag.is_right()).cloned().collect();
        findings.extend(self.failed.into_values());
        tags.retain(|tag| !self.written.contains_key(&tag.tag));
        tags.extend(self.written.into_values());
        tags.sort_by(|a, b| a.channel.cmp(&b.channel));
        Converged {
            published: Published {
                tags,
                unsettled,
                unlisted: Vec::new(),
            },
            findings,
        }
    }
}

impl Publisher<'_> {
    /// Registries have no conditional PUT, so each round of writes is followed by a fresh look.
    pub async fn converge(&self, image: OwnImage<'_>) -> Converged {
        let mut snapshot = Snapshot::default();
        let mut journal = Journal::default();
        let mut round = 0;
        loop {
            let request = Request {
                image,
                lines: self.lines,
                // It covers the tag as the user saw it, not one that changed since.
                force: if round == 0 { self.force } else { &Force::None },
                platforms: self.platforms,
            };
            let look = self
                .context
                .fetcher
                .settle(&mut snapshot, |snapshot| publish::plan(&request, snapshot));
            let mut plan = match look.await {
                Ok(plan) => plan,
                Err(failure) => {
                    let mut converged = journal.finish(Plan::default());
                    converged
                        .findings
                        .push(failure.finding(image.repository).refusing());
                    converged.published.unlisted.push(image.repository.clone());
                    return converged;
                }
            };
            plan.writes
                .retain(|write| !journal.failed.contains_key(&write.tag.tag));
            if self.context.options.dry_run || plan.writes.is_empty() {
                return journal.finish(plan);
            }

            for write in plan.writes {
                let outcome = if round < MAX_ROUNDS {
                    self.write(&write).await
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
                        journal.failed.insert(write.tag.tag, finding.refusing());
                    }
                }
            }
            snapshot.forget_tags_of(image.repository);
            for peer in image.component.lockstep_peers() {
                snapshot.forget_tags_of(peer);
            }
            round += 1;
        }
    }

    async fn write(&self, write: &Write) -> Result<WriteOutcome, Box<Finding>> {
        let Write {
            tag,
            release,
            manifest,
        } = write;
        let image = tag.image();
        if self.digest_now(&image).await? != tag.digest {
            return Ok(WriteOutcome::LostRace);
        }
        let sent = self
            .context
            .fetcher
            .client
            .put(&tag.repository, &tag.tag, manifest)
            .await;
        sent.map_err(|error| not_written(&image, error))?;
        let step = match &tag.digest {
            Some(old) => format!("put {image} on {release}; it was {old}"),
            None => format!("put {image} on {release}"),
        };
        self.context.options.events.send(Event::Step(&step));

        for pause in CONFIRM_PAUSES_MS {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            // If it is neither the old image nor ours, another publisher came after us; the next round judges that.
            if self.digest_now(&image).await? != tag.digest {
                return Ok(WriteOutcome::Written);
            }
        }
        Err(unverified(
            &image,
            "the registry accepted the write, but does not show it",
        ))
    }

    async fn digest_now(&self, image: &ImageRef) -> Result<Option<Digest>, Box<Finding>> {
        match self
            .context
            .fetcher
            .client
            .resolve(image)
            .await
            .map(|resolved| resolved.digest)
        {
            Ok(digest) => Ok(Some(digest)),
            Err(Failure::Missing) => Ok(None),
            Err(error) => Err(error.finding(image).into()),
        }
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
