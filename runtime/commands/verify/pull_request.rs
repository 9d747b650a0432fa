//! Shows the result of `verify` on its pull request, as a comment and as a check.

use anyhow::Result;

use super::change::OpenedChange;
use crate::config::Settings;
use crate::failure::FailureKind;
use crate::github::{Annotation, CheckRun, CommentThread, Refusal, inert};
use crate::run::{Run, Stage, Upstream};
use crate::text::{self, json_name};

/// The hidden mark by which a later `verify` finds its comment, and replaces it.
const COMMENT_MARK: &str = "evidence";
const CHECK_NAME: &str = "Patchproof";
const MAX_TITLE_BYTES: usize = 200;

/// What to post on a pull request.
#[derive(Clone, Copy, Default)]
pub struct Posts {
    pub comment: bool,
    pub check: bool,
}

impl Posts {
    pub(super) fn require_token(self, settings: &Settings) -> Result<()> {
        if (self.comment || self.check) && settings.github.is_anonymous() {
            let flag = if self.comment { "--comment" } else { "--check" };
            return Err(FailureKind::Usage.error(
                format!("{flag} needs a GitHub token"),
                "Set GITHUB_TOKEN, or run `gh auth login`.",
            ));
        }
        Ok(())
    }

    /// Returns whether a check run was created. It fails only if it is interrupted, because the
    /// verdict stands without the posts, which a fork's workflow may not write.
    pub(super) fn send(
        self,
        run: &mut Run,
        change: &OpenedChange,
        markdown: &str,
        annotations: &[Annotation],
    ) -> Result<bool> {
        let (Some(upstream), Some(pull)) = (&change.repository.upstream, &change.pull_request)
        else {
            return Ok(false);
        };
        let has_verdict = run.state.evidence.is_some();
        if has_verdict && (self.comment || self.check) {
            run.enter(Stage::Publish)?;
        }
        let summary = format!("{markdown}\nMeasured at {}.\n", change.head);

        if self.comment && has_verdict {
            let thread = CommentThread::Conversation;
            let github = &upstream.github;
            let result =
                github.upsert_comment(&upstream.repo, pull.number, thread, COMMENT_MARK, &summary);
            warn_unless_done(run, result, "No comment was left")?;
        }
        if !self.check {
            return Ok(false);
        }

        // An error fails the check too, as a required check that never comes gives no reason.
        let check = CheckRun {
            name: CHECK_NAME,
            commit: change.head.to_string(),
            has_passed: run.state.requirement.as_ref().is_some_and(|it| it.met),
            title: check_title(run),
            summary,
        };
        post_check(run, upstream, &check, annotations)
    }
}

/// Creates a check run, or else a commit status. Returns whether it was the check run.
fn post_check(
    run: &Run,
    upstream: &Upstream,
    check: &CheckRun,
    annotations: &[Annotation],
) -> Result<bool> {
    run.session().check_interrupt()?;
    let Upstream { github, repo, .. } = upstream;
    let result = github.create_check_run(repo, check, annotations);
    let is_created = result.is_ok();
    // After a mere outage, a status would stand beside the next check run, which cannot replace it.
    let is_refused = result.as_ref().is_err_and(|error| error.is::<Refusal>());
    if is_refused && github.create_commit_status(repo, check).is_ok() {
        let note = "No check run could be created with this token, so a commit status was set.";
        run.session().note(note);
    } else {
        warn_unless_done(run, result, "The check is missing or incomplete")?;
    }
    Ok(is_created)
}

fn check_title(run: &Run) -> String {
    let state = &run.state;
    let title = match &state.requirement {
        None => "The change could not be tested".to_owned(),
        Some(requirement) if requirement.met => state.verdict_reason(),
        Some(_) => format!("{}: {}", json_name(state.verdict()), state.verdict_reason()),
    };
    let title = run.settings.redactor.redact(&title);
    inert::plain(&text::first_line(&title, MAX_TITLE_BYTES))
}

fn warn_unless_done(run: &Run, result: Result<()>, consequence: &str) -> Result<()> {
    if let Err(error) = result {
        run.session().check_interrupt()?;
        run.session().warn(format!("{consequence}: {error:#}"));
    }
    Ok(())
}
