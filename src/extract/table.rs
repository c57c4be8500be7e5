//! Markdown tables that have a row for each version.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::source::Document;

/// How many rows on each side of a table's row are compared with it.
const NEAR_ROWS: usize = 3;

/// Any version, in running text.
pub static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"v?[0-9]+\.[0-9]+(?:\.(?:[0-9]+|x))?(?:-(?:alpha|beta|rc)[.0-9]*[0-9]|-canary|-dev|-head)?",
    )
});

pub fn is_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

/// Whether `line` is a row with a version, and no image, in its first cell.
pub fn is_headed_by_version(line: &str) -> bool {
    first_cell(line).is_some_and(|cell| !cell.contains(':') && VERSION.is_match(cell))
}

/// Whether the line of that number is in a table whose first column has several versions.
pub fn is_row_among_versions(document: &Document, number: usize) -> bool {
    let version_on =
        |number: usize| Some(VERSION.find(first_cell(document.line(number))?)?.as_str());
    let is_in_table = |number: &usize| is_row(document.line(*number));
    let above = (1..number).rev().take(NEAR_ROWS).take_while(is_in_table);
    let below = (number + 1..).take(NEAR_ROWS).take_while(is_in_table);
    version_on(number).is_some_and(|own| {
        above
            .chain(below)
            .filter_map(version_on)
            .any(|other| other != own)
    })
}

fn first_cell(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('|')?.split('|').next()
}
