//! Answering a host's challenges, with one token for each repository.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, StatusCode, Url};
use tokio::sync::{OnceCell, watch};
use tokio::time::Instant;

use super::LookupError;
use super::Settings;
use super::challenge::Challenge;
use super::credentials::{self, Credential};
use super::endpoints::Route;
use super::grant::{Access, Grant, Scope};
use super::request::Request;
use super::response::Answer;
use super::token;
use super::transport::Transport;
use crate::locked;

/// How long requests wait for the first one to learn the host's challenge.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
const MAX_ROUNDS: usize = 12;
const MAX_NOTES: usize = 20;

type Slot = Arc<tokio::sync::Mutex<Option<Arc<Grant>>>>;

pub struct Session {
    pub transport: Transport,
    api: Mutex<Url>,
    may_be_tls: bool,
    is_anonymous: bool,
    timeout: Duration,
    has_probe: AtomicBool,
    probed: watch::Sender<bool>,
    /// Some answer has shown that this is a registry.
    pub is_registry: AtomicBool,
    pub ping: OnceCell<bool>,
    challenge: Mutex<Option<Challenge>>,
    credential: OnceCell<Option<Credential>>,
    grants: Mutex<HashMap<Scope, Slot>>,
    notes: Arc<Mutex<BTreeSet<String>>>,
}

impl Session {
    pub fn new(
        route: &Route,
        settings: &Settings,
        notes: Arc<Mutex<BTreeSet<String>>>,
    ) -> Result<Self, LookupError> {
        Ok(Self {
            transport: Transport::new(route, settings)?,
            api: Mutex::new(route.api.clone()),
            may_be_tls: route.may_be_tls,
            is_anonymous: settings.anonymous,
            timeout: settings.timeout,
            has_probe: AtomicBool::new(false),
            probed: watch::Sender::new(false),
            is_registry: AtomicBool::new(false),
            ping: OnceCell::new(),
            challenge: Mutex::default(),
            credential: OnceCell::new(),
            grants: Mutex::default(),
            notes,
        })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = locked(&self.api).clone();
        url.set_path(&format!("{}{path}", url.path()));
        url
    }

    /// Sends `request` with the rights it needs. A read that credentials cannot make is tried without.
    pub async fn send(
        &self,
        repository: &str,
        access: Access,
        request: &Request,
    ) -> Result<Answer, LookupError> {
        let mut scope = Scope {
            repository: repository.to_owned(),
            access,
            is_anonymous: self.is_anonymous,
        };
        let mut outcome = self.send_in(&scope, request).await;
        let is_refused = |outcome: &Result<Answer, LookupError>| {
            outcome.as_ref().map_or_else(
                |failure| matches!(failure, LookupError::Denied(_)),
                Answer::is_refusal,
            )
        };
        if access == Access::Pull
            && is_refused(&outcome)
            && self.credential.get().is_some_and(Option::is_some)
        {
            scope.is_anonymous = true;
            let anonymous = self.send_in(&scope, request).await;
            if !is_refused(&anonymous) {
                self.note(format!(
                    "{} refused the stored credentials, so it was read anonymously; log in again",
                    request.url.authority()
                ));
                outcome = anonymous;
            }
        }
        outcome
    }

    async fn send_in(&self, scope: &Scope, request: &Request) -> Result<Answer, LookupError> {
        if self.has_probe.swap(true, Ordering::Relaxed) {
            let _ = tokio::time::timeout(
                PROBE_PATIENCE,
                self.probed.subscribe().wait_for(|done| *done),
            )
            .await;
        }
        let mut request = request.clone();
        let (mut rejected, mut renewals) = (None, 1);
        for _ in 0..MAX_ROUNDS {
            let api = locked(&self.api).clone();
            if self.may_be_tls && request.url.authority() == api.authority() {
                let _ = request.url.set_scheme(api.scheme());
            }
            let grant = if request.url.origin() == api.origin() {
                self.grant(scope, rejected.as_ref()).await
            } else {
                None
            };
            request.authorization = grant
                .as_ref()
                .map(|grant| grant.header.clone())
                .transpose()?;
            let answer = self.exchange(&request).await?;
            if self.may_be_tls
                && answer.status == StatusCode::BAD_REQUEST
                && request.url.scheme() == "http"
                && !self.is_registry.load(Ordering::Relaxed)
            {
                let _ = locked(&self.api).set_scheme("https");
                continue;
            }
            let Some(challenge) = Challenge::of(&answer) else {
                grant
                    .iter()
                    .filter(|_| !answer.is_refusal())
                    .for_each(|grant| grant.is_proven.store(true, Ordering::Relaxed));
                return Ok(answer);
            };
            if answer.url.origin() != api.origin() {
                return self
                    .follow_anonymously(scope, &challenge, request, answer)
                    .await;
            }
            let can_retry = match &grant {
                None => challenge.realm.is_some() || self.credential(scope).await.is_some(),
                Some(_) if challenge.realm.is_none() || challenge.lacks_scope => false,
                Some(grant) => {
                    grant.is_proven.load(Ordering::Relaxed) || std::mem::take(&mut renewals) > 0
                }
            };
            if !can_retry {
                return Ok(answer);
            }
            rejected = grant;
        }
        Err(LookupError::Unavailable(format!(
            "{} keeps withdrawing its tokens",
            request.url.authority()
        )))
    }

