//! The course of each place in a tree.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::align::align;
use super::chores::Chore;
use super::course::{self, Sighting};
use super::releases::Releases;
use super::slots::Text;
use crate::config::Policy;
use crate::extract::{Course, Habit, Pin, Spelling};
use crate::image::{Exact, Layout};
use crate::source::{Edit, Spot, TreePath};
use crate::words;

/// One place, and what its past shows.
#[derive(Clone, Debug)]
pub struct Track {
    pub span: Range<usize>,
    pub course: Course,
    /// It names a branch, or nothing, and so does not go stale.
    is_unreleased: bool,
    /// Between releases it is the tag of another image than theirs.
    is_stand_in: bool,
    /// The staging name before it, and the name that releases had in its place.
    promotion: Option<(Range<usize>, String)>,
}

/// The tracks of the file that holds `now`, in order. `earlier` is its text at each of the sampled
/// releases. `untagged` are the own images in it whose tag is no slot, or that have none.
pub fn tracks(
    now: &str,
    earlier: &[Option<String>],
    untagged: &[Range<usize>],
    releases: &Releases,
) -> Vec<Track> {
    let sampled: Vec<(&Exact, &str)> = releases
        .sampled
        .iter()
        .zip(earlier)
        .filter_map(|(release, text)| Some((&release.version, text.as_deref()?)))
        .collect();
    if sampled.is_empty() {
        return Vec::new();
    }
    let unusual = releases.unusual();
    let now = Rc::new(Text::read(now, &unusual));
    let read = |(release, text)| {
        // The manifests of old releases are large, and never change.
        if text == now.text {
            return (
                release,
                Rc::clone(&now),
                (0..now.slots.len()).map(Some).collect(),
            );
        }
        let then = Text::read(text, &unusual);
        let slots = align(&now, &then);
        (release, Rc::new(then), slots)
    };
    let aligned: Vec<_> = sampled.into_iter().map(read).collect();

    let mut tracks = Vec::new();
    for (index, span) in now.slots.iter().enumerate() {
        let seen = aligned
            .iter()
            .filter_map(|(release, then, slots)| Some((*release, then, slots[index]?)));
        let past: Vec<Sighting> = seen
            .clone()
            .map(|(release, then, slot)| Sighting {
                release,
                text: then.slot(slot),
            })
            .collect();
        let Some(course) = course::of(now.slot(index), &past, releases) else {
            continue;
        };
        let name = now.name_before(index);
        let released = seen
            .map(|(_, then, slot)| then.name_before(slot))
            .next()
            .unwrap_or_default();
        let is_promoted = !released.is_empty() && is_staging(name) && !is_staging(released);
        let is_unreleased = course::is_unreleased(now.slot(index));
        tracks.push(Track {
            span: span.clone(),
            course,
            is_unreleased,
            is_stand_in: is_unreleased && name != released && !is_promoted,
            promotion: is_promoted
                .then(|| (span.start - name.len()..span.start, released.to_owned())),
        });
    }
    if let Some((_, latest, _)) = aligned.first().filter(|_| !untagged.is_empty()) {
        let released: HashSet<&str> = latest.lines.iter().map(|line| line.text).collect();
        let is_slot = |span: &Range<usize>| {
            now.slots
                .get(now.slots.partition_point(|slot| slot.end <= span.start))
                .is_some_and(|slot| slot.start < span.end)
        };
        let unchanged = untagged
            .iter()
            .filter(|span| !is_slot(span) && released.contains(now.line_at(span.start)));
        tracks.extend(unchanged.map(|span| Track {
            span: span.clone(),
            course: Course::SatOut,
            is_unreleased: true,
            is_stand_in: false,
            promotion: None,
        }));
        tracks.sort_by_key(|track| track.span.start);
    }
    tracks
}

fn is_staging(name: &str) -> bool {
    words::contains(name, "staging")
}

impl Track {
    /// The edit that a release makes here, going by the earlier ones. `None` if it stays.
    pub fn edit(&self, path: &TreePath, releases: &Releases) -> Option<Edit> {
        let goal = &releases.goal;
        let version = match &self.course {
            _ if self.is_stand_in => return None,
            // A line has no floating tag or branch before its first release.
            Course::Followed { spelling, .. } if goal.is_stable() || !spelling.is_line => {
                spelling.of(goal)
            }
            Course::Lagged(spelling) => spelling.of(releases.previous(goal)?),
            _ => return None,
        };
        let (start, name) = self
            .promotion
            .as_ref()
            .map_or((self.span.start, ""), |(span, name)| (span.start, name));
        Some(Edit {
            spot: Spot {
                path: path.clone(),
                start,
                end: self.span.end,
            },
            text: format!("{name}{version}"),
            quote: None,
        })
    }
}

