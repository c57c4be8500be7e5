//! What is history, a script, ignored or excluded.

use super::{NONE, Scene, findings, sorted};

const OLD: &str = "image: API:v1.29.4\n";
const GONE: &str = "`API:v1.1.0`\n";

#[test]
fn history_is_checked_and_never_rewritten() {
    let scene = Scene::new(&[
        ("CHANGELOG.md", GONE),
        ("docs/release-notes/next.md", "`API:v1.29.4`"),
        (
            "docs/compatibility.md",
            "| A | B |\n|-|-|\n| 1 | API:v1.29.4 |\n| 2 | API:v1.30.0 |\n",
        ),
        ("docs/testing.md", "`API:v1.29.4-4-gf2d85f1`\n`API:pr-12`"),
        ("docs/listed.md", "`API:v1.29.4`"),
        ("deploy/v1.29/a.yaml", OLD),
        ("deploy/1.1.0/a.yaml", "image: API:v1.1.0"),
    ])
    .config("history = [\"docs/listed.md\"]");
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        [
            "CHANGELOG.md 1 missing warning",
            "deploy/1.1.0/a.yaml 1 missing error",
            "docs/testing.md 1 missing warning",
            "docs/testing.md 2 missing warning",
        ]
    );
    assert_eq!(
        scene.rewrite("").rows("left", "path reason"),
        [
            "docs/compatibility.md this doc shows several releases",
            "docs/compatibility.md this doc shows several releases",
            "docs/listed.md `history` names this file",
            "docs/testing.md a doc names the build of a pull request or of a working tree",
            "docs/testing.md a doc names the build of a pull request or of a working tree",
            "CHANGELOG.md it is in a changelog, release notes or a news post",
            "deploy/1.1.0/a.yaml its path names a version",
            "deploy/v1.29/a.yaml its path names a version",
            "docs/release-notes/next.md it is in a changelog, release notes or a news post",
        ]
    );
    scene.assert_untouched();
}

#[test]
fn what_only_resembles_history_is_live() {
    let paths = [
        "api/v1/a.yaml",
        "deploy/release/a.yaml",
        "deploy/history.yaml",
        "k8s/v1beta1/a.yaml",
    ];
    let scene = Scene::new(&paths.map(|path| (path, OLD)));
    scene.project.write(
        "guide.md",
        "`ghcr.io/acme/api:v1.29.4` and again `ghcr.io/acme/api:v1.29.4`",
    );
    assert_eq!(scene.run("check").exits(1).rules(), ["wrong-line"; 6]);
    assert_eq!(scene.rewrite("").array("edits").len(), 6);
}

#[test]
fn scripts_warn_and_are_rewritten_only_when_live() {
    let scene = Scene::new(&[
        ("Makefile", "IMG ?= API:v1.1.0\n"),
        ("hack/install.sh", "docker run API:v1.1.0\n"),
        ("hack/marked.sh", "docker run API:v1.1.0 # tagbuoy: live\n"),
        (
            ".github/workflows/ci.yml",
            "jobs: {a: {container: 'API:v1.1.0'}}\n",
        ),
        ("deploy/v1.29/a.yaml", OLD),
    ])
    .config("live = [\"hack/install.sh\", \"deploy/**\"]");
    let edited = sorted(scene.rewrite("").rows("edits", "path"));
    assert_eq!(
        edited,
        ["deploy/v1.29/a.yaml", "hack/install.sh", "hack/marked.sh"]
    );
    let warnings = [
        ".github/workflows/ci.yml 1 missing warning",
        "Makefile 1 missing warning",
    ];
    assert_eq!(findings(&scene.run("check").exits(0)), warnings);
    scene.run("check --strict").exits(1);
}

#[test]
fn ignored_references_are_listed_and_neither_asked_for_nor_edited() {
    let scene = Scene::new(&[
        ("a.yaml", "- image: API:v1.1.0 # tagbuoy: ignore\n# tagbuoy: ignore\n- image: API:v1.1.1\n- image: in.example.com/a/b:v1\n"),
        ("a.md", "<!-- tagbuoy: ignore -->\n```sh\ntrue\ndocker run API:v1.1.2\n```\n"),
        ("test/a.yaml", "image: API:v1.1.3"),
    ])
    .config("exclude = [\"test/**\"]\nignore-images = [\"in.example.com/*\"]");
    let outcome = scene.run("check").exits(0);
    assert_eq!(outcome.statuses(), ["unchecked"; 4]);
    assert_eq!(findings(&outcome), NONE);
    scene.rewrite("");
    assert_eq!(
        scene.registry.count("HEAD", "/manifests/v1.1") + scene.registry.count("HEAD", "/a/b/"),
        0
    );
    scene.assert_untouched();
}
