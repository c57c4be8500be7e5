//! What a strategic merge patch or a JSON patch does to the images of a build.

use std::collections::BTreeSet;
use std::rc::Rc;

use regex::Regex;

use super::container::{self, Container, Containers, Resource};
use crate::extract::schema::kustomize::small_regex;
use crate::yaml::Node;

/// Which resources a patch is for.
pub struct Target {
    kind: Option<Regex>,
    name: Option<Regex>,
    /// It selects by more than that, so it may pass over some of those.
    is_narrower: bool,
}

impl Target {
    pub fn read(target: Node) -> Self {
        let pattern = |key: &str| small_regex(&format!("^(?:{})$", target.text(key)?));
        Self {
            kind: pattern("kind"),
            name: pattern("name"),
            is_narrower: target.has_any(&["labelSelector", "annotationSelector", "namespace"]),
        }
    }

    fn selects(&self, resource: &Resource) -> bool {
        let fits = |pattern: &Option<Regex>, text: &str| {
            pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(text))
        };
        fits(&self.kind, &resource.kind) && fits(&self.name, &resource.name)
    }
}

/// One document of a patch, at work on `containers`.
pub struct Patcher<'a> {
    pub containers: &'a mut Containers,
    /// Gets the containers whose image is replaced.
    pub replaced: &'a mut Containers,
}

impl Patcher<'_> {
    /// Whether all of it was followed.
    pub fn apply(&mut self, patch: Node, target: Option<&Target>) -> bool {
        if !["image", "$patch", "ontainers"]
            .iter()
            .any(|word| patch.raw().contains(word))
        {
            return true;
        }
        let named = Resource::of(patch);
        let selects = |resource: &Resource| {
            target.map_or(*resource == named, |target| target.selects(resource))
        };
        let all = self.containers.iter().map(|one| &one.resource);
        let mut resources: BTreeSet<Resource> = all.filter(|one| selects(one)).cloned().collect();
        if resources.is_empty() && target.is_none() {
            // Its base may be remote, or go by a name that a prefix has changed.
            resources.insert(named);
        }
        let is_narrower = target.is_some_and(|target| target.is_narrower);
        let mut is_followed = true;
        for resource in &resources {
            let is_done = if is_narrower {
                false
            } else if patch.is_sequence() {
                patch
                    .items()
                    .all(|operation| self.operate(operation, resource))
            } else {
                self.merge(patch, resource)
            };
            if !is_done {
                is_followed = false;
                for one in self
                    .containers
                    .iter_mut()
                    .filter(|one| one.resource == *resource)
                {
                    Rc::make_mut(one).is_uncertain = true;
                }
            }
        }
        is_followed
    }

    fn merge(&mut self, patch: Node, resource: &Resource) -> bool {
        if patch.text("$patch") == Some("delete") {
            self.containers.retain(|one| one.resource != *resource);
            return true;
        }
        // Kustomize puts a patch's entries first, which a JSON patch that counts them then sees.
        let mut named = Vec::new();
        container::walk(patch, "", false, &mut |entry, list| {
            let is_it = |one: &Rc<Container>| {
                one.resource == *resource
                    && one.list == list
                    && Some(&*one.name) == entry.text("name")
            };
            let old = self
                .containers
                .iter()
                .position(is_it)
                .map(|at| self.containers.remove(at));
            if entry.text("$patch") == Some("delete") {
                return;
            }
            match Container::read(entry, resource, list) {
                Some(new) => {
                    self.replaced.extend(old);
                    named.push(Rc::new(new));
                }
                None => named.extend(old),
            }
        });
        self.containers.splice(0..0, named);
        !patch.raw().contains("$patch: replace")
    }

    /// One operation of a JSON patch.
    fn operate(&mut self, operation: Node, resource: &Resource) -> bool {
        let steps: Vec<&str> = operation
            .text("path")
            .unwrap_or_default()
            .split('/')
            .collect();
        let Some(at) = steps
            .iter()
            .position(|step| matches!(*step, "containers" | "initContainers"))
        else {
            let value = operation.get("value").map_or("", Node::raw);
            return !value.contains("image") && !steps.contains(&"image");
        };
        let (list, value) = (steps[at], operation.get("value"));
        let members = (0..self.containers.len()).filter(|index| {
            let one = &self.containers[*index];
            one.resource == *resource && one.list == list
        });
        let members: Vec<usize> = members.collect();
        let member = steps
            .get(at + 1)
            .and_then(|step| members.get(step.parse::<usize>().ok()?))
            .copied();
        let whole = value
            .and_then(|value| Container::read(value, resource, list))
            .map(Rc::new);
        match (
            operation.text("op").unwrap_or_default(),
            &steps[at + 1..],
            member,
            whole,
        ) {
            ("test", ..) => {}
            ("replace" | "add", [_, "image"], Some(index), _) => {
                let Some(image) = value.and_then(Node::traced) else {
                    return false;
                };
                let name = self.containers[index].name.clone();
                let new = Rc::new(Container {
                    name,
                    ..Container::new(image, resource, list)
                });
                self.replaced
                    .push(std::mem::replace(&mut self.containers[index], new));
            }
            (_, [_, field, ..], ..) if *field != "image" && *field != "name" => {}
            ("remove", [_], Some(index), _) => drop(self.containers.remove(index)),
            ("replace", [_], Some(index), Some(new)) => self
                .replaced
                .push(std::mem::replace(&mut self.containers[index], new)),
            ("add", [_], Some(index), Some(new)) => self.containers.insert(index, new),
            ("add", ["-"], _, Some(new)) => self.containers.push(new),
            _ => return false,
        }
        true
    }
}
