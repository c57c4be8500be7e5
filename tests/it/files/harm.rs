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

#[test]
fn quotes_that_a_number_needs_do_not_end_the_string_around_it() {
    let embedded = |tag: &str| {
        format!("data:\n  values.yaml: \"image:\\n  repository: API\\n  tag: {tag}\\n\"\n")
    };
    let (project, registry) = (Project::new(), Registry::start());
    registry.seed(API, ["1.9.0", "1.10.0"]);
    registry.tag(API, "1.10", "1.10.0");
    let scene = Scene { project, registry }.config("");
    scene
        .project
        .write("a.yaml", embedded("1.9.0").replace("API", API));
    scene.rewrite("--branch release-1.10");
    assert_eq!(scene.read("a.yaml"), embedded("'1.10'"));
}

const DOWNLOAD: &str = "https://github.com/acme/api/releases/download";

#[test]
fn a_variable_that_builds_a_url_too_gets_an_exact_release() {
    for (path, text) in [
        (
            "Dockerfile",
            "ARG V=OLD\nFROM API:${V}\nARG V\nADD URL/${V}/cli /cli\n",
        ),
        (
            "defaults/main.yml",
            "v: OLD\napp_image: \"API:{{ v }}\"\ncli: \"URL/{{ v }}/cli\"\n",
        ),
        (
            "main.tf",
            "variable \"v\" {\n  default = \"OLD\"\n}\nlocals {\n  image = \"API:${var.v}\"\n  cli = \"URL/${var.v}/cli\"\n}\n",
        ),
    ] {
        let text = text.replace("URL", DOWNLOAD);
        for style in ["floating", "digest"] {
            let scene = Scene::new(&[(path, &text.replace("OLD", "v1.29.4"))]);
            scene.rewrite(&format!("--style {style}"));
            assert_eq!(scene.read(path), text.replace("OLD", "v1.30.2"));
        }
    }
}

#[test]
fn a_tag_that_is_a_label_too_floats_but_takes_no_digest() {
    let template = "labels:\n  app.kubernetes.io/version: {{ .Values.image.tag | quote }}\n\
                    image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n";
    let values = |tag: &str| format!("image:\n  repository: API\n  tag: {tag}\n");
    for (style, tag) in [("floating", "v1.30"), ("digest", "v1.30.2")] {
        let scene = Scene::new(&chart("name: a\n", &values("v1.29.4"), template));
        let outcome = scene.rewrite(&format!("--style {style}"));
        assert_eq!(scene.read("chart/values.yaml"), values(tag));
        if style == "digest" {
            outcome.says("gets no digest");
        }
    }
}

#[test]
fn a_variable_that_is_a_strangers_tag_in_another_file_stays() {
    let terraform = [
        (
            "a.tf",
            "variable \"v\" {\n  default = \"v1.29.4\"\n}\nlocals {\n  image = \"API:${var.v}\"\n}\n",
        ),
        (
            "b.tf",
            "locals {\n  image = \"quay.io/other/x:${var.v}\"\n}\n",
        ),
    ];
    let ansible = [
        (
            "role/defaults/main.yml",
            "v: v1.29.4\napp_image: \"API:{{ v }}\"\n",
        ),
        (
            "role/tasks/main.yml",
            "- docker_container:\n    image: \"quay.io/other/x:{{ v }}\"\n",
        ),
    ];
    for files in [terraform, ansible] {
        let scene = Scene::new(&files);
        scene
            .run("rewrite")
            .exits(1)
            .says("`quay.io/other/x:v1.30` does not exist");
        scene.assert_untouched();
    }
}

