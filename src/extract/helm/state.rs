//! What a running template changes, kept so that a branch can be tried and taken back.

use super::memory;
use super::value::{Key, Map, Value};

/// Passing over this many variables counts as a step.
const VARIABLES_PER_STEP: usize = 16;

/// The variables of one call of a template, innermost last.
#[derive(Default)]
pub struct Variables {
    stack: Vec<Variable>,
    assignments: Vec<Assignment>,
}

struct Variable {
    name: String,
    value: Value,
}

/// A variable, by its place in the stack, and what it held before it was assigned to.
struct Assignment {
    index: usize,
    old: Value,
}

/// An entry of a map, and what it held before it was set or removed.
struct MapEdit {
    map: Map,
    key: Key,
    old: Option<Value>,
}

#[derive(Default)]
pub struct State {
    variables: Variables,
    /// Maps outlive calls, and so does this.
    map_edits: Vec<MapEdit>,
    /// How many branches are being tried. Outside them no change need be remembered.
    open_checkpoints: usize,
}

/// How many changes had been made at some moment.
pub struct Checkpoint {
    assignments: usize,
    map_edits: usize,
}

impl State {
    /// Starts a call, which sees only `$`. Returns the caller's variables.
    pub fn enter_call(&mut self, dot: &Value) -> Variables {
        let callers = std::mem::take(&mut self.variables);
        self.declare("$", dot.clone());
        callers
    }

    pub fn leave_call(&mut self, callers: Variables) {
        self.variables = callers;
    }

    /// Returns what [`leave_scope`](Self::leave_scope) needs to drop the variables declared since.
    pub fn enter_scope(&self) -> usize {
        self.variables.stack.len()
    }

    pub fn leave_scope(&mut self, scope: usize) {
        self.variables.stack.truncate(scope);
    }

    pub fn get(&self, name: &str) -> Value {
        self.position(name).map_or(Value::Unknown, |index| {
            self.variables.stack[index].value.clone()
        })
    }

    fn position(&self, name: &str) -> Option<usize> {
        let stack = &self.variables.stack;
        let found = stack.iter().rposition(|variable| variable.name == name);
        let passed = stack.len() - found.unwrap_or(0);
        memory::count_work(passed * (1 + name.len() / 64) / VARIABLES_PER_STEP);
        found
    }

    pub fn declare(&mut self, name: &str, value: Value) {
        let name = name.to_owned();
        self.variables.stack.push(Variable { name, value });
    }

    /// Declares `name` if there is no such variable.
    pub fn assign(&mut self, name: &str, value: Value) {
        let Some(index) = self.position(name) else {
            self.declare(name, value);
            return;
        };
        let old = std::mem::replace(&mut self.variables.stack[index].value, value);
        if self.open_checkpoints > 0 {
            self.variables.assignments.push(Assignment { index, old });
        }
    }

    /// Sets the `count` variables that a `range` declared: `$item`, or `$key, $item`.
    pub fn set_loop_variables(&mut self, count: usize, key: Value, item: Value) {
        let last_first = self.variables.stack.iter_mut().rev().take(count);
        for (variable, value) in last_first.zip([item, key]) {
            variable.value = value;
        }
    }

    /// Sets or removes an entry.
    pub fn edit_map(&mut self, map: &Map, key: Key, value: Option<Value>) {
        let replaced = map.replace(key.clone(), value);
        if self.open_checkpoints > 0 {
            let (key, old) = replaced.map_or((key, None), |(key, old)| (key, Some(old)));
            self.map_edits.push(MapEdit {
                map: map.clone(),
                key,
                old,
            });
        }
    }

    /// [`undo`](Self::undo) or [`forget`](Self::forget) must follow.
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.open_checkpoints += 1;
        Checkpoint {
            assignments: self.variables.assignments.len(),
            map_edits: self.map_edits.len(),
        }
    }

    /// Takes back every change since `checkpoint`.
    pub fn undo(&mut self, checkpoint: Checkpoint) {
        self.open_checkpoints -= 1;
        for Assignment { index, old } in self
            .variables
            .assignments
            .drain(checkpoint.assignments..)
            .rev()
        {
            if let Some(variable) = self.variables.stack.get_mut(index) {
                variable.value = old;
            }
        }
        for MapEdit { map, key, old } in self.map_edits.drain(checkpoint.map_edits..).rev() {
            map.replace(key, old);
        }
    }

    /// Makes all that changed since `checkpoint` unknown. The changes stay on record.
    pub fn forget(&mut self, checkpoint: Checkpoint) {
        self.open_checkpoints -= 1;
        let assignments = self.variables.assignments.split_off(checkpoint.assignments);
        memory::count_work(assignments.len() + self.map_edits.len() - checkpoint.map_edits);
        for assignment in assignments.into_iter().rev() {
            if let Some(variable) = self.variables.stack.get_mut(assignment.index) {
                variable.value = Value::Unknown;
                self.variables.assignments.push(assignment);
            }
        }
        for edit in self
            .map_edits
            .split_off(checkpoint.map_edits)
            .into_iter()
            .rev()
        {
            edit.map.set(edit.key.clone(), Value::Unknown);
            self.map_edits.push(edit);
        }
    }
}
