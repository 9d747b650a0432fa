//! All that a run knows, apart from the files. Checkpoints store it, so a change must keep old ones readable.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::attempts::Attempt;
use super::budget::Spent;
use super::dialogue::Dialogue;
use super::follow_up::Round;
use super::publish::Push;
use crate::evidence::{Evidence, Verdict};
use crate::github::{Issue, RepoName};
use crate::model::Usage;
use crate::plugin::situation;
use crate::text;
use crate::tools::{Review, ReviewVerdict};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Preflight,
    ReadIssue,
    LoadContext,
    Plan,
    ExecuteStep,
    Reflect,
    Test,
    Review,
    Publish,
}

/// How far the current stage has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Entered,
    Instructed,
    /// No stage follows.
    Done,
    /// GitHub has been answered too.
    Ended,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub base: String,
    pub base_name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    pub summary: String,
    pub steps: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub stage: Stage,
    pub phase: Phase,
    /// Set once the issue is read.
    pub start: Option<Start>,
    /// From 1, once planning has begun.
    pub cycle: u32,
    pub cycles: u32,
    pub plan_only: bool,
    /// The evidence alone decides, as no model takes part.
    pub unreviewed: bool,
    pub issue: Issue,
    pub follow_up: Option<Round>,
    /// The one conversation that plans and executes, and the review's while that goes on.
    pub dialogue: Option<Dialogue>,
    pub review_dialogue: Option<Dialogue>,
    pub plan: Plan,
    /// The keys under which a fleet's cache has this run's plans.
    pub cached_plans: Vec<String>,
    /// The model's summary of each step of `plan` that it has finished.
    pub done: Vec<String>,
    /// Whether this step's end has been refused for what a formatter or a type checker said.
    pub complained: bool,
    /// The model's reason for not going on.
    pub declined: Option<String>,
    /// Of the patch as it stands. An edit clears it, and the review.
    pub evidence: Option<Evidence>,
    pub review: Option<Review>,
    /// The id of the patched tree, unless the patch is empty.
    pub tree: Option<String>,
    pub patch: Option<PathBuf>,
    pub files: Vec<String>,
    /// A submodule that the model tried to change.
    pub submodule: Option<PathBuf>,
    pub attempts: Vec<Attempt>,
    /// Where the branch goes, if the token cannot push to the repository itself.
    pub fork: Option<RepoName>,
    /// Stored before it is made.
    pub push: Option<Push>,
    pub published: bool,
    pub branch: Option<String>,
    pub pr_url: Option<String>,
    /// Why a patch that could have been published was not.
    pub withheld: Option<String>,
    /// Whether the reason is only that nobody has said yes.
    pub unconfirmed: bool,
    pub usage: Usage,
    pub spent: Spent,
}

impl State {
    pub fn needs_model(&self) -> bool {
        self.stage != Stage::Publish && matches!(self.phase, Phase::Entered | Phase::Instructed)
    }

    pub fn approved(&self) -> bool {
        self.review
            .as_ref()
            .is_some_and(|review| review.verdict == ReviewVerdict::Approved)
    }

    /// What tools may know of the run.
    pub fn situation(&self) -> situation::Situation {
        let (
            Issue {
                number,
                title,
                body,
                comments,
                ..
            },
            Plan { summary, steps },
        ) = (self.issue.clone(), self.plan.clone());
        let comments = comments.into_iter().map(|own| situation::Comment {
            author: own.author,
            body: own.body,
        });
        situation::Situation {
            stage: match self.stage {
                Stage::Plan => situation::Stage::Plan,
                Stage::ExecuteStep => situation::Stage::ExecuteStep,
                _ => situation::Stage::LoadContext,
            },
            issue: situation::Issue {
                number,
                title,
                body,
                comments: comments.collect(),
            },
            plan: (!steps.is_empty()).then_some(situation::Plan {
                summary,
                steps,
                done: self.done.len() as u32,
            }),
            status: self.evidence.as_ref().map(|_| match self.verdict().0 {
                Verdict::Verified => situation::Status::Verified,
                Verdict::Unverified => situation::Status::Unverified,
                Verdict::Failed => situation::Status::Failed,
            }),
        }
    }

    /// The evidence's verdict. The review can lower it, and never raise it.
    pub fn verdict(&self) -> (Verdict, String) {
        match self.evidence.as_ref().map(Evidence::verdict) {
            Some((Verdict::Verified, _)) if !self.approved() && !self.unreviewed => {
                let feedback = self.review.as_ref().map_or("", |review| &review.feedback);
                (
                    Verdict::Unverified,
                    format!(
                        "The review still objects: {}",
                        text::headline(feedback, 300)
                    ),
                )
            }
            Some(verdict) => verdict,
            None => (Verdict::Failed, "The patch was not tested.".into()),
        }
    }
}
