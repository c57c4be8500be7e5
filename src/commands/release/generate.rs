//! `--run`: the project's own generator, after a branch's edits.

use std::collections::HashSet;

use super::earlier::EarlierProposal;
use super::proposal::{Generated, is_generated_from};
use super::releaser::{BaseBranch, DeliveryError, Releaser};
use crate::commands::Event;
use crate::git::ScratchCheckout;
use crate::image::Digest;
use crate::source::decode;
use crate::worktree::run_generator;

/// The tree that `command` makes of the tree `edited`, and what it did.
pub async fn run(
    releaser: &Releaser<'_>,
    base: &BaseBranch<'_>,
    earlier: &EarlierProposal,
    command: &str,
    edited: &str,
) -> Result<(String, Generated), DeliveryError> {
    let (git, options, branch) = (releaser.git, releaser.context.options, base.branch);
    let input = Digest::of(format!("{command}\0{edited}").as_bytes());
    let tree = match &earlier.head {
        // A generator may write the time of day, so it runs once for each input.
        Some(head) if is_generated_from(head, &input) => head.tree.clone(),
        _ => {
            options.events.send(Event::Step(&format!(
                "running the command of --run on {}",
                branch.name
            )));
            let checkout = ScratchCheckout::new(git, &branch.name, &branch.commit, edited)?;
            let version = base
                .release
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let variables = [
                ("TAGBUOY_BRANCH", &*branch.name),
                ("TAGBUOY_VERSION", &version),
            ];
            run_generator(command, &checkout.folder(), &variables, options.run_timeout).await?;
            checkout.write_tree()?
        }
    };
    let files = git.files_changed(edited, &tree)?;
    // A generator that takes the old version from a line that stayed would leave half a release.
    for file in git
        .files_changed(&branch.commit, edited)?
        .into_iter()
        .filter(|file| files.contains(file))
    {
        let [before, after, generated] = [&*branch.commit, edited, &tree].map(|tree| {
            git.file_at(tree, &file)
                .and_then(|bytes| decode(&bytes))
                .unwrap_or_default()
        });
        let lines = |text: &str| {
            text.lines()
                .map(|line| line.trim().to_owned())
                .collect::<HashSet<String>>()
        };
        if !(&lines(&before) - &lines(&after)).is_disjoint(&lines(&generated)) {
            return Err(DeliveryError::Undone(file));
        }
    }
    Ok((tree, Generated { input, files }))
}
