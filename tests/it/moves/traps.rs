//! What must not be written although a row covers the name.

use super::*;

#[test]
fn a_name_with_no_host_gains_none_in_any_live_file_and_history_stays() {
    let files = [
        ("compose.yaml", compose("bitnami/redis:7.2.4")),
        ("Dockerfile", "FROM bitnami/redis:7.2.4 AS base\n".into()),
        (
            "README.md",
            "```sh\ndocker run bitnami/redis:7.2.4\n```\n".into(),
        ),
        (
            "kustomization.yaml",
            "images:\n- name: cache\n  newName: bitnami/redis\n  newTag: 7.2.4\n".into(),
        ),
        (
            "CHANGELOG.md",
            "```sh\ndocker run bitnami/redis:7.2.4\n```\n".into(),
        ),
        ("test/compose.yaml", compose("bitnami/redis:7.2.4")),
        (
            "kept/compose.yaml",
            compose("bitnami/redis:7.2.4 # tagbuoy: ignore"),
        ),
    ];
    let scene = Scene::new(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    assert_eq!(
        scene.run("rewrite --check").exits(1).rules(),
        ["pending-edit"; 4]
    );
    scene.run("rewrite").exits(0);
    for (index, (path, text)) in files.iter().enumerate() {
        let wanted = if index < 4 {
            text.replace("bitnami/", "bitnamilegacy/")
        } else {
            text.clone()
        };
        assert_eq!(scene.project.read(path), wanted);
    }
}

#[test]
fn a_denied_name_counts_as_dead() {
    let scene = Scene::pulling(OLD);
    deny(&scene.registry, "/bitnami/", 401);
    assert_eq!(
        scene
            .run("check")
            .exits(1)
            .says(NEW)
            .never_says("log in")
            .rules(),
        ["denied"]
    );
    assert_eq!(scene.run("rewrite").exits(0).rows("edits", "to"), [NEW]);
}

#[test]
fn a_tag_that_would_mean_something_else_does_not_cross() {
    for (old, new) in [
        ("bitnami/kafka", "bitnamilegacy/kafka"),
        ("bitnami/kafka:latest", "bitnamilegacy/kafka:latest"),
        ("jboss/keycloak", "quay.io/keycloak/keycloak"),
        ("jboss/keycloak:17.0.0", "quay.io/keycloak/keycloak:17.0.0"),
        (
            "gcr.io/cloud-provider-vsphere/csi/release/driver:v3.1.1",
            "registry.k8s.io/csi-vsphere/driver:v3.1.1",
        ),
        (
            "gcr.io/cloud-provider-vsphere/cpi/release/manager:v1.27.0",
            "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1.27.0",
        ),
    ] {
        let scene = Scene::pulling(old);
        scene.registry.seed_reference(new);
        scene.run("check").exits(1).says("would not mean the same");
        scene.keeps(0).says("would not mean the same");
    }
}

#[test]
fn a_digest_stays_the_same_or_nothing_is_written() {
    let other = Scene::pulling(&format!("{OLD}@{}", Image::new("another build").digest()));
    other.keeps(0).says("is not served either");

    let digest = other
        .registry
        .digest("bitnamilegacy/redis", "7.2.4")
        .unwrap();
    for name in [OLD, "docker.io/bitnami/redis"] {
        let scene = Scene::pulling(&format!("{name}@{digest}"));
        scene.run("rewrite").exits(0);
        let new = name.replace("bitnami", "bitnamilegacy");
        assert_eq!(
            scene.project.read("compose.yaml"),
            compose(&format!("{new}@{digest}"))
        );
    }
    Scene::pulling(&format!("bitnami/redis:7.2.5@{digest}")).keeps(0);
}

#[test]
fn a_target_that_resolves_and_cannot_be_pulled_is_not_written() {
    let scene = Scene::pulling(OLD);
    scene
        .registry
        .push("bitnamilegacy/redis", "7.2.4", &Image::chart(b"no image"));
    scene.keeps(0).says("resolves, but it is a Helm chart");
}

#[test]
fn an_outage_on_either_side_moves_nothing_and_is_no_pass() {
    for part in ["/bitnami/", "/bitnamilegacy/"] {
        let scene = Scene::pulling(OLD);
        scene.registry.fail("HEAD", part, usize::MAX, outage());
        scene.run("check").never_says("it is now");
        assert_eq!(scene.keeps(3).rules(), ["unverified"]);
    }
}

#[test]
fn one_that_cannot_be_repaired_holds_back_no_other() {
    let scene = Scene::new(&[
        ("a/compose.yaml", &compose(OLD)),
        ("b/compose.yaml", &compose("bitnami/redis:6.0.1")),
    ]);
    let outcome = scene.run("rewrite").exits(0);
    assert_eq!(outcome.rows("edits", "path"), ["a/compose.yaml"]);
    assert_eq!(
        outcome.rows("findings", "path rule severity"),
        ["b/compose.yaml moved-registry warning"]
    );
}

#[test]
fn a_name_that_a_living_image_shares_is_left() {
    let dockerfile = "ARG NAME=bitnami/redis\nFROM ${NAME}:7.2.4\nFROM ${NAME}:7.4.1\n";
    let scene = Scene::new(&[("Dockerfile", dockerfile)]);
    scene.registry.seed_reference("bitnami/redis:7.4.1");
    scene.registry.seed_reference("bitnamilegacy/redis:7.4.1");
    scene
        .keeps(0)
        .says("another image shares a part of its name");

    scene.registry.delete("bitnami/redis", "7.4.1");
    scene.run("rewrite").exits(0);
    assert_eq!(
        scene.project.read("Dockerfile"),
        dockerfile.replace("bitnami", "bitnamilegacy")
    );
}

#[test]
fn a_variable_that_holds_the_vendor_or_room_for_a_registry_keeps_its_name() {
    let dockerfile =
        "ARG VENDOR=bitnami\nFROM ${VENDOR}/redis:7.2.4\nENV PATH=/opt/${VENDOR}/bin\n";
    Scene::new(&[("Dockerfile", dockerfile)])
        .keeps(0)
        .says("may depend on the old name");

    let scene = Scene::new(&[
        ("compose.yaml", &compose("${MIRROR}jboss/keycloak:16.1.1")),
        (".env", "MIRROR=\n"),
    ]);
    scene
        .registry
        .seed_reference("quay.io/keycloak/keycloak:16.1.1");
    scene.keeps(0).says("may put a registry before");
}

#[test]
fn a_name_that_an_override_selects_stays_and_one_in_a_script_is_pointed_out() {
    let pod = "kind: Pod\napiVersion: v1\nspec:\n  containers:\n    - image: bitnami/redis:7.2.4\n";
    let entry = "images:\n  - name: bitnami/redis\n    newName: ghcr.io/corp/redis\n";
    for selector in [
        format!("kind: Component\napiVersion: kustomize.config.k8s.io/v1alpha1\n{entry}"),
        "kind: Kustomization\napiVersion: kustomize.toolkit.fluxcd.io/v1\nspec:\n  images: [{name: bitnami/redis, newTag: latest}]\n".into(),
        "kind: Application\napiVersion: argoproj.io/v1alpha1\nspec:\n  source:\n    kustomize:\n      images:\n        - bitnami/redis=ghcr.io/corp/redis:7\n".into(),
    ] {
        let scene = Scene::new(&[("base/pod.yaml", pod), ("prod/kustomization.yaml", &selector)]);
        scene.keeps(0).says("with `newName`");
    }
    let scene = Scene::new(&[
        ("base/pod.yaml", pod),
        (
            "other/kustomization.yaml",
            &format!(
                "# - name: bitnami/redis\n{}",
                entry.replace("i/redis", "i/redis-exporter")
            ),
        ),
        (
            "Makefile",
            "deploy:\n\tsed 's|bitnami/redis:7.2.4|$(IMG)|' base/pod.yaml\n",
        ),
    ]);
    let outcome = scene
        .run("rewrite")
        .exits(0)
        .says("an old name is still in Makefile:2;");
    assert_eq!(outcome.rows("edits", "path"), ["base/pod.yaml"]);
}

#[test]
fn istios_hub_is_checked_and_repaired() {
    let operator = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nspec:\n  hub: gcr.io/istio-release\n  tag: 1.22.0\n";
    let values = "global:\n  hub: gcr.io/istio-release\n  tag: 1.22.0\n";
    let other = "global:\n  hub: ghcr.io/acme\n  tag: 1.22.0\n";
    let scene = Scene::new(&[
        ("mesh.yaml", operator),
        ("values.yaml", values),
        ("other/values.yaml", other),
    ]);
    assert_eq!(scene.run("check").exits(1).statuses(), ["missing"; 4]);
    scene.registry.seed_reference("istio/pilot:1.22.0");
    scene.keeps(0);
    scene.registry.seed_reference("istio/proxyv2:1.22.0");
    scene.run("rewrite").exits(0);
    for (path, text) in [("mesh.yaml", operator), ("values.yaml", values)] {
        assert_eq!(
            scene.project.read(path),
            text.replace("gcr.io/istio-release", "docker.io/istio")
        );
    }
}

#[test]
fn the_config_turns_a_row_off_overrules_it_or_continues_it() {
    let with = |config: &str| {
        let scene = Scene::new(&[("compose.yaml", &compose(OLD)), ("tagbuoy.toml", config)]);
        scene.registry.seed_reference("quay.io/mirror/redis:7.2.4");
        scene
    };
    for config in [
        "[moved]\n'docker.io/bitnami' = 'docker.io/bitnami'",
        "images = ['bitnami/redis']",
    ] {
        let scene = with(config);
        scene.run("check").exits(1).never_says("bitnamilegacy");
        scene.run("rewrite").never_says("bitnamilegacy");
    }
    for old in ["bitnami", "bitnamilegacy"] {
        let scene = with(&format!("[moved]\n'docker.io/{old}' = 'quay.io/mirror'"));
        assert_eq!(
            scene.run("rewrite").exits(0).rows("edits", "to"),
            ["quay.io/mirror/redis:7.2.4"]
        );
    }
}

#[test]
fn a_release_commit_holds_no_repair() {
    let both = format!(
        "{}  app:\n    image: ghcr.io/acme/app:v1.0.0\n",
        compose(OLD)
    );
    let scene = Scene::new(&[
        ("compose.yaml", &both),
        (
            "tagbuoy.toml",
            "images = ['ghcr.io/acme/app']\nstyle = 'patch'",
        ),
    ]);
    scene
        .registry
        .seed("ghcr.io/acme/app", ["v1.0.0", "v1.0.1"]);
    let edits = |args: &str| scene.run(args).exits(0).rows("edits", "to");
    assert_eq!(
        edits("rewrite --dry-run --to v1.0.1"),
        ["ghcr.io/acme/app:v1.0.1"]
    );
    assert_eq!(edits("rewrite --dry-run"), [NEW, "ghcr.io/acme/app:v1.0.1"]);
}
