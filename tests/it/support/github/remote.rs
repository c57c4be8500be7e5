//! The bare repository behind the stand-in, and what people do to it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::Project;

/// Refuses what GitHub refuses from `GITHUB_TOKEN`.
const PRE_RECEIVE: &str = r#"
while read -r old new ref; do
  case $new in *[!0]*) ;; *) continue ;; esac
  file=$(git log --format= --name-only "$new" --not --all -- .github/workflows | head -n 1)
  if [ -n "$file" ] && [ -z "$PUSHED_BY_A_PERSON" ]; then
    echo "refusing to allow a GitHub App to create or update workflow \`$file\` without \`workflows\` permission"
    exit 1
  fi
done"#;

pub struct Remote {
    path: PathBuf,
    /// Lends its clean environment to git.
    shell: Project,
}

impl Remote {
    /// Becomes `project`'s `origin`.
    pub fn of(project: &Project) -> Self {
        let remote = Self {
            path: project.add_remote(),
            shell: Project::without_git(),
        };
        remote.hook("pre-receive", "");
        remote.hook("post-receive", "");
        remote
    }

    /// Adds `script` to one of git's receiving hooks, in place of any earlier one.
    pub fn hook(&self, name: &str, script: &str) {
        let standing = match name {
            "pre-receive" => PRE_RECEIVE,
            "post-receive" => "cat >>pushes",
            _ => "",
        };
        let file = self.path.join("hooks").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, format!("#!/bin/sh\n{standing}\n{script}\n")).unwrap();
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.shell
            .git(&[&["-C", self.path.to_str().unwrap()], args].concat())
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        Some(self.git(&[
            "for-each-ref",
            "--format=%(objectname)",
            &format!("refs/heads/{branch}"),
        ]))
        .filter(|commit| !commit.is_empty())
    }

    /// The branches under `tagbuoy/`.
    pub fn proposals(&self) -> Vec<String> {
        self.git(&[
            "for-each-ref",
            "--format=%(refname:short)",
            "refs/heads/tagbuoy",
        ])
        .lines()
        .map(Into::into)
        .collect()
    }

    /// Without the final newline.
    pub fn file(&self, branch: &str, path: &str) -> String {
        self.git(&["show", &format!("{branch}:{path}")])
    }

    /// How many commits `head` has that `base` lacks; none if it is no commit.
    pub fn ahead(&self, base: &str, head: &str) -> usize {
        if head.bytes().all(|digit| digit == b'0') {
            return 0;
        }
        self.git(&["rev-list", "--count", &format!("{base}..{head}")])
            .parse()
            .unwrap()
    }

    /// Every accepted update, oldest first, as the branch and its new commit (zeros for a deletion).
    pub fn pushes(&self) -> Vec<(String, String)> {
        let log = fs::read_to_string(self.path.join("pushes")).unwrap_or_default();
        let update = |line: &str| {
            let (_, rest) = line.split_once(' ')?;
            let (commit, name) = rest.split_once(' ')?;
            Some((
                name.trim_start_matches("refs/heads/").to_owned(),
                commit.to_owned(),
            ))
        };
        log.lines().filter_map(update).collect()
    }

    /// A new clone; `options` are git's, such as `--depth=1`.
    pub fn clone_with(&self, options: &[&str]) -> Project {
        let (clone, url) = (
            Project::without_git(),
            format!("file://{}", self.path.display()),
        );
        clone.git(&[&["clone", "-q", "--template="], options, &[&url, "."]].concat());
        clone
    }

    /// A person checks out `branch`, does `work`, and pushes the result by force. Returns the new tip.
    pub fn person(&self, branch: &str, work: impl FnOnce(&Project)) -> String {
        let clone = self.clone_with(&["--branch", branch]);
        work(&clone);
        let mut push = clone.command("git");
        let pushed = push
            .args(["push", "-qf", "origin", "HEAD"])
            .env("PUSHED_BY_A_PERSON", "1")
            .output()
            .unwrap();
        assert!(
            pushed.status.success(),
            "{}",
            String::from_utf8_lossy(&pushed.stderr)
        );
        clone.git(&["rev-parse", "HEAD"])
    }

    /// A person commits one file on `branch`.
    pub fn commit(&self, branch: &str, path: &str, text: &str) -> String {
        self.person(branch, |clone| {
            clone.write(path, text).commit("Work by a person");
        })
    }
}
