//! The embedded registry's challenges and token endpoint.

use std::sync::Mutex;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::behaviour::{Auth, Behaviour, Denial, IDENTITY_TOKEN, PASSWORD, TOKEN_PREFIX, USER};
use super::{Request, Response, Store, error};

/// ECR Public's one scope, which covers every repository.
const EVERYTHING: &str = "aws";

/// `user:password` as Docker's config and the Basic scheme spell it.
pub fn encoded_login(user: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{user}:{password}"))
}

#[derive(Default)]
pub struct Tokens(Mutex<Vec<Grant>>);

struct Grant {
    /// Repository and action.
    rights: Vec<(String, String)>,
    issued: Instant,
    revoked: bool,
}

impl Tokens {
    pub fn revoke_all(&self) {
        self.0
            .lock()
            .unwrap()
            .iter_mut()
            .for_each(|grant| grant.revoked = true);
    }

    pub fn issue(&self, request: &Request, behaviour: &Behaviour, store: &Store) -> Response {
        let fields = if request.method == "POST" {
            request.form()
        } else {
            request.query.clone()
        };
        let values = |name: &'static str| {
            fields
                .iter()
                .filter(move |(key, _)| key == name)
                .map(|(_, value)| value)
        };
        let login = match values("refresh_token").next() {
            Some(token) => Some(token == IDENTITY_TOKEN),
            None => request.header("authorization").map(is_login),
        };
        if login == Some(false) {
            return error(
                behaviour.bad_login.unwrap_or(401),
                "UNAUTHORIZED",
                "incorrect username or password",
            );
        }
        let mut rights = Vec::new();
        if values("scope").any(|scope| scope == EVERYTHING) {
            let actions = ["pull"].into_iter().chain(login.map(|_| "push"));
            rights.extend(actions.map(|action| (EVERYTHING.to_owned(), action.to_owned())));
        }
        for scope in values("scope").flat_map(|scopes| scopes.split(' ')) {
            let ["repository", name, actions] = scope.split(':').collect::<Vec<_>>()[..] else {
                continue;
            };
            let hidden = name.contains("private")
                || (behaviour.hides_absence && !store.has_repository(name));
            let allowed = |action: &&str| login.is_some() || (*action == "pull" && !hidden);
            rights.extend(
                actions
                    .split(',')
                    .filter(allowed)
                    .map(|action| (name.to_owned(), action.to_owned())),
            );
        }
        if let (Denial::NoToken(status), true) =
            (behaviour.denial, rights.is_empty() && login.is_none())
        {
            return error(
                status,
                "DENIED",
                "requested access to the resource is denied",
            );
        }
        let mut grants = self.0.lock().unwrap();
        let field = if behaviour.oauth_field {
            "access_token"
        } else {
            "token"
        };
        let mut body = json!({field: format!("{TOKEN_PREFIX}{}", grants.len())});
        if let Some(seconds) = behaviour.token_lifetime {
            body["expires_in"] = json!(seconds);
        }
        grants.push(Grant {
            rights,
            issued: Instant::now(),
            revoked: false,
        });
        Response::json(200, &body)
    }

    /// The answer to a request that may not go on. `repository` is absent for `/v2/`.
    pub fn refusal(
        &self,
        request: &Request,
        repository: Option<&str>,
        behaviour: &Behaviour,
    ) -> Option<Response> {
        let authorization = request.header("authorization").unwrap_or_default();
        let unauthorized = |challenge| {
            error(401, "UNAUTHORIZED", "authentication required")
                .header("WWW-Authenticate", challenge)
        };
        match behaviour.auth {
            Auth::Open => return None,
            Auth::Basic => {
                return (!is_login(authorization))
                    .then(|| unauthorized(r#"Basic realm="registry""#.into()));
            }
            Auth::Token => {}
        }
        let (action, actions) = if request.method == "PUT" {
            ("push", "pull,push")
        } else {
            ("pull", "pull")
        };
        let mut challenge = format!(
            r#"Bearer realm="{}://{}/token",service="embedded""#,
            request.header("x-forwarded-proto").unwrap_or("http"),
            request.header("host").unwrap_or_default()
        );
        let needed = repository.map(|name| format!("repository:{name}:{actions}"));
        if let Some(scope) = behaviour.challenge_scope.or(needed.as_deref()) {
            challenge += &format!(r#",scope="{scope}""#);
        }
        let grants = self.0.lock().unwrap();
        let number = authorization
            .strip_prefix("Bearer ")
            .and_then(|token| token.strip_prefix(TOKEN_PREFIX));
        let grant = number
            .and_then(|number| grants.get(number.parse::<usize>().ok()?))
            .filter(|grant| {
                !grant.revoked
                    && behaviour
                        .token_lifetime
                        .is_none_or(|seconds| grant.issued.elapsed().as_secs() < seconds)
            });
        let Some(grant) = grant else {
            return Some(unauthorized(challenge));
        };
        if [repository?, EVERYTHING]
            .iter()
            .any(|&name| grant.rights.contains(&(name.to_owned(), action.to_owned())))
        {
            None
        } else if behaviour.denial == Denial::Forbidden {
            Some(error(
                403,
                "DENIED",
                "requested access to the resource is denied",
            ))
        } else {
            Some(unauthorized(challenge + r#",error="insufficient_scope""#))
        }
    }
}

fn is_login(authorization: &str) -> bool {
    authorization.strip_prefix("Basic ") == Some(&encoded_login(USER, PASSWORD))
}
