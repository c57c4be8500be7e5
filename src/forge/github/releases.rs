//! The files attached to a release.

use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;

use crate::forge::client::ApiClient;
use crate::forge::{ForgeError, Location};

pub struct Release {
    pub tag: String,
    pub assets: Vec<Asset>,
}

pub struct Asset {
    pub name: String,
    pub url: reqwest::Url,
    /// Must be sent only to the origin of `url`.
    pub token: Option<String>,
}

#[derive(Deserialize)]
struct ReleaseReply {
    tag_name: String,
    #[serde(default)]
    assets: Vec<AssetReply>,
}

#[derive(Deserialize)]
struct AssetReply {
    id: Option<u64>,
    name: String,
    browser_download_url: Option<String>,
}

/// One repository's releases.
pub struct GitHubReleases {
    client: ApiClient,
}

impl GitHubReleases {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        Ok(Self {
            client: ApiClient::new(location, timeout)?,
        })
    }

    /// The release of `tag`, even a draft, or for `latest` the one that GitHub calls so.
    pub async fn release(&self, tag: &str) -> Result<Release, ForgeError> {
        let route = if tag == "latest" {
            "releases/latest".to_owned()
        } else {
            format!("releases/tags/{tag}")
        };
        let release = match self.client.get(&self.client.url(&route, &[])).await {
            Err(ForgeError::Denied { .. }) if tag != "latest" => self.draft(tag).await?,
            reply => reply?,
        };
        self.files(release)
    }

    /// The release of `tag` that users can see, if there is one.
    pub async fn published(&self, tag: &str) -> Result<Option<Release>, ForgeError> {
        let url = self.client.url(&format!("releases/tags/{tag}"), &[]);
        match self.client.get(&url).await {
            // GitHub answers alike for a repository that is hidden, and its list tells the two apart.
            Err(ForgeError::Denied { .. }) => {
                let list = self.client.url("releases", &[("per_page", "1")]);
                self.client
                    .get::<Vec<ReleaseReply>>(&list)
                    .await
                    .map(|_| None)
            }
            reply => self.files(reply?).map(Some),
        }
    }

    fn files(&self, release: ReleaseReply) -> Result<Release, ForgeError> {
        let assets = release.assets.into_iter().map(|asset| self.asset(asset));
        Ok(Release {
            tag: release.tag_name,
            assets: assets
                .collect::<Option<_>>()
                .ok_or_else(|| self.client.unusable("its answer is not a release"))?,
        })
    }

    /// Finds a draft release. GitHub shows drafts only in the list, and only to a token that may push.
    async fn draft(&self, tag: &str) -> Result<ReleaseReply, ForgeError> {
        let listed = self
            .client
            .list::<ReleaseReply>(self.client.url("releases", &[("per_page", "100")]))
            .await?;
        let found = listed.into_iter().find(|release| release.tag_name == tag);
        found.ok_or_else(|| {
            ForgeError::Invalid(format!(
                "{} has no release {tag}; a draft needs a GITHUB_TOKEN that may push",
                self.client.location.repository
            ))
        })
    }

    /// Picks the asset's URL. The public one costs no quota, but fails for a draft or a private repository.
    fn asset(&self, asset: AssetReply) -> Option<Asset> {
        let token = self.client.location.token.clone();
        let url = match token {
            Some(_) => self
                .client
                .url(&format!("releases/assets/{}", asset.id?), &[]),
            None => Url::parse(&asset.browser_download_url?).ok()?,
        };
        Some(Asset {
            name: asset.name,
            url,
            token,
        })
    }
}
