//! Text that remembers where each of its bytes was written.
//!
//! A reference may be put together from a values file, a template and `Chart.yaml`, or lie in
//! YAML within YAML within Markdown. Slicing and joining `Traced` text keeps the way back, so one
//! mechanism edits every syntax and shows which other references an edit would change.

use std::ops::Range;

use super::{Edit, Spot, TreePath};

/// How a piece of text may be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// By any text.
    Text,
    /// A whole unquoted YAML scalar, which needs quotes if it comes to look like a number.
    Plain,
    /// It means more than this reference, as a chart's name does, so it is not edited.
    Fixed,
}

/// A stretch of traced text that reads exactly as `spot` does in its file.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Piece {
    /// Where it starts in the traced text.
    at: usize,
    spot: Spot,
    form: Form,
    /// The one that can be written here, if it needs any.
    quote: char,
    /// Its quoting in its file is known, so text that it is copied into says nothing of that.
    is_sealed: bool,
}

impl Piece {
    fn end(&self) -> usize {
        self.at + (self.spot.end - self.spot.start)
    }

    /// The part of this that lies in `range` of the traced text.
    fn clip(&self, range: &Range<usize>) -> Self {
        let from = self.at.max(range.start);
        let to = self.end().min(range.end);
        let start = self.spot.start + (from - self.at);
        let is_whole = from == self.at && to == self.end();
        // Quotes can only go around a whole scalar.
        let form = if self.form == Form::Plain && !is_whole {
            Form::Text
        } else {
            self.form
        };
        Self {
            at: from,
            spot: Spot {
                path: self.spot.path.clone(),
                start,
                end: start + to.saturating_sub(from),
            },
            form,
            quote: self.quote,
            is_sealed: self.is_sealed,
        }
    }
}

/// Text, and the spots in files that its pieces were copied from.
///
/// What comes from a plain `&str`, such as a separator, has no origin: it cannot be edited, and
/// text with no origin at all has no place to be reported at. So cut with [`slice`](Self::slice)
/// or [`part`](Self::part), and never rebuild from [`as_str`](Self::as_str).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traced {
    text: String,
    /// In order, and none overlaps another.
    pieces: Vec<Piece>,
}

impl From<&str> for Traced {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            pieces: Vec::new(),
        }
    }
}

