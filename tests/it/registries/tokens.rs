//! Tokens and connections are shared, and renewed when they must be.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use super::*;

#[test]
fn a_repository_costs_one_token_and_a_reference_one_head() {
    let registry = Registry::with(Behaviour {
        request_latency: Duration::from_millis(5),
        ..with_tokens()
    });
    let project = pod_with(seed_many(&registry, 5, 20));
    assert_eq!(
        project
            .tagbuoy("check --concurrency 4")
            .against(&registry)
            .json()
            .exits(0)
            .statuses(),
        ["found"; 100]
    );
    assert_eq!(registry.count("GET", "/token"), 5);
    assert!(
        registry.requests().len() <= 100 + 5 + 4,
        "{}",
        registry.requests().len()
    );
    assert!(
        (2..=4).contains(&registry.most_in_flight()),
        "{}",
        registry.most_in_flight()
    );
    assert!(registry.connections() <= 8, "{}", registry.connections());
}

#[test]
fn a_withdrawn_token_is_renewed_once_for_all() {
    let registry = Registry::with(with_tokens());
    let project = pod_with(seed_many(&registry, 1, 60));
    let (revoke, heads) = (registry.revoker(), AtomicUsize::new(0));
    registry.intercept(move |request, _| {
        if request.method == "HEAD" && heads.fetch_add(1, SeqCst) == 30 {
            revoke();
        }
        None
    });
    assert_eq!(
        project
            .tagbuoy("check --concurrency 4")
            .against(&registry)
            .json()
            .exits(0)
            .statuses(),
        ["found"; 60]
    );
    assert_eq!(registry.count("GET", "/token"), 2);
}

#[test]
fn tokens_that_expire_while_requests_queue_are_renewed() {
    let latency = Duration::from_millis(25);
    let registry = Registry::with(Behaviour {
        token_lifetime: Some(1),
        request_latency: latency,
        ..with_tokens()
    });
    let project = pod_with(seed_many(&registry, 10, 10));
    assert_eq!(
        project
            .tagbuoy("check --concurrency 1")
            .against(&registry)
            .json()
            .exits(0)
            .statuses(),
        ["found"; 100]
    );
    assert!(
        registry.count("HEAD", "") <= 120,
        "{}",
        registry.count("HEAD", "")
    );
}

#[test]
fn a_token_that_is_never_accepted_is_denied_after_few_tries() {
    let registry = registry_with(with_tokens());
    registry.fail(
        "GET",
        "/token",
        usize::MAX,
        Response::json(200, &serde_json::json!({"token": "worthless"})),
    );
    assert_eq!(check_v1(APP, &registry, "").exits(1).statuses(), ["denied"]);
    assert!(registry.count("GET", "/token") <= 2);
}

#[test]
fn a_redirect_to_another_registry_gets_that_registrys_token() {
    let backend = registry_with(with_tokens());
    let url = backend.url().to_owned();
    let front = Registry::start();
    front.intercept(move |request, _| {
        Some(Response::new(307).header("Location", format!("{url}{}", request.target)))
    });
    assert_eq!(
        check_v1(APP, &front, "")
            .exits(0)
            .rows("references", "digest"),
        [backend.digest(APP, "v1").unwrap()]
    );
}
