//! What is known of public registries, from `config/limits.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};
use serde::Deserialize;

use super::Rate;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct KnownHost {
    pub rate: Option<Rate>,
    /// The rate that replaces `rate` when the user is logged in.
    pub logged_in_rate: Option<Rate>,
    pub concurrency: Option<NonZeroUsize>,
    /// The manifests of a tagged index cannot be deleted there.
    pub keeps_children: bool,
    pub refuses_blob_head: bool,
}

impl KnownHost {
    pub fn of(host: &str) -> Self {
        static TABLE: LazyLock<Vec<(GlobMatcher, KnownHost)>> = LazyLock::new(|| {
            let rows: BTreeMap<String, KnownHost> =
                crate::built_in(include_str!("../../config/limits.toml"));
            let compiled =
                |(name, row): (String, _)| Some((Glob::new(&name).ok()?.compile_matcher(), row));
            rows.into_iter().filter_map(compiled).collect()
        });
        let row = TABLE.iter().find(|(name, _)| name.is_match(host));
        row.map(|(_, row)| *row).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_hosts_keep_an_indexs_children() {
        for host in [
            "docker.io",
            "eu.gcr.io",
            "us-east1-docker.pkg.dev",
            "1.dkr.ecr.eu-west-1.amazonaws.com",
        ] {
            assert!(KnownHost::of(host).keeps_children, "{host}");
        }
        for host in [
            "ghcr.io",
            "mirror.gcr.io",
            "docker.io.acme.dev",
            "registry.gitlab.com",
        ] {
            assert!(!KnownHost::of(host).keeps_children, "{host}");
        }
    }
}
