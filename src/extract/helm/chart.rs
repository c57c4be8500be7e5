//! A chart's files: its metadata, values, templates and unpacked subcharts.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::parser::{self, Definitions, Statement};
use super::render::{self, Rendered};
use super::value::{Map, OnConflict, Value};
use crate::extract::link::Loader;
use crate::extract::{Kind, Syntax};
use crate::source::{Document, Form, TreePath};
use crate::yaml::{Node, Tree};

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

/// The built-in objects that only an installation fills in, or that are not followed here.
const UNKNOWN_OBJECTS: [&str; 5] = ["Release", "Capabilities", "Files", "Template", "Subcharts"];

/// A chart, parsed once so that it can be rendered with several values files.
pub struct Chart {
    name: String,
    metadata: Rc<Document>,
    defaults: Option<Rc<Document>>,
    /// Those that parse.
    templates: Vec<Template>,
    /// Its own and its subcharts', since all of them share one namespace.
    definitions: Definitions,
    subcharts: Vec<Subchart>,
    /// Other values files, which are laid over the defaults.
    pub overlays: Vec<TreePath>,
    /// Why some subcharts were left out.
    pub limit_reached: Option<SubchartLimit>,
}

struct Template {
    document: Rc<Document>,
    body: Vec<Statement>,
}

struct Subchart {
    /// The key of the parent's values that holds those of this chart.
    key: String,
    chart: Chart,
}

impl Chart {
    pub fn load(folder: &TreePath, loader: &Loader) -> Option<Self> {
        let mut reader = ChartReader {
            loader,
            count: 0,
            parents: Vec::new(),
            limit_reached: None,
        };
        let mut chart = reader.read(folder)?;
        chart.limit_reached = reader.limit_reached;
        Some(chart)
    }

    pub fn defaults(&self) -> Option<&Document> {
        self.defaults.as_deref()
    }

    pub fn own_templates(&self) -> impl Iterator<Item = &Document> {
        self.templates.iter().map(|template| &*template.document)
    }

    pub fn render(&self, overlay: Option<&Document>) -> Vec<Rendered> {
        let overrides = overlay.map(values_of).unwrap_or_default();
        self.render_with(&overrides, &self.definitions)
    }

    fn render_with(&self, overrides: &Map, definitions: &Definitions) -> Vec<Rendered> {
        let values = self.defaults().map(values_of).unwrap_or_default();
        values.merge(overrides, OnConflict::Replace);
        let mut outputs = Vec::new();
        for Subchart { key, chart } in &self.subcharts {
            for mut output in chart.render_with(&values_for_subchart(&values, key), definitions) {
                output.is_of_subchart = true;
                outputs.push(output);
            }
        }
        let root = self.built_in_objects(values);
        for template in &self.templates {
            if !holds_only_definitions(&template.document.path) {
                outputs.extend(render::run(
                    &template.document.path,
                    &template.body,
                    &root,
                    definitions,
                ));
            }
        }
        outputs
    }

    /// What `.` is at the top of a template.
    fn built_in_objects(&self, values: Map) -> Value {
        let root = Map::default();
        root.set("Values", Value::Map(values));
        root.set("Chart", Value::Map(self.chart_object()));
        for name in UNKNOWN_OBJECTS {
            root.set(name, Value::Unknown);
        }
        Value::Map(root)
    }

    fn chart_object(&self) -> Map {
        let metadata = values_of(&self.metadata);
        let object = Map::default();
        for (field, key) in [
            ("Name", "name"),
            ("Version", "version"),
            ("AppVersion", "appVersion"),
        ] {
            // These mean more than a tag, so they are not edited like one.
            let text = metadata.get(key).text().with_form(Form::Fixed);
            object.set(field, Value::Text(text));
        }
        object.set("Annotations", metadata.get("annotations"));
        object
    }

    fn add_template(&mut self, document: Rc<Document>) {
        if let Some(body) = parser::parse(&document.text, &mut self.definitions) {
            self.templates.push(Template { document, body });
        }
    }

