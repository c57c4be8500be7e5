//! Files as text, places in them, and edits to their bytes.

pub mod archive;
mod document;
mod edit;
mod encoding;
mod marks;
mod path;
mod spot;
mod store;
mod traced;

pub use document::{Document, Place};
pub use edit::{Edit, splice};
pub use encoding::decode;
pub use marks::Mark;
pub use path::TreePath;
pub use spot::Spot;
pub use store::{MAX_FILE_BYTES, ReadError, SKIPPED_FOLDERS, Store};
pub use traced::{Form, Traced};

/// The lines of `text`, each with its byte offset and without its ending.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    text.split_inclusive('\n').map(move |line| {
        let start = offset;
        offset += line.len();
        (start, line.trim_end_matches(['\n', '\r']))
    })
}
