//! Which branches, lines and images a run is about.

use super::*;

#[test]
fn a_named_branch_is_the_only_one_that_is_written() {
    let scene = Scene::new("");
    let outcome = scene
        .tagbuoy("release --pr --branch release-v2.4")
        .json()
        .exits(0);
    assert_eq!(outcome.rows("tags", "tag"), ["v2.4"]);
    assert_eq!(outcome.rows("pull_requests", "base"), ["release-v2.4"]);
    assert_eq!(scene.writes(), (1, 1, 1));
}

#[test]
fn publish_and_audit_keep_to_the_named_branchs_line() {
    for (args, tag) in [
        ("--branch release-v2.4", "v2.4"),
        ("--branch main", "v2.5"),
        ("--branch origin/release-v2.4 --all-lines", "v2.4"),
    ] {
        let (registry, project) = (released(), project_on("v2.4.7", ""));
        let run = |command: &str| {
            project
                .tagbuoy(&format!("{command} {args}"))
                .against(&registry)
                .json()
        };
        assert_eq!(run("publish").exits(0).rows("tags", "tag"), [tag], "{args}");
        assert_eq!(registry.count("PUT", ""), 1);
        assert_eq!(run("audit").exits(0).rows("tags", "tag"), [tag], "{args}");
    }
}

#[test]
fn a_named_branch_that_gives_nothing_to_do_is_bad_usage() {
    let scene = Scene::new("");
    for (args, cause) in [
        ("publish --branch feature", "no line"),
        (
            "publish --branch release-v2.4 --line 2.5",
            "--line leaves out",
        ),
        ("release --branch feature", "no line"),
        (
            "release --push --branch release-v2.3",
            "no branch `release-v2.3`",
        ),
    ] {
        scene.tagbuoy(args).run().exits(2).says(cause);
    }
    assert_eq!(scene.writes(), (0, 0, 0));
}

#[test]
fn our_config_and_git_tags_say_nothing_of_anothers_image() {
    let settings = "lines = '>=2.5'\nskip-releases = ['v1.0.1']\nlockstep = true\nstyle = 'patch'";
    let (registry, project) = (released(), project_on("v2.5.1", settings));
    registry.seed(CSI, ["v1.0.0", "v1.0.1", "v2.5.0"]);
    registry.tag(CSI, "v1.0", "v1.0.1");
    project.git(&["tag", "v2.5.2"]);
    let audit = |args: String| {
        project
            .tagbuoy(&format!("audit {args} --all-lines"))
            .against(&registry)
            .json()
    };
    for args in [CSI.to_owned(), format!("--image {CSI}")] {
        let theirs = audit(args).exits(1);
        assert_eq!(
            theirs.rows("tags", "tag state"),
            ["v1.0 current", "v2.5 absent"]
        );
        assert_eq!(theirs.rules(), ["floating-absent"]);
    }
    let ours = audit(CCM.into()).exits(0);
    assert_eq!(ours.rows("tags", "tag"), ["v2.5"]);
    assert_eq!(ours.rules(), ["unbuilt-release"]);
}

#[test]
fn a_pinned_style_means_no_floating_tags_to_every_command() {
    let (registry, project) = (released(), project_on("v2.5.1", "style = 'patch'"));
    let run = |args: &str| project.tagbuoy(args).against(&registry).run();
    run("publish").exits(0).says("because of its style");
    assert_eq!(registry.count("PUT", ""), 0);
    run("audit --style floating").exits(1);
    run("publish --style floating").exits(0);
    assert_floats(&registry, CCM, "v2.5", "v2.5.1");
}
