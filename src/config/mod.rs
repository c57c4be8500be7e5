//! `tagbuoy.toml`: the file as written, and the policy that it resolves to.

mod branches;
mod component;
mod endpoint;
mod file;
mod hosts;
mod moved;
mod nodes;
mod patterns;
mod policy;
mod range;
mod rate;
mod resolve;
mod variants;

use std::ops::Range;

pub use branches::NamedLine;
pub use component::{Component, OwnImage, SplitTag};
pub use endpoint::{Endpoint, EndpointError};
pub use file::{Audience, Level, PreflightConfig, PullRequestConfig, RegistryConfig, Style};
pub use hosts::KnownHost;
#[cfg(test)]
pub use moved::Moves;
pub use moved::{Departure, VendorMove};
pub use nodes::{ClusterNode, Effect, NOT_READY_TAINT, Taint};
pub use patterns::PathPatterns;
pub use policy::Policy;

use crate::source::Document;
use crate::text::nearest;
pub use rate::Rate;

use branches::BranchPattern;
use endpoint::EndpointUrl;

pub const FILE_NAME: &str = "tagbuoy.toml";

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{path} is not a text file; save it as UTF-8")]
    Binary { path: String },
    /// The line is not quoted: an unknown key may be a `password`, and the file may be no config.
    #[error("{path}:{line}: {message}")]
    Invalid {
        path: String,
        line: usize,
        message: String,
    },
}

/// Reads a config. `path` is its name in messages.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Policy, ConfigError> {
    let Some(document) = Document::new(&FILE_NAME.into(), bytes) else {
        return Err(ConfigError::Binary { path: path.into() });
    };
    let invalid = |span: Range<usize>, message| ConfigError::Invalid {
        path: path.into(),
        line: document.line_of(span.start),
        message,
    };
    let file = toml::from_str(document.text.as_str()).map_err(|error| {
        invalid(
            error.span().unwrap_or_default(),
            with_nearest_key(error.message()),
        )
    })?;
    let components =
        resolve::components(&file).map_err(|error| invalid(error.span(), error.into_inner()))?;
    Ok(Policy::new(file, components))
}

/// Turns serde's list of every known key into the one that was probably meant.
fn with_nearest_key(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown field")
        && let Some(key) = quoted.next()
        && let Some(known) = nearest(key, quoted)
    {
        return format!("unknown key `{key}`; the nearest known key is `{known}`");
    }
    message.to_owned()
}

/// Reads each type through its `FromStr`, so that a bad value is reported on its own line.
macro_rules! deserialize_from_str {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(from)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

deserialize_from_str!(
    BranchPattern,
    EndpointUrl,
    branches::GitTagPattern,
    range::VersionRange,
    Taint,
    file::AliasName,
    file::OwnName,
    moved::Prefix,
    crate::image::Scheme,
    variants::VariantPattern,
    crate::image::Line,
    crate::image::Platform,
    crate::finding::Rule
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_config_is_valid() {
        let policy = parse(
            "example",
            include_bytes!("../../config/tagbuoy.example.toml"),
        )
        .unwrap();
        assert_eq!(policy.images().count(), 5);
    }

    #[test]
    fn the_schema_matches_the_types() {
        let schema =
            serde_json::to_string_pretty(&schemars::schema_for!(file::ConfigFile)).unwrap() + "\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/config/tagbuoy.schema.json");
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == schema,
            "run UPDATE_GENERATED=1 cargo test"
        );
    }
}
