//! `.env` files, as Compose reads them.

use std::collections::HashMap;

use super::variables;
use crate::source::{Traced, lines};

/// Each variable's value, with the earlier ones filled in. Of two settings, the later counts.
pub fn read(text: &Traced) -> HashMap<String, Traced> {
    let mut values: HashMap<String, Traced> = HashMap::new();
    for (_, line) in lines(text.as_str()) {
        let line = line.trim_start();
        let line = line.strip_prefix("export ").unwrap_or(line);
        let Some((name, written)) = line.split_once(['=', ':']) else {
            continue;
        };
        let (name, written) = (name.trim(), written.trim());
        let between = |quote: char| written.strip_prefix(quote)?.split(quote).next();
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
