//! Making commits and moving branches through the API, as git cannot have GitHub sign a commit.
//!
//! Every write here is safe to repeat. At worst that leaves an object to which nothing refers.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};

use super::client::{GitHub, encode_branch};
use super::response::Response;
use crate::github::commit::{Commit, NewCommit, Object, WrittenFile};
use crate::github::repo_name::RepoName;

const MAKE_COMMIT: &str = "make the commit";

impl GitHub {
    /// Returns the commit `sha`, or `None` if `repo` lacks it.
    pub fn find_commit(&self, repo: &RepoName, sha: &str) -> Result<Option<Commit>> {
        let response = self.get(&format!("/repos/{repo}/git/commits/{sha}"))?;
        if response.is_refusal() {
            return Ok(None);
        }
        response.ensure_success("read the commit")?;
        Ok(serde_json::from_value(response.body).ok())
    }

    /// Makes a commit that is on no branch. GitHub signs it for an App or a workflow, but not for
    /// a person.
    pub fn create_commit(&self, repo: &RepoName, commit: &NewCommit) -> Result<Commit> {
        let tree = self.create_tree(repo, commit)?;
        // GitHub would not sign a commit whose author or committer is given.
        let body = json!({"message": commit.message, "tree": tree, "parents": [commit.parent]});
        self.write(&Method::POST, repo, "commits", &body)?
            .parse_unless_refused(MAKE_COMMIT)
    }

    /// Makes a commit on `branch`, which is created at the parent and must serve nothing else.
    /// GitHub signs it for any token, but takes no file modes.
    ///
    /// If an earlier call has made the commit already, that one is returned.
    pub fn create_commit_on_branch(
        &self,
        repo: &RepoName,
        branch: &str,
        commit: &NewCommit,
    ) -> Result<Commit> {
        let creation = self.request_branch(repo, branch, &commit.parent)?;
        if !creation.error_mentions("already exists") {
            creation.parse_unless_refused::<Value>(&format!("create {branch}"))?;
        }

        let response = self.request_commit_on_branch(repo, branch, commit)?;
        let sha = match response.body["data"]["createCommitOnBranch"]["commit"]["oid"].as_str() {
            Some(sha) => sha.to_owned(),
            None => self.branch_tip(repo, branch)?,
        };
        if sha == commit.parent {
            return Err(response.refusal_or_error(MAKE_COMMIT));
        }
        self.get(&format!("/repos/{repo}/git/commits/{sha}"))?
            .parse("read the commit")
    }

    /// Creates `branch` at the commit `sha`.
    pub fn create_branch(&self, repo: &RepoName, branch: &str, sha: &str) -> Result<()> {
        let response = self.request_branch(repo, branch, sha)?;
        response.parse_unless_refused::<Value>(&format!("create {branch}"))?;
        Ok(())
    }

    /// Moves `branch` on to the commit `sha`. This is never forced, so it cannot discard a commit.
    pub fn advance_branch(&self, repo: &RepoName, branch: &str, sha: &str) -> Result<()> {
        let route = format!("refs/heads/{}", encode_branch(branch));
        let body = json!({"sha": sha, "force": false});
        let response = self.write(&Method::PATCH, repo, &route, &body)?;
        response.parse_unless_refused::<Value>(&format!("move {branch}"))?;
        Ok(())
    }

    /// Deletes `branch`, if it exists.
    pub fn delete_branch(&self, repo: &RepoName, branch: &str) -> Result<()> {
        let path = format!("/repos/{repo}/git/refs/heads/{}", encode_branch(branch));
        let response = self
            .transport
            .retry_idempotent(|| self.send(&Method::DELETE, &path, None))?;
        if response.error_mentions("does not exist") {
            return Ok(());
        }
        response.ensure_success(&format!("delete {branch}"))
    }

    fn request_branch(&self, repo: &RepoName, branch: &str, sha: &str) -> Result<Response> {
        let body = json!({"ref": format!("refs/heads/{branch}"), "sha": sha});
        self.write(&Method::POST, repo, "refs", &body)
    }

    fn branch_tip(&self, repo: &RepoName, branch: &str) -> Result<String> {
        let path = format!("/repos/{repo}/git/ref/heads/{}", encode_branch(branch));
        let mut response = self.get(&path)?;
        if let Some(object) = response.body.get_mut("object") {
            response.body = object.take();
        }
        let tip: Object = response.parse(&format!("read {branch}"))?;
        Ok(tip.sha)
    }

    /// Returns the id of the tree that `commit` is to have.
    fn create_tree(&self, repo: &RepoName, commit: &NewCommit) -> Result<String> {
        let mut entries = Vec::new();
        for path in &commit.removed_paths {
            entries.push(json!({"path": path, "mode": "100644", "type": "blob", "sha": null}));
        }
        for file in &commit.written_files {
            entries.push(self.tree_entry(repo, file)?);
        }
        if entries.is_empty() {
            return Ok(commit.parent_tree.clone());
        }

        let body = json!({"base_tree": commit.parent_tree, "tree": entries});
        let response = self.write(&Method::POST, repo, "trees", &body)?;
        Ok(response.parse_unless_refused::<Object>(MAKE_COMMIT)?.sha)
    }

    /// Text goes into the entry itself, which saves a request and the pause after it.
    fn tree_entry(&self, repo: &RepoName, file: &WrittenFile) -> Result<Value> {
        let mode = format!("{:o}", file.mode);
        let mut entry = json!({"path": file.path, "mode": mode, "type": "blob"});
        match str::from_utf8(&file.contents) {
            Ok(text) if !text.is_empty() && !text.contains('\0') => entry["content"] = text.into(),
            _ => {
                let content = BASE64_STANDARD.encode(&file.contents);
                let body = json!({"content": content, "encoding": "base64"});
                let response = self.write(&Method::POST, repo, "blobs", &body)?;
                let blob: Object = response.parse_unless_refused(MAKE_COMMIT)?;
                entry["sha"] = blob.sha.into();
            }
        }
        Ok(entry)
    }

    fn write(
        &self,
        method: &Method,
        repo: &RepoName,
        route: &str,
        body: &Value,
    ) -> Result<Response> {
        let path = format!("/repos/{repo}/git/{route}");
        self.transport
            .retry_idempotent(|| self.send(method, &path, Some(body)))
    }
}
