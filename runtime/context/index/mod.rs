//! Caches what the search needs to know about a repository's files and commits.
//!
//! Every file's terms are indexed. Its outline needs a parser, so that is made only on demand. Both
//! are cached by the id of the file's git blob, which is a hash of its contents. Indexing another
//! commit or an edited tree therefore costs only the files that are new in it.

mod bag;
mod extractors;
mod file;
mod file_index;
mod history;
mod keys;
mod outline;
mod roles;
mod skip;

pub use bag::TermBag;
pub use extractors::ExtractorId;
pub use file::{Document, IndexedFile};
pub use file_index::Index;
pub use history::History;
pub use outline::{Definition, DefinitionKind};
pub use roles::Role;
