//! Git and files: the host's own git directory, trees in it, and the private copy that commands see.

mod apply;
mod checkout;
pub mod clean;
mod copy;
mod disposable_git;
mod files;
mod objects;
mod pack;
mod reader;
mod remote;
mod scratch;
mod submodules;
mod transport;
mod tree;

pub use checkout::Checkout;
pub use copy::PrivateCopy;
pub use files::Files;
pub use git2::Oid;
pub use objects::Objects;
pub use remote::{Refused, Remote};
pub use scratch::{Scratch, copy_folder, empty_folder};
pub use tree::{Entry, Tree, USUAL_CONTEXT, glob_set};
