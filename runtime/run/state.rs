//! Everything that a run knows, apart from its files.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::challenge::Challenge;
use super::dialogue::Dialogue;
use super::outcome::Attempt;
use super::records::{FollowUpRound, PinnedBase, Plan, Push};
use super::spending::Spent;
use super::stage::{Phase, Stage};
use crate::evidence::{self, Evidence, RequirementResult, Verdict};
use crate::github::{Issue, RepoName};
use crate::model::{Conversation, Usage};
use crate::text;
use crate::tools::{Review, ReviewVerdict};

const MAX_OBJECTION_BYTES: usize = 300;

/// The state that every stage reads and changes, and that the routing decides by.
///
/// `checkpoint/v1.rs` says how it is stored, so these fields can be renamed freely.
#[derive(Clone, Default)]
pub struct State {
    pub stage: Stage,
    pub phase: Phase,
    /// The commit that the run started from. It is set once the issue has been read.
    pub pinned_base: Option<PinnedBase>,
    /// The current cycle of planning, editing, testing and review. It is 0 before the first plan.
    pub cycle: u32,
    pub max_cycles: u32,
    /// Whether the run starts several attempts and adopts the best, without planning itself.
    pub has_several_attempts: bool,
    /// Whether the run ends with its plan.
    pub plan_only: bool,
    /// Whether the evidence alone decides, because no model takes part.
    pub skips_review: bool,
    pub issue: Issue,
    /// The feedback to answer, if the run follows up a pull request.
    pub follow_up: Option<FollowUpRound>,

    /// The one dialogue that plans and executes.
    pub dialogue: Option<Dialogue>,
    /// The reviewer's dialogue, while the review is going on.
    pub review_dialogue: Option<Dialogue>,
    /// The challenge, if the user asked for one.
    pub challenge: Option<Challenge>,
    pub plan: Plan,
    /// The keys under which a fleet's cache holds this run's plans.
    pub cached_plan_keys: Vec<String>,
    /// The model's summary of each step of `plan` that it has finished.
    pub step_summaries: Vec<String>,
    /// Whether the model has been shown the complaints of a formatter or a check in this step.
    pub has_shown_complaints: bool,
    /// The model's reason, if it has declined to go on.
    pub decline_reason: Option<String>,

    /// The evidence for the patch as it stands. Any edit clears it.
    pub evidence: Option<Evidence>,
    /// Whether the evidence is enough for `verify`. No other command has a requirement.
    pub requirement: Option<RequirementResult>,
    /// The review of the patch as it stands. Any edit clears it.
    pub review: Option<Review>,
    /// The feedback of each review that asked for more work, oldest first.
    pub objections: Vec<String>,
    /// The id of the git tree with the patch applied. It is `None` while the patch is empty.
    pub patched_tree_id: Option<String>,
    /// Where `patch.diff` is stored.
    pub patch_path: Option<PathBuf>,
    pub changed_files: Vec<String>,
    /// The new files that the model's commands made, and that are not in the patch.
    pub left_out_files: Vec<String>,
    /// A submodule that the model tried to change, which it may not.
    pub refused_submodule: Option<PathBuf>,
    /// How each attempt ended, if the run made several.
    pub attempts: Vec<Attempt>,

    /// The fork that gets the branch, if the token cannot push to the repository itself.
    pub fork: Option<RepoName>,
    /// The push. It is stored before it is made, so that a resumed run can look for it.
    pub push: Option<Push>,
    pub is_published: bool,
    /// The branch, once it is on GitHub.
    pub branch: Option<String>,
    pub pr_url: Option<String>,
    /// Why the patch was not published, if the run came as far as publishing.
    pub withheld_reason: Option<String>,
    /// Whether the patch was withheld only because nobody has confirmed it.
    pub awaits_confirmation: bool,

    /// The tokens and the cost, as they are reported.
    pub usage: Usage,
    /// The figures that count against the budget.
    pub spent: Spent,
}

