//! `tagbuoy check` beside `oras` and `crane`, on a slow loopback registry: `cargo bench --bench check`.
//!
//! Exits 1 when a target is missed. `docs/performance.md` has the method and the figures.

#![allow(
    dead_code,
    unused_imports,
    reason = "the benchmark borrows only part of the test support"
)]

#[path = "../tests/it/support/http.rs"]
mod http;
#[path = "../tests/it/support/http2.rs"]
mod http2;
#[path = "../tests/it/support/project.rs"]
mod project;
#[path = "../tests/it/support/registry/mod.rs"]
mod registry;
#[path = "../tests/it/support/tls.rs"]
mod tls;
#[path = "../tests/it/support/tools.rs"]
mod tools;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use http2::{Conditions, Http2};
use project::Project;
use registry::{Auth, Behaviour, Image, Registry};
use tools::tool;

const IN_FLIGHT: usize = 32;
const TAGS_PER_REPOSITORY: usize = 10;
const ROUNDS: usize = 3;
const CONDITIONS: Conditions = Conditions {
    request_latency: Duration::from_millis(50),
    connection_latency: Duration::from_millis(100),
    stalls_after: None,
};

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Http1,
    Http2,
}

struct Figures {
    seconds: f64,
    requests: usize,
    manifest_gets: usize,
    connections: usize,
    peak_mib: Option<f64>,
}

struct Workload {
    registry: Registry,
    front: Option<Http2>,
    project: Project,
    /// Sorted.
    digests: Vec<String>,
}

impl Workload {
    fn new(size: usize, protocol: Protocol) -> Self {
        let delays = if protocol == Protocol::Http1 {
            CONDITIONS
        } else {
            Conditions::default()
        };
        let registry = Registry::with(Behaviour {
            auth: Auth::Token,
            request_latency: delays.request_latency,
            connection_latency: delays.connection_latency,
            ..Behaviour::default()
        });
        let front =
            (protocol == Protocol::Http2).then(|| Http2::in_front_of(registry.url(), CONDITIONS));
        let host = front
            .as_ref()
            .map_or(registry.host(), |front| &front.host)
            .to_owned();
        let (mut pods, mut list, mut digests) = (String::new(), String::new(), Vec::new());
        for n in 0..size {
            let repository = format!("{host}/acme/app{}", n / TAGS_PER_REPOSITORY);
            let tag = format!("v1.0.{}", n % TAGS_PER_REPOSITORY);
            let image = Image::index(&format!("app{n}"), &["linux/amd64", "linux/arm64"]);
            registry.push(&repository, &tag, &image);
            digests.extend(registry.digest(&repository, &tag));
            pods += &format!(
                "---\napiVersion: v1\nkind: Pod\nspec:\n  containers:\n    - image: {repository}:{tag}\n"
            );
            list += &format!("{repository}:{tag}\n");
        }
        digests.sort();
        let project = Project::without_git();
        project
            .write("hub.yaml", pods.replace(&host, "docker.io"))
            .write("other.yaml", pods)
            .write("references.txt", list);
        if let Some(front) = &front {
            project.write("ca.pem", &front.authority).write(
                "tagbuoy.toml",
                format!("registries.'{host}'.ca-file = 'ca.pem'"),
            );
        }
        Self {
            registry,
            front,
            project,
            digests,
        }
    }

    /// `file` names the images under Docker Hub's host, or under the registry's own.
    fn tagbuoy(&self, file: &str) -> Figures {
        let peak_file = self.project.home().join("peak");
        let mut command = match tool("time") {
            Some(time) => {
                let mut command = self.project.command(time);
                command
                    .args(["-f", "%M", "-o"])
                    .arg(&peak_file)
                    .arg(env!("CARGO_BIN_EXE_tagbuoy"));
                command
            }
            None => self.project.command(env!("CARGO_BIN_EXE_tagbuoy")),
        };
        let url = match &self.front {
            Some(front) => format!("https://{}", front.host),
            None => self.registry.url().to_owned(),
        };
        command.args([
            "check",
            file,
            "--format=json",
            &format!("--endpoint=*={url}"),
        ]);
        let figures = self.measure(
            "tagbuoy check",
            command.env("GITHUB_API_URL", self.registry.url()),
        );
        let kib = std::fs::read_to_string(peak_file)
            .ok()
            .and_then(|text| text.trim().parse::<f64>().ok());
        Figures {
            peak_mib: kib.map(|kib| kib / 1024.0),
            ..figures
        }
    }

    fn through_xargs(&self, line: &str, processes: usize) -> Option<Figures> {
        tool(line.split(' ').next()?)?;
        let script = format!("xargs -P{processes} -n1 {line} < references.txt");
        let mut command = self.project.command("sh");
        Some(self.measure(
            line,
            command.args(["-c", &script]).env("SSL_CERT_FILE", "ca.pem"),
        ))
    }

    fn connections(&self) -> usize {
        self.front
            .as_ref()
            .map_or(self.registry.connections(), Http2::connections)
    }

