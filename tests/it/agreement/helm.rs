//! Every template function that the interpreter has, over values of every type.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fastrand::Rng;

use super::{Reading, Tally, VERSIONS, images_in, pick, range, rng};
use crate::support::{Project, tool};

const VALUES: &str = r#"
text: v1
other: Beta-2
dotted: "1.20"
digits: "7"
padded: " x "
empty: ""
whole: 16
zero: 0
fraction: 1.5
trailing: 1.20
large: 12345678
on-flag: true
off-flag: false
nothing: null
template: "{{ .Values.text }}"
words: [a, b, ""]
numbers: [1, 2]
none: []
map: {a: x, b: 2, c: null, d: "", e: {a: deep}}
over: {a: y, d: z, f: w, b: 0}
bare: {}
"#;
const HELPERS: &str = r#"{{ define "same" }}{{ . }}{{ end }}{{ define "field" }}{{ .a }}{{ end }}"#;

/// A capital between `<` and `>` stands for a term: Text, Any, Integer, Boolean, List, Map or Key.
const TEXTS: &[&str] = &[
    "toString <A>",
    "print <A>",
    "print <A> <A>",
    "cat <A> <A> | nospace",
    r#"join "-" <L>"#,
    r#"printf "%s" <A>"#,
    r#"printf "%v" <A>"#,
    r#"printf "%d" <A>"#,
    r#"printf "%s-%v" <T> <A>"#,
    r#"printf "%q" <T> | trimAll "\"""#,
    r#"quote <A> | trimAll "\"""#,
    r#"squote <A> | trimAll "'""#,
    "quote <A>",
    "toYaml <A>",
    "toJson <A>",
    "trim <T>",
    "trimPrefix <T> <T>",
    r#"trimPrefix "v" <T>"#,
    r#"trimSuffix "1" <T>"#,
    "trimAll <T> <T>",
    "nospace <T>",
    "lower <T>",
    "upper <T>",
    "trunc <I> <T>",
    r#"replace "." "_" <T>"#,
    "replace <T> <T> <T>",
    r#"regexReplaceAll "[a-z]+" <T> "r""#,
    r#"regexReplaceAll "^v(.*)$" <T> "${1}""#,
    r#"regexFind "[0-9]+" <T>"#,
    "kindOf <A>",
    r#"toYaml <M> | replace "\n" "" | replace ":" "" | nospace"#,
    r#"toYaml (dict "k" <L>) | replace "\n" "" | replace ":" "" | nospace"#,
    r#"toJson <L> | replace "\"" "" | replace "," "_" | trimAll "[]""#,
    "indent 2 <T> | trim",
    "nindent 2 <T> | trim",
    "tpl <T> $",
    r#"include "same" <A>"#,
    r#"include "field" <M>"#,
];
const ANYTHING: &[&str] = &[
    "default <A> <A>",
    "<A> | default <T>",
    "ternary <A> <A> <B>",
    r#"required "no" <A>"#,
    "or <A> <A>",
    "and <A> <A>",
    "coalesce <A> <A> <A>",
    "float64 <A>",
    "index <M> <K>",
    "index <L> 0",
    "get <M> <K>",
    "dig <K> <A> <M>",
    r#"dig "e" <K> <A> <M>"#,
    "first <L>",
    "last <L>",
    r#"(split "." <T>)._0"#,
    "(<M>).a",
    "(<M>).d",
];
const INTEGERS: &[&str] = &[
    "int <A>",
    "int64 <A>",
    "len <L>",
    "len <M>",
    "len <T>",
    "atoi <T>",
    "add <A> <I>",
    "add1 <A>",
    "sub <I> <A>",
    "mul <I> <I>",
    "max <I> <A>",
    "min <I> <I>",
    "(semver $.Chart.AppVersion).Minor",
];
const BOOLEANS: &[&str] = &[
    "not <A>",
    "empty <A>",
    "eq <A> <A>",
    "eq <T> <T> <T>",
    "ne <T> <T>",
    "ne <A> <A>",
    "gt <I> <I>",
    "ge <I> <I>",
    "lt <I> <I>",
    "le <A> <A>",
    "has <A> <L>",
    "hasKey <M> <K>",
    "hasPrefix <T> <T>",
    "hasSuffix <T> <T>",
    "contains <T> <T>",
    r#"regexMatch "^v?[0-9]" <T>"#,
    r#"kindIs "string" <A>"#,
    r#"kindIs "float64" <A>"#,
    r#"kindIs "int" <A>"#,
    r#"kindIs "invalid" <A>"#,
    r#"kindIs "map" <M>"#,
    r#"typeIs "string" <A>"#,
];
const LISTS: &[&str] = &[
    "list <A> <A>",
    "tuple <A>",
    "append <L> <A>",
    "prepend <L> <A>",
    "concat <L> <L>",
    "until <I>",
    "reverse <L>",
    "rest <L>",
    "slice <L> 1",
    "without <L> <A>",
    "uniq (concat <L> <L>)",
    "keys <M> | sortAlpha",
    "toYaml <L> | fromYamlArray",
    "toJson <L> | fromJsonArray",
    "compact <L>",
    r#"splitList "." <T>"#,
];
/// What changes a map gets a copy, since all the templates share their values.
const MAPS: &[&str] = &[
    "dict <K> <A>",
    "dict <K> <A> <K> <A>",
    "deepCopy <M>",
    "mustDeepCopy <M>",
    "toYaml <M> | fromYaml",
    "toJson <M> | fromJson",
    r#"fromYaml "a: 1.10""#,
    "pick <M> <K>",
    "omit <M> <K>",
    "set (deepCopy <M>) <K> <A>",
    "unset (deepCopy <M>) <K>",
    "merge (deepCopy <M>) <M>",
    "mustMerge (deepCopy <M>) <M>",
    "mergeOverwrite (deepCopy <M>) <M>",
    "mustMergeOverwrite (deepCopy <M>) <M>",
];
const ACTIONS: &[&str] = &[
    "{{ <A> }}",
    "{{ <A> }}",
    "{{ <T> }}",
    "{{ if <A> }}a{{ else if <B> }}b{{ else }}c{{ end }}",
    "{{ with <A> }}{{ . }}{{ else }}e{{ end }}",
    "{{ range <L> }}{{ . }}{{ else }}e{{ end }}",
    "{{ range $k, $v := <M> }}{{ $k }}{{ end }}",
    "{{ $v := <A> }}{{ if <B> }}{{ $v = <A> }}{{ end }}{{ $v }}",
    r#" {{- template "same" <A> -}} "#,
];

