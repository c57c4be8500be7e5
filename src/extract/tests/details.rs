//! What a pin carries besides its text, and the bounds on hostile input.

use super::{notes, scan_all};
use crate::extract::PullPolicy;
use crate::source::Mark;

#[test]
fn only_a_whole_unquoted_scalar_is_a_number() {
    for (path, text) in [
        ("values.yaml", "image: {repository: a/b, tag: '1.30'}"),
        ("a.yaml", "image: a/b:1.30"),
        ("Dockerfile", "ARG V=1.30\nFROM a/b:$V"),
    ] {
        assert_eq!(scan_all(&[(path, text)]).pins[0].number(), None, "{text}");
    }
}

#[test]
fn pull_policies_are_written_or_defaulted() {
    let pod = "apiVersion: v1\nkind: Pod\ncontainers:\n- image: a/b:1\n- {image: a/b:2, imagePullPolicy: Always}\n";
    let values = "image: {repository: a/b, tag: v3, pullPolicy: IfNotPresent}";
    let scan = scan_all(&[("pod.yaml", pod), ("values.yaml", values)]);
    let policies: Vec<_> = scan.pins.iter().map(|found| found.pull_policy).collect();
    assert_eq!(
        policies,
        [PullPolicy::Defaulted, PullPolicy::Other, PullPolicy::Cached]
    );
}

#[test]
fn comments_cover_their_line_or_what_follows() {
    let (ignore, live) = (Some(Mark::Ignore), Some(Mark::Live));
    for (path, text, expected) in [
        (
            "a.yaml",
            "- image: a/b:1 # tagbuoy: ignore\n- image: a/b:2",
            [ignore, None],
        ),
        (
            "a.yaml",
            "# tagbuoy: live\n- image: a/b:1\n- image: a/b:2",
            [live, None],
        ),
        (
            "a.md",
            "<!-- tagbuoy: ignore -->\n\n```\n\nimage: a/b:1\n```\n`quay.io/a/b:v2`",
            [ignore, None],
        ),
        (
            "Dockerfile",
            "FROM a/b:1\n# tagbuoy: ignore\nFROM \\\n a/b:2",
            [None, ignore],
        ),
        (
            "values.yaml",
            "image:\n  repository: a/b # tagbuoy: ignore\n  tag: v1\nb: {image: a/b:2}",
            [ignore, None],
        ),
    ] {
        let marks: Vec<_> = scan_all(&[(path, text)])
            .pins
            .iter()
            .map(|found| found.mark)
            .collect();
        assert_eq!(marks, expected, "{text}");
    }
}

#[test]
fn alias_bombs_are_not_expanded() {
    let mut bomb = String::from("a0: &a0 {image: {repository: a/b, tag: v1}}\n");
    for level in 1..40 {
        let below = format!("*a{}", level - 1);
        bomb += &format!(
            "a{level}: &a{level} {{<<: [{below}, {below}], x: {below}, y: [{below}, {below}]}}\n"
        );
    }
    let files = [
        ("Chart.yaml", "name: a"),
        ("values.yaml", &bomb),
        ("templates/a.yaml", "{{ toYaml .Values }}"),
    ];
    assert_eq!(notes(&scan_all(&files)), ["values.yaml:1 a/b:v1"]);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = |depth: usize| {
        format!(
            "{}{{image: a/b:1}}{}",
            "[".repeat(depth - 1),
            "]".repeat(depth - 1)
        )
    };
    assert_eq!(
        notes(&scan_all(&[("a.yaml", nested(256))])),
        ["a.yaml:1 a/b:1"]
    );
    for text in [nested(257), "[".repeat(100_000), "- ".repeat(100_000)] {
        assert!(
            notes(&scan_all(&[("a.yaml", text)])).contains(&"a.yaml:1 [unreadable]".to_owned())
        );
    }
}
