//! Answering a host's challenges, with one token for each repository.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, StatusCode, Url};
use tokio::sync::OnceCell;

use super::challenge::{Challenge, Challenges};
use super::credentials::{self, Credential, Logins};
use super::endpoints::Route;
use super::grant::Grant;
use super::notes::Notes;
use super::request::HttpRequest;
use super::response::HttpResponse;
use super::scheduler::RequestKind;
use super::scope::{Access, Scope};
use super::token::{self, AuthToken};
use super::transport::{RetryUsage, Transport};
use super::{Failure, Settings};
use crate::config::Rate;
use crate::image::Repository;
use crate::locked;

/// The most times that one request is sent again to answer a challenge.
const MAX_AUTH_ROUNDS: usize = 12;

/// A token refused sooner than this was revoked, not expired, so it says nothing of token lifetimes.
const SHORTEST_TOKEN_LIFE: Duration = Duration::from_secs(3);

/// One scope's grant. It is locked during the token request, so that other requests wait for that token.
type GrantSlot = Arc<tokio::sync::Mutex<Option<Arc<Grant>>>>;

/// All that is known of one host: its challenge, its credential and its tokens.
///
/// These go only to the host's own origin and to the token endpoint that it names, wherever a
/// redirect or a link may lead.
pub struct Session {
    pub transport: Transport,
    /// The API's base URL, from the [`Route`]. If `may_be_tls`, its scheme can change to HTTPS.
    api: Mutex<Url>,
    may_be_tls: bool,
    is_anonymous: bool,
    timeout: Duration,
    logged_in_rate: Option<Rate>,
    has_seen_registry_headers: AtomicBool,
    /// Whether the host proved to be a registry when a bare 404 put that in doubt.
    pub passed_registry_check: OnceCell<bool>,
    challenges: Mutex<Challenges>,
    /// The stored logins, looked up when the host first asks for one.
    logins: OnceCell<Logins>,
    grants: Mutex<HashMap<Scope, GrantSlot>>,
    /// The age at which a token is renewed. It is lowered when tokens expire sooner than they state.
    max_token_age: Mutex<Duration>,
    notes: Arc<Notes>,
}

impl Session {
    pub fn new(route: &Route, settings: &Settings, notes: Arc<Notes>) -> Self {
        Self {
            transport: Transport::new(route, settings),
            api: Mutex::new(route.api.clone()),
            may_be_tls: route.may_be_tls,
            is_anonymous: settings.anonymous,
            timeout: settings.timeout,
            logged_in_rate: route.limits.logged_in_rate,
            has_seen_registry_headers: AtomicBool::new(false),
            passed_registry_check: OnceCell::new(),
            challenges: Mutex::default(),
            logins: OnceCell::new(),
            grants: Mutex::default(),
            max_token_age: Mutex::new(Duration::MAX),
            notes,
        }
    }

    /// The URL of `path`, which is relative to `/v2/`.
    pub fn url(&self, path: &str) -> Url {
        let mut url = locked(&self.api).clone();
        url.set_path(&format!("{}{path}", url.path()));
        url
    }

    pub fn has_seen_registry_headers(&self) -> bool {
        self.has_seen_registry_headers.load(Ordering::Relaxed)
    }

    /// Sends `request` with the right to read `repository`.
    pub async fn pull(
        &self,
        repository: &Repository,
        request: &HttpRequest,
    ) -> Result<HttpResponse, Failure> {
        self.send(repository.path(), Access::Pull, request).await
    }

    /// The same as someone with no login would.
    pub async fn pull_anonymously(
        &self,
        repository: &Repository,
        request: &HttpRequest,
    ) -> Result<HttpResponse, Failure> {
        let scope = Scope {
            repository: self.full_name(repository.path()),
            access: Access::Pull,
            is_anonymous: true,
        };
        self.send_in_scope(&scope, request).await
    }

    /// Whether the host has asked for a login, and there is one.
    pub fn has_login(&self) -> bool {
        self.logins.get().is_some_and(|logins| !logins.is_empty())
    }

    /// Sends `request` with the rights it needs. A read that credentials cannot make is tried without.
    pub async fn send(
        &self,
        repository: &str,
        access: Access,
        request: &HttpRequest,
    ) -> Result<HttpResponse, Failure> {
        let mut scope = Scope {
            repository: self.full_name(repository),
            access,
            is_anonymous: self.is_anonymous,
        };
        let outcome = self.send_in_scope(&scope, request).await;
        if access != Access::Pull || !self.has_login() || !is_denied(&outcome) {
            return outcome;
        }

        scope.is_anonymous = true;
        let anonymous_outcome = self.send_in_scope(&scope, request).await;
        if is_denied(&anonymous_outcome) {
            return outcome;
        }
        self.notes.add(format!(
            "{} refused the stored credentials, so it was read anonymously; log in again",
            request.url.authority()
        ));
        anonymous_outcome
    }

