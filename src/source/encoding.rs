//! Bytes to text, and an offset in the text back to one in the bytes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Text holds no NUL. Git looks this far for one, too.
const BINARY_PROBE_BYTES: usize = 8000;

/// The text of a file: UTF-8, unless a byte order mark says otherwise. `None` for binary data.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, _) = UTF_8.decode(bytes);
    let start = &text.as_bytes()[..text.len().min(BINARY_PROBE_BYTES)];
    if start.contains(&0) {
        return None;
    }
    Some(with_lone_returns_as_newlines(text.into_owned()))
}

/// YAML and Markdown end a line at a lone CR. Replacing it keeps every offset.
fn with_lone_returns_as_newlines(mut text: String) -> String {
    let lone: Vec<usize> = memchr::memchr_iter(b'\r', text.as_bytes())
        .filter(|at| text.as_bytes().get(at + 1) != Some(&b'\n'))
        .collect();
    for at in lone {
        text.replace_range(at..=at, "\n");
    }
    text
}

/// Steps through a file's bytes, piece by piece of its decoded text.
pub(super) struct Cursor<'a> {
    encoding: &'static Encoding,
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    /// The byte order mark, which may be empty, and a cursor just after it.
    pub fn after_mark(bytes: &'a [u8]) -> (&'a [u8], Self) {
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (mark, rest) = bytes.split_at(length);
        (mark, Self { encoding, rest })
    }

    /// The bytes that `text`, the next piece of the file, was decoded from.
    pub fn take(&mut self, text: &str) -> Option<&'a [u8]> {
        let length = if self.encoding == UTF_8 {
            self.utf8_length(text)?
        } else {
            text.encode_utf16().count() * 2
        };
        self.rest.split_off(..length)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// `text` as this file would hold it.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }

    /// A replacement character stands for one to three bytes.
    fn utf8_length(&self, text: &str) -> Option<usize> {
        let mut length = 0;
        for character in text.chars() {
            length += if character == char::REPLACEMENT_CHARACTER {
                let next = self.rest.get(length..self.rest.len().min(length + 3))?;
                let chunk = next.utf8_chunks().next()?;
                if chunk.valid().is_empty() {
                    chunk.invalid().len()
                } else {
                    character.len_utf8()
                }
            } else {
                character.len_utf8()
            };
        }
        Some(length)
    }
}
