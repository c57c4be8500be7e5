//! `--since`: only what a change adds fails.

use super::*;

/// On the branch `change`, which starts from a `main` that has `files`.
fn changing(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    project.branches(&["change"]).checkout("change");
    project
}

#[track_caller]
fn new_findings(project: &Project) -> Vec<String> {
    let outcome = check(project, "--since main");
    let rows = outcome.rows("findings", "new path line");
    let new: Vec<String> = rows
        .iter()
        .filter_map(|row| Some(row.strip_prefix("true ")?.to_owned()))
        .collect();
    outcome.exits(i32::from(!new.is_empty()));
    new
}

#[test]
fn shifted_lines_and_renamed_files_add_nothing_and_a_new_use_does() {
    let project = changing(&[
        ("a.yaml", &pod(DEAD)),
        ("b.yaml", &pod(DEAD)),
        ("c.yaml", ""),
    ]);
    project.write("a.yaml", format!("# moved down\n{}", pod(DEAD)));
    std::fs::rename(project.path("b.yaml"), project.path("renamed.yaml")).unwrap();
    assert_eq!(new_findings(&project), NONE);
    project
        .tagbuoy("check --since main")
        .against(&Registry::start())
        .run()
        .says("0 errors, 0 warnings; 2 old findings")
        .never_says("error[");

    project.commit("Move");
    project.write("a.yaml", format!("image:  {DEAD}\n---\n{}", pod(DEAD)));
    project.write("c.yaml", pod(DEAD));
    assert_eq!(new_findings(&project), ["a.yaml 1", "c.yaml 7"]);
}

#[test]
fn a_fixture_that_becomes_a_deploy_file_is_new() {
    let project = changing(&[("test/a.yaml", &pod(DEAD))]);
    project.git(&["mv", "test/a.yaml", "a.yaml"]);
    assert_eq!(new_findings(&project), ["a.yaml 7"]);
}

#[test]
fn a_change_that_reaches_an_image_from_another_file_is_new() {
    let overlay = |tag: &str| {
        format!("resources: [../base]\nimages: [{{name: ghcr.io/other/dead, newTag: {tag}}}]\n")
    };
    let project = changing(&[
        ("chart/Chart.yaml", "name: a\nappVersion: v1.0.0\n"),
        (
            "chart/values.yaml",
            "image: {repository: ghcr.io/other/dead, tag: \"\"}\n",
        ),
        (
            "chart/templates/a.yaml",
            "image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}\n",
        ),
        ("base/a.yaml", &pod(DEAD)),
        ("base/kustomization.yaml", "resources: [a.yaml]\n"),
        ("prod/kustomization.yaml", &overlay("v1.1.0")),
    ]);
    assert_eq!(new_findings(&project), NONE);
    project
        .write("chart/Chart.yaml", "name: a\nappVersion: v2.0.0\n")
        .write("prod/kustomization.yaml", overlay("v2.0.0"));
    assert_eq!(
        new_findings(&project),
        ["chart/values.yaml 1", "prod/kustomization.yaml 2"]
    );
}

#[test]
fn the_merge_base_counts_and_nothing_is_asked_twice() {
    let project = changing(&[
        ("a.yaml", &pod(DEAD)),
        ("b.yaml", &pod("ghcr.io/other/dropped:v1")),
    ]);
    project
        .checkout("main")
        .write("a.yaml", "")
        .commit("Mend")
        .checkout("change")
        .write("b.yaml", "");
    let registry = Registry::start();
    project
        .tagbuoy("check --since main")
        .against(&registry)
        .run()
        .exits(0);
    assert_eq!(
        (
            registry.count("HEAD", "dead"),
            registry.count("HEAD", "dropped")
        ),
        (1, 0)
    );
    check(&project, "--since mian").exits(2).says("`mian`");
    check(&project, "--since main --all-branches").exits(2);
}

