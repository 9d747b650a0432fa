//! One round of following a pull request up: what it answers, and where its commit goes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::commit_style::ROUND_TRAILER;
use super::preflight::Site;
use super::session::Run;
use super::state::State;
use super::{Event, Request, source};
use crate::failure::Kind;
use crate::github::{Feedback, Issue, PullRequest, RepoName, closed_issues, visible_text};
use crate::text::counted;
use crate::workspace::Oid;

const MOST_COMMITS: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    /// From 1, counting the rounds that pushed a commit.
    pub number: u32,
    pub pull: u64,
    /// The repository that has `branch`.
    pub source: RepoName,
    pub branch: String,
    head: String,
    pub feedback: Vec<Feedback>,
    /// The model's, by the item's place in `feedback`, from 1.
    pub answers: BTreeMap<u64, String>,
}

/// Stops if there is nothing to do. A resumed run keeps the feedback that it began with.
pub fn read(
    run: &mut Run,
    site: &mut Site,
    number: u64,
    max_rounds: u32,
    request: &Request,
) -> Result<()> {
    let upstream = site.upstream.clone().context("no repository")?;
    let (pull, name) = (
        upstream.github.pull_request(&upstream.repo, number)?,
        format!("{}#{number}", upstream.repo),
    );
    run.state.pr_url = Some(pull.html_url.clone());
    let declined = |problem: String, hint| Kind::Declined.error(format!("{name} {problem}"), hint);
    ensure!(
        !pull.is_closed(),
        declined("is closed".into(), "Reopen it.")
    );
    if request
        .trigger
        .as_ref()
        .is_some_and(|trigger| trigger.is_implied)
        && !upstream.github.has_opened(&pull)?
    {
        return Err(declined(
            "was not opened by Patchproof".into(),
            "A maintainer can comment /patchproof on it.",
        ));
    }
    let head = source::pull_request_head(&site.objects, &upstream.remote()?, number)?;

    if let Some(round) = run
        .state
        .follow_up
        .as_ref()
        .filter(|_| run.state.start.is_some())
    {
        let is_unmoved = round.head == head.to_string() || run.state.push.is_some();
        ensure!(
            is_unmoved,
            declined(
                "has changed since the run began".into(),
                "Run follow-up again."
            )
        );
        site.head = Some(Oid::from_str(&round.head)?);
        return Ok(());
    }
    site.branch_off(head)?;
    site.head = Some(head);
    let feedback = upstream
        .github
        .feedback(&upstream.repo, &pull, request.force)?;
    let nothing = "has no failing check and no comment from a maintainer that is new";
    ensure!(
        !feedback.is_empty(),
        declined(
            nothing.into(),
            "Run this again after the next review. --force retries what a round failed at."
        )
    );
    let messages = site.objects.messages(head, Some(site.base), MOST_COMMITS)?;
    let rounds = messages
        .iter()
        .filter(|message| message.lines().any(|line| line.starts_with(ROUND_TRAILER)))
        .count();
    let enough = format!("has had {} already", counted(rounds, "round"));
    ensure!(
        rounds < max_rounds as usize,
        declined(enough, "Raise --max-rounds, or go on by hand.")
    );
    let source = pull
        .head
        .repo()
        .ok_or_else(|| declined("is from a fork that is gone".into(), "Open a new one."))?;

    feedback
        .iter()
        .for_each(|item| run.emit(Event::Note { text: &item.label }));
    run.state.issue = subject(&upstream.repo, &pull);
    let (branch, head, answers) = (pull.head.branch, head.to_string(), BTreeMap::new());
    run.state.follow_up = Some(Round {
        number: rounds as u32 + 1,
        pull: number,
        source,
        branch,
        head,
        feedback,
        answers,
    });
    Ok(())
}

/// The pull request's own words. Its issue is not read, as a stranger could have rewritten that since the review.
fn subject(repo: &RepoName, pull: &PullRequest) -> Issue {
    let body = pull.body.as_deref().unwrap_or_default();
    let number = closed_issues(body, repo)
        .last()
        .copied()
        .or(Some(pull.number));
    Issue {
        number,
        title: visible_text(&pull.title),
        body: visible_text(body),
        ..Issue::default()
    }
}

impl State {
    /// For `answer_comment`.
    pub fn record_answer(&mut self, id: u64, answer: String) -> Result<String, String> {
        let round = self
            .follow_up
            .as_mut()
            .ok_or("There is no feedback to answer.")?;
        if !(1..=round.feedback.len() as u64).contains(&id) {
            return Err(format!(
                "The items are numbered from 1 to {}.",
                round.feedback.len()
            ));
        }
        round.answers.insert(id, answer);
        Ok("It will be posted when the run ends.".into())
    }
}
