//! Large input is read in full, or the result names the limit that it passed.

use super::{notes, scan_all};
use crate::extract::{Resolution, Scan};
use crate::source::Mark;

fn scan_owned(files: &[(String, String)]) -> Scan {
    let files: Vec<_> = files
        .iter()
        .map(|(path, text)| (path.as_str(), text))
        .collect();
    scan_all(&files)
}

#[track_caller]
fn assert_unreadable(scan: &Scan, path: &str, limit: &str) {
    let [finding] = &scan.findings[..] else {
        panic!("{:?}", scan.findings);
    };
    assert_eq!(
        (finding.rule(), finding.location()),
        ("unreadable", Some((path, 1)))
    );
    assert!(finding.message().contains(limit), "{finding:?}");
}

#[track_caller]
fn assert_reason(scan: &Scan, limit: &str) {
    let names_it = scan.pins.iter().any(
        |found| matches!(found.resolution, Resolution::Unresolved(reason) if reason.contains(limit)),
    );
    assert!(names_it, "{:?}", scan.pins);
}

#[test]
fn a_comment_covers_its_fence_past_any_number_of_other_comments() {
    let inner = "a: b # tagbuoy: live\n".repeat(300);
    let text = format!("<!-- tagbuoy: ignore -->\n```\n{inner}---\nimage: a/b:1\n```\n");
    let scan = scan_all(&[("a.md", text)]);
    assert_eq!(scan.pins[0].mark, Some(Mark::Ignore));
}

#[test]
fn a_comment_reaches_over_any_gap() {
    let text = format!(
        "# tagbuoy: ignore\n{}image: a/b:1\n",
        "# and\n\n".repeat(300)
    );
    let scan = scan_all(&[("a.yaml", text)]);
    assert_eq!(scan.pins[0].mark, Some(Mark::Ignore));
}

#[test]
fn a_split_reference_is_found_after_any_number_of_keys() {
    let keys: String = (0..2000).map(|n| format!("key{n}: x\n")).collect();
    let text = format!("{keys}proxyImage: a/b\nproxyTag: v1\nrepository: quay.io/a/c\ntag: v2\n");
    assert_eq!(
        notes(&scan_all(&[("values.yaml", text)])),
        ["values.yaml:2002 a/b:v1", "values.yaml:2004 quay.io/a/c:v2"]
    );
}

#[test]
fn a_command_is_read_at_any_length() {
    let longest = format!(
        "{}io/{}:{}",
        "cr.".repeat(80),
        "a".repeat(255),
        "1".repeat(128)
    );
    for (command, expected) in [
        (
            format!(
                "helm install --set {}image.repository=a/b,image.tag=v1",
                "a=b,".repeat(300)
            ),
            "a/b:v1",
        ),
        (
            format!("docker run -e \"{}\" a/b:v1", "a b ".repeat(2000)),
            "a/b:v1",
        ),
        (
            format!("docker run \\{}\n  redis:6379", " ".repeat(100)),
            "redis:6379",
        ),
        (format!("crane digest {longest}"), &longest),
    ] {
        let scan = scan_all(&[("a.md", format!("```sh\n{command}\n```\n"))]);
        let found: Vec<_> = scan.pins.iter().map(|found| found.text()).collect();
        assert_eq!(found, [expected]);
    }
}

#[test]
fn merges_are_followed_up_to_a_limit() {
    let chain = |length: usize| {
        let links: String = (1..=length)
            .map(|n| format!("x-{n}: &a{n} {{<<: *a{}}}\n", n - 1))
            .collect();
        format!("x-0: &a0 {{image: a/b:1}}\n{links}services: {{web: *a{length}}}\n")
    };
    assert_eq!(
        notes(&scan_all(&[("compose.yaml", chain(100))])),
        ["compose.yaml:1 a/b:1"]
    );
    assert_unreadable(
        &scan_all(&[("compose.yaml", chain(600))]),
        "compose.yaml",
        "limit of 512",
    );

    let wide = |keys: usize| {
        let others: String = (1..keys).map(|n| format!("k{n}: 1, ")).collect();
        format!("x-0: &a {{{others}image: a/b:1}}\nservices: {{web: {{<<: *a}}}}\n")
    };
    assert_eq!(
        notes(&scan_all(&[("compose.yaml", wide(512))])),
        ["compose.yaml:1 a/b:1"]
    );
    assert_unreadable(
        &scan_all(&[("compose.yaml", wide(513))]),
        "compose.yaml",
        "limit of 512",
    );
}

