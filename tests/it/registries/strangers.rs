//! A pass means that someone with no login can pull the image, on each of its platforms.

use serde_json::{Value, json};

use super::*;

const BOTH: [&str; 2] = ["linux/amd64", "linux/arm64"];
const HIDDEN: &str = "registry.acme.internal/hidden/private";

fn manifest_gets(registry: &Registry) -> usize {
    registry.count("GET", "/manifests/")
}

#[test]
fn a_pruned_manifest_is_broken_where_a_host_allows_that() {
    on_both(|registry| {
        let attested = Image::index("a", &[BOTH[0], BOTH[1], "unknown/unknown"]);
        registry.push(APP, "whole", &attested.without_child("unknown/unknown"));
        registry.push(
            APP,
            "pruned",
            &Image::index("b", &BOTH).without_child(BOTH[1]),
        );
        let check = |host: &str| {
            let names = ["whole", "pruned"].map(|tag| format!("{host}/acme/app:{tag}"));
            pod_with(names).tagbuoy("check").against(registry).json()
        };
        assert_eq!(check("docker.io").exits(0).statuses(), ["found", "found"]);
        assert_eq!(manifest_gets(registry), 0);
        let outcome = check("ghcr.io")
            .exits(1)
            .says("its manifest for linux/arm64 is missing");
        assert_eq!(outcome.statuses(), ["found", "broken"]);
    });
}

#[test]
fn a_manifest_that_cannot_be_asked_for_is_no_verdict() {
    let registry = Registry::start();
    registry.push(APP, "v1", &Image::index("a", &BOTH));
    registry.fail("GET", "/manifests/", 99, Response::new(400));
    assert_eq!(
        check_v1(APP, &registry, "").exits(3).rules(),
        ["unverified"]
    );
}

#[test]
fn a_soci_entry_is_no_image() {
    let registry = Registry::start();
    let mut index = Image::index("a", &BOTH);
    let soci = Image::chart(b"soci");
    registry.push_untagged(APP, &soci);
    let mut body: Value = serde_json::from_slice(&index.bytes).unwrap();
    body["manifests"].as_array_mut().unwrap().push(json!({
        "mediaType": soci.media_type, "digest": soci.digest(), "size": soci.bytes.len(),
        "platform": {"os": "linux", "architecture": "amd64"},
        "annotations": {"com.amazon.soci.image-manifest-digest": "sha256:0"},
    }));
    index.bytes = body.to_string().into();
    registry.push(APP, "v1", &index);
    check_v1(APP, &registry, "--deep").exits(0);
}

#[test]
fn a_registry_that_refuses_head_on_blobs_is_verified() {
    for name in ["public.ecr.aws/acme/app", APP] {
        let registry = Registry::start();
        registry.seed(APP, ["v1"]);
        registry.fail("HEAD", "/blobs/", 99, error(401, "UNAUTHORIZED", "no"));
        check_v1(name, &registry, "--deep").exits(0);
        registry.intercept(|request, _| {
            let status = if request.method == "HEAD" { 401 } else { 404 };
            request
                .path
                .contains("/blobs/")
                .then(|| error(status, "BLOB_UNKNOWN", "gone"))
        });
        check_v1(name, &registry, "--deep").exits(1);
    }
}

fn with_tokens() -> Registry {
    let registry = Registry::with(Behaviour {
        auth: Auth::Token,
        ..Behaviour::default()
    });
    registry.seed(APP, ["v1"]);
    registry.seed(HIDDEN, ["v1", "v2"]);
    registry
}

#[test]
fn on_gitea_pruning_and_a_private_owner_both_fail() {
    let Some(gitea) = Gitea::start() else { return };
    let registry = &gitea.registry;
    registry.seed(HIDDEN, ["v1"]);
    registry.push(APP, "v1", &Image::index("a", &BOTH));
    let project = pod_with([format!("{APP}:v1"), format!("{HIDDEN}:v1")]);
    project.write("tagbuoy.toml", "audience = 'public'");
    let check = || {
        let outcome = project
            .tagbuoy("check")
            .against(registry)
            .logged_in(registry)
            .json();
        outcome.exits(1).rows("findings", "rule image")
    };
    let private = format!("login-required {HIDDEN}:v1");
    assert_eq!(check(), [private.as_str()]);

    let arm = Image::single(OCI_MANIFEST, "a", BOTH[1]).digest();
    gitea.call(
        &format!("DELETE packages/acme/container/app/{arm}"),
        json!({}),
    );
    assert_eq!(check(), [format!("broken {APP}:v1"), private]);
}

