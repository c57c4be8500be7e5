//! Scanning a working tree or a commit on all cores.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::charts::Charts;
use super::named;
use super::unpacked::Unpacked;
use super::{Cause, Checkout};
use crate::config::{self, PathPatterns, Policy};
use crate::extract::{self, Category, FileKind, Files, InMemory, Linked, Pin, Scan, Syntax};
use crate::finding::{Finding, Rule};
use crate::git::CommitTree;
use crate::image::{Line, Repository};
use crate::locked;
use crate::preflight::{self, Objects};
use crate::report::Diagnostics;
use crate::source::{Document, ReadError, Store, TreePath};
use crate::text::counted;
use crate::worktree::{Without, read_limited};

/// Room for the deepest nesting that the limits allow.
const STACK_BYTES: usize = 16 << 20;

/// What a scan is for, which decides what it keeps beside the references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    References,
    /// Kubernetes objects too.
    Preflight,
    /// Each file's fingerprint too.
    Editing,
}

/// Turns files into pins. What several branches share is scanned once.
#[derive(Clone)]
pub struct Scanner {
    own: Vec<Repository>,
    purpose: Purpose,
    kubernetes: Option<Line>,
    /// Where the charts that are installed come from, with the policy that may spare one. `None` keeps a scan offline.
    charts: Option<Arc<(Charts, Policy)>>,
    threads: Arc<ThreadPool>,
    cache: Arc<Mutex<HashMap<Blob, FileScan>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Blob {
    path: TreePath,
    id: String,
}

/// One tree, read and linked.
pub struct Scanned {
    /// Sorted by place.
    pub pins: Vec<Pin>,
    pub findings: Vec<Finding>,
    pub linked: Linked,
    pub objects: Objects,
    pub fingerprints: HashMap<TreePath, Fingerprint>,
    /// The files that may name a version: all that were read, outside archives. Sorted.
    pub paths: Vec<TreePath>,
}

impl Scanned {
    /// Takes the findings about reading the files, for a command that does not judge their contents.
    pub fn take_reading_problems(&mut self) -> Vec<Finding> {
        self.findings
            .extract_if(.., |finding| finding.rule != Rule::UnusedOverride)
            .collect()
    }
}

/// Stands for a file's bytes as they were scanned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Self(hasher.finish())
    }
}

#[derive(Clone, Default)]
struct FileScan {
    path: TreePath,
    scan: Scan,
    objects: Objects,
    fingerprint: Option<Fingerprint>,
}

impl FileScan {
    fn is_empty(&self) -> bool {
        self.scan.pins.is_empty()
            && self.scan.findings.is_empty()
            && self.scan.builds.is_empty()
            && self.scan.installers.is_empty()
            && self.objects.is_empty()
            && self.fingerprint.is_none()
    }
}

impl Scanner {
    pub fn new(policy: &Policy, purpose: Purpose) -> Result<Self, Cause> {
        Ok(Self {
            own: policy.sought(),
            purpose,
            kubernetes: None,
            charts: None,
            threads: Arc::new(ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?),
            cache: Arc::default(),
        })
    }

    /// The same scanner, which also fetches and reads the charts that the files install.
    pub fn fetching(self, charts: Charts, policy: &Policy) -> Self {
        Self {
            charts: Some(Arc::new((charts, policy.clone()))),
            ..self
        }
    }

