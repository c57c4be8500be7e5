//! The rights that a request needs, and the authorization that gives them.

use std::sync::atomic::AtomicBool;

use reqwest::header::HeaderValue;
use tokio::time::Instant;

use super::LookupError;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Pull,
    Push,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub repository: String,
    pub access: Access,
    pub is_anonymous: bool,
}

pub struct Grant {
    pub header: Result<HeaderValue, LookupError>,
    pub expires: Instant,
    /// It has been accepted before, so a 401 now means that it ran out.
    pub is_proven: AtomicBool,
}
