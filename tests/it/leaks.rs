//! No output or request holds a secret from a file, a URL or another program's error.
//!
//! `registries/secrets.rs` does the same for registry logins.

use serde_json::json;

use crate::support::github::{GITHUB_TOKEN, GitHub, refusal};
use crate::support::*;

const APP: &str = "registry.acme.internal/acme/app";
const SECRET: &str = "s3cret";

/// A project that owns [`APP`].
fn project_with(files: &[(&str, &str)]) -> Project {
    let config = format!("images = [\"{APP}\"]\n");
    Project::with(&[files, &[("tagbuoy.toml", &config)]].concat())
}

fn released() -> Registry {
    let registry = Registry::start();
    registry.seed(APP, ["v1.2.0", "v1.2.1"]);
    registry
}

/// Asserts that no format, log or runner's file shows [`SECRET`], and returns the run in text.
#[track_caller]
fn keeps_secret(run: impl Fn() -> Run) -> Outcome {
    let runner = Project::without_git();
    let in_format = |format: &str| {
        run()
            .arg(format!("--format={format}"))
            .env("GITHUB_STEP_SUMMARY", runner.path("summary"))
            .env("GITHUB_OUTPUT", runner.path("output"))
            .env("RUNNER_TEMP", runner.dir())
            .run()
            .never_says(SECRET)
    };
    for format in ["json", "github", "sarif", "markdown"] {
        in_format(format);
    }
    for file in std::fs::read_dir(runner.dir()).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(!text.contains(SECRET), "{text}");
    }
    in_format("text")
}

#[test]
fn a_diff_shows_only_the_lines_that_change() {
    let compose = format!("services:\n  app:\n    image: {APP}:${{TAG}}\n");
    let pod = format!("containers:\n- args: [--key={SECRET}]\n  image: {APP}:v1.2.0\n");
    let project = project_with(&[
        (".env", &format!("A={SECRET}\nTAG=v1.2.0\nB={SECRET}\n")),
        ("compose.yaml", &compose),
        ("pod.yaml", &pod),
    ]);
    let registry = released();
    for command in ["rewrite", "release"] {
        let arguments = format!("{command} -v --dry-run --style patch");
        keeps_secret(|| project.tagbuoy(&arguments).against(&registry))
            .exits(0)
            .says("@@ -2 +2 @@\n-TAG=v1.2.0\n+TAG=v1.2.1\n")
            .says("+++ b/pod.yaml\n@@ -3 +3 @@");
    }
}

#[test]
fn a_url_on_a_changed_or_reported_line_is_masked() {
    let pod = format!(
        "containers:\n- {{args: ['postgres://me:{SECRET}@db/app'], image: '{APP}:v1.1.0', \
         command: ['https://a.io/b?sig={SECRET}']}}\n"
    );
    let (project, registry) = (project_with(&[("pod.yaml", &pod)]), released());
    let run = |arguments| {
        let run = project.tagbuoy(arguments).against(&registry);
        run.env("COLUMNS", "200")
    };
    keeps_secret(|| run("rewrite -v --dry-run --style patch"))
        .exits(0)
        .says("postgres://***@db/app")
        .says("?sig=***");

    let text = keeps_secret(|| run("check -v")).exits(1).stdout;
    let column_of = |part: &str| text.lines().filter_map(|line| line.find(part)).next_back();
    let quote = column_of(&format!("'{APP}")).unwrap();
    assert_eq!(column_of("^"), Some(quote + 1), "{text}");
}

#[test]
fn a_login_written_into_an_image_name_is_masked() {
    let pod = format!(
        "kind: Pod\nspec:\n  containers:\n  - image: me:{SECRET}@a.io/app:v1\n  \
         - image: https://me:{SECRET}@a.io/app:v1\n  - image: me:{SECRET}@a.io/app:${{TAG}}\n"
    );
    let (project, registry) = (Project::with(&[("pod.yaml", &pod)]), released());
    for arguments in [
        "list -v".to_owned(),
        "check -v".to_owned(),
        format!("resolve me:{SECRET}@a.io/app:v1"),
    ] {
        keeps_secret(|| project.tagbuoy(&arguments).against(&registry)).says("me:***@a.io/app");
    }
    assert!(!format!("{:?}", registry.requests()).contains(SECRET));
}

#[test]
fn a_token_in_a_remotes_url_is_masked_in_gits_error() {
    let server = Server::start(|request| {
        Response::new(404).body("text/plain", format!("no route to {}", request.target))
    });
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let closed_host = closed.local_addr().unwrap().to_string();
    drop(closed);
    let registry = released();
    for host in [server.host(), closed_host] {
        let project = project_with(&[]);
        let url = format!("http://me:{SECRET}@{host}/a/b.git?private_token={SECRET}");
        project.git(&["remote", "add", "origin", &url]);
        for arguments in [
            "release --push",
            "check --all-branches",
            "check --since next",
        ] {
            keeps_secret(|| {
                let run = project.tagbuoy(arguments).against(&registry);
                run.env("GIT_ALLOW_PROTOCOL", "http")
            })
            .says("private_token=***");
        }
    }
}

#[test]
fn a_line_that_does_not_parse_is_not_quoted() {
    let secret =
        format!("apiVersion: v1\nkind: Secret\nstringData:\n  key: {SECRET}: x\n  image: x\n");
    let project = Project::with(&[
        ("secret.yaml", &secret),
        (
            "login.toml",
            &format!("[registries.a]\npassword = \"{SECRET}\"\n"),
        ),
        (".env", &format!("PASSWORD={SECRET}\n")),
    ]);
    for (arguments, place) in [
        ("check", "secret.yaml:4:"),
        ("preflight", "secret.yaml:4:"),
        ("list --config login.toml", "login.toml:2: unknown key"),
        ("list --config .env", ".env:1: "),
    ] {
        keeps_secret(|| project.tagbuoy(arguments)).says(place);
    }
}

