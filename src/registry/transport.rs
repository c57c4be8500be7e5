//! One HTTP exchange, with its redirects, size limit, deadline and retries.

use std::error::Error;
use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Certificate, Method, StatusCode, Url};
use tokio::time::{Instant, sleep, timeout};

use super::LookupError;
use super::endpoints::Route;
use super::request::Request;
use super::response::Answer;
use super::secrets::Secrets;
use super::throttle::Throttle;
use super::{Log, Settings};
use crate::image::is_loopback;

const ATTEMPTS: u32 = 6;
const FIRST_BACKOFF: Duration = Duration::from_millis(125);
const MAX_REDIRECTS: usize = 10;
const MAX_ERROR_BYTES: usize = 64 * 1024;

enum Fault {
    Transient(String),
    Lasting(String),
}

pub struct Transport {
    http: reqwest::Client,
    pub throttle: Throttle,
    pub secrets: Secrets,
    timeout: Duration,
    log: Log,
}

impl Transport {
    pub fn new(route: &Route, settings: &Settings) -> Result<Self, LookupError> {
        let builder = || crate::net::client_builder().redirect(reqwest::redirect::Policy::none());
        let extra = || {
            route
                .certificates
                .iter()
                .flat_map(|pem| Certificate::from_pem_bundle(pem).unwrap_or_default())
        };
        // A machine with no system roots can still speak plain HTTP, or trust the ca-file.
        let http = builder()
            .tls_certs_merge(extra())
            .build()
            .or_else(|_| builder().tls_certs_only(extra()).build());
        let http = http.map_err(|error| {
            LookupError::Unavailable(format!("no HTTP client could be set up: {}", cause(&error)))
        })?;
        Ok(Self {
            http,
            throttle: Throttle::new(settings.concurrency),
            secrets: Secrets::default(),
            timeout: settings.timeout,
            log: settings.log.clone(),
        })
    }

    /// The first answer that is neither a rate limit nor a server error. `on_contact` is called
    /// when the first try has failed, so that requests which wait for this one can go ahead.
    pub async fn send(
        &self,
        request: &Request,
        on_contact: &mut (dyn FnMut() + Send),
    ) -> Result<Answer, LookupError> {
        tokio::select! {
            biased;
            failure = self.throttle.given_up() => Err(failure),
            outcome = self.retry(request, on_contact) => outcome,
        }
    }

    async fn retry(
        &self,
        request: &Request,
        on_contact: &mut (dyn FnMut() + Send),
    ) -> Result<Answer, LookupError> {
        // Time spent in the queue is not the request's own. The margin keeps the whole within the timeout.
        let budget = self.timeout - self.timeout / 20;
        let mut left = budget;
        let (mut attempt, mut successes) = (0, self.throttle.successes());
        loop {
            let permit = self.throttle.enter().await;
            let started = Instant::now();
            let outcome = self.attempt(request, left).await;
            drop(permit);
            left = left.saturating_sub(started.elapsed());
            let (problem, asked, is_limited) = match outcome {
                Ok(answer) if answer.is_rate_limit() => (
                    format!("rate limit: {}", answer.describe()),
                    answer.retry_after(),
                    true,
                ),
                Ok(answer) if is_server_trouble(answer.status) => {
                    (answer.describe(), answer.retry_after(), false)
                }
                Ok(answer) => {
                    self.throttle.succeeded();
                    return Ok(answer);
                }
                Err(Fault::Lasting(problem)) => return Err(LookupError::Unavailable(problem)),
                Err(Fault::Transient(problem)) => (problem, None, false),
            };
            on_contact();
            let (is_first_try, took) = (attempt == 0, started.elapsed());
            // A host that limits us but serves others is making progress, and our turn will come.
            let is_progressing = is_limited
                && std::mem::replace(&mut successes, self.throttle.successes()) != successes;
            attempt += u32::from(!is_progressing);
            let backoff = (FIRST_BACKOFF * (1 << attempt.saturating_sub(1)))
                .mul_f64(0.5 + fastrand::f64() / 2.0);
            let wait = backoff.max(asked.unwrap_or_default());
            if attempt >= ATTEMPTS || wait >= left {
                let told = asked
                    .filter(|asked| *asked >= left)
                    .map(|asked| format!(", and asked for a wait of {}s", asked.as_secs()));
                let failure = LookupError::Unavailable(problem + &told.unwrap_or_default());
                self.throttle
                    .struck(&failure, budget.saturating_sub(left), is_limited);
                return Err(failure);
            }
            self.throttle.stumbled(
                &problem,
                is_first_try,
                budget.saturating_sub(took + wait),
                is_limited,
            );
            if is_limited {
                self.throttle.slow_down(wait);
            }
            sleep(wait).await;
            left -= wait;
        }
    }