    pub fn charts(&self) -> Option<&Charts> {
        self.charts.as_deref().map(|(charts, _)| charts)
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// The same scanner, rendering charts for this version of Kubernetes.
    pub fn on(&self, kubernetes: Option<Line>) -> Self {
        Self {
            kubernetes,
            ..self.clone()
        }
    }

    pub fn worktree(
        &self,
        checkout: &Checkout,
        starts: &[TreePath],
        exclude: &PathPatterns,
        diagnostics: &mut Diagnostics,
    ) -> Scanned {
        let worktree = &checkout.worktree;
        let (stdin, starts): (Vec<TreePath>, Vec<TreePath>) =
            starts.iter().cloned().partition(TreePath::is_stdin);
        let tracked = checkout.ignored_but_tracked(diagnostics);
        let mut walk = worktree.walk(&starts, &tracked, exclude);
        checkout.note_sparse(&starts, &mut walk.dangling, exclude, diagnostics);
        // A test may well need a link to nowhere. Anywhere else, reading it fails and says so.
        walk.dangling.retain(|link| !extract::is_in_test_tree(link));
        walk.files.append(&mut walk.dangling);
        walk.files.sort();
        let linked = self.add_linked(&mut walk.files, walk.targets, exclude);
        if let Some(first) = walk.outside.first() {
            let links = counted(walk.outside.len(), "link");
            diagnostics.note(format!(
                "did not follow {links} out of the project, such as {}",
                checkout.shown(first)
            ));
        }
        let unread_archives = named::inspect(checkout, &starts, &walk.files, diagnostics);
        let piped = stdin
            .first()
            .map(|path| self.scan_file(path, read_limited(std::io::stdin(), 0)));
        let published = Without {
            worktree,
            is_hidden: &|file| walk.files.binary_search(file).is_err() && checkout.is_private(file),
        };
        let mut scanned = self.scan(&published, &walk.files, &starts, piped);
        self.add_inherited(&mut scanned, &linked, exclude);
        scanned.findings.extend(unread_archives);
        scanned.findings.extend(walk.unentered);
        scanned
    }

    pub fn commit(
        &self,
        tree: &CommitTree,
        starts: &[TreePath],
        exclude: &PathPatterns,
    ) -> Scanned {
        let mut paths = tree.files(starts);
        paths.retain(|file| !exclude.matches(file));
        let links = tree.links(starts).filter(|link| !exclude.matches(link));
        let targets = links.filter_map(|link| tree.target_of(link)).collect();
        let linked = self.add_linked(&mut paths, targets, exclude);
        let mut scanned = self.named_files(tree, &paths, starts);
        self.add_inherited(&mut scanned, &linked, exclude);
        scanned
    }

    /// Adds to the sorted `files` those of `targets` that they lack, and returns those. Users deploy
    /// what a link leads to, even in `vendor/` or beside the folder that was named.
    fn add_linked(
        &self,
        files: &mut Vec<TreePath>,
        mut targets: Vec<TreePath>,
        exclude: &PathPatterns,
    ) -> Vec<TreePath> {
        if self.purpose == Purpose::Editing {
            return Vec::new();
        }
        targets.retain(|file| files.binary_search(file).is_err() && !exclude.matches(file));
        targets.sort();
        targets.dedup();
        files.extend(targets.iter().cloned());
        files.sort();
        targets
    }

    /// Adds what overlays and templates take from files that were not read, and marks what the
    /// `linked` files hold as such too. None of it is edited.
    pub fn add_inherited(
        &self,
        scanned: &mut Scanned,
        linked: &[TreePath],
        exclude: &PathPatterns,
    ) {
        let mut inherited = std::mem::take(&mut scanned.linked.inherited);
        inherited.retain(|found| !exclude.matches(&found.place.path));
        if self.purpose == Purpose::Editing || (inherited.is_empty() && linked.is_empty()) {
            return;
        }
        let is_linked = |found: &mut Pin| linked.binary_search(&found.place.path).is_ok();
        inherited.extend(scanned.pins.extract_if(.., is_linked));
        for found in &mut inherited {
            found.details_mut().is_inherited = true;
        }
        scanned.pins.extend(inherited);
        extract::sort_and_merge(&mut scanned.pins);
    }

    /// These files, which are sorted, whether the config excludes them or not.
    pub fn files(&self, tree: &CommitTree, paths: &[TreePath]) -> Scanned {
        self.named_files(tree, paths, &[])
    }

    /// The same, with the archives among them opened that are `named`.
    pub fn named_files(
        &self,
        tree: &CommitTree,
        paths: &[TreePath],
        named: &[TreePath],
    ) -> Scanned {
        self.scan(tree, paths, named, None)
    }

    /// Everything that was downloaded.
    pub fn downloads(&self, files: &InMemory) -> Scanned {
        let paths = Vec::from_iter(files.0.keys().cloned());
        self.scan(files, &paths, &paths, None)
    }

    /// `named` are the paths that the user gave.
    fn scan(
        &self,
        tree: &(impl Store + Files),
        paths: &[TreePath],
        named: &[TreePath],
        piped: Option<FileScan>,
    ) -> Scanned {
        let (tree, mut unread) = (Unpacked::new(tree, self.charts()), Vec::new());
        let paths = tree.expand(paths, named, &mut unread);
        let mut scans = self.scan_files(&tree, &paths);
        scans.extend(piped);
        let mut scanned = self.link(scans, &paths, &tree);
        scanned.findings.append(&mut unread);
        scanned.paths = paths;
        scanned
            .paths
            .retain(|path| path.archive().is_none() && path.name() != config::FILE_NAME);
        scanned
    }

    fn scan_files(&self, store: &dyn Store, paths: &[TreePath]) -> Vec<FileScan> {
        self.threads.install(|| {
            paths
                .par_iter()
                .filter(|path| self.is_worth_reading(path))
                .map(|path| self.scan_once(store, path))
                .filter(|file| !file.is_empty())
                .collect()
        })
    }

    fn is_worth_reading(&self, path: &TreePath) -> bool {
        // The config names tags in order to leave them alone.
        if path.name() == config::FILE_NAME {
            return false;
        }
        self.purpose == Purpose::Editing
            || !self.own.is_empty()
            || extract::may_hold_references(path)
    }

    fn scan_once(&self, store: &dyn Store, path: &TreePath) -> FileScan {
        let Some(id) = store.content_id(path) else {
            return self.scan_file(path, store.load(path));
        };
        let blob = Blob {
            path: path.clone(),
            id: id.to_owned(),
        };
        if let Some(known) = locked(&self.cache).get(&blob) {
            return known.clone();
        }
        let file = self.scan_file(path, store.load(path));
        locked(&self.cache).insert(blob, file.clone());
        file
    }

    fn scan_file(&self, path: &TreePath, bytes: Result<Vec<u8>, ReadError>) -> FileScan {
        let mut file = FileScan {
            path: path.clone(),
            ..FileScan::default()
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) => {
                if path.as_str().contains(char::REPLACEMENT_CHARACTER) {
                    file.scan
                        .findings
                        .push(extract::unreadable(path, &"its name is not UTF-8"));
                } else if must_be_read(path) || is_forbidden(&error) {
                    file.scan.findings.push(extract::unreadable(path, &error));
                }
                return file;
            }
        };
        let Some(document) = Document::new(path, &bytes) else {
            if must_be_read(path) {
                let cause =
                    "it holds NUL bytes, so it is neither UTF-8 nor UTF-16 with a byte order mark";
                file.scan.findings.push(extract::unreadable(path, &cause));
            }
            return file;
        };
        if self.purpose == Purpose::Editing && path.archive().is_none() {
            file.fingerprint = Some(Fingerprint::of(&bytes));
        }
        drop(bytes);

        let kind = FileKind::of(path, document.text.as_str());
        file.scan = extract::scan_as(&document, kind, &self.own);
        let is_manifest = kind.category == Category::Deploy
            && matches!(
                kind.syntax,
                Syntax::Yaml | Syntax::Json | Syntax::ChartTemplate
            );
        if self.purpose == Purpose::Preflight && is_manifest {
            file.objects = preflight::read(&document);
        }
        file
    }

