//! The commands that do not run the graph. None of them needs a model. `cli` parses their flags
//! and prints their results.

mod conformance;
mod explain;
mod grade;
mod harm;
mod init;
mod locate;
mod test;
mod verify;
mod working_copy;

pub use conformance::{Check, check_skill};
pub use explain::explain;
pub use grade::{AcceptedFix, grade};
pub use harm::{Harm, find_harm};
pub use init::{InitRequest, Initialised, init};
pub use locate::{LocateRequest, LocatedFile, locate};
pub use test::{TestedProject, test};
pub use verify::{Change, Posts, Verification, VerifyRequest, verify};