    /// A read that stalls is sent again beside the first, which may be merely slow.
    async fn attempt(&self, request: &Request, left: Duration) -> Result<Answer, Fault> {
        let second = async {
            sleep(if request.method == Method::PUT {
                Duration::MAX
            } else {
                self.timeout / 3
            })
            .await;
            Box::pin(self.follow(request)).await
        };
        let first_to_finish = async {
            tokio::select! {
                outcome = self.follow(request) => outcome,
                outcome = second => outcome,
            }
        };
        let late = || {
            format!(
                "{} did not answer within {}",
                request.url.authority(),
                humantime::format_duration(self.timeout)
            )
        };
        timeout(left, first_to_finish)
            .await
            .unwrap_or_else(|_| Err(Fault::Transient(late())))
    }

    async fn follow(&self, request: &Request) -> Result<Answer, Fault> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.exchange(request, url).await?;
            let location = answer
                .header("location")
                .filter(|_| answer.status.is_redirection());
            let Some(next) = location.and_then(|location| answer.url.join(location).ok()) else {
                return Ok(answer);
            };
            if !may_go(&request.url, &next)
                || (request.method == Method::POST && next.origin() != request.url.origin())
            {
                return Err(Fault::Lasting(format!(
                    "{} redirected to {}, which is not followed",
                    answer.url.authority(),
                    shown(&next)
                )));
            }
            url = next;
        }
        Err(Fault::Lasting(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            request.url.authority()
        )))
    }

    async fn exchange(&self, request: &Request, url: Url) -> Result<Answer, Fault> {
        let mut builder = self
            .http
            .request(request.method.clone(), url.clone())
            .header(ACCEPT, request.accept);
        if let Some(authorization) = request
            .authorization
            .as_ref()
            .filter(|_| url.origin() == request.url.origin())
        {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        if let Some((content_type, bytes)) = &request.body {
            builder = builder
                .header(CONTENT_TYPE, content_type)
                .body(bytes.clone());
        }
        let started = Instant::now();
        let log = |result: &str| {
            (self.log)(&format!(
                "{} {} {result} ({} ms)",
                request.method,
                shown(&url),
                started.elapsed().as_millis()
            ))
        };
        let fault = |error: reqwest::Error| {
            let cause = cause(&error.without_url());
            log(&cause);
            let problem = format!(
                "{} could not be reached: {cause}",
                url.host_str().map_or("", |_| url.authority())
            );
            if cause.contains("certificate") {
                Fault::Lasting(problem + "; for a private CA, set `ca-file`")
            } else {
                Fault::Transient(problem)
            }
        };
        let mut response = builder.send().await.map_err(fault)?;
        self.throttle.answered();
        let (status, mut body) = (response.status(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(fault)? {
            body.extend_from_slice(&chunk);
            if !status.is_success() && body.len() > MAX_ERROR_BYTES {
                break;
            }
            if body.len() > request.max_mib << 20 {
                return Err(Fault::Lasting(format!(
                    "the answer is larger than the limit of {} MiB",
                    request.max_mib
                )));
            }
        }
        log(status.as_str());
        if !status.is_success() {
            body = self.secrets.mask_body(&body);
        }
        Ok(Answer {
            status,
            headers: std::mem::take(response.headers_mut()),
            body,
            url,
        })
    }
}

fn is_server_trouble(status: StatusCode) -> bool {
    (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
        || status == StatusCode::REQUEST_TIMEOUT
}

/// Whether a registry at `from` may send us on to `to`: never from HTTPS down to plain HTTP.
pub fn may_go(from: &Url, to: &Url) -> bool {
    let is_plain_allowed =
        from.scheme() == "http" || (is_loopback(to.authority()) && is_loopback(from.authority()));
    to.username().is_empty()
        && to.password().is_none()
        && (to.scheme() == "https" || (to.scheme() == "http" && is_plain_allowed))
}

/// Without the query, which in a signed redirect is a secret.
fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
