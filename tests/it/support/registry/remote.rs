//! A server whose storage cannot be seeded, and so is reached through its API as [`USER`].

use reqwest::Method;

use super::{MEDIA_TYPES, PASSWORD, USER};

/// For servers on loopback that speak plain HTTP.
#[allow(deprecated, reason = "the product uses ring too")]
pub fn plain_client() -> reqwest::Client {
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap()
}

pub struct Remote {
    url: String,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

impl Remote {
    pub fn new(url: &str) -> Self {
        Self {
            url: url.into(),
            client: plain_client(),
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap(),
        }
    }

    /// The body of a success, or else the complaint.
    pub fn call(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &[u8],
    ) -> Result<Vec<u8>, String> {
        let request = self
            .client
            .request(method, format!("{}{path}", self.url))
            .basic_auth(USER, Some(PASSWORD))
            .header("content-type", content_type)
            .header("accept", MEDIA_TYPES.join(", "))
            .body(body.to_vec());
        self.runtime.block_on(async {
            let response = request.send().await.map_err(|error| error.to_string())?;
            let (status, body) = (response.status(), response.bytes().await.unwrap());
            match status.is_success() {
                true => Ok(body.into()),
                false => Err(format!(
                    "{path}: {status} {}",
                    String::from_utf8_lossy(&body)
                )),
            }
        })
    }

    pub fn put_blob(&self, repository: &str, digest: &str, bytes: &[u8]) {
        let path = format!("/v2/{repository}/blobs/uploads/?digest={digest}");
        self.call(Method::POST, &path, "application/octet-stream", bytes)
            .unwrap();
    }

    pub fn put_manifest(&self, repository: &str, name: &str, bytes: &[u8]) {
        let body: serde_json::Value = serde_json::from_slice(bytes).unwrap();
        let path = format!("/v2/{repository}/manifests/{name}");
        self.call(
            Method::PUT,
            &path,
            body["mediaType"].as_str().unwrap(),
            bytes,
        )
        .unwrap();
    }

    pub fn manifest(&self, repository: &str, name: &str) -> Option<Vec<u8>> {
        self.call(
            Method::GET,
            &format!("/v2/{repository}/manifests/{name}"),
            "",
            b"",
        )
        .ok()
    }
}
