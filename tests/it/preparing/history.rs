//! What the last releases moved and left, as evidence for `rewrite`.

use super::*;

const STAGING: &str = "gcr.io/acme-staging/app";

/// Releases `files`, and requires `rewrite --to v1.2.1` to make of each what the next release would.
#[track_caller]
fn assert_follows(files: &[(&str, &str)], config: &str) -> Outcome {
    let scene = Scene::released(files, config);
    let outcome = scene.rewrite("--to v1.2.1");
    for (path, text) in files {
        assert_eq!(scene.read(path), at("1.2.1", "1.2.0", text), "{path}");
    }
    outcome
}

#[test]
fn a_follower_moves_in_any_file_and_an_equal_number_beside_it_stays() {
    let outcome = assert_follows(
        &[
            (
                "version.go",
                "const Version = \"vNEW\"\nconst Other = \"1.2.0\"\n",
            ),
            (
                "pom.xml",
                "<parent>\n<version>1.2.0</version>\n</parent>\n<version>NEW-SNAPSHOT</version>\n",
            ),
            (
                "README.md",
                "| app | cluster |\n|---|---|\n| vNEW | 1.30 |\n| v0.9.0 | 1.29 |\n\nSee https://github.com/former/name/tree/vNEW/docs.\n",
            ),
            (
                "Cargo.lock",
                "[[package]]\nname = \"app\"\nversion = \"NEW\"\n\n[[package]]\nname = \"dep\"\nversion = \"1.2.0\"\nchecksum = \"ab\"\n",
            ),
            (
                "package-lock.json",
                "{\n\"name\": \"app\",\n\"version\": \"NEW\",\n\"packages\": {\n\"node_modules/dep\": {\n\"version\": \"1.2.0\"\n}\n}\n}\n",
            ),
            (
                "flavours.yaml",
                "- image: APP:vNEW-windows\n- image: APP:vNEW-3.4.0\n",
            ),
            ("bundle/app.yaml", "name: app.vNEW\nreplaces: app.vLAST\n"),
        ],
        "",
    );
    assert!(
        outcome
            .rows("edits", "evidence")
            .iter()
            .all(|evidence| evidence == "followed")
    );
}

#[test]
fn a_listed_files_other_number_stays() {
    let files = [
        ("Makefile", "VERSION ?= NEW\nGATEWAY_API_VERSION ?= 1.2.0\n"),
        (
            "pom.xml",
            "<parent>\n<version>1.2.0</version>\n</parent>\n<version>NEW</version>\n",
        ),
    ];
    assert_follows(&files, "version-files = [\"Makefile\", \"pom.xml\"]");
}

#[test]
fn what_sat_out_the_releases_stays_unless_a_marker_or_the_config_says_otherwise() {
    let text = "Try `APP:main` for nightly builds.\n\nDrop anything older than `APP:v1.0.0`.\n";
    let outcome = assert_follows(&[("README.md", text)], "");
    assert!(
        outcome
            .rows("left", "reason")
            .iter()
            .all(|reason| reason.contains("sat out"))
    );
    assert_eq!(outcome.rows("left", "line"), ["1", "3"]);

    let scene = Scene::released(
        &[
            ("a.yaml", "image: APP:v1.0.0\n"),
            ("b.yaml", "image: APP:v1.0.0\n"),
            ("c.yaml", "image: APP:v1.0.0\n"),
        ],
        "live = [\"b.yaml\"]",
    );
    scene.write("c.yaml", "image: APP:v1.0.0 # tagbuoy: live\n");
    let edits = scene.rewrite("--to v1.2.1").rows("edits", "path evidence");
    assert_eq!(
        edits,
        ["b.yaml config", "c.yaml config", "deploy.yaml followed"]
    );
}

#[test]
fn plain_check_and_rewrite_leave_an_image_that_sat_out_off_its_line() {
    let scene = Scene::released(&[("old.yaml", "image: APP:v1.0.0\n")], "");
    scene.write("new.yaml", "image: APP:v1.0.0\n");
    assert_eq!(
        scene
            .run("check --strict")
            .exits(1)
            .rows("findings", "path rule"),
        ["new.yaml wrong-line"]
    );
    assert_eq!(scene.rewrite("").rows("edits", "path"), ["new.yaml"]);
    scene.run("check --strict").exits(0);
}

