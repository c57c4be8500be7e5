//! Runs a template, and also the branches that its default values switch off.

use super::functions;
use super::parser::{self, Definitions, Keyword, Node, Pipeline, Term};
use super::value::{Map, UNKNOWN, Value};
use crate::source::{Form, Traced};

/// Bounds on one template. Past them the result is unknown.
const FUEL: usize = 500_000;
const MAX_DEPTH: usize = 100;
const MAX_TEXT: usize = 1 << 20;

pub struct Rendered {
    pub text: Traced,
    /// It comes from a branch that the values do not take, or may not.
    pub is_optional: bool,
    pub is_of_subchart: bool,
}

pub fn run(body: &[Node], root: &Value, definitions: &Definitions) -> Vec<Rendered> {
    let mut machine = Machine {
        definitions,
        variables: Vec::new(),
        assigned: Vec::new(),
        journal: Vec::new(),
        aside: Vec::new(),
        fuel: FUEL,
        depth: 0,
    };
    let text = machine.call(body, root);
    let aside = machine.aside.into_iter().map(|text| Rendered {
        text,
        is_optional: true,
        is_of_subchart: false,
    });
    std::iter::once(Rendered {
        text,
        is_optional: false,
        is_of_subchart: false,
    })
    .chain(aside)
    .collect()
}

struct Machine<'a> {
    definitions: &'a Definitions,
    variables: Vec<(String, Value)>,
    /// Each variable and map entry that was overwritten, with its old value, so a trial can be undone.
    assigned: Vec<(usize, Value)>,
    journal: Vec<(Map, String, Option<Value>)>,
    aside: Vec<Traced>,
    fuel: usize,
    depth: usize,
}

