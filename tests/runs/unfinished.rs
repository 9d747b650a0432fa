//! Starts runs that stop halfway, and finds them again.

use std::process::Child;

use serde_json::Value;

use crate::support::World;
use crate::support::machine::wait_until;
use crate::support::script::*;

/// Starts a run of issue 42, and returns once it has made its edits and waits for the model. It
/// then needs only `finish_step()` and `approve()` to be verified.
pub fn start_waiting_run(world: &World) -> Child {
    world.model.set_script([
        plan(&["a"]),
        Answer::Calls(vec![add_test(), fix()]),
        Answer::Never,
    ]);
    let mut command = world.command(&["run", "octo/calc#42", "--json"]);
    let child = command.spawn().unwrap();
    wait_until("the third request", || world.model.requests().len() == 3);
    child
}

/// Kills a run, which gets no chance to save anything, and waits until it is gone.
pub fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Returns the entries of `runs list`.
pub fn list_runs(world: &World) -> Vec<Value> {
    let ran = world.run(&["runs", "list"]);
    ran.json["runs"].as_array().unwrap().clone()
}
