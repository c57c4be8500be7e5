//! Finding the objects in a YAML or JSON file.

use super::budget::{Budget, MAX_EXPANSION};
use super::constraints::read_workload;
use super::objects::{Object, Objects};
use super::pod::PodSpec;
use super::removed::{Removal, RemovedVersion};
use super::template;
use crate::finding::{Finding, Rule};
use crate::source::{Document, Mark};
use crate::text::truncated;
use crate::yaml::{self, Node, Tree};

/// Kubernetes takes no longer name for a workload.
const MAX_NAME_BYTES: usize = 253;

/// The whole objects in `document`. Templates, patches and what is not Kubernetes' give none.
pub fn read(document: &Document) -> Objects {
    let text = document.text.as_str();
    if !may_hold_objects(text) || template::is_template_file(&document.path, text) {
        return Objects::default();
    }
    let mut objects = Vec::new();
    for range in yaml::documents(text) {
        let source = text.get(range.clone()).unwrap_or_default();
        if !may_hold_objects(source) && !template::has_action(source) {
            continue;
        }
        let tree = match Tree::parse(&document.text, range) {
            Ok(tree) => tree,
            // An action between documents can switch any of them off.
            Err(_) if template::has_action(source) => return Objects::default(),
            Err(_) => continue,
        };
        objects.extend(read_objects(document, &tree, Budget::for_document(source)));
    }
    Objects(objects)
}

/// A test that spares parsing: every workload has containers, and every removed API version is a beta.
pub(super) fn may_hold_objects(text: &str) -> bool {
    text.contains("apiVersion") && (text.contains("containers") || text.contains("beta"))
}

/// The objects of one YAML document.
fn read_objects(document: &Document, tree: &Tree, mut budget: Budget) -> Vec<Object> {
    let mut objects = Vec::new();
    for node in flatten_lists(tree.root(), &mut budget) {
        let Some(header) = Header::read(document, node) else {
            continue;
        };
        let object = read_object(document, node, &header, &mut budget);
        if budget.is_spent() {
            let reason =
                format!("aliases expand this object past the limit of {MAX_EXPANSION} entries");
            objects.push(unreadable_object(document, &header, reason));
            break;
        }
        if let Some(limit) = tree.limit_reached() {
            objects.push(unreadable_object(document, &header, limit.to_string()));
            break;
        }
        let Some(object) = object else {
            continue;
        };
        if header.is_name_too_long {
            let reason =
                format!("this object's name is longer than the limit of {MAX_NAME_BYTES} bytes");
            objects.push(unreadable_object(document, &header, reason));
        } else {
            objects.push(object);
        }
    }
    objects
}

/// The object itself, or the items of a `List` or JSON array, and of the lists in those.
fn flatten_lists<'a>(root: Option<Node<'a>>, budget: &mut Budget) -> Vec<Node<'a>> {
    let mut objects = Vec::new();
    let mut pending = Vec::from_iter(root);
    while let Some(node) = pending.pop() {
        let Some(sequence) = list_sequence(node) else {
            objects.push(node);
            continue;
        };
        // Through aliases, a list could hold itself or repeat its items without end.
        pending.extend(budget.take(sequence.items()));
    }
    objects.reverse();
    objects
}

/// The node that holds the items, if `node` is a list of objects.
fn list_sequence(node: Node<'_>) -> Option<Node<'_>> {
    if node.is_sequence() {
        Some(node)
    } else if node.text("kind")?.ends_with("List") {
        node.get("items")
    } else {
        None
    }
}

/// `None` if it is no whole object, or has neither a pod to schedule nor a removed API version.
/// The result means nothing if it has spent the budget.
fn read_object(
    document: &Document,
    node: Node,
    header: &Header,
    budget: &mut Budget,
) -> Option<Object> {
    let pod = if template::is_static_pod(header.kind, &document.path) {
        None
    } else {
        PodSpec::find(node, header.kind, budget)
    };
    if budget.is_spent() {
        return None;
    }
    let Some(pod) = pod else {
        if header.removal.is_some() {
            return Some(header.to_object(document));
        }
        return None;
    };
    if template::has_templated_image(&pod) || template::is_fragment(node, header.kind, &pod) {
        return None;
    }
    let mut object = header.to_object(document);
    object.workload = Some(read_workload(document, &mut object, &pod, budget)?);
    Some(object)
}

/// Stands for an object that is past a limit, and says so.
fn unreadable_object(document: &Document, header: &Header, reason: String) -> Object {
    let mut object = header.to_object(document);
    let finding = Finding::new(Rule::Unreadable, reason)
        .with_help("it was not judged; add the file to `exclude`")
        .at(&object.place);
    object.findings.push(finding);
    object
}

/// What every Kubernetes object says of itself.
struct Header<'a> {
    kind: &'a str,
    /// Cut short if it is too long, since every finding repeats it.
    name: String,
    is_name_too_long: bool,
    removal: Option<&'static Removal>,
    kind_node: Node<'a>,
    version_node: Node<'a>,
}

impl<'a> Header<'a> {
    /// `None` if `object` has none, if a template decides its name, or if a comment says to ignore it.
    fn read(document: &Document, object: Node<'a>) -> Option<Self> {
        let kind_node = object.get("kind")?;
        let version_node = object.get("apiVersion")?;
        let metadata = object.get("metadata")?;
        let name_node = metadata.get("name").or(metadata.get("generateName"))?;
        let (first_key, _) = object.pairs().next()?;

        let whole_name = name_node.str()?;
        let name = truncated(whole_name, MAX_NAME_BYTES);
        if template::has_action(&name) {
            return None;
        }
        let heading = [first_key, kind_node, name_node];
        if heading.into_iter().any(|node| is_ignored(document, node)) {
            return None;
        }
        let kind = kind_node.str()?;
        Some(Self {
            kind,
            name,
            is_name_too_long: whole_name.len() > MAX_NAME_BYTES,
            removal: Removal::of(version_node.str()?, kind),
            kind_node,
            version_node,
        })
    }

    /// The object, as far as its header tells.
    fn to_object(&self, document: &Document) -> Object {
        let mut object = Object {
            kind: self.kind.to_owned(),
            name: self.name.clone(),
            place: document.place(self.kind_node.span()),
            removed_version: None,
            workload: None,
            findings: Vec::new(),
            ignored: Vec::new(),
            is_patched: false,
            caveat: None,
        };
        if let Some(removal) = self.removal {
            let place = document.place(self.version_node.span());
            if is_ignored(document, self.version_node) {
                object.ignored.push(place.clone());
            }
            object.removed_version = Some(RemovedVersion { removal, place });
        }
        object
    }
}

fn is_ignored(document: &Document, node: Node) -> bool {
    document.mark_at(node.span().start) == Some(Mark::Ignore)
}
