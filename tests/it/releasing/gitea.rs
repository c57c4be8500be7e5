//! The whole story on a real Gitea, with its git server and its registry.

use serde_json::{Value, json};

use super::*;

const REPOSITORY: &str = "repos/acme/cloud";
const SETTINGS: &str = "style = 'patch'\n[pull-request]\nlabels = ['images']\ndraft = true";

struct Story {
    gitea: Gitea,
    project: Project,
    token: String,
}

impl Story {
    fn git(&self, arguments: &str) {
        self.project.git_over_http(arguments);
    }

    /// A person commits one file on `branch`.
    fn commit(&self, branch: &str, path: &str, text: &str) {
        self.git(&format!("fetch -q origin {branch}"));
        self.project
            .checkout("FETCH_HEAD")
            .write(path, text)
            .commit("Work by a person");
        self.git(&format!("push -q origin HEAD:refs/heads/{branch}"));
        self.project.checkout("main");
    }

    fn release(&self, args: &str) -> Run {
        let run = self
            .project
            .tagbuoy(&format!("release --pr {args}"))
            .env("GIT_ALLOW_PROTOCOL", "http");
        run.against(&self.gitea.registry)
            .logged_in(&self.gitea.registry)
    }

    /// What became of the pull requests into `release-v2.4`, `release-v2.5` and `main`.
    #[track_caller]
    fn propose(&self) -> String {
        let outcome = self
            .release("--forge gitea")
            .env("GITEA_TOKEN", &self.token)
            .json();
        outcome
            .exits(0)
            .never_says(&self.token)
            .rows("pull_requests", "action")
            .join(" ")
    }

    fn call(&self, method: &str, route: &str, fields: Value) -> Value {
        self.gitea
            .call(&format!("{method} {REPOSITORY}/{route}"), fields)
    }

    fn pull(&self, number: usize) -> Value {
        self.call("GET", &format!("pulls/{number}"), Value::Null)
    }
}

#[test]
fn pull_requests_are_made_kept_and_closed_on_gitea() {
    let Some(gitea) = Gitea::start() else { return };
    let project = project_on("release-v2.4", SETTINGS);
    let token = gitea.host(&project, json!({"name": "cloud", "private": true}));
    let story = Story {
        gitea,
        project,
        token,
    };
    let registry = &story.gitea.registry;
    registry.seed(CCM, ["v2.4.7", "v2.5.1"]);

    story
        .release("--forge gitea")
        .env("GITHUB_TOKEN", &story.token)
        .run()
        .exits(2)
        .says("GITEA_TOKEN");
    story
        .release("--forge gitea")
        .env("GITEA_TOKEN", "wrong")
        .run()
        .exits(2)
        .says("Gitea answered 401");
    assert_eq!(story.propose(), "created created created");
    let first = story.pull(1);
    assert_eq!(
        first["title"],
        "WIP: Point images at v2.4.7 on release-v2.4"
    );
    assert_eq!(first["labels"][0]["name"], "images");

    // Its own runner is known by its variables.
    let on_runner = story
        .release("")
        .env("GITEA_ACTIONS", "true")
        .env("GITHUB_SERVER_URL", registry.url());
    registry.forget_requests();
    let again = on_runner.env("GITHUB_TOKEN", &story.token).json().exits(0);
    assert_eq!(again.rows("pull_requests", "action"), ["unchanged"; 3]);
    assert_ne!(registry.count("GET", REPOSITORY), 0);
    for method in ["POST", "PATCH"] {
        assert_eq!(registry.count(method, REPOSITORY), 0, "{method}");
    }

    registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(story.propose(), "updated unchanged unchanged");
    assert!(story.pull(1)["body"].as_str().unwrap().contains("v2.4.8"));
    assert_eq!(
        story.pull(1)["title"],
        "WIP: Point images at v2.4.8 on release-v2.4"
    );

    story.commit("tagbuoy/release-v2.4", "NOTES.md", "Mine");
    registry.seed(CCM, ["v2.4.9"]);
    assert_eq!(story.propose(), "skipped unchanged unchanged");

    // A declined change stays so, with its branch deleted and behind a page of other pull requests.
    story.call("PATCH", "pulls/2", json!({"state": "closed"}));
    story.git("push -q origin :tagbuoy/release-v2.5");
    for head in ["one", "two"] {
        story.git(&format!("push -q origin main:refs/heads/{head}"));
        story.commit(head, head, "Other work");
        story.call(
            "POST",
            "pulls",
            json!({"base": "release-v2.5", "head": head, "title": head}),
        );
    }
    assert_eq!(story.propose(), "skipped skipped unchanged");
    registry.seed(CCM, ["v2.5.2"]);
    assert_eq!(story.propose(), "skipped created updated");

    story.commit("main", "deploy/pod.yaml", &ccm_pod("v2.5.2"));
    assert_eq!(story.propose(), "skipped unchanged closed");
    assert_eq!(story.pull(3)["state"], "closed");

    story.project.write("tagbuoy.toml", config(""));
    assert_eq!(story.propose(), "skipped updated created");
    assert_floats(registry, CCM, "v2.5", "v2.5.2");

    // Gitea answers 404 here, just as it does to a token without the right.
    let switch_off = json!({"has_pull_requests": false});
    story.gitea.call(&format!("PATCH {REPOSITORY}"), switch_off);
    let run = story
        .release("--forge gitea")
        .env("GITEA_TOKEN", &story.token);
    run.run().exits(2).says("switched on");
}
