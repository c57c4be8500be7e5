//! The Action, with a release server, a registry and GitHub on loopback.

mod runner;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use super::*;
use crate::support::github::GITHUB_TOKEN;
use runner::{Finished, Job};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const TARGET: &str = "x86_64-unknown-linux-musl";

/// A scene whose GitHub also serves a release of the Action.
struct Workflow {
    scene: Scene,
    act: PathBuf,
    /// Holds the Action in `action/`, and the release's files in `dist/`.
    files: Project,
}

impl Workflow {
    fn new() -> Option<Self> {
        let act = tool("curl").and(tool("act"))?;
        let (scene, files) = (Scene::new(""), Project::without_git());
        let workflow = Self { scene, act, files };
        let Self { scene, files, .. } = &workflow;
        for file in ["action.yml", "LICENSE"] {
            files.write(
                format!("action/{file}"),
                fs::read(Path::new(SOURCE).join(file)).unwrap(),
            );
        }
        for script in fs::read_dir(Path::new(SOURCE).join(".github/action"))
            .unwrap()
            .flatten()
        {
            files.write(
                Path::new("action/.github/action").join(script.file_name()),
                fs::read(script.path()).unwrap(),
            );
        }
        workflow.give_source_that_prints("released");
        // The archive holds a launcher: compressing a debug build would take most of the suite's time.
        let (binary, endpoint) = (env!("CARGO_BIN_EXE_tagbuoy"), scene.registry.url());
        files.write(
            "build/tagbuoy",
            format!("#!/bin/sh\nexec '{binary}' '--endpoint=*={endpoint}' \"$@\"\n"),
        );
        assert!(
            files
                .command("chmod")
                .args(["+x", "build/tagbuoy"])
                .status()
                .unwrap()
                .success()
        );
        assert!(workflow.pack(TAG));
        let dist = files.path("dist");
        scene.github.intercept(move |request, serve| {
            match request
                .path
                .strip_prefix(&format!("/acme/tagbuoy/releases/download/{TAG}/"))
            {
                Some(name) => fs::read(dist.join(name)).map_or(Response::new(404), |bytes| {
                    Response::new(200).body("application/octet-stream", bytes)
                }),
                None => serve(),
            }
        });
        Some(workflow)
    }

    fn pack(&self, tag: &str) -> bool {
        let mut command = self.files.command("bash");
        command.args([
            "action/.github/action/pack.sh",
            "build",
            tag,
            TARGET,
            "dist",
        ]);
        command.output().unwrap().status.success()
    }

    fn archive(&self, suffix: &str) -> PathBuf {
        self.files
            .path(format!("dist/tagbuoy-{TAG}-{TARGET}.tar.gz{suffix}"))
    }

    fn run(&self, pin: &str, base: Option<&str>, inputs: &[(&str, &str)]) -> Finished {
        let mut variables = self.scene.github.variables().to_vec();
        // The toolchain's own `cargo` comes first, since rustup's finds no toolchain in an empty HOME.
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        variables.push((
            "PATH",
            format!("{toolchain}:{}", std::env::var("PATH").unwrap()),
        ));
        variables.push(("CARGO_NET_OFFLINE", "true".into()));
        Job {
            act: &self.act,
            workspace: &self.scene.project,
            action: &self.files.path("action"),
            uses: &format!("acme/tagbuoy@{pin}"),
            inputs,
            base,
            token: GITHUB_TOKEN,
            variables,
        }
        .run()
    }

    /// Runs one of the Action's scripts alone, from a checkout at `folder`.
    fn script(&self, folder: &Path, name: &str, variables: &[(&str, &str)]) -> Outcome {
        let temp = Project::without_git();
        let mut command = self.scene.project.command("bash");
        command
            .arg(folder.join(".github/action").join(name))
            .env("GITHUB_ACTION_PATH", folder);
        command
            .env("RUNNER_TEMP", temp.dir())
            .env("GITHUB_OUTPUT", temp.path("output"));
        command
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")])
            .envs(self.scene.github.variables());
        command
            .envs(variables.iter().copied())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Outcome::of(command.spawn().unwrap())
    }

    fn download(&self, repository: &str, pin: &str) -> Outcome {
        self.script(
            &self.files.path("action"),
            "download.sh",
            &[("ACTION_REPOSITORY", repository), ("ACTION_REF", pin)],
        )
    }

