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

pub fn run(run: &mut Run, request: &mut Request) -> Result<(Site, Equipment)> {
    run.settings.warnings.iter().for_each(|warning| run.warn(warning));
    let local = Local::find(request)?;
    let site = match &request.subject {
        Subject::OnGitHub { repo, number } => on_github(run, local, repo.as_ref(), *number)?,
        Subject::Given(_) => {
            let checkout = local.required(request)?;
            let (base_name, base) = source::local_base(run, &checkout)?;
            let objects = source::open_objects(run, Some(&checkout), "")?;
            Site { checkout: Some(checkout), objects, base, base_name, upstream: None }
        }
    };
    let model = match request.recording.take() {
        Some(recording) => Model::Recorded(recording),
        None => Model::Live(Box::new(run.settings.model.clone()?)),
    };
    let sandbox = sandbox(run)?;

    let repository = match (&site.upstream, &site.checkout) {
        (Some(upstream), _) => upstream.repo.to_string(),
        (None, checkout) => checkout.as_ref().map(|checkout| checkout.root().display().to_string()).unwrap_or_default(),
    };
    let base = format!("{} at {:.10}", site.base_name, site.base.to_string());
    run.emit(Event::Ready { repository: &repository, base, model: model.name(), sandbox: sandbox.name() });
    Ok((site, Equipment { model, sandbox }))
}

fn on_github(run: &Run, local: Local, named: Option<&RepoName>, number: u64) -> Result<Site> {
    let asked = named.cloned().or_else(|| local.origin()).ok_or_else(|| {
        let hint = format!("Write owner/repo#{number}, or run inside a clone that has an origin.");
        Kind::Usage.error(format!("issue {number} of which repository?"), hint)
    })?;
    let publishing = matches!(run.goal, Goal::PullRequest { .. });
    let github = GitHub::new(&run.settings.github, run.network)?;
    let facts = if publishing && run.settings.github.token.is_none() {
        let hint = "Set GITHUB_TOKEN, run `gh auth login`, or pass --no-pr to get only the patch.";
        Err(Kind::Usage.error("opening a pull request needs a GitHub token", hint))
    } else {
        github.repository(&asked)
    };
    // A clone of another repository is the likelier mistake, unless this one has just moved.
    let facts = facts.map_err(|error| local.mismatch_with(&asked).unwrap_or(error))?;

    let (repo, remote) = (facts.full_name.clone(), github.remote(&facts.full_name));
    let checkout = local.for_repository(run, [&asked, &repo], &remote)?;
    let objects = source::open_objects(run, checkout.as_ref(), &remote.url)?;
    let base_name = run.settings.base.clone().unwrap_or(facts.default_branch);
    let base = source::remote_base(run, &objects, checkout.as_ref(), &remote, &base_name)?;
    if publishing {
        // Git itself is asked, because the API's `permissions` say nothing of an App's token.
        remote.branches_for_push(&objects).with_context(|| format!("the token cannot push to {repo}")).hint(
            "Use a token with write access to the repository's contents, or pass --no-pr to get only the patch.",
        )?;
    }
    Ok(Site { checkout, objects, base, base_name, upstream: Some(Upstream { github, repo, number, remote }) })
}

fn sandbox(run: &Run) -> Result<Sandbox> {
    let (sandbox, passed_over) = Sandbox::probe(&run.settings.sandbox, &run.network.interrupt)?;
    for reason in passed_over {
        run.warn(&format!("Using the {} sandbox ({reason}).", sandbox.name()));
    }
    if sandbox.name() == "none" {
        run.warn("There is no sandbox: the repository's code and the model's commands can reach all that you can.");
    }
    Ok(sandbox)
}
