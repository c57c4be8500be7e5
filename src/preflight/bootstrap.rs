//! The one note for workloads that wait for a component that the files do not hold.

use super::profile::Profile;
use super::purpose::Purpose;
use super::workload::Workload;
use super::{Stage, fit};
use crate::finding::{Finding, Rule};
use crate::text::counted;

#[derive(Default)]
pub(super) struct Waiting {
    has_cloud_controller: bool,
    has_network: bool,
    waiters: Vec<Waiter>,
}

struct Waiter {
    title: String,
    for_cloud_controller: bool,
    for_network: bool,
}

impl Waiting {
    pub fn note_purpose(&mut self, purpose: Purpose) {
        self.has_cloud_controller |= purpose == Purpose::CloudController;
        self.has_network |= purpose == Purpose::Network;
    }

    pub fn note_workload(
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
        let in_the_end = || {
            profiles
                .iter()
                .filter(|profile| fit::fits(workload, profile, Stage::Ready))
        };
        self.waiters.push(Waiter {
            title: title.to_owned(),
            for_cloud_controller: in_the_end()
                .any(|profile| !fit::fits(workload, profile, Stage::Cni)),
            for_network: in_the_end().any(|profile| waits_for_network(workload, profile)),
        });
    }

    pub fn finding(&self) -> Option<Finding> {
        let lacks_controller =
            |waiter: &Waiter| waiter.for_cloud_controller && !self.has_cloud_controller;
        let lacks_network = |waiter: &Waiter| waiter.for_network && !self.has_network;
        let stuck: Vec<&Waiter> = self
            .waiters
            .iter()
            .filter(|waiter| lacks_controller(waiter) || lacks_network(waiter))
            .collect();
        let who = match stuck.as_slice() {
            [] => return None,
            [only] => format!("{} stays", only.title),
            [first, others @ ..] => format!(
                "{} and {} stay",
                first.title,
                counted(others.len(), "other workload")
            ),
        };
        let (what, help) = match (
            self.waiters.iter().any(lacks_controller),
            self.waiters.iter().any(lacks_network),
        ) {
            (true, true) => (
                "a cloud controller manager and a CNI run",
                "install both first",
            ),
            (true, false) => ("a cloud controller manager runs", "install one first"),
            _ => ("a CNI runs", "install one first"),
        };
        let message = format!("{who} Pending until {what}, and these files hold none");
        Some(Finding::new(Rule::NeedsBootstrap, message).with_help(format!("tell users to {help}")))
    }
}

fn waits_for_network(workload: &Workload, profile: &Profile) -> bool {
    let mut fitting = profile
        .nodes
        .iter()
        .filter(|node| fit::blockers(workload, profile, node, Stage::Ready).is_empty());
    fitting.all(|node| {
        node.until_cni
            .iter()
            .any(|taint| fit::repels(taint, workload))
    })
}
