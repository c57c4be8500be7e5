//! A manifest's exact bytes, and the little that is read from them.

use std::sync::Arc;

use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, ImageIndexEntry,
    OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
};
use serde::Deserialize;

use super::{Digest, Platform};

/// Without all four in `Accept`, registries answer a false 404 or convert the manifest.
pub const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];

#[derive(Clone, Debug)]
pub struct Manifest {
    pub bytes: Arc<[u8]>,
    pub media_type: String,
    /// The entries of an index.
    pub children: Vec<Child>,
    /// The config blob of a single image, which holds its platform.
    pub config: Option<Digest>,
}

#[derive(Clone, Debug)]
pub struct Child {
    pub digest: Digest,
    pub platform: Option<Platform>,
    pub is_index: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    schema_version: u8,
    media_type: Option<String>,
    manifests: Option<Vec<ImageIndexEntry>>,
    config: Option<OciDescriptor>,
}

impl Manifest {
    /// `None` when the bytes are neither an image manifest nor an index.
    pub fn parse(bytes: Vec<u8>, content_type: &str) -> Option<Self> {
        let body: Body = serde_json::from_slice(&bytes).ok()?;
        let implied = match (body.schema_version, &body.manifests, &body.config) {
            (2, Some(_), _) => OCI_IMAGE_INDEX_MEDIA_TYPE,
            (2, None, Some(_)) => OCI_IMAGE_MEDIA_TYPE,
            _ => return None,
        };
        let served = if MANIFEST_TYPES.contains(&content_type) {
            content_type
        } else {
            implied
        };
        Some(Self {
            media_type: body.media_type.unwrap_or_else(|| served.to_owned()),
            children: body
                .manifests
                .iter()
                .flatten()
                .map(child)
                .collect::<Option<_>>()?,
            config: body.config.and_then(|config| config.digest.parse().ok()),
            bytes: bytes.into(),
        })
    }
}

fn child(entry: &ImageIndexEntry) -> Option<Child> {
    let index_types = [OCI_IMAGE_INDEX_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE];
    Some(Child {
        digest: entry.digest.parse().ok()?,
        platform: entry.platform.as_ref().and_then(|platform| {
            let (os, architecture) = (platform.os.to_string(), platform.architecture.to_string());
            Platform::new(&os, &architecture, platform.variant.as_deref())
        }),
        is_index: index_types.contains(&entry.media_type.as_str()),
    })
}