    async fn exchange(&self, request: &Request) -> Result<Answer, LookupError> {
        let outcome = self
            .transport
            .send(request, &mut || {
                self.probed.send_modify(|done| *done = true)
            })
            .await;
        if let Ok(answer) = &outcome {
            self.is_registry
                .fetch_or(answer.is_signed_by_registry(), Ordering::Relaxed);
            if let Some(challenge) =
                Challenge::of(answer).filter(|_| answer.url.origin() == locked(&self.api).origin())
            {
                *locked(&self.challenge) = Some(challenge);
            }
            for warning in answer
                .all("warning")
                .filter_map(|warning| warning.strip_prefix("299 - "))
            {
                self.note(
                    self.transport
                        .secrets
                        .mask(format!("{} warns: {warning}", answer.url.authority())),
                );
            }
        }
        self.probed
            .send_if_modified(|done| !std::mem::replace(done, true));
        outcome
    }

    /// The shared authorization for `scope`; whoever comes first fetches it while the others wait.
    async fn grant(&self, scope: &Scope, rejected: Option<&Arc<Grant>>) -> Option<Arc<Grant>> {
        let challenge = locked(&self.challenge).clone()?;
        let slot = locked(&self.grants)
            .entry(scope.clone())
            .or_default()
            .clone();
        let mut slot = slot.lock().await;
        let is_usable = |grant: &&Arc<Grant>| {
            grant.expires > Instant::now()
                && !rejected.is_some_and(|rejected| Arc::ptr_eq(rejected, grant))
        };
        if let Some(grant) = slot.as_ref().filter(is_usable) {
            return Some(grant.clone());
        }
        let credential = self.credential(scope).await;
        let issued = match &challenge.realm {
            None => Ok(token::Token {
                scheme: "Basic",
                value: credential?.basic(),
                lifetime: Duration::from_secs(86_400),
            }),
            Some(_) => {
                Box::pin(token::fetch(
                    &self.transport,
                    &challenge,
                    &scope.repository,
                    scope.access,
                    credential,
                ))
                .await
            }
        };
        issued
            .iter()
            .for_each(|token| self.transport.secrets.add(&token.value));
        let expires = Instant::now()
            + issued
                .as_ref()
                .map_or(Duration::from_secs(300), |token| token.lifetime);
        let grant = Grant {
            header: issued.and_then(|token| token.header()),
            expires,
            is_proven: AtomicBool::new(false),
        };
        Some(slot.insert(Arc::new(grant)).clone())
    }

    /// A redirect led to another registry. It gets none of this host's credentials.
    async fn follow_anonymously(
        &self,
        scope: &Scope,
        challenge: &Challenge,
        request: Request,
        answer: Answer,
    ) -> Result<Answer, LookupError> {
        if challenge.realm.is_none() || !matches!(request.method, Method::GET | Method::HEAD) {
            return Ok(answer);
        }
        let repository = challenge.repository().unwrap_or(&scope.repository);
        let token = Box::pin(token::fetch(
            &self.transport,
            challenge,
            repository,
            Access::Pull,
            None,
        ))
        .await?;
        Box::pin(self.exchange(&Request {
            url: answer.url,
            authorization: Some(token.header()?),
            ..request
        }))
        .await
    }

    async fn credential(&self, scope: &Scope) -> Option<&Credential> {
        if scope.is_anonymous {
            return None;
        }
        let find = || async {
            let found = Box::pin(credentials::find(&self.url(""), self.timeout, &|note| {
                self.note(note)
            }))
            .await;
            if let Some(found) = &found {
                self.transport.secrets.add(found.secret());
                self.transport.secrets.add(&found.basic());
            }
            found
        };
        self.credential.get_or_init(find).await.as_ref()
    }

    fn note(&self, note: String) {
        let mut notes = locked(&self.notes);
        if notes.len() < MAX_NOTES {
            notes.insert(note);
        }
    }
}
