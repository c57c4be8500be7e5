//! The arguments of `helm`: which chart, at which version, and values given one by one.

use std::collections::HashMap;

use crate::extract::candidate::Candidate;
use crate::extract::lex::shape;
use crate::extract::lex::shell::{flag_values, unquoted};
use crate::extract::pin::{ReferenceKind, Renaming};
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::source::Traced;

/// The flags of `helm` that take no value.
const SWITCHES: [&str; 18] = [
    "-i",
    "-g",
    "--install",
    "--create-namespace",
    "--wait",
    "--wait-for-jobs",
    "--atomic",
    "--devel",
    "--debug",
    "--dry-run",
    "--force",
    "--untar",
    "--verify",
    "--generate-name",
    "--reuse-values",
    "--reset-values",
    "--include-crds",
    "--skip-crds",
];

/// The chart among `arguments`: a name, `ALIAS/NAME`, a path or a URL.
pub fn chart<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut positional = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            positional.push(unquoted(word));
        } else if !word.contains('=') && !SWITCHES.contains(word) {
            words.next();
        }
    }
    // The verb and the release's name come before the chart.
    let with_repository = positional.iter().find(|word| word.contains('/'));
    with_repository
        .or(positional.get(2))
        .or(positional.last())
        .copied()
}

/// The chart that `helm ARGUMENTS` pulls. With no version it takes the newest, whatever that is.
pub fn chart_in_registry(text: &Traced, arguments: &[&str]) -> Option<Candidate> {
    if arguments.contains(&"push") {
        return None;
    }
    let name = arguments
        .iter()
        .find_map(|word| unquoted(word).strip_prefix("oci://"))?;
    if !Layout::of(name).is_bare() {
        return Some(Candidate {
            kind: ReferenceKind::Chart,
            ..Candidate::possible(&text.part(name))
        });
    }
    let version = flag_values(arguments, &["--version"]).last()?;
    Some(Candidate::versioned(
        &text.part(name),
        &text.part(version),
        ReferenceKind::Chart,
    ))
}

/// `--set image.tag=…`, with the repository and the registry if those are set too.
pub fn scan_set_flags(text: &Traced, arguments: &[&str], sink: &mut Sink) {
    let settings: Vec<(&str, Traced)> = flag_values(arguments, &["--set", "--set-string"])
        .flat_map(|list| list.split(','))
        .filter_map(|setting| setting.split_once('='))
        .map(|(key, value)| (key, text.part(unquoted(value))))
        .collect();
    scan_settings(&settings, sink);
}

/// Each `….tag` of an image, with the repository and the registry if those are set too.
pub fn scan_settings(settings: &[(&str, Traced)], sink: &mut Sink) {
    // Of two settings of a key, Helm takes the later.
    let values: HashMap<&str, &Traced> =
        settings.iter().map(|(key, value)| (*key, value)).collect();
    let waiver = values.get(Renaming::WAIVER.join(".").as_str());
    let renaming = Renaming::unread(waiver.is_some_and(|value| value.as_str() == "true"));
    for (key, tag) in &values {
        let Some(block) = key
            .strip_suffix(".tag")
            .filter(|block| shape::names_an_image(block))
        else {
            continue;
        };
        let part = |name: &str| values.get(format!("{block}.{name}").as_str()).copied();
        let Some(repository) =
            part("repository").filter(|name| Layout::of(name.as_str()).is_bare())
        else {
            sink.add(Candidate::lone_tag(tag));
            continue;
        };
        let name = match part("registry") {
            Some(registry) => registry.clone().joined("/", repository),
            None => repository.clone(),
        };
        sink.add(Candidate {
            renaming,
            ..Candidate::joined(&name, Some(tag), part("digest"))
        });
    }
}
