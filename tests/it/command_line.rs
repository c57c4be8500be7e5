//! Usage, the config's errors, `init`, completions, and the generated command reference.

use crate::support::{Project, Registry};

const COMMANDS: [&str; 10] = [
    "list",
    "check",
    "resolve",
    "audit",
    "publish",
    "rewrite",
    "release",
    "preflight",
    "init",
    "completions",
];

const INTRODUCTION: &str = "\
Generated from `--help`. The Global options may stand before or after any command. Every other flag follows its
command, and one that the command does not list is an error.";

#[test]
fn the_command_reference_matches_the_help() {
    let project = Project::without_git();
    let help = |command: &str| {
        project
            .tagbuoy(format!("{command} --help").trim())
            .run()
            .exits(0)
            .says("Examples:")
            .stdout
    };
    let mut page = format!("# Commands\n\n{INTRODUCTION}\n\n```text\n{}```\n", help(""));
    for command in COMMANDS {
        let text = help(command);
        assert!(
            text.lines().all(|line| line.chars().count() <= 80),
            "{text}"
        );
        // The Global options are on the page once, above.
        let sections = text
            .split("\n\n")
            .filter(|part| !part.starts_with("Global:"));
        let text = sections.collect::<Vec<_>>().join("\n\n");
        page += &format!("\n## {command}\n\n```text\n{text}```\n");
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run UPDATE_GENERATED=1 cargo test"
    );
}

#[test]
fn every_command_takes_the_global_options_on_either_side() {
    let registry = Registry::start();
    registry.seed("ghcr.io/acme/a", ["v1.0.0"]);
    let project = Project::with(&[("app/pod.yaml", "image: ghcr.io/acme/a:v1.0.0\n")]);
    let global = format!(
        "-C app --format json -v --anonymous --timeout 9s --concurrency 2 --endpoint *={}",
        registry.url()
    );
    for command in [
        "list",
        "check",
        "resolve ghcr.io/acme/a:v1.0.0",
        "audit ghcr.io/acme/a --line 1.0",
        "publish --image ghcr.io/acme/a --line 1.0 --dry-run",
        "rewrite --image ghcr.io/acme/a --dry-run",
        "release --image ghcr.io/acme/a --dry-run",
        "preflight",
        "init --dry-run",
    ] {
        for arguments in [format!("{global} {command}"), format!("{command} {global}")] {
            let report = project.tagbuoy(&arguments).run().report();
            assert_eq!(report["command"].as_str(), command.split(' ').next());
        }
    }
}

#[test]
fn endpoints_on_both_sides_of_the_command_add_up() {
    let (first, second) = (Registry::start(), Registry::start());
    first.seed("a.invalid/acme/app", ["v1"]);
    second.seed("b.invalid/acme/app", ["v2"]);
    let arguments = format!(
        "--endpoint a.invalid={} resolve a.invalid/acme/app:v1 b.invalid/acme/app:v2 --endpoint b.invalid={}",
        first.url(),
        second.url()
    );
    let project = Project::without_git();
    let outcome = project.tagbuoy(&arguments).json();
    assert_eq!(outcome.exits(0).statuses(), ["found", "found"]);
}

#[test]
fn an_option_value_that_names_a_command_is_not_the_command() {
    let project = Project::with(&[("check/pod.yaml", "image: nginx:1.27\n")]);
    assert_eq!(
        project
            .tagbuoy("-C check list")
            .json()
            .exits(0)
            .rows("references", "path"),
        ["pod.yaml"]
    );
}

#[test]
fn paths_are_relative_to_where_the_command_ran() {
    let project = Project::with(&[
        ("a/pod.yaml", "image: nginx:1.27\n"),
        ("b/pod.yaml", "image: redis:7.2\n"),
    ]);
    assert_eq!(
        project
            .tagbuoy("-C a list . ../b")
            .json()
            .rows("references", "path"),
        ["pod.yaml", "../b/pod.yaml"]
    );
}

#[test]
fn bad_usage_names_the_cause_and_exits_2() {
    let project = Project::with(&[("pod.yaml", "image: nginx:1.27\n")]);
    for (arguments, cause) in [
        ("check nowhere", "nowhere"),
        ("-C pod.yaml list", "not a folder"),
        ("--config absent.toml list", "absent.toml"),
        ("publish", "no own image"),
        ("publish --image ghcr.io/acme/a:v1", "no tag"),
        ("publish --image ghcr.io/acme/a --force", "--line"),
        ("publish --image ghcr.io/acme/a --line 1", "major.minor"),
        (
            "publish --image ghcr.io/acme/a --line 1.0 --expect v1.0",
            "takes a release such as",
        ),
        ("resolve Acme/App", "lower case"),
        ("check --platform linux", "OS/ARCH"),
        ("check --timeout soon", "30s"),
        ("check --concurrency 0", "more than 0"),
        (
            "rewrite --all-branches --image ghcr.io/acme/a",
            "tagbuoy release",
        ),
    ] {
        assert_eq!(
            project.tagbuoy(arguments).run().exits(2).says(cause).stdout,
            "",
            "{arguments}"
        );
    }
    project
        .tagbuoy("check --endpoint a.io=http://me:hunter2@127.0.0.1:1")
        .run()
        .exits(2)
        .never_says("hunter2");
}