    /// What the host calls `repository`, which on a mirror may lie under a prefix.
    fn full_name(&self, repository: &str) -> String {
        let api = locked(&self.api);
        match api.path().rsplit_once("/v2/") {
            Some((_, prefix)) if !repository.is_empty() => format!("{prefix}{repository}"),
            _ => repository.to_owned(),
        }
    }

    /// Sends `request` until it meets no challenge, or one that we cannot answer any better.
    async fn send_in_scope(
        &self,
        scope: &Scope,
        request: &HttpRequest,
    ) -> Result<HttpResponse, Failure> {
        let mut request = request.clone();
        let mut spent = RetryUsage::default();
        let mut has_replaced_unused_token = false;
        let mut ran_out_at = None;
        for round in 0..MAX_AUTH_ROUNDS {
            let kind = if round == 0 {
                RequestKind::Lookup
            } else {
                RequestKind::SecondTry
            };
            let (response, grant) = self
                .send_authorized(scope, &mut request, kind, &mut spent)
                .await?;
            if self.wants_tls(&request, &response) {
                let _ = locked(&self.api).set_scheme("https");
                continue;
            }
            if !response.is_denial() {
                grant.inspect(|grant| grant.mark_accepted());
                ran_out_at.inspect(|age| self.renew_before(*age));
                return Ok(response);
            }
            let challenge = Challenge::of(&response);
            if !self.is_own(&response.url) {
                return self
                    .follow_anonymously(scope, challenge, request, response)
                    .await;
            }
            let Some(grant) = grant else {
                match challenge {
                    Some(Challenge::Bearer(_)) => continue,
                    Some(Challenge::Basic) if self.credential(scope).await.is_some() => continue,
                    _ => return Ok(response),
                }
            };
            if !grant.is_renewable {
                return Ok(response);
            }
            // Only a fresh token's answer is a verdict: some registries refuse an old one in the same words.
            if grant.was_fresh(response.sent, self.transport.scheduler.interval()) {
                let is_token_at_fault = matches!(&challenge, Some(Challenge::Bearer(bearer)) if !bearer.is_insufficient_scope);
                // A token that never worked is replaced once. If the second fails too, the denial is real.
                if !is_token_at_fault || (!grant.was_accepted() && has_replaced_unused_token) {
                    return Ok(response);
                }
                has_replaced_unused_token |= !grant.was_accepted();
            } else {
                ran_out_at = Some(grant.age_at(response.sent));
            }
            grant.mark_rejected();
        }
        Err(Failure::Unknown(format!(
            "{} keeps withdrawing its tokens",
            request.url.authority()
        )))
    }

    /// The response to `request`, and the grant that was valid when its turn came.
    async fn send_authorized(
        &self,
        scope: &Scope,
        request: &mut HttpRequest,
        kind: RequestKind,
        spent: &mut RetryUsage,
    ) -> Result<(HttpResponse, Option<Arc<Grant>>), Failure> {
        loop {
            let challenge = self.challenge(scope, request);
            let grant = match &challenge {
                Some(challenge) => self.grant(scope, challenge).await,
                None => None,
            };
            request.authorization = grant
                .as_ref()
                .map(|grant| grant.header.clone())
                .transpose()?;

            let turn = self
                .transport
                .scheduler
                .turn(&scope.repository, kind)
                .await?;
            let is_current = match &grant {
                Some(grant) => grant.take_for_request(*locked(&self.max_token_age)),
                None => challenge.is_some() || self.challenge(scope, request).is_none(),
            };
            if !is_current {
                turn.give_back();
                continue;
            }
            let api = locked(&self.api).clone();
            if self.may_be_tls && request.url.authority() == api.authority() {
                let _ = request.url.set_scheme(api.scheme());
            }
            if let Some(response) = self.transport.attempt(turn, request, spent).await? {
                self.learn_from(scope, &response);
                return Ok((response, grant));
            }
        }
    }

    fn renew_before(&self, age: Duration) {
        if age >= SHORTEST_TOKEN_LIFE {
            let mut max_age = locked(&self.max_token_age);
            *max_age = (age - age / 8).min(*max_age);
        }
    }

    /// The challenge that `request` must answer, if the host has sent one.
    fn challenge(&self, scope: &Scope, request: &HttpRequest) -> Option<Challenge> {
        let challenge = locked(&self.challenges).get(&scope.repository).cloned();
        challenge.filter(|_| self.is_own(&request.url))
    }

    fn is_own(&self, url: &Url) -> bool {
        let api = locked(&self.api);
        url.origin() == api.origin() || (self.may_be_tls && url.authority() == api.authority())
    }

