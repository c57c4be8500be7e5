//! The places that install a chart from a repository: a chart's dependencies, the releases of
//! Flux, Argo CD, helmfile and kustomize, and the commands in a doc.

mod commands;
mod flux;
mod install;
mod releases;
mod values;

pub use commands::{documented_charts, in_commands};
pub use flux::Flux;
pub use install::{Install, Manner, Spelled};
pub use releases::in_release_file;
