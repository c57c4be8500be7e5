//! Every integration test, in one binary so that it is linked once.

mod support;

mod agreement;
mod bad_input;
mod command_line;
mod files;
mod formats;
mod gate;
mod installs;
mod layers;
mod leaks;
mod library;
mod manual;
mod moves;
mod preflight;
mod preparing;
mod registries;
mod releasing;
mod stand_in;
mod story;
mod terminal;
