//! Chains of overlays, each with `images` and patches of any kind.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Reading, images_in, pick, rng};
use crate::support::{Project, tool};

const NAMES: &[&str] = &[
    "quay.io/a/web",
    "quay.io/a/db",
    "quay.io/b/web",
    "quay.io/a/new",
];

fn workload(kind: &str, name: &str, containers: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{template: {{spec: {{containers: [{containers}]}}}}}}}}"
    )
}

fn entry(rng: &mut Rng, level: usize) -> String {
    let name = match rng.u8(..6) {
        0 => pick(
            rng,
            &["quay.io/a/.*", "quay.io/[ab]/web", "quay.io/a/web:v0"],
        ),
        _ => pick(rng, NAMES),
    };
    let change = pick(
        rng,
        &[
            "newTag: vL",
            "newTag: vL",
            "newName: OTHER",
            "newName: OTHER, newTag: vL",
            "digest: 'DIGEST'",
            "newTag: vL, digest: 'DIGEST'",
        ],
    );
    let change = change
        .replace("OTHER", pick(rng, NAMES))
        .replace(
            "DIGEST",
            &format!("sha256:{}", level.to_string().repeat(64)),
        )
        .replace("vL", &format!("v{level}"));
    format!("{{name: '{name}', {change}}}")
}

fn patch(rng: &mut Rng, level: usize) -> String {
    let image = format!("'{}:p{level}'", pick(rng, NAMES));
    let kind = pick(rng, &["Deployment", "DaemonSet"]);
    let container = pick(rng, &["a", "b", "c"]);
    let merged = workload(
        kind,
        "app",
        &format!("{{name: {container}, image: {image}}}"),
    );
    let (text, target) = match rng.u8(..5) {
        0 => (merged, String::new()),
        1 => (
            merged.replace("name: app", "name: any"),
            format!("{{kind: {kind}}}"),
        ),
        2 => (
            workload(kind, "app", "{name: b, $patch: delete}"),
            String::new(),
        ),
        3 => (
            format!(
                "[{{op: replace, path: /spec/template/spec/containers/0/image, value: {image}}}]"
            ),
            format!("{{kind: {kind}, name: app}}"),
        ),
        _ => (
            format!(
                "[{{op: add, path: /spec/template/spec/containers/-, value: {{name: n{level}, image: {image}}}}}]"
            ),
            "{name: app}".into(),
        ),
    };
    // Kustomize takes a patch that starts with a bracket for JSON.
    let text = match text.strip_prefix('[') {
        Some(operation) => format!("- {}", &operation[..operation.len() - 1]),
        None => format!("---\n      {text}"),
    };
    let target = if target.is_empty() {
        target
    } else {
        format!("    target: {target}\n")
    };
    format!("patches:\n  - patch: |\n      {text}\n{target}")
}

#[test]
fn overlays_build_as_in_kustomize() {
    let Some(kustomize) = tool("kustomize") else {
        return;
    };
    let mut rng = rng();
    let (mut faults, mut agreed) = (Vec::new(), 0);
    let project = Project::without_git();
    let mut chains = Vec::new();
    for chain in 0..50 {
        let base = [
            workload(
                "Deployment",
                "app",
                "{name: a, image: 'quay.io/a/web:v0'}, {name: b, image: 'quay.io/a/db:v0'}",
            ),
            workload(
                "DaemonSet",
                "app",
                "{name: a, image: 'quay.io/b/web:v0'}, {name: b, image: 'quay.io/a/web:old'}",
            ),
        ];
        project
            .write(format!("c{chain}/0/app.yaml"), base.join("\n---\n"))
            .write(
                format!("c{chain}/0/kustomization.yaml"),
                "resources: [app.yaml]",
            );
        let mut source = String::new();
        let mut theirs = BTreeSet::new();
        for level in 0..4 {
            if level > 0 {
                let entries: Vec<_> = (0..rng.u8(..3)).map(|_| entry(&mut rng, level)).collect();
                let key = pick(&mut rng, &["images", "images", "imageTags"]);
                let patches = if rng.bool() {
                    patch(&mut rng, level)
                } else {
                    String::new()
                };
                let text = format!(
                    "resources: [../{}]\n{key}: [{}]\n{patches}",
                    level - 1,
                    entries.join(", ")
                );
                project.write(format!("c{chain}/{level}/kustomization.yaml"), &text);
                source += &text;
            }
            let output = project
                .command(&kustomize)
                .args(["build", &format!("c{chain}/{level}")])
                .output()
                .unwrap();
            assert!(output.status.success(), "{source}{output:?}");
            theirs.extend(images_in(&output.stdout));
        }
        chains.push((format!("c{chain}/"), source, theirs));
    }
    let rows = project.tagbuoy("list").json().array("references");
    for (folder, source, theirs) in chains {
        let ours = Reading::under(&folder, &rows);
        let unseen: Vec<_> = theirs.difference(&ours.resolved).collect();
        // What a patch or an entry spells out is checked even if nothing comes of it.
        let is_written = |image: &&String| {
            let (name, version) = image.split_once(['@', ':']).unwrap();
            source.contains(name)
                && version
                    .split('@')
                    .all(|part| part != "v0" && source.contains(part))
        };
        let invented: Vec<_> = ours
            .resolved
            .difference(&theirs)
            .filter(|image| !is_written(image))
            .collect();
        if ours.has_invalid || !invented.is_empty() || (!unseen.is_empty() && !ours.has_unresolved)
        {
            faults.push(format!(
                "{source}  unseen: {unseen:?}\n  invented: {invented:?}"
            ));
        }
        agreed += usize::from(unseen.is_empty());
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(agreed >= 45, "{agreed}");
}
