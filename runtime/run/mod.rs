//! The data of a run: what was asked, what is known so far, the events, and how it ended.
//!
//! This module decides nothing about the order of stages. That is the job of `graph`.

mod active_run;
mod challenge;
mod checkpoint;
mod dialogue;
mod event;
mod history;
mod outcome;
mod records;
#[cfg(test)]
mod released_samples;
mod repository;
mod request;
mod session;
mod spending;
mod stage;
mod state;

pub use active_run::Run;
pub use challenge::{Challenge, ChallengeFile};
pub use checkpoint::{StoppedRun, has_checkpoint, stored_patched_tree};
pub use dialogue::{Dialogue, ReplyHistory};
pub use event::{Event, Observer, StepRecord};
pub use history::{History, HistoryStatus, JournalEntry, StageRecord};
pub use outcome::{Attempt, Outcome, Status};
pub use records::{FollowUpRound, PinnedBase, Plan, Push};
pub use repository::{RunRepository, Upstream};
pub use request::{Goal, Location, Request, Subject};
pub use session::Session;
pub use spending::Spent;
pub use stage::{Phase, Stage};
pub use state::State;
