//! `--expect`: whatever names another version than the release needs a reason to stay.
//!
//! It does not ask what `rewrite` would do, so a line that a rewrite passes over is not thereby right.

use crate::config::{OwnImage, Policy};
use crate::extract::versions::whole;
use crate::extract::{Course, Owner, Pin, Record, Role};
use crate::finding::{Finding, Rule, Severity};
use crate::history::Chore;
use crate::image::{Exact, ImageRef, is_flavoured_build};
use crate::judge::{Evidence, Rank, Verdict};
use crate::plan::catalog::Catalog;
use crate::plan::tags::expect::Expected;
use crate::plan::{Goal, Snapshot, Standing};
use crate::source::{Document, TreePath};

/// What the registry released last before the expected release, for a clone whose tags do not say.
pub fn last_pushed(release: &Expected, policy: &Policy, snapshot: &Snapshot) -> Option<Exact> {
    let catalog = Catalog::new(snapshot);
    let last_of = |own: OwnImage| {
        let releases = catalog.releases(own, None).ok()?;
        let last = releases
            .iter()
            .rfind(|one| one.version < release.goal.version.version)?;
        own.component.scheme.exact(last.tag.as_str())
    };
    policy
        .images()
        .filter(|own| release.covers(own.component))
        .filter_map(last_of)
        .max()
}

/// A finding if a reference to an own image is not what `release` should hold.
pub fn of_reference(
    pin: &Pin,
    verdict: Verdict,
    release: &Expected,
    policy: &Policy,
    catalog: &Catalog,
) -> Option<Finding> {
    let image = pin.image()?;
    let own = policy
        .own_or_promoted(&image.repository)
        .filter(|own| release.covers(own.component))?;
    let goal = &release.goal;
    let tag = pin.tag().unwrap_or(image.selector());
    let is_staged = *own.repository != image.repository;
    let named = own.component.scheme.read_loosely(tag);
    let is_right = match goal.standing(tag, own.component) {
        _ if is_staged => false,
        Standing::Kept => true,
        _ if pin
            .followed_as()
            .is_some_and(|spelling| spelling.of(&goal.version) == tag) =>
        {
            has_its_digest(image, release, policy, catalog)
        }
        Standing::Behind | Standing::Ahead => false,
        Standing::Flavour | Standing::Unrelated if pin.followed_as().is_some() => false,
        Standing::Unrelated if is_flavoured_build(tag) => false,
        Standing::Flavour => {
            names(tag, &goal.version)
                || named
                    .is_some_and(|named| named.is_floating() && named.line == goal.version.line())
        }
        Standing::Exact | Standing::Floating | Standing::Unrelated => {
            has_its_digest(image, release, policy, catalog)
        }
    };
    if is_right {
        return None;
    }
    let last = own
        .component
        .tagged
        .range(..&goal.version)
        .next_back()
        .cloned()
        .or_else(|| last_pushed(release, policy, catalog.snapshot));
    let names_last = last.is_some_and(|last| names(tag, &last));
    let severity = match verdict.held_by() {
        None if catalog.is_discontinued(own, tag, &goal.version, policy)
            && !verdict.is_overruled_to_live() =>
        {
            return None;
        }
        None => Severity::Error,
        Some(_)
            if verdict.followed_by().is_some() && (names_last || pin.followed_as().is_some()) =>
        {
            Severity::Error
        }
        Some(evidence) if names_last && evidence.rank() == Rank::Wording => Severity::Warning,
        Some(_) => return None,
    };
    Some(left_behind(&format!("`{image}`"), pin, verdict, goal, severity).about(image))
}

/// The digest decides what is pulled, whatever the tag beside it says.
fn has_its_digest(
    image: &ImageRef,
    release: &Expected,
    policy: &Policy,
    catalog: &Catalog,
) -> bool {
    let (Some(pinned), Some(own)) = (&image.digest, policy.own(&image.repository)) else {
        return true;
    };
    let variant = own
        .component
        .split_variant(image.tag.as_ref().map_or("", |tag| tag.as_str()))
        .variant;
    release
        .look_up(own, variant.as_ref(), catalog)
        .ok()
        .is_none_or(|digest| digest == *pinned)
}

