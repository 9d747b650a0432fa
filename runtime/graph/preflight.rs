//! Checks all that can be checked before a token is spent.

use anyhow::{Context, Result};

use super::session::Run;
use super::source::{self, Local};
use super::{Event, Goal, Request, Subject};
use crate::failure::{Hint, Kind};
use crate::github::{GitHub, RepoName};
use crate::model::Model;
use crate::sandbox::Sandbox;
use crate::workspace::{Checkout, Objects, Oid, Remote};

/// The repository, and the commit that the run starts from.
pub struct Site {
    pub checkout: Option<Checkout>,
    pub objects: Objects,
    pub base: Oid,
    pub base_name: String,
    pub upstream: Option<Upstream>,
}

/// Where the issue is, and where its pull request goes.
pub struct Upstream {
    pub github: GitHub,
    pub repo: RepoName,
    pub number: u64,
    pub remote: Remote,
}

pub struct Equipment {
    pub model: Model,
    pub sandbox: Sandbox,
}

impl Site {
    /// `owner/name`, or else the clone's folder.
    pub fn name(&self) -> String {
        match (&self.upstream, &self.checkout) {
            (Some(upstream), _) => upstream.repo.to_string(),
            (None, checkout) => {
                checkout.as_ref().map(|checkout| checkout.root().display().to_string()).unwrap_or_default()
            }
        }
    }
}

pub fn run(run: &mut Run, request: &mut Request) -> Result<(Site, Equipment)> {
    let local = Local::find(&request.location)?;
    let site = match &request.subject {
        Subject::OnGitHub { repo, number } => {
            let (upstream, checkout, default_branch) = connect(run, local, repo.as_ref(), *number)?;
            on_branch(run, upstream, checkout, default_branch)?
        }
        Subject::Given(_) => on_disk(run, local.required(&request.location)?, run.settings.base.clone())?,
    };
    let model = match request.recording.take() {
        Some(recording) => Model::Recorded(recording),
        None => Model::Live(Box::new(run.settings.model.clone()?)),
    };
    let sandbox = finish(run, &site, Some(model.name()))?;
    Ok((site, Equipment { model, sandbox }))
}

/// Starts from `base` in the user's clone, or else from what is checked out.
pub fn on_disk(run: &Run, checkout: Checkout, base: Option<String>) -> Result<Site> {
    let base_name = base.unwrap_or("HEAD".into());
    let (base, objects) =
        (source::commit_named(&checkout, &base_name)?, source::open_objects(run, Some(&checkout), "")?);
    Ok(Site { checkout: Some(checkout), objects, base, base_name, upstream: None })
}

/// Finds the repository on GitHub and its clone. Also gives its default branch.
pub fn connect(
    run: &Run,
    local: Local,
    named: Option<&RepoName>,
    number: u64,
) -> Result<(Upstream, Option<Checkout>, String)> {
    let asked = named.cloned().or_else(|| local.origin()).ok_or_else(|| {
        let hint = format!("Write owner/repo#{number}, or run inside a clone that has an origin.");
        Kind::Usage.error(format!("number {number} of which repository?"), hint)
    })?;
    let github = GitHub::new(&run.settings.github, run.network)?;
    let facts = if matches!(run.goal, Goal::PullRequest { .. }) && run.settings.github.token.is_none() {
        let hint = "Set GITHUB_TOKEN, run `gh auth login`, or pass --no-pr to get only the patch.";
        Err(Kind::Usage.error("opening a pull request needs a GitHub token", hint))
    } else {
        github.repository(&asked)
    };
    // A clone of another repository is the likelier mistake, unless this one has just moved.
    let facts = facts.map_err(|error| local.mismatch_with(&asked).unwrap_or(error))?;
    let (repo, remote) = (facts.full_name.clone(), github.remote(&facts.full_name));
    let checkout = local.for_repository(run, [&asked, &repo], &remote)?;
    Ok((Upstream { github, repo, number, remote }, checkout, facts.default_branch))
}

/// Starts from `--base`, or else `usual_branch`, as it is on GitHub.
pub fn on_branch(run: &Run, upstream: Upstream, checkout: Option<Checkout>, usual_branch: String) -> Result<Site> {
    let objects = source::open_objects(run, checkout.as_ref(), &upstream.remote.url)?;
    let base_name = run.settings.base.clone().unwrap_or(usual_branch);
    let base = source::remote_base(run, &objects, checkout.as_ref(), &upstream.remote, &base_name)?;
    if matches!(run.goal, Goal::PullRequest { .. }) {
        // Git itself is asked, because the API's `permissions` say nothing of an App's token.
        let pushable = upstream.remote.branches_for_push(&objects);
        pushable.with_context(|| format!("the token cannot push to {}", upstream.repo)).hint(
            "Use a token with write access to the repository's contents, or pass --no-pr to get only the patch.",
        )?;
    }
    Ok(Site { checkout, objects, base, base_name, upstream: Some(upstream) })
}

/// Starts the sandbox, and says what the run will work with.
pub fn finish(run: &Run, site: &Site, model: Option<String>) -> Result<Sandbox> {
    let (sandbox, passed_over) = Sandbox::probe(&run.settings.sandbox, &run.network.interrupt)?;
    for reason in passed_over {
        run.warn(&format!("Using the {} sandbox ({reason}).", sandbox.name()));
    }
    if sandbox.name() == "none" {
        run.warn("There is no sandbox: the repository's code and the model's commands can reach all that you can.");
    }
    let base = format!("{} at {:.10}", site.base_name, site.base.to_string());
    run.emit(Event::Ready { repository: &site.name(), base, model, sandbox: sandbox.name() });
    Ok(sandbox)
}
