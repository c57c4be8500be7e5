//! JSON that is safe to print.

use crate::text::is_unprintable;

/// JSON whose bytes are safe in a terminal or a workflow's log. It parses to the same value.
pub fn write_json(
    value: &impl serde::Serialize,
    out: &mut dyn std::io::Write,
) -> std::io::Result<()> {
    let mut out = std::io::BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut out,
        Inert::default(),
    ))?;
    std::io::Write::write_all(&mut out, b"\n")?;
    std::io::Write::flush(&mut out)
}

/// Compact JSON with one row to a line.
#[derive(Default)]
struct Inert {
    depth: usize,
}

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + std::io::Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> std::io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f && byte != b'#') {
            return out.write_all(text.as_bytes());
        }
        text.char_indices().try_for_each(|(at, c)| {
            if is_unprintable(c) || (c == '[' && text[..at].ends_with("##")) {
                write!(out, "\\u{:04x}", u32::from(c))
            } else {
                write!(out, "{c}")
            }
        })
    }

    fn begin_array<W: ?Sized + std::io::Write>(&mut self, out: &mut W) -> std::io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + std::io::Write>(&mut self, out: &mut W) -> std::io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + std::io::Write>(
        &mut self,
        out: &mut W,
        first: bool,
    ) -> std::io::Result<()> {
        let comma = if first { "" } else { "," };
        write!(out, "{comma}{}", if self.depth == 1 { "\n  " } else { "" })
    }
}
