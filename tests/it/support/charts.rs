//! Packed charts, and a repository of them on the embedded registry's server.
//!
//! The demo and the benchmarks borrow this module, which needs `http` and `registry` beside it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::http::Response;
use super::registry::Registry;

pub type Files = Vec<(String, Vec<u8>)>;

pub fn packed(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

pub fn file(bytes: impl Into<Vec<u8>>) -> Response {
    Response::new(200).body("application/octet-stream", bytes)
}

/// A chart that by default pulls `image`, which has a host and a tag.
pub fn chart_of(name: &str, version: &str, image: &str) -> Files {
    let (registry, rest) = image.split_once('/').unwrap();
    let (repository, tag) = rest.split_once(':').unwrap();
    let pod = "kind: Pod\napiVersion: v1\nspec:\n  containers:\n    - image: {{ .Values.image.registry }}/{{ .Values.image.repository }}:{{ .Values.image.tag }}\n";
    [
        (
            "Chart.yaml",
            format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
        ),
        (
            "values.yaml",
            format!(
                "image:\n  registry: {registry}\n  repository: {repository}\n  tag: \"{tag}\"\n"
            ),
        ),
        ("templates/pod.yaml", pod.into()),
    ]
    .map(|(path, text)| (format!("{name}/{path}"), text.into()))
    .into()
}

/// A chart repository. Under `--endpoint '*=…'` it answers for any host.
pub struct ChartRepository {
    folder: &'static str,
    served: Arc<Mutex<HashMap<String, Response>>>,
    entries: Mutex<BTreeMap<String, Vec<Value>>>,
}

impl ChartRepository {
    /// At `/stable`.
    pub fn on(registry: &Registry) -> Self {
        Self::at(registry, "/stable")
    }

    /// Takes the place of `registry`'s hook.
    pub fn at(registry: &Registry, folder: &'static str) -> Self {
        let served = Arc::<Mutex<HashMap<String, Response>>>::default();
        let shared = served.clone();
        registry.intercept(move |request, _| shared.lock().unwrap().get(&request.path).cloned());
        Self {
            folder,
            served,
            entries: Mutex::default(),
        }
    }

    pub fn add(&self, name: &str, version: &str, image: &str) -> &Self {
        self.add_files(name, version, &chart_of(name, version, image))
    }

    pub fn add_files(&self, name: &str, version: &str, files: &Files) -> &Self {
        let archive = format!("{name}-{version}.tgz");
        self.serve(&archive, file(packed(files)))
            .list(name, version, &archive)
    }

    /// Adds an entry to the index alone.
    pub fn list(&self, name: &str, version: &str, url: &str) -> &Self {
        let mut entries = self.entries.lock().unwrap();
        let entry = json!({"apiVersion": "v2", "name": name, "version": version, "urls": [url]});
        entries.entry(name.into()).or_default().push(entry);
        self.serve(
            "index.yaml",
            file(json!({"apiVersion": "v1", "entries": *entries}).to_string()),
        )
    }

    pub fn serve(&self, name: &str, response: Response) -> &Self {
        self.served
            .lock()
            .unwrap()
            .insert(format!("{}/{name}", self.folder), response);
        self
    }
}
