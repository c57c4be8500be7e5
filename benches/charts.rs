//! `tagbuoy check` on charts that lack their dependencies, beside `helm`: `cargo bench --bench charts`.
//!
//! Exits 1 when a target is missed. It needs `helm` and GNU `time`. `docs/performance.md` has the method.

#![allow(
    dead_code,
    unused_imports,
    reason = "the benchmark borrows only part of the test support"
)]

#[path = "../tests/it/support/charts.rs"]
mod charts;
#[path = "../tests/it/support/http.rs"]
mod http;
#[path = "../tests/it/support/project.rs"]
mod project;
#[path = "../tests/it/support/registry/mod.rs"]
mod registry;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use charts::{ChartRepository, file};
use project::Project;
use registry::{Behaviour, Registry};

const DEPENDENCIES: usize = 20;
const INDEX_BYTES: usize = 30_000_000;
const MIN_SPEEDUP: f64 = 3.0;
const MAX_INDEX_SECONDS: f64 = 2.0;
const MAX_INDEX_MIB: f64 = 200.0;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    let (ours, theirs) = many_dependencies();
    println!(
        "{DEPENDENCIES} dependencies: tagbuoy {ours:.2} s, helm {theirs:.2} s, {:.1} times",
        theirs / ours
    );
    let (seconds, mib) = large_index();
    println!("An index of 30 MB: {seconds:.2} s, {mib:.0} MiB");
    let is_met = theirs / ours >= MIN_SPEEDUP && seconds < MAX_INDEX_SECONDS && mib < MAX_INDEX_MIB;
    ExitCode::from(u8::from(!is_met))
}

/// The seconds that tagbuoy takes, and those of helm.
fn many_dependencies() -> (f64, f64) {
    let registry = Registry::with(Behaviour {
        request_latency: Duration::from_millis(50),
        ..Behaviour::default()
    });
    let project = depending_on(DEPENDENCIES, &registry, &ChartRepository::on(&registry));
    let ours = median(
        &mut check(&project, &registry),
        "\"status\":\"found\"",
        2 * DEPENDENCIES,
    );

    let added = project
        .command("helm")
        .args([
            "repo",
            "add",
            "vendor",
            &format!("{}/stable", registry.url()),
        ])
        .output();
    assert!(added.expect("helm runs").status.success());
    let mut helm = project.command("sh");
    helm.args([
        "-c",
        "rm -rf charts ~/.cache/helm/content && helm dependency build && helm template .",
    ]);
    (ours, median(&mut helm, "image: ", DEPENDENCIES))
}

/// The seconds and the peak MiB of a check whose one dependency is last in its index.
fn large_index() -> (f64, f64) {
    let registry = Registry::start();
    let repository = ChartRepository::on(&registry);
    let project = depending_on(1, &registry, &repository);
    let mut index = "apiVersion: v1\nentries:\n".to_owned();
    for number in 0.. {
        let is_last = index.len() >= INDEX_BYTES;
        let name = if is_last {
            "part0".into()
        } else {
            format!("other{number}")
        };
        index += &format!("  {name}:\n");
        index.extend(
            (0..200)
                .rev()
                .map(|patch| entry(&name, &format!("1.0.{patch}"))),
        );
        if is_last {
            break;
        }
    }
    repository.serve("index.yaml", file(index));
    project.write(
        "Chart.yaml",
        project.read("Chart.yaml").replace("1.x", "1.0.0"),
    );
    let seconds = median(&mut check(&project, &registry), "\"status\":\"found\"", 2);
    let kib: f64 = project
        .read("../peak")
        .trim()
        .parse()
        .expect("GNU time writes the peak");
    (seconds, kib / 1024.0)
}

/// As `helm repo index` writes one.
fn entry(name: &str, version: &str) -> String {
    format!(
        "  - annotations:
      category: Database
      images: |
        - name: {name}
          image: quay.io/vendor/{name}:{version}
    apiVersion: v2
    appVersion: {version}
    created: \"2026-01-02T03:04:05.678901234Z\"
    dependencies:
    - name: common
      repository: oci://quay.io/vendor/charts
      tags:
      - common
      version: 2.x.x
    description: A store of keys and values, with replication, that is described at
      such length that its text is folded.
    digest: {digest}
    home: https://vendor.io/{name}
    keywords:
    - database
    - cluster
    maintainers:
    - name: Vendor
      url: https://vendor.io
    name: {name}
    urls:
    - {name}-{version}.tgz
    version: {version}
",
        digest = "ab".repeat(32)
    )
}

fn depending_on(count: usize, registry: &Registry, repository: &ChartRepository) -> Project {
    let mut chart = "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n".to_owned();
    for name in (0..count).map(|number| format!("part{number}")) {
        let image = format!("quay.io/vendor/{name}:v1");
        registry.seed_reference(&image);
        repository.add(&name, "1.0.0", &image);
        chart += &format!(
            "  - {{name: {name}, version: 1.x, repository: \"{}/stable\"}}\n",
            registry.url()
        );
    }
    let project = Project::without_git();
    project.write("Chart.yaml", chart);
    project
}

fn check(project: &Project, registry: &Registry) -> Command {
    let mut command = project.command("time");
    command.args([
        "-f",
        "%M",
        "-o",
        "../peak",
        env!("CARGO_BIN_EXE_tagbuoy"),
        "check",
        "--format=json",
    ]);
    command.arg(format!("--endpoint=*={}", registry.url()));
    command
}

/// Of five runs, each of which must print `sign` so many `times`.
fn median(command: &mut Command, sign: &str, times: usize) -> f64 {
    let mut runs = [(); 5].map(|()| {
        let start = Instant::now();
        let output = command.output().expect("the command starts");
        let printed = String::from_utf8_lossy(&output.stdout)
            .matches(sign)
            .count();
        assert!(output.status.success() && printed == times, "{output:?}");
        start.elapsed()
    });
    runs.sort();
    runs[runs.len() / 2].as_secs_f64()
}
