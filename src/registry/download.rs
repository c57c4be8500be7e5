//! Packed charts and plain URLs, with the retries and limits of any other request.

use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode, Url};

use super::api::require_ok;
use super::request::HttpRequest;
use super::transport::Transport;
use super::{Client, Failure};
use crate::image::{ImageRef, is_loopback};
use crate::text::secrets;

const MAX_DOWNLOAD_MIB: usize = 64;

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
        let (endpoints, host) = (&self.settings().endpoints, url.authority());
        let route = endpoints.route(host)?;
        let transport = Transport::new(&route, self.settings());
        let in_query = secrets(url.as_str());
        for range in &in_query {
            transport.secrets.add(&url.as_str()[range.clone()]);
        }
        let mut request = HttpRequest::new(Method::GET, url.clone(), "application/octet-stream");
        request.max_response_mib = MAX_DOWNLOAD_MIB;
        if let Some(token) = token {
            transport.secrets.add(token);
            request.authorization = HeaderValue::from_str(&format!("Bearer {token}")).ok();
        } else if !is_loopback(host) && endpoints.has_endpoint(host) {
            // A contributor can change the config, and so must not get the token of a signed URL.
            if !in_query.is_empty() && !endpoints.is_on_command_line(host) {
                return Err(Failure::Unknown(
                    "its query may hold a token, which is not sent to an endpoint of the config; \
                     name the endpoint with --endpoint"
                        .into(),
                ));
            }
            request.url = route.api.clone();
            request.url.set_path(url.path());
            request.url.set_query(url.query());
        }
        let response = transport.send(url.path(), &request).await?;
        if response.status != StatusCode::OK {
            return Err(response.unusable(&format!("answered {}", response.status)));
        }
        if response.is_web_page() {
            return Err(response.unusable("sent a web page, not the file"));
        }
        Ok(response.body)
    }
}
