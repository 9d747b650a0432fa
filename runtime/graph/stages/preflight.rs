//! The preflight stage: checks what can be checked before a token is spent.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::model::{Endpoint, Finding, Model, check_endpoint};
use crate::prepare::{self, LocalClone};
use crate::run::{PinnedBase, Request, Run, RunRepository, Session, Subject};
use crate::sandbox::Sandbox;
use crate::workspace::Oid;

/// The models and the sandbox that a run will use.
pub struct ModelsAndSandbox {
    pub model: Model,
    /// The model that reviews, if the user named a second one.
    pub reviewer: Option<Model>,
    pub sandbox: Sandbox,
}

impl ModelsAndSandbox {
    /// Makes a copy for one attempt, whose commands can be stopped without stopping the others'.
    pub fn for_attempt(&self) -> Self {
        let mut sandbox = self.sandbox.clone();
        sandbox.interrupt = sandbox.interrupt.child();
        Self {
            model: self.model.clone(),
            reviewer: self.reviewer.clone(),
            sandbox,
        }
    }
}

/// Finds the repository and the base commit. A resumed run gets the base that it began with.
pub fn open_repository(run: &Run, request: &Request) -> Result<RunRepository> {
    let mut repository = open_at_current_base(run, request)?;
    if let Some(pinned) = &run.state.pinned_base {
        repository.base = check_pinned_base(run, &repository, pinned)?;
    }
    Ok(repository)
}

/// Picks the models and starts the sandbox.
pub fn models_and_sandbox(
    run: &Run,
    repository: &RunRepository,
    request: &Request,
) -> Result<ModelsAndSandbox> {
    let (model, reviewer) = match &request.recording {
        Some(recording) => (Model::Recorded(recording.clone()), None),
        None => live_models(run)?,
    };
    let description = match &reviewer {
        Some(reviewer) => format!("{}, reviewed by {}", model.name(), reviewer.name()),
        None => model.name(),
    };
    let sandbox = prepare::start_sandbox(run.session(), repository, Some(description))?;
    Ok(ModelsAndSandbox {
        model,
        reviewer,
        sandbox,
    })
}

fn open_at_current_base(run: &Run, request: &Request) -> Result<RunRepository> {
    let session = run.session();
    let local = LocalClone::find(&request.location)?;

    match &request.subject {
        Subject::OnGitHub { repo, .. } => {
            let connection = prepare::connect(session, run.goal, local, repo.as_ref())?;
            let default_branch = &connection.upstream.details.default_branch;
            let branch = named_base(run).unwrap_or(default_branch.clone());
            prepare::open_branch(session, run.goal, connection, branch)
        }
        Subject::FollowUp { repo, number, .. } => {
            let connection = prepare::connect(session, run.goal, local, repo.as_ref())?;
            let upstream = &connection.upstream;
            let pull = upstream.github.get_pull_request(&upstream.repo, *number)?;
            prepare::open_branch_with_history(session, run.goal, connection, pull.base.branch)
        }
        // Only `runs publish` takes an issue from a file to GitHub.
        Subject::Given(_) if run.goal.publishes() => {
            let connection = prepare::connect(session, run.goal, local, None)?;
            // The setting names a revision of the clone, and GitHub needs the name of a branch.
            let revision = run.settings.base.as_deref().unwrap_or("HEAD");
            let branch = match revision.trim_start_matches("origin/") {
                "HEAD" => connection.upstream.details.default_branch.clone(),
                branch => branch.to_owned(),
            };
            prepare::open_branch(session, run.goal, connection, branch)
        }
        Subject::Given(_) => open_for_local_issue(run, local, request),
    }
}

fn open_for_local_issue(run: &Run, local: LocalClone, request: &Request) -> Result<RunRepository> {
    let checkout = local.require(&request.location)?;
    let revision = match &run.state.pinned_base {
        Some(pinned) => Some(pinned.commit.clone()),
        None => run.settings.base.clone(),
    };
    if revision.is_none() && checkout.has_uncommitted_edits() {
        run.session().warn(
            "The run starts from HEAD, without your uncommitted edits. \
             Its patch may not apply on top of them.",
        );
    }

    let mut repository = prepare::open_checkout(run.session(), checkout, revision)?;
    repository.base_name = named_base(run).unwrap_or("HEAD".into());
    Ok(repository)
}

/// The name of the base that the run began with, or else the one in the settings.
fn named_base(run: &Run) -> Option<String> {
    match &run.state.pinned_base {
        Some(pinned) => Some(pinned.name.clone()),
        None => run.settings.base.clone(),
    }
}

/// Returns the pinned commit, if the run can still work from it.
fn check_pinned_base(run: &Run, repository: &RunRepository, pinned: &PinnedBase) -> Result<Oid> {
    let commit = Oid::from_str(&pinned.commit)?;
    let is_usable = if run.goal.publishes() {
        // Unless the branch on GitHub has it, the pull request would bring unpublished commits.
        repository.objects.merge_base(repository.base, commit) == Some(commit)
    } else {
        repository.objects.peel_to_commit(commit).is_some()
    };
    if !is_usable {
        return Err(FailureKind::Declined.error(
            format!(
                "the run started from {:.10}, which is not part of {} on GitHub",
                pinned.commit, repository.base_name
            ),
            "Push that commit there, or start a new run.",
        ));
    }
    Ok(commit)
}

/// Returns the model that works, and the one that reviews if the settings name a second.
fn live_models(run: &Run) -> Result<(Model, Option<Model>)> {
    let endpoint = run.settings.model.clone()?;
    let review_endpoint = run.settings.review_model.clone().transpose()?;

    check_model(run.session(), &endpoint)?;
    if let Some(review_endpoint) = &review_endpoint
        && !run.state.plan_only
    {
        check_model(run.session(), review_endpoint)?;
    }
    let live = |endpoint| Model::Live(Box::new(endpoint));
    Ok((live(endpoint), review_endpoint.map(live)))
}

/// Fails if a call of the model is certain to fail, and warns about anything less certain.
fn check_model(session: Session, endpoint: &Endpoint) -> Result<()> {
    match check_endpoint(endpoint, session.network)? {
        Finding::Passed(_) => {}
        Finding::Unlisted(suggestion) => session.warn(suggestion),
        Finding::Doubtful(failure) => session.warn(format!(
            "{} could not be checked, and will be tried all the same: {failure}",
            endpoint.name()
        )),
        Finding::Refused(failure) => return Err(failure.into()),
    }

    // A server on this machine may be a gateway to a paid service, if the user has set a limit.
    let needs_price = endpoint.is_likely_paid() || session.settings.budget.is_cost_set;
    let has_price = endpoint.provider.reports_cost() || endpoint.facts.has_prices();
    if needs_price && !has_price {
        session.warn(endpoint.unknown_price_warning());
    }
    Ok(())
}
