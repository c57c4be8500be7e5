//! Finding the pod spec in an object, and its containers.

use crate::yaml::Node;

const MAX_CONTAINERS: usize = 64;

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
    pub fn find(object: Node<'a>, kind: &str) -> Option<Self> {
        let template = if kind == "Pod" {
            object
        } else {
            TEMPLATE_PATHS.iter().find_map(|path| object.at(path))?
        };
        let (key, value) = template.pair("spec")?;
        Some(Self {
            key,
            value,
            containers: value.list("containers").take(MAX_CONTAINERS).collect(),
        })
    }
}

/// The entries of a container's `command` and `args`.
pub(super) fn command_line(container: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    container.list("command").chain(container.list("args"))
}