    /// `metadata` is the content of this chart's `Chart.yaml`.
    fn add_subchart(&mut self, mut chart: Self, metadata: Node) {
        let alias = metadata
            .list("dependencies")
            .find(|dependency| dependency.text("name") == Some(&chart.name))
            .and_then(|dependency| dependency.text("alias"));
        let key = alias.unwrap_or(&chart.name).to_owned();
        // Where both define a name, the parent's wins.
        for (name, body) in chart.definitions.drain() {
            self.definitions.entry(name).or_insert(body);
        }
        self.subcharts.push(Subchart { key, chart });
    }
}

/// Helm renders no file whose name starts with `_`.
pub fn holds_only_definitions(template: &TreePath) -> bool {
    template.name().starts_with('_')
}

/// Reads one chart and its subcharts, within the limits.
struct ChartReader<'a> {
    loader: &'a Loader<'a>,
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
        if self.count == MAX_CHARTS {
            self.limit_reached = Some(SubchartLimit::Count);
            return false;
        }
        true
    }

    fn read(&mut self, folder: &TreePath) -> Option<Chart> {
        self.count += 1;
        let metadata = self.loader.document(&folder.join(METADATA_FILE))?;
        let tree = Tree::parse_first(&metadata.text)?;
        let root = tree.root()?;
        let mut chart = Chart {
            name: root.text("name").unwrap_or_default().to_owned(),
            metadata: metadata.clone(),
            defaults: self.loader.document(&folder.join("values.yaml")),
            templates: Vec::new(),
            definitions: Definitions::new(),
            subcharts: Vec::new(),
            overlays: Vec::new(),
            limit_reached: None,
        };
        let mut subchart_folders = local_dependencies(folder, root);
        for file in self.loader.files.list(folder) {
            match ChartFile::of(&file, folder) {
                ChartFile::Template => {
                    if let Some(document) = self.loader.document(&file) {
                        chart.add_template(document);
                    }
                }
                ChartFile::SubchartMetadata => {
                    subchart_folders.insert(file.folder());
                }
                ChartFile::Overlay => chart.overlays.push(file),
                ChartFile::Other => {}
            }
        }
        self.parents.push(folder.clone());
        for subchart_folder in &subchart_folders {
            if self.admits(subchart_folder)
                && let Some(subchart) = self.read(subchart_folder)
            {
                chart.add_subchart(subchart, root);
            }
        }
        self.parents.pop();
        Some(chart)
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
        let is_yaml = Kind::of(file).syntax == Syntax::Yaml;
        match segments[..] {
            ["templates", .., "NOTES.txt"] | ["values.yaml"] => Self::Other,
            ["templates", ..] => Self::Template,
            ["charts", _, METADATA_FILE] => Self::SubchartMetadata,
            ["ci" | "values", _] if is_yaml => Self::Overlay,
            [name] if is_yaml && name.contains("values") => Self::Overlay,
            _ => Self::Other,
        }
    }
}

/// The folders of the `file://` dependencies in a `Chart.yaml`.
fn local_dependencies(folder: &TreePath, metadata: Node) -> BTreeSet<TreePath> {
    metadata
        .list("dependencies")
        .filter_map(|dependency| dependency.text("repository")?.strip_prefix("file://"))
        .map(|relative| folder.join(relative))
        .collect()
}

/// What a parent hands down: its values under `key`, and its globals.
fn values_for_subchart(parent: &Map, key: &str) -> Map {
    let values = Map::default();
    if let Value::Map(own) = parent.get(key) {
        values.merge(&own, OnConflict::Replace);
    }
    let global = parent.get("global");
    if !global.is_nil() {
        values.merge(&Map::from_iter([("global", global)]), OnConflict::Replace);
    }
    values
}

/// Empty unless `document` is a mapping.
fn values_of(document: &Document) -> Map {
    if let Some(tree) = Tree::parse_first(&document.text)
        && let Some(root) = tree.root()
        && let Value::Map(map) = Value::from_yaml(root)
    {
        return map;
    }
    Map::default()
}
