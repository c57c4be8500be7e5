//! Repairs as pull requests, with no config.

use serde_json::{Value, json};

use super::*;
use crate::support::github::GitHub;

const BASES: [&str; 3] = ["release-1.4", "release-1.5", "main"];

fn on_three_branches() -> Scene {
    let scene = Scene::pulling(OLD);
    scene.project.branches(&BASES[..2]);
    scene
}

#[test]
fn a_dead_image_on_three_branches_gets_three_pull_requests_on_gitea() {
    let Some(gitea) = Gitea::start() else { return };
    let Scene { project, registry } = on_three_branches();
    let token = gitea.host(&project, json!({"name": "shop"}));
    let release = || {
        let run = project
            .tagbuoy("release --pr --forge gitea")
            .against(&registry);
        let run = run
            .env("GIT_ALLOW_PROTOCOL", "http")
            .env("GITEA_TOKEN", &token);
        run.json().exits(0).rows("pull_requests", "action")
    };

    assert_eq!(release(), ["created"; 3]);
    project.git_over_http("fetch -q origin");
    for (index, base) in BASES.iter().enumerate() {
        let pull = gitea.call(
            &format!("GET repos/acme/shop/pulls/{}", index + 1),
            Value::Null,
        );
        assert_eq!(pull["title"], format!("Repair moved images on {base}"));
        assert_eq!(pull["base"]["ref"], *base);
        for fact in [
            "https://github.com/bitnami/containers/issues/83267",
            "2025-09-29",
            "no more security fixes",
            NEW,
        ] {
            assert!(pull["body"].as_str().unwrap().contains(fact), "{pull}");
        }
        let proposed = project.git(&["show", &format!("origin/tagbuoy/{base}:compose.yaml")]);
        assert_eq!(proposed, compose(NEW).trim_end());
    }
    assert_eq!(release(), ["unchanged"; 3]);
}

#[test]
fn a_repair_outlasts_an_outage_and_is_withdrawn_when_the_old_name_returns() {
    let scene = on_three_branches();
    let github = GitHub::hosting(&scene.project);
    let release = |args: &str| {
        scene
            .project
            .tagbuoy(&format!("release --pr {args}"))
            .against(&scene.registry)
            .on(&github)
            .json()
    };
    let actions = |outcome: Outcome| outcome.rows("pull_requests", "action").join(" ");

    release("--expect v1.4.0").exits(2).says("no own image");
    assert_eq!(actions(release("--line 1.5").exits(0)), "created");
    assert_eq!(actions(release("").exits(0)), "created unchanged created");

    scene
        .registry
        .fail("HEAD", "/bitnami/", usize::MAX, outage());
    assert_eq!(actions(release("").exits(3)), "skipped skipped skipped");
    scene.registry.heal();
    scene.registry.seed_reference(OLD);
    assert_eq!(actions(release("").exits(0)), "closed closed closed");
}
