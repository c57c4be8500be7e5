//! The stages of a cluster's bootstrap.

/// How far a new cluster has come. Earlier stages compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Neither a CNI nor a cloud controller manager runs.
    Fresh,
    /// A CNI runs.
    Cni,
    /// Both run.
    Ready,
}

impl Stage {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Cni => "cni",
            Self::Ready => "ready",
        }
    }
}

pub(super) const STAGES: [Stage; 3] = [Stage::Fresh, Stage::Cni, Stage::Ready];
