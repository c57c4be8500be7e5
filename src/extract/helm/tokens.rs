//! Cuts a Go template into text and the tokens of its actions.

use super::value::UNKNOWN;
use crate::source::Traced;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, function, number or `$variable`.
    Word(&'a str),
    /// `.a.b` standing alone; `.` has no names.
    Path(&'a str),
    /// `.a.b` straight after a variable or a closing parenthesis.
    Suffix(&'a str),
    /// A quoted string, with its escapes read.
    Literal(Traced),
    /// One of `( ) | , = :=`.
    Sign(&'a str),
}

/// A stretch of a template: text to print, or what stands between `{{` and `}}`.
pub enum Item<'a> {
    Text(Traced),
    Action(Vec<Token<'a>>),
}

/// `None` if an action is not closed or holds something that no template does.
pub fn split(source: &Traced) -> Option<Vec<Item<'_>>> {
    let mut lexer = Lexer {
        source,
        rest: source.as_str(),
    };
    let mut items = Vec::new();
    while let Some(text) = lexer.text_before_action() {
        items.push(Item::Text(text));
        let tokens = lexer.action()?;
        if !tokens.is_empty() {
            items.push(Item::Action(tokens));
        }
    }
    items.push(Item::Text(source.part(lexer.rest)));
    Some(items)
}

struct Lexer<'a> {
    source: &'a Traced,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    /// Reads through the next `{{`, if there is one.
    fn text_before_action(&mut self) -> Option<Traced> {
        let (mut text, mut action) = self.rest.split_once("{{")?;
        // `{{- ` trims the text before it, but `{{-3}}` is a number.
        if let Some(after_dash) = action.strip_prefix('-')
            && after_dash.starts_with(char::is_whitespace)
        {
            text = text.trim_end();
            action = after_dash;
        }
        self.rest = action;
        Some(self.source.part(text))
    }

    /// Reads through the next `}}`.
    fn action(&mut self) -> Option<Vec<Token<'a>>> {
        let mut tokens = Vec::new();
        loop {
            let has_space = self.rest.starts_with(char::is_whitespace);
            self.rest = self.rest.trim_start();
            if let Some(after) = self.rest.strip_prefix("}}") {
                self.rest = after;
                return Some(tokens);
            }
            if let Some(after) = self.rest.strip_prefix("-}}") {
                self.rest = after.trim_start();
                return Some(tokens);
            }
            if self.rest.starts_with('/') {
                let (_comment, after) = self.rest.split_once("*/")?;
                self.rest = after;
                continue;
            }
            let token = match self.token()? {
                Token::Path(path) if !has_space && tokens.last().is_some_and(has_fields) => {
                    Token::Suffix(path)
                }
                token => token,
            };
            tokens.push(token);
        }
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let token = match self.rest.chars().next()? {
            quote @ ('"' | '`' | '\'') => Token::Literal(self.literal(quote)?),
            ':' => Token::Sign(self.take(2)?),
            '(' | ')' | '|' | ',' | '=' => Token::Sign(self.take(1)?),
            '.' => Token::Path(self.word(is_name_character_or_dot)?),
            '0'..='9' | '-' => Token::Word(self.word(is_name_character_or_dot)?),
            '$' | '_' | 'a'..='z' | 'A'..='Z' => Token::Word(self.word(is_name_character)?),
            _ => return None,
        };
        Some(token)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    /// The first byte, and each character after it that `continues` the word.
    fn word(&mut self, continues: fn(char) -> bool) -> Option<&'a str> {
        let after = self.rest.get(1..)?.trim_start_matches(continues);
        self.take(self.rest.len() - after.len())
    }

    fn literal(&mut self, quote: char) -> Option<Traced> {
        let has_escapes = quote != '`';
        let mut value = Traced::default();
        self.take(1)?;
        loop {
            let length = self
                .rest
                .find(|c| c == quote || (has_escapes && c == '\\'))?;
            value.push(&self.source.part(self.take(length)?));
            if self.take(1)? != "\\" {
                return Some(value);
            }
            let escaped = self.rest.chars().next()?;
            self.take(escaped.len_utf8())?;
            value.push_str(match escaped {
                'n' => "\n",
                't' => "\t",
                '"' => "\"",
                '\\' => "\\",
                _ => UNKNOWN,
            });
        }
    }
}

/// Whether a path straight after `token` names fields of it.
fn has_fields(token: &Token) -> bool {
    match token {
        Token::Sign(sign) => *sign == ")",
        Token::Word(word) => word.starts_with('$'),
        _ => false,
    }
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_name_character_or_dot(character: char) -> bool {
    is_name_character(character) || character == '.'
}
