//! Packed charts and plain URLs, with the retries and limits of any other request.

use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode, Url};

use super::api::require_ok;
use super::credentials::Repositories;
use super::request::HttpRequest;
use super::{Client, Failure};
use crate::image::{ImageRef, is_loopback};
use crate::text::secrets;

const MAX_DOWNLOAD_MIB: usize = 64;
/// Public repositories have had indexes of over 50 MB.
const MAX_INDEX_MIB: usize = 128;

impl Client {
    /// The archive of the chart that `chart` names.
    pub async fn chart(&self, chart: &ImageRef) -> Result<Vec<u8>, Failure> {
        let layer = self.manifest(chart).await?.chart_layer;
        let layer = layer.ok_or_else(|| Failure::Unknown("it is not a Helm chart".into()))?;
        let repository = &chart.repository;
        let session = self.session(repository)?;
        let mut request = HttpRequest::new(
            Method::GET,
            session.url(&format!("{}/blobs/{layer}", repository.path())),
            "*/*",
        );
        request.max_response_mib = MAX_DOWNLOAD_MIB;
        let response = session.pull(repository, &request).await?;
        require_ok(&session, repository, &request, &response).await?;
        if !layer.matches(&response.body) {
            return Err(Failure::Unknown(
                "its archive does not match its digest".into(),
            ));
        }
        Ok(response.body)
    }

    /// The file at `url`. `token` goes to that origin alone, and never to an endpoint in its place.
    pub async fn download(&self, url: &Url, token: Option<&str>) -> Result<Vec<u8>, Failure> {
        match token {
            Some(token) => self.get(url, url.clone(), Some(("Bearer", token))).await,
            None => self.get(url, self.address_of(url)?, None).await,
        }
    }

    /// The index or an archive of the chart repository at `repository`. A login is for the address
    /// that is really contacted, so a mirror never gets the repository's.
    pub async fn chart_file(
        &self,
        repository: &Url,
        url: &Url,
        added: &Repositories,
    ) -> Result<Vec<u8>, Failure> {
        let address = self.address_of(url)?;
        let login = added.login(&self.address_of(repository)?, &address);
        let basic = login
            .filter(|_| !self.settings().anonymous)
            .map(|login| login.basic());
        self.get(url, address, basic.as_deref().map(|basic| ("Basic", basic)))
            .await
    }

    /// `url`, or its path under the endpoint for its host.
    fn address_of(&self, url: &Url) -> Result<Url, Failure> {
        let (endpoints, host) = (&self.settings().endpoints, url.authority());
        if is_loopback(host) || !endpoints.has_endpoint(host) {
            return Ok(url.clone());
        }
        // A contributor can change the config, and so must not get the token of a signed URL.
        if !secrets(url.as_str()).is_empty() && !endpoints.is_on_command_line(host) {
            return Err(Failure::Unknown(
                "its query may hold a token, which is not sent to an endpoint of the config; \
                 name the endpoint with --endpoint"
                    .into(),
            ));
        }
        let mut address = endpoints.route(host)?.api;
        let prefix = address.path().split("/v2/").next().unwrap_or_default();
        address.set_path(&format!("{prefix}{}", url.path()));
        address.set_query(url.query());
        Ok(address)
    }

    /// `authorization` is a scheme and a secret.
    async fn get(
        &self,
        url: &Url,
        address: Url,
        authorization: Option<(&str, &str)>,
    ) -> Result<Vec<u8>, Failure> {
        let host = url.authority().rsplit('@').next().unwrap_or_default();
        let session = self.session_on(self.settings().endpoints.route(host)?);
        let transport = &session.transport;
        for range in secrets(url.as_str()) {
            transport.secrets.add(&url.as_str()[range]);
        }
        let mut request = HttpRequest::new(Method::GET, address, "application/octet-stream");
        let is_index = url.path().ends_with("/index.yaml");
        request.max_response_mib = if is_index {
            MAX_INDEX_MIB
        } else {
            MAX_DOWNLOAD_MIB
        };
        if let Some((scheme, secret)) = authorization {
            transport.secrets.add(secret);
            request.authorization = HeaderValue::from_str(&format!("{scheme} {secret}")).ok();
        }
        let response = transport.send(url.path(), &request).await?;
        match response.status {
            StatusCode::OK if response.is_web_page() => {
                Err(response.unusable("sent a web page, not the file"))
            }
            StatusCode::OK => Ok(response.body),
            StatusCode::NOT_FOUND | StatusCode::GONE => Err(Failure::Missing),
            status if response.is_denial() => Err(Failure::Denied(format!(
                "{} answered {status}",
                response.host()
            ))),
            status => Err(response.unusable(&format!("answered {status}"))),
        }
    }
}