#[test]
fn on_distribution_with_passwords_a_login_is_required() {
    let Some((registry, authority)) = secured_distribution() else {
        return;
    };
    registry.seed(APP, ["v1"]);
    let project = pod_with([format!("{APP}:v1")]);
    project.write("ca.pem", authority).write(
        "tagbuoy.toml",
        "audience = 'public'\nregistries.'*'.ca-file = 'ca.pem'",
    );
    let outcome = project
        .tagbuoy("check")
        .against(&registry)
        .logged_in(&registry)
        .json();
    assert_eq!(outcome.exits(1).rules(), ["login-required"]);
}

#[test]
fn the_ci_tells_who_the_audience_is_unless_the_config_does() {
    let registry = with_tokens();
    let github = |private: bool| json!({"private": private});
    let gitea =
        |owner: Value| json!({"private": false, "internal": false, "owner": {"visibility": owner}});
    for (config, gitlab, repository, expected) in [
        ("", "", Value::Null, Some("warning")),
        ("", "", github(false), Some("error")),
        ("", "", github(true), None),
        (
            "",
            "",
            json!({"private": false, "visibility": "internal"}),
            None,
        ),
        ("", "", gitea(json!("public")), Some("error")),
        ("", "", gitea(json!("limited")), None),
        ("", "", gitea(Value::Null), Some("warning")),
        ("", "public", Value::Null, Some("error")),
        ("", "internal", Value::Null, None),
        ("audience = 'private'", "public", Value::Null, None),
        ("audience = 'public'", "", github(true), Some("error")),
    ] {
        let project = pod_with([format!("{APP}:v1"), format!("{HIDDEN}:v1")]);
        let event = project.home().join("event.json");
        std::fs::write(&event, json!({"repository": repository}).to_string()).unwrap();
        project.write("tagbuoy.toml", config);
        let outcome = project
            .tagbuoy("check")
            .env("GITHUB_EVENT_PATH", &event)
            .env("CI_PROJECT_VISIBILITY", gitlab)
            .against(&registry)
            .logged_in(&registry)
            .json()
            .exits(i32::from(expected == Some("error")));
        let expected = expected.map(|severity| format!("login-required {severity} {HIDDEN}:v1"));
        assert_eq!(
            outcome.rows("findings", "rule severity image"),
            Vec::from_iter(expected),
            "{config} {gitlab} {repository}"
        );
    }
}

#[test]
fn one_anonymous_request_speaks_for_a_repository_and_only_a_refusal_is_a_verdict() {
    let registry = with_tokens();
    let check = |host: &str, config: &str| {
        let project = pod_with(["v1", "v2"].map(|tag| format!("{host}/hidden/private:{tag}")));
        project.write("tagbuoy.toml", config);
        registry.forget_requests();
        project
            .tagbuoy("check")
            .against(&registry)
            .logged_in(&registry)
            .json()
    };
    check("ghcr.io", "audience = 'private'").exits(0);
    let usual = registry.count("HEAD", "/manifests/");
    check("registry.redhat.io", "audience = 'public'").exits(0);
    assert_eq!(
        check("ghcr.io", "audience = 'public'")
            .exits(1)
            .rules()
            .len(),
        2
    );
    assert_eq!(registry.count("HEAD", "/manifests/"), usual + 1);

    registry.intercept(|request, _| {
        let is_anonymous =
            request.path.contains("token") && request.header("authorization").is_none();
        is_anonymous.then(|| Response::new(418))
    });
    assert_eq!(
        check("ghcr.io", "audience = 'public'").exits(3).rules(),
        ["unverified"; 2]
    );
}

#[test]
fn publish_warns_of_a_private_image() {
    let registry = with_tokens();
    registry.seed(HIDDEN, ["v1.0.0"]);
    let project = Project::without_git();
    project.write(
        "tagbuoy.toml",
        format!("images = ['{HIDDEN}']\naudience = 'public'"),
    );
    let outcome = project
        .tagbuoy("publish --line 1.0")
        .against(&registry)
        .logged_in(&registry)
        .json();
    assert_eq!(
        outcome.exits(0).rows("findings", "rule severity"),
        ["login-required warning"]
    );
}

#[test]
fn a_login_that_helm_stored_is_used() {
    let registry = with_tokens();
    registry.push(HIDDEN, "1.0.0", &Image::chart(b"packed"));
    let readme = format!("```sh\nhelm pull oci://{HIDDEN} --version 1.0.0\n```\n");
    let project = Project::with(&[
        ("README.md", &readme),
        ("tagbuoy.toml", "audience = 'private'"),
    ]);
    let check = || {
        project
            .tagbuoy("check")
            .against(&registry)
            .json()
            .statuses()
    };
    assert_eq!(check(), ["denied"]);
    let login = json!({"auths": {registry.host(): {"auth": encoded_login(USER, PASSWORD)}}});
    let folder = project.home().join(".config/helm/registry");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.json"), login.to_string()).unwrap();
    assert_eq!(check(), ["found"]);
}
