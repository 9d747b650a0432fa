//! All that a run knows, apart from the conversation and the files.

use std::path::PathBuf;

use serde::Serialize;

use crate::evidence::{Evidence, Verdict};
use crate::github::Issue;
use crate::model::Usage;
use crate::plugin::situation;
use crate::text;
use crate::tools::{Review, ReviewVerdict};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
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

#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    pub summary: String,
    pub steps: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct State {
    pub stage: Stage,
    /// From 1, once planning has begun.
    pub cycle: u32,
    pub cycles: u32,
    pub plan_only: bool,
    /// The evidence alone decides, as no model takes part.
    pub unreviewed: bool,
    pub issue: Issue,
    pub plan: Plan,
    /// The model's summary of each step of `plan` that it has finished.
    pub done: Vec<String>,
    /// The model's reason for not going on.
    pub declined: Option<String>,
    /// Of the patch as it stands. An edit clears it, and the review.
    pub evidence: Option<Evidence>,
    pub review: Option<Review>,
    pub patch: Option<PathBuf>,
    pub files: Vec<String>,
    /// A submodule that the model tried to change.
    pub submodule: Option<PathBuf>,
    pub branch: Option<String>,
    pub pr_url: Option<String>,
    /// Why a patch that could have been published was not.
    pub withheld: Option<String>,
    pub usage: Usage,
}

impl State {
    pub fn approved(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.verdict == ReviewVerdict::Approved)
    }

    /// What tools may know of the run.
    pub fn situation(&self) -> situation::Situation {
        let (Issue { number, title, body, comments, .. }, Plan { summary, steps }) =
            (self.issue.clone(), self.plan.clone());
        let comments = comments.into_iter().map(|own| situation::Comment { author: own.author, body: own.body });
        situation::Situation {
            stage: match self.stage {
                Stage::Plan => situation::Stage::Plan,
                Stage::ExecuteStep => situation::Stage::ExecuteStep,
                _ => situation::Stage::LoadContext,
            },
            issue: situation::Issue { number, title, body, comments: comments.collect() },
            plan: (!steps.is_empty()).then_some(situation::Plan { summary, steps, done: self.done.len() as u32 }),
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
                (Verdict::Unverified, format!("The review still objects: {}", text::headline(feedback, 300)))
            }
            Some(verdict) => verdict,
            None => (Verdict::Failed, "The patch was not tested.".into()),
        }
    }
}
