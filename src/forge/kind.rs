//! The forges that are supported.

/// The kind of server that hosts a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForgeKind {
    /// github.com, or an Enterprise Server.
    GitHub,
    /// gitlab.com, or a server of your own.
    GitLab,
    /// Gitea, or Forgejo.
    Gitea,
}

impl std::fmt::Display for ForgeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea",
        })
    }
}