/// A finding if a version outside any reference was left behind. It names a `previous` version, or followed.
pub fn of_mention(pin: &Pin, verdict: Verdict, goal: &Goal, previous: &[Exact]) -> Option<Finding> {
    let mention = pin.mention()?;
    let names_previous = previous.iter().any(|version| names(pin.text(), version));
    let is_told = verdict
        .followed_by()
        .is_some_and(|evidence| evidence != Evidence::Predecessor);
    let severity = match (&pin.details().course, verdict.held_by()) {
        _ if mention.has_checksum && pin.file.role == Role::Record(Record::Lock) => return None,
        (Some(Course::Followed { spelling, .. }), _) if is_told => {
            let has_no_line_yet = spelling.is_line && !goal.version.is_stable();
            if has_no_line_yet || spelling.of(&goal.version) == pin.text() {
                return None;
            }
            // A download's checksum may be known only once the release is built.
            if mention.has_checksum {
                Severity::Warning
            } else {
                Severity::Error
            }
        }
        (Some(Course::Strayed), _) if is_told && mention.owner == Owner::Project => Severity::Error,
        // A dependency that was released in step may have gone ahead.
        (Some(Course::Strayed), _) if is_told => Severity::Warning,
        // It names the release before, or the maintainers move it after each release.
        (Some(Course::Lagged(_)), _) => {
            let is_current = names_previous || names(pin.text(), &goal.version);
            if is_current || verdict.followed_by() != Some(Evidence::Predecessor) {
                return None;
            }
            Severity::Error
        }
        _ if !names_previous => return None,
        _ if mention.has_checksum => Severity::Warning,
        _ if is_told => Severity::Error,
        (_, None) if mention.goes_with.is_none() => Severity::Error,
        (_, None) => Severity::Warning,
        (_, Some(Evidence::Script | Evidence::Source)) if mention.owner != Owner::Stranger => {
            Severity::Warning
        }
        (_, Some(evidence)) if evidence.rank() == Rank::Wording => Severity::Warning,
        (_, Some(_)) => return None,
    };
    Some(left_behind(
        &format!("`{}`", pin.text()),
        pin,
        verdict,
        goal,
        severity,
    ))
}

/// A finding for each link to a file that every release adds, and that this one lacks.
pub fn of_chores(chores: &[Chore], holding: impl Fn(&str) -> Vec<Document>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for chore in chores {
        let Chore::Add { path, like } = chore else {
            continue;
        };
        let whole_path = TreePath::from(path.trim_end_matches('/'));
        for document in holding(whole_path.name()) {
            // A link may start at its own folder.
            let folder = format!("{}/", document.path.folder());
            let spelled = whole_path
                .as_str()
                .strip_prefix(&folder)
                .unwrap_or(whole_path.as_str());
            let is_whole = |(start, _): &(usize, &str)| {
                !document.text.as_str()[start + spelled.len()..]
                    .starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-')
            };
            // A bare `v1.2.1` is a version, and no path.
            if spelled.contains(|c: char| c.is_alphabetic() && c != 'v')
                && let Some((start, _)) =
                    document.text.as_str().match_indices(spelled).find(is_whole)
            {
                let finding = Finding::new(
                    Rule::WrongVersion,
                    format!("this names {path}, which the release lacks"),
                );
                findings.push(
                    finding
                        .at(&document.place(start..start + spelled.len()))
                        .with_help(format!("add it, as the last release added {like}")),
                );
            }
        }
    }
    findings
}

fn names(text: &str, version: &Exact) -> bool {
    whole(text, version.as_str()).next().is_some()
}

fn left_behind(
    subject: &str,
    pin: &Pin,
    verdict: Verdict,
    goal: &Goal,
    severity: Severity,
) -> Finding {
    let help = match (severity, verdict.followed_by(), verdict.held_by()) {
        (_, Some(evidence @ Evidence::Strayed), _) => evidence.text().to_owned(),
        (Severity::Error, Some(evidence), _) => format!("{}; run `tagbuoy rewrite --to {goal}` before the release is tagged", evidence.text()),
        (Severity::Error, ..) => format!("run `tagbuoy rewrite --to {goal}` before the release is tagged"),
        _ => "only its wording speaks for it; mark the line `tagbuoy: version` if it should move, or `tagbuoy: ignore`".to_owned(),
    };
    let finding = Finding::new(
        Rule::WrongVersion,
        format!("{subject} is not the release {goal}"),
    )
    .at(pin.app_version().unwrap_or(&pin.place))
    .with_help(help)
    .at_most(severity);
    // A follower is wrong in a test or a script too, so only the config lowers this.
    if verdict.lowered_by() == Some(Evidence::LenientKey) {
        verdict.lower(finding)
    } else {
        finding
    }
}
