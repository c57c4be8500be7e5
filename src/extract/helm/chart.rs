//! A chart's files: its metadata, values, templates and subcharts.

use std::collections::BTreeSet;
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::installs::{Install, Manner};
use super::parser::{self, Definitions, Statement};
use super::value::{Map, OnConflict, Value};
use crate::extract::changes::Dependency;
use crate::extract::classify::Syntax;
use crate::extract::files::Loader;
use crate::extract::pin::Renaming;
use crate::source::archive::is_archive;
use crate::source::{Document, Traced, TreePath};
use crate::yaml::{self, Tree};

pub const METADATA_FILE: &str = "Chart.yaml";

/// How many charts are read for one, with itself. Diamonds among dependencies multiply them.
const MAX_CHARTS: usize = 200;
const MAX_SUBCHART_DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum SubchartLimit {
    #[error("it and its subcharts are more than the limit of {MAX_CHARTS} charts")]
    Count,
    #[error("its subcharts nest deeper than the limit of {MAX_SUBCHART_DEPTH} levels")]
    Depth,
}

/// A chart, parsed once so that it can be rendered with several values files.
pub struct Chart {
    pub folder: TreePath,
    pub name: String,
    pub metadata: Map,
    pub values: Map,
    pub values_file: Option<Rc<Document>>,
    /// Those that parse.
    pub templates: Vec<Template>,
    /// Its own and its subcharts', since all of them share one namespace.
    pub definitions: Definitions,
    pub subcharts: Vec<Subchart>,
    /// Other values files, which are laid over the defaults.
    pub overlays: Vec<TreePath>,
    /// The templates that `.helmignore` keeps out.
    pub ignored: Vec<TreePath>,
    pub unread_dependencies: Vec<Dependency>,
    /// It refuses to install with an image that it does not know, unless [`Renaming::WAIVER`] is set.
    checks_names: bool,
    /// It has a subchart for each of its dependencies.
    is_whole: bool,
    /// Why some subcharts were left out.
    pub limit_reached: Option<SubchartLimit>,
}

pub struct Template {
    pub document: Rc<Document>,
    pub body: Vec<Statement>,
}

/// One use of a chart, which may have several under other aliases.
pub struct Subchart {
    /// The key of the parent's values that holds those of this chart.
    pub key: String,
    /// Its entry among the parent's dependencies, or nil.
    pub entry: Value,
    /// Which of the installs it was fetched for, if it was.
    pub install: Option<usize>,
    pub chart: Rc<Chart>,
}

impl Chart {
    /// `installs` bring the dependencies that it lacks.
    pub fn load(folder: &TreePath, loader: &Loader, installs: &[Install]) -> Option<Self> {
        let mut reader = ChartReader {
            loader,
            installs,
            count: 0,
            parents: Vec::new(),
            limit_reached: None,
        };
        let mut chart = reader.read(folder)?;
        chart.limit_reached = reader.limit_reached;
        Some(chart)
    }

    pub fn own_templates(&self) -> impl Iterator<Item = &Document> {
        self.templates.iter().map(|template| &*template.document)
    }

    /// What its own templates make of another name under `values`.
    pub fn renaming(&self, values: &Value) -> Renaming {
        if self.checks_names && waiver(values).truth() != Some(true) {
            Renaming::Refused
        } else {
            Renaming::Free
        }
    }

    /// Whether one of its other values files switches the check of names on again.
    pub fn revokes_waiver(&self, loader: &Loader) -> bool {
        let [.., key] = Renaming::WAIVER;
        let overlays = self
            .overlays
            .iter()
            .filter_map(|file| loader.document(file));
        let mut naming = overlays.filter(|overlay| overlay.text.as_str().contains(key));
        naming.any(|overlay| matches!(waiver(&Value::Map(values_of(&overlay))), Value::Bool(false)))
    }

    /// Whether all that its values reach was read, and none of that checks names.
    pub fn takes_any_name(&self) -> bool {
        self.is_whole
            && !self.checks_names
            && self.subcharts.iter().all(|one| one.chart.takes_any_name())
    }

