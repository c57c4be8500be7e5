//! The output formats: what each holds, and that foreign text stays text in all of them.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{Outcome, Project, Registry, error};

const FORMATS: [&str; 5] = ["text", "json", "github", "sarif", "markdown"];
const ATTACK: &str = "\n::error::x\r ::stop-commands::y ##[group]z \x1b[31m \u{9b}2J | @octocat <img src=x> [a](b) %0A";

/// One reference that is found, one that is missing, and a warning.
fn sample() -> (Project, Registry) {
    let registry = Registry::start();
    registry.seed("ghcr.io/acme/ccm", ["v1.34.0", "v1.34.1"]);
    registry.seed_reference("k8s.gcr.io/pause:3.9");
    let pod = "containers:\n- image: k8s.gcr.io/pause:3.9\n- image: ghcr.io/acme/ccm:v1.34.2\n";
    (Project::with(&[("deploy/my pod.yaml", pod)]), registry)
}

fn check(project: &Project, registry: &Registry, options: &str) -> Outcome {
    project
        .tagbuoy(&format!("check {options}"))
        .against(registry)
        .run()
}

/// The lines that an Actions runner would take for commands.
fn commands(log: &str) -> Vec<&str> {
    log.split(['\n', '\r'])
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

#[test]
fn the_exit_code_is_the_same_in_every_format() {
    let (project, registry) = sample();
    let every_format = |options: &str, code: i32| {
        for format in FORMATS {
            check(&project, &registry, &format!("{options} --format {format}")).exits(code);
        }
    };
    every_format("", 1);
    every_format("no-such-path", 2);
    registry.seed("ghcr.io/acme/ccm", ["v1.34.2"]);
    every_format("", 0);
    every_format("--strict", 1);
    registry.intercept(|_, _| Some(error(400, "UNSUPPORTED", "no")));
    every_format("", 3);
}

#[test]
fn text_reads_like_a_compiler() {
    let (project, registry) = sample();
    insta::assert_snapshot!(
        project
            .tagbuoy("check")
            .against(&registry)
            .env("COLUMNS", "80")
            .run()
            .exits(1)
            .stdout
    );
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let (project, registry) = sample();
    let forced = |options: &str| {
        project
            .tagbuoy(options)
            .against(&registry)
            .env("CLICOLOR_FORCE", "1")
    };
    check(&project, &registry, "").never_says("\x1b");
    forced("check").run().says("\x1b[");
    forced("check")
        .env("NO_COLOR", "1")
        .run()
        .never_says("\x1b");
    for format in &FORMATS[1..] {
        forced(&format!("check --format {format}"))
            .run()
            .never_says("\x1b");
    }
}

#[test]
fn github_annotates_from_the_root_and_appends_the_summary_and_outputs() {
    let (project, registry) = sample();
    project
        .write("../summary", "earlier\n")
        .write("../outputs", "earlier=1\n");
    let run = project
        .tagbuoy("-C deploy check --format github")
        .against(&registry);
    let run = run
        .env("GITHUB_STEP_SUMMARY", project.path("../summary"))
        .env("RUNNER_TEMP", project.home());
    let outcome = run
        .env("GITHUB_OUTPUT", project.path("../outputs"))
        .run()
        .exits(1);

    let heads: Vec<_> = commands(&outcome.stdout)
        .iter()
        .map(|line| line.split("::").nth(1).unwrap())
        .collect();
    assert_eq!(
        heads,
        [
            "error file=deploy/my pod.yaml,line=3,col=10,title=missing",
            "warning file=deploy/my pod.yaml,line=2,col=10,title=moved-registry"
        ]
    );
    let summary = project.read("../summary");
    assert!(
        summary.starts_with("earlier\n")
            && summary.contains("| `k8s.gcr.io/pause:3.9` | `found` |"),
        "{summary}"
    );
    let outputs = project.read("../outputs");
    let outputs: std::collections::HashMap<_, _> = outputs
        .lines()
        .map(|line| line.split_once('=').unwrap())
        .collect();
    let values =
        ["earlier", "changed", "tags", "pull-requests", "exit-code"].map(|name| outputs[name]);
    assert_eq!(values, ["1", "false", "[]", "[]", "1"]);
    let report: Value = serde_json::from_str(&project.read(outputs["report"])).unwrap();
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn github_outputs_name_the_tags_that_were_published() {
    let (project, registry) = sample();
    for (changed, tags) in [("true", r#"["ghcr.io/acme/ccm:v1.34"]"#), ("false", "[]")] {
        project.write("../outputs", "");
        let run = project
            .tagbuoy("publish --image ghcr.io/acme/ccm --line 1.34 --format github")
            .against(&registry);
        run.env("GITHUB_OUTPUT", project.path("../outputs"))
            .env("RUNNER_TEMP", project.home())
            .run()
            .exits(0);
        let outputs = project.read("../outputs");
        assert!(
            outputs.contains(&format!("changed={changed}\ntags={tags}\n")),
            "{outputs}"
        );
    }
}

#[test]
fn github_keeps_to_the_runners_limits_and_loses_no_finding() {
    let images: String = (0..12)
        .map(|patch| format!("- image: ghcr.io/acme/ccm:v2.0.{patch}\n"))
        .collect();
    let (project, registry) = sample();
    project
        .write("many.yaml", format!("containers:\n{images}"))
        .write("../summary", "x".repeat(999_000));
    let run = project
        .tagbuoy("check many.yaml --format github")
        .against(&registry);
    let outcome = run
        .env("GITHUB_STEP_SUMMARY", project.path("../summary"))
        .run()
        .says("many.yaml:13");
    assert_eq!(commands(&outcome.stdout).len(), 10);
    assert!(
        project
            .read("../summary")
            .ends_with("the JSON report has every row.\n")
    );
}

#[test]
fn another_branch_is_named_but_not_annotated_in_this_checkout() {
    let (project, registry) = sample();
    project.branches(&["release-v1.34"]);
    let outcome = check(&project, &registry, "--all-branches --format github");
    let outcome = outcome.says("::error title=missing::release-v1.34:deploy/my pod.yaml:3: ");
    outcome.never_says("file=");
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let (project, registry) = sample();
    let log = project
        .tagbuoy("-C deploy check --format sarif")
        .against(&registry)
        .run()
        .report();
    assert!(log["version"] == "2.1.0" && log["$schema"].is_string());
    let (driver, results) = (
        &log["runs"][0]["tool"]["driver"],
        log["runs"][0]["results"].as_array().unwrap(),
    );
    assert_eq!((&driver["name"], results.len()), (&json!("tagbuoy"), 2));
    for (result, level) in results.iter().zip(["error", "warning"]) {
        let rule = &driver["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(
            (&rule["id"], &result["level"]),
            (&result["ruleId"], &json!(level))
        );
        for part in [
            &rule["shortDescription"],
            &rule["fullDescription"],
            &rule["help"],
            &result["message"],
        ] {
            assert_ne!(part["text"].as_str().unwrap(), "");
        }
    }
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "deploy/my%20pod.yaml"},
            "region": {"startLine": 3, "endLine": 3, "startColumn": 10, "endColumn": 34},
        })
    );

    project.write(
        "deploy/my pod.yaml",
        format!("# moved down\n{}", project.read("deploy/my pod.yaml")),
    );
    let later = check(&project, &registry, "--format sarif").report();
    assert_eq!(
        later["runs"][0]["results"][0]["partialFingerprints"],
        results[0]["partialFingerprints"]
    );
    assert_ne!(
        results[0]["partialFingerprints"],
        results[1]["partialFingerprints"]
    );
}

