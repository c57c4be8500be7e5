//! The syntax tree of a Go template, and its parser.

use std::collections::HashMap;
use std::iter::Peekable;
use std::vec::IntoIter;

use super::tokens::{self, Item, Token};
use super::value::Value;
use crate::source::{Spot, Traced};

/// How deep blocks, and parentheses, may nest. A deeper template counts as one that does not
/// parse, so its image lines stay unresolved.
const MAX_NESTING: usize = 64;

/// The bodies of named templates, by name.
pub type Definitions = HashMap<String, Vec<Statement>>;

pub enum Statement {
    /// With the `image` keys in it.
    Text(Traced, Vec<Spot>),
    Action(Pipeline),
    Block(Block),
}

impl Statement {
    fn text(text: Traced) -> Self {
        let keys = image_keys(&text);
        Self::Text(text, keys)
    }

    fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text, _) if text.as_str().trim().is_empty())
    }

    fn is_failure(&self) -> bool {
        let Self::Action(pipeline) = self else {
            return false;
        };
        let function = pipeline.commands.last().and_then(|terms| terms.first());
        matches!(function, Some(Term::Function(name)) if name == "fail")
    }

    /// False if it can only set variables, or fail.
    pub fn may_print(&self) -> bool {
        match self {
            Self::Text(..) => !self.is_blank(),
            Self::Action(pipeline) => pipeline.variables.is_empty() && !self.is_failure(),
            Self::Block(block) => block.may_print,
        }
    }
}

/// Where each `image` key of `text` was written.
pub fn image_keys(text: &Traced) -> Vec<Spot> {
    let all = text.as_str();
    let starts = all.match_indices("image:").map(|(at, _)| at);
    starts
        .filter(|at| !all[..*at].ends_with(|c: char| c.is_alphanumeric()))
        .filter_map(|at| Some(text.origins(at..at + "image".len()).next()?.0))
        .collect()
}

/// Whether `body` does nothing but stop the installation.
pub fn only_fails(body: &[Statement]) -> bool {
    body.iter()
        .find(|statement| !statement.is_blank())
        .is_some_and(Statement::is_failure)
}

/// `{{ keyword subject }} body {{ else }} otherwise {{ end }}`.
pub struct Block {
    pub keyword: Keyword,
    pub subject: Pipeline,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
    may_print: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
}

/// `$variables := command | command`.
#[derive(Default)]
pub struct Pipeline {
    pub variables: Vec<String>,
    /// `=` and not `:=`.
    pub reassigns: bool,
    /// Each is a function and its arguments, or a single value.
    pub commands: Vec<Vec<Term>>,
}

pub enum Term {
    Constant(Value),
    Dot,
    Variable(String),
    Function(String),
    /// In parentheses.
    Group(Pipeline),
    /// `base.a.b`.
    Field(Box<Term>, Vec<String>),
}

/// The template's body; its `define`s go into `definitions`. `None` if it does not parse.
pub fn parse(source: &Traced, definitions: &mut Definitions) -> Option<Vec<Statement>> {
    let mut parser = Parser {
        items: tokens::split(source)?.into_iter(),
        definitions,
    };
    let (body, Ending::File) = parser.statements(0)? else {
        return None;
    };
    Some(body)
}

type Tokens<'a> = Peekable<IntoIter<Token<'a>>>;

/// What ended a run of statements.
enum Ending<'a> {
    File,
    End,
    /// With the rest of its action, as in `else if`.
    Else(Tokens<'a>),
}

struct Parser<'a, 'd> {
    items: IntoIter<Item<'a>>,
    definitions: &'d mut Definitions,
}

