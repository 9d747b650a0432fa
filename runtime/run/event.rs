//! The one stream of events that a run produces.
//!
//! The terminal shows the events as they happen. The journal stores them, and `runs show`, the
//! server and the traces read them back from there. Their JSON is a released format.

use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::records::Plan;
use super::stage::Stage;
use crate::evidence::Evidence;
use crate::github::Issue;
use crate::model::{Reply, ToolCall, ToolCallResult, Usage};
use crate::testbed::TestbedProgress;
use crate::tools::Review;

/// Something that happened in a run. A field named `total` is the run's usage up to the event.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    StageStarted {
        stage: Stage,
        cycle: u32,
    },
    /// A stopped run goes on. It repeats the first three stages, and then continues at `stage`.
    Resumed {
        #[serde(rename = "from")]
        stage: Stage,
        total: Usage,
        /// Whether `runs resume` or `runs publish` did this, and not a server.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        by_command_line: bool,
    },
    /// The usage has grown without a reply in this journal, through attempts or embeddings.
    Spent {
        total: Usage,
    },
    Note {
        text: String,
    },
    Warning {
        text: String,
    },
    /// The repository has been found, and the sandbox works.
    Ready {
        #[serde(rename = "repo")]
        repository: String,
        base: String,
        /// It is `None` for a command that uses no model.
        model: Option<String>,
        sandbox: String,
    },
    IssueRead {
        issue: Issue,
        /// The number of the pull request that the run follows up, if it does.
        follows_up: Option<u64>,
    },
    RunnerChosen {
        project: String,
        runner: String,
        reason: String,
    },
    /// The model was sent `text`, besides any results of its calls.
    Prompted {
        text: String,
    },
    Replied {
        model: String,
        reply: Reply,
        total: Usage,
    },
    /// A reply did not arrive whole, and is estimated to have used `usage`.
    ReplyLost {
        usage: Usage,
        total: Usage,
    },
    ToolCalled {
        call: ToolCall,
    },
    ToolAnswered {
        tool: String,
        result: ToolCallResult,
    },
    /// One tool call made the change `diff`.
    Edited {
        diff: String,
    },
    Planned {
        plan: Plan,
    },
    /// The model starts step `number` of `count`.
    StepStarted {
        number: usize,
        count: usize,
        step: String,
    },
    /// A cycle's steps are done, and the patch changes `files`.
    Reflected {
        steps: Vec<StepRecord>,
        files: Vec<String>,
    },
    /// Set-up or a run of the tests has made progress.
    Testing {
        progress: TestbedProgress,
    },
    Measured {
        evidence: Box<Evidence>,
    },
    Reviewed {
        review: Review,
    },
    Finished {
        outcome: Box<Outcome>,
    },
    /// A line of a journal that is none of the above, such as an event of a later release.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// The run's usage up to this event, if the event carries it.
    pub fn total_usage(&self) -> Option<Usage> {
        match self {
            Self::Resumed { total, .. }
            | Self::Spent { total }
            | Self::Replied { total, .. }
            | Self::ReplyLost { total, .. } => Some(*total),
            _ => None,
        }
    }
}

/// One step of a plan, beside the model's summary of what it did for the step.
#[derive(Serialize, Deserialize)]
pub struct StepRecord {
    pub planned: String,
    pub done: String,
}

/// Whoever watches a run as it happens, such as the terminal.
pub trait Observer {
    /// Is called for each event, in order.
    fn on_event(&self, event: &Event);

    /// Asks whether to publish `diff` as a pull request named `title`.
    fn confirm(&self, title: &str, diff: &str) -> bool;
}
