//! Manifests and config blobs.

use std::sync::LazyLock;

use reqwest::{Method, StatusCode};

use super::auth::Session;
use super::request::{HttpRequest, Payload};
use super::response::HttpResponse;
use super::scope::Access;
use super::{Client, Failure};
use crate::config::KnownHost;
use crate::image::{
    Content, Digest, ImageRef, MANIFEST_TYPES, Manifest, Platform, Repository, Resolved, Shape, Tag,
};

static ACCEPT: LazyLock<String> = LazyLock::new(|| MANIFEST_TYPES.join(", "));

/// Registries share no status or code for an immutable tag, so the error's text is searched for these.
const IMMUTABLE_TAG_STEMS: [&str; 3] = ["immutab", "disallowed", "overwrit"];

/// Why a tag was not written.
pub enum PutError {
    /// The registry does not let this tag move.
    Immutable(String),
    /// The registry refused, for another reason than missing rights.
    Refused(String),
    /// The request was denied or got no clear answer. In the second case the tag may have been written.
    Failed(Failure),
}

impl Client {
    /// The digest that `image` resolves to: by HEAD, or by GET if HEAD gives no answer.
    pub async fn resolve(&self, image: &ImageRef) -> Result<Resolved, Failure> {
        let repository = &image.repository;
        let session = self.session(repository)?;
        let request = manifest_request(&session, Method::HEAD, image);
        let response = session.pull(repository, &request).await?;
        match response.status {
            StatusCode::OK => {
                if let Some(digest) = response.digest()
                    && !response.is_web_page()
                    && image.digest.as_ref().is_none_or(|wanted| *wanted == digest)
                {
                    return Ok(Resolved {
                        digest,
                        shape: Shape::of(response.content_type()),
                        used_login: session.has_login(),
                    });
                }
            }
            StatusCode::NOT_FOUND => {
                return Err(classify_404(&session, repository, &request, &response).await);
            }
            StatusCode::UNAUTHORIZED => return Err(response.to_error()),
            _ => {}
        }
        let manifest = Box::pin(self.manifest(image)).await?;
        Ok(Resolved {
            digest: image
                .digest
                .clone()
                .unwrap_or_else(|| Digest::of(&manifest.bytes)),
            shape: match manifest.content {
                Content::Schema1 => Shape::Schema1,
                _ => Shape::of(&manifest.media_type),
            },
            used_login: session.has_login(),
        })
    }

    /// Succeeds if the registry serves `image` to someone with no login. Only a refusal is `Denied`.
    pub async fn resolve_anonymously(&self, image: &ImageRef) -> Result<(), Failure> {
        let session = self.session(&image.repository)?;
        let mut request = manifest_request(&session, Method::HEAD, image);
        let mut response = session
            .pull_anonymously(&image.repository, &request)
            .await?;
        if matches!(
            response.status,
            StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED
        ) {
            request.method = Method::GET;
            response = session
                .pull_anonymously(&image.repository, &request)
                .await?;
        }
        match response.status {
            StatusCode::OK if response.is_web_page() => Err(response.unusable("sent a web page")),
            StatusCode::OK => Ok(()),
            _ => Err(response.to_error()),
        }
    }

    /// The manifest's bytes, verified against the digest if `image` has one.
    pub async fn manifest(&self, image: &ImageRef) -> Result<Manifest, Failure> {
        let session = self.session(&image.repository)?;
        let request = manifest_request(&session, Method::GET, image);
        let mut response = session.pull(&image.repository, &request).await?;
        require_ok(&session, &image.repository, &request, &response).await?;

        let body = std::mem::take(&mut response.body);
        let Some(manifest) = Manifest::parse(body, response.content_type()) else {
            return Err(response.unusable("answered 200 with something that is not a manifest"));
        };
        // The digest of a schema 1 manifest leaves its signatures out.
        if let Some(digest) = &image.digest
            && manifest.content != Content::Schema1
            && !digest.matches(&manifest.bytes)
        {
            return Err(response.unusable("sent a manifest that does not match its digest"));
        }
        Ok(manifest)
    }

    /// The platform that a single image's config names, if it names one.
    pub async fn platform(
        &self,
        repository: &Repository,
        config: &Digest,
    ) -> Result<Option<Platform>, Failure> {
        let session = self.session(repository)?;
        let url = session.url(&format!("{}/blobs/{config}", repository.path()));
        let request = HttpRequest::new(Method::GET, url, "*/*");
        let response = session.pull(repository, &request).await?;
        require_ok(&session, repository, &request, &response).await?;

        if !config.matches(&response.body) {
            return Err(response.unusable("sent a config that does not match its digest"));
        }
        let body = response.json();
        Ok(Platform::new(
            body["os"].as_str().unwrap_or_default(),
            body["architecture"].as_str().unwrap_or_default(),
            body["variant"].as_str(),
        )
        .map(|platform| platform.with_build(body["os.version"].as_str())))
    }

