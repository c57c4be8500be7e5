//! The commits that `release` makes, locally and with `--push`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const PROPOSALS: [&str; 3] = [
    "tagbuoy/main",
    "tagbuoy/release-v2.4",
    "tagbuoy/release-v2.5",
];

fn local_proposals(project: &Project) -> Vec<String> {
    project
        .git(&[
            "for-each-ref",
            "--format=%(refname:short)",
            "refs/heads/tagbuoy",
        ])
        .lines()
        .map(Into::into)
        .collect()
}

fn pod_on(project: &Project, branch: &str) -> String {
    project.git(&["show", &format!("{branch}:deploy/pod.yaml")]) + "\n"
}

#[test]
fn each_branch_gets_one_commit_and_the_working_tree_and_index_stay() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.7", "v2.5.1"]);
        let project = project_on("release-v2.4", "");
        project
            .write("staged.txt", "staged")
            .git(&["add", "staged.txt"]);
        project.write("deploy/pod.yaml", "work in progress");
        let index = project.bytes(".git/index");
        let outcome = project.tagbuoy("release").against(registry).json().exits(0);

        assert_eq!(
            sorted(outcome.rows("edits", "branch applied")),
            ["main true", "release-v2.4 true", "release-v2.5 true"]
        );
        for (base, tag) in [
            ("main", "v2.5"),
            ("release-v2.4", "v2.4"),
            ("release-v2.5", "v2.5"),
        ] {
            let head = format!("tagbuoy/{base}");
            assert_eq!(
                project.git(&["rev-parse", &format!("{head}^")]),
                project.git(&["rev-parse", base])
            );
            assert_eq!(
                project.git(&["diff", "--name-only", base, &head]),
                "deploy/pod.yaml"
            );
            assert_eq!(pod_on(&project, &head), ccm_pod(tag));
        }
        assert_eq!(
            (project.bytes(".git/index"), project.read("deploy/pod.yaml")),
            (index, "work in progress".into())
        );

        let refs = project.git(&["for-each-ref"]);
        let again = project
            .tagbuoy("release")
            .against(registry)
            .env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
        assert!(
            !again
                .json()
                .exits(0)
                .rows("edits", "applied")
                .contains(&"true".into())
        );
        assert_eq!(
            (project.git(&["for-each-ref"]), registry.count("PUT", "")),
            (refs, 2)
        );
    });
}

#[test]
fn a_dry_run_shows_every_move_and_diff_and_writes_nothing() {
    let scene = Scene::new("");
    let state = || {
        (
            scene.project.git(&["for-each-ref"]),
            scene.project.git(&["count-objects"]),
        )
    };
    let before = state();
    for args in [
        "release --dry-run",
        "release --push --dry-run",
        "release --pr --dry-run",
    ] {
        let text = scene
            .tagbuoy(args)
            .env_remove("GITHUB_TOKEN")
            .run()
            .exits(0)
            .says("v2.4.7")
            .says("v2.5.1")
            .stdout;
        assert_eq!(
            text.matches(&format!("+      image: {CCM}:v2.")).count(),
            3,
            "{text}"
        );
        let outcome = scene.tagbuoy(args).json().exits(0);
        assert_eq!(outcome.rows("edits", "applied"), ["false"; 3]);
        assert_eq!(outcome.rows("tags", "applied"), ["false"; 2]);
    }
    assert_eq!((scene.writes(), state()), ((0, 0, 0), before));
}

#[test]
fn no_file_names_a_tag_that_was_not_confirmed() {
    for (answer, code) in [(error(403, "DENIED", "no"), 1), (Response::new(201), 3)] {
        let (registry, project) = (released(), project_on("release-v2.4", ""));
        registry.fail("PUT", "/v2.5", usize::MAX, answer);
        let outcome = project.tagbuoy("release").against(&registry).json();
        outcome.exits(code);
        assert_eq!(local_proposals(&project), ["tagbuoy/release-v2.4"]);
    }
}

#[test]
fn a_diverged_tag_is_not_written_into_files() {
    let (registry, project) = (released(), project_on("release-v2.4", ""));
    registry.seed(CCM, ["v2.5"]);
    project.tagbuoy("release").against(&registry).run().exits(1);
    assert_eq!(local_proposals(&project), ["tagbuoy/release-v2.4"]);
}

#[test]
fn commits_are_based_on_the_remotes_tip() {
    let scene = Scene::new("");
    scene
        .project
        .write("unpushed.txt", "private")
        .commit("Not pushed");
    let newest = scene
        .github
        .commit("release-v2.4", "README.md", "Not fetched yet");
    scene.github.git(&["branch", "-D", "release-v2.5"]);
    scene.project.git(&["branch", "-D", "release-v2.5"]);
    scene.tagbuoy("release").run().exits(0);
    assert_eq!(local_proposals(&scene.project), PROPOSALS[..2]);
    assert_eq!(
        scene.project.git(&["rev-parse", "tagbuoy/release-v2.4^"]),
        newest
    );
    assert_eq!(
        Some(scene.project.git(&["rev-parse", "tagbuoy/main^"])),
        scene.github.tip("main")
    );
    assert_eq!(scene.github.proposals(), [""; 0]);
}

#[test]
fn push_needs_no_token_and_sends_only_its_own_branches() {
    let scene = Scene::new("");
    scene
        .project
        .git(&["tag", "-a", "-m", "Private", "private"]);
    scene.project.git(&["config", "push.followTags", "true"]);
    for _ in 0..2 {
        scene
            .tagbuoy("release --push")
            .env_remove("GITHUB_TOKEN")
            .run()
            .exits(0);
        assert_eq!(
            sorted(
                scene
                    .github
                    .pushes()
                    .into_iter()
                    .map(|(branch, _)| branch)
                    .collect()
            ),
            PROPOSALS
        );
    }
    assert_eq!(
        scene.github.file("tagbuoy/release-v2.4", "deploy/pod.yaml"),
        ccm_pod("v2.4").trim_end()
    );
    assert_eq!(scene.github.requests().len(), 0);
}

