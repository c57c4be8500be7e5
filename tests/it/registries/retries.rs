//! Trouble that passes is waited out; trouble that lasts is paid for once.

use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;

fn hiccups() -> Vec<Response> {
    let limited = |wait| Response::new(429).header("Retry-After", wait);
    let mut answers = [408, 429, 500, 502, 503, 504].map(Response::new).to_vec();
    answers.extend([
        Response::hang_up(),
        limited("873.5µs"),
        limited("-1"),
        limited("soon"),
        limited("NaN"),
    ]);
    answers.push(limited("Thu, 01 Jan 1970 00:00:00 GMT"));
    answers
}

#[test]
fn a_hiccup_at_either_endpoint_is_retried() {
    for answer in hiccups() {
        for (method, part) in [("HEAD", "/manifests/"), ("GET", "/token")] {
            let registry = registry_with(with_tokens());
            registry.fail(method, part, 1, answer.clone());
            assert_eq!(
                check_v1(APP, &registry, "").statuses(),
                ["found"],
                "{part} {answer:?}"
            );
        }
    }
}

#[test]
fn a_stalled_request_is_sent_again() {
    let registry = registry_with(Behaviour::default());
    registry.fail("HEAD", "", 1, Response::stall());
    assert_eq!(
        check_v1(APP, &registry, "--timeout 3s").exits(0).statuses(),
        ["found"]
    );
}

#[test]
fn a_body_that_is_cut_short_is_fetched_again() {
    let registry = registry_with(Behaviour::default());
    let manifest = Response::new(200).body(OCI_MANIFEST, registry.manifest(APP, "v1").unwrap());
    registry.fail("GET", "/manifests/", 1, manifest.cut_short());
    assert_eq!(
        check_v1(APP, &registry, "--deep").exits(0).statuses(),
        ["found"]
    );
    assert_eq!(registry.count("GET", "/manifests/"), 2);
}

#[test]
fn a_write_is_retried() {
    for answer in [Response::new(503), Response::new(429), Response::hang_up()] {
        let registry = Registry::start();
        registry.seed(APP, ["v1.0.0"]);
        registry.fail("PUT", "", 1, answer);
        pod_with([APP])
            .tagbuoy(&format!("publish --image {APP} --line 1.0"))
            .against(&registry)
            .run()
            .exits(0);
        assert_eq!(registry.digest(APP, "v1.0"), registry.digest(APP, "v1.0.0"));
    }
}

#[test]
fn retry_after_is_obeyed() {
    let registry = registry_with(Behaviour::default());
    let first = Mutex::new(None);
    registry.intercept(move |_, _| {
        let waited = first
            .lock()
            .unwrap()
            .get_or_insert_with(Instant::now)
            .elapsed();
        (waited < Duration::from_secs(1)).then(|| Response::new(429).header("Retry-After", "1"))
    });
    check_v1(APP, &registry, "").exits(0);
    assert_eq!(registry.requests().len(), 2);
}

#[test]
fn a_long_retry_after_ends_the_hosts_lookups_at_once() {
    for wait in ["3600", "1e30", "Fri, 31 Dec 9999 23:59:59 GMT"] {
        let registry = Registry::start();
        let project = pod_with(seed_many(&registry, 10, 20));
        registry.fail(
            "HEAD",
            "",
            usize::MAX,
            Response::new(429).header("Retry-After", wait),
        );
        let outcome = project
            .tagbuoy("check --concurrency 4")
            .against(&registry)
            .json()
            .exits(3)
            .says("rate limit");
        assert_eq!(outcome.statuses(), ["unknown"; 200]);
        assert!(
            registry.requests().len() <= 16,
            "{wait}: {}",
            registry.requests().len()
        );
    }
}

#[test]
fn a_host_that_says_429_gets_fewer_requests_in_flight() {
    let registry = Registry::start();
    let project = pod_with(seed_many(&registry, 1, 200));
    let (in_flight, refused) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let refusals = refused.clone();
    registry.intercept(move |_, _| {
        let is_over = in_flight.fetch_add(1, SeqCst) >= 4;
        std::thread::sleep(Duration::from_millis(10));
        in_flight.fetch_sub(1, SeqCst);
        refusals.fetch_add(usize::from(is_over), SeqCst);
        is_over.then(|| Response::new(429))
    });
    assert_eq!(
        project
            .tagbuoy("check")
            .against(&registry)
            .json()
            .exits(0)
            .statuses(),
        ["found"; 200]
    );
    // At a steady 32 in flight, seven in eight requests would be refused: about 1,400.
    assert!(refused.load(SeqCst) < 200, "{}", refused.load(SeqCst));
}