impl State {
    /// Whether a stage that needs the model and the sandbox is still to come.
    pub fn needs_model(&self) -> bool {
        let is_unfinished = matches!(self.phase, Phase::Entered | Phase::Instructed);
        is_unfinished && self.stage != Stage::Publish
    }

    /// Whether the review approved the patch as it stands.
    pub fn is_approved(&self) -> bool {
        self.review
            .as_ref()
            .is_some_and(|review| review.verdict == ReviewVerdict::Approved)
    }

    /// What the review asked for. It is empty if there was no review.
    pub fn review_feedback(&self) -> &str {
        self.review.as_ref().map_or("", |review| &review.feedback)
    }

    /// The verdict of the evidence, which the review can lower and never raise.
    pub fn verdict(&self) -> Verdict {
        self.verdict_and_reason().0
    }

    /// The reason for [`Self::verdict`], as a sentence.
    pub fn verdict_reason(&self) -> String {
        self.verdict_and_reason().1
    }

    fn verdict_and_reason(&self) -> (Verdict, String) {
        let Some(evidence) = &self.evidence else {
            return (Verdict::Failed, "The patch was not tested.".into());
        };
        let (verdict, reason) = evidence::verdict(evidence);
        if let Some(reason) = self.requirement.as_ref().and_then(|it| it.reword(&reason)) {
            return (verdict, reason);
        }

        let review_objects = !self.skips_review && !self.is_approved();
        if verdict == Verdict::Verified && review_objects {
            if self.review.is_none() {
                return (Verdict::Unverified, "The review gave no verdict.".into());
            }
            let objection = text::first_line(self.review_feedback(), MAX_OBJECTION_BYTES);
            let reason = format!("The review still objects: {objection}");
            return (Verdict::Unverified, reason);
        }
        (verdict, reason)
    }

    /// Whether the run has a challenge whose tests are still to be written.
    pub fn needs_challenge(&self) -> bool {
        let challenge = self.challenge.as_ref();
        challenge.is_some_and(|challenge| !challenge.is_written())
    }

    /// The reviewer's or the challenger's dialogue, while there is one.
    pub fn separate_dialogue(&self) -> Option<&Dialogue> {
        let challenge_dialogue = || self.challenge.as_ref()?.dialogue.as_ref();
        self.review_dialogue.as_ref().or_else(challenge_dialogue)
    }

    /// [`Self::separate_dialogue`], or else the dialogue that plans and executes.
    pub fn active_dialogue(&mut self) -> Result<&mut Dialogue> {
        let challenge = self.challenge.as_mut();
        self.review_dialogue
            .as_mut()
            .or(challenge.and_then(|challenge| challenge.dialogue.as_mut()))
            .or(self.dialogue.as_mut())
            .context("no conversation has begun")
    }

    /// The conversation of [`Self::active_dialogue`], for reading.
    pub fn active_conversation(&self) -> Result<&Conversation> {
        let dialogue = self.separate_dialogue().or(self.dialogue.as_ref());
        Ok(&dialogue.context("no conversation has begun")?.conversation)
    }

    /// Records that the current stage gives its instruction, and returns whether that is new.
    ///
    /// It returns `false` in a resumed stage, whose instruction is in the dialogue already.
    pub fn start_instructing(&mut self) -> bool {
        let is_new = self.phase == Phase::Entered;
        self.phase = Phase::Instructed;
        is_new
    }

    /// Forgets the evidence and the review, which hold only for the patch that they saw.
    pub fn clear_evidence_and_review(&mut self) {
        self.evidence = None;
        self.review = None;
    }

    /// Takes over the result of the winning attempt, apart from its patch.
    pub fn adopt_result_of(&mut self, winner: Self) {
        self.plan = winner.plan;
        self.step_summaries = winner.step_summaries;
        self.cycle = winner.cycle;
        self.refused_submodule = winner.refused_submodule;
        self.evidence = winner.evidence;
        self.review = winner.review;
        self.decline_reason = winner.decline_reason;
    }
}
