//! A fake GitHub with one repository, `octo/calc`: its API under `/api/v3`, and real git over HTTP.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::git_http;
use super::github_app::App;
use super::github_reviews::Reviews;
use super::machine::git;
use super::server::{Request, Response, Server};

pub const TOKEN: &str = "ghs_1_canary.GitHub-token";
const REPOSITORY: &str = "/api/v3/repos/octo/calc";

pub struct FakeGitHub {
    pub server: Server,
    /// The bare repository.
    pub remote: PathBuf,
    state: Arc<Mutex<State>>,
}

/// One answer to give in place of the usual, to the first request that starts with `route`.
pub struct Mishap {
    /// Such as `POST /pulls`.
    pub route: &'static str,
    pub response: Response,
    /// Whether the request still takes effect.
    pub takes_effect: bool,
}

#[derive(Default)]
pub struct State {
    pub issue: Value,
    pub comments: Vec<Value>,
    pub pulls: Vec<Value>,
    /// Laid over the repository's usual facts.
    pub facts: serde_json::Map<String, Value>,
    pub read_only: bool,
    /// The fork `guest/calc-1` can be made, and has no git data for this many requests.
    pub fork_lag: Option<u32>,
    /// With one, only its newest token counts.
    pub app: Option<App>,
    pub reviews: Reviews,
    pub refuses_drafts: bool,
    pub mishaps: Vec<Mishap>,
    pub requests: Vec<String>,
    root: PathBuf,
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": message}))
}

fn invalid(detail: Value) -> Response {
    Response::json(
        422,
        &json!({"message": "Validation Failed", "errors": [detail]}),
    )
}

