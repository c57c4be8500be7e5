//! One HTTP exchange, with its redirects, size limit, deadline and retries.

use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Certificate, Method, RequestBuilder, Url, redirect};
use tokio::time::{Instant, sleep, timeout};

use super::endpoints::Route;
use super::request::{Payload, Request};
use super::response::{MAX_ERROR_KIB, Response};
use super::secrets::Secrets;
use super::throttle::{FailedAttempt, Throttle};
use super::{Log, LookupError, Settings};
use crate::image::is_loopback;
use crate::net::{self, root_cause};

const MAX_ATTEMPTS: u32 = 6;
const FIRST_BACKOFF: Duration = Duration::from_millis(125);
/// Retries leave this fraction of the timeout unused, which keeps the whole within it.
const TIMEOUT_MARGIN_DIVISOR: u32 = 20;
/// A read is sent a second time after this fraction of the timeout.
const HEDGE_DELAY_DIVISOR: u32 = 3;
const MAX_REDIRECTS: usize = 10;

/// Why an attempt brought no response.
enum TransportError {
    Transient(String),
    /// Another attempt would end alike.
    Permanent(String),
}

/// The HTTP client for one host and its token endpoint. It knows nothing of challenges: it sends
/// the authorization that a request holds, and never to another origin.
pub struct Transport {
    http: reqwest::Client,
    pub throttle: Throttle,
    pub secrets: Secrets,
    timeout: Duration,
    log: Log,
}

impl Transport {
    pub fn new(route: &Route, settings: &Settings) -> Result<Self, LookupError> {
        let http = http_client(route).map_err(|error| {
            let cause = root_cause(&error);
            LookupError::Unavailable(format!("no HTTP client could be set up: {cause}"))
        })?;
        Ok(Self {
            http,
            throttle: Throttle::new(settings.concurrency),
            secrets: Secrets::default(),
            timeout: settings.timeout,
            log: settings.log.clone(),
        })
    }

    /// The first response that is neither a rate limit nor a server error. `on_failed_attempt` lets
    /// requests that wait for this one go ahead while it is retried.
    pub async fn send(
        &self,
        request: &Request,
        on_failed_attempt: &(dyn Fn() + Sync),
    ) -> Result<Response, LookupError> {
        tokio::select! {
            biased;
            error = self.throttle.wait_until_given_up() => Err(error),
            outcome = self.send_with_retries(request, on_failed_attempt) => outcome,
        }
    }

