//! How many requests a registry allows.

use std::time::Duration;

use serde::Deserialize;

/// Requests a second, kept as the time between two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Rate(Duration);

impl Rate {
    pub fn per_second(self) -> f64 {
        1.0 / self.0.as_secs_f64()
    }
}

impl TryFrom<f64> for Rate {
    type Error = &'static str;

    fn try_from(per_second: f64) -> Result<Self, Self::Error> {
        if !(0.01..=1e6).contains(&per_second) {
            return Err("a rate is requests a second, from 0.01 to 1000000");
        }
        Ok(Self(Duration::from_secs_f64(1.0 / per_second)))
    }
}
