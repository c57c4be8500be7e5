//! The image lines that a render shows nothing for: a limit cut it short, or they went into a
//! function that is not followed.

use std::collections::BTreeSet;

use super::chart::{Chart, holds_only_definitions};
use super::render::Rendered;
use crate::extract::changes::Positions;
use crate::extract::classify::Category;
use crate::extract::files::Loader;
use crate::extract::pin::{Pin, Resolution};
use crate::extract::sink::Sink;
use crate::extract::syntax::loose;
use crate::source::{Spot, TreePath};

const NOT_FOLLOWED: &str = "the chart leaves this line empty, or what it does with it is not known";

/// Each such line that the chart's own templates have or print, unresolved and with the reason.
pub fn image_lines(chart: &Chart, outputs: &[Rendered], loader: &Loader) -> Vec<Pin> {
    let mut reached = Positions::default();
    let candidates = outputs.iter().flat_map(|output| &output.candidates);
    for key in candidates.filter_map(|candidate| candidate.used_at.as_ref()) {
        reached.insert(key);
    }
    let own = || outputs.iter().filter(|output| !output.is_of_subchart);
    let lost: BTreeSet<&Spot> = own()
        .flat_map(|output| &output.printed_keys)
        .filter(|key| !reached.contains(key))
        .collect();
    let cut_short: Vec<&Rendered> = own()
        .filter(|output| output.limit_reached.is_some())
        .collect();
    let mut files: BTreeSet<&TreePath> = lost.iter().map(|key| &key.path).collect();
    if !cut_short.is_empty() {
        files.extend(chart.own_templates().map(|template| &template.path));
    }

    let mut lines = Vec::new();
    for template in files.into_iter().filter_map(|file| loader.document(file)) {
        let limit = limit_for(&template.path, &cut_short);
        for candidate in loose::candidates(&template.text, Sink::new(loader.own, Category::Deploy))
        {
            let reason = match &candidate.used_at {
                Some(key) if reached.contains(key) => None,
                Some(key) if lost.contains(key) => limit.or(Some(NOT_FOLLOWED)),
                _ => limit,
            };
            if let Some(reason) = reason
                && let Some(mut found) = loader.finish(candidate)
                && let Resolution::Unresolved(_) = found.resolution
            {
                found.resolution = Resolution::Unresolved(reason);
                lines.push(found);
            }
        }
    }
    lines
}

/// The limit that may have kept lines of `template` from being reached. Any template may have
/// been about to call a helper.
fn limit_for(template: &TreePath, cut_short: &[&Rendered]) -> Option<&'static str> {
    let output = cut_short
        .iter()
        .find(|output| output.template == *template || holds_only_definitions(template))?;
    Some(output.limit_reached?.reason())
}
