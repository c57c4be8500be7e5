//! YAML and JSON as trees whose scalars keep their place. The one user of the parser crate.

mod alias;
mod node;
mod number;
mod scalar;
mod scalars;
mod stream;
mod tree;

pub use node::Node;
pub use number::number_read_back;
pub use scalars::{Step, each_scalar};
pub use stream::documents;
pub use tree::{MAX_NESTING, Tree, YamlError};
