//! Credentials as Docker and Podman keep them.

use serde_json::{Value, json};

use super::*;

fn auths(key: &str, password: &str) -> Value {
    json!({"auths": {key: {"auth": encoded_login(USER, password)}}})
}

/// A project that names the private image, with `config` as Docker's.
fn private_with(config: &Value) -> Project {
    let project = pod_with([format!("{PRIVATE}:v1")]);
    project.write(
        project.home().join(".docker/config.json"),
        config.to_string(),
    );
    project
}

fn status(run: Run) -> String {
    run.json().statuses().concat()
}

#[test]
fn dockers_config_answers_basic_and_bearer_challenges() {
    for auth in [Auth::Basic, Auth::Token] {
        let registry = registry_with(Behaviour {
            auth,
            ..Behaviour::default()
        });
        let (host, url) = (registry.host(), format!("{}/v1/", registry.url()));
        let plain = json!({"auths": {host: {"username": USER, "password": PASSWORD}}});
        for config in [auths(host, PASSWORD), auths(&url, PASSWORD), plain] {
            let project = private_with(&config);
            assert_eq!(
                status(project.tagbuoy("check").against(&registry)),
                "found",
                "{config}"
            );
            assert_eq!(
                status(project.tagbuoy("check --anonymous").against(&registry)),
                "denied"
            );
        }
    }
}

#[test]
fn each_place_for_the_file_is_read() {
    let registry = registry_with(with_tokens());
    let places = [
        ("DOCKER_CONFIG", "docker", "docker/config.json"),
        ("REGISTRY_AUTH_FILE", "logins.json", "logins.json"),
        ("XDG_RUNTIME_DIR", "run", "run/containers/auth.json"),
        ("HOME", "", ".config/containers/auth.json"),
    ];
    for (variable, value, file) in places {
        let project = pod_with([format!("{PRIVATE}:v1")]);
        project.write(
            project.home().join(file),
            auths(registry.host(), PASSWORD).to_string(),
        );
        let run = project
            .tagbuoy("check")
            .against(&registry)
            .env(variable, project.home().join(value));
        assert_eq!(status(run), "found", "{variable}");
    }
}

#[test]
fn the_environment_wins_over_the_file_for_its_host_alone() {
    let (registry, other) = (registry_with(with_tokens()), Registry::start());
    let project = private_with(&auths(registry.host(), "outdated"));
    assert_eq!(
        status(
            project
                .tagbuoy("check")
                .against(&registry)
                .logged_in(&registry)
        ),
        "found"
    );
    assert_eq!(
        status(
            project
                .tagbuoy("check")
                .against(&registry)
                .logged_in(&other)
        ),
        "denied"
    );
}

#[test]
fn an_identity_token_is_exchanged_by_post() {
    let registry = registry_with(with_tokens());
    let entry = json!({"auth": encoded_login("00000000-0000-0000-0000-000000000000", ""), "identitytoken": IDENTITY_TOKEN});
    let project = private_with(&json!({"auths": {registry.host(): entry}}));
    project.write("tagbuoy.toml", "audience = 'private'");
    assert_eq!(status(project.tagbuoy("check").against(&registry)), "found");
    assert_eq!(
        (
            registry.count("POST", "/token"),
            registry.count("GET", "/token")
        ),
        (1, 0)
    );
}

#[test]
fn stale_credentials_fall_back_to_anonymous_for_reads_and_say_so() {
    for behaviour in [hosted::ghcr(), hosted::docker_hub()] {
        let registry = registry_with(behaviour);
        registry.seed(APP, ["v1.0.0"]);
        let project = pod_with([
            format!("{APP}:v1"),
            format!("{APP}:v2"),
            format!("{PRIVATE}:v1"),
        ]);
        project.write(
            project.home().join(".docker/config.json"),
            auths(registry.host(), "outdated").to_string(),
        );
        assert_eq!(
            project
                .tagbuoy("check")
                .against(&registry)
                .json()
                .statuses(),
            ["found", "missing", "denied"]
        );
        project
            .tagbuoy("check")
            .against(&registry)
            .run()
            .says("anonymous");
        project
            .tagbuoy(&format!("publish --image {APP} --line 1.0"))
            .against(&registry)
            .run()
            .exits(1);
        assert_eq!(registry.digest(APP, "v1.0"), None);
    }
}

#[test]
fn a_damaged_config_is_named_and_passed_over() {
    let registry = registry_with(with_tokens());
    let project = pod_with([format!("{APP}:v1")]);
    let file = project.home().join(".docker/config.json");
    project
        .write(&file, "{\"auths\": ")
        .tagbuoy("check")
        .against(&registry)
        .run()
        .exits(0)
        .says("config.json");
    for odd in [
        json!([]),
        json!({"auths": 7, "credsStore": []}),
        json!({"auths": {registry.host(): {"auth": "%%"}}}),
    ] {
        project
            .write(&file, odd.to_string())
            .tagbuoy("check")
            .against(&registry)
            .run()
            .exits(0);
    }
}