impl<'a> Parser<'a, '_> {
    fn statements(&mut self, depth: usize) -> Option<(Vec<Statement>, Ending<'a>)> {
        let mut statements = Vec::new();
        while let Some(item) = self.items.next() {
            let mut tokens = match item {
                Item::Text(text) => {
                    statements.extend((!text.is_empty()).then(|| Statement::text(text)));
                    continue;
                }
                Item::Action(tokens) => tokens.into_iter().peekable(),
            };
            if take_word(&mut tokens, "end") {
                return Some((statements, Ending::End));
            } else if take_word(&mut tokens, "else") {
                return Some((statements, Ending::Else(tokens)));
            } else if take_word(&mut tokens, "define") {
                self.definition(&mut tokens, depth)?;
            } else if take_word(&mut tokens, "block") {
                // It defines a template, and calls it at once.
                let name = Term::Constant(Value::Text(self.definition(&mut tokens, depth)?));
                let dot = Term::Group(pipeline(&mut tokens, 0)?);
                let commands = vec![vec![Term::Function("template".into()), name, dot]];
                statements.push(Statement::Action(Pipeline {
                    commands,
                    ..Pipeline::default()
                }));
            } else {
                statements.push(self.statement(tokens, depth)?);
            }
        }
        Some((statements, Ending::File))
    }

    /// Gives its name.
    fn definition(&mut self, tokens: &mut Tokens<'a>, depth: usize) -> Option<Traced> {
        if depth >= MAX_NESTING {
            return None;
        }
        let Token::Literal(name) = tokens.next()? else {
            return None;
        };
        let (body, _) = self.statements(depth + 1)?;
        if !body.iter().all(Statement::is_blank) || !self.definitions.contains_key(name.as_str()) {
            self.definitions.insert(name.as_str().to_owned(), body);
        }
        Some(name)
    }

    fn statement(&mut self, mut tokens: Tokens<'a>, depth: usize) -> Option<Statement> {
        if depth >= MAX_NESTING {
            return None;
        }
        let keyword = match tokens.peek()? {
            Token::Word("if") => Keyword::If,
            Token::Word("with") => Keyword::With,
            Token::Word("range") => Keyword::Range,
            _ => return pipeline(&mut tokens, 0).map(Statement::Action),
        };
        tokens.next();
        let subject = pipeline(&mut tokens, 0)?;
        let (body, ending) = self.statements(depth + 1)?;
        let otherwise = match ending {
            Ending::File => return None,
            Ending::End => Vec::new(),
            Ending::Else(rest) if rest.len() == 0 => self.statements(depth + 1)?.0,
            Ending::Else(rest) => vec![self.statement(rest, depth + 1)?],
        };
        Some(Statement::Block(Block {
            may_print: body.iter().chain(&otherwise).any(Statement::may_print),
            keyword,
            subject,
            body,
            otherwise,
        }))
    }
}

/// Takes the next token if it is `word`.
fn take_word<'a>(tokens: &mut Tokens<'a>, word: &'a str) -> bool {
    tokens.next_if_eq(&Token::Word(word)).is_some()
}

/// Reads up to the end of the action, or through the closing parenthesis.
fn pipeline(tokens: &mut Tokens, depth: usize) -> Option<Pipeline> {
    let mut result = Pipeline::default();
    let mut command = Vec::new();
    while let Some(token) = tokens.next() {
        match token {
            Token::Sign(")") => break,
            Token::Sign("(") if depth < MAX_NESTING => {
                command.push(Term::Group(pipeline(tokens, depth + 1)?));
            }
            Token::Sign("|") => result.commands.push(std::mem::take(&mut command)),
            Token::Sign(sign @ (":=" | "=" | ",")) => {
                let Term::Variable(name) = command.pop()? else {
                    return None;
                };
                result.variables.push(name);
                result.reassigns = sign == "=";
            }
            Token::Sign(_) => return None,
            Token::Literal(text) => command.push(Term::Constant(Value::Text(text))),
            Token::Path(path) => command.push(field(Term::Dot, path)),
            Token::Suffix(path) => {
                let base = command.pop()?;
                command.push(field(base, path));
            }
            Token::Word(word) => command.push(term_of(word)),
        }
    }
    result.commands.push(command);
    Some(result)
}

fn term_of(word: &str) -> Term {
    if word.starts_with('$') {
        return Term::Variable(word.to_owned());
    }
    if word.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        let number = if word.parse::<i64>().is_ok() {
            Value::Integer
        } else {
            Value::Number
        };
        return Term::Constant(number(word.into()));
    }
    match word {
        "true" => Term::Constant(Value::Bool(true)),
        "false" => Term::Constant(Value::Bool(false)),
        "nil" => Term::Constant(Value::Nil),
        _ => Term::Function(word.to_owned()),
    }
}

fn field(base: Term, path: &str) -> Term {
    let names = path.split('.').filter(|name| !name.is_empty());
    Term::Field(Box::new(base), names.map(str::to_owned).collect())
}
