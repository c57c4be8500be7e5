//! Finding the pod spec in an object, and its containers.

use super::budget::Budget;
use crate::yaml::Node;

/// Where the kinds keep their pod template; the first path also serves custom resources.
const TEMPLATE_PATHS: [&[&str]; 3] = [
    &["spec", "template"],
    &["spec", "jobTemplate", "spec", "template"],
    &["template"],
];

/// The `spec` of a pod or a pod template, as written.
pub(super) struct PodSpec<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
    pub containers: Vec<Node<'a>>,
}

impl<'a> PodSpec<'a> {
    /// Charges `budget` for the containers, which can then be read freely unless it is spent.
    pub fn find(object: Node<'a>, kind: &str, budget: &mut Budget) -> Option<Self> {
        let template = if kind == "Pod" {
            object
        } else {
            TEMPLATE_PATHS.iter().find_map(|path| object.at(path))?
        };
        let (key, value) = template.pair("spec")?;
        let containers = budget.take(value.list("containers"));
        for container in &containers {
            if budget.is_spent() {
                break;
            }
            charge_for_container(*container, budget);
        }
        Some(Self {
            key,
            value,
            containers,
        })
    }
}

fn charge_for_container(container: Node, budget: &mut Budget) {
    budget.charge(container.pairs().count());
    if let Some(image) = container.get("image") {
        // It is read both as written and as a value, which differ for an alias.
        budget.charge_text(image.raw());
        budget.charge_text(image.str().unwrap_or_default());
    }
    for argument in budget.take(command_line(container)) {
        budget.charge_text(argument.str().unwrap_or_default());
    }
}

/// The entries of a container's `command` and `args`.
pub(super) fn command_line(container: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    container.list("command").chain(container.list("args"))
}
