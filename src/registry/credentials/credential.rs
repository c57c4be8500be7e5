//! One login, and the host that it is stored under.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::image::canonical_host;

/// The user name by which Docker marks a secret as an identity token.
pub const IDENTITY_TOKEN_USER: &str = "<token>";

/// A login for one host. Has no `Debug`, so that it cannot slip into a message.
#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth refresh token.
    IdentityToken(String),
    /// A bearer token, for the registry itself.
    RegistryToken(String),
}

impl Credential {
    pub fn secret(&self) -> &str {
        match self {
            Self::Password { password, .. } => password,
            Self::IdentityToken(token) | Self::RegistryToken(token) => token,
        }
    }

    /// `user:secret` in base64, as Basic authentication sends it.
    pub fn basic(&self) -> String {
        let user = match self {
            Self::Password { user, .. } => user,
            Self::IdentityToken(_) | Self::RegistryToken(_) => IDENTITY_TOKEN_USER,
        };
        BASE64_STANDARD.encode(format!("{user}:{}", self.secret()))
    }
}

/// The canonical host of a host or a URL.
pub fn host_of(address: &str) -> String {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    canonical_host(rest.split('/').next().unwrap_or(rest))
}
