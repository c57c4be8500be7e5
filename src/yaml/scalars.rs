//! A document's scalars as they stream by, for one that is too large to hold as a tree.

use std::borrow::Cow;

use granit_parser::{Event, Parser};

use super::tree::{MAX_NESTING, YamlError, to_error};

/// One step on the way to a scalar.
#[derive(PartialEq)]
pub enum Step<'a> {
    Key(Cow<'a, str>),
    Item(usize),
    /// A mapping whose next scalar is a key.
    Pending,
}

/// Calls `visit` with each scalar of `text` that is no key, and the way to it. Aliases are passed over.
pub fn each_scalar(text: &str, mut visit: impl FnMut(&[Step], &str)) -> Result<(), YamlError> {
    let options = granit_parser::options! {
        flow_nesting_limit: MAX_NESTING,
        block_nesting_limit: MAX_NESTING,
    };
    let mut path = Vec::new();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, _) = event.map_err(|error| to_error(&error, 0))?;
        match event {
            Event::MappingStart { .. } => {
                path.push(Step::Pending);
                continue;
            }
            Event::SequenceStart { .. } => {
                path.push(Step::Item(0));
                continue;
            }
            Event::Scalar { value, .. } => match path.last_mut() {
                Some(step @ Step::Pending) => {
                    *step = Step::Key(value);
                    continue;
                }
                _ => visit(&path, &value),
            },
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(path.pop()),
            Event::Alias { .. } => {}
            _ => continue,
        }
        // A node has ended.
        match path.last_mut() {
            Some(Step::Item(index)) => *index += 1,
            Some(step @ Step::Pending) => *step = Step::Key("".into()),
            Some(step) => *step = Step::Pending,
            None => {}
        }
    }
    Ok(())
}
