//! What the fake GitHub holds, and how it answers each request from that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::app::{App, TOKEN};
use super::git_http;
use super::pulls::{self, FIRST_PULL_NUMBER};
use super::pushes::PushRefusal;
use super::responses::{error, ok, page};
use super::reviews::Reviews;
use super::rulesets::Ruleset;
use crate::support::http_server::{Request, Response};
use crate::support::machine::git;

const REPOSITORY_PATH: &str = "/api/v3/repos/octo/calc";
const GRAPHQL_PATH: &str = "/api/graphql";
/// Every issue number from this one up is a copy of issue 42, for tests that need many issues.
const FIRST_COPIED_ISSUE: u64 = 100;

/// A response that replaces the normal one, once, for the first request that matches `route`.
pub struct InjectedResponse {
    /// The start of a method and a path within the repository, such as `POST /pulls`. For the
    /// GraphQL mutation that commits, it is `POST createCommitOnBranch`.
    pub route: &'static str,
    pub response: Response,
    /// Whether the request is still carried out, as when only the reply is lost.
    pub takes_effect: bool,
}

/// The data and settings of the fake GitHub. Tests read and change the fields directly.
#[derive(Default)]
pub struct State {
    /// This is issue 42, as the API returns it.
    pub issue: Value,
    /// Issue 42 and pull request 43 share this list of comments.
    pub comments: Vec<Value>,
    /// These are the pull requests, oldest first.
    pub pulls: Vec<Value>,
    /// These are the bodies of the requests that created check runs, with all their annotations.
    pub created_check_runs: Vec<Value>,
    pub created_statuses: Vec<Value>,
    /// These fields are added to the API's description of the repository, or replace ones in it.
    pub repository_overrides: Map<String, Value>,
    /// Whether pushes to `octo/calc`, and its checks, are refused. Pushes to the fork are always accepted.
    pub read_only: bool,
    /// If this is set, the fork `guest/calc-1` can be created. It answers this many git requests
    /// with 404 first, as a real fork does while GitHub is still copying it.
    pub fork_lag: Option<u32>,
    /// If an App is installed, its newest token is the only token that is accepted.
    pub app: Option<App>,
    pub reviews: Reviews,
    /// Whether opening a draft pull request fails.
    pub refuses_drafts: bool,
    /// This is called when a pull request is next asked for, and the answer waits for it.
    pub before_opening_pull: Option<Box<dyn FnOnce() + Send>>,
    /// Every pull request is refused with 403 and this message.
    pub pull_request_refusal: Option<&'static str>,
    /// Whether writing a comment or a reply is refused, as it is for a fork's workflow.
    pub refuses_comments: bool,
    /// Every push with git is refused for this reason.
    pub push_refusal: Option<PushRefusal>,
    /// The API lists these, and pushes and API calls that break them are refused.
    pub rulesets: Vec<Ruleset>,
    /// Whether a classic branch protection requires signed commits on `trunk`.
    pub protects_trunk_by_signatures: bool,
    /// Whether no commit is signed, as on an Enterprise Server with its default settings.
    pub signing_is_off: bool,
    /// These are the ids of the commits that GitHub has signed.
    pub signed_commits: BTreeSet<String>,
    /// Whether the token is the person `guest`'s. Otherwise it is a bot's.
    pub token_is_personal: bool,
    /// Whether `guest` has a noreply address for commits that the GraphQL API makes.
    pub keeps_email_private: bool,
    /// Such a token cannot read check runs, or open a pull request where it cannot push.
    pub(super) token_is_fine_grained: bool,
    /// These responses are waiting for a request that matches them.
    pub injected_responses: Vec<InjectedResponse>,
    /// This logs the route of every request so far, such as `GET /issues/42`.
    pub requests: Vec<String>,
    /// The git repositories are in this folder, at `OWNER/NAME.git`.
    pub(super) root: PathBuf,
}

