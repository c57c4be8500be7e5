//! The attributes that pull an image or a chart, in a module and in the local modules that it calls.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body};
use hcl_edit::visit::{self, Visit};

use super::evaluate::{Environment, Inputs};
use super::module::{File, Module, Names, Settings, Unit};
use super::value::Value;
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::changes::Changes;
use crate::extract::classify::{Category, Dialect, FileKind};
use crate::extract::files::Loader;
use crate::extract::lex::{shape, variables};
use crate::extract::pin::{Build, ReferenceKind, Renaming, Supply};
use crate::extract::read::partly_read;
use crate::extract::schema::chart;
use crate::extract::sink::Sink;
use crate::extract::syntax::{loose, structured};
use crate::extract::text::{command, helm, script};
use crate::source::{Traced, TreePath};
use crate::words::WORDS;

/// For one module, with all its files of variables and all that it calls.
const MAX_STEPS: usize = 2_000_000;
/// What finding a reference, or calling a module, counts as.
const STEPS_PER_RESULT: usize = 50;
const MAX_CALL_DEPTH: usize = 8;

pub struct Reader<'a> {
    /// The scanned files, sorted.
    paths: &'a [TreePath],
    loader: &'a Loader<'a>,
    modules: RefCell<HashMap<Unit, Rc<Module>>>,
    steps_left: Cell<usize>,
    changes: RefCell<Changes>,
}

impl<'a> Reader<'a> {
    pub fn new(paths: &'a [TreePath], loader: &'a Loader<'a>) -> Self {
        Self {
            paths,
            loader,
            modules: RefCell::default(),
            steps_left: Cell::new(MAX_STEPS),
            changes: RefCell::default(),
        }
    }

    /// Reads `unit` as it stands, and then with each of its other files of variables.
    pub fn read(self, unit: &Unit) -> Changes {
        let module = self.module(unit);
        let names = Names::of(&module);
        let mut inputs = Inputs::new();
        for settings in &module.automatic {
            self.set(settings, &mut inputs);
        }
        self.read_module(&module, &names, &inputs, 0);
        for settings in module
            .optional
            .iter()
            .take_while(|_| self.steps_left.get() > 0)
        {
            let mut inputs = inputs.clone();
            self.set(settings, &mut inputs);
            self.read_module(&module, &names, &inputs, 0);
        }
        for document in &module.broken {
            let mut sink = self.sink(&document.path);
            loose::scan(&document.text, &mut sink);
            self.keep(sink, &document.path);
        }

        let mut changes = self.changes.into_inner();
        changes.findings.extend(module.findings.iter().cloned());
        if self.steps_left.get() == 0 {
            let cause = "its module takes more than the limit of 2,000,000 steps";
            let files = module.files.iter().map(|file| &file.document.path);
            changes
                .findings
                .extend(files.map(|file| partly_read(file, cause)));
        }
        changes
    }

    fn module(&self, unit: &Unit) -> Rc<Module> {
        let mut modules = self.modules.borrow_mut();
        let load = || Rc::new(Module::load(unit, self.loader));
        modules.entry(unit.clone()).or_insert_with(load).clone()
    }

    /// Adds what `settings` give to `inputs`. One that is called an image counts by itself, as a default does.
    fn set(&self, settings: &Settings, inputs: &mut Inputs) {
        match settings {
            Settings::Json(Value::Map(values)) => inputs.extend(
                values
                    .iter()
                    .map(|(name, value)| (name.clone(), value.clone())),
            ),
            Settings::Json(_) => {}
            Settings::Native(file) => {
                let (names, none) = (Names::default(), Inputs::new());
                let environment = self.environment(&names, &none);
                for attribute in file.body.attributes() {
                    let value = environment.value(&attribute.value, &file.document.text);
                    inputs.insert(attribute.key.to_string(), value);
                }
                self.read_file(file, environment, 0);
            }
        }
    }

