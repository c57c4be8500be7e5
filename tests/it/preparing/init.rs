//! What `init` learns from a project's files and its earlier releases.

use super::*;

/// Tags each of `versions`, with `NOW` and `LINE` in `files` standing for it.
fn released(files: &[(&str, &str)], versions: &[&str]) -> Scene {
    let scene = Scene::new(&[]);
    std::fs::remove_file(scene.project.path("tagbuoy.toml")).unwrap();
    for version in versions {
        let (line, _) = version.rsplit_once('.').unwrap();
        for (path, text) in files {
            scene.write(&path.replace("LINE", line), &text.replace("NOW", version));
        }
        scene
            .project
            .commit(version)
            .git(&["tag", &format!("v{version}")]);
    }
    scene
}

/// The config that `init` writes, without its comments.
#[track_caller]
fn learned(scene: &Scene) -> String {
    scene.run("init").exits(0);
    let config = scene.read("tagbuoy.toml");
    let settings = config.lines().filter_map(|line| line.split('#').next());
    settings
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

const VERSIONS: [&str; 4] = ["1.0.0", "1.1.0", "1.2.0", "1.2.1"];

#[test]
fn own_images_are_those_whose_tags_followed_the_git_tags() {
    let pod = "- image: quay.io/unlike/thing:vNOW\n- image: ghcr.io/acme/postgres:16.2.0\n- image: ko.local/acme/app:vNOW\n";
    let scene = released(&[("pod.yaml", pod)], &VERSIONS);
    assert_eq!(
        learned(&scene),
        r#"images = [ "quay.io/unlike/thing", ] style = "patch""#
    );
    assert!(
        scene
            .read("tagbuoy.toml")
            .contains("# its tag followed the git tags 1.2.0 and 1.2.1")
    );
}

#[test]
fn an_image_is_found_through_app_version_a_build_file_or_old_manifests() {
    let expected = r#"images = [ "APP", ]"#;
    let by_chart = released(&chart("name: app\nappVersion: vNOW\n"), &VERSIONS);
    assert!(learned(&by_chart).starts_with(expected));

    let pod = "- image: APP:latest\n- image: ghcr.io/acme/db:latest\n";
    let by_build = released(
        &[
            ("a.yaml", pod),
            ("Makefile", "push:\n\tdocker push APP:$(TAG)\n"),
        ],
        &VERSIONS,
    );
    assert!(learned(&by_build).starts_with(expected));

    let by_manifests = released(
        &[("releases/vLINE/app.yaml", "image: APP:vNOW\n")],
        &VERSIONS[..3],
    );
    assert!(learned(&by_manifests).starts_with(expected));
}

#[test]
fn what_earlier_releases_changed_moves_with_no_key_for_it() {
    let files = [
        ("a.yaml", "image: APP:vNOW\n"),
        ("Makefile", "VERSION = NOW\n"),
        ("tools.txt", "linter 1.2.1\n"),
        ("manifests/vLINE/all.yaml", "image: APP:vNOW\n"),
    ];
    let scene = released(&files, &VERSIONS);
    assert_eq!(learned(&scene), r#"images = [ "APP", ] style = "patch""#);
    scene.rewrite("--to v1.2.2");
    assert_eq!(
        scene.changed(),
        ["Makefile", "a.yaml", "manifests/v1.2/all.yaml"]
    );
}

#[test]
fn what_releases_left_behind_stays() {
    let files = [
        ("a.yaml", "image: APP:vNOW\n"),
        ("old.yaml", "image: APP:v1.0.0\n"),
        ("docs/dev.md", "The newest build is `APP:dev`.\n"),
    ];
    let scene = released(&files, &VERSIONS);
    learned(&scene);
    scene.registry.seed(APP, ["v1.0.0"]);
    scene.rewrite("--to v1.2.2");
    assert_eq!(scene.changed(), ["a.yaml"]);

    // Where nothing is current, the old files are what the user wants mended.
    let all_old = released(&[("old.yaml", "image: APP:v1.0.0\n")], &VERSIONS);
    learned(&all_old);
    all_old.rewrite("--to v1.2.2");
    assert_eq!(all_old.changed(), ["old.yaml"]);
}

#[test]
fn a_staging_name_is_one_that_releases_replace() {
    let scene = released(&[("a.yaml", "image: APP:vNOW\n")], &VERSIONS);
    scene.write("a.yaml", "image: gcr.io/acme-staging/app:main\n");
    assert_eq!(
        learned(&scene),
        r#"images = [ { name = "APP", staging = "gcr.io/acme-staging/app" }, ] style = "patch""#
    );
}

#[test]
fn a_shallow_clone_says_what_it_could_not_show() {
    let scene = released(&[("a.yaml", "image: APP:vNOW\n")], &VERSIONS);
    let source = format!("file://{}", scene.project.dir().display());
    let shallow = Project::without_git();
    shallow.git(&["clone", "-q", "--depth=1", &source, "."]);
    shallow
        .tagbuoy("init")
        .run()
        .exits(0)
        .says("git fetch --unshallow");
    assert!(shallow.read("tagbuoy.toml").contains("shallow"));
}

#[test]
fn tags_that_are_in_step_with_the_plain_ones_make_no_component() {
    for (last, is_component) in [("1.2.1", false), ("1.4.0", true)] {
        let scene = released(&[("a.yaml", "image: APP:vNOW\n")], &VERSIONS);
        for version in ["0.1.0", "1.2.0", "1.2.1", last] {
            scene.project.git(&["tag", "-f", &format!("app-{version}")]);
        }
        assert_eq!(learned(&scene).contains("[[components]]"), is_component);
    }
}