impl State {
    pub(super) fn new(root: &Path) -> Self {
        let issue = json!({
            "number": 42,
            "title": "add() subtracts!",
            "body": "add(2, 3) gives -1.",
            "state": "open",
            "user": null,
        });
        Self {
            issue,
            root: root.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn handle(&mut self, request: &Request) -> Response {
        // This server doubles as an empty skills registry, for tests that do not start one.
        if request.path == "/api/search" {
            return ok(&json!({"skills": []}));
        }

        let route = route_of(request);
        self.requests.push(route.clone());

        let Some(injected) = self.take_injected_response(&route) else {
            return self.carry_out(&route, request);
        };
        if injected.takes_effect {
            self.carry_out(&route, request);
        }
        injected.response
    }

    fn carry_out(&mut self, route: &str, request: &Request) -> Response {
        if request.path.contains(".git/") {
            self.handle_git(request)
        } else {
            self.handle_api(route, request)
        }
    }

    fn take_injected_response(&mut self, route: &str) -> Option<InjectedResponse> {
        let position = self
            .injected_responses
            .iter()
            .position(|injected| route.starts_with(injected.route))?;
        Some(self.injected_responses.remove(position))
    }

    fn handle_git(&mut self, request: &Request) -> Response {
        let is_for_fork = request.path.starts_with("/guest/");
        if is_for_fork && let Some(lag @ 1..) = &mut self.fork_lag {
            *lag -= 1;
            return error(404, "Not Found");
        }

        // GitHub keeps `refs/pull/NUMBER/head` at the tip of a pull request's branch.
        for pull in &self.pulls {
            let is_from_same_repository = pull["head"]["repo"]["full_name"] == "octo/calc";
            if pull["number"] == FIRST_PULL_NUMBER && is_from_same_repository {
                let pull_ref = format!("refs/pull/{FIRST_PULL_NUMBER}/head");
                let branch = pull["head"]["ref"].as_str().unwrap();
                self.git(&["update-ref", &pull_ref, branch]);
            }
        }

        let may_push = is_for_fork || !self.read_only;
        let response = git_http::serve(&self.root, request, &self.valid_token(), may_push);
        match request.path[1..].strip_suffix(".git/git-receive-pack") {
            Some(repo) if response.status == 200 => self.review_push(repo, request, response),
            _ => response,
        }
    }

    fn handle_api(&mut self, route: &str, request: &Request) -> Response {
        if request.header("user-agent").is_empty() {
            let message = "Request forbidden by administrative rules. \
                           Please make sure your request has a User-Agent header";
            return error(403, message);
        }
        if request.header("x-github-api-version") != "2022-11-28" {
            return error(400, "Unsupported API version");
        }
        // The App's routes take a signed JSON web token instead of an access token.
        if let Some(app) = &mut self.app
            && let Some(response) = app.handle(route, request)
        {
            return response;
        }
        if request.header("authorization") != format!("Bearer {}", self.valid_token()) {
            return error(401, "Bad credentials");
        }
        if let Some(message) = self.missing_permission(route) {
            return error(403, message);
        }
        if request.path == GRAPHQL_PATH {
            return self.handle_graphql(request);
        }
        if let Some(response) = self.handle_git_database(request) {
            return response;
        }
        if let Some(response) = self.handle_check_write(route, request) {
            return response;
        }
        let user = self.current_user();
        if let Some(response) = self.reviews.handle(route, request, &user) {
            return response;
        }
        if let Some(response) = self.handle_copied_issue(route, request) {
            return response;
        }
        if let Some(id) = route.strip_prefix("PATCH /issues/comments/") {
            return self.edit_comment(id.parse().unwrap(), request);
        }

        if let Some(wait) = self.before_opening_pull.take_if(|_| route == "POST /pulls") {
            wait();
        }

        match route {
            "GET /api/v3/user" if self.token_is_personal => ok(&user),
            "GET /api/v3/user" => error(403, "Resource not accessible by integration"),
            "GET /api/v3/rate_limit" => ok(&json!({})),
            "GET /api/v3/repos/octo/old-name" => {
                error(301, "Moved Permanently").with_header("location", REPOSITORY_PATH)
            }
            // Nothing is left of the repository's path once the prefix is removed.
            "GET " => self.get_repository(),
            "POST /forks" if self.fork_lag.is_some() => self.create_fork(),
            "GET /issues/42" => ok(&self.issue),
            "GET /issues/42/comments" | "GET /issues/43/comments" => page(&self.comments, request),
            "POST /issues/42/comments" | "POST /issues/43/comments" => self.add_comment(request),
            "GET /pulls/43" => self.get_first_pull(),
            "GET /pulls" => self.list_pulls(request),
            "POST /pulls" => pulls::open(
                &self.root,
                &mut self.pulls,
                request.json(),
                self.refuses_drafts,
            ),
            _ => error(404, "Not Found"),
        }
    }

    fn missing_permission(&self, route: &str) -> Option<&'static str> {
        let opens_pull = route == "POST /pulls";
        let writes_comment = !route.starts_with("GET ") && route.contains("/comments");
        let is_beyond_fine_grained =
            route.ends_with("/check-runs") || (opens_pull && self.read_only);

        if self.token_is_fine_grained && is_beyond_fine_grained {
            Some("Resource not accessible by personal access token")
        } else if self.refuses_comments && writes_comment {
            Some("Resource not accessible by integration")
        } else {
            self.pull_request_refusal.filter(|_| opens_pull)
        }
    }

    fn current_user(&self) -> Value {
        if self.token_is_personal {
            json!({"login": "guest", "type": "User"})
        } else {
            json!({"login": "us[bot]", "type": "Bot"})
        }
    }

    /// Answers any request about a copy of issue 42. A copy accepts comments, but keeps none.
    fn handle_copied_issue(&self, route: &str, request: &Request) -> Option<Response> {
        let (_, issue_path) = route.split_once(" /issues/")?;
        let number: u64 = issue_path.split('/').next()?.parse().ok()?;
        if number < FIRST_COPIED_ISSUE {
            return None;
        }
        if request.method == "GET" && issue_path.ends_with("/comments") {
            return Some(ok(&json!([])));
        }

        let mut issue = self.issue.clone();
        issue["number"] = number.into();
        Some(ok(&issue))
    }

    fn get_repository(&self) -> Response {
        let mut repository =
            json!({"node_id": "R_1", "full_name": "octo/calc", "default_branch": "trunk"});
        repository
            .as_object_mut()
            .unwrap()
            .extend(self.repository_overrides.clone());
        ok(&repository)
    }

    fn create_fork(&self) -> Response {
        if !self.root.join("guest").exists() {
            let fork = "guest/calc-1.git";
            git(
                &self.root,
                &["clone", "--quiet", "--bare", "octo/calc.git", fork],
            );
        }
        let fork = json!({"full_name": "guest/calc-1", "default_branch": "trunk"});
        Response::json(202, &fork)
    }

    fn add_comment(&mut self, request: &Request) -> Response {
        let id = self.comments.len() + 1;
        let comment =
            json!({"id": id, "user": self.current_user(), "body": request.json()["body"]});
        self.comments.push(comment);
        Response::json(201, &json!({}))
    }

    fn edit_comment(&mut self, id: usize, request: &Request) -> Response {
        self.comments[id - 1]["body"] = request.json()["body"].clone();
        ok(&json!({}))
    }

    fn get_first_pull(&self) -> Response {
        let mut pull = self.pulls[0].clone();
        // An entry without a number was put there by a test, and is returned as it is.
        if pull["number"].is_u64() {
            let branch = pull["head"]["ref"].as_str().unwrap();
            pull["head"]["sha"] = self.git(&["rev-parse", branch]).into();
            pull["base"] = json!({"ref": pull["base"]});
        }
        ok(&pull)
    }

    fn list_pulls(&self, request: &Request) -> Response {
        if self.repository_overrides.get("has_pull_requests") == Some(&json!(false)) {
            return error(404, "Not Found");
        }
        let mut pulls = self.pulls.clone();
        if !request.query.contains("state=all") {
            pulls.retain(|pull| pull["state"] != "closed");
        }
        for pull in &mut pulls {
            pull["base"] = json!({"ref": "trunk"});
        }
        page(&pulls, request)
    }

    pub(super) fn valid_token(&self) -> String {
        match &self.app {
            Some(app) => app.token(),
            None if self.token_is_fine_grained => format!("github_pat_{TOKEN}"),
            None => TOKEN.into(),
        }
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.root.join("octo/calc.git"), arguments)
    }
}

fn route_of(request: &Request) -> String {
    let is_commit = |query: &str| query.contains("createCommitOnBranch");
    if request.path == GRAPHQL_PATH && request.json()["query"].as_str().is_some_and(is_commit) {
        return "POST createCommitOnBranch".into();
    }
    let path = request.path.to_lowercase();
    format!(
        "{} {}",
        request.method,
        path.trim_start_matches(REPOSITORY_PATH)
    )
}
