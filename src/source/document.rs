//! One file's text, and places in it as people count them.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::marks::Marks;
use super::{Mark, Traced, TreePath, decode};

/// Bytes of a long line that an excerpt keeps on each side of its span.
const EXCERPT_MARGIN: usize = 120;
/// Bytes of a long span that an excerpt shows.
const MAX_UNDERLINE: usize = 480;

/// A position as a report shows it.
///
/// It carries its own excerpt, so it outlives the file's text. It is for people: an edit needs
/// the byte offsets of a [`Spot`](super::Spot).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub path: TreePath,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// How many characters it covers.
    pub length: usize,
    /// The line, or the part of a long one that lies near the span.
    pub excerpt: Box<str>,
    /// The start and end of the span in the excerpt, in bytes.
    pub underline: (usize, usize),
}

impl Place {
    /// The top of a file, for what has no better place.
    pub fn top(path: &TreePath) -> Self {
        Self {
            path: path.clone(),
            line: 1,
            column: 1,
            length: 0,
            excerpt: "".into(),
            underline: (0, 0),
        }
    }

    /// True if it stands for the whole file, and for no text in it.
    pub fn is_top(&self) -> bool {
        (self.line, self.column, self.length) == (1, 1, 0)
    }
}

/// The decoded text of one file.
///
/// Every offset counts bytes of that text, not of the file, which may be UTF-16 or open with a
/// byte order mark. Lines and marker comments are indexed on first use, so a file that holds no
/// reference pays for neither.
pub struct Document {
    pub path: TreePath,
    pub text: Traced,
    line_starts: OnceCell<Vec<usize>>,
    /// Counting on from the column last asked for keeps minified JSON linear.
    last_column: Cell<Column>,
    marks: OnceCell<Marks>,
}

#[derive(Clone, Copy)]
struct Column {
    offset: usize,
    number: usize,
}

impl Column {
    fn first(line_start: usize) -> Self {
        Self {
            offset: line_start,
            number: 1,
        }
    }
}

impl Document {
    /// `None` for a binary file.
    pub fn new(path: &TreePath, bytes: &[u8]) -> Option<Self> {
        Some(Self {
            path: path.clone(),
            text: Traced::of_file(path, decode(bytes)?),
            line_starts: OnceCell::new(),
            last_column: Cell::new(Column::first(0)),
            marks: OnceCell::new(),
        })
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    /// The line of that number, from 1, without its ending. Empty if there is none.
    pub fn line(&self, number: usize) -> &str {
        let (text, starts) = (self.text.as_str(), self.line_starts());
        let Some(start) = number.checked_sub(1).and_then(|index| starts.get(index)) else {
            return "";
        };
        let end = starts.get(number).copied().unwrap_or(text.len());
        text[*start..end].trim_end_matches(['\n', '\r'])
    }

    /// The place of `span`, which is cut to its first line and need not fit the text.
    pub fn place(&self, span: Range<usize>) -> Place {
        let text = self.text.as_str();
        let start = floor_boundary(text, span.start);
        let line = self.line_of(start);
        let line_start = self.line_starts()[line - 1];
        let next_line = self.line_starts().get(line).copied().unwrap_or(text.len());
        let line_end = start + text[start..next_line].trim_end_matches(['\n', '\r']).len();

        let end = span.end.min(start + MAX_UNDERLINE).clamp(start, line_end);
        let end = floor_boundary(text, end);
        let from = floor_boundary(text, start.saturating_sub(EXCERPT_MARGIN).max(line_start));
        let to = floor_boundary(text, (end + EXCERPT_MARGIN).min(line_end));
        Place {
            path: self.path.clone(),
            line,
            column: self.column_of(start, line_start),
            length: text[start..end].chars().count(),
            excerpt: text[from..to].into(),
            underline: (start - from, end - from),
        }
    }

    /// What the marker comments that cover `offset` say.
    pub fn mark_at(&self, offset: usize) -> Option<Mark> {
        self.marks().at(offset)
    }

    pub fn has_version_mark(&self) -> bool {
        self.marks().has_version()
    }

    fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| Marks::find(self.text.as_str()))
    }

    fn column_of(&self, offset: usize, line_start: usize) -> usize {
        let mut known = self.last_column.get();
        if !(line_start..=offset).contains(&known.offset) {
            known = Column::first(line_start);
        }
        let number = known.number + self.text.as_str()[known.offset..offset].chars().count();
        self.last_column.set(Column { offset, number });
        number
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text.as_str().as_bytes());
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

/// The last character boundary at or before `offset`.
fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len()))
        .rfind(|at| text.is_char_boundary(*at))
        .unwrap_or(0)
}
