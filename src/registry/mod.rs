//! The OCI distribution API, in layers: `api` and `tags` on `auth`, on `transport`, on
//! `scheduler` and `wire`.

mod api;
mod auth;
mod challenge;
mod client;
mod credentials;
mod download;
mod endpoints;
mod grant;
mod limits;
mod notes;
mod request;
mod response;
mod scheduler;
mod scope;
mod secrets;
mod settings;
#[cfg(test)]
mod simulation;
mod tags;
mod token;
mod transport;
mod wire;

use crate::finding::Failure;
pub use api::PutError;
pub use client::Client;
pub use credentials::Repositories;
pub use endpoints::{CaFileError, Endpoints};
pub use scheduler::DEFAULT_CONCURRENCY;
pub use settings::Settings;
pub use wire::Http;