#[test]
fn a_forgotten_image_catches_up_and_a_discontinued_one_stays() {
    const OLD: &str = "ghcr.io/acme/old";
    let scene = Scene::unreleased("");
    scene.write(
        "tagbuoy.toml",
        &format!("images = [\"APP\", \"{OLD}\"]\nstyle = \"patch\"\n"),
    );
    scene.registry.seed(OLD, ["v0.9.0", "v1.0.0"]);
    scene.release("1.0.0", &[("job.yaml", "image: APP:vNEW\n")]);
    scene.release("1.1.0", &[("job.yaml", "image: APP:vNEW\n")]);
    scene.release("1.2.0", &[]);
    scene.write("old.yaml", &format!("image: {OLD}:v1.0.0\n"));
    let outcome = scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("job.yaml"), "image: APP:v1.2.1\n");
    assert_eq!(outcome.rows("left", "path"), ["old.yaml"]);
    scene.registry.seed(APP, ["v1.2.1"]);
    let gate = scene.run("check --expect v1.2.1");
    assert!(!gate.rows("findings", "path").contains(&"old.yaml".into()));
}

#[test]
fn a_staging_name_gets_the_spelling_of_the_last_release_or_is_refused() {
    let staged = |scene: &Scene| {
        scene.write(
            "tagbuoy.toml",
            &format!(
                "images = [{{ name = \"APP\", staging = \"{STAGING}\" }}]\nstyle = \"patch\"\n"
            ),
        );
        scene.write("win.yaml", &format!("image: {STAGING}:canary-windows-hp\n"));
    };
    let scene = Scene::released(&[("win.yaml", "image: APP:vNEW-windows-hp\n")], "");
    staged(&scene);
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("win.yaml"), "image: APP:v1.2.1-windows-hp\n");

    let scene = Scene::released(&[], "");
    staged(&scene);
    scene
        .run("rewrite --to v1.2.1")
        .exits(1)
        .finding("refused-change");
    assert!(scene.read("win.yaml").contains("canary-windows-hp"));
}

#[test]
fn only_the_place_that_kept_a_branchs_tag_keeps_it() {
    let kept = [
        ("docs/dev.md", "Run `APP:devel`.\n"),
        ("Dockerfile", "ARG PROFILE=devel\n"),
    ];
    let scene = Scene::unreleased("");
    for version in ["0.35.0", "0.36.0"] {
        scene.release(
            version,
            &[&kept[..], &[("deploy.yaml", "image: APP:NEW\n")]].concat(),
        );
    }
    scene.write("deploy.yaml", "image: APP:devel\n");
    scene.project.commit("Back to development");
    std::fs::remove_file(scene.project.path("tagbuoy.toml")).unwrap();
    scene.run("init").exits(0);
    for key in ["keep-tags", "version-files", "history"] {
        assert!(!scene.read("tagbuoy.toml").contains(key), "{key}");
    }
    scene.rewrite("--to v0.36.1 --style patch");
    assert_eq!(scene.changed(), ["deploy.yaml"]);
    assert_eq!(scene.read("deploy.yaml"), "image: APP:0.36.1\n");
}

#[test]
fn plain_rewrite_keeps_the_spelling_where_the_registry_has_both() {
    let scene = Scene::new(&[("a.yaml", &images(&["1.2.0", "v1.2.0"]))]);
    scene.registry.seed(APP, ["1.2.0", "1.2.1"]);
    scene.rewrite("");
    assert_eq!(scene.read("a.yaml"), images(&["1.2.1", "v1.2.1"]));
}

#[test]
fn a_stale_app_version_is_not_the_old_version() {
    let scene = Scene::new(&chart("name: app\nversion: 0.3.0\nappVersion: 1.0.0\n"))
        .config("style = \"patch\"\nversion-files = [\"Makefile\"]");
    scene.write("Makefile", "TOOL = 1.0.0\nVERSION = 1.2.0\n");
    scene.project.commit("More").git(&["tag", "v1.2.0"]);
    let outcome = scene.run("rewrite --to v1.2.1").exits(0);
    assert_eq!(outcome.report()["old_version"]["version"], "v1.2.0");
    assert_eq!(
        outcome.report()["old_version"]["source"],
        "it is the last git tag"
    );
    assert_eq!(scene.read("Makefile"), "TOOL = 1.0.0\nVERSION = 1.2.1\n");
}

