//! What a host is known to allow before it has refused anything.

use std::num::NonZeroUsize;

use crate::config::{KnownHost, Rate, RegistryConfig};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Limits {
    pub rate: Option<Rate>,
    /// The rate that replaces `rate` when the user is logged in.
    pub logged_in_rate: Option<Rate>,
    pub concurrency: Option<NonZeroUsize>,
}

impl Limits {
    pub fn published(host: &str) -> Self {
        let known = KnownHost::of(host);
        Self {
            rate: known.rate,
            logged_in_rate: known.logged_in_rate,
            concurrency: known.concurrency,
        }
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
