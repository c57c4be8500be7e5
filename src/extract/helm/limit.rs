//! Bounds on rendering one template, which is a program and need not end.
//!
//! Past a bound the result is unknown, and the image lines that the render did not reach are
//! reported as unresolved.

pub const MAX_STEPS: usize = 500_000;
/// For all the templates of a chart, with all its values files.
pub const MAX_CHART_STEPS: usize = 8_000_000;

/// What the maps, lists and output of a chart may hold at once.
pub const MAX_HELD_BYTES: usize = 64 << 20;

/// Copying this many bytes counts as a step.
pub const BYTES_PER_STEP: usize = 128;

/// Parsing, quoting or matching this many bytes counts as a step.
pub const PARSED_BYTES_PER_STEP: usize = 4;

/// What compiling a regular expression counts as.
pub const STEPS_PER_REGEX: usize = 500;
/// What looking for a file counts as.
pub const STEPS_PER_FILE: usize = 50;
/// The most bytes that `.Files.Get` gives of a file that has no image line.
pub const MAX_PLAIN_FILE: usize = 16 << 10;
/// How deep blocks, calls and parentheses nest at run time, which bounds the stack.
pub const MAX_DEPTH: usize = 100;
/// The most bytes that a block or a function gives.
pub const MAX_TEXT: usize = 1 << 20;
/// The most items in a list that a function makes, and the most lines that it indents.
pub const MAX_ITEMS: usize = 10_000;
/// Bounds on the input of a regular expression. A replacement's result can be as long as their product.
pub const MAX_REGEX_SUBJECT: usize = 4096;
pub const MAX_REGEX_REPLACEMENT: usize = 256;

#[derive(Clone, Copy)]
pub enum RenderLimit {
    Steps,
    Chart,
    Depth,
    Text,
    Items,
    RegexInput,
}

impl RenderLimit {
    /// Why a line that was not reached is unresolved.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Steps => "a template takes more than the limit of 500,000 steps",
            Self::Chart => "the chart takes more than the limit of 64 MiB or 8,000,000 steps",
            Self::Depth => "a template nests deeper than the limit of 100 levels",
            Self::Text => "a template prints more than the limit of 1 MiB",
            Self::Items => "a template function passes the limit of 10,000 items or lines",
            Self::RegexInput => {
                "a regular expression passes the limit of 4,096 bytes of text or 256 of replacement"
            }
        }
    }
}
