//! The help for a dead reference that its vendor moved or withdrew.

use crate::extract::{Pin, Renaming, Supplied};
use crate::image::ImageRef;
use crate::judge::Verdict;
use crate::plan::rewrite;
use crate::plan::successor::{Abandoned, FROZEN, WriteObstacle};
use crate::source::Form;

/// Takes the place of the usual help, since neither a login nor a nearby tag is the remedy.
pub fn help(abandoned: &Abandoned, found: &Pin, verdict: Verdict) -> String {
    let mut lines = abandoned.story();
    match &abandoned.successor {
        Err(obstacle) => lines.push(obstacle.text()),
        Ok(successor) => {
            let new = &successor.image;
            let supplied = found.details().supplied.as_ref();
            let obstacle = match supplied {
                Some(_) => abandoned.write_obstacle(found, new),
                None => rewrite::repair_edits(found, abandoned, new).err(),
            };
            let is_written = verdict.is_live() && obstacle.is_none() && supplied.is_none();
            let how = if is_written {
                "; `tagbuoy rewrite` writes that"
            } else {
                ""
            };
            lines.push(format!("it is now `{new}`{how}"));
            lines.extend(abandoned.is_frozen().then(|| FROZEN.to_owned()));
            let mut values = supplied.map_or(Vec::new(), |supplied| values(found, supplied, new));
            lines.extend(obstacle.map(WriteObstacle::text));
            if !values.is_empty() {
                if obstacle == Some(WriteObstacle::Refuses) {
                    values.push((Renaming::WAIVER.join("."), "true".into()));
                }
                lines.push("set these values:".into());
                lines.extend(entries(&values));
            }
        }
    }
    lines.extend(abandoned.advice());
    lines.join("\n")
}

/// The keys to set, with their values, so that a fetched chart pulls `new`. None if a template spells the name.
fn values(found: &Pin, supplied: &Supplied, new: &ImageRef) -> Vec<(String, String)> {
    let spelling = found.spelling.clone().with_form(Form::Text);
    let mut values = Vec::new();
    for edit in rewrite::rename(&spelling, &new.repository).unwrap_or_default() {
        let mut parts = supplied
            .keys
            .iter()
            .map(|(key, range)| (key, spelling.slice(range.clone())));
        let Some((key, part)) =
            parts.find(|(_, part)| part.spots().any(|spot| spot.overlaps(&edit.spot)))
        else {
            return Vec::new();
        };
        values.push((key.clone(), format!("{:?}", part.after(&[edit]))));
    }
    values
}

/// YAML in flow style, which needs no indentation, for each top key. Keys with a parent in common are neighbours.
fn entries(values: &[(String, String)]) -> Vec<String> {
    let parent = |(key, _): &(String, String)| key.split('.').next().map(str::to_owned);
    let mut lines = Vec::new();
    for group in values.chunk_by(|a, b| parent(a) == parent(b)) {
        let below = |(key, value): &(String, String)| {
            Some((key.split_once('.')?.1.to_owned(), value.clone()))
        };
        let children = entries(&Vec::from_iter(group.iter().filter_map(below)));
        let value = if children.is_empty() {
            group[0].1.clone()
        } else {
            format!("{{{}}}", children.join(", "))
        };
        lines.push(format!(
            "{}: {value}",
            parent(&group[0]).unwrap_or_default()
        ));
    }
    lines
}
