//! The charts that Flux, Argo CD, helmfile, kustomize and a doc's commands install.

use super::{DEAD, LIVING, NONE, Scene, findings, images};
use crate::support::Image;
use crate::support::charts::{chart_of, packed};

const FLUX_SOURCE: &str = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: vendor}\nspec:\n  url: $URL\n";
const FLUX: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: db}\nspec:\n  chart:\n    spec:\n      chart: db\n      version: $VERSION\n      sourceRef: {kind: HelmRepository, name: vendor}\n";
const ARGO: &str = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: db}\nspec:\n  source:\n    repoURL: $URL\n    chart: db\n    targetRevision: $VERSION\n";
const HELMFILE: &str = "repositories:\n  - {name: vendor, url: $URL}\nreleases:\n  - name: db\n    chart: vendor/db\n    version: $VERSION\n";
const KUSTOMIZE: &str = "helmCharts:\n  - name: db\n    repo: $URL\n    version: $VERSION\n";

/// A file, its text, the line that names the chart, ways to set the tag, and a way to take values from elsewhere.
const FORMS: [(&str, &str, usize, &[&str], &str); 4] = [
    (
        "release.yaml",
        FLUX,
        7,
        &["  values: {image: {tag: \"16.1\"}}\n"],
        "  valuesFrom: [{kind: Secret, name: db}]\n",
    ),
    (
        "application.yaml",
        ARGO,
        7,
        &[
            "    helm:\n      valuesObject: {image: {tag: \"16.1\"}}\n",
            "    helm:\n      values: |\n        image:\n          tag: \"16.1\"\n",
            "    helm:\n      parameters: [{name: image.tag, value: \"16.1\"}]\n",
        ],
        "    helm:\n      valueFiles: [$values/db.yaml]\n",
    ),
    (
        "helmfile.yaml",
        HELMFILE,
        5,
        &[
            "    values: [{image: {tag: \"16.1\"}}]\n",
            "    values: [db.yaml]\n",
            "    set: [{name: image.tag, value: \"16.1\"}]\n",
        ],
        "    values: [db.yaml.gotmpl]\n",
    ),
    (
        "kustomization.yaml",
        KUSTOMIZE,
        2,
        &[
            "    valuesInline: {image: {tag: \"16.1\"}}\n",
            "    valuesFile: db.yaml\n",
        ],
        "    valuesFile: https://vendor.io/values.yaml\n",
    ),
];

#[test]
fn each_tool_s_release_is_read_under_its_values() {
    for (path, text, line, settings, from_elsewhere) in FORMS {
        let scene = Scene::new(&[
            ("sources/vendor.yaml", FLUX_SOURCE),
            ("db.yaml", "image:\n  tag: \"16.1\"\n"),
        ]);
        let check = |version: &str, more: &str| {
            scene
                .write(path, &(text.replace("$VERSION", version) + more))
                .run("check")
        };

        assert_eq!(
            findings(&check("1.0.0", "").exits(1)),
            [format!("{path} {line} missing error")]
        );
        assert!(
            images(&check("\">=1.0.0\"", "").exits(0)).contains(&format!("{LIVING} found")),
            "{path}"
        );
        assert_eq!(
            check("1.0.1", "")
                .exits(1)
                .says("the chart `db` at `1.0.1` is not in")
                .rules(),
            ["missing"]
        );
        for setting in settings {
            assert!(
                images(&check("1.0.0", setting).exits(0)).contains(&format!("{LIVING} found")),
                "{setting}"
            );
        }
        assert!(
            images(&check("1.0.0", from_elsewhere).exits(0))
                .contains(&format!("{DEAD} unresolved")),
            "{path}"
        );
    }
}

#[test]
fn flux_installs_from_a_registry_too() {
    let by_reference = "kind: OCIRepository\napiVersion: source.toolkit.fluxcd.io/v1\nmetadata: {name: db}\nspec:\n  url: oci://ghcr.io/vendor/db\n  ref: {tag: 1.0.0}\n---\nkind: HelmRelease\napiVersion: helm.toolkit.fluxcd.io/v2\nspec:\n  chartRef: {kind: OCIRepository, name: db}\n";
    let by_range = FLUX_SOURCE.replace("$URL", "oci://ghcr.io/vendor")
        + "---\n"
        + &FLUX.replace("$VERSION", "1.x");
    for text in [by_reference, &by_range] {
        let scene = Scene::new(&[("db.yaml", text)]);
        scene.registry.push(
            "ghcr.io/vendor/db",
            "1.0.0",
            &Image::chart(&packed(&chart_of("db", "1.0.0", DEAD))),
        );
        assert_eq!(
            images(&scene.run("check").exits(1)),
            [format!("{DEAD} missing")]
        );
        scene.registry.delete("ghcr.io/vendor/db", "1.0.0");
        assert_eq!(scene.run("check").exits(1).rules(), ["missing"]);
    }
}

#[test]
fn a_release_whose_source_is_not_in_the_files_is_unresolved() {
    let scene = Scene::new(&[("release.yaml", &FLUX.replace("$VERSION", "1.0.0"))]);
    assert_eq!(
        scene
            .run("check")
            .exits(0)
            .rows("references", "kind status"),
        ["chart unresolved"]
    );
}

#[test]
fn a_flux_fault_is_old_though_its_source_is_in_another_file() {
    let scene = Scene::new(&[
        ("sources/vendor.yaml", FLUX_SOURCE),
        ("apps/db.yaml", &FLUX.replace("$VERSION", "1.0.0")),
    ]);
    scene.run("check").exits(1);
    scene.run("check --since HEAD").exits(0);
    scene.write("apps/other.yaml", &FLUX.replace("$VERSION", "1.0.0"));
    scene.run("check --since HEAD").exits(1);
}

#[test]
fn a_documented_version_must_be_in_the_repository_that_the_doc_names() {
    let scene = Scene::new(&[]);
    let check = |commands: &str, args: &str| {
        scene
            .write("README.md", &format!("```sh\n{commands}\n```\n"))
            .run(args)
    };
    for install in [
        "helm repo add vendor $URL\nhelm install db vendor/db --version",
        "\nhelm upgrade -i db db --repo $URL --version",
    ] {
        assert_eq!(
            check(&format!("{install} 1.0.0"), "check")
                .exits(0)
                .statuses(),
            ["found"]
        );
        assert_eq!(
            findings(&check(&format!("{install} 3.0.0"), "check").exits(1)),
            ["README.md 3 missing error"]
        );
        assert_eq!(
            check(&format!("{install} <version>"), "check")
                .exits(0)
                .rules(),
            NONE
        );
    }
    assert_eq!(
        check("helm install db vendor/db --version 3.0.0", "check")
            .exits(0)
            .rules(),
        NONE
    );
    assert_eq!(scene.registry.count("GET", ".tgz"), 0);
}

#[test]
fn a_release_that_does_not_parse_is_reported() {
    let helmfile = "releases:\n\t- name: db\n\t  chart: vendor/db\n";
    let source =
        "kind: HelmRepository\napiVersion: source.toolkit.fluxcd.io/v1\nspec:\n\turl: $URL\n";
    let scene = Scene::new(&[("helmfile.yaml", helmfile), ("source.yaml", source)]);
    assert_eq!(scene.run("check").rules(), ["invalid-yaml"; 2]);
}