#[test]
fn an_alias_for_long_text_is_reported_where_it_is_needed() {
    let anchor = format!("x-a: &a {}\n", "word ".repeat(1000));
    let compose = format!("{anchor}services: {{web: {{command: *a}}}}\n");
    assert_unreadable(
        &scan_all(&[("compose.yaml", compose)]),
        "compose.yaml",
        "limit of 4096",
    );

    let overlay = format!("{anchor}patches: [{{patch: *a}}]\n");
    assert_unreadable(
        &scan_all(&[("kustomization.yaml", overlay)]),
        "kustomization.yaml",
        "limit of 4096",
    );

    let values = format!("{anchor}long: *a\n");
    let chart = [
        ("Chart.yaml", "name: a"),
        ("values.yaml", &values),
        ("templates/a.yaml", "image: {{ .Values.long }}"),
    ];
    assert_eq!(notes(&scan_all(&chart)), ["templates/a.yaml:1 unresolved"]);
}

#[test]
fn text_embedded_too_deeply_is_reported() {
    let nested = |layers: usize| {
        let mut text = "image: a/b:1".to_owned();
        for _ in 0..layers {
            text = format!("file: |\n  {}", text.replace('\n', "\n  "));
        }
        scan_all(&[("a.yaml", text)])
    };
    assert_eq!(notes(&nested(5)), ["a.yaml:6 a/b:1"]);
    assert_unreadable(&nested(6), "a.yaml", "limit of 5");
}

#[test]
fn a_tag_far_from_its_name_leaves_a_template_unresolved() {
    for key in ["repository", "image"] {
        let others: String = (0..12).map(|n| format!("k{n}: 1\n")).collect();
        let text = format!("{{% if a %}}\n{key}: a/b\n{others}tag: v1\n{{% endif %}}\n");
        let scan = scan_all(&[("a.yaml.j2", text)]);
        assert_eq!(notes(&scan), ["a.yaml.j2:2 unresolved"]);
        assert_reason(&scan, "limit of 12");
    }
}

#[test]
fn bases_past_a_limit_are_reported() {
    let chain = |bases: usize| {
        let mut files: Vec<_> = (0..bases)
            .map(|n| {
                (
                    format!("{n}/kustomization.yaml"),
                    format!("resources: [../{}]", n + 1),
                )
            })
            .collect();
        files.push((
            format!("{bases}/kustomization.yaml"),
            "resources: []".into(),
        ));
        scan_owned(&files)
    };
    assert!(chain(100).findings.is_empty());
    assert_unreadable(&chain(101), "0/kustomization.yaml", "limit of 100");

    let many = format!("resources: [{}]", "a.yaml, ".repeat(10_001));
    let scan = scan_all(&[("kustomization.yaml", many.as_str()), ("a.yaml", "")]);
    assert_unreadable(&scan, "kustomization.yaml", "limit of 10000");
}

#[test]
fn subcharts_past_a_limit_are_reported() {
    let chart = |folder: String| (format!("{folder}Chart.yaml"), "name: a".to_owned());
    let nested = |depth: usize| {
        let files: Vec<_> = (0..=depth).map(|n| chart("charts/a/".repeat(n))).collect();
        scan_owned(&files)
    };
    assert!(nested(4).findings.is_empty());
    assert_unreadable(&nested(5), "Chart.yaml", "limit of 4");

    let mut files: Vec<_> = (0..200).map(|n| chart(format!("charts/{n}/"))).collect();
    files.push(chart(String::new()));
    assert_unreadable(&scan_owned(&files), "Chart.yaml", "limit of 200");

    let in_a_loop = "name: a\ndependencies: [{name: a, repository: 'file://.'}]";
    assert!(scan_all(&[("Chart.yaml", in_a_loop)]).findings.is_empty());
}