#[test]
fn a_bad_config_is_shown_with_its_line() {
    for (config, message) in [
        (
            "style = \"patch\"\nimgaes = []\n",
            "tagbuoy.toml:2: unknown key `imgaes`; the nearest known key is `images`",
        ),
        (
            "images = [\n{ name = \"a/b\", stile = \"patch\" }]\n",
            "tagbuoy.toml:2: unknown key `stile`; the nearest known key is `style`",
        ),
        (
            "[rules]\nmising = \"off\"\n",
            "tagbuoy.toml:2: unknown rule `mising`; the nearest known rule is `missing`",
        ),
        (
            "[registries.\"a.io\"]\nca_file = \"x\"\n",
            "nearest known key is `ca-file`",
        ),
        ("images = [\"a/b:v1\"]\n", "no tag"),
        ("lines = \"new\"\n", "semver range"),
        ("branches = \"release-*\"\n", "{major}"),
        ("variants = [\"fips\"]\n", "\"-fips\""),
        ("skip-releases = [\"v1.34\"]\n", "v1.34.7"),
        ("exclude = [\"a/{b\"]\n", "tagbuoy.toml:1"),
        ("images = [\n", "tagbuoy.toml:"),
    ] {
        Project::with(&[("tagbuoy.toml", config)])
            .tagbuoy("list")
            .run()
            .exits(2)
            .says(message);
    }
}

#[test]
fn init_proposes_the_projects_images_and_branch_pattern() {
    let pod = "containers:\n- image: ghcr.io/acme/nimbus/ccm:v1.2\n- image: ghcr.io/acme/other:v3\n- image: nginx:1.27\n";
    let project = Project::with(&[("pod.yaml", pod)]);
    project.branches(&["stable/1.1", "stable/1.2", "fix-1.3"]);
    project.git(&[
        "remote",
        "add",
        "origin",
        "ssh://git@127.0.0.1:1/Acme/nimbus.git",
    ]);
    project
        .tagbuoy("init --dry-run")
        .run()
        .exits(0)
        .says("ghcr.io/acme/nimbus/ccm");
    assert!(!project.path("tagbuoy.toml").exists());

    project.tagbuoy("init").run().exits(0);
    let config = project.read("tagbuoy.toml");
    let settings: Vec<&str> = config
        .lines()
        .filter(|line| !line.is_empty() && !line.trim().starts_with('#'))
        .collect();
    assert_eq!(
        settings,
        [
            "images = [",
            "  \"ghcr.io/acme/nimbus/ccm\",",
            "]",
            "branches = \"stable/{major}.{minor}\"",
            "style = \"floating\""
        ]
    );
    project.tagbuoy("list").run().exits(0);

    project
        .tagbuoy("init --image a/b")
        .run()
        .exits(2)
        .says("exists already");
    assert_eq!(project.read("tagbuoy.toml"), config);
}

#[test]
fn init_retires_old_lines_where_there_are_many() {
    let project = Project::with(&[]);
    project.branches(&[
        "release-1.7",
        "release-1.8",
        "release-1.9",
        "release-1.10",
        "release-1.11",
        "release-1.12",
    ]);
    project
        .tagbuoy("init")
        .run()
        .exits(0)
        .says("add the images");
    assert!(
        project
            .read("tagbuoy.toml")
            .contains("\nlines = \">=1.10\"\n")
    );
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::without_git()
            .tagbuoy(&format!("completions {shell}"))
            .run()
            .exits(0)
            .says("all-branches");
    }
}

#[test]
fn a_flag_that_a_command_would_ignore_is_an_error() {
    let project = Project::with(&[("pod.yaml", "image: nginx:1.27\n")]);
    for (arguments, flag) in [
        ("list --deep", "--deep"),
        ("check --dry-run", "--dry-run"),
        ("audit --force", "--force"),
        ("preflight --image a/b", "--image"),
        ("init --strict", "--strict"),
        ("release --push --forge gitea", "--pr"),
        ("check --all-branches --branch main", "--branch"),
        ("--strict check", "--strict"),
    ] {
        project.tagbuoy(arguments).run().exits(2).says(flag);
    }
}
