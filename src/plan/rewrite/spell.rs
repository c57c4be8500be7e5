//! The edits that make a reference read as another.

use super::skip::{Skip, SkipReason};
use crate::extract::Pin;
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Edit, Traced};

/// The edits that make `found`, which names `current`, read as `target`; none if it does already.
pub fn edits(found: &Pin, current: &ImageRef, target: &ImageRef) -> Result<Vec<Edit>, Skip> {
    let with_app_version = editable_app_version(found);
    let spelling = with_app_version.as_ref().unwrap_or(&found.spelling);
    let layout = Layout::of(spelling.as_str());
    let not_editable = if found.app_version().is_some() {
        SkipReason::AppVersion
    } else {
        SkipReason::FixedSpelling
    };
    let mut edits = Vec::new();

    if target.repository != current.repository {
        if found.is_selected {
            return Err(SkipReason::FixedName.into());
        }
        edits.extend(rename(&found.spelling, &target.repository).ok_or(SkipReason::FixedName)?);
    }

    // A digest goes where one stands or has room, or else after the tag.
    let mut appended = String::new();
    if let Some(digest) = &target.digest
        && target.digest != current.digest
    {
        if let Some(range) = layout.digest {
            edits.push(
                spelling
                    .replace(range, digest.as_str())
                    .ok_or(not_editable)?,
            );
        } else if let Some(spot) = found.spare_digest() {
            edits.push(Edit {
                spot: spot.clone(),
                text: digest.to_string(),
                quote: None,
            });
        } else {
            appended = format!("@{digest}");
        }
    }

    let needs_quotes = found
        .number()
        .is_some_and(|number| number.read_back.as_ref() != Some(&number.written));
    if let Some(tag) = &target.tag
        && (target.tag != current.tag || !appended.is_empty() || needs_quotes)
    {
        let edit = match layout.tag {
            _ if found.app_version().is_some()
                && (with_app_version.is_none() || !appended.is_empty()) =>
            {
                None
            }
            Some(range) => spelling.replace(range, &format!("{tag}{appended}")),
            None if found.is_split => None,
            None => spelling.replace(
                layout.name.end..layout.name.end,
                &format!(":{tag}{appended}"),
            ),
        };
        edits.push(edit.ok_or(not_editable)?);
    }
    edits.sort();
    Ok(edits)
}

/// The spelling with its `appVersion` open to edits, if all of that goes into the tag.
fn editable_app_version(found: &Pin) -> Option<Traced> {
    let form = found.details().app_version_form?;
    Some(found.spelling.editable_in(&found.app_version()?.path, form))
}

/// Changes as few leading segments as will do, since a host may have a key of its own.
pub fn rename(spelling: &Traced, new: &Repository) -> Option<Vec<Edit>> {
    let old = &spelling.as_str()[Layout::of(spelling.as_str()).name];
    let new = new.spelled_like(old);
    let mut cuts = old.match_indices('/').map(|(at, _)| at).chain([old.len()]);
    if let Some(edit) =
        cuts.find_map(|cut| spelling.replace(0..cut, new.strip_suffix(&old[cut..])?))
    {
        return Some(vec![edit]);
    }
    // The host and the path lie under two keys, and both change, as they do after staging.
    let mut slashes = old.match_indices('/').map(|(at, _)| at);
    slashes.find_map(|cut| {
        let kept = old[cut..].matches('/').count();
        let (new_cut, _) = new.rmatch_indices('/').take(kept).last()?;
        let (start, end) = new.split_at(new_cut);
        Some(vec![
            spelling.replace(0..cut, start)?,
            spelling.replace(cut + 1..old.len(), &end[1..])?,
        ])
    })
}
