//! The interfaces that a 0.1 plugin imports. Each function forwards to [`CallState`], and converts
//! the answer to the generated types.

use super::generated::runner::patchproof::skill::{log, repo, syntax};
use super::generated::tool::patchproof::skill::{edit, process, run};
use crate::plugin::call_state::CallState;
use crate::plugin::effects::Effect;
use crate::plugin::types::syntax::Capture;
use crate::plugin::types::tool::{Comment, Issue, Plan, Situation, Stage, Status};

impl repo::Host for CallState {
    fn find(&mut self, globs: Vec<String>) -> Vec<String> {
        self.find_files(globs)
    }

    fn read(&mut self, paths: Vec<String>) -> Vec<Option<Vec<u8>>> {
        self.read_files(&paths)
    }
}

impl log::Host for CallState {
    fn write(&mut self, message: String) {
        self.log(&message);
    }
}

impl syntax::Host for CallState {
    fn query(
        &mut self,
        language: String,
        source: String,
        query: String,
    ) -> Result<Vec<Vec<syntax::Capture>>, String> {
        let matches = self.query_syntax(&language, &source, &query)?;
        let convert_match = |captures: Vec<Capture>| captures.into_iter().map(Into::into).collect();
        Ok(matches.into_iter().map(convert_match).collect())
    }
}

impl run::Host for CallState {
    fn current(&mut self) -> run::Situation {
        self.situation().into()
    }
}

impl edit::Host for CallState {
    fn replace(&mut self, path: String, old: String, new: String) -> Result<String, String> {
        let output = self.request_effect(Effect::Replace { path, old, new })?;
        Ok(output.text)
    }

    fn write(&mut self, path: String, contents: String) -> Result<String, String> {
        let output = self.request_effect(Effect::Write { path, contents })?;
        Ok(output.text)
    }

    fn delete(&mut self, path: String) -> Result<String, String> {
        let output = self.request_effect(Effect::Delete { path })?;
        Ok(output.text)
    }
}

impl process::Host for CallState {
    fn run(&mut self, command: Vec<String>) -> Result<process::Finished, String> {
        let output = self.request_effect(Effect::Run { command })?;
        Ok(process::Finished {
            exit_status: output.exit_status,
            output: output.text,
        })
    }
}

impl From<Capture> for syntax::Capture {
    fn from(capture: Capture) -> Self {
        Self {
            name: capture.name,
            start: capture.start,
            end: capture.end,
        }
    }
}

impl From<Situation> for run::Situation {
    fn from(situation: Situation) -> Self {
        Self {
            stage: situation.stage.into(),
            issue: situation.issue.into(),
            plan: situation.plan.map(Into::into),
            status: situation.status.map(Into::into),
        }
    }
}

impl From<Stage> for run::Stage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Preflight => Self::Preflight,
            Stage::ReadIssue => Self::ReadIssue,
            Stage::LoadContext => Self::LoadContext,
            Stage::Plan => Self::Plan,
            Stage::ExecuteStep => Self::ExecuteStep,
            Stage::Reflect => Self::Reflect,
            Stage::Test => Self::Test,
            Stage::Review => Self::Review,
            Stage::Publish => Self::Publish,
        }
    }
}

impl From<Status> for run::Status {
    fn from(status: Status) -> Self {
        match status {
            Status::Verified => Self::Verified,
            Status::Unverified => Self::Unverified,
            Status::Failed => Self::Failed,
            Status::Declined => Self::Declined,
            Status::Planned => Self::Planned,
            Status::Error => Self::Error,
        }
    }
}

impl From<Issue> for run::Issue {
    fn from(issue: Issue) -> Self {
        Self {
            number: issue.number,
            title: issue.title,
            body: issue.body,
            comments: issue.comments.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Comment> for run::Comment {
    fn from(comment: Comment) -> Self {
        Self {
            author: comment.author,
            body: comment.body,
        }
    }
}

impl From<Plan> for run::Plan {
    fn from(plan: Plan) -> Self {
        Self {
            summary: plan.summary,
            steps: plan.steps,
            done: plan.done,
        }
    }
}
