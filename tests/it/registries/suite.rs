//! One suite for every registry, modelled or real.

use super::{APP, PRIVATE, hosted, pod_with};
use crate::support::*;

macro_rules! modelled {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let behaviour = hosted::$name();
            Suite { registry: Registry::with(behaviour.clone()), behaviour, authority: None, private: PRIVATE }.run();
        }
    )*};
}

modelled!(
    ghcr,
    docker_hub,
    registry_k8s_io,
    quay,
    ecr,
    ecr_public,
    artifact_registry,
    acr,
    gitlab,
    harbor,
    artifactory
);

#[test]
fn open_distribution() {
    let Some(registry) = distribution() else {
        return;
    };
    Suite {
        registry,
        behaviour: Behaviour::default(),
        authority: None,
        private: PRIVATE,
    }
    .run();
}

#[test]
fn distribution_with_tls_and_htpasswd() {
    let Some((registry, authority)) = secured_distribution() else {
        return;
    };
    let behaviour = Behaviour {
        auth: Auth::Basic,
        ..Behaviour::default()
    };
    Suite {
        registry,
        behaviour,
        authority: Some(authority),
        private: PRIVATE,
    }
    .run();
}

#[test]
fn gitea() {
    let Some(Gitea { registry, .. }) = Gitea::start() else {
        return;
    };
    let behaviour = Behaviour {
        auth: Auth::Token,
        ..Behaviour::default()
    };
    Suite {
        registry,
        behaviour,
        authority: None,
        private: "registry.acme.internal/hidden/app",
    }
    .run();
}

struct Suite {
    registry: Registry,
    behaviour: Behaviour,
    authority: Option<String>,
    /// A repository that needs a login.
    private: &'static str,
}

impl Suite {
    fn run(&self) {
        self.finds_every_media_type_by_head();
        self.tells_missing_from_denied();
        self.reads_a_long_tag_list_to_its_end();
        if self.behaviour.read_only {
            self.registry.seed(APP, ["v3.0.0"]);
            self.publish("3.0").exits(1).says("405");
        } else {
            self.publishes_the_same_bytes_once();
            self.moves_a_tag_unless_it_is_immutable();
        }
    }

    fn tagbuoy(&self, images: &[String], args: &str, logs_in: bool) -> Outcome {
        let project = pod_with(images);
        let mut config = "audience = 'private'\n".to_owned();
        if let Some(pem) = &self.authority {
            config += "[registries.\"registry.acme.internal\"]\nca-file = \"ca.pem\"\n";
            project.write("ca.pem", pem);
        }
        project.write("tagbuoy.toml", config);
        self.registry.forget_requests();
        let run = project.tagbuoy(args).arg("-v").against(&self.registry);
        let outcome = if logs_in {
            run.logged_in(&self.registry)
        } else {
            run
        }
        .json();
        outcome.never_says(PASSWORD).never_says(TOKEN_PREFIX)
    }

    /// With as few rights as the registry allows.
    fn read(&self, images: &[String], args: &str) -> Outcome {
        self.tagbuoy(images, args, self.behaviour.auth == Auth::Basic)
    }

    fn publish(&self, line: &str) -> Outcome {
        self.tagbuoy(&[], &format!("publish --image {APP} --line {line}"), true)
    }

    fn finds_every_media_type_by_head(&self) {
        let push = |(n, kind)| {
            self.registry
                .push(APP, &format!("kind{n}"), &Image::of_type(kind, "app"))
        };
        let digests: Vec<_> = MEDIA_TYPES.into_iter().enumerate().map(push).collect();
        let images: Vec<_> = (0..4).map(|n| format!("{APP}:kind{n}")).collect();
        assert_eq!(
            self.read(&images, "check")
                .exits(0)
                .rows("references", "digest"),
            digests
        );
        // Only an index is fetched, for its entries.
        let is_fetched = |digest: &&String| self.registry.count("GET", digest) > 0;
        assert!(
            digests
                .iter()
                .filter(is_fetched)
                .eq([&digests[1], &digests[3]])
        );
        assert_eq!(self.registry.count("GET", "/manifests/kind"), 0);
        let deep = self
            .read(&images, "check --deep --platform linux/amd64")
            .exits(0);
        assert_eq!(deep.rows("references", "digest"), digests);
    }

    fn tells_missing_from_denied(&self) {
        self.registry.seed(self.private, ["v1"]);
        let images = [
            format!("{APP}:absent"),
            format!("{APP}-absent:v1"),
            format!("{}:v1", self.private),
        ];
        // ECR Public has no private repositories.
        let is_public = self.behaviour.challenge_scope == Some("aws");
        let anonymous = match self.behaviour.auth {
            Auth::Basic => ["denied"; 3],
            Auth::Token if self.behaviour.hides_absence => ["missing", "denied", "denied"],
            Auth::Token if !is_public => ["missing", "missing", "denied"],
            _ => ["missing", "missing", "found"],
        };
        assert_eq!(
            self.tagbuoy(&images, "check --anonymous", true)
                .exits(1)
                .statuses(),
            anonymous
        );
        assert_eq!(
            self.tagbuoy(&images, "check", true).exits(1).statuses(),
            ["missing", "missing", "found"]
        );
    }

    fn reads_a_long_tag_list_to_its_end(&self) {
        let newest = self.registry.push(APP, "v1.2.3", &Image::new("old"));
        // Gitea, which is seeded request by request, pages only when it is asked to.
        let count = if self.private == PRIVATE { 1100 } else { 110 };
        (0..count).for_each(|n| self.registry.tag(APP, &format!("v1.2.3-build{n}"), &newest));
        self.registry.seed(APP, ["v1.2.4"]);
        let outcome = self
            .read(&[], &format!("publish --dry-run --image {APP} --line 1.2"))
            .exits(0);
        assert_eq!(
            outcome.rows("tags", "tag release applied"),
            ["v1.2 v1.2.4 false"]
        );
        assert_eq!(
            self.registry.count("GET", "push") + self.registry.count("PUT", ""),
            0
        );
    }

    fn publishes_the_same_bytes_once(&self) {
        for (minor, kind) in MEDIA_TYPES.into_iter().enumerate() {
            let (image, line) = (Image::of_type(kind, "release"), format!("2.{minor}"));
            self.registry.push(APP, &format!("v{line}.0"), &image);
            self.publish(&line).exits(0);
            assert_eq!(
                self.registry.manifest(APP, &format!("v{line}")),
                Some(image.bytes),
                "{kind}"
            );
        }
        assert_eq!(
            self.publish("2.0").exits(0).rows("tags", "state"),
            ["current"]
        );
        assert_eq!(self.registry.count("PUT", ""), 0);
    }

    fn moves_a_tag_unless_it_is_immutable(&self) {
        self.registry.seed(APP, ["v2.0.1"]);
        let outcome = self.publish("2.0");
        let release = if self.behaviour.immutable.is_some() {
            assert_eq!(outcome.exits(1).says("patch").rules(), ["immutable-tag"]);
            "v2.0.0"
        } else {
            outcome.exits(0);
            "v2.0.1"
        };
        assert_eq!(
            self.registry.digest(APP, "v2.0"),
            self.registry.digest(APP, release)
        );
    }
}