    /// `dependencies` are the entries of this chart's list. Gives how many uses they make of `chart`.
    fn add_subchart(
        &mut self,
        mut chart: Self,
        dependencies: &[Value],
        install: Option<usize>,
    ) -> usize {
        // Where both define a name, the parent's wins.
        for (name, body) in chart.definitions.drain() {
            self.definitions.entry(name).or_insert(body);
        }
        let chart = Rc::new(chart);
        let mut entries: Vec<&Value> = dependencies
            .iter()
            .filter(|entry| install.is_some() || text_of(entry, "name") == chart.name)
            .collect();
        if entries.is_empty() {
            entries.push(&Value::Nil);
        }
        for entry in entries.iter().take(MAX_CHARTS) {
            let alias = text_of(entry, "alias");
            self.subcharts.push(Subchart {
                key: if alias.is_empty() {
                    chart.name.clone()
                } else {
                    alias
                },
                entry: (*entry).clone(),
                install,
                chart: chart.clone(),
            });
        }
        entries.len()
    }
}

fn waiver(values: &Value) -> Value {
    Renaming::WAIVER
        .iter()
        .fold(values.clone(), |value, key| value.field(key))
}

pub fn text_of(map: &Value, key: &str) -> String {
    map.field(key).text().as_str().to_owned()
}

/// Helm renders no file whose name starts with `_`.
pub fn holds_only_definitions(template: &TreePath) -> bool {
    template.name().starts_with('_')
}

/// Reads one chart and its subcharts, within the limits.
struct ChartReader<'a> {
    loader: &'a Loader<'a>,
    installs: &'a [Install],
    count: usize,
    /// The folders of the charts around the one that is being read.
    parents: Vec<TreePath>,
    limit_reached: Option<SubchartLimit>,
}