    async fn send_with_retries(
        &self,
        request: &Request,
        on_failed_attempt: &(dyn Fn() + Sync),
    ) -> Result<Response, LookupError> {
        let budget = self.timeout - self.timeout / TIMEOUT_MARGIN_DIVISOR;
        let mut time_left = budget;
        let mut attempts = 0;
        let mut successes_seen = self.throttle.successes();
        loop {
            // Time spent in the queue is not the request's own.
            let permit = self.throttle.acquire().await;
            let started = Instant::now();
            let outcome = self.attempt(request, time_left).await;
            drop(permit);
            let took = started.elapsed();
            time_left = time_left.saturating_sub(took);

            let mut failed = match outcome {
                Ok(response) if response.is_rate_limit() || response.is_transient_error() => {
                    FailedAttempt::from_response(&response)
                }
                Ok(response) => {
                    self.throttle.record_success();
                    return Ok(response);
                }
                Err(TransportError::Transient(problem)) => FailedAttempt::without_response(problem),
                Err(TransportError::Permanent(problem)) => {
                    return Err(LookupError::Unavailable(problem));
                }
            };
            on_failed_attempt();

            // A host that limits us but serves others is making progress, and our turn will come.
            let mut others_got_through = false;
            if failed.is_rate_limit {
                let successes = self.throttle.successes();
                others_got_through = successes != successes_seen;
                successes_seen = successes;
            }
            let earlier_attempts = attempts;
            if !others_got_through {
                attempts += 1;
            }

            let wait = backoff(attempts).max(failed.retry_after.unwrap_or_default());
            if attempts >= MAX_ATTEMPTS || wait >= time_left {
                if let Some(asked) = failed.retry_after
                    && asked >= time_left
                {
                    failed.problem += &format!(", and asked for a wait of {}s", asked.as_secs());
                }
                let spent = budget.saturating_sub(time_left);
                self.throttle.record_failed_request(&failed, spent);
                return Err(LookupError::Unavailable(failed.problem));
            }
            let max_outage = budget.saturating_sub(took + wait);
            self.throttle
                .record_failed_attempt(&failed, earlier_attempts, max_outage);
            if failed.is_rate_limit {
                self.throttle.slow_down(wait);
            }
            sleep(wait).await;
            time_left -= wait;
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        time_left: Duration,
    ) -> Result<Response, TransportError> {
        match timeout(time_left, self.send_hedged(request)).await {
            Ok(outcome) => outcome,
            Err(_) => Err(TransportError::Transient(format!(
                "{} did not answer within {}",
                request.url.authority(),
                humantime::format_duration(self.timeout)
            ))),
        }
    }

    /// A read that stalls is sent again beside the first, which may be merely slow.
    async fn send_hedged(&self, request: &Request) -> Result<Response, TransportError> {
        let is_read = request.method != Method::PUT;
        let second = async {
            sleep(self.timeout / HEDGE_DELAY_DIVISOR).await;
            Box::pin(self.follow_redirects(request)).await
        };
        tokio::select! {
            outcome = self.follow_redirects(request) => outcome,
            outcome = second, if is_read => outcome,
        }
    }

    async fn follow_redirects(&self, request: &Request) -> Result<Response, TransportError> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(request, url).await?;
            let Some(next) = response.redirect_target() else {
                return Ok(response);
            };
            // The body of a POST holds an identity token.
            let would_leak_body =
                request.method == Method::POST && next.origin() != request.url.origin();
            if would_leak_body || !is_safe_to_follow(&request.url, &next) {
                return Err(TransportError::Permanent(format!(
                    "{} redirected to {}, which is not followed",
                    response.host(),
                    without_query(&next)
                )));
            }
            url = next;
        }
        Err(TransportError::Permanent(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            request.url.authority()
        )))
    }

    /// Sends `request` once, to `url`, which differs from its own after a redirect.
    async fn exchange(&self, request: &Request, url: Url) -> Result<Response, TransportError> {
        let started = Instant::now();
        let log = |result: &str| {
            let millis = started.elapsed().as_millis();
            let url = without_query(&url);
            (self.log)(&format!("{} {url} {result} ({millis} ms)", request.method));
        };
        let fail = |error: reqwest::Error| {
            let cause = root_cause(&error.without_url());
            log(&cause);
            connection_error(&url, &cause)
        };

        let mut response = self.build(request, &url).send().await.map_err(fail)?;
        self.throttle.record_contact();
        let status = response.status();
        let mut body = Vec::new();
        let mut is_truncated = false;
        while let Some(chunk) = response.chunk().await.map_err(fail)? {
            body.extend_from_slice(&chunk);
            if !status.is_success() && body.len() > MAX_ERROR_KIB * 1024 {
                is_truncated = true;
                break;
            }
            if body.len() > request.max_response_mib * 1024 * 1024 {
                return Err(TransportError::Permanent(format!(
                    "the answer is larger than the limit of {} MiB",
                    request.max_response_mib
                )));
            }
        }
        log(status.as_str());
        if !status.is_success() {
            body = self.secrets.mask_body(&body);
        }
        Ok(Response {
            status,
            headers: std::mem::take(response.headers_mut()),
            body,
            is_truncated,
            url,
        })
    }

    fn build(&self, request: &Request, url: &Url) -> RequestBuilder {
        let mut builder = self
            .http
            .request(request.method.clone(), url.clone())
            .header(ACCEPT, request.accept);
        if let Some(authorization) = &request.authorization
            && url.origin() == request.url.origin()
        {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        match &request.payload {
            Some(Payload::Bytes {
                content_type,
                bytes,
            }) => builder
                .header(CONTENT_TYPE, content_type)
                .body(bytes.clone()),
            Some(Payload::Form(fields)) => builder.form(fields),
            None => builder,
        }
    }
}

fn http_client(route: &Route) -> reqwest::Result<reqwest::Client> {
    let certificates = match &route.certificates {
        Some(pem) => Certificate::from_pem_bundle(pem).unwrap_or_default(),
        None => Vec::new(),
    };
    let builder = || net::client_builder().redirect(redirect::Policy::none());
    // A machine with no system roots can still speak plain HTTP, or trust the ca-file.
    builder()
        .tls_certs_merge(certificates.clone())
        .build()
        .or_else(|_| builder().tls_certs_only(certificates).build())
}

/// Doubles with each attempt, less up to half of it as jitter.
fn backoff(attempts: u32) -> Duration {
    let longest = FIRST_BACKOFF * 2u32.pow(attempts.saturating_sub(1));
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}

fn connection_error(url: &Url, cause: &str) -> TransportError {
    let problem = format!("{} could not be reached: {cause}", url.authority());
    // reqwest has no error kind for a certificate that the TLS library rejects.
    if cause.contains("certificate") {
        TransportError::Permanent(problem + "; for a private CA, set `ca-file`")
    } else {
        TransportError::Transient(problem)
    }
}

/// Whether a registry at `from` may send us on to `to`: never from HTTPS down to plain HTTP.
pub fn is_safe_to_follow(from: &Url, to: &Url) -> bool {
    if !to.username().is_empty() || to.password().is_some() {
        return false;
    }
    let stays_on_loopback = is_loopback(from.authority()) && is_loopback(to.authority());
    match to.scheme() {
        "https" => true,
        "http" => from.scheme() == "http" || stays_on_loopback,
        _ => false,
    }
}

/// For messages: the query of a signed redirect is a secret.
fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