#[test]
fn a_label_and_its_selector_move_together_or_not_at_all() {
    let workload = "apiVersion: v1\nkind: Pod\nmetadata:\n  labels:\n    app.kubernetes.io/name: app\n    app.kubernetes.io/version: v1.2.1\nspec:\n  containers:\n    - image: APP:v1.2.1\n";
    let service = "apiVersion: v1\nkind: Service\nspec:\n  selector:\n    app.kubernetes.io/version: v1.2.1\n";
    for (config, version) in [
        ("", "version: v1.2.2"),
        ("history = [\"service.yaml\"]", "version: v1.2.1"),
    ] {
        let scene = Scene::new(&[("pod.yaml", workload), ("service.yaml", service)])
            .config(&format!("style = \"patch\"\n{config}"));
        scene.rewrite("--to v1.2.2");
        for file in ["pod.yaml", "service.yaml"] {
            assert!(scene.read(file).contains(version), "{file} with {config}");
        }
    }
}

#[test]
fn any_semver_prerelease_can_be_prepared() {
    for version in ["v2.0.1-b7", "v2.0.1-dev.3", "v2.0.1-1"] {
        let scene = Scene::released(&[("main.go", "const Version = \"vNEW\"\n")], "");
        scene.rewrite(&format!("--to {version}"));
        assert_eq!(scene.read("deploy.yaml"), format!("image: APP:{version}\n"));
        assert_eq!(
            scene.read("main.go"),
            format!("const Version = \"{version}\"\n")
        );
    }
}

#[test]
fn a_version_off_the_branchs_line_is_refused() {
    let scene = Scene::released(&[], "").on("release-1.2");
    scene.run("rewrite --to v11.2.1").exits(2).says("--branch");
    assert_eq!(scene.changed(), NONE);
    scene.rewrite("--to v11.2.1 --branch release-11.2");
}

#[test]
fn a_doc_that_shows_a_move_stays_whole() {
    let guide =
        "Replace\n\n    image: old.example.org/tool:v1\n\nwith\n\n    image: ghcr.io/new/tool:v1\n"
            .replace("old.example.org", "quay.io/old");
    let scene = Scene::new(&[
        ("docs/use.md", &guide),
        ("a.yaml", "image: quay.io/old/tool:v1\n"),
    ])
    .config("[moved]\n\"quay.io/old\" = \"ghcr.io/new\"");
    scene.registry.seed("ghcr.io/new/tool", ["v1"]);
    scene.rewrite("");
    assert_eq!(scene.changed(), ["a.yaml"]);
}

#[test]
fn followers_are_found_after_a_rename_a_reordering_and_a_candidate() {
    let scene = Scene::released(
        &[(
            "pkg/a.go",
            "package a\n\nconst Version = \"NEW\"\n\n// The peer.\nconst Peer = \"1.2.0\"\n",
        )],
        "",
    );
    scene.project.git(&["mv", "pkg/a.go", "pkg/b.go"]);
    let text = "package a\n\n// The peer.\nconst Peer = \"1.2.0\"\n\nconst Version = \"NEW\"\n";
    scene.release("1.3.0-rc.1", &[("pkg/b.go", text)]);
    scene.rewrite("--to v1.3.0");
    assert_eq!(scene.read("pkg/b.go"), text.replace("NEW", "1.3.0"));
}

#[test]
fn a_list_of_releases_grows_and_is_not_edited() {
    let scene = Scene::unreleased("");
    let mut list = String::new();
    for version in RELEASES {
        list = format!("supported {version}\n{list}");
        scene.release(version, &[("versions.txt", &list)]);
    }
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.changed(), ["deploy.yaml"]);
}

#[test]
fn a_place_that_only_minor_releases_move_waits_for_the_next() {
    let scene = Scene::unreleased("");
    for version in ["1.0.0", "1.0.1", "1.1.0", "1.1.1", "1.2.0"] {
        let minor = format!("const Oldest = \"{}.0\"\n", &version[..3]);
        scene.release(version, &[("main.go", &minor)]);
    }
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.changed(), ["deploy.yaml"]);
    scene.release("1.2.1", &[]);
    scene.rewrite("--to v1.3.0");
    assert_eq!(scene.read("main.go"), "const Oldest = \"1.3.0\"\n");
}

#[test]
fn a_project_that_tags_before_it_edits_has_followers_too() {
    let scene = Scene::unreleased("");
    let files = [
        ("main.go", "const Version = \"LAST\"\n"),
        ("deploy.yaml", "image: APP:vLAST\n"),
    ];
    for version in ["0.9.0", "1.0.0", "1.1.0", "1.2.0"] {
        scene.release(version, &files);
    }
    for (path, text) in files {
        scene.write(path, &text.replace("LAST", "1.2.0"));
    }
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("main.go"), "const Version = \"1.2.1\"\n");
}

