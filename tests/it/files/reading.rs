//! Which files are read, in which encodings, and within which limits.

use super::{API, Scene, findings, sorted};
use crate::support::Project;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(unit)
        .collect()
}

const FORMS: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replacen('\n', "\r\n", 1).into(),
    |text| format!("\u{feff}{text}").into(),
    |text| text.trim_end().into(),
    |text| text.chars().map(|c| c as u8).collect(),
    |text| utf16(text, u16::to_le_bytes),
    |text| utf16(text, u16::to_be_bytes),
];

#[test]
fn files_and_the_config_keep_the_form_that_they_were_saved_in() {
    let text = |tag: &str| format!("# café\na: 1\nb: {{é: 1, image: '{API}:{tag}'}}\n");
    let path = "dé ploy/Mon Café.YAML";
    for form in FORMS {
        let scene = Scene::new(&[]);
        scene.project.write(path, form(&text("v1.29.4")));
        scene.project.write(
            "tagbuoy.toml",
            form(&format!("# café\nimages = ['{API}']\n")),
        );
        assert_eq!(
            scene
                .run("check")
                .exits(1)
                .rows("findings", "path line column rule"),
            [format!("{path} 3 19 wrong-line")]
        );
        scene.rewrite("");
        assert_eq!(scene.project.bytes(path), form(&text("v1.30")));
    }
}

#[test]
fn the_walk_takes_hidden_files_and_leaves_ignored_vendored_and_binary_ones() {
    let paths = [
        ".hidden/a.yaml",
        "a.yaml",
        "out/a.yaml",
        "vendor/a.yaml",
        "web/node_modules/a.yaml",
        ".git/a.yaml",
    ];
    let scene = Scene::new(&[(".gitignore", "out/\n"), ("a.bin", "\0\0API:v1")]);
    for path in paths {
        scene.project.write(path, "image: a/b:1");
    }
    assert_eq!(
        sorted(scene.run("list").exits(0).rows("references", "path")),
        paths[..2]
    );
    assert_eq!(
        scene
            .run("list out/a.yaml vendor")
            .exits(0)
            .rows("references", "path"),
        paths[2..4]
    );
    scene.run("list absent").exits(2).says("absent");
}

#[test]
fn yaml_that_does_not_parse_warns_and_is_still_rewritten() {
    let scene = Scene::new(&[("a.yaml", "a:\n  image: API:v1.29.4\n b: [\n")]);
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        ["a.yaml 2 wrong-line error", "a.yaml 3 invalid-yaml warning"]
    );
    scene.rewrite("");
    assert_eq!(scene.read("a.yaml"), "a:\n  image: API:v1.30\n b: [\n");
}

#[test]
fn a_file_past_a_limit_is_unreadable_and_names_the_limit() {
    let project = Project::with(&[("deep.yaml", &"[".repeat(100_000))]);
    for name in ["huge.yaml", "huge.iso"] {
        std::fs::File::create(project.path(name))
            .unwrap()
            .set_len((64 << 20) + 1)
            .unwrap();
    }
    for command in ["list", "check"] {
        let outcome = project
            .tagbuoy(command)
            .json()
            .exits(3)
            .says("64 MiB")
            .says("256");
        assert_eq!(
            findings(&outcome),
            [
                "deep.yaml 1 unreadable warning",
                "huge.yaml 1 unreadable warning"
            ]
        );
    }
}

#[test]
fn a_manifest_that_is_not_text_is_never_a_silent_pass() {
    let project = Project::with(&[
        ("a.yaml", "image: a/b:1\n\0\0\0"),
        ("._b.yaml", "\0\x05\x16\x07"),
    ]);
    assert_eq!(
        project.tagbuoy("check").json().exits(3).rules(),
        ["unreadable"]
    );
}

#[cfg(unix)]
#[test]
fn link_loops_and_pipes_do_no_harm() {
    let project = Project::with(&[("a/a.yaml", "image: a/b:1")]);
    for (target, link) in [("..", "a/up"), ("self", "self")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    assert!(
        project
            .command("mkfifo")
            .arg("pipe.yaml")
            .status()
            .unwrap()
            .success()
    );
    project.write("kustomization.yaml", "resources: [pipe.yaml, self, a/up]");
    let outcome = project.tagbuoy("list").json().exits(3);
    assert_eq!(outcome.rows("references", "path"), ["a/a.yaml"]);
    assert_eq!(findings(&outcome), ["pipe.yaml 1 unreadable warning"]);
}

#[test]
fn standard_input_is_read_as_a_manifest() {
    let scene = Scene::new(&[("a.yaml", "image: a/not-read:1")]);
    let stream = format!("---\n# Source: a\nimage: {API}:v1.30.2\n---\n{{\"image\": \"a/b:1\"}}\n");
    let outcome = scene
        .project
        .tagbuoy("check -")
        .against(&scene.registry)
        .stdin(stream)
        .json()
        .exits(1);
    assert_eq!(
        outcome.rows("references", "path line status"),
        ["- 3 found", "- 5 missing"]
    );
    scene.run("rewrite -").exits(2);
}
