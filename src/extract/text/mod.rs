//! References in commands and in running text.

mod assignments;
pub mod command;
pub mod console;
pub mod helm;
pub mod mention;
pub mod script;
pub mod writes;
