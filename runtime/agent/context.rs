//! What the model works with once the project is set up.

use anyhow::Result;

use super::budget::count_embeddings;
use super::findings;
use crate::evidence::Verdict;
use crate::model::Model;
use crate::plugin::types::tool;
use crate::run::{Run, Stage, State};
use crate::skills::BackgroundDiscovery;
use crate::testbed::FileRoleOverrides;
use crate::tools::{Action, ParsedCall, Toolbox};
use crate::workspace::Tree;

const MAX_STORED_LEFT_OUT_FILES: usize = 1000;

/// The text that answers a tool call. `Err` tells the model that the call failed, and the run
/// goes on.
pub type ToolAnswer = Result<String, String>;

/// The models and the tools of the stages from planning to review.
///
/// None of this is stored. A resumed run builds it again in the `load_context` stage.
pub struct AgentContext {
    pub model: Model,
    /// The model that reviews, if the user named a second one.
    pub reviewer: Option<Model>,
    pub toolbox: Toolbox,
    /// The tree that the patch applies to: the base, or in a follow-up the pull request's head.
    pub parent_tree: Tree,
    /// The paths that the repository's settings declare to be tests or code.
    pub overrides: FileRoleOverrides,
    /// The dialogue's number of fresh starts when a tool was last used.
    pub seen_fresh_starts: u32,
    /// Is held so that the search for skills can go on until the work is done.
    pub _discovery: BackgroundDiscovery,
}

impl AgentContext {
    /// Carries out a call that reads, edits or runs something.
    pub fn act(&mut self, run: &mut Run, action: &Action) -> Result<ToolAnswer> {
        // Tools show each of the repository's instruction files once. A fresh conversation has
        // seen none of them.
        let dialogue = run.state.dialogue.as_ref();
        let fresh_starts = dialogue.map_or(0, |dialogue| dialogue.fresh_starts);
        if fresh_starts != self.seen_fresh_starts {
            self.seen_fresh_starts = fresh_starts;
            self.toolbox.reset_instructions();
        }
        let previous_tree = self.toolbox.draft.tree.id();
        let answer =
            self.toolbox
                .run_action(action, &situation(&run.state), &run.session().progress())?;

        if let Some(usage) = self.toolbox.take_embedding_usage() {
            count_embeddings(run, usage);
        }

        let has_changed_patch = self.toolbox.draft.tree.id() != previous_tree;
        let dialogue = run.state.active_dialogue()?;
        findings::record(dialogue, &self.toolbox.findings, has_changed_patch);
        self.store_left_out_files(&mut run.state);
        Ok(answer)
    }

    /// Carries out a call in a conversation other than the author's, which may only read.
    pub fn read(&mut self, run: &Run, call: &ParsedCall, closing_tool: &str) -> Result<ToolAnswer> {
        match call {
            ParsedCall::Act(action) if action.only_reads() => {
                let situation = situation(&run.state);
                self.toolbox
                    .dispatch(action, &situation, &run.session().progress())
            }
            _ => Ok(Err(format!(
                "You do not have that tool. End your work with {closing_tool}."
            ))),
        }
    }

    /// Copies the list of left-out files into `state`, for the report and for a resumed run.
    pub fn store_left_out_files(&self, state: &mut State) {
        let paths = self.toolbox.draft.left_out_files.iter();
        let names = paths.map(|path| path.to_string_lossy().into_owned());
        state.left_out_files = names.take(MAX_STORED_LEFT_OUT_FILES).collect();
    }
}

/// Gives the part of the state that plugin tools may see.
pub fn situation(state: &State) -> tool::Situation {
    let stage = match state.stage {
        Stage::Plan => tool::Stage::Plan,
        Stage::ExecuteStep => tool::Stage::ExecuteStep,
        _ => tool::Stage::LoadContext,
    };
    let comments = state.issue.comments.iter().map(|comment| tool::Comment {
        author: comment.author.clone(),
        body: comment.body.clone(),
    });
    let issue = tool::Issue {
        number: state.issue.number,
        title: state.issue.title.clone(),
        body: state.issue.body.clone(),
        comments: comments.collect(),
    };
    let has_plan = !state.plan.steps.is_empty();
    let plan = has_plan.then(|| tool::Plan {
        summary: state.plan.summary.clone(),
        steps: state.plan.steps.clone(),
        done: state.step_summaries.len() as u32,
    });
    let status = state.evidence.is_some().then(|| match state.verdict() {
        Verdict::Verified => tool::Status::Verified,
        Verdict::Unverified => tool::Status::Unverified,
        Verdict::Failed => tool::Status::Failed,
    });
    tool::Situation {
        stage,
        issue,
        plan,
        status,
    }
}
