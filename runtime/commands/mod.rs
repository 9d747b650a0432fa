//! The commands that need no model, and so do not run the graph. `cli` parses their flags and
//! prints their results.

mod conformance;
mod grade;
mod locate;
mod measurement;
mod test;
mod verify;

pub use conformance::{Check, check_skill};
pub use grade::{AcceptedFix, grade};
pub use locate::{LocateRequest, LocatedFile, locate};
pub use test::{TestedProject, test};
pub use verify::{Change, VerifyRequest, verify};
