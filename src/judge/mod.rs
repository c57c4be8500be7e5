//! The one judge. It weighs what is known of a pin by the ranks of evidence, and no other code is lenient.
//!
//! `evidence` says what each piece of evidence may decide, and this file which of them a pin has.

mod evidence;
mod verdict;
mod wording;

pub use evidence::{Evidence, Rank};
pub use verdict::Verdict;

use crate::config::Policy;
use crate::extract::{
    Category, Course, FileKind, Habit, Owner, Pin, PullPolicy, Record, Resolution, Role, Setting,
    Supply, is_unpublishable,
};
use crate::image::{
    ImageRef, Repository, VersionTag, is_example_host, is_local_host, is_one_off_build,
    is_throwaway_build, without_v,
};
use crate::source::{Mark, TreePath};
use crate::words::WORDS;

/// The verdict on each of `pins`.
pub fn all(pins: &[Pin], policy: &Policy) -> Vec<Verdict> {
    let mut verdicts = Vec::with_capacity(pins.len());
    for in_file in pins.chunk_by(|a, b| a.place.path == b.place.path) {
        let keys = Keys::of(&in_file[0].place.path, policy);
        verdicts.extend(
            in_file
                .iter()
                .map(|pin| Verdict::of(evidence(pin, keys, policy))),
        );
    }
    verdicts
}

/// The verdict on `pin`. For many, [`all`] matches each file against the config only once.
pub fn one(pin: &Pin, policy: &Policy) -> Verdict {
    Verdict::of(evidence(pin, Keys::of(&pin.place.path, policy), policy))
}

/// The verdict on whatever a deploy file holds, going by its path alone.
pub fn deploy_file(path: &TreePath, policy: &Policy) -> Verdict {
    let (keys, file) = (Keys::of(path, policy), FileKind::deployed(path));
    let mut all = of_file(path, file, keys);
    if keys.is_live && !all.iter().any(|one| one.is_exception()) {
        all.push(Evidence::LiveKey);
    }
    Verdict::of(all)
}

/// Whether everyone needs a login for `repository`, so that its users know of that.
pub fn serves_no_strangers(repository: &Repository) -> bool {
    WORDS.closed_registry.has(repository.host())
}

/// Which keys of the config name a file.
#[derive(Clone, Copy)]
struct Keys {
    is_strict: bool,
    is_lenient: bool,
    is_history: bool,
    is_live: bool,
    is_version_file: bool,
}

impl Keys {
    fn of(path: &TreePath, policy: &Policy) -> Self {
        Self {
            is_strict: policy.strict.matches(path),
            is_lenient: policy.lenient.matches(path),
            is_history: policy.history.matches(path),
            is_live: policy.live.matches(path),
            is_version_file: policy.version_files.matches(path),
        }
    }
}

/// All that is known of `pin`. Of two pieces of one rank, the earlier decides.
fn evidence(pin: &Pin, keys: Keys, policy: &Policy) -> Vec<Evidence> {
    let details = pin.details();
    let mut all = Vec::new();
    if details.is_of_this_release {
        all.push(Evidence::ThisRelease);
    }
    let of_history = of_history(pin);
    all.extend(of_history);
    match pin.mention() {
        Some(mention) if mention.owner == Owner::Stranger => all.push(Evidence::StrangersNumber),
        Some(_) if pin.file.role == Role::Record(Record::Lock) => all.push(Evidence::LockFile),
        Some(mention)
            if mention.setting == Setting::VersionFile
                && mention.owner == Owner::Project
                && of_history.is_none() =>
        {
            all.push(Evidence::VersionFile)
        }
        Some(_) => {}
        None => of_reference(pin, keys, policy, &mut all),
    }
    if details.is_inherited {
        all.push(Evidence::Inherited);
    }
    if let Some(supplied) = &details.supplied {
        all.extend(supplied.is_default.then_some(Evidence::ChartDefault));
        all.extend(supplied.is_off.then_some(Evidence::SwitchedOff));
    }
    all.extend(of_file(&pin.place.path, pin.file, keys));
    if details.is_dated {
        all.push(Evidence::Dated);
    }
    if details.is_in_catalogue {
        all.push(if pin.file.is_doc() {
            Evidence::SeveralInDoc
        } else {
            Evidence::Catalogue
        });
    }
    let is_unknown_number = pin
        .mention()
        .is_some_and(|mention| mention.owner != Owner::Project);
    if is_unknown_number {
        all.push(Evidence::UnknownNumber);
    }
    if pin.file.is_doc()
        && pin
            .image()
            .is_some_and(|image| !policy.is_ours(&image.repository))
    {
        all.push(Evidence::PrivateInDoc);
    }

    // A key names a whole file, so it speaks of what is current there and not of the exceptions.
    let is_current = !all.iter().any(|one| one.is_exception());
    let is_past_number = pin.mention().is_some() && (details.is_dated || details.is_in_catalogue);
    if keys.is_live && is_current && !is_unknown_number && !is_past_number {
        all.push(Evidence::LiveKey);
    }
    let is_other_number = matches!(of_history, Some(Evidence::SatOut | Evidence::OtherNumber));
    if keys.is_version_file && is_current && !details.is_dated && !is_other_number {
        all.push(Evidence::VersionFilesKey);
    }
    let is_foreign = pin.mention().is_some_and(|mention| {
        mention.owner == Owner::Stranger && mention.setting != Setting::Dependency
    });
    match pin.mark {
        Some(Mark::Ignore) => all.push(Evidence::IgnoreMarker),
        // A comment may cover a whole fence, and means the project's version in it.
        Some(Mark::Version) if !is_foreign => all.push(Evidence::VersionMarker),
        // `live` says that a line is current, which does not make a bare number the project's.
        Some(Mark::Live) if !is_unknown_number => all.push(Evidence::LiveMarker),
        Some(_) | None => {}
    }
    all
}

