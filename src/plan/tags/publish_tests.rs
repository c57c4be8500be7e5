//! Plans over random registries, judged by a model that works on numbers and never parses a tag.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;

use super::publish::{Force, Plan, Request, Write, plan};
use super::{LineChoice, Lines};
use crate::image::{Digest, ImageRef, Manifest, Repository};
use crate::plan::{Fact, Failure, Snapshot, Want};

/// Chosen so that order as text differs from order as numbers, and one number is a prefix of another.
const MAJORS: [u32; 3] = [0, 2, 10];
const MINORS: [u32; 2] = [3, 30];
const PATCHES: [u32; 3] = [0, 9, 10];
const BUILDS: [u32; 2] = [2, 10];
const VARIANTS: [&str; 2] = ["", "-fips"];
const NOISE: [&str; 5] = ["-rc.1", "-arm64", "-4-gf2d85f1", ".1", "-fips-rc1"];

/// The config's `releases`, and the spelling of a major, a minor and a release. `Y` is a padded minor.
type Scheme = (&'static str, [&'static str; 3]);
const SCHEMES: [Scheme; 7] = [
    ("", ["vM", "vM.N", "vM.N.P"]),
    ("", ["M", "M.N", "M.N.P"]),
    ("", ["M", "M.Y", "M.Y.P"]),
    ("{major}.{minor}", ["M", "", "M.N"]),
    ("{major}.{minor}.{patch}.{build}", ["M", "M.N", "M.N.P.B"]),
    (
        "v{major}.{minor}.{patch}-r{build}",
        ["vM", "vM.N", "vM.N.P-rB"],
    ),
    (
        "jdk-{major}.{minor}.{patch}",
        ["jdk-M", "jdk-M.N", "jdk-M.N.P"],
    ),
];