    fn environment<'e>(&'e self, names: &'e Names, inputs: &'e Inputs) -> Environment<'e> {
        Environment {
            names,
            inputs,
            iterators: &[],
            steps_left: &self.steps_left,
        }
    }

    fn read_module(&self, module: &Module, names: &Names, inputs: &Inputs, depth: usize) {
        for file in &module.files {
            self.read_file(file, self.environment(names, inputs), depth);
        }
    }

    fn read_file(&self, file: &File, environment: Environment, depth: usize) {
        let path = &file.document.path;
        let sink = RefCell::new(self.sink(path));
        let walk = Walk {
            reader: self,
            file,
            environment,
            sink: &sink,
            top: &[],
            depth,
        };
        walk.body(&file.body, "");
        self.keep(sink.into_inner(), path);
    }

    fn sink(&self, file: &TreePath) -> Sink<'a> {
        Sink::new(self.loader.own, FileKind::by_path(file).category)
    }

    fn keep(&self, mut sink: Sink, file: &TreePath) {
        let mut changes = self.changes.borrow_mut();
        changes
            .findings
            .extend(sink.limit_reached().map(|cause| partly_read(file, cause)));
        let builds = std::mem::take(&mut sink.built).into_iter();
        changes.builds.extend(builds.map(|image| Build {
            image,
            file: file.clone(),
        }));
        for candidate in sink.into_candidates() {
            let first = candidate.spelling.first_spot().cloned();
            if let Some(pin) = self.loader.finish_among(candidate, self.paths) {
                // The first pass found own images there, with no variable filled in.
                first.iter().for_each(|spot| changes.removed.insert(spot));
                changes.added.push(pin);
            }
        }
    }
}

/// One place in one file.
#[derive(Clone, Copy)]
struct Walk<'w, 'a> {
    reader: &'w Reader<'a>,
    file: &'w File,
    environment: Environment<'w>,
    sink: &'w RefCell<Sink<'a>>,
    /// The type and labels of the top-level block around, such as `resource`, `docker_image`, `db`.
    top: &'w [&'w str],
    /// How many calls of modules led here.
    depth: usize,
}

/// The attributes of a block, or the entries of an object.
type Entries<'e> = [(&'e str, &'e Expression)];

