//! The one classifier: a file's syntax and its role, from its path and its first lines.

mod format;
mod role;
mod sniff;

pub use format::{Category, Dialect, Syntax, may_hold_references};
pub use role::{Record, Role};

use crate::source::TreePath;
use format::Format;

/// What a file is.
#[derive(Clone, Copy, Debug)]
pub struct FileKind {
    pub syntax: Syntax,
    /// `Generic` unless it is YAML, JSON or a program.
    pub dialect: Dialect,
    pub category: Category,
    pub role: Role,
}

impl FileKind {
    /// What `text` shows outranks the name: a Pod is a manifest, whatever its file is called.
    pub fn of(path: &TreePath, text: &str) -> Self {
        let mut kind = Self::with_role(path, sniff::format(path, text));
        if sniff::is_chart_index(path, text) {
            kind.role = Role::Record(Record::Lock);
        }
        kind
    }

    /// For a file that has not been read.
    pub fn by_path(path: &TreePath) -> Self {
        Self::with_role(path, Format::of(path))
    }

    /// For a file that a chart, a kustomization or Compose deploys, as they do a `.env`.
    pub fn deployed(path: &TreePath) -> Self {
        let format = Format {
            category: Category::Deploy,
            ..Format::of(path)
        };
        Self::with_role(path, format)
    }

    fn with_role(path: &TreePath, format: Format) -> Self {
        Self {
            syntax: format.syntax,
            dialect: format.dialect,
            category: format.category,
            role: Role::of(path, format),
        }
    }

    /// Whether no reader takes it, so that only own images are looked for. What a program's tests
    /// name is made up.
    pub fn holds_only_own_images(self) -> bool {
        self.syntax == Syntax::Text && (self.dialect == Dialect::Generic || self.role == Role::Test)
    }

    pub fn is_doc(self) -> bool {
        self.category == Category::Doc
    }
}

/// Whether a file can change what the references in other files come to.
pub fn acts_on_others(path: &TreePath) -> bool {
    let Format {
        syntax, dialect, ..
    } = Format::of(path);
    let name = path.name().to_ascii_lowercase();
    matches!(
        syntax,
        Syntax::Shell | Syntax::Env | Syntax::Unit | Syntax::Tiltfile | Syntax::Hcl
    ) || dialect == Dialect::Compose
        || name.starts_with("kustomization")
        || name.starts_with("skaffold")
}

pub fn is_in_test_tree(path: &TreePath) -> bool {
    FileKind::by_path(path).role == Role::Test
}