impl ChartReader<'_> {
    /// Whether the subchart in `folder` is to be read.
    fn admits(&mut self, folder: &TreePath) -> bool {
        // Going round a loop of dependencies would show nothing new.
        if self.parents.contains(folder) {
            return false;
        }
        if self.parents.len() > MAX_SUBCHART_DEPTH {
            self.limit_reached = Some(SubchartLimit::Depth);
            return false;
        }
        if self.count >= MAX_CHARTS {
            self.limit_reached = Some(SubchartLimit::Count);
            return false;
        }
        true
    }

    fn read(&mut self, folder: &TreePath) -> Option<Chart> {
        self.count += 1;
        let metadata = values_of(&*self.loader.document(&folder.join(METADATA_FILE))?);
        let values_file = self.loader.document(&folder.join("values.yaml"));
        let mut chart = Chart {
            folder: folder.clone(),
            name: metadata.get("name").text().as_str().to_owned(),
            values: values_file.as_deref().map(values_of).unwrap_or_default(),
            metadata,
            values_file,
            templates: Vec::new(),
            definitions: Definitions::new(),
            subcharts: Vec::new(),
            overlays: Vec::new(),
            ignored: Vec::new(),
            unread_dependencies: Vec::new(),
            checks_names: false,
            is_whole: true,
            limit_reached: None,
        };
        // Bitnami's charts have the switch among their defaults, and the check in their notes.
        let notes = self.loader.document(&folder.join("templates/NOTES.txt"));
        chart.checks_names = !waiver(&Value::Map(chart.values.clone())).is_nil()
            || notes
                .is_some_and(|notes| notes.text.as_str().contains("common.errors.insecureImages"));
        let dependencies = self.dependencies(folder, &chart);
        let local = dependencies
            .iter()
            .map(|entry| text_of(entry, "repository"));
        let mut subchart_folders: BTreeSet<TreePath> = local
            .filter_map(|url| Some(folder.join(url.strip_prefix("file://")?)))
            .collect();
        subchart_folders.extend(self.read_files(folder, &mut chart));

        self.parents.push(folder.clone());
        for subchart_folder in &subchart_folders {
            let count_before = self.count;
            if self.admits(subchart_folder)
                && let Some(subchart) = self.read(subchart_folder)
                && chart
                    .subcharts
                    .iter()
                    .all(|known| known.chart.name != subchart.name)
            {
                let uses = chart.add_subchart(subchart, &dependencies, None);
                self.count += (self.count - count_before) * (uses - 1);
            }
        }
        let mut asked_for = Vec::new();
        for (number, install) in self.installs.iter().enumerate() {
            if let Manner::Dependency(of, index) = &install.manner
                && of == folder
                && let Some(entry) = dependencies.get(*index..=*index)
            {
                asked_for.extend(install.request().map(|request| &request.name));
                if let Some(fetched) = install.fetched().and_then(|chart| chart.folder.as_ref())
                    && self.admits(fetched)
                    && let Some(subchart) = self.read(fetched)
                {
                    chart.add_subchart(subchart, entry, Some(number));
                }
            }
        }
        self.parents.pop();
        for name in dependencies.iter().map(|entry| text_of(entry, "name")) {
            let is_lacking = chart.subcharts.iter().all(|known| known.chart.name != name);
            chart.is_whole &= !is_lacking;
            if is_lacking && self.limit_reached.is_none() && !asked_for.contains(&&name) {
                chart.unread_dependencies.push(Dependency {
                    name,
                    of: folder.join(METADATA_FILE),
                });
            }
        }
        Some(chart)
    }

    /// A chart of `apiVersion: v1` lists them in a file of their own.
    fn dependencies(&self, folder: &TreePath, chart: &Chart) -> Vec<Value> {
        let requirements = self.loader.document(&folder.join("requirements.yaml"));
        match requirements
            .as_deref()
            .map_or(chart.metadata.clone(), values_of)
            .get("dependencies")
        {
            Value::List(entries) => entries.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Adds the templates and overlays to `chart`, and gives the folders of its subcharts.
    fn read_files(&self, folder: &TreePath, chart: &mut Chart) -> Vec<TreePath> {
        let ignored = self.helmignore(folder);
        let mut subchart_folders = Vec::new();
        let mut files = self.loader.files.list(folder);
        // Helm parses in this order, so of two definitions the one in the first file stays.
        files.sort_by_cached_key(|file| std::cmp::Reverse((file.segments().count(), file.clone())));
        for file in files {
            let is_ignored = || {
                ignored
                    .matched_path_or_any_parents(file.seen_from(folder), false)
                    .is_ignore()
            };
            match ChartFile::of(&file, folder) {
                ChartFile::Template if is_ignored() => chart.ignored.push(file),
                ChartFile::Template => {
                    if let Some(document) = self.loader.document(&file)
                        && let Some(body) = parser::parse(&document.text, &mut chart.definitions)
                    {
                        chart.templates.push(Template { document, body });
                    }
                }
                ChartFile::SubchartMetadata => subchart_folders.push(file.folder()),
                ChartFile::Overlay => chart.overlays.push(file),
                ChartFile::Other => {}
            }
        }
        subchart_folders
    }

    fn helmignore(&self, folder: &TreePath) -> Gitignore {
        let mut builder = GitignoreBuilder::new("");
        for document in self.loader.document(&folder.join(".helmignore")).iter() {
            for line in document.text.as_str().lines() {
                // Helm refuses a chart with a bad pattern, which `--render` shows.
                let _ = builder.add_line(None, line.trim());
            }
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

/// What a file is to the chart whose folder it lies in.
enum ChartFile {
    Template,
    SubchartMetadata,
    Overlay,
    Other,
}

impl ChartFile {
    fn of(file: &TreePath, chart: &TreePath) -> Self {
        let segments: Vec<&str> = file.segments().skip(chart.segments().count()).collect();
        let is_yaml = Syntax::of(file) == Syntax::Yaml;
        match segments[..] {
            ["templates", .., "NOTES.txt"] | ["values.yaml"] => Self::Other,
            ["templates", ..] => Self::Template,
            ["charts", _, METADATA_FILE] => Self::SubchartMetadata,
            ["charts", archive, _, METADATA_FILE] if is_archive(archive) => Self::SubchartMetadata,
            ["ci" | "values", _] if is_yaml => Self::Overlay,
            [name] if is_yaml && name.contains("values") => Self::Overlay,
            _ => Self::Other,
        }
    }
}

/// The mappings in `document`, each laid over the one before.
pub fn values_of(document: &Document) -> Map {
    values_in(&document.text)
}

pub fn values_in(text: &Traced) -> Map {
    let mut values: Option<Map> = None;
    for range in yaml::documents(text.as_str()) {
        if let Ok(tree) = Tree::parse(text, range)
            && let Some(root) = tree.root()
            && let Value::Map(map) = Value::from_yaml(root)
        {
            match &values {
                Some(earlier) => earlier.merge(&map, OnConflict::Replace),
                None => values = Some(map),
            }
        }
    }
    values.unwrap_or_default()
}
