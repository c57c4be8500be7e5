//! Answering a host's challenges, with one token for each repository.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, StatusCode, Url};
use tokio::sync::OnceCell;

use super::challenge::Challenge;
use super::credentials::{self, Credential};
use super::endpoints::Route;
use super::grant::{Access, Grant, Scope};
use super::notes::Notes;
use super::probe::Probe;
use super::request::Request;
use super::response::Response;
use super::token::{self, AuthToken};
use super::transport::Transport;
use super::{LookupError, Settings};
use crate::image::Repository;
use crate::locked;

/// How often one request is sent for the sake of challenges.
const MAX_AUTH_ROUNDS: usize = 12;

/// Locked while its grant is fetched, so that the others who need it wait.
type GrantSlot = Arc<tokio::sync::Mutex<Option<Arc<Grant>>>>;

/// All that is known of one host: its challenge, its credential and its tokens.
///
/// These go only to the host's own origin and to the token endpoint that it names, wherever a
/// redirect or a link may lead.
pub struct Session {
    pub transport: Transport,
    /// Ends in `/v2/`. If `may_be_tls`, its scheme can turn to HTTPS.
    api: Mutex<Url>,
    may_be_tls: bool,
    is_anonymous: bool,
    timeout: Duration,
    probe: Probe,
    has_seen_registry_headers: AtomicBool,
    /// Whether the host proved to be a registry when a bare 404 put that in doubt.
    pub passed_registry_check: OnceCell<bool>,
    /// The latest that the host sent. Later requests answer it without waiting to be asked.
    challenge: Mutex<Option<Challenge>>,
    /// Looked up when a challenge first calls for it.
    credential: OnceCell<Option<Credential>>,
    grants: Mutex<HashMap<Scope, GrantSlot>>,
    notes: Arc<Notes>,
}

impl Session {
    pub fn new(route: &Route, settings: &Settings, notes: Arc<Notes>) -> Result<Self, LookupError> {
        Ok(Self {
            transport: Transport::new(route, settings)?,
            api: Mutex::new(route.api.clone()),
            may_be_tls: route.may_be_tls,
            is_anonymous: settings.anonymous,
            timeout: settings.timeout,
            probe: Probe::default(),
            has_seen_registry_headers: AtomicBool::new(false),
            passed_registry_check: OnceCell::new(),
            challenge: Mutex::default(),
            credential: OnceCell::new(),
            grants: Mutex::default(),
            notes,
        })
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
        request: &Request,
    ) -> Result<Response, LookupError> {
        self.send(repository.path(), Access::Pull, request).await
    }

