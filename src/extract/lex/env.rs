//! `.env` files, as Compose reads them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::variables;
use crate::pattern;
use crate::source::Traced;

/// Each variable's value, with the earlier ones filled in. Of two settings, the later counts.
pub fn read(text: &Traced) -> HashMap<String, Traced> {
    // A value in quotes may span lines.
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z0-9_.-]+)[ \t]*[=:][ \t]*('[^']*'|"(?:[^"\\]|\\(?s:.))*"|[^\r\n]*)"#,
        )
    });
    let mut values: HashMap<String, Traced> = HashMap::new();
    for parts in SETTING.captures_iter(text.as_str()) {
        let (_, [name, written]) = parts.extract();
        let between = |quote: char| written.strip_prefix(quote)?.strip_suffix(quote);
        let value = match between('\'') {
            Some(literal) => text.part(literal),
            None => {
                let plain = written.split(" #").next().unwrap_or_default().trim_end();
                let value = text.part(between('"').unwrap_or(plain));
                variables::expand(value, &|name| values.get(name).cloned())
            }
        };
        values.insert(name.to_owned(), value);
    }
    values
}
