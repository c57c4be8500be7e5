//! Where the lines of a paragraph break changes no verdict and no edit.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::support::seeded;

/// `OLD` is to move, and any other version is to stay.
const SENTENCES: &[&str] = &[
    "Available since `APP:v1.2.1` on every platform.",
    "The flag was added in **APP:v1.2.1** for good.",
    "You need APP:v1.2.1 or later for this.",
    "Please do not use the image `APP:v1.2.1` at all.",
    "To roll back to the last good one, run `docker pull APP:v1.2.1` again.",
    "Since [v1.2.1](https://github.com/acme/app/tree/v1.2.1/docs) it is faster.",
    "Maintainers run `docker push APP:v1.2.1` at the end.",
    "It has been fast since then. Deploy APP:vOLD to see.",
    "Please make sure that the build you deploy is APP:vOLD today.",
    "Start it with `docker run --rm APP:vOLD` and wait.",
    "Start `docker run quay.io/other/db:v1.2.1` beside it.",
    "Install it with `helm install app acme/app --version OLD` in a minute.",
    "Get it with `git clone --branch vOLD https://github.com/acme/app.git` first.",
    "Apply https://github.com/acme/app/releases/download/vOLD/app.yaml to begin.",
];

/// Each reference's verdict, and what a rewrite does with each mention, without their places.
fn verdicts(scene: &Scene, path: &str, text: &str) -> Vec<String> {
    scene.write(path, &text.replace("OLD", "1.2.1"));
    let listed = scene.project.tagbuoy(&format!("list -v {path}")).run();
    let without_place = |line: &str| line.split_once("  ").map(|(_, rest)| rest.to_owned());
    let mut rows: Vec<String> = listed.stdout.lines().filter_map(without_place).collect();
    let rewritten = scene.run(&format!("rewrite --to v1.2.2 {path}")).exits(0);
    rows.extend(rewritten.rows("left", "text reason"));
    assert_eq!(scene.read(path), text.replace("OLD", "1.2.2"));
    rows
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn wrapping_changes_nothing(
        sentences in prop::collection::vec(select(SENTENCES), 1..5),
        breaks in prop::collection::vec(any::<bool>(), 64),
        (path, opening, gap) in select(&[
            ("a.md", "", "\n"),
            ("a.md", "", "\r\n"),
            ("a.md", "> ", "\n> "),
            ("a.md", "- ", "\n  "),
            ("a.rst", "", "\n"),
        ][..]),
    ) {
        let scene = Scene::new(&[("deploy.yaml", &images(&["v1.2.1"]))]);
        let paragraph = sentences.join(" ");
        let mut wrapped = String::from(opening);
        for (word, breaks) in paragraph.split(' ').zip(breaks.iter().cycle()) {
            wrapped.extend([word, if *breaks { gap } else { " " }]);
        }
        let on_one_line = verdicts(&scene, path, &format!("{opening}{paragraph}\n"));
        prop_assert_eq!(verdicts(&scene, path, &wrapped), on_one_line);
    }
}
