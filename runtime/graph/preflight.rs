//! Checks all that can be checked before a token is spent.

use anyhow::{Result, ensure};

use super::session::Run;
use super::source::{self, Local};
use super::{Event, Request, Subject};
use crate::failure::Kind;
use crate::github::{GitHub, RepoName, Repository};
use crate::model::{Endpoint, Model};
use crate::sandbox::Sandbox;
use crate::workspace::{Checkout, Objects, Oid, Remote};

/// The repository, and the commit that the run starts from.
pub struct Site {
    pub checkout: Option<Checkout>,
    pub objects: Objects,
    pub base: Oid,
    pub base_name: String,
    /// In a follow-up, the pull request's last commit. `base` is then where it branched off.
    pub head: Option<Oid>,
    pub upstream: Option<Upstream>,
}

/// Where the issue is, and where its pull request goes.
#[derive(Clone)]
pub struct Upstream {
    pub github: GitHub,
    pub repo: RepoName,
    pub facts: Repository,
}

pub struct Equipment {
    pub model: Model,
    pub reviewer: Option<Model>,
    pub sandbox: Sandbox,
}

impl Equipment {
    /// For an attempt, whose commands can then be stopped alone.
    pub fn share(&self) -> Self {
        let mut sandbox = self.sandbox.clone();
        sandbox.interrupt = sandbox.interrupt.child();
        Self {
            model: self.model.clone(),
            reviewer: self.reviewer.clone(),
            sandbox,
        }
    }
}

impl Upstream {
    pub fn remote(&self) -> Result<Remote> {
        self.github.remote(&self.repo)
    }
}

impl Site {
    /// `owner/name`, or else the clone's folder.
    pub fn name(&self) -> String {
        match (&self.upstream, &self.checkout) {
            (Some(upstream), _) => upstream.repo.to_string(),
            (None, checkout) => checkout
                .as_ref()
                .map(|checkout| checkout.root().display().to_string())
                .unwrap_or_default(),
        }
    }

    /// For another thread.
    pub fn share(&self) -> Result<Self> {
        let checkout = self
            .checkout
            .as_ref()
            .map(|checkout| Checkout::around(checkout.root()))
            .transpose()?
            .flatten();
        let (objects, base_name, upstream) = (
            self.objects.clone(),
            self.base_name.clone(),
            self.upstream.clone(),
        );
        Ok(Self {
            checkout,
            objects,
            base_name,
            upstream,
            ..*self
        })
    }

    /// Moves the base back to where `head` branched off.
    pub fn branch_off(&mut self, head: Oid) -> Result<()> {
        let apart = || {
            Kind::Usage.error(
                format!("the change and {} have no commit in common", self.base_name),
                "Name its base with --base. A shallow clone may need `git fetch --unshallow`.",
            )
        };
        self.base = self.objects.merge_base(self.base, head).ok_or_else(apart)?;
        Ok(())
    }
}

pub fn site(run: &Run, request: &Request) -> Result<Site> {
    let (local, start) = (Local::find(&request.location)?, run.state.start.as_ref());
    let named_base = start
        .map(|start| start.base_name.clone())
        .or(run.settings.base.clone());
    let mut site = match &request.subject {
        Subject::OnGitHub { repo, .. } => {
            let (upstream, checkout) = connect(run, local, repo.as_ref())?;
            let branch = named_base.unwrap_or(upstream.facts.default_branch.clone());
            on_branch(run, upstream, checkout, branch)?
        }
        Subject::FollowUp { repo, number, .. } => {
            let (upstream, checkout) = connect(run, local, repo.as_ref())?;
            let branch = upstream
                .github
                .pull_request(&upstream.repo, *number)?
                .base
                .branch;
            on_branch(run, upstream, checkout, branch)?
        }
        // Only `runs publish` takes an issue from a file to GitHub.
        Subject::Given(_) if run.goal.publishes() => {
            let (upstream, checkout) = connect(run, local, None)?;
            let branch = run
                .settings
                .base
                .as_deref()
                .map(|name| name.trim_start_matches("origin/").to_owned());
            let branch = branch.filter(|name| name != "HEAD");
            let branch = branch.unwrap_or(upstream.facts.default_branch.clone());
            on_branch(run, upstream, checkout, branch)?
        }
        Subject::Given(_) => {
            let base = start.map(|start| start.base.clone()).or(named_base.clone());
            let checkout = local.required(&request.location)?;
            if base.is_none() && checkout.has_uncommitted_edits() {
                run.warn(
                    "The run starts from HEAD, without your uncommitted edits. Its patch may not apply on top of them.",
                );
            }
            Site {
                base_name: named_base.unwrap_or("HEAD".into()),
                ..on_disk(run, checkout, base)?
            }
        }
    };
    if let Some(start) = start {
        let (base, name) = (Oid::from_str(&start.base)?, &site.base_name);
        // Otherwise the pull request would bring commits along that nobody has published.
        let is_usable = match run.goal.publishes() {
            true => site.objects.merge_base(site.base, base) == Some(base),
            false => site.objects.peeled(base).is_some(),
        };
        let problem = format!(
            "the run started from {:.10}, which is not part of {name} on GitHub",
            start.base
        );
        ensure!(
            is_usable,
            Kind::Declined.error(problem, "Push that commit there, or start a new run.")
        );
        site.base = base;
    }
    Ok(site)
}

