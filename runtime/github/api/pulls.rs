//! Finding and opening pull requests.

use std::sync::LazyLock;

use anyhow::Result;
use http::Method;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::RETRIES;
use super::{GitHub, IssueReference, RepoName};
use crate::network::backoff;
use crate::text::pattern;

pub struct NewPullRequest {
    pub title: String,
    pub body: String,
    /// The repository that has `branch`, which may be a fork.
    pub source: RepoName,
    pub branch: String,
    /// The body names it.
    pub run_id: String,
    pub base: String,
    pub draft: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    pub html_url: String,
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    state: String,
    user: Value,
    pub head: Side,
    pub base: Side,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    repo: Value,
}

#[derive(Serialize)]
struct Opening<'a> {
    title: String,
    body: &'a str,
    head: String,
    base: &'a str,
    draft: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    head_repo: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maintainer_can_modify: Option<bool>,
}

impl Side {
    /// `None` for a fork that was deleted.
    pub fn repo(&self) -> Option<RepoName> {
        self.repo["full_name"].as_str()?.parse().ok()
    }
}

impl PullRequest {
    pub fn is_closed(&self) -> bool {
        self.state == "closed"
    }
}

/// The issues of `repo` that `text` closes by one of GitHub's keywords.
pub fn closed_issues(text: &str, repo: &RepoName) -> Vec<u64> {
    static CLOSING: LazyLock<Regex> = pattern!(
        r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +((?:[\w.-]+/[\w.-]+)?#\d+|https?://\S+/issues/\d+)\b"
    );
    // Code and HTML comments close nothing.
    let (mut prose, mut is_code) = (String::new(), false);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_code = !is_code,
            Event::Text(words) if !is_code => prose += &words,
            Event::Start(_) | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => prose += "\n",
        }
    }
    let named = CLOSING
        .captures_iter(&prose)
        .filter_map(|found| IssueReference::parse(&found[1]));
    named
        .filter(|issue| issue.repo.as_ref().is_none_or(|own| own.is(repo)))
        .map(|issue| issue.number)
        .collect()
}

impl GitHub {
    pub fn pull_request(&self, repo: &RepoName, number: u64) -> Result<PullRequest> {
        let pull = self
            .get(&format!("/repos/{repo}/pulls/{number}"))?
            .parse(&format!("read the pull request {repo}#{number}"))?;
        Ok(PullRequest { number, ..pull })
    }

    pub fn has_opened(&self, pull: &PullRequest) -> Result<bool> {
        self.is_us(&pull.user)
    }

    pub fn open_pull_requests(&self, repo: &RepoName) -> Result<Vec<PullRequest>> {
        self.get_all(
            &format!("/repos/{repo}/pulls?state=open"),
            None,
            "list the pull requests",
        )
    }

    /// The one that the run `run_id` opened, even if it has been closed since.
    pub fn pull_request_from(
        &self,
        repo: &RepoName,
        source: &RepoName,
        branch: &str,
        run_id: &str,
    ) -> Result<Option<PullRequest>> {
        let path = format!(
            "/repos/{repo}/pulls?state=all&head={}:{branch}",
            source.owner()
        );
        let mut found = self
            .get_all::<PullRequest>(&path, None, "list the pull requests")?
            .into_iter();
        Ok(found.find(|pull| {
            pull.head.branch == branch
                && pull.body.as_ref().is_some_and(|body| body.contains(run_id))
        }))
    }

    /// Never opens two: after an answer that leaves doubt, it looks before it asks again.
    pub fn create_pull_request(
        &self,
        repo: &RepoName,
        new: &NewPullRequest,
    ) -> Result<PullRequest> {
        let fork = Some(&new.source).filter(|source| !source.is(repo));
        let mut opening = Opening {
            title: new.title.clone(),
            body: &new.body,
            head: fork.map_or(new.branch.clone(), |fork| {
                format!("{}:{}", fork.owner(), new.branch)
            }),
            base: &new.base,
            draft: new.draft,
            head_repo: fork
                .filter(|fork| fork.owner().eq_ignore_ascii_case(repo.owner()))
                .map(RepoName::name),
            maintainer_can_modify: fork.map(|_| true),
        };
        let mut attempt = 0;
        loop {
            let answer = self.send(
                &Method::POST,
                &format!("/repos/{repo}/pulls"),
                Some(&serde_json::to_value(&opening)?),
            );
            match &answer {
                Ok(response)
                    if opening.draft && response.says("draft pull requests are not supported") =>
                {
                    (opening.draft, opening.title) = (false, format!("[Unverified] {}", new.title));
                    continue;
                }
                Ok(response)
                    if opening.maintainer_can_modify == Some(true)
                        && response.says("fork collab") =>
                {
                    opening.maintainer_can_modify = Some(false);
                    continue;
                }
                Ok(response)
                    if !response.status.is_server_error() && !response.says("already exists") => {}
                _ => {
                    self.network.sleep(backoff(attempt))?;
                    if let Some(opened) =
                        self.pull_request_from(repo, &new.source, &new.branch, &new.run_id)?
                    {
                        return Ok(opened);
                    }
                    attempt += 1;
                    if attempt <= RETRIES {
                        continue;
                    }
                }
            }
            return answer?.parse("open the pull request");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_keyword_with_this_repositorys_issue_closes_it() {
        let text = "Fixes #1, CLOSES: Octo/Calc#2 and resolved https://github.com/octo/calc/issues/3.\n\
                    See #4, prefixes #5, fixes else/where#6, fixes #7a <!-- fixes #8 --> `fixes #9`, fixes \\#\u{200b}10";
        assert_eq!(
            closed_issues(text, &"octo/calc".parse().unwrap()),
            [1, 2, 3]
        );
    }
}
