//! The files attached to a release.

use std::time::Duration;

use http::Method;
use reqwest::Url;
use serde_json::Value;

use crate::forge::client::Client;
use crate::forge::{Asset, ForgeError, Location, Release};

pub struct GitHub {
    client: Client,
}

impl GitHub {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        Ok(Self {
            client: Client::new(location, timeout)?,
        })
    }

    /// The release of `tag`, even a draft, or for `latest` the one that GitHub calls so.
    pub async fn release(&self, tag: &str) -> Result<Release, ForgeError> {
        let route = if tag == "latest" {
            "releases/latest".to_owned()
        } else {
            format!("releases/tags/{tag}")
        };
        let json = match self
            .client
            .call(Method::GET, &self.client.url(&route, &[]), None)
            .await
        {
            Err(ForgeError::Denied { .. }) if tag != "latest" => self.draft(tag).await?,
            reply => reply?.json,
        };
        let assets = json["assets"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|asset| self.asset(asset));
        Ok(Release {
            tag: json["tag_name"].as_str().unwrap_or(tag).to_owned(),
            assets: assets
                .collect::<Option<_>>()
                .ok_or_else(|| self.client.unusable("its answer is not a release"))?,
        })
    }

    /// Only the list has drafts, and only for a token that may push.
    async fn draft(&self, tag: &str) -> Result<Value, ForgeError> {
        let listed = self
            .client
            .list(self.client.url("releases", &[("per_page", "100")]))
            .await?;
        let found = listed
            .into_iter()
            .find(|release| release["tag_name"] == tag);
        found.ok_or_else(|| {
            ForgeError::Invalid(format!(
                "{} has no release {tag}; a draft needs a GITHUB_TOKEN that may push",
                self.client.location.repository
            ))
        })
    }

    /// The public address costs no quota, but a draft or a private repository has none that works.
    fn asset(&self, asset: &Value) -> Option<Asset> {
        let token = self.client.location.token.clone();
        let url = match token {
            Some(_) => self
                .client
                .url(&format!("releases/assets/{}", asset["id"].as_u64()?), &[]),
            None => Url::parse(asset["browser_download_url"].as_str()?).ok()?,
        };
        Some(Asset {
            name: asset["name"].as_str()?.to_owned(),
            url,
            token,
        })
    }
}
