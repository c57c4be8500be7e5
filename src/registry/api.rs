//! Manifests and config blobs.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use reqwest::{Method, StatusCode};
use serde_json::Value;

use super::Client;
use super::LookupError;
use super::auth::Session;
use super::grant::Access;
use super::request::Request;
use super::response::Answer;
use crate::image::{Digest, ImageRef, MANIFEST_TYPES, Manifest, Platform, Repository, Tag};

static ACCEPT: LazyLock<String> = LazyLock::new(|| MANIFEST_TYPES.join(", "));

pub enum PutError {
    Immutable(String),
    /// A definite no, other than for lack of rights.
    Refused(String),
    Failed(LookupError),
}

impl Client {
    /// The digest that `image` resolves to: by HEAD, and by GET only where that settles nothing.
    pub async fn digest(&self, image: &ImageRef) -> Result<Digest, LookupError> {
        let session = self.session(&image.repository)?;
        let request = manifest_request(&session, Method::HEAD, image);
        let answer = session
            .send(image.repository.path(), Access::Pull, &request)
            .await?;
        let is_right = |digest: &Digest| {
            !answer.is_web_page() && image.digest.as_ref().is_none_or(|wanted| wanted == digest)
        };
        match (answer.status, answer.digest().filter(is_right)) {
            (StatusCode::OK, Some(digest)) => Ok(digest),
            (StatusCode::NOT_FOUND, _) => {
                Err(not_found(&session, &image.repository, &request, &answer).await)
            }
            (StatusCode::UNAUTHORIZED, _) => Err(answer.failure()),
            _ => {
                let manifest = Box::pin(self.manifest(image)).await?;
                Ok(image
                    .digest
                    .clone()
                    .unwrap_or_else(|| Digest::of(&manifest.bytes)))
            }
        }
    }

    /// The manifest's bytes, verified against the digest if `image` has one.
    pub async fn manifest(&self, image: &ImageRef) -> Result<Manifest, LookupError> {
        let session = self.session(&image.repository)?;
        let answer = read(
            &session,
            &image.repository,
            &manifest_request(&session, Method::GET, image),
        )
        .await?;
        let host = answer.url.authority().to_owned();
        let content_type = answer.content_type().to_owned();
        let manifest = Manifest::parse(answer.body, &content_type);
        let manifest = manifest.ok_or_else(|| {
            LookupError::Unavailable(format!(
                "{host} answered 200 with something that is not a manifest"
            ))
        })?;
        if image
            .digest
            .as_ref()
            .is_some_and(|digest| !digest.matches(&manifest.bytes))
        {
            return Err(LookupError::Unavailable(format!(
                "{host} sent a manifest that does not match its digest"
            )));
        }
        Ok(manifest)
    }

    /// The platform that a single image's config names, if it names one.
    pub async fn platform(
        &self,
        repository: &Repository,
        config: &Digest,
    ) -> Result<Option<Platform>, LookupError> {
        let session = self.session(repository)?;
        let url = session.url(&format!("{}/blobs/{config}", repository.path()));
        let answer = read(&session, repository, &Request::new(Method::GET, url, "*/*")).await?;
        if !config.matches(&answer.body) {
            return Err(LookupError::Unavailable(format!(
                "{} sent a config that does not match its digest",
                answer.url.authority()
            )));
        }
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let field = |name: &str| body[name].as_str().unwrap_or_default();
        Ok(Platform::new(
            field("os"),
            field("architecture"),
            body["variant"].as_str(),
        ))
    }

    /// Stores the same bytes and media type under `tag`. The only write, and the only push scope.
    pub async fn put(
        &self,
        repository: &Repository,
        tag: &Tag,
        manifest: &Manifest,
    ) -> Result<(), PutError> {
        let session = self.session(repository).map_err(PutError::Failed)?;
        let mut request =
            manifest_request(&session, Method::PUT, &ImageRef::tagged(repository, tag));
        request.body = Some((manifest.media_type.clone(), manifest.bytes.to_vec()));
        let answer = session
            .send(repository.path(), Access::Push, &request)
            .await
            .map_err(PutError::Failed)?;
        let body = String::from_utf8_lossy(&answer.body).to_ascii_lowercase();
        match answer.status {
            status if status.is_success() => Ok(()),
            _ if ["immutab", "disallowed", "overwrit"]
                .iter()
                .any(|stem| body.contains(stem)) =>
            {
                Err(PutError::Immutable(answer.describe()))
            }
            status if status.is_client_error() && !answer.is_refusal() && !answer.is_web_page() => {
                Err(PutError::Refused(answer.describe()))
            }
            _ => Err(PutError::Failed(answer.failure())),
        }
    }
}

fn manifest_request(session: &Session, method: Method, image: &ImageRef) -> Request {
    Request::new(
        method,
        session.url(&format!(
            "{}/manifests/{}",
            image.repository.path(),
            image.selector()
        )),
        &ACCEPT,
    )
}

/// A 200, or the failure that any other answer means.
pub(super) async fn read(
    session: &Session,
    repository: &Repository,
    request: &Request,
) -> Result<Answer, LookupError> {
    let answer = session
        .send(repository.path(), Access::Pull, request)
        .await?;
    match answer.status {
        StatusCode::OK => Ok(answer),
        StatusCode::NOT_FOUND => Err(not_found(session, repository, request, &answer).await),
        _ => Err(answer.failure()),
    }
}

/// A 404 means missing only from a registry; a proxy or a web server sends it for any path.
async fn not_found(
    session: &Session,
    repository: &Repository,
    request: &Request,
    answer: &Answer,
) -> LookupError {
    // The answer to a HEAD has no body, so the same GET may show what `/v2/` does not.
    let probe = || async {
        let ping = Request::new(Method::GET, session.url(""), "*/*");
        let ping = Box::pin(session.send("", Access::Pull, &ping)).await;
        let get = Request {
            method: Method::GET,
            ..request.clone()
        };
        ping.is_ok_and(|ping| {
            ping.is_signed_by_registry() || (ping.status.is_success() && !ping.is_web_page())
        }) || Box::pin(session.send(repository.path(), Access::Pull, &get))
            .await
            .is_ok_and(|get| get.is_registry_error())
    };
    let is_known = answer.is_registry_error() || session.is_registry.load(Ordering::Relaxed);
    if answer.is_signed_by_registry()
        || (!answer.is_web_page() && (is_known || *session.ping.get_or_init(probe).await))
    {
        return LookupError::NotFound;
    }
    LookupError::Unavailable(format!(
        "{} answered 404, but not as a registry does",
        answer.url.authority()
    ))
}
