//! HTTP/2, limits from the config, mirrors under a prefix, and what a config may not do.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;
use crate::support::http2::{Conditions, Http2};

fn check_over_http2(conditions: Conditions) -> usize {
    let registry = Registry::with(with_tokens());
    let project = pod_with(seed_many(&registry, 10, 30));
    let front = Http2::in_front_of(registry.url(), conditions);
    project
        .write("ca.pem", &front.authority)
        .write("tagbuoy.toml", "registries.'*'.ca-file = 'ca.pem'");
    let outcome = project
        .tagbuoy("check")
        .endpoint(&format!("https://{}", front.host))
        .json();
    assert_eq!(outcome.exits(0).statuses(), ["found"; 300]);
    front.connections()
}

#[test]
fn http2_takes_one_connection() {
    assert_eq!(check_over_http2(Conditions::default()), 1);
}

#[test]
fn a_stalled_http2_connection_is_replaced() {
    let conditions = Conditions {
        stalls_after: Some(20),
        ..Conditions::default()
    };
    assert!(check_over_http2(conditions) > 1);
}

#[test]
fn the_config_sets_a_hosts_rate_and_concurrency() {
    let registry = Registry::with(Behaviour {
        request_latency: Duration::from_millis(20),
        ..Behaviour::default()
    });
    let project = pod_with(seed_many(&registry, 2, 10));
    let check = |setting: &str| {
        project.write(
            "tagbuoy.toml",
            format!("[registries.'registry.acme.internal']\n{setting}"),
        );
        project.tagbuoy("check").against(&registry).json()
    };
    check("concurrency = 2").exits(0);
    assert!(registry.most_in_flight() <= 2);

    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let seen = arrivals.clone();
    registry.intercept(move |_, _| {
        seen.lock().unwrap().push(Instant::now());
        None
    });
    check("rate = 10").exits(0);
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals[19] - arrivals[1] > Duration::from_secs(1));

    check("rate = 0").exits(2).says("requests a second");
    check("concurrency = 0").exits(2);
}

#[test]
fn many_hosts_share_a_bounded_number_of_requests() {
    let (now, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let registries = [(); 10].map(|()| Registry::start());
    let mut images = Vec::new();
    for registry in &registries {
        let (now, most) = (now.clone(), most.clone());
        registry.intercept(move |_, _| {
            most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(Duration::from_millis(300));
            now.fetch_sub(1, SeqCst);
            None
        });
        let tags = (0..33).map(|n| format!("{}/acme/app:build{n}", registry.host()));
        images.extend(tags.inspect(|image| registry.seed_reference(image)));
    }
    pod_with(images)
        .tagbuoy("check")
        .naming_only_loopback_hosts()
        .run()
        .exits(0);
    assert!(most.load(SeqCst) <= 192, "{most:?}");
}

#[test]
fn a_denial_that_quotes_a_name_is_no_rate_limit() {
    for name in [
        "quota-controller",
        "ratelimit",
        "rate-limit",
        "toomanyrequests",
    ] {
        let registry = Registry::start();
        registry.intercept(move |_, _| {
            Some(error(403, "DENIED", &format!("no access to acme/{name}")))
        });
        let outcome = check_v1(
            &format!("registry.acme.internal/acme/{name}"),
            &registry,
            "",
        );
        assert_eq!(outcome.exits(1).statuses(), ["denied"]);
    }
}

#[test]
fn a_mirror_may_lie_under_a_prefix() {
    let registry = Registry::with(with_tokens());
    registry.seed("cache/acme/app", ["v1"]);
    let project = pod_with([format!("{APP}:v1"), format!("{APP}:v2")]);
    let outcome = project
        .tagbuoy("check")
        .endpoint(&format!("{}/v2/cache", registry.url()))
        .json();
    assert_eq!(outcome.statuses(), ["found", "missing"]);
}

#[test]
fn a_challenge_may_name_another_scope_than_the_path() {
    let registry = Registry::start();
    let project = pod_with(seed_many(&registry, 3, 2));
    registry.intercept(move |request, _| {
        if let Some(scope) = request.param("scope") {
            return Some(Response::json(200, &serde_json::json!({"token": scope})));
        }
        let scope = format!("repository:inner/{}:pull", request.path.split('/').nth(3)?);
        let challenge =
            format!(r#"Bearer realm="/token",scope="{scope}",error="insufficient_scope""#);
        (request.header("authorization") != Some(&format!("Bearer {scope}")))
            .then(|| Response::new(401).header("WWW-Authenticate", challenge))
    });
    assert_eq!(
        project
            .tagbuoy("check")
            .against(&registry)
            .json()
            .statuses(),
        ["found"; 6]
    );
}

#[cfg(unix)]
#[test]
fn a_config_cannot_make_it_read_other_files() {
    let project = pod_with([APP]);
    let outside = project.home().join("secret");
    project.write(&outside, "the secret line");
    std::os::unix::fs::symlink(&outside, project.path("tagbuoy.toml")).unwrap();
    project
        .tagbuoy("list")
        .run()
        .exits(2)
        .says("not a file of the project")
        .never_says("secret line");

    std::fs::remove_file(project.path("tagbuoy.toml")).unwrap();
    assert!(
        project
            .command("mkfifo")
            .arg("pipe")
            .status()
            .unwrap()
            .success()
    );
    std::fs::File::create(project.path("large"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    for file in ["pipe", "large"] {
        project.write("tagbuoy.toml", format!("registries.'*'.ca-file = '{file}'"));
        project
            .tagbuoy("check")
            .run()
            .exits(2)
            .says("regular file of at most 4 MiB");
    }
}
