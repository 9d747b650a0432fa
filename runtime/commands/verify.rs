//! `verify`: measures the evidence for anyone's change.
//!
//! It is recorded as a run, with a journal and a report, but it has no model and cannot be resumed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::measurement::ChangeToMeasure;
use crate::evidence::Evidence;
use crate::failure::FailureKind;
use crate::github::{CommentThread, RepoName};
use crate::prepare::{self, LocalClone};
use crate::run::{Goal, Location, Outcome, Run, RunRepository, Session, Stage, Upstream};
use crate::testbed;
use crate::workspace::{self, Oid, Tree};
use crate::{graph, input, publishing};

const MAX_PATCH_BYTES: usize = 64 << 20;
/// The hidden mark by which a later `verify` finds its comment, and replaces it.
const COMMENT_MARK: &str = "evidence";

/// The change to verify.
pub enum Change {
    /// The committed and uncommitted work in the clone, since it left the default branch.
    WorkingTree,
    /// The commits up to this branch, tag or commit.
    Revision(String),
    /// A patch file, or `-` for standard input.
    Patch(PathBuf),
    PullRequest {
        repo: Option<RepoName>,
        number: u64,
        /// Whether to post the evidence on the pull request.
        comment: bool,
    },
}

/// What the user asked of `verify`.
pub struct VerifyRequest {
    pub change: Change,
    pub location: Location,
    /// Whether to also revert each hunk of the fix, to see if a test notices.
    pub hunks: bool,
    /// Whether to also alter each line of the fix, to see if a test notices.
    pub mutants: bool,
}

/// Fails only if there is nowhere to keep a journal. Every other end is an [`Outcome`].
pub fn verify(session: Session, request: &VerifyRequest) -> Result<Outcome> {
    let mut run = Run::start_verification(session)?;
    let result = measure_change(&mut run, request);
    Ok(graph::conclude(&run, result))
}

fn measure_change(run: &mut Run, request: &VerifyRequest) -> Result<()> {
    run.enter(Stage::Preflight)?;
    let (repository, head) = open_repository(run, request)?;
    let sandbox = prepare::start_sandbox(run.session(), &repository, None)?;

    run.enter(Stage::LoadContext)?;
    let base = prepare::tree_with_submodules(run.session(), &repository, repository.base)?;
    let after = changed_tree(run.session(), &repository, &request.change, &base, head)?;
    check_readable(&repository, &base, &after, head)?;
    run.store_patch(&base, &after)?;
    if base.id() == after.id() {
        run.session().note(format!(
            "nothing differs from {}; to verify commits that are on it, pass --base, \
             as in --base HEAD~1",
            repository.base_name
        ));
        run.state.evidence = Some(Evidence {
            mutants: request.mutants.then(Vec::new),
            ..testbed::empty_evidence(&sandbox)
        });
        return Ok(());
    }

    let change = ChangeToMeasure {
        repository: &repository,
        sandbox,
        base: &base,
        after: &after,
        hunks: request.hunks,
        mutants: request.mutants,
    };
    let evidence = match request.change {
        Change::WorkingTree => change.measure_working_tree(run)?,
        _ => change.measure_by_base_settings(run)?,
    };
    run.record_evidence(evidence.clone());

    if let Change::PullRequest {
        comment: true,
        number,
        ..
    } = request.change
        && let Some(upstream) = &repository.upstream
    {
        run.enter(Stage::Publish)?;
        // The verdict stands without the comment, which a fork's workflow may not write.
        if let Err(error) = post_evidence(run, upstream, number, &evidence, head) {
            run.session().check_interrupt()?;
            run.session()
                .warn(format!("No comment was left: {error:#}"));
        }
    }
    Ok(())
}

/// Opens the repository at the change's base, and also returns the change's last commit.
fn open_repository(run: &mut Run, request: &VerifyRequest) -> Result<(RunRepository, Oid)> {
    let local = LocalClone::find(&request.location)?;
    let settings = run.settings;
    let revision = match &request.change {
        Change::PullRequest {
            repo,
            number,
            comment,
        } => {
            if *comment && settings.github.is_anonymous() {
                return Err(FailureKind::Usage.error(
                    "--comment needs a GitHub token",
                    "Set GITHUB_TOKEN, or run `gh auth login`.",
                ));
            }
            return open_pull_request(run, local, repo.as_ref(), *number);
        }
        Change::Revision(name) => name,
        Change::WorkingTree | Change::Patch(_) => "HEAD",
    };

    let checkout = local.require(&request.location)?;
    let head = prepare::commit_named(&checkout, revision)?;
    let base_flag = settings.flags.base.clone();
    // A patch applies to exactly the commit that `--base` names, or else to HEAD.
    if matches!(request.change, Change::Patch(_)) {
        return Ok((
            prepare::open_checkout(run.session(), checkout, base_flag)?,
            head,
        ));
    }

    let base = base_flag
        .or(settings.base.clone())
        .or_else(|| checkout.default_branch());
    let Some(base) = base else {
        return Err(FailureKind::Usage.error(
            "cannot tell which branch the change starts from",
            "Name it with --base, or pass --base HEAD to verify only your uncommitted work.",
        ));
    };

    let mut heads = vec![head];
    if matches!(request.change, Change::WorkingTree) {
        heads.extend(checkout.commit_at("MERGE_HEAD"));
    }
    let mut repository = prepare::open_checkout(run.session(), checkout, Some(base))?;
    repository.move_to_merge_base(&heads)?;
    Ok((repository, head))
}

