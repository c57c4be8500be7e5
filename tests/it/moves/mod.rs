//! Images that their vendors moved or withdrew: what `check` says, and what `rewrite` and `release` repair.

mod charts;
mod pulls;
mod rows;
mod traps;

use crate::support::*;

const OLD: &str = "docker.io/bitnami/redis:7.2.4";
const NEW: &str = "docker.io/bitnamilegacy/redis:7.2.4";
const NONE: [&str; 0] = [];

fn compose(image: &str) -> String {
    format!("services:\n  cache:\n    image: {image}\n")
}

/// A project with no config, and a registry that has [`NEW`].
struct Scene {
    project: Project,
    registry: Registry,
}

impl Scene {
    fn new(files: &[(&str, &str)]) -> Self {
        let registry = Registry::start();
        registry.seed_reference(NEW);
        Self {
            project: Project::with(files),
            registry,
        }
    }

    fn pulling(image: &str) -> Self {
        Self::new(&[("compose.yaml", &compose(image))])
    }

    fn run(&self, args: &str) -> Outcome {
        self.project.tagbuoy(args).against(&self.registry).json()
    }

    /// Runs `rewrite`, which must write nothing.
    #[track_caller]
    fn keeps(&self, code: i32) -> Outcome {
        let outcome = self.run("rewrite").exits(code);
        assert_eq!(self.project.git(&["status", "--short"]), "", "{outcome}");
        outcome
    }
}

fn outage() -> Response {
    Response::new(503).header("Retry-After", "600")
}

/// Answers every request that has `part` in its path with `status`.
fn deny(registry: &Registry, part: &'static str, status: u16) {
    registry.intercept(move |request, _| {
        request
            .path
            .contains(part)
            .then(|| error(status, "DENIED", "no"))
    });
}