/// What one component's last releases show of a tree.
pub struct History {
    pub component: String,
    pub releases: Releases,
    pub chores: Vec<Chore>,
    tracks: HashMap<TreePath, Vec<Track>>,
}

impl History {
    pub fn new(
        component: &str,
        releases: Releases,
        mut tracks: HashMap<TreePath, Vec<Track>>,
        chores: Vec<Chore>,
    ) -> Self {
        let has = |is_it: fn(&Course) -> bool| {
            tracks.values().flatten().any(|track| is_it(&track.course))
        };
        let has_followers =
            has(|course| matches!(course, Course::Followed { spelling, .. } if !spelling.is_line));
        let has_laggards = has(|course| matches!(course, Course::Lagged(_)));
        for track in tracks.values_mut().flatten().filter(|_| !has_followers) {
            track.course = match track.course.clone() {
                // The project tags first, and edits its files afterwards.
                Course::Lagged(spelling) => Course::Followed {
                    spelling,
                    habit: Habit::Always,
                },
                // Where no release has edited anything, a place that stayed was not chosen to.
                Course::SatOut | Course::Forgotten if !has_laggards && track.is_unreleased => {
                    Course::Forgotten
                }
                Course::SatOut | Course::Forgotten if !has_laggards => Course::Unrelated,
                course => course,
            };
        }
        Self {
            component: component.to_owned(),
            releases,
            chores,
            tracks,
        }
    }

    /// The files that have a follower or a predecessor.
    pub fn moving_files(&self) -> impl Iterator<Item = &TreePath> {
        self.tracks
            .iter()
            .filter(|(_, tracks)| tracks.iter().any(|track| track.course.moves()))
            .map(|(path, _)| path)
    }

    pub fn in_file(&self, path: &TreePath) -> &[Track] {
        self.tracks.get(path).map_or(&[], Vec::as_slice)
    }

    /// The tracks that overlap `spot`.
    pub fn at(&self, spot: &Spot) -> impl Iterator<Item = &Track> + use<'_> {
        let (tracks, end) = (self.in_file(&spot.path), spot.end);
        let first = tracks.partition_point(|track| track.span.end <= spot.start);
        tracks[first..]
            .iter()
            .take_while(move |track| track.span.start < end)
    }

    /// Tells each of the component's own images among `pins` its course.
    pub fn annotate(&self, pins: &mut [Pin], policy: &Policy) {
        for pin in pins {
            let own = pin
                .image()
                .and_then(|image| policy.own_or_promoted(&image.repository));
            if own.is_some_and(|own| own.component.name == self.component)
                && let Some(course) = self.of_reference(pin)
            {
                pin.details_mut().course = Some(course);
            }
        }
    }

    /// A tag may hold several slots, as `v1.2.0-3.4.0` does. A follower's spelling is that of the whole tag.
    fn of_reference(&self, pin: &Pin) -> Option<Course> {
        let layout = Layout::of(pin.text());
        let tag = pin.spelling.slice(layout.tag.unwrap_or(layout.name));
        let tracks: Vec<(&Spot, &Track)> = tag
            .spots()
            .flat_map(|spot| self.at(spot).map(move |track| (spot, track)))
            .collect();
        for (spot, track) in &tracks {
            if let Course::Followed { spelling, habit } = &track.course {
                let cut = Edit {
                    spot: Spot {
                        start: track.span.start,
                        end: track.span.end,
                        ..(*spot).clone()
                    },
                    text: "\0".into(),
                    quote: None,
                };
                let around = tag.after(&[cut]);
                let (before, after) = around.split_once('\0')?;
                let spelling = Spelling {
                    prefix: format!("{before}{}", spelling.prefix),
                    suffix: format!("{}{after}", spelling.suffix),
                    is_line: spelling.is_line,
                };
                return Some(Course::Followed {
                    spelling,
                    habit: *habit,
                });
            }
        }
        tracks.first().map(|(_, track)| track.course.clone())
    }
}