#[test]
fn push_without_a_remote_is_refused_before_any_write() {
    let (registry, project) = (released(), project_on("release-v2.4", ""));
    project
        .tagbuoy("release --push")
        .against(&registry)
        .run()
        .exits(2)
        .says("origin");
    assert_eq!(
        (registry.count("PUT", ""), local_proposals(&project).len()),
        (0, 0)
    );
}

#[test]
fn only_the_references_bytes_change_in_a_commit() {
    let (registry, project) = (
        released(),
        Project::with(&[("tagbuoy.toml", &config("live = ['*.sh']"))]),
    );
    let script = |tag| format!("#!/bin/sh\r\ndocker pull {CCM}:{tag}\r\n# é");
    let odd_name = "deploy/-a \"b\"\té.yaml";
    project
        .write("install.sh", script("v2.4.6"))
        .write(odd_name, ccm_pod("v2.4.6"));
    fs::set_permissions(
        project.path("install.sh"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    symlink(odd_name, project.path("link.yaml")).unwrap();
    project
        .commit("Add")
        .branches(&["release-v2.4"])
        .git(&["config", "core.autocrlf", "input"]);
    project
        .tagbuoy("-C deploy release --line 2.4")
        .against(&registry)
        .run()
        .exits(0);

    let head = "tagbuoy/release-v2.4";
    assert_eq!(local_proposals(&project), [head]);
    assert_eq!(
        project.git(&["show", &format!("{head}:install.sh")]),
        script("v2.4")
    );
    assert_eq!(
        project.git(&["show", &format!("{head}:{odd_name}")]),
        ccm_pod("v2.4").trim_end()
    );
    let modes = |commit| project.git(&["ls-tree", "-r", "--format=%(objectmode) %(path)", commit]);
    assert_eq!(modes(head), modes("main"));
}

#[test]
fn a_machine_without_a_git_identity_can_commit() {
    let (registry, project) = (
        released(),
        project_on("release-v2.4", "[pull-request]\nsign-off = true"),
    );
    project.git(&["config", "user.useConfigOnly", "true"]);
    let identity = [
        "GIT_AUTHOR_NAME",
        "GIT_AUTHOR_EMAIL",
        "GIT_COMMITTER_NAME",
        "GIT_COMMITTER_EMAIL",
    ];
    identity
        .iter()
        .fold(project.tagbuoy("release"), |run, name| run.env_remove(name))
        .against(&registry)
        .run()
        .exits(0);
    let show =
        |format: &str| project.git(&["log", "-1", &format!("--format={format}"), "tagbuoy/main"]);
    assert_eq!(
        show("%(trailers:key=Signed-off-by,valueonly)"),
        show("%an <%ae>")
    );
}

#[test]
fn a_local_branch_that_is_checked_out_or_holds_a_persons_work_is_not_moved() {
    let (registry, project) = (released(), project_on("release-v2.4", "style = 'patch'"));
    project.tagbuoy("release").against(&registry).run().exits(0);
    project
        .checkout("tagbuoy/main")
        .write("NOTES.md", "Mine")
        .commit("Add notes")
        .checkout("tagbuoy/release-v2.5");
    let tips = || project.git(&["rev-parse", "tagbuoy/main", "tagbuoy/release-v2.5"]);
    let before = tips();
    registry.seed(CCM, ["v2.4.8", "v2.5.2"]);
    let outcome = project
        .tagbuoy("release")
        .against(&registry)
        .json()
        .exits(1)
        .says("is checked out");
    assert_eq!(
        sorted(outcome.rows("branches", "base action")),
        ["main skipped", "release-v2.4 updated"]
    );
    assert_eq!(
        (tips(), project.git(&["status", "--porcelain"])),
        (before, String::new())
    );
    assert_eq!(pod_on(&project, "tagbuoy/release-v2.4"), ccm_pod("v2.4.8"));
}

#[test]
fn retired_and_unreleased_branches_get_no_commit() {
    let (registry, project) = (released(), project_on("release-v2.4", "lines = '>=2.5'"));
    project
        .branches(&["release-v2.6"])
        .tagbuoy("release")
        .against(&registry)
        .run();
    assert_eq!(
        local_proposals(&project),
        ["tagbuoy/main", "tagbuoy/release-v2.5"]
    );
    assert_eq!(registry.digest(CCM, "v2.4"), None);
}

#[test]
fn a_tag_that_publishing_could_not_look_at_is_not_written_into_files() {
    let (registry, project) = (released(), project_on("release-v2.4", ""));
    registry.seed(CCM, ["v2.4", "v2.5"]);
    registry.fail("GET", "/tags/", 1, Response::new(400));
    project.tagbuoy("release").against(&registry).run().exits(3);
    assert_eq!(local_proposals(&project), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_edited_under_that_name() {
    use std::os::unix::ffi::OsStrExt;
    let (registry, project) = (released(), Project::with(&[("tagbuoy.toml", &config(""))]));
    project
        .write(
            std::ffi::OsStr::from_bytes(b"caf\xe9.yaml"),
            ccm_pod("v2.4.6"),
        )
        .commit("Add");
    project.tagbuoy("release").against(&registry).run().exits(0);
    assert_eq!(
        project.git(&["diff", "--name-status", "main", "tagbuoy/main"]),
        "M\t\"caf\\351.yaml\""
    );
}
