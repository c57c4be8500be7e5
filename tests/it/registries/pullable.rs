//! `found` is said only of what a runtime can pull, and no tag is moved onto anything else.

use serde_json::{Value, json};

use super::*;

/// A project on the release branch of `v1.0.1`, which the registry has as `release` gives it.
fn scene(registry: &Registry, release: &Image) -> Project {
    registry.push(APP, "v1.0.0", &Image::index("old", &["linux/amd64"]));
    registry.tag(APP, "v1.0", "v1.0.0");
    registry.push(APP, "v1.0.1", release);
    let project = pod_with([format!("{APP}:v1.0.0")]);
    project.write("tagbuoy.toml", format!("images = ['{APP}']"));
    project
}

#[track_caller]
fn assert_broken(registry: &Registry, project: &Project, why: &str) {
    for command in [
        format!("resolve --deep {APP}:v1.0.1"),
        "publish --line 1.0".into(),
    ] {
        let outcome = project.tagbuoy(&command).against(registry).json();
        assert_eq!(outcome.exits(1).says(why).rules(), ["broken"]);
    }
    assert_eq!(registry.digest(APP, "v1.0"), registry.digest(APP, "v1.0.0"));
}

fn edited(mut image: Image, edit: impl FnOnce(&mut Value)) -> Image {
    let mut body = serde_json::from_slice(&image.bytes).unwrap();
    edit(&mut body);
    image.bytes = body.to_string().into();
    image
}

#[test]
fn schema_1_is_broken_at_no_extra_request() {
    let registry = Registry::start();
    let answer = Response::new(200)
        .header("Docker-Content-Digest", digest_of(b"old"))
        .body(
            "application/vnd.docker.distribution.manifest.v1+prettyjws",
            "",
        );
    registry.fail("HEAD", "/manifests/", 1, answer);
    assert_eq!(
        check_v1(APP, &registry, "")
            .exits(1)
            .says("schema 1")
            .statuses(),
        ["broken"]
    );
    assert_eq!(registry.requests().len(), 1);
}

#[test]
fn a_chart_under_a_releases_tag_is_never_pointed_at() {
    on_both(|registry| {
        let project = scene(registry, &Image::chart(b"packed"));
        assert_broken(registry, &project, "a Helm chart");
        let before = project.read("pod.yaml");
        for how in ["--branch release-1.0", "--to v1.0.1"] {
            let outcome = project
                .tagbuoy(&format!("rewrite --style patch {how}"))
                .against(registry)
                .json();
            assert_eq!(outcome.exits(1).rules(), ["broken"]);
            assert_eq!(project.read("pod.yaml"), before);
        }
    });
}

#[test]
fn a_missing_layer_is_broken_unless_it_lives_elsewhere() {
    on_both(|registry| {
        let mut layer = json!({"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": digest_of(b"absent"), "size": 6});
        let image =
            |layer: &Value| edited(Image::new("new"), |body| body["layers"] = json!([layer]));
        let project = scene(registry, &image(&layer));
        assert_broken(registry, &project, "its layer");

        layer["urls"] = json!(["https://layers.acme.internal/1"]);
        registry.push(APP, "v1.0.1", &image(&layer));
        project
            .tagbuoy(&format!("resolve --deep {APP}:v1.0.1"))
            .against(registry)
            .run()
            .exits(0);
    });
}

#[test]
fn an_index_whose_blobs_are_gone_is_broken() {
    let registry = Registry::start();
    let project = scene(&registry, &Image::index("new", &["linux/amd64"]));
    registry.fail(
        "HEAD",
        "/blobs/",
        usize::MAX,
        error(404, "BLOB_UNKNOWN", "gone"),
    );
    assert_broken(&registry, &project, "for linux/amd64 is missing");
}

#[test]
fn an_entry_must_be_the_platform_that_it_claims() {
    on_both(|registry| {
        let index = Image::index("new", &["linux/amd64", "linux/s390x"]);
        let index = edited(index, |body| {
            body["manifests"][1]["platform"]["architecture"] = json!("arm64")
        });
        assert_broken(
            registry,
            &scene(registry, &index),
            "holds an image for linux/s390x",
        );
    });
}

#[test]
fn a_windows_build_may_change_its_revision_and_not_be_dropped() {
    let windows = |versions: &[&str]| {
        edited(
            Image::index("app", &vec!["windows/amd64"; versions.len()]),
            |body| {
                for (entry, version) in versions.iter().enumerate() {
                    body["manifests"][entry]["platform"]["os.version"] = json!(version);
                }
            },
        )
    };
    let registry = Registry::start();
    let project = scene(&registry, &windows(&["10.0.20348.2"]));
    registry.push(APP, "v1.0.0", &windows(&["10.0.17763.1", "10.0.20348.1"]));
    registry.tag(APP, "v1.0", "v1.0.0");
    let publish = || {
        project
            .tagbuoy("publish --line 1.0")
            .against(&registry)
            .json()
    };
    assert_eq!(
        publish().exits(1).says("windows(10.0.17763)/amd64").rules(),
        ["platform-lost"]
    );

    registry.push(APP, "v1.0.1", &windows(&["10.0.17763.2", "10.0.20348.2"]));
    assert_eq!(
        publish().exits(0).rows("tags", "platforms"),
        [r#"["windows/amd64"]"#]
    );
}

#[test]
fn an_index_must_hold_an_image() {
    let registry = Registry::start();
    let chart = registry.push_untagged(APP, &Image::chart(b"packed"));
    let attestation = Image::index("new", &["unknown/unknown"]);
    let of_chart =
        edited(
            attestation.clone(),
            |body| {
                body["manifests"] = json!([{"mediaType": OCI_MANIFEST, "digest": chart, "size": 1}])
            },
        );
    for index in [attestation, of_chart] {
        assert_broken(&registry, &scene(&registry, &index), "holds no image");
    }
}
