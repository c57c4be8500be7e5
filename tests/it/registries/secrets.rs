//! No secret is shown, or sent to a host that it is not for.

use serde_json::json;

use super::*;

fn assert_got_no_secret(registry: &Registry) {
    let seen = format!("{:?}", registry.requests());
    assert!(!registry.requests().is_empty());
    for secret in [
        PASSWORD,
        &encoded_login(USER, PASSWORD),
        "Basic ",
        "github-secret",
    ] {
        assert!(!seen.contains(secret), "{seen}");
    }
}

fn assert_got_no_authorization(registry: &Registry) {
    assert!(!registry.requests().is_empty());
    assert!(
        registry
            .requests()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn no_format_or_log_shows_a_secret_that_the_registry_quotes() {
    for (auth, part) in [
        (Auth::Token, "/token"),
        (Auth::Token, "/manifests/"),
        (Auth::Basic, "/manifests/"),
    ] {
        // The second message puts the secret across the point where long ones are cut.
        for (status, padding) in [(403, 0), (400, 270), (500, 0)] {
            let registry = registry_with(Behaviour {
                auth,
                ..Behaviour::default()
            });
            registry.intercept(move |request, _| {
                let sent = request
                    .header("authorization")
                    .filter(|_| request.path.contains(part))?;
                let quoted = format!("{}{sent} {PASSWORD}", ".".repeat(padding));
                Some(
                    error(status, "X", &quoted)
                        .header("Warning", format!("299 - \"{quoted}\""))
                        .header("Retry-After", "600"),
                )
            });
            let project = pod_with([format!("{PRIVATE}:v1")]);
            for format in ["text", "json", "github", "sarif", "markdown"] {
                let run = project
                    .tagbuoy(&format!("check -v --format {format}"))
                    .against(&registry);
                let outcome = run
                    .logged_in(&registry)
                    .run()
                    .says("HEAD ")
                    .never_says(PASSWORD);
                assert_ne!(
                    outcome
                        .never_says(&TOKEN_PREFIX[..10])
                        .never_says(&encoded_login(USER, PASSWORD)[..10])
                        .code,
                    Some(0)
                );
            }
        }
    }
}

#[test]
fn authorization_does_not_follow_a_redirect_to_another_host() {
    for (auth, part) in [
        (Auth::Basic, "/manifests/"),
        (Auth::Token, "/manifests/"),
        (Auth::Token, "/token"),
    ] {
        let (registry, other) = (
            registry_with(Behaviour {
                auth,
                ..Behaviour::default()
            }),
            registry_with(Behaviour::default()),
        );
        let url = other.url().to_owned();
        registry.intercept(move |request, _| {
            request
                .header("authorization")
                .filter(|_| request.path.contains(part))?;
            Some(Response::new(307).header(
                "Location",
                format!("{url}{}?signature=signed-secret", request.path),
            ))
        });
        let project = pod_with([format!("{PRIVATE}:v1")]);
        project
            .tagbuoy("check -v")
            .against(&registry)
            .logged_in(&registry)
            .run()
            .never_says("signed-secret");
        assert_got_no_authorization(&other);
    }
}

#[test]
fn a_host_behind_a_redirect_cannot_ask_for_the_password() {
    for auth in [Auth::Basic, Auth::Token] {
        let (registry, other) = (
            Registry::start(),
            registry_with(Behaviour {
                auth,
                ..Behaviour::default()
            }),
        );
        let url = other.url().to_owned();
        registry.intercept(move |request, _| {
            Some(Response::new(307).header("Location", format!("{url}{}", request.target)))
        });
        pod_with([format!("{PRIVATE}:v1")])
            .tagbuoy("check")
            .against(&registry)
            .logged_in(&registry)
            .run()
            .exits(1);
        assert_got_no_secret(&other);
    }
}

#[test]
fn an_identity_token_does_not_follow_a_redirect() {
    let (registry, other) = (registry_with(with_tokens()), Registry::start());
    registry.fail(
        "POST",
        "/token",
        usize::MAX,
        Response::new(307).header("Location", format!("{}/token", other.url())),
    );
    let project = pod_with([format!("{PRIVATE}:v1")]);
    let config = json!({"auths": {registry.host(): {"identitytoken": IDENTITY_TOKEN}}});
    project.write(
        project.home().join(".docker/config.json"),
        config.to_string(),
    );
    project
        .tagbuoy("check -v")
        .against(&registry)
        .run()
        .exits(3)
        .never_says(IDENTITY_TOKEN);
    assert!(other.requests().is_empty());
}

#[test]
fn authorization_does_not_follow_a_link_to_another_host() {
    for auth in [Auth::Basic, Auth::Token] {
        let (registry, other) = (
            Registry::with(Behaviour {
                auth,
                ..Behaviour::default()
            }),
            registry_with(Behaviour::default()),
        );
        registry.seed(APP, ["v1.0.0"]);
        let link = format!("<{}/v2/acme/app/tags/list>; rel=\"next\"", other.url());
        registry.intercept(move |request, _| {
            request
                .header("authorization")
                .filter(|_| request.path.contains("/tags/"))?;
            Some(Response::json(200, &json!({"tags": ["v1.0.0"]})).header("Link", &link))
        });
        let args = format!("publish --dry-run --image {APP} --line 1.0");
        pod_with([APP])
            .tagbuoy(&args)
            .against(&registry)
            .logged_in(&registry)
            .run()
            .exits(0);
        assert_got_no_authorization(&other);
    }
}

#[test]
fn an_endpoint_in_the_config_cannot_draw_another_hosts_secret() {
    let (real, mirror) = (Registry::start(), registry_with(with_tokens()));
    let project = pod_with([format!("{}/acme/private:v1", real.host())]);
    project.write(
        "tagbuoy.toml",
        format!(
            "[registries.\"{}\"]\nendpoint = \"{}\"\n",
            real.host(),
            mirror.url()
        ),
    );
    project
        .tagbuoy("check")
        .naming_only_loopback_hosts()
        .logged_in(&real)
        .run()
        .exits(1);
    assert_got_no_secret(&mirror);
}

#[test]
fn a_mirror_of_ghcr_gets_neither_its_login_nor_the_github_token() {
    let mirror = registry_with(with_tokens());
    let project = pod_with(["ghcr.io/acme/private:v1"]);
    let config = json!({"auths": {"ghcr.io": {"auth": encoded_login(USER, PASSWORD)}}});
    project.write(
        project.home().join(".docker/config.json"),
        config.to_string(),
    );
    project
        .tagbuoy("check")
        .against(&mirror)
        .env("GITHUB_TOKEN", "github-secret")
        .run()
        .exits(1);
    assert_got_no_secret(&mirror);
}

#[test]
fn a_password_in_an_endpoint_is_refused_and_not_repeated() {
    let registry = Registry::start();
    let url = format!("http://user:url-secret@{}", registry.host());
    let project = pod_with([APP]);
    project
        .tagbuoy(&format!("check --endpoint registry.acme.internal={url}"))
        .run()
        .exits(2)
        .never_says("url-secret");
    project.write(
        "tagbuoy.toml",
        format!("[registries.\"registry.acme.internal\"]\nendpoint = \"{url}\"\n"),
    );
    project
        .tagbuoy("check")
        .run()
        .exits(2)
        .never_says("url-secret");
}