#[test]
fn markdown_has_the_findings_and_every_reference() {
    let (project, registry) = sample();
    insta::assert_snapshot!(
        check(&project, &registry, "--format markdown")
            .exits(1)
            .stdout
    );
}

/// Puts [`ATTACK`] in a file's name, a reference, a source line, a workload and a registry's answer.
fn hostile() -> (Project, Registry) {
    let registry = Registry::start();
    registry.intercept(|request, _| {
        let is_denied = request.target.contains("/private/");
        Some(if is_denied {
            error(403, "DENIED", ATTACK)
        } else {
            error(400, ATTACK, ATTACK)
        })
    });
    let quoted = json!(ATTACK).to_string().replace('\u{9b}', "\\x9b");
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {quoted}}}\nspec:\n  tolerations: [{{operator: {quoted}}}]\n  \
         containers:\n  - image: ghcr.io/acme/a:v1 # ##[group] \u{202e} @octocat\n  - image: ghcr.io/private/a:v1\n  \
         - image: \"ghcr.io/a/##[b]`|@octocat\\e[0m\"\n"
    );
    let config = "[preflight]\nprofiles = [\"kubeadm\"]";
    let project = Project::with(&[("tagbuoy.toml", config), ("a.yaml", &pod)]);
    if cfg!(unix) {
        project.write(format!("::error::,`{ATTACK}.yaml"), &pod);
    }
    (project, registry)
}

#[test]
fn foreign_text_forms_no_workflow_command_and_no_escape_code() {
    let (project, registry) = hostile();
    let findings = check(&project, &registry, "--format json")
        .array("findings")
        .len();
    for command in [
        "check",
        "list",
        "preflight",
        "resolve ghcr.io/acme/a:v1",
        "audit --image ghcr.io/acme/a --line 1.0",
    ] {
        for format in FORMATS {
            let run = project
                .tagbuoy(&format!("{command} --format {format}"))
                .against(&registry);
            let outcome = run.env("COLUMNS", "60").run();
            let log = format!("{}{}", outcome.stdout, outcome.stderr);
            assert!(
                !log.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
                "{outcome}"
            );
            assert!(!log.contains("##["), "{outcome}");
            match (command, format) {
                ("check", "github") => assert_eq!(commands(&log).len(), findings, "{outcome}"),
                (_, "github") => assert!(
                    commands(&log).iter().all(|line| line.contains("title=")),
                    "{outcome}"
                ),
                _ => assert_eq!(commands(&log), [""; 0], "{outcome}"),
            }
        }
    }
}

#[test]
fn json_keeps_foreign_text_exactly() {
    let (project, registry) = hostile();
    let outcome = check(&project, &registry, "--format json");
    assert_eq!(
        outcome.array("placements")[0]["workload"],
        format!("Pod/{ATTACK}")
    );
}

#[test]
fn foreign_text_breaks_no_table_and_mentions_nobody() {
    let (project, registry) = hostile();
    let report = check(&project, &registry, "--format json");
    let markdown = check(&project, &registry, "--format markdown")
        .says("octocat")
        .stdout;
    let (mut rows, mut in_fence) = (0, false);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::TableRow) => rows += 1,
            Event::Start(Tag::CodeBlock(_)) => in_fence = true,
            Event::End(pulldown_cmark::TagEnd::CodeBlock) => in_fence = false,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?} in {markdown}")
            }
            Event::Text(text) => assert!(in_fence || !text.contains("@octocat"), "{markdown}"),
            _ => {}
        }
    }
    let workloads = report.array("placements").len() / 3;
    // Each fault is in two files, and takes one row.
    assert_eq!(
        rows,
        report.array("findings").len() / 2 + report.array("references").len() + workloads,
        "{markdown}"
    );
}
