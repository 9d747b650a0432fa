//! The publish stage: decides whether the patch may go to GitHub, and has `publishing` send it.

use anyhow::Result;

use crate::evidence::Verdict;
use crate::failure::FailureKind;
use crate::prepare;
use crate::publishing::{self, CommitFormat, TestedChange};
use crate::run::{Goal, Request, Run, RunRepository};
use crate::secret::Redactor;
use crate::workspace::{DEFAULT_CONTEXT_LINES, changed_files};

pub fn run(run: &mut Run, repository: &RunRepository, request: &Request) -> Result<()> {
    let Goal::PullRequest { confirm } = run.goal else {
        return Ok(());
    };
    let Some(upstream) = &repository.upstream else {
        return Ok(());
    };

    let is_draft = run.state.verdict() != Verdict::Verified;
    if is_draft && let Some(reason) = reason_to_withhold_draft(run) {
        run.state.withheld_reason = Some(format!("Nothing was published, as {reason}."));
        return Ok(());
    }

    let base = prepare::commit_tree(repository, repository.base)?;
    let parent = match repository.head {
        Some(head) => prepare::commit_tree(repository, head)?,
        None => base.clone(),
    };
    let patched = run.patched_tree(&parent)?;
    if request.is_approved {
        refuse_other_patch(&run.stored_patch(), &parent.patch_to(&patched)?)?;
    }
    let commit_format = CommitFormat::of(repository, &base)?;
    let title = run
        .settings
        .redactor
        .redact(&commit_format.subject(&run.state));
    let diff = parent.diff_to(&patched, DEFAULT_CONTEXT_LINES)?;
    refuse_credentials(&diff, &run.settings.redactor)?;

    // A run that has begun to push was confirmed before it stopped.
    let needs_confirmation = confirm && run.state.push.is_none();
    if needs_confirmation && !run.observer.confirm(&title, &diff) {
        run.state.withheld_reason = Some("Nothing was published, as it was not confirmed.".into());
        run.state.awaits_confirmation = true;
        return run.session().check_interrupt();
    }

    let change = TestedChange {
        base,
        parent,
        patched,
        title,
        commit_format,
        is_draft,
    };
    publishing::publish_change(run, repository, upstream, change, request.force)
}

fn reason_to_withhold_draft(run: &Run) -> Option<&'static str> {
    if !run.settings.allow_drafts {
        return Some("`drafts` is off in config.toml");
    }
    if run.state.follow_up.is_some() {
        return Some("a follow-up adds only verified commits");
    }
    None
}

/// An approver reads the stored patch, and the commit is made from the stored tree. The two are
/// compared as they are shown, because another release may spell the same patch differently.
fn refuse_other_patch(shown_patch: &[u8], tested_patch: &[u8]) -> Result<()> {
    if changed_files(shown_patch) == changed_files(tested_patch) {
        return Ok(());
    }
    Err(FailureKind::Declined.error(
        "nothing was published, as the run's patch.diff is not the change that was tested",
        "Start a new run. To edit a patch, download it and commit it yourself.",
    ))
}

fn refuse_credentials(diff: &str, redactor: &Redactor) -> Result<()> {
    let mut added_lines = diff.lines().filter(|line| line.starts_with('+'));
    if added_lines.any(|line| redactor.redact(line) != line) {
        return Err(FailureKind::External.error(
            "the patch holds one of your credentials",
            "Nothing was published. Revoke that credential, and find out how the run came by it.",
        ));
    }
    Ok(())
}
