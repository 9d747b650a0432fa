//! The few requests for which the REST API has no equal.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};

use super::client::GitHub;
use super::response::Response;
use super::transport::Transport;
use crate::github::commit::NewCommit;
use crate::github::repo_name::RepoName;
use crate::github::repository::Repository;

const PROTECTION_QUERY: &str = "query($owner: String!, $name: String!, $ref: String!) { \
    repository(owner: $owner, name: $name) { \
    ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } } }";
const PULL_REQUEST_MUTATION: &str = "mutation($input: CreatePullRequestInput!) { \
    createPullRequest(input: $input) { clientMutationId } }";
const COMMIT_MUTATION: &str = "mutation($input: CreateCommitOnBranchInput!) { \
    createCommitOnBranch(input: $input) { commit { oid } } }";

impl GitHub {
    /// Whether a classic branch protection is known to require signed commits on `branch`. The
    /// REST API tells that only to administrators.
    pub(super) fn is_protected_by_signatures(&self, repo: &RepoName, branch: &str) -> Result<bool> {
        let reference = format!("refs/heads/{branch}");
        let variables = json!({"owner": repo.owner(), "name": repo.name(), "ref": reference});
        // A proxy may pass on only the REST API.
        let Ok(response) = self.graphql(PROTECTION_QUERY, &variables) else {
            self.transport.network.interrupt.check()?;
            return Ok(false);
        };
        let protection = &response.body["data"]["repository"]["ref"]["refUpdateRule"];
        Ok(protection["requiresSignatures"] == true)
    }

    /// Fails if GitHub says that the token may not open pull requests in `repository`.
    ///
    /// No request reads that right. So this asks for a pull request from a branch into itself,
    /// which can never be opened, and looks at the reason for the refusal.
    pub fn check_right_to_open_pull_requests(&self, repository: &Repository) -> Result<()> {
        let Some(node_id) = repository.node_id.as_str() else {
            return Ok(());
        };
        let input = json!({
            "repositoryId": node_id,
            "baseRefName": repository.default_branch,
            "headRefName": repository.default_branch,
            "title": "Check the token's permissions",
        });
        match self.graphql(PULL_REQUEST_MUTATION, &json!({"input": input})) {
            Ok(response) if response.is_graphql_permission_error() => {
                Err(response.error(&format!("open a pull request in {}", repository.full_name)))
            }
            // Any other failure says nothing about the token.
            _ => self.transport.network.interrupt.check(),
        }
    }

    /// Has GitHub add `commit` to `branch`, which must be at the commit's parent. So a request
    /// that is repeated cannot add a second commit.
    pub(super) fn request_commit_on_branch(
        &self,
        repo: &RepoName,
        branch: &str,
        commit: &NewCommit,
    ) -> Result<Response> {
        let message = &commit.message;
        let (headline, body) = message.split_once('\n').unwrap_or((message, ""));
        let additions: Vec<Value> = commit
            .written_files
            .iter()
            .map(|file| json!({"path": file.path, "contents": BASE64_STANDARD.encode(&file.contents)}))
            .collect();
        let deletions: Vec<Value> = commit
            .removed_paths
            .iter()
            .map(|path| json!({"path": path}))
            .collect();
        let input = json!({
            "branch": {"repositoryNameWithOwner": repo.to_string(), "branchName": branch},
            "expectedHeadOid": commit.parent,
            "message": {"headline": headline, "body": body.trim_matches('\n')},
            "fileChanges": {"additions": additions, "deletions": deletions},
        });

        self.pause_between_writes()?;
        self.graphql(COMMIT_MUTATION, &json!({"input": input}))
    }

    /// Sends a request that is safe to repeat.
    fn graphql(&self, query: &str, variables: &Value) -> Result<Response> {
        // An Enterprise Server has its REST API at /api/v3, and this one at /api/graphql.
        let api_url = &self.access.api_url;
        let root_url = api_url.strip_suffix("/v3").unwrap_or(api_url);
        let transport = Transport::new(root_url, &self.transport.network)?;

        let body = json!({"query": query, "variables": variables});
        self.token()?;
        transport.retry_idempotent(|| {
            self.send_with_token(&transport, &Method::POST, "/graphql", Some(&body))
        })
    }
}
