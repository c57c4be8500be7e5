//! The forms beside Kubernetes, through `check` and `rewrite`.

use super::{API, Scene, findings};
use crate::support::{Image, Project, Registry};

#[test]
fn each_deploy_form_is_rewritten_where_its_tag_is_set() {
    let files = [
        (".env", "TAG=v1.29.4\n"),
        ("web.container", "[Container]\nImage=API:v1.29.4\n"),
        (
            "web.service",
            "[Service]\nExecStart=/usr/bin/docker run API:v1.29.4\n",
        ),
        (
            "main.tf",
            "locals {\n  tag = \"v1.29.4\"\n}\njob \"a\" {\n  image = \"API:${local.tag}\"\n}\n",
        ),
        (
            "defaults/main.yml",
            "tag: v1.29.4\nweb_image: \"API:{{ tag }}\"\n",
        ),
        ("images.txt", "API:v1.29.4\n"),
        (
            "app.yaml",
            "kind: Application\nspec:\n  source:\n    helm:\n      parameters:\n        - {name: image.repository, value: API}\n        - {name: image.tag, value: v1.29.4}\n",
        ),
    ];
    let compose = (
        "compose.yaml",
        "services:\n  a:\n    image: API:${TAG:-unused}\n",
    );
    let scene = Scene::new(&[&files[..], &[compose]].concat());
    scene.rewrite("");
    for (path, text) in files {
        assert_eq!(scene.read(path), text.replace("v1.29.4", "v1.30"));
    }
    assert_eq!(scene.read(compose.0), compose.1);
}

#[test]
fn what_a_build_pulls_only_warns_and_is_never_rewritten() {
    let scene = Scene::new(&[
        ("Makefile", "lint:\n\tdocker run quay.io/a/lint:v1\n"),
        (".ko.yaml", "defaultBaseImage: quay.io/a/base:v1\n"),
        ("cloudbuild.yaml", "steps:\n  - name: gcr.io/a/builder:v1\n"),
        ("pod.yaml", "image: API:v1.30.2\n"),
    ]);
    assert_eq!(
        findings(&scene.run("check").exits(0)),
        [
            ".ko.yaml 1 missing warning",
            "Makefile 2 missing warning",
            "cloudbuild.yaml 2 missing warning"
        ]
    );
    scene.run("rewrite --style patch").exits(0);
    scene.assert_untouched();
}

#[test]
fn a_change_to_the_env_file_alone_is_new() {
    let scene = Scene::new(&[
        (".env", "TAG=v1.30.2\n"),
        ("compose.yaml", "services:\n  a:\n    image: API:$TAG\n"),
    ]);
    scene.project.write(".env", "TAG=v1.30.9\n");
    assert_eq!(
        findings(&scene.run("check --since HEAD").exits(1)),
        [".env 1 missing error"]
    );
}

#[test]
fn a_chart_must_be_a_chart_and_an_image_an_image() {
    let registry = Registry::start();
    registry.seed("quay.io/a/daemon", ["1.0.0"]);
    registry.push("quay.io/a/chart", "1.0.0", &Image::chart(b"packed"));
    let project = Project::with(&[
        (
            "README.md",
            "```sh\nhelm install a oci://quay.io/a/daemon --version 1.0.0\nhelm install a oci://quay.io/a/chart --version 1.0.0\n```\n",
        ),
        (
            "pod.yaml",
            "image: quay.io/a/chart:1.0.0\n---\nimage: quay.io/a/daemon:1.0.0\n",
        ),
    ]);
    let check = |args| findings(&project.tagbuoy(args).against(&registry).json().exits(1));
    assert_eq!(check("check"), ["README.md 2 broken error"]);
    assert_eq!(
        check("check --deep"),
        ["README.md 2 broken error", "pod.yaml 1 broken error"]
    );
}

#[test]
fn an_own_charts_version_moves_with_the_release() {
    let readme = "```sh\nhelm install api oci://ghcr.io/acme/charts/api --version 1.30.2\nhelm install db oci://ghcr.io/other/db --version 1.30.2\n```\n";
    let scene = Scene::new(&[("README.md", readme), ("pod.yaml", "image: API:v1.30.2\n")]);
    scene.registry.seed(API, ["v1.30.3"]);
    scene.run("rewrite --to v1.30.3 --style patch").exits(0);
    assert_eq!(
        scene.read("README.md"),
        readme.replacen("1.30.2", "1.30.3", 1)
    );
}

