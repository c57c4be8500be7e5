//! Which address serves a host, and which certificates it may show.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::{Certificate, Url};

use super::LookupError;
use crate::config::{Endpoint, RegistryConfig};
use crate::image::{canonical_host, is_loopback};

const EVERY_HOST: &str = "*";

#[derive(Debug, thiserror::Error)]
#[error("cannot use the ca-file {}: {cause}; it must hold PEM certificates", path.display())]
pub struct CaFileError {
    path: PathBuf,
    cause: String,
}

#[derive(Default)]
pub struct Endpoints {
    given: HashMap<String, Url>,
    configured: HashMap<String, Url>,
    certificates: HashMap<String, Arc<[u8]>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// Ends in `/v2/`.
    pub api: Url,
    /// A loopback host with no endpoint: HTTP is tried first, and HTTPS if that is refused.
    pub may_be_tls: bool,
    pub certificates: Option<Arc<[u8]>>,
}

impl Endpoints {
    pub fn new(
        given: &[Endpoint],
        registries: &BTreeMap<String, RegistryConfig>,
        config_folder: &Path,
    ) -> Result<Self, CaFileError> {
        let mut endpoints = Self::default();
        endpoints.given.extend(
            given
                .iter()
                .map(|endpoint| (endpoint.host.clone(), endpoint.url.0.clone())),
        );
        for (host, registry) in registries {
            endpoints.configured.extend(
                registry
                    .endpoint
                    .clone()
                    .map(|url| (canonical_host(host), url.0)),
            );
            if let Some(file) = &registry.ca_file {
                endpoints.certificates.insert(
                    canonical_host(host),
                    read_certificates(config_folder.join(file))?,
                );
            }
        }
        Ok(endpoints)
    }

    /// The command line wins over the config, its `*` included.
    pub fn route(&self, host: &str) -> Result<Route, LookupError> {
        let chosen = [&self.given, &self.configured]
            .into_iter()
            .find_map(|urls| urls.get(host).or(urls.get(EVERY_HOST)));
        let contacted = chosen.map(Url::authority);
        let certificates = [Some(host), contacted, Some(EVERY_HOST)]
            .into_iter()
            .flatten()
            .find_map(|key| self.certificates.get(key));
        let may_be_tls = chosen.is_none() && is_loopback(host) && certificates.is_none();
        let base = match chosen {
            Some(url) => url
                .as_str()
                .trim_end_matches('/')
                .trim_end_matches("/v2")
                .to_owned(),
            None if host == "docker.io" => "https://registry-1.docker.io".to_owned(),
            None if may_be_tls => format!("http://{host}"),
            None => format!("https://{host}"),
        };
        let api = Url::parse(&format!("{base}/v2/"))
            .map_err(|error| LookupError::Unavailable(format!("{host} is no address: {error}")))?;
        Ok(Route {
            api,
            may_be_tls,
            certificates: certificates.cloned(),
        })
    }
}

fn read_certificates(path: PathBuf) -> Result<Arc<[u8]>, CaFileError> {
    let cause = match std::fs::read(&path) {
        Ok(pem) if Certificate::from_pem_bundle(&pem).is_ok_and(|found| !found.is_empty()) => {
            return Ok(pem.into());
        }
        Ok(_) => "no certificate was found in it".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(CaFileError { path, cause })
}