impl Machine<'_> {
    fn call(&mut self, body: &[Node], dot: &Value) -> Traced {
        let variables = std::mem::replace(&mut self.variables, vec![("$".to_owned(), dot.clone())]);
        let assigned = std::mem::take(&mut self.assigned);
        let text = self.nodes(body, dot);
        (self.variables, self.assigned) = (variables, assigned);
        text
    }

    fn nodes(&mut self, nodes: &[Node], dot: &Value) -> Traced {
        let mut output = Traced::default();
        let scope = self.variables.len();
        self.depth += 1;
        for node in nodes {
            self.fuel = self.fuel.saturating_sub(1);
            if self.fuel == 0 || self.depth > MAX_DEPTH || output.as_str().len() > MAX_TEXT {
                output.push_str(UNKNOWN);
                break;
            }
            let text = match node {
                Node::Text(text) => text.clone(),
                Node::Action(pipeline) => Some(self.bind(pipeline, dot))
                    .filter(|_| pipeline.variables.is_empty())
                    .unwrap_or_default()
                    .text(),
                Node::Block {
                    keyword,
                    subject,
                    body,
                    otherwise,
                } => self.block(*keyword, subject, [body, otherwise], dot),
            };
            self.fuel = self.fuel.saturating_sub(text.as_str().len() / 256);
            output.push(&text);
        }
        self.depth -= 1;
        self.variables.truncate(scope);
        output
    }

    fn block(
        &mut self,
        keyword: Keyword,
        subject: &Pipeline,
        [body, otherwise]: [&[Node]; 2],
        dot: &Value,
    ) -> Traced {
        let scope = self.variables.len();
        let value = self.bind(subject, dot);
        let inner = if keyword == Keyword::If { dot } else { &value };
        let output = match value.truth() {
            None => self.either([(body, inner), (otherwise, dot)]),
            Some(true) if keyword == Keyword::Range => {
                self.repeat(&value, subject.variables.len(), body)
            }
            Some(taken) => {
                let output = if taken {
                    self.nodes(body, inner)
                } else {
                    self.nodes(otherwise, dot)
                };
                // A component that is off by default has images too; another way to spell this image does not.
                if keyword == Keyword::If && !output.as_str().contains("image:") {
                    self.trial(if taken { otherwise } else { body }, dot, false);
                }
                output
            }
        };
        self.variables.truncate(scope);
        output
    }

    fn repeat(&mut self, collection: &Value, variable_count: usize, body: &[Node]) -> Traced {
        let entries: Vec<(String, Value)> = match collection {
            Value::Map(map) => map.pairs(),
            Value::List(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| (index.to_string(), item.clone()))
                .collect(),
            _ => return UNKNOWN.into(),
        };
        let mut output = Traced::default();
        for (key, item) in entries {
            if self.fuel == 0 || output.as_str().len() > MAX_TEXT {
                return output.joined(UNKNOWN, &Traced::default());
            }
            let key = if matches!(collection, Value::List(_)) {
                Value::Number(key.as_str().into())
            } else {
                Value::Text(key.as_str().into())
            };
            for (variable, value) in self
                .variables
                .iter_mut()
                .rev()
                .take(variable_count)
                .zip([item.clone(), key])
            {
                variable.1 = value;
            }
            output.push(&self.nodes(body, &item));
        }
        output
    }

    /// The condition is unknown, so whatever either branch prints or sets is unknown too.
    fn either(&mut self, branches: [(&[Node], &Value); 2]) -> Traced {
        let outputs = branches.map(|(body, dot)| self.trial(body, dot, true));
        let is_own_lines = |output: &Traced| {
            output
                .as_str()
                .trim_start_matches([' ', '\r'])
                .chars()
                .next()
                .is_none_or(|first| first == '\n')
        };
        match outputs {
            [first, second] if first.as_str() == second.as_str() => first,
            _ if outputs.iter().all(is_own_lines) => "\n".into(),
            _ => UNKNOWN.into(),
        }
    }

    fn trial(&mut self, body: &[Node], dot: &Value, may_happen: bool) -> Traced {
        let (assigned, journal) = (self.assigned.len(), self.journal.len());
        let output = self.nodes(body, dot);
        for (index, old) in self.assigned.split_off(assigned).into_iter().rev() {
            if let Some(variable) = self.variables.get_mut(index) {
                variable.1 = if may_happen {
                    Value::Unknown
                } else {
                    old.clone()
                };
                self.assigned.extend(may_happen.then_some((index, old)));
            }
        }
        for (map, key, old) in self.journal.split_off(journal).into_iter().rev() {
            map.put(
                &key,
                if may_happen {
                    Some(Value::Unknown)
                } else {
                    old.clone()
                },
            );
            self.journal.extend(may_happen.then_some((map, key, old)));
        }
        if output.as_str().contains("mage") && output.as_str().contains('\n') {
            self.aside.push(output.clone());
        }
        output
    }

    /// Evaluates a pipeline and sets its variables.
    fn bind(&mut self, pipeline: &Pipeline, dot: &Value) -> Value {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot));
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            match self
                .variables
                .iter()
                .rposition(|(known, _)| known == name)
                .filter(|_| pipeline.reassigns)
            {
                Some(index) => self.assigned.push((
                    index,
                    std::mem::replace(&mut self.variables[index].1, value.clone()),
                )),
                None => self.variables.push((name.clone(), value.clone())),
            }
        }
        value
    }

    fn command(&mut self, terms: &[Term], piped: Option<Value>, dot: &Value) -> Value {
        match terms {
            [Term::Function(name), rest @ ..] => {
                let arguments: Vec<Value> = rest
                    .iter()
                    .map(|term| self.term(term, dot))
                    .chain(piped)
                    .collect();
                match self.function(name, &arguments).unwrap_or(Value::Unknown) {
                    Value::Text(text) if text.as_str().len() > MAX_TEXT => Value::Unknown,
                    value => value,
                }
            }
            [term] => self.term(term, dot),
            _ => Value::Unknown,
        }
    }

    fn term(&mut self, term: &Term, dot: &Value) -> Value {
        match term {
            Term::Constant(value) => value.clone(),
            Term::Dot => dot.clone(),
            Term::Variable(name) => self
                .variables
                .iter()
                .rfind(|(known, _)| known == name)
                .map_or(Value::Unknown, |(_, value)| value.clone()),
            Term::Function(name) => self.function(name, &[]).unwrap_or(Value::Unknown),
            Term::Field(base, names) => names
                .iter()
                .fold(self.term(base, dot), |value, name| value.field(name)),
            Term::Group(pipeline) => {
                self.depth += 1;
                let value = if self.depth > MAX_DEPTH {
                    Value::Unknown
                } else {
                    self.bind(pipeline, dot)
                };
                self.depth -= 1;
                value
            }
        }
    }

    /// The functions that run templates or change a map; `None` is unknown.
    fn function(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(1)?;
        match (name, arguments) {
            ("include" | "template", [name, rest @ ..]) => {
                let body = self.definitions.get(name.known_text()?.as_str())?;
                Some(Value::Text(
                    self.call(body, rest.first().unwrap_or(&Value::Nil)),
                ))
            }
            ("tpl", [source, _]) if !source.text().as_str().contains("{{") => {
                Some(Value::Text(source.text()))
            }
            ("tpl", [source, dot]) => {
                let body = parser::parse(&source.known_text()?, &mut Definitions::new())?;
                Some(Value::Text(self.call(&body, dot).with_form(Form::Fixed)))
            }
            ("set" | "unset", [Value::Map(map), key, value @ ..]) => {
                self.put(map, key.known_text()?.as_str(), value.first().cloned());
                Some(Value::Map(map.clone()))
            }
            (
                "merge" | "mustMerge" | "mergeOverwrite" | "mustMergeOverwrite",
                [Value::Map(map), sources @ ..],
            ) => {
                let merged = functions::merged(map, sources, name.ends_with("Overwrite"));
                for (key, old) in merged.as_ref().unwrap_or(map).pairs() {
                    self.put(
                        map,
                        &key,
                        Some(if merged.is_some() {
                            old
                        } else {
                            Value::Unknown
                        }),
                    );
                }
                merged.map(|_| Value::Map(map.clone()))
            }
            _ => functions::call(name, arguments),
        }
    }

    fn put(&mut self, map: &Map, key: &str, value: Option<Value>) {
        self.fuel = self.fuel.saturating_sub(1);
        self.journal
            .push((map.clone(), key.to_owned(), map.put(key, value)));
    }
}
