//! The one stream that a run produces. The journal and the terminal both read it.

use serde::Serialize;

use super::{Outcome, Plan, Stage};
use crate::evidence::Evidence;
use crate::github::Issue;
use crate::model::{Call, CallResult, Reply, Usage};
use crate::testbed::Progress;
use crate::tools::Review;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    StageStarted {
        stage: Stage,
        cycle: u32,
    },
    /// `stage` is where it goes on, after passing through the first three again.
    Resumed {
        #[serde(rename = "from")]
        stage: Stage,
        total: Usage,
    },
    /// What the attempts have spent together.
    Spent {
        total: Usage,
    },
    Note {
        text: &'a str,
    },
    Warning {
        text: &'a str,
    },
    Ready {
        #[serde(rename = "repo")]
        repository: &'a str,
        base: String,
        model: Option<String>,
        sandbox: &'a str,
    },
    IssueRead {
        issue: &'a Issue,
        /// The pull request that the run follows up.
        follows_up: Option<u64>,
    },
    RunnerChosen {
        project: &'a str,
        runner: &'a str,
        reason: &'a str,
    },
    /// Text sent to the model besides tool results.
    Prompted {
        text: &'a str,
    },
    /// `total` is the run's usage so far.
    Replied {
        model: String,
        reply: &'a Reply,
        total: Usage,
    },
    ToolCalled {
        call: &'a Call,
    },
    ToolAnswered {
        tool: &'a str,
        result: &'a CallResult,
    },
    /// `diff` is what one call changed.
    Edited {
        diff: &'a str,
    },
    Planned {
        plan: &'a Plan,
    },
    StepStarted {
        number: usize,
        count: usize,
        step: &'a str,
    },
    Reflected {
        steps: Vec<StepRecord<'a>>,
        files: &'a [String],
    },
    Testing {
        progress: &'a Progress,
    },
    Measured {
        evidence: &'a Evidence,
    },
    Reviewed {
        review: &'a Review,
    },
    Finished {
        outcome: &'a Outcome,
    },
}

#[derive(Serialize)]
pub struct StepRecord<'a> {
    pub planned: &'a str,
    pub done: &'a str,
}

/// Whoever watches a run.
pub trait Observer {
    fn notice(&self, event: &Event);

    /// Whether to publish `diff` under `title`.
    fn confirm(&self, title: &str, diff: &str) -> bool;
}
