//! The Action, with a release server, a registry and GitHub on loopback.

mod runner;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::*;
use crate::support::github::GITHUB_TOKEN;
use runner::{Finished, Job};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// A scene whose GitHub also serves a release of the Action.
struct Workflow {
    scene: Scene,
    action: PathBuf,
    /// Holds the release's files in `dist/`.
    files: Project,
}

impl Workflow {
    fn new() -> Option<Self> {
        tool("bash").and(tool("curl"))?;
        let (scene, files) = (Scene::new(""), Project::without_git());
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
        assert!(pack(&files, TAG));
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
        Some(Self {
            scene,
            action: SOURCE.into(),
            files,
        })
    }

    fn archive(&self, suffix: &str) -> PathBuf {
        self.files.path(format!(
            "dist/tagbuoy-{TAG}-x86_64-unknown-linux-musl.tar.gz{suffix}"
        ))
    }

    /// `context` adds to, or replaces, that of a job that uses the Action at [`TAG`].
    fn run(&self, context: &[(&str, &str)]) -> Finished {
        let standing = [
            ("github.action_repository", "acme/tagbuoy"),
            ("github.action_ref", TAG),
            ("github.token", GITHUB_TOKEN),
        ];
        let mut variables = self.scene.github.variables().to_vec();
        // The toolchain's own `cargo` comes first, since rustup's finds no toolchain in an empty HOME.
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        variables.push((
            "PATH",
            format!("{toolchain}:{}", std::env::var("PATH").unwrap()),
        ));
        variables.push(("CARGO_NET_OFFLINE", "true".into()));
        let context = standing
            .iter()
            .chain(context)
            .map(|&(name, value)| (name, value.into()))
            .collect();
        Job {
            workspace: &self.scene.project,
            action: &self.action,
            cache: &self.files.home(),
            context,
            variables,
        }
        .run()
    }

    /// Swaps the Action's source for a crate that builds in a moment and prints `word` and its arguments.
    fn with_source_that_prints(&mut self, word: &str) {
        let package = format!("name = \"tagbuoy\"\nversion = \"{}\"\n", &TAG[1..]);
        let main = format!(
            "fn main() {{ println!(\"{word} {{:?}}\", std::env::args().skip(1).collect::<Vec<_>>()) }}"
        );
        self.files.write(
            "action/Cargo.toml",
            format!("[package]\n{package}edition = \"2024\"\n[workspace]\n"),
        );
        self.files.write(
            "action/Cargo.lock",
            format!("version = 4\n\n[[package]]\n{package}"),
        );
        self.files
            .write("action/src/main.rs", main)
            .write("action/config/data", "");
        for file in [
            "action.yml",
            ".github/action/download.sh",
            ".github/action/build.sh",
            ".github/action/run.sh",
        ] {
            self.files.write(
                format!("action/{file}"),
                fs::read(Path::new(SOURCE).join(file)).unwrap(),
            );
        }
        self.action = self.files.path("action");
    }
}

fn pack(files: &Project, tag: &str) -> bool {
    let mut command = files.command(Path::new(SOURCE).join(".github/action/pack.sh"));
    command
        .args(["build", tag, "x86_64-unknown-linux-musl", "dist"])
        .output()
        .unwrap()
        .status
        .success()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

#[test]
fn check_fails_the_step_with_an_annotation_a_summary_and_outputs() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    let job = workflow.run(&[]);
    assert_eq!(
        ["exit-code", "changed", "tags"].map(|name| &*job.outputs[name]),
        ["1", "false", "[]"],
        "{}",
        job.outcome
    );
    assert_eq!(
        parsed(&fs::read_to_string(&job.outputs["report"]).unwrap())["findings"][0]["rule"],
        "missing"
    );
    assert!(job.summary.contains("deploy/pod.yaml") && Path::new(&job.outputs["binary"]).is_file());
    job.outcome
        .exits(1)
        .says("checksum is right")
        .says("::error file=deploy/pod.yaml,line=6,");
    workflow
        .run(&[("inputs.since", "HEAD")])
        .outcome
        .exits(0)
        .says("1 old finding");
}

