//! A GitHub and a Google that we did not write: the `emulate` package.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::World;
use super::github::TOKEN;
use super::machine::{fetched, wait_until};
use super::served::send;

pub struct Emulator {
    process: Child,
    pub url: String,
}

/// One that is free now, for a server that must know its address before it starts.
pub fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string()
}

impl Emulator {
    pub fn start(world: &World, service: &str, seed: &Value) -> Option<Self> {
        let (node, program, port) = (
            fetched("node")?,
            fetched("emulate/node_modules/.bin/emulate")?,
            free_port(),
        );
        let url = format!("http://127.0.0.1:{port}");
        let seed = json!({"tokens": {TOKEN: {"login": "octo", "scopes": ["repo"]}}, service: seed});
        let mut command = Command::new(node);
        command.arg(program).args([
            "start",
            "--service",
            service,
            "--port",
            &port,
            "--base-url",
            &url,
            "--seed",
        ]);
        command
            .arg(world.put(&format!("{service}.json"), seed.to_string()))
            .env_clear()
            .current_dir(&world.root);
        let emulator = Self {
            process: command.stdout(Stdio::null()).spawn().unwrap(),
            url,
        };
        wait_until("emulate listens", || {
            TcpStream::connect(format!("127.0.0.1:{port}")).is_ok()
        });
        Some(emulator)
    }

    /// With `octo/calc`, as `world`'s API. It has no git transport, so git still goes to our server.
    pub fn github(world: &mut World) -> Option<Self> {
        let repository =
            json!({"owner": "octo", "name": "calc", "auto_init": true, "default_branch": "trunk"});
        let emulator = Self::start(
            world,
            "github",
            &json!({"users": [{"login": "octo"}], "repos": [repository]}),
        )?;
        world.set("GITHUB_API_URL", &emulator.url);
        world.set("GITHUB_SERVER_URL", &world.github.server.url.clone());
        Some(emulator)
    }

    /// Posts `body` to a path of `octo/calc`, or gets it if that is null.
    pub fn call(&self, path: &str, body: &Value) -> Value {
        let (url, headers) = (
            format!("{}/repos/octo/calc/{path}", self.url),
            [("authorization", &*format!("Bearer {TOKEN}"))],
        );
        send(
            &url,
            &headers,
            Some(body.to_string()).filter(|_| !body.is_null()),
        )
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
