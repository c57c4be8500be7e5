//! The manual is true: its quickstart runs, its messages exist, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::*;

/// A command of a `console` block, with the lines that are shown as its output.
struct Step {
    command: String,
    shown: Vec<&'static str>,
}

fn steps(page: &'static str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let blocks = page
        .split("```")
        .filter_map(|block| block.strip_prefix("console\n"));
    for line in blocks.flat_map(str::lines) {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(command), _) => steps.push(Step {
                command: command.into(),
                shown: Vec::new(),
            }),
            (None, Some(step)) if step.command.contains("<<EOF") => {
                step.command += &format!("\n{line}")
            }
            (None, step) => step.unwrap().shown.push(line),
        }
    }
    steps
}

#[test]
fn the_quickstart_runs_as_it_is_written() {
    let Some(bash) = tool("bash") else { return };
    let (project, registry) = (Project::without_git(), Registry::start());
    registry.seed(
        "registry.k8s.io/kube-proxy",
        ["v1.33.0", "v1.33.1", "v1.33.2", "v1.34.0"],
    );
    registry.seed_reference("bitnamilegacy/redis:7.2.4");
    let prelude = format!(
        "tagbuoy() {{ '{}' '--endpoint=*={}' \"$@\"; }}; cd shop 2>/dev/null",
        env!("CARGO_BIN_EXE_tagbuoy"),
        registry.url()
    );
    let steps = steps(include_str!("../../docs/quickstart.md"));
    assert!(steps.len() > 10);
    for Step { command, shown } in steps {
        let mut shell = project.command(&bash);
        shell.arg("-c").arg(format!("{prelude}\n{command}"));
        let child = shell
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let outcome = Outcome::of(child).exits(i32::from(command.ends_with("# exits 1")));
        shown.into_iter().fold(outcome, Outcome::says);
    }
    assert_eq!(registry.count("PUT", ""), 0);
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_message_of_the_troubleshooting_page_is_in_the_source() {
    let source: String = files_in(&root().join("src"))
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    let rows = include_str!("../../docs/troubleshooting.md").lines();
    let messages: Vec<&str> = rows
        .filter_map(|row| row.strip_prefix("| \"")?.split('"').next())
        .collect();
    assert!(messages.len() > 10);
    for message in messages {
        assert!(source.contains(message), "{message}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let top = [
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "SECURITY.md",
    ]
    .map(|name| root().join(name));
    for page in files_in(&root().join("docs")).into_iter().chain(top) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let is_there = fs::read_to_string(target).is_ok_and(|text| {
                heading.is_empty()
                    || text
                        .lines()
                        .any(|line| line.starts_with('#') && anchor(line) == heading)
            });
            assert!(is_there, "{}: {link}", page.display());
        }
    }
}