#[test]
fn a_refused_url_is_not_repeated_with_its_token() {
    let project = project_with(&[]);
    for arguments in [
        format!("check --endpoint a.io=http://127.0.0.1:1/?token={SECRET}"),
        format!("check https://me:{SECRET}@127.0.0.1:1/a.yaml"),
        format!("check oci://me:{SECRET}@127.0.0.1:1/chart:1.0.0"),
        format!("publish --image oci://me:{SECRET}@127.0.0.1:1/app"),
        format!("release --push --remote https://127.0.0.1:1/a.git?token={SECRET}"),
    ] {
        keeps_secret(|| project.tagbuoy(&arguments)).exits(2);
    }
}

#[test]
fn a_download_that_fails_does_not_repeat_its_token() {
    let server = Server::start(|request| {
        let message = format!("{} has expired", request.param("sig").unwrap_or_default());
        Response::json(503, &json!({"message": message})).header("Retry-After", "600")
    });
    let project = Project::without_git();
    let arguments = format!("check -v {}/a.yaml?sig={SECRET}", server.url());
    keeps_secret(|| project.tagbuoy(&arguments))
        .exits(3)
        .says("*** has expired");
}

#[test]
fn an_endpoint_in_the_config_does_not_get_the_token_of_a_url() {
    let (project, mirror) = (Project::without_git(), Registry::start());
    let config = format!("[registries.\"*\"]\nendpoint = \"{}\"\n", mirror.url());
    project.write("tagbuoy.toml", config);
    let run = || project.tagbuoy(&format!("list https://acme.invalid/a.yaml?sig={SECRET}"));

    let refused = run().naming_only_loopback_hosts().run();
    refused.exits(3).says("--endpoint");
    assert!(mirror.requests().is_empty());

    run().against(&mirror).run().exits(3);
    assert_eq!(mirror.requests()[0].param("sig"), Some(SECRET));
}

#[test]
fn the_forges_token_is_masked_in_its_errors() {
    let project = project_with(&[]);
    let (github, registry) = (GitHub::hosting(&project), released());
    github.intercept(|request, _| {
        let assets = json!([{"id": 1, "name": "install.yaml"}]);
        if request.path.ends_with("/releases/latest") {
            Response::json(200, &json!({"tag_name": "v1.2.1", "assets": assets}))
        } else if request.path.contains("/assets/") {
            refusal(503, &format!("bad {GITHUB_TOKEN}")).header("Retry-After", "600")
        } else {
            // The token lies across the point where a long message is cut.
            refusal(401, &format!("{}bad {GITHUB_TOKEN}", ".".repeat(388)))
        }
    });
    for arguments in ["release --pr", "check --release latest"] {
        let run = project.tagbuoy(arguments).against(&registry).on(&github);
        run.run().says("bad ***").never_says(&GITHUB_TOKEN[..8]);
    }
}

#[test]
fn a_forges_address_may_not_hold_a_login() {
    let project = project_with(&[]);
    let github = GitHub::hosting(&project);
    let api = format!("http://{SECRET}@127.0.0.1:1");
    keeps_secret(|| {
        let run = project.tagbuoy("check --release latest").on(&github);
        run.env("GITHUB_API_URL", &api)
    })
    .exits(2)
    .says("holds a login");
}

#[test]
fn a_pull_request_and_its_commit_quote_nothing_but_the_change() {
    let readme = format!(
        "`docker run -e KEY={SECRET} {APP}:v1.2.0`\n\n\
         `kubectl apply -f https://me:{SECRET}@github.com/acme/app/raw/v1.2.0/a.yaml?token={SECRET}`\n"
    );
    let pod = format!("containers:\n- {{args: [{SECRET}], image: '{APP}:v1.2.0'}}\n");
    let project = project_with(&[("README.md", &readme), ("pod.yaml", &pod)]);
    let (github, registry) = (GitHub::hosting(&project), released());
    let run = project.tagbuoy("release --pr --style patch").on(&github);
    run.against(&registry).json().exits(0).never_says(SECRET);

    let pull = github.open_pull("main");
    let commit = github.git(&["log", "-1", "--format=%B", &pull.head]);
    let texts = [pull.title, pull.body, commit].join("\n");
    assert!(
        texts.contains("v1.2.1") && !texts.contains(SECRET),
        "{texts}"
    );
}

#[test]
fn a_renderers_error_is_cut_before_the_values_that_it_quotes() {
    let (Some(_), Some(_)) = (tool("kustomize"), tool("helm")) else {
        return;
    };
    let generator = format!("secretGenerator:\n- name: a\n  literals: [key={SECRET}, oops]\n");
    let project = Project::with(&[
        ("app/kustomization.yaml", &generator),
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: a, version: 1.0.0}",
        ),
        ("chart/values.yaml", &format!("key: {{{{{SECRET}}}}}\n")),
    ]);
    keeps_secret(|| project.tagbuoy("check --render"))
        .exits(3)
        .says("`kustomize build` shows the rest")
        .says("`helm template` shows the rest");
}

#[test]
fn a_proxys_password_is_not_shown() {
    let proxy = Server::start(|_| Response::new(407));
    let project = Project::with(&[("pod.yaml", &format!("image: {APP}:v1.2.0\n"))]);
    let registry = released();
    keeps_secret(|| {
        let run = project.tagbuoy("check -v").against(&registry);
        run.env("HTTP_PROXY", format!("http://me:{SECRET}@{}", proxy.host()))
    })
    .exits(3)
    .says("407");
}
