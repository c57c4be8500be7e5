use proptest::prelude::*;

use super::judge::Verdicts;
use super::rendered::from_kustomization;
use super::stage::STAGES;
use super::*;
use crate::config::PreflightConfig;
use crate::finding::{Finding, Rule, Severity};
use crate::source::Document;

const CLOUD: &str = "{key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}";
const NODES: &str = r#"
[[nodes.lab]]
name = "gpu-1"
labels = { generation = "10" }

[[nodes.silent]]
name = "worker-1"
taints = ["node.kubernetes.io/unreachable:NoExecute"]
"#;

fn run_at(path: &str, text: &str, profile: &str) -> (Vec<Finding>, Vec<Placement>) {
    let config: PreflightConfig = toml::from_str(NODES).unwrap();
    let objects = read(&Document::new(&path.into(), text.as_bytes()).unwrap());
    let profiles = profiles(&[profile.into()], &config).unwrap();
    let Verdicts {
        mut findings,
        placements,
    } = judge(
        &objects,
        &JudgeSettings {
            profiles: &profiles,
            kubernetes: None,
            config: &config,
        },
    );
    findings.retain(|finding| finding.rule != Rule::NeedsBootstrap);
    (findings, placements)
}

fn run(text: &str, profile: &str) -> (Vec<Finding>, Vec<Placement>) {
    run_at("a.yaml", text, profile)
}

fn pod(name: &str, fields: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n  containers: [{{image: a}}]\n  {fields}\n"
    )
}

fn required(terms: &str) -> String {
    format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}] }} }} }}"
    )
}

fn expression(text: &str) -> String {
    required(&format!("{{matchExpressions: [{{{text}}}]}}"))
}

fn verdicts(fields: &str, profile: &str) -> Vec<bool> {
    run(&pod("app", fields), profile)
        .1
        .iter()
        .map(|placement| placement.schedulable)
        .collect()
}

fn rules(text: &str) -> Vec<Rule> {
    let (findings, _) = run(text, "kubeadm");
    findings.iter().map(|finding| finding.rule).collect()
}

fn severities(name: &str, fields: &str, profile: &str) -> Vec<Severity> {
    run(&pod(name, fields), profile)
        .0
        .iter()
        .map(|finding| finding.severity)
        .collect()
}

#[test]
fn affinity_follows_the_scheduler() {
    let by_name = |operator| {
        format!("{{matchFields: [{{key: metadata.name, operator: {operator}, values: [gpu-1]}}]}}")
    };
    for (fields, fits) in [
        (
            expression("key: generation, operator: Gt, values: ['9']"),
            true,
        ),
        (
            expression("key: generation, operator: Gt, values: ['10']"),
            false,
        ),
        (
            expression("key: generation, operator: Lt, values: ['11']"),
            true,
        ),
        (
            expression("key: generation, operator: Lt, values: ['9']"),
            false,
        ),
        (
            expression("key: generation, operator: Gt, values: [nine]"),
            false,
        ),
        (
            expression("key: absent, operator: Lt, values: ['9']"),
            false,
        ),
        (
            expression("key: absent, operator: NotIn, values: [a]"),
            true,
        ),
        (
            expression("key: generation, operator: NotIn, values: ['10']"),
            false,
        ),
        (required(&by_name("In")), true),
        (required(&by_name("NotIn")), false),
        (required("{}"), false),
        (required("{matchExpressions: []}"), false),
        (required(&format!("{{}}, {}", by_name("In"))), true),
        (
            format!(
                "nodeSelector: {{absent: ''}}\n  {}",
                required(&by_name("In"))
            ),
            false,
        ),
        (
            "affinity: {nodeAffinity: {}}\n  nodeSelector: {}\n  tolerations:".into(),
            true,
        ),
    ] {
        assert_eq!(verdicts(&fields, "lab")[2], fits, "{fields}");
        assert!(
            run(&pod("app", &fields), "lab")
                .0
                .iter()
                .all(|finding| finding.rule == Rule::Unschedulable)
        );
    }
}

#[test]
fn a_node_name_skips_the_scheduler_but_not_eviction() {
    assert_eq!(verdicts("nodeName: cp-1", "kubeadm"), [true; 3]);
    assert_eq!(verdicts("nodeName: cp-1", "rke1"), [false; 3]);
    assert_eq!(
        severities("ccm", "nodeName: elsewhere", "kubeadm"),
        [Severity::Note]
    );
}