#[test]
fn auto_takes_a_pull_requests_base_and_fetches_it_into_a_shallow_clone() {
    let project = changing(&[("a.yaml", &pod(DEAD))]);
    for branch in ["main", "change"] {
        project.checkout(branch);
        for number in 0..4 {
            project.write(branch, number.to_string()).commit("More");
        }
    }
    let (source, main) = (
        format!("file://{}", project.dir().display()),
        project.git(&["rev-parse", "main"]),
    );
    for (variables, code) in [
        (&[("GITHUB_BASE_REF", "main")][..], 0),
        (&[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")], 0),
        (&[("PULL_BASE_SHA", &main), ("PULL_NUMBER", "7")], 0),
        (
            &[(
                "GITHUB_REF_NAME",
                &format!("gh-readonly-queue/main/pr-7-{main}"),
            )],
            0,
        ),
        (&[("PULL_BASE_SHA", &main), ("JOB_TYPE", "postsubmit")], 1),
        (&[], 1),
    ] {
        let clone = Project::without_git();
        clone.git(&["clone", "-q", "--depth=1", "--branch=change", &source, "."]);
        let registry = Registry::start();
        let mut run = clone.tagbuoy("check --since auto").against(&registry);
        for (name, value) in variables {
            run = run.env(name, value);
        }
        run.run().exits(code);
    }
}

#[test]
fn preflight_fails_only_on_what_is_new() {
    let refused = |name: &str| {
        pod(DEAD).replace("{name: a}", &format!("{{name: {name}}}"))
            + "  tolerations: [{value: x}]\n"
    };
    let project = changing(&[("a.yaml", &refused("a"))]);
    project.tagbuoy("preflight").run().exits(1);
    project.tagbuoy("preflight --since main").run().exits(0);
    project.write("b.yaml", refused("b"));
    project
        .tagbuoy("preflight --since main")
        .run()
        .exits(1)
        .never_says("a.yaml");
}

#[test]
fn one_more_place_that_pulls_a_dead_image_is_new() {
    let service = |name: &str| format!("  {name}:\n    image: $IMAGE\n");
    let merging = |name: &str| format!("  {name}:\n    <<: *base\n");
    let anchor = format!(
        "x-base: &base\n  image: {DEAD}\nservices:\n{}",
        merging("a")
    );
    let container = |name: &str| {
        format!("resource \"docker_container\" \"{name}\" {{\n  image = local.it\n}}\n")
    };
    let template = "kind: Pod\nspec:\n  containers:\n    - {{ include \"image\" . }}\n";
    let replacing = "resources: [../base]\nimages: [{name: ghcr.io/other/dead, newName: ghcr.io/other/dead, newTag: v2}]\n";
    let files = [
        ("env/.env", format!("IMAGE={DEAD}\n")),
        ("env/compose.yaml", format!("services:\n{}", service("a"))),
        ("anchor/compose.yaml", anchor.clone()),
        (
            "tf/locals.tf",
            format!("locals {{\n  it = \"{DEAD}\"\n}}\n"),
        ),
        ("tf/a.tf", container("a")),
        ("chart/Chart.yaml", "name: a\n".into()),
        ("chart/values.yaml", format!("image: {DEAD}\n")),
        (
            "chart/templates/_a.tpl",
            "{{ define \"image\" }}image: {{ .Values.image }}{{ end }}".into(),
        ),
        ("chart/templates/a.yaml", template.into()),
        ("base/kustomization.yaml", "resources: [pod.yaml]\n".into()),
        ("base/pod.yaml", pod(DEAD)),
        ("prod/kustomization.yaml", replacing.into()),
    ];
    let project = changing(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    for (path, text) in &files {
        project.write(path, format!("# A comment moves every line.\n{text}"));
    }
    assert_eq!(new_findings(&project), NONE);

    for (path, text, expected) in [
        (
            "env/compose.yaml",
            format!("services:\n{}{}", service("a"), service("b")),
            "env/.env 1",
        ),
        (
            "anchor/compose.yaml",
            anchor + &merging("b"),
            "anchor/compose.yaml 2",
        ),
        ("tf/b.tf", container("b"), "tf/locals.tf 2"),
        (
            "chart/templates/b.yaml",
            template.into(),
            "chart/values.yaml 1",
        ),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\n".into(),
            "base/pod.yaml 7",
        ),
    ] {
        project.git(&["checkout", "--", "."]);
        project.git(&["clean", "-fq"]);
        project.write(path, text);
        assert_eq!(new_findings(&project), [expected]);
    }
}
