//! What a host is known to allow before it has refused anything.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::{Rate, RegistryConfig};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub rate: Option<Rate>,
    /// The rate that replaces `rate` when the user is logged in.
    pub logged_in_rate: Option<Rate>,
    pub concurrency: Option<NonZeroUsize>,
}

impl Limits {
    pub fn published(host: &str) -> Self {
        static TABLE: LazyLock<HashMap<String, Limits>> =
            LazyLock::new(|| crate::built_in(include_str!("../../config/limits.toml")));
        TABLE.get(host).copied().unwrap_or_default()
    }

    pub fn overridden_by(self, config: &RegistryConfig) -> Self {
        Self {
            rate: config.rate.or(self.rate),
            logged_in_rate: self.logged_in_rate.filter(|_| config.rate.is_none()),
            concurrency: config.concurrency.or(self.concurrency),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_config_overrides_the_table_key_by_key() {
        let published = Limits::published("public.ecr.aws");
        assert_eq!(published.rate.map(Rate::per_second), Some(1.0));
        let limits = published.overridden_by(&toml::from_str("rate = 4").unwrap());
        assert_eq!(limits.rate.map(Rate::per_second), Some(4.0));
        assert_eq!(limits.logged_in_rate, None);
        assert_eq!(limits.concurrency, NonZeroUsize::new(4));
    }
}
