//! The pins of some versions outside any reference, each with its past and its verdict.

use std::collections::HashSet;

use crate::config::Policy;
use crate::extract::versions::{self, Identity, References, Relation, Sought};
use crate::extract::{Category, Pin, Record, ReferenceKind, Role};
use crate::history::History;
use crate::image::Exact;
use crate::judge::{self, Evidence, Verdict};
use crate::source::{Document, TreePath};

/// What is known of one tree and one component, to read its mentions by.
pub struct Mentions<'a> {
    pub identity: Identity,
    pub references: References<'a>,
    /// Where the own images are a list of releases, and so is whatever stands beside them.
    catalogues: HashSet<&'a TreePath>,
    policy: Policy,
}

impl<'a> Mentions<'a> {
    /// `pins` are the tree's references, and `policy` has only the component.
    pub fn new(pins: &'a [Pin], identity: Identity, policy: Policy) -> Self {
        let verdicts = judge::all(pins, &policy);
        let judged = || pins.iter().zip(verdicts.iter().copied());
        let is_catalogued = |(pin, verdict): &(&Pin, Verdict)| {
            matches!(
                verdict.held_by(),
                Some(Evidence::Catalogue | Evidence::SeveralInDoc)
            ) && pin
                .image()
                .is_some_and(|image| policy.own(&image.repository).is_some())
        };
        let related = judged()
            .filter_map(|(pin, verdict)| Some((pin, relation(pin, verdict, &identity, &policy)?)));
        Self {
            references: References::new(related),
            catalogues: judged()
                .filter(is_catalogued)
                .map(|(pin, _)| &pin.place.path)
                .collect(),
            identity,
            policy,
        }
    }

    /// The pins of `sought` in `document`. With `is_release`, those of every follower too, whatever it names now.
    pub fn read(
        &self,
        document: &Document,
        sought: &[Sought],
        history: Option<&History>,
        is_release: bool,
    ) -> Vec<(Pin, Verdict)> {
        let tracks = history
            .filter(|_| is_release)
            .map_or(&[][..], |history| history.in_file(&document.path));
        let moving = tracks.iter().filter(|track| track.course.moves());
        let known: Vec<_> = moving.map(|track| track.span.clone()).collect();
        let mut pins = versions::read(document, &known, sought, &self.identity, &self.references);
        for pin in &mut pins {
            let track = history
                .zip(pin.mention())
                .and_then(|(history, mention)| history.at(&mention.number).next());
            let details = pin.details_mut();
            details.course = track.map(|track| track.course.clone());
            details.is_in_catalogue |= self.catalogues.contains(&document.path);
        }
        if let Some(Sought { new, .. }) = sought.first().filter(|_| is_release) {
            mark_this_release(&mut pins, new);
        }
        let verdicts = judge::all(&pins, &self.policy);
        pins.into_iter().zip(verdicts).collect()
    }
}

/// The manifests of `release` are current while it is made, although their path names it, or its line.
pub fn mark_this_release(pins: &mut [Pin], release: &Exact) {
    let line = release.line().to_string();
    for pin in pins {
        if pin.file.category == Category::Deploy
            && matches!(
                pin.file.role,
                Role::Record(Record::Release | Record::OldSample)
            )
            && [release.as_str(), &line].iter().any(|name| {
                versions::whole(pin.place.path.as_str(), name)
                    .next()
                    .is_some()
            })
        {
            pin.details_mut().is_of_this_release = true;
        }
    }
}

/// What `pin` is to the project. `None` if it pulls nothing, and so says nothing of the version in it.
fn relation(pin: &Pin, verdict: Verdict, identity: &Identity, policy: &Policy) -> Option<Relation> {
    let name = &pin.image()?.repository;
    Some(match verdict.spared_by() {
        _ if verdict.followed_by().is_some() && policy.is_ours(name) => Relation::OwnImage,
        Some(Evidence::Built | Evidence::Overridden | Evidence::MadeUp) => return None,
        Some(_) if policy.is_ours(name) => Relation::IgnoredImage,
        None if policy.is_ours(name) => Relation::OwnImage,
        _ if pin.kind != ReferenceKind::Image && identity.is_own_name(name.last_segment()) => {
            Relation::OwnArtifact
        }
        _ => Relation::Stranger,
    })
}
