//! The faults that projects keep shipping, each broken and then mended as the help says.

use super::{CLOUD_TAINT, NOT_READY_TAINT, alarms, ccm, tolerating, workload};
use crate::support::{Outcome, Project};

const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const WITH_CONTROL_PLANES: &str =
    "kubeadm kubeadm-1.23 capi k3s rke2 rke2-rancher rke1 openshift talos";

fn preflight(text: &str, profiles: &str) -> Outcome {
    let options: String = profiles
        .split(' ')
        .map(|name| format!(" --profile {name}"))
        .collect();
    Project::without_git()
        .write("a.yaml", text)
        .tagbuoy(&format!("preflight{options}"))
        .json()
}

/// Follows the help to the letter. `fields` ends with its tolerations, so that more can be appended.
fn mended(fields: &str, help: &str) -> String {
    let removed: Vec<&str> = help
        .lines()
        .filter_map(|line| line.strip_prefix("remove ")?.split(' ').next())
        .collect();
    let is_kept = |line: &&str| !removed.iter().any(|key| line.trim_start().starts_with(key));
    let block = |key: &str| -> Vec<&str> {
        let lines = help.lines().skip_while(|line| *line != format!("  {key}:"));
        lines.map_while(|line| line.strip_prefix("  ")).collect()
    };
    let tolerations = block("tolerations")
        .into_iter()
        .skip(usize::from(fields.contains("tolerations:")));
    let affinity = block("affinity");
    let own = fields
        .lines()
        .filter(is_kept)
        .filter(|line| affinity.is_empty() || !line.starts_with("affinity"));
    own.chain(tolerations)
        .chain(affinity.clone())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Asserts the one alarm, then that its help clears it. Returns the help.
#[track_caller]
fn breaks_and_mends(kind: &str, fields: &str, profiles: &str, alarm: &str) -> String {
    let broken = preflight(&workload(kind, "ccm", fields), profiles)
        .exits(i32::from(alarm.starts_with("error")));
    assert_eq!(alarms(&broken), [alarm]);
    let help = broken.finding("unschedulable")["help"]
        .as_str()
        .unwrap()
        .to_owned();
    let fixed = preflight(&workload(kind, "ccm", &mended(fields, &help)), profiles).exits(0);
    assert_eq!(fixed.rules(), [""; 0], "{help}\n{fixed}");
    assert_eq!(
        fixed.rows("placements", "schedulable"),
        vec!["true"; 3 * profiles.split(' ').count()]
    );
    help
}

#[test]
fn a_controller_must_tolerate_the_taint_that_it_removes() {
    let help = breaks_and_mends(
        "Deployment",
        "hostNetwork: true",
        "kubeadm",
        "error unschedulable a.yaml 9",
    );
    assert!(
        help.contains("cp-1") && help.contains("worker-1") && help.contains(CLOUD_TAINT),
        "{help}"
    );
    // With no operator and no value, a toleration wants the value "", and the taint's is "true".
    let near_miss = format!("{}- key: {CLOUD_TAINT}", tolerating(&[NOT_READY_TAINT]));
    breaks_and_mends(
        "Deployment",
        &near_miss,
        "kubeadm",
        "error unschedulable a.yaml 13",
    );
}

#[test]
fn a_hosted_control_plane_leaves_only_nodes_with_the_cluster_api_taint() {
    let fields = tolerating(&[CLOUD_TAINT, NOT_READY_TAINT, CONTROL_PLANE]);
    assert_eq!(preflight(&ccm(&fields), "capi").exits(0).rules(), [""; 0]);
    let help = breaks_and_mends(
        "Deployment",
        &fields,
        "capi hosted",
        "error unschedulable a.yaml 11",
    );
    assert!(
        help.contains("taint node.cluster.x-k8s.io/uninitialized:NoSchedule"),
        "{help}"
    );
}

#[test]
fn a_control_plane_selector_is_mended_with_exists_and_not_with_the_other_value() {
    let fields = format!(
        "nodeSelector:\n  {CONTROL_PLANE}: 'true'\n{}",
        tolerating(&[CLOUD_TAINT, NOT_READY_TAINT])
    );
    preflight(&ccm(&fields), "rke2").exits(0);
    let help = breaks_and_mends(
        "DaemonSet",
        &fields,
        "kubeadm",
        "error unschedulable a.yaml 12",
    );
    assert!(
        help.contains(r#"is "", not "true""#) && help.contains("requiredDuringScheduling"),
        "{help}"
    );
    breaks_and_mends(
        "DaemonSet",
        &fields,
        WITH_CONTROL_PLANES,
        "error unschedulable a.yaml 12",
    );
    let help = breaks_and_mends(
        "DaemonSet",
        &fields,
        "kubeadm hosted",
        "error unschedulable a.yaml 12",
    );
    assert!(help.contains("preferredDuringScheduling"), "{help}");
}

#[test]
fn mending_a_role_in_an_affinity_keeps_its_other_expressions() {
    let terms = "[{matchExpressions: [{key: node-role.kubernetes.io/master, operator: Exists}, \
                 {key: kubernetes.io/os, operator: In, values: [linux]}]}]";
    let fields = format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: {terms} }} }} }}\n{}",
        tolerating(&[CLOUD_TAINT, NOT_READY_TAINT])
    );
    let help = breaks_and_mends(
        "Deployment",
        &fields,
        "kubeadm rke1",
        "error unschedulable a.yaml 11",
    );
    assert_eq!(help.matches(r#"values: ["linux"]"#).count(), 3, "{help}");
}

#[test]
fn a_controller_that_waits_for_the_cni_is_a_warning() {
    let fields = format!("hostNetwork: true\n{}", tolerating(&[CLOUD_TAINT]));
    let help = breaks_and_mends(
        "DaemonSet",
        &fields,
        "kubeadm",
        "warning unschedulable a.yaml 12",
    );
    assert!(
        help.contains(NOT_READY_TAINT) && !help.contains("hostNetwork"),
        "{help}"
    );
    preflight(&ccm(&tolerating(&[CLOUD_TAINT])), "kubeadm").says("hostNetwork: true");
}

#[test]
fn ordinary_pods_get_one_note_until_the_files_bring_the_cluster_up() {
    let apps = ["web", "api"]
        .map(|name| workload("Deployment", name, ""))
        .join("---\n");
    let outcome = preflight(&apps, "kubeadm k3s")
        .exits(0)
        .says("until a cloud controller manager and a CNI run");
    assert_eq!(
        outcome.rows("findings", "severity rule"),
        ["note needs-bootstrap"]
    );

    let anywhere = "tolerations: [{operator: Exists}]";
    let with_controller = format!("{apps}---\n{}", ccm(anywhere));
    preflight(&with_controller, "kubeadm")
        .says("until a CNI runs")
        .never_says("cloud controller manager");
    let with_both = format!(
        "{with_controller}---\n{}",
        workload("DaemonSet", "kube-flannel", anywhere)
    );
    assert_eq!(preflight(&with_both, "kubeadm").rules(), [""; 0]);
}

#[test]
fn a_removed_api_depends_on_the_kind_and_the_kubernetes_version() {
    let project = Project::without_git();
    let rules = |version: &str, kind: &str, options: &str| {
        project.write(
            "a.yaml",
            format!("apiVersion: {version}\nkind: {kind}\nmetadata: {{name: a}}\n"),
        );
        project
            .tagbuoy(&format!("preflight {options}"))
            .json()
            .rows("findings", "rule line help")
    };
    assert_eq!(
        rules("policy/v1beta1", "PodDisruptionBudget", ""),
        ["removed-api 1 use policy/v1"]
    );
    assert_eq!(rules("policy/v1", "PodDisruptionBudget", "").len(), 0);
    assert_eq!(
        rules("policy/v1beta1", "PodDisruptionBudget", "--kubernetes 1.25").len(),
        1
    );
    assert_eq!(
        rules("policy/v1beta1", "PodDisruptionBudget", "--kubernetes 1.24").len(),
        0
    );
    assert_eq!(
        rules("storage.k8s.io/v1beta1", "CSIDriver", "--kubernetes 1.26").len(),
        1
    );
    assert_eq!(
        rules(
            "storage.k8s.io/v1beta1",
            "CSIStorageCapacity",
            "--kubernetes 1.26"
        )
        .len(),
        0
    );
    for (version, kind, args, count) in [
        (
            "networking.k8s.io/v1beta1",
            "ServiceCIDR",
            "--kubernetes 1.36",
            0,
        ),
        ("networking.k8s.io/v1beta1", "ServiceCIDR", "", 1),
        ("scheduling.k8s.io/v1beta1", "PriorityClass", "", 1),
        ("scheduling.k8s.io/v1beta1", "PodGroup", "", 0),
        (
            "scheduling.k8s.io/v1beta1",
            "PodGroup",
            "--kubernetes 1.43",
            1,
        ),
    ] {
        assert_eq!(rules(version, kind, args).len(), count, "{kind} {args}");
    }
}

#[test]
fn the_config_says_what_is_a_controller_and_which_nodes_there_are() {
    let config = r#"
        [preflight]
        profiles = ["edge"]
        cloud-controllers = { ccm = false, "Deployment/manager" = true }
        [[preflight.nodes.edge]]
        name = "gateway"
        labels = { pool = "edge" }
    "#;
    let project = Project::with(&[
        ("tagbuoy.toml", config),
        ("ccm.yaml", &ccm("nodeSelector: {pool: edge}")),
        ("manager.yaml", &workload("Deployment", "manager", "")),
    ]);
    assert_eq!(
        alarms(&project.tagbuoy("preflight").json().exits(1)),
        ["error unschedulable manager.yaml 9"]
    );
    let elsewhere = project
        .tagbuoy("preflight ccm.yaml --profile kubeadm --strict")
        .json()
        .exits(0);
    assert_eq!(
        elsewhere.rows("findings", "severity rule line"),
        ["note unschedulable 11"]
    );
    project
        .tagbuoy("preflight --profile kind")
        .run()
        .exits(2)
        .says("edge")
        .says("openshift");
}