#[test]
fn each_component_learns_from_its_own_tags() {
    let scene = Scene::unreleased("");
    let component = |name: &str| {
        format!(
            "[[components]]\nname = \"{name}\"\ngit-tags = \"{name}/v{{version}}\"\nimages = [\"ghcr.io/acme/{name}\"]\n"
        )
    };
    scene.write(
        "tagbuoy.toml",
        &format!(
            "style = \"patch\"\n{}{}",
            component("api"),
            component("cli")
        ),
    );
    for (name, version) in [("api", "1.1.0"), ("cli", "1.2.0"), ("api", "1.2.0")] {
        scene.write(
            &format!("{name}/main.go"),
            &format!("const Version = \"{version}\"\n"),
        );
        scene
            .project
            .commit("Release")
            .git(&["tag", &format!("{name}/v{version}")]);
    }
    scene.rewrite("--to api/v1.2.1");
    assert_eq!(scene.changed(), ["api/main.go"]);
}

#[test]
fn a_strangers_image_that_followed_waits_for_its_own_release() {
    const SISTER: &str = "ghcr.io/acme/agent";
    let scene = Scene::released(
        &[("examples/pod.yaml", &format!("image: {SISTER}:vNEW\n"))],
        "",
    );
    std::fs::remove_file(scene.project.path("tagbuoy.toml")).unwrap();
    scene.run("init").exits(0);
    assert!(!scene.read("tagbuoy.toml").contains(SISTER));
    assert_eq!(
        scene.rewrite("--to v1.2.1").rows("left", "path"),
        ["examples/pod.yaml"]
    );
    scene.registry.seed(SISTER, ["v1.2.1"]);
    assert_eq!(
        scene.rewrite("--to v1.2.1").rows("edits", "path"),
        ["examples/pod.yaml"]
    );

    // One that the project has a Dockerfile for is its own.
    scene.write("agent/Dockerfile", "FROM scratch\n");
    std::fs::remove_file(scene.project.path("tagbuoy.toml")).unwrap();
    scene.run("init").exits(0);
    assert!(scene.read("tagbuoy.toml").contains(SISTER));
}

#[test]
fn the_report_leads_with_the_old_version_and_what_stayed_in_live_files() {
    let scene = Scene::unreleased("");
    let mut log = String::new();
    for version in RELEASES {
        log = format!("## {version}\n\nUse {version}. Really, {version}.\n\n{log}");
        scene.release(
            version,
            &[
                ("CHANGELOG.md", &log),
                (&format!("releases/app-{version}.yaml"), "a: b\n"),
            ],
        );
    }
    scene.write("tools.mk", "OTHER = 1.2.0\n");
    scene.write("new.yaml", "image: APP:v1.2.0\n");
    let outcome = scene
        .project
        .tagbuoy("rewrite --to v1.2.1")
        .against(&scene.registry)
        .run()
        .exits(0);
    let starts = [
        "the old version is v1.2.0: the files and a git tag name it",
        "left tools.mk:1",
        "1 edit where the place followed the last releases:",
        "rewrote deploy.yaml:1",
        "1 edit by structure alone:",
        "rewrote new.yaml:1",
        "left CHANGELOG.md:1 and 2 more in 1 file",
        "note: the last release added releases/app-1.2.0.yaml, and there is no",
        "note: the last release added its version to CHANGELOG.md",
    ];
    let mut lines = outcome.stdout.lines();
    for start in starts {
        assert!(
            lines.any(|line| line.starts_with(start)),
            "{start} in\n{}",
            outcome.stdout
        );
    }
}

#[test]
fn a_shallow_clone_fetches_the_releases_and_moves_no_ref() {
    let scene = Scene::released(&[("main.go", "const Version = \"NEW\"\n")], "");
    scene.write("notes.txt", "Later");
    scene.project.commit("Work");
    let clone = scene.shallow_clone();
    let refs = clone.project.git(&["for-each-ref"]);
    assert_eq!(
        clone.rewrite("--to v1.2.1").rows("edits", "path"),
        ["deploy.yaml", "main.go"]
    );
    assert_eq!(clone.project.git(&["for-each-ref"]), refs);
}

#[test]
fn what_cannot_be_fetched_is_said_and_fails_the_gate_but_not_plain_check() {
    let scene = Scene::released(&[("main.go", "const Version = \"NEW\"\n")], "");
    scene.write("notes.txt", "Later");
    scene.project.commit("Work");
    let clone = scene.shallow_clone();
    clone
        .project
        .git(&["remote", "set-url", "origin", "file:///no/such/repository"]);
    clone.run("check").exits(0).never_says("not learned");
    let outcome = clone.rewrite("--to v1.2.1").says("was not learned");
    assert_eq!(outcome.rows("edits", "path"), ["deploy.yaml"]);
    clone.registry.seed(APP, ["v1.2.1"]);
    clone
        .run("check --expect v1.2.1")
        .exits(3)
        .says("was not learned");
}

