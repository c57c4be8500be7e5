//! The places that name a chart's version.

use super::occurrence::{Command, Occurrence};
use crate::extract::lex::entries::{Cursor, Entry};
use crate::extract::lex::shell::flag_values;
use crate::extract::text::helm;

/// Inline values may lie between a chart's name and its version.
const SIBLING_REACH: usize = 60;

/// A badge of the chart's versions, as helm-docs writes into its README.
pub fn is_in_badge(at: &Occurrence) -> bool {
    let starts = [
        "![Version: ",
        "![AppVersion: ",
        "/badge/Version-",
        "/badge/AppVersion-",
    ];
    starts.iter().any(|start| at.before().ends_with(start))
}

/// A chart whose version is named.
pub struct ChartPin<'a> {
    pub name: &'a str,
    /// The URL that it is fetched from, where the file tells.
    pub source: Option<&'a str>,
}

impl<'a> ChartPin<'a> {
    /// `chart` is a name, `ALIAS/NAME` or a URL. `text` may say what the alias stands for.
    fn new(chart: &'a str, source: Option<&'a str>, text: &'a str) -> Self {
        let (start, name) = chart.rsplit_once('/').unwrap_or(("", chart));
        let source = source
            .or_else(|| added_repository(start, text))
            .unwrap_or(start);
        let is_remote = source.contains("://") && !source.starts_with("file:");
        let is_literal = !source.contains(['$', '{', '<']);
        Self {
            name,
            source: (is_remote && is_literal).then_some(source),
        }
    }
}

/// The URL in `helm repo add ALIAS URL`.
fn added_repository<'a>(alias: &str, text: &'a str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("repo add {alias} "))?;
    rest.split_whitespace().next()
}

/// The chart that an `oci://` reference or a `helm` command takes at this version.
pub fn in_command<'a>(at: &Occurrence<'a>, command: &Command<'a>) -> Option<ChartPin<'a>> {
    if at.word_before().starts_with("oci://") {
        return Some(ChartPin::new(
            at.word_before().strip_suffix(':')?,
            None,
            at.text,
        ));
    }
    let (_, arguments) = command
        .arguments_of("helm")
        .filter(|_| command.is_value_of(&["--version"]))?;
    let source = flag_values(arguments, &["--repo"]).last();
    Some(ChartPin::new(helm::chart(arguments)?, source, at.text))
}

/// The other keys of the mapping in which a version is a value.
pub struct Siblings<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Siblings<'a> {
    /// `cursor` is on its line.
    pub fn of(at: &Occurrence<'a>, cursor: Option<Cursor<'a>>) -> Self {
        let pair = |entry: &Entry<'a>| (entry.key, entry.scalar());
        let Some((_, before)) = at.before().rsplit_once('{') else {
            let entries = cursor
                .into_iter()
                .flat_map(|cursor| cursor.siblings(SIBLING_REACH));
            return Self(entries.map(pair).collect());
        };
        let after = at.after().split('}').next().unwrap_or_default();
        let entries = before
            .split(',')
            .chain(after.split(','))
            .filter_map(Entry::parse);
        Self(entries.map(|entry| pair(&entry)).collect())
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(other, _)| *other == key)
            .map(|(_, value)| *value)
    }

    /// The chart of a dependency, or of a Flux, Argo CD, kustomize or helmfile source.
    pub fn chart(&self, at: &Occurrence<'a>, parent_key: &str) -> Option<ChartPin<'a>> {
        let source = self.get("repository").or(self.get("repo"));
        let is_dependency = source.is_some() || parent_key == "dependencies";
        let chart = self
            .get("chart")
            .or(self.get("name").filter(|_| is_dependency))?;
        Some(ChartPin::new(
            chart,
            source.or(self.get("repoURL")),
            at.text,
        ))
    }
}