fn open_pull_request(
    run: &mut Run,
    local: LocalClone,
    repo: Option<&RepoName>,
    number: u64,
) -> Result<(RunRepository, Oid)> {
    let session = run.session();
    let connection = prepare::connect(session, Goal::Evidence, local, repo)?;
    let upstream = &connection.upstream;
    let pull = upstream.github.get_pull_request(&upstream.repo, number)?;
    let remote = upstream.remote()?;

    // Only the flag can replace a pull request's base. A setting is a default for other changes.
    let branch = session
        .settings
        .flags
        .base
        .clone()
        .unwrap_or(pull.base.branch);
    let mut repository =
        prepare::open_branch_with_history(session, Goal::Evidence, connection, branch)?;
    let head = prepare::fetch_pull_request_head(&repository.objects, &remote, number)?;
    run.state.pr_url = Some(pull.html_url);
    repository.move_to_merge_base(&[head])?;
    Ok((repository, head))
}

/// Returns the tree with the change in it.
fn changed_tree(
    session: Session,
    repository: &RunRepository,
    change: &Change,
    base: &Tree,
    head: Oid,
) -> Result<Tree> {
    match change {
        Change::WorkingTree => working_tree_without_conflicts(session, repository),
        Change::Patch(file) => apply_patch_file(session, base, file),
        Change::Revision(_) | Change::PullRequest { .. } => {
            prepare::tree_with_submodules(session, repository, head)
        }
    }
}

/// Reads the working tree, unless git would refuse to commit it.
fn working_tree_without_conflicts(session: Session, repository: &RunRepository) -> Result<Tree> {
    let working_tree = prepare::working_tree(session, repository)?;
    if !working_tree.conflicts.is_empty() {
        let files = prepare::name_files(&working_tree.conflicts);
        return Err(FailureKind::Usage.error(
            format!("the working tree has unresolved conflicts in {files}"),
            "Resolve them, and mark each file as resolved with `git add`.",
        ));
    }
    Ok(working_tree.tree)
}

fn apply_patch_file(session: Session, base: &Tree, file: &Path) -> Result<Tree> {
    let git = prepare::find_git(session)?;
    let result = input::read_file_or_standard_input(file, MAX_PATCH_BYTES)
        .map_err(anyhow::Error::from)
        .and_then(|patch| workspace::apply_patch(&git, base, &patch));
    // Ctrl-C also ends git, whose failure would then mislead.
    session.check_interrupt()?;

    result.map_err(|error| {
        FailureKind::Usage.error(
            format!("cannot apply {}: {error:#}", file.display()),
            "Give a patch as `git diff` or `git format-patch` writes it, \
             and name the commit that it applies to with --base.",
        )
    })
}

/// A partial clone may lack the contents of a changed file, whose change would then go untested.
fn check_readable(repository: &RunRepository, base: &Tree, after: &Tree, head: Oid) -> Result<()> {
    let Some(path) = base.unreadable_change(after) else {
        return Ok(());
    };
    Err(FailureKind::External.error(
        format!(
            "your clone lacks a version of {}, which changes",
            path.display()
        ),
        format!(
            "Have git fetch it, with `git diff {:.10} {head:.10}`.",
            repository.base
        ),
    ))
}

fn post_evidence(
    run: &Run,
    upstream: &Upstream,
    number: u64,
    evidence: &Evidence,
    head: Oid,
) -> Result<()> {
    let comment = publishing::evidence_comment(&run.state, evidence);
    let body = run
        .settings
        .redactor
        .redact(&format!("{comment}\nMeasured at {head}.\n"));
    let github = &upstream.github;
    github.upsert_comment(
        &upstream.repo,
        number,
        CommentThread::Conversation,
        COMMENT_MARK,
        &body,
    )
}
