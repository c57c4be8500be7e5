//! The token endpoint.

use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::LookupError;
use super::challenge::Challenge;
use super::credentials::Credential;
use super::grant::Access;
use super::request::Request;
use super::response::Answer;
use super::transport::{Transport, may_go};

pub struct Token {
    pub scheme: &'static str,
    pub value: String,
    pub lifetime: Duration,
}

impl Token {
    pub fn header(&self) -> Result<HeaderValue, LookupError> {
        let header = HeaderValue::from_str(&format!("{} {}", self.scheme, self.value));
        let mut header = header
            .map_err(|_| LookupError::Unavailable("the token is not fit for a header".into()))?;
        header.set_sensitive(true);
        Ok(header)
    }
}

pub async fn fetch(
    transport: &Transport,
    challenge: &Challenge,
    repository: &str,
    access: Access,
    credential: Option<&Credential>,
) -> Result<Token, LookupError> {
    let refusal = || {
        LookupError::Unavailable(format!(
            "{} names a token endpoint that is not HTTPS",
            challenge.issuer.authority()
        ))
    };
    let realm = challenge
        .realm
        .as_ref()
        .filter(|realm| may_go(&challenge.issuer, realm))
        .ok_or_else(refusal)?;
    // ECR Public's only scope is `aws`. A repository scope in a challenge may be for another, or a placeholder.
    let scope = match &challenge.scope {
        Some(scope) if !scope.is_empty() && !scope.starts_with("repository:") => scope.clone(),
        _ => format!(
            "repository:{repository}:{}",
            if access == Access::Push {
                "pull,push"
            } else {
                "pull"
            }
        ),
    };
    let with_query = |mut url: Url, extra: &[(&str, &str)]| {
        let service = challenge
            .service
            .iter()
            .map(|service| ("service", service.as_str()));
        url.query_pairs_mut()
            .extend_pairs(service)
            .append_pair("scope", &scope)
            .extend_pairs(extra);
        url
    };
    let mut request = Request::new(
        Method::GET,
        with_query(realm.clone(), &[]),
        "application/json",
    );
    if let Some(Credential::IdentityToken(token)) = credential {
        let fields = [
            ("grant_type", "refresh_token"),
            ("client_id", "tagbuoy"),
            ("refresh_token", token),
        ];
        let form = with_query(realm.clone(), &fields)
            .query()
            .unwrap_or_default()
            .as_bytes()
            .to_vec();
        let body = Some(("application/x-www-form-urlencoded".to_owned(), form));
        let answer = transport
            .send(
                &Request {
                    method: Method::POST,
                    url: realm.clone(),
                    body,
                    ..request.clone()
                },
                &mut || (),
            )
            .await?;
        match answer.status {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {}
            // OAuth's way to refuse a grant.
            StatusCode::BAD_REQUEST => return Err(LookupError::Denied(answer.describe())),
            _ => return read(&answer),
        }
    }
    let basic = credential.map(|credential| Token {
        scheme: "Basic",
        value: credential.basic(),
        lifetime: Duration::ZERO,
    });
    request.authorization = basic.map(|basic| basic.header()).transpose()?;
    read(&transport.send(&request, &mut || ()).await?)
}

fn read(answer: &Answer) -> Result<Token, LookupError> {
    if !answer.status.is_success() {
        return Err(answer.failure());
    }
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let value = ["token", "access_token"]
        .iter()
        .find_map(|key| body[key].as_str().filter(|token| !token.is_empty()));
    let value = value.ok_or_else(|| {
        LookupError::Unavailable(format!(
            "{} answered a token request without a token",
            answer.url.authority()
        ))
    })?;
    let seconds = body["expires_in"]
        .as_u64()
        .filter(|seconds| *seconds > 0)
        .unwrap_or(60)
        .min(86_400);
    Ok(Token {
        scheme: "Bearer",
        value: value.to_owned(),
        lifetime: Duration::from_secs(seconds).mul_f64(0.9),
    })
}
