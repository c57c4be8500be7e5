//! A fast path for the YAML that most manifests are: block collections and one-line values.
//!
//! It gives up on anything else, errors included, and the full parser then decides.

use super::{Content, Entry, Style};

const MAX_DEPTH: usize = 64;
/// YAML allows no longer implicit key.
const MAX_KEY: usize = 1000;

/// The entries of `text`, which starts at `offset` of its source.
pub(super) fn parse(text: &str, offset: usize) -> Option<Vec<Entry<'_>>> {
    // No early exit, so that the compiler can vectorise it.
    let is_printable = text
        .bytes()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    let at = if text.starts_with("---\n") { 3 } else { 0 };
    if !is_printable {
        return None;
    }
    let entries = Vec::with_capacity((text.len() / 8).min(4096));
    let mut reader = Reader {
        text,
        offset,
        at,
        line_start: 0,
        entries,
    };
    reader.skip_to_content();
    reader.block(0)?;
    reader.column().is_none().then_some(reader.entries)
}

struct Reader<'a> {
    text: &'a str,
    offset: usize,
    at: usize,
    line_start: usize,
    entries: Vec<Entry<'a>>,
}

impl Reader<'_> {
    /// The end of the text reads as the end of a line.
    fn peek(&self, ahead: usize) -> u8 {
        self.text
            .as_bytes()
            .get(self.at + ahead)
            .copied()
            .unwrap_or(b'\n')
    }

    fn column(&self) -> Option<usize> {
        (self.at < self.text.len()).then(|| self.at - self.line_start)
    }

    /// Whether `sign` comes next, with white space after it.
    fn is_at(&self, sign: u8) -> bool {
        self.peek(0) == sign && matches!(self.peek(1), b' ' | b'\n')
    }

    fn skip_spaces(&mut self) {
        while self.peek(0) == b' ' {
            self.at += 1;
        }
    }

    fn skip_to_content(&mut self) {
        while self.at < self.text.len() {
            match self.peek(0) {
                b' ' => self.at += 1,
                b'\n' => (self.at, self.line_start) = (self.at + 1, self.at + 1),
                b'#' => {
                    self.at = self.text[self.at..]
                        .find('\n')
                        .map_or(self.text.len(), |end| self.at + end)
                }
                _ => break,
            }
        }
    }

    /// Moves to the next line's content, if nothing but a comment is left on this one.
    fn ends_line(&mut self) -> bool {
        let before = self.at;
        self.skip_spaces();
        let ends = self.peek(0) == b'\n' || (self.peek(0) == b'#' && self.at > before);
        if ends {
            self.skip_to_content();
        }
        ends
    }

    fn open(&mut self, content: Content<'static>, depth: usize) -> Option<usize> {
        let start = self.offset + self.at;
        self.entries.push(Entry {
            content,
            span: start..start,
            next: 0,
        });
        (depth < MAX_DEPTH).then(|| self.entries.len() - 1)
    }

    fn close(&mut self, id: usize) {
        (self.entries[id].next, self.entries[id].span.end) =
            (self.entries.len(), self.offset + self.at);
    }

    fn block(&mut self, depth: usize) -> Option<()> {
        let (column, is_sequence) = (self.column()?, self.is_at(b'-'));
        let id = self.open(
            if is_sequence {
                Content::Sequence
            } else {
                Content::Mapping
            },
            depth,
        )?;
        while self.column() == Some(column) && self.is_at(b'-') == is_sequence {
            if is_sequence {
                self.item(depth)?
            } else {
                self.pair(column, depth)?
            }
        }
        self.close(id);
        (self.column() <= Some(column)).then_some(())
    }

    fn item(&mut self, depth: usize) -> Option<()> {
        self.at += 1;
        self.skip_spaces();
        let (start, count) = (self.at, self.entries.len());
        self.inline(depth, false)?;
        if !self.is_at(b':') {
            return self.ends_line().then_some(());
        }
        // That was the first key of a mapping.
        self.at = start;
        self.entries.truncate(count);
        self.block(depth + 1)
    }

    fn pair(&mut self, column: usize, depth: usize) -> Option<()> {
        self.key(false)?;
        if !self.ends_line() {
            self.inline(depth, false)?;
            return self.ends_line().then_some(());
        }
        let is_nested = self.column()? > column || (self.column()? == column && self.is_at(b'-'));
        is_nested.then(|| self.block(depth + 1))?
    }

    fn key(&mut self, in_flow: bool) -> Option<()> {
        let start = self.at;
        self.scalar(in_flow)?;
        (self.is_at(b':') && self.at - start < MAX_KEY).then(|| self.at += 1)
    }

    fn inline(&mut self, depth: usize, in_flow: bool) -> Option<()> {
        let (content, closer) = match self.peek(0) {
            b'[' => (Content::Sequence, b']'),
            b'{' => (Content::Mapping, b'}'),
            _ => return self.scalar(in_flow),
        };
        let id = self.open(content, depth + 1)?;
        self.at += 1;
        self.skip_spaces();
        while self.peek(0) != closer {
            if closer == b'}' {
                self.key(true)?;
                self.skip_spaces();
            }
            self.inline(depth + 1, true)?;
            self.skip_spaces();
            if self.peek(0) != closer {
                (self.peek(0) == b',').then(|| self.at += 1)?;
                self.skip_spaces();
            }
        }
        self.at += 1;
        self.close(id);
        Some(())
    }

    fn scalar(&mut self, in_flow: bool) -> Option<()> {
        let (text, start) = (self.text, self.at);
        let (value, style) = match self.peek(0) {
            quote @ (b'"' | b'\'') => {
                let length = memchr::memchr3(quote, b'\\', b'\n', &text.as_bytes()[start + 1..])?;
                (self.peek(length + 1) == quote).then(|| self.at += length + 2)?;
                (
                    &text[start + 1..self.at - 1],
                    if quote == b'"' {
                        Style::DoubleQuoted
                    } else {
                        Style::SingleQuoted
                    },
                )
            }
            b'-' if start > self.line_start
                && (self.peek(1) == b'-' || self.peek(1).is_ascii_alphanumeric()) =>
            {
                (&text[start..self.plain_end(in_flow)?], Style::Plain)
            }
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'_' | b'$' => {
                (&text[start..self.plain_end(in_flow)?], Style::Plain)
            }
            _ => return None,
        };
        let (span, next) = (
            self.offset + start..self.offset + self.at,
            self.entries.len() + 1,
        );
        self.entries.push(Entry {
            content: Content::Scalar(value.into(), style),
            span,
            next,
        });
        Some(())
    }

    fn plain_end(&mut self, in_flow: bool) -> Option<usize> {
        let mut end = self.at;
        loop {
            match (self.peek(0), self.peek(1)) {
                (b'\n', _) | (b':', b' ' | b'\n') | (b' ', b'#') => break,
                (b':' | b'-', b',' | b'[' | b']' | b'{' | b'}') if in_flow => return None,
                (b',' | b'[' | b']' | b'{' | b'}', _) if in_flow => break,
                (b' ', _) => {}
                _ => end = self.at + 1,
            }
            self.at += 1;
        }
        self.at = end;
        Some(end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::super::full_parse;
    use super::*;

    const SAMPLE: &str = "---\n# top\nkind: Pod # why\nspec:\n  \"a b\": 'c'\n\n  list:\n  - x: a/b:1\n    y:\n      - --z=1\n      \
        - {k: [1, \"2\"], l: {}}\n  -   $(v) w\nend: []";

    /// The parsers end a block collection, and start a sequence that is not indented, at different white space.
    fn outline(entries: &[Entry]) -> Vec<String> {
        let line = |entry: &Entry| match &entry.content {
            Content::Sequence => format!("sequence {}", entry.next),
            Content::Mapping => format!("mapping {} {}", entry.span.start, entry.next),
            scalar => format!("{scalar:?} {:?} {}", entry.span, entry.next),
        };
        entries.iter().map(line).collect()
    }

    #[test]
    fn an_ordinary_manifest_takes_the_fast_path() {
        assert_eq!(
            outline(&parse(SAMPLE, 7).unwrap()),
            outline(&full_parse(SAMPLE, 7).unwrap())
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn whatever_it_accepts_the_full_parser_reads_alike(
            damage in prop::collection::vec(
                (any::<Index>(), 0..3usize, select(&["", " ", "  ", "\n", "\n  ", "- ", "-", ":", ": ", "#", " #", ",", "[", "]", "{", "}", "'", "\"", "\\", "a", "?", "&", "*", "|", "...", "---"][..])),
                1..4,
            ),
        ) {
            let mut text = SAMPLE.to_owned();
            for (at, length, splinter) in damage {
                let start = at.index(text.len() + 1);
                text.replace_range(start..text.len().min(start + length), splinter);
            }
            if let Some(entries) = parse(&text, 0) {
                prop_assert_eq!(Ok(outline(&entries)), full_parse(&text, 0).map(|entries| outline(&entries)), "{}", text);
            }
        }
    }
}
