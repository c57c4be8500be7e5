//! Reaching a registry at another address.

use std::str::FromStr;

use reqwest::Url;

use crate::image::canonical_host;

/// `HOST=URL`: reach a registry host at a URL. The host `*` stands for every host.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) host: String,
    pub(crate) url: EndpointUrl,
}

/// The text is not a usable endpoint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EndpointError {
    /// There is no `HOST=`.
    #[error("an endpoint is HOST=URL, such as ghcr.io=https://mirror.example.com")]
    Shape,
    /// The URL is not `http` or `https`, or has a query.
    #[error("an endpoint's URL starts with https:// or http:// and has no query")]
    Url,
    /// The URL holds a user name or password.
    #[error("an endpoint's URL may not hold credentials; use `docker login` for that host")]
    Credentials,
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let (host, url) = text.split_once('=').ok_or(EndpointError::Shape)?;
        if host.is_empty() || host.contains('/') {
            return Err(EndpointError::Shape);
        }
        Ok(Self {
            host: canonical_host(host),
            url: url.parse()?,
        })
    }
}

#[derive(Clone, Debug)]
pub struct EndpointUrl(pub Url);

impl FromStr for EndpointUrl {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let url = Url::parse(text).map_err(|_| EndpointError::Url)?;
        if !matches!(url.scheme(), "http" | "https")
            || url.query().is_some()
            || url.fragment().is_some()
        {
            return Err(EndpointError::Url);
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(EndpointError::Credentials);
        }
        Ok(Self(url))
    }
}
