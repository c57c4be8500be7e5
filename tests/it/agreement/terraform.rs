//! A module's variables, locals and functions, against `tofu console`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use fastrand::Rng;

use super::{Reading, Tally, pick, rng};
use crate::support::{Project, tool};

const CASES: usize = 300;

const VARIABLES: &str = r#"
variable "plain" { default = "v1" }
variable "given" { default = "lost" }
variable "later" { default = "lost" }
variable "json" { default = "lost" }
variable "empty" { default = "" }
variable "none" { default = null }
variable "number" { default = 16 }
variable "map" { default = { tag = "m1", inner = { tag = "m2" } } }
variable "on" {
  type    = bool
  default = true
}
variable "env" { default = "dev" }
"#;
const LOCALS: &str = r#"
locals {
  other = { tag = "wrong", "a.b" = "dotted" }
  tag   = "l1"
  list  = ["i0", var.plain]
  text  = <<-EOT
    h${var.plain}
  EOT
}
"#;

/// Each `<T>` stands for text, and each `<B>` for a condition.
const TEXTS: &[&str] = &[
    r#""${<T>}-${<T>}""#,
    r#""a${<T>}""#,
    r#"format("%s.%v", <T>, <T>)"#,
    r#"join("_", [<T>, <T>])"#,
    "coalesce(var.none, var.empty, <T>)",
    "try(<T>, <T>)",
    "try(var.map.absent, <T>)",
    r#"lookup(var.map, "absent", <T>)"#,
    r#"merge(local.other, { tag = <T> }).tag"#,
    r#"trimprefix(<T>, "v")"#,
    r#"trimsuffix(<T>, "1")"#,
    r#"replace(<T>, "1", "2")"#,
    "lower(<T>)",
    "tostring(<T>)",
    r#"[for one in local.list : "${one}x"][1]"#,
    r#"{ for key, one in local.other : key => one }["tag"]"#,
    "(<B> ? <T> : <T>)",
    "(<B> ? <T> : <T>)",
    r#""%{ if <B> }y${<T>}%{ else }n%{ endif }""#,
];
const LEAVES: &[&str] = &[
    "var.plain",
    "var.given",
    "var.later",
    "var.json",
    "var.number",
    "var.map.tag",
    r#"var.map["inner"].tag"#,
    "local.tag",
    r#"local.other["a.b"]"#,
    "local.list[1]",
    "local.list.0",
    "trimspace(local.text)",
    "chomp(local.text)",
    r#""c3""#,
];
const CONDITIONS: &[&str] = &[
    "var.on",
    "!var.on",
    r#"var.env == "prod""#,
    r#"var.env != "prod""#,
];

fn text(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return pick(rng, LEAVES).into();
    }
    let mut parts = pick(rng, TEXTS).split('<');
    let mut filled = parts.next().unwrap().to_owned();
    for part in parts {
        filled += &match &part[..1] {
            "T" => text(rng, depth - 1),
            _ => pick(rng, CONDITIONS).into(),
        };
        filled += &part[2..];
    }
    filled
}

/// The image of each case, with the variables that `flags` set.
fn console(project: &Project, tofu: &Path, flags: &[&str]) -> Vec<String> {
    let mut command = project.command(tofu);
    command.arg("console").args(flags);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let all: Vec<String> = (0..CASES).map(|n| format!("local.image{n}")).collect();
    writeln!(
        child.stdin.take().unwrap(),
        "join(\" \", [{}])",
        all.join(", ")
    )
    .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let line = String::from_utf8(output.stdout).unwrap();
    line.trim()
        .trim_matches('"')
        .split(' ')
        .map(Into::into)
        .collect()
}

#[test]
fn modules_evaluate_as_in_opentofu() {
    let Some(tofu) = tool("tofu") else { return };
    let (project, mut rng) = (Project::without_git(), rng());
    let cases: Vec<String> = (0..CASES).map(|n| text(&mut rng, n % 3)).collect();
    let line = |(n, case)| format!("  image{n} = \"quay.io/a/t{n}:x${{{case}}}\"\n");
    let lines: String = cases.iter().enumerate().map(line).collect();
    project
        .write("variables.tf", VARIABLES)
        .write("locals.tofu", LOCALS)
        .write("main.tf", format!("locals {{\n{lines}}}\n"))
        .write(
            "terraform.tfvars",
            "given = \"g1\"\nlater = \"lost\"\njson = \"lost\"\n",
        )
        .write("terraform.tfvars.json", r#"{"json": "j1"}"#)
        .write("a.auto.tfvars", "later = \"lost\"\n")
        .write("b.auto.tfvars", "later = \"b1\"\n");

    let runs = [
        &[][..],
        &["-var=on=false"],
        &["-var=env=prod"],
        &["-var=on=false", "-var=env=prod"],
    ]
    .map(|flags| console(&project, &tofu, flags));
    let rows = project.tagbuoy("list").json().array("references");
    let mut tally = Tally::default();
    for (number, case) in cases.iter().enumerate() {
        let name = format!("quay.io/a/t{number}:");
        let is_its = |row: &&serde_json::Value| row["text"].as_str().unwrap().starts_with(&name);
        let mut ours = Reading::of(rows.iter().filter(is_its));
        let possible: BTreeSet<String> = runs.iter().map(|run| run[number].clone()).collect();
        let is_flipped_once = runs[..3]
            .iter()
            .all(|run| ours.resolved.contains(&run[number]));
        if !ours.resolved.is_subset(&possible) || !(is_flipped_once || ours.has_unresolved) {
            tally
                .faults
                .push(format!("{case}\n  tofu: {possible:?}\n  tagbuoy: {ours:?}"));
        }
        ours.resolved.retain(|image| *image == runs[0][number]);
        tally.judge(case, &runs[0][number], &ours);
    }
    tally.assert_agreed(250);
}
