//! `release --run`, and what makes one branch's proposal a whole.

use super::*;
use crate::support::github::GITHUB_TOKEN;

const PATCH: &str = "style = 'patch'";
const BASE: &str = "release-v2.4";
const HEAD: &str = "tagbuoy/release-v2.4";

fn generating(scene: &Scene, command: &str) -> Run {
    scene.tagbuoy("release --pr --run").arg(command)
}

#[test]
fn what_a_generator_changes_is_committed_once_and_the_users_tree_is_untouched() {
    let project = project_on("v2.4.6", PATCH);
    project
        .write(".gitignore", "bin/\n")
        .write("stale.txt", "Old")
        .commit("More");
    project.git(&["branch", "-f", BASE]);
    let scene = Scene::of(project);
    scene.project.write("deploy/pod.yaml", "uncommitted");
    let status =
        || [["status", "--porcelain"], ["worktree", "list"]].map(|args| scene.project.git(&args));
    let before = status();

    // The time of day differs on each run.
    let command = "mkdir bin dist; touch bin/tool; rm -f stale.txt; cp deploy/pod.yaml dist/all.yaml
        echo $TAGBUOY_VERSION $(git branch --show-current) $(git diff --cached --name-only) > dist/about; date +%N > dist/time";
    generating(&scene, command).json().exits(0);
    scene.assert_proposes(BASE, "v2.4.7");
    assert_eq!(
        scene.github.file(HEAD, "dist/all.yaml"),
        ccm_pod("v2.4.7").trim_end()
    );
    assert_eq!(
        scene.github.file(HEAD, "dist/about"),
        "v2.4.7 release-v2.4 deploy/pod.yaml"
    );
    let pull = scene.github.open_pull(BASE);
    assert_eq!(pull.title, "Point images at v2.4.7 on release-v2.4");
    assert!(
        pull.body.contains("changed 4 files") && pull.body.contains("stale.txt"),
        "{}",
        pull.body
    );
    assert_eq!(status(), before);

    let writes = scene.writes();
    generating(&scene, command).json().exits(0);
    assert_eq!(scene.writes(), writes);
    generating(&scene, "echo other > other.txt").json().exits(0);
    assert_eq!(scene.github.file(HEAD, "other.txt"), "other");
    assert!(!scene.github.open_pull(BASE).body.contains("dist/"));
}

