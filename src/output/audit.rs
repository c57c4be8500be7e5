//! What an audit says below its table.

use crate::finding::{Finding, Rule};
use crate::report::Report;
use crate::text::counted;

/// The findings, with one in the place of all those that only repeat rows in the same state.
pub fn beside_the_table(report: &Report) -> Vec<Finding> {
    let repeats_a_row =
        |finding: &Finding| matches!(finding.rule, Rule::FloatingAbsent | Rule::FloatingStale);
    let (mut repeated, mut shown): (Vec<Finding>, Vec<Finding>) =
        report.findings().iter().cloned().partition(repeats_a_row);
    repeated.sort_by_key(|finding| (finding.severity, finding.rule));
    for alike in repeated.chunk_by(|a, b| (a.severity, a.rule) == (b.severity, b.rule)) {
        let Some(first) = alike.first() else { continue };
        let state = if first.rule == Rule::FloatingAbsent {
            "absent"
        } else {
            "stale"
        };
        let mut all = first.clone();
        all.message = counted(alike.len(), &format!("{state} floating tag")) + ", shown above";
        if alike.iter().any(|finding| finding.help != first.help) {
            all.help = Some("`tagbuoy publish` puts each on its newest release".into());
        }
        shown.push(all);
    }
    shown
}
