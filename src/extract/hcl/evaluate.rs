//! Evaluating an expression, once for each way in which its conditions can go.
//!
//! A run that takes the other arm of a condition no longer knows the variables which that
//! condition reads. So no reference is made of arms that exclude each other.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use hcl_edit::Span;
use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, ObjectKey, Traversal, TraversalOperator,
    UnaryOperator,
};
use hcl_edit::template::{Directive, Element, Template};

use super::functions;
use super::module::{Definition, Names};
use super::value::{UNKNOWN, Value};
use crate::source::{Form, Traced};

/// How deep expressions, and the locals that they lead to, may nest. This also ends a circle.
const MAX_DEPTH: usize = 200;
/// How many conditions one run may decide by itself.
const MAX_CHOICES: usize = 4;
/// Copying this many bytes counts as a step.
const BYTES_PER_STEP: usize = 32;

/// The values that are given for a module's variables.
pub type Inputs = HashMap<String, Value>;

/// What an expression can see.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub names: &'a Names<'a>,
    pub inputs: &'a Inputs,
    /// `each`, and the iterators of the dynamic blocks around it.
    pub iterators: &'a [(String, Value)],
    pub steps_left: &'a Cell<usize>,
}

impl<'a> Environment<'a> {
    /// False once there are no steps left.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left
            .set(self.steps_left.get().saturating_sub(steps));
        self.steps_left.get() > 0
    }

    /// What `expression` comes to with the variables as they are.
    pub fn value(self, expression: &'a Expression, source: &'a Traced) -> Value {
        Run::new(self, &Choices::default()).value(expression, source)
    }

    /// What the `expressions` can come to together: with the variables as they are, and by each other arm.
    pub fn outcomes(self, expressions: &[&'a Expression], source: &'a Traced) -> Vec<Vec<Value>> {
        let (mut outcomes, mut pending) = (Vec::new(), vec![Choices::default()]);
        let mut seen = BTreeSet::new();
        while let Some(choices) = pending.pop()
            && self.spend(1)
        {
            let mut run = Run::new(self, &choices);
            let values = expressions
                .iter()
                .map(|one| run.value(one, source))
                .collect();
            let has_room = choices.arms.len() < MAX_CHOICES;
            let is_open =
                |met: &&Condition| met.outcome.is_none() && met.reads.is_disjoint(&choices.unknown);
            if let Some(open) = run.met.iter().find(is_open).filter(|_| has_room) {
                pending.extend([choices.with(open, false), choices.with(open, true)]);
                continue;
            }
            outcomes.push(values);
            for met in run.met.iter().filter(|_| has_room) {
                if let Some(outcome) = met.outcome
                    && seen.insert(met.key.clone())
                {
                    pending.push(choices.with(met, !outcome));
                }
            }
        }
        outcomes
    }
}

/// The arms that a run takes whatever its variables say.
#[derive(Clone, Default)]
struct Choices {
    arms: BTreeMap<String, bool>,
    /// The variables that those conditions read.
    unknown: BTreeSet<String>,
}

impl Choices {
    fn with(&self, condition: &Condition, outcome: bool) -> Self {
        let mut choices = self.clone();
        choices.arms.insert(condition.key.clone(), outcome);
        choices.unknown.extend(condition.reads.iter().cloned());
        choices
    }
}

/// A condition that a run came to.
struct Condition {
    /// Its text, without any negation.
    key: String,
    outcome: Option<bool>,
    /// The variables that it depends on.
    reads: BTreeSet<String>,
}

struct Run<'a, 'c> {
    environment: Environment<'a>,
    choices: &'c Choices,
    met: Vec<Condition>,
    /// The variables that have been read, in order.
    reads: Vec<String>,
    /// Each local that has been evaluated, with the variables that it read.
    locals: HashMap<&'a str, (Value, BTreeSet<String>)>,
    /// The variables of the `for` expressions around, innermost last.
    bound: Vec<(&'a str, Value)>,
    depth: usize,
}

impl<'a, 'c> Run<'a, 'c> {
    fn new(environment: Environment<'a>, choices: &'c Choices) -> Self {
        Self {
            environment,
            choices,
            met: Vec::new(),
            reads: Vec::new(),
            locals: HashMap::new(),
            bound: Vec::new(),
            depth: 0,
        }
    }

