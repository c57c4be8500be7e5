//! One file's text, and places in it as people count them.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::TreePath;
use super::{Mark, Traced, decode, marks};

/// Bytes of a long line that an excerpt keeps on each side of its span.
const EXCERPT_MARGIN: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Relative to the project's root.
    pub path: TreePath,
    pub line: usize,
    pub column: usize,
    /// The line, or the part of a long one that lies near the span.
    pub excerpt: Box<str>,
    /// The start and end of the span in the excerpt.
    pub underline: (usize, usize),
}

impl Place {
    /// The top of a file, for what has no better place.
    pub fn top(path: &TreePath) -> Self {
        Self {
            path: path.clone(),
            line: 1,
            column: 1,
            excerpt: "".into(),
            underline: (0, 0),
        }
    }
}

pub struct Document {
    pub path: TreePath,
    pub text: Traced,
    line_starts: OnceCell<Vec<usize>>,
    /// The offset and column last asked for. Counting on from there keeps minified JSON linear.
    cursor: Cell<(usize, usize)>,
    marks: OnceCell<Vec<(Range<usize>, Mark)>>,
}

impl Document {
    /// `None` for a binary file.
    pub fn new(path: &TreePath, bytes: &[u8]) -> Option<Self> {
        Some(Self {
            path: path.clone(),
            text: Traced::of_file(path, decode(bytes)?),
            line_starts: OnceCell::new(),
            cursor: Cell::new((0, 1)),
            marks: OnceCell::new(),
        })
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        let text = self.text.as_str();
        let start = boundary(text, span.start);
        let line = self.line_of(start);
        let line_start = self.line_starts()[line - 1];
        let next_line = self.line_starts().get(line).copied().unwrap_or(text.len());
        let line_end = start + text[start..next_line].trim_end_matches(['\n', '\r']).len();
        let end = boundary(
            text,
            span.end
                .min(start + 4 * EXCERPT_MARGIN)
                .clamp(start, line_end),
        );
        let from = boundary(text, start.saturating_sub(EXCERPT_MARGIN).max(line_start));
        let to = boundary(text, (end + EXCERPT_MARGIN).min(line_end));
        let near =
            Some(self.cursor.get()).filter(|(offset, _)| (line_start..=start).contains(offset));
        let (counted, column) = near.unwrap_or((line_start, 1));
        let column = column + text[counted..start].chars().count();
        self.cursor.set((start, column));
        Place {
            path: self.path.clone(),
            line,
            column,
            excerpt: text[from..to].into(),
            underline: (start - from, end - from),
        }
    }

    pub fn mark_at(&self, offset: usize) -> Option<Mark> {
        let marks = self.marks.get_or_init(|| marks::find(self.text.as_str()));
        let started = &marks[..marks.partition_point(|(range, _)| range.start <= offset)];
        // Few comments can cover one offset, but a fence may hold many that do not.
        started
            .iter()
            .rev()
            .take(256)
            .filter(|(range, _)| offset <= range.end)
            .map(|(_, mark)| *mark)
            .max()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text.as_str().as_bytes());
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len()))
        .rev()
        .find(|at| text.is_char_boundary(*at))
        .unwrap_or(0)
}