    /// True if a loopback host seems to need HTTPS. A TLS server answers plain HTTP with 400.
    fn wants_tls(&self, request: &HttpRequest, response: &HttpResponse) -> bool {
        self.may_be_tls
            && response.status == StatusCode::BAD_REQUEST
            && request.url.scheme() == "http"
            && !self.has_seen_registry_headers()
    }

    fn learn_from(&self, scope: &Scope, response: &HttpResponse) {
        if response.has_registry_headers() {
            self.has_seen_registry_headers
                .store(true, Ordering::Relaxed);
        }
        if let Some(challenge) = Challenge::of(response)
            && self.is_own(&response.url)
        {
            locked(&self.challenges).learn(&scope.repository, challenge);
        }
        for header in response.header_values("warning") {
            // The distribution spec has clients show the warnings of this code.
            if let Some(warning) = header.strip_prefix("299 - ") {
                let note = format!("{} warns: {warning}", response.host());
                self.notes.add(self.transport.secrets.mask(note));
            }
        }
    }

    /// The shared authorization for `scope`; whoever comes first fetches it while the others wait.
    /// `None` if the host asks for a login that we lack.
    async fn grant(&self, scope: &Scope, challenge: &Challenge) -> Option<Arc<Grant>> {
        let slot = locked(&self.grants)
            .entry(scope.clone())
            .or_default()
            .clone();
        let mut slot = slot.lock().await;
        if let Some(grant) = &*slot
            && grant.is_valid(*locked(&self.max_token_age))
        {
            return Some(grant.clone());
        }

        let credential = self.credential(scope).await;
        let issued = match (challenge, credential) {
            (Challenge::Basic, _) | (_, Some(Credential::RegistryToken(_))) => {
                Ok(AuthToken::stored(credential?))
            }
            (Challenge::Bearer(bearer), _) => {
                Box::pin(token::fetch(
                    &self.transport,
                    bearer,
                    &scope.repository,
                    scope.access,
                    credential,
                ))
                .await
            }
        };
        if let Ok(token) = &issued {
            self.transport.secrets.add(&token.value);
        }
        let grant = Arc::new(Grant::new(issued, slot.as_deref()));
        *slot = Some(grant.clone());
        Some(grant)
    }

    /// Answers the challenge of another registry that a redirect led to, without this host's credentials.
    async fn follow_anonymously(
        &self,
        scope: &Scope,
        challenge: Option<Challenge>,
        request: HttpRequest,
        response: HttpResponse,
    ) -> Result<HttpResponse, Failure> {
        let Some(Challenge::Bearer(bearer)) = &challenge else {
            return Ok(response);
        };
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return Ok(response);
        }
        let repository = bearer.repository().unwrap_or(&scope.repository);
        let mut request = HttpRequest {
            url: response.url,
            ..request
        };
        let mut spent = RetryUsage::default();
        // The token is for this request alone, so each attempt gets a new one.
        for _ in 0..MAX_AUTH_ROUNDS {
            let grant = Grant::new(
                Box::pin(token::fetch(
                    &self.transport,
                    bearer,
                    repository,
                    Access::Pull,
                    None,
                ))
                .await,
                None,
            );
            request.authorization = Some(grant.header.clone()?);
            let turn = self
                .transport
                .scheduler
                .turn(repository, RequestKind::SecondTry)
                .await?;
            if let Some(response) =
                Box::pin(self.transport.attempt(turn, &request, &mut spent)).await?
                && (!response.is_denial()
                    || grant.was_fresh(response.sent, self.transport.scheduler.interval()))
            {
                self.learn_from(scope, &response);
                return Ok(response);
            }
        }
        Err(Failure::Unknown(format!(
            "{} gave no answer to a fresh token",
            request.url.authority()
        )))
    }

    async fn credential(&self, scope: &Scope) -> Option<&Credential> {
        if scope.is_anonymous {
            return None;
        }
        let logins = self
            .logins
            .get_or_init(|| Box::pin(self.find_logins()))
            .await;
        logins.get(&scope.repository)
    }

    async fn find_logins(&self) -> Logins {
        let logins = credentials::find(&self.url(""), self.timeout, &self.notes).await;
        for credential in logins.all() {
            self.transport.secrets.add(credential.secret());
            self.transport.secrets.add(&credential.basic());
        }
        if let Some(rate) = self.logged_in_rate.filter(|_| !logins.is_empty()) {
            self.transport.scheduler.raise_limit(rate);
        }
        logins
    }
}

/// Whether the registry or its token endpoint refused access.
fn is_denied(outcome: &Result<HttpResponse, Failure>) -> bool {
    match outcome {
        Ok(response) => response.is_denial(),
        Err(error) => matches!(error, Failure::Denied(_)),
    }
}
