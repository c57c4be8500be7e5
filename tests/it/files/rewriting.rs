//! What `rewrite` writes, and that it writes nothing else.

use super::{API, NONE, Scene, findings};

#[test]
fn a_tag_that_was_never_pushed_fails_and_is_mended_in_both_places() {
    let scene = Scene::new(&[
        ("a.yaml", "image: API:release-v1.29\n"),
        ("a.md", "```\nimage: API:release-v1.29\n```\n"),
    ]);
    scene
        .registry
        .seed("ghcr.io/acme/api-dev", ["release-v1.29"]);
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        ["a.md 2 missing error", "a.yaml 1 missing error"]
    );
    assert_eq!(
        scene.rewrite("").rows("edits", "path applied"),
        ["a.md true", "a.yaml true"]
    );
    assert_eq!(
        [scene.read("a.yaml"), scene.read("a.md")],
        ["image: API:v1.30\n", "```\nimage: API:v1.30\n```\n"]
    );
    assert_eq!(findings(&scene.run("check").exits(0)), NONE);
}

#[test]
fn only_the_tag_changes_in_every_syntax() {
    let files = [
        (
            "quotes.yaml",
            "- image: 'API:TAG'  # API:v1.1.0\n- {image: \"API:TAG\"}\n- image: &a API:TAG\n- image: *a\n",
        ),
        (
            "folded.yaml",
            "image: >-\n  API:TAG\nargs: [--helper=API:TAG]\nfile: |\n  image: API:TAG\n",
        ),
        (
            "escaped.json",
            "{\"image\":\"API:TAG\",\"inner\":\"{\\\"image\\\": \\\"API:TAG\\\"}\"}",
        ),
        (
            "values.yaml",
            "a: {image: {repository: API, tag: TAG}}\nb: {image: {repository: API-admin, tag: v1.29.4}}\n",
        ),
        (
            "templates/pod.yaml",
            "{{- if .Values.on }}\nimage: API:TAG\n{{- end }}\n",
        ),
        (
            "kustomization.yaml",
            "images:\n- name: API\n  newTag: TAG\n",
        ),
        (
            "Dockerfile",
            "ARG BASE=API:TAG\nARG V=TAG\nFROM $BASE\nFROM API:${V}\nCOPY --from=API:TAG /a /a\n",
        ),
        (
            "compose.yaml",
            "services:\n  a: {image: '${A:-API:TAG}'}\n  b: {image: 'API:${B:-TAG}'}\n  c: {image: 'API:${C}'}\n",
        ),
        (
            "guide.md",
            "Use API:TAG. Or `API:TAG`:\n\n> ```sh\n> docker run -p 80:80 \\\n>   API:TAG --db db:5432\n> ```\n",
        ),
    ];
    let old = files.map(|(path, text)| (path, text.replace("TAG", "v1.29.4")));
    let scene = Scene::new(&old.each_ref().map(|(path, text)| (*path, text.as_str())));
    scene.rewrite("");
    for (path, text) in files {
        assert_eq!(scene.read(path), text.replace("TAG", "v1.30"), "{path}");
    }
}

#[test]
fn which_tags_move_depends_on_the_branch() {
    // The tag, and what it becomes on the release branch and on the default branch.
    let table = [
        (":v1.29.4", ":v1.30", ":v1.30"),
        (":v1.30.0", ":v1.30", ":v1.30"),
        (":gone", ":v1.30", ":v1.30"),
        (":latest", ":v1.30", ":latest"),
        (":main", ":v1.30", ":main"),
        ("", ":v1.30", ""),
        (":v1.31.0", ":v1.31.0", ":v1.31.0"),
        (":canary", ":canary", ":canary"),
        (":v1.29.4-debug", ":v1.29.4-debug", ":v1.29.4-debug"),
        (":v1.29.4-fips", ":v1.30-fips", ":v1.30-fips"),
        (":v1.28.0", ":v1.28.0", ":v1.28.0"),
    ];
    let file = |tags: [&str; 11]| tags.map(|tag| format!("- image: API{tag}\n")).concat();
    for (branch, expected) in [
        ("release-v1.30", table.map(|row| row.1)),
        ("main", table.map(|row| row.2)),
    ] {
        let scene = Scene::new(&[("a.yaml", &file(table.map(|row| row.0)))]);
        let scene = scene.config("variants = [\"-fips\"]\nkeep-tags = [\"v1.28.0\"]");
        scene.project.branches(&["main"]).checkout(branch);
        scene.registry.seed(
            API,
            ["latest", "main", "canary", "v1.30.2-fips", "v1.30-fips"],
        );
        scene.rewrite("");
        assert_eq!(scene.read("a.yaml"), file(expected), "{branch}");
    }
}