    /// Sends `request` with the rights it needs. A read that credentials cannot make is tried without.
    pub async fn send(
        &self,
        repository: &str,
        access: Access,
        request: &Request,
    ) -> Result<Response, LookupError> {
        let mut scope = Scope {
            repository: repository.to_owned(),
            access,
            is_anonymous: self.is_anonymous,
        };
        let outcome = self.send_in_scope(&scope, request).await;
        let has_credential = matches!(self.credential.get(), Some(Some(_)));
        if access != Access::Pull || !has_credential || !is_denied(&outcome) {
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

    /// Sends `request` until it meets no challenge, or one that we cannot answer any better.
    async fn send_in_scope(
        &self,
        scope: &Scope,
        request: &Request,
    ) -> Result<Response, LookupError> {
        self.probe.start_or_wait().await;
        let mut request = request.clone();
        let mut rejected = None;
        let mut has_replaced_unused_token = false;
        for _ in 0..MAX_AUTH_ROUNDS {
            let api = locked(&self.api).clone();
            if self.may_be_tls && request.url.authority() == api.authority() {
                let _ = request.url.set_scheme(api.scheme());
            }
            let grant = if request.url.origin() == api.origin() {
                self.grant(scope, rejected.as_ref()).await
            } else {
                None
            };
            request.authorization = match &grant {
                Some(grant) => Some(grant.header.clone()?),
                None => None,
            };

            let response = self.exchange(&request).await?;
            if self.wants_tls(&request, &response) {
                let _ = locked(&self.api).set_scheme("https");
                continue;
            }
            let Some(challenge) = Challenge::of(&response) else {
                if let Some(grant) = &grant
                    && !response.is_denial()
                {
                    grant.mark_accepted();
                }
                return Ok(response);
            };
            if response.url.origin() != api.origin() {
                return self
                    .follow_anonymously(scope, &challenge, request, response)
                    .await;
            }
            if !self.can_answer(&challenge, scope, grant.as_deref()).await {
                return Ok(response);
            }
            // A token that never worked is replaced once; a third would fare no better.
            if grant.as_ref().is_some_and(|grant| !grant.was_accepted()) {
                if has_replaced_unused_token {
                    return Ok(response);
                }
                has_replaced_unused_token = true;
            }
            rejected = grant;
        }
        Err(LookupError::Unavailable(format!(
            "{} keeps withdrawing its tokens",
            request.url.authority()
        )))
    }

    /// A TLS server answers plain HTTP with 400.
    fn wants_tls(&self, request: &Request, response: &Response) -> bool {
        self.may_be_tls
            && response.status == StatusCode::BAD_REQUEST
            && request.url.scheme() == "http"
            && !self.has_seen_registry_headers()
    }

    /// Whether we have anything to offer to `challenge` other than the grant that was `sent`.
    async fn can_answer(&self, challenge: &Challenge, scope: &Scope, sent: Option<&Grant>) -> bool {
        match challenge {
            Challenge::Basic => sent.is_none() && self.credential(scope).await.is_some(),
            Challenge::Bearer(bearer) => sent.is_none() || !bearer.is_insufficient_scope,
        }
    }

    async fn exchange(&self, request: &Request) -> Result<Response, LookupError> {
        let outcome = self.transport.send(request, &|| self.probe.finish()).await;
        if let Ok(response) = &outcome {
            self.learn_from(response);
        }
        self.probe.finish();
        outcome
    }

    fn learn_from(&self, response: &Response) {
        if response.has_registry_headers() {
            self.has_seen_registry_headers
                .store(true, Ordering::Relaxed);
        }
        if let Some(challenge) = Challenge::of(response)
            && response.url.origin() == locked(&self.api).origin()
        {
            *locked(&self.challenge) = Some(challenge);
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
    /// `None` if the host has asked for none, or for a login that we lack.
    async fn grant(&self, scope: &Scope, rejected: Option<&Arc<Grant>>) -> Option<Arc<Grant>> {
        let challenge = locked(&self.challenge).clone()?;
        let slot = locked(&self.grants)
            .entry(scope.clone())
            .or_default()
            .clone();
        let mut slot = slot.lock().await;
        if let Some(grant) = &*slot
            && !grant.has_expired()
            && !rejected.is_some_and(|rejected| Arc::ptr_eq(rejected, grant))
        {
            return Some(grant.clone());
        }

        let credential = self.credential(scope).await;
        let issued = match &challenge {
            Challenge::Basic => Ok(AuthToken::basic(credential?)),
            Challenge::Bearer(bearer) => {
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
        let grant = Arc::new(Grant::new(issued));
        *slot = Some(grant.clone());
        Some(grant)
    }

    /// A redirect led to another registry. It gets none of this host's credentials.
    async fn follow_anonymously(
        &self,
        scope: &Scope,
        challenge: &Challenge,
        request: Request,
        response: Response,
    ) -> Result<Response, LookupError> {
        let Challenge::Bearer(bearer) = challenge else {
            return Ok(response);
        };
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return Ok(response);
        }
        let repository = bearer.repository().unwrap_or(&scope.repository);
        let token = Box::pin(token::fetch(
            &self.transport,
            bearer,
            repository,
            Access::Pull,
            None,
        ))
        .await?;
        let request = Request {
            url: response.url,
            authorization: Some(token.header()?),
            ..request
        };
        Box::pin(self.exchange(&request)).await
    }

    async fn credential(&self, scope: &Scope) -> Option<&Credential> {
        if scope.is_anonymous {
            return None;
        }
        self.credential
            .get_or_init(|| Box::pin(self.find_credential()))
            .await
            .as_ref()
    }

    async fn find_credential(&self) -> Option<Credential> {
        let credential = credentials::find(&self.url(""), self.timeout, &self.notes).await?;
        self.transport.secrets.add(credential.secret());
        self.transport.secrets.add(&credential.basic());
        Some(credential)
    }
}

/// Whether the registry or its token endpoint refused access.
fn is_denied(outcome: &Result<Response, LookupError>) -> bool {
    match outcome {
        Ok(response) => response.is_denial(),
        Err(error) => matches!(error, LookupError::Denied(_)),
    }
}
