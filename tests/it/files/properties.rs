//! A rewrite changes the planned spans and nothing else, and a second one changes nothing.

use proptest::prelude::*;
use proptest::sample::select;

use super::{API, Scene};
use crate::support::seeded;

/// `TAG` marks what moves. Everything else, look-alikes included, must stay.
const YAML: &[&str] = &[
    "image: API:TAG",
    "é: {ü: 😀, image: \"API:TAG\"}  # API:v1.29.4",
    "image:\n  tag: &t 'TAG'\n  repository: API\nother:\n  image: {repository: API, tag: *t}",
    "args: [\"--a=API:TAG\", \"--b=API-dev:v1.29.4\"]",
    "data:\n  a: |\n    # é\n    image: API:TAG\n\n    b: c",
    "a: \"{\\\"é\\u00e9\\\": 1, \\\"image\\\": \\\"API:TAG\\\"}\"",
    "a: 'it''s\n  image: API:TAG'",
    "image: API:v1.29.4 # tagbuoy: ignore",
    "image: API:TAG\n\tbroken: [",
    "version: v1.29.4",
];
const MARKDOWN: &[&str] = &[
    "Voilà API:TAG.",
    "- é\n\n  ```yaml\n  image:\n    repository: API\n    tag: TAG\n  ```",
    "> ```\n> docker run -v é:/é \\\n>\tAPI:TAG\n> ```",
    "| é | `API:TAG` |\n|-|-|",
    "<!-- API:v1.29.4 -->",
    "Version v1.29.4 of API, in API:<version>",
];

fn file(parts: &'static [&str], joint: &'static str) -> impl Strategy<Value = String> {
    (
        prop::collection::vec(select(parts), 1..8),
        select(&["\n", "\r\n"][..]),
        select(&["", "\u{feff}"][..]),
    )
        .prop_map(move |(parts, ending, mark)| {
            format!("{mark}{}", parts.join(joint).replace('\n', ending))
        })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_rewrite_changes_only_planned_spans_and_is_idempotent(
        files in prop::collection::vec((file(YAML, "\n---\n"), file(MARKDOWN, "\n\n")), 8),
        old in select(&["v1.29.4", "release-v1.28", "gone"][..]),
        (style, new) in select(&[("floating", "v1.30"), ("patch", "v1.30.2")][..]),
    ) {
        let named = files.iter().enumerate().flat_map(|(at, (yaml, doc))| [(format!("{at}.yaml"), yaml), (format!("{at}.md"), doc)]);
        let scene = Scene::new(&[]);
        for (path, text) in named.clone() {
            scene.project.write(path, text.replace("API", API).replace("TAG", old));
        }
        let planned = scene.run(&format!("rewrite --dry-run --style {style}")).rows("edits", "path line to");
        prop_assert_eq!(planned.len(), named.clone().map(|(_, text)| text.matches("TAG").count()).sum::<usize>());
        prop_assert_eq!(scene.rewrite(&format!("--style {style}")).rows("edits", "path line to"), planned);
        for (path, text) in named {
            prop_assert_eq!(scene.read(&path), text.replace("TAG", new));
        }
    }
}
