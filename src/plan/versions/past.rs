//! Signs that a mention in a doc is about that very version, and so stays true only as it is.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::mention::{self, Mention};
use crate::pattern;
use crate::source::lines;

/// How many rows on each side of a table's row are compared with it.
const NEAR_ROWS: usize = 3;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"v?[0-9]+\.[0-9]+(?:\.(?:[0-9]+|x))?(?:-(?:alpha|beta|rc)[.0-9]*[0-9]|-canary|-dev|-head)?",
    )
});

/// Whether its line warns, or says when something happened: "since v1.2.1", "fixed in v1.2.1", "v1.2.1 or later".
pub fn is_dated(mention: &Mention) -> bool {
    let line = mention.line();
    mention::whole(line, &mention.bump.old)
        .any(|span| singles_out(&line[..span.start], &line[span.end..]))
}

/// Whether the words around a version are true of that one alone.
pub fn singles_out(before: &str, after: &str) -> bool {
    dates(before, after) || warns(before, after)
}

/// Whether what stands between `before` and `after` is given as a point in time.
fn dates(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)\b(?:since|as of|prior to|before|until|up to(?: and including)?|at least|(?:start|beginn)ing (?:with|from|in)",
            r"|(?:added|new|introduced|fixed|changed|removed|deprecated) (?:in|with))",
            r" +(?:[a-z-]+ +)?[*_`\[]*v?$",
        ))
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)^[*_`]*(?:\+| +(?:or|and) (?:later|newer|above|higher|earlier|older|below)",
            r"| +(?:added|introduced|fixed|removed|deprecated)\b)(?u-i:[^A-Za-z0-9]|$)",
        ))
    });
    BEFORE.is_match(before) || AFTER.is_match(after)
}

/// Whether what stands between `before` and `after` is warned of, or is what to go back to. Of a
/// newer release that would be false.
fn warns(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)\b(?:(?:do not|don't|never) (?:use|run|deploy|install)|affects)(?: the)?(?: image| version| release)? +[!-~]*$",
            r"|\b(?:(?:roll|go|going|rolling) ?back to|revert to|downgrade to|affected (?:image|version|release)s?)\b",
        ))
    });
    static AFTER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)^[*_`]* +(?:is|are) (?:affected|vulnerable)\b"));
    BEFORE.is_match(before) || AFTER.is_match(after)
}

/// Whether it is in a table whose first column has a version on each row, one of them its own.
pub fn is_in_version_table(mention: &Mention) -> bool {
    let is_row = |line: &&str| line.trim_start().starts_with('|');
    if !is_row(&mention.line()) {
        return false;
    }
    let near: Vec<&str> = mention
        .lines_above()
        .take_while(is_row)
        .take(NEAR_ROWS)
        .chain(mention.lines_below().take_while(is_row).take(NEAR_ROWS))
        .collect();
    let Some(own) = row_version(mention.line()) else {
        return false;
    };
    near.iter()
        .filter_map(|row| row_version(row))
        .any(|other| other != own)
}

/// Whether `line` is a table's row with a version, and no image, in its first cell.
pub fn is_headed_by_version(line: &str) -> bool {
    let names_image = line
        .split('|')
        .nth(1)
        .is_some_and(|cell| cell.contains(':'));
    line.trim_start().starts_with('|') && row_version(line).is_some() && !names_image
}

/// The version in the first cell. A table of settings has a name there.
fn row_version(row: &str) -> Option<&str> {
    let cell = row.split('|').nth(1)?;
    Some(VERSION.find(cell)?.as_str())
}

/// `line` without its versions and its indentation.
pub fn shape(line: &str) -> String {
    VERSION.replace_all(line.trim(), "\0").into_owned()
}

/// The lines of a doc that it repeats for several versions, as a list of releases does.
pub struct Listings<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Listings<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut by_shape: HashMap<String, Vec<&str>> = HashMap::new();
        for (_, line) in lines(text).filter(|(_, line)| VERSION.is_match(line)) {
            by_shape.entry(shape(line)).or_default().push(line);
        }
        Self(by_shape)
    }

    /// Whether a line like that of `mention` names neither its old version nor its new one.
    pub fn has(&self, mention: &Mention) -> bool {
        let names = |line: &str, version: &str| mention::whole(line, version).next().is_some();
        let alike = self.0.get(&shape(mention.line()));
        alike.into_iter().flatten().any(|line| {
            !names(line, &mention.bump.old) && !names(line, mention.bump.new.version.as_str())
        })
    }
}
