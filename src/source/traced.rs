//! Text that remembers where each of its bytes was written.
//!
//! A reference may be put together from a values file, a template and `Chart.yaml`, or lie in
//! YAML within YAML within Markdown. Slicing and joining `Traced` text keeps the way back, so one
//! mechanism edits every syntax and shows which other references an edit would change.

use std::ops::Range;

use super::Edit;
use super::TreePath;

/// A span of a file's decoded text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub path: TreePath,
    pub start: usize,
    pub end: usize,
}

impl Spot {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end && self.path == other.path
    }
}

/// How a piece of text may be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Text,
    /// A whole unquoted YAML scalar, which needs quotes if it comes to look like a number.
    Plain,
    /// Never edited: it means more than this reference, as `appVersion` does.
    Fixed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Link {
    at: usize,
    spot: Spot,
    form: Form,
}

impl Link {
    fn end(&self) -> usize {
        self.at + (self.spot.end - self.spot.start)
    }

    fn clip(&self, range: &Range<usize>) -> Self {
        let (from, to) = (self.at.max(range.start), self.end().min(range.end));
        let start = self.spot.start + (from - self.at);
        let is_whole = from == self.at && to == self.end();
        Self {
            at: from,
            spot: Spot {
                path: self.spot.path.clone(),
                start,
                end: start + to.saturating_sub(from),
            },
            form: if self.form == Form::Plain && !is_whole {
                Form::Text
            } else {
                self.form
            },
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traced {
    text: String,
    links: Vec<Link>,
}

impl From<&str> for Traced {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            links: Vec::new(),
        }
    }
}

impl Traced {
    pub fn of_file(path: &TreePath, text: String) -> Self {
        let spot = Spot {
            path: path.clone(),
            start: 0,
            end: text.len(),
        };
        Self {
            text,
            links: vec![Link {
                at: 0,
                spot,
                form: Form::Text,
            }],
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Empty if `range` does not fit the text.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let Some(text) = self.text.get(range.clone()) else {
            return Self::default();
        };
        let rebase = |link: Link| Link {
            at: link.at - range.start,
            ..link
        };
        Self {
            text: text.to_owned(),
            links: self.links_in(range.clone()).map(rebase).collect(),
        }
    }

    /// The slice that `part`, a substring borrowed from this text, covers.
    pub fn part(&self, part: &str) -> Self {
        let start = (part.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        self.slice(start..start.saturating_add(part.len()))
    }

    pub fn trimmed(&self) -> Self {
        self.part(self.text.trim())
    }

    pub fn push(&mut self, other: &Self) {
        let offset = self.text.len();
        self.links.extend(other.links.iter().map(|link| Link {
            at: link.at + offset,
            ..link.clone()
        }));
        self.text.push_str(&other.text);
    }

    pub fn push_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn joined(mut self, separator: &str, other: &Self) -> Self {
        self.push_str(separator);
        self.push(other);
        self
    }

    /// Gives back spare capacity, for text that is kept.
    pub fn compact(mut self) -> Self {
        self.text.shrink_to_fit();
        self.links.shrink_to_fit();
        self
    }

    pub fn with_form(mut self, form: Form) -> Self {
        for link in self
            .links
            .iter_mut()
            .filter(|link| link.form != Form::Fixed)
        {
            link.form = form;
        }
        self
    }

    /// Where the bytes of `range` were written, in order.
    pub fn origins(&self, range: Range<usize>) -> impl Iterator<Item = (Spot, Form)> {
        self.links_in(range).map(|link| (link.spot, link.form))
    }

    pub fn spots(&self) -> impl Iterator<Item = &Spot> {
        self.links.iter().map(|link| &link.spot)
    }

    /// Each piece of the text that has an origin.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, &Spot, Form)> {
        self.links
            .iter()
            .map(|link| (&self.text[link.at..link.end()], &link.spot, link.form))
    }

    /// The edit that makes `range` read `new`, if changing one piece alone can do it.
    ///
    /// An empty range inserts after the piece that ends there.
    pub fn replace(&self, range: Range<usize>, new: &str) -> Option<Edit> {
        if range.is_empty() {
            let link = self
                .links_in(range.start.checked_sub(1)?..range.start)
                .next()?;
            let spot = Spot {
                start: link.spot.end,
                ..link.spot
            };
            return (link.form != Form::Fixed).then(|| Edit {
                spot,
                text: new.into(),
                quoted: false,
            });
        }
        let editable = self
            .links_in(range.clone())
            .filter(|link| link.form != Form::Fixed);
        let fitting = editable.filter_map(|link| {
            let text = new.strip_prefix(self.text.get(range.start..link.at)?)?;
            let text = text.strip_suffix(self.text.get(link.end()..range.end)?)?;
            let quoted = link.form == Form::Plain && text.parse::<f64>().is_ok();
            (!text.is_empty()).then(|| Edit {
                spot: link.spot,
                text: text.into(),
                quoted,
            })
        });
        fitting.max_by_key(|edit| edit.spot.end - edit.spot.start)
    }

    /// The text as it reads once `edits`, which are sorted and do not overlap, are made.
    pub fn after(&self, edits: &[Edit]) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for link in &self.links {
            let own = &link.spot;
            let first = edits
                .partition_point(|edit| (&edit.spot.path, edit.spot.end) < (&own.path, own.start));
            let near = edits[first..]
                .iter()
                .take_while(|edit| edit.spot.path == own.path && edit.spot.start <= own.end);
            for edit in near {
                let appends = edit.spot.start == edit.spot.end && edit.spot.start > own.start;
                if edit.spot.overlaps(own) || appends {
                    let start = link.at + edit.spot.start.saturating_sub(own.start);
                    text.push_str(self.text.get(copied..start).unwrap_or_default());
                    text.push_str(&edit.text);
                    copied = link.at + (edit.spot.end.min(own.end) - own.start);
                }
            }
        }
        text + self.text.get(copied..).unwrap_or_default()
    }

    fn links_in(&self, range: Range<usize>) -> impl Iterator<Item = Link> {
        let first = self.links.partition_point(|link| link.end() <= range.start);
        let end = if range.is_empty() { 0 } else { range.end };
        self.links[first..]
            .iter()
            .take_while(move |link| link.at < end)
            .map(move |link| link.clip(&range))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joined_reference_is_edited_in_the_piece_that_holds_the_tag() {
        let file = Traced::of_file(&"values.yaml".into(), "repo: a/b\ntag: 1.29.4\n".into());
        let image = file
            .slice(6..9)
            .joined(":v", &file.slice(15..21).with_form(Form::Plain));
        let edit = image.replace(4..11, "v1.30").unwrap();
        assert_eq!(
            (
                edit.spot.start,
                edit.spot.end,
                edit.text.as_str(),
                edit.quoted
            ),
            (15, 21, "1.30", true)
        );
        assert_eq!(image.after(&[edit]), "a/b:v1.30");
        assert_eq!(image.replace(4..11, "1.30"), None);
        assert_eq!(image.with_form(Form::Fixed).replace(4..11, "v1.30"), None);
    }
}