#[test]
fn admission_leaves_a_key_that_the_pod_already_names() {
    assert!(verdicts("", "silent")[2]);
    assert!(
        !verdicts(
            "tolerations: [{key: node.kubernetes.io/unreachable, value: x}]",
            "silent"
        )[2]
    );
    assert!(
        verdicts(
            "tolerations: [{key: node.kubernetes.io/unreachable, value: x, effect: NoSchedule}]",
            "silent"
        )[2]
    );
}

#[test]
fn a_null_selector_value_is_dropped_with_a_warning() {
    let fields = "nodeSelector: {node-role.kubernetes.io/control-plane: }";
    assert_eq!(verdicts(fields, "hosted"), [false, false, true]);
    assert_eq!(severities("app", fields, "hosted"), [Severity::Warning]);
}

#[test]
fn what_the_api_server_refuses_is_invalid_and_never_placed() {
    let tolerations = [
        "effect: NoSchedule",
        "key: a, operator: Exists, value: b",
        "key: a, operator: exists",
        "key: a, operator: Gt, value: '1'",
        "key: a, value: true",
        "key: a, value: yes",
        "key: a, value: 1",
        "key: a, value: 'b c'",
        "key: 'a=b', operator: Exists",
        "key: a, effect: noschedule",
        "key: a, efect: NoSchedule",
        "key: a, effect: NoSchedule, tolerationSeconds: 5",
        "key: a, tolerationSeconds: 0",
        "key: a, effect: NoExecute, tolerationSeconds: '5'",
    ];
    let expressions = [
        "key: a, operator: In",
        "key: a, operator: NotIn, values: []",
        "key: a, operator: Exists, values: [b]",
        "key: a, operator: Gt, values: [1]",
        "key: a, operator: Gt, values: ['1', '2']",
        "key: a, operator: Equal, values: [b]",
        "operator: Exists",
    ];
    let others = [
        required(""),
        required("{matchFields: [{key: spec.x, operator: In, values: [a]}]}"),
        required("{matchFields: [{key: metadata.name, operator: In, values: [a, b]}]}"),
        "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0}]}}".into(),
        "nodeSelector: {a: true}".into(),
        "nodeSelector: [a]".into(),
        "tolerations: {operator: Exists}".into(),
    ];
    let tolerations = tolerations.map(|text| format!("tolerations: [{{{text}}}]"));
    for fields in tolerations
        .into_iter()
        .chain(expressions.map(expression))
        .chain(others)
    {
        let (findings, placements) = run(&pod("app", &fields), "k3s");
        let found: Vec<_> = findings
            .iter()
            .map(|finding| (finding.rule, finding.location().unwrap().1))
            .collect();
        assert_eq!(found, [(Rule::InvalidWorkload, 6)], "{fields}");
        assert!(
            placements.len() == 3 && placements.iter().all(|placement| !placement.schedulable),
            "{fields}"
        );
    }
}

#[test]
fn every_kind_with_a_pod_template_is_judged() {
    let template = "template: {metadata: {labels: {a: b}}, spec: {containers: [{image: a}]} }";
    let kinds = [
        "Deployment",
        "DaemonSet",
        "StatefulSet",
        "ReplicaSet",
        "ReplicationController",
        "Job",
        "Rollout",
    ];
    let mut bodies: Vec<_> = kinds
        .map(|kind| (kind, format!("spec: {{{template} }}")))
        .into();
    bodies.push((
        "CronJob",
        format!("spec: {{jobTemplate: {{spec: {{{template} }} }} }}"),
    ));
    bodies.push(("PodTemplate", template.into()));
    for (kind, body) in bodies {
        let object = format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, {body} }}");
        for text in [
            format!("{{apiVersion: v1, kind: List, items: [{object}]}}"),
            object,
        ] {
            assert_eq!(run(&text, "kubeadm").1[0].workload, format!("{kind}/a"));
        }
    }
}

