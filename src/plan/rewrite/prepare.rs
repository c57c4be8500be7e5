//! What a reference to an own image should be for a release that may not be pushed yet.

use super::bump::Bump;
use super::skip::{Skip, SkipReason, refuse_to_drop_suffix};
use super::target::{Target, written_tag};
use crate::config::{OwnImage, SplitTag, Style};
use crate::extract::Spelling;
use crate::finding::{Finding, Rule};
use crate::image::{ImageRef, Repository, Variant, VersionTag, without_v};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Goal, Standing};

/// `spelling` is how the last releases wrote their tag there. `bumps` say which versions give way to `goal` although they are ahead of it.
pub fn at_release(
    image: &ImageRef,
    spelling: Option<&Spelling>,
    own: OwnImage,
    goal: &Goal,
    bumps: &[Bump],
    is_staged: bool,
    catalog: &Catalog,
) -> Result<Target, Skip> {
    let written = written_tag(image);
    let SplitTag { base, variant } = own.component.split_variant(written);
    let standing = goal.standing(written, own.component);
    match standing {
        Standing::Kept => return Err(SkipReason::KeptTag.into()),
        Standing::Flavour | Standing::Unrelated if spelling.is_some() => {}
        Standing::Flavour => return Err(SkipReason::UnknownSuffix.into()),
        Standing::Ahead if bumps.iter().all(|bump| bump.old != without_v(base)) => {
            return Err(SkipReason::AheadOfGoal.into());
        }
        Standing::Unrelated
            if !is_staged
                && !written.is_empty()
                && catalog.snapshot.digest(image) != Err(Failure::Missing) =>
        {
            return Err(SkipReason::NamesNoLine.into());
        }
        Standing::Unrelated => refuse_to_drop_suffix(image, base)?,
        _ => {}
    }

    let release = Goal {
        has_v: spelling.map_or_else(
            || has_v(base, own, goal, catalog),
            |spelling| spelling.prefix.ends_with('v'),
        ),
        ..goal.clone()
    };
    let named = |tag: String| {
        let tag = format!("{tag}{}", Variant::suffix(variant.as_ref())).parse();
        tag.map(|tag| ImageRef::tagged(own.repository, &tag))
            .map_err(|_| SkipReason::FixedSpelling)
    };
    let usual = named(release.to_string())?;
    let learned = spelling
        .filter(|_| own.component.scheme.is_usual())
        .and_then(|spelling| spelling.of(&goal.version).parse().ok());
    let exact = learned.map_or(usual.clone(), |tag| ImageRef::tagged(own.repository, &tag));
    let pushed = catalog.snapshot.digest(&exact).ok();
    // A spelling that the config does not know has no floating tag.
    let floats = exact == usual
        && own.is_named_by_line()
        && goal.version.is_stable()
        && standing != Standing::Exact;
    let minor_tag = own
        .component
        .scheme
        .minor_tag(goal.version.line(), release.has_v);
    let (mut target, digest) = if floats && let Some(tag) = minor_tag {
        let floating = named(tag)?;
        let now = catalog.snapshot.digest(&floating).ok();
        (floating, if now == pushed { pushed } else { None })
    } else {
        (exact, pushed)
    };

    let is_pending = digest.is_none();
    if image.digest.is_some() && is_pending {
        return Err(no_digest_yet(&target));
    }
    if own.style == Style::Digest || image.digest.is_some() {
        target.digest = digest;
    }
    Ok(Target {
        image: target,
        release: Some(release),
        is_pending,
    })
}

/// A place keeps its own spelling. One that has none gets that of the image's releases.
fn has_v(base: &str, own: OwnImage, goal: &Goal, catalog: &Catalog) -> bool {
    if !own.component.scheme.is_usual() {
        return goal.has_v;
    }
    if let Some(named) = VersionTag::parse(base)
        && !named.branch_named
    {
        return named.has_v;
    }
    catalog
        .greatest(own)
        .unwrap_or_default()
        .map_or(goal.has_v, |newest| newest.has_v())
}

/// A new tag beside the old digest would still pull the old image.
pub fn no_digest_yet(target: &ImageRef) -> Skip {
    let message = format!("this is pinned by digest, and `{target}` has none before it is pushed");
    let finding = Finding::new(Rule::RefusedChange, message)
        .about(target)
        .with_help("it was left as it is; run the command again after the push");
    Skip::Refused(finding.into())
}

/// A release that pulls from staging breaks once that is cleaned up.
pub fn still_staged(image: &ImageRef, promoted: &Repository) -> Skip {
    let message = format!(
        "`{}` is a staging name, and a kustomization or template depends on it",
        image.repository
    );
    let finding = Finding::new(Rule::RefusedChange, message).about(image);
    Skip::Refused(
        finding
            .with_help(format!("make it `{promoted}` by hand, as with `newName`"))
            .into(),
    )
}
