//! One whole run through a GitHub that we did not write: the `emulate` package. It has no git
//! transport, so git still goes to our server.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::github::TOKEN;
use crate::support::machine::{fetched, output, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has};

struct Emulator {
    process: Child,
    node: std::path::PathBuf,
    url: String,
}

impl Emulator {
    fn start(world: &World) -> Option<Self> {
        let (node, program) = (fetched("node")?, fetched("emulate/node_modules/.bin/emulate")?);
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let url = format!("http://127.0.0.1:{port}");
        let repository = json!({"owner": "octo", "name": "calc", "auto_init": true, "default_branch": "trunk"});
        let seed = json!({
            "tokens": {TOKEN: {"login": "octo", "scopes": ["repo"]}},
            "github": {"users": [{"login": "octo"}], "repos": [repository]},
        });
        let mut command = Command::new(&node);
        command.arg(program).args(["start", "--service", "github", "--port", &port, "--base-url", &url, "--seed"]);
        command
            .arg(world.put("seed.json", seed.to_string()))
            .env_clear()
            .current_dir(&world.root)
            .stdout(Stdio::null());
        let emulator = Self { process: command.spawn().unwrap(), node, url };
        wait_until("emulate listens", || TcpStream::connect(format!("127.0.0.1:{port}")).is_ok());
        Some(emulator)
    }

    /// Posts `body`, or gets if it is null.
    fn call(&self, path: &str, body: &Value) -> Value {
        let code = "const [url, token, body] = process.argv.slice(1);
            const post = body === 'null' ? {} : {method: 'POST', body};
            fetch(url, {...post, headers: {authorization: `Bearer ${token}`}}).then(r => r.text()).then(console.log)";
        let url = format!("{}/repos/octo/calc/{path}", self.url);
        serde_json::from_str(&output(Command::new(&self.node).env_clear().args([
            "-e",
            code,
            &url,
            TOKEN,
            &body.to_string(),
        ])))
        .unwrap()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn an_issue_becomes_a_pull_request() {
    let mut world = World::new();
    let Some(emulator) = Emulator::start(&world) else { return };
    emulator.call("issues", &json!({"title": "add() subtracts"}));
    emulator.call("issues/1/comments", &json!({"body": "add(2, 3) is -1 here too."}));
    world.set("GITHUB_API_URL", &emulator.url);
    world.set("GITHUB_SERVER_URL", &world.github.server.url.clone());

    world.model.script(good_fix());
    let ran = world.run(&["run", "https://github.com/octo/calc/issues/1"]);
    ran.expect("verified", 0);
    assert_has(&world.model.prompt(0), "add(2, 3) is -1 here too.");
    let pull = &emulator.call("pulls", &Value::Null)[0];
    assert_eq!(
        (&pull["html_url"], &pull["head"]["ref"]),
        (&ran.json["pr_url"], &json!("patchproof/fix-1-add-subtracts"))
    );
    assert_has(pull["body"].as_str().unwrap(), "Closes #1");
    assert!(world.github.branches().contains(&"patchproof/fix-1-add-subtracts".to_owned()));

    assert_has(&world.run(&["run", "octo/calc#1"]).expect("declined", 1).complaint(), "already has a pull request");
}
