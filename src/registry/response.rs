//! A registry's answer, and what it means.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use serde_json::Value;

use super::LookupError;
use crate::image::Digest;

const MAX_MESSAGE_CHARS: usize = 300;

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// After redirects.
    pub url: Url,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.headers
            .get_all(name)
            .iter()
            .filter_map(|value| value.to_str().ok())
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

    pub fn is_web_page(&self) -> bool {
        self.content_type().contains("html") || self.body.trim_ascii_start().starts_with(b"<")
    }

    pub fn is_refusal(&self) -> bool {
        matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        )
    }

    /// Whether anything but the status shows that a registry sent this.
    pub fn is_signed_by_registry(&self) -> bool {
        self.headers.contains_key("docker-distribution-api-version")
            || (self.status == StatusCode::UNAUTHORIZED
                && self.headers.contains_key("www-authenticate"))
            || (self.status.is_success() && self.digest().is_some())
    }

    /// Whether the body is an error in the distribution spec's form.
    pub fn is_registry_error(&self) -> bool {
        serde_json::from_slice::<Value>(&self.body)
            .is_ok_and(|body| body["errors"][0]["code"].is_string())
    }

    /// GHCR and others send some limits as 403.
    pub fn is_rate_limit(&self) -> bool {
        let is_spent = |name: &str| {
            self.header(name)
                .is_some_and(|left| left.split(';').next() == Some("0"))
        };
        let says_so = || {
            let body = String::from_utf8_lossy(&self.body).to_ascii_lowercase();
            [
                "rate limit",
                "ratelimit",
                "rate-limit",
                "toomanyrequests",
                "too many requests",
                "quota",
            ]
            .iter()
            .any(|words| body.contains(words))
        };
        self.status == StatusCode::TOO_MANY_REQUESTS
            || (self.status == StatusCode::FORBIDDEN
                && (self.headers.contains_key("retry-after")
                    || is_spent("x-ratelimit-remaining")
                    || is_spent("ratelimit-remaining")
                    || says_so()))
    }

    /// Seconds, a date, or a Go duration as GHCR writes it.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        let seconds = |text: &str, scale: f64| {
            let number = text
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())?;
            Some(Duration::try_from_secs_f64(number * scale).unwrap_or(Duration::MAX))
        };
        let date = || {
            Some(
                httpdate::parse_http_date(value)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        };
        let wait = seconds(value, 1.0)
            .or_else(|| seconds(value.strip_suffix("ms")?, 1e-3))
            .or_else(|| humantime::parse_duration(value).ok());
        wait.or_else(date)
            .filter(|_| !value.starts_with('-'))
            .map(|wait| wait.min(Duration::from_secs(365 * 86_400)))
    }

    /// The status, with the registry's own code and message if it sent any.
    pub fn describe(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let error = &body["errors"][0];
        let said: Vec<&str> = [&error["code"], &error["message"], &body["message"]]
            .into_iter()
            .filter_map(Value::as_str)
            .collect();
        let said: String = said
            .join(": ")
            .replace('`', "'")
            .chars()
            .take(MAX_MESSAGE_CHARS)
            .collect();
        let (host, status) = (self.url.authority(), self.status.as_u16());
        match (said.is_empty(), self.is_web_page()) {
            (false, _) => format!("{host} answered {status} ({said})"),
            (true, true) => {
                format!("{host} answered {status} with a web page, which no registry sends")
            }
            (true, false) => format!("{host} answered {}", self.status),
        }
    }

    /// What an answer other than success or 404 amounts to.
    pub fn failure(&self) -> LookupError {
        let is_from_proxy = self.is_web_page() && !self.is_signed_by_registry();
        if self.is_refusal() && !is_from_proxy {
            LookupError::Denied(self.describe())
        } else {
            LookupError::Unavailable(self.describe())
        }
    }
}
