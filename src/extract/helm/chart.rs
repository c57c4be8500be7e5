//! A chart's files: its metadata, values, templates and unpacked subcharts.

use std::rc::Rc;

use super::parser::{self, Definitions, Node};
use super::render::{self, Rendered};
use super::value::{Map, Value};
use crate::extract::link::Library;
use crate::extract::{Kind, Syntax};
use crate::source::TreePath;
use crate::source::{Document, Form, path};
use crate::yaml::Tree;

const MAX_SUBCHARTS: usize = 200;
const MAX_DEPTH: usize = 4;

pub struct Chart {
    name: String,
    metadata: Rc<Document>,
    values: Option<Rc<Document>>,
    templates: Vec<(Rc<Document>, Vec<Node>)>,
    definitions: Definitions,
    /// Each under the key that holds its values.
    subcharts: Vec<(String, Chart)>,
    /// Other values files, which are laid over the defaults.
    pub overlays: Vec<TreePath>,
}

impl Chart {
    pub fn load(folder: &str, library: &Library) -> Option<Self> {
        Self::load_within(folder, library, MAX_DEPTH, &mut { MAX_SUBCHARTS })
    }

    fn load_within(
        folder: &str,
        library: &Library,
        depth: usize,
        budget: &mut usize,
    ) -> Option<Self> {
        *budget = budget.checked_sub(1)?;
        let metadata = library.document(&path::join(folder, "Chart.yaml"))?;
        let tree = Tree::parse_first(&metadata.text)?;
        let root = tree.root()?;
        let mut chart = Self {
            name: root.text("name").unwrap_or_default().to_owned(),
            metadata: metadata.clone(),
            values: library.document(&path::join(folder, "values.yaml")),
            templates: Vec::new(),
            definitions: Definitions::new(),
            subcharts: Vec::new(),
            overlays: Vec::new(),
        };
        let files = library.files.list(folder);
        let mut subfolders = Vec::new();
        for file in &files {
            match path::relative(file, folder).split('/').collect::<Vec<_>>()[..] {
                ["templates", .., "NOTES.txt"] | ["values.yaml"] => {}
                ["templates", ..] => chart.add_template(library.document(file)),
                ["charts", _, "Chart.yaml"] => subfolders.push(path::parent(file).to_owned()),
                [name] | [name @ ("ci" | "values"), _]
                    if (name == "ci" || name.contains("values"))
                        && Kind::of(file).syntax == Syntax::Yaml =>
                {
                    chart.overlays.push(file.clone());
                }
                _ => {}
            }
        }
        let local = root
            .list("dependencies")
            .filter_map(|dependency| dependency.text("repository")?.strip_prefix("file://"));
        subfolders.extend(local.map(|relative| path::join(folder, relative)));
        subfolders.sort();
        subfolders.dedup();
        for subfolder in subfolders.iter().filter(|_| depth > 0) {
            let Some(mut subchart) = Self::load_within(subfolder, library, depth - 1, budget)
            else {
                continue;
            };
            let dependency = root
                .list("dependencies")
                .find(|dependency| dependency.text("name") == Some(&subchart.name));
            let key = dependency
                .and_then(|dependency| dependency.text("alias"))
                .unwrap_or(&subchart.name)
                .to_owned();
            // All charts share one namespace of helpers, in which the parent's win.
            for (name, body) in subchart.definitions.drain() {
                chart.definitions.entry(name).or_insert(body);
            }
            chart.subcharts.push((key, subchart));
        }
        Some(chart)
    }

    fn add_template(&mut self, document: Option<Rc<Document>>) {
        let Some(document) = document else { return };
        if let Some(body) = parser::parse(&document.text, &mut self.definitions) {
            self.templates.push((document, body));
        }
    }

    pub fn own_templates(&self) -> impl Iterator<Item = &Document> {
        self.templates.iter().map(|(document, _)| &**document)
    }

    pub fn render(&self, overlay: Option<&Document>) -> Vec<Rendered> {
        let mut outputs = Vec::new();
        self.render_with(
            &overlay.map(values_of).unwrap_or_default(),
            &self.definitions,
            &mut outputs,
        );
        outputs
    }

    fn render_with(&self, given: &Map, definitions: &Definitions, outputs: &mut Vec<Rendered>) {
        let values = self.values.as_deref().map(values_of).unwrap_or_default();
        values.merge(given, &|_, _| true);
        let first = outputs.len();
        for (key, subchart) in &self.subcharts {
            let given = Map::default();
            if let Value::Map(own) = values.get(key) {
                given.merge(&own, &|_, _| true);
            }
            given.merge(
                &Map::from_iter(
                    [("global", values.get("global"))]
                        .into_iter()
                        .filter(|(_, global)| !global.is_nil()),
                ),
                &|_, _| true,
            );
            subchart.render_with(&given, definitions, outputs);
        }
        outputs[first..]
            .iter_mut()
            .for_each(|output| output.is_of_subchart = true);
        let unknown = ["Release", "Capabilities", "Files", "Template", "Subcharts"]
            .map(|name| (name, Value::Unknown));
        let known = [
            ("Values", Value::Map(values)),
            ("Chart", Value::Map(self.chart_object())),
        ];
        let root = Value::Map(known.into_iter().chain(unknown).collect());
        for (_, body) in self
            .templates
            .iter()
            .filter(|(document, _)| !path::file_name(&document.path).starts_with('_'))
        {
            outputs.extend(render::run(body, &root, definitions));
        }
    }

    fn chart_object(&self) -> Map {
        let metadata = values_of(&self.metadata);
        let text = |key: &str| Value::Text(metadata.get(key).text().with_form(Form::Fixed));
        let fields = [
            ("Name", "name"),
            ("Version", "version"),
            ("AppVersion", "appVersion"),
        ];
        fields
            .map(|(field, key)| (field, text(key)))
            .into_iter()
            .chain([("Annotations", metadata.get("annotations"))])
            .collect()
    }
}

fn values_of(document: &Document) -> Map {
    match Tree::parse_first(&document.text)
        .as_ref()
        .and_then(Tree::root)
        .map(Value::from_yaml)
    {
        Some(Value::Map(map)) => map,
        _ => Map::default(),
    }
}
