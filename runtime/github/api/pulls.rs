//! Finding and opening pull requests.

use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde::Serialize;

use super::client::GitHub;
use super::response::Response;
use crate::github::pull_request::{NewPullRequest, PullRequest};
use crate::github::repo_name::RepoName;
use crate::network::{Retries, Setback, backoff};

/// A request that is on its way cannot be taken back, so an interrupt waits this long for its answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(20);

/// The body of the request that opens a pull request.
#[derive(Serialize)]
struct CreateRequest<'a> {
    title: String,
    body: &'a str,
    head: String,
    base: &'a str,
    draft: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    head_repo: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maintainer_can_modify: Option<bool>,
}

impl<'a> CreateRequest<'a> {
    fn new(repo: &RepoName, pull: &'a NewPullRequest) -> Self {
        let mut request = Self {
            title: pull.title.clone(),
            body: &pull.body,
            head: pull.branch.clone(),
            base: &pull.base,
            draft: pull.is_draft,
            head_repo: None,
            maintainer_can_modify: None,
        };

        let is_from_fork = !pull.head_repo.is_same_as(repo);
        if is_from_fork {
            let fork = &pull.head_repo;
            request.head = format!("{}:{}", fork.owner(), pull.branch);
            request.maintainer_can_modify = Some(true);
            // If both repositories have one owner, `head` alone does not say which is meant.
            if fork.owner().eq_ignore_ascii_case(repo.owner()) {
                request.head_repo = Some(fork.to_string());
            }
        }
        request
    }
}

impl GitHub {
    pub fn get_pull_request(&self, repo: &RepoName, number: u64) -> Result<PullRequest> {
        let response = self.get(&format!("/repos/{repo}/pulls/{number}"))?;
        let action = format!("read the pull request {repo}#{number}");
        let mut pull: PullRequest = response.parse(&action)?;
        pull.number = number;
        Ok(pull)
    }

    /// Returns whether we are the author of `pull`.
    pub fn is_author_of(&self, pull: &PullRequest) -> Result<bool> {
        self.is_current_user(&pull.author)
    }

    pub fn list_open_pull_requests(&self, repo: &RepoName) -> Result<Vec<PullRequest>> {
        let path = format!("/repos/{repo}/pulls?state=open");
        self.get_all(&path, None, "list the pull requests")
    }

    /// Finds the pull request that the run `run_id` opened from `branch` in `head_repo`, even if it
    /// has been closed since.
    pub fn find_pull_request_of_run(
        &self,
        repo: &RepoName,
        head_repo: &RepoName,
        branch: &str,
        run_id: &str,
    ) -> Result<Option<PullRequest>> {
        let owner = head_repo.owner();
        let path = format!("/repos/{repo}/pulls?state=all&head={owner}:{branch}");
        let pulls: Vec<PullRequest> = self.get_all(&path, None, "list the pull requests")?;
        Ok(pulls.into_iter().find(|pull| {
            let names_run = pull.body.as_ref().is_some_and(|body| body.contains(run_id));
            pull.head.branch == branch && names_run
        }))
    }

    /// Opens a pull request, and never opens it twice.
    pub fn create_pull_request(
        &self,
        repo: &RepoName,
        pull: &NewPullRequest,
    ) -> Result<PullRequest> {
        let mut request = CreateRequest::new(repo, pull);
        let network = &self.transport.network;
        let mut retries = Retries::default();

        // A request that seems to fail may have opened the pull request. So after each such request
        // we wait and look for it. That includes the last one, which `network::retry` cannot do.
        loop {
            let result = self.post_with_fallbacks(repo, &mut request);
            if !result.as_ref().is_ok_and(is_conclusive) {
                let outage = result.as_ref().ok().and_then(Response::outage);
                let delay = retries.next_delay(outage.unwrap_or(Setback::OUTAGE), network);
                network.sleep(delay.unwrap_or_else(|| backoff(0)))?;
                let existing_pull = self.find_pull_request_of_run(
                    repo,
                    &pull.head_repo,
                    &pull.branch,
                    &pull.run_id,
                )?;
                if let Some(existing_pull) = existing_pull {
                    return Ok(existing_pull);
                }
                if delay.is_some() {
                    continue;
                }
            }
            return result?.parse("open the pull request");
        }
    }

    /// Posts `request`. If GitHub refuses an option that we can do without, it turns that option
    /// off in `request` and posts it again.
    fn post_with_fallbacks(
        &self,
        repo: &RepoName,
        request: &mut CreateRequest,
    ) -> Result<Response> {
        let path = format!("/repos/{repo}/pulls");
        let transport = self.transport.with_time_to_answer(TIME_TO_ANSWER);
        loop {
            let body = serde_json::to_value(&*request)?;
            self.pause_between_writes()?;
            let response = self.send_with_token(&transport, &Method::POST, &path, Some(&body))?;

            if request.draft && response.error_mentions("draft pull requests are not supported") {
                // The title has to give the warning that the draft status would have given.
                request.draft = false;
                request.title = format!("[Unverified] {}", request.title);
            } else if request.maintainer_can_modify == Some(true)
                && response.error_mentions("fork collab")
            {
                request.maintainer_can_modify = Some(false);
            } else {
                return Ok(response);
            }
        }
    }
}

/// Returns whether `response` leaves no doubt about whether our pull request exists.
fn is_conclusive(response: &Response) -> bool {
    !response.status.is_server_error() && !response.error_mentions("already exists")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_with_the_repositorys_owner_is_named_in_full() {
        let pull = NewPullRequest {
            title: String::new(),
            body: String::new(),
            head_repo: "octo/calc-fork".parse().unwrap(),
            branch: "fix".into(),
            run_id: String::new(),
            base: "main".into(),
            is_draft: false,
        };

        let request = CreateRequest::new(&"octo/calc".parse().unwrap(), &pull);

        assert_eq!(request.head, "octo:fix");
        assert_eq!(request.head_repo.as_deref(), Some("octo/calc-fork"));
    }
}
