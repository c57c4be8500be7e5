//! Bad input gets a clear message and the documented exit code, and nothing is half written.

use crate::support::*;

const FORMATS: [&str; 5] = ["text", "json", "github", "sarif", "markdown"];
const POD: &str = "kind: Pod\nspec:\n  containers:\n    - image: ghcr.io/acme/app:v1.0.0\n";

#[test]
fn bad_usage_exits_2_and_names_the_mistake() {
    let project = Project::with(&[("pod.yaml", POD)]);
    let mistakes = [
        ("check absent.yaml", "absent.yaml"),
        ("list absent/", "absent"),
        ("-C absent check", "absent"),
        ("check --config absent.toml", "absent.toml"),
        ("chekc", "check"),
        ("check --format xml", "xml"),
        ("check --endpoint ghcr.io", "HOST=URL"),
        ("check --endpoint ghcr.io=ftp://127.0.0.1", "https://"),
        ("check --concurrency 0", "concurrency"),
        ("check --timeout soon", "timeout"),
        ("check --timeout 0s", "timeout"),
        ("check --platform linux", "linux"),
        ("check --image Not/Valid", "Not/Valid"),
        ("resolve", "REF"),
        ("publish", "--image"),
        ("release --expect v1.0.0", "--image"),
        ("publish --image ghcr.io/acme/app --line one", "one"),
        ("publish --image ghcr.io/acme/app --force", "--line"),
    ];
    for (args, named) in mistakes {
        let outcome = project.tagbuoy(args).run();
        assert!(
            outcome.code == Some(2) && outcome.stderr.contains(named),
            "`{args}` gave {outcome}"
        );
    }
}

#[test]
fn a_bad_config_exits_2_and_shows_its_line() {
    let mistakes = [
        ("imagse = []", "`images`"),
        ("images = [", "tagbuoy.toml"),
        ("images = \"ghcr.io/acme/app\"", "tagbuoy.toml:2"),
        ("images = [\"ghcr.io/acme/app:v1\"]", "tagbuoy.toml:2"),
        ("lines = \"newest\"", "tagbuoy.toml:2"),
        ("style = \"flaoting\"", "floating"),
        ("rules = { mising = \"off\" }", "`missing`"),
    ];
    for (line, named) in mistakes {
        let project = Project::without_git();
        project
            .write("pod.yaml", POD)
            .write("tagbuoy.toml", format!("# ours\n{line}\n"));
        project.tagbuoy("check").run().exits(2).says(named);
    }
}

#[test]
fn an_invalid_reference_is_an_error_at_its_place_and_is_not_looked_up() {
    let registry = Registry::start();
    for image in [
        "ghcr.io/Acme/app:v1",
        "ghcr.io/acme/app:v1+build",
        "ghcr.io/acme/app@sha256:abc",
        "ghcr.io/acme//app:v1",
    ] {
        let project = Project::without_git();
        project.write("pod.yaml", POD.replace("ghcr.io/acme/app:v1.0.0", image));
        let outcome = project.tagbuoy("check").against(&registry).json().exits(1);
        assert_eq!(
            outcome.rows("findings", "rule path line"),
            ["invalid-reference pod.yaml 4"]
        );
        project
            .tagbuoy("resolve")
            .arg(image)
            .against(&registry)
            .run()
            .exits(2)
            .says(image);
    }
    assert!(registry.requests().is_empty());
}

#[test]
fn the_exit_code_is_the_same_in_every_format() {
    let (has_it, lacks_it, down) = (Registry::start(), Registry::start(), Registry::start());
    has_it.seed("acme/app", ["v1.0.0"]);
    down.intercept(|_, _| Some(Response::new(503).header("Retry-After", "600")));
    let project = Project::with(&[("pod.yaml", POD)]);
    for format in FORMATS {
        for (registry, path, code) in [
            (&has_it, ".", 0),
            (&lacks_it, ".", 1),
            (&has_it, "absent", 2),
            (&down, ".", 3),
        ] {
            project
                .tagbuoy(&format!("check {path} --format {format}"))
                .against(registry)
                .run()
                .exits(code);
        }
    }
}

#[test]
fn a_registry_that_is_down_leaves_everything_as_it_was() {
    let registry = Registry::start();
    registry.intercept(|_, _| Some(Response::hang_up()));
    let project = Project::with(&[
        ("pod.yaml", POD),
        ("tagbuoy.toml", "images = [\"ghcr.io/acme/app\"]\n"),
    ]);
    project.branches(&["release-v1.0"]);
    for command in [
        "check",
        "audit",
        "publish",
        "rewrite",
        "rewrite --branch release-v1.0",
        "release",
    ] {
        project
            .tagbuoy(command)
            .arg("--timeout=300ms")
            .against(&registry)
            .run()
            .exits(3)
            .says(registry.host());
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(
        project.git(&["branch", "--format=%(refname:short)"]),
        "main\nrelease-v1.0"
    );
}

#[test]
fn extreme_limits_do_no_harm() {
    let registry = Registry::start();
    registry.seed("acme/app", ["v1.0.0"]);
    let project = Project::with(&[("pod.yaml", POD)]);
    for option in [
        "--timeout=18446744073709551615s",
        "--timeout=300000000000years",
        "--concurrency=18446744073709551615",
    ] {
        let outcome = project
            .tagbuoy("publish --image ghcr.io/acme/app --line 1.0")
            .arg(option)
            .against(&registry)
            .run();
        assert!(matches!(outcome.code, Some(0 | 2)), "{outcome}");
    }
}
