//! `patchproof serve` in a test's world, and a client for it.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::LazyLock;

use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use super::World;
use super::machine::wait_until;

pub const HOOK_SECRET: &str = "canary-hook-secret";

pub struct Served {
    pub process: Child,
    pub url: String,
}

pub struct Answered {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
    pub json: Value,
}

/// A POST if there is a body. Follows no redirect.
pub fn send(
    url: &str,
    headers: &[(&str, &str)],
    body: Option<String>,
) -> reqwest::Result<Answered> {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
        #[allow(deprecated, reason = "the build has no other provider")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap()
    });
    let request = body.map_or_else(|| CLIENT.get(url), |body| CLIENT.post(url).body(body));
    RUNTIME.block_on(async {
        let response = headers
            .iter()
            .fold(request, |request, (name, value)| {
                request.header(*name, *value)
            })
            .send()
            .await?;
        let (status, headers, text) = (
            response.status().as_u16(),
            response.headers().clone(),
            response.text().await?,
        );
        Ok(Answered {
            status,
            headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        })
    })
}

pub fn deliver(server: &str, event: &str, id: &str, body: String) -> reqwest::Result<Answered> {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(HOOK_SECRET.as_bytes())
        .unwrap()
        .chain_update(&body);
    let signature = format!("sha256={:x}", mac.finalize().into_bytes());
    let headers = [
        ("x-github-event", event),
        ("x-github-delivery", id),
        ("x-hub-signature-256", &signature),
    ];
    send(&format!("{server}/webhook"), &headers, Some(body))
}

/// `octo` has put the label on an issue of `octo/calc`.
pub fn labelled(number: u64) -> Value {
    json!({
        "action": "labeled",
        "label": {"name": "generate-pr"},
        "sender": {"login": "octo", "type": "User"},
        "repository": {"full_name": "octo/calc"},
        "issue": {"number": number, "title": "add() subtracts!", "body": "As labelled.", "updated_at": "2026-01-02T00:00:00Z"},
    })
}

impl Served {
    /// Its log is added to `server.log`.
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(world.root.join("server.log"))
            .unwrap();
        let port = if flags.contains(&"--port") {
            &[][..]
        } else {
            &["--port", "0"]
        };
        let mut process = world
            .command(&[&["serve"], port, flags].concat())
            .stderr(log)
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        Self {
            url: url
                .unwrap_or_else(|| panic!("{}", Self::log(world)))
                .unwrap(),
            process,
        }
    }

    pub fn log(world: &World) -> String {
        std::fs::read_to_string(world.root.join("server.log")).unwrap()
    }

    pub fn get(&self, path: &str) -> Answered {
        send(&format!("{}{path}", self.url), &[], None).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Answered {
        send(&format!("{}{path}", self.url), &[], Some(body.to_string())).unwrap()
    }

    pub fn deliver(&self, event: &str, id: &str, payload: &Value) -> Answered {
        deliver(&self.url, event, id, payload.to_string()).unwrap()
    }

    /// Waits until the run is in `state`, and gives it.
    #[track_caller]
    pub fn once(&self, run_id: &str, state: &str) -> Value {
        let mut run = Value::Null;
        wait_until(&format!("the run is {state}"), || {
            run = self.get(&format!("/run/{run_id}")).json;
            run["state"] == state || run["state"] == "done"
        });
        assert_eq!(run["state"], state, "{run:#}");
        run
    }
}

impl Answered {
    /// Of a run that was accepted.
    #[track_caller]
    pub fn run_id(&self) -> String {
        assert_eq!(self.status, 202, "{}", self.text);
        self.json["run_id"].as_str().unwrap().to_owned()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
