//! A request's attempts, with their redirects, deadline and backoff.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Method, Url};
use tokio::time::{Instant, sleep, timeout};

use super::endpoints::Route;
use super::request::HttpRequest;
use super::response::HttpResponse;
use super::scheduler::{AttemptOutcome, FailedAttempt, RequestKind, Scheduler, Turn};
use super::secrets::Secrets;
use super::settings::Log;
use super::wire::{Wire, WireError};
use super::{Failure, Settings};
use crate::image::is_loopback;

const MAX_ATTEMPTS: u32 = 6;
const FIRST_BACKOFF: Duration = Duration::from_millis(125);
/// Retries leave this fraction of the timeout unused, which keeps the whole within it.
const TIMEOUT_MARGIN_DIVISOR: u32 = 20;
/// A read with no answer is sent again after each of these fractions of the timeout.
const HEDGE_DIVISORS: [u32; 2] = [6, 2];
const MAX_REDIRECTS: usize = 10;

/// The HTTP client for one host and its token endpoint. It knows nothing of challenges: it sends
/// the authorization that a request holds, and never to another origin.
pub struct Transport {
    wire: Box<dyn Wire>,
    pub scheduler: Arc<Scheduler>,
    pub secrets: Secrets,
    timeout: Duration,
    log: Log,
}

/// The attempts and time that one request has used. Waits for a turn or a rate limit do not count.
#[derive(Default)]
pub struct RetryUsage {
    attempts: u32,
    time: Duration,
}

impl Transport {
    pub fn new(route: &Route, settings: &Settings) -> Self {
        Self {
            wire: (settings.connect)(route),
            scheduler: Scheduler::new(route, settings),
            secrets: Secrets::default(),
            timeout: settings.timeout,
            log: settings.log.clone(),
        }
    }

    pub fn close_connections(&self) {
        self.wire.reconnect(Instant::now());
    }

    /// The first response that is neither a rate limit nor a server error, for a request whose
    /// authorization does not run out.
    pub async fn send(
        &self,
        repository: &str,
        request: &HttpRequest,
    ) -> Result<HttpResponse, Failure> {
        let mut spent = RetryUsage::default();
        let kind = if request.is_for_token {
            RequestKind::Token
        } else {
            RequestKind::Lookup
        };
        loop {
            let turn = self.scheduler.turn(repository, kind).await?;
            if let Some(response) = self.attempt(turn, request, &mut spent).await? {
                return Ok(response);
            }
        }
    }

    /// Sends `request` once. Returns `None` if it should be retried on another turn.
    pub async fn attempt(
        &self,
        turn: Turn,
        request: &HttpRequest,
        spent: &mut RetryUsage,
    ) -> Result<Option<HttpResponse>, Failure> {
        let budget = self.timeout - self.timeout / TIMEOUT_MARGIN_DIVISOR;
        let started = Instant::now();
        let sending = timeout(
            budget.saturating_sub(spent.time),
            Box::pin(self.send_hedged(request)),
        );
        let outcome = turn.run(sending).await?;
        let is_unreachable = matches!(outcome, Ok(Err(WireError::Unreachable(_))));
        let (problem, response) = match outcome {
            Ok(Ok(response)) if response.is_rate_limit() => {
                turn.end(AttemptOutcome::Refused {
                    retry_after: response.retry_after(),
                    is_for_token: request.is_for_token,
                    problem: &format!("rate limit: {}", response.describe()),
                });
                return Ok(None);
            }
            Ok(Ok(response)) if response.is_transient_error() => {
                (response.describe(), Some(response))
            }
            Ok(Ok(response)) => {
                turn.end(AttemptOutcome::Served {
                    is_multiplexed: response.is_multiplexed,
                    is_token: request.is_for_token && response.status.is_success(),
                });
                return Ok(Some(response));
            }
            Ok(Err(WireError::Permanent(problem))) => {
                return Err(Failure::Unknown(problem));
            }
            Ok(Err(WireError::Unreachable(problem) | WireError::Transient(problem))) => {
                (problem, None)
            }
            Err(_) => {
                let limit = humantime::format_duration(self.timeout);
                (
                    format!("{} did not answer within {limit}", request.url.authority()),
                    None,
                )
            }
        };

        spent.attempts += 1;
        let asked = response.as_ref().and_then(HttpResponse::retry_after);
        let wait = backoff(spent.attempts).max(asked.unwrap_or_default());
        spent.time += started.elapsed() + wait;
        let is_out_of_retries = spent.attempts >= MAX_ATTEMPTS || spent.time >= budget;
        turn.end(AttemptOutcome::Failed(FailedAttempt {
            is_unreachable,
            is_out_of_retries,
            problem: &problem,
        }));
        if is_out_of_retries {
            return Err(Failure::Unknown(problem));
        }
        sleep(wait).await;
        Ok(None)
    }

    /// Sends `request`. A read that stalls is also sent on a new connection, and the first answer wins.
    async fn send_hedged(&self, request: &HttpRequest) -> Result<HttpResponse, WireError> {
        let started = Instant::now();
        let again = async |divisor: u32| {
            sleep(self.timeout / divisor).await;
            self.scheduler.wait_to_send_copy().await;
            self.wire.reconnect(started);
            Box::pin(self.follow_redirects(request)).await
        };
        let is_read = request.method != Method::PUT;
        let [soon, late] = HEDGE_DIVISORS;
        tokio::select! {
            biased;
            outcome = self.follow_redirects(request) => outcome,
            outcome = again(soon), if is_read && !request.may_be_large() => outcome,
            outcome = again(late), if is_read => outcome,
        }
    }

    async fn follow_redirects(&self, request: &HttpRequest) -> Result<HttpResponse, WireError> {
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
                return Err(WireError::Permanent(format!(
                    "{} redirected to {}, which is not followed",
                    response.host(),
                    without_query(&next)
                )));
            }
            url = next;
        }
        Err(WireError::Permanent(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            request.url.authority()
        )))
    }

    async fn exchange(&self, request: &HttpRequest, url: Url) -> Result<HttpResponse, WireError> {
        let (started, shown) = (Instant::now(), without_query(&url));
        let outcome = self.wire.exchange(request, url).await;
        let result = match &outcome {
            Ok(response) => response.status.as_str(),
            Err(
                WireError::Unreachable(problem)
                | WireError::Transient(problem)
                | WireError::Permanent(problem),
            ) => problem,
        };
        let millis = started.elapsed().as_millis();
        (self.log)(&format!(
            "{} {shown} {result} ({millis} ms)",
            request.method
        ));
        let mut response = outcome?;
        if !response.status.is_success() {
            response.body = self.secrets.mask_body(&response.body);
        }
        Ok(response)
    }
}

/// The wait before a retry. It doubles with each attempt, and jitter takes off up to half.
fn backoff(attempts: u32) -> Duration {
    let longest = FIRST_BACKOFF * 2u32.pow(attempts.saturating_sub(1));
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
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

/// `url` for messages and logs, without the query, which is a secret in a signed redirect.
fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
