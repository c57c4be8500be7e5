//! Scanning a working tree or a commit on all cores.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::branches::AskRemote;
use super::error::{Cause, usage};
use super::{Project, existing};
use crate::extract::{Kind, Role, Scan, Syntax};
use crate::git::GitTree;
use crate::image::Repository;
use crate::plan::{BranchLine, Tree};
use crate::preflight::Objects;
use crate::report::Report;
use crate::source::TreePath;
use crate::source::{Document, path};
use crate::text::counted;
use crate::worktree::{ReadError, Source};
use crate::{STDIN, extract, locked, preflight, worktree};

/// Room for the deepest nesting that the limits allow.
const STACK_BYTES: usize = 16 << 20;

/// What to keep beside the references.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub line: bool,
    pub objects: bool,
    pub fingerprints: bool,
}

pub struct Scanned {
    pub tree: Tree,
    pub project: extract::Linked,
    pub objects: Objects,
    /// Of each file's bytes as they were scanned.
    pub fingerprints: HashMap<TreePath, u64>,
}

#[derive(Clone, Default)]
pub struct FileScan {
    scan: Scan,
    objects: Objects,
    fingerprint: Option<u64>,
}

/// Scans by path and blob, so that what several branches share is scanned once.
pub type Cache = Mutex<HashMap<(TreePath, String), FileScan>>;

pub fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

impl Project {
    /// The working tree, or with `--all-branches` each branch.
    pub(super) fn scan_all(
        &self,
        paths: &[PathBuf],
        extras: Extras,
        report: &mut Report,
    ) -> Result<Vec<Scanned>, Cause> {
        if !self.options.all_branches {
            return Ok(vec![self.scan_worktree(
                &self.starts(paths)?,
                extras,
                report,
            )?]);
        }
        let git = self.require_git("--all-branches")?;
        if self.options.render || paths.iter().any(|path| path == Path::new(STDIN)) {
            return Err(usage(
                "--all-branches reads from git, so it takes neither --render nor `-`",
            ));
        }
        let branches = self.branches(git, AskRemote::IfNeeded)?;
        if branches.release_count() == 0 {
            return Err(usage(
                "no release branch was found; check `branches` and `lines` in the config, or leave out --all-branches",
            ));
        }
        self.fetch_tips(
            git,
            branches.list.iter().map(|branch| branch.commit.as_str()),
        )?;
        let from_root = |given: &PathBuf| {
            path::join(
                "",
                &self
                    .worktree
                    .relative(&self.worktree.root.join(&self.folder).join(given)),
            )
        };
        let starts: Vec<String> = if paths.is_empty() {
            vec![self.folder.clone()]
        } else {
            paths.iter().map(from_root).collect()
        };
        let (objects, cache) = (crate::git::Objects::open(git)?, Cache::default());
        let trees = branches.trees(git, &objects)?;
        if let Some(start) = starts.iter().find(|start| {
            !start.is_empty()
                && trees
                    .iter()
                    .all(|tree| tree.files(&[(*start).clone()]).is_empty())
        }) {
            return Err(usage(format!("no branch has the path {start}; check it")));
        }
        let scan = |(branch, tree): (&super::branches::Branch, &GitTree)| {
            self.scan_branch(branch, tree, &starts, extras, &cache, report)
        };
        Ok(branches.list.iter().zip(&trees).map(scan).collect())
    }

    /// The given paths from the root; `-` stays as it is.
    pub(super) fn starts(&self, paths: &[PathBuf]) -> Result<Vec<String>, Cause> {
        let here = self.worktree.root.join(&self.folder);
        let start = |given: &PathBuf| {
            Ok(if given == Path::new(STDIN) {
                STDIN.to_owned()
            } else {
                self.worktree.relative(&existing(given, &here)?)
            })
        };
        if paths.is_empty() {
            Ok(vec![self.folder.clone()])
        } else {
            paths.iter().map(start).collect()
        }
    }

    pub(super) fn scan_worktree(
        &self,
        starts: &[String],
        extras: Extras,
        report: &mut Report,
    ) -> Result<Scanned, Cause> {
        let (stdin, starts): (Vec<String>, Vec<String>) =
            starts.iter().cloned().partition(|start| start == STDIN);
        let walk = self
            .worktree
            .walk(&starts, &|file| self.policy.file.exclude.matches(file));
        let failures = walk.failures.iter().filter(|(folder, _)| {
            !self
                .policy
                .file
                .exclude
                .matches(&path::join(folder, "file"))
        });
        report
            .findings
            .extend(failures.map(|(folder, cause)| extract::unreadable(folder, cause)));
        if let Some(first) = walk.outside.first() {
            report.notes.push(format!(
                "did not follow {} out of the project, such as {}",
                counted(walk.outside.len(), "link"),
                report.shown(first)
            ));
        }
        for start in starts.iter().filter(|start| {
            Kind::of(&start.as_str().into()).syntax == Syntax::Text
                && self.worktree.root.join(start).is_file()
        }) {
            report.notes.push(format!(
                "{} is not YAML, JSON, a Dockerfile or a doc by its name, so only own images were looked for in it",
                report.shown(start)
            ));
        }
        let mut files = self.scan_files(&self.worktree, &walk.files, extras, &Cache::default());
        if !stdin.is_empty() {
            files.push((
                STDIN.into(),
                self.scan_file(
                    &STDIN.into(),
                    worktree::read_limited(std::io::stdin(), 0),
                    &self.own(),
                    extras,
                ),
            ));
        }
        let line = if extras.line {
            self.current_line()?
        } else {
            BranchLine::None(String::new())
        };
        Ok(self.assemble(
            files,
            &walk.files,
            &self.worktree,
            Tree {
                branch: None,
                line,
                occurrences: Vec::new(),
            },
            report,
        ))
    }

