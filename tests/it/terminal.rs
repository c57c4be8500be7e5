//! Pipes, signals and terminals.
#![cfg(unix)]

use std::io::Read;
use std::sync::mpsc;
use std::time::Duration;

use crate::support::*;

fn project_with(references: usize) -> Project {
    let containers: String = (0..references)
        .map(|n| format!("    - image: ghcr.io/acme/app:v1.0.{n}\n"))
        .collect();
    Project::with(&[(
        "pod.yaml",
        &format!("kind: Pod\nspec:\n  containers:\n{containers}"),
    )])
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let project = project_with(3000);
    for format in ["text", "json", "markdown"] {
        let mut child = project.tagbuoy(&format!("list --format {format}")).spawn();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 10])
            .unwrap();
        assert_eq!(Outcome::of(child).exits(0).stderr, "");
    }
}

#[test]
fn closed_pipes_do_not_hide_a_failure() {
    let (project, registry) = (project_with(1), Registry::start());
    let mut child = project.tagbuoy("check -v").against(&registry).spawn();
    drop((child.stdout.take(), child.stderr.take()));
    Outcome::of(child).exits(1);
}

#[test]
fn ctrl_c_stops_a_run_and_leaves_the_files_alone() {
    let (project, registry) = (project_with(1), Registry::start());
    let (asked, is_waiting) = mpsc::channel();
    registry.intercept(move |_, _| asked.send(()).ok().map(|()| Response::stall()));
    let args = "rewrite --image ghcr.io/acme/app --branch release-v1.0";
    let child = project.tagbuoy(args).against(&registry).spawn();
    is_waiting.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(
        project
            .command("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    Outcome::of(child).exits(130);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_pipe_gets_no_colour_or_progress_and_logs_go_to_stderr() {
    let (project, registry) = (project_with(1), Registry::start());
    assert_eq!(
        project
            .tagbuoy("check")
            .against(&registry)
            .run()
            .exits(1)
            .never_says("\x1b")
            .stderr,
        ""
    );
    let verbose = project.tagbuoy("check -v").against(&registry).json();
    assert!(
        verbose.stderr.contains(&format!(
            "HEAD {}/v2/acme/app/manifests/v1.0.0 404",
            registry.url()
        )),
        "{verbose}"
    );
    assert_eq!(verbose.statuses(), ["missing"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_progress_and_colour_unless_no_color_is_set() {
    let Some(script) = tool("script") else { return };
    let registry = Registry::with(Behaviour {
        request_latency: Duration::from_millis(100),
        ..Behaviour::default()
    });
    let project = project_with(7);
    let on_terminal = |no_color: &str| {
        let line = format!(
            "'{}' check --concurrency 1 '--endpoint=*={}'",
            env!("CARGO_BIN_EXE_tagbuoy"),
            registry.url()
        );
        let mut command = project.command(&script);
        command
            .args(["-qc", &line, "/dev/null"])
            .env("TERM", "xterm")
            .env("GITHUB_API_URL", registry.url());
        String::from_utf8(command.env("NO_COLOR", no_color).output().unwrap().stdout).unwrap()
    };
    let has_colour = |text: &str| regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().is_match(text);
    let (coloured, plain) = (on_terminal(""), on_terminal("1"));
    assert!(
        has_colour(&coloured) && coloured.contains("/7"),
        "{coloured:?}"
    );
    assert!(
        !has_colour(&plain) && plain.contains("missing"),
        "{plain:?}"
    );
}