    /// The Action's source is a crate that builds in a moment, and prints `word` and its arguments.
    fn give_source_that_prints(&self, word: &str) {
        let package = format!("name = \"tagbuoy\"\nversion = \"{}\"\n", &TAG[1..]);
        let main = format!(
            "fn main() {{ println!(\"{word} {{:?}}\", std::env::args().skip(1).collect::<Vec<_>>()) }}"
        );
        self.files
            .write(
                "action/Cargo.toml",
                format!("[package]\n{package}edition = \"2024\"\n[workspace]\n"),
            )
            .write(
                "action/Cargo.lock",
                format!("version = 4\n\n[[package]]\n{package}"),
            )
            .write("action/src/main.rs", main)
            .write("action/config/data", "");
    }
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

#[test]
fn the_gate_fails_only_on_what_a_pull_request_adds() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    let project = &workflow.scene.project;
    project.git(&["checkout", "-q", "--detach"]);
    let gate = || workflow.run(COMMIT, Some("main"), &[("since", "auto")]);
    project.write("README.md", "Words").commit("Harmless");
    gate()
        .outcome
        .exits(0)
        .says("checksum is right")
        .says("1 old finding");

    project
        .write("deploy/new.yaml", ccm_pod("v2.5.9"))
        .commit("Harmful");
    let job = gate();
    job.outcome
        .exits(1)
        .says("::error file=deploy/new.yaml,line=6,");
    assert_eq!(
        ["exit-code", "changed", "tags"].map(|name| &*job.outputs[name]),
        ["1", "false", "[]"]
    );
    assert_eq!(job.report["findings"][0]["rule"], "missing");
    let result = &job.sarif["runs"][0]["results"][0];
    let fingerprints = result["partialFingerprints"].as_object().unwrap();
    assert_eq!(Vec::from_iter(fingerprints.keys()), ["tagbuoy/v1"]);
}

#[test]
fn release_opens_pull_requests_and_says_so_in_its_outputs() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    workflow.scene.project.write("tagbuoy.toml", "");
    let release = |dry_run| {
        let job = workflow.run(
            TAG,
            None,
            &[
                ("command", "release --pr"),
                ("images", CCM),
                ("dry-run", dry_run),
            ],
        );
        (job.outcome.never_says(GITHUB_TOKEN), job.outputs)
    };
    release("yes")
        .0
        .exits(1)
        .says("'dry-run' must be true or false");
    assert_eq!(release("true").1["changed"], "false");
    assert_eq!(workflow.scene.writes(), (0, 0, 0));

    let (outcome, outputs) = release("false");
    outcome.exits(0);
    workflow.scene.assert_converged();
    assert_eq!(outputs["changed"], "true");
    assert_eq!(
        parsed(&outputs["tags"]),
        json!([format!("{CCM}:v2.4"), format!("{CCM}:v2.5")])
    );
    assert_eq!(
        parsed(&outputs["pull-requests"]).as_array().unwrap().len(),
        3
    );
    assert_eq!(release("false").1["changed"], "false");
}

#[test]
fn other_source_is_built_and_its_inputs_are_never_expanded() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    workflow.give_source_that_prints("got");
    let expected = [
        "check",
        "--format",
        "github",
        "--image=a/b",
        "--image=c/d",
        "--image=e/f",
        "--config=my config.toml",
        "--run=make 'a  b' $X",
        "--branch",
        "two words",
        "$(echo x)",
        "*",
        "--",
        "my docs",
        "-rf",
    ];
    let inputs = [
        ("images", "a/b, c/d\ne/f\n"),
        ("config", "my config.toml"),
        ("run", "make 'a  b' $X"),
        ("args", "--branch 'two words'\n\"$(echo x)\" *"),
        ("paths", "my docs\r\n\n  -rf\n"),
    ];
    workflow
        .run(COMMIT, None, &inputs)
        .outcome
        .exits(0)
        .says("is not that of release")
        .says(&format!("got {expected:?}"));

    let run = |input| {
        workflow.script(
            &workflow.files.path("action"),
            "run.sh",
            &[("BINARY", "echo"), input],
        )
    };
    run(("INPUT_PATHS", "deploy 'my  docs'")).says("-- deploy my  docs");
    for (command, arguments) in [
        ("release", "release --format github --image=a/b --dry-run\n"),
        ("check", "check --format github --image=a/b\n"),
        ("preflight", "preflight --format github\n"),
    ] {
        let inputs = [
            ("BINARY", "echo"),
            ("INPUT_COMMAND", command),
            ("INPUT_IMAGES", "a/b"),
            ("INPUT_DRY_RUN", "true"),
        ];
        let outcome = workflow.script(&workflow.files.path("action"), "run.sh", &inputs);
        assert_eq!(outcome.stdout, arguments);
    }
    run(("INPUT_PUBLISHED", "true")).says("--published");
    run(("INPUT_PUBLISHED", "yes")).exits(2);
    run(("INPUT_ARGS", "'unclosed"))
        .exits(2)
        .never_says("--format");
    run(("INPUT_WORKING_DIRECTORY", "nowhere"))
        .exits(2)
        .never_says("--format");
}