#[test]
fn cloud_controllers_are_told_from_their_look_alikes() {
    for (name, container, is_controller) in [
        ("nimbus-cloud-controller-manager", "image: a", true),
        ("cloud-node-manager", "image: a", true),
        ("nimbus-ccm", "image: a", true),
        (
            "a",
            "image: 'example.com:5000/cloud-provider-nimbus:v1'",
            true,
        ),
        ("a", "image: a, args: [--cloud-provider=nimbus]", true),
        (
            "a",
            "image: a, command: [sh, -c, 'exec /manager --cloud-provider nimbus']",
            true,
        ),
        (
            "a",
            "image: a, command: [/bin/nimbus-cloud-controller-manager]",
            true,
        ),
        (
            "a",
            "image: example.com/cloud-provider-nimbus/csi-plugin",
            false,
        ),
        (
            "a",
            "image: example.com/cloud-provider-nimbus/backup",
            false,
        ),
        (
            "a",
            "image: cluster-autoscaler, args: [--cloud-provider=aws]",
            false,
        ),
        (
            "a",
            "image: a, command: [kube-controller-manager, --cloud-provider=aws]",
            false,
        ),
        ("a", "image: a, args: [--cloud-provider=external]", false),
        ("cloud-controller-manager-operator", "image: a", false),
        ("ibmcloud-controller-manager", "image: a", false),
        ("accman", "image: a", false),
    ] {
        let text = pod(name, "").replace("image: a", container);
        assert_eq!(
            run(&text, "kubeadm").0.len(),
            usize::from(is_controller),
            "{name} {container}"
        );
    }
}

#[test]
fn what_no_profile_models_is_a_note_that_hides_no_deadlock() {
    for selector in [
        "kubernetes.io/os: windows",
        "kubernetes.io/arch: arm64",
        "pool: a",
        "topology.kubernetes.io/zone: b",
    ] {
        let fields = format!("nodeSelector: {{{selector}}}");
        assert_eq!(
            severities("app", &fields, "kubeadm"),
            [Severity::Note],
            "{selector}"
        );
        assert_eq!(
            severities("ccm", &fields, "kubeadm"),
            [Severity::Error],
            "{selector}"
        );
    }
    let zoned =
        "tolerations: [{operator: Exists}]\n  nodeSelector: {topology.kubernetes.io/zone: zone-a}";
    assert_eq!(severities("ccm", zoned, "kubeadm"), [Severity::Error]);
    assert_eq!(
        severities("ccm", &format!("tolerations: [{CLOUD}]"), "kubeadm"),
        [Severity::Warning]
    );
    assert_eq!(
        severities("app", "nodeSelector: {generation: '11'}", "lab"),
        [Severity::Error]
    );
    assert_eq!(
        severities(
            "app",
            "nodeSelector: {node-role.kubernetes.io/master: ''}",
            "kubeadm"
        ),
        [Severity::Error]
    );
}

#[test]
fn templates_patches_and_ignored_objects_are_not_judged() {
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ccm}\nspec:\n  template:\n    spec:\n      containers:\n";
    for (path, text) in [
        ("a.yaml", format!("{patch}      - {{name: a, image: b}}\n")),
        ("a.yaml", pod("ccm", "").replace("image: a", "name: a")),
        (
            "a.yaml",
            pod("ccm", "tolerations: {{ toJson .Values.tolerations }}"),
        ),
        ("a.yaml", pod("ccm", "tolerations: [{key: '${TAINT}'}]")),
        (
            "a.yaml",
            format!("{{{{- if .Values.on }}}}\nx: y\n---\n{}", pod("ccm", "")),
        ),
        (
            "a.yaml",
            pod("ccm", "tolerations: #@ data.values.tolerations"),
        ),
        (
            "chart/templates/a.yaml",
            pod("ccm", "serviceAccountName: '{{ .Release.Name }}'"),
        ),
        ("etc/kubernetes/manifests/a.yaml", pod("ccm", "")),
        ("a.yaml", format!("# tagbuoy: ignore\n{}", pod("ccm", ""))),
    ] {
        let (findings, placements) = run_at(path, &text, "kubeadm");
        assert!(findings.is_empty() && placements.is_empty(), "{text}");
    }
    assert_eq!(
        severities(
            "ccm",
            "subdomain: '{{ not ours }}' # tagbuoy: ignore",
            "kubeadm"
        ),
        [Severity::Error]
    );
    assert_eq!(
        severities("ccm", "tolerations: [] # tagbuoy: ignore", "kubeadm"),
        []
    );
}

#[test]
fn aliases_cannot_multiply_the_work() {
    let many = |item: &str| vec![item; 300].join(", ");
    let anchors = format!(
        "e: &e {{key: a, operator: In, values: [{}]}}\nt: &t {{matchExpressions: [{}]}}\n",
        many("a"),
        many("*e")
    );
    let (findings, _) = run(&(anchors + &pod("app", &required(&many("*t")))), "kubeadm");
    assert_eq!(
        findings
            .iter()
            .map(|finding| finding.rule)
            .collect::<Vec<_>>(),
        [Rule::Unreadable]
    );
}

