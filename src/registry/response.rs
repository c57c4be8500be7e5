//! A registry's response, and what it means.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use serde_json::Value;
use tokio::time::Instant;

use super::Failure;
use crate::image::Digest;
use crate::pattern;
use crate::text::truncated;

/// The body of an error is read no further.
pub const MAX_ERROR_KIB: usize = 64;
/// How much of a registry's error message is quoted.
const MAX_MESSAGE_CHARS: usize = 300;
/// Keeps the arithmetic on a wait from overflowing.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(365 * 86_400);

/// An HTTP response with its body read.
///
/// It may come from a proxy or a sign-in page in place of the registry, so its status alone proves
/// nothing. Known secrets are masked in the body of an error.
pub struct HttpResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// True if this is an error whose body was too large to read to its end.
    pub is_truncated: bool,
    /// The URL that answered, after any redirects.
    pub url: Url,
    pub sent: Instant,
    /// True if the response came over HTTP/2.
    pub is_multiplexed: bool,
}

impl HttpResponse {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn header_values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.headers
            .get_all(name)
            .iter()
            .filter_map(|value| value.to_str().ok())
    }

    /// The host that sent this, with its port.
    pub fn host(&self) -> &str {
        self.url.authority()
    }

    pub fn content_type(&self) -> &str {
        self.header("content-type")
            .and_then(|value| value.split(';').next())
            .unwrap_or_default()
            .trim()
    }

    pub fn digest(&self) -> Option<Digest> {
        self.header("docker-content-digest")?.trim().parse().ok()
    }

    pub fn redirect_target(&self) -> Option<Url> {
        if !self.status.is_redirection() {
            return None;
        }
        self.url.join(self.header("location")?).ok()
    }

    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether the body holds one of the lower-case `phrases`, in any case.
    pub fn mentions_any(&self, phrases: &[&str]) -> bool {
        let body = String::from_utf8_lossy(&self.body).to_ascii_lowercase();
        phrases.iter().any(|phrase| body.contains(phrase))
    }

    pub fn is_web_page(&self) -> bool {
        self.content_type().contains("html") || self.body.trim_ascii_start().starts_with(b"<")
    }

    pub fn is_denial(&self) -> bool {
        matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        )
    }

    /// Whether the headers show that a registry sent this.
    pub fn has_registry_headers(&self) -> bool {
        self.headers.contains_key("docker-distribution-api-version")
            || (self.status == StatusCode::UNAUTHORIZED
                && self.headers.contains_key("www-authenticate"))
            || (self.status.is_success() && self.digest().is_some())
    }

    /// Whether the body is an error in the distribution spec's form.
    pub fn is_registry_error(&self) -> bool {
        self.json()["errors"][0]["code"].is_string()
    }

    /// Whether the server failed in a way that another attempt may not meet.
    pub fn is_transient_error(&self) -> bool {
        (self.status.is_server_error() && self.status != StatusCode::NOT_IMPLEMENTED)
            || self.status == StatusCode::REQUEST_TIMEOUT
    }

    pub fn is_rate_limit(&self) -> bool {
        match self.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            // GHCR and others send some limits as 403.
            StatusCode::FORBIDDEN => {
                self.headers.contains_key("retry-after")
                    || self.has_no_quota_left()
                    || self.mentions_rate_limit()
            }
            _ => false,
        }
    }

    /// True if the body tells of a rate limit. Words from the URL do not count, since a denial may quote it.
    fn mentions_rate_limit(&self) -> bool {
        static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i-u)rate limit|too ?many ?requests|(quota|rate[ _-]?limit)[ _](exceeded|exhausted|reached)|exceeded[a-z ]* (quota|rate[ _-]?limit)",
            )
        });
        let body = String::from_utf8_lossy(&self.body);
        let words_of_url = format!(
            "{} {}",
            self.url.path(),
            self.url.query().unwrap_or_default()
        );
        PHRASE
            .find_iter(&body)
            .any(|phrase| !words_of_url.contains(phrase.as_str()))
    }

    fn has_no_quota_left(&self) -> bool {
        ["x-ratelimit-remaining", "ratelimit-remaining"]
            .iter()
            .filter_map(|name| self.header(name))
            .any(|remaining| remaining.split(';').next() == Some("0"))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let wait = parse_retry_after(self.header("retry-after")?.trim())?;
        Some(wait.min(MAX_RETRY_AFTER))
    }

    /// The status, with the registry's own code and message if it sent any.
    pub fn describe(&self) -> String {
        let host = self.host();
        let code = self.status.as_u16();
        let message = self.error_message();
        let mut description = if !message.is_empty() {
            format!("{host} answered {code} ({message})")
        } else if self.is_web_page() {
            format!("{host} answered {code} with a web page, which no registry sends")
        } else {
            format!("{host} answered {}", self.status)
        };
        if self.is_truncated {
            description += &format!("; its body is larger than the limit of {MAX_ERROR_KIB} KiB");
        }
        description
    }

    fn error_message(&self) -> String {
        let body = self.json();
        let error = &body["errors"][0];
        let parts: Vec<&str> = [&error["code"], &error["message"], &body["message"]]
            .into_iter()
            .filter_map(Value::as_str)
            .collect();
        truncated(&parts.join(": ").replace('`', "'"), MAX_MESSAGE_CHARS)
    }

    /// The error for a response that is of no use. `what` says what its host did.
    pub fn unusable(&self, what: &str) -> Failure {
        Failure::Unknown(format!("{} {what}", self.host()))
    }

    /// The error for a response that is neither a success nor a 404.
    pub fn to_error(&self) -> Failure {
        let is_from_proxy = self.is_web_page() && !self.has_registry_headers();
        if self.is_denial() && !is_from_proxy {
            Failure::Denied(self.describe())
        } else {
            Failure::Unknown(self.describe())
        }
    }
}

/// Parses `Retry-After`: seconds, a Go duration as GHCR writes it, or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    if value.starts_with('-') {
        return None;
    }
    let (number, seconds_per_unit) = match value.strip_suffix("ms") {
        Some(number) => (number, 1e-3),
        None => (value, 1.0),
    };
    if let Ok(number) = number.parse::<f64>()
        && number.is_finite()
    {
        let wait = Duration::try_from_secs_f64(number * seconds_per_unit);
        return Some(wait.unwrap_or(Duration::MAX));
    }
    if let Ok(wait) = humantime::parse_duration(value) {
        return Some(wait);
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}
