//! A live reference that pulls a withdrawn release: by its tag, by a floating tag, or by its digest.

use super::Answer;
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Channel, ImageRef, Track};
use crate::plan::catalog::Catalog;
use crate::plan::rewrite::written_tag;

pub fn finding(
    image: &ImageRef,
    answer: &Answer,
    own: OwnImage,
    catalog: &Catalog,
) -> Option<Finding> {
    let (component, tag) = (own.component, written_tag(image));
    let message = if component.names_withdrawn(tag) {
        format!("`{image}` is withdrawn")
    } else if !component.has_withdrawn()
        || (component.version_of(tag).is_some() && image.digest.is_none())
    {
        return None;
    } else {
        let any = Channel {
            track: Track::Latest,
            variant: component.split_variant(tag).variant,
        };
        match catalog.withdrawn_with(own, &any, answer.digest.as_ref()?) {
            Ok(release) => format!("`{image}` equals {}, which is withdrawn", release?),
            Err(failure) => return Some(failure.of_follow_up().finding(image)),
        }
    };
    let help = "`skip-releases` lists it; name another release, or let `tagbuoy publish` move a floating tag";
    Some(
        Finding::new(Rule::Withdrawn, message)
            .about(image)
            .with_help(help),
    )
}
