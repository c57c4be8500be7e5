//! Where the references of a tree are written, so that a version in one is known as theirs.

use std::collections::HashMap;
use std::ops::Range;

use crate::extract::pin::Pin;
use crate::source::TreePath;

/// What a reference is to the project. Of several in one place, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Stranger,
    /// A chart, or a bundle of manifests, that is named after the project and may have its version.
    OwnArtifact,
    /// An own image that a comment or the config holds where it is.
    IgnoredImage,
    OwnImage,
}

/// One piece of a reference.
pub struct Piece<'a> {
    pub span: Range<usize>,
    pub relation: Relation,
    pub pin: &'a Pin,
}

/// The pieces in each file, in order.
#[derive(Default)]
pub struct References<'a>(HashMap<&'a TreePath, Vec<Piece<'a>>>);

impl<'a> References<'a> {
    pub fn new(pins: impl Iterator<Item = (&'a Pin, Relation)>) -> Self {
        let mut all = Self::default();
        for (pin, relation) in pins {
            for spot in pin.spelling.spots() {
                let span = spot.range();
                all.0.entry(&spot.path).or_default().push(Piece {
                    span,
                    relation,
                    pin,
                });
            }
        }
        for pieces in all.0.values_mut() {
            pieces.sort_by_key(|piece| piece.span.start);
        }
        all
    }

    pub fn in_file(&self, path: &TreePath) -> &[Piece<'a>] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// The pieces that overlap `span` of the file at `path`.
    pub fn within(&self, path: &TreePath, span: Range<usize>) -> impl Iterator<Item = &Piece<'a>> {
        let pieces = self.in_file(path);
        let after = pieces.partition_point(|piece| piece.span.start < span.end);
        pieces[..after]
            .iter()
            .rev()
            .take_while(move |piece| piece.span.end > span.start)
    }
}
