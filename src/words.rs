//! The lists of words that guesses rest on. The lists themselves are in `config/words.toml`.
//!
//! An entry matches whole words, so `change me` is in `CHANGE_ME` and not in `change-metrics`:
//!
//! - A space stands for any punctuation, or none. Other punctuation stands for itself.
//! - `*` at either end stands for any further words. Without it the text must end there.
//! - Case is ignored, unless the entry has a capital.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::built_in;

const SOURCE: &str = include_str!("../config/words.toml");

pub static WORDS: LazyLock<Words> = LazyLock::new(|| built_in(SOURCE));

/// `config/words.toml` says what each list is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Words {
    pub ci_folder: List,
    pub ci_file: List,
    pub credential_name: List,
    pub target_name: List,
    pub tekton_plain_word: List,
    pub settings_key: List,
    pub documentation_key: List,
    pub container_key: List,
    pub machine_key: List,
    pub machine_kind: List,
    pub other_source_key: List,
    pub bake_input: List,
    pub engine_variable: List,
    pub flags_variable: List,
    pub table_header: List,
    pub log_line: List,
    pub registry_host: List,
    pub not_a_registry: List,
    pub file_name: List,
    pub machine_image: List,
    pub operating_system: List,
    pub official_flavour: List,
    pub label_value: List,
    pub scratch_tag: List,
    pub blank_word: List,
    pub placeholder_tag: List,
    pub placeholder_name: List,
    pub made_up_host: List,
    pub made_up_name: List,
    pub made_up_noun: List,
    pub possessive: List,
    pub made_up_tag: List,
    pub closed_registry: List,
    pub managed_image: List,
    pub dating_before: List,
    pub dating_after: List,
    pub warning_before: List,
    pub going_back: List,
    pub prerelease_suffix: List,
    pub tool_version: List,
    pub own_property: List,
    pub forge_host: List,
    pub private_source: List,
    pub login_variable: List,
    pub chart_archive: List,
    pub program_platform: List,
    pub architecture: List,
    pub unstable_suffix: List,
    pub cni_plugin: List,
    pub controller_look_alike: List,
    pub cloud_controller: List,
    pub pulling_context: List,
    pub build_script: List,
    pub build_file: List,
    pub development_word: List,
    pub everyday_tag: List,
}

#[derive(Default, Deserialize)]
#[serde(from = "Vec<Row>")]
pub struct List {
    /// The entries, indexed by their first byte in lower case, so that a word is tried against few.
    by_initial: Vec<Vec<Pattern>>,
    may_start_late: bool,
}

/// An entry as it is written: its pattern, an example, and a near miss that only tests read.
pub type Row = [String; 3];

impl From<Vec<Row>> for List {
    fn from(rows: Vec<Row>) -> Self {
        let mut list = Self::default();
        for pattern in rows.iter().map(|[text, ..]| Pattern::new(text)) {
            let Some(initial) = pattern.words.first().copied().map(index_of) else {
                continue;
            };
            if list.by_initial.len() <= initial {
                list.by_initial.resize_with(initial + 1, Vec::new);
            }
            list.may_start_late |= pattern.may_start_late;
            list.by_initial[initial].push(pattern);
        }
        list
    }
}

impl List {
    /// Whether any entry matches `text`.
    pub fn has(&self, text: &str) -> bool {
        let text = text.as_bytes();
        let first_word = text.iter().position(u8::is_ascii_alphanumeric);
        let is_first = |at: usize| first_word.is_none_or(|first| at <= first);
        (0..text.len())
            .take_while(|at| self.may_start_late || is_first(*at))
            .any(|at| {
                let entries = self.by_initial.get(index_of(text[at]));
                let entries = entries.map_or(&[][..], Vec::as_slice);
                !entries.is_empty()
                    && is_boundary(text, at)
                    && entries
                        .iter()
                        .any(|one| (one.may_start_late || is_first(at)) && one.matches_at(text, at))
            })
    }
}

/// Whether `name`, such as a project's, stands in `text` as whole words.
pub fn contains(text: &str, name: &str) -> bool {
    let words = name.to_ascii_lowercase().replace(['-', '_', '.'], " ");
    List::from(vec![[format!("* {words} *"), String::new(), String::new()]]).has(text)
}

/// The words of a name, such as `image` and `Url` in `imageUrl`.
pub fn split(name: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = (1..=name.len()).filter(|at| is_boundary(name.as_bytes(), *at));
    ends.filter_map(move |end| name.get(std::mem::replace(&mut start, end)..end))
        .filter(|word| word.starts_with(char::is_alphanumeric))
}

struct Pattern {
    words: Vec<u8>,
    may_start_late: bool,
    may_end_early: bool,
    minds_case: bool,
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self {
            words: text.trim_matches(['*', ' ']).into(),
            may_start_late: text.starts_with('*'),
            may_end_early: text.ends_with('*'),
            minds_case: text.contains(char::is_uppercase),
        }
    }

    fn matches_at(&self, text: &[u8], mut at: usize) -> bool {
        for wanted in &self.words {
            let rest = &text[at..];
            if *wanted == b' ' {
                at += rest
                    .iter()
                    .take_while(|byte| !byte.is_ascii_alphanumeric())
                    .count();
            } else if rest
                .first()
                .is_some_and(|byte| self.is_same(*wanted, *byte))
            {
                at += 1;
            } else {
                return false;
            }
        }
        is_boundary(text, at)
            && (self.may_end_early || !text[at..].iter().any(u8::is_ascii_alphanumeric))
    }

    fn is_same(&self, wanted: u8, byte: u8) -> bool {
        wanted == byte || (!self.minds_case && wanted == byte.to_ascii_lowercase())
    }
}

fn index_of(initial: u8) -> usize {
    initial.to_ascii_lowercase().into()
}

/// Words part at punctuation, at the capital in `initImage`, and at the digit in `repo2`.
fn is_boundary(text: &[u8], at: usize) -> bool {
    let (Some(before), Some(after)) = (text[..at].last(), text.get(at)) else {
        return true;
    };
    !before.is_ascii_alphanumeric()
        || !after.is_ascii_alphanumeric()
        || (!before.is_ascii_uppercase() && after.is_ascii_uppercase())
        || (before.is_ascii_alphabetic() && after.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn each_entry_alone_matches_its_example_and_none_matches_a_near_miss() {
        let mut faults = Vec::new();
        for (name, rows) in built_in::<BTreeMap<String, Vec<Row>>>(SOURCE) {
            let all = List::from(rows.clone());
            for (at, [entry, example, near_miss]) in rows.iter().enumerate() {
                let mut others = rows.clone();
                others.remove(at);
                if !all.has(example) || List::from(others).has(example) {
                    faults.push(format!("{name}: `{entry}` is not what matches `{example}`"));
                }
                if all.has(near_miss) {
                    faults.push(format!("{name}: the near miss `{near_miss}` matches"));
                }
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }

    #[test]
    fn a_name_is_found_only_as_whole_words() {
        assert!(contains("https://kubegreen.github.io/charts", "kube-green"));
        assert!(contains("oci://ghcr.io/Acme/charts", "acme"));
        assert!(!contains("https://charts.snappy.io", "app"));
        assert!(!contains("https://charts.acme.dev", ""));
    }
}