#[test]
fn styles_apply_by_flag_config_and_image() {
    let scene = Scene::new(&[("a.yaml", "image: API:v1.29.4")]);
    scene.rewrite("--style patch");
    assert_eq!(scene.read("a.yaml"), "image: API:v1.30.2");
    let scene = scene.config("style = \"digest\"");
    scene.rewrite("");
    assert_eq!(
        scene.read("a.yaml"),
        format!("image: API:v1.30.2@{}", scene.digest("v1.30.2"))
    );

    scene.registry.seed("acme/hub", ["1.30.1", "1.30"]);
    scene.project.write(
        "a.yaml",
        format!("- image: {API}:v1.29.4\n- image: acme/hub:1.29.0"),
    );
    scene.project.write(
        "tagbuoy.toml",
        format!("images = ['{API}', {{ name = 'acme/hub', style = 'patch' }}]"),
    );
    scene.rewrite("");
    assert_eq!(
        scene.read("a.yaml"),
        "- image: API:v1.30\n- image: acme/hub:1.30.1"
    );
}

#[test]
fn a_digest_moves_with_its_tag() {
    let scene = Scene::new(&[]);
    let files = |tag: &str, digest: &str| {
        let hex = &digest["sha256:".len()..];
        [
            ("whole.yaml", format!("image: {API}:{tag}@{digest}\n")),
            (
                "values.yaml",
                format!("image:\n  repository: {API}\n  digest: \"{digest}\"\n  tag: {tag}\n"),
            ),
            (
                "sha-values.yaml",
                format!("image: {{repository: {API}, tag: {tag}, sha: {hex}}}\n"),
            ),
            (
                "tag-values.yaml",
                format!("image: {{repository: {API}, tag: \"{tag}@{digest}\"}}\n"),
            ),
            (
                "kustomization.yaml",
                format!("images: [{{name: {API}, newTag: {tag}, digest: \"{digest}\"}}]\n"),
            ),
        ]
    };
    for (path, text) in files("v1.29.4", &scene.digest("v1.29.4")) {
        scene.project.write(path, text);
    }
    scene.rewrite("--style patch");
    for (path, text) in files("v1.30.2", &scene.digest("v1.30.2")) {
        assert_eq!(scene.project.read(path), text);
    }
}

#[test]
fn the_digest_style_fills_an_empty_digest_key() {
    let scene = Scene::new(&[(
        "values.yaml",
        "image: {repository: API, tag: v1.29.4, digest: \"\"}",
    )]);
    scene.rewrite("--style digest");
    let digest = scene.digest("v1.30.2");
    assert_eq!(
        scene.read("values.yaml"),
        format!("image: {{repository: API, tag: v1.30.2, digest: \"{digest}\"}}")
    );
}

#[test]
fn a_split_tag_that_would_read_as_a_number_is_quoted() {
    let scene = Scene::new(&[
        (
            "values.yaml",
            "a: {image: {repository: acme/hub, tag: 1.29.4}}\nb: {image: {repository: acme/hub, tag: '1.29.4'}}",
        ),
        (
            "kustomization.yaml",
            "images:\n- name: acme/hub\n  newTag: 1.29.4 # kept\n",
        ),
        ("pod.yaml", "image: acme/hub:1.29.4"),
    ]);
    scene.registry.seed("acme/hub", ["1.30.1", "1.30"]);
    scene.rewrite("--image acme/hub");
    assert_eq!(
        scene.read("values.yaml"),
        "a: {image: {repository: acme/hub, tag: \"1.30\"}}\nb: {image: {repository: acme/hub, tag: '1.30'}}"
    );
    assert_eq!(
        scene.read("kustomization.yaml"),
        "images:\n- name: acme/hub\n  newTag: \"1.30\" # kept\n"
    );
    assert_eq!(scene.read("pod.yaml"), "image: acme/hub:1.30");
}

#[test]
fn check_and_dry_run_write_nothing() {
    let scene = Scene::new(&[("a.yaml", "image: API:v1.29.4\n")]);
    assert_eq!(
        scene
            .run("rewrite --check")
            .exits(1)
            .rows("edits", "line applied"),
        ["1 false"]
    );
    scene
        .project
        .tagbuoy("rewrite --dry-run")
        .against(&scene.registry)
        .run()
        .exits(0)
        .says("+image: ghcr.io/acme/api:v1.30");
    scene.assert_untouched();
}

#[test]
fn an_absent_floating_tag_holds_back_its_image_alone() {
    let scene = Scene::new(&[("a.yaml", "- image: API:v1.29.4\n- image: acme/hub:1.29.0\n")]);
    scene.registry.seed("acme/hub", ["1.30.1"]);
    scene
        .run(&format!("rewrite --image acme/hub --image {API}"))
        .exits(1)
        .says("tagbuoy publish");
    assert_eq!(
        scene.read("a.yaml"),
        "- image: API:v1.30\n- image: acme/hub:1.29.0\n"
    );
}