#[test]
fn a_list_is_read_through_an_alias_and_a_merge_past_the_limit_is_told() {
    let object = "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}";
    let list = |items: &str| format!("all: &all [{object}]\nkind: List\nitems: {items}\n");
    assert_ne!(rules(&list("*all")), []);
    assert_eq!(rules(&list("*all")), rules(&list(&format!("[{object}]"))));
    assert!(rules(&list(&format!("&loop [*loop, {object}]"))).contains(&Rule::Unreadable));

    let keys: Vec<String> = (0..600).map(|n| format!("k{n}: a")).collect();
    let anchor = format!("keys: &keys {{{}}}\n", keys.join(", "));
    assert_eq!(
        rules(&(anchor + &pod("app", "<<: *keys"))),
        [Rule::Unreadable]
    );
}

#[test]
fn aliased_containers_cannot_multiply_the_work() {
    let many = |item: &str| vec![item; 300].join(", ");
    let anchor = format!("c: &c {{image: a, args: [{}]}}\n", many("a"));
    let text = anchor + &pod("app", "").replace("{image: a}", &many("*c"));
    assert_eq!(rules(&text), [Rule::Unreadable]);
}

#[test]
fn a_spent_budget_is_reported_even_for_an_object_that_is_not_judged() {
    let many = |item: &str| vec![item; 300].join(", ");
    let anchors = format!(
        "e: &e {{key: a, operator: In, values: [{}]}}\nt: &t {{matchExpressions: [{}]}}\n",
        many("a"),
        many("*e")
    );
    let fields = format!("nodeName: $NODE\n  {}", required("*t"));
    assert_eq!(rules(&(anchors + &pod("app", &fields))), [Rule::Unreadable]);
}

#[test]
fn every_container_and_every_argument_is_read() {
    let sidecars = "{image: a}, ".repeat(100);
    let flags = "-v ".repeat(2000);
    for containers in [
        format!("{sidecars}{{image: nimbus-ccm}}"),
        format!("{{image: a, args: [{flags} --cloud-provider=nimbus]}}"),
    ] {
        let text = pod("app", "").replace("{image: a}", &containers);
        assert_eq!(rules(&text), [Rule::Unschedulable]);
    }
}

#[test]
fn a_name_past_the_limit_is_reported() {
    assert_eq!(rules(&pod(&"a".repeat(253), "")), []);
    let (findings, placements) = run(&pod(&"a".repeat(254), ""), "kubeadm");
    assert_eq!(findings[0].rule, Rule::Unreadable);
    assert!(findings[0].message.contains("253") && placements.is_empty());
}

#[test]
fn a_value_that_is_cut_short_shows_it() {
    let fields = format!("nodeSelector: {{a: {}}}", "é".repeat(600));
    let (findings, _) = run(&pod("app", &fields), "kubeadm");
    assert!(findings[0].message.contains("é…` is not a valid value"));
}

#[test]
fn a_finding_says_when_its_object_was_not_traced_in_full() {
    let config = PreflightConfig::default();
    let settings = JudgeSettings {
        profiles: &profiles(&[], &config).unwrap(),
        kubernetes: None,
        config: &config,
    };
    let help = |tolerations: usize| {
        let fields = format!("tolerations: [{}]", "{key: a}, ".repeat(tolerations));
        let text = pod("ccm", &fields);
        let document = |path: &str| Document::new(&path.into(), text.as_bytes()).unwrap();
        let file = "kustomization.yaml".into();
        let objects = from_kustomization(&document("-"), &file, &[document("a.yaml")], &[]);
        judge(&objects, &settings).findings[0]
            .help()
            .unwrap()
            .to_owned()
    };
    assert!(!help(199).contains("traced"));
    assert!(help(200).contains("only the first 200"));
}

#[test]
fn an_unknown_profile_names_the_known_ones() {
    let error = profiles(&["kind".into()], &toml::from_str(NODES).unwrap())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`kind`") && error.contains("kubeadm-1.23") && error.contains("lab"),
        "{error}"
    );
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_damage_to_a_workload_panics(at in 0..900usize, cut in 0..20usize, insert in "[-:{}\\[\\]&*'\"é\n a]{0,4}") {
        let whole = include_str!("../../tests/fixtures/scheduling/workloads/selector-fixed.yaml");
        let text = format!("{}{insert}{}", &whole[..at], &whole[at + cut..]);
        prop_assert_eq!(run(&text, "rke1").1.len() % STAGES.len(), 0);
    }
}
