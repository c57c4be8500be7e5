//! One image's floating tags: write, confirm, and look again until they are right.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::commands::{Event, Project};
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Repository};
use crate::plan::tags::publish;
use crate::plan::tags::publish::{Plan, Request, Write};
use crate::plan::{Failure, Lines, Snapshot};
use crate::registry::PutError;
use crate::report::TagRow;

/// Rounds of writing for one image, after which another publisher is taken to be fighting us.
const MAX_ROUNDS: usize = 6;
/// The pause before each look at a tag just written, which a replica or a cache may show late.
const CONFIRM_PAUSES_MS: [u64; 5] = [0, 100, 200, 400, 800];

/// What has been done to each floating tag so far.
#[derive(Default)]
struct Progress {
    /// The state in which it was first found, with its latest target.
    written: BTreeMap<String, TagRow>,
    failed: BTreeMap<String, Finding>,
}

impl Progress {
    fn wrote(&mut self, row: &TagRow) {
        let first = self.written.get(&row.tag).unwrap_or(row).clone();
        let row = TagRow {
            state: first.state,
            was: first.was,
            from: first.from,
            applied: true,
            ..row.clone()
        };
        self.written.insert(row.tag.clone(), row);
    }

    /// Lays the writes over the last look at the registry.
    fn finish(
        self,
        Plan {
            mut rows,
            mut findings,
            ..
        }: Plan,
    ) -> (Vec<TagRow>, Vec<Finding>) {
        findings.extend(self.failed.into_values());
        rows.retain(|row| !self.written.contains_key(&row.tag));
        rows.extend(self.written.into_values());
        rows.sort_by(|a, b| (a.release_line, &a.tag).cmp(&(b.release_line, &b.tag)));
        (rows, findings)
    }
}

impl Project {
    /// Registries have no conditional PUT, so each round of writes is followed by a fresh look.
    pub(super) async fn converge(
        &self,
        repository: &Repository,
        lines: &Lines,
    ) -> (Vec<TagRow>, Vec<Finding>) {
        let (mut snapshot, mut progress, mut round) = (Snapshot::default(), Progress::default(), 0);
        loop {
            // `--force` covers the tag as the user saw it, not one that changed since.
            let force = self.options.force && round == 0;
            let request = Request {
                repository,
                lines,
                force,
                platforms: &self.depth.platforms,
            };
            let mut plan = self
                .settle(&mut snapshot, |snapshot| {
                    publish::plan(&request, &self.policy, snapshot)
                })
                .await;
            plan.writes.retain(|write| {
                !progress
                    .failed
                    .contains_key(write.release.floating.as_str())
            });
            if self.options.dry_run || plan.writes.is_empty() {
                return progress.finish(plan);
            }
            for row in &plan.rows {
                let Some(write) = plan
                    .writes
                    .iter()
                    .find(|write| write.release.floating.as_str() == row.tag)
                else {
                    continue;
                };
                let tag = ImageRef::tagged(repository, &write.release.floating);
                let outcome = match round {
                    MAX_ROUNDS.. => Err(unsettled(&tag, "another publisher keeps moving it")),
                    _ => self.write_tag(&tag, write).await,
                };
                match outcome {
                    Ok(true) => progress.wrote(row),
                    Ok(false) => {}
                    Err(finding) => {
                        drop(progress.failed.insert(row.tag.clone(), finding.refusing()))
                    }
                }
            }
            self.policy
                .peers()
                .for_each(|peer| snapshot.forget_tags_of(peer));
            round += 1;
        }
    }

    /// False if nothing was sent, because someone else had moved the tag since the plan.
    async fn write_tag(&self, tag: &ImageRef, write: &Write) -> Result<bool, Box<Finding>> {
        if self.digest_now(tag).await? != write.from {
            return Ok(false);
        }
        let sent = self
            .client
            .put(&tag.repository, &write.release.floating, &write.manifest)
            .await;
        sent.map_err(|error| not_written(tag, error))?;
        let was = write
            .from
            .as_ref()
            .map(|digest| format!("; it was {digest}"))
            .unwrap_or_default();
        self.tell(Event::Step(&format!(
            "put {tag} on {}{was}",
            write.release.tag
        )));
        for pause in CONFIRM_PAUSES_MS {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            // If it is neither the old image nor ours, another publisher came after us; the next round judges that.
            if self.digest_now(tag).await? != write.from {
                return Ok(true);
            }
        }
        Err(unsettled(
            tag,
            "the registry accepted the write, but does not show it",
        ))
    }

    async fn digest_now(&self, tag: &ImageRef) -> Result<Option<Digest>, Box<Finding>> {
        match self.client.digest(tag).await.map_err(Failure::from) {
            Err(Failure::Missing) => Ok(None),
            answer => answer
                .map(Some)
                .map_err(|failure| failure.finding(tag).into()),
        }
    }
}

fn unsettled(tag: &ImageRef, why: &str) -> Box<Finding> {
    Failure::Unknown(why.into()).finding(tag).into()
}

fn not_written(tag: &ImageRef, error: PutError) -> Finding {
    let (rule, said, help) = match error {
        PutError::Immutable(said) => (
            Rule::ImmutableTag,
            said,
            "this registry keeps tags immutable; give the image `style = \"patch\"`",
        ),
        PutError::Refused(said) => (
            Rule::RefusedChange,
            said,
            "if this registry takes no new or moved tags, give the image `style = \"patch\"`",
        ),
        PutError::Failed(crate::registry::LookupError::Denied(said)) => (
            Rule::Denied,
            said,
            "log in with push rights; on GHCR that is `packages: write`, granted by the package",
        ),
        PutError::Failed(failure) => return Failure::from(failure).finding(tag),
    };
    Finding::new(rule, format!("`{tag}` was not written: {said}"))
        .about(tag)
        .with_help(help)
}
