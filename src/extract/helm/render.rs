//! Runs a template, and also the branches that its values switch off.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::functions;
use super::keys::Packed;
use super::limit::{
    BYTES_PER_STEP, MAX_DEPTH, MAX_PLAIN_FILE, MAX_STEPS, MAX_TEXT, PARSED_BYTES_PER_STEP,
    RenderLimit, STEPS_PER_FILE,
};
use super::memory;
use super::parser::{self, Block, Definitions, Keyword, Pipeline, Statement, Term};
use super::state::State;
use super::value::{Key, Map, OnConflict, UNKNOWN, Value};
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::files::Loader;
use crate::extract::lex::shape;
use crate::extract::sink::Sink;
use crate::extract::syntax::{loose, structured};
use crate::source::{Form, Spot, Traced, TreePath};

/// What Go prints for nil. Helm takes it out at the end, so the result of an `include` still has it.
const NO_VALUE: &str = "<no value>";

/// What a pin takes, apart from its spelling.
const PIN_BYTES: usize = 1024;

/// The references in what a template prints, or would print with other values.
pub struct Rendered {
    pub template: TreePath,
    pub candidates: Vec<Candidate>,
    /// It comes from a branch that the values do not take, or may not.
    pub is_optional: bool,
    pub is_of_subchart: bool,
    pub packed: Option<Rc<Packed>>,
    /// The `image` keys that the run printed, into its output or into a function's argument.
    pub printed_keys: BTreeSet<Spot>,
    /// The limit that cut the run of the template short.
    pub limit_reached: Option<RenderLimit>,
}

/// Which branches of a template are run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branches {
    /// Also those that the values switch off, since the project's users may switch them on.
    All,
    /// Those that the values may lead into. The rest of another project's chart is that project's affair.
    Possible,
}

/// The template's output, followed by that of each optional branch that may hold an image.
pub fn run(
    template: &TreePath,
    body: &[Statement],
    root: &Value,
    definitions: &Definitions,
    loader: &Loader,
    branches: Branches,
) -> Vec<Rendered> {
    let mut interpreter = Interpreter {
        definitions,
        loader,
        branches,
        state: State::default(),
        optional_outputs: Vec::new(),
        printed_keys: BTreeSet::new(),
        steps_left: MAX_STEPS,
        depth: 0,
        is_including: false,
        limit_reached: None,
    };
    let text = interpreter.call(body, root);
    let optional = |candidates| Rendered {
        template: template.clone(),
        candidates,
        is_optional: true,
        is_of_subchart: false,
        packed: None,
        printed_keys: BTreeSet::new(),
        limit_reached: None,
    };
    let mut outputs = vec![Rendered {
        is_optional: false,
        printed_keys: interpreter.printed_keys,
        limit_reached: interpreter.limit_reached,
        ..optional(candidates(&text, loader))
    }];
    outputs.extend(interpreter.optional_outputs.into_iter().map(optional));
    outputs
}

/// They count against the chart's memory from here on.
fn candidates(output: &Traced, loader: &Loader) -> Vec<Candidate> {
    if !structured::is_worth_parsing(output.as_str()) {
        return Vec::new();
    }
    let text = output.replaced(NO_VALUE, "");
    let mut found = loose::candidates(&text, Sink::for_rendered(loader.own));
    found.retain(|candidate| !is_copied_data(candidate));
    memory::count_work(text.as_str().len() / PARSED_BYTES_PER_STEP);
    memory::hold(weight(&found));
    found
}

/// Whether an `image` line comes whole from the values or from a chart's file, and is in no
/// workload. The reading of that file, which is parsed, knows better what it is.
fn is_copied_data(candidate: &Candidate) -> bool {
    candidate.used_at.as_ref().is_some_and(|key| {
        candidate.confidence != Confidence::Certain
            && key.path.folder_names().all(|name| name != "templates")
            && candidate.spelling.spots().all(|spot| spot.path == key.path)
    })
}

/// About how many bytes they take as pins.
pub fn weight(candidates: &[Candidate]) -> usize {
    let weights = candidates
        .iter()
        .map(|one| one.spelling.weight() + PIN_BYTES);
    weights.sum()
}

/// Why a branch is run although the values do not lead into it.
#[derive(Clone, Copy)]
enum Branch {
    /// The condition rules it out, so what it sets is taken back.
    NotTaken,
    /// The condition is unknown, so what it sets becomes unknown.
    MaybeTaken,
}

