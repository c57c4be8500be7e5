//! Where workloads come from: stdin, JSON, old releases, branches, and `check`.

use super::{CLOUD_TAINT, IMAGE, alarms, ccm, tolerating};
use crate::support::{Project, Registry};

const BUDGET: &str = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: a}\n";

fn registry() -> Registry {
    let registry = Registry::start();
    registry.seed_reference(IMAGE);
    registry
}

#[test]
fn stdin_and_json_are_judged_without_the_network() {
    let registry = registry();
    let project = Project::with(&[("other.yaml", BUDGET)]);
    let outcome = project
        .tagbuoy("preflight -")
        .stdin(ccm(""))
        .against(&registry)
        .json()
        .exits(1);
    assert_eq!(alarms(&outcome), ["error unschedulable - 9"]);
    assert_eq!(
        outcome.rows("placements", "workload path profile stage schedulable"),
        [
            "Deployment/ccm - kubeadm fresh false",
            "Deployment/ccm - kubeadm cni false",
            "Deployment/ccm - kubeadm ready true"
        ]
    );
    let pod = r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"ccm"},"spec":{"containers":[{"image":"a"}]}}"#;
    project.write(
        "list.json",
        format!(r#"{{"apiVersion":"v1","kind":"List","items":[{pod}]}}"#),
    );
    let outcome = project
        .tagbuoy("preflight list.json")
        .against(&registry)
        .json();
    assert_eq!(alarms(&outcome), ["error unschedulable list.json 1"]);
    assert_eq!(registry.requests().len(), 0);
}

#[test]
fn a_file_that_does_not_parse_is_not_passed_in_silence() {
    let project = Project::with(&[("a.yaml", &ccm("tolerations: ["))]);
    assert_eq!(
        project
            .tagbuoy("preflight --strict")
            .json()
            .exits(1)
            .rules(),
        ["invalid-yaml"]
    );
}

#[test]
fn old_releases_are_judged_only_when_named() {
    let project = Project::with(&[
        ("tagbuoy.toml", "history = [\"old/**\"]"),
        ("releases/v1.20/ccm.yaml", &ccm("")),
        ("old/budget.yaml", BUDGET),
    ]);
    let outcome = project
        .tagbuoy("preflight --strict")
        .json()
        .exits(0)
        .says("history");
    assert_eq!(outcome.rules(), [""; 0]);
    let outcome = project.tagbuoy("preflight releases/v1.20").json().exits(1);
    assert_eq!(
        alarms(&outcome),
        ["error unschedulable releases/v1.20/ccm.yaml 9"]
    );
    project.write("tagbuoy.toml", "live = [\"releases/**\"]");
    assert_eq!(
        project
            .tagbuoy("preflight releases")
            .json()
            .exits(1)
            .rules(),
        ["unschedulable"]
    );
}

#[test]
fn check_runs_preflight_once_the_config_names_profiles() {
    let registry = registry();
    let project = Project::with(&[("ccm.yaml", &ccm(""))]);
    assert_eq!(
        project
            .tagbuoy("check")
            .against(&registry)
            .json()
            .exits(0)
            .array("placements")
            .len(),
        0
    );
    project.write(
        "tagbuoy.toml",
        "[preflight]\nprofiles = [\"kubeadm\", \"hosted\"]",
    );
    for format in ["text", "json", "github", "sarif", "markdown"] {
        let outcome = project
            .tagbuoy(&format!("check --format {format}"))
            .against(&registry)
            .run();
        outcome
            .exits(1)
            .says("unschedulable")
            .says("ccm.yaml")
            .says(&format!("- key: {CLOUD_TAINT}"));
    }
}

#[test]
fn each_branch_is_judged_for_the_kubernetes_of_its_line() {
    let config = "[preflight]\nprofiles = [\"kubeadm\"]\nlines-follow-kubernetes = true";
    let project = Project::with(&[
        ("tagbuoy.toml", config),
        ("budget.yaml", BUDGET),
        ("ccm.yaml", &ccm("")),
    ]);
    project.branches(&["release-1.24"]);
    project
        .write("ccm.yaml", ccm("tolerations: [{operator: Exists}]"))
        .commit("Tolerate")
        .branches(&["release-1.25"]);
    project
        .write("budget.yaml", BUDGET.replace("v1beta1", "v1"))
        .commit("Move to v1");

    let outcome = project
        .tagbuoy("check --all-branches")
        .against(&registry())
        .json()
        .exits(1);
    assert_eq!(
        outcome.rows("findings", "branch rule path"),
        [
            "release-1.24 unschedulable ccm.yaml",
            "release-1.25 removed-api budget.yaml"
        ]
    );
    let mut placements = outcome.rows("placements", "stage branch schedulable");
    placements.retain(|row| row.starts_with("cni"));
    placements.sort();
    assert_eq!(
        placements,
        [
            "cni main true",
            "cni release-1.24 false",
            "cni release-1.25 true"
        ]
    );

    project.checkout("release-1.24");
    project.tagbuoy("preflight budget.yaml").run().exits(0);
    project
        .tagbuoy("preflight budget.yaml --kubernetes 1.25")
        .run()
        .exits(1);
}

#[test]
fn the_grid_tells_workloads_of_one_name_apart() {
    let mended = ccm("tolerations: [{operator: Exists}]");
    let project = Project::with(&[
        ("deploy/ccm.yaml", &mended),
        ("deploy/v1.2.0/ccm.yaml", &ccm("")),
    ]);
    let outcome = project
        .tagbuoy("preflight")
        .run()
        .exits(0)
        .says("2 workloads");
    outcome
        .says("Deployment/ccm (deploy)  fresh")
        .says("Deployment/ccm (v1.2.0)  ready");
}

#[test]
fn the_text_fits_a_terminal_with_every_profile() {
    let fields = format!(
        "nodeSelector:\n  node-role.kubernetes.io/control-plane: 'true'\n{}",
        tolerating(&[CLOUD_TAINT])
    );
    let text = super::workload("DaemonSet", "nimbus-cloud-controller-manager", &fields);
    let profiles = "kubeadm kubeadm-1.23 capi hosted k3s rke2 rke2-rancher rke1 openshift talos";
    let command = format!(
        "preflight --profile {}",
        profiles.replace(' ', " --profile ")
    );
    let outcome = Project::with(&[("ccm.yaml", &text)])
        .tagbuoy(&command)
        .env("COLUMNS", "80")
        .run()
        .exits(1);
    assert!(
        outcome
            .stdout
            .lines()
            .all(|line| line.chars().count() <= 80),
        "{outcome}"
    );
    insta::assert_snapshot!(outcome.stdout);
}
