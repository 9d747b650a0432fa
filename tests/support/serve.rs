//! Runs `patchproof serve` in a test's world, and talks to it over HTTP.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::LazyLock;

use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::machine::wait_until;
use super::world::World;

/// The secret with which [`deliver`] signs. A server accepts it as `GITHUB_WEBHOOK_SECRET`.
pub const WEBHOOK_SECRET: &str = "canary-hook-secret";

/// A running `patchproof serve`. Dropping this kills it without warning, as a crash would.
pub struct ServeProcess {
    pub process: Child,
    pub url: String,
}

impl ServeProcess {
    /// Starts a server and waits until it listens. It takes a free port unless `flags` name one.
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let mut arguments = vec!["serve"];
        if !flags.contains(&"--port") {
            arguments.extend(["--port", "0"]);
        }
        arguments.extend(flags);
        let log = File::options()
            .create(true)
            .append(true)
            .open(world.root.join("server.log"))
            .unwrap();
        let mut process = world.command(&arguments).stderr(log).spawn().unwrap();

        // The server prints its URL once it listens.
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let url = stdout
            .lines()
            .next()
            .unwrap_or_else(|| panic!("{}", Self::log(world)))
            .unwrap();
        Self { process, url }
    }

    /// Returns what all the servers of a world have logged so far.
    pub fn log(world: &World) -> String {
        fs::read_to_string(world.root.join("server.log")).unwrap()
    }

    /// Sends a GET request without credentials.
    pub fn get(&self, path: &str) -> HttpReply {
        send(&format!("{}{path}", self.url), &[], None).unwrap()
    }

    /// Sends a POST request without credentials.
    pub fn post(&self, path: &str, body: Value) -> HttpReply {
        send(&format!("{}{path}", self.url), &[], Some(body.to_string())).unwrap()
    }

    /// Sends a signed webhook delivery with a JSON payload.
    pub fn deliver(&self, event: &str, delivery_id: &str, payload: &Value) -> HttpReply {
        deliver(&self.url, event, delivery_id, payload.to_string()).unwrap()
    }

    /// Asks for a run on an issue of `octo/calc`. The fake GitHub has issue 42, and every issue
    /// from 100 up.
    pub fn request_run(&self, issue: u64) -> HttpReply {
        self.post("/run", json!({"repo": "octo/calc", "issue": issue}))
    }

    /// Posts an action on a run: `approve`, `reject`, `cancel` or `resume`.
    pub fn post_action(&self, run_id: &str, action: &str) -> HttpReply {
        self.post(&format!("/run/{run_id}/{action}"), json!({}))
    }

    /// Resumes a cancelled run. The server refuses until the run has stopped, so this keeps asking.
    pub fn resume_when_stopped(&self, run_id: &str) {
        wait_until("it can be resumed", || {
            self.post_action(run_id, "resume").status == 200
        });
    }

    /// Returns the server's description of a run.
    pub fn get_run(&self, run_id: &str) -> Value {
        self.get(&format!("/run/{run_id}")).json
    }

    /// Returns the patch of a run.
    pub fn get_diff(&self, run_id: &str) -> String {
        self.get(&format!("/run/{run_id}/diff")).text
    }

    /// Returns the event stream of a run. This blocks until the stream ends with the run.
    pub fn get_events(&self, run_id: &str) -> String {
        self.get(&format!("/run/{run_id}/events")).text
    }

    /// Returns the first page of the runs that match a query string, newest first.
    pub fn list_runs(&self, query: &str) -> Vec<Value> {
        let page = self.get(&format!("/runs?{query}")).json;
        page["runs"].as_array().unwrap().clone()
    }

    /// Waits until a run is in `state`, and returns its description. This fails at once if the run
    /// ends without reaching that state.
    #[track_caller]
    pub fn wait_for_state(&self, run_id: &str, state: &str) -> Value {
        let mut run = Value::Null;
        wait_until(&format!("the run is {state}"), || {
            run = self.get_run(run_id);
            run["state"] == state || run["state"] == "done"
        });
        assert_eq!(run["state"], state, "{run:#}");
        run
    }

    /// Waits until a run is done, and asserts that it opened a pull request.
    #[track_caller]
    pub fn assert_opens_pull_request(&self, run_id: &str) {
        let run = self.wait_for_state(run_id, "done");
        assert_eq!(run["agent_status"], "pr_created", "{run:#}");
    }
}

impl Drop for ServeProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The reply to a request that a test sent.
pub struct HttpReply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
    /// This is `text` parsed as JSON, or null if it is not JSON.
    pub json: Value,
}

impl HttpReply {
    /// Asserts that the server accepted a run, and returns the run's id.
    #[track_caller]
    pub fn accepted_run_id(&self) -> String {
        assert_eq!(self.status, 202, "{}", self.text);
        self.json["run_id"].as_str().unwrap().to_owned()
    }
}

/// Sends a POST request if there is a body, and otherwise a GET. Redirects are not followed.
pub fn send(
    url: &str,
    headers: &[(&str, &str)],
    body: Option<String>,
) -> reqwest::Result<HttpReply> {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(build_client);

    let mut request = match body {
        Some(body) => CLIENT.post(url).body(body),
        None => CLIENT.get(url),
    };
    for (name, value) in headers {
        request = request.header(*name, *value);
    }

    RUNTIME.block_on(async {
        let response = request.send().await?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let text = response.text().await?;
        let json = serde_json::from_str(&text).unwrap_or_default();
        Ok(HttpReply {
            status,
            headers,
            text,
            json,
        })
    })
}

fn build_client() -> reqwest::Client {
    #[allow(deprecated, reason = "the build has no other provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

/// Sends a webhook delivery with any body, signed as GitHub would sign it.
pub fn deliver(
    server_url: &str,
    event: &str,
    delivery_id: &str,
    body: String,
) -> reqwest::Result<HttpReply> {
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(WEBHOOK_SECRET.as_bytes()).unwrap();
    mac.update(body.as_bytes());
    let signature = format!("sha256={:x}", mac.finalize().into_bytes());
    let headers = [
        ("x-github-event", event),
        ("x-github-delivery", delivery_id),
        ("x-hub-signature-256", &signature),
    ];
    send(&format!("{server_url}/webhook"), &headers, Some(body))
}

/// Returns the payload that GitHub sends when `octo` puts the label that starts a run on an issue
/// of `octo/calc`.
pub fn label_payload(issue: u64) -> Value {
    json!({
        "action": "labeled",
        "label": {"name": "generate-pr"},
        "sender": {"login": "octo", "type": "User"},
        "repository": {"full_name": "octo/calc"},
        "issue": {
            "number": issue,
            "title": "add() subtracts!",
            "body": "As labelled.",
            "updated_at": "2026-01-02T00:00:00Z",
        },
    })
}
