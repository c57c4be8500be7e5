//! The ways in which registries differ.

use std::time::Duration;

pub const USER: &str = "robot";
pub const PASSWORD: &str = "pass:w0rd-never-shown";
pub const IDENTITY_TOKEN: &str = "identity-never-shown";
/// Every bearer token starts with this.
pub const TOKEN_PREFIX: &str = "bearer-never-shown-";

/// The default is an open registry that follows the distribution spec.
#[derive(Clone, Debug, Default)]
pub struct Behaviour {
    pub auth: Auth,
    /// How a caller without rights is turned away under [`Auth::Token`].
    pub denial: Denial,
    /// An absent repository is denied like a private one, unless the caller has logged in.
    pub hides_absence: bool,
    /// The status with which the token endpoint answers a wrong password, if not 401.
    pub bad_login: Option<u16>,
    /// Put in every challenge in place of the scope that is needed.
    pub challenge_scope: Option<&'static str>,
    /// The token is sent as `access_token`, not `token`.
    pub oauth_field: bool,
    /// Seconds; without it the answer names no lifetime and tokens never expire.
    pub token_lifetime: Option<u64>,
    pub paging: Paging,
    /// The methods whose answers lack `Docker-Content-Digest`.
    pub no_digest_on: &'static [&'static str],
    /// The error code for what is absent, in place of the spec's.
    pub not_found_code: Option<&'static str>,
    /// Reads are answered with a 307 to a backend's path.
    pub redirects: bool,
    /// The status, code and message for a PUT to a tag that exists.
    pub immutable: Option<(u16, &'static str, &'static str)>,
    pub read_only: bool,
    pub request_latency: Duration,
    pub connection_latency: Duration,
}

/// Logging in means [`USER`] and [`PASSWORD`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Auth {
    #[default]
    Open,
    /// Every request needs the password.
    Basic,
    /// Bearer tokens. Pushing, and reading a repository with `private` in its name, need a login.
    Token,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Denial {
    /// A token without rights, then 401 with `insufficient_scope`.
    #[default]
    EmptyToken,
    /// A token without rights, then 403.
    Forbidden,
    /// This status at the token endpoint.
    NoToken(u16),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Paging {
    /// The page size when the client names none; all tags otherwise.
    pub default: Option<usize>,
    pub most: Option<usize>,
    /// Asking for more than `most` is a 405, not a shorter page.
    pub refuses_more: bool,
    pub creation_order: bool,
    pub link: Link,
}

impl Paging {
    pub fn pages_of(size: usize, link: Link) -> Self {
        Self {
            default: Some(size),
            most: Some(size),
            link,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    /// Relative, with `last=TAG`.
    #[default]
    Last,
    /// Like `Last`, with `n=0` when the client named no size.
    ZeroSize,
    /// Relative, with an opaque `cursor`.
    Cursor,
    /// Absolute, with an opaque `last`; a tag's name there is a 405.
    OpaqueLast,
    /// The path lacks the repository's first segment, and a comma trails.
    WrongPath,
    /// `n` and `last` are ignored.
    Unpaged,
}
