//! Tests `verify` as a required check: its policy, its reports, and the GitHub Action.

mod action;
mod check_runs;
mod policy;
mod release_download;
mod reports;
mod runner;

use serde_json::json;

use crate::support::World;
use crate::verify::push_to_pull_request;

/// Opens pull request 43 from a fork, with the user's working tree, and puts the clone back.
fn open_pull_request(world: &World, title: &str, labels: &[&str]) {
    push_to_pull_request(world);
    world.git(&["reset", "--quiet", "--hard", "HEAD~1"]);
    let labels = Vec::from_iter(labels.iter().map(|name| json!({"name": name})));
    world.github.state().pulls = vec![json!({
        "html_url": "https://github.example/43",
        "title": title,
        "labels": labels,
        "base": {"ref": "trunk"},
    })];
}
