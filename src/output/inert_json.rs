//! JSON that is safe to print.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::text::is_unprintable;

/// JSON whose bytes are safe in a terminal or a workflow's log. It parses to the same value.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut Serializer::with_formatter(&mut out, Inert::default()))?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Compact JSON with one row to a line.
#[derive(Default)]
struct Inert {
    depth: usize,
}

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f && byte != b'#') {
            return out.write_all(text.as_bytes());
        }
        for (at, character) in text.char_indices() {
            let opens_workflow_command = character == '[' && text[..at].ends_with("##");
            if is_unprintable(character) || opens_workflow_command {
                write!(out, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(out, "{character}")?;
            }
        }
        Ok(())
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if !first {
            out.write_all(b",")?;
        }
        if self.depth == 1 {
            out.write_all(b"\n  ")?;
        }
        Ok(())
    }
}
