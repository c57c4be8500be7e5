//! Public projects' files, where the optional folder of third-party data is present.

use super::{NONE, findings, sorted};
use crate::support::charts::ChartRepository;
use crate::support::{Project, Registry, shared};

/// A copy of the project, and a registry that has each image it names but those that start with `absent`.
fn healthy(name: &str, absent: &str) -> (Project, Registry) {
    let (project, registry) = (
        Project::copy_of(&shared(&format!("real/{name}"))),
        Registry::start(),
    );
    let images = project
        .tagbuoy("list")
        .json()
        .exits(0)
        .rows("references", "image");
    for image in images
        .iter()
        .filter(|image| *image != "null" && !image.starts_with(absent))
    {
        registry.seed_reference(image);
    }
    (project, registry)
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn stackit_has_example_builds_and_cached_floating_tags() {
    let prefix = "ghcr.io/stackitcloud/cloud-provider-stackit";
    let (project, registry) = healthy("stackit", prefix);
    let images =
        ["cloud-controller-manager", "stackit-csi-plugin"].map(|name| format!("{prefix}/{name}"));
    images
        .iter()
        .for_each(|image| registry.seed(image, ["v1.36.3", "v1.36"]));
    project.write("tagbuoy.toml", format!("images = {images:?}"));
    let places = [
        "deploy/cloud-controller-manager/deployment.yaml 28",
        "deploy/csi-plugin/controllerplugin.yaml 96",
        "deploy/csi-plugin/nodeplugin.yaml 56",
        "docs/deployment.md 84",
    ];
    let examples = [154, 168].map(|line| format!("docs/testing.md {line} missing warning"));
    let check = || project.tagbuoy("check").against(&registry).json();
    assert_eq!(
        findings(&check().exits(1)),
        [
            &places.map(|place| format!("{place} missing error"))[..],
            &examples
        ]
        .concat()
    );
    assert_eq!(
        sorted(
            project
                .tagbuoy("rewrite")
                .against(&registry)
                .json()
                .exits(0)
                .rows("edits", "path line")
        ),
        places
    );
    let after = findings(&check().exits(0));
    assert!(
        places[..3]
            .iter()
            .all(|place| after.contains(&format!("{place} stale-pull-policy warning"))),
        "{after:?}"
    );
    assert!(after.ends_with(&examples));
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn vsphere_moves_its_manifests_and_keeps_its_history() {
    let (project, registry) = healthy("vsphere", "-");
    let image = "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere";
    registry.seed(image, ["v1.36.1"]);
    project.write(
        "tagbuoy.toml",
        format!("images = ['{image}']\nstyle = 'patch'"),
    );
    assert_eq!(
        findings(&project.tagbuoy("check").against(&registry).json().exits(0)),
        NONE
    );
    let edits = project
        .tagbuoy("rewrite")
        .against(&registry)
        .json()
        .exits(0)
        .rows("edits", "path to");
    let manifest = |kind| {
        format!(
            "manifests/controller-manager/vsphere-cloud-controller-manager-{kind}.yaml {image}:v1.36.1"
        )
    };
    assert_eq!(sorted(edits), ["ds", "pod"].map(manifest));
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn nfs_is_healthy_and_keeps_its_canary() {
    let (project, registry) = healthy("nfs", "-");
    // The README installs this version from the project's chart repository.
    let image = "registry.k8s.io/sig-storage/nfsplugin:v4.13.4";
    registry.seed_reference(image);
    ChartRepository::at(&registry, "/csi-driver-nfs").add("csi-driver-nfs", "4.13.4", image);
    let own = "--image gcr.io/k8s-staging-sig-storage/nfsplugin --image registry.k8s.io/sig-storage/nfsplugin";
    let outcome = project
        .tagbuoy(&format!("check {own}"))
        .against(&registry)
        .json()
        .exits(0);
    assert_eq!(findings(&outcome), NONE);
    let deployed = outcome
        .rows("references", "path status")
        .into_iter()
        .filter(|row| row.starts_with("deploy/"));
    assert_eq!(deployed.filter(|row| row.ends_with(" found")).count(), 15);
    project
        .tagbuoy(&format!("rewrite --check {own}"))
        .against(&registry)
        .json()
        .exits(0);
}
