//! Requests to a forge's REST API: one at a time, and within its rate limits.
//!
//! Each reply's struct holds only the fields in use, and most are optional, since servers differ.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use reqwest::{Url, redirect};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{ForgeError, ForgeKind, Location};
use crate::{locked, net};

const ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_WAIT: Duration = Duration::from_secs(90);
/// The wait that GitHub asks for when a secondary rate limit names no time.
const UNNAMED_WAIT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_CHARS: usize = 400;
const MAX_PAGES: usize = 200;
const MAX_REDIRECTS: usize = 5;

pub struct ApiClient {
    octocrab: Octocrab,
    pub location: Location,
    /// A rate limit too long to wait for. It fails later requests unsent, since GitHub bans clients that keep asking.
    long_limit: Mutex<Option<RateLimit>>,
    was_redirected: AtomicBool,
}

#[derive(Clone, Copy)]
struct RateLimit {
    since: Instant,
    length: Duration,
}

struct Reply {
    body: String,
    headers: HeaderMap,
}

/// GitHub has details under `errors`. GitLab has a list under `message`, or an OAuth `error`.
#[derive(Deserialize)]
struct ErrorReply {
    message: Option<Messages>,
    error: Option<Messages>,
    errors: Option<Messages>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Messages {
    One(String),
    Many(Vec<Messages>),
    Detail { message: String },
    Other(IgnoredAny),
}

enum AttemptError {
    Final(ForgeError),
    Transient {
        problem: String,
        asked_wait: Duration,
    },
}

impl From<octocrab::Error> for AttemptError {
    fn from(error: octocrab::Error) -> Self {
        Self::Transient {
            problem: net::root_cause(&error),
            asked_wait: Duration::ZERO,
        }
    }
}

impl ApiClient {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        let unavailable = |error: &dyn std::error::Error| {
            ForgeError::Unavailable(location.kind, net::root_cause(error))
        };
        let http = net::client_builder()
            .timeout(timeout)
            .redirect(redirect::Policy::none())
            .build()
            .map_err(|error| unavailable(&error))?;
        let mut builder = Octocrab::builder()
            .base_uri(location.api.as_str())
            .map_err(|error| unavailable(&error))?
            // Octocrab's own retries come at once, whatever `retry-after` says.
            .add_retry_config(RetryConfig::None);
        if let Some(token) = &location.token
            && location.kind != ForgeKind::GitLab
        {
            builder = builder.personal_token(token.clone());
        }
        let octocrab = builder
            .build_with_reqwest(http)
            .map_err(|error| unavailable(&error))?;
        Ok(Self {
            octocrab,
            location,
            long_limit: Mutex::default(),
            was_redirected: AtomicBool::new(false),
        })
    }

    /// The URL of `route` under the repository.
    pub fn url(&self, route: &str, query: &[(&str, &str)]) -> Url {
        let repository = &self.location.repository;
        let start = match self.location.kind {
            ForgeKind::GitHub | ForgeKind::Gitea => format!("repos/{repository}"),
            ForgeKind::GitLab => format!("projects/{}", repository.replace('/', "%2F")),
        };
        self.api_url(format!("{start}/{route}").trim_end_matches('/'), query)
    }

