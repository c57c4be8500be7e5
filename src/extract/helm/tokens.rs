//! Cuts a Go template into text and the tokens of its actions.

use crate::source::Traced;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, function, number or `$variable`.
    Word(&'a str),
    /// `.a.b` standing alone; `.` has no names.
    Path(&'a str),
    /// `.a.b` straight after a variable or a closing parenthesis.
    Suffix(&'a str),
    Literal(Traced),
    /// One of `( ) | , = :=`.
    Sign(&'a str),
}

pub enum Item<'a> {
    Text(Traced),
    Action(Vec<Token<'a>>),
}

/// `None` if an action is not closed or holds something that no template does.
pub fn split(source: &Traced) -> Option<Vec<Item<'_>>> {
    let mut items = Vec::new();
    let mut rest = source.as_str();
    while let Some(open) = rest.find("{{") {
        let inside = &rest[open + 2..];
        let trimmed = inside
            .strip_prefix('-')
            .filter(|after| after.starts_with(char::is_whitespace));
        items.push(Item::Text(source.part(if trimmed.is_some() {
            rest[..open].trim_end()
        } else {
            &rest[..open]
        })));
        let (tokens, after) = action(source, trimmed.unwrap_or(inside))?;
        if !tokens.is_empty() {
            items.push(Item::Action(tokens));
        }
        rest = after;
    }
    items.push(Item::Text(source.part(rest)));
    Some(items)
}

fn action<'a>(source: &Traced, mut rest: &'a str) -> Option<(Vec<Token<'a>>, &'a str)> {
    let mut tokens = Vec::new();
    loop {
        let is_attached = !rest.starts_with(char::is_whitespace);
        rest = rest.trim_start();
        if let Some(after) = rest
            .strip_prefix("}}")
            .or(rest.strip_prefix("-}}").map(str::trim_start))
        {
            return Some((tokens, after));
        }
        let word_end = |also: char| {
            rest[1..]
                .find(|c: char| !c.is_alphanumeric() && c != '_' && c != also)
                .map_or(rest.len(), |at| at + 1)
        };
        let (token, length) = match rest.bytes().next()? {
            b'/' => {
                rest = rest.split_once("*/")?.1;
                continue;
            }
            quote @ (b'"' | b'`' | b'\'') => literal(source, rest, quote)?,
            b':' => (Token::Sign(rest.get(..2)?), 2),
            b'(' | b')' | b'|' | b',' | b'=' => (Token::Sign(&rest[..1]), 1),
            b'.' => {
                let path = &rest[..word_end('.')];
                let follows_value = matches!(tokens.last(), Some(Token::Sign(")")))
                    || matches!(tokens.last(), Some(Token::Word(word)) if word.starts_with('$'));
                (
                    if is_attached && follows_value {
                        Token::Suffix(path)
                    } else {
                        Token::Path(path)
                    },
                    path.len(),
                )
            }
            b'0'..=b'9' | b'-' => (Token::Word(&rest[..word_end('.')]), word_end('.')),
            b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z' => {
                (Token::Word(&rest[..word_end('_')]), word_end('_'))
            }
            _ => return None,
        };
        tokens.push(token);
        rest = &rest[length..];
    }
}

fn literal<'a>(source: &Traced, text: &str, quote: u8) -> Option<(Token<'a>, usize)> {
    let mut value = Traced::default();
    let mut rest = &text[1..];
    loop {
        let stop = rest
            .bytes()
            .position(|byte| byte == quote || (byte == b'\\' && quote != b'`'))?;
        value.push(&source.part(&rest[..stop]));
        if rest.as_bytes()[stop] == quote {
            return Some((Token::Literal(value), text.len() - rest.len() + stop + 1));
        }
        let escaped = rest[stop + 1..].chars().next()?;
        value.push_str(match escaped {
            'n' => "\n",
            't' => "\t",
            '"' => "\"",
            '\\' => "\\",
            _ => super::value::UNKNOWN,
        });
        rest = &rest[stop + 1 + escaped.len_utf8()..];
    }
}
