//! Makes sure a project's published deploy files always pull an image that exists.

mod config;
mod extract;
mod image;
mod report;
mod source;
mod yaml;

/// The path under which standard input is reported.
const STDIN: &str = "-";

/// Compiles a regular expression that is part of the source.
#[allow(clippy::expect_used, reason = "no input reaches this, and tests compile every pattern")]
fn pattern(expression: &str) -> regex::Regex {
    regex::Regex::new(expression).expect("a built-in pattern is valid")
}

/// Parses TOML that is built into the binary.
#[allow(clippy::expect_used, reason = "no input reaches this, and tests parse every table")]
fn built_in<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("built-in data is valid")
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(34), failure_persistence: None, ..Config::default() }
}