#[test]
fn releases_that_a_file_offers_under_their_versions_stay() {
    for (path, text) in [
        (
            "a.yaml",
            "- version: v1.29.4\n  image: API:v1.29.4\n- version: v1.30.0\n  image: API:v1.30.0\n",
        ),
        (
            "a.yaml",
            "images:\n  \"1.29\": API:v1.29.4\n  \"1.30\": API:v1.30.0\n",
        ),
        (
            "a.yaml",
            "name: api.v1.29.4\nimage: API:v1.29.4\n---\nname: api.v1.30.0\nimage: API:v1.30.0\n",
        ),
        ("images.txt", "API:v1.29.4\nAPI:v1.30.0\n"),
    ] {
        let scene = Scene::new(&[(path, text)]);
        scene.rewrite("").says("several releases");
        scene.rewrite("--to v1.30.3 --from v1.30.0");
        scene.assert_untouched();
    }
}

#[test]
fn a_release_that_is_warned_of_or_removed_stays() {
    let scene = Scene::new(&[
        ("a.md", "Do not use `API:v1.29.4`: it loses data.\n"),
        ("SECURITY.md", "CVE-2026-1 affects `API:v1.29.4`.\n"),
        ("b.md", "To go back to it, run `docker pull API:v1.29.4`.\n"),
        ("known-issues.md", "`API:v1.29.4` is slow.\n"),
        (
            "tasks.yml",
            "- docker_image:\n    name: API:v1.29.4\n    state: absent\n",
        ),
    ]);
    scene.rewrite("");
    scene.assert_untouched();
}

#[test]
fn words_that_warn_of_something_else_hold_nothing_back() {
    let files = [
        (
            "a.md",
            "Run `docker run API:v1.29.4` (do not use `latest`).\n",
        ),
        (
            "b.md",
            "If you don't use Helm: `docker run API:v1.29.4 scan CVE-2026-1`\n",
        ),
        ("deploy/advisories/a.yaml", "image: API:v1.29.4\n"),
    ];
    let scene = Scene::new(&files);
    scene.rewrite("");
    for (path, text) in files {
        assert_eq!(scene.read(path), text.replace("v1.29.4", "v1.30"));
    }
}

#[test]
fn uses_of_a_variable_that_any_tag_suits_change_nothing() {
    let terraform = "variable \"v\" {\n  default = \"OLD\"\n}\nlocals {\n  image = \"API:${var.v}\"\n  \
                     tags = [\"version:${var.v}\"]\n}\nresource \"docker_tag\" \"a\" {\n  target_image = \"quay.io/acme/copy:${var.v}\"\n}\n";
    let playbook =
        "- vars: {v: OLD}\n  tasks:\n  - name: Start {{ v }}\n    image: \"API:{{ v }}\"\n";
    let dockerfile =
        "ARG V=OLD\nFROM API:${V}\nARG V\nLABEL source=\"https://acme.dev\" v=\"${V}\"\n";
    for (path, text) in [
        ("a.tf", terraform),
        ("a.yml", playbook),
        ("Dockerfile", dockerfile),
    ] {
        let scene = Scene::new(&[(path, &text.replace("OLD", "v1.29.4"))]);
        scene.rewrite("--style digest");
        let pinned = format!("v1.30.2@{}", scene.digest("v1.30.2"));
        assert_eq!(scene.read(path), text.replace("OLD", &pinned));
    }
}

#[test]
fn an_env_file_that_git_ignores_decides_nothing() {
    let compose = |tag: &str| format!("services:\n  a:\n    image: API:${{TAG:-{tag}}}\n");
    let scene = Scene::new(&[
        ("compose.yaml", &compose("v1.29.4")),
        (".gitignore", ".env\n"),
    ]);
    scene.project.write(".env", "TAG=v1.30.0\n");
    scene.rewrite("");
    assert_eq!(scene.read("compose.yaml"), compose("v1.30"));
    assert_eq!(scene.read(".env"), "TAG=v1.30.0\n");

    scene
        .project
        .write("compose.yaml", "include: [part/app.yaml]\n");
    scene
        .project
        .write("part/app.yaml", compose("v1.30").replace("API", API));
    scene.project.write("part/.env", "TAG=mine\n");
    scene.run("check").exits(0);
}
