//! Replacing spans of a file and nothing else.

use super::encoding::Encoding;
use super::{Spot, decode};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub spot: Spot,
    pub text: String,
    /// Written inside double quotes, because YAML would read the bare text as a number.
    pub quoted: bool,
}

/// The file's bytes with `edits` applied, in the file's own encoding.
///
/// `None` if the edits are out of order, overlap, or do not fit the file.
pub fn splice(bytes: &[u8], edits: &[&Edit]) -> Option<Vec<u8>> {
    let text = decode(bytes)?;
    let (encoding, mark) = Encoding::of(bytes);
    let mut result = bytes.get(..mark)?.to_vec();
    let (mut in_text, mut in_bytes) = (0, mark);
    for edit in edits {
        let kept = encoding.width(text.get(in_text..edit.spot.start)?);
        result.extend_from_slice(bytes.get(in_bytes..in_bytes + kept)?);
        let quote = if edit.quoted { "\"" } else { "" };
        result.extend(encoding.encode(&[quote, &edit.text, quote].concat()));
        in_bytes += kept + encoding.width(text.get(edit.spot.start..edit.spot.end)?);
        in_text = edit.spot.end;
    }
    result.extend_from_slice(bytes.get(in_bytes..)?);
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn only_the_span_changes(before in "[a-zé😀\r\n]{0,12}", after in "[a-zé😀\r\n]{0,12}", form in 0..4usize) {
            let (encoding, mark) = [
                (Encoding::Utf8, ""), (Encoding::Utf8, "\u{feff}"),
                (Encoding::Utf16Le, "\u{feff}"), (Encoding::Utf16Be, "\u{feff}"),
            ][form];
            let file = |middle: &str| encoding.encode(&format!("{mark}{before}{middle}{after}"));
            let spot = Spot { path: "f".into(), start: before.len(), end: before.len() + 3 };
            let edit = Edit { spot, text: "1.30".into(), quoted: true };
            prop_assert_eq!(splice(&file("OLD"), &[&edit]), Some(file("\"1.30\"")));
        }
    }
}
