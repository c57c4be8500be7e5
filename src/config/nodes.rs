//! The nodes of a preflight profile, built in or from the config.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

pub const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

/// One kind of node. Taints are written as for kubectl: "key=value:Effect" or "key:Effect".
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ClusterNode {
    pub name: String,
    /// Labels beside the hostname, os and arch that every node has.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Taints that stay.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>"))]
    pub taints: Vec<Taint>,
    /// Taints that go once a CNI runs. The default is the not-ready taint.
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>"))]
    #[serde(default = "not_ready")]
    pub until_cni: Vec<Taint>,
    /// Taints that go once a cloud controller manager runs. The default is the cloud taint.
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>"))]
    #[serde(default = "uninitialized")]
    pub until_ready: Vec<Taint>,
}

fn not_ready() -> Vec<Taint> {
    vec![no_schedule_taint(NOT_READY_TAINT, "")]
}

fn uninitialized() -> Vec<Taint> {
    vec![no_schedule_taint(CLOUD_TAINT, "true")]
}

fn no_schedule_taint(key: &str, value: &str) -> Taint {
    Taint {
        key: key.into(),
        value: value.into(),
        effect: Effect::NoSchedule,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Effect {
    pub fn parse(text: &str) -> Option<Self> {
        [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute]
            .into_iter()
            .find(|effect| effect.name() == text)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NoSchedule => "NoSchedule",
            Self::PreferNoSchedule => "PreferNoSchedule",
            Self::NoExecute => "NoExecute",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: Effect,
}

impl FromStr for Taint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((pair, effect)) = text.rsplit_once(':')
            && let Some(effect) = Effect::parse(effect)
        {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !key.is_empty() {
                return Ok(Self {
                    key: key.into(),
                    value: value.into(),
                    effect,
                });
            }
        }
        Err(format!(
            "`{text}` is not a taint: write key=value:NoSchedule or key:NoExecute"
        ))
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(
            f,
            "{}{equals}{}:{}",
            self.key,
            self.value,
            self.effect.name()
        )
    }
}
