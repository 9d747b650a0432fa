//! Makes commits and moves branches for the fake GitHub's REST and GraphQL APIs.

use std::fs;
use std::path::PathBuf;

use base64::prelude::*;
use serde_json::{Value, json};

use super::responses::{error, ok, page};
use super::rulesets::{self, BranchUpdate, CommitFacts};
use super::state::State;
use crate::support::http_server::{Request, Response};
use crate::support::machine::git;

/// The name and the address that GitHub writes into a commit.
type Identity = (&'static str, &'static str);

const BOT: Identity = ("us[bot]", "7+us[bot]@users.noreply.github.com");
const PERSON: Identity = ("Guest", "guest@example.org");
const PRIVATE_PERSON: Identity = ("Guest", "8+guest@users.noreply.github.com");
const GITHUB: Identity = ("GitHub", "noreply@github.com");

impl State {
    /// Answers a request about the git data or the rules of the repository or its fork.
    pub(super) fn handle_git_database(&mut self, request: &Request) -> Option<Response> {
        let path = request.path.strip_prefix("/api/v3/repos/")?;
        let repo = ["octo/calc", "guest/calc-1"]
            .into_iter()
            .find(|repo| path.starts_with(repo))?;
        let route = format!("{} {}", request.method, &path[repo.len()..]);
        let body = request.json();
        let text = |field: &str| body[field].as_str().unwrap();

        if let Some(branch) = route.strip_prefix("GET /rules/branches/") {
            return Some(page(
                &rulesets::rules_of(&self.rulesets, repo, branch),
                request,
            ));
        }
        if let Some(id) = route.strip_prefix("GET /rulesets/") {
            let ruleset = &self.rulesets[id.parse::<usize>().unwrap()];
            return Some(ok(&json!({"current_user_can_bypass": ruleset.bypass})));
        }
        if let Some(sha) = route.strip_prefix("GET /git/commits/") {
            let found = self.git_in(repo, &["rev-list", "--ignore-missing", "--no-walk", sha]);
            return (!found.is_empty()).then(|| ok(&self.describe_commit(repo, sha)));
        }
        if let Some(branch) = route.strip_prefix("GET /git/ref/heads/") {
            return Some(ok(&json!({"object": {"sha": self.tip(repo, branch)?}})));
        }
        if let Some(branch) = route.strip_prefix("PATCH /git/refs/heads/") {
            return Some(self.advance_branch(repo, branch, text("sha")));
        }
        if let Some(branch) = route.strip_prefix("DELETE /git/refs/heads/") {
            if self.tip(repo, branch).is_none() {
                return Some(error(422, "Reference does not exist"));
            }
            self.git_in(repo, &["update-ref", "-d", &format!("refs/heads/{branch}")]);
            return Some(Response::new(204, "text/plain", ""));
        }

        let created = match route.as_str() {
            "POST /git/refs" => {
                let branch = text("ref").strip_prefix("refs/heads/").unwrap();
                if self.tip(repo, branch).is_some() {
                    return Some(error(422, "Reference already exists"));
                }
                return Some(self.set_branch_for_rest(repo, branch, text("sha")));
            }
            "POST /git/blobs" => {
                let contents = BASE64_STANDARD.decode(text("content")).unwrap();
                json!({"sha": self.write_blob(repo, &contents)})
            }
            "POST /git/trees" => {
                let entries = body["tree"].as_array().unwrap();
                json!({"sha": self.write_tree(repo, text("base_tree"), entries)})
            }
            "POST /git/commits" => self.create_commit(repo, &body),
            _ => return None,
        };
        Some(Response::json(201, &created))
    }

    /// Carries out `createCommitOnBranch`, and returns the commit's id or the error's message.
    pub(super) fn commit_on_branch(&mut self, input: &Value) -> Result<String, String> {
        let repo = input["branch"]["repositoryNameWithOwner"].as_str().unwrap();
        let branch = input["branch"]["branchName"].as_str().unwrap();
        let parent = self.tip(repo, branch).ok_or("Ref not found")?;
        if input["expectedHeadOid"] != parent {
            return Err("Expected branch to point to another commit. Pull and try again.".into());
        }

        let changes = |list: &str| input["fileChanges"][list].as_array().unwrap();
        let mut entries = changes("deletions").clone();
        for addition in changes("additions") {
            let contents = BASE64_STANDARD.decode(addition["contents"].as_str().unwrap());
            let blob = self.write_blob(repo, &contents.unwrap());
            entries.push(json!({"path": addition["path"], "mode": "100644", "sha": blob}));
        }
        let tree = self.write_tree(repo, &parent, &entries);

        let part = |name: &str| input["message"][name].as_str().unwrap();
        let message = format!("{}\n\n{}", part("headline"), part("body"));
        let author = match (self.token_is_personal, self.keeps_email_private) {
            (false, _) => BOT,
            (true, false) => PERSON,
            (true, true) => PRIVATE_PERSON,
        };
        let sha = self.write_commit(repo, [&tree, &parent, &message], author, true);
        self.set_branch(repo, branch, &sha)?;
        Ok(sha)
    }

