//! The syntax tree of a Go template.

use std::collections::HashMap;
use std::iter::Peekable;
use std::vec::IntoIter;

use super::tokens::{self, Item, Token};
use super::value::Value;
use crate::source::Traced;

const MAX_DEPTH: usize = 64;

pub type Definitions = HashMap<String, Vec<Node>>;

pub enum Node {
    Text(Traced),
    Action(Pipeline),
    Block {
        keyword: Keyword,
        subject: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
}

#[derive(Default)]
pub struct Pipeline {
    pub variables: Vec<String>,
    /// `=` and not `:=`.
    pub reassigns: bool,
    pub commands: Vec<Vec<Term>>,
}

pub enum Term {
    Constant(Value),
    Dot,
    Variable(String),
    Function(String),
    Group(Pipeline),
    Field(Box<Term>, Vec<String>),
}

type Tokens<'a> = Peekable<IntoIter<Token<'a>>>;

/// The template's body; its `define`s go into `definitions`. `None` if it does not parse.
pub fn parse(source: &Traced, definitions: &mut Definitions) -> Option<Vec<Node>> {
    let mut parser = Parser {
        items: tokens::split(source)?.into_iter(),
        definitions,
    };
    let (body, ending) = parser.nodes(0)?;
    matches!(ending, Ending::File).then_some(body)
}

enum Ending<'a> {
    File,
    End,
    Else(Tokens<'a>),
}

struct Parser<'a, 'd> {
    items: IntoIter<Item<'a>>,
    definitions: &'d mut Definitions,
}

impl<'a> Parser<'a, '_> {
    fn nodes(&mut self, depth: usize) -> Option<(Vec<Node>, Ending<'a>)> {
        let mut nodes = Vec::new();
        while let Some(item) = self.items.next() {
            let mut tokens = match item {
                Item::Text(text) => {
                    nodes.push(Node::Text(text));
                    continue;
                }
                Item::Action(tokens) => tokens.into_iter().peekable(),
            };
            match tokens
                .next_if(|token| matches!(token, Token::Word("end" | "else" | "define" | "block")))
            {
                Some(Token::Word("end")) => return Some((nodes, Ending::End)),
                Some(Token::Word("else")) => return Some((nodes, Ending::Else(tokens))),
                Some(_) => {
                    let Token::Literal(name) = tokens.next().filter(|_| depth < MAX_DEPTH)? else {
                        return None;
                    };
                    let (body, _) = self.nodes(depth + 1)?;
                    self.definitions.insert(name.as_str().to_owned(), body);
                }
                None => nodes.push(self.statement(tokens, depth)?),
            }
        }
        Some((nodes, Ending::File))
    }

    fn statement(&mut self, mut tokens: Tokens<'a>, depth: usize) -> Option<Node> {
        let keyword = match tokens.peek().filter(|_| depth < MAX_DEPTH)? {
            Token::Word("if") => Keyword::If,
            Token::Word("with") => Keyword::With,
            Token::Word("range") => Keyword::Range,
            _ => return pipeline(&mut tokens, 0).map(Node::Action),
        };
        tokens.next();
        let subject = pipeline(&mut tokens, 0)?;
        let (body, ending) = self.nodes(depth + 1)?;
        let otherwise = match ending {
            Ending::File => return None,
            Ending::End => Vec::new(),
            Ending::Else(rest) if rest.len() == 0 => self.nodes(depth + 1)?.0,
            Ending::Else(rest) => vec![self.statement(rest, depth + 1)?],
        };
        Some(Node::Block {
            keyword,
            subject,
            body,
            otherwise,
        })
    }
}

/// Reads up to the end of the action, or through the closing parenthesis.
fn pipeline(tokens: &mut Tokens, depth: usize) -> Option<Pipeline> {
    let mut result = Pipeline::default();
    let mut command = Vec::new();
    while let Some(token) = tokens.next() {
        match token {
            Token::Sign(")") => break,
            Token::Sign("(") if depth < MAX_DEPTH => {
                command.push(Term::Group(pipeline(tokens, depth + 1)?))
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
            Token::Word(word) => command.push(match word {
                "true" | "false" => Term::Constant(Value::Bool(word == "true")),
                "nil" => Term::Constant(Value::Nil),
                _ if word.starts_with('$') => Term::Variable(word.to_owned()),
                _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '-') => {
                    Term::Constant(Value::Number(word.into()))
                }
                _ => Term::Function(word.to_owned()),
            }),
        }
    }
    result.commands.push(command);
    Some(result)
}

fn field(base: Term, path: &str) -> Term {
    Term::Field(
        Box::new(base),
        path.split('.')
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
    )
}
