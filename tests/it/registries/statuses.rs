//! Each status means what it says, whatever answers.

use serde_json::json;

use super::*;

fn web_page(status: u16) -> Response {
    Response::new(status).body("text/html", "<html>Sign in to the guest network</html>")
}

#[test]
fn a_server_that_is_no_registry_gives_unknown() {
    let answers = [
        web_page(200),
        web_page(200).header("Docker-Content-Digest", digest_of(b"")),
        web_page(403),
        web_page(404),
        Response::new(200),
        Response::new(204),
        Response::new(302),
        Response::new(404).body("text/plain", "404 page not found"),
        Response::json(404, &json!({"message": "no route matched"})),
        Response::json(200, &json!({"status": "ok"})),
        Response::new(200).header("Docker-Content-Digest", "sha256:short"),
        Response::new(307).header("Location", "/v2/again"),
    ];
    for answer in answers {
        let registry = Registry::start();
        let shown = format!("{answer:?}");
        registry.intercept(move |_, _| Some(answer.clone()));
        assert_eq!(
            check_v1(APP, &registry, "").statuses(),
            ["unknown"],
            "{shown}"
        );
    }
}

#[test]
fn a_404_from_a_registry_without_the_version_header_is_missing() {
    let with_ping = Server::start(|request| {
        if request.path == "/v2/" {
            Response::new(200)
        } else {
            Response::new(404)
        }
    });
    let with_errors = Server::start(|_| error(404, "MANIFEST_UNKNOWN", "manifest unknown"));
    for server in [with_ping, with_errors] {
        let outcome = pod_with([format!("{APP}:v1")])
            .tagbuoy("check")
            .endpoint(&server.url())
            .json();
        assert_eq!(outcome.exits(1).statuses(), ["missing"]);
    }
}

#[test]
fn the_token_endpoint_tells_denied_from_unknown() {
    let answers = [
        (
            error(401, "UNAUTHORIZED", "authentication required"),
            "denied",
            1,
        ),
        (error(403, "DENIED", "denied"), "denied", 1),
        (
            error(403, "DENIED", "You have exceeded a secondary rate limit"),
            "unknown",
            3,
        ),
        (error(429, "TOOMANYREQUESTS", "slow down"), "unknown", 3),
        (error(404, "NOT_FOUND", "no such page"), "unknown", 3),
        (Response::new(500), "unknown", 3),
        (web_page(200), "unknown", 3),
        (
            Response::json(200, &json!({"token": "two\nlines"})),
            "unknown",
            3,
        ),
    ];
    for (answer, status, code) in answers {
        let registry = registry_with(with_tokens());
        registry.fail("GET", "/token", usize::MAX, answer);
        assert_eq!(
            check_v1(APP, &registry, "--timeout 1s")
                .exits(code)
                .statuses(),
            [status]
        );
    }
}

#[test]
fn a_rate_limit_or_a_policy_is_unknown() {
    let answers = [
        error(429, "TOOMANYREQUESTS", "slow down"),
        error(403, "DENIED", "You have exceeded a secondary rate limit"),
        Response::new(403).header("Retry-After", "60"),
        Response::new(403).header("RateLimit-Remaining", "0;w=21600"),
        error(412, "PROJECTPOLICYVIOLATION", "the image is not signed"),
    ];
    for answer in answers {
        let registry = registry_with(Behaviour::default());
        registry.intercept(move |_, _| Some(answer.clone()));
        let outcome = check_v1(APP, &registry, "--timeout 1s").exits(3);
        assert_eq!(
            (outcome.statuses(), outcome.rules()),
            (vec!["unknown".into()], vec!["unverified".into()])
        );
    }
}

#[test]
fn a_definite_error_outranks_an_unknown() {
    let registry = registry_with(Behaviour::default());
    registry.fail(
        "HEAD",
        "/flaky",
        usize::MAX,
        Response::new(503).header("Retry-After", "600"),
    );
    let project = pod_with(["v1", "flaky", "absent"].map(|tag| format!("{APP}:{tag}")));
    assert_eq!(
        project
            .tagbuoy("check")
            .against(&registry)
            .json()
            .exits(1)
            .statuses(),
        ["found", "unknown", "missing"]
    );
}

#[test]
fn get_stands_in_where_head_is_refused_or_gives_no_digest() {
    let silent = registry_with(Behaviour {
        no_digest_on: &["HEAD", "GET"],
        ..Behaviour::default()
    });
    let refusing = [400, 403, 405, 501].map(|status| {
        let registry = registry_with(Behaviour::default());
        registry.fail("HEAD", "", usize::MAX, Response::new(status));
        registry
    });
    for registry in refusing.iter().chain([&silent]) {
        let outcome = pod_with([format!("{APP}:v1"), format!("{APP}:v2")])
            .tagbuoy("check")
            .against(registry)
            .json();
        assert_eq!(outcome.statuses(), ["found", "missing"]);
        assert_eq!(
            outcome.rows("references", "digest")[0],
            registry.digest(APP, "v1").unwrap()
        );
    }
}

#[test]
fn each_distinct_reference_is_asked_once() {
    on_both(|registry| {
        registry.seed_reference("nginx");
        let project = pod_with([
            "nginx",
            "nginx:latest",
            "docker.io/library/nginx",
            "index.docker.io/nginx:latest",
        ]);
        assert_eq!(
            project
                .tagbuoy("check")
                .against(registry)
                .json()
                .exits(0)
                .statuses(),
            ["found"; 4]
        );
        assert_eq!(registry.requests().len(), 1);
    });
}

