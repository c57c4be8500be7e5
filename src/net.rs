//! What the HTTP clients for registries and for forges share.

use std::error::Error;

use reqwest::Url;
use reqwest::header::{HeaderMap, LINK};

use crate::image::is_loopback;

/// A builder for a client that names this program.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, which no registry requires; aws-lc takes minutes to build"
)]
pub fn client_builder() -> reqwest::ClientBuilder {
    // This fails only if the process has chosen a provider already, which then serves.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("tagbuoy/", env!("CARGO_PKG_VERSION")))
}

/// Parses a URL that holds no login, if nobody on the way can read or change what goes to it.
pub fn secure_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_secure =
        url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url.authority()));
    (is_secure && !url.authority().contains('@')).then_some(url)
}

/// A `Link` header has a `next` relation with no usable URL.
#[derive(Debug, thiserror::Error)]
#[error("the link to the next page is malformed")]
pub struct MalformedLink;

/// The page that the `Link` headers of the response from `url` call `next`.
pub fn next_page(url: &Url, headers: &HeaderMap) -> Result<Option<Url>, MalformedLink> {
    for header in headers.get_all(LINK) {
        let header = header.to_str().map_err(|_| MalformedLink)?;
        if header.contains("next") && !header.contains('>') {
            return Err(MalformedLink);
        }
        for link in header.split('<').skip(1) {
            if let Some((target, parameters)) = link.split_once('>')
                && is_next(parameters)
            {
                // Artifactory leaves a comma inside the brackets.
                let next = url.join(target.trim_end_matches(','));
                return next.map(Some).map_err(|_| MalformedLink);
            }
        }
    }
    Ok(None)
}

/// Whether a link's parameters have a `rel` that lists `next`.
fn is_next(parameters: &str) -> bool {
    parameters
        .split(';')
        .filter_map(|parameter| parameter.split_once('='))
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))
        .flat_map(|(_, value)| value.split(['"', '\'', ',', ' ', '\t']))
        .any(|word| word.eq_ignore_ascii_case("next"))
}

/// The innermost cause of `error`, which is the one that says what happened.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
