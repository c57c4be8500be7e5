//! The main job from start to end, on a small project and a loopback registry: `cargo run --example demo`.

#![allow(
    dead_code,
    unused_imports,
    reason = "the demo borrows only part of the test support"
)]

#[path = "../tests/it/support/charts.rs"]
mod charts;
#[path = "../tests/it/support/http.rs"]
mod http;
#[path = "../tests/it/support/project.rs"]
mod project;
#[path = "../tests/it/support/registry/mod.rs"]
mod registry;

use std::env;
use std::process::ExitCode;

use charts::ChartRepository;
use project::Project;
use registry::{Auth, Behaviour, Image, PASSWORD, Registry, USER};

/// When set, this program is `tagbuoy` itself, so the demo needs no second build.
const AS_TAGBUOY: &str = "TAGBUOY_DEMO_STEP";
const CONTROLLER: &str = "ghcr.io/acme/controller";

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
    spec:
      containers:
        - name: controller
          image: ghcr.io/acme/controller:release-v1.4
          imagePullPolicy: Always
        - name: probe
          image: registry.k8s.io/sig-storage/livenessprobe:v2.17.0
";

const README: &str = "\
# Controller

```sh
docker run --rm ghcr.io/acme/controller:release-v1.4 --help
kubectl apply -f https://github.com/acme/controller/releases/download/v1.5.1/crds.yaml
```
";

const CHART: &str = "\
apiVersion: v2
name: dashboard
version: 0.1.0
dependencies:
  - name: cache
    version: 4.x
    repository: https://charts.vendor.io/stable
";

/// The project's version, beside another project's number that comes to equal it.
fn constants(version: &str) -> String {
    format!("const Version = \"{version}\"\nconst MinimumPeer = \"1.5.1\"\n")
}

fn main() -> ExitCode {
    if env::var_os(AS_TAGBUOY).is_some() {
        return tagbuoy::cli::main();
    }
    match Demo::new().play() {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("The demo failed: {problem}");
            ExitCode::FAILURE
        }
    }
}

struct Demo {
    project: Project,
    registry: Registry,
}

impl Demo {
    fn new() -> Self {
        let config = format!("images = [\"{CONTROLLER}\"]\n");
        let project = Project::with(&[
            ("deploy.yaml", DEPLOYMENT),
            ("README.md", &README.replace("v1.5.1", "v1.5.0")),
            ("version.go", &constants("1.5.0")),
            ("tagbuoy.toml", &config),
        ]);
        project.git(&["tag", "v1.5.0"]);
        project
            .write("README.md", README)
            .write("version.go", constants("1.5.1"))
            .commit("Release v1.5.1")
            .git(&["tag", "v1.5.1"]);
        project.branches(&["release-v1.4", "release-v1.5"]);
        let demo = Self {
            project,
            registry: Registry::with(Behaviour {
                auth: Auth::Token,
                ..Behaviour::default()
            }),
        };
        demo.registry
            .seed_reference("registry.k8s.io/sig-storage/livenessprobe:v2.17.0");
        demo.registry
            .seed(&format!("{CONTROLLER}-dev"), ["release-v1.4"]);
        for tag in ["v1.4.9", "v1.4.10", "v1.5.0", "v1.5.1", "v1.6.0-rc.1"] {
            demo.push(tag);
        }
        demo
    }

    fn play(&self) -> Result<(), String> {
        println!("A project with the branches main, release-v1.4 and release-v1.5.");
        println!(
            "Every registry is played by one at {}.",
            self.registry.host()
        );
        self.step("Its files name a tag that was never released.", "check", 1)?;
        self.step("Give each release line a floating tag.", "publish", 0)?;
        self.step("Point this branch's files at its line.", "rewrite", 0)?;
        self.step("Now everything can be pulled.", "check", 0)?;
        self.project.commit("Follow the floating tag");
        self.step(
            "Write the commit of v1.6.0, which is not built yet. One constant followed the last releases, so it moves with no config.",
            "rewrite --to v1.6.0",
            0,
        )?;
        self.step(
            "Its pull request passes the gate.",
            "check --pending next",
            0,
        )?;
        self.project
            .commit("Release v1.6.0")
            .git(&["tag", "v1.6.0"]);
        self.push("v1.6.0");
        self.step(
            "The image is pushed. One command publishes its floating tag and mends the other branches.",
            "release --expect v1.6.0",
            0,
        )?;
        self.project.write("version.go", constants("1.5.1"));
        self.step(
            "Had that constant been forgotten, the tag's gate would catch it.",
            "check --expect v1.6.0",
            1,
        )?;
        self.project.git(&["checkout", "--quiet", "version.go"]);
        self.step(
            "The tagged files name the release, and it exists.",
            "check --expect v1.6.0",
            0,
        )?;
        self.step("Every line is on its newest release.", "audit", 0)?;

        ChartRepository::on(&self.registry).add("cache", "4.2.0", "quay.io/vendor/cache:7.0");
        self.registry.seed("quay.io/vendor/cache", ["7.2"]);
        self.project.write("dashboard/Chart.yaml", CHART);
        self.step(
            "A new chart depends on one whose default image is gone. None of the project's files names it.",
            "check --since HEAD",
            1,
        )
    }

    fn push(&self, tag: &str) {
        self.registry.push(
            CONTROLLER,
            tag,
            &Image::index(tag, &["linux/amd64", "linux/arm64"]),
        );
    }

    fn step(&self, caption: &str, arguments: &str, expected: i32) -> Result<(), String> {
        println!("\n# {caption}\n$ tagbuoy {arguments}");
        let mut command = self
            .project
            .command(env::current_exe().map_err(|error| error.to_string())?);
        command
            .args(arguments.split(' '))
            .args(["--endpoint", &format!("*={}", self.registry.url())]);
        command.envs(
            ["TERM", "NO_COLOR"]
                .into_iter()
                .filter_map(|name| Some((name, env::var_os(name)?))),
        );
        command.envs([
            (AS_TAGBUOY, "1"),
            ("GITHUB_API_URL", self.registry.url()),
            ("TAGBUOY_REGISTRY_HOST", self.registry.host()),
            ("TAGBUOY_REGISTRY_USERNAME", USER),
            ("TAGBUOY_REGISTRY_PASSWORD", PASSWORD),
        ]);
        match command.status().map_err(|error| error.to_string())? {
            status if status.code() == Some(expected) => Ok(()),
            status => Err(format!(
                "`tagbuoy {arguments}` should exit {expected}, but gave {status}"
            )),
        }
    }
}
