//! The token endpoint.

use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode};

use super::Failure;
use super::challenge::BearerChallenge;
use super::credentials::Credential;
use super::request::{HttpRequest, Payload};
use super::response::HttpResponse;
use super::scope::Access;
use super::transport::{Transport, is_safe_to_follow};

/// What the token spec gives a token without `expires_in`.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(60);
const MAX_LIFETIME: Duration = Duration::from_secs(86_400);
/// A token is renewed early, so that it does not run out on the way.
const USABLE_SHARE_OF_LIFETIME: f64 = 0.9;

/// What an `Authorization` header holds. Has no `Debug`, so that it cannot slip into a message.
pub struct AuthToken {
    scheme: &'static str,
    pub value: String,
    /// How long the token lasts. `None` for a stored credential, which cannot be renewed.
    pub lifetime: Option<Duration>,
}

impl AuthToken {
    pub fn stored(credential: &Credential) -> Self {
        let (scheme, value) = match credential {
            Credential::RegistryToken(token) => ("Bearer", token.clone()),
            _ => ("Basic", credential.basic()),
        };
        Self {
            scheme,
            value,
            lifetime: None,
        }
    }

    pub fn header(&self) -> Result<HeaderValue, Failure> {
        let mut header = HeaderValue::from_str(&format!("{} {}", self.scheme, self.value))
            .map_err(|_| Failure::Unknown("the token is not fit for a header".into()))?;
        header.set_sensitive(true);
        Ok(header)
    }
}

/// Asks for a bearer token. A server may grant less than was asked, so a token proves no rights.
pub async fn fetch(
    transport: &Transport,
    challenge: &BearerChallenge,
    repository: &str,
    access: Access,
    credential: Option<&Credential>,
) -> Result<AuthToken, Failure> {
    if !is_safe_to_follow(&challenge.issuer, &challenge.realm) {
        return Err(Failure::Unknown(format!(
            "{} names a token endpoint that is not HTTPS",
            challenge.issuer.authority()
        )));
    }
    let mut url = challenge.realm.clone();
    if let Some(service) = &challenge.service {
        url.query_pairs_mut().append_pair("service", service);
    }
    for scope in scopes_to_ask(challenge, repository, access) {
        url.query_pairs_mut().append_pair("scope", &scope);
    }

    if let Some(Credential::IdentityToken(token)) = credential {
        let parameters = url.query_pairs().into_owned().collect();
        let request = oauth_request(challenge, parameters, token);
        let response = transport.send(repository, &request).await?;
        match response.status {
            // The endpoint has no OAuth, but may take the token as a password.
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {}
            // OAuth's way to refuse a grant.
            StatusCode::BAD_REQUEST => return Err(Failure::Denied(response.describe())),
            _ => return parse_token(&response),
        }
    }

    let mut request = HttpRequest::new(Method::GET, url, "application/json");
    request.is_for_token = true;
    if let Some(credential) = credential {
        request.authorization = Some(AuthToken::stored(credential).header()?);
    }
    parse_token(&transport.send(repository, &request).await?)
}

/// The scopes for a token request. ECR Public's only scope is `aws`, and behind a proxy the
/// challenge may call the repository by another name.
fn scopes_to_ask(challenge: &BearerChallenge, repository: &str, access: Access) -> Vec<String> {
    if let Some(scope) = &challenge.scope
        && !scope.is_empty()
        && !scope.starts_with("repository:")
    {
        return vec![scope.clone()];
    }
    let other_name = challenge.repository().filter(|name| *name != repository);
    let names = other_name.into_iter().chain([repository]);
    names
        .map(|name| format!("repository:{name}:{}", access.actions()))
        .collect()
}

/// The OAuth request that trades an identity token for a bearer token.
/// The form holds the `parameters` that a GET has in its query.
fn oauth_request(
    challenge: &BearerChallenge,
    mut parameters: Vec<(String, String)>,
    identity_token: &str,
) -> HttpRequest {
    parameters.extend([
        ("grant_type".into(), "refresh_token".into()),
        ("client_id".into(), "tagbuoy".into()),
        ("refresh_token".into(), identity_token.into()),
    ]);
    HttpRequest {
        payload: Some(Payload::Form(parameters)),
        is_for_token: true,
        ..HttpRequest::new(Method::POST, challenge.realm.clone(), "application/json")
    }
}

fn parse_token(response: &HttpResponse) -> Result<AuthToken, Failure> {
    if !response.status.is_success() {
        return Err(response.to_error());
    }
    let body = response.json();
    let value = ["token", "access_token"]
        .iter()
        .filter_map(|key| body[key].as_str())
        .find(|token| !token.is_empty());
    let Some(value) = value else {
        return Err(response.unusable("answered a token request without a token"));
    };
    let lifetime = match body["expires_in"].as_u64() {
        None | Some(0) => DEFAULT_LIFETIME,
        Some(seconds) => Duration::from_secs(seconds).min(MAX_LIFETIME),
    };
    Ok(AuthToken {
        scheme: "Bearer",
        value: value.to_owned(),
        lifetime: Some(lifetime.mul_f64(USABLE_SHARE_OF_LIFETIME)),
    })
}
