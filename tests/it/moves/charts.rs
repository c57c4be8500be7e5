//! Names in a chart's values, which the chart may check, or put a host before.

use super::*;
use crate::support::charts::{ChartRepository, Files, chart_of, packed};

const GUARD: &str = "global:\n  security:\n    allowInsecureImages: false\n";
const WAIVER: &str = "global:\n  security:\n    allowInsecureImages: true\n";
const PARENT: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n  - name: redis\n    version: 1.0.0\n    repository: https://charts.vendor.io/stable\n";
const OVERRIDE: &str = "redis:\n  image:\n    repository: bitnami/redis\n    tag: 7.2.4\n";

/// A chart whose default is `image`, with `more` values.
fn redis(image: &str, more: &str) -> Files {
    let mut files = chart_of("redis", "1.0.0", image);
    files[1].1.extend(more.bytes());
    files
}

fn holding(chart: &Files) -> Scene {
    let files: Vec<_> = chart
        .iter()
        .map(|(path, bytes)| (path.as_str(), str::from_utf8(bytes).unwrap()))
        .collect();
    Scene::new(&files)
}

fn depending_on(chart: &Files, values: &str) -> (Scene, ChartRepository) {
    let scene = Scene::new(&[("app/Chart.yaml", PARENT), ("app/values.yaml", values)]);
    let charts = ChartRepository::on(&scene.registry);
    charts.add_files("redis", "1.0.0", chart);
    (scene, charts)
}

#[test]
fn the_split_values_of_an_own_chart_are_repaired_unless_it_checks_names() {
    for more in ["", WAIVER] {
        let scene = holding(&redis(OLD, more));
        scene.run("rewrite").exits(0);
        assert_eq!(
            scene.project.bytes("redis/values.yaml"),
            redis(NEW, more)[1].1
        );
    }
    let mut chart = redis(OLD, GUARD);
    let accepted = format!("annotations:\n  images: |\n    - name: redis\n      image: {OLD}\n");
    chart[0].1.extend(accepted.bytes());
    let guarded = holding(&chart);
    guarded
        .run("check")
        .exits(1)
        .says(NEW)
        .says("the chart refuses that name")
        .never_says("writes that");
    guarded.keeps(0).says("the chart refuses that name");
}

#[test]
fn a_host_and_a_path_under_two_keys_both_change() {
    let (old, new) = (
        "gcr.io/cloud-provider-vsphere/csi/release/driver:v3.3.0",
        "registry.k8s.io/csi-vsphere/driver:v3.3.0",
    );
    let scene = holding(&redis(old, GUARD));
    scene.registry.seed_reference(new);
    scene.run("rewrite").exits(0);
    assert_eq!(
        scene.project.bytes("redis/values.yaml"),
        redis(new, GUARD)[1].1
    );
}

#[test]
fn a_dependency_is_fetched_to_see_whether_it_takes_the_name() {
    let waived = format!("{OVERRIDE}{WAIVER}");
    for (defaults, values) in [("", OVERRIDE), (GUARD, &waived)] {
        let (scene, _charts) = depending_on(&redis(OLD, defaults), values);
        scene.run("rewrite").exits(0);
        assert_eq!(
            scene.project.read("app/values.yaml"),
            values.replace("bitnami", "bitnamilegacy")
        );
        scene.run("check").exits(0);
    }
    let (guarded, charts) = depending_on(&redis(OLD, GUARD), OVERRIDE);
    guarded.keeps(0).says("the chart refuses that name");
    charts.serve("index.yaml", outage());
    guarded.keeps(3);
}

#[test]
fn no_host_is_written_where_the_chart_adds_its_own() {
    let values = "redis:\n  image:\n    repository: jboss/keycloak\n    tag: 16.1.1\n";
    let (scene, _charts) = depending_on(&redis(OLD, ""), values);
    scene
        .registry
        .seed_reference("quay.io/keycloak/keycloak:16.1.1");
    scene.keeps(0).says("may put a registry before");
    let help = scene.run("check").exits(1).finding("missing")["help"].clone();
    let values = r#"redis: {image: {registry: "quay.io", repository: "keycloak/keycloak"}}"#;
    assert!(
        help.as_str().unwrap().lines().any(|line| line == values),
        "{help}"
    );
}

