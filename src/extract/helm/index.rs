//! A chart repository's `index.yaml`, which may be JSON.

use std::collections::BTreeMap;

use crate::yaml::{Step, each_scalar};

/// The versions of each chart, by its name.
pub struct Index(pub BTreeMap<String, Vec<IndexEntry>>);

#[derive(Default)]
pub struct IndexEntry {
    pub version: String,
    /// Where its archive is: the first of its `urls`, as in Helm.
    pub url: String,
}

impl Index {
    /// The error says why `bytes` are no index.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        let (mut charts, mut has_api_version) = (BTreeMap::new(), false);
        let mut last_item = None;
        let visit = |path: &[Step], value: &str| match path {
            [Step::Key(key)] => has_api_version |= key == "apiVersion",
            [
                Step::Key(top),
                Step::Key(name),
                Step::Item(item),
                Step::Key(key),
                rest @ ..,
            ] if top == "entries" => {
                let is_url = key == "urls" && rest == [Step::Item(0)];
                if !is_url && (key != "version" || !rest.is_empty()) {
                    return;
                }
                let entries: &mut Vec<IndexEntry> = charts.entry(name.to_string()).or_default();
                if last_item.replace(*item) != Some(*item) || entries.is_empty() {
                    entries.push(IndexEntry::default());
                }
                if let Some(entry) = entries.last_mut() {
                    *(if is_url {
                        &mut entry.url
                    } else {
                        &mut entry.version
                    }) = value.to_owned();
                }
            }
            _ => {}
        };
        each_scalar(text.trim_start_matches('\u{feff}'), visit)
            .map_err(|error| format!("its index does not parse: {error}"))?;
        if !has_api_version {
            return Err("what it serves as its index has no `apiVersion`".into());
        }
        for entries in charts.values_mut() {
            entries.retain(|entry| !entry.url.is_empty());
        }
        Ok(Self(charts))
    }
}
