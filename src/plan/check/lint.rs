//! The rules that need no registry.

use crate::config::Policy;
use crate::extract::{Category, Number, Pin, PullPolicy, Resolution};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{ImageRef, Repository, TagKind};
use crate::judge::Verdict;
use crate::plan::Inventory;
use crate::text::nearest;

pub fn findings(found: &Pin, verdict: Verdict, policy: &Policy) -> Vec<Finding> {
    let image = match &found.resolution {
        Resolution::Image(image) => image,
        Resolution::Unresolved(_) | Resolution::Version(_) | Resolution::Chart(_) => {
            return Vec::new();
        }
        Resolution::Invalid(error) => {
            let message = format!("`{}` is not an image reference", found.text());
            return vec![
                Finding::new(Rule::InvalidReference, message).with_help(error.to_string()),
            ];
        }
    };
    let mut findings = Vec::new();
    findings.extend(found.number().map(numeric));
    let supplied = found.details().supplied.as_ref();
    if !verdict.is_past() && !supplied.is_some_and(|supplied| supplied.is_default) {
        findings.extend(moved(image, policy));
        findings.extend(stale_pull_policy(found, image, policy));
    }
    findings
        .into_iter()
        .map(|finding| finding.about(image))
        .collect()
}

fn numeric(Number { written, read_back }: &Number) -> Finding {
    let (effect, severity) = match read_back {
        None => ("kustomize refuses it".to_owned(), Severity::Error),
        Some(text) if text == written => (
            "the next version may not read back as written".to_owned(),
            Severity::Warning,
        ),
        Some(text) => (format!("it becomes `{text}`"), Severity::Error),
    };
    let message = format!("YAML reads the tag `{written}` as a number, so {effect}");
    Finding::new(Rule::NumericTag, message)
        .with_help(format!("quote it: `\"{written}\"`"))
        .at_most(severity)
}

fn moved(image: &ImageRef, policy: &Policy) -> Option<Finding> {
    let old = policy.moves.first_step(&image.repository)?.old;
    let new = policy.moves.destination(&image.repository)?;
    let help = format!("name `{new}`; `tagbuoy rewrite` does so once it is verified");
    Some(Finding::new(Rule::MovedRegistry, format!("`{old}` has moved")).with_help(help))
}

fn stale_pull_policy(found: &Pin, image: &ImageRef, policy: &Policy) -> Option<Finding> {
    let how = match found.pull_policy {
        PullPolicy::Cached => "is",
        PullPolicy::Defaulted => "defaults to",
        _ => return None,
    };
    if found.file.category != Category::Deploy || image.digest.is_some() {
        return None;
    }
    let own = policy.own(&image.repository)?;
    let tag = image.tag.as_ref()?;
    let channel = own
        .component
        .channel(own.component.split_variant(tag.as_str()).base)?;
    let is_floating = channel.kind() == TagKind::Minor || own.keeps(channel.kind());
    if !is_floating || channel.variant.is_some() {
        return None;
    }
    let message = format!(
        "the pull policy {how} IfNotPresent, so a node that has `{tag}` misses later patches"
    );
    let help = "set the pull policy to `Always`, or use `style = \"patch\"`";
    Some(Finding::new(Rule::StalePullPolicy, message).with_help(help))
}

/// A warning for each own image that no file names.
pub fn unreferenced(inventories: &[Inventory], policy: &Policy) -> Vec<Finding> {
    let pins = || inventories.iter().flat_map(|inventory| &inventory.pins);
    let mut findings = Vec::new();
    let sources = policy.images().filter(|image| image.mirror_of.is_none());
    for own in sources.map(|image| image.repository) {
        if pins().any(|found| may_name(found, own)) {
            continue;
        }
        let named = pins()
            .filter_map(Pin::image)
            .map(|image| image.repository.as_str());
        let help = match nearest(own.as_str(), named) {
            Some(other) if is_alike(own, other) => format!("the files name `{other}`"),
            _ => "look for a typo or a moved registry".to_owned(),
        };
        let message = format!("no file names the own image `{own}`");
        findings.push(
            Finding::new(Rule::UnreferencedImage, message)
                .about(own)
                .with_help(help),
        );
    }
    findings
}

fn may_name(found: &Pin, own: &Repository) -> bool {
    match found.image() {
        Some(image) => image.repository == *own,
        None => found.text().contains(own.last_segment()),
    }
}

fn is_alike(own: &Repository, other: &str) -> bool {
    other.ends_with(own.last_segment()) || strsim::levenshtein(own.as_str(), other) <= 3
}
