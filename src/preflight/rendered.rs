//! The objects that helm and kustomize print, placed in the files that they came from.

use std::cmp::Reverse;

use super::objects::{Object, Objects};
use super::origin::{Passage, WrittenPlace};
use super::read::{may_hold_objects, read};
use crate::source::{Document, Place, TreePath};

/// Tracing reads the sources once for each place, so those past this many get the object's own line.
const MAX_TRACED_PLACES: usize = 200;

/// What `helm template` printed for the chart in `folder`. `load` reads a file of the project.
pub fn from_chart(
    output: &Document,
    folder: &TreePath,
    load: impl Fn(&TreePath) -> Option<Document>,
) -> Objects {
    let values = load(&folder.join("values.yaml"));
    let fallback = Place::top(&folder.join("Chart.yaml"));
    let mut objects = Vec::new();
    for rendered in read_rendered(output) {
        let template = template_path(&rendered.passage).and_then(|path| load(&folder.join(path)));
        let definition = template
            .as_ref()
            .map(|template| definition_in_template(template, &rendered.object));
        let mut sources = Vec::new();
        if let Some(definition) = &definition {
            sources.push(definition.clone());
        }
        if let Some(values) = &values {
            sources.push(Passage::whole(values));
        }
        let Some(mut object) = relocate(rendered, definition.as_ref(), &sources, &fallback) else {
            continue;
        };
        if let Some(template) = &template
            && picks_api_version(template, &object)
        {
            object.removed_version = None;
        }
        objects.push(object);
    }
    Objects(objects)
}

/// The path within the chart. Helm heads each document with `# Source: CHART/templates/FILE`.
fn template_path<'a>(rendered: &Passage<'a>) -> Option<&'a str> {
    let (_chart, path) = rendered
        .text()
        .lines()
        .find_map(|line| line.strip_prefix("# Source: ")?.split_once('/'))?;
    Some(path)
}

fn definition_in_template<'a>(template: &'a Document, object: &Object) -> Passage<'a> {
    let candidates = Passage::split(template).filter(|passage| passage.has_kind(&object.kind));
    best_name_match(candidates, &object.name).unwrap_or_else(|| Passage::whole(template))
}

/// A chart that picks its API version, itself or in a helper, picks better with a cluster to ask.
fn picks_api_version(template: &Document, relocated: &Object) -> bool {
    let Some(version) = &relocated.removed_version else {
        return false;
    };
    // A version that the template does not spell out was traced no further than the object.
    let is_from_helper = version.place == relocated.place;
    is_from_helper || template.text.as_str().contains(".Capabilities")
}

/// What `kustomize build` printed for the kustomization `file`, which reads `resources` and `patches`.
pub fn from_kustomization(
    output: &Document,
    file: &TreePath,
    resources: &[Document],
    patches: &[Document],
) -> Objects {
    let fallback = Place::top(file);
    let resources: Vec<Passage> = resources
        .iter()
        .flat_map(Passage::split)
        .filter(|passage| may_hold_objects(passage.text()))
        .collect();
    let patches: Vec<Passage> = patches.iter().flat_map(Passage::split).collect();
    let mut objects = Vec::new();
    for rendered in read_rendered(output) {
        let candidates = resources
            .iter()
            .filter(|passage| names_object(passage, &rendered.object));
        let definition = best_name_match(candidates.cloned(), &rendered.object.name);
        // A patch overrides its base, and a later patch an earlier one.
        let mut sources: Vec<Passage> = patches
            .iter()
            .rev()
            .filter(|patch| may_patch(patch, &rendered.object))
            .cloned()
            .collect();
        if let Some(definition) = &definition {
            sources.push(definition.clone());
        }
        let Some(mut object) = relocate(rendered, definition.as_ref(), &sources, &fallback) else {
            continue;
        };
        // Several overlays may build on one base; each one's verdicts go under its own name.
        if object.place.path.folder() != file.folder() {
            object.place = fallback.clone();
        }
        objects.push(object);
    }
    Objects(objects)
}

/// Whether `passage` has the object's kind, and its name but for a prefix and a suffix.
fn names_object(passage: &Passage, object: &Object) -> bool {
    passage.has_kind(&object.kind)
        && passage
            .name()
            .is_some_and(|name| object.name.contains(name))
}

/// A patch that does not name the object's kind may find it by a `target`.
fn may_patch(patch: &Passage, object: &Object) -> bool {
    !patch.has_kind(&object.kind) || names_object(patch, object)
}

/// An object whose places all lie in a renderer's output.
struct RenderedObject<'a> {
    object: Object,
    /// Its YAML document in that output.
    passage: Passage<'a>,
}

fn read_rendered(output: &Document) -> Vec<RenderedObject<'_>> {
    let passages: Vec<Passage> = Passage::split(output).collect();
    let mut rendered = Vec::new();
    for object in read(output).0 {
        let started = passages
            .partition_point(|passage| output.line_of(passage.range.start) <= object.place.line);
        if let Some(passage) = passages[..started].last().cloned() {
            rendered.push(RenderedObject { object, passage });
        }
    }
    rendered
}

/// Renderers add prefixes and suffixes, so the longest written name within `name` wins.
fn best_name_match<'a>(
    passages: impl Iterator<Item = Passage<'a>>,
    name: &str,
) -> Option<Passage<'a>> {
    let matched_length = |passage: &Passage| match passage.name() {
        Some(written) if name.contains(written) => written.len(),
        _ => 0,
    };
    // Of equals, `min_by_key` takes the first and `max_by_key` the last.
    passages.min_by_key(|passage| Reverse(matched_length(passage)))
}

/// Moves the object's own lines to its `definition`, and its scheduling fields to the first of
/// `sources` that has them. `None` if a comment on the definition says to ignore it.
fn relocate(
    rendered: RenderedObject,
    definition: Option<&Passage>,
    sources: &[Passage],
    fallback: &Place,
) -> Option<Object> {
    let RenderedObject {
        mut object,
        passage,
    } = rendered;
    let own_place = match definition {
        Some(definition) if definition.is_ignored() => return None,
        Some(definition) => definition
            .kind_place(&object.kind)
            .unwrap_or_else(|| Place::top(&definition.document.path)),
        None => fallback.clone(),
    };
    if object.places_mut().len() > MAX_TRACED_PLACES {
        object.caveat = Some(format!(
            "only the first {MAX_TRACED_PLACES} of this object's fields were traced to their source, \
             so this may not be the line to edit"
        ));
    }
    let mut ignored = Vec::new();
    for (index, place) in object.places_mut().into_iter().enumerate() {
        if index < MAX_TRACED_PLACES
            && let Some(written) = trace(place, &passage, definition, sources)
        {
            if written.is_ignored {
                ignored.push(written.place.clone());
            }
            *place = written.place;
        } else {
            *place = own_place.clone();
        }
    }
    object.place = own_place;
    object.ignored = ignored;
    Some(object)
}

fn trace(
    place: &Place,
    rendered: &Passage,
    definition: Option<&Passage>,
    sources: &[Passage],
) -> Option<WrittenPlace> {
    let line = rendered.document.line(place.line);
    // A patch repeats these lines without changing them.
    let is_structural = line.trim() == "spec:" || line.starts_with("apiVersion");
    if is_structural
        && let Some(definition) = definition
        && let Some(written) = definition.source_of(place, rendered)
    {
        return Some(written);
    }
    sources
        .iter()
        .find_map(|source| source.source_of(place, rendered))
}
