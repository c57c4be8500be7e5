//! What was not read is never a silent pass.

use super::*;

#[test]
fn naming_a_charts_metadata_checks_the_chart() {
    let project = Project::with(&[
        ("chart/Chart.yaml", "name: a\nappVersion: v1.0.0\n"),
        (
            "chart/values.yaml",
            "image: {repository: ghcr.io/other/dead, tag: \"\"}\n",
        ),
        (
            "chart/templates/a.yaml",
            "image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}\n",
        ),
    ]);
    assert_eq!(
        check(&project, "chart/Chart.yaml")
            .exits(1)
            .rows("findings", "image"),
        [DEAD]
    );
}

#[test]
fn a_bare_repository_and_a_sparse_checkout_say_so() {
    let project = Project::with(&[
        ("deploy/a.yaml", &pod(DEAD)),
        ("vendor/b.yaml", ""),
        ("c.md", ""),
    ]);
    let bare = project.add_remote();
    project
        .tagbuoy("check -C")
        .arg(bare)
        .run()
        .exits(2)
        .says("bare repository");
    project.git(&["sparse-checkout", "set", "other"]);
    check(&project, "").says("lacks 1 file, such as deploy/a.yaml");
}

#[cfg(unix)]
#[test]
fn a_script_with_a_latin_1_name_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new();
    project.write(
        std::ffi::OsStr::from_bytes(b"d\xe9ploy.sh"),
        "docker run ghcr.io/acme/app:v1\n",
    );
    check(&project, "--image ghcr.io/acme/app")
        .exits(3)
        .says("its name is not UTF-8");
}

#[cfg(unix)]
#[test]
fn a_link_to_nowhere_is_passed_over_in_a_test_tree_alone() {
    for (folder, code) in [("testdata", 0), ("deploy", 3)] {
        let project = Project::with(&[(&format!("{folder}/a.md"), "")]);
        std::os::unix::fs::symlink("nowhere", project.path(format!("{folder}/b.yaml"))).unwrap();
        check(&project, "").exits(code);
    }
}
