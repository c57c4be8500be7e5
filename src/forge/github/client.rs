//! Requests to GitHub's REST API: one at a time, and within its rate limits.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use reqwest::Url;
use serde_json::Value;

use crate::forge::{ForgeError, Location};
use crate::{locked, net};

const ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_WAIT: Duration = Duration::from_secs(90);
/// What GitHub asks for where a secondary limit names no time.
const UNNAMED_WAIT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_CHARS: usize = 400;

pub struct Client {
    octocrab: Octocrab,
    pub location: Location,
    /// A limit that was too long to wait for. GitHub bans clients that keep asking.
    long_limit: Mutex<Option<Limit>>,
}

#[derive(Clone, Copy)]
struct Limit {
    since: Instant,
    length: Duration,
}

pub struct Reply {
    pub json: Value,
    pub headers: HeaderMap,
}

enum AttemptError {
    Final(ForgeError),
    Passing {
        problem: String,
        asked_wait: Duration,
    },
}

impl From<octocrab::Error> for AttemptError {
    fn from(error: octocrab::Error) -> Self {
        Self::Passing {
            problem: net::root_cause(&error),
            asked_wait: Duration::ZERO,
        }
    }
}

impl Client {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        let unavailable =
            |error: &dyn std::error::Error| ForgeError::Unavailable(net::root_cause(error));
        let http = net::client_builder()
            .timeout(timeout)
            .build()
            .map_err(|error| unavailable(&error))?;
        let mut builder = Octocrab::builder()
            .base_uri(location.api.as_str())
            .map_err(|error| unavailable(&error))?
            // Octocrab's own retries come at once, whatever `retry-after` says.
            .add_retry_config(RetryConfig::None);
        if let Some(token) = &location.token {
            builder = builder.personal_token(token.clone());
        }
        let octocrab = builder
            .build_with_reqwest(http)
            .map_err(|error| unavailable(&error))?;
        Ok(Self {
            octocrab,
            location,
            long_limit: Mutex::default(),
        })
    }

    /// The URL of `route` under the repository.
    pub fn url(&self, route: &str) -> Url {
        let mut url = self.location.api.clone();
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!(
            "{base}/repos/{}/{route}",
            self.location.repository
        ));
        url
    }

    /// Repeating a write is safe: a second pull request is refused.
    pub async fn call(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply, ForgeError> {
        if let Some(limit) = *locked(&self.long_limit)
            && let Some(left) = limit.length.checked_sub(limit.since.elapsed())
        {
            return Err(ForgeError::Limited(left));
        }
        let mut attempt = 0;
        loop {
            let (problem, asked_wait) = match self.attempt(&method, url, body).await {
                Ok(reply) => return Ok(reply),
                Err(AttemptError::Final(error)) => return Err(error),
                Err(AttemptError::Passing {
                    problem,
                    asked_wait,
                }) => (problem, asked_wait),
            };
            if asked_wait > MAX_WAIT {
                *locked(&self.long_limit) = Some(Limit {
                    since: Instant::now(),
                    length: asked_wait,
                });
                return Err(ForgeError::Limited(asked_wait));
            }
            let backoff = FIRST_BACKOFF * (1 << attempt);
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(ForgeError::Unavailable(problem));
            }
            tokio::time::sleep(asked_wait.max(backoff)).await;
        }
    }

    async fn attempt(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply, AttemptError> {
        let builder = http::Request::builder().method(method).uri(url.as_str());
        let response = self
            .octocrab
            .execute(self.octocrab.build_request(builder, body)?)
            .await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let json = serde_json::from_str::<Value>(&self.octocrab.body_to_string(response).await?);
        if status.is_success() {
            let not_json =
                |_| AttemptError::Final(ForgeError::Unavailable("its answer is not JSON".into()));
            return Ok(Reply {
                json: json.map_err(not_json)?,
                headers,
            });
        }

        let mut message = message_of(&json.unwrap_or_default());
        if let Some(token) = &self.location.token {
            message = message.replace(token, "***");
        }
        let asked_wait = limit_wait(status, &headers, &message);
        if asked_wait.is_none() && !status.is_server_error() {
            return Err(AttemptError::Final(refusal(status, &message)));
        }
        Err(AttemptError::Passing {
            problem: format!("it answered {}: {message}", status.as_u16()),
            asked_wait: asked_wait.unwrap_or_default(),
        })
    }
}

fn refusal(status: StatusCode, message: &str) -> ForgeError {
    let said = format!("GitHub answered {}: {message}", status.as_u16());
    if message.contains("not permitted to create") {
        ForgeError::Disabled(said)
    } else if status == StatusCode::UNPROCESSABLE_ENTITY {
        ForgeError::Invalid(said)
    } else {
        ForgeError::Denied(said)
    }
}

fn message_of(error: &Value) -> String {
    let details = error["errors"].as_array().into_iter().flatten();
    let parts: Vec<&str> = std::iter::once(error)
        .chain(details)
        .filter_map(|part| part["message"].as_str())
        .collect();
    parts.join(": ").chars().take(MAX_MESSAGE_CHARS).collect()
}

/// How long to wait, if the answer is a rate limit.
fn limit_wait(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
    if !matches!(
        status,
        StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS
    ) {
        return None;
    }
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if number("x-ratelimit-remaining") == Some(0)
        && let Some(reset) = number("x-ratelimit-reset")
    {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        return Some(Duration::from_secs(reset).saturating_sub(now));
    }
    if status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit") {
        return Some(UNNAMED_WAIT);
    }
    None
}
