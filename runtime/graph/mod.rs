//! The graph of a run: its stages, the edges between them, and the driver that follows the edges.
//!
//! - `route.rs` holds every edge, as pure functions of the state. Start there.
//! - `stages/` has one file for each stage. A stage changes the state, and never picks the next.
//! - `drive.rs` takes a run from its start to its end. It hands the stages that need the model to
//!   `cycle.rs`, or to `attempts/` if there are several attempts.
//! - `finish.rs` turns the final state into the outcome.

mod attempts;
mod cycle;
mod drive;
mod edge;
mod finish;
mod route;
mod stages;

pub use drive::{reopen_for_publishing, resume, run};
pub use finish::conclude;
