//! The trees that `list`, `check` and `preflight` read: the working tree, or every branch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::branches::{AskRemote, Branches};
use super::downloads::{self, Downloads, Source};
use super::render::render;
use super::scanner::{Scanned, Scanner};
use super::{Cause, Checkout, Context, usage};
use crate::extract::{self, Category, Dependency};
use crate::git::ObjectReader;
use crate::plan::{Inventory, Revision};
use crate::report::Diagnostics;
use crate::source::{Mark, TreePath};
use crate::text::counted;

pub(super) struct ScannedTree {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    /// That branch's tip.
    pub commit: Option<String>,
    pub revision: Revision,
    /// What was asked for.
    pub starts: Vec<TreePath>,
    pub scanned: Scanned,
    pub origin: Origin,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Origin {
    Repository,
    /// With the tag of the release, if they are the files of one.
    Downloads(Option<String>),
    /// The files at a release's git tag.
    Tag,
}

impl ScannedTree {
    pub fn into_inventory(self, diagnostics: &mut Diagnostics) -> Inventory {
        diagnostics.extend_on(self.branch.as_ref(), self.scanned.findings);
        Inventory {
            branch: self.branch,
            revision: self.revision,
            pins: self.scanned.pins,
        }
    }
}

/// The working tree's revision is left unknown unless the scan needs it, since finding it takes git.
pub(super) fn scan(
    paths: &[PathBuf],
    context: Context,
    scanner: &Scanner,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<ScannedTree>, Cause> {
    let options = context.options;
    let (mut local, mut sources) = (Vec::new(), Vec::new());
    for path in paths {
        match Source::of(path)? {
            Some(source) => sources.push(source),
            None => local.push(path.clone()),
        }
    }
    let has_downloads = !sources.is_empty() || options.release.is_some();
    if has_downloads && (options.all_branches || options.render || options.since.is_some()) {
        return Err(usage(
            "what is downloaded is read as it is, so it takes none of --all-branches, --render and --since",
        ));
    }
    let mut trees = Vec::new();
    if options.all_branches {
        trees = scan_branches(paths, context, scanner, diagnostics)?;
    } else if !has_downloads || !local.is_empty() {
        trees.push(scan_worktree(&local, context, scanner, diagnostics)?);
    }
    if has_downloads {
        let downloads = downloads::fetch(context, &sources, options.release.as_deref())?;
        trees.push(scan_downloads(
            downloads,
            &scanner.on(context.kubernetes(&Revision::Unknown)),
            diagnostics,
        ));
    }
    for tree in &trees {
        note_unread_dependencies(
            &tree.scanned.linked.unread_dependencies,
            context,
            diagnostics,
        );
    }
    Ok(trees)
}

fn scan_worktree(
    paths: &[PathBuf],
    context: Context,
    scanner: &Scanner,
    diagnostics: &mut Diagnostics,
) -> Result<ScannedTree, Cause> {
    let starts = context.checkout.starts(paths)?;
    let (exclude, preflight) = (&context.policy.exclude, &context.policy.preflight);
    let revision = if exclude.depends_on_line() || preflight.lines_follow_kubernetes {
        context.revision()?
    } else {
        Revision::Unknown
    };
    let policy = context
        .policy
        .on_line(revision.release_line(context.policy));
    let kubernetes = context.kubernetes(&revision);
    let mut scanned =
        scanner
            .on(kubernetes)
            .worktree(context.checkout, &starts, &policy.exclude, diagnostics);
    if context.options.render {
        render(
            &mut scanned,
            &starts,
            context,
            scanner.purpose(),
            kubernetes,
        );
    }
    take_named_archives_as_published(&mut scanned, &starts);
    Ok(ScannedTree {
        branch: None,
        commit: None,
        revision,
        starts,
        scanned,
        origin: Origin::Repository,
    })
}

/// Fills in the working tree's revision.
pub(super) fn find_revision(context: Context, trees: &mut [ScannedTree]) -> Result<(), Cause> {
    for tree in trees
        .iter_mut()
        .filter(|tree| tree.branch.is_none() && tree.origin == Origin::Repository)
    {
        tree.revision = context.revision()?;
    }
    Ok(())
}

fn scan_branches(
    paths: &[PathBuf],
    context: Context,
    scanner: &Scanner,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<ScannedTree>, Cause> {
    let checkout = context.checkout;
    let git = checkout.require_git("--all-branches")?;
    if context.options.render || paths.iter().any(|path| path == Path::new("-")) {
        return Err(usage(
            "--all-branches reads from git, so it takes neither --render nor `-`",
        ));
    }
    let branches = Branches::find(context, AskRemote::IfNeeded)?;
    if branches.list.is_empty() {
        return Err(usage(
            "there is no release branch and no default branch; check `branches` in the config, or leave out --all-branches",
        ));
    }
    diagnostics.extend(branches.unmatched_patterns(context.policy));
    let tips: Vec<&str> = branches
        .list
        .iter()
        .map(|branch| branch.commit.as_str())
        .collect();
    checkout.fetch(git, &tips)?;
    let objects = ObjectReader::open(git)?;
    let trees = branches.trees(git, &objects)?;

    let starts = starts_in_git(paths, checkout);
    for start in starts.iter().filter(|start| !start.is_root()) {
        if trees
            .iter()
            .all(|tree| tree.files(std::slice::from_ref(start)).is_empty())
        {
            return Err(usage(format!("no branch has the path {start}; check it")));
        }
    }

    let scans = branches.list.into_iter().zip(&trees).map(|(branch, tree)| {
        let policy = context
            .policy
            .on_line(branch.revision.release_line(context.policy));
        let scanner = scanner.on(context.kubernetes(&branch.revision));
        ScannedTree {
            branch: Some(branch.name),
            commit: Some(branch.commit),
            revision: branch.revision,
            starts: starts.clone(),
            origin: Origin::Repository,
            scanned: scanner.commit(tree, &starts, &policy.exclude),
        }
    });
    Ok(scans.collect())
}

/// `paths` from the project's root. They need not exist in the working tree.
pub(super) fn starts_in_git(paths: &[PathBuf], checkout: &Checkout) -> Vec<TreePath> {
    if paths.is_empty() {
        return vec![checkout.folder.clone()];
    }
    let locate = |path: &PathBuf| checkout.worktree.locate(&checkout.here().join(path));
    paths.iter().map(locate).collect()
}

pub(super) fn scan_downloads(
    downloads: Downloads,
    scanner: &Scanner,
    diagnostics: &mut Diagnostics,
) -> ScannedTree {
    downloads
        .notes
        .into_iter()
        .for_each(|note| diagnostics.note(note));
    let mut scanned = scanner.downloads(&downloads.files);
    scanned.findings.extend(downloads.findings);
    take_as_published(&mut scanned, |_| true);
    ScannedTree {
        branch: None,
        commit: None,
        revision: Revision::Unknown,
        starts: downloads.files.0.into_keys().collect(),
        scanned,
        origin: Origin::Downloads(downloads.release),
    }
}

/// An archive that the user names is something published, wherever it lies.
pub(super) fn take_named_archives_as_published(scanned: &mut Scanned, named: &[TreePath]) {
    take_as_published(scanned, |file| {
        file.archive()
            .is_some_and(|archive| named.contains(&archive))
    });
}

/// Users install these files as they are, so nothing in their paths excuses them. The docs and
/// scripts that an archive holds beside them are judged as anywhere.
fn take_as_published(scanned: &mut Scanned, is_published: impl Fn(&TreePath) -> bool) {
    for found in scanned
        .pins
        .iter_mut()
        .filter(|found| is_published(&found.place.path))
        .filter(|found| {
            found.file.category == Category::Deploy || found.place.path.archive().is_none()
        })
    {
        found.mark = found.mark.max(Some(Mark::Live));
    }
}

fn note_unread_dependencies(
    dependencies: &[Dependency],
    context: Context,
    diagnostics: &mut Diagnostics,
) {
    let mut shipped = dependencies
        .iter()
        .filter(|dependency| !extract::is_in_test_tree(&dependency.of));
    if let Some(Dependency { name, of }) = shipped.next() {
        let others = match shipped.count() {
            0 => String::new(),
            count => format!(", nor {}", counted(count, "other")),
        };
        let of = context.checkout.shown(of);
        diagnostics.note(format!("the dependency `{name}` of {of} is not there to read{others}; `helm dependency build` fetches it"));
    }
}
