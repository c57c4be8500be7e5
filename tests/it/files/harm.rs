//! Edits whose target exists, and that would still do harm.

use super::*;
use crate::support::Response;

const POD: &str = "kind: Pod\napiVersion: v1\nspec:\n  containers:\n  - image: API:v1.29.4\n";

#[test]
fn a_stale_floating_tag_is_named_with_a_warning_unless_that_goes_back() {
    let scene = Scene::new(&[("a.yaml", "image: API:v1.30.2\n")]);
    scene.registry.tag(API, "v1.30", "v1.30.0");
    assert_eq!(scene.run("rewrite").exits(1).rules(), ["floating-stale"]);
    scene.assert_untouched();

    scene.project.write("a.yaml", POD.replace("API", API));
    assert_eq!(
        scene.rewrite("").rows("findings", "rule severity"),
        ["floating-stale warning"]
    );
    assert!(scene.read("a.yaml").contains("API:v1.30\n"));
}

#[test]
fn a_floating_tag_on_a_withdrawn_release_is_not_named() {
    let scene =
        Scene::new(&[("a.yaml", "image: API:v1.30.0\n")]).config("skip-releases = [\"v1.30.2\"]");
    assert_eq!(scene.run("rewrite").exits(1).rules(), ["floating-stale"]);
    scene.assert_untouched();
}

#[test]
fn a_diverged_floating_tag_is_named_with_a_warning() {
    let scene = Scene::new(&[("a.yaml", POD)]);
    scene.registry.tag(API, "v1.30", "v1.29.4");
    assert_eq!(
        scene.rewrite("").rows("findings", "rule severity"),
        ["floating-diverged warning"]
    );
}

#[test]
fn a_base_stays_while_an_overlay_depends_on_its_tag() {
    for (entry, code) in [
        (
            "{name: \"API:v1.29.4\", newName: quay.io/a/b, newTag: v1}",
            0,
        ),
        ("{name: API, tagSuffix: -debug}", 1),
    ] {
        let overlay = format!("resources: [../base]\nimages: [{entry}]\n");
        let scene = Scene::new(&[
            ("base/pod.yaml", POD),
            ("base/kustomization.yaml", "resources: [pod.yaml]\n"),
            ("prod/kustomization.yaml", &overlay),
        ]);
        scene.run("rewrite").exits(code);
        scene.assert_untouched();
    }
}

#[test]
fn a_digest_moves_with_its_tag_under_any_usual_key() {
    let template = "image: {{ .Values.image.repository }}:{{ .Values.image.tag }}{{ if .Values.image.useDigest }}@{{ .Values.image.digest }}{{ end }}\n";
    let scene = Scene::new(&chart("name: c\n", "", template));
    let values = |tag: &str, digest: &str| {
        let hex = digest.trim_start_matches("sha256:");
        format!(
            "image: {{repository: API, tag: {tag}, digest: \"{digest}\", useDigest: false}}\n\
             whole: {{image: \"API:{tag}\", digest: \"{digest}\"}}\n\
             other: {{repository: API, tag: {tag}, imageDigest: \"{digest}\"}}\n\
             bare: {{repository: API, tag: {tag}, sha256: \"{hex}\"}}\n"
        )
    };
    scene.project.write(
        "chart/values.yaml",
        values("v1.29.4", &scene.digest("v1.29.4")).replace("API", API),
    );
    scene.rewrite("");
    assert_eq!(
        scene.read("chart/values.yaml"),
        values("v1.30", &scene.digest("v1.30"))
    );
}

#[test]
fn release_notes_diffs_and_compatibility_tables_are_history() {
    let scene = Scene::new(&[
        (
            "releasenotes/notes/a.yaml",
            "upgrade: [Use API:v1.29.4 now]\n",
        ),
        (".chloggen/a.yaml", "note: Use API:v1.29.4 now\n"),
        (
            "guide.md",
            "```diff\n-  image: API:v1.29.4\n+  image: API:v1.30.2\n```\n",
        ),
        (
            "README.md",
            "| for | use |\n|-|-|\n| 1.29 | `API:v1.29.4` |\n| 1.30 | `API:latest` |\n",
        ),
    ]);
    assert_eq!(scene.rewrite("").array("left").len(), 6);
    scene.assert_untouched();
}

#[test]
fn a_mirroring_recipe_moves_as_a_whole() {
    let recipe = |tag: &str| {
        format!(
            "```sh\ndocker pull API:{tag}\ndocker tag API:{tag} quay.io/a/b:v1\ndocker save API:{tag} -o a.tar\n```\n"
        )
    };
    let scene = Scene::new(&[("README.md", &recipe("v1.29.4"))]);
    scene.rewrite("");
    assert_eq!(scene.read("README.md"), recipe("v1.30"));
}

#[test]
fn the_next_major_is_not_moved_back_on_the_default_branch() {
    let scene = Scene::new(&[("a.yaml", "image: API:v2\n")]);
    scene.rewrite("--branch main");
    scene.assert_untouched();
}

#[test]
fn a_line_that_cannot_be_known_is_not_passed() {
    let scene = Scene::new(&[("a.yaml", POD)]);
    scene.registry.intercept(|request, _| {
        request
            .is("GET", "/tags/list")
            .then(|| Response::json(404, &serde_json::json!({})))
    });
    assert_eq!(scene.run("check").exits(3).rules(), ["unverified"]);
}

#[test]
fn of_two_spellings_the_floating_tag_that_exists_is_kept_up() {
    let scene = Scene::new(&[]);
    scene.registry.seed(API, ["1.31.0", "1.31.1"]);
    scene.registry.tag(API, "v1.31.1", "1.31.1");
    scene.registry.tag(API, "1.31", "1.31.0");
    assert_eq!(
        scene
            .run("publish --line 1.31")
            .exits(0)
            .rows("tags", "tag state"),
        ["1.31 stale"]
    );
}