#[test]
fn a_branch_with_no_line_or_no_release_is_not_rewritten() {
    let scene = Scene::new(&[("a.yaml", "image: API:v1.29.4\n")]);
    assert_eq!(
        scene.run("rewrite --branch release-v1.31").exits(0).rules(),
        ["unreleased-line"]
    );
    scene.project.branches(&["main", "topic"]).checkout("topic");
    scene.run("rewrite").exits(2).says("--branch");
    scene.assert_untouched();
}

#[test]
fn only_the_named_paths_change() {
    let scene = Scene::new(&[
        ("a/a.yaml", "image: API:v1.29.4"),
        ("b/b.yaml", "image: API:v1.29.4"),
    ]);
    assert_eq!(scene.rewrite("-C a").rows("edits", "path"), ["a.yaml"]);
    assert_eq!(
        [scene.read("a/a.yaml"), scene.read("b/b.yaml")],
        ["image: API:v1.30", "image: API:v1.29.4"]
    );
}

#[test]
fn a_moved_registry_is_followed_once_the_target_is_verified() {
    let pod = "- image: old.example.com/pause:3.1\n- image: old.example.com.test/x:1\n- image: k8s.gcr.io/etcd:3.5\n";
    let values = "image: {registry: old.example.com, repository: pause, tag: '3.1'}";
    let notes = "`old.example.com/pause:3.1` is new, as is `k8s.gcr.io/etcd:3.5`.";
    let scene = Scene::new(&[
        ("a.yaml", pod),
        ("values.yaml", values),
        ("CHANGELOG.md", notes),
    ]);
    scene.project.write(
        "tagbuoy.toml",
        "[moved]\n\"old.example.com\" = \"new.example.com/mirror\"",
    );
    for image in ["a.io/pause:3.1", "a.io/x:1", "a.io/etcd:3.5"] {
        scene.registry.seed_reference(image);
    }
    let warnings = ["a.yaml 1", "a.yaml 3", "values.yaml 1"]
        .map(|place| format!("{place} moved-registry warning"));
    assert_eq!(findings(&scene.run("check").exits(0)), warnings);
    assert_eq!(
        scene.run("rewrite").exits(1).rows("edits", "to"),
        ["registry.k8s.io/etcd:3.5"]
    );

    scene
        .registry
        .seed_reference("new.example.com/mirror/pause:3.1");
    scene.rewrite("");
    let moved = |text: &str| text.replacen("old.example.com", "new.example.com/mirror", 1);
    assert_eq!(
        scene.read("a.yaml"),
        moved(pod).replace("k8s.gcr.io", "registry.k8s.io")
    );
    assert_eq!(
        [scene.read("values.yaml"), scene.read("CHANGELOG.md")],
        [moved(values), notes.into()]
    );
}

#[test]
fn a_file_that_changed_since_it_was_read_is_left_alone() {
    let scene = Scene::new(&[("a.yaml", "image: API:v1.29.4\n")]);
    let (path, edited) = (
        scene.project.path("a.yaml"),
        "image: ghcr.io/acme/api:v1.29.4\nby: hand\n",
    );
    scene.registry.intercept(move |_, _| {
        std::fs::write(&path, edited).unwrap();
        None
    });
    let outcome = scene.run("rewrite").says("changed");
    assert_ne!(outcome.code, Some(0));
    assert_eq!(outcome.rows("edits", "applied"), ["false"]);
    assert_eq!(scene.project.read("a.yaml"), edited);
}

#[cfg(unix)]
#[test]
fn modes_and_links_survive() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scene = Scene::new(&[
        ("a.yaml", "image: API:v1.29.4"),
        ("../outside/b.yaml", "image: API:v1.29.4"),
    ]);
    let path = |name: &str| scene.project.path(name);
    fs::set_permissions(path("a.yaml"), Permissions::from_mode(0o750)).unwrap();
    for (target, link) in [
        ("a.yaml", "in.yaml"),
        ("../outside/b.yaml", "out.yaml"),
        ("../outside", "out"),
        (".", "loop"),
    ] {
        symlink(target, path(link)).unwrap();
    }
    scene.rewrite("");
    scene.run("rewrite out.yaml out/b.yaml");
    assert_eq!(
        [scene.read("in.yaml"), scene.read("out.yaml")],
        ["image: API:v1.30", "image: API:v1.29.4"]
    );
    assert_eq!(
        fs::metadata(path("a.yaml")).unwrap().permissions().mode() & 0o777,
        0o750
    );
    assert!(path("in.yaml").is_symlink() && path("out.yaml").is_symlink());
}