#[test]
fn a_generator_gets_no_login() {
    let scene = Scene::new(PATCH);
    scene
        .project
        .git(&["config", "http.extraheader", "X-Login: hidden-header"]);
    let docker = scene.project.home().join(".docker");
    std::fs::create_dir_all(&docker).unwrap();
    std::fs::write(docker.join("config.json"), r#"{"note": "hidden-file"}"#).unwrap();
    let command = "{ env; git config --list; cat ~/.docker/config.json $DOCKER_CONFIG/config.json; } > seen.txt; true";
    generating(&scene, command)
        .env("DOCKER_CONFIG", &docker)
        .env("CI_REGISTRY_PASSWORD", "hidden-password")
        .env(
            "CI_REPOSITORY_URL",
            "https://job:hidden-url@127.0.0.1/a.git",
        )
        .env("COPY", format!("Bearer {GITHUB_TOKEN}"))
        .env("GOFLAGS", "-mod=mod")
        .json()
        .exits(0);
    let seen = scene.github.file(HEAD, "seen.txt");
    assert!(seen.contains("GOFLAGS=-mod=mod"), "{seen}");
    assert!(
        !seen.contains("hidden-") && !seen.contains(GITHUB_TOKEN),
        "{seen}"
    );
}

#[test]
fn a_branch_whose_generator_fails_or_undoes_the_edits_is_not_proposed() {
    for (fault, message) in [
        ("echo no rule >&2; exit 7", "no rule"),
        (
            "git checkout HEAD -- deploy; echo '# more' >> deploy/pod.yaml",
            "undid the edits to deploy/pod.yaml",
        ),
    ] {
        let scene = Scene::new(PATCH);
        let command = format!("if [ $TAGBUOY_BRANCH = {BASE} ]; then {fault}; fi");
        let outcome = generating(&scene, &command).json().exits(1).says(message);
        assert_eq!(
            sorted(outcome.rows("branches", "base")),
            ["main", "release-v2.5"]
        );
        assert_eq!(outcome.rows("pull_requests", "base").len(), 2);
    }
}

#[test]
fn a_generator_that_hangs_is_ended_with_all_that_it_started() {
    let scene = Scene::new(PATCH);
    let pipe = scene.project.home().join("pipe");
    assert!(
        scene
            .project
            .command("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    // The pipe ends only when the last process that holds it does.
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || std::fs::read(pipe).unwrap()
    });
    let run = generating(&scene, &format!("sleep 900 > {} & wait", pipe.display()));
    let outcome = run
        .arg("--run-timeout=1s")
        .arg("--branch")
        .arg(BASE)
        .json()
        .exits(1)
        .says("--run-timeout");
    assert_eq!(outcome.rows("branches", "base"), [""; 0]);
    reader.join().unwrap();
}

#[test]
fn a_dry_run_runs_no_generator() {
    let scene = Scene::new(PATCH);
    let mark = scene.project.home().join("ran");
    generating(&scene, &format!("touch {}", mark.display()))
        .arg("--dry-run")
        .json()
        .exits(0)
        .says("does not run");
    assert!(!mark.exists());
}

#[test]
fn half_a_release_is_not_proposed() {
    let project = Project::with(&[
        (
            "tagbuoy.toml",
            &format!("images = [\"{CCM}\", \"{CSI}\"]\n{PATCH}"),
        ),
        ("deploy/pod.yaml", &ccm_pod("v2.4.6")),
        ("deploy/csi.yaml", &pod(&format!("{CSI}:v2.4.6"))),
    ]);
    project.branches(&[BASE]);
    let scene = Scene::of(project);
    scene.registry.seed(CSI, ["v2.4.6", "v2.4.7"]);
    scene.registry.intercept(|request, _| {
        ["HEAD", "GET"]
            .iter()
            .any(|method| request.is(method, "csi/manifests/v2.4.7"))
            .then(|| Response::new(403))
    });
    let outcome = scene
        .tagbuoy("release --pr --branch release-v2.4")
        .json()
        .exits(1);
    assert_eq!(outcome.rows("edits", "path"), [""; 0]);
    assert_eq!(outcome.rows("left", "path"), ["deploy/pod.yaml"]);
    assert_eq!(scene.github.writes(), (0, 0));
}

#[test]
fn the_title_follows_the_version() {
    let scene = Scene::new(PATCH);
    scene.propose();
    scene.registry.seed(CCM, ["v2.4.8"]);
    scene.propose();
    assert_eq!(
        scene.github.open_pull(BASE).title,
        "Point images at v2.4.8 on release-v2.4"
    );
}

#[test]
fn a_release_waits_for_a_variant_that_followed_the_last_ones() {
    for (variants, exit) in [("", 1), ("variants = ['-windows']", 0)] {
        let project = Project::with(&[("tagbuoy.toml", &config(&format!("{PATCH}\n{variants}")))]);
        for tag in ["v2.4.5", "v2.4.6"] {
            project
                .write("pod.yaml", ccm_pod(tag))
                .write("win.yaml", ccm_pod(&format!("{tag}-windows")));
            project
                .write("VERSION", tag)
                .commit("Release")
                .git(&["tag", tag]);
        }
        project.branches(&[BASE]);
        let scene = Scene::of(project);
        let release = || scene.tagbuoy("release --pr --branch release-v2.4").json();
        scene.registry.seed(CCM, ["v2.4.6-windows"]);
        release().exits(exit);
        assert_eq!(scene.github.writes(), (0, 0), "{variants}");
        scene.registry.seed(CCM, ["v2.4.7-windows"]);
        assert_eq!(
            release().exits(0).rows("edits", "path"),
            ["VERSION", "pod.yaml", "win.yaml"]
        );
    }
}