fn of_history(pin: &Pin) -> Option<Evidence> {
    let owner = pin.mention().map(|mention| mention.owner);
    match pin.details().course.as_ref()? {
        Course::Followed { habit, .. } => {
            // Another project's numbers, or words about the past, may run beside ours for a while.
            let is_doubtful = owner == Some(Owner::Stranger)
                || pin.details().is_dated
                || matches!(
                    pin.file.role,
                    Role::Record(Record::UpgradeGuide | Record::Notes)
                );
            let needed = match pin.file.is_doc() {
                _ if is_doubtful => Habit::Always,
                true => Habit::LastTime,
                false => Habit::Mostly,
            };
            (*habit >= needed).then_some(Evidence::Followed)
        }
        // A chart or a link that lags is moved after each release, and names no predecessor.
        Course::Lagged(_) => pin
            .mention()
            .filter(|mention| mention.owner == Owner::Unknown && mention.setting != Setting::Link)
            .map(|_| Evidence::Predecessor),
        Course::Forgotten
            if pin.file.category == Category::Deploy && owner != Some(Owner::Unknown) =>
        {
            None
        }
        Course::Strayed => {
            matches!(owner, Some(Owner::Project | Owner::Unknown)).then_some(Evidence::Strayed)
        }
        Course::SatOut | Course::Forgotten => Some(Evidence::SatOut),
        Course::Unrelated => (owner == Some(Owner::Unknown)).then_some(Evidence::OtherNumber),
    }
}

fn of_file(path: &TreePath, file: FileKind, keys: Keys) -> Vec<Evidence> {
    let by_key = [
        (keys.is_strict, Evidence::StrictKey),
        (keys.is_lenient, Evidence::LenientKey),
        (keys.is_history, Evidence::HistoryKey),
        (path.archive().is_some(), Evidence::Packed),
    ];
    let mut all: Vec<Evidence> = by_key
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, one)| *one)
        .collect();
    all.extend(match file.role {
        // No package manager writes images, so a lock file holds only its numbers.
        Role::Deploy | Role::Doc | Role::Sample | Role::Record(Record::Lock) => None,
        Role::Migration => Some(Evidence::Migration),
        Role::Test => Some(Evidence::Test),
        Role::Script => Some(Evidence::Script),
        Role::Source => Some(Evidence::Source),
        Role::Record(Record::Notes) => Some(Evidence::Notes),
        Role::Record(Record::Design) => Some(Evidence::Design),
        Role::Record(Record::UpgradeGuide) => Some(Evidence::UpgradeGuide),
        Role::Record(Record::Archive) => Some(Evidence::Archive),
        Role::Record(Record::Release | Record::OldSample) => Some(Evidence::VersionedPath),
    });
    // An old release's manifests are still applied, while its docs only tell of it.
    if (keys.is_history || matches!(file.role, Role::Record(_)))
        && file.category != Category::Deploy
    {
        all.push(Evidence::Record);
    }
    all
}

