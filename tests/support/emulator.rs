//! Runs the `emulate` package from npm. Its GitHub and Google were written by other people, so they
//! catch misunderstandings that our fakes share with the product.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::github::TOKEN;
use super::machine::{fetched_tool, free_port, wait_until};
use super::serve::send;
use super::world::World;

/// One emulated service on loopback, which stops when this is dropped.
pub struct Emulator {
    process: Child,
    pub url: String,
}

impl Emulator {
    /// Starts `service` with `seed` as its initial data. Returns `None` if the emulator is missing.
    pub fn start(world: &World, service: &str, seed: &Value) -> Option<Self> {
        let node = fetched_tool("node")?;
        let program = fetched_tool("emulate/node_modules/.bin/emulate")?;
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let seed = json!({"tokens": {TOKEN: {"login": "octo", "scopes": ["repo"]}}, service: seed});
        let seed_file = world.write_file(&format!("{service}.json"), seed.to_string());

        let process = Command::new(node)
            .arg(program)
            .args(["start", "--service", service])
            .args(["--port", &port.to_string(), "--base-url", &url])
            .arg("--seed")
            .arg(seed_file)
            .env_clear()
            .current_dir(&world.root)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let emulator = Self { process, url };
        wait_until("emulate listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Some(emulator)
    }

    /// Starts a GitHub that has the repository `octo/calc`, and makes `world` use its API. The
    /// emulator cannot serve git, so fetches and pushes still go to the fake GitHub.
    pub fn github(world: &mut World) -> Option<Self> {
        let repository = json!({
            "owner": "octo",
            "name": "calc",
            "auto_init": true,
            "default_branch": "trunk",
        });
        let seed = json!({"users": [{"login": "octo"}], "repos": [repository]});
        let emulator = Self::start(world, "github", &seed)?;

        let git_url = world.github.server.url.clone();
        world.set_variable("GITHUB_API_URL", &emulator.url);
        world.set_variable("GITHUB_SERVER_URL", &git_url);
        Some(emulator)
    }

    /// Posts `body` to an API path of `octo/calc`, or gets the path if `body` is null.
    pub fn call_api(&self, path: &str, body: &Value) -> Value {
        let url = format!("{}/repos/octo/calc/{path}", self.url);
        let authorization = format!("Bearer {TOKEN}");
        let body = (!body.is_null()).then(|| body.to_string());
        send(&url, &[("authorization", &authorization)], body)
            .unwrap()
            .json
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