fn leaf(rng: &mut Rng, sort: char) -> String {
    let choices: &[&str] = match sort {
        'T' => &[
            "text",
            "other",
            "dotted",
            "digits",
            "padded",
            "empty",
            "template",
            "=\"v\"",
            "=$.Chart.AppVersion",
        ],
        'I' => &["=0", "=1", "=3", "=-1"],
        'B' => &[
            "=true",
            "=false",
            "=(index $.Values \"on-flag\")",
            "=(index $.Values \"off-flag\")",
        ],
        'L' => &["words", "numbers", "none"],
        'M' => &["map", "over", "bare"],
        'K' => &["=\"a\"", "=\"b\"", "=\"c\"", "=\"d\"", "=\"f\""],
        _ => &[
            "whole",
            "zero",
            "fraction",
            "trailing",
            "large",
            "nothing",
            "absent",
            "map.absent",
            "=2.5",
        ],
    };
    let choice = pick(rng, choices);
    choice
        .strip_prefix('=')
        .map_or(format!("$.Values.{choice}"), Into::into)
}

fn term(rng: &mut Rng, sort: char, depth: usize) -> String {
    let sort = match sort {
        'A' => char::from(rng.choice(*b"AAAATTTIB").unwrap()),
        sort => sort,
    };
    let calls = match sort {
        'T' => TEXTS,
        'A' => ANYTHING,
        'I' => INTEGERS,
        'B' => BOOLEANS,
        'L' => LISTS,
        'M' => MAPS,
        _ => &[],
    };
    if depth == 0 || calls.is_empty() || rng.u8(..3) == 0 {
        return leaf(rng, sort);
    }
    let call = pick(rng, calls);
    format!("({})", filled(rng, call, depth - 1))
}

fn filled(rng: &mut Rng, form: &str, depth: usize) -> String {
    let mut parts = form.split('<');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        text += &term(rng, part.chars().next().unwrap(), depth);
        text += &part[2..];
    }
    text
}

