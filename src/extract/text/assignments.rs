//! The variables of a script or a Makefile, and where each holds.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::lex::{shell, variables};
use crate::pattern;
use crate::source::Traced;

#[derive(Default)]
pub struct Assignments<'a> {
    /// Each value that is written, in order.
    pub all: Vec<(&'a str, Traced)>,
    global: Values<'a>,
    /// The `local` ones, each with the rest of its function. In order.
    functions: Vec<(Range<usize>, Values<'a>)>,
}

/// `None` where two settings differ: which of them holds depends on how the script runs.
type Values<'a> = HashMap<&'a str, Option<Traced>>;

impl<'a> Assignments<'a> {
    pub fn read(text: &'a Traced) -> Self {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?m)(?:^|;|&&|\|\||\bthen|\belse)[ \t]*",
                r"((?:(?:export|readonly|local|override|declare(?: -[a-zA-Z]+)?)[ \t]+)*)",
                r"([A-Za-z_][A-Za-z0-9_.-]*)([ \t]*[:?+]{0,2}=[ \t]*)([^\s#;]*)",
                r"|\b(?:for|read(?: -r)?) ([A-Za-z_][A-Za-z0-9_]*)",
            ))
        });
        let (all, mut assignments) = (text.as_str(), Self::default());
        for parts in ASSIGNMENT.captures_iter(all) {
            let part = |number| parts.get(number).map_or("", |part| part.as_str());
            let whole = parts.get(0).map_or(0..0, |whole| whole.range());
            if all[shell::line_around(all, &whole).start..whole.start].contains('#') {
                continue;
            }
            if !part(5).is_empty() {
                assignments.set(part(5), None, whole.end);
                continue;
            }
            let (keywords, name, operator) = (part(1), part(2), part(3));
            let value = assignments.expand(text.part(shell::unquoted(part(4))), whole.start);
            assignments.all.push((name, value.clone()));
            if keywords.contains("local") && assignments.function_at(whole.end).is_none() {
                let length = all[whole.end..].find("\n}");
                let end = length.map_or(all.len(), |length| whole.end + length);
                assignments.functions.push((whole.end..end, Values::new()));
            }
            if keywords.contains("local")
                && let Some((_, locals)) = assignments.functions.last_mut()
            {
                locals.entry(name).or_insert(Some(value.clone()));
            }
            // `TAG=1 make` sets it for that one command.
            let next = all[whole.end..].trim_start_matches([' ', '\t']);
            let is_prefix = keywords.is_empty()
                && operator == "="
                && next.starts_with(|c: char| c.is_ascii_lowercase() || c == '.' || c == '/');
            if !is_prefix {
                assignments.set(name, (!operator.contains('+')).then_some(value), whole.end);
            }
        }
        assignments
    }

    fn function_at(&self, offset: usize) -> Option<usize> {
        let index = self
            .functions
            .partition_point(|(span, _)| span.end < offset);
        let (span, _) = self.functions.get(index)?;
        (span.start <= offset).then_some(index)
    }

    fn set(&mut self, name: &'a str, value: Option<Traced>, offset: usize) {
        let locals = self
            .function_at(offset)
            .map(|index| &mut self.functions[index].1);
        let values = locals
            .filter(|locals| locals.contains_key(name))
            .unwrap_or(&mut self.global);
        let known = values.entry(name).or_insert(value.clone());
        if known.as_ref().map(Traced::as_str) != value.as_ref().map(Traced::as_str) {
            *known = None;
        }
    }

    /// Fills in the shell's `${NAME}` and make's `$(NAME)` in `text`, which stands at `offset`.
    pub fn expand(&self, text: Traced, offset: usize) -> Traced {
        static OF_MAKE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\(([A-Za-z0-9_.-]+)\)"));
        let locals = self
            .function_at(offset)
            .map(|index| &self.functions[index].1);
        let lookup = |name: &str| {
            let value = locals
                .and_then(|locals| locals.get(name))
                .or(self.global.get(name))?;
            // A value that is computed, or is several words, is no part of a reference.
            value.clone().filter(|value| {
                !value.as_str().contains(['$', ' ', '"', '\'', '`']) && !value.is_empty()
            })
        };
        variables::expand(variables::substitute(&text, &OF_MAKE, &lookup), &lookup)
    }
}
