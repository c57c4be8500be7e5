//! What a 401 asks for.

use std::collections::HashMap;

use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::{StatusCode, Url};

use super::response::HttpResponse;

/// A `WWW-Authenticate` challenge that we can answer. Bearer wins where a host offers both.
#[derive(Clone)]
pub enum Challenge {
    Basic,
    Bearer(Box<BearerChallenge>),
}

#[derive(Clone)]
pub struct BearerChallenge {
    /// The token endpoint.
    pub realm: Url,
    pub service: Option<String>,
    pub scope: Option<String>,
    /// The token was understood and is not enough, so a new one would not help.
    pub is_insufficient_scope: bool,
    /// The URL that answered with this challenge.
    pub issuer: Url,
}

impl Challenge {
    pub fn of(response: &HttpResponse) -> Option<Self> {
        if response.status != StatusCode::UNAUTHORIZED {
            return None;
        }
        let offered: Vec<ChallengeRef> = response
            .header_values("www-authenticate")
            .flat_map(|header| ChallengeParser::new(header).map_while(Result::ok))
            .collect();
        if let Some(offer) = find_scheme(&offered, "bearer")
            && let Some(bearer) = BearerChallenge::parse(offer, &response.url)
        {
            return Some(Self::Bearer(Box::new(bearer)));
        }
        if find_scheme(&offered, "basic").is_some() {
            return Some(Self::Basic);
        }
        None
    }
}

impl BearerChallenge {
    fn parse(offer: &ChallengeRef, issuer: &Url) -> Option<Self> {
        Some(Self {
            realm: issuer.join(&parameter(offer, "realm")?).ok()?,
            service: parameter(offer, "service"),
            scope: parameter(offer, "scope"),
            is_insufficient_scope: parameter(offer, "error").as_deref()
                == Some("insufficient_scope"),
            issuer: issuer.clone(),
        })
    }

    /// The `NAME` of a scope `repository:NAME:ACTIONS`.
    pub fn repository(&self) -> Option<&str> {
        let scope = self.scope.as_ref()?.strip_prefix("repository:")?;
        let (name, _actions) = scope.split(' ').next()?.rsplit_once(':')?;
        Some(name)
    }
}

/// What a host has asked for so far. Later requests answer it without waiting to be asked.
#[derive(Default)]
pub struct Challenges {
    /// The latest challenge that applies to every repository.
    shared: Option<Challenge>,
    /// By repository, the challenges whose scope is not the repository's path, and so cannot be guessed.
    own: HashMap<String, Challenge>,
}

impl Challenges {
    pub fn learn(&mut self, repository: &str, mut challenge: Challenge) {
        if let Challenge::Bearer(bearer) = &mut challenge
            && let Some(name) = bearer.repository()
        {
            // The challenge of `/v2/` itself may hold a placeholder.
            if name != repository && !repository.is_empty() {
                self.own.insert(repository.to_owned(), challenge);
                return;
            }
            bearer.scope = None;
        }
        self.shared = Some(challenge);
    }

    pub fn get(&self, repository: &str) -> Option<&Challenge> {
        self.own.get(repository).or(self.shared.as_ref())
    }
}

fn find_scheme<'a>(offered: &'a [ChallengeRef<'a>], scheme: &str) -> Option<&'a ChallengeRef<'a>> {
    offered
        .iter()
        .find(|offer| offer.scheme.eq_ignore_ascii_case(scheme))
}

fn parameter(offer: &ChallengeRef, name: &str) -> Option<String> {
    offer
        .params
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.to_unescaped())
}
