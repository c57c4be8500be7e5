//! Which address serves a host, and which certificates it may show.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::{Certificate, Url};

use super::Failure;
use super::limits::Limits;
use crate::config::{Endpoint, RegistryConfig};
use crate::image::{canonical_host, is_loopback};

const EVERY_HOST: &str = "*";
const MAX_CA_FILE_MIB: u64 = 4;

#[derive(Debug, thiserror::Error)]
#[error("cannot use the ca-file {}: {cause}; it must hold PEM certificates", path.display())]
pub struct CaFileError {
    path: PathBuf,
    cause: io::Error,
}

/// The mirrors and CA files that the user named, by canonical host or `*`.
#[derive(Clone, Default)]
pub struct Endpoints {
    from_command_line: HashMap<String, Url>,
    from_config: HashMap<String, Url>,
    certificates: HashMap<String, Arc<[u8]>>,
    configs: HashMap<String, RegistryConfig>,
}

/// How one host is reached. Hosts with equal routes share a session.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// The API's base URL. It ends in `/v2/`, followed by a mirror's prefix if there is one.
    pub api: Url,
    pub limits: Limits,
    /// A loopback host with no endpoint: HTTP is tried first, and HTTPS if that is refused.
    pub may_be_tls: bool,
    /// PEM certificates to trust besides the system's roots.
    pub certificates: Option<Arc<[u8]>>,
}

impl Endpoints {
    /// Reads every CA file, from `config_folder` if its path is relative.
    pub fn new(
        given: &[Endpoint],
        registries: &BTreeMap<String, RegistryConfig>,
        config_folder: &Path,
    ) -> Result<Self, CaFileError> {
        let mut endpoints = Self::default();
        for endpoint in given {
            let url = endpoint.url.0.clone();
            endpoints
                .from_command_line
                .insert(endpoint.host.clone(), url);
        }
        for (host, registry) in registries {
            let host = canonical_host(host);
            endpoints.configs.insert(host.clone(), registry.clone());
            if let Some(url) = &registry.endpoint {
                endpoints.from_config.insert(host.clone(), url.0.clone());
            }
            if let Some(file) = &registry.ca_file {
                let path = config_folder.join(file);
                let pem = read_certificates(&path).map_err(|cause| CaFileError { path, cause })?;
                endpoints.certificates.insert(host, pem);
            }
        }
        Ok(endpoints)
    }

    pub fn route(&self, host: &str) -> Result<Route, Failure> {
        let endpoint = self.endpoint_for(host);
        let certificates = self.certificates_for(host, endpoint).cloned();
        let may_be_tls = endpoint.is_none() && is_loopback(host) && certificates.is_none();
        let base = match endpoint {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None if host == "docker.io" => "https://registry-1.docker.io".to_owned(),
            None if may_be_tls => format!("http://{host}"),
            None => format!("https://{host}"),
        };
        let has_api_path =
            endpoint.is_some_and(|url| url.path().split('/').any(|step| step == "v2"));
        let api = Url::parse(&format!(
            "{base}{}",
            if has_api_path { "/" } else { "/v2/" }
        ))
        .map_err(|error| Failure::Unknown(format!("{host} is no address: {error}")))?;
        // Use the published limits of the host that is contacted, which may be a mirror.
        let contacted = canonical_host(api.authority());
        let configs = [EVERY_HOST, &contacted, host]
            .into_iter()
            .filter_map(|name| self.configs.get(name));
        Ok(Route {
            limits: configs.fold(Limits::published(&contacted), Limits::overridden_by),
            api,
            may_be_tls,
            certificates,
        })
    }

    pub fn has_endpoint(&self, host: &str) -> bool {
        self.endpoint_for(host).is_some()
    }

    pub fn is_on_command_line(&self, host: &str) -> bool {
        self.from_command_line.contains_key(host) || self.from_command_line.contains_key(EVERY_HOST)
    }

    /// The URL that serves `host`. Any `--endpoint`, even `*`, wins over the config.
    fn endpoint_for(&self, host: &str) -> Option<&Url> {
        [&self.from_command_line, &self.from_config]
            .into_iter()
            .find_map(|urls| urls.get(host).or(urls.get(EVERY_HOST)))
    }

    fn certificates_for(&self, host: &str, endpoint: Option<&Url>) -> Option<&Arc<[u8]>> {
        let of_endpoint = endpoint.and_then(|url| self.certificates.get(url.authority()));
        self.certificates
            .get(host)
            .or(of_endpoint)
            .or(self.certificates.get(EVERY_HOST))
    }
}

fn read_certificates(path: &Path) -> io::Result<Arc<[u8]>> {
    // An untrusted config may name a pipe or a device.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_CA_FILE_MIB << 20 {
        return Err(io::Error::other(format!(
            "it is not a regular file of at most {MAX_CA_FILE_MIB} MiB"
        )));
    }
    let pem = std::fs::read(path)?;
    let certificates = Certificate::from_pem_bundle(&pem).unwrap_or_default();
    if certificates.is_empty() {
        return Err(io::Error::other("no certificate was found in it"));
    }
    Ok(pem.into())
}
