//! Nothing that is pulled vanishes, and a lower rank of evidence never overrules a higher.

use super::*;

const OWN: &str = "images = [\"ghcr.io/acme/app\"]\n";

#[test]
fn a_word_in_a_name_or_a_path_counts_only_as_a_whole() {
    for (path, image, expected) in [
        ("a.yaml", "ghcr.io/acme/change-metrics:v1.0.0", "error"),
        ("a.yaml", "ghcr.io/acme/placeholder-api:v1", "error"),
        ("a.yaml", "ghcr.io/acme/your-day:v1", "error"),
        ("a.yaml", "ghcr.io/acme/change-me:v1", "warning"),
        ("a.yaml", "acme/svc:dev", "error"),
        ("taskfile-api.yaml", DEAD, "error"),
        (".github/kind/pod.yaml", DEAD, "warning"),
        (".archive/a.yaml", DEAD, "warning"),
        ("test-e2e/a.yaml", DEAD, "warning"),
        ("molecule/a.yaml", DEAD, "warning"),
        ("apps/archive/a.yaml", DEAD, "error"),
        ("docs/v1.2/a.yaml", "gcr.io/my-repo/app:1.0", "warning"),
        ("releases/v1.2/a.yaml", "gcr.io/my-repo/app:1.0", "error"),
    ] {
        assert_eq!(
            verdict(&[(path, &pod(image))]),
            expected,
            "{image} in {path}"
        );
    }
    let terraform = format!("resource \"docker_container\" \"a\" {{\n  image = \"{DEAD}\"\n}}\n");
    assert_eq!(verdict(&[("bakery.tf", &terraform)]), "error");
    let pipeline = format!("steps:\n- image: {DEAD}\n");
    assert_eq!(verdict(&[("Taskfile.yml", &pipeline)]), "warning");
}

#[test]
fn a_tag_that_looks_like_a_placeholder_is_asked_for_first() {
    for tag in ["3.x", "STABLE", "set-by-chartpress"] {
        let values = format!("image:\n  repository: ghcr.io/acme/app\n  tag: {tag}\n");
        let pod = pod(&format!("ghcr.io/acme/app:{tag}"));
        let project = Project::with(&[("a.yaml", &pod), ("values.yaml", &values)]);
        let missed = check(&project, "").exits(0);
        assert_eq!(
            missed.rows("findings", "rule severity"),
            ["missing warning"; 2]
        );
        let registry = Registry::start();
        registry.seed("ghcr.io/acme/app", [tag]);
        let found = project.tagbuoy("check").against(&registry).json();
        assert_eq!(found.exits(0).statuses(), ["found"; 2]);
    }
}

#[test]
fn a_host_that_is_a_placeholder_may_give_no_answer() {
    for (image, code) in [
        ("REGION-docker.pkg.dev/a/b:v1", 0),
        ("registry.example.com/a:TAG", 0),
        ("us-docker.pkg.dev/a/b:TAG", 3),
    ] {
        let registry = Registry::start();
        registry.intercept(|_, _| Some(Response::json(418, &serde_json::json!({}))));
        let project = Project::with(&[("a.yaml", &pod(image))]);
        let outcome = project.tagbuoy("check").against(&registry).json();
        assert_eq!(outcome.exits(code).statuses(), ["unknown"]);
    }
}

#[test]
fn what_is_not_looked_up_is_listed_with_its_reason() {
    let ignored = pod(&format!("{DEAD} # tagbuoy: ignore"));
    let chart = "```sh\nhelm install a oci://ghcr.io/acme/charts/a --version 1.0.0\n```\n";
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\n\
                  spec: {url: 'oci://ghcr.io/acme/a', ref: {tag: v1}}\n";
    let project = Project::with(&[
        ("a.yaml", &pod("<your-repo>/app")),
        ("b.yaml", &ignored),
        ("c.yaml", &pod(DEAD)),
        ("d.md", chart),
        ("e.yaml", source),
        ("f.yaml", &pod("${IMAGE}")),
        ("test/a.yaml", &pod(DEAD)),
    ]);
    for command in ["list", "check"] {
        let outcome = project.tagbuoy(command).against(&Registry::start()).json();
        assert_eq!(
            outcome.rows("references", "path kind reason"),
            [
                "a.yaml image it is a placeholder, to be filled in before use",
                "b.yaml image a `tagbuoy: ignore` comment covers it",
                "c.yaml image null",
                "d.md chart a doc may show somebody's private image",
                "e.yaml artifact null",
                "f.yaml image a variable or template decides it",
                "test/a.yaml image it is in a test or fixture",
            ]
        );
    }
}

