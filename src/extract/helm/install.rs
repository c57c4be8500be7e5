//! A chart as `helm template` puts it together: the values of each subchart, and the built-in objects.

use std::rc::Rc;

use super::chart::{Chart, Subchart, Template, holds_only_definitions, text_of};
use super::installs::Install;
use super::keys::{Keys, Packed};
use super::render::{self, Branches, Rendered};
use super::value::{Map, OnConflict, Reads, Value};
use crate::extract::files::Loader;
use crate::image::Line;
use crate::source::Form;

/// The built-in objects that only an installation fills in, or that are not followed here.
const UNKNOWN_OBJECTS: [&str; 3] = ["Release", "Template", "Subcharts"];

const CHART_FIELDS: [(&str, &str); 8] = [
    ("Version", "version"),
    ("AppVersion", "appVersion"),
    ("KubeVersion", "kubeVersion"),
    ("APIVersion", "apiVersion"),
    ("Description", "description"),
    ("Type", "type"),
    ("Home", "home"),
    ("Icon", "icon"),
];

/// Renders one chart with its defaults, and then with other values.
pub struct Installer<'a> {
    chart: &'a Chart,
    loader: &'a Loader<'a>,
    installs: &'a [Install],
    /// For each of its templates, the top-level values that it used with the defaults.
    reads: Vec<Reads>,
    revokes_waiver: bool,
}

#[derive(Default)]
pub struct Outputs<'a> {
    /// Of the charts that the project holds.
    pub held: Vec<Rendered>,
    pub fetched: Vec<FetchedOutput<'a>>,
}

/// What some templates of a fetched chart, or of a chart in it, print.
pub struct FetchedOutput<'a> {
    pub install: &'a Install,
    pub keys: Rc<Keys>,
    /// A condition switches the chart off, or the templates are its tests.
    pub is_off: bool,
    pub rendered: Vec<Rendered>,
}

/// Where a chart lies among the subcharts of the one that is installed.
#[derive(Clone, Default)]
struct Nesting<'a> {
    /// The keys that lead to its values.
    path: String,
    /// The `tags` of the outermost values.
    tags: Value,
    is_off: bool,
    /// The fetched chart that it is, or lies in.
    fetched: Option<(&'a Install, Rc<Keys>)>,
}

impl<'a> Installer<'a> {
    pub fn new(chart: &'a Chart, loader: &'a Loader<'a>, installs: &'a [Install]) -> Self {
        Self {
            chart,
            loader,
            installs,
            reads: Vec::new(),
            revokes_waiver: chart.revokes_waiver(loader),
        }
    }

