//! Helm and kustomize as oracles, and `check --render`.

use std::collections::BTreeSet;

use super::cases::{self, Case};
use super::{API, Scene, chart, findings};
use crate::support::tool;

/// What a runtime would pull for each reference in `rows` of `image` fields.
fn pulled(rows: Vec<String>) -> BTreeSet<String> {
    let by_digest = |image: &str| {
        let (name, digest) = image.split_once('@')?;
        Some(format!("{}@{digest}", name.split(':').next()?))
    };
    rows.into_iter()
        .map(|image| by_digest(&image).unwrap_or(image))
        .collect()
}

/// Compares what `resolved` gives with what `program` renders, before and after a rewrite.
fn assert_agrees(
    case: &Case,
    program: &str,
    args: &[&str],
    agrees: fn(&BTreeSet<String>, &BTreeSet<String>) -> bool,
) {
    let scene = Scene::new(&[]);
    for (path, text) in &case.files {
        scene.project.write(path, text);
    }
    let compare = || {
        let output = scene.project.command(program).args(args).output().unwrap();
        assert!(
            output.status.success(),
            "{}: {}",
            case.title,
            String::from_utf8_lossy(&output.stderr)
        );
        let rendered = pulled(
            scene
                .project
                .tagbuoy("list -")
                .stdin(output.stdout)
                .json()
                .rows("references", "image"),
        );
        let resolved = pulled(scene.run("list").rows("references", "image"));
        assert!(
            !rendered.is_empty() && agrees(&resolved, &rendered),
            "{}: {resolved:#?} {rendered:#?}",
            case.title
        );
        rendered
    };
    let had_own = compare().iter().any(|image| image.starts_with(API));
    scene.rewrite("");
    assert_eq!(
        compare().contains(&format!("{API}:v1.30")),
        had_own,
        "{}",
        case.title
    );
}

#[test]
fn charts_resolve_to_what_helm_renders() {
    let Some(_) = tool("helm") else { return };
    for case in cases::parse(cases::CHARTS) {
        assert_agrees(&case, "helm", &["template", "chart"], BTreeSet::eq);
    }
}

#[test]
fn overlays_resolve_to_what_kustomize_builds() {
    let Some(_) = tool("kustomize") else { return };
    let is_buildable = |case: &&Case| {
        case.files
            .iter()
            .any(|(path, _)| *path == "app/kustomization.yaml")
    };
    let table = cases::parse(cases::KUSTOMIZE);
    assert!(table.iter().filter(is_buildable).count() > 5);
    // A base is deployable too, so its images are listed beside the overlay's.
    for case in table.iter().filter(is_buildable) {
        assert_agrees(case, "kustomize", &["build", "app"], BTreeSet::is_superset);
    }
}

const METADATA: &str = "{apiVersion: v2, name: a, version: 0.1.0}";

#[test]
fn render_checks_what_only_helm_can_work_out() {
    let Some(_) = tool("helm") else { return };
    let pod = "kind: Pod\nspec:\n  containers:\n  - image: API:v1.30.2\n  - image: quay.io/a/b:{{ b64dec .Values.version }}\n";
    let scene = Scene::new(&chart(METADATA, "version: djk=", pod));
    assert_eq!(
        scene.run("check").exits(0).statuses(),
        ["found", "unresolved"]
    );
    let outcome = scene.run("check --render").exits(1).says("quay.io/a/b:v9");
    assert_eq!(
        findings(&outcome),
        ["chart/templates/pod.yaml 5 missing error"]
    );
}

#[test]
fn render_shows_a_reference_that_comes_out_malformed() {
    let Some(_) = tool("helm") else { return };
    let pod = "containers:\n- image: \"{{ .Values.image.repository }}:{{ .Values.image.tag }}\"\n";
    let scene = Scene::new(&chart(
        METADATA,
        "image:\n  repository: API\n  tag: ''",
        pod,
    ));
    assert_eq!(
        findings(&scene.run("check --render").exits(1)),
        ["chart/values.yaml 3 invalid-reference error"]
    );
}

#[test]
fn render_checks_what_only_kustomize_can_work_out() {
    let Some(_) = tool("kustomize") else { return };
    let kustomization = "resources: [pod.yaml]\nreplacements:\n- source: {kind: Pod, fieldPath: metadata.name}\n  targets:\n  \
        - {select: {kind: Pod}, fieldPaths: [spec.containers.0.image], options: {delimiter: ':', index: 1}}\n";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: v9}\nspec: {containers: [{name: a, image: 'API:v1.30.2'}]}\n";
    let scene = Scene::new(&[
        ("app/kustomization.yaml", kustomization),
        ("app/pod.yaml", pod),
    ]);
    scene.run("check").exits(0);
    let missing = scene.run("check --render").exits(1).finding("missing");
    assert_eq!(missing["image"], format!("{API}:v9"));
    assert!(missing["path"].as_str().unwrap().starts_with("app/"));
}

#[test]
fn a_render_that_fails_is_not_a_pass() {
    let scene = Scene::new(&chart(
        METADATA,
        "image: API:v1.30.2",
        "{{ fail \"set a cluster name\" }}",
    ));
    if tool("helm").is_some() {
        scene
            .run("check --render")
            .exits(3)
            .says("set a cluster name");
    }
    std::fs::remove_dir_all(scene.project.path(".git")).unwrap();
    let without_tools = scene
        .project
        .tagbuoy("check --render")
        .against(&scene.registry)
        .env("PATH", "")
        .json();
    without_tools.exits(3).says("helm");
}
