//! The limits on what aliases and merge keys bring in.

/// The most keys, and the most mappings, that `<<` brings into one mapping.
pub const MAX_MERGED: usize = 512;
/// The most bytes of text that an alias stands for.
pub const MAX_ALIASED_TEXT: usize = 4096;

/// The most bytes of text that are taken from a document beyond a few times its own size.
pub const MAX_REPEATED_TEXT: usize = 16 << 20;

/// A bound on what one alias brings in. A file can repeat an alias without end, so without these
/// the work would be quadratic.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum AliasLimit {
    #[error("`<<` merges more than the limit of {MAX_MERGED} keys or mappings into one mapping")]
    Merged,
    #[error("an alias stands for more than the limit of {MAX_ALIASED_TEXT} bytes of text")]
    Text,
    #[error("its aliases repeat more than the limit of 16 MiB of text")]
    Total,
}
