//! Takes a run through the graph, from its start or from where it stopped.

use anyhow::{Context, Result};

use super::edge::Edge;
use super::finish::conclude;
use super::route::{self, NotPublishable};
use super::stages::preflight::{self, ModelsAndSandbox};
use super::stages::{publish, read_issue};
use super::{attempts, cycle};
use crate::failure::{Failure, FailureKind};
use crate::prepare::LocalClone;
use crate::publishing;
use crate::run::{
    Goal, Outcome, Phase, Request, Run, RunRepository, Session, Stage, StoppedRun, Subject,
};

/// Carries out `request` as the new run `run_id`.
///
/// Fails only if there is nowhere to keep a journal. Every other end is an [`Outcome`].
pub fn run(session: Session, run_id: &str, request: Request) -> Result<Outcome> {
    let mut run = Run::start(session, run_id, request.clone())?;
    let result = drive(&mut run, &request);
    Ok(conclude(&run, result))
}

/// Goes on with a stopped run. One that has ended gives its outcome again.
pub fn resume(session: Session, mut stopped: StoppedRun) -> Result<Outcome> {
    check_same_server(&stopped, &session.settings.github.server_url)?;
    // The settings may hold credentials that were not known when the journal was opened.
    stopped.journal.set_redactor(&session.settings.redactor);

    let request = stopped.request;
    let mut run = Run::continue_from(session, stopped.journal, request.clone(), stopped.state);
    if run.state.phase == Phase::Ended {
        return Ok(conclude(&run, Ok(())));
    }

    // New limits, or the request to publish, must hold for the next resume too.
    run.checkpoint();
    run.announce_resumption(stopped.by_command_line);
    let result = drive(&mut run, &request);
    Ok(conclude(&run, result))
}

/// Changes a run that ended without publishing, so that [`resume`] publishes it.
pub fn reopen_for_publishing(stopped: &mut StoppedRun, confirm: bool) -> Result<()> {
    let run_id = &stopped.journal.run_id;
    let refuse = |problem: &str, hint: &str| {
        let message = format!("run {run_id} cannot be published, as {problem}");
        Err(FailureKind::Declined.error(message, hint))
    };

    let stage = match route::reopen(&stopped.state) {
        Ok(stage) => stage,
        Err(NotPublishable::NoPatch) => return refuse("it made no patch", "Start a new run."),
        Err(NotPublishable::Unfinished) => {
            let hint = format!("Run `patchproof runs resume {run_id}`.");
            return refuse("it is not finished", &hint);
        }
        Err(NotPublishable::Failed) => {
            let problem = format!("it failed. {}", stopped.state.verdict_reason());
            return refuse(&problem, "Start a new run.");
        }
    };
    let request = &mut stopped.request;
    let is_local_issue = matches!(request.subject, Subject::Given(_));
    if is_local_issue && LocalClone::find(&request.location)?.origin().is_none() {
        return refuse(
            "its clone has no origin on GitHub",
            "Add one with `git remote add origin URL`.",
        );
    }

    if let Some(stage) = stage {
        request.goal = Goal::PullRequest { confirm };
        stopped.state.stage = stage;
        stopped.state.phase = Phase::Entered;
        stopped.state.withheld_reason = None;
        stopped.state.awaits_confirmation = false;
    }
    Ok(())
}

/// The same repository name on another server would be another repository.
fn check_same_server(stopped: &StoppedRun, server_url: &str) -> Result<()> {
    let original_url = &stopped.server_url;
    let is_local_issue = matches!(stopped.request.subject, Subject::Given(_));
    if is_local_issue || original_url == server_url {
        return Ok(());
    }
    Err(FailureKind::Usage.error(
        format!("the run is for {original_url}, and the settings now name {server_url}"),
        format!("Set GITHUB_SERVER_URL={original_url}."),
    ))
}

/// What the first stages hand on to the later ones, besides the state.
#[derive(Default)]
struct Resources {
    repository: Option<RunRepository>,
    /// It is `None` in a resumed run that has only publishing left.
    models_and_sandbox: Option<ModelsAndSandbox>,
    /// Whether whoever asked for the run was allowed to. Anyone else gets no answer on GitHub.
    may_comment: bool,
}

