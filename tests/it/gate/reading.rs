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

#[cfg(unix)]
fn with_a_link_into_vendor() -> Project {
    let project = Project::with(&[("vendor/x/a.yaml", &pod(DEAD)), ("deploy/README.md", "")]);
    std::os::unix::fs::symlink("../vendor/x/a.yaml", project.path("deploy/a.yaml")).unwrap();
    project.commit("Link");
    project
}

#[cfg(unix)]
#[test]
fn what_a_link_leads_to_is_checked_where_no_walk_goes() {
    let project = with_a_link_into_vendor();
    for args in ["", "deploy", "--all-branches"] {
        let outcome = check(&project, args).exits(1);
        assert_eq!(
            outcome.rows("findings", "path"),
            ["vendor/x/a.yaml"],
            "{args}"
        );
    }
    check(&project, "--since HEAD").exits(0);
    project
        .tagbuoy("rewrite --image ghcr.io/other/dead --to v1.0.1")
        .against(&Registry::start())
        .run()
        .exits(0);
    assert_eq!(project.read("vendor/x/a.yaml"), pod(DEAD));
    project.write("tagbuoy.toml", "exclude = ['vendor/']");
    check(&project, "").exits(0);
}

#[cfg(unix)]
#[test]
fn a_link_to_what_a_sparse_checkout_lacks_counts_as_absent() {
    let project = with_a_link_into_vendor();
    project.git(&["sparse-checkout", "set", "deploy"]);
    check(&project, "")
        .exits(0)
        .says("lacks 1 file, such as deploy/a.yaml");
}

#[test]
fn an_overlay_is_checked_with_what_it_takes_from_its_base() {
    let project = Project::with(&[
        ("base/a.yaml", &pod(DEAD)),
        ("base/b.yaml", &pod("ghcr.io/other/old:v1")),
        ("base/kustomization.yaml", "resources: [a.yaml, b.yaml]\n"),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nimages: [{name: ghcr.io/other/old, newTag: v2}]\n",
        ),
    ]);
    assert_eq!(
        check(&project, "prod").exits(1).rows("references", "image"),
        [DEAD, "ghcr.io/other/old:v2"]
    );
    project.commit("Start");
    check(&project, "prod --since HEAD").exits(0);
    project.write("tagbuoy.toml", "exclude = ['base/']");
    assert_eq!(
        check(&project, "prod").rows("references", "path"),
        ["prod/kustomization.yaml"]
    );
}

#[test]
fn a_charts_templates_are_checked_with_its_values() {
    let project = Project::with(&[
        ("chart/Chart.yaml", "name: a\n"),
        (
            "chart/values.yaml",
            "image: {repository: ghcr.io/other/dead, tag: v1.0.0}\n",
        ),
        (
            "chart/templates/a.yaml",
            "image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n",
        ),
    ]);
    assert_eq!(
        check(&project, "chart/templates")
            .exits(1)
            .rows("findings", "image"),
        [DEAD]
    );
}

#[test]
fn an_archive_that_is_not_opened_is_told_of() {
    let project = Project::with(&[("a.zip", "PK\0"), ("dist/a.tgz", ""), ("logo.png", "\0")]);
    project.write("chart", [0x1f, 0x8b, 0]);
    for name in ["a.zip", "chart"] {
        check(&project, name).exits(3).says("files named .tgz");
    }
    check(&project, "dist")
        .exits(0)
        .says("did not open 1 archive");
    check(&project, "logo.png").exits(3).says("binary data");
    check(&project, "").exits(0);
}

#[test]
fn a_vendored_base_counts_as_the_outermost_overlay_deploys_it() {
    let project = Project::with(&[
        ("vendor/base/a.yaml", &pod(DEAD)),
        ("vendor/base/kustomization.yaml", "resources: [a.yaml]\n"),
        ("common/kustomization.yaml", "resources: [../vendor/base]\n"),
    ]);
    project.commit("Start");
    assert_eq!(
        check(&project, "").exits(1).rows("findings", "image"),
        [DEAD]
    );
    check(&project, "--since HEAD").exits(0);

    let overlay = "resources: [../common]\nimages: [{name: ghcr.io/other/dead, newTag: v2}]\n";
    project.write("prod/kustomization.yaml", overlay);
    assert_eq!(
        check(&project, "").rows("references", "image"),
        ["ghcr.io/other/dead:v2"]
    );
}

#[cfg(unix)]
#[test]
fn no_rewrite_is_asked_for_where_none_is_made() {
    let (project, registry) = (with_a_link_into_vendor(), Registry::start());
    registry.seed("ghcr.io/other/dead", ["v1.0.0", "v1.1.0", "v1.1"]);
    let run = project.tagbuoy("check --image ghcr.io/other/dead --branch release-1.1");
    assert_eq!(run.against(&registry).json().exits(0).rules(), NONE);
}

#[test]
fn compose_includes_past_the_limit_are_told_of_and_a_loop_ends() {
    let project = Project::with(&[("compose.yaml", "include: [compose.yaml, parts/0.yaml]\n")]);
    check(&project, "").exits(0);
    for level in 0..20 {
        project.write(
            format!("parts/{level}.yaml"),
            format!("include: [{}.yaml]\n", level + 1),
        );
    }
    check(&project, "").exits(3).says("limit of 16 levels");
}
