//! Images to put in a registry.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const OCI_INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const DOCKER_MANIFEST: &str = "application/vnd.docker.distribution.manifest.v2+json";
pub const DOCKER_LIST: &str = "application/vnd.docker.distribution.manifest.list.v2+json";
pub const MEDIA_TYPES: [&str; 4] = [OCI_MANIFEST, OCI_INDEX, DOCKER_MANIFEST, DOCKER_LIST];

pub fn digest_of(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .fold("sha256:".to_owned(), |text, byte| {
            text + &format!("{byte:02x}")
        })
}

/// A manifest with all that it points at. Equal labels and platforms give equal digests.
#[derive(Clone, Debug)]
pub struct Image {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
    /// Its config and its layers.
    pub(super) blobs: Vec<Vec<u8>>,
    /// Each child that a registry will hold, with its platform.
    pub(super) children: Vec<(String, Image)>,
}

impl Image {
    /// An OCI image for linux/amd64.
    pub fn new(label: &str) -> Self {
        Self::single(OCI_MANIFEST, label, "linux/amd64")
    }

    /// An image of any media type; an index has linux/amd64 and linux/arm64.
    pub fn of_type(media_type: &'static str, label: &str) -> Self {
        match media_type {
            OCI_INDEX | DOCKER_LIST => {
                Self::list(media_type, label, &["linux/amd64", "linux/arm64"])
            }
            _ => Self::single(media_type, label, "linux/amd64"),
        }
    }

    /// An OCI index. The platform `unknown/unknown` makes an attestation.
    pub fn index(label: &str, platforms: &[&str]) -> Self {
        Self::list(OCI_INDEX, label, platforms)
    }

    pub fn single(media_type: &'static str, label: &str, platform: &str) -> Self {
        let mut config = platform_fields(platform);
        config["config"] = json!({"Labels": {"label": label}});
        config["rootfs"] = json!({"type": "layers", "diff_ids": []});
        let config = config.to_string().into_bytes();
        let config_type = match media_type {
            DOCKER_MANIFEST => "application/vnd.docker.container.image.v1+json",
            _ => "application/vnd.oci.image.config.v1+json",
        };
        let body = json!({"config": descriptor(config_type, &config), "layers": []});
        Self {
            media_type,
            bytes: manifest(media_type, body),
            blobs: vec![config],
            children: Vec::new(),
        }
    }

    /// A Helm chart with this archive.
    pub fn chart(archive: &[u8]) -> Self {
        let body = json!({
            "config": descriptor("application/vnd.cncf.helm.config.v1+json", b"{}"),
            "layers": [descriptor("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)],
        });
        Self {
            media_type: OCI_MANIFEST,
            bytes: manifest(OCI_MANIFEST, body),
            blobs: vec![b"{}".into(), archive.into()],
            children: Vec::new(),
        }
    }

    pub fn list(media_type: &'static str, label: &str, platforms: &[&str]) -> Self {
        let child_type = if media_type == DOCKER_LIST {
            DOCKER_MANIFEST
        } else {
            OCI_MANIFEST
        };
        let children: Vec<_> = platforms
            .iter()
            .map(|&name| (name.to_owned(), Self::single(child_type, label, name)))
            .collect();
        let entries = children.iter().map(|(platform, child)| {
            let mut entry = descriptor(child_type, &child.bytes);
            entry["platform"] = platform_fields(platform);
            if platform == "unknown/unknown" {
                entry["annotations"] = json!({
                    "vnd.docker.reference.type": "attestation-manifest",
                    "vnd.docker.reference.digest": children[0].1.digest(),
                });
            }
            entry
        });
        let bytes = manifest(
            media_type,
            json!({"manifests": entries.collect::<Vec<_>>()}),
        );
        Self {
            media_type,
            bytes,
            blobs: Vec::new(),
            children,
        }
    }

    /// The index still lists `platform`, but that child is never pushed.
    pub fn without_child(mut self, platform: &str) -> Self {
        self.children.retain(|(name, _)| name != platform);
        self
    }

    pub fn digest(&self) -> String {
        digest_of(&self.bytes)
    }
}

fn platform_fields(platform: &str) -> Value {
    ["os", "architecture", "variant"]
        .into_iter()
        .zip(platform.split('/'))
        .collect()
}

fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": digest_of(bytes), "size": bytes.len()})
}

/// Spaced as no serialiser would, so that a copy that is not byte for byte changes the digest.
fn manifest(media_type: &str, mut body: Value) -> Vec<u8> {
    body["schemaVersion"] = json!(2);
    body["mediaType"] = json!(media_type);
    format!("{body:#}\n").replace("  ", "   ").into_bytes()
}