#[test]
fn a_dependency_that_is_not_there_gets_a_note() {
    let metadata = "name: a\ndependencies: [{name: db, version: 1.0.0, repository: 'https://charts.acme.io'}]\n";
    let project = Project::with(&[("chart/Chart.yaml", metadata)]);
    project
        .tagbuoy("list")
        .run()
        .exits(0)
        .says("helm dependency build")
        .says("db");
}

#[test]
fn terraform_is_rewritten_where_the_value_that_wins_is_written() {
    let main = "locals {\n  tag = var.tag\n  chart = {\n    tag = \"v1.29.4\"\n  }\n}\nresource \"docker_container\" \"a\" {\n  image = \"API:${local.tag}\"\n}\n";
    let variables = "variable \"tag\" {\n  default = \"v1.29.4\"\n}\n";
    let scene = Scene::new(&[
        ("main.tf", main),
        ("variables.tf", variables),
        ("terraform.tfvars", "tag = \"v1.29.4\"\n"),
    ]);
    scene.rewrite("");
    assert_eq!(scene.read("terraform.tfvars"), "tag = \"v1.30\"\n");
    assert_eq!(
        [scene.read("main.tf"), scene.read("variables.tf")],
        [main, variables]
    );
}

#[test]
fn a_variable_is_not_edited_if_another_image_lacks_the_new_tag() {
    for (path, text) in [
        (
            "a.service",
            "[Service]\nEnvironment=TAG=v1.29.4\nExecStart=docker run API:${TAG}\nExecStop=docker run quay.io/a/b:${TAG}\n",
        ),
        (
            "a.sh",
            "TAG=v1.29.4\ndocker run API:$TAG\ndocker run quay.io/a/b:$TAG\n",
        ),
        (
            "b.sh",
            "TAG=v1.29.4\ndocker run API:$TAG\ncrane digest quay.io/a/b:$TAG\n",
        ),
    ] {
        let scene = Scene::new(&[(path, text)]).config("live = [\"*.sh\"]");
        scene.registry.seed("quay.io/a/b", ["v1.29.4"]);
        scene.run("rewrite").exits(1);
        scene.assert_untouched();
    }
}

#[test]
fn a_dead_default_in_a_program_is_an_error_only_if_it_is_own() {
    let source = "const ownImage = \"API:v1.30.9\"\nconst sidecarImage = \"quay.io/a/side:v1\"\n";
    let scene = Scene::new(&[("main.go", source), ("main_test.go", source)]);
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        [
            "main.go 1 missing error",
            "main.go 2 missing warning",
            "main_test.go 1 missing warning"
        ]
    );
}

#[test]
fn what_users_copy_to_env_must_pull_and_what_quadlet_never_pulls_need_not() {
    let scene = Scene::new(&[
        (".env.example", "TAG=v1.30.9\n"),
        ("compose.yaml", "services:\n  a:\n    image: API:$TAG\n"),
        (
            "a.container",
            "[Container]\nImage=quay.io/a/loaded:v1\nPull=never\n",
        ),
    ]);
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        [".env.example 1 missing error"]
    );
}

#[test]
fn a_quoted_tag_keeps_its_quotes_through_to_yaml() {
    let values = "name: API\nversion: \"1.29.4\"\n";
    let line = "{{ dict \"image\" (dict \"repository\" .Values.name \"tag\" .Values.version) | toYaml | fromYaml | toYaml }}\n";
    let scene = Scene::new(&super::chart("name: a\n", values, line));
    for tag in ["v1.29.4", "v1.30.0", "v1.30.2", "v1.30"] {
        scene.registry.delete(API, tag);
    }
    scene.registry.seed(API, ["1.29.4", "1.30.2"]);
    scene.registry.tag(API, "1.30", "1.30.2");
    scene.rewrite("");
    assert_eq!(
        scene.read("chart/values.yaml"),
        "name: API\nversion: \"1.30\"\n"
    );
}

#[test]
fn a_chart_is_rendered_for_the_kubernetes_that_is_given() {
    let metadata = "apiVersion: v2\nname: a\nversion: 1.0.0\n";
    let line = "kind: Pod\nspec:\n  containers:\n    - image: quay.io/a/kubectl:{{ .Capabilities.KubeVersion.Version }}\n";
    let project = Project::with(&super::chart(metadata, "", line));
    let images = |args: &str| {
        let outcome = project.tagbuoy(args).against(&Registry::start()).json();
        outcome.rows("references", "image status")
    };
    assert_eq!(images("check"), ["null unresolved"]);
    let expected = ["quay.io/a/kubectl:v1.31.0 missing"];
    assert_eq!(images("check --kubernetes 1.31"), expected);
    if crate::support::tool("helm").is_some() {
        assert_eq!(images("check --kubernetes 1.31 --render"), expected);
    }
}
