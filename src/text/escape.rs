//! Keeps text from files and registries inert wherever it is printed.

/// A control character, or one that reorders or breaks a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// One line with no control character, and nothing that an Actions runner obeys.
///
/// Every format gets this, since any of them may be printed in a workflow's log.
pub fn printable(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => result.push(' '),
            _ if is_unprintable(c) => result.extend(c.escape_default()),
            '[' if result.ends_with("##") => result.push_str("\\["),
            ':' if result.trim_start() == ":" => result.push_str("\\:"),
            _ => result.push(c),
        }
    }
    result
}

pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Markdown that shows `text` literally, inside a table cell too, and mentions nobody.
pub fn code_span(text: &str) -> String {
    // A backslash before a pipe would undo the pipe's own escape in some renderers.
    let text = printable(text).replace("\\|", "\\ |").replace('|', "\\|");
    if text.trim().is_empty() {
        return String::new();
    }
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// The backticks of a code block that `text` cannot close.
pub fn fence_for(text: &str) -> String {
    "`".repeat(longest_backtick_run(text).max(2) + 1)
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// One of our sentences as Markdown: what it quotes in backticks stays code, the rest is escaped.
pub fn prose(text: &str) -> String {
    let mut result = String::new();
    for (index, part) in text.split('`').enumerate() {
        if index % 2 == 1 {
            result.push_str(&code_span(part));
            result.push('\u{200b}');
            continue;
        }
        for c in printable(&part.replace('\n', " ")).chars() {
            if "\\*_[]<>|&~!$".contains(c) {
                result.push('\\');
            }
            result.push(c);
            if matches!(c, '@' | '#') {
                result.push('\u{200b}');
            }
        }
    }
    // Two spans that touch would fuse their backticks; elsewhere the separator is not needed.
    result
        .replace("`\u{200b}`", "` `")
        .replace("`\u{200b}", "`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn no_text_escapes_its_table_cell(text in "[a@#`|\\\\<>\\[\\]()*\n\x1b:]{0,14}") {
            let table = format!("| a | b | c |\n|-|-|-|\n| {} | {} | end |\n", code_span(&text), prose(&text));
            let events: Vec<_> = Parser::new_ext(&table, Options::ENABLE_TABLES).collect();
            prop_assert!(events.contains(&Event::Text("end".into())), "{}", table);
            for event in events {
                let is_markup = matches!(event, Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis));
                let mentions = matches!(&event, Event::Text(text) if text.contains("@a"));
                prop_assert!(!is_markup && !mentions, "{}", table);
            }
            prop_assert!(!table.contains('\x1b') && !table.contains("##["));
        }
    }
}
