//! Finding the objects in a YAML or JSON file.

use std::cell::Cell;

use super::constraints::Reader;
use super::objects::{Object, Objects};
use super::purpose::Purpose;
use super::removed::Removal;
use super::template;
use crate::finding::{Finding, Rule};
use crate::source::{Document, Mark};
use crate::yaml;
use crate::yaml::{Node, Tree};

/// How many entries aliases may add to a YAML document, beyond one for each of its bytes.
const MAX_EXPANSION: usize = 10_000;
const MAX_CONTAINERS: usize = 64;
/// Kubernetes takes no longer name.
const MAX_NAME: usize = 253;

/// Where the kinds keep their pod template; the first path also serves custom resources.
const TEMPLATE_PATHS: [&[&str]; 3] = [
    &["spec", "template"],
    &["spec", "jobTemplate", "spec", "template"],
    &["template"],
];

/// The whole objects in `document`. Templates, patches and what is not Kubernetes' give none.
pub fn read(document: &Document) -> Objects {
    let text = document.text.as_str();
    if !may_matter(text) || template::is_template_file(&document.path, text) {
        return Objects::default();
    }
    let mut objects = Vec::new();
    for range in yaml::documents(text) {
        let source = text.get(range.clone()).unwrap_or_default();
        if !may_matter(source) && !template::has_action(source) {
            continue;
        }
        let budget = Cell::new(source.len() + MAX_EXPANSION);
        let tree = match Tree::parse(&document.text, range) {
            Ok(tree) => tree,
            // An action between documents can switch any of them off.
            Err(_) if template::has_action(source) => return Objects::default(),
            Err(_) => continue,
        };
        for node in tree.root().into_iter().flat_map(list_items) {
            let object = object(document, node, &budget);
            if budget.get() == 0 {
                objects.extend(object.map(past_the_limit));
                break;
            }
            objects.extend(object);
        }
    }
    Objects(objects)
}

fn past_the_limit(object: Object) -> Object {
    let message = format!("aliases expand this object past the limit of {MAX_EXPANSION} entries");
    let finding = Finding::new(Rule::Unreadable, message)
        .with_help("it was not judged; add the file to `exclude`");
    Object {
        workload: None,
        faults: vec![finding.at(&object.place)],
        ..object
    }
}

/// Every workload has containers, and every removed API version is a beta.
pub(super) fn may_matter(text: &str) -> bool {
    text.contains("apiVersion") && (text.contains("containers") || text.contains("beta"))
}

/// The object itself, or the items of a `List` or JSON array, and of the lists in those.
fn list_items(root: Node<'_>) -> Vec<Node<'_>> {
    let (mut objects, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let is_list = node.text("kind").is_some_and(|kind| kind.ends_with("List"));
        match node
            .get("items")
            .filter(|_| is_list)
            .or(node.is_sequence().then_some(node))
        {
            Some(items) if !items.is_alias() && !node.is_alias() => pending.extend(items.items()),
            Some(_) => {}
            None => objects.push(node),
        }
    }
    objects.reverse();
    objects
}

fn object(document: &Document, node: Node, budget: &Cell<usize>) -> Option<Object> {
    let (kind_node, version_node) = (node.get("kind")?, node.get("apiVersion")?);
    let (kind, version) = (kind_node.str()?, version_node.str()?);
    let metadata = node.get("metadata")?;
    let name_node = metadata.get("name").or(metadata.get("generateName"))?;
    let name = name_node
        .str()
        .filter(|name| name.len() <= MAX_NAME && !template::has_action(name))?;
    let heading = node
        .pairs()
        .take(1)
        .map(|(key, _)| key)
        .chain([kind_node, name_node]);
    if heading
        .into_iter()
        .any(|part| document.mark_at(part.span().start) == Some(Mark::Ignore))
    {
        return None;
    }
    let mut reader = Reader::new(document, format!("{kind}/{name}"), budget);
    let removal = Removal::of(version, kind).map(|removal| (removal, reader.place(version_node)));
    let mut workload = None;
    if let Some((key, pod)) =
        pod_spec(node, kind).filter(|_| !template::is_static_pod(kind, &document.path))
    {
        let containers: Vec<Node> = pod.list("containers").take(MAX_CONTAINERS).collect();
        let mut images = containers
            .iter()
            .filter_map(|container| container.get("image"));
        let is_template = images.any(|image| template::has_action(image.raw()));
        if is_template || template::is_fragment(node, kind, pod, &containers) {
            return None;
        }
        workload = Some(reader.workload(
            key,
            pod,
            kind == "DaemonSet",
            Purpose::of(kind, name, &containers),
        )?);
    }
    let (faults, ignored) = reader.finish();
    (workload.is_some() || removal.is_some()).then(|| Object {
        kind: kind.to_owned(),
        name: name.to_owned(),
        place: document.place(kind_node.span()),
        removal,
        workload,
        faults,
        ignored,
        is_patched: false,
    })
}

/// The pod's `spec` key and value.
fn pod_spec<'a>(object: Node<'a>, kind: &str) -> Option<(Node<'a>, Node<'a>)> {
    let template = if kind == "Pod" {
        object
    } else {
        TEMPLATE_PATHS.iter().find_map(|path| object.at(path))?
    };
    template.pair("spec")
}