    pub fn with_defaults(&mut self) -> Outputs<'a> {
        let (chart, mut outputs) = (self.chart, Outputs::default());
        let values = coalesced(chart, &Map::default());
        self.add_subcharts(
            chart,
            &values,
            &Nesting::top(&values),
            &|_| true,
            &mut outputs,
        );
        let root = built_in_objects(chart, &chart.name, &values, self.loader);
        values.take_reads();
        for template in &chart.templates {
            outputs
                .held
                .extend(self.run(chart, template, &root, Branches::All));
            let mut reads = values.take_reads();
            // A template may put a copy in the place of `.Values`, whose reads are not seen.
            reads.is_whole |=
                !matches!(root.field("Values"), Value::Map(now) if now.is_same(&values));
            self.reads.push(reads);
        }
        outputs
    }

    /// Only what `overlay` can change, which keeps many values files and many templates linear.
    pub fn with_overlay(&self, overlay: &Map) -> Outputs<'a> {
        let (chart, mut outputs) = (self.chart, Outputs::default());
        let values = coalesced(chart, overlay);
        let sets = |key: &str| overlay.lookup(key).is_some();
        let is_set = |subchart: &Subchart| {
            let condition = text_of(&subchart.entry, "condition");
            let switches = condition
                .split(',')
                .filter_map(|path| path.trim().split('.').next());
            switches.chain([&subchart.key, "global", "tags"]).any(sets)
        };
        self.add_subcharts(
            chart,
            &values,
            &Nesting::top(&values),
            &is_set,
            &mut outputs,
        );
        let root = built_in_objects(chart, &chart.name, &values, self.loader);
        // A global or an imported value reaches other keys than its own.
        let reaches_all = chart.subcharts.iter().any(is_set);
        for (template, reads) in chart.templates.iter().zip(&self.reads) {
            if reaches_all || reads.is_whole || reads.keys.iter().any(|key| sets(key)) {
                outputs
                    .held
                    .extend(self.run(chart, template, &root, Branches::All));
            }
        }
        outputs
    }

    /// For a chart that was itself fetched for `install`.
    pub fn as_release(&self, install: &'a Install, given: &Map) -> Vec<FetchedOutput<'a>> {
        let values = coalesced(self.chart, given);
        let nesting = Nesting {
            fetched: Some((install, Rc::new(Keys::of(&Value::Map(values.clone()), "")))),
            ..Nesting::top(&values)
        };
        let mut outputs = Outputs::default();
        self.add_chart(
            self.chart,
            &self.chart.name,
            &values,
            &nesting,
            &mut outputs,
        );
        outputs.fetched
    }

    fn run(
        &self,
        chart: &Chart,
        template: &Template,
        root: &Value,
        branches: Branches,
    ) -> Vec<Rendered> {
        let path = &template.document.path;
        if holds_only_definitions(path) {
            return Vec::new();
        }
        let mut outputs = render::run(
            path,
            &template.body,
            root,
            &self.chart.definitions,
            self.loader,
            branches,
        );
        let values = if self.revokes_waiver {
            Value::Nil
        } else {
            root.field("Values")
        };
        for candidate in outputs.iter_mut().flat_map(|one| &mut one.candidates) {
            candidate.renaming = chart.renaming(&values);
        }
        outputs
    }

    fn add_subcharts(
        &self,
        parent: &Chart,
        values: &Map,
        nesting: &Nesting<'a>,
        is_wanted: &dyn Fn(&Subchart) -> bool,
        outputs: &mut Outputs<'a>,
    ) {
        for subchart in parent.subcharts.iter().filter(|one| is_wanted(one)) {
            let own = values.get(&subchart.key);
            let path = format!("{}.{}", nesting.path, subchart.key)
                .trim_start_matches('.')
                .to_owned();
            let install = subchart
                .install
                .and_then(|number| self.installs.get(number));
            let fetched = install.map(|install| (install, Rc::new(Keys::of(&own, &path))));
            let nesting = Nesting {
                is_off: nesting.is_off || !is_enabled(&subchart.entry, values, &nesting.tags),
                fetched: fetched.or(nesting.fetched.clone()),
                tags: nesting.tags.clone(),
                path,
            };
            if let Value::Map(own) = own {
                self.add_chart(&subchart.chart, &subchart.key, &own, &nesting, outputs);
            }
        }
    }

    fn add_chart(
        &self,
        chart: &Chart,
        name: &str,
        values: &Map,
        nesting: &Nesting<'a>,
        outputs: &mut Outputs<'a>,
    ) {
        self.add_subcharts(chart, values, nesting, &|_| true, outputs);
        let root = built_in_objects(chart, name, values, self.loader);
        let is_packed = nesting.fetched.is_none() && chart.folder.archive().is_some();
        let packed = is_packed.then(|| {
            Rc::new(Packed {
                chart: format!(
                    "{} {}",
                    chart.name,
                    chart.metadata.get("version").text().as_str()
                ),
                keys: Keys::of(&Value::Map(values.clone()), &nesting.path),
            })
        });
        for template in &chart.templates {
            let Some((install, keys)) = &nesting.fetched else {
                let rendered = self.run(chart, template, &root, Branches::All).into_iter();
                outputs.held.extend(rendered.map(|one| Rendered {
                    is_of_subchart: true,
                    packed: packed.clone(),
                    ..one
                }));
                continue;
            };
            let is_test = template.document.path.folder().name() == "tests";
            outputs.fetched.push(FetchedOutput {
                install,
                keys: keys.clone(),
                is_off: nesting.is_off || is_test,
                rendered: self.run(chart, template, &root, Branches::Possible),
            });
        }
    }
}

impl Nesting<'_> {
    fn top(values: &Map) -> Self {
        Self {
            tags: values.get("tags"),
            ..Self::default()
        }
    }
}

/// The first of a dependency's conditions that holds a boolean decides, and else its tags.
fn is_enabled(entry: &Value, values: &Map, tags: &Value) -> bool {
    let flag = |value: Value| match value {
        Value::Bool(flag) => Some(flag),
        _ => None,
    };
    let at = |path: &str| {
        path.trim()
            .split('.')
            .fold(Value::Map(values.clone()), |value, key| value.field(key))
    };
    let by_tags = match entry.field("tags") {
        Value::List(names) => names
            .iter()
            .filter_map(|name| flag(tags.field(name.text().as_str())))
            .max(),
        _ => None,
    };
    let by_condition = text_of(entry, "condition")
        .split(',')
        .find_map(|path| flag(at(path)));
    by_condition.or(by_tags).unwrap_or(true)
}

