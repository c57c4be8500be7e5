//! Why a lookup gave no result.

use std::fmt::Display;

use super::{Finding, Rule};

/// Only `Missing` and `Denied` are the registry's own verdict. The texts are for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The registry says that there is no such thing.
    Missing,
    /// The registry refuses access, with this message. Many do so for absent images too.
    Denied(String),
    /// Nothing is known of the image, for this reason.
    Unknown(String),
}

impl Failure {
    /// The same for a request that followed a good answer, which it does not undo.
    pub fn of_follow_up(&self) -> Self {
        match self {
            Self::Missing => {
                Self::Unknown("the tag resolves, but a request for its details answered 404".into())
            }
            Self::Denied(why) | Self::Unknown(why) => Self::Unknown(why.clone()),
        }
    }

    pub fn finding(&self, subject: &impl Display) -> Finding {
        let finding = match self {
            Self::Missing => Finding::new(Rule::Missing, format!("`{subject}` does not exist")),
            Self::Denied(said) => {
                Finding::new(Rule::Denied, format!("`{subject}` is private or gone")).with_help(
                    format!("{said}\ncheck the name; if it is private, log in with `docker login`"),
                )
            }
            Self::Unknown(why) => Finding::new(
                Rule::Unverified,
                format!("`{subject}` could not be verified: {why}"),
            )
            .with_help("this says nothing of the image; try again, with `-v` to see each request"),
        };
        finding.about(subject)
    }
}
