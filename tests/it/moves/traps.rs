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
    let dockerfile = "ARG OWNER=bitnami\nFROM ${OWNER}/redis:7.2.4\nFROM ${OWNER}/nginx:1.27.0\n";
    let scene = Scene::new(&[("Dockerfile", dockerfile)]);
    scene.registry.seed_reference("bitnami/nginx:1.27.0");
    scene.registry.seed_reference("bitnamilegacy/nginx:1.27.0");
    scene
        .keeps(0)
        .says("another image shares a part of its name");

    scene.registry.delete("bitnami/nginx", "1.27.0");
    scene.run("rewrite").exits(0);
    assert_eq!(
        scene.project.read("Dockerfile"),
        dockerfile.replace("bitnami", "bitnamilegacy")
    );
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