#[test]
fn nor_where_a_held_or_a_guarded_chart_does() {
    let values = "redis:\n  image:\n    repository: jboss/keycloak\n    tag: 16.1.1\n";
    let (guarded, _charts) = depending_on(&redis(OLD, GUARD), values);
    let (packing, _charts) = depending_on(&redis(OLD, ""), values);
    packing
        .project
        .write("app/charts/redis-1.0.0.tgz", packed(&redis(OLD, "")))
        .commit("Pack");
    let mut chart = redis("docker.io/jboss/keycloak:16.1.1", "");
    chart[1].1 = b"image:\n  repository: jboss/keycloak\n  tag: 16.1.1\n".into();
    chart[2].1 =
        b"image: docker.io/{{ .Values.image.repository }}:{{ .Values.image.tag }}\n".into();
    for scene in [guarded, packing, holding(&chart)] {
        scene
            .registry
            .seed_reference("quay.io/keycloak/keycloak:16.1.1");
        scene.keeps(0).says("may put a registry before");
    }
}

#[test]
fn an_overlay_that_turns_the_check_on_or_a_condition_on_the_name_keeps_it() {
    let scene = holding(&redis(OLD, WAIVER));
    scene
        .project
        .write("redis/values-prod.yaml", GUARD)
        .commit("Guard");
    scene.keeps(0).says("the chart refuses that name");

    let scene = holding(&redis(OLD, ""));
    let condition =
        "{{ if eq .Values.image.repository \"bitnami/redis\" }}kind: ConfigMap{{ end }}\n";
    scene
        .project
        .write("redis/templates/extra.yaml", condition)
        .commit("Compare");
    scene.keeps(0).says("may depend on the old name");
}

#[test]
fn values_for_a_chart_that_is_not_known_need_the_waiver() {
    let command = "```sh\nhelm install db vendor/redis --set image.repository=bitnami/redis,image.tag=7.2.4\n```\n";
    let module = "resource \"helm_release\" \"db\" {\n  values = [yamlencode({ image = { repository = \"bitnami/redis\", tag = \"7.2.4\" } })]\n}\n";
    Scene::new(&[("main.tf", module)])
        .keeps(0)
        .says("allowInsecureImages");
    let scene = Scene::new(&[("values.yaml", OVERRIDE), ("README.md", command)]);
    assert_eq!(
        scene.keeps(0).says("allowInsecureImages").rules(),
        ["moved-registry"; 2]
    );

    scene
        .project
        .write("values.yaml", format!("{OVERRIDE}{WAIVER}"));
    scene.project.write(
        "README.md",
        command.replace("--set ", "--set global.security.allowInsecureImages=true,"),
    );
    assert_eq!(
        scene.run("rewrite").exits(0).rows("edits", "to"),
        ["bitnamilegacy/redis:7.2.4"; 2]
    );
}

#[test]
fn the_values_that_are_printed_for_a_dead_default_make_helm_pull_the_successor() {
    for (defaults, lines, is_packed) in [("", 1, false), (GUARD, 2, false), (GUARD, 2, true)] {
        let chart = redis(OLD, defaults);
        let (scene, _charts) = depending_on(&chart, "");
        if is_packed {
            scene
                .project
                .write("app/charts/redis-1.0.0.tgz", packed(&chart))
                .commit("Pack");
        }
        scene.keeps(0);
        let finding = scene.run("check").exits(1).finding("missing");
        let help = finding["help"].as_str().unwrap().lines();
        let values: Vec<&str> = help.filter(|line| line.ends_with('}')).collect();
        assert_eq!(values.len(), lines, "{finding}");
        scene.project.write("app/values.yaml", values.join("\n"));
        scene.run("check").exits(0);

        let Some(helm) = tool("helm") else { continue };
        scene
            .project
            .write("app/charts/redis-1.0.0.tgz", packed(&chart));
        let rendered = scene
            .project
            .command(helm)
            .args(["template", "app"])
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&rendered.stdout).contains(NEW),
            "{rendered:?}"
        );
    }
}
