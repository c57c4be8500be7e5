//! Packed charts, charts in a registry, URLs and a release's files.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{API, Scene, findings};
use crate::support::charts::{file, packed};
use crate::support::github::{GITHUB_TOKEN, GitHub, refusal};
use crate::support::{Project, Registry, Response, Server, distribution, tool};

const TEMPLATE: &str = "kind: Pod\nspec:\n  containers:\n    - image: \"{{ .Values.repository }}:{{ .Values.tag | default .Chart.AppVersion }}\"\n";

const CONTROLLER: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: cloud-controller-manager}\nspec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a, image: quay.io/a/web:v1}]}}}\n";

fn chart(name: &str, version: &str) -> Vec<(String, Vec<u8>)> {
    let files = [
        (
            "Chart.yaml",
            format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\nappVersion: {version}\n"),
        ),
        ("values.yaml", format!("repository: {API}\n")),
        ("templates/pod.yaml", TEMPLATE.into()),
    ];
    files
        .map(|(path, text)| (format!("{name}/{path}"), text.into()))
        .into()
}

#[test]
fn a_chart_that_helm_pushed_fails_once_its_image_is_deleted() {
    let (Some(helm), Some(registry)) = (tool("helm"), distribution()) else {
        return;
    };
    let project = Project::without_git();
    for (path, bytes) in chart("web", "v1.30.2") {
        project.write(path, bytes);
    }
    let charts = format!("oci://{}/charts", registry.host());
    for arguments in [
        &["package", "web"][..],
        &["push", "--plain-http", "web-1.0.0.tgz", &charts],
    ] {
        let output = project.command(&helm).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    registry.seed(API, ["v1.30.2"]);
    let check = |source: &str| {
        project
            .tagbuoy("check")
            .arg(source)
            .against(&registry)
            .json()
    };
    let sources = [&format!("{charts}/web:1.0.0"), "web-1.0.0.tgz"];
    for source in sources {
        assert_eq!(
            check(source).exits(0).rows("references", "image status"),
            [format!("{API}:v1.30.2 found")]
        );
    }

    registry.delete(API, "v1.30.2");
    for source in sources {
        assert_eq!(check(source).exits(1).rules(), ["missing"]);
    }
    check(&format!("{charts}/web:2.0.0"))
        .exits(3)
        .says("does not exist");
}

#[test]
fn a_packed_subchart_is_checked_and_never_rewritten() {
    let scene = Scene::new(&[("web/Chart.yaml", "name: web\nversion: 1.0.0\n")]);
    scene
        .project
        .write("web/charts/sub-1.0.0.tgz", packed(&chart("sub", "v1.30.1")))
        .commit("Pack");
    let outcome = scene.run("check").exits(1);
    assert_eq!(
        findings(&outcome),
        ["web/charts/sub-1.0.0.tgz/sub/values.yaml 1 missing error"]
    );
    assert_eq!(scene.run("rewrite").array("edits").len(), 0);
    scene.assert_untouched();
}

#[test]
fn a_finding_in_a_packed_subchart_can_be_old() {
    let scene = Scene::new(&[("web/Chart.yaml", "name: web\n")]);
    scene
        .project
        .write("web/charts/sub-1.0.0.tgz", packed(&chart("sub", "v1.30.1")))
        .commit("Add");
    scene.run("check").exits(1);
    scene.run("check --since HEAD").exits(0);
}

#[test]
fn an_archive_that_cannot_be_read_is_no_pass() {
    let project = Project::without_git();
    let whole = packed(&chart("web", "v1"));
    project.write("cut.tgz", &whole[..whole.len() / 2]).write(
        "large.tgz",
        packed(&[("a/b.yaml".into(), vec![b' '; 65 << 20])]),
    );
    for (path, cause) in [
        ("cut.tgz", "no gzipped tar"),
        ("large.tgz", "limit of 64 MiB"),
    ] {
        assert_eq!(
            project
                .tagbuoy("list")
                .arg(path)
                .json()
                .exits(3)
                .says(cause)
                .rules(),
            ["unreadable"]
        );
    }
}

#[test]
fn a_url_is_read_and_a_failed_download_is_exit_3() {
    let server = Server::start(|request| {
        assert_eq!(request.header("authorization"), None);
        match request.path.as_str() {
            "/install" => file(CONTROLLER),
            "/moved" => Response::new(302).header("Location", "/install"),
            "/chart" => file(packed(&chart("web", "v1"))),
            "/page" => Response::new(200).body("text/html", "<html>Sign in</html>"),
            "/empty" => file(""),
            "/cut" => file("kind: Pod\nimage: quay.io/a/web:v1\n").cut_short(),
            _ => Response::new(404),
        }
    });
    let (project, registry) = (Project::without_git(), Registry::start());
    let run = |command: &str, path: &str| {
        let run = project.tagbuoy(&format!("{command} --timeout 2s {}/{path}", server.url()));
        run.env("GITHUB_TOKEN", GITHUB_TOKEN)
            .against(&registry)
            .json()
    };
    for path in ["install", "moved", "chart"] {
        assert_eq!(run("list", path).exits(0).statuses(), ["unchecked"]);
        assert_eq!(run("check", path).exits(1).statuses(), ["missing"]);
    }
    assert!(!run("preflight", "install").array("placements").is_empty());
    for path in ["absent", "page", "empty", "cut"] {
        assert_eq!(run("check", path).exits(3).rules(), ["unverified"]);
    }
    for url in ["http://acme.invalid/a.yaml", "oci://quay.io/a/chart"] {
        project.tagbuoy("check").arg(url).run().exits(2);
    }
}

#[test]
fn a_draft_releases_files_must_name_its_version_and_the_token_stays_with_github() {
    let scene = Scene::new(&[("pod.yaml", "image: API:v9.9.9\n")]);
    let manifest = Arc::new(Mutex::new(file(format!("image: {API}:v1.30.2\n"))));
    let storage = Server::start({
        let manifest = manifest.clone();
        move |request| match (request.header("authorization"), request.path.as_str()) {
            (Some(_), _) => Response::new(400),
            (None, "/1") => manifest.lock().unwrap().clone(),
            (None, "/2") => file(packed(&chart("web", "v1.30.2"))),
            (None, _) => Response::new(404),
        }
    });
    let (github, stored_at) = (GitHub::hosting(&scene.project), storage.url());
    github.intercept(move |request, _| {
        let names = [
            "install.yaml",
            "web-windows-1.30.2.tgz",
            "web-linux-amd64.tgz",
            "checksums.txt",
        ];
        let assets: Vec<_> = (1..)
            .zip(names)
            .map(|(id, name)| json!({"id": id, "name": name}))
            .collect();
        let release = json!({"tag_name": "v1.30.2", "draft": true, "assets": assets});
        match request
            .path
            .split_once("/releases")
            .map_or("?", |(_, route)| route)
        {
            _ if request.header("authorization").is_none() => refusal(404, "Not Found"),
            "" => Response::json(200, &json!([release])),
            "/latest" => Response::json(200, &release),
            route => match route.strip_prefix("/assets") {
                Some(id) => Response::new(302).header("Location", format!("{stored_at}{id}")),
                None => refusal(404, "Not Found"),
            },
        }
    });
    let check = |tag: &str| {
        scene
            .project
            .tagbuoy("check --release")
            .arg(tag)
            .on(&github)
            .against(&scene.registry)
            .json()
    };
    for tag in ["v1.30.2", "latest"] {
        assert_eq!(
            check(tag)
                .exits(0)
                .says("such as web-linux-amd64.tgz")
                .rows("references", "path status"),
            [
                "install.yaml found",
                "web-windows-1.30.2.tgz/web/values.yaml found"
            ]
        );
    }
    check("v1.30.3").exits(3).says("has no release v1.30.3");

    *manifest.lock().unwrap() = file(format!("image: {API}:v1.30.0\n"));
    assert_eq!(
        findings(&check("v1.30.2").exits(1)),
        ["install.yaml 1 wrong-version error"]
    );
    *manifest.lock().unwrap() = Response::new(404);
    assert_eq!(check("v1.30.2").exits(3).rules(), ["unverified"]);
}

#[test]
fn every_part_of_a_named_archive_is_read() {
    let one = |path: &str, text: &str| packed(&[(path.into(), text.into())]);
    let nested = packed(&[("dist/web-1.0.0.tgz".into(), packed(&chart("web", "v9")))]);
    let joined = [
        one("a/pod.yaml", "image: quay.io/a/first:v1\n"),
        one("a/Dockerfile", "FROM quay.io/a/second:v1\n"),
        nested,
        vec![0; 512],
    ];
    let project = Project::without_git();
    project.write("all.tgz", joined.concat());
    let outcome = project
        .tagbuoy("check all.tgz")
        .against(&Registry::start())
        .json();
    assert_eq!(
        findings(&outcome.exits(1)),
        [
            "all.tgz/a/Dockerfile 1 missing error",
            "all.tgz/a/pod.yaml 1 missing error",
            "all.tgz/dist/web-1.0.0.tgz/web/values.yaml 1 missing error"
        ]
    );
}

#[test]
fn what_is_named_and_cannot_be_read_whole_is_no_pass() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
    let one = |path: &str, bytes: &[u8]| packed(&[(path.into(), bytes.into())]);
    let project = Project::without_git();
    for (name, bytes, cause) in [
        ("all.yaml", pointer.into(), "Git LFS"),
        ("bundle", pointer.into(), "Git LFS"),
        (
            "page.yaml",
            "<!DOCTYPE html>\n<p>Sign in".into(),
            "web page",
        ),
        ("program", vec![0, 1, 2], "binary data"),
        ("zip.tgz", one("a/more.zip", b"PK"), "only gzipped tar"),
        ("long.tgz", one(&"a/".repeat(300), b""), "limit of 512"),
        (
            "tail.tgz",
            [one("a/b.yaml", b"a: b"), b"more".into()].concat(),
            "no gzipped tar",
        ),
    ] {
        project.write(name, bytes);
        project
            .tagbuoy("check")
            .arg(name)
            .run()
            .exits(3)
            .says(cause);
    }
}

