//! What holds for any name in any place that pulls.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::support::seeded;

/// Each is a folder of files. `NAME` and `TAG` stand for the parts of the reference.
const DEPLOYED: &[&[(&str, &str)]] = &[
    &[(
        "a.yaml",
        "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - image: NAME:TAG\n",
    )],
    &[(
        "a.yaml",
        "apiVersion: batch/v1\nkind: Job\nspec: {template: {spec: {initContainers: [{image: 'NAME:TAG'}]}}}\n",
    )],
    &[(
        "a.json",
        "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"spec\": {\"containers\": [{\"image\": \"NAME:TAG\"}]}}",
    )],
    &[(
        "a.yaml.j2",
        "{% if a %}\nkind: Pod\nspec:\n  containers:\n  - image: NAME:TAG\n{% endif %}\n",
    )],
    &[("compose.yaml", "services:\n  a:\n    image: NAME:TAG\n")],
    &[
        ("compose.yaml", "services:\n  a:\n    image: NAME:${V}\n"),
        (".env", "V=TAG\n"),
    ],
    &[("Dockerfile", "FROM NAME:TAG\n")],
    &[("Dockerfile", "ARG V=TAG\nFROM NAME:$V\n")],
    &[("a.container", "[Container]\nImage=NAME:TAG\n")],
    &[(
        "a.service",
        "[Service]\nExecStart=/usr/bin/docker run --rm NAME:TAG\n",
    )],
    &[(
        "main.tf",
        "resource \"docker_container\" \"a\" {\n  image = \"NAME:TAG\"\n}\n",
    )],
    &[(
        "action.yml",
        "runs:\n  using: docker\n  image: docker://NAME:TAG\n",
    )],
    &[(
        "kustomization.yaml",
        "resources: [https://acme.dev/base]\nimages: [{name: a, newName: NAME, newTag: 'TAG'}]\n",
    )],
    &[
        ("Chart.yaml", "name: a"),
        (
            "templates/a.yaml",
            "kind: Pod\n{{- if true }}\ncontainers:\n- image: NAME:TAG\n{{- end }}\n",
        ),
    ],
    &[
        ("Chart.yaml", "name: a"),
        ("values.yaml", "image:\n  repository: NAME\n  tag: 'TAG'\n"),
        (
            "templates/a.yaml",
            "kind: Pod\ncontainers:\n- image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n",
        ),
    ],
];
/// These pull too, but their role or their wording may spare a lookup.
const SHOWN: &[&[(&str, &str)]] = &[
    &[("README.md", "```sh\ndocker run --rm NAME:TAG\n```\n")],
    &[("README.md", "Run `docker pull NAME:TAG` first.\n")],
    &[(
        "README.md",
        "```yaml\nspec:\n  containers:\n  - image: NAME:TAG\n```\n",
    )],
    &[("run.sh", "docker run --rm NAME:TAG\n")],
    &[(".gitlab-ci.yml", "a:\n  image: NAME:TAG\n")],
    &[(
        ".github/workflows/a.yml",
        "jobs:\n  a:\n    container: NAME:TAG\n",
    )],
    &[(
        "test/a.yaml",
        "kind: Pod\napiVersion: v1\nspec:\n  containers:\n  - image: NAME:TAG\n",
    )],
];

/// Words that some guess takes for a placeholder, a file, a machine, a port or a secret.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "app", "change-me", "change-metrics", "placeholder", "your-repo", "my-app", "foo", "example", "image", "auto",
    "ubuntu-24.04", "ami-0abc", "projects", "next.js", "main.go", "logo.png", "redis", "local", "secret", "test",
];
#[rustfmt::skip]
const HOSTS: &[&str] = &[
    "", "ghcr.io/", "gitlab.com/", "k8s.io/", "www.acme.io/", "registry.example.com/", "your-registry.io/",
    "registry.local:5000/", "registry.redhat.io/",
];
#[rustfmt::skip]
const TAGS: &[&str] = &[
    "v1.2.3", "3.x", "STABLE", "TAG", "vX.Y.Z", "dev", "6379", "NoSchedule", "true", "pr-12", "latest", "v", "a.png",
];

fn name() -> impl Strategy<Value = String> {
    let segment =
        prop_oneof![4 => select(WORDS).prop_map(str::to_owned), 1 => "[a-z][a-z0-9]{2,6}"];
    (select(HOSTS), prop::collection::vec(segment, 1..4))
        .prop_map(|(host, path)| format!("{host}{}", path.join("/")))
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_valid_name_that_is_pulled_is_one_row_and_in_a_deploy_file_is_looked_up(
        name in name(),
        tag in prop_oneof![4 => select(TAGS).prop_map(str::to_owned), 1 => "[a-zA-Z0-9][a-zA-Z0-9.-]{0,6}[a-z]"],
    ) {
        let project = Project::without_git();
        for (place, files) in DEPLOYED.iter().chain(SHOWN).enumerate() {
            for (path, text) in *files {
                project.write(format!("p{place:02}/{path}"), text.replace("TAG", &tag).replace("NAME", &name));
            }
        }
        let rows = check(&project, "").rows("references", "path text status");
        for place in 0..DEPLOYED.len() + SHOWN.len() {
            let here: Vec<_> = rows.iter().filter(|row| row.starts_with(&format!("p{place:02}/"))).collect();
            let expected = format!(" {name}:{tag} {}", if place < DEPLOYED.len() { "missing" } else { "" });
            prop_assert!(matches!(here[..], [row] if row.contains(&expected)), "place {place}: {here:?}");
        }
    }
}
