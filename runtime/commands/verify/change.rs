//! Finds the change that `verify` is asked about, and the base that it is compared with.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::config::ChangeDescription;
use crate::failure::FailureKind;
use crate::github::{PullRequest, RepoName};
use crate::input;
use crate::prepare::{self, LocalClone};
use crate::run::{Goal, Location, RunRepository, Session};
use crate::workspace::{self, Checkout, ObjectStore, Oid, Remote, Tree};

const MAX_PATCH_BYTES: usize = 64 << 20;
const MAX_REFETCHES: usize = 3;
const REFETCH_INTERVAL: Duration = Duration::from_secs(1);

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
    },
}

/// A change whose repository is open at its base.
pub(in crate::commands) struct OpenedChange {
    pub repository: RunRepository,
    /// This is the change's last commit.
    pub head: Oid,
    /// This is the newest commit of the branch that the change is meant for.
    pub target_commit: Oid,
    pub pull_request: Option<OpenedPullRequest>,
}

pub(in crate::commands) struct OpenedPullRequest {
    pub number: u64,
    pub url: String,
    pub description: ChangeDescription,
}

impl OpenedChange {
    pub fn open(session: Session, change: &Change, location: &Location) -> Result<Self> {
        let local = LocalClone::find(location)?;
        match change {
            Change::PullRequest { repo, number } => {
                open_pull_request(session, local, repo.as_ref(), *number)
            }
            _ => open_local_change(session, local.require(location)?, change),
        }
    }

    /// Returns the base, and the tree with the change in it.
    pub fn read_trees(&self, session: Session, change: &Change) -> Result<(Tree, Tree)> {
        let repository = &self.repository;
        let base = prepare::tree_with_submodules(session, repository, repository.base)?;
        let after = match change {
            Change::WorkingTree => working_tree_without_conflicts(session, repository)?,
            Change::Patch(file) => apply_patch_file(session, &base, file)?,
            Change::Revision(_) | Change::PullRequest { .. } => {
                prepare::tree_with_submodules(session, repository, self.head)?
            }
        };
        check_readable(repository, &base, &after, self.head)?;
        Ok((base, after))
    }

    fn new(repository: RunRepository, head: Oid) -> Self {
        Self {
            target_commit: repository.base,
            repository,
            head,
            pull_request: None,
        }
    }
}

fn open_local_change(
    session: Session,
    checkout: Checkout,
    change: &Change,
) -> Result<OpenedChange> {
    let settings = session.settings;
    let revision = match change {
        Change::Revision(name) => name,
        _ => "HEAD",
    };
    let head = prepare::commit_named(&checkout, revision)?;
    let base_flag = settings.flags.base.clone();
    // A patch applies to exactly the commit that `--base` names, or else to HEAD.
    if matches!(change, Change::Patch(_)) {
        let repository = prepare::open_checkout(session, checkout, base_flag)?;
        return Ok(OpenedChange::new(repository, head));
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
    if matches!(change, Change::WorkingTree) {
        heads.extend(checkout.commit_at("MERGE_HEAD"));
    }
    let repository = prepare::open_checkout(session, checkout, Some(base))?;
    let mut opened = OpenedChange::new(repository, head);
    opened.repository.move_to_merge_base(&heads)?;
    Ok(opened)
}

fn open_pull_request(
    session: Session,
    local: LocalClone,
    repo: Option<&RepoName>,
    number: u64,
) -> Result<OpenedChange> {
    let connection = prepare::connect(session, Goal::Evidence, local, repo)?;
    let upstream = &connection.upstream;
    let pull = upstream.github.get_pull_request(&upstream.repo, number)?;
    let remote = upstream.remote()?;

    // Only the flag can replace a pull request's base. A setting is a default for other changes.
    let base_flag = session.settings.flags.base.as_ref();
    let branch = base_flag.unwrap_or(&pull.base.branch).clone();
    let repository =
        prepare::open_branch_with_history(session, Goal::Evidence, connection, branch)?;
    let head = fetch_newest_head(session, &repository.objects, &remote, &pull)?;

    let mut opened = OpenedChange::new(repository, head);
    opened.repository.move_to_merge_base(&[head])?;
    opened.pull_request = Some(OpenedPullRequest {
        number,
        description: ChangeDescription {
            labels: pull.label_names(),
            title: pull.title,
        },
        url: pull.html_url,
    });
    Ok(opened)
}

/// Git's view of a pull request can lag behind a push, and the older commit must not stand in.
fn fetch_newest_head(
    session: Session,
    objects: &ObjectStore,
    remote: &Remote,
    pull: &PullRequest,
) -> Result<Oid> {
    let newest: Option<Oid> = pull.head.sha.parse().ok();
    for earlier_fetches in 0..=MAX_REFETCHES {
        if earlier_fetches > 0 {
            session.network.sleep(REFETCH_INTERVAL)?;
        }
        let head = prepare::fetch_pull_request_head(objects, remote, pull.number)?;
        if newest.is_none_or(|newest| objects.merge_base(newest, head) == Some(newest)) {
            return Ok(head);
        }
    }
    Err(FailureKind::External.error(
        format!(
            "GitHub does not serve the pull request's commit {}",
            pull.head.sha
        ),
        "Try again in a moment.",
    ))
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