#[cfg(unix)]
mod helpers {
    use std::os::unix::fs::symlink;

    use super::*;

    /// The helper is `sh`, which runs the file `get`: a freshly written program can be too busy to start.
    fn check_with_helper(project: &Project, registry: &Registry, script: &str) -> Outcome {
        let bin = project.home().join("bin");
        project.write("get", script).write(bin.join(".keep"), "");
        let _ = symlink("/bin/sh", bin.join("docker-credential-test"));
        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
        project
            .tagbuoy("check pod.yaml --timeout 2s")
            .against(registry)
            .env("PATH", path)
            .json()
    }

    fn answering(user: &str, secret: &str) -> String {
        format!(
            "cat >> asked; echo '{}'",
            json!({"Username": user, "Secret": secret})
        )
    }

    #[test]
    fn a_helper_is_asked_once_for_the_host() {
        let registry = registry_with(with_tokens());
        let per_host = json!({"credsStore": "absent", "credHelpers": {registry.host(): "test"}});
        for config in [json!({"credsStore": "test"}), per_host] {
            for script in [
                answering(USER, PASSWORD),
                answering("<token>", IDENTITY_TOKEN),
            ] {
                let project = pod_with([format!("{PRIVATE}:v1"), format!("{APP}:v1")]);
                project.write(
                    project.home().join(".docker/config.json"),
                    config.to_string(),
                );
                check_with_helper(&project, &registry, &script).exits(0);
                assert_eq!(project.read("asked"), registry.host());
            }
        }
    }

    #[test]
    fn a_helper_that_fails_or_hangs_leaves_the_run_anonymous() {
        let registry = registry_with(with_tokens());
        let project = pod_with([format!("{APP}:v1")]);
        project.write(
            project.home().join(".docker/config.json"),
            r#"{"credsStore": "test"}"#,
        );
        let check = |script: &str| check_with_helper(&project, &registry, script).exits(0);
        check("echo credentials not found in native keychain; exit 1")
            .never_says("docker-credential-test");
        check("exec sleep 600").says("timed out");
        check("echo leaked-secret; echo leaked-secret >&2; exit 1")
            .says("docker-credential-test")
            .never_says("leaked");
        check("echo leaked-secret")
            .says("docker-credential-test")
            .never_says("leaked");
        project
            .tagbuoy("check")
            .against(&registry)
            .run()
            .exits(0)
            .says("could not be started");
    }
}

#[test]
fn a_pipelines_variables_log_in_to_their_host_alone() {
    let registry = registry_with(with_tokens());
    let project = pod_with([format!("{PRIVATE}:v1")]);
    let check = || project.tagbuoy("check").against(&registry);
    for (host, expected) in [
        (registry.host(), "found"),
        ("other.acme.internal", "denied"),
    ] {
        let config = auths(host, PASSWORD).to_string();
        assert_eq!(status(check().env("DOCKER_AUTH_CONFIG", config)), expected);
        let run = check()
            .env("CI_REGISTRY", host)
            .env("CI_REGISTRY_USER", USER);
        assert_eq!(status(run.env("CI_REGISTRY_PASSWORD", PASSWORD)), expected);
    }
}

#[test]
fn each_namespace_gets_its_own_login() {
    let registry = registry_with(with_tokens());
    let entry = |namespace: &str, password| {
        (
            format!("{}{namespace}", registry.host()),
            json!({"auth": encoded_login(USER, password)}),
        )
    };
    let entries = [
        entry("", "wrong"),
        entry("/ac", "wrong"),
        entry("/acme", PASSWORD),
        entry("/acme/other", "wrong"),
    ];
    let project = private_with(&json!({"auths": Value::from_iter(entries)}));
    assert_eq!(status(project.tagbuoy("check").against(&registry)), "found");
}

#[test]
fn a_registry_token_is_sent_as_it_is() {
    let registry = registry_with(Behaviour::default());
    registry.intercept(|request, _| {
        let challenge = Response::new(401).header("WWW-Authenticate", r#"Bearer realm="/token""#);
        (request.header("authorization") != Some("Bearer stored")).then_some(challenge)
    });
    let project = private_with(&json!({"auths": {registry.host(): {"registrytoken": "stored"}}}));
    project.write("tagbuoy.toml", "audience = 'private'");
    assert_eq!(status(project.tagbuoy("check").against(&registry)), "found");
    assert_eq!(registry.count("GET", "/token"), 0);
}
