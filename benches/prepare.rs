//! Times `tagbuoy rewrite --to` on generated projects with three releases: `cargo bench --bench prepare`.
//!
//! It exits 1 if a target is missed. With a full clone and a version as its arguments, it times that instead.

#![allow(
    dead_code,
    unused_imports,
    reason = "the benchmark borrows only part of the test support"
)]

#[path = "../tests/it/support/http.rs"]
mod http;
#[path = "../tests/it/support/project.rs"]
mod project;
#[path = "../tests/it/support/registry/mod.rs"]
mod registry;

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use project::Project;
use registry::Registry;

const APP: &str = "ghcr.io/acme/app";
const MAX_TIME: Duration = Duration::from_secs(3);
/// Ten times the mentions may take this many times as long: linear, with room for noise.
const MAX_GROWTH: f64 = 13.0;
/// An image, a link and a constant follow each release.
const MENTIONS_A_PART: usize = 3;

fn main() -> ExitCode {
    let registry = Registry::start();
    registry.seed(APP, ["v1.0.0", "v1.1.0", "v1.2.0"]);
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if let [clone, version] = &arguments[..] {
        let (time, edits) = measure(Path::new(clone), version, &registry);
        println!("{edits} edits in {} ms", time.as_millis());
        return ExitCode::from(u8::from(time > MAX_TIME));
    }

    let mut is_met = true;
    println!("| Input | Edits | `rewrite --to` |\n|---|--:|--:|");
    for (title, parts_a_file) in [("Three mentions a file", 1), ("One file", usize::MAX)] {
        let [small, large] = [500, 5_000].map(|parts| {
            let project = released(parts, parts_a_file);
            let (time, edits) = measure(&project.dir(), "v1.2.1", &registry);
            assert_eq!(edits, parts * MENTIONS_A_PART, "{title}");
            println!("| {title} | {edits} | {} ms |", time.as_millis());
            time
        });
        is_met &= small <= MAX_TIME && large.div_duration_f64(small) <= MAX_GROWTH;
    }
    ExitCode::from(u8::from(!is_met))
}

fn released(parts: usize, parts_a_file: usize) -> Project {
    let project = Project::with(&[(
        "tagbuoy.toml",
        &format!("images = [\"{APP}\"]\nstyle = \"patch\"\n"),
    )]);
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        let part = |index: usize| {
            format!(
                "part{index}:\n  image: {APP}:v{version}\n  docs: https://github.com/acme/app/tree/v{version}/docs\n  own: {version}\n  peer: 1.2.0\n"
            )
        };
        let parts: Vec<String> = (0..parts).map(part).collect();
        for (index, parts) in parts.chunks(parts_a_file).enumerate() {
            project.write(format!("deploy/part{index}.yaml"), parts.concat());
        }
        project
            .commit("Release")
            .git(&["tag", &format!("v{version}")]);
    }
    project
}

/// The median time of five dry runs, and how many edits they plan.
fn measure(folder: &Path, version: &str, registry: &Registry) -> (Duration, usize) {
    let home = Project::without_git();
    let mut command = home.command(env!("CARGO_BIN_EXE_tagbuoy"));
    command
        .current_dir(folder)
        .args(["rewrite", "--dry-run", "--format", "json", "--to", version]);
    command.arg(format!("--endpoint=*={}", registry.url()));
    let mut runs = [(); 5].map(|()| {
        let start = Instant::now();
        let output = command.output().expect("tagbuoy runs");
        let time = start.elapsed();
        let report: serde_json::Value =
            serde_json::from_slice(&output.stdout).expect("it gives a report");
        (time, report["edits"].as_array().map_or(0, Vec::len))
    });
    runs.sort();
    runs[runs.len() / 2]
}