    fn link(&self, scans: Vec<FileScan>, paths: &[TreePath], files: &dyn Files) -> Scanned {
        let mut all = Scan::default();
        all.pins
            .reserve(scans.iter().map(|file| file.scan.pins.len()).sum());
        let mut objects = Objects::default();
        let mut fingerprints = HashMap::new();
        for file in scans {
            all.pins.extend(file.scan.pins);
            all.findings.extend(file.scan.findings);
            all.builds.extend(file.scan.builds);
            all.installers.extend(file.scan.installers);
            objects.extend(file.objects);
            if let Some(fingerprint) = file.fingerprint {
                fingerprints.insert(file.path, fingerprint);
            }
        }
        let mut installs = Vec::new();
        if let Some((charts, policy)) = self.charts.as_deref() {
            installs = self
                .threads
                .install(|| extract::installs(&all.installers, paths, files));
            charts.answer(&mut installs, policy);
        }
        let linked = self.threads.install(|| {
            extract::link(
                &mut all,
                paths,
                files,
                &self.own,
                self.kubernetes,
                &installs,
            )
        });
        preflight::apply_kustomizations(&mut objects, &linked.kustomizations, files);
        Scanned {
            pins: all.pins,
            findings: all.findings,
            linked,
            objects,
            fingerprints,
            paths: Vec::new(),
        }
    }
}

/// A file of no known syntax may well be data. So is the `._NAME` that macOS keeps beside a file.
fn must_be_read(path: &TreePath) -> bool {
    Syntax::of(path).must_be_read() && !path.name().starts_with("._")
}

fn is_forbidden(error: &ReadError) -> bool {
    matches!(error, ReadError::Io(error) if error.kind() == ErrorKind::PermissionDenied)
}
