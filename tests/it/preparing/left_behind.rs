//! `check --expect` searches for what a release has left behind, whatever `rewrite` would do.

use super::*;

/// The project after `files` were released three times, and with only its pod on v1.2.1, which is pushed.
fn half_prepared(files: &[(&str, &str)], config: &str) -> Scene {
    let scene = Scene::released(files, config);
    scene
        .registry
        .seed(APP, ["v1.2.1", "v1.2.0-windows", "v1.2.1-windows"]);
    scene.write("deploy.yaml", "image: APP:v1.2.1\n");
    scene
}

fn wrong_versions(scene: &Scene) -> Vec<String> {
    let mut rows = scene
        .run("check --expect v1.2.1")
        .rows("findings", "rule severity path");
    rows.retain(|row| row.starts_with("wrong-version"));
    rows.iter()
        .map(|row| row.replace("wrong-version ", ""))
        .collect()
}

#[test]
fn each_follower_that_stayed_is_an_error_until_it_is_rewritten() {
    let files = [
        ("go/main.go", "const Version = \"NEW\"\n"),
        ("test/e2e.sh", "run APP:vNEW\n"),
        ("win.yaml", "image: APP:vNEW-windows\n"),
    ];
    let scene = half_prepared(
        &[
            &chart("name: app\nversion: 0.1.0\nappVersion: vNEW\n")[..],
            &files,
        ]
        .concat(),
        "",
    );
    assert_eq!(
        wrong_versions(&scene),
        [
            "error chart/Chart.yaml",
            "error go/main.go",
            "error test/e2e.sh",
            "error win.yaml"
        ]
    );
    scene.rewrite("--to v1.2.1");
    scene.run("check --expect v1.2.1").exits(0);
}

#[test]
fn a_new_place_is_an_error_if_structure_a_marker_or_the_config_speaks_for_it() {
    for (path, text) in [
        ("win.yaml", "image: APP:v1.2.0-windows\n"),
        ("win.yaml", "image: APP:canary-windows\n"),
        ("deploy/v1.2.1/pod.yaml", "image: APP:v1.2.0\n"),
        (
            "README.md",
            "Get https://github.com/acme/app/releases/download/v1.2.0/app.yaml\n",
        ),
        ("VERSION", "1.2.0\n"),
        ("build.sh", "V=1.2.0 # tagbuoy: version\n"),
        ("Makefile", "V = 1.2.0\n"),
    ] {
        let scene = half_prepared(&[], "version-files = [\"Makefile\"]");
        scene.write(path, text);
        assert_eq!(wrong_versions(&scene), [format!("error {path}")]);
    }
}

#[test]
fn wording_excuses_with_a_warning_and_a_fact_or_a_record_in_silence() {
    let scene = half_prepared(&[("tools.mk", "GATEWAY = 1.2.0\n")], "");
    scene.write("CHANGELOG.md", "## v1.2.0\n");
    scene.write("deploy/v1.2.0/pod.yaml", "image: APP:v1.2.0\n");
    scene.write("README.md", "The flag was removed in v1.2.0.\n");
    assert_eq!(wrong_versions(&scene), ["warning README.md"]);
    scene.run("check --expect v1.2.1").exits(0);
}

#[test]
fn a_staging_name_is_wrong_although_keep_tags_has_its_tag() {
    let scene = half_prepared(&[], "");
    scene.write("tagbuoy.toml", "images = [{ name = \"APP\", staging = \"gcr.io/acme-staging/app\" }]\nkeep-tags = [\"canary\"]\n");
    scene.registry.seed("gcr.io/acme-staging/app", ["canary"]);
    scene.write("job.yaml", "image: gcr.io/acme-staging/app:canary\n");
    assert_eq!(wrong_versions(&scene), ["error job.yaml"]);
}

#[test]
fn a_link_to_the_file_that_each_release_adds_needs_that_file() {
    let scene = Scene::unreleased("");
    for version in RELEASES {
        let link = "kubectl apply -f https://raw.githubusercontent.com/acme/app/main/releases/app-NEW.yaml\n";
        scene.release(
            version,
            &[
                ("README.md", link),
                (&format!("releases/app-{version}.yaml"), "a: b\n"),
            ],
        );
    }
    scene.registry.seed(APP, ["v1.2.1"]);
    scene
        .rewrite("--to v1.2.1")
        .says("there is no releases/app-1.2.1.yaml yet");
    assert_eq!(wrong_versions(&scene), ["error README.md"]);
    scene.write("releases/app-1.2.1.yaml", "a: b\n");
    scene.run("check --expect v1.2.1").exits(0);
}

#[test]
fn with_no_git_tags_the_registry_names_the_previous_version() {
    let scene = Scene::new(&[("a.yaml", &images(&["v1.2.1"])), ("VERSION", "1.2.0\n")]);
    assert_eq!(wrong_versions(&scene), ["error VERSION"]);
}

#[test]
fn a_follower_with_another_number_and_a_stale_predecessor_are_seen() {
    let files = [
        ("VERSION", "NEW\n"),
        ("bundle.yaml", "replaces: app.vLAST\n"),
        ("main.go", "const V = \"NEW\"\n"),
    ];
    let scene = half_prepared(&files, "");
    scene.write("VERSION", "1.3.0\n");
    scene.write("main.go", "const V = \"1.3.0\"\n");
    assert_eq!(
        wrong_versions(&scene),
        ["error VERSION", "error bundle.yaml", "warning main.go"]
    );
    assert_eq!(
        scene.rewrite("--to v1.2.1").rows("left", "path"),
        ["VERSION", "main.go"]
    );
    scene.rewrite("--to v1.2.1 --from v1.3.0");
    assert_eq!(wrong_versions(&scene), NONE);
}

#[test]
fn a_missing_file_is_seen_in_a_relative_link_and_a_folder_without_its_slash() {
    let scene = Scene::unreleased("");
    for version in RELEASES {
        scene.release(
            version,
            &[
                ("README.md", "Run `kubectl apply -k deploy/vNEW`.\n"),
                ("docs/install.md", "Get [it](files/app-NEW.yaml).\n"),
                (&format!("deploy/v{version}/a.yaml"), "a: b\n"),
                (&format!("docs/files/app-{version}.yaml"), "a: b\n"),
            ],
        );
    }
    scene.registry.seed(APP, ["v1.2.1"]);
    scene.rewrite("--to v1.2.1");
    assert_eq!(
        wrong_versions(&scene),
        ["error README.md", "error docs/install.md"]
    );
}
