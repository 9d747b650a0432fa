//! What the host exchanges with a tool plugin, the kind that gives the model more tools.

/// The description of one tool that a plugin offers to the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spec {
    pub name: String,
    pub description: String,
    /// This is a JSON Schema for the tool's arguments, as text that nobody has checked yet.
    pub parameters: String,
}

/// The facts about the current run that a tool may read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Situation {
    pub stage: Stage,
    pub issue: Issue,
    /// This is `None` until the model has submitted a plan.
    pub plan: Option<Plan>,
    /// This is how the run would end, if the patch has been tested and not edited since.
    pub status: Option<Status>,
}

impl Situation {
    /// Returns a situation that reveals nothing, for calls that are not part of a run.
    pub fn empty() -> Self {
        let issue = Issue {
            number: None,
            title: String::new(),
            body: String::new(),
            comments: Vec::new(),
        };
        Self {
            stage: Stage::LoadContext,
            issue,
            plan: None,
            status: None,
        }
    }
}

/// A stage as the WIT names it to a tool plugin. The graph's stages are `run::Stage`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "tools run in only some of the WIT's stages")]
pub enum Stage {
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

/// A way in which a run can end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "a live run has only some of the WIT's statuses")]
pub enum Status {
    Verified,
    Unverified,
    Failed,
    Declined,
    Planned,
    Error,
}

/// The issue that the run is solving. Its text is untrusted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Issue {
    /// This is `None` for an issue that was read from a file.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    pub comments: Vec<Comment>,
}

/// A comment on the [`Issue`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub author: String,
    pub body: String,
}

/// The plan that the model submitted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    pub summary: String,
    pub steps: Vec<String>,
    /// This counts the steps that are finished.
    pub done: u32,
}
