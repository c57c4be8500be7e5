//! A request to a registry or its token endpoint.

use reqwest::header::HeaderValue;
use reqwest::{Method, Url};

/// The size limit for a manifest, an image config or a token.
const MAX_RESPONSE_MIB: usize = 4;

/// A request that can be sent any number of times.
#[derive(Clone)]
pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    /// This header is sent only to the origin of `url`, not to where it redirects.
    pub authorization: Option<HeaderValue>,
    pub payload: Option<Payload>,
    /// A larger response fails the request.
    pub max_response_mib: usize,
    /// Only the status is wanted, so the body of a success is not read.
    pub skips_body: bool,
    pub is_for_token: bool,
}

#[derive(Clone)]
pub enum Payload {
    Bytes {
        content_type: String,
        bytes: Vec<u8>,
    },
    Form(Vec<(String, String)>),
}

impl HttpRequest {
    pub fn new(method: Method, url: Url, accept: &'static str) -> Self {
        Self {
            method,
            url,
            accept,
            authorization: None,
            payload: None,
            max_response_mib: MAX_RESPONSE_MIB,
            skips_body: false,
            is_for_token: false,
        }
    }

    pub fn may_be_large(&self) -> bool {
        self.max_response_mib > MAX_RESPONSE_MIB
    }
}
