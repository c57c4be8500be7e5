//! The one note for workloads that wait for a component that the files do not hold.

use super::profile::Profile;
use super::purpose::Purpose;
use super::workload::Workload;
use super::{Stage, fit};
use crate::finding::{Finding, Rule};
use crate::text::counted;

/// What the files install to bring a cluster up, and which workloads wait for that.
#[derive(Default)]
pub(super) struct Bootstrap {
    has_cloud_controller: bool,
    has_cni: bool,
    workloads: Vec<Prerequisites>,
}

/// What must run before one workload is scheduled, on some profile that it fits in the end.
struct Prerequisites {
    title: String,
    needs_cloud_controller: bool,
    needs_cni: bool,
}

impl Bootstrap {
    pub fn record_purpose(&mut self, purpose: Purpose) {
        match purpose {
            Purpose::CloudController => self.has_cloud_controller = true,
            Purpose::Cni => self.has_cni = true,
            Purpose::CsiNode | Purpose::Other => {}
        }
    }

    pub fn record_workload(
        &mut self,
        title: &str,
        workload: &Workload,
        purpose: Purpose,
        profiles: &[Profile],
    ) {
        // A cloud controller manager that waits has a finding of its own.
        if purpose == Purpose::CloudController {
            return;
        }
        let fitting: Vec<&Profile> = profiles
            .iter()
            .filter(|profile| fit::fits(workload, profile, Stage::Ready))
            .collect();
        self.workloads.push(Prerequisites {
            title: title.to_owned(),
            needs_cloud_controller: fitting
                .iter()
                .any(|profile| !fit::fits(workload, profile, Stage::Cni)),
            needs_cni: fitting
                .iter()
                .any(|profile| waits_for_cni(workload, profile)),
        });
    }

    pub fn finding(&self) -> Option<Finding> {
        let pending: Vec<&Prerequisites> = self
            .workloads
            .iter()
            .filter(|workload| self.lacks_cloud_controller(workload) || self.lacks_cni(workload))
            .collect();
        let subject = match pending.as_slice() {
            [] => return None,
            [only] => format!("{} stays", only.title),
            [first, others @ ..] => {
                let others = counted(others.len(), "other workload");
                format!("{} and {others} stay", first.title)
            }
        };
        let lacks_cloud_controller = pending.iter().any(|one| self.lacks_cloud_controller(one));
        let lacks_cni = pending.iter().any(|one| self.lacks_cni(one));
        let (condition, missing) = if lacks_cloud_controller && lacks_cni {
            ("a cloud controller manager and a CNI run", "both")
        } else if lacks_cloud_controller {
            ("a cloud controller manager runs", "one")
        } else {
            ("a CNI runs", "one")
        };
        let message = format!("{subject} Pending until {condition}, and these files hold none");
        let help = format!("tell users to install {missing} first");
        Some(Finding::new(Rule::NeedsBootstrap, message).with_help(help))
    }

    fn lacks_cloud_controller(&self, workload: &Prerequisites) -> bool {
        workload.needs_cloud_controller && !self.has_cloud_controller
    }

    fn lacks_cni(&self, workload: &Prerequisites) -> bool {
        workload.needs_cni && !self.has_cni
    }
}

/// Whether every node that fits in the end repels the workload until a CNI runs.
fn waits_for_cni(workload: &Workload, profile: &Profile) -> bool {
    profile
        .nodes
        .iter()
        .filter(|node| fit::blockers(workload, profile, node, Stage::Ready).is_empty())
        .all(|node| {
            node.until_cni
                .iter()
                .any(|taint| fit::repels(taint, workload))
        })
}