#[test]
fn beside_a_tag_the_digest_decides() {
    on_both(|registry| {
        let old = registry.push(APP, "v1", &Image::new("old"));
        let new = registry.push(APP, "v1", &Image::new("new"));
        let check = |image: String| pod_with([image]).tagbuoy("check").against(registry).json();
        assert!(check(format!("{APP}:v1@{new}")).exits(0).rules().is_empty());
        assert!(check(format!("{APP}@{old}")).exits(0).rules().is_empty());
        assert_eq!(
            check(format!("{APP}:v1@{old}")).exits(0).rules(),
            ["digest-drift"]
        );
        assert_eq!(
            check(format!("{APP}:gone@{old}")).exits(0).statuses(),
            ["found"]
        );
        assert_eq!(
            check(format!("{APP}:v1@{}", digest_of(b"other")))
                .exits(1)
                .statuses(),
            ["missing"]
        );
    });
}

#[test]
fn an_index_that_lacks_a_child_is_broken_and_no_source() {
    on_both(|registry| {
        let index =
            Image::index("app", &["linux/amd64", "linux/arm64"]).without_child("linux/amd64");
        registry.push(APP, "v1.0.0", &index);
        let project = pod_with([format!("{APP}:v1.0.0")]);
        let run = |args: &str| project.tagbuoy(args).against(registry).json();
        assert_eq!(run("check").exits(1).statuses(), ["broken"]);
        assert_eq!(
            run("check --deep").exits(1).says("linux/amd64").statuses(),
            ["broken"]
        );
        assert_eq!(
            run("check --platform linux/amd64").exits(1).statuses(),
            ["broken"]
        );
        run(&format!("publish --image {APP} --line 1.0 --force"))
            .exits(1)
            .says("linux/amd64");
        assert_eq!(registry.count("PUT", ""), 0);
    });
}

#[test]
fn a_required_platform_is_looked_for_in_indexes_and_single_images() {
    on_both(|registry| {
        registry.push(
            APP,
            "both",
            &Image::index("app", &["linux/amd64", "linux/arm64/v8", "unknown/unknown"]),
        );
        registry.push(APP, "index", &Image::index("app", &["linux/amd64"]));
        registry.push(
            APP,
            "single",
            &Image::single(DOCKER_MANIFEST, "app", "linux/amd64"),
        );
        registry.push(
            APP,
            "arm",
            &Image::single(OCI_MANIFEST, "app", "linux/arm64"),
        );
        let project =
            pod_with(["both", "index", "single", "arm"].map(|tag| format!("{APP}:{tag}")));
        let outcome = project
            .tagbuoy("check --platform linux/arm64")
            .against(registry)
            .json()
            .exits(1);
        assert_eq!(outcome.statuses(), ["found", "broken", "broken", "found"]);
        assert!(
            outcome.finding("broken")["message"]
                .as_str()
                .unwrap()
                .contains("linux/arm64")
        );
    });
}

#[test]
fn a_child_that_cannot_be_asked_for_is_unknown_not_broken() {
    let registry = Registry::start();
    let index = registry.push(APP, "v1", &Image::index("app", &["linux/amd64"]));
    registry.intercept(move |request, _| {
        let is_child =
            request.path.contains("/manifests/sha256:") && !request.path.ends_with(&index);
        is_child.then(|| Response::new(503).header("Retry-After", "600"))
    });
    assert_eq!(
        check_v1(APP, &registry, "--deep").exits(3).statuses(),
        ["unknown"]
    );
}

#[test]
fn a_manifest_is_read_up_to_four_mebibytes() {
    for (size, status, says) in [(4 << 20, "found", ""), ((4 << 20) + 1, "unknown", "4 MiB")] {
        let (registry, mut image) = (Registry::start(), Image::new("app"));
        image.bytes.resize(size, b' ');
        registry.push(APP, "v1", &image);
        assert_eq!(
            check_v1(APP, &registry, "--deep").says(says).statuses(),
            [status]
        );
    }
}

#[test]
fn a_manifest_that_does_not_match_its_digest_is_not_published() {
    let registry = Registry::start();
    registry.seed(APP, ["v1.0.0"]);
    registry.fail(
        "GET",
        "/manifests/",
        usize::MAX,
        Response::new(200).body(OCI_MANIFEST, Image::new("other").bytes),
    );
    pod_with([APP])
        .tagbuoy(&format!("publish --image {APP} --line 1.0"))
        .against(&registry)
        .run()
        .exits(3)
        .says("digest");
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn a_registrys_warning_is_shown() {
    let registry = Registry::start();
    let found = Response::new(200)
        .header("Docker-Content-Digest", digest_of(b""))
        .body(OCI_MANIFEST, "");
    registry.fail(
        "HEAD",
        "",
        1,
        found.header("Warning", r#"299 - "this registry closes in May""#),
    );
    check_v1(APP, &registry, "")
        .exits(0)
        .says("this registry closes in May");
}

#[test]
fn an_error_that_is_cut_short_says_so() {
    for (length, sign) in [(400, "x…"), (70_000, "limit of 64 KiB")] {
        let registry = Registry::start();
        registry.intercept(move |_, _| Some(error(403, "DENIED", &"x".repeat(length))));
        check_v1(APP, &registry, "").says(sign);
    }
}