    pub fn api_url(&self, route: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.location.api.clone();
        url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub fn was_redirected(&self) -> bool {
        self.was_redirected.load(Ordering::Relaxed)
    }

    pub fn unusable(&self, why: &str) -> ForgeError {
        ForgeError::Unavailable(self.location.kind, why.to_owned())
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T, ForgeError> {
        self.parse(&self.call(Method::GET, url, None).await?.body)
    }

    /// The items of every page of a list.
    pub async fn list<T: DeserializeOwned>(&self, first: Url) -> Result<Vec<T>, ForgeError> {
        let (mut items, mut url) = (Vec::new(), first.clone());
        for page in 1..=MAX_PAGES {
            let Reply { body, headers } = self.call(Method::GET, &url, None).await?;
            // One `null` entry must not hide the others.
            items.extend(self.parse::<Vec<Option<T>>>(&body)?.into_iter().flatten());
            let has_number = headers
                .get("x-next-page")
                .is_some_and(|number| !number.is_empty());
            match net::next_page(&url, &headers)
                .map_err(|error| self.unusable(&error.to_string()))?
            {
                None if !has_number => return Ok(items),
                Some(next) if next.origin() == url.origin() => url = next,
                _ if self.location.kind == ForgeKind::GitHub => {
                    return Err(self.unusable("its next page is on another host"));
                }
                // A runner may reach its server by another name than the one in the links.
                _ => {
                    url = first.clone();
                    url.query_pairs_mut()
                        .append_pair("page", &(page + 1).to_string());
                }
            }
        }
        Err(self.unusable(&format!(
            "its pages run in a loop, or past the limit of {MAX_PAGES}"
        )))
    }

    /// Posts `fields` to `route`, and returns what the forge created.
    pub async fn create<T: DeserializeOwned>(
        &self,
        route: &str,
        fields: Value,
    ) -> Result<T, ForgeError> {
        let url = self.url(route, &[]);
        self.parse(&self.call(Method::POST, &url, Some(&fields)).await?.body)
    }

    /// Sends `fields` to `route`. The reply must be JSON, so that a sign-in page is not taken for success.
    pub async fn write(
        &self,
        method: Method,
        route: &str,
        fields: Value,
    ) -> Result<(), ForgeError> {
        let url = self.url(route, &[]);
        self.parse::<IgnoredAny>(&self.call(method, &url, Some(&fields)).await?.body)?;
        Ok(())
    }

    /// Serde's own message is left out, since it quotes the reply.
    fn parse<T: DeserializeOwned>(&self, body: &str) -> Result<T, ForgeError> {
        serde_json::from_str(body)
            .map_err(|_| self.unusable("its answer is not the JSON that its API documents"))
    }

    /// Sends a request, with retries. Repeating a write is safe: a second pull request is refused.
    async fn call(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply, ForgeError> {
        if let Some(limit) = *locked(&self.long_limit)
            && let Some(left) = limit.length.checked_sub(limit.since.elapsed())
        {
            return Err(ForgeError::Limited(self.location.kind, left));
        }
        let mut attempt = 0;
        loop {
            let (problem, asked_wait) = match self.attempt(&method, url, body).await {
                Ok(reply) => return Ok(reply),
                Err(AttemptError::Final(error)) => return Err(error),
                Err(AttemptError::Transient {
                    problem,
                    asked_wait,
                }) => (problem, asked_wait),
            };
            if asked_wait > MAX_WAIT {
                *locked(&self.long_limit) = Some(RateLimit {
                    since: Instant::now(),
                    length: asked_wait,
                });
                return Err(ForgeError::Limited(self.location.kind, asked_wait));
            }
            let backoff = FIRST_BACKOFF * (1 << attempt);
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(self.unusable(&problem));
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
        let mut url = url.clone();
        let mut redirects = 0;
        let response = loop {
            let mut builder = http::Request::builder().method(method).uri(url.as_str());
            if let (ForgeKind::GitLab, Some(token)) = (self.location.kind, &self.location.token) {
                builder = builder.header("private-token", token);
            }
            let response = self
                .octocrab
                .execute(self.octocrab.build_request(builder, body)?)
                .await?;
            if !response.status().is_redirection() {
                break response;
            }
            // A renamed repository redirects. Only its own origin is followed, since the token goes along.
            let target = response
                .headers()
                .get(http::header::LOCATION)
                .and_then(|target| url.join(target.to_str().ok()?).ok());
            let target = target
                .filter(|target| target.origin() == url.origin() && redirects < MAX_REDIRECTS);
            url = target.ok_or_else(|| {
                AttemptError::Final(self.unusable("it redirects to another host, or in a loop"))
            })?;
            redirects += 1;
            self.was_redirected.store(true, Ordering::Relaxed);
        };
        let (status, headers) = (response.status(), response.headers().clone());
        let body = self.octocrab.body_to_string(response).await?;
        if status.is_success() {
            return Ok(Reply { body, headers });
        }

        let mut message = message_of(&body);
        if let Some(token) = &self.location.token {
            message = message.replace(token, "***");
        }
        let message: String = message.chars().take(MAX_MESSAGE_CHARS).collect();
        let asked_wait = limit_wait(status, &headers, &message);
        if asked_wait.is_none() && !status.is_server_error() {
            return Err(AttemptError::Final(refusal(
                self.location.kind,
                status,
                &message,
            )));
        }
        Err(AttemptError::Transient {
            problem: format!("it answered {}: {message}", status.as_u16()),
            asked_wait: asked_wait.unwrap_or_default(),
        })
    }
}

fn refusal(kind: ForgeKind, status: StatusCode, message: &str) -> ForgeError {
    let message = format!("{kind} answered {}: {message}", status.as_u16());
    if matches!(
        status,
        StatusCode::BAD_REQUEST | StatusCode::CONFLICT | StatusCode::UNPROCESSABLE_ENTITY
    ) {
        return ForgeError::Invalid(message);
    }
    let remedy = match kind {
        ForgeKind::GitHub => "the token needs `pull-requests: write`",
        ForgeKind::GitLab => "the token needs the scope `api`, and the role Developer",
        ForgeKind::Gitea => "the token needs `write:repository`, and for labels `write:issue`",
    };
    ForgeError::Denied { message, remedy }
}

/// The forge's own words in the body of an error.
fn message_of(body: &str) -> String {
    let Ok(reply) = serde_json::from_str::<ErrorReply>(body) else {
        return String::new();
    };
    let fields = [reply.message, reply.error, reply.errors]
        .into_iter()
        .flatten();
    fields
        .flat_map(Messages::texts)
        .collect::<Vec<_>>()
        .join(": ")
}

impl Messages {
    fn texts(self) -> Vec<String> {
        match self {
            Self::One(message) | Self::Detail { message } => vec![message],
            Self::Many(list) => list.into_iter().flat_map(Self::texts).collect(),
            Self::Other(_) => Vec::new(),
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forges_error_gives_its_words() {
        for (body, message) in [
            (
                r#"{"message": "a", "errors": [{"message": "b"}, {"code": 1}]}"#,
                "a: b",
            ),
            (r#"{"message": ["a", "b"]}"#, "a: b"),
            (
                r#"{"message": {"title": ["a"]}, "error": "b", "errors": null}"#,
                "b",
            ),
            ("<html>", ""),
        ] {
            assert_eq!(message_of(body), message);
        }
    }
}
