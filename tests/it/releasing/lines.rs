//! Which line the working tree has.

use super::*;

/// The severity of each `wrong-line` finding.
fn wrong_lines(run: Run) -> Vec<String> {
    let rows = run.json().rows("findings", "rule severity");
    rows.iter()
        .filter_map(|row| row.strip_prefix("wrong-line "))
        .map(Into::into)
        .collect()
}

fn detached(tag: &str) -> Project {
    let project = project_on(tag, "");
    project.git(&["checkout", "-q", "--detach"]);
    project
}

#[test]
fn a_missing_branch_tag_is_cured_by_publish_and_rewrite() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.7", "v2.5.0", "v2.5.1"]);
        registry.seed(&format!("{CCM}-dev"), ["release-v2.4"]);
        let project = project_on("release-v2.4", "");
        let doc = |tag| format!("```yaml\nimage: {CCM}:{tag}\n```\n");
        project
            .checkout("release-v2.5")
            .write("docs/install.md", doc("release-v2.4"));
        let run = |args| project.tagbuoy(args).against(registry).json();
        assert_eq!(
            run("check").exits(1).rows("findings", "rule path"),
            ["missing deploy/pod.yaml", "missing docs/install.md"]
        );
        run("publish").exits(0);
        run("rewrite").exits(0);
        assert_floats(registry, CCM, "v2.5", "v2.5.1");
        assert_eq!(
            (
                project.read("deploy/pod.yaml"),
                project.read("docs/install.md")
            ),
            (ccm_pod("v2.5"), doc("v2.5"))
        );
        run("check").exits(0);
    });
}

#[test]
fn another_line_is_an_error_on_a_release_branch_and_a_warning_on_the_default_branch() {
    let registry = released();
    registry.seed(CCM, ["v2.4", "release-v2.4"]);
    for tag in ["v2.4.7", "v2.4", "release-v2.4"] {
        let project = project_on(tag, "");
        project.branches(&["feature"]);
        for (branch, expected) in [
            ("release-v2.5", &["error"][..]),
            ("main", &["warning"]),
            ("release-v2.4", &[]),
            ("feature", &[]),
        ] {
            let run = project.checkout(branch).tagbuoy("check").against(&registry);
            assert_eq!(wrong_lines(run), expected, "{tag} on {branch}");
        }
    }
}

#[test]
fn another_branch_has_no_line_until_it_is_given_one() {
    let (registry, project) = (released(), project_on("v2.4.7", "style = 'patch'"));
    project.branches(&["feature"]).checkout("feature");
    project
        .tagbuoy("check")
        .against(&registry)
        .run()
        .exits(0)
        .says("--branch");
    project
        .tagbuoy("rewrite")
        .against(&registry)
        .run()
        .exits(2)
        .says("--branch");
    project
        .tagbuoy("rewrite --branch release-v2.5")
        .against(&registry)
        .run()
        .exits(0);
    assert_eq!(project.read("deploy/pod.yaml"), ccm_pod("v2.5.1"));
}

#[test]
fn the_default_branch_takes_the_newest_released_line_and_is_never_moved_back() {
    let (registry, project) = (released(), project_on("v2.4.7", "style = 'patch'"));
    registry.seed(CCM, ["v2.6.0", "v2.7.0-rc.1"]);
    project
        .branches(&["release-v2.7"])
        .write("deploy/next.yaml", ccm_pod("v2.7.0"));
    project.tagbuoy("rewrite").against(&registry).run();
    assert_eq!(project.read("deploy/pod.yaml"), ccm_pod("v2.6.0"));
    assert_eq!(project.read("deploy/next.yaml"), ccm_pod("v2.7.0"));
    let outcome = project.tagbuoy("check").against(&registry).json().exits(1);
    assert_eq!(
        outcome.rows("findings", "rule path"),
        ["missing deploy/next.yaml"]
    );
}

#[test]
fn an_unreleased_line_is_neither_wrong_nor_rewritten() {
    let (registry, project) = (released(), project_on("v2.5.1", ""));
    project.branches(&["release-v2.6"]).checkout("release-v2.6");
    for command in ["check", "rewrite"] {
        assert_eq!(
            project
                .tagbuoy(command)
                .against(&registry)
                .json()
                .exits(0)
                .rules(),
            ["unreleased-line"]
        );
    }
    assert_eq!(project.read("deploy/pod.yaml"), ccm_pod("v2.5.1"));
}

#[test]
fn a_detached_head_takes_its_branch_from_the_ci() {
    let (registry, project) = (released(), detached("v2.4.7"));
    let branch = "release-v2.5";
    for variables in [
        &[
            ("GITHUB_BASE_REF", branch),
            ("GITHUB_REF_NAME", "12/merge"),
            ("GITHUB_REF_TYPE", "branch"),
        ][..],
        &[
            ("GITHUB_BASE_REF", ""),
            ("GITHUB_REF_NAME", branch),
            ("GITHUB_REF_TYPE", "branch"),
        ],
        &[("GITHUB_REF_NAME", "v2.5.1"), ("GITHUB_REF_TYPE", "tag")],
        &[("PULL_BASE_REF", branch)],
        &[("PULL_BASE_REF", "v2.5.1")],
        &[("CI_COMMIT_BRANCH", branch)],
        &[
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", branch),
            ("CI_COMMIT_REF_NAME", "feature"),
        ],
    ] {
        let run = project.tagbuoy("check").against(&registry);
        let run = variables
            .iter()
            .fold(run, |run, (name, value)| run.env(name, value));
        assert_eq!(wrong_lines(run), ["error"], "{variables:?}");
    }
}

#[test]
fn a_detached_head_takes_its_line_from_a_tag_at_head_and_from_no_earlier_one() {
    let (registry, project) = (released(), detached("v2.4.7"));
    project.git(&["tag", "app-chart-2.4.0"]);
    project.git(&["tag", "-a", "-m", "Release", "v2.5.1"]);
    assert_eq!(
        wrong_lines(project.tagbuoy("check").against(&registry)),
        ["error"]
    );
    project.commit("Later");
    assert_eq!(
        wrong_lines(project.tagbuoy("check").against(&registry)),
        [""; 0]
    );
}

#[test]
fn a_checked_out_branch_outranks_the_ci() {
    let (registry, project) = (released(), project_on("v2.4.7", ""));
    let run = project
        .checkout("release-v2.4")
        .tagbuoy("check")
        .against(&registry);
    assert_eq!(
        wrong_lines(run.env("GITHUB_BASE_REF", "release-v2.5")),
        [""; 0]
    );
}

#[test]
fn the_default_branch_is_the_remotes_head_unless_it_is_named() {
    let (registry, project) = (released(), project_on("v2.4.7", ""));
    project.branches(&["trunk"]).checkout("trunk").add_remote();
    let check = |args| wrong_lines(project.tagbuoy(args).against(&registry));
    assert_eq!(check("check"), ["warning"]);
    project.checkout("main");
    assert_eq!(check("check"), [""; 0]);
    assert_eq!(check("check --default-branch main"), ["warning"]);
}

#[test]
fn a_configured_pattern_replaces_the_default_ones() {
    let (registry, project) = (
        released(),
        project_on("v2.4.7", "branches = 'stable/{major}.{minor}'"),
    );
    project.branches(&["stable/2.5"]);
    assert_eq!(
        wrong_lines(
            project
                .checkout("stable/2.5")
                .tagbuoy("check")
                .against(&registry)
        ),
        ["error"]
    );
    assert_eq!(
        wrong_lines(
            project
                .checkout("release-v2.5")
                .tagbuoy("check")
                .against(&registry)
        ),
        [""; 0]
    );
}
