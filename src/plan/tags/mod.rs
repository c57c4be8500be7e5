//! Floating tags: their state, and which to write.

pub mod audit;
pub mod floating;
pub mod publish;
#[cfg(test)]
mod publish_tests;
