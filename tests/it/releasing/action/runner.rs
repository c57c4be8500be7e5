//! Runs one use of the Action under `act`, on this machine and with no container.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Map, Value, json};

use crate::support::*;

pub struct Job<'a> {
    pub act: &'a Path,
    pub workspace: &'a Project,
    /// The Action's own checkout, and the name under which it is used.
    pub action: &'a Path,
    pub uses: &'a str,
    pub inputs: &'a [(&'a str, &'a str)],
    /// The base of the pull request that started the job; otherwise a push did.
    pub base: Option<&'a str>,
    pub token: &'a str,
    pub variables: Vec<(&'a str, String)>,
}

pub struct Finished {
    /// `act` exits 1 for any failure.
    pub outcome: Outcome,
    pub outputs: HashMap<String, String>,
    /// What the files that the outputs `report` and `sarif` name held.
    pub report: Value,
    pub sarif: Value,
}

impl Job<'_> {
    pub fn run(self) -> Finished {
        let scratch = Project::without_git();
        let inputs: Map<_, _> = self
            .inputs
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        let keep = r#"echo "$OUTPUTS" >"$KEPT/outputs"; cp "$REPORT" "$KEPT/report" && cp "$SARIF" "$KEPT/sarif" || true"#;
        let steps = json!([
            {"uses": "actions/checkout@v5"},
            {"id": "it", "uses": self.uses, "with": inputs},
            {"if": "always()", "run": keep, "env": {
                "KEPT": scratch.dir(),
                "OUTPUTS": "${{ toJSON(steps.it.outputs) }}",
                "REPORT": "${{ steps.it.outputs.report }}",
                "SARIF": "${{ steps.it.outputs.sarif }}",
            }},
        ]);
        let (event, payload) = match self.base {
            Some(base) => (
                "pull_request",
                json!({"number": 1, "pull_request": {"base": {"ref": base}, "head": {"ref": "change"}}}),
            ),
            None => ("push", json!({"ref": "refs/heads/main"})),
        };
        let workflow = json!({"on": event, "jobs": {"job": {"runs-on": "host", "steps": steps}}});
        scratch
            .write("workflow.yml", workflow.to_string())
            .write("event.json", payload.to_string());

        let mut act = self.workspace.command(self.act);
        act.env("HOME", scratch.home())
            .env("ACT_DISABLE_VERSION_CHECK", "1");
        act.args([
            event,
            "-P",
            "host=-self-hosted",
            "--action-offline-mode",
            "--no-cache-server",
        ]);
        act.args([
            "--container-daemon-socket=-",
            "--artifact-server-addr=127.0.0.1",
            "--cache-server-addr=127.0.0.1",
        ]);
        act.arg("-W")
            .arg(scratch.path("workflow.yml"))
            .arg("-e")
            .arg(scratch.path("event.json"));
        act.arg(format!(
            "--local-repository={}={}",
            self.uses,
            self.action.display()
        ));
        act.arg(format!("--secret=GITHUB_TOKEN={}", self.token));
        act.args(
            self.variables
                .iter()
                .map(|(name, value)| format!("--env={name}={value}")),
        );
        let child = act
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let outcome = Outcome::of(child.unwrap());
        let kept = |name| {
            serde_json::from_slice::<Value>(&fs::read(scratch.path(name)).unwrap_or_default())
                .unwrap_or_default()
        };
        Finished {
            outputs: serde_json::from_value(kept("outputs"))
                .unwrap_or_else(|_| panic!("no outputs after {outcome}")),
            report: kept("report"),
            sarif: kept("sarif"),
            outcome,
        }
    }
}
