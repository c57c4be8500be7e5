//! One fault reads as one finding.

use super::*;

fn text(project: &Project, args: &str) -> String {
    project
        .tagbuoy(&format!("check {args}"))
        .against(&Registry::start())
        .run()
        .stdout
}

#[test]
fn places_and_branches_share_one_excerpt_and_errors_come_last() {
    let project = Project::with(&[
        ("a.yaml", &pod(DEAD)),
        ("b.yaml", &pod(DEAD)),
        ("z.yaml", &pod("tool:v1")),
    ]);
    project.branches(&["release-1.1", "release-1.2"]);
    let shown = text(&project, "--all-branches");
    assert_eq!(shown.matches("error[missing]").count(), 1, "{shown}");
    assert!(
        shown.find("warning[missing]") < shown.find("error[missing]"),
        "{shown}"
    );
    assert!(
        shown.contains("b.yaml:7") && shown.contains("release-1.2"),
        "{shown}"
    );
    assert!(
        shown.lines().all(|line| line.chars().count() <= 80),
        "{shown}"
    );
    assert_eq!(
        text(&project, "--all-branches --format markdown")
            .matches("| missing |")
            .count(),
        2
    );
    assert_eq!(check(&project, "--all-branches").rules().len(), 9);
}

#[test]
fn many_fixtures_take_a_few_lines_unless_asked() {
    let project = Project::new();
    for number in 0..40 {
        project.write(
            format!("test/{number}.yaml"),
            pod(&format!("ghcr.io/a/b{number}:v1")),
        );
    }
    assert!(text(&project, "").lines().count() < 15);
    assert_eq!(text(&project, "-v").matches("warning[missing]").count(), 40);
}

#[test]
fn quiet_shows_only_what_fails() {
    let project = Project::with(&[("z.yaml", &pod("tool:v1"))]);
    assert_eq!(text(&project, "--quiet"), "");
    assert!(text(&project, "--quiet --strict").contains("warning[missing]"));
    project.write("a.yaml", pod(DEAD));
    let shown = text(&project, "--quiet");
    assert!(
        shown.contains("error[missing]") && !shown.contains("warning["),
        "{shown}"
    );
}

#[test]
fn the_help_names_this_branchs_line() {
    let project = Project::with(&[("a.yaml", &pod("ghcr.io/acme/app:v1.34"))]);
    let registry = Registry::start();
    registry.seed("ghcr.io/acme/app", ["v1.34.2", "v1.36.0"]);
    let outcome = project
        .tagbuoy("check --image ghcr.io/acme/app")
        .against(&registry)
        .json();
    assert_eq!(
        outcome.finding("missing")["help"],
        "`tagbuoy publish` would create `v1.36`, equal to `v1.36.0`\n`tagbuoy rewrite` points it at `v1.36`"
    );
}