struct Interpreter<'a> {
    definitions: &'a Definitions,
    loader: &'a Loader<'a>,
    branches: Branches,
    state: State,
    optional_outputs: Vec<Vec<Candidate>>,
    printed_keys: BTreeSet<Spot>,
    steps_left: usize,
    depth: usize,
    is_including: bool,
    limit_reached: Option<RenderLimit>,
}

impl Interpreter<'_> {
    fn call(&mut self, body: &[Statement], dot: &Value) -> Traced {
        let callers = self.state.enter_call(dot);
        let text = self.statements(body, dot);
        self.state.leave_call(callers);
        text
    }

    fn statements(&mut self, statements: &[Statement], dot: &Value) -> Traced {
        let mut output = Traced::default();
        let scope = self.state.enter_scope();
        self.depth += 1;
        for statement in statements {
            self.spend(1);
            if !self.may_add_to(&output) {
                output.push_str(UNKNOWN);
                break;
            }
            let before = output.weight();
            match statement {
                Statement::Text(text, keys) => {
                    self.printed_keys.extend(keys.iter().cloned());
                    output.push(text);
                }
                Statement::Action(pipeline) => {
                    let value = self.pipeline(pipeline, dot);
                    match value {
                        _ if !pipeline.variables.is_empty() => {}
                        Value::Nil if self.is_including => output.push_str(NO_VALUE),
                        Value::Text(text) => output.push(&text),
                        _ => output.push(&value.text()),
                    }
                }
                Statement::Block(block) => output.push(&self.block(block, dot)),
            }
            self.spend((output.weight() - before) / BYTES_PER_STEP);
        }
        self.depth -= 1;
        self.state.leave_scope(scope);
        output
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
        memory::count_work(steps);
    }

    /// Notes the limit if the answer is no.
    fn may_add_to(&mut self, output: &Traced) -> bool {
        let limit = if self.steps_left == 0 {
            RenderLimit::Steps
        } else if memory::is_spent() {
            RenderLimit::Chart
        } else if self.depth > MAX_DEPTH {
            RenderLimit::Depth
        } else if output.as_str().len() > MAX_TEXT {
            RenderLimit::Text
        } else {
            return true;
        };
        self.limit_reached = Some(limit);
        false
    }

    fn unknown_past(&mut self, limit: RenderLimit) -> Value {
        self.limit_reached = Some(limit);
        Value::Unknown
    }

    fn block(&mut self, block: &Block, dot: &Value) -> Traced {
        let scope = self.state.enter_scope();
        let subject = self.pipeline(&block.subject, dot);
        let output = match (block.keyword, subject.truth()) {
            (Keyword::If, Some(true)) => self.if_branch(&block.body, &block.otherwise, dot),
            (Keyword::If, Some(false)) => self.if_branch(&block.otherwise, &block.body, dot),
            (Keyword::If, None) if parser::only_fails(&block.body) => {
                self.statements(&block.otherwise, dot)
            }
            (Keyword::If, None) => self.both_branches(block, dot, dot),
            (Keyword::With, Some(true)) => self.statements(&block.body, &subject),
            (Keyword::Range, Some(true)) => self.range(block, &subject),
            (Keyword::With | Keyword::Range, Some(false)) => self.statements(&block.otherwise, dot),
            (Keyword::With | Keyword::Range, None) => self.both_branches(block, &subject, dot),
        };
        self.state.leave_scope(scope);
        output
    }

    fn if_branch(&mut self, taken: &[Statement], other: &[Statement], dot: &Value) -> Traced {
        let output = self.statements(taken, dot);
        // A component that is off by default has images too. But if this branch has an image,
        // the other is just another way to spell it.
        if self.branches == Branches::All
            && other.iter().any(Statement::may_print)
            && !output.as_str().contains("image:")
        {
            self.try_branch(other, dot, Branch::NotTaken);
        }
        output
    }

    /// The condition is unknown, so whatever the branches differ in is unknown too.
    fn both_branches(&mut self, block: &Block, body_dot: &Value, dot: &Value) -> Traced {
        let body = self.try_branch(&block.body, body_dot, Branch::MaybeTaken);
        let otherwise = self.try_branch(&block.otherwise, dot, Branch::MaybeTaken);
        if body.as_str() == otherwise.as_str() {
            body
        } else if leaves_line_alone(&body) && leaves_line_alone(&otherwise) {
            "\n".into()
        } else {
            UNKNOWN.into()
        }
    }

    fn try_branch(&mut self, body: &[Statement], dot: &Value, branch: Branch) -> Traced {
        let checkpoint = self.state.checkpoint();
        let printed_before = std::mem::take(&mut self.printed_keys);
        let output = self.statements(body, dot);
        // A line that this branch leaves empty is not lost: whoever turns it on sets its value.
        let mut lost = std::mem::replace(&mut self.printed_keys, printed_before);
        for key in parser::image_keys(&output) {
            lost.remove(&key);
        }
        self.printed_keys.extend(lost);
        match branch {
            Branch::NotTaken => self.state.undo(checkpoint),
            Branch::MaybeTaken => self.state.forget(checkpoint),
        }
        if shape::mentions_image(output.as_str()) && output.as_str().contains('\n') {
            let found = candidates(&output, self.loader);
            self.optional_outputs
                .extend((!found.is_empty()).then_some(found));
        }
        output
    }

    fn range(&mut self, block: &Block, collection: &Value) -> Traced {
        let Some(entries) = entries_of(collection) else {
            return UNKNOWN.into();
        };
        self.spend(entries.len());
        let mut output = Traced::default();
        for (key, item) in entries {
            self.spend(1);
            if !self.may_add_to(&output) {
                output.push_str(UNKNOWN);
                break;
            }
            let count = block.subject.variables.len();
            self.state.set_loop_variables(count, key, item.clone());
            output.push(&self.statements(&block.body, &item));
        }
        output
    }

    /// Evaluates a pipeline and sets its variables.
    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Value {
        let mut piped = None;
        for command in &pipeline.commands {
            let value = self.command(command, piped, dot);
            self.spend(value.weight() / BYTES_PER_STEP);
            piped = Some(value);
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.reassigns {
                self.state.assign(name, value.clone());
            } else {
                self.state.declare(name, value.clone());
            }
        }
        value
    }

    /// `piped` is the value of the command before, which a function takes as its last argument.
    fn command(&mut self, terms: &[Term], piped: Option<Value>, dot: &Value) -> Value {
        match terms {
            [Term::Function(name), rest @ ..] => {
                let mut arguments = Vec::new();
                for term in rest {
                    if self.steps_left == 0 {
                        return self.unknown_past(RenderLimit::Steps);
                    }
                    let argument = self.term(term, dot);
                    self.spend(argument.weight() / BYTES_PER_STEP);
                    arguments.push(argument);
                }
                arguments.extend(piped);
                self.function(name, &arguments)
            }
            [Term::Field(base, names), path] if names.last().is_some_and(|name| name == "Get") => {
                let object = self.fields(base, &names[..names.len() - 1], dot);
                let path = self.term(path, dot);
                self.file(&object, &path).unwrap_or(Value::Unknown)
            }
            [term] => self.term(term, dot),
            _ => Value::Unknown,
        }
    }

    fn term(&mut self, term: &Term, dot: &Value) -> Value {
        match term {
            Term::Constant(value) => value.clone(),
            Term::Dot => dot.clone(),
            Term::Variable(name) => self.state.get(name),
            Term::Function(name) => self.function(name, &[]),
            Term::Field(base, names) => self.fields(base, names, dot),
            Term::Group(pipeline) => self.group(pipeline, dot),
        }
    }

    fn fields(&mut self, base: &Term, names: &[String], dot: &Value) -> Value {
        self.spend(names.len() / 4);
        let start = self.term(base, dot);
        names.iter().fold(start, |value, name| value.field(name))
    }

    /// `.Files.Get`, which gives nothing for a file that the chart lacks.
    fn file(&mut self, files: &Value, path: &Value) -> Option<Value> {
        let Value::Files(chart) = files else {
            return None;
        };
        let path = chart.join(path.known_text()?.as_str());
        self.spend(STEPS_PER_FILE);
        if !path.is_within(chart) || !self.loader.files.exists(&path) {
            return Some(Value::Text(Traced::default()));
        }
        let text = &self.loader.document(&path)?.text;
        // A large file with no image line is a dashboard or a schema, and only costs time.
        let is_read = text.as_str().len() <= MAX_PLAIN_FILE || text.as_str().contains("image: ");
        self.spend(text.weight() / BYTES_PER_STEP / 8);
        (is_read && text.as_str().len() <= MAX_TEXT).then(|| Value::Text(text.clone()))
    }

    fn group(&mut self, pipeline: &Pipeline, dot: &Value) -> Value {
        if self.depth >= MAX_DEPTH {
            return self.unknown_past(RenderLimit::Depth);
        }
        self.depth += 1;
        let value = self.pipeline(pipeline, dot);
        self.depth -= 1;
        value
    }

    /// Those that run templates or change a map are here, and the pure ones in `functions`.
    fn function(&mut self, name: &str, arguments: &[Value]) -> Value {
        if self.steps_left == 0 {
            return self.unknown_past(RenderLimit::Steps);
        }
        if memory::is_spent() {
            return self.unknown_past(RenderLimit::Chart);
        }
        self.spend(1);
        let result = match name {
            "include" | "template" => self.include(arguments),
            "tpl" => self.tpl(arguments),
            "set" | "unset" => self.set(arguments),
            "merge" | "mustMerge" => self.merge(arguments, OnConflict::KeepUnlessEmpty),
            "mergeOverwrite" | "mustMergeOverwrite" => self.merge(arguments, OnConflict::Replace),
            _ => functions::call(name, arguments, &mut self.limit_reached),
        };
        match result {
            Some(Value::Text(text)) if text.as_str().len() > MAX_TEXT => {
                self.unknown_past(RenderLimit::Text)
            }
            Some(value) => value,
            None => Value::Unknown,
        }
    }

    fn include(&mut self, arguments: &[Value]) -> Option<Value> {
        let name = arguments.first()?.known_text()?;
        let body = self.definitions.get(name.as_str())?;
        let dot = arguments.get(1).unwrap_or(&Value::Nil);
        let was_including = std::mem::replace(&mut self.is_including, true);
        let text = self.call(body, dot);
        self.is_including = was_including;
        Some(Value::Text(text))
    }

    fn tpl(&mut self, arguments: &[Value]) -> Option<Value> {
        let [source, dot] = arguments else {
            return None;
        };
        let text = source.text();
        if !text.as_str().contains("{{") {
            return Some(Value::Text(text));
        }
        self.spend(text.as_str().len() / PARSED_BYTES_PER_STEP);
        // An unknown part reads as an action, so it is put back as one that prints that.
        let source = text.replaced(UNKNOWN, "{{ $unknown }}");
        let body = parser::parse(&source, &mut Definitions::new())?;
        let output = self.call(&body, dot).replaced(NO_VALUE, "");
        Some(Value::Text(output.with_form(Form::Fixed)))
    }

    /// With no value, it removes the key.
    fn set(&mut self, arguments: &[Value]) -> Option<Value> {
        let [Value::Map(map), key, value @ ..] = arguments else {
            return None;
        };
        self.edit_map(map, key.known_text()?.into(), value.first().cloned());
        Some(Value::Map(map.clone()))
    }

    /// Merges the other arguments into the first, in place.
    fn merge(&mut self, arguments: &[Value], on_conflict: OnConflict) -> Option<Value> {
        let [Value::Map(target), sources @ ..] = arguments else {
            return None;
        };
        for source in sources {
            match source {
                Value::Map(source) => self.merge_maps(target, source, on_conflict),
                Value::Nil => {}
                _ => {
                    for (key, _) in target.pairs() {
                        self.edit_map(target, key, Some(Value::Unknown));
                    }
                    return None;
                }
            }
        }
        Some(Value::Map(target.clone()))
    }

    /// As in Sprig, `target` comes to share with `source` the maps that it lacks.
    fn merge_maps(&mut self, target: &Map, source: &Map, on_conflict: OnConflict) {
        if target.is_same(source) {
            return;
        }
        self.depth += 1;
        for (key, new) in source.pairs() {
            self.spend(1);
            match (target.lookup(&key), new) {
                _ if !self.may_add_to(&Traced::default()) => {
                    self.edit_map(target, key, Some(Value::Unknown))
                }
                (Some(Value::Map(old)), Value::Map(new)) => {
                    self.merge_maps(&old, &new, on_conflict)
                }
                (Some(old), _) if on_conflict.keeps(&old) => {}
                (_, Value::Nil) if matches!(on_conflict, OnConflict::KeepUnlessEmpty) => {}
                (_, new) => self.edit_map(target, key, Some(new)),
            }
        }
        self.depth -= 1;
    }

    fn edit_map(&mut self, map: &Map, key: Key, value: Option<Value>) {
        self.spend(1);
        self.state.edit_map(map, key, value);
    }
}

/// The keys or indices of a collection, each with its item.
fn entries_of(collection: &Value) -> Option<Vec<(Value, Value)>> {
    let entries = match collection {
        Value::Map(map) => map
            .pairs()
            .into_iter()
            .map(|(key, item)| (Value::Text((*key).into()), item))
            .collect(),
        Value::List(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (Value::integer(index), item.clone()))
            .collect(),
        _ => return None,
    };
    Some(entries)
}

/// Whether `output` adds nothing to the line that it starts on.
fn leaves_line_alone(output: &Traced) -> bool {
    let text = output.as_str().trim_start_matches([' ', '\r']);
    text.is_empty() || text.starts_with('\n')
}
