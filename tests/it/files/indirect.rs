//! Edits that reach other references: aliases, shared Helm tags, overlays and `appVersion`.

use super::{API, Scene, chart, findings};

const METADATA: &str = "name: a\nappVersion: 1.29.4\n";

#[test]
fn a_tag_from_app_version_is_checked_and_never_filled_in() {
    let line =
        "image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}";
    let scene = Scene::new(&chart(
        METADATA,
        "image:\n  repository: API\n  tag: \"\"\n",
        line,
    ));
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        ["chart/values.yaml 3 missing error"]
    );
    scene
        .project
        .tagbuoy("check")
        .against(&scene.registry)
        .run()
        .says("values.yaml:3")
        .says("Chart.yaml:2");

    let adds_v = line.replace(".Chart.AppVersion", "(printf \"v%s\" .Chart.AppVersion)");
    scene.project.write("chart/templates/pod.yaml", adds_v);
    assert_eq!(
        scene
            .run("check --branch release-v1.29")
            .exits(0)
            .statuses(),
        ["found"]
    );
    scene.rewrite("");
    assert_eq!(
        scene.read("chart/Chart.yaml"),
        "name: a\nappVersion: 1.30.2\n"
    );
    assert!(scene.read("chart/values.yaml").contains("tag: \"\""));
}

#[test]
fn a_templated_tag_is_never_replaced() {
    let line = "image: {{ .Values.image.repository }}:{{ tpl .Values.image.tag . }}";
    let scene = Scene::new(&chart(
        METADATA,
        "image: {repository: API, tag: 'v{{ .Chart.AppVersion }}'}",
        line,
    ));
    assert_eq!(scene.run("check").exits(1).rules(), ["wrong-line"]);
    scene.rewrite("");
    assert_eq!(
        scene.project.git(&["diff", "--name-only"]),
        "chart/Chart.yaml"
    );
    assert_eq!(scene.run("check").exits(0).statuses(), ["found"]);
}

#[test]
fn a_v_that_the_template_adds_is_not_written_twice() {
    let line = "image: {{ .Values.image.repository }}:v{{ .Values.image.tag }}";
    let scene = Scene::new(&chart(
        METADATA,
        "image: {repository: API, tag: 1.29.4}",
        line,
    ));
    scene.rewrite("");
    assert_eq!(
        scene.read("chart/values.yaml"),
        "image: {repository: API, tag: \"1.30\"}"
    );
}

#[test]
fn a_tag_that_serves_another_repository_moves_only_once_that_is_verified() {
    let alias = "a:\n  image: {repository: API, tag: &ver v1.29.4}\nb:\n  image: {repository: quay.io/a/b, tag: *ver}\n";
    let lines = "- image: API:{{ .Values.tag }}\n- image: quay.io/a/b:{{ .Values.tag }}\n";
    let overlay = "resources: [../base]\nimages: [{name: API, newName: quay.io/a/b}]";
    let pod = "kind: Pod\nspec: {containers: [{image: 'API:v1.29.4', imagePullPolicy: Always}]}";
    let projects: [(&[(&str, &str)], usize); 4] = [
        (&[("values.yaml", alias)], 0),
        (&chart(METADATA, "tag: v1.29.4", lines), 1),
        (
            &[
                ("base/a.yaml", pod),
                ("base/kustomization.yaml", "resources: [a.yaml]"),
                ("b/kustomization.yaml", overlay),
            ],
            0,
        ),
        (
            &[(
                "Dockerfile",
                "ARG V=v1.29.4\nFROM API:$V\nFROM quay.io/a/b:$V\n",
            )],
            0,
        ),
    ];
    for (files, edited) in projects {
        let (scene, (path, text)) = (Scene::new(files), files[edited]);
        scene.registry.seed("quay.io/a/b", ["v1.29.4"]);
        scene.run("rewrite").exits(1).says("quay.io/a/b:v1.30");
        scene.run(&format!("rewrite {path}")).exits(1);
        scene.assert_untouched();
        scene.registry.seed("quay.io/a/b", ["v1.30"]);
        scene.rewrite("");
        assert_eq!(scene.read(path), text.replace("v1.29.4", "v1.30"));
    }
}

#[test]
fn a_selector_is_never_edited() {
    let entry = "images: [{name: 'API:v1.29.4', newName: quay.io/a/b, newTag: v1}]";
    let scene = Scene::new(&[("kustomization.yaml", entry)]);
    scene.run("rewrite").exits(0);
    scene.assert_untouched();
}

#[test]
fn a_chart_that_prefers_the_digest_gets_both_moved() {
    let line = "{{ with .Values.image }}\nimage: {{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag }}{{ end }}\n{{ end }}";
    let scene = Scene::new(&chart(METADATA, "", line));
    let values = |tag: &str| {
        format!(
            "image:\n  repository: {API}\n  tag: {tag}\n  digest: {}\n",
            scene.digest(tag)
        )
    };
    scene.project.write("chart/values.yaml", values("v1.29.4"));
    scene.rewrite("--style patch");
    assert_eq!(scene.project.read("chart/values.yaml"), values("v1.30.2"));
}

#[test]
fn an_edit_is_reported_in_the_file_that_changes() {
    let template = "kind: Pod\n\nimage: {{ .Values.image.repository }}:{{ .Values.image.tag | default \"v1.29.4\" }}\n";
    let scene = Scene::new(&chart(
        "name: api\n",
        "image:\n  repository: API\n  tag: \"\"\n",
        template,
    ));
    assert_eq!(
        scene.rewrite("").rows("edits", "path line"),
        ["chart/templates/pod.yaml 3"]
    );
    assert_eq!(
        scene.project.git(&["diff", "--name-only"]),
        "chart/templates/pod.yaml"
    );
}
