//! What a 401 asks for.

use reqwest::{StatusCode, Url};

use super::response::Answer;

#[derive(Clone)]
pub struct Challenge {
    /// `None` for Basic.
    pub realm: Option<Url>,
    /// The token was understood and is not enough, so a new one would not help.
    pub lacks_scope: bool,
    pub service: Option<String>,
    pub scope: Option<String>,
    pub issuer: Url,
}

impl Challenge {
    pub fn of(answer: &Answer) -> Option<Self> {
        let headers = answer
            .all("www-authenticate")
            .filter(|_| answer.status == StatusCode::UNAUTHORIZED);
        let offered: Vec<_> = headers
            .flat_map(|header| http_auth::ChallengeParser::new(header).map_while(Result::ok))
            .collect();
        let scheme = |name: &str| {
            offered
                .iter()
                .find(|challenge| challenge.scheme.eq_ignore_ascii_case(name))
        };
        let bearer = scheme("bearer");
        let parameter = |name: &str| {
            bearer?
                .params
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map(|(_, value)| value.to_unescaped())
        };
        let realm = parameter("realm").and_then(|realm| answer.url.join(&realm).ok());
        (realm.is_some() || scheme("basic").is_some()).then(|| Self {
            realm,
            lacks_scope: parameter("error").is_some_and(|error| error == "insufficient_scope"),
            service: parameter("service"),
            scope: parameter("scope"),
            issuer: answer.url.clone(),
        })
    }

    pub fn repository(&self) -> Option<&str> {
        Some(
            self.scope
                .as_ref()?
                .strip_prefix("repository:")?
                .rsplit_once(':')?
                .0,
        )
    }
}
