//! Reading an issue with its comments.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::client::GitHub;
use super::repos::Access;
use crate::failure::FailureKind;
use crate::github::comment::has_marker;
use crate::github::issue::{Comment, Issue};
use crate::github::repo_name::RepoName;
use crate::github::visible::{visible_text, without_invisible_characters};

/// GitHub is asked about the access of this many authors of comments, at one request each.
const MAX_AUTHORS_CHECKED: usize = 30;

/// An issue as the REST API sends it.
#[derive(Deserialize)]
struct WireIssue {
    number: u64,
    title: String,
    body: Option<String>,
    state: Option<String>,
    html_url: Option<String>,
    repository_url: Option<String>,
    /// The API also serves pull requests as issues, and only they have this field.
    pull_request: Option<Value>,
}

/// A comment on an issue as the REST API sends it.
#[derive(Deserialize)]
struct WireComment {
    body: Option<String>,
    #[serde(default)]
    user: Value,
    author_association: Option<String>,
    updated_at: Option<String>,
}

impl GitHub {
    /// Reads an issue with its comments. It declines a pull request, and an issue that has moved.
    pub fn get_issue(&self, repo: &RepoName, number: u64) -> Result<Issue> {
        let path = format!("/repos/{repo}/issues/{number}");
        let action = format!("read the issue {repo}#{number}");
        let issue: WireIssue = self.get(&path)?.parse(&action)?;
        ensure_is_requested_issue(&issue, repo, number)?;

        let comments_path = format!("{path}/comments");
        let comments = self.get_all(&comments_path, None, "read the issue's comments")?;
        let write_access = self.write_access_of_authors(repo, &comments)?;
        let convert = |comment| convert_comment(comment, &write_access);
        Ok(Issue {
            number: Some(number),
            title: without_invisible_characters(&issue.title),
            body: visible_text(&issue.body.unwrap_or_default()),
            is_closed: issue.state.as_deref() == Some("closed"),
            comments: comments.into_iter().map(convert).collect(),
        })
    }

    /// Says for the latest authors whether they have write access, as far as GitHub tells.
    ///
    /// A comment's `author_association` is not enough, as it hides a private membership.
    fn write_access_of_authors(
        &self,
        repo: &RepoName,
        comments: &[WireComment],
    ) -> Result<HashMap<String, bool>> {
        let mut write_access = HashMap::new();
        if self.access.is_anonymous() {
            return Ok(write_access);
        }

        let mut seen_logins = HashSet::new();
        let logins = comments
            .iter()
            .rev()
            .filter_map(|comment| comment.user["login"].as_str())
            .filter(|login| seen_logins.insert(*login));
        for login in logins.take(MAX_AUTHORS_CHECKED) {
            let may_write = match self.access_of(repo, login) {
                Ok(Access::Write) => true,
                Ok(Access::Read) => false,
                Ok(Access::NotListed) => continue,
                Ok(Access::Hidden) | Err(_) => break,
            };
            write_access.insert(login.to_owned(), may_write);
        }
        self.transport.network.interrupt.check()?;
        Ok(write_access)
    }
}

fn ensure_is_requested_issue(issue: &WireIssue, repo: &RepoName, number: u64) -> Result<()> {
    if issue.pull_request.is_some() {
        return Err(FailureKind::Declined.error(
            format!("{repo}#{number} is a pull request, not an issue"),
            "Pass the number of the issue that it is about.",
        ));
    }

    // GitHub redirects the request for an issue that has moved, so we may have got another one.
    let repository_url = issue.repository_url.as_deref();
    let is_in_other_repo = repository_url
        .and_then(RepoName::from_remote_url)
        .is_some_and(|actual_repo| !actual_repo.is_same_as(repo));
    if is_in_other_repo || issue.number != number {
        let destination = issue.html_url.as_deref().unwrap_or("another place");
        return Err(FailureKind::Declined.error(
            format!("{repo}#{number} was moved to {destination}"),
            "Run again with the issue's new URL.",
        ));
    }
    Ok(())
}

fn convert_comment(comment: WireComment, write_access: &HashMap<String, bool>) -> Comment {
    let author = comment.user["login"].as_str().unwrap_or("a deleted user");
    let body = comment.body.unwrap_or_default();
    let has_role = matches!(
        comment.author_association.as_deref(),
        Some("OWNER" | "MEMBER" | "COLLABORATOR")
    );
    let is_maintainer = write_access.get(author).copied().unwrap_or(has_role);
    Comment {
        author: author.to_owned(),
        // Our comments are a model's words, even if a maintainer's token posted them.
        is_by_maintainer: is_maintainer && !has_marker(&body),
        body: visible_text(&body),
        updated_at: comment.updated_at.and_then(|time| time.parse().ok()),
    }
}
