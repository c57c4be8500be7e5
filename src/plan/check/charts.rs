//! What a chart's repository said, and what a fetched chart adds to a finding about its image.

use super::{Answer, Pending, Status};
use crate::extract::{ChartMiss, ChartRequest, ChartSource, Listing, Supplied};
use crate::finding::{Finding, Rule};
use crate::image::chart_version;

/// Adds what is wrong with the chart to `findings`.
pub fn answer(listing: &Listing, pending: Option<&Pending>, findings: &mut Vec<Finding>) -> Answer {
    let request = &listing.request;
    let status = match &listing.answer {
        None => Status::Unchecked,
        Some(Ok(_)) => Status::Found,
        Some(Err(ChartMiss::NoVersion(newest)))
            if is_pending(request, newest.as_deref(), pending) =>
        {
            findings.push(Finding::new(
                Rule::Pending,
                format!("{} is not published yet", named(request)),
            ));
            Status::Missing
        }
        Some(Err(miss)) => {
            let finding = of_miss(request, miss);
            let is_missing = finding.rule == Rule::Missing;
            findings.push(finding);
            if is_missing {
                Status::Missing
            } else {
                Status::Unknown
            }
        }
    };
    Answer {
        status,
        ..Answer::default()
    }
}

pub fn of_miss(request: &ChartRequest, miss: &ChartMiss) -> Finding {
    let (chart, source) = (named(request), &request.source);
    let unverified = |why: &str| {
        Finding::new(
            Rule::Unverified,
            format!("{chart} could not be fetched from {source}: {why}"),
        )
    };
    let missing = || Finding::new(Rule::Missing, format!("{chart} is not in {source}"));
    match miss {
        ChartMiss::NoVersion(Some(newest)) => missing().with_help(format!("its newest version there is {newest}")),
        ChartMiss::NoVersion(None) => missing().with_help("check its name and its repository"),
        ChartMiss::NoArchive(url) => Finding::new(Rule::Missing, format!("{source} lists {chart}, but `{url}` does not exist"))
            .with_help("upload the archive, or take the version out of the index"),
        ChartMiss::UnknownAlias => unverified("Helm knows no such repository here")
            .with_help("run `helm repo add` for it first, commit `Chart.lock`, or write its URL"),
        ChartMiss::NeedsLogin(said) => unverified(said).with_help(match source {
            ChartSource::Registry(_) => "check the name; if it is private, log in with `helm registry login`",
            _ => "it needs a login: run `helm repo add` with `--username` and `--password` for it first",
        }),
        ChartMiss::Unanswered(why) => unverified(why).with_help("nothing that it pulls was checked; try again, with `-v` to see each request"),
    }
}

fn named(request: &ChartRequest) -> String {
    format!("the chart `{}` at `{}`", request.name, request.version)
}

/// A doc may name the version that is being released. A chart that is installed must be there.
fn is_pending(request: &ChartRequest, newest: Option<&str>, pending: Option<&Pending>) -> bool {
    let Some(version) = chart_version(&request.version) else {
        return false;
    };
    match pending {
        Some(Pending::Version(release))
            if chart_version(release.goal.version.as_str()).as_ref() == Some(&version) =>
        {
            true
        }
        Some(_) => {
            !request.needs_archive
                && newest
                    .and_then(chart_version)
                    .is_none_or(|newest| newest < version)
        }
        None => false,
    }
}

/// Says where the image comes from, and which values change it.
pub fn origin(supplied: &Supplied) -> String {
    let keys: Vec<String> = supplied
        .keys
        .iter()
        .map(|(key, _)| format!("`{key}`"))
        .collect();
    match &keys[..] {
        [] => format!(
            "the chart {} pulls it, and no value overrides it",
            supplied.chart
        ),
        _ => format!(
            "the chart {} pulls it; to override it, set {}",
            supplied.chart,
            keys.join(", ")
        ),
    }
}
