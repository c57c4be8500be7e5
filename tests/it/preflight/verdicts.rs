//! Agreement with a real scheduler, and with real projects.

use std::collections::HashSet;
use std::path::Path;

use super::{CLOUD_TAINT, alarms};
use crate::support::{Project, shared};

#[test]
fn every_placement_is_what_a_real_scheduler_answered() {
    let project =
        Project::copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/scheduling"));
    let verdicts = project.read("verdicts.tsv");
    let (mut profiles, mut expected) = (HashSet::new(), Vec::new());
    for row in verdicts.lines().skip(1) {
        let [workload, cluster, answer] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (profile, stage) = cluster.split_once('+').unwrap_or((cluster, "fresh"));
        profiles.insert(format!("--profile={profile} "));
        expected.push(format!(
            "workloads/{workload}.yaml {profile} {stage} {}",
            answer == "yes"
        ));
    }
    let outcome = project
        .tagbuoy(&format!("preflight {}", String::from_iter(profiles)))
        .json();
    let placements: HashSet<String> = outcome
        .rows("placements", "path profile stage schedulable")
        .into_iter()
        .collect();
    assert_eq!((expected.len(), placements.len()), (782, 23 * 14 * 3));
    expected.retain(|row| !placements.contains(row));
    assert_eq!(expected, [""; 0]);
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn stackit_has_no_error_until_its_toleration_goes() {
    let folder = shared("real/stackit");
    let project = Project::copy_of(&folder);
    let file = "deploy/cloud-controller-manager/deployment.yaml";
    let outcome = project.tagbuoy("preflight").json().exits(0);
    assert_eq!(
        alarms(&outcome),
        [format!("warning unschedulable {file} 20")]
    );

    let text = project.read(file);
    project.write(
        file,
        text[..text.find("      tolerations:").unwrap()].to_owned()
            + &text[text.find("      serviceAccountName").unwrap()..],
    );
    let outcome = project
        .tagbuoy("preflight")
        .json()
        .exits(1)
        .says(CLOUD_TAINT);
    assert_eq!(alarms(&outcome), [format!("error unschedulable {file} 19")]);
}

#[test]
#[ignore = "needs the third-party data in ../shared"]
fn nfs_raises_no_alarm() {
    let folder = shared("real/nfs");
    let outcome = Project::copy_of(&folder)
        .tagbuoy("preflight --strict")
        .json()
        .exits(0);
    assert!(
        outcome
            .rows("placements", "workload")
            .contains(&"DaemonSet/csi-nfs-node".into())
    );
}
