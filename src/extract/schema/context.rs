//! Where a node lies in a document of no fixed schema.

use crate::extract::classify::Dialect;
use crate::words::WORDS;

/// What lies above a node. With no schema to go by, that decides what its keys mean.
///
/// A sequence adds no level: its items have the `key` and `outer_key` of the sequence. Each of the
/// three names is empty where there is none.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The key that holds this node, or the sequence that it is in.
    pub key: &'a str,
    /// The key that holds the mapping which `key` is in.
    pub outer_key: &'a str,
    /// The kind of the nearest Kubernetes object around this.
    pub kind: &'a str,
    pub dialect: Dialect,
    /// In Helm values, whether a file of them or those in a release object.
    pub is_values: bool,
    /// An item of a sequence.
    pub is_item: bool,
    /// In an object that describes machines, whose images are disks.
    pub is_machine: bool,
}

impl<'a> Context<'a> {
    pub fn top(dialect: Dialect) -> Self {
        Self {
            key: "",
            outer_key: "",
            kind: "",
            dialect,
            is_values: dialect == Dialect::Values,
            is_item: false,
            is_machine: false,
        }
    }

    pub fn is_in_object(&self) -> bool {
        !self.kind.is_empty()
    }

    /// Whether this is an entry of an `images:` mapping.
    pub fn is_under_images(&self) -> bool {
        self.outer_key.eq_ignore_ascii_case("images")
    }

    pub fn is_ci(&self) -> bool {
        self.dialect == Dialect::OtherCi
    }

    /// The context of the value under `key`.
    pub fn under(self, key: &'a str) -> Self {
        Self {
            key,
            outer_key: self.key,
            is_item: false,
            is_values: self.is_values || matches!(key, "values" | "valuesObject" | "valuesInline"),
            ..self
        }
    }

    /// Whether this is an argument, a variable or a setting, which may name an image.
    pub fn is_setting(&self) -> bool {
        WORDS.settings_key.has(self.key)
            || WORDS.settings_key.has(self.outer_key)
            || self.key.starts_with("--")
    }
}
