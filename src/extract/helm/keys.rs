//! Which key of the values each piece of a rendered reference comes from.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::value::Value;
use crate::image::Layout;
use crate::source::{Spot, Traced, TreePath};

/// No image's key lies deeper.
const MAX_DEPTH: usize = 12;

/// A subchart in an archive. Only its parent's values can change its images.
pub struct Packed {
    /// Its name and version.
    pub chart: String,
    pub keys: Keys,
}

#[derive(Default)]
pub struct Keys {
    /// By where each value starts, with where it ends.
    written: BTreeMap<(TreePath, usize), (usize, String)>,
    /// The mappings that have a `tag`, even an empty one.
    with_tag: HashSet<String>,
}

impl Keys {
    /// `path` leads to `values`, and is empty at the top.
    pub fn of(values: &Value, path: &str) -> Self {
        let mut keys = Self::default();
        keys.add(values, path, 0);
        keys
    }

    fn add(&mut self, value: &Value, path: &str, depth: usize) {
        match value {
            Value::Map(map) if depth < MAX_DEPTH => {
                for (key, inner) in map.pairs() {
                    if &*key == "tag" {
                        self.with_tag.insert(path.to_owned());
                    }
                    self.add(
                        &inner,
                        format!("{path:.256}.{}", &*key).trim_start_matches('.'),
                        depth + 1,
                    );
                }
            }
            Value::Text(text) | Value::Number(text) => {
                for Spot {
                    path: file,
                    start,
                    end,
                } in text.spots()
                {
                    self.written
                        .entry((file.clone(), *start))
                        .or_insert_with(|| (*end, path.to_owned()));
                }
            }
            _ => {}
        }
    }

    /// Each key that has a part in `spelling`, with that part. An empty `tag` stands for the
    /// `appVersion` that takes its place.
    pub fn of_reference(&self, spelling: &Traced) -> Vec<(String, Range<usize>)> {
        let mut keys = Vec::new();
        for (range, spot) in spelling.ranges() {
            let nearest = self
                .written
                .range(..=(spot.path.clone(), spot.start))
                .next_back();
            if let Some(((file, _), (end, key))) = nearest
                && *file == spot.path
                && spot.end <= *end
            {
                keys.push((key.clone(), range));
            }
        }
        if let Some(tag) = Layout::of(spelling.as_str()).tag
            && let Some((last, _)) = keys.last().filter(|(_, range)| range.end <= tag.start)
        {
            let parent = last.rsplit_once('.').map_or("", |(parent, _)| parent);
            if self.with_tag.contains(parent) {
                keys.push((
                    format!("{parent}.tag").trim_start_matches('.').to_owned(),
                    tag,
                ));
            }
        }
        keys
    }
}