    /// Returns GitHub's sentence for a rule that keeps `branch` from moving to `sha`.
    pub(super) fn broken_rule(&self, repo: &str, branch: &str, sha: &str) -> Option<String> {
        let field = |format| self.commit_field(repo, sha, format);
        let is_new = self.git_in(repo, &["branch", "--contains", sha]).is_empty();
        let update = BranchUpdate {
            repo,
            branch,
            is_creation: self.tip(repo, branch).is_none(),
            new_commit: is_new.then(|| CommitFacts {
                message: field("%B"),
                author_email: field("%ae"),
                committer_email: field("%ce"),
                is_signed: self.signed_commits.contains(sha),
            }),
        };
        rulesets::broken_rule(&self.rulesets, &update)
    }

    pub(super) fn git_in(&self, repo: &str, arguments: &[&str]) -> String {
        git(&self.folder_of(repo), arguments)
    }

    pub(super) fn tip(&self, repo: &str, branch: &str) -> Option<String> {
        let format = "--format=%(refname:short) %(objectname)";
        let branches = self.git_in(repo, &["branch", format]);
        let prefix = format!("{branch} ");
        let tip = branches.lines().find_map(|line| line.strip_prefix(&prefix));
        tip.map(String::from)
    }

    /// GitHub signs only for a bot that names neither an author nor a committer.
    fn create_commit(&mut self, repo: &str, body: &Value) -> Value {
        let parts = [&body["tree"], &body["parents"][0], &body["message"]];
        let is_custom = !body["author"].is_null() || !body["committer"].is_null();
        let author = if self.token_is_personal { PERSON } else { BOT };
        let may_sign = !self.token_is_personal && !is_custom;
        let sha = self.write_commit(
            repo,
            parts.map(|part| part.as_str().unwrap()),
            author,
            may_sign,
        );
        self.describe_commit(repo, &sha)
    }

    fn write_commit(
        &mut self,
        repo: &str,
        [tree, parent, message]: [&str; 3],
        author: Identity,
        may_sign: bool,
    ) -> String {
        let committer = if may_sign { GITHUB } else { author };
        let settings = [
            format!("author.name={}", author.0),
            format!("author.email={}", author.1),
            format!("committer.name={}", committer.0),
            format!("committer.email={}", committer.1),
        ];
        let mut arguments: Vec<&str> = settings
            .iter()
            .flat_map(|setting| ["-c", setting])
            .collect();
        arguments.extend(["commit-tree", tree, "-p", parent, "-m", message]);

        let sha = self.git_in(repo, &arguments);
        if may_sign && !self.signing_is_off {
            self.signed_commits.insert(sha.clone());
        }
        sha
    }

    fn describe_commit(&self, repo: &str, sha: &str) -> Value {
        let field = |format| self.commit_field(repo, sha, format);
        json!({
            "sha": sha,
            "message": field("%B"),
            "author": {"name": field("%an"), "email": field("%ae")},
            "committer": {"name": field("%cn"), "email": field("%ce")},
            "tree": {"sha": field("%T")},
            "parents": [{"sha": field("%P")}],
            "verification": {"verified": self.signed_commits.contains(sha)},
        })
    }

    fn commit_field(&self, repo: &str, sha: &str, format: &str) -> String {
        self.git_in(repo, &["log", "-1", &format!("--format={format}"), sha])
    }

    fn write_blob(&self, repo: &str, contents: &[u8]) -> String {
        fs::write(self.folder_of(repo).join("upload"), contents).unwrap();
        self.git_in(repo, &["hash-object", "-w", "--no-filters", "upload"])
    }

    /// An entry has its file's `content`, or its `sha`, or neither if the file is removed.
    fn write_tree(&self, repo: &str, base: &str, entries: &[Value]) -> String {
        self.git_in(repo, &["read-tree", base]);
        for entry in entries {
            let path = entry["path"].as_str().unwrap();
            let blob = match entry["content"].as_str() {
                Some(text) => Some(self.write_blob(repo, text.as_bytes())),
                None => entry["sha"].as_str().map(String::from),
            };
            match (blob, entry["mode"].as_str()) {
                (Some(blob), Some(mode)) => self.git_in(
                    repo,
                    &["update-index", "--add", "--cacheinfo", mode, &blob, path],
                ),
                _ => self.git_in(
                    repo,
                    &["--work-tree=.", "update-index", "--force-remove", path],
                ),
            };
        }
        self.git_in(repo, &["write-tree"])
    }

    fn advance_branch(&self, repo: &str, branch: &str, sha: &str) -> Response {
        let discarded = self.git_in(repo, &["rev-list", &format!("{sha}..{branch}")]);
        if !discarded.is_empty() {
            return error(422, "Update is not a fast forward");
        }
        self.set_branch_for_rest(repo, branch, sha)
    }

    fn set_branch_for_rest(&self, repo: &str, branch: &str, sha: &str) -> Response {
        match self.set_branch(repo, branch, sha) {
            Ok(()) => ok(&json!({"object": {"sha": sha}})),
            Err(message) => error(422, &message),
        }
    }

    fn set_branch(&self, repo: &str, branch: &str, sha: &str) -> Result<(), String> {
        if let Some(rule) = self.broken_rule(repo, branch, sha) {
            return Err(format!("Repository rule violations found\n\n{rule}\n\n"));
        }
        self.git_in(repo, &["update-ref", &format!("refs/heads/{branch}"), sha]);
        Ok(())
    }

    fn folder_of(&self, repo: &str) -> PathBuf {
        self.root.join(format!("{repo}.git"))
    }
}
