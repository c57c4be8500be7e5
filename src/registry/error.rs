//! Why a lookup gave no result.

/// Only `NotFound` and `Denied` are the registry's own verdict. The texts are for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupError {
    /// The registry says that there is no such thing.
    NotFound,
    /// The registry refuses access, with this message. Many do so for absent images too.
    Denied(String),
    /// Nothing is known of the image, for this reason.
    Unavailable(String),
}
