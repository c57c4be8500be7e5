//! One request and its response, over the connections to a host.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Certificate, RequestBuilder, Url, Version, redirect};
use tokio::time::Instant;

use super::endpoints::Route;
use super::request::{HttpRequest, Payload};
use super::response::{HttpResponse, MAX_ERROR_KIB};
use crate::locked;
use crate::net::{self, root_cause};

/// An idle HTTP/2 connection is pinged this often, and has as long to answer.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// Why an attempt brought no response.
pub enum WireError {
    /// The host took no connection.
    Unreachable(String),
    Transient(String),
    /// A retry would fail in the same way.
    Permanent(String),
}

/// The network, which the simulation stands in for.
pub trait Wire: Send + Sync {
    /// Sends `request` to `url`, which differs from its own after a redirect.
    fn exchange<'a>(
        &'a self,
        request: &'a HttpRequest,
        url: Url,
    ) -> BoxFuture<'a, Result<HttpResponse, WireError>>;

    /// Later requests get new connections, unless those in use are younger than `time`.
    fn reconnect(&self, time: Instant);
}

pub struct Http {
    certificates: Vec<Certificate>,
    /// The current client, and when it was created.
    client: Mutex<Option<(reqwest::Client, Instant)>>,
}

impl Http {
    pub fn boxed(route: &Route) -> Box<dyn Wire> {
        let pem = route.certificates.as_deref().unwrap_or_default();
        Box::new(Self {
            certificates: Certificate::from_pem_bundle(pem).unwrap_or_default(),
            client: Mutex::default(),
        })
    }

    fn client(&self) -> Result<reqwest::Client, WireError> {
        let mut current = locked(&self.client);
        if let Some((client, _)) = &*current {
            return Ok(client.clone());
        }
        let made = Instant::now();
        let builder = || {
            net::client_builder()
                .redirect(redirect::Policy::none())
                .http2_keep_alive_interval(PING_INTERVAL)
                .http2_keep_alive_timeout(PING_INTERVAL)
                .http2_keep_alive_while_idle(true)
        };
        // A machine with no system roots can still speak plain HTTP, or trust the ca-file.
        let client = builder()
            .tls_certs_merge(self.certificates.clone())
            .build()
            .or_else(|_| builder().tls_certs_only(self.certificates.clone()).build())
            .map_err(|error| {
                WireError::Permanent(format!(
                    "no HTTP client could be set up: {}",
                    root_cause(&error)
                ))
            })?;
        *current = Some((client.clone(), made));
        Ok(client)
    }

    fn build(&self, request: &HttpRequest, url: &Url) -> Result<RequestBuilder, WireError> {
        let mut builder = self
            .client()?
            .request(request.method.clone(), url.clone())
            .header(ACCEPT, request.accept);
        if let Some(authorization) = &request.authorization
            && url.origin() == request.url.origin()
        {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        Ok(match &request.payload {
            Some(Payload::Bytes {
                content_type,
                bytes,
            }) => builder
                .header(CONTENT_TYPE, content_type)
                .body(bytes.clone()),
            Some(Payload::Form(fields)) => builder.form(fields),
            None => builder,
        })
    }

    async fn send(&self, request: &HttpRequest, url: Url) -> Result<HttpResponse, WireError> {
        let sent = Instant::now();
        let fail = |error: reqwest::Error| connection_error(&url, error);
        let mut response = self.build(request, &url)?.send().await.map_err(fail)?;
        let status = response.status();
        let mut body = Vec::new();
        let mut is_truncated = false;
        while !(request.skips_body && status.is_success())
            && let Some(chunk) = response.chunk().await.map_err(fail)?
        {
            body.extend_from_slice(&chunk);
            if !status.is_success() && body.len() > MAX_ERROR_KIB * 1024 {
                is_truncated = true;
                break;
            }
            if body.len() > request.max_response_mib * 1024 * 1024 {
                return Err(WireError::Permanent(format!(
                    "the answer is larger than the limit of {} MiB",
                    request.max_response_mib
                )));
            }
        }
        Ok(HttpResponse {
            status,
            is_multiplexed: response.version() == Version::HTTP_2,
            headers: std::mem::take(response.headers_mut()),
            body,
            is_truncated,
            url,
            sent,
        })
    }
}

impl Wire for Http {
    fn exchange<'a>(
        &'a self,
        request: &'a HttpRequest,
        url: Url,
    ) -> BoxFuture<'a, Result<HttpResponse, WireError>> {
        Box::pin(self.send(request, url))
    }

    fn reconnect(&self, time: Instant) {
        locked(&self.client).take_if(|(_, made)| *made <= time);
    }
}

fn connection_error(url: &Url, error: reqwest::Error) -> WireError {
    let is_connect = error.is_connect();
    let cause = root_cause(&error.without_url());
    let problem = format!("{} could not be reached: {cause}", url.authority());
    // reqwest has no error kind for a certificate that the TLS library rejects.
    if cause.contains("certificate") {
        WireError::Permanent(problem + "; for a private CA, set `ca-file`")
    } else if is_connect {
        WireError::Unreachable(problem)
    } else {
        WireError::Transient(problem)
    }
}
