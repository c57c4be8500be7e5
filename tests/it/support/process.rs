//! A server that runs as a program of its own, with its logs in a temporary folder.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::http::Request;

/// Stops when dropped.
pub struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    pub fn start(command: &mut Command, folder: TempDir) -> Self {
        let log = |name| File::create(folder.path().join(name)).unwrap();
        let child = command
            .stdout(log("stdout"))
            .stderr(log("stderr"))
            .spawn()
            .unwrap();
        Self { child, folder }
    }

    pub fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// False if it exits first.
    pub fn comes_up(&mut self, is_up: impl Fn(&Self) -> bool) -> bool {
        let started = Instant::now();
        while !is_up(self) {
            if self.child.try_wait().unwrap().is_some() {
                return false;
            }
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "the server hangs: {}",
                self.log("stderr")
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// From an access log in the common format.
    pub fn requests(&self) -> Vec<Request> {
        let request = |line: &str| {
            let mut words = line.split('"').nth(1)?.split(' ');
            let request = Request::new(words.next()?, words.next()?);
            Some(Request {
                version: words.next()?.into(),
                ..request
            })
        };
        self.log("stdout").lines().filter_map(request).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
