//! The charts that a doc's `helm` commands install, from a repository that the same doc names.

use std::collections::HashMap;

use super::install::{Install, Manner, Spelled};
use crate::extract::charts::{ChartRequest, ChartSource, Picker};
use crate::extract::lex::shell::{self, flag_values};
use crate::extract::text::helm;
use crate::image::{Constraint, Layout};
use crate::source::Document;

/// Those with a version, in a repository that has an index. The first pass finds those in a registry.
pub fn in_commands(document: &Document) -> Vec<Install> {
    let text = &document.text;
    let install = |(source, name, version): (ChartSource, &str, Option<&str>)| {
        let version = version.filter(|version| {
            Constraint::parse(version).is_some() && !version.starts_with(['x', 'X'])
        })?;
        let request = matches!(source, ChartSource::Index(_)).then(|| ChartRequest {
            source,
            name: name.to_owned(),
            version: version.to_owned(),
            picker: Picker::Helm,
            needs_archive: false,
        })?;
        let spelled = Spelled {
            document,
            name: &text.part(name),
            version: Some(&text.part(version)),
        };
        Install::new(&spelled, Ok(request), Manner::Command)
    };
    documented_charts(text.as_str())
        .into_iter()
        .filter_map(install)
        .collect()
}

/// The repository, name and any version of each chart that `text` tells its reader to install.
pub fn documented_charts(text: &str) -> Vec<(ChartSource, &str, Option<&str>)> {
    let (mut aliases, mut charts) = (HashMap::new(), Vec::new());
    for command in shell::commands(text) {
        // Inline code ends at its backtick.
        let start = command
            .iter()
            .position(|word| word.trim_start_matches('`') == "helm");
        let mut arguments = Vec::new();
        for word in start.map_or(&[][..], |start| &command[start + 1..]) {
            arguments.push(word.split('`').next().unwrap_or(word));
            if word.contains('`') {
                break;
            }
        }
        match arguments[..] {
            ["repo", "add", ref rest @ ..] => {
                let mut plain = rest
                    .iter()
                    .map(|word| shell::unquoted(word))
                    .filter(|word| !word.starts_with('-'));
                aliases.extend(plain.next().zip(plain.next()));
            }
            ["install" | "upgrade" | "template" | "pull" | "fetch", ..] => {
                let Some(chart) = helm::chart(&arguments) else {
                    continue;
                };
                let named = match (
                    flag_values(&arguments, &["--repo"]).last(),
                    chart.rsplit_once('/'),
                ) {
                    (Some(url), _) => Some((url, chart)),
                    (None, Some((alias, name))) => {
                        Some((aliases.get(alias).copied().unwrap_or(alias), name))
                    }
                    (None, None) => None,
                };
                let version = flag_values(&arguments, &["--version"]).last();
                charts.extend(named.and_then(|(url, name)| {
                    Some((
                        ChartSource::parse(url)?,
                        &name[Layout::of(name).name],
                        version,
                    ))
                }));
            }
            _ => {}
        }
    }
    charts
}
