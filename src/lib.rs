//! Makes sure a project's published deploy files always pull an image that exists.
//!
//! Open a [`Project`] with some [`Options`], run a command on it, and read its [`Report`].
//! [`Project::list`], [`Project::check`] and [`Project::publish`] each have an example.

#![warn(missing_debug_implementations)]
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

pub mod cli;
mod commands;
mod config;
mod extract;
mod finding;
mod forge;
mod git;
mod history;
mod image;
mod judge;
mod net;
mod output;
mod plan;
mod preflight;
mod project;
mod registry;
mod report;
mod source;
mod text;
mod words;
mod worktree;
mod yaml;

pub use commands::{Error, ErrorKind, Options};
pub use config::{Endpoint, EndpointError, Style};
pub use extract::ReferenceKind;
pub use finding::{Finding, Severity};
pub use forge::ForgeKind;
pub use image::{
    Digest, ImageRef, Line, LineError, NameError, Platform, PlatformError, Repository, Tag, TagKind,
};
pub use output::Format;
pub use plan::check::Status;
pub use plan::rewrite::Basis;
pub use plan::tags::TagState;
pub use project::Project;
pub use report::{Action, EditRow, PullRequestRow, ReferenceRow, Report, TagRow};

/// Compiles a regular expression that is part of the source.
#[allow(
    clippy::expect_used,
    reason = "no input reaches this, and tests compile every pattern"
)]
fn pattern(expression: &str) -> regex::Regex {
    regex::Regex::new(expression).expect("a built-in pattern is valid")
}

/// Parses TOML that is built into the binary.
#[allow(
    clippy::expect_used,
    reason = "no input reaches this, and tests parse every table"
)]
fn built_in<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("built-in data is valid")
}

/// An environment variable that is set and not empty, as CI systems leave many.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Locks a mutex. Poisoning needs a panic, after which the data is still the best there is.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(34),
        failure_persistence: None,
        ..Config::default()
    }
}
