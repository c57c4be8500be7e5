//! Requests to GitHub's REST API: one at a time, and within its rate limits.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use reqwest::Url;
use serde_json::Value;

use super::Location;
use crate::locked;

const ATTEMPTS: u32 = 5;
const MAX_WAIT: Duration = Duration::from_secs(90);

#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    #[error("GitHub answered {}: {message}", status.as_u16())]
    Refused { status: StatusCode, message: String },
    #[error("GitHub could not be used: {0}")]
    Unavailable(String),
    #[error("GitHub's rate limit lifts in {}s", .0.as_secs())]
    Limited(Duration),
}

pub struct GitHub {
    octocrab: Octocrab,
    pub(super) location: Location,
    /// When a limit that is too long to wait for began, and its length. GitHub bans clients that keep asking.
    long_limit: Mutex<Option<(Instant, Duration)>>,
}

impl GitHub {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        let unavailable =
            |error: &dyn std::fmt::Display| ForgeError::Unavailable(error.to_string());
        let http = crate::net::client_builder()
            .timeout(timeout)
            .build()
            .map_err(|error| unavailable(&error))?;
        let builder = Octocrab::builder()
            .base_uri(location.api.as_str())
            .map_err(|error| unavailable(&error))?;
        // Octocrab's own retries come at once, whatever `retry-after` says.
        let octocrab = builder
            .add_retry_config(RetryConfig::None)
            .personal_token(location.token.clone())
            .build_with_reqwest(http)
            .map_err(|error| unavailable(&error))?;
        Ok(Self {
            octocrab,
            location,
            long_limit: Mutex::default(),
        })
    }

    pub fn repository(&self) -> String {
        format!("{}/{}", self.location.owner, self.location.name)
    }

    pub(super) fn url(&self, route: &str) -> Url {
        let mut url = self.location.api.clone();
        url.set_path(&format!(
            "{}/repos/{}/{route}",
            url.path().trim_end_matches('/'),
            self.repository()
        ));
        url
    }

    /// The answer's JSON and headers. Repeating a write is safe: a second pull request is a 422.
    pub(super) async fn call(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<(Value, HeaderMap), ForgeError> {
        if let Some(left) =
            locked(&self.long_limit).and_then(|(since, length)| length.checked_sub(since.elapsed()))
        {
            return Err(ForgeError::Limited(left));
        }
        let mut problem = String::new();
        for attempt in 1..=ATTEMPTS {
            let backoff = Duration::from_millis(125 << attempt);
            let wait = match self.exchange(&method, url, body).await {
                Ok((status, headers, text)) => {
                    let json = serde_json::from_str::<Value>(&text);
                    if status.is_success() {
                        return json
                            .map(|json| (json, headers))
                            .map_err(|_| ForgeError::Unavailable("its answer is not JSON".into()));
                    }
                    let message =
                        message_of(&json.unwrap_or_default()).replace(&self.location.token, "***");
                    let asked = limit_wait(status, &headers, &message);
                    if asked.is_none() && !status.is_server_error() {
                        return Err(ForgeError::Refused { status, message });
                    }
                    problem = format!("it answered {}: {message}", status.as_u16());
                    asked.unwrap_or_default().max(backoff)
                }
                Err(error) => {
                    let chain =
                        std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
                            (*error).source()
                        });
                    problem = chain.last().map(ToString::to_string).unwrap_or_default();
                    backoff
                }
            };
            if wait > MAX_WAIT {
                *locked(&self.long_limit) = Some((Instant::now(), wait));
                return Err(ForgeError::Limited(wait));
            } else if attempt < ATTEMPTS {
                tokio::time::sleep(wait).await;
            }
        }
        Err(ForgeError::Unavailable(problem))
    }

    async fn exchange(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> octocrab::Result<(StatusCode, HeaderMap, String)> {
        let request = self.octocrab.build_request(
            http::Request::builder().method(method).uri(url.as_str()),
            body,
        )?;
        let response = self.octocrab.execute(request).await?;
        Ok((
            response.status(),
            response.headers().clone(),
            self.octocrab.body_to_string(response).await?,
        ))
    }
}

fn message_of(error: &Value) -> String {
    let details = error["errors"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|detail| detail["message"].as_str());
    error["message"]
        .as_str()
        .into_iter()
        .chain(details)
        .collect::<Vec<_>>()
        .join(": ")
        .chars()
        .take(400)
        .collect()
}

/// How long to wait, if the answer is a rate limit.
fn limit_wait(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
    let seconds = |name: &str| {
        headers
            .get(name)?
            .to_str()
            .ok()?
            .trim()
            .parse()
            .ok()
            .map(Duration::from_secs)
    };
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let reset = seconds("x-ratelimit-reset")
        .filter(|_| seconds("x-ratelimit-remaining") == Some(Duration::ZERO))
        .map(|at| at.saturating_sub(now));
    // GitHub asks for a minute where a secondary limit names no time.
    let unnamed = (status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit"))
        .then_some(Duration::from_secs(60));
    seconds("retry-after").or(reset).or(unnamed).filter(|_| {
        matches!(
            status,
            StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS
        )
    })
}