    pub(super) fn scan_branch(
        &self,
        branch: &super::branches::Branch,
        tree: &GitTree,
        starts: &[String],
        extras: Extras,
        cache: &Cache,
        report: &mut Report,
    ) -> Scanned {
        let mut paths = tree.files(starts);
        paths.retain(|file| !self.policy.file.exclude.matches(file));
        let files = self.scan_files(tree, &paths, extras, cache);
        self.assemble(
            files,
            &paths,
            tree,
            Tree {
                branch: Some(branch.name.clone()),
                line: branch.line.clone(),
                occurrences: Vec::new(),
            },
            report,
        )
    }

    pub(super) fn own(&self) -> Vec<Repository> {
        self.policy
            .images
            .iter()
            .map(|image| image.repository.clone())
            .collect()
    }

    fn scan_files(
        &self,
        source: &dyn Source,
        paths: &[TreePath],
        extras: Extras,
        cache: &Cache,
    ) -> Vec<(TreePath, FileScan)> {
        let (own, next, results) = (self.own(), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while let Some(file) = paths.get(next.fetch_add(1, Ordering::Relaxed)) {
                // The config names tags in order to leave them alone.
                if (own.is_empty() && Kind::of(file).syntax == Syntax::Text)
                    || path::file_name(file) == crate::config::FILE_NAME
                {
                    continue;
                }
                let key = source
                    .content_id(file)
                    .map(|id| (file.clone(), id.to_owned()));
                let cached = key.as_ref().and_then(|key| locked(cache).get(key).cloned());
                let scan =
                    cached.unwrap_or_else(|| self.scan_file(file, source.load(file), &own, extras));
                key.into_iter()
                    .for_each(|key| drop(locked(cache).insert(key, scan.clone())));
                locked(&results).push((file.clone(), scan));
            }
        };
        std::thread::scope(|scope| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let started = (0..cores)
                .filter(|_| {
                    std::thread::Builder::new()
                        .stack_size(STACK_BYTES)
                        .spawn_scoped(scope, work)
                        .is_ok()
                })
                .count();
            if started == 0 {
                work();
            }
        });
        let mut results = std::mem::take(&mut *locked(&results));
        results.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        results
    }

    fn scan_file(
        &self,
        file: &TreePath,
        bytes: Result<Vec<u8>, ReadError>,
        own: &[Repository],
        extras: Extras,
    ) -> FileScan {
        let kind = Kind::of(file);
        let mut result = FileScan::default();
        match bytes {
            Ok(bytes) => {
                let Some(document) = Document::new(file, &bytes) else {
                    if kind.syntax != Syntax::Text && !file.name().starts_with("._") {
                        result
                            .scan
                            .findings
                            .push(extract::unreadable(file, &"it holds NUL bytes"));
                    }
                    return result;
                };
                result.fingerprint = extras.fingerprints.then(|| fingerprint(&bytes));
                drop(bytes);
                result.scan = extract::scan(&document, own);
                if extras.objects
                    && kind.role == Role::Deploy
                    && matches!(kind.syntax, Syntax::Yaml | Syntax::Json)
                {
                    result.objects = preflight::read(&document);
                }
            }
            // A huge or special file of no known syntax is data, not a file that we owe a verdict on.
            Err(ReadError::Io(error))
                if kind.syntax == Syntax::Text
                    && error.kind() != std::io::ErrorKind::PermissionDenied => {}
            Err(ReadError::TooLarge | ReadError::Special) if kind.syntax == Syntax::Text => {}
            Err(error) => result.scan.findings.push(extract::unreadable(file, &error)),
        }
        result
    }

    fn assemble(
        &self,
        files: Vec<(TreePath, FileScan)>,
        paths: &[TreePath],
        source: &dyn Source,
        tree: Tree,
        report: &mut Report,
    ) -> Scanned {
        let mut all = Scan::default();
        all.occurrences.reserve(
            files
                .iter()
                .map(|(_, file)| file.scan.occurrences.len())
                .sum(),
        );
        let (mut objects, mut fingerprints) = (Objects::default(), HashMap::new());
        for (path, file) in files {
            all.occurrences.extend(file.scan.occurrences);
            all.findings.extend(file.scan.findings);
            objects.extend(file.objects);
            fingerprints.extend(file.fingerprint.map(|fingerprint| (path, fingerprint)));
        }
        let project = extract::link(&mut all, paths, source, &self.own());
        super::preflight::apply_kustomizations(&mut objects, &project.kustomizations, source);
        report.findings.extend(
            all.findings
                .into_iter()
                .map(|finding| finding.on(tree.branch.as_ref())),
        );
        Scanned {
            tree: Tree {
                occurrences: all.occurrences,
                ..tree
            },
            project,
            objects,
            fingerprints,
        }
    }
}
