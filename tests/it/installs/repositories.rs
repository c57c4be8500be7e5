//! Reaching chart repositories: outages, logins, mirrors, and a whole index.

use std::sync::{Arc, Mutex};

use super::{DEAD, LIVING, Scene, URL, depending, images};
use crate::support::charts::{chart_of, file, packed};
use crate::support::{Project, Response, Server};

#[test]
fn a_repository_that_gives_no_answer_is_no_pass() {
    let page = Response::new(200).body("text/html", "<!doctype html><html>Sign in</html>");
    for (name, response, cause) in [
        ("index.yaml", Response::new(503), "503"),
        ("index.yaml", Response::new(404), "no index.yaml"),
        ("index.yaml", page, "web page"),
        (
            "index.yaml",
            file("apiVersion: v1\nentries: {db: [\n"),
            "does not parse",
        ),
        ("index.yaml", file("Not found\n"), "no `apiVersion`"),
        ("index.yaml", Response::new(401), "helm repo add"),
        ("db-2.0.0.tgz", Response::new(503), "503"),
        ("db-2.0.0.tgz", file("no archive"), "no gzipped tar"),
        (
            "db-2.0.0.tgz",
            file(packed(&[("db/README.md".into(), "Hello".into())])),
            "holds no chart",
        ),
    ] {
        let scene = Scene::new(&[("app/Chart.yaml", &depending("2.0.0", ""))]);
        scene.charts.serve(name, response);
        assert_eq!(
            scene.run("check --timeout 1s").exits(3).says(cause).rules(),
            ["unverified"]
        );
    }
}

#[test]
fn an_alias_is_looked_up_in_helms_own_file() {
    let scene = Scene::new(&[(
        "app/Chart.yaml",
        &depending("1.0.0", "").replace("$URL", "\"@vendor\""),
    )]);
    scene.run("check").exits(3).says("helm repo add");
    let added = scene.project.home().join(".config/helm/repositories.yaml");
    scene.project.write(
        added,
        format!("repositories:\n- name: vendor\n  url: {URL}\n"),
    );
    assert_eq!(
        images(&scene.run("check").exits(1)),
        [format!("{DEAD} missing")]
    );
}

#[test]
fn a_login_goes_only_where_helm_would_send_it() {
    let logins = Arc::new(Mutex::new(Vec::new()));
    let noting = |name: &'static str, response: Response| {
        let logins = logins.clone();
        Server::start(move |request| {
            if request.header("authorization") == Some("Basic cm9ib3Q6aHVudGVyMg==") {
                logins.lock().unwrap().push(name);
            }
            response.clone()
        })
    };
    let storage = noting("storage", file(packed(&chart_of("db", "2.0.0", LIVING))));
    let index = format!(
        "apiVersion: v1\nentries:\n  db:\n  - version: 2.0.0\n    urls: [{}/db.tgz]\n",
        storage.url()
    );
    let repository = noting("repository", file(index));
    let scene = Scene::new(&[]);
    let logins_of = |url: &str, more: &str, args: &str| {
        let added = scene.project.home().join("repositories.yaml");
        scene.project.write(&added, format!("repositories:\n- name: vendor\n  url: {url}\n  username: robot\n  password: hunter2\n{more}"));
        scene.write(
            "app/Chart.yaml",
            &depending("2.0.0", "").replace("$URL", url),
        );
        let run = scene
            .project
            .tagbuoy(args)
            .env("HELM_REPOSITORY_CONFIG", added);
        run.against(&scene.registry)
            .run()
            .exits(0)
            .never_says("hunter2");
        std::mem::take(&mut *logins.lock().unwrap())
    };
    assert_eq!(logins_of(&repository.url(), "", "check -v"), ["repository"]);
    assert_eq!(
        logins_of(&repository.url(), "  pass_credentials_all: true\n", "check"),
        ["repository", "storage"]
    );
    assert!(logins_of(&repository.url(), "", "check --anonymous").is_empty());
    let mirrored = format!("check --endpoint charts.vendor.io={}", repository.url());
    assert!(logins_of(URL, "  pass_credentials_all: true\n", &mirrored).is_empty());
}

#[test]
fn an_endpoint_of_the_config_keeps_the_path() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("2.0.0", ""))]);
    let endpoint = format!("endpoint = \"{}\"\n", scene.registry.url());
    scene.write(
        "tagbuoy.toml",
        &format!("[registries.\"charts.vendor.io\"]\n{endpoint}[registries.\"*\"]\n{endpoint}"),
    );
    scene
        .project
        .tagbuoy("check")
        .naming_only_loopback_hosts()
        .run()
        .exits(0);
    assert_eq!(scene.registry.count("GET", "/stable/index.yaml"), 1);
}

#[test]
fn a_named_index_has_the_newest_stable_version_of_each_chart_checked() {
    let scene = Scene::new(&[]);
    let check = || {
        Project::without_git()
            .tagbuoy(&format!("check {URL}/index.yaml"))
            .against(&scene.registry)
            .json()
    };
    scene
        .charts
        .add("db", "3.0.0-rc.1", DEAD)
        .add("new", "0.1.0-alpha", DEAD);
    assert_eq!(
        images(&check().exits(0).says("no stable version of `new`")),
        [format!("{LIVING} found")]
    );

    scene
        .charts
        .add("cache", "1.0.0", DEAD)
        .list("lost", "1.0.0", "lost-1.0.0.tgz");
    let outcome = check()
        .exits(1)
        .says("cache-1.0.0.tgz")
        .says("`lost-1.0.0.tgz` does not exist");
    assert_eq!(outcome.rules(), ["missing", "missing"]);

    scene.charts.serve("index.yaml", Response::new(404));
    check().exits(3);
}
