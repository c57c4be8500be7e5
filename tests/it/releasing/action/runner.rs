//! Runs the steps of `action.yml` as GitHub's runner would, so that its wiring is tested with its scripts.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use regex::{Captures, Regex};
use tempfile::TempDir;

use crate::support::*;

type Values = HashMap<String, String>;

pub struct Job<'a> {
    pub workspace: &'a Project,
    /// The Action's own checkout.
    pub action: &'a Path,
    /// Stands in for `actions/cache`, and outlives a job.
    pub cache: &'a Path,
    /// `inputs.*` and `github.*`
    pub context: Vec<(&'a str, String)>,
    pub variables: Vec<(&'a str, String)>,
}

pub struct Finished {
    /// Of the last step that ran, with the log of them all.
    pub outcome: Outcome,
    pub outputs: Values,
    pub summary: String,
    _temp: TempDir,
}

/// The block under a top-level key.
fn section<'a>(yaml: &'a str, key: &str) -> Vec<&'a str> {
    let lines = yaml
        .lines()
        .skip_while(|line| *line != format!("{key}:"))
        .skip(1);
    lines
        .take_while(|line| line.is_empty() || line.starts_with(' '))
        .map(str::trim)
        .collect()
}

/// One field of each entry under `inputs` or `outputs`.
fn declared(yaml: &str, key: &str, field: &str) -> Vec<(String, String)> {
    let lines = section(yaml, key);
    let names = lines.iter().filter_map(|line| line.strip_suffix(':'));
    let values = lines
        .iter()
        .filter_map(|line| line.strip_prefix(&format!("{field}: ")));
    names
        .zip(values)
        .map(|(name, value)| (name.into(), value.trim_matches('"').into()))
        .collect()
}

/// Each step's keys, with those under `env` and `with` among them.
fn steps(yaml: &str) -> Vec<Values> {
    let pair = |line: &str| {
        line.split_once(": ")
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
    };
    let text = section(yaml, "runs").join("\n");
    text.split("\n- ")
        .skip(1)
        .map(|step| step.lines().filter_map(pair).collect())
        .collect()
}

fn expand(text: &str, context: &Values) -> String {
    let value = |found: &Captures| context.get(&found[1]).cloned().unwrap_or_default();
    Regex::new(r"\$\{\{ (\S+) \}\}")
        .unwrap()
        .replace_all(text, value)
        .into_owned()
}

fn holds(condition: &str, context: &Values) -> bool {
    let [name, operator, value] = condition.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{condition}")
    };
    (context.get(name).map(String::as_str) == Some(value.trim_matches('\''))) == (operator == "==")
}

impl Job<'_> {
    pub fn run(self) -> Finished {
        let yaml = fs::read_to_string(self.action.join("action.yml")).unwrap();
        let mut context: Values = self
            .context
            .iter()
            .map(|(name, value)| (name.to_string(), value.clone()))
            .collect();
        for (name, default) in declared(&yaml, "inputs", "default") {
            let default = expand(&default, &context);
            context.entry(format!("inputs.{name}")).or_insert(default);
        }
        let temp = TempDir::new().unwrap();
        let mut outcome = Outcome {
            code: Some(0),
            stdout: String::new(),
            stderr: String::new(),
        };
        for step in steps(&yaml) {
            if outcome.code != Some(0)
                || step
                    .get("if")
                    .is_some_and(|condition| !holds(condition, &context))
            {
                continue;
            }
            if let Some(action) = step.get("uses") {
                self.use_cache(
                    action,
                    expand(&step["path"], &context).into(),
                    &expand(&step["key"], &context),
                );
                continue;
            }
            let ran = self.run_script(&step, &context, temp.path());
            outcome = Outcome {
                code: ran.code,
                stdout: outcome.stdout + &ran.stdout,
                stderr: outcome.stderr + &ran.stderr,
            };
            for line in fs::read_to_string(temp.path().join("output"))
                .unwrap()
                .lines()
            {
                let (name, value) = line.split_once('=').unwrap();
                context.insert(format!("steps.{}.outputs.{name}", step["id"]), value.into());
            }
        }
        let outputs = declared(&yaml, "outputs", "value").into_iter();
        let outputs = outputs
            .map(|(name, value)| (name, expand(&value, &context)))
            .collect();
        Finished {
            outcome,
            outputs,
            summary: fs::read_to_string(temp.path().join("summary")).unwrap(),
            _temp: temp,
        }
    }

    fn run_script(&self, step: &Values, context: &Values, temp: &Path) -> Outcome {
        assert!(
            !step["run"].contains("${{"),
            "an expression in a script's text can inject code"
        );
        let mut command = self.workspace.command("bash");
        command.args([
            "--noprofile",
            "--norc",
            "-eo",
            "pipefail",
            "-c",
            &step["run"],
        ]);
        command.envs([
            ("GITHUB_ACTIONS", "true"),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
        ]);
        command
            .env("GITHUB_ACTION_PATH", self.action)
            .env("RUNNER_TEMP", temp)
            .envs(self.variables.clone());
        for (variable, file) in [
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ] {
            fs::write(temp.join(file), "").unwrap();
            command.env(variable, temp.join(file));
        }
        let own = step
            .iter()
            .filter(|(name, _)| **name == name.to_uppercase());
        command.envs(own.map(|(name, value)| (name, expand(value, context))));
        Outcome::of(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    fn use_cache(&self, action: &str, folder: PathBuf, key: &str) {
        let stored = self.cache.join(key);
        let (from, to) = if action.starts_with("actions/cache/save@") {
            (folder, stored)
        } else {
            (stored, folder)
        };
        if from.exists() {
            assert!(
                self.workspace
                    .command("cp")
                    .arg("-R")
                    .arg(from)
                    .arg(to)
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }
}