    /// The median of a few runs, each of which must print every digest or pass every image.
    fn measure(&self, name: &str, command: &mut Command) -> Figures {
        let digest = regex::Regex::new("sha256:[0-9a-f]{64}").unwrap();
        let mut run = |_| {
            self.registry.forget_requests();
            let (connections, started) = (self.connections(), Instant::now());
            let output = command.output().unwrap();
            let seconds = started.elapsed().as_secs_f64();
            assert!(
                output.status.success(),
                "{name}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            let stdout = String::from_utf8_lossy(&output.stdout);
            let mut printed: Vec<_> = digest
                .find_iter(&stdout)
                .map(|found| found.as_str())
                .collect();
            printed.sort_unstable();
            let passed = stdout.matches("PASS: ").count() == self.digests.len();
            assert!(
                printed == self.digests || passed,
                "{name} gave wrong digests"
            );
            Figures {
                seconds,
                requests: self.registry.requests().len(),
                manifest_gets: self.registry.count("GET", "/manifests/"),
                connections: self.connections() - connections,
                peak_mib: None,
            }
        };
        let mut runs: Vec<_> = (0..ROUNDS).map(&mut run).collect();
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(ROUNDS / 2)
    }
}

fn print_row(name: &str, references: usize, figures: &Figures) {
    let Figures {
        seconds,
        requests,
        manifest_gets,
        connections,
        peak_mib,
    } = figures;
    let peak = peak_mib.map_or(String::new(), |mib| format!("{mib:.1}"));
    println!(
        "{name:24} {references:>10} {seconds:>8.2} {requests:>9} {manifest_gets:>13} {connections:>11} {peak:>8}"
    );
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    println!(
        "                         references  seconds  requests manifest GETs connections peak MiB"
    );
    let ours = |name: &str, workload: &Workload, file: &str| {
        let figures = workload.tagbuoy(file);
        print_row(name, workload.digests.len(), &figures);
        figures
    };
    let theirs = |name: &str, workload: &Workload, line: &str, processes: usize| {
        let figures = workload.through_xargs(line, processes)?;
        print_row(
            &format!("{name} -P{processes}"),
            workload.digests.len(),
            &figures,
        );
        Some(figures.seconds)
    };

    let workload = Workload::new(1_000, Protocol::Http2);
    let multiplexed = ours("HTTP/2 tagbuoy, Hub", &workload, "hub.yaml");
    let whole = ours("HTTP/2 tagbuoy, other", &workload, "other.yaml");
    let validate = theirs(
        "HTTP/2 validate",
        &workload,
        "crane validate --fast --remote",
        100,
    );
    let best_oras = [IN_FLIGHT, 100]
        .into_iter()
        .filter_map(|processes| {
            theirs(
                "HTTP/2 oras",
                &workload,
                "oras resolve --ca-file ca.pem",
                processes,
            )
        })
        .reduce(f64::min);

    let workload = Workload::new(1_000, Protocol::Http1);
    let plain = ours("HTTP/1.1 tagbuoy, Hub", &workload, "hub.yaml");
    let in_flight = workload.registry.most_in_flight();
    let oras = theirs(
        "HTTP/1.1 oras",
        &workload,
        "oras resolve --plain-http",
        IN_FLIGHT,
    );
    theirs("HTTP/1.1 crane", &workload, "crane digest", IN_FLIGHT);
    let large = ours(
        "HTTP/1.1 tagbuoy, Hub",
        &Workload::new(10_000, Protocol::Http1),
        "hub.yaml",
    );

    println!();
    let most =
        |figure: fn(&Figures) -> Option<f64>| Some(figure(&plain)?.max(figure(&multiplexed)?));
    let targets = [
        (
            "times as fast as oras on HTTP/2",
            best_oras.map(|oras| oras / multiplexed.seconds),
            8.0..=f64::INFINITY,
        ),
        (
            "times as fast as crane validate, under other names",
            validate.map(|crane| crane / whole.seconds),
            12.0..=f64::INFINITY,
        ),
        (
            "MiB at the peak, under other names",
            whole.peak_mib,
            0.0..=50.0,
        ),
        (
            "times as fast as oras on HTTP/1.1",
            oras.map(|oras| oras / plain.seconds),
            3.5..=f64::INFINITY,
        ),
        (
            "requests",
            most(|run| Some(run.requests as f64)),
            0.0..=1150.0,
        ),
        (
            "requests in flight on HTTP/1.1",
            Some(in_flight as f64),
            0.0..=IN_FLIGHT as f64,
        ),
        (
            "manifest GETs",
            most(|run| Some(run.manifest_gets as f64)),
            0.0..=0.0,
        ),
        ("MiB at the peak", most(|run| run.peak_mib), 0.0..=50.0),
        (
            "times as long for 10,000",
            Some(large.seconds / plain.seconds),
            0.0..=11.0,
        ),
    ];
    let mut code = ExitCode::SUCCESS;
    for (name, value, target) in targets {
        match value {
            Some(value) if target.contains(&value) => println!("met     {value:>7.1} {name}"),
            Some(value) => {
                println!("MISSED  {value:>7.1} {name}; the target is {target:?}");
                code = ExitCode::FAILURE;
            }
            None => println!("not measured:   {name}"),
        }
    }
    code
}