#[test]
fn a_dead_host_is_paid_for_once_and_others_are_still_checked() {
    for answer in [Response::stall(), Response::hang_up(), Response::new(503)] {
        let (dead, alive, shown) = (Registry::start(), Registry::start(), format!("{answer:?}"));
        dead.intercept(move |_, _| Some(answer.clone()));
        let mut images: Vec<_> = (0..600)
            .map(|n| format!("dead.acme.internal/app{n}:v1"))
            .collect();
        images.extend(seed_many(&alive, 2, 5));
        let args = format!(
            "check --timeout 1s --concurrency 4 --endpoint dead.acme.internal={}",
            dead.url()
        );
        let statuses = pod_with(images)
            .tagbuoy(&args)
            .against(&alive)
            .json()
            .exits(3)
            .statuses();
        assert_eq!(
            statuses,
            [["unknown"; 600].as_slice(), &["found"; 10]].concat()
        );
        assert!(
            dead.requests().len() < 300,
            "{} requests after {shown}",
            dead.requests().len()
        );
    }
}

#[test]
fn a_host_that_fails_slowly_or_always_limits_is_given_up_within_one_timeout() {
    for (status, latency) in [(429, 0), (504, 200)] {
        let request_latency = Duration::from_millis(latency);
        let registry = Registry::with(Behaviour {
            request_latency,
            ..Behaviour::default()
        });
        let project = pod_with(seed_many(&registry, 10, 20));
        registry.fail("HEAD", "", usize::MAX, Response::new(status));
        let outcome = project
            .tagbuoy("check --timeout 1s --concurrency 4")
            .against(&registry)
            .json();
        assert_eq!(outcome.exits(3).statuses(), ["unknown"; 200]);
        // A second of pauses or of slow answers has room for about 25.
        assert!(
            registry.requests().len() < 50,
            "{status}: {}",
            registry.requests().len()
        );
    }
}

#[test]
fn one_failing_repository_does_not_condemn_its_host() {
    for answer in [Response::new(500), Response::hang_up()] {
        let registry = Registry::start();
        let project = pod_with(seed_many(&registry, 3, 40));
        registry.fail("HEAD", "/app0/", usize::MAX, answer);
        let statuses = project
            .tagbuoy("check --deep --timeout 10s")
            .against(&registry)
            .json()
            .exits(3)
            .statuses();
        assert_eq!(
            statuses,
            [["unknown"; 40], ["found"; 40], ["found"; 40]].concat()
        );
    }
}

#[test]
fn a_repository_that_hangs_up_does_not_condemn_a_slow_host() {
    let registry = Registry::start();
    let project = pod_with(seed_many(&registry, 2, 1));
    registry.intercept(|request, _| {
        if request.path.contains("/app0/") {
            return Some(Response::hang_up());
        }
        // Past the other's last retry, and the time that a host gets to take its first connection.
        std::thread::sleep(Duration::from_millis(4500));
        None
    });
    let outcome = project
        .tagbuoy("check --timeout 10s")
        .against(&registry)
        .json();
    assert_eq!(outcome.exits(3).statuses(), ["unknown", "found"]);
}

#[test]
fn a_closed_port_is_unknown_and_named() {
    // The accepted end of a connection keeps the port ours after its listener has gone.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let _held = (
        std::net::TcpStream::connect(address).unwrap(),
        listener.accept().unwrap(),
    );
    drop(listener);
    let project = pod_with([format!("{APP}:v1")]);
    let outcome = project
        .tagbuoy("check --timeout 1s")
        .endpoint(&format!("http://{address}"))
        .json();
    assert_eq!(
        outcome.exits(3).says(&address.to_string()).statuses(),
        ["unknown"]
    );
}

#[test]
fn a_first_repository_that_is_silent_or_shut_off_does_not_condemn_its_host() {
    for answer in [
        Response::stall(),
        Response::new(429).header("Retry-After", "3600"),
    ] {
        let registry = Registry::start();
        let project = pod_with(seed_many(&registry, 4, 1));
        registry.fail("HEAD", "/app0/", usize::MAX, answer);
        let outcome = project
            .tagbuoy("check --concurrency 1 --timeout 2s")
            .against(&registry)
            .json();
        assert_eq!(
            outcome.exits(3).statuses(),
            ["unknown", "found", "found", "found"]
        );
    }
}
