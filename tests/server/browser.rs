//! The dashboard in headless Chromium. `tests/tools/browser.mjs` has the steps, and leaves its screenshots
//! in the build folder's `tmp/screenshots`.

use std::path::Path;
use std::process::Command;

use super::*;
use crate::support::emulator::{Emulator, free_port};
use crate::support::machine::{PROJECT, fetched, output, require};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn browse(world: &World, server: &Served, scenario: &str) -> Option<()> {
    let found = Command::new("sh")
        .args(["-c", "command -v chromium || command -v google-chrome"])
        .output()
        .unwrap();
    require("Chromium", found.status.success()).then_some(())?;
    let mut command = Command::new(fetched("node")?);
    command
        .arg(Path::new(PROJECT).join("tests/tools/browser.mjs"))
        .args([scenario, &server.url])
        .env_clear();
    command.env(
        "PLAYWRIGHT",
        fetched("emulate/node_modules/playwright-core/index.mjs")?,
    );
    command
        .env("CHROMIUM", String::from_utf8(found.stdout).unwrap().trim())
        .envs(world.variables.get_key_value("PATH"));
    command.env(
        "SCREENSHOTS",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots"),
    );
    assert_eq!(output(command.current_dir(&world.root)), "done");
    Some(())
}

#[test]
fn paste_watch_and_approve() {
    let world = World::new().using("ANTHROPIC");
    world.run_local(vec![decline("The function is meant to round.")]);
    let server = Served::start(&world, &[]);
    let seen = world.root.join("seen-live");
    world.model.script([
        Answer::Calls(vec![
            read("calc.py"),
            shell("python -c 'import calc; print(calc.add(2, 3))'"),
        ]),
        plan(&["Add a test that shows the wrong sum", "Use + in add()"]),
        Answer::Calls(vec![add_test(), ("run_tests", json!({}))]),
        finish(),
        Answer::Meanwhile(Box::new(move || {
            wait_until("the browser has looked", || seen.exists())
        })),
        Answer::Calls(vec![fix()]),
        finish(),
        approve(),
    ]);
    if browse(&world, &server, "approve").is_some() {
        assert_eq!(
            runs(&server, "verdict=verified")[0]["pr_url"],
            world.github.only_pull()["html_url"]
        );
    }
}

#[test]
fn strangers_text_stays_text_and_a_run_can_be_rejected() {
    let world = World::new();
    world.github.state().issue["title"] = json!(MARKUP);
    world
        .model
        .think(|request| match crate::support::model::turn(request) {
            Some(0) => plan(&[MARKUP]),
            Some(1) => {
                let test = format!("self.assertTrue(calc.add(2, 3) == 5, '{MARKUP}')");
                Answer::Calls(vec![
                    tests(&[TEST_DOUBLE, ("test_add", &test)]),
                    fix(),
                    write(MARKUP, "a\u{202e}b"),
                    shell(&format!("echo '{MARKUP}'")),
                ])
            }
            _ => always_fixes(request),
        });
    let server = Served::start(&world, &[]);
    if browse(&world, &server, "reject").is_some() {
        assert_eq!(
            (
                runs(&server, "verdict=rejected").len(),
                world.github.branches().len()
            ),
            (1, 1)
        );
    }
}

#[test]
fn login_by_github_by_google_and_by_the_token() {
    let (mut world, port) = (World::new(), free_port());
    let client = |name| json!([{"client_id": "id", "client_secret": "canary-secret", "name": "Patchproof", "redirect_uris": [format!("http://127.0.0.1:{port}/auth/{name}/callback")]}]);
    let github = json!({"users": [{"login": "octo"}, {"login": "stranger"}], "oauth_apps": client("github")});
    let addresses = json!([{"email": "a@team.example"}, {"email": "b@other.example"}, {"email": "c@team.example", "email_verified": false}]);
    let google = json!({"users": addresses, "oauth_clients": client("google")});
    let Some((github, google)) =
        Emulator::start(&world, "github", &github).zip(Emulator::start(&world, "google", &google))
    else {
        return;
    };
    world.put(
        "own/config.toml",
        format!("[server]\ngoogle_issuer = '{}'", google.url),
    );
    for (name, value) in [
        ("GITHUB_API_URL", &*github.url),
        ("GITHUB_SERVER_URL", &github.url),
        ("GITHUB_CLIENT", "id"),
        ("GITHUB_SECRET", "canary-secret"),
        ("GOOGLE_OAUTH_CLIENT_ID", "id"),
        ("GOOGLE_OAUTH_CLIENT_SECRET", "canary-secret"),
        ("PATCHPROOF_API_TOKEN", "the-token"),
    ] {
        world.set(name, value);
    }
    let server = Served::start(&world, &["--port", &port, "--allow", "Octo,@team.example"]);
    assert_eq!(
        server
            .get("/auth/github/callback?code=a&state=forged")
            .headers["location"],
        "/?login=expired"
    );
    browse(&world, &server, "login");
    assert_lacks(&Served::log(&world), "canary");
}