#[test]
fn chart_version_renumbers_an_own_chart_and_its_pins_once() {
    let install = "helm install app oci://ghcr.io/acme/charts/app --version CHART\n\nhelm install db other/db --version 0.4.2\n";
    for (step, version) in [
        ("patch", "0.4.3"),
        ("minor", "0.5.0"),
        ("major", "1.0.0"),
        ("0.7.1", "0.7.1"),
    ] {
        let readme = format!("```sh\n{install}```\n");
        let text = readme.replace("CHART", "0.4.2");
        let files = [
            &chart("name: app\nversion: 0.4.2\nappVersion: vNEW\n")[..],
            &[("README.md", &text)],
        ]
        .concat();
        let scene = Scene::released(&files, "");
        scene.rewrite(&format!("--to v1.2.1 --chart-version {step}"));
        assert_eq!(
            scene.read("chart/Chart.yaml"),
            format!("name: app\nversion: {version}\nappVersion: v1.2.1\n")
        );
        assert_eq!(scene.read("README.md"), readme.replace("CHART", version));
    }
    Scene::new(&[])
        .run("rewrite --to v1.2.2 --chart-version next")
        .exits(2)
        .says("patch, minor, major");
}

#[test]
fn a_new_line_does_not_take_over_a_followers_past() {
    let scene = Scene::released(&[("Makefile", "VERSION ?= NEW\n")], "");
    let text = "VERSION ?= NEW # ours\nGATEWAY_API_VERSION ?= 1.2.0\nKUSTOMIZE_REF ?= master\n";
    scene.write("Makefile", &text.replace("NEW", "1.2.0"));
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("Makefile"), text.replace("NEW", "1.2.1"));
}

#[test]
fn a_missing_builds_suffix_is_not_dropped() {
    let scene = Scene::released(&[], "");
    scene.write("win.yaml", "image: APP:canary-windows-hp\n");
    for command in ["rewrite --to v1.2.1", "rewrite"] {
        scene.run(command).exits(1).finding("refused-change");
        assert_eq!(scene.read("win.yaml"), "image: APP:canary-windows-hp\n");
    }
}

#[test]
fn two_releases_show_a_predecessor_and_one_that_a_doc_is_not_current() {
    let scene = Scene::unreleased("");
    let change = |version: &str| {
        format!("change: See https://github.com/acme/app/releases/tag/v{version}\n")
    };
    scene.release(
        "1.1.0",
        &[
            ("bundle.yaml", "replaces: app.v1.0.0\n"),
            ("hub.yaml", &change("1.0.0")),
        ],
    );
    let readme = "Drop anything older than `APP:v1.0.0`.\n";
    scene.release(
        "1.2.0",
        &[
            ("bundle.yaml", "replaces: app.vLAST\n"),
            ("hub.yaml", &change("1.1.0")),
            ("README.md", readme),
        ],
    );
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("bundle.yaml"), "replaces: app.v1.2.0\n");
    assert_eq!(scene.read("hub.yaml"), change("1.1.0"));
    assert_eq!(scene.read("README.md"), readme);
}

#[test]
fn a_rename_that_is_only_staged_and_an_untagged_beta_are_followed() {
    let scene = Scene::released(&[("a.go", "const Version = \"NEW\"\n")], "");
    scene.project.git(&["mv", "a.go", "b.go"]);
    scene.rewrite("--to v2.0.1-b7");
    scene.rewrite("--to v2.0.1");
    assert_eq!(scene.read("b.go"), "const Version = \"2.0.1\"\n");
    assert_eq!(scene.read("deploy.yaml"), "image: APP:v2.0.1\n");
}

#[test]
fn a_workspaces_own_crate_is_forgiven_one_missed_release_and_a_dependency_is_not() {
    let text = "[dependencies]\npart = { path = \"part\", version = \"OWN\" }\nother = { version = \"THEIRS\" }\n";
    let at = |own: &str, theirs: &str| text.replace("OWN", own).replace("THEIRS", theirs);
    let scene = Scene::unreleased("");
    for (version, named) in [("1.0.0", "0.9.0"), ("1.1.0", "1.1.0"), ("1.2.0", "1.2.0")] {
        scene.release(version, &[("Cargo.toml", &at(named, named))]);
    }
    scene.rewrite("--to v1.2.1");
    assert_eq!(scene.read("Cargo.toml"), at("1.2.1", "1.2.0"));
}
