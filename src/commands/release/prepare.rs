//! What `release` settles before it writes anything.

use super::proposal::head_branch;
use crate::commands::branches::{AskRemote, Branches};
use crate::commands::lines::{self, require_lines};
use crate::commands::{Cause, Context, usage};
use crate::forge::{Forge, ForgeError, Location};
use crate::git::Git;
use crate::report::Diagnostics;

/// Connects to the forge. Returns `None` if this run writes no pull request.
pub fn forge(context: Context) -> Result<Option<Forge>, Cause> {
    let options = context.options;
    if !options.pr || options.dry_run {
        return Ok(None);
    }
    let location = Location::find(
        options.forge,
        context.checkout.remote_url().as_deref(),
        &crate::variable,
    )?;
    Ok(Some(Forge::new(location, options.timeout)?))
}

/// The branches to work on, with their tips and those of their `tagbuoy/*` branches fetched.
pub fn branches(
    context: Context,
    git: &Git,
    diagnostics: &mut Diagnostics,
) -> Result<Branches, Cause> {
    let checkout = context.checkout;
    let options = context.options;
    let mut branches = Branches::find(context, AskRemote::Always)?;
    if options.pushes() && branches.remote.is_none() {
        let remote = checkout.remote();
        return Err(usage(format!(
            "there is no remote `{remote}` to push to; add it, or pass --remote"
        )));
    }
    let named = options
        .branch
        .as_ref()
        .map(|name| checkout.plain_name(name));
    if let Some(name) = named {
        // This fails with the reason if the branch has no release line.
        lines::chosen(context, &branches)?;
        branches.list.retain(|branch| *branch.name == *name);
    }
    if options.pushes() {
        for branch in branches.list.extract_if(.., |branch| !branch.is_on_remote) {
            diagnostics.note(format!(
                "{} is not on the remote, so it was left out",
                branch.name
            ));
        }
    }
    match named {
        Some(name) if branches.list.is_empty() => {
            let whereabouts = if options.pushes() {
                " on the remote"
            } else {
                ""
            };
            return Err(usage(format!(
                "there is no branch `{name}`{whereabouts}; check --branch"
            )));
        }
        Some(_) => {}
        None => require_lines(context, &branches, diagnostics)?,
    }
    lines::require_range(context, &branches)?;

    let mut commits = Vec::new();
    for branch in &branches.list {
        commits.push(branch.commit.as_str());
        if options.pushes()
            && let Some(remote) = &branches.remote
        {
            commits.extend(
                remote
                    .branches
                    .get(&head_branch(&branch.name))
                    .map(String::as_str),
            );
        }
    }
    checkout.fetch(git, &commits)?;
    Ok(branches)
}

/// Fails before the first write if the token, the repository or the right to push is missing.
pub async fn verify_access(
    context: Context<'_>,
    git: &Git,
    branches: &Branches,
    forge: Option<&Forge>,
) -> Result<(), Cause> {
    let Some(first) = branches.list.first() else {
        return Ok(());
    };
    let head = head_branch(&first.name);
    if let Some(forge) = forge {
        match forge.pulls(&first.name, &head).await {
            Ok(_) => {}
            Err(error @ (ForgeError::Unavailable(..) | ForgeError::Limited(..))) => {
                return Err(error.into());
            }
            Err(error) => {
                return Err(usage(format!(
                    "cannot read the pull requests of {}: {error}; check {}, and that they are switched on",
                    forge.location().repository,
                    forge.location().settings()
                )));
            }
        }
    }
    let remote = context.checkout.remote();
    git.try_push(remote, &head, &first.commit).map_err(|error| {
        if error.is_outage() {
            return context.checkout.unreachable()(error);
        }
        usage(format!(
            "cannot push to `{remote}`: {error}; git needs credentials that may push, as `contents: write` gives"
        ))
    })
}
