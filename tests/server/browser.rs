//! Tests of the dashboard in headless Chromium.
//!
//! Each test sets up a server, and `tests/tools/browser.mjs` then clicks through a scenario and
//! checks the pages. It leaves screenshots in the build folder, under `tmp/screenshots`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::emulator::Emulator;
use crate::support::machine::{
    PROJECT_ROOT, fetched_tool, free_port, require, stdout_of, wait_until,
};
use crate::support::model::turn_number;
use crate::support::script::*;
use crate::support::serve::ServeProcess;
use crate::support::{World, assert_lacks};

/// The dashboard must show this as text. `browser.mjs` looks for the same string.
const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn find_chromium() -> Option<String> {
    let lookup = Command::new("sh")
        .args(["-c", "command -v chromium || command -v google-chrome"])
        .output()
        .unwrap();
    let path = String::from_utf8(lookup.stdout).unwrap().trim().to_owned();
    require("Chromium", lookup.status.success()).then_some(path)
}

/// Runs a scenario of `browser.mjs`, which must pass. Returns `None` if a tool is missing.
fn run_scenario(world: &World, server: &ServeProcess, scenario: &str) -> Option<()> {
    let chromium = find_chromium()?;
    let node = fetched_tool("node")?;
    let playwright = fetched_tool("emulate/node_modules/playwright-core/index.mjs")?;
    let screenshots = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");

    let mut command = Command::new(node);
    command
        .arg(Path::new(PROJECT_ROOT).join("tests/tools/browser.mjs"))
        .args([scenario, &server.url])
        .current_dir(&world.root)
        .env_clear()
        .env("PATH", &world.variables["PATH"])
        .env("PLAYWRIGHT", playwright)
        .env("CHROMIUM", chromium)
        .env("SCREENSHOTS", screenshots);
    assert_eq!(stdout_of(&mut command), "done");
    Some(())
}

#[test]
fn a_user_can_paste_an_issue_watch_its_run_and_approve_it() {
    let world = World::new().with_provider("ANTHROPIC");
    // The scenario also looks for this run from the command line in the list.
    world.run_local(vec![decline("The function is meant to round.")]);
    let server = ServeProcess::start(&world, &[]);
    // The run waits in its second step until the scenario has checked the live view.
    let seen_marker = world.root.join("seen-live");
    let wait_for_browser = move || wait_until("the browser has looked", || seen_marker.exists());
    world.model.set_script([
        Answer::Calls(vec![
            read("calc.py"),
            shell("python -c 'import calc; print(calc.add(2, 3))'"),
        ]),
        plan(&["Add a test that shows the wrong sum", "Use + in add()"]),
        Answer::Calls(vec![add_test(), ("run_tests", json!({}))]),
        finish_step(),
        Answer::Meanwhile(Box::new(wait_for_browser)),
        Answer::Calls(vec![fix()]),
        finish_step(),
        approve(),
    ]);

    if run_scenario(&world, &server, "approve").is_none() {
        return;
    }

    let run = &server.list_runs("verdict=verified")[0];
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
}

/// Fixes the issue, and puts markup in the plan, a test's message, a file's name and a command. The
/// file holds a character that reverses the direction of text.
fn fix_with_markup_everywhere(request: &Value) -> Answer {
    match turn_number(request) {
        Some(0) => plan(&[MARKUP]),
        Some(1) => {
            let test_body = format!("self.assertTrue(calc.add(2, 3) == 5, '{MARKUP}')");
            Answer::Calls(vec![
                write_tests(&[TEST_DOUBLE, ("test_add", &test_body)]),
                fix(),
                write(MARKUP, "a\u{202e}b"),
                shell(&format!("echo '{MARKUP}'")),
            ])
        }
        _ => always_fixes(request),
    }
}

#[test]
fn untrusted_text_stays_text_and_a_run_can_be_rejected() {
    let world = World::new();
    world.github.state().issue["title"] = json!(MARKUP);
    world.model.answer_with(fix_with_markup_everywhere);
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "reject").is_none() {
        return;
    }

    assert_eq!(server.list_runs("verdict=rejected").len(), 1);
    assert_eq!(world.github.branches(), ["trunk"]);
}

/// Returns the emulator's registration of a server on `port` as an OAuth client of `provider`.
fn oauth_client(provider: &str, port: u16) -> Value {
    json!({
        "client_id": "id",
        "client_secret": "canary-secret",
        "name": "Patchproof",
        "redirect_uris": [format!("http://127.0.0.1:{port}/auth/{provider}/callback")],
    })
}

#[test]
fn an_allowed_user_can_log_in_with_github_google_or_the_token() {
    let mut world = World::new();
    let port = free_port();
    let github_seed = json!({
        "users": [{"login": "octo"}, {"login": "stranger"}],
        "oauth_apps": [oauth_client("github", port)],
    });
    let google_seed = json!({
        "users": [
            {"email": "a@team.example"},
            {"email": "b@other.example"},
            {"email": "c@team.example", "email_verified": false},
        ],
        "oauth_clients": [oauth_client("google", port)],
    });
    let Some(github) = Emulator::start(&world, "github", &github_seed) else {
        return;
    };
    let Some(google) = Emulator::start(&world, "google", &google_seed) else {
        return;
    };
    let settings = format!("[server]\ngoogle_issuer = '{}'", google.url);
    world.write_file("patchproof-home/config.toml", settings);
    world.set_variable("GITHUB_API_URL", &github.url);
    world.set_variable("GITHUB_SERVER_URL", &github.url);
    world.set_variable("GITHUB_CLIENT", "id");
    world.set_variable("GITHUB_SECRET", "canary-secret");
    world.set_variable("GOOGLE_OAUTH_CLIENT_ID", "id");
    world.set_variable("GOOGLE_OAUTH_CLIENT_SECRET", "canary-secret");
    world.set_variable("PATCHPROOF_API_TOKEN", "the-token");
    let flags = ["--port", &port.to_string(), "--allow", "Octo,@team.example"];
    let server = ServeProcess::start(&world, &flags);

    let forged_callback = server.get("/auth/github/callback?code=a&state=forged");
    assert_eq!(forged_callback.headers["location"], "/?login=expired");

    run_scenario(&world, &server, "login");
    assert_lacks(&ServeProcess::log(&world), "canary");
}
