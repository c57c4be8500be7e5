//! Every row of `config/moved.toml`, with its old host and its new one on separate registries.

use super::*;

/// An old reference for each prefix that has a successor, that successor, and whether it is frozen.
#[rustfmt::skip]
const REPAIRED: [(&str, &str, bool); 18] = [
    ("gcr.io/google-containers/pause:3.1", "registry.k8s.io/pause:3.1", false),
    ("gcr.io/google_containers/etcd:3.1.10", "registry.k8s.io/etcd:3.1.10", false),
    ("gcr.io/kubebuilder/kube-rbac-proxy:v0.13.1", "registry.k8s.io/kubebuilder/kube-rbac-proxy:v0.13.1", true),
    ("docker.io/bitnami/redis:7.2.4-debian-12-r9", "docker.io/bitnamilegacy/redis:7.2.4-debian-12-r9", true),
    ("docker.io/minio/minio:RELEASE.2024-05-10T01-41-38Z", "quay.io/minio/minio:RELEASE.2024-05-10T01-41-38Z", true),
    ("docker.io/minio/mc:RELEASE.2024-05-09T17-04-24Z", "quay.io/minio/mc:RELEASE.2024-05-09T17-04-24Z", true),
    ("gcr.io/istio-release/pilot:1.24.2", "docker.io/istio/pilot:1.24.2", false),
    ("registry.istio.io/release/proxyv2:1.30.0", "docker.io/istio/proxyv2:1.30.0", false),
    ("gcr.io/istio-release/charts/base:1.24.2", "ghcr.io/istio/release/charts/base:1.24.2", false),
    ("gcr.io/tekton-releases/github.com/tektoncd/pipeline/cmd/controller:v0.50.0", "ghcr.io/tektoncd/github.com/tektoncd/pipeline/cmd/controller:v0.50.0", false),
    ("gcr.io/cloud-provider-vsphere/csi/release/driver:v3.1.2", "registry.k8s.io/csi-vsphere/driver:v3.1.2", false),
    ("gcr.io/cloud-provider-vsphere/csi/release/syncer:v3.3.0", "registry.k8s.io/csi-vsphere/syncer:v3.3.0", false),
    ("gcr.io/cloud-provider-vsphere/cpi/release/manager:v1.28.0", "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1.28.0", false),
    ("docker.io/jboss/keycloak:4.8.3.Final", "quay.io/keycloak/keycloak:4.8.3.Final", false),
    ("docker.io/vectorized/redpanda:v24.1.2", "docker.io/redpandadata/redpanda:v24.1.2", false),
    ("docker.io/vectorized/console:v2.4.3", "docker.io/redpandadata/console:v2.4.3", false),
    ("docker.redpanda.com/vectorized/redpanda:v24.1.7", "docker.redpanda.com/redpandadata/redpanda:v24.1.7", false),
    ("docker.redpanda.com/vectorized/console:v2.4.3", "docker.redpanda.com/redpandadata/console:v2.4.3", false),
];

const REDIRECTED: (&str, &str) = ("k8s.gcr.io/pause:3.9", "registry.k8s.io/pause:3.9");

/// An old reference for each prefix that has none, and a word of its story.
const EXPLAINED: [(&str, &str); 18] = [
    ("public.ecr.aws/bitnami/redis:7.2.4", "left ECR"),
    ("docker.io/minio/console:v0.30.0", "no copy of the console"),
    (
        "registry.istio.io/release/charts/base:1.30.0",
        "look for the chart",
    ),
    (
        "gcr.io/cloud-provider-vsphere/extra/csi-resizer:v1.8.0",
        "only some released images",
    ),
    (
        "gcr.io/tekton-releases/dogfooding/tkn:v0.30.0",
        "tektoncd/plumbing",
    ),
    (
        "docker.pkg.github.com/weave/works/flux:1.2.0",
        "GitHub closed",
    ),
    (
        "docker.io/library/openjdk:8-jdk-alpine",
        "deprecated the openjdk",
    ),
    ("docker.io/library/java:8", "froze the java"),
    ("docker.io/library/centos:latest", "end of life"),
    ("gcr.io/kaniko-project/executor:v1.23.2", "archived kaniko"),
    ("docker.io/library/vault:latest", "hashicorp/vault"),
    ("docker.io/library/consul:latest", "hashicorp/consul"),
    (
        "docker.io/google/cadvisor:v0.33.0",
        "ghcr.io/google/cadvisor",
    ),
    (
        "gcr.io/cadvisor/cadvisor:v0.55.0",
        "ghcr.io/google/cadvisor",
    ),
    (
        "quay.io/coreos/kube-state-metrics:v1.9.8",
        "breaking changes",
    ),
    (
        "gcr.io/ml-pipeline/argoexec:v3.3.10-license-compliance",
        "Kubeflow Pipelines",
    ),
    ("gcr.io/heptio-images/contour:v0.14.0", "projectcontour"),
    ("gcr.io/spark-operator/spark:v3.1.1", "vulnerabilities"),
];

/// A project that pulls `old`, whose host has a registry of its own.
struct Hosts {
    project: Project,
    old: &'static str,
    of_old: Registry,
    of_others: Registry,
}

