//! References in commands and in running text.

pub mod command;
pub mod console;
pub mod helm;
pub mod mention;
pub mod script;
pub mod writes;
