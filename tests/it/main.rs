//! Every integration test, in one binary so that it is linked once.

mod support;

mod command_line;
mod formats;
mod preflight;
mod stand_in;
