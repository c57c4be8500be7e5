//! What users install from elsewhere: dependencies, releases of charts, and the newest release.

mod dependencies;
mod published;
mod releases;
mod repositories;

use crate::support::charts::ChartRepository;
use crate::support::{Outcome, Project, Registry};

const URL: &str = "https://charts.vendor.io/stable";
const LIVING: &str = "quay.io/vendor/db:16.1";
const DEAD: &str = "quay.io/vendor/db:15.0";
const NONE: [&str; 0] = [];

/// A project, and a repository at [`URL`] whose `db` pulls [`DEAD`] at 1.0.0 and [`LIVING`] at 2.0.0.
struct Scene {
    project: Project,
    registry: Registry,
    charts: ChartRepository,
}

impl Scene {
    /// In `files`, `$URL` stands for the repository.
    fn new(files: &[(&str, &str)]) -> Self {
        let (project, registry) = (Project::new(), Registry::start());
        let charts = ChartRepository::on(&registry);
        charts.add("db", "1.0.0", DEAD).add("db", "2.0.0", LIVING);
        registry.seed_reference(LIVING);
        let scene = Self {
            project,
            registry,
            charts,
        };
        for (path, text) in files {
            scene.write(path, text);
        }
        scene.project.commit("Start");
        scene
    }

    fn write(&self, path: &str, text: &str) -> &Self {
        self.project.write(path, text.replace("$URL", URL));
        self
    }

    fn run(&self, args: &str) -> Outcome {
        self.project.tagbuoy(args).against(&self.registry).json()
    }
}

/// A `Chart.yaml` whose one dependency is named on line 5, and has its version on line 6.
fn depending(version: &str, more: &str) -> String {
    format!(
        "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n  - name: db\n    version: \"{version}\"\n    repository: $URL\n{more}"
    )
}

fn findings(outcome: &Outcome) -> Vec<String> {
    outcome.rows("findings", "path line rule severity")
}

/// Each image with its status.
fn images(outcome: &Outcome) -> Vec<String> {
    let rows = outcome.rows("references", "kind text status").into_iter();
    let mut rows: Vec<String> = rows
        .filter_map(|row| Some(row.strip_prefix("image ")?.into()))
        .collect();
    rows.sort();
    rows
}