/// The chart's defaults under `overrides`, with those of each subchart under its key.
fn coalesced(chart: &Chart, overrides: &Map) -> Map {
    let values = Map::default();
    for subchart in &chart.subcharts {
        import(subchart, chart, &values);
    }
    values.merge(&chart.values, OnConflict::Replace);
    for subchart in &chart.subcharts {
        if let Value::Map(given) = values.get(&subchart.key) {
            doubt_nulls(&given, &subchart.chart.values);
        }
    }
    values.merge(overrides, OnConflict::Replace);
    for subchart in &chart.subcharts {
        let given = match values.get(&subchart.key) {
            Value::Map(given) => given,
            _ => Map::default(),
        };
        if let global @ Value::Map(_) = values.get("global") {
            given.merge(&Map::from_iter([("global", global)]), OnConflict::Replace);
        }
        values.set(
            subchart.key.as_str(),
            Value::Map(coalesced(&subchart.chart, &given)),
        );
    }
    remove_nulls(&values);
    values
}

/// A null takes its key away.
fn remove_nulls(values: &Map) {
    for (key, value) in values.pairs() {
        match value {
            Value::Nil => drop(values.replace(key, None)),
            Value::Map(inner) => remove_nulls(&inner),
            _ => {}
        }
    }
}

/// Whether a parent's null takes a subchart's default away differs between versions of Helm.
fn doubt_nulls(given: &Map, defaults: &Map) {
    for (key, value) in given.pairs() {
        match (value, defaults.get(&key)) {
            (Value::Map(given), Value::Map(defaults)) => doubt_nulls(&given, &defaults),
            (Value::Nil, default) if default.truth() != Some(false) => {
                given.set(key, Value::Unknown)
            }
            _ => {}
        }
    }
}

/// Copies what the subchart's `import-values` name into `values`, where the parent's own come on top.
fn import(subchart: &Subchart, parent: &Chart, values: &Map) {
    let Value::List(imports) = subchart.entry.field("import-values") else {
        return;
    };
    let source = Map::default();
    source.merge(&subchart.chart.values, OnConflict::Replace);
    if let Value::Map(given) = parent.values.get(&subchart.key) {
        source.merge(&given, OnConflict::Replace);
    }
    for entry in imports.iter() {
        let (from, to) = match entry {
            Value::Text(name) => (format!("exports.{}", name.as_str()), String::new()),
            _ => (text_of(entry, "child"), text_of(entry, "parent")),
        };
        let found = from
            .split('.')
            .fold(Value::Map(source.clone()), |value, key| value.field(key));
        let keys = to.rsplit('.').filter(|key| !key.is_empty());
        if matches!(found, Value::Map(_))
            && let Value::Map(placed) = keys.fold(found, |value, key| {
                Value::Map(Map::from_iter([(key, value)]))
            })
        {
            values.merge(&placed, OnConflict::KeepUnlessEmpty);
        }
    }
}

/// What `.` is at the top of a template. A subchart goes by its alias.
fn built_in_objects(chart: &Chart, name: &str, values: &Map, loader: &Loader) -> Value {
    // These mean more than a tag, so they are not edited like one.
    let field = |key: &str| Value::Text(chart.metadata.get(key).text().with_form(Form::Fixed));
    let object: Map = CHART_FIELDS
        .into_iter()
        .map(|(name, key)| (name, field(key)))
        .collect();
    object.set(
        "Name",
        if name == chart.name {
            field("name")
        } else {
            Value::Text(name.into())
        },
    );
    object.set("Annotations", chart.metadata.get("annotations"));
    for name in [
        "Dependencies",
        "Maintainers",
        "Keywords",
        "Sources",
        "IsRoot",
    ] {
        object.set(name, Value::Unknown);
    }
    let root: Map = UNKNOWN_OBJECTS
        .into_iter()
        .map(|name| (name, Value::Unknown))
        .collect();
    root.set("Values", Value::Map(values.clone()));
    root.set("Chart", Value::Map(object));
    root.set("Files", Value::Files(chart.folder.clone()));
    root.set(
        "Capabilities",
        loader.kubernetes.map_or(Value::Unknown, capabilities),
    );
    Value::Map(root)
}

/// What `helm template --kube-version X.Y.0` tells a chart. Which APIs a cluster has stays unknown.
fn capabilities(kubernetes: Line) -> Value {
    let text = |text: String| Value::Text(text.as_str().into());
    let version = Map::from_iter([
        ("Version", text(format!("v{kubernetes}.0"))),
        ("GitVersion", text(format!("v{kubernetes}.0"))),
        ("Major", text(kubernetes.major.to_string())),
        ("Minor", text(kubernetes.minor.to_string())),
    ]);
    Value::Map(Map::from_iter([
        ("KubeVersion", Value::Map(version)),
        ("APIVersions", Value::Unknown),
        ("HelmVersion", Value::Unknown),
    ]))
}
