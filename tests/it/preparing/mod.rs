//! A release's own commit: `init`, `rewrite --to`, and the gates before and after the push.

mod gates;
mod history;
mod init;
mod left_behind;
mod no_harm;
mod to;
mod versions;
mod wrapping;

use crate::support::{Outcome, Project, Registry};

const APP: &str = "ghcr.io/acme/app";
const NONE: [&str; 0] = [];
const RELEASES: [&str; 3] = ["1.0.0", "1.1.0", "1.2.0"];

/// The project `acme/app` on `main`, whose newest release is v1.2.1.
struct Scene {
    project: Project,
    registry: Registry,
}

impl Scene {
    /// In `files`, `APP` stands for the own image.
    fn new(files: &[(&str, &str)]) -> Self {
        let (project, registry) = (Project::new(), Registry::start());
        project.git(&[
            "remote",
            "add",
            "origin",
            "ssh://git@127.0.0.1:1/acme/app.git",
        ]);
        registry.seed(APP, ["v1.1.0", "v1.2.0", "v1.2.1"]);
        registry.tag(APP, "v1.2", "v1.2.1");
        let scene = Self { project, registry }.config("style = \"patch\"");
        for (path, text) in files {
            scene.write(path, text);
        }
        scene.project.commit("Start");
        scene
    }

    /// The same with no release yet.
    fn unreleased(config: &str) -> Self {
        let scene = Self {
            registry: Registry::start(),
            ..Self::new(&[])
        };
        scene.config(&format!("style = \"patch\"\n{config}"))
    }

    /// The same after each of [`RELEASES`] has had `files`.
    fn released(files: &[(&str, &str)], config: &str) -> Self {
        let scene = Self::unreleased(config);
        for version in RELEASES {
            scene.release(version, files);
        }
        scene
    }

    /// Commits `files` and a pod as [`at`] fills them in, tags that, and pushes the image.
    fn release(&self, version: &str, files: &[(&str, &str)]) {
        let tags = self.project.git(&["tag", "--sort=-version:refname"]);
        let last = tags.lines().next().map_or("0.8.0", |tag| &tag[1..]);
        for (path, text) in [("deploy.yaml", "image: APP:vNEW\n")].iter().chain(files) {
            self.write(path, &at(version, last, text));
        }
        let tag = format!("v{version}");
        self.project
            .commit("Release")
            .git(&["tag", "-am", "Release", &tag]);
        self.registry.seed(APP, [tag]);
    }

    /// A clone of its last commit alone.
    fn shallow_clone(self) -> Self {
        let project = Project::without_git();
        self.project.git(&["remote", "remove", "origin"]);
        let remote = self.project.add_remote();
        self.project.git(&["push", "--quiet", "--tags", "origin"]);
        let copy = project.home().join("remote.git");
        std::fs::rename(remote, &copy).unwrap();
        project.git(&[
            "clone",
            "--quiet",
            "--depth=1",
            &format!("file://{}", copy.display()),
            ".",
        ]);
        Self { project, ..self }
    }

    fn config(self, more: &str) -> Self {
        self.write("tagbuoy.toml", &format!("images = [\"APP\"]\n{more}"));
        self
    }

    fn on(self, branch: &str) -> Self {
        self.project.branches(&[branch]).checkout(branch);
        self
    }

    fn write(&self, path: &str, text: &str) {
        self.project.write(path, text.replace("APP", APP));
    }

    fn read(&self, path: &str) -> String {
        self.project.read(path).replace(APP, "APP")
    }

    fn run(&self, args: &str) -> Outcome {
        self.project.tagbuoy(args).against(&self.registry).json()
    }

    /// Rewrites, shows that a second run has nothing to do, and gives the first run's outcome.
    #[track_caller]
    fn rewrite(&self, args: &str) -> Outcome {
        let outcome = self.run(&format!("rewrite {args}")).exits(0);
        let again = self.run(&format!("rewrite {args}")).exits(0);
        assert_eq!(again.rows("edits", "path to"), NONE);
        outcome
    }

    /// The files that differ from the last commit, but for the config.
    fn changed(&self) -> Vec<String> {
        let names = self
            .project
            .git(&["diff", "--name-only", "--", ":!tagbuoy.toml"]);
        names.lines().map(str::to_owned).collect()
    }
}

/// `text` at a release: `NEW` stands for its version, and `LAST` for the one before.
fn at(version: &str, last: &str, text: &str) -> String {
    text.replace("NEW", version).replace("LAST", last)
}

/// Runs `rewrite ARGS` on `files`, in which `OLD` is to go from 1.2.1 to 1.2.2 and all else is to stay.
#[track_caller]
fn assert_moves(files: &[(&str, &str)], config: &str, args: &str) -> Outcome {
    let scene = Scene::new(&[]).config(&format!("style = \"patch\"\n{config}"));
    if !args.contains("--to") {
        scene.registry.seed(APP, ["v1.2.2"]);
    }
    scene.write("deploy.yaml", "image: APP:v1.2.1\n");
    for (path, text) in files {
        scene.write(path, &text.replace("OLD", "1.2.1"));
    }
    let outcome = scene.rewrite(args);
    assert_eq!(scene.read("deploy.yaml"), "image: APP:v1.2.2\n");
    for (path, text) in files {
        assert_eq!(scene.read(path), text.replace("OLD", "1.2.2"), "{path}");
    }
    outcome
}

const VALUES: &str = "image:\n  repository: APP\n  tag: \"\"\n";
const TEMPLATE: &str =
    "image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}\n";

/// A chart whose image takes its tag from `appVersion`.
fn chart(metadata: &str) -> [(&str, &str); 3] {
    [
        ("chart/Chart.yaml", metadata),
        ("chart/values.yaml", VALUES),
        ("chart/templates/pod.yaml", TEMPLATE),
    ]
}

fn images(tags: &[&str]) -> String {
    tags.iter()
        .map(|tag| format!("- image: APP:{tag}\n"))
        .collect()
}
