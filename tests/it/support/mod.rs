//! Loopback servers, temporary projects, and a runner for the binary.
//!
//! ```ignore
//! on_both(|registry| {
//!     registry.seed("ghcr.io/acme/ccm", ["v1.0.0"]);
//!     let project = Project::with(&[("pod.yaml", "image: ghcr.io/acme/ccm:v1.0.1\n")]);
//!     let outcome = project.tagbuoy("check").against(registry).json().exits(1);
//!     assert_eq!(outcome.rows("findings", "rule path line"), ["missing pod.yaml 1"]);
//! });
//! ```
#![allow(
    dead_code,
    unused_imports,
    reason = "the demo and the benchmarks use parts that the tests do not"
)]

pub mod charts;
mod distribution;
mod gitea;
pub mod github;
pub mod gitlab;
pub mod http;
pub mod http2;
mod outcome;
mod process;
mod project;
pub mod registry;
mod runner;
mod tls;
mod tools;

pub use distribution::{distribution, on_both, secured_distribution};
pub use gitea::Gitea;
pub use http::{Request, Response, Server};
pub use outcome::Outcome;
pub use project::Project;
pub use registry::*;
pub use runner::Run;
pub use tools::{shared, tool};

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(34),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Default::default()
    }
}