impl<'w> Walk<'w, '_> {
    fn source(&self) -> &'w Traced {
        &self.file.document.text
    }

    fn is_bake(&self) -> bool {
        self.sink.borrow().category == Category::Script
    }

    /// `holder` is the name of its block.
    fn body(&self, body: &Body, holder: &str) {
        let entries: Vec<_> = body
            .attributes()
            .map(|one| (one.key.as_str(), &one.value))
            .collect();
        match self.top {
            ["resource", "docker_image", _] if holder == "resource" => self.docker_image(body),
            ["resource", "helm_release", _] if holder == "resource" => {
                self.helm_release(body, &entries)
            }
            ["module", _] if holder == "module" => self.call(&entries),
            _ => {}
        }
        self.entries(&entries, holder);
        for block in body.blocks() {
            self.block(block, holder);
        }
    }

    /// Reads `block` once for each item of its `for_each`.
    fn block(&self, block: &Block, holder: &str) {
        let labels = block.labels.iter().map(|label| label.as_str());
        let header: Vec<&str> = [block.ident.as_str()].into_iter().chain(labels).collect();
        let top = if self.top.is_empty() {
            &header[..]
        } else {
            self.top
        };
        // These say where an image is pushed, or only tell of one.
        if let ["resource", "docker_registry_image" | "docker_tag", _]
        | ["output" | "post-processor" | "build", ..] = top
        {
            return;
        }
        let (name, iterator) = match header[..] {
            ["dynamic", name] => {
                let given = block
                    .body
                    .get_attribute("iterator")
                    .and_then(|one| one.value.as_variable());
                (name, given.map_or(name, |name| name.as_str()))
            }
            ["content"] => (holder, ""),
            _ => (block.ident.as_str(), "each"),
        };
        let collection = block.body.get_attribute("for_each");
        let items = collection
            .and_then(|each| self.environment.value(&each.value, self.source()).entries());
        let pair = |(key, value)| {
            Value::Map(Rc::new(
                [("key".into(), key), ("value".into(), value)].into(),
            ))
        };
        let mut items: Vec<Value> = items.into_iter().flatten().map(pair).collect();
        if items.is_empty() {
            items.push(Value::Unknown);
        }
        let mut iterators = self.environment.iterators.to_vec();
        for item in items.into_iter().take_while(|_| self.environment.spend(1)) {
            iterators.truncate(self.environment.iterators.len());
            iterators.extend(collection.map(|_| (iterator.to_owned(), item)));
            let environment = Environment {
                iterators: &iterators,
                ..self.environment
            };
            Walk {
                environment,
                top,
                ..*self
            }
            .body(&block.body, name);
        }
    }

    fn entries(&self, entries: &Entries, holder: &str) {
        self.environment.spend(entries.len());
        if shape::names_an_image(holder) {
            self.split_reference(entries);
        }
        for (key, value) in entries {
            // A default goes by the name of its variable.
            let (name, is_replaced) = match self.top {
                ["variable", name] if *key == "default" && holder == "variable" => {
                    (*name, self.environment.inputs.contains_key(*name))
                }
                _ => (*key, false),
            };
            if matches!(name, "description" | "error_message" | "type")
                || (is_replaced && self.depth > 0)
            {
                continue;
            }
            if self.is_bake() && holder == "contexts" {
                self.context(name, value);
            } else if self.pulls(name, key, value) {
                self.image(name, value, holder, is_replaced);
            }
            Nested { walk: self, name }.visit_expr(value);
        }
    }

    fn pulls(&self, name: &str, key: &str, value: &Expression) -> bool {
        if !self.is_bake() {
            return shape::names_an_image(name);
        }
        // In a Bake file, most names are those of what it builds.
        let has_digest = value.as_str().is_some_and(|text| text.contains("@sha256:"));
        (WORDS.bake_input.has(name)
            || (key != "default" && shape::names_an_image(name))
            || has_digest)
            && !name.to_ascii_lowercase().contains("cache")
    }

    /// Each text that `values` can come to together. `None` stands for a null.
    fn outcomes<const N: usize>(
        &self,
        values: [Option<&Expression>; N],
    ) -> Vec<[Option<Traced>; N]> {
        let present: Vec<&Expression> = values.iter().flatten().copied().collect();
        let texts = |outcome: Vec<Value>| {
            self.environment.spend(STEPS_PER_RESULT);
            let mut outcome = outcome.into_iter();
            values.map(|given| match given.and_then(|_| outcome.next())? {
                Value::Null | Value::List(_) | Value::Map(_) => None,
                value => Some(value.text()),
            })
        };
        self.environment
            .outcomes(&present, self.source())
            .into_iter()
            .map(texts)
            .collect()
    }

    fn texts(&self, value: &Expression) -> impl Iterator<Item = Traced> + use<> {
        self.outcomes([Some(value)]).into_iter().flatten().flatten()
    }

    fn add(&self, candidate: Candidate, value: &Expression) {
        let written = value
            .span()
            .map(|span| self.source().slice(span))
            .unwrap_or_default();
        self.sink.borrow_mut().add(Candidate {
            used_at: written.first_spot().cloned(),
            ..candidate
        });
    }

    fn image(&self, name: &str, value: &Expression, holder: &str, is_replaced: bool) {
        let is_container = name == "image"
            && (holder.ends_with("container")
                || matches!(
                    self.top,
                    ["resource", "docker_container" | "docker_image", _]
                ));
        let written = value
            .span()
            .and_then(|span| self.source().as_str().get(span));
        // That resource has its own reference.
        if written.is_some_and(|text| text.contains("docker_image.")) {
            return;
        }
        for text in self.texts(value).map(|text| text.trimmed()) {
            let Some(spelling) = command::in_registry(text.as_str()) else {
                continue;
            };
            // A machine's image has no tag, and is no Official Image.
            let is_image = is_container
                || shape::is_plausible_with_tag(spelling)
                || (shape::has_registry(spelling)
                    && (name == "image" || spelling.contains([':', '@'])))
                || (name == "image"
                    && matches!(self.top, ["job", ..])
                    && shape::is_plausible(spelling));
            if is_image {
                let mut candidate = Candidate::possible(&text.part(spelling));
                candidate.supply = is_replaced.then_some(Supply::Replaced);
                self.add(candidate, value);
            }
        }
    }

    /// `image = { repository = …, tag = … }`, as the values of a chart have it.
    fn split_reference(&self, entries: &Entries) {
        let (Some(repository), Some(tag)) = (find(entries, "repository"), find(entries, "tag"))
        else {
            return;
        };
        for parts in self.outcomes([find(entries, "registry"), Some(repository), Some(tag)]) {
            if let [registry, Some(name), Some(tag)] = parts
                && !tag.is_empty()
                && !variables::is_present(name.as_str())
            {
                let registry = registry.filter(|registry| !registry.is_empty());
                let name = registry.map_or(name.clone(), |registry| registry.joined("/", &name));
                let candidate = Candidate {
                    confidence: Confidence::Possible,
                    renaming: Renaming::Unknown,
                    ..Candidate::joined(&name, Some(&tag), None)
                };
                self.add(candidate, repository);
            }
        }
    }

    /// A Dockerfile's `FROM name` gets this context, which is an image, another target or a folder.
    fn context(&self, name: &str, value: &Expression) {
        self.sink.borrow_mut().note_built(name.into());
        for text in self.texts(value) {
            if let Some(image) = text.as_str().strip_prefix("docker-image://") {
                self.add(Candidate::possible(&text.part(image)), value);
            }
        }
    }

    fn docker_image(&self, body: &Body) {
        let Some(name) = body.get_attribute("name") else {
            return;
        };
        if !body.has_blocks("build") {
            return self.image("image", &name.value, "", false);
        }
        for image in self.texts(&name.value) {
            self.sink.borrow_mut().note_built(image);
        }
    }

    fn helm_release(&self, body: &Body, entries: &Entries) {
        if let (Some(name), Some(version)) = (find(entries, "chart"), find(entries, "version")) {
            for parts in self.outcomes([find(entries, "repository"), Some(name), Some(version)]) {
                let [url, Some(name), Some(number)] = parts else {
                    continue;
                };
                let candidate = match name.as_str().strip_prefix("oci://") {
                    Some(whole) => Some(Candidate::versioned(
                        &name.part(whole),
                        &number,
                        ReferenceKind::Chart,
                    )),
                    None => url.and_then(|url| chart::in_repository(&url, &name, &number)),
                };
                candidate.into_iter().for_each(|one| self.add(one, version));
            }
        }
        // The provider's version 2 has a block for each setting, and 3 a list.
        let value = |expression| self.environment.value(expression, self.source());
        let part = |block: &Block, key| {
            Some(
                self.environment
                    .value(&block.body.get_attribute(key)?.value, self.source()),
            )
        };
        let blocks = body
            .get_blocks("set")
            .map(|block| (part(block, "name"), part(block, "value")));
        let listed = find(entries, "set")
            .and_then(|list| value(list).entries())
            .unwrap_or_default();
        let listed = listed
            .iter()
            .map(|(_, one)| (one.field("name").cloned(), one.field("value").cloned()));
        let settings: Vec<(Traced, Traced)> = blocks
            .chain(listed)
            .filter_map(|(name, value)| Some((name?.text(), value?.text())))
            .collect();
        let settings: Vec<_> = settings
            .iter()
            .map(|(name, value)| (name.as_str(), value.clone()))
            .collect();
        helm::scan_settings(&settings, &mut self.sink.borrow_mut());
    }

    /// Reads a local module with the values that this call gives it.
    fn call(&self, entries: &Entries) {
        let source = find(entries, "source").and_then(Expression::as_str);
        let Some(folder) =
            source.filter(|source| source.starts_with("./") || source.starts_with("../"))
        else {
            return;
        };
        if self.depth == MAX_CALL_DEPTH || !self.environment.spend(STEPS_PER_RESULT) {
            return;
        }
        let module = self
            .reader
            .module(&Unit::Folder(self.file.document.path.folder().join(folder)));
        let names = Names::of(&module);
        self.environment
            .spend(names.defaults.len() + names.locals.len());
        let given = entries.iter().map(|(name, value)| {
            (
                (*name).to_owned(),
                self.environment.value(value, self.source()),
            )
        });
        self.reader
            .read_module(&module, &names, &given.collect(), self.depth + 1);
    }

    /// A heredoc that holds a manifest, a chart's values or a script.
    fn embedded(&self, name: &str, value: &Expression) {
        let written = value
            .span()
            .and_then(|span| self.source().as_str().get(span))
            .unwrap_or_default();
        if shape::names_an_image(name) || !structured::is_worth_parsing(written) {
            return;
        }
        let dialect = if name.contains("values") {
            Dialect::Values
        } else {
            Dialect::Generic
        };
        for text in self.texts(value) {
            self.environment.spend(text.as_str().len() / 8);
            // Each outcome is a whole file, of which the others have claimed nothing.
            let mut sink = self.reader.sink(&self.file.document.path);
            if text.as_str().trim_start().starts_with("#!") {
                script::scan(&text, &mut sink);
            }
            structured::scan_embedded(&text, dialect, 0, &mut sink);
            self.reader.keep(sink, &self.file.document.path);
        }
    }
}

fn find<'e>(entries: &Entries<'e>, name: &str) -> Option<&'e Expression> {
    entries
        .iter()
        .find(|(key, _)| *key == name)
        .map(|(_, value)| *value)
}

/// Goes through an attribute's value for the objects and the heredocs in it.
struct Nested<'n, 'w, 'a> {
    walk: &'n Walk<'w, 'a>,
    name: &'n str,
}

impl Visit for Nested<'_, '_, '_> {
    fn visit_expr(&mut self, node: &Expression) {
        if !self.walk.environment.spend(1) {
            return;
        }
        match node {
            Expression::Object(object) => {
                let entries = object.iter().map(|(key, value)| {
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str(),
                        ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
                    };
                    (name, value.expr())
                });
                self.walk.entries(&entries.collect::<Vec<_>>(), self.name);
            }
            Expression::HeredocTemplate(_) => self.walk.embedded(self.name, node),
            _ => visit::visit_expr(self, node),
        }
    }
}
