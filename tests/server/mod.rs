//! `serve`.

mod access;
mod api;
mod browser;
mod queue;
mod webhooks;

use serde_json::{Value, json};

use crate::support::machine::wait_until;
use crate::support::script::*;
use crate::support::served::*;
use crate::support::{World, assert_has, assert_lacks};

pub fn ask(server: &Served, issue: u64) -> Answered {
    server.post("/run", json!({"repo": "octo/calc", "issue": issue}))
}

pub fn runs(server: &Served, query: &str) -> Vec<Value> {
    server.get(&format!("/runs?{query}")).json["runs"]
        .as_array()
        .unwrap()
        .clone()
}

/// A model that makes its edits and then keeps the run waiting.
pub fn stall(world: &World) {
    world.model.script([
        plan(&["a"]),
        Answer::Calls(vec![add_test(), fix()]),
        Answer::Never,
    ]);
}

pub fn until_stalled(world: &World) {
    wait_until("the third request", || world.model.requests().len() == 3);
}
