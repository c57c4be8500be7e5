//! A project in a temporary folder, usually a git repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A folder for the working tree, with an empty HOME and room for a bare remote beside it.
pub struct Project {
    root: TempDir,
}

impl Project {
    /// A git repository on `main`, with no commit yet.
    pub fn new() -> Self {
        let project = Self::without_git();
        project.git(&["init", "-q", "--template=", "-b", "main"]);
        project
    }

    pub fn without_git() -> Self {
        let project = Self {
            root: TempDir::new().unwrap(),
        };
        fs::create_dir(project.dir()).unwrap();
        fs::create_dir(project.home()).unwrap();
        project
    }

    /// A git repository on `main` with these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (path, text) in files {
            project.write(path, text);
        }
        project.commit("Start");
        project
    }

    /// A git repository on `main` with a copy of `folder` committed.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::new();
        project.copy(folder, Path::new(""));
        project.commit("Start");
        project
    }

    fn copy(&self, from: &Path, to: &Path) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let to = to.join(entry.file_name());
            if entry.path().is_dir() {
                self.copy(&entry.path(), &to);
            } else {
                self.write(to, fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn dir(&self) -> PathBuf {
        self.root.path().join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir().join(path)
    }

    /// `path` is relative to the working tree, or absolute. Folders are made as needed.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    /// Commits every change, even none.
    pub fn commit(&self, message: &str) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self
    }

    /// Makes branches at HEAD, without leaving the current one.
    pub fn branches(&self, names: &[&str]) -> &Self {
        for name in names {
            self.git(&["branch", name]);
        }
        self
    }

    pub fn checkout(&self, branch: &str) -> &Self {
        self.git(&["checkout", "-q", branch]);
        self
    }

    /// Makes a bare repository the remote `origin`, pushes every branch and tag to it, and returns its path.
    pub fn add_remote(&self) -> PathBuf {
        let remote = self.root.path().join("origin.git");
        let path = remote.to_str().unwrap();
        self.git(&["clone", "-q", "--bare", "--template=", ".", path]);
        self.git(&["remote", "add", "origin", path]);
        self.git(&["fetch", "-q", "origin"]);
        self.git(&["remote", "set-head", "origin", "--auto"]);
        remote
    }

    /// Runs git in the working tree; returns its output without the last newline.
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .trim_end_matches('\n')
            .to_owned()
    }

    /// Runs git with a remote on a loopback server, which [`Self::git`] refuses.
    pub fn git_over_http(&self, arguments: &str) {
        let output = self
            .command("git")
            .args(arguments.split(' '))
            .env("GIT_ALLOW_PROTOCOL", "http")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// A command in the working tree that inherits no token, proxy or setting of the person who runs it.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir())
            .env_clear()
            .env("HOME", self.home())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("GIT_ALLOW_PROTOCOL", "file")
            .env("GIT_CEILING_DIRECTORIES", self.root.path());
        command.envs(
            ["PATH", "SYSTEMROOT", "TMPDIR"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }
}