fn host(reference: &str) -> &str {
    reference.split('/').next().unwrap()
}

impl Hosts {
    fn new(old: &'static str) -> Self {
        let project = Project::without_git();
        project.write("compose.yaml", compose(old));
        Self {
            project,
            old,
            of_old: Registry::start(),
            of_others: Registry::start(),
        }
    }

    fn push(&self, reference: &str) {
        let registry = if host(reference) == host(self.old) {
            &self.of_old
        } else {
            &self.of_others
        };
        registry.seed_reference(reference);
    }

    fn run(&self, command: &str) -> Outcome {
        let args = format!(
            "--endpoint={}={} {command}",
            host(self.old),
            self.of_old.url()
        );
        self.project.tagbuoy(&args).against(&self.of_others).json()
    }

    #[track_caller]
    fn assert_pulls(&self, reference: &str) {
        assert_eq!(self.project.read("compose.yaml"), compose(reference));
    }
}

#[test]
fn every_prefix_of_the_table_has_a_case_here() {
    let table: toml::Table = include_str!("../../../config/moved.toml").parse().unwrap();
    let mut prefixes: Vec<&str> = Vec::new();
    for row in table["move"].as_array().unwrap() {
        prefixes.extend(
            row.get("to")
                .iter()
                .flat_map(|to| to.as_table().unwrap().keys())
                .map(String::as_str),
        );
        prefixes.extend(
            row.get("gone")
                .iter()
                .flat_map(|gone| gone.as_array().unwrap())
                .map(|one| one.as_str().unwrap()),
        );
    }
    let cases = REPAIRED
        .iter()
        .map(|row| row.0)
        .chain(EXPLAINED.map(|row| row.0))
        .chain([REDIRECTED.0]);
    let longest = |case: &str| {
        *prefixes
            .iter()
            .filter(|prefix| case.starts_with(**prefix))
            .max_by_key(|prefix| prefix.len())
            .unwrap()
    };
    let mut covered: Vec<&str> = cases.map(longest).collect();
    covered.sort();
    prefixes.sort();
    assert_eq!(covered, prefixes);
}

#[test]
fn a_dead_name_is_repaired_once_its_target_exists_and_then_stays() {
    for (old, new, is_frozen) in REPAIRED {
        let hosts = Hosts::new(old);
        hosts
            .run("check")
            .exits(1)
            .says("source: https://")
            .says("is not served either")
            .never_says("it is now");
        assert_eq!(hosts.run("rewrite").exits(0).rules(), ["moved-registry"]);
        hosts.assert_pulls(old);

        hosts.push(new);
        let told = hosts
            .run("check")
            .exits(1)
            .says(&format!("it is now `{new}`; `tagbuoy rewrite` writes that"));
        assert_eq!(
            told.stdout.contains("no more security fixes"),
            is_frozen,
            "{old}"
        );
        let rewritten = hosts.run("rewrite").exits(0).says("source: https://");
        assert_eq!(
            rewritten.stdout.contains("no more security fixes"),
            is_frozen,
            "{old}"
        );
        hosts.assert_pulls(new);

        assert_eq!(hosts.run("rewrite").exits(0).rows("edits", "to"), NONE);
        assert_eq!(hosts.run("check").exits(0).rules(), NONE);
    }
}

#[test]
fn a_living_name_stays() {
    let unmoved = EXPLAINED.map(|(old, _)| (old, NEW, false));
    for (old, new, _) in REPAIRED.into_iter().chain(unmoved) {
        let hosts = Hosts::new(old);
        hosts.push(old);
        hosts.push(new);
        assert_eq!(hosts.run("check").exits(0).rules(), NONE);
        assert_eq!(hosts.run("rewrite").exits(0).rules(), NONE);
        hosts.assert_pulls(old);
    }
}

#[test]
fn a_host_that_redirects_is_left_dead_or_alive_but_only_for_a_target_that_exists() {
    let (old, new) = REDIRECTED;
    for is_alive in [false, true] {
        let hosts = Hosts::new(old);
        if is_alive {
            hosts.push(old);
        }
        hosts.run("rewrite").exits(1);
        hosts.assert_pulls(old);
        hosts.push(new);
        hosts
            .run("check")
            .exits(i32::from(!is_alive))
            .says("registry.k8s.io/pause");
        hosts.run("rewrite").exits(0);
        hosts.assert_pulls(new);
        assert_eq!(hosts.run("rewrite").exits(0).rows("edits", "to"), NONE);
    }
}

#[test]
fn a_name_with_no_safe_successor_is_explained_with_no_word_of_logging_in() {
    for (old, story) in EXPLAINED {
        let hosts = Hosts::new(old);
        // Another host's copy under the same path is a stranger's.
        hosts.of_others.seed_reference(old);
        hosts
            .run("check")
            .exits(1)
            .says(story)
            .says("source: https://");
        deny(&hosts.of_old, "/manifests/", 403);
        let denied = hosts.run("check").exits(1).says(story).never_says("log in");
        assert_eq!(denied.rules(), ["denied"]);
        hosts.run("rewrite").exits(0);
        hosts.assert_pulls(old);
    }
}
