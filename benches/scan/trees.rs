//! Generated repositories.

use std::path::Path;
use std::{fs, io};

pub const OWN: &str = "ghcr.io/acme/api";

/// Fills a folder to a size, and returns how many references it wrote.
pub type Generate = fn(&Path, usize) -> io::Result<usize>;

/// A monorepo of services with 100 files each: source, manifests, docs, a chart, an overlay and a build.
pub fn mixed(root: &Path, size: usize) -> io::Result<usize> {
    let mut references = 0;
    for n in 0..size / 100 {
        // How many files, their path, their text, and the references in each.
        let kinds = [
            (55, "pkg/part#/file.go", source(n), 0),
            (6, "deploy/workload#.yaml", deployment(n), 2),
            (12, "deploy/rbac#.yaml", role(n), 0),
            (
                1,
                "deploy/kustomization.yaml",
                format!("resources: [workload0.yaml]\nimages: [{{name: {OWN}, newTag: v1.2.0}}]\n"),
                1,
            ),
            (
                4,
                "docs/guide#.md",
                prose()
                    + &format!("```sh\ndocker run -p 80:80 \\\n  {OWN}:v1.{n}.0\n```\n")
                    + &prose(),
                1,
            ),
            (6, "docs/design#.md", prose().repeat(2), 0),
            (
                3,
                "web/data#.json",
                format!(
                    "[{}0]",
                    "{\"id\": 1, \"title\": \"Mug\", \"tags\": [\"a\"]},\n".repeat(60)
                ),
                0,
            ),
            (
                3,
                "hack/run#.sh",
                format!(
                    "#!/bin/sh\nset -eu\n{}docker pull {OWN}:v1.{n}.0\n",
                    "echo step\n".repeat(60)
                ),
                1,
            ),
            (2, "docs/figure#.png", "\0PNG".repeat(4000), 0),
            (
                1,
                "Dockerfile",
                "FROM golang:1.22 AS build\nRUN make\nFROM scratch\nCOPY --from=build /a /a\n"
                    .into(),
                1,
            ),
            (
                1,
                "chart/Chart.yaml",
                format!("apiVersion: v2\nname: s{n}\nversion: 0.1.0\nappVersion: 1.{n}.0\n"),
                0,
            ),
            (
                1,
                "chart/values.yaml",
                format!("image:\n  repository: {OWN}\n  tag: \"\"\nresources: {{}}\nreplicas: 2\n"),
                1,
            ),
            (1, "chart/templates/_helpers.tpl", HELPERS.into(), 0),
            (1, "chart/templates/deployment.yaml", TEMPLATE.into(), 0),
            (
                3,
                "chart/templates/rbac#.yaml",
                role(n).replace("reader", "{{ include \"name\" . }}"),
                0,
            ),
        ];
        for (count, path, text, each) in kinds {
            for index in 0..count {
                let path = path
                    .replace("part#/file", &format!("part{}/file#", index % 8))
                    .replace('#', &index.to_string());
                write(&root.join(format!("service{n}/{path}")), &text)?;
            }
            references += count * each;
        }
    }
    Ok(references)
}

/// The worst case: every file has to be parsed.
pub fn manifests(root: &Path, size: usize) -> io::Result<usize> {
    (0..size).try_for_each(|n| {
        write(
            &root.join(format!("team{}/app{n}.yaml", n / 50)),
            &deployment(n),
        )
    })?;
    Ok(size * 2)
}

pub fn one_stream(root: &Path, size: usize) -> io::Result<usize> {
    write(
        &root.join("all.yaml"),
        &(0..size / 2)
            .map(deployment)
            .collect::<Vec<_>>()
            .join("---\n"),
    )?;
    Ok(size)
}

/// One huge mapping of split references, minified, and not all ASCII.
pub fn one_line(root: &Path, size: usize) -> io::Result<usize> {
    let block =
        |n| format!("\"é{n}\":{{\"image\":{{\"repository\":\"acme/app{n}\",\"tag\":\"v1\"}}}}");
    write(
        &root.join("all.json"),
        &format!("{{{}}}", (0..size).map(block).collect::<Vec<_>>().join(",")),
    )?;
    Ok(size)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

fn source(n: usize) -> String {
    let function = "// Reconcile brings the object to its wanted state.\nfunc (r *R) Reconcile(ctx context.Context) error {\n\t\
        if err := r.client.Get(ctx, r.key, &r.object); err != nil {\n\t\treturn fmt.Errorf(\"get: %w\", err)\n\t}\n\treturn nil\n}\n\n";
    format!(
        "package part\n\nimport \"example.com/acme/service{n}/image\"\n\n{}",
        function.repeat(25)
    )
}

fn prose() -> String {
    let paragraph = "## Setting up\n\nThe controller reads `spec.replicas` and builds an image of the cluster's state: see \
        [the guide](https://example.com/guide).\nIt **retries** until the object is ready.\n\n- one\n- two\n\n";
    paragraph.repeat(8)
        + "```sh\nkubectl apply -f deploy/\nkubectl get pods -n kube-system\n```\n\n"
}

fn role(n: usize) -> String {
    let rule =
        "  - apiGroups: [\"\"]\n    resources: [pods, nodes]\n    verbs: [get, list, watch]\n";
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: reader-{n}\nrules:\n{}",
        rule.repeat(8)
    )
}

fn deployment(n: usize) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{n}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: app-{n}
  template:
    metadata:
      labels:
        app: app-{n}
    spec:
      containers:
        - name: app
          image: {OWN}:v1.{n}.0
          args: [\"--listen=0.0.0.0:8080\", \"--v=2\"]
          ports:
            - containerPort: 8080
          resources:
            requests: {{cpu: 100m, memory: 64Mi}}
        - name: probe
          image: registry.k8s.io/sig-storage/livenessprobe:v2.17.0
"
    )
}

const HELPERS: &str = r#"{{- define "name" -}}
{{- printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}
{{- define "image" -}}
{{ .repository }}:{{ .tag | default (printf "v%s" .fallback) }}
{{- end }}
"#;

const TEMPLATE: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      containers:
        - name: {{ .Chart.Name }}
          image: {{ include "image" (merge (dict "fallback" .Chart.AppVersion) .Values.image) }}
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
"#;
