//! Packed charts and plain URLs, with the retries and limits of any other request.

use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode, Url};

use super::api::require_ok;
use super::request::Request;
use super::transport::Transport;
use super::{Client, LookupError};
use crate::image::{ImageRef, is_loopback};

const MAX_DOWNLOAD_MIB: usize = 64;

impl Client {
    /// The archive of the chart that `chart` names.
    pub async fn chart(&self, chart: &ImageRef) -> Result<Vec<u8>, LookupError> {
        let layer = self.manifest(chart).await?.chart_layer;
        let layer =
            layer.ok_or_else(|| LookupError::Unavailable("it is not a Helm chart".into()))?;
        let repository = &chart.repository;
        let session = self.session(repository)?;
        let mut request = Request::new(
            Method::GET,
            session.url(&format!("{}/blobs/{layer}", repository.path())),
            "*/*",
        );
        request.max_response_mib = MAX_DOWNLOAD_MIB;
        let response = session.pull(repository, &request).await?;
        require_ok(&session, repository, &request, &response).await?;
        if !layer.matches(&response.body) {
            return Err(LookupError::Unavailable(
                "its archive does not match its digest".into(),
            ));
        }
        Ok(response.body)
    }

    /// The file at `url`. `token` goes to that origin alone, and never to an endpoint in its place.
    pub async fn download(&self, url: &Url, token: Option<&str>) -> Result<Vec<u8>, LookupError> {
        let route = self.settings.endpoints.route(url.authority())?;
        let mut request = Request::new(Method::GET, url.clone(), "application/octet-stream");
        request.max_response_mib = MAX_DOWNLOAD_MIB;
        match token {
            Some(token) => {
                request.authorization = HeaderValue::from_str(&format!("Bearer {token}")).ok()
            }
            None if !is_loopback(url.authority())
                && self.settings.endpoints.has_endpoint(url.authority()) =>
            {
                request.url = route.api.clone();
                request.url.set_path(url.path());
                request.url.set_query(url.query());
            }
            None => {}
        }
        let response = Transport::new(&route, &self.settings)
            .send(url.path(), &request)
            .await?;
        if response.status != StatusCode::OK {
            return Err(LookupError::Unavailable(format!(
                "{} answered {}",
                response.host(),
                response.status
            )));
        }
        if response.is_web_page() {
            return Err(LookupError::Unavailable(format!(
                "{} sent a web page, not the file",
                response.host()
            )));
        }
        Ok(response.body)
    }
}
