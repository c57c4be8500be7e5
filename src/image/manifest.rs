//! A manifest's exact bytes, and the little that is read from them.

use std::sync::Arc;

use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE, ImageIndexEntry, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE,
    OciDescriptor,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Digest, Platform};

/// Without all four in `Accept`, registries answer a false 404 or convert the manifest.
pub const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];

/// Early Docker versions wrote the last.
const IMAGE_CONFIG_TYPES: [&str; 3] = [
    IMAGE_CONFIG_MEDIA_TYPE,
    IMAGE_DOCKER_CONFIG_MEDIA_TYPE,
    "application/octet-stream",
];
const CHART_CONFIG_TYPE: &str = "application/vnd.cncf.helm.config.v1+json";
/// Helm before 3.7 pushed the second, and still pulls it.
const CHART_LAYER_TYPES: [&str; 2] = [
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    "application/tar+gzip",
];

const SOCI_TYPE: &str = "application/vnd.amazon.soci.index.v2+json";
const SOCI_ANNOTATION: &str = "com.amazon.soci.image-manifest-digest";

/// An image manifest or an index.
///
/// Its digest is that of `bytes`, so a copy must send them as they are and never serialize afresh.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub bytes: Arc<[u8]>,
    pub media_type: String,
    /// The entries of an index.
    pub children: Vec<Child>,
    /// The config blob of a single image, which holds its platform.
    pub config: Option<Digest>,
    pub content: Content,
    /// The layers that the registry must hold, and so not those that are fetched from elsewhere.
    pub layers: Vec<Digest>,
    /// The layer that holds a chart's archive.
    pub chart_layer: Option<Digest>,
}

/// What a manifest says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Image,
    Chart,
    /// Anything else, such as a signature or Flux's files.
    Artifact,
    /// An image in the format that containerd 2.1 and Docker no longer pull.
    Schema1,
    /// An index that names no platform, whose entries could be any of these.
    Unstated,
}

impl Content {
    /// What it is, if no runtime can run it.
    pub fn if_no_image(self) -> Option<&'static str> {
        match self {
            Self::Chart => Some("a Helm chart, not an image"),
            Self::Artifact => Some("an artifact, not an image"),
            Self::Schema1 => Some("a schema 1 manifest, which current runtimes refuse"),
            Self::Image | Self::Unstated => None,
        }
    }
}

/// What a reference resolves to, as far as a HEAD request shows.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub digest: Digest,
    pub shape: Shape,
    /// The request was made with a login.
    pub used_login: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    Schema1,
    /// An index, or else a media type that does not tell.
    MaybeIndex,
}

impl Shape {
    pub fn of(media_type: &str) -> Self {
        match media_type {
            OCI_IMAGE_MEDIA_TYPE | IMAGE_MANIFEST_MEDIA_TYPE => Self::Single,
            // It ends in `json`, or in `prettyjws` if the manifest is signed.
            _ if media_type.starts_with("application/vnd.docker.distribution.manifest.v1+") => {
                Self::Schema1
            }
            _ => Self::MaybeIndex,
        }
    }
}

/// An entry of an index.
#[derive(Clone, Debug)]
pub struct Child {
    pub digest: Digest,
    /// `None` for an attachment, and where the index names none.
    pub platform: Option<Platform>,
    pub is_index: bool,
    /// An attestation or a SOCI index: it tells of an image beside it, and a pull does not need it.
    pub is_attachment: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ManifestBody {
    schema_version: u8,
    media_type: Option<String>,
    manifests: Option<Vec<ImageIndexEntry>>,
    config: Option<OciDescriptor>,
    layers: Option<Vec<Layer>>,
    fs_layers: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: Option<String>,
    digest: Option<String>,
    urls: Option<Vec<String>>,
}

impl Manifest {
    /// `None` when the bytes are neither an image manifest nor an index.
    pub fn parse(bytes: Vec<u8>, content_type: &str) -> Option<Self> {
        let body: ManifestBody = serde_json::from_slice(&bytes).ok()?;
        let is_schema_1 = body.schema_version == 1 && body.fs_layers.is_some();
        if !is_schema_1
            && (body.schema_version != 2 || (body.manifests.is_none() && body.config.is_none()))
        {
            return None;
        }
        let mut children = Vec::new();
        // The entries of BuildKit's cache are blobs.
        for entry in body
            .manifests
            .iter()
            .flatten()
            .filter(|entry| !is_blob(&entry.media_type))
        {
            children.push(Child::from_entry(entry)?);
        }
        let content = match body
            .config
            .as_ref()
            .map(|config| config.media_type.as_str())
        {
            _ if is_schema_1 => Content::Schema1,
            Some(CHART_CONFIG_TYPE) => Content::Chart,
            Some(kind) if IMAGE_CONFIG_TYPES.contains(&kind) => Content::Image,
            Some(_) => Content::Artifact,
            None if children.iter().any(|child| child.platform.is_some()) => Content::Image,
            None => Content::Unstated,
        };
        Some(Self {
            media_type: body.media_type(content_type).to_owned(),
            children,
            content,
            layers: body
                .layers
                .iter()
                .flatten()
                .filter(|layer| layer.urls.as_ref().is_none_or(Vec::is_empty))
                .filter_map(|layer| layer.digest.as_ref()?.parse().ok())
                .collect(),
            chart_layer: body
                .layers
                .iter()
                .flatten()
                .find(|layer| {
                    CHART_LAYER_TYPES
                        .map(Some)
                        .contains(&layer.media_type.as_deref())
                })
                .and_then(|layer| layer.digest.as_ref()?.parse().ok()),
            config: body.config.and_then(|config| config.digest.parse().ok()),
            bytes: bytes.into(),
        })
    }
}

fn is_blob(media_type: &str) -> bool {
    [".layer.", ".rootfs.", ".cacheconfig."]
        .iter()
        .any(|part| media_type.contains(part))
}

impl ManifestBody {
    /// What the body says it is, else what it was served as, else what its fields imply.
    fn media_type<'a>(&'a self, content_type: &'a str) -> &'a str {
        if let Some(media_type) = &self.media_type {
            media_type
        } else if MANIFEST_TYPES.contains(&content_type) {
            content_type
        } else if self.manifests.is_some() {
            OCI_IMAGE_INDEX_MEDIA_TYPE
        } else {
            OCI_IMAGE_MEDIA_TYPE
        }
    }
}

impl Child {
    /// `None` if the entry's digest is malformed.
    fn from_entry(entry: &ImageIndexEntry) -> Option<Self> {
        // A SOCI index has the platform of its image.
        let is_soci = entry.artifact_type.as_deref() == Some(SOCI_TYPE)
            || entry
                .annotations
                .iter()
                .flatten()
                .any(|(name, _)| name == SOCI_ANNOTATION);
        let platform = entry
            .platform
            .as_ref()
            .filter(|_| !is_soci)
            .and_then(|platform| {
                Platform::new(
                    &platform.os.to_string(),
                    &platform.architecture.to_string(),
                    platform.variant.as_deref(),
                )
                .map(|named| named.with_build(platform.os_version.as_deref()))
            });
        Some(Self {
            digest: entry.digest.parse().ok()?,
            is_attachment: is_soci || (entry.platform.is_some() && platform.is_none()),
            platform,
            is_index: matches!(
                entry.media_type.as_str(),
                OCI_IMAGE_INDEX_MEDIA_TYPE | IMAGE_MANIFEST_LIST_MEDIA_TYPE
            ),
        })
    }
}
