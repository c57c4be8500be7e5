//! `release --pr` when GitHub is set up wrongly, refuses, or limits.

use std::sync::Mutex;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::*;
use crate::support::github::{GITHUB_TOKEN, refusal};

#[test]
fn a_missing_or_wrong_token_or_repository_is_found_before_any_write() {
    let scene = Scene::new("");
    let release = || scene.tagbuoy("release --pr");
    release()
        .env_remove("GITHUB_TOKEN")
        .run()
        .exits(2)
        .says("GITHUB_TOKEN");
    release()
        .env("GITHUB_TOKEN", "")
        .run()
        .exits(2)
        .says("GITHUB_TOKEN");
    release()
        .env_remove("GITHUB_REPOSITORY")
        .run()
        .exits(2)
        .says("GITHUB_REPOSITORY");
    release()
        .env("GITHUB_TOKEN", "expired-token")
        .run()
        .exits(2)
        .says("Bad credentials")
        .never_says("expired-token");
    release()
        .env("GITHUB_REPOSITORY", "acme/other")
        .run()
        .exits(2)
        .says("acme/other");
    assert_eq!(scene.writes(), (0, 0, 0));
    assert_eq!(scene.project.git(&["branch", "--list", "tagbuoy/*"]), "");
}

#[test]
fn enterprise_server_is_reached_under_api_v3() {
    let project = project_on("release-v2.4", "");
    let scene = Scene {
        registry: released(),
        github: GitHub::enterprise(&project),
        project,
    };
    scene.propose();
    scene.assert_converged();
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 unchanged",
            "release-v2.5 unchanged"
        ]
    );
}

#[test]
fn the_setting_that_forbids_pull_requests_is_named() {
    let scene = Scene::new("");
    let forbidden = refusal(
        403,
        "GitHub Actions is not permitted to create or approve pull requests.",
    );
    scene.github.fail("POST", "/pulls", usize::MAX, forbidden);
    scene
        .tagbuoy("release --pr")
        .run()
        .exits(1)
        .says("Allow GitHub Actions to create and approve pull requests");
    scene.github.heal();
    scene.propose();
    scene.assert_converged();
    assert_eq!(scene.github.pushes().len(), 3);
}

#[test]
fn rate_limits_are_waited_out() {
    let secondary =
        || refusal(403, "You have exceeded a secondary rate limit.").header("retry-after", "1");
    let too_many = || refusal(429, "Too many requests").header("retry-after", "1");
    let primary = || {
        let reset = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs()
            + 2;
        let spent = refusal(403, "API rate limit exceeded").header("x-ratelimit-remaining", "0");
        spent.header("x-ratelimit-reset", reset.to_string())
    };
    for (method, limit) in [
        ("POST", secondary as fn() -> Response),
        ("GET", too_many),
        ("POST", primary),
    ] {
        let (scene, limited_at) = (Scene::new(""), Mutex::new(None));
        scene.github.intercept(move |request, serve| {
            let mut limited_at = limited_at.lock().unwrap();
            match *limited_at {
                None if request.method == method => *limited_at = Some(Instant::now()),
                Some(then) if then.elapsed().as_secs() < 1 => {
                    return refusal(400, "retried too soon");
                }
                _ => return serve(),
            }
            limit()
        });
        scene.propose();
        scene.assert_converged();
    }
}

#[test]
fn a_long_rate_limit_ends_the_run_as_unfinished() {
    let scene = Scene::new("");
    scene.github.fail(
        "POST",
        "/pulls",
        usize::MAX,
        refusal(403, "API rate limit exceeded").header("retry-after", "3000"),
    );
    scene
        .tagbuoy("release --pr")
        .run()
        .exits(3)
        .says("rate limit");
    assert_eq!(scene.github.writes().0, 1, "requests go on under a limit");
}

#[test]
fn a_duplicate_becomes_an_update() {
    let scene = Scene::new("");
    // As if another run had sent the same request a moment earlier.
    scene.github.intercept(|request, serve| {
        if request.is("POST", "/pulls") {
            serve();
        }
        serve()
    });
    scene.propose();
    scene.assert_converged();
}

#[test]
fn one_branchs_failure_does_not_stop_the_others() {
    let scene = Scene::new("");
    scene.github.hook(
        "update",
        "[ \"$1\" != refs/heads/tagbuoy/release-v2.4 ] || { echo protected branch; exit 1; }",
    );
    let outcome = scene
        .tagbuoy("release --pr")
        .json()
        .exits(1)
        .says("protected branch");
    assert_eq!(
        sorted(outcome.rows("edits", "branch applied")),
        ["main true", "release-v2.4 false", "release-v2.5 true"]
    );
    scene.assert_proposes("main", "v2.5");
    scene.assert_proposes("release-v2.5", "v2.5");
    assert_eq!(scene.github.pulls().len(), 2);
}

/// Two own images, both on the wrong line on `main` and `release-v2.5`.
fn two_images() -> Scene {
    let project = Project::with(&[
        ("tagbuoy.toml", &format!("images = ['{CCM}', '{CSI}']")),
        ("ccm.yaml", &ccm_pod("v2.4.6")),
        ("csi.yaml", &pod(&format!("{CSI}:v2.4.6"))),
    ]);
    project.branches(&["release-v2.5"]);
    let scene = Scene::of(project);
    scene.registry.seed(CSI, ["v2.4.6", "v2.5.1"]);
    scene
}

#[test]
fn a_run_for_one_image_neither_closes_nor_shrinks_a_pull_request() {
    let scene = two_images();
    scene.propose();
    scene.github.commit("main", "ccm.yaml", &ccm_pod("v2.5"));
    let writes = scene.writes();
    let outcome = scene
        .tagbuoy(&format!("release --pr --image {CCM}"))
        .json()
        .exits(0);
    assert_eq!(
        (outcome.rows("pull_requests", "action"), scene.writes()),
        (vec!["skipped".into(); 2], writes)
    );
}

#[test]
fn a_registry_outage_does_not_bring_back_part_of_a_declined_change() {
    let scene = two_images();
    scene.propose();
    scene
        .github
        .edit(scene.github.open_pull("main").number, |pull| {
            pull.open = false
        });
    scene.github.git(&["branch", "-D", "tagbuoy/main"]);
    let writes = scene.writes();
    scene
        .registry
        .fail("GET", "/csi/", usize::MAX, Response::new(400));
    scene.tagbuoy("release --pr").run().exits(3);
    assert_eq!(scene.writes(), writes);
}

#[test]
fn a_registry_outage_neither_closes_nor_shrinks_a_pull_request() {
    let scene = two_images();
    scene.propose();
    let (pulls, writes) = (scene.github.pulls(), scene.writes());
    for down in [
        "/v2/acme",
        "/csi/",
        "/csi/tags",
        "/csi/manifests",
        "/manifests/v2.4.6",
    ] {
        scene
            .registry
            .intercept(move |request, _| request.path.contains(down).then(|| Response::new(400)));
        let outcome = scene.tagbuoy("release --pr").run();
        assert_eq!(
            (scene.github.pulls(), scene.writes()),
            (pulls.clone(), writes),
            "{down}: {outcome}"
        );
    }
}

#[test]
fn the_token_does_not_follow_a_link_to_another_server() {
    let (scene, other) = (Scene::new(""), Registry::start());
    let next = format!("<{}/pulls?page=2>; rel=\"next\"", other.url());
    scene
        .github
        .intercept(move |_, serve| serve().header("Link", next.clone()));
    scene.tagbuoy("release --pr").run();
    assert!(!format!("{:?}", other.requests()).contains(GITHUB_TOKEN));
}