#[test]
fn list_v_gives_each_answer_with_its_evidence_and_what_overrules_it() {
    let project = Project::with(&[
        ("a.yaml", &pod("ko.local/a")),
        ("test/a.yaml", &pod(DEAD)),
        ("test/b.yaml", &pod(DEAD)),
        ("tagbuoy.toml", "strict = [\"b.yaml\"]"),
    ]);
    let outcome = project.tagbuoy("list -v").run().exits(0);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn a_doc_is_a_record_only_by_its_whole_name_or_a_throwaway_tag() {
    let run = |tag: &str| format!("```sh\ndocker run ghcr.io/other/dead:{tag}\n```\n");
    for (path, tag, expected) in [
        ("docs/db-migration.md", "v1.0.0", "error"),
        ("docs/migrating-to-v2.md", "v1.0.0", "warning"),
        ("README.md", "v1.0.0-3f2a9c1", "error"),
        ("README.md", "v1.0.0-4-g3f2a9c1", "warning"),
    ] {
        assert_eq!(verdict(&[(path, &run(tag))]), expected, "{tag} in {path}");
    }
}

#[test]
fn an_own_image_in_source_code_is_an_error_but_in_its_tests_and_scripts() {
    let constant = "const Image = \"ghcr.io/acme/app:v1.0.0\"\n";
    for (path, expected) in [
        ("a.go", "error"),
        ("a_test.go", "warning"),
        ("hack/a.go", "warning"),
    ] {
        assert_eq!(
            verdict(&[(path, constant), ("tagbuoy.toml", OWN)]),
            expected,
            "{path}"
        );
    }
}

#[test]
fn what_no_registry_has_to_have_is_no_error() {
    let zeros = pod(&format!("ghcr.io/acme/app@sha256:{}", "0".repeat(64)));
    let plan = "apiVersion: upgrade.cattle.io/v1\nkind: Plan\nspec:\n  version: v1.30.0+k3s1\n  \
                upgrade:\n    image: rancher/k3s-upgrade\n";
    let overlay = "images: [{name: app, newName: ko.local/x, newTag: latest}]\n";
    let guide = "```sh\ndocker build -t acme/tool:v1 .\ndocker run acme/tool:v1\n```\n";
    let project = "environment:\n  image: aws/codebuild/standard:7.0\n";
    for (path, text, expected) in [
        ("samples/a.yaml", &*zeros, "warning"),
        ("plan.yaml", plan, "unresolved"),
        (
            "plan.yaml.tpl",
            &format!("{plan}%{{ if a }}\n"),
            "unresolved",
        ),
        ("overlay/kustomization.yaml", overlay, "unchecked"),
        ("README.md", guide, "unchecked"),
        ("project.yaml", project, "unchecked"),
    ] {
        let outcome = check(&Project::with(&[(path, text)]), "").exits(0);
        let mut words = outcome.rows("findings", "severity");
        words.extend(outcome.statuses());
        assert!(words.contains(&expected.to_owned()), "{path}: {words:?}");
    }
}

#[test]
fn a_docs_build_reaches_the_sample_beside_it_and_no_deploy_file() {
    let guide = "```sh\ndocker build -t acme/tool:v1 .\n```\n";
    for (doc, path, expected) in [
        ("examples/a/README.md", "examples/a/pod.yaml", "unchecked"),
        ("examples/b/README.md", "examples/a/pod.yaml", "error"),
        ("deploy/README.md", "deploy/pod.yaml", "error"),
    ] {
        assert_eq!(
            verdict(&[(doc, guide), (path, &pod("acme/tool:v1"))]),
            expected,
            "{doc}"
        );
    }
}

#[test]
fn a_marker_overrules_the_config_which_overrules_the_role() {
    let marked = pod(&format!("{DEAD} # tagbuoy: live"));
    for (text, config, expected) in [
        (&pod(DEAD), "", "warning"),
        (&pod(DEAD), "strict = [\"test/\"]", "error"),
        (
            &pod(DEAD),
            "ignore-images = [\"ghcr.io/other/*\"]",
            "unchecked",
        ),
        (&marked, "ignore-images = [\"ghcr.io/other/*\"]", "error"),
        (&marked, "lenient = [\"test/\"]", "error"),
    ] {
        assert_eq!(
            verdict(&[("test/a.yaml", text), ("tagbuoy.toml", config)]),
            expected,
            "{config}"
        );
    }
}

#[test]
fn a_push_is_no_build() {
    let guide = format!("```sh\ndocker run {DEAD}\n```\n```sh\ndocker push {DEAD}\n```\n");
    assert_eq!(verdict(&[("README.md", &guide)]), "error");
}

#[test]
fn a_possessive_makes_a_name_up_only_in_a_doc() {
    for (image, in_doc) in [
        ("myusername/app:v1", "unchecked"),
        ("registry.yourdomain.com/app:v1", "unchecked"),
        ("acme/app:mytag", "unchecked"),
        ("acme/app:my-fix", "unchecked"),
        ("mysql/mysql-server:8.0", "error"),
    ] {
        assert_eq!(
            verdict(&[("a.md", &format!("`docker run {image}`"))]),
            in_doc,
            "{image}"
        );
        assert_eq!(verdict(&[("a.yaml", &pod(image))]), "error", "{image}");
    }
}

#[test]
fn the_words_around_a_code_block_say_nothing_of_the_commands_in_it() {
    for (path, text) in [
        (
            "a.rst",
            "Run:\n\n.. code-block:: sh\n\n   cd /  # go back to the root\n   docker run DEAD\n",
        ),
        (
            "a.adoc",
            "To revert to the defaults:\n[source,sh]\n----\ndocker run DEAD\n----\n",
        ),
        (
            "a.md",
            "Run:\n\n    cd / # go back to the root\n    docker run DEAD\n",
        ),
    ] {
        assert_eq!(
            verdict(&[(path, &text.replace("DEAD", DEAD))]),
            "error",
            "{path}"
        );
    }
}
