//! A request to a registry or its token endpoint.

use reqwest::header::HeaderValue;
use reqwest::{Method, Url};

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    /// Sent to `url`'s origin alone.
    pub authorization: Option<HeaderValue>,
    /// The content type and the bytes.
    pub body: Option<(String, Vec<u8>)>,
    pub max_mib: usize,
}

impl Request {
    pub fn new(method: Method, url: Url, accept: &'static str) -> Self {
        Self {
            method,
            url,
            accept,
            authorization: None,
            body: None,
            max_mib: 4,
        }
    }
}
