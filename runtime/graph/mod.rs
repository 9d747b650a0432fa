//! A run: an enum of stages, one state, and one function that picks the next stage.

mod conformance;
mod dialogue;
mod events;
mod execute;
mod load_context;
mod locate;
mod outcome;
mod plan;
mod preflight;
mod prompts;
mod publish;
mod pull_request;
mod read_issue;
mod reflect;
mod review;
mod route;
mod session;
mod source;
mod state;
mod test;
mod test_only;
mod verify;
mod workbench;

use anyhow::Result;
pub use conformance::{Check, check_skill};
pub use events::{Event, Observer};
pub use locate::{Located, Search, locate};
pub use outcome::{Outcome, Status};
use session::{Run, Work};
pub use source::Location;
pub use state::{Plan, Stage};
pub use test_only::{TestedProject, test};
pub use verify::{Change, Verification, verify};

use crate::config::Settings;
use crate::github::{Issue, RepoName};
use crate::model::Recording;
use crate::network::Network;

/// What to fix, and how far to take it.
pub struct Request {
    pub subject: Subject,
    pub location: Location,
    pub goal: Goal,
    /// Go on although the issue is closed or has a pull request.
    pub force: bool,
    pub allow_protected_paths: bool,
    /// Answers in place of a model.
    pub recording: Option<Recording>,
}

pub enum Subject {
    /// Without `repo`, the clone's origin.
    OnGitHub {
        repo: Option<RepoName>,
        number: u64,
    },
    Given(Issue),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Only the test stage, with no model.
    Evidence,
    Plan,
    Patch,
    PullRequest {
        confirm: bool,
    },
}

/// Fails only if there is nowhere to keep a journal. Every other end is an [`Outcome`].
pub fn run(request: Request, settings: &Settings, network: &Network, observer: &dyn Observer) -> Result<Outcome> {
    let mut run = Run::start(settings, network, observer, request.goal)?;
    let result = drive(&mut run, request);
    Ok(outcome::conclude(&run, result))
}

fn drive(run: &mut Run, mut request: Request) -> Result<()> {
    // Each of the first three stages makes what the next one needs.
    run.enter(Stage::Preflight)?;
    let (site, equipment) = preflight::run(run, &mut request)?;
    run.enter(Stage::ReadIssue)?;
    read_issue::run(run, &site, &request)?;
    run.enter(Stage::LoadContext)?;
    let mut work: Work = load_context::run(run, site, equipment, &request)?;

    while let Some(stage) = route::next(&run.state) {
        run.enter(stage)?;
        match stage {
            Stage::Preflight | Stage::ReadIssue | Stage::LoadContext => {}
            Stage::Plan => plan::run(run, &mut work)?,
            Stage::ExecuteStep => execute::run(run, &mut work)?,
            Stage::Reflect => reflect::run(run),
            Stage::Test => test::run(run, &mut work)?,
            Stage::Review => review::run(run, &mut work)?,
            Stage::Publish => publish::run(run, &work, request.force)?,
        }
    }
    Ok(())
}
