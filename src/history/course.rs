//! What a place's past shows of it.

use super::releases::Releases;
use crate::extract::{Course, Habit, Spelling};
use crate::image::{Exact, is_development, without_v};

/// What a place held at one release.
pub struct Sighting<'a> {
    pub release: &'a Exact,
    pub text: &'a str,
}

impl Sighting<'_> {
    /// How it spelled `version`, if it named that, or its line.
    fn spelling_of(&self, version: &Exact) -> Option<Spelling> {
        let number = without_v(self.text);
        let is_line = number != version.as_str() && number == version.line().to_string();
        let suffix = if is_line {
            ""
        } else {
            number.strip_prefix(version.as_str())?
        };
        // `1.2.0-SNAPSHOT` at the tag 1.2.0 is that release, while `1.2.0-rc.1` is another.
        let is_revision = suffix
            .strip_prefix('-')
            .is_some_and(|rest| rest.parse::<u64>().is_ok());
        (suffix.is_empty()
            || is_revision
            || (is_development(number) && !suffix.starts_with(|c: char| c.is_ascii_digit())))
        .then(|| Spelling {
            prefix: self.text[..self.text.len() - number.len()].into(),
            suffix: suffix.into(),
            is_line,
        })
    }

    fn has_followed(&self) -> bool {
        self.own_spelling().is_some()
    }

    fn own_spelling(&self) -> Option<Spelling> {
        self.spelling_of(self.release)
    }

    fn lagging_spelling(&self, releases: &Releases) -> Option<Spelling> {
        self.spelling_of(releases.previous(self.release)?)
            .filter(|spelling| !spelling.is_line)
    }
}

/// The course of a place that holds `now`. `past` has the latest release first. `None` if it shows nothing.
pub fn of(now: &str, past: &[Sighting], releases: &Releases) -> Option<Course> {
    let (latest, oldest) = (past.first()?, past.last()?);
    let (followed, missed): (Vec<&Sighting>, Vec<&Sighting>) =
        past.iter().partition(|one| one.has_followed());
    // It named a release before there was one, so the two are equal by chance.
    let named = Exact::parse(now);
    let is_ahead = |one: &&Sighting| {
        one.text == now && one.release.is_stable() && named.as_ref() > Some(one.release)
    };
    let is_by_chance = latest.text == now && !followed.is_empty() && missed.iter().any(is_ahead);
    if is_by_chance || skips_this_kind(past, releases) {
        return Some(Course::SatOut);
    }
    if let Some(course) = following(now, past, &followed, releases) {
        return Some(course);
    }
    // On one line, `v1.2` is the same each time and is right each time.
    if missed.is_empty()
        || latest
            .own_spelling()
            .is_some_and(|spelling| spelling.is_line)
    {
        return None;
    }

    let kept_at = missed.iter().filter(|one| one.text == now).count();
    if latest.text == now && (kept_at > 1 || is_unreleased(now)) {
        return Some(if oldest.text == now {
            Course::SatOut
        } else {
            Course::Forgotten
        });
    }
    // A first release has no release before it, so there any other number will do.
    let lags = |one: &&Sighting| {
        one.lagging_spelling(releases).is_some()
            || (releases.previous(one.release).is_none() && !one.has_followed())
    };
    if let Some(spelling) = latest
        .lagging_spelling(releases)
        .filter(|_| past.iter().filter(lags).count() > 1)
    {
        return spelled(now, latest, spelling, releases).map(Course::Lagged);
    }
    // One release is too little to keep an image in a deploy file stale.
    if past.len() == 1 && latest.text == now {
        return Some(Course::Forgotten);
    }
    let versions = past.iter().filter(|one| !is_unreleased(one.text)).count();
    (versions > 1 && followed.len() < 2).then_some(Course::Unrelated)
}

/// Whether the place moves with other releases, and never with a patch or a candidate like the goal.
fn skips_this_kind(past: &[Sighting], releases: &Releases) -> bool {
    let goal = &releases.goal;
    let (alike, unlike): (Vec<&Sighting>, Vec<&Sighting>) = past
        .iter()
        .partition(|one| releases.is_like_the_goal(one.release));
    // One that is moved late still comes to name such a release.
    let names_one = |one: &Sighting| {
        one.has_followed()
            || Exact::parse(one.text).is_some_and(|named| releases.is_like_the_goal(&named))
    };
    let needed = match goal.version.patch {
        _ if !goal.is_stable() => 1,
        0 => return false,
        _ => 2,
    };
    alike.len() >= needed
        && unlike.len() > 1
        && unlike.iter().all(|one| one.has_followed())
        && !past
            .iter()
            .any(|one| releases.is_like_the_goal(one.release) && names_one(one))
}

/// `followed` are those of `past` at which the place named that very release.
fn following(
    now: &str,
    past: &[Sighting],
    followed: &[&Sighting],
    releases: &Releases,
) -> Option<Course> {
    let last_followed = *followed.first()?;
    let last_alike = past
        .iter()
        .find(|one| releases.is_like_the_goal(one.release));
    let guide = last_alike
        .filter(|one| one.has_followed())
        .unwrap_or(last_followed);
    let spelling = guide.own_spelling()?;
    let habit = match last_alike {
        _ if followed.len() == past.len() => Habit::Always,
        Some(last) if !last.has_followed() => Habit::Mostly,
        _ => Habit::LastTime,
    };

    let is_current = match past.iter().take_while(|one| !one.has_followed()).count() {
        0 => true,
        // A patch may pass a place by that every minor release moves.
        _ if releases.goal.version.patch == 0
            && habit == Habit::LastTime
            && followed
                .iter()
                .all(|one| releases.is_like_the_goal(one.release)) =>
        {
            true
        }
        missed => missed == 1 && now == last_followed.text,
    };
    let has_changed = followed
        .iter()
        .any(|one| without_v(one.text) != without_v(guide.text));
    // Between releases it names a branch, so the release had put its version there.
    let is_reset = is_unreleased(now) && now != guide.text && !spelling.is_line;
    if !is_current || !(has_changed || is_reset) {
        return None;
    }
    let is_strict = habit == Habit::Always && !spelling.is_line;
    match spelled(now, last_followed, spelling, releases) {
        Some(spelling) => Some(Course::Followed { spelling, habit }),
        None => is_strict.then_some(Course::Strayed),
    }
}

/// How a place that holds `now`, and was `last` seen to follow, is to be spelled. `None` if it has since gone its own way.
fn spelled(
    now: &str,
    last: &Sighting,
    spelling: Spelling,
    releases: &Releases,
) -> Option<Spelling> {
    let (number, goal) = (without_v(now), &releases.goal);
    if is_unreleased(now) {
        return Some(spelling);
    }
    // Some projects count up with every change, and some release from a branch that is never merged.
    let is_on_the_way = |named: Exact| {
        releases.has(&named) || (last.release.version..=goal.version).contains(&named.version)
    };
    let is_ours = now == last.text
        || Exact::prerelease(now).is_some_and(is_on_the_way)
        || number == goal.line().to_string();
    // A place keeps its `v`, or its lack of one.
    is_ours.then(|| Spelling {
        prefix: now[..now.len() - number.len()].into(),
        ..spelling
    })
}

/// `canary`, `1.3.0-SNAPSHOT`, or the zeros that a pipeline fills in.
pub fn is_unreleased(text: &str) -> bool {
    is_development(text) || without_v(text).starts_with("0.0.0")
}
