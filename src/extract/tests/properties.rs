//! What holds for any input: no panic, and every span is the text it claims.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::cases::{self, Case};
use super::{notes, scan_all};
use crate::source::decode;

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| cases::all().collect());

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "", "é", "…", "😀", "\u{a0}", "\u{85}", "\u{2028}", "\n", "\r", "\r\n", "\t", " ", "\\", "\\\n", "\\u", "\"", "'",
    "`", "```", "{{", "}}", "${", "$", "{", "}", "[", "(", ")", ":", ": ", "@", "/", "-", "- ", "#", "&a ", "*a", "<<",
    "|", "%", "=", ".", "\n---\n", "<!--", "-->", "image: ", "ghcr.io/acme/api:", "# tagbuoy: ignore",
];

fn assert_spans(files: &[(&str, Vec<u8>)]) {
    let text_of =
        |path: &str| decode(&files.iter().find(|(name, _)| *name == path).unwrap().1).unwrap();
    for found in scan_all(files).pins {
        for (piece, spot, _) in found.spelling.pieces() {
            assert_eq!(
                text_of(spot.path.as_str()).get(spot.start..spot.end),
                Some(piece)
            );
        }
        let (place, text) = (&found.place, text_of(found.place.path.as_str()));
        let line = text.split('\n').nth(place.line - 1).unwrap();
        let from_column: String = line.chars().skip(place.column - 1).collect();
        assert!(
            from_column.starts_with(&place.excerpt[place.underline.0..place.underline.1]),
            "{found:?}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn mangled_files_give_true_spans(
        case in any::<Index>(),
        damage in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4usize, select(SPLINTERS)), 0..24),
    ) {
        let files = case.get(&CASES).files.iter();
        let mut files: Vec<_> = files.map(|(path, text)| (*path, text.as_bytes().to_vec())).collect();
        for (file, at, length, splinter) in damage {
            let (_, bytes) = file.get_mut(&mut files);
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), splinter.bytes());
        }
        assert_spans(&files);
    }

    #[test]
    fn noise_gives_true_spans(
        path in select(&["a.yaml", "a.json", "a.md", "a.rst", "Dockerfile", "a.sh", "templates/a.yaml"][..]),
        splinters in prop::collection::vec(select(SPLINTERS), 0..40),
    ) {
        assert_spans(&[(path, splinters.concat().into_bytes()), ("Chart.yaml", b"name: a".to_vec())]);
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let forms: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace(":\n", ":\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| [text.as_bytes(), b"# caf\xe9\n"].concat(),
    ];
    for case in CASES.iter() {
        let clean = notes(&scan_all(&case.files));
        for (index, form) in forms.iter().enumerate() {
            let files: Vec<_> = case
                .files
                .iter()
                .map(|(path, text)| (*path, form(text)))
                .collect();
            assert_eq!(
                notes(&scan_all(&files)),
                clean,
                "{}, form {index}",
                case.title
            );
        }
    }
}
