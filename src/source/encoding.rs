//! Bytes to text, such that an offset in the text can be found again in the bytes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The encoding, and the length of its byte order mark.
    pub(super) fn of(bytes: &[u8]) -> (Self, usize) {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Self::Utf8, 3),
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            // YAML's own rule for UTF-16 with no mark: the text starts in ASCII.
            [1..=127, 0, 1..=127, 0, ..] => (Self::Utf16Le, 0),
            [0, 1..=127, 0, 1..=127, ..] => (Self::Utf16Be, 0),
            _ => (Self::Utf8, 0),
        }
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub(super) fn width(self, text: &str) -> usize {
        match self {
            Self::Utf8 => text.len(),
            _ => text.encode_utf16().count() * 2,
        }
    }
}

/// The text of a file, or `None` for a binary one.
///
/// A byte that is not UTF-8 becomes `?` and a lone CR becomes LF. Both keep every offset.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::of(bytes);
    let body = &bytes[mark..];
    let text = match encoding {
        Encoding::Utf8 if memchr::memchr(0, &body[..body.len().min(8000)]).is_some() => {
            return None;
        }
        Encoding::Utf8 => utf8(body),
        Encoding::Utf16Le => utf16(body, u16::from_le_bytes)?,
        Encoding::Utf16Be => utf16(body, u16::from_be_bytes)?,
    };
    let is_lone = |at: usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if !memchr::memchr_iter(b'\r', text.as_bytes()).any(is_lone) {
        return Some(text);
    }
    Some(
        text.char_indices()
            .map(|(at, c)| if c == '\r' && is_lone(at) { '\n' } else { c })
            .collect(),
    )
}

/// Whether bytes that [`decode`] calls binary are more likely text: UTF-32, or text but for stray NULs.
pub fn is_damaged_text(bytes: &[u8]) -> bool {
    let is_utf32 = bytes.starts_with(&[0xFF, 0xFE, 0, 0]) || bytes.starts_with(&[0, 0, 0xFE, 0xFF]);
    let is_printable = |text: &str| {
        text.chars()
            .all(|c| !c.is_control() || "\0\t\r\n".contains(c))
    };
    is_utf32 || (!bytes.starts_with(&[0]) && std::str::from_utf8(bytes).is_ok_and(is_printable))
}

fn utf8(bytes: &[u8]) -> String {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    (!units.contains(&0)).then(|| String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_text_is_told_from_binary_data() {
        for bytes in [&b"docker run a/b:1\0\n"[..], b"\xff\xfe\0\0a\0\0\0"] {
            assert!(decode(bytes).is_none() && is_damaged_text(bytes));
        }
        for bytes in [
            &b"\0\0image: a/b:1"[..],
            b"\x89PNG\0image: a/b:1",
            b"image: a/b:1\0\x01\x02",
        ] {
            assert!(decode(bytes).is_none() && !is_damaged_text(bytes));
        }
    }
}
