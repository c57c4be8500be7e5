//! GitHub's pull requests.

mod client;
mod location;
mod pulls;

pub use client::{ForgeError, GitHub};
pub use location::{Location, LocationError, owner_and_name};
