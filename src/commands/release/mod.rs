//! `release`: publish, then one commit and pull request for each branch that needs it.
//!
//! `prepare` settles whatever can fail as a whole. After publishing, `branch` plans each base from git
//! objects, `earlier` keeps what other runs proposed, `generate` runs `--run`, `head` commits and
//! pushes, `pull` writes the pull request, and `overtaken` makes up for a race.

mod branch;
mod earlier;
mod generate;
mod head;
mod overtaken;
mod prepare;
mod proposal;
mod pull;
mod releaser;

use super::git_tags::GitTags;
use super::publish::{Published, await_release, publish, validate};
use super::scanner::{Purpose, Scanner};
use super::{Cause, Context, lines, repairs};
use crate::git::ObjectReader;
use crate::image::ImageRef;
use crate::plan::tags::publish::Force;
use crate::plan::tags::{Progress, TagState};
use crate::plan::{Fact, Failure, Snapshot};
use crate::report::{Diagnostics, Outcome};
use releaser::Releaser;

pub async fn run(context: Context<'_>, diagnostics: &mut Diagnostics) -> Result<Outcome, Cause> {
    let options = context.options;
    let dry_run = options.dry_run;
    let platforms = options.required_platforms()?;
    validate(context)?;
    if options.expect.is_some() || options.forced_tags() != Force::None || !platforms.is_empty() {
        context.require_own_images()?;
    } else if !context.policy.has_own_images() {
        diagnostics.note(repairs::NO_OWN_IMAGE);
    }
    let git = context.checkout.require_git("`release`")?;

    // Whatever can fail as a whole happens before the first write.
    let forge = prepare::forge(context)?;
    let mut branches = prepare::branches(context, git, diagnostics)?;
    if options.pushes() && !dry_run {
        prepare::verify_access(context, git, &branches, forge.as_ref()).await?;
    }
    if !await_release(context, diagnostics).await? {
        return Ok(Outcome::Released {
            tags: Vec::new(),
            branches: Vec::new(),
            dry_run,
        });
    }
    if options.expect.is_some() && !options.wait.is_zero() {
        // The branches may have moved while this run waited for the release.
        branches = prepare::branches(context, git, diagnostics)?;
    }
    let lines = lines::chosen(context, &branches)?;
    let policy = &context.policy.with_git_tags(&lines.git_tags);
    let context = Context { policy, ..context };
    let objects = ObjectReader::open(git)?;
    let trees = branches.trees(git, &objects)?;
    let scanner = Scanner::new(context.policy, Purpose::Editing)?;

    let published = publish(context, &lines, &platforms, diagnostics).await;
    let mut snapshot = Snapshot::default();
    let unconfirmed = learn_from_publishing(&published, dry_run, &mut snapshot);

    let releaser = Releaser {
        context,
        git,
        forge: forge.as_ref(),
        branches: &branches,
        objects: &objects,
        tags: &GitTags::all(context.checkout),
        scanner: &scanner,
        unconfirmed: &unconfirmed,
    };
    if dry_run && options.run.is_some() {
        diagnostics
            .note("a dry run does not run the command of --run, so its changes are not shown");
    }
    let delivered = releaser
        .release_each(&trees, &mut snapshot, diagnostics)
        .await;
    overtaken::settle(releaser, &delivered, diagnostics).await;
    Ok(Outcome::Released {
        tags: published.tags,
        branches: delivered,
        dry_run,
    })
}

/// Tells `snapshot` what publishing could not read or would have written. Returns the tags that
/// exist and do not point at their release.
fn learn_from_publishing(
    published: &Published,
    dry_run: bool,
    snapshot: &mut Snapshot,
) -> Vec<ImageRef> {
    for repository in &published.unlisted {
        // A second listing might succeed, and edits would then rely on floating tags that were never checked.
        let failure = Failure::Unknown("its tags could not be listed for publishing".into());
        snapshot.learn(Fact::Tags(repository.clone(), Err(failure)));
    }
    let mut unconfirmed = Vec::new();
    for tag in &published.unsettled {
        if dry_run
            && tag.progress == Progress::Planned
            && let Some(digest) = &tag.target_digest
        {
            snapshot.learn(Fact::Digest(tag.image(), Ok(digest.clone())));
        } else if tag.state == TagState::Absent {
            // Publishing has already reported why the tag is absent.
            let failure = Failure::Unknown("publishing it failed".into());
            snapshot.learn(Fact::Digest(tag.image(), Err(failure)));
        } else {
            unconfirmed.push(tag.image());
        }
    }
    unconfirmed
}