impl Traced {
    /// The whole text of the file at `path`.
    pub fn of_file(path: &TreePath, text: String) -> Self {
        let spot = Spot {
            path: path.clone(),
            start: 0,
            end: text.len(),
        };
        Self {
            text,
            pieces: vec![Piece {
                at: 0,
                spot,
                form: Form::Text,
                quote: '"',
                is_sealed: false,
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
        let rebase = |piece: Piece| Piece {
            at: piece.at - range.start,
            ..piece
        };
        Self {
            text: text.to_owned(),
            pieces: self.pieces_in(range.clone()).map(rebase).collect(),
        }
    }

    /// About how many bytes it takes.
    pub fn weight(&self) -> usize {
        self.text.len() + self.pieces.len() * size_of::<Piece>()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The slice that `part` covers. It must be borrowed from this very text: an equal string
    /// from elsewhere gives an empty result.
    pub fn part(&self, part: &str) -> Self {
        let start = (part.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        self.slice(start..start.saturating_add(part.len()))
    }

    pub fn trimmed(&self) -> Self {
        self.part(self.text.trim())
    }

    pub fn push(&mut self, other: &Self) {
        let offset = self.text.len();
        self.pieces.extend(other.pieces.iter().map(|piece| Piece {
            at: piece.at + offset,
            ..piece.clone()
        }));
        self.text.push_str(&other.text);
    }

    /// Appends text that has no origin.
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
        self.pieces.shrink_to_fit();
        self
    }

    /// Gives every piece this form, except that a fixed one stays fixed.
    pub fn with_form(mut self, form: Form) -> Self {
        for piece in &mut self.pieces {
            if piece.form != Form::Fixed && !(piece.is_sealed && form == Form::Plain) {
                piece.form = form;
            }
        }
        self
    }

    /// For text between double quotes, which one more would end.
    pub fn in_double_quotes(mut self) -> Self {
        for piece in self.pieces.iter_mut().filter(|piece| !piece.is_sealed) {
            piece.quote = '\'';
        }
        self
    }

    /// For a scalar that a template may print with other quotes than its file has.
    pub fn sealed(mut self) -> Self {
        for piece in &mut self.pieces {
            piece.is_sealed = true;
        }
        self
    }

    /// Appends `range` of `other`, without a copy of it in between.
    pub fn push_slice(&mut self, other: &Self, range: Range<usize>) {
        let Some(text) = other.text.get(range.clone()) else {
            return;
        };
        let offset = self.text.len();
        self.pieces
            .extend(other.pieces_in(range.clone()).map(|piece| Piece {
                at: piece.at - range.start + offset,
                ..piece
            }));
        self.text.push_str(text);
    }

    /// The text with `new`, which has no origin, in the place of each `old`.
    pub fn replaced(&self, old: &str, new: &str) -> Self {
        let (mut result, mut copied) = (Self::default(), 0);
        for (at, _) in self.text.match_indices(old) {
            result.push_slice(self, copied..at);
            result.push_str(new);
            copied = at + old.len();
        }
        result.push_slice(self, copied..self.text.len());
        result
    }

    /// The same text, in which what was written in `file` has `form`, fixed or not.
    pub fn editable_in(&self, file: &TreePath, form: Form) -> Self {
        let mut text = self.clone();
        for piece in &mut text.pieces {
            if piece.spot.path == *file {
                piece.form = form;
            }
        }
        text
    }

    /// Where the bytes of `range` were written, in order.
    pub fn origins(&self, range: Range<usize>) -> impl Iterator<Item = (Spot, Form)> {
        self.pieces_in(range).map(|piece| (piece.spot, piece.form))
    }

    /// Where each piece was written, in order.
    pub fn spots(&self) -> impl Iterator<Item = &Spot> {
        self.pieces.iter().map(|piece| &piece.spot)
    }

    /// Where each piece lies in the text, and where it was written.
    pub fn ranges(&self) -> impl Iterator<Item = (Range<usize>, &Spot)> {
        self.pieces
            .iter()
            .map(|piece| (piece.at..piece.end(), &piece.spot))
    }

    /// Where the first piece was written.
    pub fn first_spot(&self) -> Option<&Spot> {
        self.pieces.first().map(|piece| &piece.spot)
    }

    /// Whether exactly one piece has an origin.
    pub fn is_one_piece(&self) -> bool {
        self.pieces.len() == 1
    }

    /// Each piece of the text that has an origin.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, &Spot, Form)> {
        self.pieces
            .iter()
            .map(|piece| (&self.text[piece.at..piece.end()], &piece.spot, piece.form))
    }

    /// The edit that makes `range` read `new`, if changing one piece alone can do it.
    ///
    /// An empty range inserts after the piece that ends there.
    pub fn replace(&self, range: Range<usize>, new: &str) -> Option<Edit> {
        if range.is_empty() {
            return self.insert(range.start, new);
        }
        self.pieces_in(range.clone())
            .filter_map(|piece| self.replace_in(piece, &range, new))
            .max_by_key(|edit| edit.spot.end - edit.spot.start)
    }

    fn insert(&self, offset: usize, new: &str) -> Option<Edit> {
        let before = self.pieces_in(offset.checked_sub(1)?..offset).next()?;
        if before.form == Form::Fixed {
            return None;
        }
        let spot = Spot {
            start: before.spot.end,
            ..before.spot
        };
        Some(Edit {
            spot,
            text: new.into(),
            quote: None,
        })
    }

    /// The edit of `piece` alone, if `new` keeps all that `range` holds around it.
    fn replace_in(&self, piece: Piece, range: &Range<usize>, new: &str) -> Option<Edit> {
        let before = self.text.get(range.start..piece.at)?;
        let after = self.text.get(piece.end()..range.end)?;
        let text = new.strip_prefix(before)?.strip_suffix(after)?;
        if piece.form == Form::Fixed || text.is_empty() {
            return None;
        }
        let needs_quotes = piece.form == Form::Plain && text.parse::<f64>().is_ok();
        Some(Edit {
            spot: piece.spot,
            text: text.into(),
            quote: needs_quotes.then_some(piece.quote),
        })
    }

    /// The text as it reads once `edits`, which are sorted and do not overlap, are made.
    pub fn after(&self, edits: &[Edit]) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for piece in &self.pieces {
            let spot = &piece.spot;
            for edit in edits_of(spot, edits) {
                let start = piece.at + edit.spot.start.saturating_sub(spot.start);
                text.push_str(self.text.get(copied..start).unwrap_or_default());
                text.push_str(&edit.text);
                copied = piece.at + (edit.spot.end.min(spot.end) - spot.start);
            }
        }
        text + self.text.get(copied..).unwrap_or_default()
    }

    /// The pieces that overlap `range`, each cut to it.
    fn pieces_in(&self, range: Range<usize>) -> impl Iterator<Item = Piece> {
        let first = self
            .pieces
            .partition_point(|piece| piece.end() <= range.start);
        let candidates = if range.is_empty() {
            &[]
        } else {
            &self.pieces[first..]
        };
        candidates
            .iter()
            .take_while(move |piece| piece.at < range.end)
            .map(move |piece| piece.clip(&range))
    }
}

/// Those of the sorted `edits` that change the text at `spot` or append to it.
fn edits_of<'a>(spot: &Spot, edits: &'a [Edit]) -> impl Iterator<Item = &'a Edit> {
    let first =
        edits.partition_point(|edit| (&edit.spot.path, edit.spot.end) < (&spot.path, spot.start));
    edits[first..]
        .iter()
        .take_while(|edit| edit.spot.path == spot.path && edit.spot.start <= spot.end)
        .filter(|edit| {
            let appends = edit.spot.start == edit.spot.end && edit.spot.start > spot.start;
            appends || edit.spot.overlaps(spot)
        })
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
                edit.quote
            ),
            (15, 21, "1.30", Some('"'))
        );
        assert_eq!(image.after(&[edit]), "a/b:v1.30");
        assert_eq!(image.replace(4..11, "1.30"), None);
        assert_eq!(image.with_form(Form::Fixed).replace(4..11, "v1.30"), None);
    }
}
