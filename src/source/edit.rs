//! Replacing spans of a file and nothing else.

use super::encoding::Cursor;
use super::{Spot, decode};

/// New text for one span of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub spot: Spot,
    pub text: String,
    /// Written on both sides, because YAML would read the bare text as a number.
    pub quote: Option<char>,
}

/// The file's bytes with `edits` applied, in the file's own encoding.
///
/// `None` if the edits are out of order, overlap, or do not fit the file.
pub fn splice(bytes: &[u8], edits: &[Edit]) -> Option<Vec<u8>> {
    let text = decode(bytes)?;
    let (mark, mut cursor) = Cursor::after_mark(bytes);
    let mut result = mark.to_vec();
    let mut done = 0;
    for edit in edits {
        let Spot { start, end, .. } = edit.spot;
        result.extend(cursor.take(text.get(done..start)?)?);
        cursor.take(text.get(start..end)?)?;
        if let Some(quote) = edit.quote {
            result.extend(cursor.encode(&format!("{quote}{}{quote}", edit.text)));
        } else {
            result.extend(cursor.encode(&edit.text));
        }
        done = end;
    }
    result.extend(cursor.rest());
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn edit_of(file: &[u8]) -> Edit {
        let start = decode(file).unwrap().find("OLD").unwrap();
        let spot = Spot {
            path: "f".into(),
            start,
            end: start + 3,
        };
        Edit {
            spot,
            text: "1.30".into(),
            quote: Some('"'),
        }
    }

    const FORMS: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn only_the_span_changes(
            before in "[a-zé😀\u{fffd}\r\n]{0,12}",
            after in "[a-zé😀\r\n]{0,12}",
            form in 0..FORMS.len(),
        ) {
            let file = |middle: &str| FORMS[form](&format!("{before}{middle}{after}"));
            let old = file("OLD");
            prop_assert_eq!(splice(&old, &[edit_of(&old)]), Some(file("\"1.30\"")));
        }

        #[test]
        fn bytes_that_are_not_utf8_survive(noise in prop::collection::vec(0x7e..=0xffu8, 0..12)) {
            let file = |middle: &str| [b"#", &noise[..], middle.as_bytes(), &noise].concat();
            let old = file("OLD");
            prop_assert_eq!(splice(&old, &[edit_of(&old)]), Some(file("\"1.30\"")));
        }
    }
}
