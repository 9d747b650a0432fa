//! Version 1 of the checkpoint format. Its field names are released, and never change.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Flags;
use crate::evidence::Evidence;
use crate::github::{Issue, RepoName};
use crate::model::Usage;
use crate::run::challenge::Challenge;
use crate::run::dialogue::Dialogue;
use crate::run::outcome::Attempt;
use crate::run::records::{FollowUpRound, PinnedBase, Plan, Push};
use crate::run::request::Request;
use crate::run::spending::Spent;
use crate::run::stage::{Phase, Stage};
use crate::run::state::State;
use crate::tools::Review;

pub const VERSION: u64 = 1;

/// The whole of `checkpoint.json`.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    pub version: u64,
    pub server_url: String,
    pub flags: Flags,
    pub request: Request,
    pub state: StoredState,
}

/// The stored form of [`State`], whose fields say what these mean.
///
/// A missing field takes its default, so a new field whose default suits old runs needs no new
/// version.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredState {
    stage: Stage,
    phase: Phase,
    start: Option<PinnedBase>,
    cycle: u32,
    cycles: u32,
    plan_only: bool,
    unreviewed: bool,
    issue: Issue,
    follow_up: Option<FollowUpRound>,
    dialogue: Option<Dialogue>,
    review_dialogue: Option<Dialogue>,
    challenge: Option<Challenge>,
    plan: Plan,
    cached_plans: Vec<String>,
    done: Vec<String>,
    complained: bool,
    declined: Option<String>,
    evidence: Option<Evidence>,
    review: Option<Review>,
    objections: Vec<String>,
    tree: Option<String>,
    patch: Option<PathBuf>,
    files: Vec<String>,
    left_out_files: Vec<String>,
    submodule: Option<PathBuf>,
    attempts: Vec<Attempt>,
    fork: Option<RepoName>,
    push: Option<Push>,
    published: bool,
    branch: Option<String>,
    pr_url: Option<String>,
    withheld: Option<String>,
    unconfirmed: bool,
    usage: Usage,
    spent: Spent,
}

impl From<State> for StoredState {
    fn from(state: State) -> Self {
        Self {
            stage: state.stage.reported_as(),
            phase: state.phase,
            start: state.pinned_base,
            cycle: state.cycle,
            cycles: state.max_cycles,
            plan_only: state.plan_only,
            unreviewed: state.skips_review,
            issue: state.issue,
            follow_up: state.follow_up,
            dialogue: state.dialogue,
            review_dialogue: state.review_dialogue,
            challenge: state.challenge,
            plan: state.plan,
            cached_plans: state.cached_plan_keys,
            done: state.step_summaries,
            complained: state.has_shown_complaints,
            declined: state.decline_reason,
            evidence: state.evidence,
            review: state.review,
            objections: state.objections,
            tree: state.patched_tree_id,
            patch: state.patch_path,
            files: state.changed_files,
            left_out_files: state.left_out_files,
            submodule: state.refused_submodule,
            attempts: state.attempts,
            fork: state.fork,
            push: state.push,
            published: state.is_published,
            branch: state.branch,
            pr_url: state.pr_url,
            withheld: state.withheld_reason,
            unconfirmed: state.awaits_confirmation,
            usage: state.usage,
            spent: state.spent,
        }
    }
}

impl StoredState {
    /// Rebuilds the live state of the run that was started with `request`.
    pub fn into_state(self, request: &Request) -> State {
        let has_several_attempts = request.attempts > 1;
        // Two stages are stored under another's name, and the rest of the state tells them apart.
        let stage = match self.stage {
            Stage::ExecuteStep if has_several_attempts => Stage::Attempts,
            Stage::Test if self.review.is_some() => Stage::DropTests,
            stage => stage,
        };
        State {
            stage,
            has_several_attempts,
            phase: self.phase,
            pinned_base: self.start,
            cycle: self.cycle,
            max_cycles: self.cycles,
            plan_only: self.plan_only,
            skips_review: self.unreviewed,
            requirement: None,
            issue: self.issue,
            follow_up: self.follow_up,
            dialogue: self.dialogue,
            review_dialogue: self.review_dialogue,
            challenge: self.challenge,
            plan: self.plan,
            cached_plan_keys: self.cached_plans,
            step_summaries: self.done,
            has_shown_complaints: self.complained,
            decline_reason: self.declined,
            evidence: self.evidence,
            review: self.review,
            objections: self.objections,
            patched_tree_id: self.tree,
            patch_path: self.patch,
            changed_files: self.files,
            left_out_files: self.left_out_files,
            refused_submodule: self.submodule,
            attempts: self.attempts,
            fork: self.fork,
            push: self.push,
            is_published: self.published,
            branch: self.branch,
            pr_url: self.pr_url,
            withheld_reason: self.withheld,
            awaits_confirmation: self.unconfirmed,
            usage: self.usage,
            spent: self.spent,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::run::released_samples;
    use crate::run::request::{Goal, Location, Subject};
    use crate::tools::ReviewVerdict;

    /// This fails if a stored field is renamed at any depth, which serde would let pass silently.
    #[test]
    fn a_released_checkpoint_is_written_back_whole() {
        for text in released_samples::read("checkpoint.json") {
            let released: Value = serde_json::from_str(&text).unwrap();

            let mut checkpoint: Checkpoint = serde_json::from_value(released.clone()).unwrap();
            checkpoint.state = checkpoint.state.into_state(&checkpoint.request).into();

            let written = serde_json::to_value(&checkpoint).unwrap();
            released_samples::assert_nothing_lost(&released, &written, "checkpoint");
        }
    }

    #[test]
    fn stages_that_share_a_stored_name_come_back_as_themselves() {
        let review = Review {
            verdict: ReviewVerdict::Approved,
            feedback: String::new(),
            title: String::new(),
            summary: String::new(),
        };
        let location = Location {
            path: None,
            current_folder: PathBuf::new(),
        };
        let mut request = Request::new(Subject::Given(Issue::default()), location, Goal::Patch);

        // The columns are the stage, the number of attempts, the review and the stored name.
        let cases = [
            (Stage::ExecuteStep, 1, None, "execute_step"),
            (Stage::Attempts, 3, None, "execute_step"),
            (Stage::Test, 1, None, "test"),
            (Stage::DropTests, 1, Some(review), "test"),
        ];
        for (stage, attempts, review, stored_name) in cases {
            request.attempts = attempts;
            let stored = StoredState::from(State {
                stage,
                review,
                ..State::default()
            });

            assert_eq!(serde_json::to_value(&stored).unwrap()["stage"], stored_name);
            assert_eq!(stored.into_state(&request).stage, stage);
        }
    }
}
