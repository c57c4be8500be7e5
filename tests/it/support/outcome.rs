//! What a run of the binary gave.

use std::fmt;
use std::process::Child;

use serde_json::Value;

pub struct Outcome {
    /// Absent if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Waits for `child`, which must not panic.
    #[track_caller]
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let outcome = Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(!outcome.stderr.contains("panicked at"), "{outcome}");
        outcome
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected `{text}` in {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "did not expect `{text}` in {self}");
        self
    }

    /// Text is wrapped, so a line break may stand for a space.
    fn holds(&self, text: &str) -> bool {
        let unwrapped = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        self.stdout.contains(text) || self.stderr.contains(text) || unwrapped.contains(text)
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// One of the report's arrays.
    #[track_caller]
    pub fn array(&self, name: &str) -> Vec<Value> {
        self.report()[name]
            .as_array()
            .unwrap_or_else(|| panic!("no `{name}` in {self}"))
            .clone()
    }

    /// Each row of an array as its `fields`, joined by spaces: `rows("findings", "rule path line")`.
    #[track_caller]
    pub fn rows(&self, array: &str, fields: &str) -> Vec<String> {
        let cell = |row: &Value, field: &str| match row
            .get(field)
            .unwrap_or_else(|| panic!("no `{field}` in {row}"))
        {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let row = |row: &Value| {
            fields
                .split(' ')
                .map(|field| cell(row, field))
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.array(array).iter().map(row).collect()
    }

    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        self.rows("references", "status")
    }

    /// The rule of each finding.
    #[track_caller]
    pub fn rules(&self) -> Vec<String> {
        self.rows("findings", "rule")
    }

    /// The first finding of `rule`.
    #[track_caller]
    pub fn finding(&self, rule: &str) -> Value {
        let found = self
            .array("findings")
            .into_iter()
            .find(|finding| finding["rule"] == rule);
        found.unwrap_or_else(|| panic!("no `{rule}` in {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "exit {:?}\n--- stdout\n{}\n--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}
