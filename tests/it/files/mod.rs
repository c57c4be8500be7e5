//! Finding references in files, and rewriting them.

#[path = "../../cases/mod.rs"]
#[allow(dead_code, reason = "the unit tests read more of the tables")]
mod cases;
mod forms;
mod harm;
mod indirect;
mod properties;
mod published;
mod reading;
mod real;
mod render;
mod rewriting;
mod rules;
mod standing;

use crate::support::{Outcome, Project, Registry};

const API: &str = "ghcr.io/acme/api";

/// A project on `release-v1.30` that owns [`API`], and a registry where `v1.30` is `v1.30.2`.
struct Scene {
    project: Project,
    registry: Registry,
}

impl Scene {
    /// In `files`, `API` stands for the own image.
    fn new(files: &[(&str, &str)]) -> Self {
        let (project, registry) = (Project::new(), Registry::start());
        project.git(&["symbolic-ref", "HEAD", "refs/heads/release-v1.30"]);
        registry.seed(API, ["v1.29.4", "v1.30.0", "v1.30.2"]);
        registry.tag(API, "v1.30", "v1.30.2");
        let scene = Self { project, registry }.config("");
        for (path, text) in files {
            scene.project.write(path, text.replace("API", API));
        }
        scene.project.commit("Start");
        scene
    }

    fn config(self, more: &str) -> Self {
        self.project
            .write("tagbuoy.toml", format!("images = [\"{API}\"]\n{more}"));
        self
    }

    fn run(&self, args: &str) -> Outcome {
        self.project.tagbuoy(args).against(&self.registry).json()
    }

    fn digest(&self, tag: &str) -> String {
        self.registry.digest(API, tag).unwrap()
    }

    fn read(&self, path: &str) -> String {
        self.project.read(path).replace(API, "API")
    }

    /// Rewrites, shows that a second run has nothing to do, and gives the first run's outcome.
    #[track_caller]
    fn rewrite(&self, args: &str) -> Outcome {
        let outcome = self.run(&format!("rewrite {args}")).exits(0);
        assert_eq!(
            self.run(&format!("rewrite --check {args}"))
                .exits(0)
                .rows("edits", "to"),
            NONE
        );
        outcome
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(
            self.project
                .git(&["status", "--porcelain", "--", ":!tagbuoy.toml"]),
            ""
        );
    }
}

const NONE: [&str; 0] = [];

fn findings(outcome: &Outcome) -> Vec<String> {
    sorted(outcome.rows("findings", "path line rule severity"))
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// A chart at `chart/` whose one container's image is `line`.
fn chart<'a>(metadata: &'a str, values: &'a str, line: &'a str) -> [(&'a str, &'a str); 3] {
    [
        ("chart/Chart.yaml", metadata),
        ("chart/values.yaml", values),
        ("chart/templates/pod.yaml", line),
    ]
}