    fn value(&mut self, expression: &'a Expression, source: &'a Traced) -> Value {
        if self.depth == MAX_DEPTH || !self.environment.spend(1) {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.known_value(expression, source).unwrap_or_default();
        self.depth -= 1;
        self.environment.spend(match &value {
            Value::Text(text) => text.weight() / BYTES_PER_STEP,
            _ => 0,
        });
        value
    }

    fn known_value(&mut self, expression: &'a Expression, source: &'a Traced) -> Option<Value> {
        let value = match expression {
            Expression::Null(_) => Value::Null,
            Expression::Bool(flag) => Value::Bool(*flag.value()),
            // A number has no quotes for a tag such as `v2`, and `1.20` prints as `1.2`.
            Expression::Number(number) => {
                let written = source.slice(expression.span()?).with_form(Form::Fixed);
                (written.as_str() == number.value().to_string())
                    .then_some(written)?
                    .into()
            }
            Expression::String(_) => {
                let span = expression.span()?;
                unescaped(source.slice(span.start + 1..span.end.saturating_sub(1))).into()
            }
            Expression::StringTemplate(template) => match template.as_single_element() {
                Some(Element::Interpolation(only)) => self.value(&only.expr, source),
                _ => unescaped(self.template(template, source)?).into(),
            },
            Expression::HeredocTemplate(heredoc) => {
                let text = self.template(&heredoc.template, source)?;
                let indent = format!("\n{}", " ".repeat(heredoc.indent().unwrap_or(0)));
                let text = Traced::default()
                    .joined("\n", &text)
                    .replaced(&indent, "\n");
                text.slice(1..text.as_str().len()).into()
            }
            Expression::Array(items) => {
                Value::List(items.iter().map(|item| self.value(item, source)).collect())
            }
            Expression::Object(object) => {
                let mut map = BTreeMap::new();
                for (key, item) in object.iter() {
                    let key = match key {
                        ObjectKey::Ident(name) => name.as_str().to_owned(),
                        ObjectKey::Expression(key) => self.key(key, source)?,
                    };
                    map.insert(key, self.value(item.expr(), source));
                }
                Value::Map(Rc::new(map))
            }
            Expression::Parenthesis(inner) => self.value(inner.inner(), source),
            Expression::Variable(name) => match self.iterator(name) {
                Some(value) => value,
                None => self.variable(name),
            },
            Expression::Traversal(traversal) => self.traversal(traversal, source)?,
            Expression::Conditional(arms) => match self.decide(&arms.cond_expr, source)? {
                true => self.value(&arms.true_expr, source),
                false => self.value(&arms.false_expr, source),
            },
            Expression::FuncCall(call)
                if !call.name.is_namespaced() && !call.args.expand_final() =>
            {
                let arguments: Vec<Value> = call
                    .args
                    .iter()
                    .map(|one| self.value(one, source))
                    .collect();
                self.environment.spend(arguments.iter().map(size).sum());
                functions::call(&call.name.name, &arguments)?
            }
            Expression::UnaryOp(operation) if *operation.operator.value() == UnaryOperator::Not => {
                Value::Bool(!self.flag(&operation.expr, source)?)
            }
            Expression::BinaryOp(operation) => Value::Bool(self.test(operation, source)?),
            Expression::ForExpr(each) => self.collect(each, source)?,
            Expression::FuncCall(_) | Expression::UnaryOp(_) => return None,
        };
        Some(value)
    }

    fn key(&mut self, expression: &'a Expression, source: &'a Traced) -> Option<String> {
        Some(self.value(expression, source).known()?.as_str().to_owned())
    }

    fn flag(&mut self, expression: &'a Expression, source: &'a Traced) -> Option<bool> {
        match self.value(expression, source) {
            Value::Bool(flag) => Some(flag),
            other => other.known()?.as_str().parse().ok(),
        }
    }

    fn test(&mut self, operation: &'a BinaryOp, source: &'a Traced) -> Option<bool> {
        let sides = [&operation.lhs_expr, &operation.rhs_expr];
        match operation.operator.value() {
            BinaryOperator::Eq => is_equal(sides.map(|side| self.value(side, source))),
            BinaryOperator::NotEq => {
                is_equal(sides.map(|side| self.value(side, source))).map(|is| !is)
            }
            operator @ (BinaryOperator::And | BinaryOperator::Or) => {
                let deciding = *operator == BinaryOperator::Or;
                match sides.map(|side| self.flag(side, source)) {
                    flags if flags.contains(&Some(deciding)) => Some(deciding),
                    [left, right] => left.and(right),
                }
            }
            _ => None,
        }
    }

    /// Which arm this run takes.
    fn decide(&mut self, condition: &'a Expression, source: &'a Traced) -> Option<bool> {
        let (key, is_negated) = key_of(condition, source)?;
        self.environment.spend(key.len() / BYTES_PER_STEP);
        if let Some(outcome) = self.choices.arms.get(&key) {
            return Some(*outcome != is_negated);
        }
        let first_read = self.reads.len();
        let outcome = self.flag(condition, source);
        let reads: BTreeSet<String> = self.reads[first_read..].iter().cloned().collect();
        self.environment.spend(self.reads.len() - first_read);
        // In a loop, the same text is a new condition at each turn.
        if self.bound.is_empty() && (outcome.is_none() || !reads.is_empty()) {
            self.met.push(Condition {
                key,
                outcome: outcome.map(|outcome| outcome != is_negated),
                reads,
            });
        }
        outcome
    }

    fn iterator(&self, name: &str) -> Option<Value> {
        let around = self
            .environment
            .iterators
            .iter()
            .map(|(name, value)| (name.as_str(), value));
        let mut all = around.chain(self.bound.iter().map(|(name, value)| (*name, value)));
        all.rfind(|(known, _)| *known == name)
            .map(|(_, value)| value.clone())
    }

    fn variable(&mut self, name: &str) -> Value {
        self.reads.push(name.to_owned());
        if self.choices.unknown.contains(name) {
            return Value::Unknown;
        }
        match (
            self.environment.inputs.get(name),
            self.environment.names.defaults.get(name),
        ) {
            (Some(given), _) => given.clone(),
            (None, Some(default)) => self.definition(*default),
            (None, None) => Value::Unknown,
        }
    }

    fn local(&mut self, name: &'a str) -> Option<Value> {
        if let Some((value, reads)) = self.locals.get(name) {
            self.environment.spend(reads.len());
            self.reads.extend(reads.iter().cloned());
            return Some(value.clone());
        }
        let definition = *self.environment.names.locals.get(name)?;
        // A circle comes back to this.
        self.locals.insert(name, Default::default());
        let first_read = self.reads.len();
        let value = self.definition(definition);
        let reads = self.reads[first_read..].iter().cloned().collect();
        self.environment.spend(self.reads.len() - first_read);
        self.locals.insert(name, (value.clone(), reads));
        Some(value)
    }

    fn definition(&mut self, definition: Definition<'a>) -> Value {
        let bound = std::mem::take(&mut self.bound);
        let value = self.value(definition.expression, definition.source);
        self.bound = bound;
        value
    }

    fn traversal(&mut self, traversal: &'a Traversal, source: &'a Traced) -> Option<Value> {
        let mut steps = traversal.operators.iter().map(|step| step.value());
        let mut value = match traversal.expr.as_variable().map(|name| name.as_str()) {
            Some(root @ ("var" | "local")) => match steps.next()? {
                TraversalOperator::GetAttr(name) if root == "var" => self.variable(name),
                TraversalOperator::GetAttr(name) => self.local(name)?,
                _ => return None,
            },
            _ => self.value(&traversal.expr, source),
        };
        for step in steps {
            let name = match step {
                TraversalOperator::GetAttr(name) => name.as_str().to_owned(),
                TraversalOperator::Index(key) => self.key(key, source)?,
                TraversalOperator::LegacyIndex(index) => index.value().to_string(),
                _ => return None,
            };
            value = value.field(&name)?.clone();
        }
        Some(value)
    }

    fn collect(&mut self, each: &'a ForExpr, source: &'a Traced) -> Option<Value> {
        let collection = self.value(&each.intro.collection_expr, source);
        let entries = collection.entries().filter(|_| !each.grouping)?;
        self.environment.spend(entries.len());
        let (mut items, mut map) = (Vec::new(), BTreeMap::new());
        for (key, value) in entries {
            // It is an index in a list, and the value in a set.
            let key = if let Value::Map(_) = collection {
                key
            } else {
                Value::Unknown
            };
            let outer = self.bound.len();
            self.bound.extend(
                each.intro
                    .key_var
                    .iter()
                    .map(|name| (name.as_str(), key.clone())),
            );
            self.bound.push((&each.intro.value_var, value));
            let is_kept = each
                .cond
                .as_ref()
                .map_or(Some(true), |cond| self.flag(&cond.expr, source));
            let key = each.key_expr.as_ref().map(|key| self.key(key, source));
            let item = self.value(&each.value_expr, source);
            self.bound.truncate(outer);
            match key {
                _ if !is_kept? => {}
                Some(key) => drop(map.insert(key?, item)),
                None => items.push(item),
            }
        }
        Some(match each.key_expr {
            Some(_) => Value::Map(Rc::new(map)),
            None => Value::List(items.into()),
        })
    }

    fn template(&mut self, template: &'a Template, source: &'a Traced) -> Option<Traced> {
        let mut text = Traced::default();
        for element in template.iter() {
            match element {
                Element::Literal(_) => text.push_slice(source, element.span()?),
                Element::Interpolation(inner) => text.push(&self.value(&inner.expr, source).text()),
                Element::Directive(directive) => text.push(&self.directive(directive, source)?),
            }
        }
        Some(text)
    }

    /// Whole lines are all kept, whichever of them a run would print. Each is read by itself.
    fn directive(&mut self, directive: &'a Directive, source: &'a Traced) -> Option<Traced> {
        let has_lines = source.as_str().get(directive.span()?)?.contains('\n');
        match directive {
            Directive::For(each) if has_lines => self.template(&each.for_expr.template, source),
            Directive::For(_) => Some(UNKNOWN.into()),
            Directive::If(arms) => {
                let taken = if has_lines {
                    None
                } else {
                    self.decide(&arms.if_expr.cond_expr, source)
                };
                if taken.is_none() && !has_lines {
                    return Some(UNKNOWN.into());
                }
                let mut text = Traced::default();
                if taken != Some(false) {
                    text = self.template(&arms.if_expr.template, source)?;
                }
                if let Some(otherwise) = arms.else_expr.as_ref().filter(|_| taken != Some(true)) {
                    text.push(&self.template(&otherwise.template, source)?);
                }
                Some(text)
            }
        }
    }
}

/// The text of a condition as a test for truth or for equality, and whether it negates that.
fn key_of(condition: &Expression, source: &Traced) -> Option<(String, bool)> {
    match condition {
        Expression::Parenthesis(inner) => key_of(inner.inner(), source),
        Expression::UnaryOp(operation) if *operation.operator.value() == UnaryOperator::Not => {
            key_of(&operation.expr, source).map(|(key, is_negated)| (key, !is_negated))
        }
        _ => {
            let key = source.as_str().get(condition.span()?)?;
            let is_unequal = condition
                .as_binary_op()
                .is_some_and(|operation| *operation.operator.value() == BinaryOperator::NotEq);
            Some((
                if is_unequal {
                    key.replacen("!=", "==", 1)
                } else {
                    key.to_owned()
                },
                is_unequal,
            ))
        }
    }
}

fn is_equal([left, right]: [Value; 2]) -> Option<bool> {
    match (&left, &right) {
        (Value::Unknown, _) | (_, Value::Unknown) => None,
        (Value::Null, other) | (other, Value::Null) => Some(matches!(other, Value::Null)),
        (Value::Bool(left), Value::Bool(right)) => Some(left == right),
        _ => Some(left.known()?.as_str() == right.known()?.as_str()),
    }
}

/// How many steps it takes to go through `value`.
fn size(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len(),
        Value::Map(map) => map.keys().map(|key| 1 + key.len() / BYTES_PER_STEP).sum(),
        _ => 0,
    }
}

/// Only the escapes that YAML in a string needs. No reference has any.
fn unescaped(text: Traced) -> Traced {
    if !text.as_str().contains('\\') {
        return text;
    }
    text.replaced("\\n", "\n").replaced("\\\"", "\"")
}
