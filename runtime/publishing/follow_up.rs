//! Starts a round of following up a pull request: reads the feedback, and finds where to push.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::commit_style::ROUND_TRAILER;
use crate::agent::ToolAnswer;
use crate::failure::FailureKind;
use crate::github::{Issue, PullRequest, RepoName, issues_closed_by, visible_text};
use crate::prepare;
use crate::run::{FollowUpRound, Request, Run, RunRepository, State};
use crate::text::pluralize;
use crate::workspace::Oid;

/// Earlier rounds are looked for in no more of the pull request's commits than this.
const MAX_COMMITS_READ: usize = 1000;

/// Reads the unanswered feedback on pull request `number`, and moves `repository` to its head.
///
/// Fails as declined if there is nothing to do. A resumed run keeps the feedback it began with.
pub fn read_feedback(
    run: &mut Run,
    repository: &mut RunRepository,
    request: &Request,
    number: u64,
    max_rounds: u32,
) -> Result<()> {
    let upstream = repository.upstream.clone().context("no repository")?;
    let github = &upstream.github;
    let repo = &upstream.repo;
    let declined = |problem: &str, hint: &str| {
        Err(FailureKind::Declined.error(format!("{repo}#{number} {problem}"), hint))
    };

    let pull = github.get_pull_request(repo, number)?;
    run.state.pr_url = Some(pull.html_url.clone());
    if pull.is_closed() {
        return declined("is closed", "Reopen it.");
    }
    // A review or a failing check starts a round unasked, but only on our own pull requests.
    let is_unasked = request
        .trigger
        .as_ref()
        .is_some_and(|trigger| trigger.is_implied);
    if is_unasked && !github.is_author_of(&pull)? {
        return declined(
            "was not opened by Patchproof",
            "A maintainer can comment /patchproof on it.",
        );
    }
    let head = prepare::fetch_pull_request_head(&repository.objects, &upstream.remote()?, number)?;

    let is_resumed = run.state.pinned_base.is_some();
    if is_resumed && let Some(round) = &run.state.follow_up {
        // Once the run has pushed, the new head may be its own commit.
        if round.head != head.to_string() && run.state.push.is_none() {
            return declined("has changed since the run began", "Run follow-up again.");
        }
        repository.head = Some(Oid::from_str(&round.head)?);
        return Ok(());
    }

    repository.move_to_merge_base(&[head])?;
    repository.head = Some(head);
    let warn = |text: &str| run.session().warn(text);
    let feedback = github.unanswered_feedback(repo, &pull, request.force, &warn)?;
    if feedback.is_empty() {
        return declined(
            "has no failing check and no comment from a maintainer that is new",
            "Run this again after the next review. --force retries what a round failed at.",
        );
    }
    let earlier_rounds = count_rounds(repository, head)?;
    if earlier_rounds >= max_rounds as usize {
        return declined(
            &format!("has had {} already", pluralize(earlier_rounds, "round")),
            "Raise --max-rounds, or go on by hand.",
        );
    }
    let Some(head_repo) = pull.head.repo() else {
        return declined("is from a fork that is gone", "Open a new one.");
    };

    for item in &feedback {
        run.session().note(&item.label);
    }
    run.state.issue = as_issue(repo, &pull);
    run.state.follow_up = Some(FollowUpRound {
        number: earlier_rounds as u32 + 1,
        pull_number: number,
        head_repo,
        branch: pull.head.branch,
        head: head.to_string(),
        feedback,
        answers: BTreeMap::new(),
    });
    Ok(())
}

/// Carries out the `answer_comment` tool: stores the answer to item `id` of the feedback.
pub fn record_answer(state: &mut State, id: u64, answer: String) -> ToolAnswer {
    let Some(round) = &mut state.follow_up else {
        return Err("There is no feedback to answer.".into());
    };
    let item_count = round.feedback.len() as u64;
    if !(1..=item_count).contains(&id) {
        return Err(format!("The items are numbered from 1 to {item_count}."));
    }
    round.answers.insert(id, answer);
    Ok("It will be posted when the run ends.".into())
}

fn count_rounds(repository: &RunRepository, head: Oid) -> Result<usize> {
    let objects = &repository.objects;
    let messages = objects.commit_messages(head, Some(repository.base), MAX_COMMITS_READ)?;
    let is_round = |message: &&String| message.lines().any(|line| line.starts_with(ROUND_TRAILER));
    Ok(messages.iter().filter(is_round).count())
}

/// Lets the pull request's title and body stand in for its issue.
///
/// The issue itself is not read, as a stranger could have rewritten it since the review.
fn as_issue(repo: &RepoName, pull: &PullRequest) -> Issue {
    let body = pull.body.as_deref().unwrap_or_default();
    let closed_issue = issues_closed_by(body, repo).last().copied();
    Issue {
        number: Some(closed_issue.unwrap_or(pull.number)),
        title: visible_text(&pull.title),
        body: visible_text(body),
        ..Issue::default()
    }
}
