//! Plans over random registries, judged by a model that works on numbers and never parses a tag.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;

use super::publish::{Plan, Request, Write, plan};
use super::{LineChoice, Lines};
use crate::image::{Digest, ImageRef, Manifest, Repository};
use crate::plan::{Fact, Failure, Snapshot, Want};

/// Chosen so that order as text differs from order as numbers, and one line is a prefix of another.
const MINORS: [u32; 2] = [3, 30];
const PATCHES: [u32; 5] = [0, 2, 9, 10, 100];
const VARIANTS: [&str; 2] = ["", "-fips"];
const NOISE: [&str; 5] = ["-rc.1", "-arm64", "-4-gf2d85f1", ".1", "-fips-rc1"];

type Series = (u32, &'static str);

#[derive(Clone, Debug)]
struct World {
    prefix: &'static str,
    releases: BTreeSet<(Series, u32)>,
    /// What the other own image has, if the two move in lockstep.
    peer: Option<BTreeSet<(Series, u32)>>,
    noise: Vec<(u32, u32, &'static str)>,
    withdrawn: BTreeSet<(u32, u32)>,
    /// The patch whose image each floating tag holds. It is diverged where that is no release.
    floating: BTreeMap<Series, u32>,
    force: bool,
}

prop_compose! {
    fn series()(minor in select(&MINORS), variant in select(&VARIANTS)) -> Series {
        (minor, variant)
    }
}

prop_compose! {
    fn worlds()(
        prefix in select(&["v", ""]),
        releases in prop::collection::btree_set((series(), select(&PATCHES)), 0..16),
        peer in prop::option::of(prop::collection::btree_set((series(), select(&PATCHES)), 0..16)),
        noise in prop::collection::vec((select(&MINORS), 0..200u32, select(&NOISE)), 0..6),
        withdrawn in prop::collection::btree_set((select(&MINORS), select(&PATCHES)), 0..4),
        floating in prop::collection::btree_map(series(), select(&PATCHES), 0..=4),
        force in any::<bool>(),
    ) -> World {
        World { prefix, releases, peer, noise, withdrawn, floating, force }
    }
}

fn digest((minor, variant): Series, patch: u32) -> Digest {
    format!("sha256:{minor:020}{:020}{patch:024}", variant.len())
        .parse()
        .unwrap()
}

fn manifest(digest: &Digest) -> String {
    serde_json::json!({"schemaVersion": 2, "manifests": [], "of": digest}).to_string()
}

impl World {
    fn tag(&self, (minor, variant): Series, patch: Option<u32>) -> String {
        format!(
            "{}1.{minor}{}{variant}",
            self.prefix,
            patch.map(|patch| format!(".{patch}")).unwrap_or_default()
        )
    }

    fn tags(&self, repository: &Repository) -> BTreeMap<String, Digest> {
        let releases = self
            .peer
            .as_ref()
            .filter(|_| repository.as_str().ends_with("peer"))
            .unwrap_or(&self.releases);
        let releases = releases
            .iter()
            .map(|&(series, patch)| (self.tag(series, Some(patch)), digest(series, patch)));
        let floating = self
            .floating
            .iter()
            .map(|(&series, &patch)| (self.tag(series, None), digest(series, patch)));
        let noise = self
            .noise
            .iter()
            .map(|&(minor, patch, suffix)| self.tag((minor, suffix), Some(patch)));
        releases
            .chain(floating)
            .chain(noise.map(|tag| (tag, digest((0, ""), 0))))
            .collect()
    }

    fn greatest_eligible(&self, series: Series) -> Option<u32> {
        let (minor, variant) = series;
        let peer = self.peer.as_ref().filter(|peer| {
            variant.is_empty() || peer.iter().any(|((_, built), _)| *built == variant)
        });
        let eligible = |patch: &u32| {
            self.releases.contains(&(series, *patch))
                && !self.withdrawn.contains(&(minor, *patch))
                && peer.is_none_or(|peer| peer.contains(&(series, *patch)))
        };
        PATCHES.into_iter().filter(eligible).max()
    }

    fn plan(&self) -> Plan {
        let skipped: Vec<_> = self
            .withdrawn
            .iter()
            .map(|&(minor, patch)| self.tag((minor, ""), Some(patch)))
            .collect();
        let config = format!(
            "images = ['a.test/app', 'a.test/peer']\nvariants = ['-fips']\nskip-releases = {skipped:?}\nlockstep = {}",
            self.peer.is_some()
        );
        let policy = crate::config::parse("tagbuoy.toml", config.as_bytes()).unwrap();
        let lines = Lines {
            choice: LineChoice::All,
            ..Lines::default()
        };
        let request = Request {
            image: policy.images().next().unwrap(),
            lines: &lines,
            force: self.force,
            platforms: &[],
        };
        let mut snapshot = Snapshot::default();
        loop {
            let plan = plan(&request, &snapshot);
            let wants = snapshot.take_wants();
            if wants.is_empty() {
                return plan.unwrap();
            }
            wants
                .into_iter()
                .for_each(|want| snapshot.learn(self.answer(want)));
        }
    }

    fn answer(&self, want: Want) -> Fact {
        let lookup = |image: &ImageRef| {
            self.tags(&image.repository)
                .remove(image.tag.as_ref()?.as_str())
        };
        match want {
            Want::Tags(name) => Fact::Tags(
                name.clone(),
                Ok(self.tags(&name).into_keys().collect::<BTreeSet<_>>().into()),
            ),
            Want::Digest(image) => {
                Fact::Digest(image.clone(), lookup(&image).ok_or(Failure::Missing))
            }
            Want::Manifest(image) => {
                let index = manifest(image.digest.as_ref().unwrap()).into_bytes();
                Fact::Manifest(image, Ok(Manifest::parse(index, "").unwrap()))
            }
            other => panic!("publishing has no need of {other:?}"),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_tag_goes_to_the_greatest_eligible_release_and_back_only_from_a_withdrawn_one(mut world in worlds()) {
        let sent = |write: Write| (write.tag.tag.to_string(), write.manifest.bytes.to_vec());
        let mut writes: BTreeMap<_, _> = world.plan().writes.into_iter().map(sent).collect();
        for series in MINORS.into_iter().flat_map(|minor| VARIANTS.map(|variant| (minor, variant))) {
            let may_move_to = |target: &u32| match world.floating.get(&series) {
                None => true,
                Some(&now) if !world.releases.contains(&(series, now)) => world.force,
                Some(&now) => now < *target || world.withdrawn.contains(&(series.0, now)),
            };
            let expected = world.greatest_eligible(series).filter(may_move_to);
            let bytes = expected.map(|patch| manifest(&digest(series, patch)).into_bytes());
            prop_assert_eq!(writes.remove(&world.tag(series, None)), bytes);
            world.floating.extend(expected.map(|patch| (series, patch)));
        }
        prop_assert!(writes.is_empty(), "a write to something that is no floating tag: {:?}", writes);
        prop_assert!(world.plan().writes.is_empty(), "a second run writes again");
    }
}