fn pod(image: &str) -> String {
    format!("kind: Pod\nspec:\n  containers:\n    - name: a\n      image: {image}\n")
}

/// The images that the chart at `folder` renders to, or Helm's complaint.
fn template(
    project: &Project,
    helm: &Path,
    arguments: &[&str],
) -> Result<BTreeSet<String>, String> {
    let output = project
        .command(helm)
        .arg("template")
        .args(arguments)
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(images_in(&output.stdout)),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}

#[test]
fn templates_render_as_in_helm() {
    let Some(helm) = tool("helm") else { return };
    let (project, mut rng) = (Project::without_git(), rng());
    project
        .write(
            "Chart.yaml",
            "apiVersion: v2\nname: c\nversion: 1.0.0\nappVersion: v2.1.0\n",
        )
        .write("values.yaml", VALUES)
        .write("templates/_helpers.tpl", HELPERS);
    let calls = [TEXTS, ANYTHING, INTEGERS, BOOLEANS].concat();
    let forms = calls.iter().map(|call| format!("{{{{ {call} }}}}"));
    let forms: Vec<String> = forms
        .chain(LISTS.iter().map(|call| format!("{{{{ {call} | join \"-\" }}}}")))
        .chain(MAPS.iter().map(|call| format!("{{{{ range $k, $v := ({call}) }}}}{{{{ $k }}}}{{{{ kindIs \"map\" $v | ternary \"m\" $v }}}}{{{{ end }}}}")))
        .chain(ACTIONS.iter().map(|action| (*action).to_owned()))
        .collect();
    let mut cases = BTreeMap::new();
    for (number, form) in forms.iter().cycle().take(forms.len() * 8).enumerate() {
        let action = filled(&mut rng, form, number % 3);
        let name = format!("quay.io/a/t{number}:");
        project.write(
            format!("templates/t{number}.yaml"),
            pod(&format!("{name}x{action}y")),
        );
        cases.insert(name, action);
    }

    // Helm stops at the first template that is ill typed.
    let theirs = loop {
        match template(&project, &helm, &["."]) {
            Ok(images) => break images,
            Err(complaint) => {
                let (_, rest) = complaint.split_once("templates/t").expect(&complaint);
                let number = rest.split('.').next().unwrap();
                std::fs::remove_file(project.path(format!("templates/t{number}.yaml"))).unwrap();
            }
        }
    };
    let outcome = project.tagbuoy("check").json();
    let rows = outcome.array("references");
    // A number stays as it is written, with an error that says what Helm makes of it.
    let misread = outcome.rows("findings", "rule severity image");
    let mut tally = Tally::default();
    for image in &theirs {
        let name = &image[..=image.find(':').unwrap()];
        if misread
            .iter()
            .any(|row| row.starts_with(&format!("numeric-tag error {name}")))
        {
            continue;
        }
        // A stray bracket reads as a placeholder.
        if image.replace("<nil>", "").contains(['<', '{']) && !image.contains("{{") {
            continue;
        }
        let ours = rows
            .iter()
            .filter(|row| row["text"].as_str().unwrap().starts_with(name));
        tally.judge(&cases[name], image, &Reading::of(ours));
    }
    tally.assert_agreed(500);
}

#[test]
fn ranges_admit_what_they_do_in_helm() {
    let Some(helm) = tool("helm") else { return };
    let (project, mut rng) = (Project::without_git(), rng());
    let mut lines = String::from("kind: Pod\nspec:\n  containers:\n");
    for number in 0..3000 {
        let (range, version) = (range(&mut rng), pick(&mut rng, VERSIONS));
        lines += &format!(
            "  - image: quay.io/a/t{number}:{{{{ semverCompare {range:?} {version:?} }}}}\n"
        );
    }
    project
        .write("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n")
        .write("templates/pod.yaml", &lines);
    let theirs = template(&project, &helm, &["."]).unwrap();
    let rows = project.tagbuoy("list").json().array("references");
    let differs = |row: &&serde_json::Value| !theirs.contains(row["text"].as_str().unwrap());
    let line = |row: &serde_json::Value| {
        lines
            .lines()
            .nth(row["line"].as_u64().unwrap() as usize - 1)
    };
    let faults: Vec<_> = rows.iter().filter(differs).flat_map(line).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert_eq!(rows.len(), theirs.len());
}