type Numbers = [u32; 4];
type Built = (Numbers, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Follows {
    Minor(u32, u32),
    Major(u32),
    /// `<2.30`
    Stable,
    Latest,
}

type Floating = (Follows, &'static str);

fn every_floating() -> Vec<Floating> {
    let mut all = vec![Follows::Stable, Follows::Latest];
    for major in MAJORS {
        all.push(Follows::Major(major));
        all.extend(MINORS.map(|minor| Follows::Minor(major, minor)));
    }
    all.into_iter()
        .flat_map(|follows| VARIANTS.map(|variant| (follows, variant)))
        .collect()
}

#[derive(Clone, Debug)]
struct World {
    scheme: Scheme,
    variants: &'static str,
    /// `latest` is held below 10.
    is_capped: bool,
    releases: BTreeSet<Built>,
    /// What the other own image has, if the two move in lockstep.
    peer: Option<BTreeSet<Built>>,
    noise: Vec<(Numbers, &'static str)>,
    withdrawn: BTreeSet<Numbers>,
    /// The numbers whose image each floating tag holds. It is diverged where they are no release.
    floating: BTreeMap<Floating, Numbers>,
    force: bool,
}

fn numbers((_, [_, _, release]): Scheme) -> impl Strategy<Value = Numbers> {
    let if_spelled =
        move |letter: char, number: u32| if release.contains(letter) { number } else { 0 };
    (
        select(&MAJORS),
        select(&MINORS),
        select(&PATCHES),
        select(&BUILDS),
    )
        .prop_map(move |(major, minor, patch, build)| {
            [major, minor, if_spelled('P', patch), if_spelled('B', build)]
        })
}

prop_compose! {
    fn worlds()(scheme in select(&SCHEMES))(
        scheme in Just(scheme),
        variants in select(&["-fips", "-fi*", "*"]),
        is_capped in any::<bool>(),
        releases in prop::collection::btree_set((numbers(scheme), select(&VARIANTS)), 0..30),
        peer in prop::option::of(prop::collection::btree_set((numbers(scheme), select(&VARIANTS)), 0..30)),
        noise in prop::collection::vec((numbers(scheme), select(&NOISE)), 0..6),
        withdrawn in prop::collection::btree_set(numbers(scheme), 0..4),
        floating in prop::collection::btree_map(select(every_floating()), numbers(scheme), 0..14),
        force in any::<bool>(),
    ) -> World {
        let mut world = World { scheme, variants, is_capped, releases, peer, noise, withdrawn, floating, force };
        // A minor tag mostly holds an image of its own line.
        for ((follows, _), held) in &mut world.floating {
            if let Follows::Minor(major, minor) = follows && held[2] != 9 {
                held[..2].copy_from_slice(&[*major, *minor]);
            }
        }
        world
    }
}

fn digest(built: Built) -> Digest {
    Digest::of(format!("{built:?}").as_bytes())
}

fn manifest(digest: &Digest) -> String {
    serde_json::json!({"schemaVersion": 2, "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": digest, "size": 2}, "of": digest}).to_string()
}

fn spell(template: &str, [major, minor, patch, build]: Numbers) -> String {
    let parts = [("M", major), ("N", minor), ("P", patch), ("B", build)];
    let padded = template.replace('Y', &format!("{minor:02}"));
    parts.iter().fold(padded, |text, (letter, number)| {
        text.replace(letter, &number.to_string())
    })
}

impl World {
    fn release_tag(&self, (numbers, suffix): Built) -> String {
        spell(self.scheme.1[2], numbers) + suffix
    }

    fn floating_tag(&self, (follows, variant): Floating) -> Option<String> {
        let [major_tag, minor_tag, _] = self.scheme.1;
        Some(match follows {
            Follows::Minor(..) if minor_tag.is_empty() => return None,
            Follows::Minor(major, minor) => spell(minor_tag, [major, minor, 0, 0]) + variant,
            Follows::Major(major) => spell(major_tag, [major, 0, 0, 0]) + variant,
            Follows::Stable => format!("stable{variant}"),
            Follows::Latest => variant.strip_prefix('-').unwrap_or("latest").to_owned(),
        })
    }

    fn tags(&self, repository: &Repository) -> BTreeMap<String, Digest> {
        let releases = match &self.peer {
            Some(peer) if repository.as_str().ends_with("peer") => peer,
            _ => &self.releases,
        };
        let mut tags = BTreeMap::new();
        tags.extend(
            releases
                .iter()
                .chain(&self.noise)
                .map(|&built| (self.release_tag(built), digest(built))),
        );
        for (&floating, &held) in &self.floating {
            tags.extend(
                self.floating_tag(floating)
                    .map(|tag| (tag, digest((held, floating.1)))),
            );
        }
        tags
    }

    fn admits(&self, follows: Follows, [major, minor, ..]: Numbers) -> bool {
        match follows {
            Follows::Minor(its_major, its_minor) => (major, minor) == (its_major, its_minor),
            Follows::Major(its_major) => major == its_major && major != 0,
            Follows::Stable => (major, minor) < (2, 30),
            Follows::Latest => !self.is_capped || major < 10,
        }
    }

    fn greatest_admitted(&self, (follows, variant): Floating) -> Option<Numbers> {
        let holds_back = |peer: &&BTreeSet<Built>| {
            variant.is_empty() || peer.iter().any(|built| built.1 == variant)
        };
        let peer = self.peer.as_ref().filter(holds_back);
        let is_admitted = |built: &&Built| {
            built.1 == variant
                && self.admits(follows, built.0)
                && !self.withdrawn.contains(&built.0)
                && peer.is_none_or(|peer| peer.contains(built))
        };
        self.releases
            .iter()
            .filter(is_admitted)
            .map(|built| built.0)
            .max()
    }

    fn may_move(&self, floating: Floating, target: Numbers) -> bool {
        let (follows, variant) = floating;
        let Some(&now) = self.floating.get(&floating) else {
            return true;
        };
        let is_minor = matches!(follows, Follows::Minor(..));
        let is_known =
            self.releases.contains(&(now, variant)) && (!is_minor || self.admits(follows, now));
        if !is_known {
            return self.force && is_minor;
        }
        now < target || self.withdrawn.contains(&now)
    }

    fn config(&self) -> String {
        let skipped: Vec<_> = self
            .withdrawn
            .iter()
            .map(|&numbers| self.release_tag((numbers, "")))
            .collect();
        let mut config = format!(
            "images = ['a.test/app', 'a.test/peer']\nfloating = ['minor', 'major', 'latest']\n\
             variants = ['{}']\nskip-releases = {skipped:?}\nlockstep = {}\naliases.stable = '<2.30'\n",
            self.variants,
            self.peer.is_some()
        );
        if self.is_capped {
            config += "aliases.latest = '<10'\n";
        }
        if !self.scheme.0.is_empty() {
            config += &format!("releases = '{}'\n", self.scheme.0);
        }
        config
    }

    fn plan(&self) -> Plan {
        let policy = crate::config::parse("tagbuoy.toml", self.config().as_bytes()).unwrap();
        let lines = Lines {
            choice: LineChoice::All,
            ..Lines::default()
        };
        let request = Request {
            audience: None,
            image: policy.images().next().unwrap(),
            lines: &lines,
            force: if self.force {
                &Force::MinorTags
            } else {
                &Force::None
            },
            platforms: &[],
        };
        let tags = self.tags(request.image.repository);
        let mut snapshot = Snapshot::default();
        loop {
            let plan = plan(&request, &snapshot);
            let wants = snapshot.take_wants();
            if wants.is_empty() {
                return plan.unwrap();
            }
            for want in wants {
                snapshot.learn(self.answer(want, &tags));
            }
        }
    }

    fn answer(&self, want: Want, tags: &BTreeMap<String, Digest>) -> Fact {
        let lookup = |image: &ImageRef| tags.get(image.tag.as_ref()?.as_str()).cloned();
        match want {
            Want::Tags(name) => Fact::Tags(
                name.clone(),
                Ok(self.tags(&name).into_keys().collect::<BTreeSet<_>>().into()),
            ),
            Want::Digest(image) => {
                Fact::Digest(image.clone(), lookup(&image).ok_or(Failure::Missing))
            }
            Want::Blob(blob) => Fact::Blob(blob, Ok(())),
            Want::Platform(blob) => Fact::Platform(blob, Ok(None)),
            Want::Manifest(image) => {
                let index = manifest(image.digest.as_ref().unwrap()).into_bytes();
                Fact::Manifest(image, Ok(Manifest::parse(index, "").unwrap()))
            }
            other => panic!("publishing has no need of {other:?}"),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(400))]
    #[test]
    fn a_tag_goes_to_the_greatest_admitted_release_and_back_only_from_a_withdrawn_one(mut world in worlds()) {
        let sent = |write: Write| (write.tag.tag.to_string(), write.manifest.bytes.to_vec());
        let mut writes: BTreeMap<_, _> = world.plan().writes.into_iter().map(sent).collect();
        for floating in every_floating() {
            let Some(tag) = world.floating_tag(floating) else { continue };
            let expected = world.greatest_admitted(floating).filter(|target| world.may_move(floating, *target));
            let bytes = expected.map(|target| manifest(&digest((target, floating.1))).into_bytes());
            prop_assert_eq!(writes.remove(&tag), bytes, "{}", tag);
            world.floating.extend(expected.map(|target| (floating, target)));
        }
        prop_assert!(writes.is_empty(), "a write to something that is no floating tag: {:?}", writes);
        prop_assert!(world.plan().writes.is_empty(), "a second run writes again");
    }
}
