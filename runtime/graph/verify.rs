//! The evidence for anyone's change. It is the graph's test stage alone, and needs no model.

use std::path::PathBuf;

use anyhow::Result;

use super::preflight::{self, Site};
use super::session::Run;
use super::source::{self, Local, Location};
use super::workbench::{self, Plugins, Trees};
use super::{Event, Goal, Observer, Outcome, Stage, outcome, pull_request};
use crate::config::Settings;
use crate::evidence::Evidence;
use crate::failure::Kind;
use crate::github::{RepoName, Thread};
use crate::input;
use crate::network::Network;
use crate::store::Journal;
use crate::testbed::Overrides;
use crate::workspace::{Oid, Tree};

const LARGEST_PATCH: usize = 64 << 20;

pub enum Change {
    /// Committed and uncommitted work, against its merge base with the default branch.
    WorkingTree,
    Revision(String),
    Patch(PathBuf),
    /// With `comment`, the evidence is posted there.
    PullRequest {
        repo: Option<RepoName>,
        number: u64,
        comment: bool,
    },
}

pub struct Verification {
    pub change: Change,
    pub location: Location,
    pub hunks: bool,
}

pub fn verify(
    request: &Verification,
    settings: &Settings,
    network: &Network,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let mut run = Run::start(
        &Journal::new_id(),
        settings,
        network,
        observer,
        Goal::Evidence,
    )?;
    let result = drive(&mut run, request);
    Ok(outcome::conclude(&run, result))
}

fn drive(run: &mut Run, request: &Verification) -> Result<()> {
    run.enter(Stage::Preflight)?;
    let (site, head) = locate(run, request)?;
    let sandbox = preflight::finish(run, &site, None)?;

    run.enter(Stage::LoadContext)?;
    let base = workbench::tree_of(run, &site, site.base)?;
    let after = changed_tree(run, &site, &request.change, &base, head)?;
    if let Some(path) = base.unreadable_change(&after) {
        let hint = format!(
            "Have git fetch it, with `git diff {:.10} {head:.10}`.",
            site.base
        );
        return Err(Kind::Outside.error(
            format!(
                "your clone lacks a version of {}, which changes",
                path.display()
            ),
            hint,
        ));
    }
    run.keep_patch(&base, &after)?;
    if base.id() == after.id() {
        let text = format!(
            "nothing differs from {}; to verify commits that are on it, pass --base, as in --base HEAD~1",
            site.base_name
        );
        run.emit(Event::Note { text: &text });
        run.state.evidence = Some(Evidence::in_sandbox(&sandbox));
        return Ok(());
    }
    let own_settings = if matches!(request.change, Change::WorkingTree) {
        &after
    } else {
        &base
    };
    let trees = Trees {
        base: &base,
        settings: own_settings,
        patch: Some(&after),
    };
    let plugins = Plugins::find(run, own_settings)?;
    let (mut bench, repository) = workbench::open(run, &site, sandbox, &trees, &plugins)?;

    run.enter(Stage::Test)?;
    let overrides = Overrides::new(&repository.test_paths, &repository.code_paths);
    let mut evidence = bench.measure(&after, &overrides, &run.progress())?;
    if request.hunks && evidence.unfinished.is_none() {
        evidence.hunks = Some(bench.try_hunks(&after, &evidence, &overrides, &run.progress())?);
    }
    run.emit(Event::Measured {
        evidence: &evidence,
    });
    run.state.evidence = Some(evidence.clone());

    if let (
        Change::PullRequest {
            comment: true,
            number,
            ..
        },
        Some(upstream),
    ) = (&request.change, &site.upstream)
    {
        run.enter(Stage::Publish)?;
        let body = run
            .settings
            .redactor
            .clean(&pull_request::comment(&run.state, &evidence, head));
        upstream.github.keep_comment_current(
            &upstream.repo,
            *number,
            Thread::Conversation,
            "evidence",
            &body,
        )?;
    }
    Ok(())
}

/// The site, whose base is where the change branched off, and the change's last commit.
fn locate(run: &mut Run, request: &Verification) -> Result<(Site, Oid)> {
    let local = Local::find(&request.location)?;
    let (mut site, head) = if let Change::PullRequest {
        repo,
        number,
        comment,
    } = &request.change
    {
        if *comment && run.settings.github.is_anonymous() {
            return Err(Kind::Usage.error(
                "--comment needs a GitHub token",
                "Set GITHUB_TOKEN, or run `gh auth login`.",
            ));
        }
        let (upstream, checkout) = preflight::connect(run, local, repo.as_ref())?;
        let (pull, remote) = (
            upstream.github.pull_request(&upstream.repo, *number)?,
            upstream.remote()?,
        );
        let site = preflight::on_branch(
            run,
            upstream,
            checkout,
            run.settings.flags.base.clone().unwrap_or(pull.base.branch),
        )?;
        let head = source::pull_request_head(&site.objects, &remote, *number)?;
        run.state.pr_url = Some(pull.html_url);
        (site, head)
    } else {
        let checkout = local.required(&request.location)?;
        let usual = run.settings.base.clone().or(checkout.default_branch());
        let usual = usual.filter(|_| !matches!(request.change, Change::Patch(_)));
        let head = source::commit_named(
            &checkout,
            if let Change::Revision(name) = &request.change {
                name
            } else {
                "HEAD"
            },
        )?;
        (
            preflight::on_disk(run, checkout, run.settings.flags.base.clone().or(usual))?,
            head,
        )
    };
    if !matches!(request.change, Change::Patch(_)) {
        site.branch_off(head)?;
    }
    Ok((site, head))
}

fn changed_tree(run: &Run, site: &Site, change: &Change, base: &Tree, head: Oid) -> Result<Tree> {
    match (change, &site.checkout) {
        (Change::Patch(file), _) => {
            let patched = input::read(file, LARGEST_PATCH)
                .map_err(Into::into)
                .and_then(|patch| base.patched(&patch));
            let hint = "Give a patch as `git diff` writes it, and name the commit that it applies to with --base.";
            patched.map_err(|error| {
                Kind::Usage.error(format!("cannot apply {}: {error}", file.display()), hint)
            })
        }
        (Change::WorkingTree, Some(checkout)) => {
            checkout.working_tree(&workbench::tree_of(run, site, head)?)
        }
        _ => workbench::tree_of(run, site, head),
    }
}
