//! One problem, as every renderer sees it.

mod failure;
mod rule;

use std::fmt::Display;
use std::sync::Arc;

use crate::source::{Place, TreePath};
use crate::text::masked;
pub use failure::Failure;
pub use rule::{Rule, Severity};

/// A problem that a command found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub(crate) rule: Rule,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) image: Option<String>,
    pub(crate) place: Option<Place>,

    pub(crate) related: Option<Related>,
    pub(crate) branch: Option<Arc<str>>,
    /// The file of each place that pulls the reference, where that is more than `place`.
    pub(crate) uses: Vec<TreePath>,
    /// It stopped a change, so the run fails however `[rules]` rates it.
    pub(crate) refuses: bool,
    /// Why it is less severe here than its rule is.
    pub(crate) excuse: Option<&'static str>,
    /// The merge base of `--since` has it too.
    pub(crate) is_old: bool,
}

/// A second place that has a part in a problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Related {
    pub place: Place,
    /// What it does there.
    pub label: &'static str,
}

impl Finding {
    /// The rule's stable id, such as `missing`.
    pub fn rule(&self) -> &str {
        self.rule.id()
    }

    /// The severity, after the config's `[rules]`.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The image concerned, fully spelled out.
    pub fn image(&self) -> Option<&str> {
        self.image.as_deref()
    }

    /// The path from the project's root, and the line, counted from 1.
    pub fn location(&self) -> Option<(&str, usize)> {
        self.place
            .as_ref()
            .map(|place| (place.path.as_str(), place.line))
    }

    /// The branch, unless the finding is about the working tree.
    pub fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    /// False if the merge base of `--since` has it too. It then does not fail the run.
    pub fn is_new(&self) -> bool {
        !self.is_old
    }

    pub(crate) fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            message: masked(&message.into()),
            help: None,
            image: None,
            place: None,
            related: None,
            branch: None,
            uses: Vec::new(),
            refuses: false,
            excuse: None,
            is_old: false,
        }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(masked(&help.into())),
            ..self
        }
    }

    /// Adds a line to the help.
    pub(crate) fn and_help(self, line: &str) -> Self {
        match &self.help {
            Some(help) => {
                let help = format!("{help}\n{line}");
                self.with_help(help)
            }
            None => self.with_help(line),
        }
    }

    pub(crate) fn about(self, image: &impl Display) -> Self {
        Self {
            image: Some(masked(&image.to_string())),
            ..self
        }
    }

    pub(crate) fn at(self, place: &Place) -> Self {
        Self {
            place: Some(place.clone()),
            ..self
        }
    }

    pub(crate) fn on(self, branch: Option<&Arc<str>>) -> Self {
        Self {
            branch: branch.cloned(),
            ..self
        }
    }

    pub(crate) fn at_most(self, severity: Severity) -> Self {
        Self {
            severity: self.severity.min(severity),
            ..self
        }
    }

    /// Makes an error a warning, and says why.
    pub(crate) fn excused(self, why: &'static str) -> Self {
        let excused = Self {
            excuse: Some(why),
            ..self
        };
        if excused.severity < Severity::Error {
            return excused;
        }
        excused
            .at_most(Severity::Warning)
            .and_help(&format!("only a warning, since {why}"))
    }

    /// What could not be verified stays exit 3; only a definite answer refuses.
    pub(crate) fn refusing(self) -> Self {
        Self {
            refuses: !self.is_incomplete(),
            ..self
        }
    }

    /// Whether it kept some work from being done, by a refusal or for want of an answer.
    pub(crate) fn holds_back(&self) -> bool {
        self.refuses || self.is_incomplete()
    }

    /// Whether it stands for something that was not read or not answered.
    pub(crate) fn is_incomplete(&self) -> bool {
        self.rule == Rule::Unreadable || (self.rule == Rule::Unverified && self.excuse.is_none())
    }
}