/// One way to set an image's parts, in a values file.
fn settings(rng: &mut Rng, layer: &str) -> String {
    let tag = pick(
        rng,
        &[
            "",
            "tag: LAYER",
            "tag: LAYER",
            "tag: null",
            "tag: ''",
            "tag: 16",
            "tag: first, tag: LAYER",
        ],
    );
    let repository = pick(rng, &["", "", "repository: quay.io/LAYER/NAME"]);
    let parts: Vec<_> = [tag, repository]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    format!("image: {{{}}}", parts.join(", ").replace("LAYER", layer))
}

#[test]
fn values_are_layered_as_in_helm() {
    let Some(helm) = tool("helm") else { return };
    let (project, mut rng) = (Project::without_git(), rng());
    let line = "\"{{ .Values.image.repository }}:{{ .Values.global.tag | default .Values.image.tag | default .Chart.AppVersion }}\"";
    let mut charts = Vec::new();
    for number in 0..24 {
        let name = format!("c{number}");
        let key = pick(&mut rng, &["sub", "other"]);
        let alias = if key == "sub" { "" } else { ", alias: other" };
        let imports = pick(
            &mut rng,
            &["", ", import-values: [{child: image, parent: image}]"],
        );
        let global = |rng: &mut Rng, layer: &str| {
            pick(rng, &["{}", "{}", "{}", "{tag: LAYER}"]).replace("LAYER", layer)
        };
        let files = [
            (
                "Chart.yaml",
                format!(
                    "apiVersion: v2\nname: c\nversion: 1.0.0\nappVersion: app\ndependencies: [{{name: sub, version: 1.0.0{alias}{imports}}}]\n"
                ),
            ),
            (
                "values.yaml",
                format!(
                    "image: {{repository: quay.io/top/NAME{}}}\nglobal: {}\n{key}: {{{}}}\n",
                    pick(&mut rng, &["", ", tag: top"]),
                    global(&mut rng, "global"),
                    settings(&mut rng, "parent")
                ),
            ),
            (
                "values-prod.yaml",
                format!(
                    "{}\nglobal: {}\n{key}: {{{}}}\n",
                    settings(&mut rng, "prod"),
                    global(&mut rng, "prodglobal"),
                    settings(&mut rng, "prodsub")
                ),
            ),
            ("templates/pod.yaml", pod(line)),
            (
                "charts/sub/Chart.yaml",
                "apiVersion: v2\nname: sub\nversion: 1.0.0\nappVersion: subapp\n".into(),
            ),
            (
                "charts/sub/values.yaml",
                format!(
                    "image: {{repository: quay.io/sub/NAME, tag: sub}}\nglobal: {}\n",
                    global(&mut rng, "subglobal")
                ),
            ),
            ("charts/sub/templates/pod.yaml", pod(line)),
        ];
        for (path, text) in &files {
            project.write(format!("{name}/{path}"), text.replace("NAME", &name));
        }
        let overlay = format!("{name}/values-prod.yaml");
        let mut theirs = template(&project, &helm, &[&name]).unwrap();
        theirs.extend(template(&project, &helm, &[&name, "-f", &overlay]).unwrap());
        let alone = template(&project, &helm, &[&format!("{name}/charts/sub")]).unwrap();
        charts.push((name, files, theirs, alone));
    }
    let rows = project.tagbuoy("list").json().array("references");
    let (mut faults, mut agreed) = (Vec::new(), 0);
    for (name, files, theirs, alone) in charts {
        let ours = Reading::under(&format!("{name}/"), &rows);
        let is_whole = theirs.is_subset(&ours.resolved);
        agreed += usize::from(is_whole);
        let is_sound = ours
            .resolved
            .iter()
            .all(|image| theirs.contains(image) || alone.contains(image));
        if !is_sound || !(is_whole || ours.has_unresolved) {
            faults.push(format!(
                "{}{}{}  helm: {theirs:?}\n  tagbuoy: {ours:?}",
                files[1].1, files[2].1, files[5].1
            ));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(agreed >= 18, "{agreed}");
}
