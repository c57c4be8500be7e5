//! The objects that helm and kustomize print, placed in the files that they came from.

use super::objects::{Object, Objects};
use super::origin::Passage;
use super::read::{may_matter, read};
use crate::source::TreePath;
use crate::source::{Document, Place, path};

/// Tracing reads the sources once for each place, so an object with more keeps only its own line.
const MAX_TRACED_PLACES: usize = 200;

/// What `helm template` printed for the chart in `folder`. `load` reads a file of the project.
pub fn from_chart(
    output: &Document,
    folder: &str,
    load: impl Fn(&str) -> Option<Document>,
) -> Objects {
    let values = load(&path::join(folder, "values.yaml"));
    let fallback = Place::top(&path::join(folder, "Chart.yaml").into());
    relocated(output, |object, rendered| {
        // Helm heads each document with `# Source: CHART/templates/FILE`.
        let source = rendered
            .text()
            .lines()
            .find_map(|line| line.strip_prefix("# Source: ")?.split_once('/'));
        let template = source.and_then(|(_, file)| load(&path::join(folder, file)));
        let homes = template
            .iter()
            .flat_map(Passage::each)
            .filter(|home| home.kind_place(&object.kind).is_some());
        let home = likeliest(homes, &object.name).or(template.as_ref().map(Passage::whole));
        let sources: Vec<Passage> = home
            .clone()
            .into_iter()
            .chain(values.as_ref().map(Passage::whole))
            .collect();
        let mut object = relocate(object, rendered, home.as_ref(), &sources, &fallback)?;
        // A chart that picks its API version, itself or in a helper, picks better with a cluster to ask.
        let asks_cluster = template
            .as_ref()
            .is_some_and(|template| template.text.as_str().contains(".Capabilities"));
        let is_from_helper = |place: &Place| template.is_some() && *place == object.place;
        object.removal = object
            .removal
            .take()
            .filter(|(_, place)| !asks_cluster && !is_from_helper(place));
        Some(object)
    })
}

/// What `kustomize build` printed for the kustomization `file`, which reads `resources` and `patches`.
pub fn from_kustomization(
    output: &Document,
    file: &TreePath,
    resources: &[Document],
    patches: &[Document],
) -> Objects {
    let fallback = Place::top(file);
    let written: Vec<Passage> = resources
        .iter()
        .flat_map(Passage::each)
        .filter(|passage| may_matter(passage.text()))
        .collect();
    relocated(output, |object, rendered| {
        let is_alike = |passage: &Passage| {
            passage.kind_place(&object.kind).is_some()
                && passage
                    .name()
                    .is_some_and(|name| object.name.contains(name))
        };
        let home = likeliest(
            written.iter().filter(|passage| is_alike(passage)).cloned(),
            &object.name,
        );
        let applies = |patch: &Passage| patch.kind_place(&object.kind).is_none() || is_alike(patch);
        // A patch overrides its base, and a later patch an earlier one.
        let mut patches: Vec<Passage> = patches
            .iter()
            .flat_map(Passage::each)
            .filter(applies)
            .collect();
        patches.reverse();
        let sources: Vec<Passage> = patches.into_iter().chain(home.clone()).collect();
        let mut object = relocate(object, rendered, home.as_ref(), &sources, &fallback)?;
        // Several overlays may build on one base; each one's verdicts go under its own name.
        if path::parent(&object.place.path) != path::parent(file) {
            object.place = fallback.clone();
        }
        Some(object)
    })
}

fn relocated(output: &Document, relocate: impl Fn(Object, &Passage) -> Option<Object>) -> Objects {
    let passages: Vec<Passage> = Passage::each(output).collect();
    let objects = read(output).0.into_iter().filter_map(|object| {
        let after = passages
            .partition_point(|passage| output.line_of(passage.range.start) <= object.place.line);
        relocate(object, passages.get(after.checked_sub(1)?)?)
    });
    Objects(objects.collect())
}

/// Renderers add prefixes and suffixes, so the longest written name within `name` wins.
fn likeliest<'a>(passages: impl Iterator<Item = Passage<'a>>, name: &str) -> Option<Passage<'a>> {
    let likeness = |passage: &Passage| {
        passage
            .name()
            .filter(|own| name.contains(own))
            .map_or(0, str::len)
    };
    passages.min_by_key(|passage| std::cmp::Reverse(likeness(passage)))
}

/// Moves the object's own lines to `home`, and its scheduling fields to the first of `sources` that has them.
fn relocate(
    mut object: Object,
    rendered: &Passage,
    home: Option<&Passage>,
    sources: &[Passage],
    fallback: &Place,
) -> Option<Object> {
    if home.is_some_and(Passage::is_ignored) {
        return None;
    }
    let own_line = |home: &Passage| {
        home.kind_place(&object.kind)
            .unwrap_or_else(|| Place::top(&home.document.path))
    };
    let own_line = home.map_or(fallback.clone(), own_line);
    let mut ignored = Vec::new();
    for (index, place) in object.places_mut().enumerate() {
        let is_own = place.excerpt.trim() == "spec:" || place.excerpt.starts_with("apiVersion");
        let first = home.filter(|_| is_own);
        let mut candidates = first
            .into_iter()
            .chain(sources)
            .take_while(|_| index < MAX_TRACED_PLACES);
        let found = candidates.find_map(|source| source.source_of(place, rendered));
        let (source, is_ignored) = found.unwrap_or((own_line.clone(), false));
        ignored.extend(is_ignored.then(|| source.clone()));
        *place = source;
    }
    Some(Object {
        place: own_line,
        ignored,
        ..object
    })
}