#[test]
fn release_opens_pull_requests_and_says_so_in_its_outputs() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    workflow.scene.project.write("tagbuoy.toml", "");
    let release = |dry_run| {
        let job = workflow.run(&[
            ("inputs.command", "release --pr"),
            ("inputs.images", CCM),
            ("inputs.dry-run", dry_run),
        ]);
        (job.outcome.never_says(GITHUB_TOKEN), job.outputs)
    };
    release("yes").0.exits(2).says("dry-run");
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
fn a_download_with_a_wrong_or_missing_checksum_is_never_run() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    fs::write(
        workflow.archive(".sha256"),
        format!("{}  archive\n", "0".repeat(64)),
    )
    .unwrap();
    workflow
        .run(&[])
        .outcome
        .exits(1)
        .says("does not match its checksum");
    fs::remove_file(workflow.archive(".sha256")).unwrap();
    workflow
        .run(&[])
        .outcome
        .exits(1)
        .says("could not be downloaded, so");
    assert_eq!(workflow.scene.registry.requests().len(), 0);
}

#[test]
fn a_release_is_not_packed_under_another_version() {
    let Some(workflow) = Workflow::new() else {
        return;
    };
    assert!(!pack(&workflow.files, "v99.0.0"));
}

#[test]
fn without_a_release_the_source_is_built_and_cached_by_its_content() {
    let Some(mut workflow) = Workflow::new() else {
        return;
    };
    workflow.with_source_that_prints("first");
    let commit = [(
        "github.action_ref",
        "0123456789abcdef0123456789abcdef01234567",
    )];
    workflow
        .run(&commit)
        .outcome
        .exits(0)
        .says("Compiling")
        .says("first [");
    assert_eq!(
        workflow.scene.github.requests().len(),
        0,
        "a commit pin must not get a release's binary"
    );
    workflow
        .run(&[("github.action_repository", "fork/tagbuoy")])
        .outcome
        .never_says("Compiling")
        .says("first [");
    workflow
        .run(&[("github.action_ref", "")])
        .outcome
        .never_says("Compiling")
        .says("first [");
    workflow
        .run(&[("github.action_ref", TAG.rsplit_once('.').unwrap().0)])
        .outcome
        .says("checksum is right");

    workflow.with_source_that_prints("second");
    workflow.run(&commit).outcome.exits(0).says("second [");
}

#[test]
fn inputs_become_arguments_and_are_never_expanded() {
    let Some(mut workflow) = Workflow::new() else {
        return;
    };
    workflow.with_source_that_prints("got");
    let run = |inputs: &[(&str, &str)]| {
        workflow
            .run(&[inputs, &[("github.action_ref", "main")]].concat())
            .outcome
    };
    let expected = [
        "check",
        "--format",
        "github",
        "--image=a/b",
        "--image=c/d",
        "--image=e/f",
        "--config=my config.toml",
        "--branch",
        "two words",
        "$(echo x)",
        "*",
        "--",
        "my docs",
        "-rf",
    ];
    run(&[
        ("inputs.images", "a/b, c/d\ne/f\n"),
        ("inputs.config", "my config.toml"),
        ("inputs.args", "--branch 'two words'\n\"$(echo x)\" *"),
        ("inputs.paths", "my docs\r\n\n  -rf\n"),
    ])
    .says(&format!("got {expected:?}"));
    run(&[("inputs.paths", "deploy 'my docs'")]).says(r#""--", "deploy", "my docs"]"#);
    run(&[("inputs.args", "'unclosed")])
        .exits(2)
        .never_says("got [");
    run(&[("inputs.working-directory", "nowhere")])
        .exits(2)
        .never_says("got [");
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
        let workflow = workflow.replace(&format!("OWNER/tagbuoy@{TAG}"), "./");
        assert!(
            workflow.contains("uses: ./"),
            "the recipes name another version"
        );
        project.write(
            format!(".github/workflows/{index}.yml"),
            format!("name:{workflow}"),
        );
    }
    let output = project.command(actionlint).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
