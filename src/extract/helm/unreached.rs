//! The image lines that a render did not get to, because a limit cut it short.

use super::chart::{Chart, holds_only_definitions};
use super::limit::RenderLimit;
use super::render::Rendered;
use crate::extract::changes::Positions;
use crate::extract::classify::Category;
use crate::extract::files::Loader;
use crate::extract::pin::{Pin, Resolution};
use crate::extract::sink::Sink;
use crate::extract::syntax::loose;
use crate::source::TreePath;

/// Each such line of the chart's own templates, unresolved and with the limit as its reason.
pub fn image_lines(chart: &Chart, outputs: &[Rendered], loader: &Loader) -> Vec<Pin> {
    let cut_short: Vec<&Rendered> = outputs
        .iter()
        .filter(|output| output.limit_reached.is_some() && !output.is_of_subchart)
        .collect();
    if cut_short.is_empty() {
        return Vec::new();
    }
    let mut reached = Positions::default();
    for output in outputs {
        for candidate in loose::candidates(&output.text, Sink::for_rendered(loader.own)) {
            if let Some(key) = &candidate.used_at {
                reached.insert(key);
            }
        }
    }

    let mut lines = Vec::new();
    for template in chart.own_templates() {
        let Some(limit) = limit_for(&template.path, &cut_short) else {
            continue;
        };
        for candidate in loose::candidates(&template.text, Sink::new(loader.own, Category::Deploy))
        {
            if candidate
                .used_at
                .as_ref()
                .is_some_and(|key| reached.contains(key))
            {
                continue;
            }
            if let Some(mut found) = loader.finish(candidate)
                && let Resolution::Unresolved(_) = found.resolution
            {
                found.resolution = Resolution::Unresolved(limit.reason());
                lines.push(found);
            }
        }
    }
    lines
}

/// The limit that may have kept lines of `template` from being reached. Any template may have
/// been about to call a helper.
fn limit_for(template: &TreePath, cut_short: &[&Rendered]) -> Option<RenderLimit> {
    cut_short
        .iter()
        .find(|output| output.template == *template || holds_only_definitions(template))?
        .limit_reached
}