impl FakeGitHub {
    pub fn start(root: &Path) -> Self {
        let issue = json!({"number": 42, "title": "add() subtracts!", "body": "add(2, 3) gives -1.", "state": "open", "user": null});
        let state = Arc::new(Mutex::new(State {
            issue,
            root: root.to_owned(),
            ..State::default()
        }));
        let shared = state.clone();
        let server = Server::start(move |request| Some(shared.lock().unwrap().handle(request)));
        Self {
            server,
            remote: root.join("octo/calc.git"),
            state,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Sets up an App whose private key is the file `key`.
    pub fn install_app(&self, key: &Path) {
        self.state().app = Some(App::new(key));
    }

    pub fn shared_state(&self) -> Arc<Mutex<State>> {
        self.state.clone()
    }

    #[track_caller]
    pub fn only_pull(&self) -> Value {
        let pulls = self.state().pulls.clone();
        assert_eq!(pulls.len(), 1, "{pulls:?}");
        pulls[0].clone()
    }

    pub fn branches(&self) -> Vec<String> {
        self.state().branches()
    }
}

impl State {
    fn branches(&self) -> Vec<String> {
        self.git(&["branch", "--format=%(refname:short)"])
            .lines()
            .map(String::from)
            .collect()
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.root.join("octo/calc.git"), arguments)
    }

    fn handle(&mut self, request: &Request) -> Response {
        // This server is also the registry of tests that have none of their own.
        if request.path == "/api/search" {
            return Response::json(200, &json!({"skills": []}));
        }
        let route = format!(
            "{} {}",
            request.method,
            request.path.to_lowercase().trim_start_matches(REPOSITORY)
        );
        self.requests.push(route.clone());
        if let Some(position) = self
            .mishaps
            .iter()
            .position(|mishap| route.starts_with(mishap.route))
        {
            let mishap = self.mishaps.remove(position);
            if mishap.takes_effect {
                self.api(&route, request);
            }
            return mishap.response;
        }
        if !request.path.contains(".git/") {
            return self.api(&route, request);
        }
        let in_fork = request.path.starts_with("/guest/");
        if let Some(lag @ 1..) = self.fork_lag.as_mut().filter(|_| in_fork) {
            *lag -= 1;
            return error(404, "Not Found");
        }
        for pull in self
            .pulls
            .iter()
            .filter(|pull| pull["number"] == 43 && pull["head"]["repo"]["full_name"] == "octo/calc")
        {
            self.git(&[
                "update-ref",
                &format!("refs/pull/{}/head", pull["number"]),
                pull["head"]["ref"].as_str().unwrap(),
            ]);
        }
        git_http::serve(
            &self.root,
            request,
            &self.token(),
            in_fork || !self.read_only,
        )
    }

    fn token(&self) -> String {
        self.app.as_ref().map_or(TOKEN.into(), App::token)
    }

    fn api(&mut self, route: &str, request: &Request) -> Response {
        if request.header("user-agent").is_empty() {
            return error(
                403,
                "Request forbidden by administrative rules. Please make sure your request has a User-Agent header",
            );
        } else if request.header("x-github-api-version") != "2022-11-28" {
            return error(400, "Unsupported API version");
        } else if let Some(response) = self.app.as_mut().and_then(|app| app.handle(route, request))
        {
            return response;
        } else if request.header("authorization") != format!("Bearer {}", self.token()) {
            return error(401, "Bad credentials");
        } else if let Some(response) = self.reviews.handle(route, request) {
            return response;
        }
        if let Some(response) = self.other_issue(route, request) {
            return response;
        }
        match route {
            "GET /api/v3/user" => error(403, "Resource not accessible by integration"),
            "GET /api/v3/repos/octo/old-name" => {
                error(301, "Moved Permanently").with("location", REPOSITORY)
            }
            "GET " => {
                let mut facts = json!({"full_name": "octo/calc", "default_branch": "trunk"});
                facts.as_object_mut().unwrap().extend(self.facts.clone());
                Response::json(200, &facts)
            }
            "POST /forks" if self.fork_lag.is_some() => {
                if !self.root.join("guest").exists() {
                    git(
                        &self.root,
                        &[
                            "clone",
                            "--quiet",
                            "--bare",
                            "octo/calc.git",
                            "guest/calc-1.git",
                        ],
                    );
                }
                Response::json(
                    202,
                    &json!({"full_name": "guest/calc-1", "default_branch": "trunk"}),
                )
            }
            "GET /issues/42" => Response::json(200, &self.issue),
            "GET /api/v3/rate_limit" => Response::json(200, &json!({})),
            "GET /pulls/43" => {
                let mut pull = self.pulls[0].clone();
                if pull["number"].is_u64() {
                    pull["head"]["sha"] = self
                        .git(&["rev-parse", pull["head"]["ref"].as_str().unwrap()])
                        .into();
                    pull["base"] = json!({"ref": pull["base"]});
                }
                Response::json(200, &pull)
            }
            "GET /issues/42/comments" | "GET /issues/43/comments" => page(&self.comments, request),
            "POST /issues/42/comments" | "POST /issues/43/comments" => {
                self.comments.push(
                    json!({"id": self.comments.len() + 1, "user": {"type": "Bot"}, "body": request.json()["body"]}),
                );
                Response::json(201, &json!({}))
            }
            _ if route.starts_with("PATCH /issues/comments/") => {
                let id: usize = route.rsplit('/').next().unwrap().parse().unwrap();
                self.comments[id - 1]["body"] = request.json()["body"].clone();
                Response::json(200, &json!({}))
            }
            "GET /pulls" => {
                let listed = self.pulls.iter().filter(|pull| {
                    pull["state"] != "closed" || request.query.contains("state=all")
                });
                let with_base = |pull: &Value| {
                    let mut pull = pull.clone();
                    pull["base"] = json!({"ref": "trunk"});
                    pull
                };
                page(&listed.map(with_base).collect::<Vec<_>>(), request)
            }
            "POST /pulls" => self.open_pull(request.json()),
            _ => error(404, "Not Found"),
        }
    }

    /// From 100 on, every number is a copy of issue 42 that keeps no comment.
    fn other_issue(&self, route: &str, request: &Request) -> Option<Response> {
        let path = route.split_once(" /issues/")?.1;
        let number: u64 = path
            .split('/')
            .next()?
            .parse()
            .ok()
            .filter(|number| *number >= 100)?;
        let mut issue = self.issue.clone();
        issue["number"] = number.into();
        let is_list = request.method == "GET" && path.ends_with("/comments");
        Some(Response::json(
            200,
            &if is_list { json!([]) } else { issue },
        ))
    }

    fn open_pull(&mut self, mut pull: Value) -> Response {
        let field = |name| pull[name].as_str().unwrap_or_default().to_owned();
        let (named, base) = (field("head"), field("base"));
        let (source, head) = named
            .strip_prefix("guest:")
            .map_or(("octo/calc", &*named), |head| ("guest/calc-1", head));
        let in_source =
            |arguments: &[&str]| git(&self.root.join(format!("{source}.git")), arguments);
        let tip = in_source(&[
            "for-each-ref",
            "--format=%(objectname)",
            &format!("refs/heads/{head}"),
        ]);
        for (name, exists) in [
            ("head", !tip.is_empty()),
            ("base", self.branches().contains(&base)),
        ] {
            if !exists {
                return invalid(json!({"field": name, "code": "invalid"}));
            }
        }
        let refusals = [
            (
                field("title").is_empty() || field("title").chars().count() > 256,
                "title is missing or is too long",
            ),
            (field("body").chars().count() > 65_536, "body is too long"),
            (
                self.pulls.iter().any(|open| open["head"]["ref"] == head),
                "A pull request already exists",
            ),
            (
                pull["maintainer_can_modify"] == true,
                "Fork collab can't be granted by someone without permission",
            ),
            (
                in_source(&["rev-list", &format!("{base}..{head}")]).is_empty(),
                "No commits between",
            ),
            (
                self.refuses_drafts && pull["draft"] == true,
                "Draft pull requests are not supported in this repository.",
            ),
        ];
        if let Some((_, message)) = refusals.iter().find(|(applies, _)| *applies) {
            return invalid(json!({"code": "custom", "message": message}));
        }
        pull["html_url"] = json!(format!(
            "https://github.example/octo/calc/pull/{}",
            43 + self.pulls.len()
        ));
        pull["number"] = json!(43 + self.pulls.len());
        pull["user"] = json!({"type": "Bot"});
        pull["head"] = json!({"ref": head, "sha": tip, "repo": {"full_name": source}});
        self.pulls.push(pull.clone());
        pull["base"] = json!({"ref": base});
        Response::json(201, &pull)
    }
}

pub fn page(items: &[Value], request: &Request) -> Response {
    let number = |name| {
        request
            .query
            .split('&')
            .find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok())
    };
    let (size, page) = (
        number("per_page=").unwrap_or(30).min(100),
        number("page=").unwrap_or(1),
    );
    let response = Response::json(
        200,
        &items
            .iter()
            .skip((page - 1) * size)
            .take(size)
            .cloned()
            .collect(),
    );
    let next = format!(
        "<http://{}{}?per_page={size}&page={}>; rel=\"next\"",
        request.header("host"),
        request.path,
        page + 1
    );
    if page * size < items.len() {
        response.with("link", &next)
    } else {
        response
    }
}
