//! Tests of the dashboard in headless Chromium.
//!
//! Each test sets up a server. A scenario in the file of the same name in `tests/tools/browser` then
//! clicks through the pages. It leaves screenshots in the build folder, under `tmp/screenshots`.

mod decisions;
mod list;
mod login;
mod review;
mod stopped_runs;
mod tours;

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::World;
use crate::support::machine::{PROJECT_ROOT, fetched_tool, require, stdout_of, wait_until};
use crate::support::serve::ServeProcess;

fn find_chromium() -> Option<String> {
    let lookup = Command::new("sh")
        .args(["-c", "command -v chromium || command -v google-chrome"])
        .output()
        .unwrap();
    let path = String::from_utf8(lookup.stdout).unwrap().trim().to_owned();
    require("Chromium", lookup.status.success()).then_some(path)
}

/// Runs a scenario of `tests/tools/browser`, which must pass. Returns `None` if a tool is missing.
fn run_scenario(world: &World, server: &ServeProcess, scenario: &str) -> Option<()> {
    let chromium = find_chromium()?;
    let node = fetched_tool("node")?;
    let playwright = fetched_tool("emulate/node_modules/playwright-core/index.mjs")?;
    let screenshots = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");

    let mut command = Command::new(node);
    command
        .arg(Path::new(PROJECT_ROOT).join("tests/tools/browser/main.mjs"))
        .arg(scenario)
        .current_dir(&world.root)
        .env_clear()
        .env("PATH", &world.variables["PATH"])
        .env("SERVER_URL", &server.url)
        .env("PATCHPROOF", env!("CARGO_BIN_EXE_patchproof"))
        .env("PATCHPROOF_VARIABLES", json!(world.variables).to_string())
        .env("PLAYWRIGHT", playwright)
        .env("CHROMIUM", chromium)
        .env("SCREENSHOTS", screenshots);
    assert_eq!(stdout_of(&mut command), "done");
    Some(())
}

/// Returns a function that waits until the scenario has made the file `name`.
fn wait_for_browser(world: &World, name: &str) -> impl Fn() + Send + use<> {
    let marker = world.root.join(name);
    move || wait_until("the browser has looked", || marker.exists())
}
