//! Floating tags, release lines, and the branches and pull requests of `release`.

mod action;
mod all_branches;
mod audit;
mod channels;
mod ci;
mod commits;
mod components;
mod generators;
mod gitea;
mod gitlab;
mod left_behind;
mod lines;
mod mirrors;
mod publish;
mod publish_faults;
mod pull_faults;
mod pulls;
mod recovery;
mod schemes;
mod scope;
mod sharing;
mod stackit;
mod stored;

use crate::support::github::GitHub;
use crate::support::*;

const CCM: &str = "registry.acme.internal/acme/ccm";
const CSI: &str = "registry.acme.internal/acme/csi";
const BRANCHES: [&str; 2] = ["release-v2.4", "release-v2.5"];

fn pod(reference: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n    - name: app\n      image: {reference}\n"
    )
}

fn ccm_pod(tag: &str) -> String {
    pod(&format!("{CCM}:{tag}"))
}

/// A config that owns [`CCM`], followed by `more`.
fn config(more: &str) -> String {
    format!("images = [\"{CCM}\"]\n{more}\n")
}

/// `main` and [`BRANCHES`], all with a pod on `tag`.
fn project_on(tag: &str, settings: &str) -> Project {
    let project = Project::with(&[
        ("tagbuoy.toml", &config(settings)),
        ("deploy/pod.yaml", &ccm_pod(tag)),
    ]);
    project.branches(&BRANCHES);
    project
}

/// Runs `args` outside any repository, with [`config`].
fn run_with(settings: &str, args: &str, registry: &Registry) -> Outcome {
    let project = Project::without_git();
    project.write("tagbuoy.toml", config(settings));
    project.tagbuoy(args).against(registry).json()
}

/// Two lines with no floating tag yet.
fn released() -> Registry {
    let registry = Registry::start();
    registry.seed(CCM, ["v2.4.6", "v2.4.7", "v2.5.0", "v2.5.1"]);
    registry
}

/// Asserts that `floating` exists and is the same image as `release`.
#[track_caller]
fn assert_floats(registry: &Store, repository: &str, floating: &str, release: &str) {
    let digest = registry
        .digest(repository, release)
        .expect("the release was seeded");
    assert_eq!(
        registry.digest(repository, floating),
        Some(digest),
        "{repository}:{floating} should be {release}"
    );
}

/// A hosted project whose three branches all name a tag that was never pushed.
struct Scene {
    registry: Registry,
    project: Project,
    github: GitHub,
}

impl Scene {
    fn new(settings: &str) -> Self {
        Self::of(project_on("release-v2.4", settings))
    }

    fn of(project: Project) -> Self {
        Self {
            registry: released(),
            github: GitHub::hosting(&project),
            project,
        }
    }

    fn tagbuoy(&self, args: &str) -> Run {
        self.project
            .tagbuoy(args)
            .against(&self.registry)
            .on(&self.github)
    }

    /// Runs `release --pr`, which must succeed, and returns each pull request's base and action.
    #[track_caller]
    fn propose(&self) -> Vec<String> {
        let mut rows = self
            .tagbuoy("release --pr")
            .json()
            .exits(0)
            .rows("pull_requests", "base action");
        rows.sort();
        rows
    }

    /// Registry PUTs, API writes and pushed branches so far.
    fn writes(&self) -> (usize, usize, usize) {
        let (api, pushes) = self.github.writes();
        (self.registry.count("PUT", ""), api, pushes)
    }

    /// Asserts that `base` has one open pull request, whose one commit puts the pod on `tag`.
    #[track_caller]
    fn assert_proposes(&self, base: &str, tag: &str) {
        let pull = self.github.open_pull(base);
        assert_eq!(pull.head, format!("tagbuoy/{base}"));
        assert_eq!(self.github.ahead(base, &pull.head), 1);
        assert_eq!(
            self.github.file(&pull.head, "deploy/pod.yaml"),
            ccm_pod(tag).trim_end()
        );
    }

    #[track_caller]
    fn assert_converged(&self) {
        assert_floats(&self.registry, CCM, "v2.4", "v2.4.7");
        assert_floats(&self.registry, CCM, "v2.5", "v2.5.1");
        for (base, tag) in [
            ("main", "v2.5"),
            ("release-v2.4", "v2.4"),
            ("release-v2.5", "v2.5"),
        ] {
            self.assert_proposes(base, tag);
        }
    }
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}