pub fn equip(run: &Run, site: &Site, request: &Request) -> Result<Equipment> {
    let live = |endpoint: Endpoint| Model::Live(Box::new(endpoint));
    let (model, reviewer) = match request.recording.clone() {
        Some(recording) => (Model::Recorded(recording), None),
        None => (
            live(run.settings.model.clone()?),
            run.settings.review_model.clone().transpose()?.map(live),
        ),
    };
    // OpenRouter reports each call's cost, and a local server has none.
    let is_paid =
        |own: &&Endpoint| own.provider.default_model.is_some() && own.provider.name != "openrouter";
    let endpoints = [&run.settings.model]
        .into_iter()
        .chain(&run.settings.review_model)
        .flatten();
    for unpriced in endpoints
        .filter(is_paid)
        .filter(|own| own.facts.cost_of_prompt(1).is_none() && request.recording.is_none())
    {
        run.warn(&format!("The price of {} is unknown, so --max-cost cannot hold and only tokens are capped. Give it under [models] in config.toml.", unpriced.name()));
    }
    let review = reviewer
        .as_ref()
        .map(|reviewer| format!(", reviewed by {}", reviewer.name()));
    let sandbox = finish(run, site, Some(model.name() + &review.unwrap_or_default()))?;
    Ok(Equipment {
        model,
        reviewer,
        sandbox,
    })
}

/// Starts from `base` in the user's clone, or else from what is checked out.
pub fn on_disk(run: &Run, checkout: Checkout, base: Option<String>) -> Result<Site> {
    let base_name = base.unwrap_or("HEAD".into());
    let (base, objects) = (
        source::commit_named(&checkout, &base_name)?,
        source::open_objects(run, Some(&checkout), "")?,
    );
    Ok(Site {
        checkout: Some(checkout),
        objects,
        base,
        base_name,
        head: None,
        upstream: None,
    })
}

/// Finds the repository on GitHub, and its clone.
pub fn connect(
    run: &Run,
    local: Local,
    named: Option<&RepoName>,
) -> Result<(Upstream, Option<Checkout>)> {
    let asked = named.cloned().or_else(|| local.origin()).ok_or_else(|| {
        let hint = "Write owner/repo#NUMBER, or run inside a clone that has an origin.";
        Kind::Usage.error("an issue or a pull request of which repository?", hint)
    })?;
    let github = GitHub::new(&run.settings.github, run.network)?.working_on(&asked);
    let facts = if run.goal.publishes() && run.settings.github.is_anonymous() {
        let hint = "Set GITHUB_TOKEN, run `gh auth login`, or pass --no-pr to get only the patch.";
        Err(Kind::Usage.error("opening a pull request needs a GitHub token", hint))
    } else {
        github.repository(&asked)
    };
    // A clone of another repository is the likelier mistake, unless this one has just moved.
    let facts = facts.map_err(|error| local.mismatch_with(&asked).unwrap_or(error))?;
    let upstream = Upstream {
        github,
        repo: facts.full_name.clone(),
        facts,
    };
    let checkout = local.for_repository(run, [&asked, &upstream.repo], &upstream.remote()?)?;
    Ok((upstream, checkout))
}

/// Starts from the branch `base_name` as it is on GitHub.
pub fn on_branch(
    run: &Run,
    upstream: Upstream,
    checkout: Option<Checkout>,
    base_name: String,
) -> Result<Site> {
    let remote = upstream.remote()?;
    let objects = source::open_objects(run, checkout.as_ref(), &remote.url)?;
    let base = source::remote_base(run, &objects, checkout.as_ref(), &remote, &base_name)?;
    Ok(Site {
        checkout,
        objects,
        base,
        base_name,
        head: None,
        upstream: Some(upstream),
    })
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
    run.emit(Event::Ready {
        repository: &site.name(),
        base,
        model,
        sandbox: sandbox.name(),
    });
    Ok(sandbox)
}
