//! A fake GitHub with one repository, `octo/calc`: its API under `/api/v3`, and real git over HTTP.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::git_http;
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
    pub read_only: bool,
    pub refuses_drafts: bool,
    pub mishaps: Vec<Mishap>,
    pub requests: Vec<String>,
    root: PathBuf,
}

fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": message}))
}

fn invalid(detail: Value) -> Response {
    Response::json(422, &json!({"message": "Validation Failed", "errors": [detail]}))
}

impl FakeGitHub {
    pub fn start(root: &Path) -> Self {
        let issue = json!({"number": 42, "title": "add() subtracts!", "body": "add(2, 3) gives -1.", "state": "open", "user": null});
        let state = Arc::new(Mutex::new(State { issue, root: root.to_owned(), ..State::default() }));
        let shared = state.clone();
        let server = Server::start(move |request| Some(shared.lock().unwrap().handle(request)));
        Self { server, remote: root.join("octo/calc.git"), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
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
        self.git(&["branch", "--format=%(refname:short)"]).lines().map(String::from).collect()
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.root.join("octo/calc.git"), arguments)
    }

    fn handle(&mut self, request: &Request) -> Response {
        // This server is also the registry of tests that have none of their own.
        if request.path == "/api/search" {
            return Response::json(200, &json!({"skills": []}));
        }
        let route = format!("{} {}", request.method, request.path.to_lowercase().trim_start_matches(REPOSITORY));
        self.requests.push(route.clone());
        if let Some(position) = self.mishaps.iter().position(|mishap| route.starts_with(mishap.route)) {
            let mishap = self.mishaps.remove(position);
            if mishap.takes_effect {
                self.api(&route, request);
            }
            return mishap.response;
        }
        if request.path.contains(".git/") {
            git_http::serve(&self.root, request, TOKEN, !self.read_only)
        } else {
            self.api(&route, request)
        }
    }

    fn api(&mut self, route: &str, request: &Request) -> Response {
        if request.header("user-agent").is_empty() {
            return error(
                403,
                "Request forbidden by administrative rules. Please make sure your request has a User-Agent header",
            );
        } else if request.header("x-github-api-version") != "2022-11-28" {
            return error(400, "Unsupported API version");
        } else if request.header("authorization") != format!("Bearer {TOKEN}") {
            return error(401, "Bad credentials");
        }
        match route {
            "GET /api/v3/user" => error(403, "Resource not accessible by integration"),
            "GET /api/v3/repos/octo/old-name" => error(301, "Moved Permanently").with("location", REPOSITORY),
            "GET " => Response::json(200, &json!({"full_name": "octo/calc", "default_branch": "trunk"})),
            "GET /issues/42" => Response::json(200, &self.issue),
            "GET /issues/42/comments" => page(&self.comments, request),
            "GET /api/v3/rate_limit" => Response::json(200, &json!({})),
            "GET /pulls/43" => Response::json(200, &self.pulls[0]),
            "GET /issues/43/comments" => page(&self.comments, request),
            "POST /issues/43/comments" => {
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
            "GET /pulls" => page(&self.pulls, request),
            "POST /pulls" => self.open_pull(request.json()),
            _ => error(404, "Not Found"),
        }
    }

    fn open_pull(&mut self, mut pull: Value) -> Response {
        let field = |name| pull[name].as_str().unwrap_or_default().to_owned();
        let (head, base) = (field("head"), field("base"));
        for (name, branch) in [("head", &head), ("base", &base)] {
            if !self.branches().contains(branch) {
                return invalid(json!({"field": name, "code": "invalid"}));
            }
        }
        let refusals = [
            (field("title").is_empty() || field("title").chars().count() > 256, "title is missing or is too long"),
            (field("body").chars().count() > 65_536, "body is too long"),
            (self.pulls.iter().any(|open| open["head"]["ref"] == head), "A pull request already exists"),
            (self.git(&["rev-list", &format!("{base}..{head}")]).is_empty(), "No commits between"),
            (self.refuses_drafts && pull["draft"] == true, "Draft pull requests are not supported in this repository."),
        ];
        if let Some((_, message)) = refusals.iter().find(|(applies, _)| *applies) {
            return invalid(json!({"code": "custom", "message": message}));
        }
        pull["html_url"] = json!(format!("https://github.example/octo/calc/pull/{}", 43 + self.pulls.len()));
        pull["head"] = json!({"ref": head, "repo": {"full_name": "octo/calc"}});
        self.pulls.push(pull.clone());
        Response::json(201, &pull)
    }
}

fn page(items: &[Value], request: &Request) -> Response {
    let number = |name| request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok());
    let (size, page) = (number("per_page=").unwrap_or(30).min(100), number("page=").unwrap_or(1));
    let response = Response::json(200, &items.iter().skip((page - 1) * size).take(size).cloned().collect());
    let next =
        format!("<http://{}{}?per_page={size}&page={}>; rel=\"next\"", request.header("host"), request.path, page + 1);
    if page * size < items.len() { response.with("link", &next) } else { response }
}