#[test]
fn image_lines_that_a_render_does_not_reach_stay_unresolved() {
    let forever = r#"{{ define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}{{ $x := include "a" . }}"#;
    let long = "x".repeat(1 << 20) + "{{ 0 }}";
    for (obstacle, limit) in [(forever, "500,000 steps"), (&long, "1 MiB")] {
        let template = format!("image: a/b:{{{{ 1 }}}}\n{obstacle}\nimage: a/b:{{{{ 2 }}}}\n");
        let scan = scan_all(&[("Chart.yaml", "name: a"), ("templates/a.yaml", &template)]);
        assert_eq!(
            notes(&scan),
            ["templates/a.yaml:1 a/b:1", "templates/a.yaml:3 unresolved"]
        );
        assert_reason(&scan, limit);
    }

    let helper = format!(
        "{{{{ define \"a\" }}}}\nimage: a/b:{{{{ 1 }}}}{}{{{{ end }}}}",
        "\n".repeat(10_000)
    );
    let scan = scan_all(&[
        ("Chart.yaml", "name: a"),
        ("templates/_a.tpl", &helper),
        ("templates/a.yaml", r#"{{ include "a" . | nindent 2 }}"#),
    ]);
    assert_eq!(notes(&scan), ["templates/_a.tpl:2 unresolved"]);
    assert_reason(&scan, "10,000");
}

#[test]
fn a_chart_that_grows_without_end_is_cut_short() {
    let items: String = (0..400).map(|n| format!("- {n}\n")).collect();
    let values = format!(
        "items:\n{items}loop: '{{{{ tpl .Values.loop . }}}}{{{{ tpl .Values.loop . }}}}'\n"
    );
    let twice = |start: &str, step: &str| {
        format!(
            "{{{{ $x := {start} }}}}{{{{ range $.Values.items }}}}{{{{ range $.Values.items }}}}{{{{ $x = {step} }}}}{{{{ end }}}}{{{{ end }}}}"
        )
    };
    for growth in [
        twice("dict", r#"dict "a" $x"#),
        twice("list", "list $x $x"),
        twice(r#""a""#, "print $x $x"),
        twice("list", "append $x (deepCopy $.Values)"),
        "{{ $x := tpl .Values.loop . }}".to_owned(),
    ] {
        let template = format!("{growth}\nimage: a/b:{{{{ len $x }}}}\n");
        let chart = [
            ("Chart.yaml", "name: a"),
            ("values.yaml", &values),
            ("templates/a.yaml", &template),
        ];
        assert_eq!(
            notes(&scan_all(&chart)),
            ["templates/a.yaml:2 unresolved"],
            "{growth}"
        );
    }
}

#[test]
fn aliases_that_repeat_too_much_text_are_reported() {
    let uses = "  - image: *a\n".repeat(5000);
    let text = format!("a: &a {}\ncontainers:\n{uses}", "x".repeat(4000));
    assert_unreadable(
        &scan_all(&[("values.yaml", text)]),
        "values.yaml",
        "limit of 16 MiB",
    );
}

#[test]
fn a_terraform_module_past_a_limit_is_reported() {
    let module = |body: String| {
        scan_all(&[(
            "main.tf",
            format!("locals {{\nimage = local.a\n{body}\n}}\n"),
        )])
    };
    let entries: String = (0..5001).map(|n| format!("k{n} = 1\n")).collect();
    assert_unreadable(
        &module(format!("a = {{\n{entries}}}")),
        "main.tf",
        "5,000 entries",
    );
    assert_unreadable(
        &module(format!("a = {}1{}", "[".repeat(99), "]".repeat(99))),
        "main.tf",
        "64 nested",
    );
    let doubling: String = (0..40)
        .map(|n| format!("b{n} = \"${{local.b{0}}}${{local.b{0}}}\"\n", n + 1))
        .collect();
    assert_unreadable(
        &module(format!("a = local.b0\n{doubling}")),
        "main.tf",
        "2,000,000 steps",
    );
}
