//! The rights that a request needs.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Pull,
    Push,
}

impl Access {
    /// As a token's scope spells it.
    pub fn actions(self) -> &'static str {
        match self {
            Self::Pull => "pull",
            Self::Push => "pull,push",
        }
    }
}

/// Requests with equal scopes share one token.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub repository: String,
    pub access: Access,
    pub is_anonymous: bool,
}
