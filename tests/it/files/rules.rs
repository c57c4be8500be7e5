//! The rules about how a reference is written.

use super::{API, NONE, Scene, findings};

fn pod(containers: &[&str]) -> String {
    let containers: String = containers
        .iter()
        .map(|container| format!("  - {{name: a, {container}}}\n"))
        .collect();
    format!("apiVersion: v1\nkind: Pod\nspec:\n  containers:\n{containers}")
}

#[test]
fn a_malformed_reference_is_an_error_and_is_not_asked_for() {
    let scene = Scene::new(&[(
        "a.yaml",
        &pod(&["image: 'API:v1.30.2'", "image: 'quay.io/a/Web:v1'"]),
    )]);
    let outcome = scene.run("check").exits(1).says("lower case");
    assert_eq!(findings(&outcome), ["a.yaml 6 invalid-reference error"]);
    assert!(
        !scene
            .registry
            .requests()
            .iter()
            .any(|request| request.target.contains("eb"))
    );
}

#[test]
fn a_numeric_tag_is_an_error_where_it_reads_back_changed() {
    let scene = Scene::new(&[
        ("a.yaml", "image: API:v1.30"),
        (
            "values.yaml",
            "a: {image: {repository: a/b, tag: 1.30}}\nb: {image: {repository: a/b, tag: 1.29}}\n",
        ),
        (
            "kustomization.yaml",
            "resources: [absent]\nimages: [{name: a/b, newTag: 1.29}]",
        ),
    ]);
    scene.registry.seed("a/b", ["1.29", "1.30"]);
    assert_eq!(
        findings(&scene.run("check").exits(1).says("`1.3`")),
        [
            "kustomization.yaml 2 numeric-tag error",
            "values.yaml 1 numeric-tag error",
            "values.yaml 2 numeric-tag warning"
        ]
    );
}

#[test]
fn an_unused_override_warns_and_asks_for_nothing() {
    let scene = Scene::new(&[
        ("base/a.yaml", &pod(&["image: 'API:v1.30.2'"])),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        (
            "b/kustomization.yaml",
            "resources: [../base]\nimages:\n- name: API-old\n  newName: mirror.example.com/resizer",
        ),
    ]);
    assert_eq!(
        findings(&scene.run("check").exits(0)),
        ["b/kustomization.yaml 3 unused-override warning"]
    );
    assert!(
        !scene
            .registry
            .requests()
            .iter()
            .any(|request| request.target.contains("resizer"))
    );
}

#[test]
fn a_floating_own_tag_that_nodes_cache_warns_at_the_configured_level() {
    let containers = [
        "image: 'API:v1.30'",
        "image: 'API:v1.30', imagePullPolicy: IfNotPresent",
        "image: 'API:v1.30', imagePullPolicy: Always",
        "image: 'API:v1.30.2'",
        "image: 'quay.io/a/b:v1.30'",
    ];
    let mut scene = Scene::new(&[("a.yaml", &pod(&containers))]);
    scene.registry.seed("quay.io/a/b", ["v1.30"]);
    let at = |level: &str| [5, 6].map(|line| format!("a.yaml {line} stale-pull-policy {level}"));
    assert_eq!(findings(&scene.run("check").exits(0)), at("warning"));
    for (level, code) in [("note", 0), ("error", 1)] {
        scene = scene.config(&format!("[rules]\nstale-pull-policy = '{level}'"));
        assert_eq!(
            findings(&scene.run("check --strict").exits(code)),
            at(level)
        );
    }
    assert_eq!(
        findings(
            &scene
                .config("[rules]\nstale-pull-policy = 'off'")
                .run("check")
                .exits(0)
        ),
        NONE
    );
}

#[test]
fn an_own_image_that_no_file_names_warns() {
    let scene = Scene::new(&[("a.yaml", "image: ghcr.io/acme/apl:v1.30")]);
    scene.registry.seed("ghcr.io/acme/apl", ["v1.30"]);
    assert_eq!(
        scene.run("check").exits(0).says(API).rules(),
        ["unreferenced-image"]
    );
}

#[test]
fn ports_variables_and_commands_are_read_for_what_they_are() {
    let scene = Scene::new(&[
        (
            "a.md",
            "```\ndocker run -p 8080:80 -v ./c:/c \\\n  API:nightly --listen db:5432\n```\n",
        ),
        ("a.yaml", "image: registry.example.com:8443/acme/web"),
        ("compose.yaml", "services:\n  job:\n    image: API:${TAG}\n"),
    ]);
    assert_eq!(
        scene
            .run("check")
            .exits(1)
            .rows("references", "line column image status"),
        [
            "3 3 ghcr.io/acme/api:nightly missing",
            "1 8 registry.example.com:8443/acme/web:latest missing",
            "3 12 null unresolved",
        ]
    );
}
