//! The rules that need no registry.

use crate::config::Policy;
use crate::extract::{Number, Occurrence, PullPolicy, Resolution, Role};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{ImageRef, VersionTag};
use crate::plan::Tree;
use crate::plan::treatment::Standing;

pub fn findings(found: &Occurrence, standing: Standing, policy: &Policy) -> Vec<Finding> {
    let image = match &found.resolution {
        Resolution::Image(image) => image,
        Resolution::Unresolved(_) => return Vec::new(),
        Resolution::Invalid(error) => {
            let message = format!("`{}` is not an image reference", found.text());
            return vec![
                Finding::new(Rule::InvalidReference, message).with_help(error.to_string()),
            ];
        }
    };
    let if_live = [
        moved(image, policy),
        stale_pull_policy(found, image, policy),
    ]
    .into_iter()
    .flatten()
    .filter(|_| standing == Standing::Live || standing == Standing::Script);
    found
        .number()
        .map(numeric)
        .into_iter()
        .chain(if_live)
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
    let finding = Finding::new(
        Rule::NumericTag,
        format!("YAML reads the tag `{written}` as a number, so {effect}"),
    );
    finding
        .with_help(format!("quote it: `\"{written}\"`"))
        .at_most(severity)
}

fn moved(image: &ImageRef, policy: &Policy) -> Option<Finding> {
    let (old, _) = policy.move_of(&image.repository)?;
    let finding = Finding::new(Rule::MovedRegistry, format!("`{old}` has moved"));
    Some(finding.with_help(format!(
        "name `{}`; `tagbuoy rewrite` does so once it is verified",
        policy.moved(&image.repository)?
    )))
}

fn stale_pull_policy(found: &Occurrence, image: &ImageRef, policy: &Policy) -> Option<Finding> {
    let how = match found.pull_policy {
        PullPolicy::Cached => "is",
        PullPolicy::Defaulted => "defaults to",
        _ => return None,
    };
    let tag = image.tag.as_ref().filter(|_| {
        found.role == Role::Deploy
            && image.digest.is_none()
            && policy.own(&image.repository).is_some()
    })?;
    VersionTag::parse(policy.split_variant(tag.as_str()).0)
        .filter(|version| version.is_floating() && version.suffix.is_empty())?;
    let finding = Finding::new(
        Rule::StalePullPolicy,
        format!(
            "the pull policy {how} IfNotPresent, so a node that has `{tag}` misses later patches"
        ),
    );
    Some(finding.with_help("set the pull policy to `Always`, or use `style = \"patch\"`"))
}

pub fn unreferenced(trees: &[Tree], policy: &Policy) -> Vec<Finding> {
    let occurrences = || trees.iter().flat_map(|tree| &tree.occurrences);
    let unnamed = policy
        .images
        .iter()
        .map(|image| &image.repository)
        .filter(|own| {
            !occurrences().any(|found| {
                found.image().map_or_else(
                    || found.text().contains(own.last_segment()),
                    |image| image.repository == **own,
                )
            })
        });
    let finding = |own: &crate::image::Repository| {
        let named = occurrences()
            .filter_map(Occurrence::image)
            .map(|image| image.repository.as_str());
        let alike = crate::text::nearest(own.as_str(), named).filter(|other| {
            other.ends_with(own.last_segment()) || strsim::levenshtein(own.as_str(), other) <= 3
        });
        let help = alike.map_or("look for a typo or a moved registry".to_owned(), |other| {
            format!("the files name `{other}`")
        });
        Finding::new(
            Rule::UnreferencedImage,
            format!("no file names the own image `{own}`"),
        )
        .about(own)
        .with_help(help)
    };
    unnamed.map(finding).collect()
}