    /// Succeeds if the registry has this config or layer.
    pub async fn blob_exists(
        &self,
        repository: &Repository,
        digest: &Digest,
    ) -> Result<(), Failure> {
        let session = self.session(repository)?;
        let url = session.url(&format!("{}/blobs/{digest}", repository.path()));
        let get = HttpRequest {
            skips_body: true,
            ..HttpRequest::new(Method::GET, url.clone(), "*/*")
        };
        let mut request = match KnownHost::of(repository.host()).refuses_blob_head {
            true => get.clone(),
            false => HttpRequest::new(Method::HEAD, url, "*/*"),
        };
        let mut response = session.pull(repository, &request).await?;
        // The manifest was served to this token, so it is the method that is refused.
        if matches!(
            response.status,
            StatusCode::UNAUTHORIZED | StatusCode::METHOD_NOT_ALLOWED
        ) && request.method == Method::HEAD
        {
            request = get;
            response = session.pull(repository, &request).await?;
        }
        let is_from_storage = response.url.origin() != request.url.origin();
        match response.status {
            // The registry redirected to the blob, so it exists. The link is signed for GET, so HEAD is refused.
            StatusCode::FORBIDDEN if is_from_storage && request.method == Method::HEAD => Ok(()),
            StatusCode::NOT_FOUND if is_from_storage => Err(Failure::Missing),
            _ => require_ok(&session, repository, &request, &response).await,
        }
    }

    /// Stores the same bytes and media type under `tag`. The only write, and the only push scope.
    pub async fn put(
        &self,
        repository: &Repository,
        tag: &Tag,
        manifest: &Manifest,
    ) -> Result<(), PutError> {
        let session = self.session(repository).map_err(PutError::Failed)?;
        let image = ImageRef::tagged(repository, tag);
        let mut request = manifest_request(&session, Method::PUT, &image);
        request.payload = Some(Payload::Bytes {
            content_type: manifest.media_type.clone(),
            bytes: manifest.bytes.to_vec(),
        });
        let response = session
            .send(repository.path(), Access::Push, &request)
            .await
            .map_err(PutError::Failed)?;

        if response.status.is_success() {
            return Ok(());
        }
        if response.mentions_any(&IMMUTABLE_TAG_STEMS) {
            return Err(PutError::Immutable(response.describe()));
        }
        if response.status.is_client_error() && !response.is_denial() && !response.is_web_page() {
            return Err(PutError::Refused(response.describe()));
        }
        Err(PutError::Failed(response.to_error()))
    }
}

fn manifest_request(session: &Session, method: Method, image: &ImageRef) -> HttpRequest {
    let path = format!("{}/manifests/{}", image.repository.path(), image.selector());
    HttpRequest::new(method, session.url(&path), &ACCEPT)
}

/// Turns any response to `request` but a 200 into the error that it means.
pub(super) async fn require_ok(
    session: &Session,
    repository: &Repository,
    request: &HttpRequest,
    response: &HttpResponse,
) -> Result<(), Failure> {
    match response.status {
        StatusCode::OK => Ok(()),
        StatusCode::NOT_FOUND => Err(classify_404(session, repository, request, response).await),
        _ => Err(response.to_error()),
    }
}

/// A 404 means missing only from a registry; a proxy or a web server sends it for any path.
async fn classify_404(
    session: &Session,
    repository: &Repository,
    request: &HttpRequest,
    response: &HttpResponse,
) -> Failure {
    if response.has_registry_headers() {
        return Failure::Missing;
    }
    if !response.is_web_page() {
        if response.is_registry_error() || session.has_seen_registry_headers() {
            return Failure::Missing;
        }
        let is_registry = session
            .passed_registry_check
            .get_or_init(|| check_is_registry(session, repository, request))
            .await;
        if *is_registry {
            return Failure::Missing;
        }
    }
    response.unusable("answered 404, but not as a registry does")
}

/// Looks for signs of a registry on a host that answered `request` with a bare 404.
async fn check_is_registry(
    session: &Session,
    repository: &Repository,
    request: &HttpRequest,
) -> bool {
    let ping = HttpRequest::new(Method::GET, session.url(""), "*/*");
    if let Ok(response) = Box::pin(session.send("", Access::Pull, &ping)).await {
        let serves_api = response.status.is_success() && !response.is_web_page();
        if serves_api || response.has_registry_headers() {
            return true;
        }
    }
    // The response to a HEAD has no body, so the same GET may show what `/v2/` does not.
    let get = HttpRequest {
        method: Method::GET,
        ..request.clone()
    };
    Box::pin(session.pull(repository, &get))
        .await
        .is_ok_and(|response| response.is_registry_error())
}
