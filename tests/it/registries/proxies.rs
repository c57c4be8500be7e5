//! Proxy variables, endpoints and certificates.

use std::sync::{Arc, Mutex};

use super::*;

/// Answers every request itself, and records it.
fn proxy(answer: Response) -> (Server, Arc<Mutex<Vec<Request>>>) {
    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    let server = Server::start(move |request| {
        seen.lock().unwrap().push(request.clone());
        answer.clone()
    });
    (server, log)
}

#[test]
fn proxy_variables_are_honoured() {
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        let registry = registry_with(Behaviour::default());
        let (proxy, seen) = proxy(
            Response::new(200)
                .header("Docker-Content-Digest", digest_of(b"proxy"))
                .body(OCI_MANIFEST, ""),
        );
        let project = pod_with([format!("{APP}:v1")]);
        let check = || {
            project
                .tagbuoy("check")
                .against(&registry)
                .env(name, proxy.url())
        };
        assert_eq!(
            check().json().exits(0).rows("references", "digest"),
            [digest_of(b"proxy")]
        );
        assert_eq!(
            seen.lock().unwrap()[0].target,
            format!("{}/v2/acme/app/manifests/v1", registry.url())
        );
        let direct = check().env("NO_PROXY", "127.0.0.1").json().exits(0);
        assert_eq!(
            direct.rows("references", "digest"),
            [registry.digest(APP, "v1").unwrap()]
        );
    }
}

#[test]
fn a_proxy_that_refuses_the_tunnel_gives_unknown_and_keeps_its_password() {
    let (registry, (proxy, seen)) = (Registry::start(), proxy(Response::new(403)));
    let project = pod_with([format!("{APP}:v1")]);
    let run = project
        .tagbuoy("check -v --timeout 1s")
        .endpoint(&format!("https://{}", registry.host()));
    let outcome = run
        .env(
            "HTTPS_PROXY",
            format!("http://user:proxy-secret@{}", proxy.host()),
        )
        .json();
    assert_eq!(
        outcome.exits(3).never_says("proxy-secret").statuses(),
        ["unknown"]
    );
    assert!(seen.lock().unwrap()[0].is("CONNECT", registry.host()));
}

#[test]
fn a_named_endpoint_wins_over_the_wildcard_and_may_have_a_path() {
    let (wildcard, (mirror, seen)) = (
        Registry::start(),
        proxy(
            Response::new(200)
                .header("Docker-Content-Digest", digest_of(b""))
                .body(OCI_MANIFEST, ""),
        ),
    );
    let outcome = check_v1(
        APP,
        &wildcard,
        &format!("--endpoint registry.acme.internal={}/mirror/", mirror.url()),
    );
    assert_eq!(outcome.exits(0).statuses(), ["found"]);
    assert_eq!(
        seen.lock().unwrap()[0].path,
        "/mirror/v2/acme/app/manifests/v1"
    );
    assert!(wildcard.requests().is_empty());
}

#[test]
fn a_certificate_is_trusted_only_through_the_system_roots_or_the_ca_file() {
    let Some((registry, authority)) = secured_distribution() else {
        return;
    };
    registry.seed("app", ["v1"]);
    let project = pod_with([format!("{}/app:v1", registry.host())]);
    let check = || {
        project
            .tagbuoy("check")
            .naming_only_loopback_hosts()
            .logged_in(&registry)
    };
    assert_eq!(
        check().json().exits(3).says("ca-file").statuses(),
        ["unknown"]
    );
    project.write("ca.pem", authority);
    if cfg!(target_os = "linux") {
        check()
            .env("SSL_CERT_FILE", project.path("ca.pem"))
            .run()
            .exits(0);
    }
    project.write(
        "tagbuoy.toml",
        format!(
            "[registries.\"{}\"]\nca-file = \"ca.pem\"\n",
            registry.host()
        ),
    );
    check().run().exits(0);
    assert_eq!(registry.requests().last().unwrap().version, "HTTP/2.0");
    project.write("ca.pem", "not a certificate");
    check().run().exits(2).says("ca.pem");
}

#[test]
fn a_socks_proxy_is_used() {
    use std::io::{Read, Write, copy};
    use std::net::{TcpListener, TcpStream};

    let registry = registry_with(Behaviour::default());
    let (proxy, host) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        registry.host().to_owned(),
    );
    let address = proxy.local_addr().unwrap();
    let relay = std::thread::spawn(move || {
        let (client, _) = proxy.accept().unwrap();
        // The greeting, and then a request to connect to an IPv4 address.
        for (length, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            (&client).read_exact(&mut vec![0; length]).unwrap();
            (&client).write_all(answer).unwrap();
        }
        let server = TcpStream::connect(host).unwrap();
        let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        std::thread::spawn(move || copy(&mut from, &mut to));
        let _ = copy(&mut &client, &mut &server);
    });
    // Only the proxy knows the way to the registry.
    let elsewhere = Server::start(|_| Response::new(400));
    let project = pod_with([format!("{APP}:v1")]);
    let run = project.tagbuoy("check").endpoint(&elsewhere.url());
    assert_eq!(
        run.env("ALL_PROXY", format!("socks5://{address}"))
            .json()
            .statuses(),
        ["found"]
    );
    relay.join().unwrap();
}