impl Resources {
    fn repository(&mut self) -> Result<&mut RunRepository> {
        self.repository.as_mut().context("preflight has not run")
    }

    fn take_models_and_sandbox(&mut self) -> Result<ModelsAndSandbox> {
        self.models_and_sandbox
            .take()
            .context("the model is not set up")
    }
}

/// Runs the stages, and then reports on GitHub however they ended.
fn drive(run: &mut Run, request: &Request) -> Result<()> {
    let mut resources = Resources::default();
    let result = follow_edges(run, request, &mut resources);

    let mut has_more_to_post = false;
    if resources.may_comment {
        let failure = result.as_ref().err().map(Failure::from_error);
        let repository = resources.repository()?;
        has_more_to_post = !comment_on_github(run, repository, request, failure.as_ref())?;
    }
    result?;
    // A run that has not ended can be resumed, which posts what is missing.
    if !has_more_to_post {
        run.set_phase(Phase::Ended);
    }
    Ok(())
}

fn follow_edges(run: &mut Run, request: &Request, resources: &mut Resources) -> Result<()> {
    let mut next_edge = Some(route::first(&run.state));
    while let Some(edge) = next_edge {
        edge.follow(run)?;
        next_edge = run_stage(edge.stage(), run, request, resources)?;
    }
    run.set_phase(Phase::Done);
    Ok(())
}

/// Runs `stage`, and returns the edge that leaves it.
fn run_stage(
    stage: Stage,
    run: &mut Run,
    request: &Request,
    resources: &mut Resources,
) -> Result<Option<Edge>> {
    match stage {
        Stage::Preflight => {
            let repository = preflight::open_repository(run, request)?;
            if run.state.needs_model() {
                let models_and_sandbox = preflight::models_and_sandbox(run, &repository, request)?;
                resources.models_and_sandbox = Some(models_and_sandbox);
            }
            resources.repository = Some(repository);
        }
        Stage::ReadIssue => {
            read_issue::check_sender(run, resources.repository()?, request)?;
            resources.may_comment = true;
            read_issue::run(run, resources.repository()?, request)?;
        }
        // Each attempt loads a context for itself.
        Stage::LoadContext if run.state.has_several_attempts => {}
        // A run with one attempt has its challenge as part of the cycles.
        Stage::Challenge => {
            let models_and_sandbox = resources.take_models_and_sandbox()?;
            attempts::write_challenge(run, resources.repository()?, &models_and_sandbox, request)?;
            resources.models_and_sandbox = Some(models_and_sandbox);
        }
        Stage::Attempts => {
            let models_and_sandbox = resources.take_models_and_sandbox()?;
            attempts::run(run, resources.repository()?, models_and_sandbox, request)?;
        }
        Stage::Publish => publish::run(run, resources.repository()?, request)?,
        // The cycles begin with this stage, and run all stages up to publishing.
        Stage::LoadContext => {
            let models_and_sandbox = resources.take_models_and_sandbox()?;
            return cycle::run_cycles(run, resources.repository()?, models_and_sandbox, request);
        }
        Stage::Plan
        | Stage::ExecuteStep
        | Stage::Reflect
        | Stage::Test
        | Stage::Review
        | Stage::DropTests => {
            anyhow::bail!("the stage {stage:?} runs only as part of a cycle")
        }
    }
    Ok(route::next(stage, &run.state))
}

/// Returns `false` if replies to feedback are missing. That is only a warning, so this fails only if
/// the run is interrupted.
fn comment_on_github(
    run: &Run,
    repository: &RunRepository,
    request: &Request,
    failure: Option<&Failure>,
) -> Result<bool> {
    let Some(round) = &run.state.follow_up else {
        publishing::post_result(run, repository, request, failure);
        return Ok(true);
    };
    // A follow-up that ended with an error can be resumed, so its feedback stays open.
    let (Some(upstream), None) = (&repository.upstream, failure) else {
        return Ok(true);
    };
    let Err(error) = publishing::reply_to_feedback(run, upstream, round) else {
        return Ok(true);
    };

    run.session().check_interrupt()?;
    run.session().warn(format!(
        "Not all feedback has its reply: {error:#}. To post the rest, run `patchproof runs resume {}`.",
        run.id()
    ));
    Ok(false)
}
