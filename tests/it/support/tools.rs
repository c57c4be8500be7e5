//! Programs and data from outside the project.

use std::env;
use std::path::{Path, PathBuf};

/// Finds a program on PATH. Without it a test is skipped, except in CI, where it fails.
pub fn tool(name: &str) -> Option<PathBuf> {
    let found = env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    if found.is_none() {
        assert!(
            env::var_os("CI").is_none(),
            "`{name}` must be installed in CI"
        );
        eprintln!("skipped: `{name}` is not installed");
    }
    found
}

/// A path in the folder of third-party data beside the checkout. A test that reads it is `#[ignore]`d.
pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    assert!(path.exists(), "there is no {}", path.display());
    path
}