fn of_reference(pin: &Pin, keys: Keys, policy: &Policy, all: &mut Vec<Evidence>) {
    if policy.ignores(pin.text(), pin.image()) {
        all.push(Evidence::IgnoreImagesKey);
    }
    let is_own = pin
        .image()
        .is_some_and(|image| policy.is_ours(&image.repository));
    // The config says that an own image is published, so a build does not stand in for its releases.
    let is_own_release = is_own && pin.tag().and_then(VersionTag::parse).is_some();
    all.extend(match pin.supply {
        Some(Supply::Built) if !is_own_release => Some(Evidence::Built),
        Some(Supply::BuiltIfMissing) if !is_own => Some(Evidence::BuiltIfMissing),
        Some(Supply::Replaced) if !is_own => Some(Evidence::Replaced),
        Some(Supply::Overridden) => Some(Evidence::Overridden),
        _ => None,
    });
    if pin.pull_policy == PullPolicy::Never {
        all.push(Evidence::NeverPulled);
    }
    match &pin.resolution {
        Resolution::Invalid(_) if pin.file.is_doc() || wording::has_blank(pin.text()) => {
            all.push(Evidence::Blank)
        }
        Resolution::Image(image) => {
            if !is_own {
                all.extend(of_strangers_name(pin, image, keys));
                all.extend((pin.file.role == Role::Source).then_some(Evidence::StrangerInSource));
            }
            all.extend(of_tag(pin, image));
        }
        Resolution::Chart(listing) if pin.file.is_doc() || pin.file.role == Role::Sample => {
            let host = listing.request.source.host().unwrap_or_default();
            if is_local_host(host) || is_example_host(host) {
                all.extend((!keys.is_strict && !keys.is_live).then_some(Evidence::ReservedHost));
            } else if wording::has_placeholder_host(&format!("{host}/chart")) {
                all.push(Evidence::MadeUp);
            }
        }
        _ => {}
    }
}

fn of_strangers_name(pin: &Pin, image: &ImageRef, keys: Keys) -> Option<Evidence> {
    let (name, host, file) = (&image.repository, image.repository.host(), pin.file);
    let is_sample = matches!(
        file.role,
        Role::Sample | Role::Migration | Role::Record(Record::OldSample | Record::UpgradeGuide)
    );
    // A deploy file may well be checked from inside the network that it is for.
    let is_shown =
        file.is_doc() || is_sample || matches!(file.role, Role::Test | Role::Script | Role::Source);
    let has_placeholder =
        wording::has_placeholder_path(name) || wording::has_placeholder_version(image);
    let has_version = |version: &str| pin.tag().map(without_v) == Some(version);

    if WORDS.managed_image.has(name.familiar()) {
        Some(Evidence::Managed)
    } else if file.is_doc() && wording::is_made_up(name, pin.text()) {
        Some(Evidence::MadeUp)
    } else if is_shown && (is_local_host(host) || is_example_host(host)) {
        (!keys.is_strict && !keys.is_live).then_some(Evidence::ReservedHost)
    } else if wording::has_placeholder_host(pin.text())
        || (has_placeholder && wording::is_made_up_host(host))
    {
        Some(if is_shown {
            Evidence::MadeUp
        } else {
            Evidence::PlaceholderHost
        })
    } else if wording::has_placeholder_path(name) {
        Some(Evidence::Placeholder)
    } else if host == "docker.io" && is_unpublishable(name) {
        Some(Evidence::Unpublishable)
    } else if serves_no_strangers(name) {
        Some(Evidence::ClosedRegistry)
    } else if (is_sample && wording::is_made_up(name, pin.text()))
        || ((is_sample || file.is_doc()) && has_version("1.2.3"))
    {
        Some(Evidence::MadeUpSample)
    } else if pin.app_version().is_some() && has_version("0.0.1") {
        Some(Evidence::Unstamped)
    } else {
        None
    }
}

fn of_tag(pin: &Pin, image: &ImageRef) -> Option<Evidence> {
    let tag = pin.tag().unwrap_or_default();
    match (wording::has_placeholder_version(image), pin.file.is_doc()) {
        (true, true) => Some(Evidence::MadeUp),
        (true, false) => Some(Evidence::Placeholder),
        (false, true) if wording::is_made_up_tag(tag) => Some(Evidence::MadeUp),
        (false, true) if is_throwaway_build(tag) => Some(Evidence::ThrowawayBuild),
        (false, true) if is_one_off_build(tag) => Some(Evidence::OneOffBuild),
        (false, _) => None,
    }
}