#[test]
fn only_a_sound_download_is_installed() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    let download = || workflow.download("acme/tagbuoy", TAG);
    workflow
        .download("acme/tagbuoy", "v0")
        .says("checksum is right");
    for repository in ["fork/tagbuoy", ""] {
        workflow
            .download(repository, TAG)
            .exits(0)
            .says("building from source");
    }
    fs::write(
        workflow.archive(".sha256"),
        format!("{}  archive\n", "0".repeat(64)),
    )
    .unwrap();
    download().exits(1).says("does not match its checksum");
    fs::remove_file(workflow.archive(".sha256")).unwrap();
    download().exits(1).says("could not be downloaded, so");
    fs::write(workflow.archive(""), "<html>Sign in</html>").unwrap();
    download().exits(0).says("building from source");
}

#[test]
fn inside_another_composite_action_it_uses_its_own_release() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    let folder = workflow.files.path(format!("_actions/acme/tagbuoy/{TAG}"));
    fs::create_dir_all(folder.parent().unwrap()).unwrap();
    fs::rename(workflow.files.path("action"), &folder).unwrap();
    let outer = [("ACTION_REPOSITORY", "acme/outer"), ("ACTION_REF", "main")];
    workflow
        .script(&folder, "download.sh", &outer)
        .exits(0)
        .says("checksum is right");
}

#[test]
fn a_release_is_not_packed_under_another_version() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    assert!(!workflow.pack("v99.0.0"));
}

#[test]
fn cargo_binstall_looks_for_the_archive_that_is_packed() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    let manifest: toml::Table = include_str!("../../../../Cargo.toml").parse().unwrap();
    let url = manifest["package"]["metadata"]["binstall"]["pkg-url"]
        .as_str()
        .unwrap();
    let url = url
        .replace("{ name }", "tagbuoy")
        .replace("v{ version }", TAG)
        .replace("{ target }", TARGET);
    let name = url
        .strip_prefix(&format!("{{ repo }}/releases/download/{TAG}/"))
        .unwrap();
    assert!(workflow.files.path("dist").join(name).is_file(), "{url}");
}

#[test]
fn the_release_workflows_command_floats_the_image() {
    const IMAGE: &str = "ghcr.io/acme/tagbuoy";
    let (project, registry) = (Project::new(), Registry::start());
    project.write(
        ".github/image.toml",
        include_str!("../../../../.github/image.toml"),
    );
    registry.push(
        IMAGE,
        "v1.2.0",
        &Image::index("release", &["linux/amd64", "linux/arm64"]),
    );
    let workflow = include_str!("../../../../.github/workflows/release.yml");
    let (_, command) = workflow
        .lines()
        .find_map(|line| line.split_once("amd64/tagbuoy "))
        .unwrap();
    let args = command
        .replace("\"$IMAGE\"", IMAGE)
        .replace("\"$GITHUB_REF_NAME\"", "v1.2.0");
    project.tagbuoy(&args).against(&registry).run().exits(0);
    for floating in ["v1.2", "v1", "latest"] {
        assert_floats(&registry, IMAGE, floating, "v1.2.0");
    }
}

#[test]
fn the_actions_floating_tags_follow_the_newest_release_in_their_range() {
    let Some(bash) = tool("bash") else { return };
    let project = Project::with(&[]);
    let remote = project.add_remote();
    for release in ["v0.9.0", "v0.10.0", "v0.9.1"] {
        project
            .commit(release)
            .git(&["tag", "-a", "-m", release, release]);
        let mut command = project.command(&bash);
        let output = command
            .arg(Path::new(SOURCE).join(".github/action/move-tags.sh"))
            .arg(release)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let tags = project.git(&[
        "-C",
        remote.to_str().unwrap(),
        "tag",
        "--format=%(refname:short) %(subject)",
    ]);
    assert_eq!(tags, "v0 v0.10.0\nv0.10 v0.10.0\nv0.9 v0.9.1");
}

#[test]
fn the_workflows_among_the_recipes_pass_actionlint() {
    let Some(actionlint) = tool("actionlint") else {
        return;
    };
    let (project, recipes) = (
        Project::new(),
        fs::read_to_string(Path::new(SOURCE).join("docs/recipes.md")).unwrap(),
    );
    // As a local action, its inputs and outputs are checked too.
    project.write(
        "action.yml",
        fs::read(Path::new(SOURCE).join("action.yml")).unwrap(),
    );
    let workflows: Vec<_> = recipes
        .split("```")
        .filter_map(|block| block.strip_prefix("yaml\nname:"))
        .collect();
    assert_eq!(workflows.len(), 8);
    for (index, workflow) in workflows.iter().enumerate() {
        let workflow = workflow.replace("<OWNER>/tagbuoy@<COMMIT>", "./");
        assert!(
            workflow.contains("uses: ./"),
            "the recipes name the Action in another way"
        );
        project.write(
            format!(".github/workflows/{index}.yml"),
            format!("name:{workflow}"),
        );
    }
    let output = project.command(actionlint).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
