//! Charts and kustomizations, with and without `--render`.

use super::{CLOUD_TAINT, NOT_READY_TAINT, alarms, ccm, tolerating};
use crate::support::{Project, tool};

const PATCH: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: ccm
spec:
  template:
    spec:
";

fn kustomized(base: &str, patch: &str) -> Project {
    Project::with(&[
        ("base/kustomization.yaml", "resources: [ccm.yaml]\n"),
        ("base/ccm.yaml", base),
        (
            "prod/kustomization.yaml",
            "namePrefix: prod-\nresources: [../base]\npatches:\n- path: patch.yaml\n",
        ),
        ("prod/patch.yaml", &format!("{PATCH}      {patch}\n")),
    ])
}

#[test]
fn a_chart_is_judged_once_rendered_and_the_finding_points_into_it() {
    let template = ccm(
        "priorityClassName: {{ .Release.Name }}\nnodeSelector: {{ toJson .Values.nodeSelector }}\ntolerations:\n  {{- toYaml .Values.tolerations | nindent 8 }}",
    );
    let project = Project::with(&[
        (
            "chart/Chart.yaml",
            "apiVersion: v2\nname: nimbus\nversion: 1.0.0\n",
        ),
        (
            "chart/values.yaml",
            &format!("nodeSelector: {{}}\n{}", tolerating(&[NOT_READY_TAINT])),
        ),
        ("chart/templates/ccm.yaml", &template),
    ]);
    let outcome = project
        .tagbuoy("preflight")
        .json()
        .exits(0)
        .says("--render");
    assert_eq!(outcome.array("placements").len(), 0);

    let Some(_) = tool("helm") else { return };
    let outcome = project.tagbuoy("preflight --render").json().exits(1);
    assert_eq!(
        alarms(&outcome),
        ["error unschedulable chart/templates/ccm.yaml 13"]
    );
    assert_eq!(
        outcome.rows("placements", "path line"),
        ["chart/templates/ccm.yaml 2"; 3]
    );

    let everywhere = tolerating(&[NOT_READY_TAINT, CLOUD_TAINT]);
    project.write(
        "chart/values.yaml",
        format!("nodeSelector:\n  node-role.kubernetes.io/master: ''\n{everywhere}"),
    );
    assert_eq!(
        alarms(&project.tagbuoy("preflight --render").json()),
        ["error unschedulable chart/values.yaml 2"]
    );

    project.write(
        "chart/values.yaml",
        format!("nodeSelector: {{}}\n{everywhere}"),
    );
    assert_eq!(
        project
            .tagbuoy("preflight --render")
            .json()
            .exits(0)
            .rules(),
        [""; 0]
    );
}

#[test]
fn an_api_version_that_the_chart_picks_for_the_cluster_is_no_alarm() {
    let Some(_) = tool("helm") else { return };
    let budget = |version: &str| {
        format!("apiVersion: {version}\nkind: PodDisruptionBudget\nmetadata: {{name: a}}\n")
    };
    let choice = r#"{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}policy/v1{{ else }}policy/v1beta1{{ end }}"#;
    let project = Project::with(&[
        (
            "Chart.yaml",
            "apiVersion: v2\nname: nimbus\nversion: 1.0.0\n",
        ),
        (
            "templates/_helpers.tpl",
            &format!(r#"{{{{ define "version" }}}}{choice}{{{{ end }}}}"#),
        ),
        (
            "templates/helped.yaml",
            &budget(r#"{{ include "version" . }}"#),
        ),
        ("templates/inline.yaml", &budget(choice)),
        ("templates/old.yaml", &budget("policy/v1beta1")),
    ]);
    assert_eq!(
        alarms(&project.tagbuoy("preflight --render").json()),
        ["error removed-api templates/old.yaml 1"]
    );
}

#[test]
fn a_base_that_its_own_kustomization_mends_is_no_alarm() {
    let project = Project::with(&[
        (
            "kustomization.yaml",
            "resources: [ccm.yaml]\npatches:\n- path: patch.yaml\n",
        ),
        ("ccm.yaml", &ccm("")),
        (
            "patch.yaml",
            &format!("{PATCH}      tolerations: [{{operator: Exists}}]\n"),
        ),
    ]);
    let outcome = project
        .tagbuoy("preflight --strict")
        .json()
        .exits(0)
        .says("--render");
    assert_eq!(
        outcome.rows("findings", "severity rule"),
        ["note unschedulable"]
    );

    let Some(_) = tool("kustomize") else { return };
    let outcome = project.tagbuoy("preflight --render").json().exits(0);
    assert_eq!(outcome.rules(), [""; 0]);
    assert_eq!(
        outcome.rows("placements", "path schedulable"),
        ["ccm.yaml true"; 3]
    );
}

#[test]
fn an_overlay_that_breaks_its_base_is_blamed_at_its_patch() {
    let project = kustomized(
        &ccm("tolerations: [{operator: Exists}]"),
        "nodeSelector:\n        node-role.kubernetes.io/master: ''",
    );
    assert_eq!(
        project.tagbuoy("preflight").json().exits(0).rules(),
        [""; 0]
    );
    let Some(_) = tool("kustomize") else { return };
    let outcome = project
        .tagbuoy("preflight --render")
        .json()
        .exits(1)
        .says("Deployment/prod-ccm");
    assert_eq!(alarms(&outcome), ["error unschedulable prod/patch.yaml 9"]);
}

#[test]
fn a_broken_base_is_blamed_once_at_its_own_line() {
    let project = kustomized(
        &ccm(&tolerating(&[NOT_READY_TAINT])),
        "priorityClassName: high",
    );
    assert_eq!(
        alarms(&project.tagbuoy("preflight").json().exits(1)),
        ["error unschedulable base/ccm.yaml 11"]
    );
    let Some(_) = tool("kustomize") else { return };
    assert_eq!(
        alarms(&project.tagbuoy("preflight --render").json()),
        ["error unschedulable base/ccm.yaml 11"]
    );
}

#[test]
fn a_whole_looking_patch_is_not_a_workload() {
    let project = kustomized(&ccm("tolerations: [{operator: Exists}]"), "");
    project.write("prod/patch.yaml", ccm("priorityClassName: high"));
    assert_eq!(
        project
            .tagbuoy("preflight")
            .json()
            .exits(0)
            .rows("placements", "path"),
        ["base/ccm.yaml"; 3]
    );
}
