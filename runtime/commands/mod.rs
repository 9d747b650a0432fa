//! The commands that do not run the graph. None of them needs a model.
//! `cli` parses their flags and
//! prints their results.

mod conformance;
mod explain;
mod grade;
mod init;
mod locate;
mod measurement;
mod test;
mod verify;
mod working_copy;

pub use conformance::{Check, check_skill};
pub use explain::explain;
pub use grade::{AcceptedFix, grade};
pub use init::{InitRequest, Initialised, init};
pub use locate::{LocateRequest, LocatedFile, locate};
pub use test::{TestedProject, test};
pub use verify::{Change, VerifyRequest, verify};
