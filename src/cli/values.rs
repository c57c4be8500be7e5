//! The values that `--style`, `--format` and `--forge` accept.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::config::Style;
use crate::forge::ForgeKind;
use crate::output::Format;

impl ValueEnum for Style {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Floating, Self::Patch, Self::Digest]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.as_str()))
    }
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Text,
            Self::Json,
            Self::Github,
            Self::Sarif,
            Self::Markdown,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Github => "github",
            Self::Sarif => "sarif",
            Self::Markdown => "markdown",
        }))
    }
}

pub fn forge(text: &str) -> Result<ForgeKind, &'static str> {
    match text {
        "github" => Ok(ForgeKind::GitHub),
        "gitlab" => Ok(ForgeKind::GitLab),
        "gitea" | "forgejo" => Ok(ForgeKind::Gitea),
        _ => Err("a forge is github, gitlab, gitea or forgejo"),
    }
}
