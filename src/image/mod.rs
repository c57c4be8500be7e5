//! Validated names: repositories, tags, digests, release lines and platforms.

/// Implements `Display` and `Serialize` for a validated wrapper around its spelling.
macro_rules! spelled {
    ($name:ident) => {
        impl $name {
            /// The full spelling.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_str(&self.0)
            }
        }
    };
}

mod channel;
mod constraint;
mod exact;
mod manifest;
mod name;
mod platform;
mod reference;
mod release;
mod scheme;
mod version;

pub use channel::{Channel, TagKind, Track};
pub use constraint::{Constraint, chart_version};
pub use exact::{Exact, is_development, is_flavoured_build};
pub use manifest::{Child, Content, MANIFEST_TYPES, Manifest, Resolved, Shape};
pub use name::{
    Digest, NameError, Repository, Tag, canonical_host, is_example_host, is_local_host, is_loopback,
};
pub use platform::{Platform, PlatformError};
pub use reference::{ImageRef, Layout};
pub use release::{Release, Variant};
pub use scheme::Scheme;
pub use version::{
    Line, LineError, Version, VersionTag, is_one_off_build, is_throwaway_build, without_v,
};
