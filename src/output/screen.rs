//! Colour, wrapping and tables for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use textwrap::{WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::table::Table;
use crate::text::printable;

const MIN_WRAP_WIDTH: usize = 30;

/// What the output is shown on. The default is a pipe: no colour, no wrapping.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    pub colour: bool,
    pub width: Option<usize>,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Only results, and what fails the run.
    Quiet,
    #[default]
    Normal,
    /// Long lists are shown in full.
    Full,
}

impl Screen {
    pub(super) fn is_verbose(self) -> bool {
        self.detail == Detail::Full
    }

    pub(super) fn paint(self, style: Style, text: &str) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    /// Breaks lines between words, for text that follows a label `indent` wide, and makes them printable.
    pub(super) fn wrap(self, text: &str, indent: usize) -> String {
        let mut lines = Vec::new();
        for line in text.lines() {
            let margin = &line[..line.len() - line.trim_start_matches(' ').len()];
            // A break would change the meaning of YAML that is there to be pasted.
            let is_yaml = !margin.is_empty() && line.contains(": ");
            match self.width {
                Some(width) if !is_yaml => {
                    let hanging = margin.repeat(2);
                    let options =
                        textwrap::Options::new(width.saturating_sub(indent).max(MIN_WRAP_WIDTH))
                            .subsequent_indent(&hanging)
                            .word_separator(WordSeparator::AsciiSpace)
                            .word_splitter(WordSplitter::NoHyphenation)
                            .break_words(false);
                    lines.extend(
                        textwrap::wrap(line, options)
                            .iter()
                            .map(|part| printable(part)),
                    );
                }
                _ => lines.push(printable(line)),
            }
        }
        lines.join("\n")
    }

    /// The same, with each line but the first moved in by `indent`.
    pub(super) fn hang(self, text: &str, indent: usize) -> String {
        self.wrap(text, indent)
            .replace('\n', &format!("\n{:indent$}", ""))
    }

    pub(super) fn write_table(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        if table.rows.is_empty() {
            return Ok(());
        }
        if !table.title.is_empty() {
            writeln!(
                out,
                "{}",
                self.paint(Style::new().bold(), &printable(&table.title))
            )?;
        }
        let widths = table.column_widths();
        self.write_row(&table.header, &widths, |_| Style::new().dimmed(), out)?;
        for row in &table.rows {
            self.write_row(row, &widths, cell_style, out)?;
        }
        writeln!(out)
    }

    fn write_row(
        self,
        cells: &[String],
        widths: &[usize],
        style: fn(&str) -> Style,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        // Padding goes before the next cell, so that no line ends in spaces.
        let mut padding = 0;
        for (cell, width) in cells.iter().zip(widths) {
            let cell = printable(cell);
            write!(out, "{:padding$}  {}", "", self.paint(style(&cell), &cell))?;
            padding = width.saturating_sub(cell.width());
        }
        writeln!(out)
    }
}

fn cell_style(cell: &str) -> Style {
    match cell {
        "current" | "created" | "moved" | "updated" | "fresh" => AnsiColor::Green.on_default(),
        "absent" | "stale" | "unreleased" | "unknown" | "skipped" => AnsiColor::Yellow.on_default(),
        "diverged" | "not written" | "never" => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}