#[test]
fn a_download_is_read_as_what_it_is() {
    let server = Server::start(|_| file("FROM quay.io/a/base:v1\nRUN true\n"));
    for name in ["Dockerfile", "raw"] {
        let project = Project::without_git();
        let check = project
            .tagbuoy("check")
            .arg(format!("{}/{name}", server.url()));
        let outcome = check.against(&Registry::start()).json().exits(1);
        assert_eq!(outcome.rows("findings", "image"), ["quay.io/a/base:v1"]);
    }
}

#[test]
fn a_changed_archive_can_have_a_new_finding() {
    let scene = Scene::new(&[]);
    let pack = |version| {
        scene
            .project
            .write("web.tgz", packed(&chart("web", version)))
    };
    pack("v1.30.1").commit("Pack");
    scene.run("check web.tgz --since HEAD").exits(0);
    pack("v1.30.9");
    scene.run("check web.tgz --since HEAD").exits(1);

    let with_member = |bytes: &[u8]| {
        let mut files = chart("sub", "v1.30.2");
        files.push(("sub/templates/a.yaml".into(), bytes.into()));
        scene
            .project
            .write("web/charts/sub-1.0.0.tgz", packed(&files))
    };
    with_member(b"\0a").commit("Add");
    scene.run("check --since HEAD").exits(0);
    with_member(b"\0b");
    scene.run("check --since HEAD").exits(3);
}
